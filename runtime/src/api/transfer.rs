//! Blocking puts and gets: contiguous, scalar, strided, and with a signal.

use bytemuck::Pod;

use super::buffer::Ends;
use super::buffer::sealed::{Readable, Writable};
use super::domain::Domain;
use super::misuse::misuse;
use super::{Atomic, Context, Sink, Slot, Source};
use crate::base::error::Routine;
use crate::context::{self, SignalOp};

/// The shape of a strided transfer, in elements; see [`Context::put_strided`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strided {
    /// How many blocks move.
    pub count: usize,
    /// The length of each block.
    pub block: usize,
    /// From the start of one block to the next in the destination; at least `block`.
    pub dest_stride: usize,
    /// The same in the source.
    pub source_stride: usize,
}

impl Strided {
    /// Ends the job unless the blocks lie apart, and within buffers of these lengths.
    #[track_caller]
    pub(super) fn check(&self, routine: Routine, dest_len: usize, source_len: usize) {
        let sides = [("destination", self.dest_stride, dest_len), ("source", self.source_stride, source_len)];
        for (side, stride, len) in sides {
            if stride < self.block.max(1) || isize::try_from(stride).is_err() {
                misuse(routine, format_args!("the {side} stride of {self:?} cannot keep its blocks apart"));
            }
            let span = match self.count {
                0 => 0,
                count => stride.saturating_mul(count - 1).saturating_add(self.block),
            };
            if span > len {
                misuse(routine, format_args!("{self:?} runs past the {len} elements of the {side}"));
            }
        }
    }

    #[track_caller]
    fn in_bytes<T>(&self, routine: Routine, dest: *mut [T], source: *const [T]) -> context::Strided {
        self.check(routine, dest.len(), source.len());
        let (dest_stride, source_stride) = (self.dest_stride as isize, self.source_stride as isize);
        context::Strided::elements(
            routine,
            size_of::<T>(),
            dest_stride,
            source_stride,
            self.block,
            self.count,
        )
    }
}

/// An update of a signal word on the target PE; see [`Context::put_signal`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Signal<'a> {
    /// Stores the value in the word.
    Set(&'a Atomic<u64>, u64),
    /// Adds the value to the word.
    Add(&'a Atomic<u64>, u64),
}

impl Signal<'_> {
    #[inline]
    pub(super) fn core(self) -> context::Signal {
        match self {
            Self::Set(word, value) => context::Signal { address: word.bits(), value, op: SignalOp::Set },
            Self::Add(word, value) => context::Signal { address: word.bits(), value, op: SignalOp::Add },
        }
    }
}

