//! Blocking collectives.
//!
//! PEs that call different collectives get wrong data or hang, but memory safety holds: the core accesses only its own
//! scratch space and, on any member, the slots that the calling PE passed.

use bytemuck::Pod;

use super::buffer::Ends;
use super::digest::{NameHash, named};
use super::domain::Domain;
use super::misuse::check_lengths;
use super::{Reduction, Slot, Strided, Team};
use crate::base::bias::Hold;
use crate::base::error::{Result, Routine};
use crate::collective::{self, RootDest, Scan};
use crate::memory::LOCAL_SEGMENTS;

impl Team<'_> {
    /// [`Team::turn`] for a collective that writes `dest`. `detail` is one more argument that all members must share.
    #[inline(always)]
    pub(super) fn turn_into<T>(
        &self,
        routine: Routine,
        name: NameHash,
        dest: &[Slot<T, true, impl Domain>],
        detail: usize,
    ) -> Hold<'_> {
        let at = LOCAL_SEGMENTS.locate(dest.as_ptr().cast(), 1).filter(|_| !dest.is_empty());
        self.turn(
            routine,
            name,
            [at.map_or(0, |at| at.offset as u64), size_of_val(dest) as u64, detail as u64],
        )
    }

    /// The bytes that each pair of members exchange in an all-to-all into `dest`.
    #[inline]
    #[track_caller]
    pub(super) fn bytes_per_pair<T>(&self, routine: Routine, dest: &[Slot<T, true, impl Domain>]) -> usize {
        let count = dest.len() / self.n_pes();
        check_lengths(routine, dest.len(), count * self.n_pes());
        count * size_of::<T>()
    }
}

