//! The scatters and the gather of a [`Distributed`] array that all PEs make together, through mailboxes.

use bytemuck::{Pod, Zeroable, cast};

use super::misuse::{check_lengths, misuse};
use super::{Atomic, Batch, Distributed, Element, Integer, Mailbox, Reduction, Slot};
use crate::base::error::Routine;
use crate::context::Atomic as Operation;
use crate::memory::{Segment, prefetch_for_write};
use crate::{context, job};

/// Unless some PE has this many elements, making a mailbox costs more than it saves.
const FEWEST_FOR_A_MAILBOX: usize = 8192;
/// Larger elements are worth an operation each.
const LARGEST_FOR_A_MAILBOX: usize = 1024;
/// How many items ahead a handler asks for an element's cache line.
const LOOK_AHEAD: usize = 16;

/// A value, with its position in the target's part or in the caller's result.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Entry<T> {
    position: usize,
    value: T,
}

/// The opening lines of a documentation example.
macro_rules! example {
    () => {
        "```\n# use tally::*;\n# let world = init().unwrap();\n\
         let array = Distributed::<Atomic<i64>>::new(&world, 10, Distribution::Block).unwrap();"
    };
}

impl<E: Element> Distributed<'_, E> {
    /// Like [`gather`](Self::gather), but collective, which makes a long batch faster between nodes. Each PE passes its
    /// own indices. It sees what all PEs have written before the call, and nothing that they write after it.
    ///
    #[doc = example!()]
    /// array.set(3, 30);
    /// assert_eq!(array.gather_together(&[3, 4, 3]), [30, 0, 30]);
    /// ```
    #[track_caller]
    pub fn gather_together(&self, indices: &[usize]) -> Vec<E::Value> {
        let (routine, local) = ("Distributed::gather_together", self.local());
        if !self.begin_together(routine, indices.len(), false) {
            let values = self.gather(indices);
            self.world().sync();
            return values;
        }
        let mut values = vec![<E::Value as Zeroable>::zeroed(); indices.len()];
        // SAFETY: the vector outlives the slots, and is not used until they are gone.
        let slots = unsafe { Slot::<E::Value>::from_raw_parts(values.as_mut_ptr(), values.len()) };
        let take = |replies: Batch<Entry<E::Value>>| {
            replies.iter().for_each(|&Entry { position, value }| slots[position].set(value))
        };
        self.with_mailbox(routine, take, |replies| {
            let answer = |requests: Batch<Entry<usize>>| {
                for &Entry { position, value: place } in &requests {
                    replies.send(Entry { position: place, value: local[position].read() }, requests.sender());
                }
            };
            self.with_mailbox(routine, answer, |requests| self.send_each(routine, requests, indices, 0..));
        });
        values
    }

    /// Like [`scatter`](Self::scatter), but collective, which makes a long batch faster between nodes. Each PE passes its
    /// own indices. On return, the writes of all PEs are complete.
    ///
    #[doc = example!()]
    /// array.scatter_together(&[9, 1], &[90, 10]);
    /// assert_eq!(array.gather(&[1, 9]), [10, 90]);
    /// ```
    #[track_caller]
    pub fn scatter_together(&self, indices: &[usize], values: &[E::Value]) {
        let (routine, local) = ("Distributed::scatter_together", self.local());
        check_lengths(routine, indices.len(), values.len());
        if !self.begin_together(routine, indices.len(), false) {
            self.scatter(indices, values);
            return self.world().sync();
        }
        let write = |entries: Batch<Entry<E::Value>>| {
            entries.iter().for_each(|&Entry { position, value }| local[position].write(value))
        };
        self.with_mailbox(routine, write, |mailbox| {
            self.send_each(routine, mailbox, indices, values.iter().copied())
        });
    }

    /// A barrier that tells every PE whether to use mailboxes. Within a node, plain loads and stores are faster.
    fn begin_together(&self, routine: Routine, count: usize, pays_on_a_node: bool) -> bool {
        let world = self.world();
        world.quiet();
        let longest = world.reduce_value(count, Reduction::MAX);
        let job = job::current(routine);
        let is_remote = job.layout().n_nodes() > 1 || !job.mapping.is_shared(Segment::Heap);
        // The adapter's atomics need not be atomic against a handler's.
        let is_possible =
            size_of::<E::Value>() <= LARGEST_FOR_A_MAILBOX && !(E::IS_ATOMIC && job.settings.nic_atomics);
        is_possible && longest >= FEWEST_FOR_A_MAILBOX && (is_remote || (pays_on_a_node && job.n_pes > 1))
    }

    #[track_caller]
    fn with_mailbox<T: Pod>(
        &self,
        routine: Routine,
        handler: impl FnMut(Batch<Entry<T>>) + Send,
        body: impl FnOnce(&Mailbox<Entry<T>>),
    ) {
        if let Err(error) = self.world().mailbox(handler, body) {
            misuse(routine, error);
        }
    }

    /// Sends each value to the PE that holds its index.
    #[track_caller]
    fn send_each<T: Pod>(
        &self,
        routine: Routine,
        mailbox: &Mailbox<Entry<T>>,
        indices: &[usize],
        values: impl Iterator<Item = T>,
    ) {
        for (&index, value) in indices.iter().zip(values) {
            let (pe, position) = self.checked(routine, index);
            mailbox.send(Entry { position, value }, pe);
        }
    }
}

impl<T: Integer> Distributed<'_, Atomic<T>> {
    /// Like [`scatter_add`](Self::scatter_add), but collective, which makes a long batch faster because each PE does the
    /// additions to its own part. On return, those of all PEs are complete.
    ///
    #[doc = example!()]
    /// array.scatter_add_together(&[2, 2], &[10, -3]);
    /// assert_eq!(array.get(2), 7 * world.n_pes() as i64);
    /// ```
    #[track_caller]
    pub fn scatter_add_together(&self, indices: &[usize], values: &[T]) {
        let (routine, local) = ("Distributed::scatter_add_together", self.local());
        check_lengths(routine, indices.len(), values.len());
        if !self.begin_together(routine, indices.len(), true) {
            self.scatter_add(indices, values);
            return self.world().sync();
        }
        let add = |entries: Batch<Entry<T>>| {
            for (index, &Entry { position, value }) in entries.iter().enumerate() {
                // An atomic instruction waits for its cache line, and lets no later one begin.
                if let Some(later) = entries.get(index + LOOK_AHEAD) {
                    prefetch_for_write(local.as_ptr().wrapping_add(later.position).cast());
                }
                // SAFETY: an atomic word of this PE.
                unsafe { context::Word::post(local[position].bits(), Operation::Add(cast(value))) };
            }
        };
        self.with_mailbox(routine, add, |mailbox| {
            self.send_each(routine, mailbox, indices, values.iter().copied())
        });
    }
}