/// # Puts and gets
///
/// A put returns when its source may be reused; it is complete at the target after [`quiet`](Self::quiet)
/// or a barrier. A get returns with the data. For many transfers at once, see [`scope`](Self::scope).
impl<M> Context<'_, M> {
    /// Copies `source` into `dest` on `pe`.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let data = world.alloc::<i32>(100).unwrap();
    /// world.put(&data[10..13], &[1, 2, 3], 0);
    /// world.barrier();
    /// assert_eq!(data[11].get(), 2);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn put<T: Pod>(&self, dest: &[Slot<T>], source: &(impl Source<T> + ?Sized), pe: usize) {
        let Ends { dest, source, bytes } = Ends::new("put", dest, source);
        // SAFETY: the slots name writable plain data on every PE, and the source is borrowed.
        unsafe { self.core().put("put", dest, source, bytes, self.target("put", pe)) }
    }

    /// Copies `source` on `pe` into `dest`.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let data = world.alloc::<i32>(100).unwrap();
    /// let mut head = [1; 4];
    /// world.get(&mut head, &data[..4], 0);
    /// assert_eq!(head, [0; 4]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn get<T: Pod, const W: bool>(&self, dest: impl Sink<T>, source: &[Slot<T, W>], pe: usize) {
        let Ends { dest, source, bytes } = Ends::new("get", dest, source);
        // SAFETY: the slots name readable plain data on every PE, and the destination is borrowed.
        unsafe { self.core().get("get", dest, source, bytes, self.target("get", pe)) }
    }

    /// Writes one value to `dest` on `pe`.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let ranks = world.alloc::<usize>(world.n_pes()).unwrap();
    /// world.put_value(&ranks[world.pe()], 7, 0);
    /// world.barrier();
    /// assert_eq!(ranks[0].get(), 7);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn put_value<T: Pod>(&self, dest: &Slot<T, true, impl Domain>, value: T, pe: usize) {
        // SAFETY: the slot names one writable `T` on every PE.
        unsafe { self.core().put_value("put_value", dest.as_ptr(), value, self.target("put_value", pe)) }
    }

    /// Reads one value from `source` on `pe`.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let data = world.alloc::<[f32; 3]>(1).unwrap();
    /// assert_eq!(world.get_value(&data[0], 0), [0.0; 3]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn get_value<T: Pod, const W: bool>(&self, source: &Slot<T, W, impl Domain>, pe: usize) -> T {
        // SAFETY: the slot names readable plain data on every PE.
        unsafe { self.core().get_value("get_value", source.as_ptr(), self.target("get_value", pe)) }
    }

    /// Copies evenly spaced blocks of `source` to evenly spaced blocks of `dest` on `pe`.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let matrix = world.alloc::<u8>(3 * 3).unwrap();
    /// let column = tally::Strided { count: 3, block: 1, dest_stride: 3, source_stride: 1 };
    /// world.put_strided(&matrix[1..], &[4, 5, 6], column, 0);
    /// world.barrier();
    /// assert_eq!(format!("{matrix:?}"), "[0, 4, 0, 0, 5, 0, 0, 6, 0]");
    /// ```
    #[inline]
    #[track_caller]
    pub fn put_strided<T: Pod>(
        &self,
        dest: &[Slot<T>],
        source: &(impl Source<T> + ?Sized),
        shape: Strided,
        pe: usize,
    ) {
        let routine = "put_strided";
        let (dest, source) = (dest.into_elements(), source.elements());
        let shape = shape.in_bytes(routine, dest, source);
        // SAFETY: as in `put`; every block lies inside its buffer.
        unsafe {
            self.core().put_strided(routine, dest.cast(), source.cast(), shape, self.member(routine, pe))
        }
    }

    /// Copies evenly spaced blocks of `source` on `pe` to evenly spaced blocks of `dest`.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let matrix = world.alloc::<u8>(2 * 2).unwrap();
    /// tally::copy(&matrix, &[1, 2, 3, 4]);
    /// let mut column = [0; 2];
    /// let shape = tally::Strided { count: 2, block: 1, dest_stride: 1, source_stride: 2 };
    /// world.get_strided(&mut column, &matrix[1..], shape, 0);
    /// assert_eq!(column, [2, 4]);
    /// ```
    #[inline]
    #[track_caller]
    pub fn get_strided<T: Pod, const W: bool>(
        &self,
        dest: impl Sink<T>,
        source: &[Slot<T, W>],
        shape: Strided,
        pe: usize,
    ) {
        let routine = "get_strided";
        let (dest, source) = (dest.into_elements(), source.elements());
        let shape = shape.in_bytes(routine, dest, source);
        // SAFETY: as in `get`; every block lies inside its buffer.
        unsafe {
            self.core().get_strided(routine, dest.cast(), source.cast(), shape, self.member(routine, pe))
        }
    }

    /// A put, then an update of a signal word on the same PE that is seen only after the data.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (inbox, arrived) = (world.alloc::<u8>(2).unwrap(), world.alloc_atomic::<u64>(1).unwrap());
    /// world.put_signal(&inbox, b"hi", tally::Signal::Add(&arrived[0], 1), 0);
    /// world.wait_until(&arrived[0], |arrived| arrived >= 1);
    /// assert_eq!(inbox[1].get(), b'i');
    /// ```
    #[inline]
    #[track_caller]
    pub fn put_signal<T: Pod>(
        &self,
        dest: &[Slot<T>],
        source: &(impl Source<T> + ?Sized),
        signal: Signal,
        pe: usize,
    ) {
        let routine = "put_signal";
        let Ends { dest, source, bytes } = Ends::new(routine, dest, source);
        // SAFETY: as in `put`; the signal names an atomic word on every PE.
        unsafe {
            self.core().put_signal(routine, dest, source, bytes, signal.core(), self.member(routine, pe))
        }
    }

    /// Updates a signal word on `pe`, with no data.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let step = world.alloc_atomic::<u64>(1).unwrap();
    /// world.signal(tally::Signal::Set(&step[0], 3), 0);
    /// assert_eq!(world.wait_until(&step[0], |step| step > 0), 3);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn signal(&self, signal: Signal, pe: usize) {
        // SAFETY: the signal names an atomic word on every PE.
        unsafe { self.core().signal("signal", signal.core(), self.target("signal", pe)) }
    }
}
