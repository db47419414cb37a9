//! Ends the job over an address that should be symmetric and is not, and says what is wrong with it.

use super::buffer::Buffer;
use super::globals::Executable;
use super::local_segments::LOCAL_SEGMENTS;
use super::segments::{Segment, SymmetricAddress};
use crate::base::error::Routine;
use crate::base::language::Language;
use crate::fatal::fatal;

/// The symmetric address of a range in the heap, the globals or a registered buffer on the host. Any other range ends the job.
#[inline]
pub(crate) fn symmetric_address(
    routine: Routine,
    role: &str,
    address: *const u8,
    bytes: usize,
) -> SymmetricAddress {
    let at = LOCAL_SEGMENTS
        .locate(address, bytes)
        .filter(|at| matches!(at.segment, Segment::Heap | Segment::Globals | Segment::Registered));
    at.unwrap_or_else(|| not_symmetric(routine, role, address, bytes))
}

/// `role` is the name of the argument, such as "dest".
#[cold]
#[inline(never)]
pub(crate) fn not_symmetric(routine: Routine, role: &str, address: *const u8, bytes: usize) -> ! {
    let cause = match LOCAL_SEGMENTS.locate(address, 1).map(|at| at.segment) {
        Some(Segment::Heap) => "runs past the end of the symmetric heap; check the count and the strides",
        Some(Segment::Globals) => {
            "runs past the end of the global variables; check the count and the strides"
        }
        Some(Segment::Device | Segment::RegisteredOnDevice)
            if LOCAL_SEGMENTS.locate(address, bytes).is_some() =>
        {
            "is in device memory, which this call cannot take; use a block from shmem_malloc"
        }
        Some(Segment::Device) => "runs past the end of the device heap; check the count and the strides",
        Some(Segment::Registered | Segment::RegisteredOnDevice) => {
            "runs past the end of its registered buffer; check the count and the strides"
        }
        _ if Buffer::at(address).is_some_and(Buffer::is_on_device) => {
            "is device memory that is not symmetric; use a block from shmemg_malloc"
        }
        _ if Language::current() == Language::Rust => {
            "is not in this PE's symmetric memory; use part of an array from World::alloc"
        }
        _ if LOCAL_SEGMENTS.bytes(Segment::Globals) == 0 => {
            "is not in symmetric memory, which in this job has no global variables; use a block from shmem_malloc"
        }
        _ if Executable::inspect().is_constant(address, bytes) => {
            "is a constant, which can be read but not written; declare the variable without const"
        }
        _ => {
            "is not in symmetric memory; use a block from shmem_malloc, or a global or static variable of the executable"
        }
    };
    fatal(routine, format_args!("{role} {address:p} ({bytes} bytes) {cause}"))
}
