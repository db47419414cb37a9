//! This PE's symmetric heap on its device, and its mappings of the other PEs' heaps on the node.

use std::collections::btree_map::{BTreeMap, Entry};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::Arc;

use parking_lot::Mutex;

use super::cuda::{PAGE_BYTES, Reservation, call};
use super::driver::Device;
use crate::base::error::Result;
use crate::base::spin_mutex::{SpinGuard, SpinMutex};
use crate::memory::allocator::{Allocator, GRANULE};

/// The heap grows by multiples of this.
const GROWTH_BYTES: usize = 32 << 20;

pub struct DeviceHeap {
    start: usize,
    limit: usize,
    allocator: SpinMutex<Allocator>,
    /// `None` on a device whose heap has a fixed size.
    own: Option<Mutex<Reservation>>,
    /// By world PE.
    others: Mutex<BTreeMap<usize, Reservation>>,
    pub device: Arc<Device>,
}

impl DeviceHeap {
    /// The largest heap that the device could hold.
    pub fn capacity(device: &Device) -> Result<usize> {
        match device {
            Device::Cuda(cuda) => cuda.gpu.total_bytes(),
            Device::Neuron(neuron) => Ok(neuron.bytes),
        }
    }

    /// Reserves addresses for a heap of up to `limit` bytes.
    pub fn reserve(device: &Arc<Device>, limit: usize) -> Result<Self> {
        let (start, own) = match &**device {
            Device::Cuda(cuda) => {
                let own = Reservation::new(&cuda.gpu, limit.max(1).next_multiple_of(PAGE_BYTES))?;
                (own.start(), Some(Mutex::new(own)))
            }
            Device::Neuron(neuron) => (neuron.start, None),
        };
        let (allocator, others) = (SpinMutex::new(Allocator::new(limit, GRANULE)), Mutex::default());
        Ok(Self { start: start.expose_provenance(), limit, allocator, own, others, device: device.clone() })
    }

    /// Lets blocks be aligned up to `alignment`, of which every PE's start is a multiple.
    pub fn start_allocating(&mut self, alignment: usize, has_gaps: bool) {
        let allocator = Allocator::new(self.limit, alignment);
        self.allocator = SpinMutex::new(if has_gaps { allocator.with_gaps(self.limit) } else { allocator });
    }

    pub fn start(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.start)
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn has_fixed_size(&self) -> bool {
        self.own.is_none()
    }

    pub fn allocator(&self) -> SpinGuard<'_, Allocator> {
        self.allocator.lock()
    }

    /// How much of the heap is usable once it has been backed for a block that ends at `end`.
    pub fn extent_for(&self, end: usize) -> usize {
        match self.own {
            Some(_) => {
                end.max(1).next_multiple_of(GROWTH_BYTES).min(self.limit.max(1).next_multiple_of(PAGE_BYTES))
            }
            None => self.limit.max(1).next_multiple_of(GRANULE),
        }
    }

    /// Backs the heap up to `extent`. With `exports`, returns the descriptor by which others import the new part.
    pub fn grow(&self, extent: usize, exports: bool) -> Result<Option<OwnedFd>> {
        self.own.as_ref().map_or(Ok(None), |own| own.lock().grow(extent, exports))
    }

    /// Maps the part that `pe` has added to its heap, up to `extent`.
    pub fn import(&self, pe: usize, extent: usize, chunk: BorrowedFd<'_>) -> Result<()> {
        let mut others = self.others.lock();
        let other = match others.entry(pe) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let gpu = &self.device.cuda("mappings between processes")?.gpu;
                entry.insert(Reservation::new(gpu, self.extent_for(self.limit))?)
            }
        };
        other.import(extent, chunk)
    }

    /// Undoes what was backed and imported beyond `extent`.
    pub fn truncate(&self, extent: usize) {
        self.own.iter().for_each(|own| own.lock().truncate(extent));
        self.others.lock().values_mut().for_each(|other| other.truncate(extent));
    }

    /// Where the other PEs' heaps are mapped.
    pub fn imported(&self) -> Vec<(usize, *mut u8)> {
        self.others.lock().iter().map(|(&pe, other)| (pe, other.start())).collect()
    }

    pub fn forget_imported(&self) {
        self.others.lock().clear();
    }

    pub fn zero(&self, offset: usize, bytes: usize) -> Result<()> {
        assert!(offset + bytes <= self.extent_for(self.limit));
        // SAFETY: the range lies in the heap, and the driver refuses a part that is not backed.
        unsafe { self.device.zero(self.start().wrapping_add(offset), bytes) }
    }
}

impl Drop for DeviceHeap {
    /// The program's kernels may still be using the heap, and unmapping does not wait for them.
    fn drop(&mut self) {
        if let Device::Cuda(cuda) = &*self.device {
            // SAFETY: the call has no arguments.
            let _ = unsafe { call!(cuda.gpu, cuCtxSynchronize()) };
        }
    }
}
