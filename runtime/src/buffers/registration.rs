//! The collective calls that make a buffer symmetric, and end that.

use std::sync::atomic::Ordering::Relaxed;

use super::paths::{directory, open_paths};
use super::{device_mapping, sharing};
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::os::machine;
use crate::base::ranges::overlap;
use crate::fatal::fatal;
use crate::instrument::{self, ProgramEvent};
use crate::job::{self, Job};
use crate::memory::registered::{self, LARGEST_BYTES, Registration, SLOTS};
use crate::memory::{Buffer, LOCAL_SEGMENTS, Segment, SymmetricAddress};
use crate::symmetric::agreement::{everywhere, minimum};
use crate::{collective, context, device, team};

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidArgument, cause)
}

/// Makes each PE's buffer symmetric. Collective; it fails on every PE or on none.
///
/// # Safety
/// The buffer stays allocated until it is unregistered or the job has ended. Until then other PEs may write to it.
pub unsafe fn register(routine: Routine, start: *mut u8, bytes: usize) -> Result<()> {
    let (job, mut call) = (job::current(routine), instrument::enter(routine));
    collective::agree(routine, team::world(routine), &[("bytes", bytes as u64)])?;
    if bytes == 0 {
        return Ok(());
    }
    let start = start.expose_provenance();
    let slot = everywhere(routine, find_slot(job, start, bytes))?;
    let is_on_device = find_domain(routine, start, bytes)?;
    open_paths(routine, job)?;
    let registration = Registration { slot, start, bytes, is_on_device };
    // SAFETY: the caller has handed the buffer over, and no PE can reach it yet.
    let is_shared =
        job.settings.share_buffers && !is_on_device && unsafe { sharing::share(routine, job, registration) };
    if is_on_device {
        device_mapping::export(job, registration);
    } else if !is_shared && job.paths.has_cross_memory() {
        // The kernel pins every page that it copies between processes, which costs more than copying a small one.
        machine::collapse_into_huge_pages(registered::whole_pages(start, bytes));
    }
    job.memory.last_slot.store(slot, Relaxed);
    directory(job, job.pe).inspect(|directory| directory.starts[slot].store(start, Relaxed));
    registered::insert(registration);
    call.report(|call| call.emit(ProgramEvent::Allocated { at: registration.into(), bytes }));
    team::barrier_all(routine);
    if is_on_device {
        device_mapping::import(job, registration);
    }
    Ok(())
}

fn find_slot(job: &Job, start: usize, bytes: usize) -> Result<usize> {
    let end = start.checked_add(bytes).filter(|_| start != 0 && bytes <= LARGEST_BYTES);
    let end = end
        .ok_or_else(|| invalid(format_args!("the buffer is NULL, or has more than {LARGEST_BYTES} bytes")))?;
    let overlaps = |other: usize, length: usize| overlap((start, bytes), (other, length));
    let in_segment = |segment| overlaps(LOCAL_SEGMENTS.start(segment).addr(), LOCAL_SEGMENTS.bytes(segment));
    if Segment::LINEAR.into_iter().any(in_segment) {
        return Err(invalid(
            "the buffer is in a symmetric heap or among the global variables, so it needs no registration",
        ));
    }
    if registered::before(end - 1).is_some_and(|other| overlaps(other.start, other.bytes)) {
        return Err(invalid("the buffer overlaps one that is registered; unregister that first"));
    }
    registered::free_slot(job.memory.last_slot.load(Relaxed)).ok_or_else(|| {
        let cause =
            format!("at most {} buffers can be registered at once; unregister some, or join them", SLOTS - 1);
        Error::new(ErrorKind::Resource, cause)
    })
}

/// Whether the buffers are in device memory. Only if the CPU cannot write one is the device's driver loaded.
fn find_domain(routine: Routine, start: usize, bytes: usize) -> Result<bool> {
    let is_on_device = |address: usize| Buffer::at(address as *const u8).is_some_and(Buffer::is_on_device);
    let is_on_host = !is_on_device(start) && machine::is_writable(start..start + bytes);
    if minimum(routine, is_on_host.into()) == 1 {
        return Ok(false);
    }
    let is_usable = minimum(routine, (!is_on_host).into()) == 1
        && device::open(routine).is_ok()
        && is_on_device(start)
        && is_on_device(start + bytes - 1);
    let cause = "the buffer is not writable host memory; on all PEs it must be that, or on all it must be on their devices";
    everywhere(routine, (is_usable || is_on_host).then_some(true).ok_or_else(|| invalid(cause)))
}

/// Completes the operations of all contexts, and ends a registration. Afterwards nothing reaches the buffer. Collective.
pub fn unregister(routine: Routine, start: *mut u8) {
    let (job, mut call) = (job::current(routine), instrument::enter(routine));
    let Some(registration) = registered::before(start.addr()).filter(|found| found.start == start.addr())
    else {
        fatal(
            routine,
            format_args!("{start:p} is not the start of a registered buffer; was it unregistered already?"),
        )
    };
    let (at, bytes) = (SymmetricAddress::from(registration), registration.bytes);
    context::quiet_and_retire(routine, start.addr()..start.addr() + bytes);
    job.paths.cross_memory().inspect(|peer| peer.close_imports(|slot| slot == registration.slot));
    collective::agree(routine, team::world(routine), &[("the buffer's number", registration.slot as u64)])
        .unwrap_or_else(|mismatch| fatal(routine, mismatch));
    // SAFETY: every PE has completed its operations.
    job.paths.asynchronous().iter().for_each(|peer| unsafe { peer.forget_buffer(at) });
    registered::remove(registration);
    // SAFETY: no PE reaches the buffer any more.
    unsafe { sharing::unshare(routine, job, registration) };
    call.report(|call| call.emit(ProgramEvent::Freed { at, bytes }));
}
