//! Transfers of a scope that give their buffers back before it ends.

use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::ptr::NonNull;

use bytemuck::Pod;

use super::domain::Domain;
use super::misuse::check_lengths;
use super::{Scope, Signal, Slot};
use crate::base::error::{Error, ErrorKind, Result};
use crate::context::Detached;

/// A buffer that one transfer of a [`Scope`] is using. [`wait`](Self::wait) gives it back, while other transfers go on.
///
/// A bound [`Counter`](crate::Counter) counts the transfer like any other, and once it has, `wait` returns at once. The
/// count alone cannot free the buffer, since it does not say which operations are complete. Dropping a loan waits too.
///
/// ```
/// # let world = tally::init().unwrap();
/// let table = world.alloc::<u64>(1024).unwrap();
/// let (mut front, mut back, mut sum) = ([0; 256], [0; 256], 0);
/// world.scope(|scope| -> tally::Result<()> {
///     let (mut arriving, mut spare) = (scope.start_get(&mut front, &table[..256], 0), &mut back[..]);
///     for next in table[256..].chunks(256) {
///         let following = scope.start_get(spare, next, 0);
///         spare = std::mem::replace(&mut arriving, following).wait()?;
///         sum += spare.iter().sum::<u64>(); // while the next part travels
///     }
///     sum += arriving.wait()?.iter().sum::<u64>();
///     Ok(())
/// }).unwrap();
/// # assert_eq!(sum, 0);
/// ```
#[must_use = "dropping a loan waits for its transfer; `get` and `put` do not"]
pub struct Loan<'env, T> {
    buffer: NonNull<[T]>,
    /// `None` if the transfer was over as soon as it had started.
    transfer: Option<Detached>,
    _borrow: PhantomData<&'env mut [T]>,
}

impl<'env, T> Loan<'env, T> {
    /// `start` gets the buffer's address and size.
    #[inline]
    fn new(buffer: &'env mut [T], start: impl FnOnce(*mut u8, usize) -> Option<Detached>) -> Self {
        let (bytes, buffer) = (size_of_val(buffer), NonNull::from(buffer));
        Self { buffer, transfer: start(buffer.as_ptr().cast(), bytes), _borrow: PhantomData }
    }

    /// Whether [`wait`](Self::wait) would return at once. If not, this drives the runtime once.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (data, mut local) = (world.alloc::<u8>(2).unwrap(), [9, 9]);
    /// world.scope(|scope| {
    ///     let loan = scope.start_get(&mut local, &data, 0);
    ///     while !loan.is_done() { /* other work */ }
    /// });
    /// ```
    #[inline]
    pub fn is_done(&self) -> bool {
        self.transfer.as_ref().is_none_or(Detached::is_done)
    }

    /// Returns the buffer once a get has filled it, or a put has left it. A put need not be complete at its target yet.
    ///
    /// # Errors
    /// [`OperationFailed`](ErrorKind::OperationFailed) if the transfer has failed by then. Unless a counter is bound, a
    /// failure ends the job instead.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (data, mut local) = (world.alloc::<u8>(2).unwrap(), [9, 9]);
    /// world.scope(|scope| assert_eq!(scope.start_get(&mut local, &data, 0).wait().unwrap(), [0, 0]));
    /// ```
    #[inline]
    pub fn wait(mut self) -> Result<&'env mut [T]> {
        if self.transfer.as_ref().is_some_and(|transfer| !transfer.wait("Loan::wait")) {
            return Err(Error::new(ErrorKind::OperationFailed, "Loan::wait: the transfer failed"));
        }
        // SAFETY: the loan holds the only borrow of the buffer, and the transfer has let go of it.
        Ok(unsafe { self.buffer.as_mut() })
    }
}

impl<T> Debug for Loan<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Loan").field("len", &self.buffer.len()).finish_non_exhaustive()
    }
}

// If a loan is leaked, its buffer stays borrowed for `'env`, and the scope's quiet ends the transfer.
/// # Transfers that give their buffers back
impl<'env> Scope<'env> {
    /// Like [`get`](Self::get), but the data can be used before the scope ends.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (data, done, mut local) = (world.alloc::<u8>(2).unwrap(), world.counter(), [9, 9]);
    /// world.bind(&[tally::Event::Get], &done);
    /// world.scope(|scope| {
    ///     let loan = scope.start_get(&mut local, &data, 0);
    ///     done.wait(1).unwrap();
    ///     assert_eq!(loan.wait().unwrap(), [0, 0]);
    /// });
    /// ```
    #[inline]
    #[track_caller]
    pub fn start_get<T: Pod, const W: bool>(
        &self,
        dest: &'env mut [T],
        source: &'env [Slot<T, W, impl Domain>],
        pe: usize,
    ) -> Loan<'env, T> {
        let (routine, context) = ("Scope::start_get", self.context());
        check_lengths(routine, dest.len(), source.len());
        let pe = context.member(routine, pe);
        // SAFETY: the slots name readable plain data on every PE, and the loan holds the buffer.
        Loan::new(dest, |dest, bytes| unsafe {
            context.core().get_detached(routine, (dest, source.as_ptr().cast(), bytes), pe)
        })
    }

    /// Like [`put`](Self::put), but the source can be filled again before the scope ends.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (data, mut local) = (world.alloc::<u8>(4).unwrap(), [1, 2]);
    /// world.scope(|scope| {
    ///     let local = scope.start_put(&data[..2], &mut local, 0).wait().unwrap();
    ///     local.reverse();
    ///     scope.put(&data[2..], local, 0);
    /// });
    /// assert_eq!(format!("{data:?}"), "[1, 2, 2, 1]");
    /// ```
    #[inline]
    #[track_caller]
    pub fn start_put<T: Pod>(
        &self,
        dest: &'env [Slot<T, true, impl Domain>],
        source: &'env mut [T],
        pe: usize,
    ) -> Loan<'env, T> {
        let (routine, context) = ("Scope::start_put", self.context());
        check_lengths(routine, dest.len(), source.len());
        let pe = context.member(routine, pe);
        // SAFETY: the slots name writable plain data on every PE, and the loan holds the buffer.
        Loan::new(source, |source, bytes| unsafe {
            context.core().put_detached(routine, (dest.as_ptr().cast_mut().cast(), source, bytes), pe)
        })
    }

    /// Like [`put_signal`](Self::put_signal), but the source can be filled again before the scope ends.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (inbox, arrived) = (world.alloc::<u8>(2).unwrap(), world.alloc_atomic::<u64>(1).unwrap());
    /// let mut local = *b"hi";
    /// world.scope(|scope| {
    ///     let loan = scope.start_put_signal(&inbox, &mut local, tally::Signal::Set(&arrived[0], 1), 0);
    ///     loan.wait().unwrap().fill(0);
    /// });
    /// assert_eq!((arrived[0].get(), inbox[0].get()), (1, b'h'));
    /// ```
    #[inline]
    #[track_caller]
    pub fn start_put_signal<T: Pod>(
        &self,
        dest: &'env [Slot<T, true, impl Domain>],
        source: &'env mut [T],
        signal: Signal<'env>,
        pe: usize,
    ) -> Loan<'env, T> {
        let (routine, context) = ("Scope::start_put_signal", self.context());
        check_lengths(routine, dest.len(), source.len());
        let (dest, pe) = (dest.as_ptr().cast_mut().cast(), context.member(routine, pe));
        // SAFETY: as in `start_put`; the signal names an atomic word on every PE.
        Loan::new(source, |source, bytes| unsafe {
            context.core().put_signal_detached(routine, (dest, source, bytes), signal.core(), pe)
        })
    }
}
