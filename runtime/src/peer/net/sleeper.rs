//! The handshake that keeps the progress thread from sleeping on a queued operation.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::base::primitive::{AtomicBool, fence};

/// Either the consumer sees the queue's new entry, or its producer learns that it must wake it.
#[derive(Default)]
pub struct Sleeper(AtomicBool);

impl Sleeper {
    /// The consumer calls this, and then looks at the queue once more before it sleeps.
    pub fn announce_sleep(&self) {
        self.0.store(true, Relaxed);
        fence(SeqCst);
    }

    pub fn wake_up(&self) {
        self.0.store(false, Relaxed);
    }

    /// A producer calls this after its push. Of several, only one is told to wake the consumer.
    pub fn must_be_woken(&self) -> bool {
        fence(SeqCst);
        self.0.load(Relaxed) && self.0.swap(false, Relaxed)
    }
}
