//! Symmetric arrays: allocating, resizing and freeing them.

use std::fmt::{self, Debug};
use std::ops::{Deref, Range};
use std::ptr::NonNull;

use bytemuck::Pod;

use super::buffer::sealed::Readable;
use super::buffer::{sinks, sources};
use super::{Atomic, Element, Slot, Word, World};
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::memory::{LOCAL_SEGMENTS, MemoryDomain};
use crate::symmetric::heap;
use crate::{buffers, device, instrument, job};

/// An allocation of the same `len` values on every PE, whatever its phase.
pub struct Block<'w, T> {
    world: &'w World,
    elements: NonNull<[T]>,
    domain: MemoryDomain,
    /// The capacity of the vector, if the block is one that has been registered.
    capacity: Option<usize>,
}

// SAFETY: a block owns its plain data, as a `Box` would.
unsafe impl<T: Pod> Send for Block<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Pod> Sync for Block<'_, T> {}

impl<'w, T: Pod> Block<'w, T> {
    /// Allocates a block, which is zeroed on every PE before any of them returns. The PEs compare `routine` and
    /// `detail`, which together must determine how the bytes are accessed (as slots, atomics or a lock).
    #[track_caller]
    pub fn allocate(
        routine: Routine,
        world: &'w World,
        len: usize,
        detail: (&'static str, u64),
    ) -> Result<Self> {
        Self::allocate_in(MemoryDomain::Host, routine, world, len, detail)
    }

    /// [`allocate`](Self::allocate) from either heap. `routine` must also determine the domain.
    #[track_caller]
    pub fn allocate_in(
        domain: MemoryDomain,
        routine: Routine,
        world: &'w World,
        len: usize,
        detail: (&'static str, u64),
    ) -> Result<Self> {
        let _call = instrument::enter(routine);
        let (size, alignment) = (size_of::<T>(), align_of::<T>());
        let layout =
            [("length", len as u64), ("element size", size as u64), ("alignment", alignment as u64), detail];
        let _turn = world.agree(routine, &layout);
        let Some(bytes) = size.checked_mul(len).filter(|&bytes| isize::try_from(bytes).is_ok()) else {
            let cause = format_args!("{routine}: {len} elements of {size} bytes exceed the address space");
            return Err(Error::new(ErrorKind::OutOfMemory, cause));
        };
        // An empty array takes a byte, so that it has an address by which PEs can tell it from another.
        let start = match domain {
            MemoryDomain::Host => heap::try_allocate(routine, bytes.max(1), alignment, true)?,
            MemoryDomain::Device => device::try_allocate(routine, bytes.max(1), alignment, true)?,
        };
        Ok(Self { world, elements: NonNull::slice_from_raw_parts(start.cast(), len), domain, capacity: None })
    }

    #[track_caller]
    pub fn register(
        routine: Routine,
        world: &'w World,
        mut values: Vec<T>,
        detail: (&'static str, u64),
    ) -> Result<Self> {
        let (len, bytes) = (values.len(), size_of_val(&*values));
        if bytes == 0 {
            // It has no address by which PEs could tell it from another.
            return Self::allocate(routine, world, len, detail);
        }
        let _call = instrument::enter(routine);
        let layout = [
            ("length", len as u64),
            ("element size", size_of::<T>() as u64),
            ("alignment", align_of::<T>() as u64),
            detail,
        ];
        let _turn = world.agree(routine, &layout);
        // SAFETY: the block takes over the vector, and gives it up only after unregistering it.
        unsafe { buffers::register(routine, values.as_mut_ptr().cast(), bytes)? };
        let (start, len, capacity) = values.into_raw_parts();
        let elements =
            NonNull::slice_from_raw_parts(NonNull::new(start).expect("a vector's pointer is not null"), len);
        Ok(Self { world, elements, domain: MemoryDomain::Host, capacity: Some(capacity) })
    }

    #[inline]
    pub fn world(&self) -> &'w World {
        self.world
    }

    #[inline]
    pub fn elements(&self) -> NonNull<[T]> {
        self.elements
    }

    /// # Safety
    /// `V` must have the layout of `T`, and allow whatever may access the block while it is borrowed.
    #[inline]
    pub unsafe fn view<V>(&self) -> &[V] {
        // SAFETY: the block is allocated and initialised; the caller vouches for the rest.
        unsafe { std::slice::from_raw_parts(self.elements.cast().as_ptr(), self.elements.len()) }
    }

    fn addresses(&self) -> Range<usize> {
        let start = self.elements.addr().get();
        start..start + self.elements.len() * size_of::<T>()
    }

    fn offset(&self) -> (&'static str, u64) {
        let at = LOCAL_SEGMENTS.locate(self.elements.cast().as_ptr(), 1).expect("a block is symmetric");
        (if self.capacity.is_some() { "place among the registered" } else { "heap offset" }, at.offset as u64)
    }

    /// Returns once every PE has called `routine` on this block, and no operation on it is in flight.
    #[track_caller]
    pub fn drain(&self, routine: Routine) {
        let _call = instrument::enter(routine);
        drop(self.world.drain(routine, &self.addresses(), &[self.offset()]));
    }

    #[track_caller]
    pub fn free(self, routine: Routine) {
        self.end(routine, |_| ());
    }

    /// Frees a block of host memory, and returns its elements. Collective.
    #[track_caller]
    pub fn into_vec(self, routine: Routine) -> Vec<T> {
        let mut copy = Vec::new();
        // SAFETY: the block is allocated and initialised, and nothing writes to it any more.
        self.end(routine, |block| copy = unsafe { block.view() }.to_vec()).unwrap_or(copy)
    }

    /// Returns the vector, if the block is a registered one. Otherwise `last_look` sees the block before it is freed.
    #[track_caller]
    fn end(self, routine: Routine, last_look: impl FnOnce(&Self)) -> Option<Vec<T>> {
        let _call = instrument::enter(routine);
        let _turn = self.world.drain(routine, &self.addresses(), &[self.offset()]);
        if let Some(capacity) = self.capacity {
            buffers::unregister(routine, self.elements.cast().as_ptr());
            // SAFETY: these are the vector's parts, and nothing reaches it any more.
            return Some(unsafe {
                Vec::from_raw_parts(self.elements.cast().as_ptr(), self.elements.len(), capacity)
            });
        }
        last_look(&self);
        // SAFETY: every PE is giving up its only handle, and no operation on the block is under way.
        unsafe {
            match self.domain {
                MemoryDomain::Host => heap::free(routine, self.elements.cast().as_ptr()),
                MemoryDomain::Device => device::free(routine, self.elements.cast().as_ptr()),
            }
        }
        None
    }
}

/// An array of the same length on every PE, which dereferences to a slice of [`Slot`]s or [`Atomic`]s.
///
/// Dropping it is not collective, so the memory stays allocated until finalize; [`free`](Self::free) returns
/// it sooner. An array can become a real slice for a while: see
/// [`into_exclusive`](Self::into_exclusive) and [`into_frozen`](Self::into_frozen).
///
/// ```
/// use tally::rayon::prelude::*;
/// # let world = tally::init().unwrap();
/// let squares = world.alloc::<usize>(100).unwrap();
/// squares.par_iter().enumerate().for_each(|(index, slot)| slot.set(index * index));
/// assert_eq!(squares[9].get(), 81);
/// ```
#[must_use = "dropping a symmetric array leaks it"]
pub struct Symmetric<'w, E: Element>(pub(super) Block<'w, E::Value>);

impl World {
    /// Allocates `len` zeroed slots on every PE. Collective: PEs that differ in `len` or layout end the job.
    ///
    /// # Errors
    /// [`OutOfMemory`](ErrorKind::OutOfMemory), on all PEs if on any.
    ///
    /// ```
    /// #[derive(Clone, Copy, tally::Pod, tally::Zeroable)]
    /// #[bytemuck(crate = "tally::bytemuck")]
    /// #[repr(C)]
    /// struct Particle {
    ///     position: [f64; 3],
    ///     id: u64,
    /// }
    /// # let world = tally::init().unwrap();
    /// let particles = world.alloc::<Particle>(1000).unwrap();
    /// world.put_value(&particles[5], Particle { position: [1.0; 3], id: 5 }, 0);
    /// ```
    /// A type with invalid bit patterns, padding or pointers is not [`Pod`].
    #[track_caller]
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Symmetric<'_, Slot<T>>> {
        Symmetric::allocate("World::alloc", self, len)
    }

