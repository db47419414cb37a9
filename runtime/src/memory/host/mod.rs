//! The host memory domain: one sparse memfd for each node, which all of its PEs map.

mod address_space;
mod backing;
mod capacity;
mod geometry;
mod node_file;
pub(super) mod sparse;

pub(crate) use address_space::Constraint;
pub(super) use backing::HostMemory;
pub(crate) use capacity::{Cgroup, Supplies};
pub(crate) use geometry::Geometry;
pub use node_file::Reservation;
