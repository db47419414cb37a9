//! Symmetric arrays in an accelerator's memory.
//!
//! A cell of such an array is an `UnsafeCell` at an address that the CPU cannot read. The compiler adds no access of its
//! own through a shared reference to an `UnsafeCell`, and these cells have no method that makes one.

use std::fmt::{self, Debug};
use std::ops::Deref;

use bytemuck::Pod;

use super::buffer::sealed::{Readable, Writable};
use super::domain::Device;
use super::symmetric::Block;
use super::{Atomic, Slot, Word, World};
use crate::base::error::{Error, ErrorKind, Result};
use crate::memory::{Buffer, MemoryDomain};

/// One element of device memory. It names the end of a transfer, but the CPU can neither read nor write it.
///
/// ```
/// # let world = tally::init().unwrap();
/// if let Ok(array) = world.alloc_device::<u32>(8) {
///     let tail: &[tally::DeviceSlot<u32>] = &array[6..];
///     world.put_into(tail, &[1, 2], 0);
/// }
/// ```
pub type DeviceSlot<T> = Slot<T, true, Device>;

/// An array of the same length in every PE's GPU or Neuron device. It dereferences to a slice of [`DeviceSlot`]s, or of
/// atomic words if `ATOMIC`, which puts, gets, atomics and collectives take as they take the host's. As the remote side of a
/// transfer, or in a collective, it needs the call's twin, such as [`put_into`](crate::Context::put_into),
/// [`get_from`](crate::Context::get_from) or [`reduce_into`](crate::Team::reduce_into). Calls on one value, loans and
/// all-to-all-v have none, and take it directly.
///
/// [`copy`](crate::copy) moves data in and out, and [`as_ptr`](Self::as_ptr) gives the address to kernels. Tally's
/// streams wait for none of the program's, so wait for your kernels before a call that uses their data.
///
/// Dropping it is not collective, so the memory stays allocated until finalize; [`free`](Self::free) returns it sooner.
///
/// ```
/// # let world = tally::init().unwrap();
/// let Ok(gradient) = world.alloc_device::<f32>(3) else { return println!("there is no device") };
/// tally::copy(&gradient, &[1.0, 2.0, 3.0]);
/// world.reduce_into(&gradient, &gradient, tally::Reduction::MAX);
/// assert_eq!(gradient.to_vec(), [1.0, 2.0, 3.0]);
/// gradient.free();
/// ```
#[must_use = "dropping a device array leaks it"]
pub struct DeviceArray<'w, T, const ATOMIC: bool = false>(Block<'w, T>);

/// # Device memory
impl World {
    /// Allocates `len` zeroed slots on every PE's device. Collective: PEs that differ in `len` or layout end the job.
    ///
    /// The first call opens the devices, unless [`init_with_device`](crate::init_with_device) has.
    ///
    /// # Errors
    /// On all PEs if on any: [`Resource`](ErrorKind::Resource) with no driver or no device, and
    /// [`OutOfMemory`](ErrorKind::OutOfMemory) with no room. The job can go on.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// match world.alloc_device::<f64>(1000) {
    ///     Ok(field) => assert_eq!(world.get_value(&field[999], 0), 0.0),
    ///     Err(cause) => println!("staying on the host: {cause}"),
    /// }
    /// ```
    #[track_caller]
    pub fn alloc_device<T: Pod>(&self, len: usize) -> Result<DeviceArray<'_, T>> {
        Block::allocate_in(MemoryDomain::Device, "World::alloc_device", self, len, ("atomic", 0))
            .map(DeviceArray)
    }

    /// Like [`alloc_device`](Self::alloc_device), for the targets of atomic operations. Signals and waits take only words
    /// in host memory.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// if let Ok(tickets) = world.alloc_device_atomic::<u64>(1) {
    ///     assert_eq!(world.fetch_add(&tickets[0], 1, 0), 0);
    /// }
    /// ```
    #[track_caller]
    pub fn alloc_device_atomic<T: Word>(&self, len: usize) -> Result<DeviceArray<'_, T, true>> {
        let routine = "World::alloc_device_atomic";
        Block::allocate_in(MemoryDomain::Device, routine, self, len, ("atomic", 1)).map(DeviceArray)
    }

    /// Views private memory of this PE's GPU, as from `cudaMalloc`, as slots. Not collective.
    ///
    /// They are good as the local side of a transfer; naming them as the remote side ends the job.
    ///
    /// # Errors
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) if the devices are not open, or `start` is misaligned or not in a
    /// GPU's memory. Neuron cannot recognise a private tensor.
    ///
    /// # Safety
    /// The `len` elements at `start` must lie in one allocation, and have no other Rust reference to them. They must stay
    /// allocated while the slots are borrowed, and until any non-blocking collective that was given them is done.
    ///
    /// ```
    /// fn send(world: &tally::World, inbox: &tally::DeviceArray<f32>, from_cudarc: u64) -> tally::Result<()> {
    ///     // SAFETY: the caller owns that many floats at the address.
    ///     let source = unsafe { world.device_slots(from_cudarc as *mut f32, inbox.len()) }?;
    ///     world.put_into(inbox, source, 0);
    ///     Ok(())
    /// }
    /// ```
    pub unsafe fn device_slots<T: Pod>(&self, start: *mut T, len: usize) -> Result<&[DeviceSlot<T>]> {
        if len == 0 {
            return Ok(&[]);
        }
        if !start.is_aligned() || !Buffer::at(start.cast()).is_some_and(Buffer::is_on_device) {
            let cause = format_args!(
                "World::device_slots: {start:p} is not an aligned address in a GPU that Tally has opened; \
                 allocate it with CUDA, and start with tally::init_with_device"
            );
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { Slot::from_raw_parts(start, len) })
    }
}

