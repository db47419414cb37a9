//! Where a test program keeps its buffers. `TEST_PLACEMENT` has a letter for each of two: H for the host's heap, D for
//! the device heap, or P for private device memory. Without it, both are on the host.

use tally::raw::context::Strided;
use tally::raw::lifecycle::{JobConfig, Language};
use tally::raw::memory::Buffer;
use tally::raw::{device, heap};

const ROUTINE: &str = "placement";

pub fn letter(which: usize) -> u8 {
    std::env::var("TEST_PLACEMENT").map_or(b'H', |letters| letters.as_bytes()[which])
}

/// The job's configuration, which expects a device if a buffer is on one.
pub fn config() -> JobConfig {
    let mut config = JobConfig::from_environment(Language::C).unwrap();
    config.expects_device = [letter(0), letter(1)] != [b'H'; 2];
    config
}

/// A block for buffer 0 or 1, which lasts until the job ends. Collective.
pub fn allocate(which: usize, bytes: usize) -> *mut u8 {
    let block = match letter(which) {
        b'H' => heap::allocate_zeroed(ROUTINE, bytes, 1),
        b'D' => device::allocate_zeroed(ROUTINE, bytes, 1),
        _ => {
            device::open(ROUTINE).unwrap();
            let mut address = 0;
            // SAFETY: opening the device has loaded this driver, and made its context current.
            assert_eq!(unsafe { (tally_cuda_sys::load().unwrap().cuMemAlloc)(&mut address, bytes) }, 0);
            address as *mut u8
        }
    };
    assert!(!block.is_null());
    block
}

unsafe fn copy(dest: *mut u8, source: *const u8, bytes: usize) {
    let shape = Strided { dest_stride: bytes, source_stride: bytes, block: bytes, count: 1 };
    // SAFETY: passed on from our caller.
    unsafe { Buffer::at(dest).unwrap().copy_from(Buffer::at(source).unwrap(), shape) }
}

/// # Safety
/// `source` has `count` elements, in memory of any kind.
pub unsafe fn read<T: bytemuck::Pod>(source: *const T, count: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); count];
    // SAFETY: passed on from our caller.
    unsafe { copy(values.as_mut_ptr().cast(), source.cast(), size_of_val(&*values)) };
    values
}

/// # Safety
/// `dest` has room for the values, in memory of any kind.
pub unsafe fn write<T: bytemuck::Pod>(dest: *mut T, values: &[T]) {
    // SAFETY: passed on from our caller.
    unsafe { copy(dest.cast(), values.as_ptr().cast(), size_of_val(values)) }
}
