//! All-to-all-v, blocking and not.

use tally::raw::collective::{self, Blocks};
use tally::raw::error::Routine;
use tally::raw::team::Team;

use crate::arguments::{input, output};
use crate::constants::SHMEMX_FAILED;
use crate::handles::{CounterHandle, TeamHandle};

/// The arguments that both forms have, and `received_bytes` as an array.
#[inline]
unsafe fn blocks<'a>(
    routine: Routine,
    team: &Team,
    (dest, capacity): (*mut u8, usize),
    received_bytes: *mut usize,
    source: *const u8,
    send_bytes: *const usize,
) -> (Blocks<'a>, *mut [usize]) {
    let members = team.n_pes();
    // SAFETY: the caller's promise.
    unsafe { output(routine, "received_bytes", received_bytes) };
    // SAFETY: the caller's promise.
    let counts = unsafe { input(routine, "send_bytes", send_bytes, members) };
    // The members' capacities may differ, so only the receiver's own limits what is written to it.
    let blocks = Blocks { dest, capacity, reach: usize::MAX, source, counts, element_bytes: 1 };
    (blocks, std::ptr::slice_from_raw_parts_mut(received_bytes, members))
}

pub unsafe fn exchange<T>(
    routine: Routine,
    team: TeamHandle,
    dest: *mut T,
    dest_bytes: usize,
    received_bytes: *mut usize,
    source: *const T,
    send_bytes: *const usize,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        let (team, dest) = (team.get(routine), (dest.cast(), dest_bytes));
        let (blocks, received) = blocks(routine, team, dest, received_bytes, source.cast(), send_bytes);
        collective::alltoallv(routine, team, blocks, received).map_or(SHMEMX_FAILED, |()| 0)
    }
}

#[expect(clippy::too_many_arguments, reason = "the C routine's")]
pub unsafe fn start<T>(
    routine: Routine,
    team: TeamHandle,
    dest: *mut T,
    dest_bytes: usize,
    received_bytes: *mut usize,
    source: *const T,
    send_bytes: *const usize,
    done: CounterHandle,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        let (team, dest) = (team.get(routine), (dest.cast(), dest_bytes));
        let (blocks, received) = blocks(routine, team, dest, received_bytes, source.cast(), send_bytes);
        collective::alltoallv_nb(routine, team, blocks, received, done.get(routine).writable(routine));
    }
    0
}
