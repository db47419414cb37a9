//! Asks the kernel's scheduler to run a thread soon after it wakes, or on more cores.

use rustix::process::getppid;
use rustix::thread::{sched_getaffinity, sched_setaffinity};

use super::syscall::invoke;

/// The shortest time slice that Linux grants, in nanoseconds.
const SHORTEST_SLICE: u64 = 100_000;

/// From Linux 6.12 on, a thread with a shorter time slice preempts one with a longer slice when it wakes, and gets no
/// more of the core for that. It needs no privilege. Older kernels ignore it, and a refusal only costs latency.
pub(crate) fn prefer_short_slices() {
    // SAFETY: the structure holds only numbers.
    let mut attributes = unsafe { std::mem::zeroed::<libc::sched_attr>() };
    let (address, bytes) = ((&raw mut attributes).expose_provenance(), size_of::<libc::sched_attr>());
    // SAFETY: the kernel writes at most `bytes` of the structure, and then reads it.
    unsafe {
        if invoke(libc::SYS_sched_getattr, [0, address, bytes, 0, 0, 0]).is_ok()
            && attributes.sched_policy == libc::SCHED_OTHER as u32
        {
            attributes.sched_runtime = SHORTEST_SLICE;
            let _ =
                invoke(libc::SYS_sched_setattr, [0, (&raw mut attributes).expose_provenance(), 0, 0, 0, 0]);
        }
    }
}

/// Frees the calling thread from the PE's binding, to run wherever the launcher may. A refusal only costs time.
pub(crate) fn use_launchers_cores() {
    let _ = sched_getaffinity(getppid()).and_then(|cores| sched_setaffinity(None, &cores));
}