    /// Like [`alloc`](Self::alloc), for atomic words and signals.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let error = world.alloc_atomic::<u64>(usize::MAX).unwrap_err();
    /// assert_eq!(error.kind(), tally::ErrorKind::OutOfMemory);
    /// ```
    #[track_caller]
    pub fn alloc_atomic<T: Word>(&self, len: usize) -> Result<Symmetric<'_, Atomic<T>>> {
        Symmetric::allocate("World::alloc_atomic", self, len)
    }

    /// The slots of `pe` themselves, to read and write in place, if this PE has its memory mapped.
    ///
    /// They are good as the local side of a transfer; naming them as the remote side ends the job.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let data = world.alloc::<u8>(4).unwrap();
    /// world.mapped(&data, 0).unwrap()[2].set(9);
    /// assert_eq!(data[2].get(), 9);
    /// ```
    #[inline]
    #[track_caller]
    pub fn mapped<'a, T: Pod, const W: bool>(
        &self,
        slots: &'a [Slot<T, W>],
        pe: usize,
    ) -> Option<&'a [Slot<T, W>]> {
        let routine = "World::mapped";
        self.member(routine, pe);
        if slots.is_empty() {
            return job::current(routine).mapping.maps(pe).then_some(slots);
        }
        let start = job::current(routine).mapped(slots.as_ptr().cast(), pe)?;
        // SAFETY: `pe` cannot free its slots, or change their phase, while this PE's are borrowed.
        Some(unsafe { Slot::from_raw_parts(start.cast(), slots.len()) })
    }
}

