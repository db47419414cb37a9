//! The deprecated collectives, which run on the hidden team of an active set.

use tally::raw::collective::{self, RootDest};
use tally::raw::error::Routine;
use tally::raw::fatal::fatal;
use tally::raw::team::active_set;

use crate::arguments::bytes;
use crate::operators::Operator;

/// Defines functions whose last parameters are an active set; the body sees it as a team.
macro_rules! on_active_set {
    ($(fn $name:ident$(<$element:ident>)?($($parameter:ident: $type:ty),*) = |$routine:ident, $team:ident| $body:expr;)*) => {$(
        pub unsafe fn $name$(<$element>)?(
            $routine: Routine, $($parameter: $type,)* start: i32, log_stride: i32, size: i32, sync: *mut i64,
        ) {
            // SAFETY: the caller's promise.
            unsafe {
                let $team = &active_set($routine, start, log_stride, size, sync);
                $body;
            }
        }
    )*};
}

on_active_set! {
    fn barrier() = |routine, team| collective::barrier(routine, team);
    fn sync() = |routine, team| collective::sync(routine, team);
    fn broadcast<T>(dest: *mut T, source: *const T, count: usize, root: i32) = |routine, team| {
        let bytes = bytes::<T>(routine, count);
        collective::broadcast(routine, team, dest.cast(), source.cast(), bytes, root, RootDest::Untouched)
    };
    fn collect<T>(dest: *mut T, source: *const T, count: usize) = |routine, team|
        collective::collect(routine, team, dest.cast(), source.cast(), bytes::<T>(routine, count));
    fn fcollect<T>(dest: *mut T, source: *const T, count: usize) = |routine, team|
        collective::fcollect(routine, team, dest.cast(), source.cast(), bytes::<T>(routine, count));
    fn alltoall<T>(dest: *mut T, source: *const T, count: usize) = |routine, team|
        collective::alltoall(routine, team, dest.cast(), source.cast(), bytes::<T>(routine, count));
    fn alltoalls<T>(dest: *mut T, source: *const T, dst: isize, sst: isize, count: usize) = |routine, team|
        collective::alltoalls(routine, team, dest.cast(), source.cast(), size_of::<T>(), dst, sst, count);
}

pub unsafe fn reduce<T, O: Operator<T>>(
    routine: Routine,
    _: O,
    dest: *mut T,
    source: *const T,
    count: i32,
    start: i32,
    log_stride: i32,
    size: i32,
    _work: *mut T,
    sync: *mut i64,
) {
    let Ok(count) = usize::try_from(count) else {
        fatal(routine, format_args!("nreduce is {count}; it cannot be negative"))
    };
    // SAFETY: the caller's promise.
    unsafe {
        let team = &active_set(routine, start, log_stride, size, sync);
        collective::reduce(routine, team, dest.cast(), source.cast(), count, O::REDUCTION);
    }
}

const _: () = assert!(crate::constants::SHMEM_SYNC_SIZE as usize == tally::raw::team::SYNC_WORDS);
