//! Non-blocking transfers that each say when their own buffer is free. A counter cannot: it tells how many operations
//! are complete, but not which. All are unsafe as [`super::fast_path`] explains, until the buffer is free.

use std::rc::Rc;

use super::counters::Kind;
use super::definition::Context;
use super::fast_path::complete_get;
use super::resolve::Resolver;
use super::signal::Signal;
use super::slow_path::Origin;
use crate::base::error::Routine;
use crate::memory::{self, Class, Strided};
use crate::peer::{LocalCompletion, Operation};
use crate::progress::wait;

/// A transfer that may still use its local buffer. Dropping it waits until it does not.
pub(crate) struct Detached {
    /// A peer points to it until it has an outcome. Unlike a `Box`, an `Rc` may move while it is pointed to.
    completion: Rc<LocalCompletion>,
    pe: i32,
}

impl Detached {
    /// Drives the runtime once if the buffer is still in use, and says whether it is free.
    pub fn is_done(&self) -> bool {
        self.completion.outcome().is_some() || {
            wait::poll();
            self.completion.outcome().is_some()
        }
    }

    /// Waits until the buffer is free, and says whether the transfer has gone well so far.
    pub fn wait(&self, routine: Routine) -> bool {
        let describe = || format!("for an answer from PE {} of its team", self.pe);
        wait::until_answered(routine, describe, || self.completion.outcome().is_some());
        self.completion.outcome() == Some(true)
    }
}

impl Drop for Detached {
    fn drop(&mut self) {
        self.wait("dropping a Loan");
    }
}

// Each returns `None` if the transfer is over already.
impl Context {
    #[inline]
    pub(crate) unsafe fn get_detached(
        &self,
        routine: Routine,
        (dest, source, bytes): (*mut u8, *const u8, usize),
        pe: i32,
    ) -> Option<Detached> {
        // SAFETY: see the module; a translated range lies within a mapped segment.
        unsafe {
            let copy = |target: *mut u8| memory::copy(dest, target, bytes);
            if self.on_mapped(Class::Get, (source, bytes), pe, copy).is_some() {
                complete_get();
                return None;
            }
            self.detach(routine, Kind::Get, pe, &|resolver| {
                resolver.get(dest, source, Strided::contiguous(bytes))
            })
        }
    }

    #[inline]
    pub(crate) unsafe fn put_detached(
        &self,
        routine: Routine,
        (dest, source, bytes): (*mut u8, *const u8, usize),
        pe: i32,
    ) -> Option<Detached> {
        // SAFETY: see the module; a translated range lies within a mapped segment.
        unsafe {
            let copy = |target: *mut u8| memory::copy(target, source, bytes);
            if self.on_mapped(Class::Put, (dest, bytes), pe, copy).is_some() {
                return None;
            }
            self.detach(routine, Kind::Put, pe, &|resolver| {
                resolver.put(dest, source, Strided::contiguous(bytes))
            })
        }
    }

    pub(crate) unsafe fn put_signal_detached(
        &self,
        routine: Routine,
        (dest, source, bytes): (*mut u8, *const u8, usize),
        signal: Signal,
        pe: i32,
    ) -> Option<Detached> {
        // SAFETY: see the module.
        unsafe {
            self.detach(routine, Kind::Put, pe, &|resolver| resolver.put_signal(dest, source, bytes, signal))
        }
    }

    #[inline(never)]
    unsafe fn detach(
        &self,
        routine: Routine,
        kind: Kind,
        pe: i32,
        resolve: &dyn Fn(Resolver<'_>) -> Option<Operation>,
    ) -> Option<Detached> {
        let completion = Rc::<LocalCompletion>::default();
        // Observers hear of a blocking call, so that the checker does not look at the buffer again at the next quiet.
        let origin = Origin { routine, is_blocking: true };
        // SAFETY: the result keeps the completion until it has an outcome; our caller vouches for the buffers.
        let is_posted = unsafe { self.issue_to::<false>(&origin, kind, pe, Some(&completion), resolve) };
        (is_posted && completion.outcome() != Some(true)).then(|| Detached { completion, pe })
    }
}
