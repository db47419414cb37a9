//! Passes events on to the program's sanitizer, so that it finds overflows and races in the buffers of its calls.

use std::cell::Cell;

use super::event::{
    AccessKind, ArgumentRole, Location, MemoryAccess, ProgramEvent, SyncObject, Timing, Until,
};
use crate::base::sanitizer::{self, BufferUse};

thread_local! {
    /// The thread has started a non-blocking fetching atomic, whose result it can read after a quiet.
    static HAS_FETCHED: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn consume(event: &ProgramEvent<'_>) {
    match event {
        ProgramEvent::Rma(operation) if operation.timing == Timing::Immediate => {
            operation
                .accesses()
                .for_each(|access| check(access, matches!(access.location, Location::Local(_))));
            if operation.access(ArgumentRole::Fetch).is_some_and(|fetch| fetch.until == Until::Quiet) {
                HAS_FETCHED.set(true);
                // On mapped memory the result is there at once, and a program can see that.
                sanitizer::acquire();
            }
        }
        ProgramEvent::Rma(operation) if operation.timing == Timing::Armed => {
            operation.accesses().for_each(|access| check(access, false))
        }
        ProgramEvent::Access(access) => check(access, false),
        // Completing its own puts and gets tells a thread nothing about other threads.
        ProgramEvent::Acquire(SyncObject::Quiet { .. }) if !HAS_FETCHED.get() => {}
        ProgramEvent::Acquire(_) => sanitizer::acquire(),
        _ => {}
    }
}

/// Only the bounds are checked, unless the access `is_immediate`: as good as one that the thread makes here and now.
fn check(access: &MemoryAccess, is_immediate: bool) {
    let usage = match (access.kind, is_immediate) {
        _ if access.is_on_device() => return,
        (AccessKind::Unused, _) => return,
        (AccessKind::Read, true) => BufferUse::Read,
        (_, true) => BufferUse::Write,
        (AccessKind::Read, false) => BufferUse::ReadElsewhere,
        (_, false) => BufferUse::WriteElsewhere,
    };
    let (block, count) = if access.is_dense() { (access.span(), 1) } else { (access.block, access.count) };
    for index in 0..count {
        sanitizer::check_access(usage, access.address().wrapping_add(index * access.stride), block);
    }
}
