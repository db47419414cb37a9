//! A worker's state, and what a thread sees to as it unlocks that.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::watch::Watcher;
use crate::base::error::Result;
use crate::base::stream_mutex::{StreamGuard, StreamMutex};
use crate::fabric::{Endpoint, Sleep};
use crate::peer::net::failures::Failures;
use crate::peer::net::mask::Mask;
use crate::peer::net::protocol::{Config, Notice, Protocol};
use crate::peer::net::tick::{PATIENT_TICK, SHORTEST_TICK, Tick};
use crate::peer::{Doorbell, Drive};

/// Once a program has sent this many open packets in a row by itself, the timer for the next is a patient one.
const TRUSTED_AFTER: u8 = 16;

pub(super) type Guard<'a> = StreamGuard<'a, State>;

pub struct State {
    pub endpoint: Box<dyn Endpoint>,
    pub protocol: Protocol,
    /// The progress thread will not look at this worker again until something arrives.
    pub(super) is_parked: bool,
    /// How many open packets have started the timer since the progress thread last had to send one.
    pub(super) needless_ticks: u8,
    pub(super) posts: u32,
    /// The same, at the last call of [`NetWorker::progress_if_idle`].
    pub(super) earlier_posts: u32,
    /// How many more posts mask arrivals.
    pub(super) masked_posts: u8,
    /// When a stream of posts next sends all open packets.
    pub(super) flush_at: Instant,
}

impl State {
    pub fn is_sending(&self) -> bool {
        self.protocol.has_output() || self.endpoint.is_sending()
    }

    pub(super) fn prepare_sleep(&mut self) -> Sleep {
        if self.protocol.is_polled_target() { Sleep::No } else { self.endpoint.prepare_sleep() }
    }

    pub(super) fn progress(&mut self, drive: Drive) -> bool {
        self.protocol.progress(&mut *self.endpoint, drive)
    }
}

pub struct NetWorker {
    pub(super) state: CachePadded<StreamMutex<State>>,
    /// Its bit in a thread's set of the workers that it drives; 0 for the first worker, which every waiting thread drives.
    pub(super) bit: u64,
    /// A thread of the program has driven it since the progress thread last looked.
    pub(super) is_attended: AtomicBool,
    /// The progress thread wants a ring when the lock is free.
    pub(super) is_wanted: AtomicBool,
    pub(super) doorbell: Arc<Doorbell>,
    pub(super) tick: Tick,
    pub(super) mask: Mask,
    /// Only the progress thread uses this.
    pub(super) watcher: Mutex<Watcher>,
    failures: Arc<Failures>,
}

impl NetWorker {
    pub fn new(
        endpoint: Box<dyn Endpoint>,
        config: Config,
        failures: Arc<Failures>,
        doorbell: Arc<Doorbell>,
    ) -> Result<Self> {
        Ok(Self {
            bit: (1 << config.address.worker()) & !1,
            state: StreamMutex::new(State {
                endpoint,
                protocol: Protocol::new(config),
                is_parked: false,
                needless_ticks: 0,
                posts: 0,
                earlier_posts: 0,
                masked_posts: 0,
                flush_at: Instant::now(),
            })
            .into(),
            is_attended: AtomicBool::new(false),
            is_wanted: AtomicBool::new(false),
            tick: Tick::new()?,
            mask: Mask::new(doorbell.clone()),
            doorbell,
            watcher: Mutex::new(Watcher::default()),
            failures,
        })
    }

    /// Runs `work` with the lock held.
    pub fn with<R>(&self, work: impl FnOnce(&mut State) -> R) -> R {
        let mut state = self.state.lock();
        let result = work(&mut state);
        self.leave(state);
        result
    }

    /// Unlocks, leaving nothing that depends on the program's next call.
    #[inline(always)]
    pub(super) fn leave(&self, mut state: Guard<'_>) {
        if state.is_parked && (state.is_sending() || state.endpoint.is_disarmed()) {
            self.unpark(&mut state);
        }
        self.unlock(state);
        if self.is_wanted.load(Relaxed) && self.is_wanted.swap(false, Relaxed) {
            self.doorbell.ring();
        }
    }

    #[inline(never)]
    pub(super) fn unpark(&self, state: &mut State) {
        let is_urgent =
            state.endpoint.is_sending() || state.endpoint.is_disarmed() || state.protocol.needs_retry();
        let is_patient = !is_urgent && state.needless_ticks >= TRUSTED_AFTER;
        (state.is_parked, state.needless_ticks) = (false, state.needless_ticks.saturating_add(1));
        self.tick.start(if is_patient { PATIENT_TICK } else { SHORTEST_TICK });
    }

    #[inline(always)]
    pub(super) fn unlock(&self, mut state: Guard<'_>) {
        if let Some(notice) = state.protocol.take_notice() {
            self.announce(notice, state);
        }
    }

    #[cold]
    fn announce(&self, first: Notice, mut state: Guard<'_>) {
        let notices: Vec<_> =
            [first].into_iter().chain(std::iter::from_fn(|| state.protocol.take_notice())).collect();
        drop(state);
        notices.into_iter().for_each(|notice| self.failures.announce(notice));
    }

    /// Closes the endpoint under threads that may still be running, which then wait for ever.
    ///
    /// # Safety
    /// The worker is never dropped.
    pub unsafe fn close_at_exit(&self) {
        let mut state = ManuallyDrop::new(self.state.lock());
        // SAFETY: the lock is never released, so nothing sees the endpoint again.
        unsafe { std::ptr::drop_in_place(&raw mut state.endpoint) };
    }
}
