//! The primitives that the lock-free code uses. The model-checking tests replace them with loom's.

pub use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, fence};
use std::time::Duration;

/// Waits a little for another thread, and longer the more `attempts` have failed: it spins, yields, and then sleeps.
pub fn back_off(attempts: u32) {
    match attempts {
        0..7 => (0..1 << attempts).for_each(|_| std::hint::spin_loop()),
        7..1000 => std::thread::yield_now(),
        _ => std::thread::sleep(Duration::from_micros(100)),
    }
}
