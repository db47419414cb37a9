//! The host memory domain: one sparse memfd for each node, which all of its PEs map.

mod address_space;
mod backing;
pub(super) mod capacity;
mod node_file;
pub(super) mod sparse;

pub(crate) use address_space::Constraint;
pub(crate) use capacity::{Cgroup, Supplies};
pub(crate) use node_file::Geometry;
pub(super) use node_file::NodeFile;
