//! Passes events on to the program's sanitizer, so that it finds overflows and races in the buffers of puts and gets.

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
            operation.accesses().filter(|access| !access.is_on_device()).for_each(check);
            if operation.access(ArgumentRole::Fetch).is_some_and(|fetch| fetch.until == Until::Quiet) {
                HAS_FETCHED.set(true);
                // On mapped memory the result is there at once, and a program can see that.
                sanitizer::acquire();
            }
        }
        // Completing its own puts and gets tells a thread nothing about other threads.
        ProgramEvent::Acquire(SyncObject::Quiet { .. }) if !HAS_FETCHED.get() => {}
        ProgramEvent::Acquire(_) => sanitizer::acquire(),
        _ => {}
    }
}

fn check(access: &MemoryAccess) {
    let usage = match (access.location, access.kind) {
        (Location::Local(_), AccessKind::Read) => BufferUse::Read,
        (Location::Local(_), _) => BufferUse::Write,
        (Location::Remote { .. }, AccessKind::Read) => BufferUse::RemoteRead,
        (Location::Remote { .. }, _) => BufferUse::RemoteWrite,
    };
    let (block, count) = if access.is_dense() { (access.span(), 1) } else { (access.block, access.count) };
    for index in 0..count {
        sanitizer::check_access(usage, access.address().wrapping_add(index * access.stride), block);
    }
}
