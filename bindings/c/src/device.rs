//! The device heap, and calls on streams.

use std::time::Duration;

use tally::raw::device::{self, Stream};
pub use tally::raw::device::{
    allocate as malloc, allocate_aligned as align, allocate_zeroed as calloc, free,
};
use tally::raw::error::Routine;
use tally::raw::triggered::Action;
use tally::raw::{job, log};

use crate::constants::{SHMEM_DEVICE_HOST_INIT, SHMEM_DEVICE_KERNEL_INIT};
use crate::handles::CounterHandle;
use crate::rma::signal_update;
use crate::waits::comparison;

/// Opens the devices if any `SHMEM_DEVICE_*_INIT` mode is requested, and returns the modes that the job has.
pub fn provide(routine: Routine, requested: i32) -> i32 {
    if requested == 0 {
        return 0;
    }
    match device::open(routine) {
        Ok(()) if requested & SHMEM_DEVICE_KERNEL_INIT != 0 && crate::kernels::open(routine) => requested,
        Ok(()) => requested & SHMEM_DEVICE_HOST_INIT,
        Err(cause) => {
            if job::current(routine).pe == 0 {
                log::warn(format_args!("{routine} provides no device support: {cause}"));
            }
            0
        }
    }
}

pub unsafe fn put(
    routine: Routine,
    dest: *mut u8,
    source: *const u8,
    bytes: usize,
    pe: i32,
    stream: *mut u8,
) {
    // SAFETY: the caller's promise.
    unsafe { Stream::new(routine, stream.cast()).transfer(Action::Put { dest, source, bytes }, pe) }
}

pub unsafe fn get(
    routine: Routine,
    dest: *mut u8,
    source: *const u8,
    bytes: usize,
    pe: i32,
    stream: *mut u8,
) {
    // SAFETY: the caller's promise.
    unsafe { Stream::new(routine, stream.cast()).transfer(Action::Get { dest, source, bytes }, pe) }
}

pub unsafe fn put_signal(
    routine: Routine,
    dest: *mut u8,
    source: *const u8,
    bytes: usize,
    address: *mut u64,
    value: u64,
    operator: i32,
    pe: i32,
    stream: *mut u8,
) {
    let signal = signal_update(routine, address, value, operator);
    // SAFETY: the caller's promise.
    unsafe {
        Stream::new(routine, stream.cast()).transfer(Action::PutSignal { dest, source, bytes, signal }, pe)
    }
}

pub unsafe fn wait_for_signal(routine: Routine, word: *mut u64, cmp: i32, target: u64, stream: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { Stream::new(routine, stream.cast()) }.wait_for_signal(word, comparison(routine, cmp), target);
}

pub unsafe fn quiet(routine: Routine, stream: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { Stream::new(routine, stream.cast()) }.quiet();
}

pub unsafe fn barrier_all(routine: Routine, stream: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { Stream::new(routine, stream.cast()) }.barrier_all();
}

pub unsafe fn add_to_counter(routine: Routine, counter: CounterHandle, value: u64, stream: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe {
        Stream::new(routine, stream.cast())
            .add_to_counter(counter.get(routine).writable(routine).clone(), value)
    }
}

pub unsafe fn wait_for_counter(
    routine: Routine,
    counter: CounterHandle,
    threshold: u64,
    timeout_ms: i32,
    stream: *mut u8,
) {
    let timeout = u64::try_from(timeout_ms).ok().map(Duration::from_millis);
    // SAFETY: the caller's promise.
    unsafe {
        let counter = counter.get(routine).readable(routine).clone();
        Stream::new(routine, stream.cast()).wait_for_counter(counter, threshold, timeout);
    }
}
