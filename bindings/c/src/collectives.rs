//! Collectives on teams, blocking and not. Misuse ends the job, so all return 0.

use tally::raw::collective::{self, RootDest, Scan};
use tally::raw::error::Routine;
pub use tally::raw::team::{barrier_all, sync_all};

use crate::arguments::bytes;
use crate::handles::{CounterHandle, TeamHandle};
use crate::operators::Operator;

pub unsafe fn sync(routine: Routine, team: TeamHandle) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { collective::sync(routine, team.get(routine)) };
    0
}

pub unsafe fn broadcast<T>(
    routine: Routine,
    team: TeamHandle,
    dest: *mut T,
    source: *const T,
    count: usize,
    root: i32,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        collective::broadcast(
            routine,
            team.get(routine),
            dest.cast(),
            source.cast(),
            bytes::<T>(routine, count),
            root,
            RootDest::Written,
        )
    };
    0
}

macro_rules! of_blocks {
    ($($name:ident),*) => {$(
        pub unsafe fn $name<T>(
            routine: Routine, team: TeamHandle, dest: *mut T, source: *const T, count: usize,
        ) -> i32 {
            // SAFETY: the caller's promise.
            unsafe {
                collective::$name(routine, team.get(routine), dest.cast(), source.cast(), bytes::<T>(routine, count))
            };
            0
        }
    )*};
}
of_blocks!(collect, fcollect, alltoall);

pub unsafe fn alltoalls<T>(
    routine: Routine,
    team: TeamHandle,
    dest: *mut T,
    source: *const T,
    dest_stride: isize,
    source_stride: isize,
    count: usize,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        collective::alltoalls(
            routine,
            team.get(routine),
            dest.cast(),
            source.cast(),
            size_of::<T>(),
            dest_stride,
            source_stride,
            count,
        )
    };
    0
}

pub unsafe fn reduce<T, O: Operator<T>>(
    routine: Routine,
    _: O,
    team: TeamHandle,
    dest: *mut T,
    source: *const T,
    count: usize,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        collective::reduce(routine, team.get(routine), dest.cast(), source.cast(), count, O::REDUCTION)
    };
    0
}

pub unsafe fn scan<T, O: Operator<T>>(
    routine: Routine,
    _: O,
    scan: Scan,
    team: TeamHandle,
    dest: *mut T,
    source: *const T,
    count: usize,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        collective::scan(routine, team.get(routine), dest.cast(), source.cast(), count, O::REDUCTION, scan)
    };
    0
}

pub unsafe fn start_sync(routine: Routine, team: TeamHandle, done: CounterHandle) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { collective::sync_nb(routine, team.get(routine), done.get(routine).writable(routine)) };
    0
}

pub unsafe fn start_broadcast<T>(
    routine: Routine,
    team: TeamHandle,
    dest: *mut T,
    source: *const T,
    count: usize,
    root: i32,
    done: CounterHandle,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        collective::broadcast_nb(
            routine,
            team.get(routine),
            dest.cast(),
            source.cast(),
            bytes::<T>(routine, count),
            root,
            done.get(routine).writable(routine),
        )
    };
    0
}

pub unsafe fn start_alltoall<T>(
    routine: Routine,
    team: TeamHandle,
    dest: *mut T,
    source: *const T,
    count: usize,
    done: CounterHandle,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        collective::alltoall_nb(
            routine,
            team.get(routine),
            dest.cast(),
            source.cast(),
            bytes::<T>(routine, count),
            done.get(routine).writable(routine),
        )
    };
    0
}

pub unsafe fn start_reduce<T, O: Operator<T>>(
    routine: Routine,
    _: O,
    team: TeamHandle,
    dest: *mut T,
    source: *const T,
    count: usize,
    done: CounterHandle,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        collective::reduce_nb(
            routine,
            team.get(routine),
            dest.cast(),
            source.cast(),
            count,
            O::REDUCTION,
            done.get(routine).writable(routine),
        )
    };
    0
}
