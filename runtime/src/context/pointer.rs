//! What `shmem_ptr` and `shmem_addr_accessible` say of an address.

use super::chaos;
use crate::job::Job;
use crate::memory::Constant;

/// Whether `address` is in the heap, the globals or the constants.
pub fn is_accessible(job: &Job, address: *const u8) -> bool {
    job.memory.is_symmetric(address, 1) || job.memory.program.is_constant(address, 1)
}

/// Where this PE can load world PE `pe`'s copy of a symmetric object, and store to it unless it is a constant.
#[inline]
pub fn pointer_to(job: &Job, address: *const u8, pe: usize) -> Option<*mut u8> {
    if job.settings.chaos.is_some() {
        chaos::note_pointer();
    }
    job.mapped(address, pe).or_else(|| match job.memory.program.constants.find(address, 1)? {
        Constant::Copied(place) if pe != job.pe => job.mapping.address(pe, place),
        _ => job.mapping.maps(pe).then_some(address.cast_mut()),
    })
}
