//! All-to-all with blocks of any length.

use bytemuck::Pod;

use super::digest::named;
use super::domain::Domain;
use super::misuse::misuse;
use super::outstanding::Outstanding;
use super::{Counter, Slot, Source, Team};
use crate::base::error::{Result, Routine};
use crate::collective::{self, Blocks};
use crate::job;

/// # All-to-all with blocks of any length
impl Team<'_> {
    /// Sends the first `counts[0]` elements of `source` to member 0, the next `counts[1]` to member 1, and so on. Each
    /// member gets its blocks packed at the start of `dest`, in the order of their senders, and their lengths in
    /// `received`. Returns that part of `dest`.
    ///
    /// All members pass the same `dest`. Nothing is written to it before this member has made the call, so calls need
    /// no barrier between them. `source` may be any memory that does not overlap `dest`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) on all members if `dest` is too short on any. No `dest`
    /// is written then, and `received` says how much room this member needs.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (n, inbox) = (world.n_pes(), world.alloc::<u32>(100).unwrap());
    /// let mut keys = vec![7, 2, 9, 4];
    /// keys.sort_by_key(|key| *key as usize % n);
    /// let (mut counts, mut received) = (vec![0; n], vec![0; n]);
    /// keys.iter().for_each(|key| counts[*key as usize % n] += 1);
    /// let mine = world.all_to_all_v(&inbox, &mut received, &keys, &counts).unwrap();
    /// assert!(mine.iter().all(|key| key.get() as usize % n == world.pe()));
    /// assert_eq!(mine.len(), received.iter().sum::<usize>());
    /// ```
    #[inline]
    #[track_caller]
    pub fn all_to_all_v<'a, T: Pod, D: Domain>(
        &self,
        dest: &'a [Slot<T, true, D>],
        received: &mut [usize],
        source: &(impl Source<T> + ?Sized),
        counts: &[usize],
    ) -> Result<&'a [Slot<T, true, D>]> {
        let (routine, name) = const { named("all_to_all_v") };
        let blocks = self.blocks(routine, dest, received.len(), source.elements(), counts);
        let _turn = self.turn_into(routine, name, dest, size_of::<T>());
        // SAFETY: `source` holds the blocks, and the core writes only within the slots of `dest`, on any member.
        unsafe { collective::alltoallv(routine, self.core_team(), blocks, received) }?;
        Ok(&dest[..received.iter().sum()])
    }

    /// Starts an [`all_to_all_v`](Self::all_to_all_v), as a [non-blocking collective](Self#non-blocking-collectives).
    /// The call copies `counts`, and its other arguments are slots because they are used after it has returned.
    ///
    /// If `dest` is too short on any member, the counter counts an error on all of them, so a wait on it fails.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let n = world.n_pes();
    /// let (out, into) = (world.alloc::<u8>(2 * n).unwrap(), world.alloc(100).unwrap());
    /// let received = world.alloc(n).unwrap();
    /// world.start_all_to_all_v(&into, &received, &out, &vec![2; n]).wait(1).unwrap();
    /// assert_eq!(received[0].get(), 2);
    /// ```
    #[must_use = "the counter is the only sign of completion"]
    #[track_caller]
    pub fn start_all_to_all_v<T: Pod, const W: bool>(
        &self,
        dest: &[Slot<T, true, impl Domain>],
        received: &[Slot<usize>],
        source: &[Slot<T, W, impl Domain>],
        counts: &[usize],
    ) -> Counter<'_> {
        let (routine, name) = const { named("start_all_to_all_v") };
        let elements = std::ptr::slice_from_raw_parts(source.as_ptr().cast::<T>(), source.len());
        let blocks = self.blocks(routine, dest, received.len(), elements, counts);
        // Another PE could free its slots, or change their phase, without waiting for this collective.
        let memory = &job::current(routine).memory;
        if !memory.is_symmetric(blocks.source, size_of_val(source))
            || !memory.is_symmetric(received.as_ptr().cast(), size_of_val(received))
        {
            misuse(
                routine,
                format_args!("source and received must be this PE's own slots, and not from World::mapped"),
            );
        }
        let received =
            std::ptr::slice_from_raw_parts_mut(received.as_ptr().cast_mut().cast(), received.len());
        let _turn = self.turn_into(routine, name, dest, size_of::<T>());
        // SAFETY: as in `all_to_all_v`. All three buffers are slots, and stay so while this is outstanding.
        Outstanding::begin([blocks.dest.addr(), blocks.source.addr(), received.addr()], |done| unsafe {
            collective::alltoallv_nb(routine, self.core_team(), blocks, received, done)
        })
    }

    /// Ends the job unless both arrays of counts have one for each member, and `source` has what `counts` says.
    #[inline]
    #[track_caller]
    fn blocks<'a, T>(
        &self,
        routine: Routine,
        dest: &[Slot<T, true, impl Domain>],
        received: usize,
        source: *const [T],
        counts: &'a [usize],
    ) -> Blocks<'a> {
        const { assert!(size_of::<T>() > 0, "the elements of an all-to-all-v cannot be zero-sized") };
        let (members, given, held) = (self.n_pes(), counts.len(), source.len());
        if (given, received) != (members, members) {
            let lengths = format_args!("counts has {given} elements and received has {received}");
            misuse(routine, format_args!("{lengths}; each needs one for each of the {members} members"));
        }
        let total = counts.iter().copied().fold(0, usize::saturating_add);
        if total != held {
            let cause = format_args!("the counts add up to {total}, but the source has {held} elements");
            misuse(routine, format_args!("{cause}; slice it to that length"));
        }
        let (capacity, element_bytes) = (size_of_val(dest), size_of::<T>());
        let dest = dest.as_ptr().cast_mut().cast();
        Blocks { dest, capacity, reach: capacity, source: source.cast(), counts, element_bytes }
    }
}
