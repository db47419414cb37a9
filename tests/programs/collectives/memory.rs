//! The collective heap calls.

use tally::ErrorKind;
use tally::raw::{context, heap};

use crate::{R, world};

/// Puts a byte at the end of the next PE's block, as one may as soon as the allocation returns.
unsafe fn mark_neighbour(block: *mut u8, bytes: usize) {
    let next = ((world().my_pe() + 1) % world().n_pes()) as i32;
    // SAFETY: the caller's promise.
    unsafe { context::default_context().put_value(R, block.add(bytes - 1), 9_u8, next) };
}

pub fn blocks() {
    let before = heap::used(R);
    // SAFETY: every block is used within its size and its life.
    unsafe {
        if world().my_pe() == 0 {
            // These do not wait for the other PEs.
            assert!(heap::allocate(R, 0).is_null() && heap::allocate_zeroed(R, 0, 8).is_null());
            heap::free(R, std::ptr::null_mut());
        }
        let dirty = heap::allocate(R, 5000);
        dirty.write_bytes(0xff, 5000);
        heap::free(R, dirty);
        let block = heap::allocate_zeroed(R, 1000, 5);
        mark_neighbour(block, 5000);

        let grown = heap::reallocate(R, block, 5 << 20);
        let obstacle = heap::allocate_aligned(R, 1 << 16, 1);
        assert!(obstacle.addr().is_multiple_of(1 << 16));
        mark_neighbour(grown, 5 << 20);
        let moved = heap::reallocate(R, grown, 12 << 20);
        assert!(moved != grown && moved.add((5 << 20) - 1).read() == 9);
        let shrunk = heap::reallocate(R, moved, 5000);
        assert_eq!(std::slice::from_raw_parts(shrunk, 5000), [&[0; 4999][..], &[9]].concat());

        assert!(heap::reallocate(R, shrunk, 0).is_null());
        heap::free(R, obstacle);
        heap::free(R, heap::reallocate(R, std::ptr::null_mut(), 8));
    }
    assert_eq!(heap::used(R), before);
}

/// With a cap of 4 MiB.
pub fn capped() {
    let whole = heap::allocate(R, 4 << 20);
    assert!(!whole.is_null() && heap::available(R) == 0);
    // SAFETY: a live block of that size.
    unsafe { mark_neighbour(whole, 4 << 20) };
    assert!(heap::allocate(R, 1).is_null());
    assert_eq!(heap::try_allocate(R, 1, 8, false).unwrap_err().kind(), ErrorKind::OutOfMemory);
    // SAFETY: as above.
    assert_eq!(unsafe { whole.add((4 << 20) - 1).read() }, 9);
}

/// Asks for all that is reserved, which the machine cannot back for every PE.
pub fn more_than_the_node_has() {
    let block = heap::allocate(R, 64);
    // SAFETY: a live block, which a failed resize leaves alone.
    unsafe {
        mark_neighbour(block, 64);
        assert!(heap::reallocate(R, block, heap::available(R)).is_null());
        assert!(heap::allocate(R, heap::available(R)).is_null());
        assert!(heap::allocate_zeroed(R, usize::MAX, 2).is_null());
        assert_eq!((block.add(63).read(), heap::used(R)), (9, 64));
    }
    blocks();
}

pub fn aligned_too_strictly() {
    assert!(heap::allocate_aligned(R, 1 << 40, 8).is_null());
    assert_eq!(heap::used(R), 0);
}