/// # Collectives
///
/// All members pass the same slots. As in OpenSHMEM, a collective does not begin with a barrier: a member
/// may write to the others' `dest` as soon as it calls, so they must have finished with their old contents.
/// Members that disagree on a call end the job at the team's next split or destruction or, for the world,
/// at its next allocation or finalize; with `TALLY_CHECK=1`, at once.
impl Team<'_> {
    /// Completes the operations of this team's own context, then waits for all members.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let data = world.alloc::<u8>(1).unwrap();
    /// world.put_value(&data[0], 1, (world.pe() + 1) % world.n_pes());
    /// world.barrier();
    /// assert_eq!(data[0].get(), 1);
    /// ```
    #[inline]
    pub fn barrier(&self) {
        self.core().quiet("barrier");
        self.rendezvous("barrier")
    }

    /// Waits for all members. It makes local writes visible, but completes no put.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let data = world.alloc::<u8>(1).unwrap();
    /// data[0].set(1);
    /// world.sync();
    /// assert_eq!(world.get_value(&data[0], 0), 1);
    /// ```
    #[inline]
    pub fn sync(&self) {
        self.rendezvous("sync")
    }

    #[inline]
    fn rendezvous(&self, routine: Routine) {
        // A barrier on one PE may meet a sync on another, so the digest does not tell them apart.
        let _turn = self.turn("sync", const { named("sync").1 }, []);
        collective::sync(routine, self.core_team())
    }

    /// Copies `source` on member `root` to `dest` on every member. They may be the same slots.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let input = world.alloc::<u32>(2).unwrap();
    /// if world.pe() == 0 {
    ///     tally::copy(&input, &[640, 480]);
    /// }
    /// world.broadcast(&input, &input, 0);
    /// assert_eq!(input[1].get(), 480);
    /// ```
    #[inline]
    #[track_caller]
    pub fn broadcast<T: Pod, const W: bool>(&self, dest: &[Slot<T>], source: &[Slot<T, W>], root: usize) {
        let (routine, name) = const { named("broadcast") };
        let (ends, member) = (Ends::new(routine, dest, source), self.member(routine, root));
        let _turn = self.turn_into(routine, name, dest, root);
        // SAFETY: both buffers are slots of that size on every PE.
        unsafe {
            collective::broadcast(
                routine,
                self.core_team(),
                ends.dest,
                ends.source,
                ends.bytes,
                member,
                RootDest::Written,
            )
        }
    }

    /// Returns member `root`'s `value` to every member, with no symmetric memory.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let seed: u32 = world.broadcast_value(std::process::id(), 0);
    /// # assert_eq!(seed, std::process::id());
    /// ```
    #[track_caller]
    pub fn broadcast_value<T: Pod>(&self, value: T, root: usize) -> T {
        let (routine, name) = const { named("broadcast_value") };
        self.member(routine, root);
        let mut value = if self.pe() == root { value } else { T::zeroed() };
        let _turn = self.turn(routine, name, [size_of::<T>() as u64, root as u64]);
        let (bytes, merge) = ((&raw mut value).cast(), Reduction::<u8>::OR.core);
        // SAFETY: `value` is that many bytes of plain data.
        unsafe { collective::reduce_private(routine, self.core_team(), bytes, size_of::<T>(), merge) };
        value
    }

    /// Concatenates equally long sources, in the order of the members, into `dest` on every member.
    /// This is OpenSHMEM's `fcollect`.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (mine, all) = (world.alloc::<usize>(1).unwrap(), world.alloc(world.n_pes()).unwrap());
    /// mine[0].set(10 + world.pe());
    /// world.all_gather(&all, &mine);
    /// assert_eq!(all[0].get(), 10);
    /// ```
    #[inline]
    #[track_caller]
    pub fn all_gather<T: Pod, const W: bool>(&self, dest: &[Slot<T>], source: &[Slot<T, W>]) {
        let (routine, name) = const { named("all_gather") };
        check_lengths(routine, dest.len(), source.len().saturating_mul(self.n_pes()));
        let _turn = self.turn_into(routine, name, dest, 0);
        // SAFETY: both buffers are slots on every PE, and `dest` holds a source for each member.
        unsafe {
            collective::fcollect(routine, self.core_team(), start(dest), start(source), size_of_val(source))
        }
    }

    /// Concatenates sources of any length into the start of `dest` on every member, and returns that part.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) on all members if `dest` is too short.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (found, all) = (world.alloc::<u64>(10).unwrap(), world.alloc(100).unwrap());
    /// assert_eq!(world.collect(&all, &found[..3]).unwrap().len(), 3 * world.n_pes());
    /// ```
    #[track_caller]
    pub fn collect<'a, T: Pod, const W: bool>(
        &self,
        dest: &'a [Slot<T>],
        source: &[Slot<T, W>],
    ) -> Result<&'a [Slot<T>]> {
        self.collect_into(dest, source)
    }

    /// [`collect`](Self::collect), with slots in either domain.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// if let Ok(all) = world.alloc_device::<u64>(100) {
    ///     let found = world.alloc(3).unwrap();
    ///     assert_eq!(world.collect_into(&all, &found).unwrap().len(), 3 * world.n_pes());
    /// }
    /// ```
    #[track_caller]
    pub fn collect_into<'a, T: Pod, const W: bool, D: Domain>(
        &self,
        dest: &'a [Slot<T, true, D>],
        source: &[Slot<T, W, impl Domain>],
    ) -> Result<&'a [Slot<T, true, D>]> {
        let (routine, name) = const { named("collect") };
        let (team, capacity) = (self.core_team(), size_of_val(dest));
        let _turn = self.turn_into(routine, name, dest, 0);
        // SAFETY: both buffers are slots on every PE, and the core keeps within `capacity`.
        let bytes = unsafe {
            collective::collect_within(
                routine,
                team,
                start(dest),
                capacity,
                start(source),
                size_of_val(source),
            )
        }?;
        Ok(&dest[..bytes / size_of::<T>().max(1)])
    }

    /// Splits both buffers into one equal part for each member, and sends part `j` of member `i`'s `source`
    /// to part `i` of member `j`'s `dest`. The buffers must not overlap.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (out, into) = (world.alloc::<u8>(world.n_pes()).unwrap(), world.alloc(world.n_pes()).unwrap());
    /// out.iter().for_each(|slot| slot.set(5));
    /// world.all_to_all(&into, &out);
    /// assert_eq!(into[0].get(), 5);
    /// ```
    #[inline]
    #[track_caller]
    pub fn all_to_all<T: Pod, const W: bool>(&self, dest: &[Slot<T>], source: &[Slot<T, W>]) {
        let (routine, name) = const { named("all_to_all") };
        let (ends, bytes) = (Ends::new(routine, dest, source), self.bytes_per_pair(routine, dest));
        let _turn = self.turn_into(routine, name, dest, 0);
        // SAFETY: both buffers are slots on every PE, and hold that many bytes for each member.
        unsafe { collective::alltoall(routine, self.core_team(), ends.dest, ends.source, bytes) }
    }

    /// Like [`all_to_all`](Self::all_to_all) with parts of `count` elements, but on only every
    /// `dest_stride`th element of `dest` and every `source_stride`th of `source`.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (out, into) = (world.alloc::<u8>(2).unwrap(), world.alloc(4).unwrap());
    /// tally::copy(&out, &[1, 2]);
    /// world.all_to_all_strided(&into, &out, 3, 1, 2);
    /// assert_eq!(format!("{into:?}"), "[1, 0, 0, 2]");
    /// ```
    #[track_caller]
    pub fn all_to_all_strided<T: Pod, const W: bool>(
        &self,
        dest: &[Slot<T>],
        source: &[Slot<T, W>],
        dest_stride: usize,
        source_stride: usize,
        count: usize,
    ) {
        let (routine, name) = const { named("all_to_all_strided") };
        let shape =
            Strided { count: count.saturating_mul(self.n_pes()), block: 1, dest_stride, source_stride };
        shape.check(routine, dest.len(), source.len());
        let _turn = self.turn_into(routine, name, dest, count ^ dest_stride.rotate_left(32));
        let (team, dst, sst) = (self.core_team(), dest_stride as isize, source_stride as isize);
        // SAFETY: both buffers are slots on every PE, and hold every element of the shape.
        unsafe {
            collective::alltoalls(routine, team, start(dest), start(source), size_of::<T>(), dst, sst, count)
        }
    }

    /// Combines all members' sources, element by element, into `dest` on every member. The two must be
    /// the same slots or have none in common.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let counts = world.alloc::<usize>(2).unwrap();
    /// tally::copy(&counts, &[1, 2]);
    /// world.reduce(&counts, &counts, tally::Reduction::SUM);
    /// assert_eq!(counts[1].get(), 2 * world.n_pes());
    /// ```
    #[inline]
    #[track_caller]
    pub fn reduce<T: Pod, const W: bool>(&self, dest: &[Slot<T>], source: &[Slot<T, W>], by: Reduction<T>) {
        let (routine, name) = const { named("reduce") };
        let ends = Ends::new(routine, dest, source);
        let _turn = self.turn_into(routine, name, dest, by.label);
        // SAFETY: both buffers are slots of that many elements on every PE.
        unsafe { collective::reduce(routine, self.core_team(), ends.dest, ends.source, dest.len(), by.core) }
    }

    /// Combines one value from each member, with no symmetric memory, and returns the result to all.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// assert_eq!(world.reduce_value(1, tally::Reduction::SUM), world.n_pes());
    /// ```
    #[inline]
    pub fn reduce_value<T: Pod>(&self, mut value: T, by: Reduction<T>) -> T {
        let (routine, name) = const { named("reduce_value") };
        let _turn = self.turn(routine, name, [size_of::<T>() as u64, by.label as u64]);
        // SAFETY: `value` is one element of the reduction.
        unsafe { collective::reduce_private(routine, self.core_team(), (&raw mut value).cast(), 1, by.core) };
        value
    }

    /// Like [`reduce`](Self::reduce), but member `i` gets the combination of members `0..=i`.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let end = world.alloc::<usize>(1).unwrap();
    /// end[0].set(10);
    /// world.inclusive_scan(&end, &end, tally::Reduction::SUM);
    /// assert_eq!(end[0].get(), 10 * (world.pe() + 1));
    /// ```
    #[track_caller]
    pub fn inclusive_scan<T: Pod, const W: bool>(
        &self,
        dest: &[Slot<T>],
        source: &[Slot<T, W>],
        by: Reduction<T>,
    ) {
        self.scan(const { named("inclusive_scan") }, dest, source, by, Scan::Inclusive)
    }

    /// Like [`reduce`](Self::reduce), but member `i` gets the combination of members `0..i`, and member 0 zeros.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let start = world.alloc::<usize>(1).unwrap();
    /// start[0].set(10);
    /// world.exclusive_scan(&start, &start, tally::Reduction::SUM);
    /// assert_eq!(start[0].get(), 10 * world.pe());
    /// ```
    #[track_caller]
    pub fn exclusive_scan<T: Pod, const W: bool>(
        &self,
        dest: &[Slot<T>],
        source: &[Slot<T, W>],
        by: Reduction<T>,
    ) {
        self.scan(const { named("exclusive_scan") }, dest, source, by, Scan::Exclusive)
    }

    #[track_caller]
    fn scan<T: Pod, const W: bool>(
        &self,
        (routine, name): (Routine, NameHash),
        dest: &[Slot<T>],
        source: &[Slot<T, W>],
        by: Reduction<T>,
        kind: Scan,
    ) {
        let ends = Ends::new(routine, dest, source);
        let _turn = self.turn_into(routine, name, dest, by.label);
        // SAFETY: both buffers are slots of that many elements on every PE.
        unsafe {
            collective::scan(routine, self.core_team(), ends.dest, ends.source, dest.len(), by.core, kind)
        }
    }
}

#[inline]
fn start<T, const W: bool>(slots: &[Slot<T, W, impl Domain>]) -> *mut u8 {
    slots.as_ptr().cast_mut().cast()
}
