//! Memory on an accelerator. Nothing here runs, and no driver is loaded, until a job asks for a device.

pub(crate) mod cuda;
mod current;
mod dma_buf;
mod driver;
mod heap;
mod neuron;

pub(crate) use current::Installed;
pub(super) use current::insist;
pub use current::{current, is_in_use};
pub use dma_buf::DmaBuf;
pub use driver::{Device, DeviceKind};
pub use heap::DeviceHeap;
