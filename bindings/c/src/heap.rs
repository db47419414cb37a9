//! The symmetric heap.

use tally::raw::error::Routine;
pub use tally::raw::heap::{
    allocate as malloc, allocate_aligned as align, allocate_zeroed as calloc, available, free,
    reallocate as realloc, used,
};

/// All of the heap suits atomics and signals equally.
pub fn malloc_with_hints(routine: Routine, bytes: usize, _hints: i64) -> *mut u8 {
    malloc(routine, bytes)
}
