//! The handshake that keeps the progress thread from sleeping on new work.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::base::primitive::{AtomicBool, fence};

/// Either the consumer sees the new work, or its producer learns that it must wake the consumer.
#[derive(Default)]
pub struct Sleeper(pub(super) AtomicBool);

impl Sleeper {
    /// The consumer calls this, and then looks for work once more before it sleeps.
    pub fn announce_sleep(&self) {
        self.0.store(true, Relaxed);
        fence(SeqCst);
    }

    pub fn wake_up(&self) {
        self.0.store(false, Relaxed);
    }

    /// A producer calls this after adding work. Of several, only one is told to wake the consumer.
    pub fn must_be_woken(&self) -> bool {
        fence(SeqCst);
        self.0.load(Relaxed) && self.0.swap(false, Relaxed)
    }
}
