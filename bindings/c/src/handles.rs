//! Every conversion between a C handle and the object behind it. A null handle ends the job.

use std::ptr::{self, NonNull};
use std::sync::Arc;

use tally::raw::context::{self, Context};
use tally::raw::error::{Routine, fatal};
use tally::raw::team::{self, Team};

use crate::counters::UserCounter;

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
    pub unsafe fn try_get<'a>(self, _routine: Routine) -> Option<&'a Context> {
        if self == Self::DEFAULT {
            return Some(context::default_context());
        }
        // SAFETY: any other handle that is not null came from `new`, and has not been destroyed.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub unsafe fn get<'a>(self, routine: Routine) -> &'a Context {
        // SAFETY: the caller's promise.
        unsafe { self.try_get(routine) }.unwrap_or_else(|| null_handle(routine, "SHMEM_CTX_INVALID"))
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
            // SAFETY: any other handle that is not null came from `new`, and has not been destroyed.
            _ => unsafe { self.0.as_ref() },
        }
    }

    #[inline]
    pub unsafe fn get<'a>(self, routine: Routine) -> &'a Team {
        // SAFETY: the caller's promise.
        unsafe { self.try_get(routine) }.unwrap_or_else(|| null_handle(routine, "SHMEM_TEAM_INVALID"))
    }
}

/// `shmemx_cntr_t`, which owns its counter.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct CounterHandle(*mut UserCounter);

impl CounterHandle {
    pub fn new(counter: UserCounter) -> Self {
        Self(Box::into_raw(Box::new(counter)))
    }

    /// `None` for the null handle.
    #[inline]
    pub unsafe fn try_get<'a>(self, _routine: Routine) -> Option<&'a UserCounter> {
        // SAFETY: a handle that is not null came from `new`, and has not been taken.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub unsafe fn get<'a>(self, routine: Routine) -> &'a UserCounter {
        // SAFETY: the caller's promise.
        unsafe { self.try_get(routine) }.unwrap_or_else(|| null_handle(routine, "SHMEMX_CNTR_INVALID"))
    }

    /// Ends the handle's life.
    pub unsafe fn take(self, routine: Routine) -> Option<Box<UserCounter>> {
        // SAFETY: a handle that is not null came from `new`, and is not used again.
        unsafe { self.try_get(routine).is_some().then(|| Box::from_raw(self.0)) }
    }
}
