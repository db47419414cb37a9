//! Hides a worker's arrivals from the progress thread during a short wait, as a driver masks an interrupt while it polls.
//!
//! A program that polls memory, and now and then waits for a quiet or a get, must be served as soon as that wait is over.
//! Masking does so with two system calls. Handing the worker over and back would take two context switches and a timer.

use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8};

use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};

use crate::base::os::descriptors;

/// After this many waits with nothing for the progress thread in between, a hand-over is cheaper.
const MOST_WAITS: u8 = 8;

#[derive(Default)]
pub(super) struct Mask {
    /// The endpoint's descriptor, and an epoll set that holds only that. `None` if the system has refused the set.
    set: OnceLock<Option<(RawFd, OwnedFd)>>,
    waits_left: AtomicU8,
    is_masked: AtomicBool,
}

fn borrow<'a>(descriptor: RawFd) -> BorrowedFd<'a> {
    // SAFETY: an endpoint's descriptor is open for as long as its worker.
    unsafe { BorrowedFd::borrow_raw(descriptor) }
}

impl Mask {
    /// What the progress thread should sleep on in place of the endpoint's `descriptor`.
    pub fn cover(&self, descriptor: RawFd) -> RawFd {
        let set = self.set.get_or_init(|| {
            let set = descriptors::open!(epoll::create(CreateFlags::CLOEXEC)).ok()?;
            epoll::add(&set, borrow(descriptor), EventData::new_u64(0), EventFlags::IN).ok()?;
            Some((descriptor, set))
        });
        let Some((_, set)) = set.as_ref().filter(|(member, _)| *member == descriptor) else {
            return descriptor;
        };
        self.waits_left.store(MOST_WAITS, Relaxed);
        set.as_raw_fd()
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
            self.listen_for(EventFlags::empty());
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
            self.listen_for(EventFlags::IN);
        }
        was_masked
    }

    fn listen_for(&self, events: EventFlags) {
        if let Some(Some((member, set))) = self.set.get() {
            // This fails only if the process is exiting, and has closed the endpoint.
            let _ = epoll::modify(set, borrow(*member), EventData::new_u64(0), events);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsFd;
    use std::time::Duration;

    use super::*;
    use crate::base::os::sleep::Bell;
    use crate::peer::Wakeups;

    fn is_readable(descriptor: RawFd) -> bool {
        let mut wakeups = Wakeups::default();
        wakeups.begin(Duration::ZERO);
        wakeups.on(descriptor);
        wakeups.sleep(None);
        wakeups.was_ready(descriptor)
    }

    #[test]
    fn an_arrival_shows_when_the_wait_is_over_and_only_a_few_waits_are_masked() {
        let (endpoint, mask) = (Bell::new().unwrap(), Mask::default());
        let cover = mask.cover(endpoint.as_fd().as_raw_fd());
        for wait in 0..=MOST_WAITS {
            assert!(!is_readable(cover));
            mask.mask();
            endpoint.ring();
            assert_eq!(is_readable(cover), wait == MOST_WAITS);
            assert_eq!(mask.unmask(), wait < MOST_WAITS);
            assert!(is_readable(cover));
            endpoint.wait();
        }
    }
}
