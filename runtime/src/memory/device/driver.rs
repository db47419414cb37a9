//! A PE's accelerator, whichever driver it has. Each method returns when the device has finished.
//!
//! The unsafe methods share one contract: the bytes that they touch are valid for that access, in their domain.
#![allow(clippy::missing_safety_doc, reason = "stated once, above")]

use std::path::PathBuf;

use super::cuda::Cuda;
use super::dma_buf::DmaBuf;
use super::neuron::Neuron;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;
pub use crate::base::settings::DeviceKind;
use crate::base::settings::Settings;
use crate::memory::atomic::Atomic;
use crate::memory::domain::Operand;
use crate::memory::reduction::BuiltIn;
use crate::memory::strided::Strided;

pub enum Device {
    Cuda(Box<Cuda>),
    Neuron(Neuron),
}

impl Device {
    /// Loads a driver and takes one of its devices. `local_rank` spreads the PEs of a node over equally near ones.
    pub fn open(settings: &Settings, local_rank: usize) -> Result<Self> {
        let mut causes = Vec::new();
        for kind in settings.accelerator.map_or(vec![DeviceKind::Cuda, DeviceKind::Neuron], |kind| vec![kind])
        {
            let opened = descriptors::guarded(|| match kind {
                DeviceKind::Cuda => Cuda::open(local_rank).map(|cuda| Self::Cuda(cuda.into())),
                DeviceKind::Neuron => Neuron::open(settings.device_symmetric_size).map(Self::Neuron),
            });
            match opened {
                Ok(device) => return Ok(device),
                Err(cause) => causes.push(format!("{kind}: {cause}")),
            }
        }
        let message = format!(
            "there is no usable accelerator ({}); run on a node that has one, with its driver on the library path",
            causes.join("; ")
        );
        Err(Error::new(ErrorKind::Resource, message))
    }

    pub fn kind(&self) -> DeviceKind {
        match self {
            Self::Cuda(_) => DeviceKind::Cuda,
            Self::Neuron(_) => DeviceKind::Neuron,
        }
    }

    /// The device's name, for people.
    pub fn describe(&self) -> &str {
        match self {
            Self::Cuda(cuda) => &cuda.gpu.name,
            Self::Neuron(_) => Neuron::NAME,
        }
    }

    /// The driver's number for the device in this process.
    pub fn ordinal(&self) -> i32 {
        match self {
            Self::Cuda(cuda) => cuda.gpu.ordinal,
            Self::Neuron(_) => 0,
        }
    }

    /// The device's directory in sysfs, if the driver tells.
    pub fn sysfs(&self) -> Option<PathBuf> {
        match self {
            Self::Cuda(cuda) => cuda.gpu.sysfs.clone(),
            Self::Neuron(_) => None,
        }
    }

    /// The GPU, for a feature that other devices lack.
    pub(crate) fn cuda(&self, feature: &str) -> Result<&Cuda> {
        match self {
            Self::Cuda(cuda) => Ok(cuda),
            Self::Neuron(_) => {
                Err(Error::new(ErrorKind::InvalidArgument, format_args!("a Neuron device has no {feature}")))
            }
        }
    }

    /// Whether an address outside the symmetric heaps is device memory.
    pub(in crate::memory) fn holds(&self, address: *const u8) -> bool {
        match self {
            Self::Cuda(cuda) => cuda.gpu.holds(address),
            // The runtime cannot look a tensor up by its address.
            Self::Neuron(_) => false,
        }
    }

    /// At least one side is device memory.
    pub(in crate::memory) unsafe fn copy(
        &self,
        dest: Operand,
        source: Operand,
        shape: Strided,
    ) -> Result<()> {
        // SAFETY: passed on from our caller.
        unsafe {
            match self {
                Self::Cuda(cuda) => cuda.lane().copy(dest, source, shape),
                Self::Neuron(neuron) => neuron.copy(dest, source, shape),
            }
        }
    }

    pub(super) unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: passed on from our caller.
        unsafe {
            match self {
                Self::Cuda(cuda) => cuda.lane().zero(start, bytes),
                Self::Neuron(neuron) => neuron.zero(start, bytes),
            }
        }
    }

    /// Applies an atomic to the aligned word of `width` bytes, and returns its old value.
    pub(in crate::memory) unsafe fn update(
        &self,
        word: *mut u8,
        width: usize,
        update: Atomic<u64>,
    ) -> Result<u64> {
        // SAFETY: passed on from our caller.
        unsafe {
            match self {
                Self::Cuda(cuda) => cuda.lane().update(word, width, update),
                Self::Neuron(neuron) => neuron.update(word, width, update),
            }
        }
    }

    /// Sets `out` to `left` combined with `right`. Returns false, having done nothing, if the device runs no kernels.
    pub(in crate::memory) unsafe fn combine(
        &self,
        operands: [Operand; 3],
        bytes: usize,
        how: BuiltIn,
    ) -> Result<bool> {
        match self {
            // SAFETY: passed on from our caller.
            Self::Cuda(cuda) => unsafe { cuda.lane().combine(operands, bytes, how) }.map(|()| true),
            Self::Neuron(_) => Ok(false),
        }
    }

    /// Makes the writes that an adapter has completed visible to copies and kernels.
    pub(in crate::memory) fn flush(&self) -> Result<()> {
        match self {
            Self::Cuda(cuda) => cuda.flush(),
            Self::Neuron(_) => Ok(()),
        }
    }

    /// Says why no adapter may read and write the device's heap, if that is so.
    pub(crate) fn check_rdma(&self) -> Result<()> {
        match self {
            Self::Cuda(cuda) => cuda.check_rdma(),
            Self::Neuron(_) => Ok(()),
        }
    }

    /// Runs another library's call, which may use the driver, with the device current on this thread.
    pub(crate) fn while_current<R>(&self, call: impl FnOnce() -> R) -> Result<R> {
        let Self::Cuda(cuda) = self else { return Ok(call()) };
        let mut result = None;
        cuda.gpu.in_context("a library's call", |_| {
            result = Some(call());
            tally_cuda_sys::CUDA_SUCCESS
        })?;
        Ok(result.expect("the call has run"))
    }

    /// Exports a range of this PE's device memory for an adapter.
    pub fn dma_buf(&self, start: *mut u8, bytes: usize) -> Result<DmaBuf> {
        descriptors::guarded(|| match self {
            Self::Cuda(cuda) => cuda.dma_buf(start, bytes),
            Self::Neuron(neuron) => neuron.dma_buf(start, bytes),
        })
    }
}
