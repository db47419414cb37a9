//! Contexts: what a fence, a quiet, or the arrival of one operation tells of the others.

use rustc_hash::FxHashMap;

use super::access::Route;
use super::clock::{Epoch, Slot, Slots, Stamp, Strand};
use crate::instrument::ObjectId;

/// The components of one strand that uses a context.
struct User {
    strand: Slot,
    quieted: Slot,
    fenced: Slot,
    targets: FxHashMap<u32, Target>,
}

#[derive(Clone, Copy)]
struct Target {
    delivered: Slot,
    completed: Slot,
}

#[derive(Default)]
pub(super) struct Context {
    users: Vec<User>,
    /// The fences and quiets so far.
    pub fences: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ordering {
    Fence,
    Quiet,
    /// A quiet of the operations on this PE alone.
    QuietOf(u32),
}

/// A context that is destroyed has had a quiet, so a later one of its PE can take its place.
#[derive(Default)]
pub(super) struct Contexts {
    indexes: FxHashMap<(u32, ObjectId), u32>,
    all: Vec<Context>,
    /// By PE, the indexes of those that are destroyed.
    spare: FxHashMap<u32, Vec<u32>>,
}

impl Contexts {
    pub fn index(&mut self, pe: u32, id: ObjectId) -> u32 {
        *self.indexes.entry((pe, id)).or_insert_with(|| {
            self.spare.get_mut(&pe).and_then(Vec::pop).unwrap_or_else(|| {
                self.all.push(Context::default());
                self.all.len() as u32 - 1
            })
        })
    }

    pub fn remove(&mut self, pe: u32, id: ObjectId) {
        self.spare.entry(pe).or_default().extend(self.indexes.remove(&(pe, id)));
    }

    pub fn of_pe(&self, pe: u32) -> Vec<u32> {
        self.indexes.iter().filter(|((owner, _), _)| *owner == pe).map(|(_, &index)| index).collect()
    }

    pub fn get(&mut self, index: u32) -> &mut Context {
        &mut self.all[index as usize]
    }

    pub fn route(&mut self, context: u32, strand: Slot, target: u32, slots: &mut Slots) -> Route {
        let users = &mut self.get(context).users;
        let position = users.iter().position(|user| user.strand == strand).unwrap_or_else(|| {
            users.push(User {
                strand,
                quieted: slots.add(),
                fenced: slots.add(),
                targets: FxHashMap::default(),
            });
            users.len() - 1
        });
        let User { quieted, fenced, ref mut targets, .. } = users[position];
        let Target { delivered, completed } = *targets
            .entry(target)
            .or_insert_with(|| Target { delivered: slots.add(), completed: slots.add() });
        Route { context, target, quieted, fenced, delivered, completed }
    }

    /// A fence or quiet covers the operations that its caller knows of.
    pub fn order(&self, context: u32, ordering: Ordering, strand: &mut Strand) {
        for user in &self.all[context as usize].users {
            let time = strand.stamp().get(user.strand);
            let slot = match ordering {
                Ordering::Fence => Some(user.fenced),
                Ordering::Quiet => Some(user.quieted),
                Ordering::QuietOf(pe) => user.targets.get(&pe).map(|target| target.completed),
            };
            slot.inspect(|&slot| strand.learn(Epoch { slot, time }));
        }
        strand.tick();
    }

    /// The time at which the operations of one strand have had a fence, up to the time of `issued`.
    pub fn fenced(&self, context: u32, issued: Epoch) -> Option<Epoch> {
        let user = self.all[context as usize].users.iter().find(|user| user.strand == issued.slot)?;
        Some(Epoch { slot: user.fenced, ..issued })
    }

    /// What has arrived once an operation has that was issued on this context to this target with this stamp: all that a fence put
    /// before it.
    pub fn delivered_before(&self, context: u32, target: u32, stamp: &Stamp) -> impl Iterator<Item = Epoch> {
        let users = self.all[context as usize].users.iter();
        users.filter_map(move |user| {
            Some(Epoch { slot: user.targets.get(&target)?.delivered, time: stamp.get(user.fenced) })
        })
    }
}
