//! The out-of-line calls by which an operation leaves the short way for [`super::route`].
//!
//! The words that come in streams have their own copies of the long way. Those are not generic, so that they
//! are optimised with the rest of this crate. Arguments are ordered so that the short way need not move them.

use std::mem::MaybeUninit;

use super::{Atomic, Context, Request, Strided, Word};
use crate::base::error::Routine;

pub(super) const BLOCKING: bool = true;
pub(super) const NBI: bool = false;

/// Two arguments in one register.
pub(super) struct Call {
    pub routine: Routine,
    pub waits: bool,
}

impl Context {
    #[inline(never)]
    pub(super) unsafe fn route_put(
        &self,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        pe: i32,
        call: &Call,
    ) {
        let request = |bytes: usize| Request::Put { dest, source, shape: Strided::contiguous(bytes) };
        // SAFETY: passed on from our caller.
        unsafe {
            match bytes {
                8 => self.route(call.routine, request(8), pe, call.waits),
                _ => self.route_any(call.routine, request(bytes), pe, call.waits),
            }
        }
    }

    #[inline(never)]
    pub(super) unsafe fn route_get(
        &self,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        pe: i32,
        call: &Call,
    ) {
        let request = |bytes: usize| Request::Get { dest, source, shape: Strided::contiguous(bytes) };
        // SAFETY: passed on from our caller.
        unsafe {
            match bytes {
                8 if !call.waits => self.route(call.routine, request(8), pe, NBI),
                _ => self.route_any(call.routine, request(bytes), pe, call.waits),
            }
        }
    }

    #[inline(never)]
    pub(super) unsafe fn route_put_value<T: Copy>(&self, dest: *mut T, value: T, pe: i32, routine: Routine) {
        let call = Call { routine, waits: BLOCKING };
        // SAFETY: the value outlives a blocking put.
        unsafe { self.route_put(dest.cast(), (&raw const value).cast(), size_of::<T>(), pe, &call) }
    }

    #[inline(never)]
    pub(super) unsafe fn route_get_value<T: Copy>(&self, source: *const T, pe: i32, routine: Routine) -> T {
        let (mut value, call) = (MaybeUninit::<T>::uninit(), Call { routine, waits: BLOCKING });
        // SAFETY: a blocking get fills the value, or ends the job.
        unsafe {
            self.route_get(value.as_mut_ptr().cast(), source.cast(), size_of::<T>(), pe, &call);
            value.assume_init()
        }
    }

    #[inline(never)]
    pub(super) unsafe fn route_fetch<W: Word>(
        &self,
        dest: *mut W,
        operation: Atomic<W>,
        pe: i32,
        routine: Routine,
    ) -> W {
        let mut old = W::default();
        // SAFETY: the result outlives a blocking atomic.
        unsafe {
            self.route_any(routine, Request::atomic(dest, operation, Some(&raw mut old)), pe, BLOCKING)
        };
        old
    }

    #[inline(never)]
    pub(super) unsafe fn route_post(
        &self,
        dest: *mut u8,
        width: usize,
        update: Atomic<u64>,
        pe: i32,
        routine: Routine,
    ) {
        // SAFETY: it has no local buffer.
        unsafe { self.route(routine, Request::Atomic { dest, width, update, fetch: None }, pe, BLOCKING) }
    }

    #[inline(never)]
    pub(super) unsafe fn route_any(&self, routine: Routine, request: Request, pe: i32, waits: bool) {
        // SAFETY: passed on from our caller.
        unsafe { self.route(routine, request, pe, waits) }
    }
}
