//! Local completion: how a peer tells a blocking call that it may return.

use std::sync::atomic::Ordering::{Acquire, Release};

use crate::base::primitive::AtomicU8;

const SUCCEEDED: u8 = 1;
const FAILED: u8 = 2;

/// Lives on the stack of a blocking call. It has an outcome once a put has left its source, or a result is in place.
#[derive(Default)]
pub struct LocalCompletion(AtomicU8);

impl LocalCompletion {
    /// `None` while the peer still holds the buffer, and then whether the operation has gone well so far.
    #[inline]
    pub fn outcome(&self) -> Option<bool> {
        let state = self.0.load(Acquire);
        (state != 0).then_some(state == SUCCEEDED)
    }
}

/// A peer's end of a [`LocalCompletion`], if the call is blocking.
#[derive(Clone, Copy)]
pub struct CompletionHandle(*const LocalCompletion);

// SAFETY: a `LocalCompletion` is one atomic.
unsafe impl Send for CompletionHandle {}

impl CompletionHandle {
    /// For a non-blocking call.
    pub const ABSENT: Self = Self(std::ptr::null());

    /// # Safety
    /// `completion` lives until it has an outcome, and only one copy of the handle is released.
    #[inline]
    pub unsafe fn waiting_on(completion: &LocalCompletion) -> Self {
        Self(completion)
    }

    #[inline]
    pub fn is_waiting(self) -> bool {
        !self.0.is_null()
    }

    /// Lets the call return. The handle is absent afterwards.
    #[inline]
    pub fn release(&mut self, has_succeeded: bool) {
        let Self(completion) = std::mem::replace(self, Self::ABSENT);
        if !completion.is_null() {
            // SAFETY: the call is still waiting, since this is the only store.
            unsafe { (*completion).0.store(if has_succeeded { SUCCEEDED } else { FAILED }, Release) };
        }
    }
}
