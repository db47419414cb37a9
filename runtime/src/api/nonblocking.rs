//! Collectives that complete on a counter.

use bytemuck::Pod;

use super::buffer::Ends;
use super::digest::named;
use super::outstanding::Outstanding;
use super::{Counter, Reduction, Slot, Team};
use crate::collective;

impl Ends {
    fn addresses(&self) -> [usize; 2] {
        [self.dest.addr(), self.source.addr()]
    }
}

/// # Non-blocking collectives
///
/// Each returns a counter that reaches 1 when this PE's `dest` is final and its `source` may change. They
/// advance while the caller computes, several may be under way, and all members start them in the same order.
impl Team<'_> {
    /// Starts a [`sync`](Self::sync).
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let all_here = world.start_sync();
    /// // Work that does not depend on the others goes here.
    /// all_here.wait(1).unwrap();
    /// ```
    #[must_use = "the counter is the only sign of completion"]
    pub fn start_sync(&self) -> Counter<'_> {
        let (routine, name) = const { named("start_sync") };
        let _turn = self.turn(routine, name, []);
        Outstanding::begin([0; 2], |done| collective::sync_nb(routine, self.core_team(), done))
    }

    /// Starts a [`broadcast`](Self::broadcast).
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let data = world.alloc::<u8>(2).unwrap();
    /// data[0].set(3);
    /// world.start_broadcast(&data[1..], &data[..1], 0).wait(1).unwrap();
    /// assert_eq!(data[1].get(), 3);
    /// ```
    #[must_use = "the counter is the only sign of completion"]
    #[track_caller]
    pub fn start_broadcast<T: Pod, const W: bool>(
        &self,
        dest: &[Slot<T>],
        source: &[Slot<T, W>],
        root: usize,
    ) -> Counter<'_> {
        let (routine, name) = const { named("start_broadcast") };
        let team = self.core_team();
        let (ends, member) = (Ends::new(routine, dest, source), self.member(routine, root));
        let _turn = self.turn_into(routine, name, dest, root);
        // SAFETY: both buffers are slots of that size on every PE, and stay so while this is outstanding.
        Outstanding::begin(ends.addresses(), |done| unsafe {
            collective::broadcast_nb(routine, team, ends.dest, ends.source, ends.bytes, member, done)
        })
    }

    /// Starts a [`reduce`](Self::reduce).
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let norm = world.alloc::<f64>(1).unwrap();
    /// norm[0].set(0.25);
    /// let done = world.start_reduce(&norm, &norm, tally::Reduction::MAX);
    /// pollster::block_on(done.reached(1)).unwrap();
    /// assert_eq!(norm[0].get(), 0.25);
    /// ```
    #[must_use = "the counter is the only sign of completion"]
    #[track_caller]
    pub fn start_reduce<T: Pod, const W: bool>(
        &self,
        dest: &[Slot<T>],
        source: &[Slot<T, W>],
        by: Reduction<T>,
    ) -> Counter<'_> {
        let (routine, name) = const { named("start_reduce") };
        let team = self.core_team();
        let ends = Ends::new(routine, dest, source);
        let _turn = self.turn_into(routine, name, dest, by.label);
        // SAFETY: as in `start_broadcast`.
        Outstanding::begin(ends.addresses(), |done| unsafe {
            collective::reduce_nb(routine, team, ends.dest, ends.source, dest.len(), by.core, done)
        })
    }

    /// Starts an [`all_to_all`](Self::all_to_all).
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (out, into) = (world.alloc::<u8>(world.n_pes()).unwrap(), world.alloc(world.n_pes()).unwrap());
    /// out.iter().for_each(|slot| slot.set(5));
    /// world.start_all_to_all(&into, &out).wait(1).unwrap();
    /// assert_eq!(into[0].get(), 5);
    /// ```
    #[must_use = "the counter is the only sign of completion"]
    #[track_caller]
    pub fn start_all_to_all<T: Pod, const W: bool>(
        &self,
        dest: &[Slot<T>],
        source: &[Slot<T, W>],
    ) -> Counter<'_> {
        let (routine, name) = const { named("start_all_to_all") };
        let team = self.core_team();
        let (ends, bytes) = (Ends::new(routine, dest, source), self.bytes_per_pair(routine, dest));
        let _turn = self.turn_into(routine, name, dest, 0);
        // SAFETY: as in `start_broadcast`; both hold that many bytes for each member.
        Outstanding::begin(ends.addresses(), |done| unsafe {
            collective::alltoall_nb(routine, team, ends.dest, ends.source, bytes, done)
        })
    }
}
