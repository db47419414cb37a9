//! Counters that users hold.

use std::time::Duration;

use tally::ErrorKind;
use tally::raw::context::Events;
use tally::raw::counter::Counter;
use tally::raw::error::Routine;
use tally::raw::fatal::fatal;
use tally::raw::instrument::{self, SyncObject};
use tally::raw::{job, triggered, wait};

use crate::arguments::{input, output};
use crate::constants::*;
use crate::handles::{ContextHandle, CounterHandle};
use crate::user_counter::UserCounter;

const EVENTS: [(i64, Events); 3] =
    [(SHMEMX_CNTR_PUT, Events::PUT), (SHMEMX_CNTR_GET, Events::GET), (SHMEMX_CNTR_AMO, Events::AMO)];

unsafe fn hand_out(routine: Routine, counter: Counter, handle: *mut CounterHandle) -> i32 {
    // SAFETY: the caller's promise.
    let handle = unsafe { output(routine, "cntr", handle) };
    *handle = CounterHandle::new(UserCounter::new(counter));
    0
}

pub unsafe fn create(routine: Routine, handle: *mut CounterHandle) -> i32 {
    job::current(routine);
    // SAFETY: the caller's promise.
    unsafe { hand_out(routine, Counter::new(), handle) }
}

pub unsafe fn from_signal(routine: Routine, word: *mut u64, handle: *mut CounterHandle) -> i32 {
    if !job::current(routine).memory.is_symmetric(word.cast(), size_of::<u64>()) || !word.is_aligned() {
        fatal(routine, format_args!("{word:p} is not an aligned word of symmetric memory"));
    }
    // SAFETY: the word outlives the counter, by the caller's promise.
    unsafe { hand_out(routine, triggered::counter_on_signal(word), handle) }
}

pub unsafe fn destroy(routine: Routine, handle: CounterHandle) {
    // SAFETY: the caller's promise.
    drop(unsafe { handle.take(routine) });
}

pub unsafe fn bind(routine: Routine, context: ContextHandle, events: i64, handle: CounterHandle) -> i32 {
    job::current(routine);
    if events == 0 || events & !(SHMEMX_CNTR_PUT | SHMEMX_CNTR_GET | SHMEMX_CNTR_AMO) != 0 {
        return SHMEMX_INVALID;
    }
    // SAFETY: the caller's promise.
    let (context, user) = unsafe { (context.get(routine), handle.try_get(routine)) };
    for (_, kind) in EVENTS.into_iter().filter(|(flag, _)| events & flag != 0) {
        context.bind(kind, user.map(|user| user.writable(routine)));
    }
    0
}

pub unsafe fn read(routine: Routine, handle: CounterHandle) -> u64 {
    // SAFETY: the caller's promise.
    wait::read_count(routine, unsafe { handle.get(routine) }.readable(routine))
}

pub unsafe fn read_errors(routine: Routine, handle: CounterHandle) -> u64 {
    // SAFETY: the caller's promise.
    let counter = unsafe { handle.get(routine) }.readable(routine);
    let _observed =
        instrument::observe(routine, move |call| call.acquire_at_end(SyncObject::of_counter(counter)));
    counter.read_errors()
}

pub unsafe fn add(routine: Routine, handle: CounterHandle, value: u64) {
    // SAFETY: the caller's promise.
    let counter = unsafe { handle.get(routine) }.writable(routine);
    let _observed = instrument::add(routine, counter, value);
    counter.add(value);
    triggered::issue_due();
}

/// Returns the index of the counter that reached its threshold, or else the C routine's error code.
fn wait_for(routine: Routine, goals: &[(&Counter, u64)], timeout_ms: i32) -> Result<usize, i32> {
    let limit = u64::try_from(timeout_ms).ok().map(Duration::from_millis);
    wait::for_counters(routine, goals, limit).map_err(|error| match error.kind() {
        ErrorKind::TimedOut => SHMEMX_TIMED_OUT,
        _ => SHMEMX_FAILED,
    })
}

pub unsafe fn wait(routine: Routine, handle: CounterHandle, threshold: u64, timeout_ms: i32) -> i32 {
    // SAFETY: the caller's promise.
    let counter = unsafe { handle.get(routine) }.readable(routine);
    if !instrument::is_on() && triggered::read_counter(counter) >= threshold {
        return 0;
    }
    wait_for(routine, &[(counter, threshold)], timeout_ms).err().unwrap_or(0)
}

pub unsafe fn wait_any(
    routine: Routine,
    handles: *const CounterHandle,
    thresholds: *const u64,
    count: usize,
    timeout_ms: i32,
    index: *mut usize,
) -> i32 {
    if count == 0 {
        return SHMEMX_INVALID;
    }
    // SAFETY: the caller's promise.
    let (goals, index): (Vec<(&Counter, u64)>, &mut usize) = unsafe {
        let counters = input(routine, "cntrs", handles, count)
            .iter()
            .map(|handle| handle.get(routine).readable(routine));
        let thresholds = input(routine, "thresholds", thresholds, count).iter().copied();
        (counters.zip(thresholds).collect(), output(routine, "index", index))
    };
    wait_for(routine, &goals, timeout_ms).map(|reached| *index = reached).err().unwrap_or(0)
}