impl<T: Pod, const ATOMIC: bool> DeviceArray<'_, T, ATOMIC> {
    /// The device address on this PE, for kernels and for crates such as cudarc. It is a `CUdeviceptr` when cast to `u64`.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// if let Ok(array) = world.alloc_device::<u32>(2) {
    ///     assert_eq!(array.as_ptr() as u64 + 4, array[1].as_ptr() as u64);
    /// }
    /// ```
    #[inline]
    pub fn as_ptr(&self) -> *mut T {
        self.0.elements().cast().as_ptr()
    }

    /// Copies this PE's elements to the host.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// if let Ok(array) = world.alloc_device::<u8>(2) {
    ///     assert_eq!(array.to_vec(), [0, 0]);
    /// }
    /// ```
    pub fn to_vec(&self) -> Vec<T> {
        let mut values = vec![T::zeroed(); self.0.elements().len()];
        super::copy(&mut values, self);
        values
    }

    /// Returns the memory to the device heap. Collective: it completes the operations of every context, and ends the job
    /// unless all PEs free this array.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// if let Ok(array) = world.alloc_device::<u8>(1000) {
    ///     array.free();
    /// }
    /// ```
    #[track_caller]
    pub fn free(self) {
        self.0.free("DeviceArray::free")
    }
}

impl<T: Pod> Deref for DeviceArray<'_, T> {
    type Target = [DeviceSlot<T>];

    #[inline]
    fn deref(&self) -> &Self::Target {
        // SAFETY: a slot has the layout of its value, and all PEs access this block through such slots.
        unsafe { self.0.view() }
    }
}

impl<T: Word> Deref for DeviceArray<'_, T, true> {
    type Target = [Atomic<T, Device>];

    #[inline]
    fn deref(&self) -> &Self::Target {
        // SAFETY: a word has the layout of its value, and all PEs access this block through such words.
        unsafe { self.0.view() }
    }
}

impl<T: Pod, const ATOMIC: bool> Readable<T> for DeviceArray<'_, T, ATOMIC> {
    #[inline]
    fn elements(&self) -> *const [T] {
        self.0.elements().as_ptr()
    }

    #[inline]
    fn is_on_device(&self) -> bool {
        true
    }
}

impl<T: Pod> Writable<T> for &DeviceArray<'_, T> {
    #[inline]
    fn into_elements(self) -> *mut [T] {
        self.0.elements().as_ptr()
    }

    #[inline]
    fn writes_to_device(&self) -> bool {
        true
    }
}

impl<T: Pod, const ATOMIC: bool> Debug for DeviceArray<'_, T, ATOMIC> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (address, len) = (self.as_ptr(), self.0.elements().len());
        formatter.debug_struct("DeviceArray").field("address", &address).field("len", &len).finish()
    }
}
