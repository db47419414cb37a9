//! The atomics of the lock-free code. The model-checking tests put loom's in their place.

pub use std::sync::atomic::{AtomicBool, AtomicU64, fence};
