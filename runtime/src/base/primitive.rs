//! The primitives that the lock-free code uses. The model-checking tests replace them with loom's.

pub use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, fence};
use std::sync::atomic::{Ordering, compiler_fence};
use std::time::Duration;

use rustix::thread::{MembarrierCommand, membarrier, membarrier_query};

/// Revoking a bias takes microseconds, so a thread earns one only by this many locks with no other thread between them.
pub const STREAM_LENGTH: u64 = 2048;

static IS_FENCING_PREPARED: AtomicBool = AtomicBool::new(false);

/// A number that is not zero and that no other live thread has. A new thread may get that of one that has ended.
#[inline(always)]
pub fn thread_token() -> u64 {
    super::os::thread_pointer() as u64
}

/// Acts as a full fence towards a thread that calls [`fence_all_threads`], and costs nothing.
#[inline(always)]
pub fn light_fence() {
    compiler_fence(Ordering::SeqCst);
}

/// Whether the kernel, and any sandbox, offer [`fence_all_threads`].
pub fn can_fence_all_threads() -> bool {
    membarrier_query().contains_command(MembarrierCommand::PrivateExpedited)
}

/// The first call takes milliseconds, unless the process has only one thread.
pub fn prepare_fencing() -> std::io::Result<()> {
    if !is_fencing_prepared() {
        membarrier(MembarrierCommand::RegisterPrivateExpedited)?;
        IS_FENCING_PREPARED.store(true, Ordering::Relaxed);
    }
    Ok(())
}

pub fn is_fencing_prepared() -> bool {
    IS_FENCING_PREPARED.load(Ordering::Relaxed)
}

/// Runs a full fence in every thread of the process.
pub fn fence_all_threads() -> std::io::Result<()> {
    prepare_fencing()?;
    Ok(membarrier(MembarrierCommand::PrivateExpedited)?)
}

/// Waits a little for another thread, and longer the more `attempts` have failed: it spins, yields, and then sleeps.
pub fn back_off(attempts: u32) {
    match attempts {
        0..7 => (0..1 << attempts).for_each(|_| std::hint::spin_loop()),
        7..1000 => std::thread::yield_now(),
        _ => std::thread::sleep(Duration::from_micros(100)),
    }
}
