//! NVIDIA GPUs, through the CUDA driver.

mod device;
mod gpu;
mod ipc;
mod kernels;
mod lane;
mod pinned;
mod reservation;

pub use device::Cuda;
pub(crate) use gpu::{Gpu, Reach, call};
pub(crate) use ipc::{ExportSlot, Import};
pub(crate) use pinned::Pinned;
pub(super) use reservation::{PAGE_BYTES, Reservation};
