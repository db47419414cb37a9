//! Reaches memory of this node's other PEs that is not in their shared segments: registered buffers, and globals that stay
//! where they are.
//!
//! The kernel copies puts and gets from process to process. Atomics and signals must run on a CPU of their target's
//! process, so they take a network, as does everything where the kernel refuses. Buffers that are mapped here need neither:
//! those on GPUs, and the pages that a PE has moved into its heap.

mod cooperation;
mod directory;
mod peer;

pub(crate) use directory::Directory;
pub(crate) use peer::{Cooperation, CrossMemory};
