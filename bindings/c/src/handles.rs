//! Every conversion between a C handle and the object behind it. A null handle ends the job.
//!
//! In checking mode a stale handle ends the job too, and no address is reused. For contexts, the runtime itself does
//! that check.

use std::mem;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use tally::raw::context::{self, Context};
use tally::raw::counter::Counts;
use tally::raw::error::Routine;
use tally::raw::fatal::fatal;
use tally::raw::instrument::is_checking;
use tally::raw::team::{self, Team};

use crate::user_counter::UserCounter;

#[cold]
#[inline(never)]
fn null_handle(routine: Routine, name: &str) -> ! {
    fatal(routine, format_args!("the handle is {name}; check that the call that made it succeeded here"))
}

/// `shmem_ctx_t`. The predefined values are those of `shmem.h`.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct ContextHandle(*const Context);

impl ContextHandle {
    pub const INVALID: Self = Self(ptr::null());
    pub const DEFAULT: Self = Self(ptr::without_provenance(1));

    pub fn new(context: NonNull<Context>) -> Self {
        Self(context.as_ptr())
    }

    /// `None` for the null handle.
    #[inline(always)]
    pub unsafe fn try_get<'a>(self) -> Option<&'a Context> {
        if self == Self::DEFAULT {
            return Some(context::default_context());
        }
        // SAFETY: any other handle that is not null came from `new`, and has not been destroyed.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub unsafe fn get<'a>(self, routine: Routine) -> &'a Context {
        // SAFETY: the caller's promise.
        unsafe { self.try_get() }.unwrap_or_else(|| null_handle(routine, "SHMEM_CTX_INVALID"))
    }
}

/// `shmem_team_t`. The predefined values are those of `shmem.h`.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct TeamHandle(*const Team);

impl TeamHandle {
    pub const INVALID: Self = Self(ptr::null());
    pub const WORLD: Self = Self(ptr::without_provenance(1));
    pub const SHARED: Self = Self(ptr::without_provenance(2));

    /// The runtime keeps the team alive until it is destroyed.
    pub fn new(team: &Arc<Team>) -> Self {
        if is_checking() {
            mem::forget(Arc::downgrade(team));
        }
        Self(Arc::as_ptr(team))
    }

    /// The handle that the user knows a live team by.
    pub fn of(routine: Routine, team: *const Team) -> Self {
        match team {
            _ if ptr::eq(team, team::world(routine)) => Self::WORLD,
            _ if ptr::eq(team, team::shared(routine)) => Self::SHARED,
            _ => Self(team),
        }
    }

    /// `None` for the null handle.
    #[inline]
    pub unsafe fn try_get<'a>(self, routine: Routine) -> Option<&'a Team> {
        match self {
            _ if self == Self::WORLD => Some(team::world(routine)),
            _ if self == Self::SHARED => Some(team::shared(routine)),
            _ if self == Self::INVALID => None,
            _ => {
                if is_checking() {
                    team::check_handle(routine, self.0);
                }
                // SAFETY: any other handle came from `new`, and has not been destroyed.
                Some(unsafe { &*self.0 })
            }
        }
    }

    #[inline]
    pub unsafe fn get<'a>(self, routine: Routine) -> &'a Team {
        // SAFETY: the caller's promise.
        unsafe { self.try_get(routine) }.unwrap_or_else(|| null_handle(routine, "SHMEM_TEAM_INVALID"))
    }
}

/// What a `shmemx_cntr_t` points to. C programs hold the layout of the first field, as `struct tally_counter`.
#[repr(C)]
struct CounterSlot {
    /// The counts that the header's inline functions read, or null if they must call the library.
    counts: *const Counts,
    /// `None` once the counter has been destroyed in checking mode.
    counter: Option<UserCounter>,
}

/// `shmemx_cntr_t`, which owns its counter.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct CounterHandle(*mut CounterSlot);

impl CounterHandle {
    pub fn new(counter: UserCounter) -> Self {
        Self(Box::into_raw(Box::new(CounterSlot {
            counts: counter.inlinable_counts(),
            counter: Some(counter),
        })))
    }

    /// `None` for the null handle.
    #[inline]
    pub unsafe fn try_get<'a>(self, routine: Routine) -> Option<&'a UserCounter> {
        // SAFETY: a handle that is not null came from `new`, and its box has not been freed.
        let slot = unsafe { self.0.as_ref() }?;
        slot.counter.as_ref().or_else(|| fatal(routine, "the counter has been destroyed"))
    }

    #[inline]
    pub unsafe fn get<'a>(self, routine: Routine) -> &'a UserCounter {
        // SAFETY: the caller's promise.
        unsafe { self.try_get(routine) }.unwrap_or_else(|| null_handle(routine, "SHMEMX_CNTR_INVALID"))
    }

    /// Takes the counter out and invalidates the handle.
    pub unsafe fn take(self, routine: Routine) -> Option<UserCounter> {
        // SAFETY: a handle that is not null came from `new`, and nothing else is using it.
        unsafe {
            self.try_get(routine)?;
            (*self.0).counts = ptr::null();
            if is_checking() { (*self.0).counter.take() } else { Box::from_raw(self.0).counter }
        }
    }
}
