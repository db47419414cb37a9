//! Contexts, sessions, and the ordering and completion of their operations.

use tally::raw::context::Options;
use tally::raw::device::kernel_queue;
use tally::raw::error::Routine;
use tally::raw::fatal::fatal;
use tally::raw::{job, team};

use crate::arguments::{input, output};
use crate::constants::{SHMEM_CTX_PRIVATE, SHMEM_CTX_SERIALIZED, SHMEM_DEVICE_CTX};
use crate::handles::{ContextHandle, TeamHandle};

/// `shmem_ctx_session_config_t`, which is never read.
#[repr(C)]
pub struct SessionConfig {
    total_ops: usize,
}

pub unsafe fn create(routine: Routine, team: TeamHandle, options: i64, context: *mut ContextHandle) -> i32 {
    // SAFETY: the caller's promise.
    let (team, context) = unsafe { (team.try_get(routine), output(routine, "ctx", context)) };
    let is_for_kernels = options & SHMEM_DEVICE_CTX != 0;
    // SHMEM_CTX_NOSTORE is ignored, because it would not make anything faster.
    let options = Options {
        private: options & SHMEM_CTX_PRIVATE != 0,
        serialized: options & SHMEM_CTX_SERIALIZED != 0,
    };
    *context =
        team.map_or(ContextHandle::INVALID, |team| ContextHandle::new(team.create_context(routine, options)));
    // SAFETY: the context has just been made, and the program does not have it yet.
    unsafe {
        if is_for_kernels && context.try_get().is_some_and(|made| !crate::kernels::add_context(routine, made))
        {
            destroy(routine, std::mem::replace(context, ContextHandle::INVALID));
        }
    }
    (*context == ContextHandle::INVALID).into()
}

pub unsafe fn destroy(routine: Routine, context: ContextHandle) {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(context) = context.try_get() {
            kernel_queue::complete_context(routine, context);
            team::destroy_context(routine, context);
        }
    }
}

pub unsafe fn team(routine: Routine, context: ContextHandle, team: *mut TeamHandle) -> i32 {
    // SAFETY: the caller's promise.
    let (context, team) = unsafe { (context.try_get(), output(routine, "team", team)) };
    *team = context.map_or(TeamHandle::INVALID, |context| {
        team::of_context(routine, context).map_or(TeamHandle::WORLD, |team| TeamHandle::of(routine, team))
    });
    context.is_none().into()
}

/// Sessions are ignored. They only hint at batching, and small operations are always batched into packets.
pub fn start_session(routine: Routine, _: ContextHandle, _options: i64, _: *const SessionConfig, _mask: i64) {
    job::current(routine);
}

pub fn stop_session(routine: Routine, _: ContextHandle) {
    job::current(routine);
}

#[inline(always)]
pub unsafe fn fence(routine: Routine, context: ContextHandle) {
    // SAFETY: the caller's promise.
    if let Some(context) = unsafe { context.try_get() } {
        context.fence(routine);
    }
}

#[inline(always)]
pub unsafe fn quiet(routine: Routine, context: ContextHandle) {
    // SAFETY: the caller's promise.
    if let Some(context) = unsafe { context.try_get() } {
        context.quiet(routine);
    }
}

/// Completes the operations to every PE, which the standard allows.
pub unsafe fn pe_quiet(routine: Routine, context: ContextHandle, pes: *const i32, count: usize) {
    // SAFETY: the caller's promise.
    let (context, pes) = unsafe { (context.try_get(), input(routine, "target_pes", pes, count)) };
    let Some(context) = context.filter(|_| !pes.is_empty()) else { return };
    job::current(routine);
    let size = context.members().len();
    if let Some(pe) = pes.iter().find(|&&pe| pe as usize >= size) {
        fatal(routine, format_args!("PE {pe} is out of range; the context has PEs 0 to {}", size - 1));
    }
    context.quiet_of(routine, pes);
}
