//! Hides a worker's arrivals from the progress thread during a short wait, as a driver masks an interrupt while it polls.
//!
//! A program that polls memory, and now and then waits for a quiet or a get, must be served as soon as that wait is over.
//! Masking does so with two system calls. Handing the worker over and back would take two context switches and a timer.

use std::os::fd::RawFd;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8};
use std::sync::{Arc, OnceLock};

use crate::peer::Doorbell;

/// After this many waits with nothing for the progress thread in between, a hand-over is cheaper.
const MOST_WAITS: u8 = 8;

pub(super) struct Mask {
    doorbell: Arc<Doorbell>,
    descriptor: OnceLock<RawFd>,
    waits_left: AtomicU8,
    is_masked: AtomicBool,
}

impl Mask {
    pub fn new(doorbell: Arc<Doorbell>) -> Self {
        Self { doorbell, descriptor: OnceLock::new(), waits_left: 0.into(), is_masked: false.into() }
    }

    /// The progress thread is about to sleep on the endpoint's `descriptor`.
    pub fn cover(&self, descriptor: RawFd) {
        if *self.descriptor.get_or_init(|| descriptor) == descriptor {
            self.waits_left.store(MOST_WAITS, Relaxed);
        }
    }

    /// The progress thread no longer sleeps on the descriptor.
    pub fn uncover(&self) {
        self.waits_left.store(0, Relaxed);
    }

    /// The calling thread drives the worker from now until it calls [`Self::unmask`].
    #[inline]
    pub fn mask(&self) {
        if self.waits_left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok() {
            // In this order, every masking is followed by an unmasking, however many threads wait.
            self.listen(false);
            self.is_masked.store(true, Release);
        }
    }

    #[inline]
    pub fn is_masked(&self) -> bool {
        self.is_masked.load(Acquire)
    }

    /// Says whether arrivals were masked. Any that the caller has left behind wake the progress thread now.
    pub fn unmask(&self) -> bool {
        let was_masked = self.is_masked.swap(false, AcqRel);
        if was_masked {
            self.listen(true);
        }
        was_masked
    }

    fn listen(&self, listens: bool) {
        self.descriptor.get().inspect(|&&descriptor| self.doorbell.listen_to(descriptor, listens));
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::{AsFd, AsRawFd};
    use std::time::Duration;

    use super::*;
    use crate::base::os::sleep::Bell;
    use crate::peer::Wakeups;
    use crate::peer::sleeper::Sleeper;

    #[test]
    fn an_arrival_shows_when_the_wait_is_over_and_only_a_few_waits_are_masked() {
        let (endpoint, doorbell) = (Bell::new().unwrap(), Arc::<Doorbell>::default());
        let (mask, descriptor) = (Mask::new(doorbell.clone()), endpoint.as_fd().as_raw_fd());
        let mut sleeper = Sleeper::new(&doorbell).unwrap();
        let mut wakes = || {
            let mut wakeups = Wakeups::default();
            wakeups.begin(Duration::ZERO);
            wakeups.on(descriptor);
            sleeper.sleep(&mut wakeups);
            wakeups.was_ready(descriptor)
        };
        mask.cover(descriptor);
        for wait in 0..=MOST_WAITS {
            assert!(!wakes());
            mask.mask();
            endpoint.ring();
            assert_eq!(wakes(), wait == MOST_WAITS);
            assert_eq!(mask.unmask(), wait < MOST_WAITS);
            assert!(wakes());
            endpoint.wait();
        }
    }
}
