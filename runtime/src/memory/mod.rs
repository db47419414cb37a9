//! Symmetric memory: the heap, the program's global variables, the runtime's control segment and the device heap.
//!
//! Each segment is a region in a table ([`Segments`]), and each region has a memory domain. [`Memory`] owns them,
//! [`Buffer`] copies according to the domain, and so does a fabric register.

mod address_check;
mod allocator;
mod annotations;
mod atomic;
mod buffer;
mod control;
mod copy;
pub mod device;
mod domain;
mod globals;
mod host;
mod job_memory;
mod local_segments;
mod lookup;
mod mapping;
mod memmove;
mod naming;
pub mod reduction;
pub(crate) mod registered;
mod segments;
#[cfg(target_arch = "x86_64")]
mod streaming;
mod strided;

pub(crate) use address_check::{not_symmetric, symmetric_address};
pub use allocator::{Allocator, GRANULE};
#[cfg(test)]
pub(crate) use atomic::apply_at_width;
pub use atomic::{Atomic, Number, Word};
pub use buffer::Buffer;
pub use control::SCRATCH_BYTES;
pub(crate) use control::{RACE_LOG_BYTES, STAGING_BYTES, STAGING_LEASES, STAGING_OFFSET};
pub(crate) use copy::prefetch_for_write;
pub use copy::{copy, load, store};
pub use domain::MemoryDomain;
pub(crate) use globals::{Constant, Executable};
pub use host::Reservation;
pub(crate) use host::{Cgroup, Constraint, Geometry, Supplies};
pub use job_memory::Memory;
pub use local_segments::{Class, LOCAL_SEGMENTS, LocalSegments};
pub(crate) use lookup::copy_anywhere;
pub(crate) use mapping::Sharing;
pub use mapping::{MappedSegments, Mapping};
pub(crate) use naming::{name_global, name_in_heap};
pub use segments::{Segment, Segments, SymmetricAddress};
pub(crate) use strided::Spacing;
pub use strided::Strided;