impl<'w, E: Element> Symmetric<'w, E> {
    #[track_caller]
    pub(super) fn allocate(routine: Routine, world: &'w World, len: usize) -> Result<Self> {
        Block::allocate(routine, world, len, ("atomic", E::IS_ATOMIC.into())).map(Self)
    }

    /// The cells as slots that cannot be written.
    #[inline]
    pub(super) fn read_only(&self) -> &[Slot<E::Value, false>] {
        // SAFETY: such slots have the layout of their values, never write, and read in a way that is defined under races.
        unsafe { self.0.view() }
    }

    /// Changes the length on every PE, keeping the leading elements and zeroing new ones. Collective.
    ///
    /// # Errors
    /// [`OutOfMemory`](ErrorKind::OutOfMemory) on all PEs, with the array unchanged.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let mut data = world.alloc::<u8>(1).unwrap();
    /// data[0].set(7);
    /// data.resize(3).unwrap();
    /// assert_eq!(format!("{data:?}"), "[7, 0, 0]");
    /// ```
    #[track_caller]
    pub fn resize(&mut self, len: usize) -> Result<()> {
        let routine = "Symmetric::resize";
        let resized = Self::allocate(routine, self.0.world(), len)?;
        self.0.drain(routine);
        resized.iter().zip(self.iter()).for_each(|(new, old)| new.write(old.read()));
        std::mem::replace(self, resized).0.free(routine);
        Ok(())
    }

    /// Returns the memory to the heap. Collective: it completes the operations of every context, and ends
    /// the job unless all PEs free this array.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let before = world.heap_used();
    /// world.alloc::<u8>(1000).unwrap().free();
    /// assert_eq!(world.heap_used(), before);
    /// ```
    #[track_caller]
    pub fn free(self) {
        self.0.free("Symmetric::free")
    }
}

impl<T: Word> Symmetric<'_, Atomic<T>> {
    /// The array as the source of gets and collectives; see [`Atomic::as_slots`].
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (counts, totals) = (world.alloc_atomic::<u64>(2).unwrap(), world.alloc::<u64>(2).unwrap());
    /// counts[1].set(3);
    /// world.reduce(&totals, counts.slots(), tally::Reduction::SUM);
    /// assert_eq!(totals[1].get(), 3 * world.n_pes() as u64);
    /// ```
    #[inline]
    pub fn slots(&self) -> &[Slot<T, false>] {
        self.read_only()
    }
}

sources!([] Symmetric<'_, Slot<T>>);

impl<T: Word> Readable<T> for Symmetric<'_, Atomic<T>> {
    #[inline]
    fn elements(&self) -> *const [T] {
        self.slots().elements()
    }
}

sinks!([] &Symmetric<'_, Slot<T>> => as_ptr);

impl<E: Element> Deref for Symmetric<'_, E> {
    type Target = [E];

    #[inline]
    fn deref(&self) -> &[E] {
        // SAFETY: a cell has the layout of its value, and all PEs access this block through such cells.
        unsafe { self.0.view() }
    }
}

impl<'a, E: Element> IntoIterator for &'a Symmetric<'_, E> {
    type Item = &'a E;
    type IntoIter = std::slice::Iter<'a, E>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<E: Element + Debug> Debug for Symmetric<'_, E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}
