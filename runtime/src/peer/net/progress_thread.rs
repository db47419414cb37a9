//! Serves the network while no thread of the program is in the library.
//!
//! While the program polls, the thread stays off the fabric's descriptor, or every packet would
//! cost a context switch; it only looks once a tick whether that is still so.

use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::sleeper::Sleeper;
use super::tick::TICK;
use super::{Core, Drive, Engine, EngineGuard};
use crate::base::error::Result;
use crate::base::os::sleep::Bell;
use crate::fabric::Sleep;
use crate::fatal::fatal;
use crate::threads;

/// How often silent PEs are looked for, and so the longest sleep.
const AGE_INTERVAL: Duration = Duration::from_millis(200);
/// The interval for a fabric that cannot wake us, soon after it was last active.
const RETRY: Duration = Duration::from_micros(50);

/// Wakes the progress thread.
pub struct Doorbell {
    bell: Bell,
    sleeper: Sleeper,
}

impl Doorbell {
    pub fn new() -> Result<Self> {
        Ok(Self { bell: Bell::new()?, sleeper: Sleeper::default() })
    }

    pub fn ring(&self) {
        self.bell.ring();
    }

    /// For a thread that has queued an operation: either the sleeper sees that, or this wakes it.
    pub fn ring_if_armed(&self) {
        if self.sleeper.must_be_woken() {
            self.ring();
        }
    }
}

pub(super) fn spawn(core: Arc<Core>) -> Result<JoinHandle<()>> {
    threads::spawn("tally-progress", move || {
        let (mut last_aged, mut last_active) = (Instant::now(), Instant::now());
        while !core.is_stopping.load(Relaxed) {
            if core.is_attended.swap(false, Relaxed) {
                core.wants_flush.store(true, Relaxed);
                core.tick.await_with(|timer| core.sleep(Some(timer), true, AGE_INTERVAL));
                last_active = Instant::now();
            } else if serve_or_sleep(&core, last_active.elapsed(), true) {
                last_active = Instant::now();
            }
            if last_aged.elapsed() >= AGE_INTERVAL {
                // Time in which the whole job was stopped is nobody's silence.
                core.check_silence(last_aged.elapsed().min(5 * AGE_INTERVAL));
                last_aged = Instant::now();
            }
        }
    })
}

/// Takes a step and, if nothing happened, sleeps until something may. For a waiting thread `time`
/// is the longest sleep; for the progress thread, how long the network has been idle.
pub(super) fn serve_or_sleep(core: &Core, time: Duration, is_progress_thread: bool) -> bool {
    let mut engine = core.lock();
    core.empty_feeds(&mut engine);
    let Engine { fabric, protocol, is_thread_parked, .. } = &mut *engine;
    *is_thread_parked &= !is_progress_thread;
    let is_active: bool = protocol.progress(&mut **fabric, Drive::Flush);
    let (longest, brief) =
        if is_progress_thread { (AGE_INTERVAL, (time / 8).clamp(RETRY, 4 * TICK)) } else { (time, time) };
    let (descriptor, limit) = match if is_active { Sleep::No } else { fabric.prepare_sleep() } {
        Sleep::No => (None, Duration::ZERO),
        Sleep::Until(descriptor) => {
            (Some(descriptor), if protocol.needs_retry() || fabric.is_sending() { brief } else { longest })
        }
        Sleep::Briefly => (None, brief),
    };
    let parks: bool = is_progress_thread && limit > TICK;
    let has_queued: bool = core.leave_parked(engine, parks);
    if !limit.is_zero() && !has_queued && core.deferred.is_empty() {
        // SAFETY: the fabric, which `core` keeps alive, holds the descriptor open.
        core.sleep(
            descriptor.map(|descriptor| unsafe { BorrowedFd::borrow_raw(descriptor) }),
            is_progress_thread,
            limit,
        );
    }
    if parks {
        core.doorbell.sleeper.wake_up();
    }
    is_active
}

impl Core {
    pub(super) fn step(&self) -> bool {
        self.drive(self.lock(), Drive::Flush)
    }

    /// Says whether a feed holds operations whose thread may not have seen that this one parks.
    fn leave_parked(&self, mut engine: EngineGuard<'_, Engine>, parks: bool) -> bool {
        if !parks {
            self.leave(engine);
            return false;
        }
        engine.is_thread_parked = true;
        self.doorbell.sleeper.announce_sleep();
        let has_queued: bool = engine.has_queued();
        self.unlock(engine);
        has_queued
    }

    fn sleep(&self, descriptor: Option<BorrowedFd<'_>>, hears_doorbell: bool, limit: Duration) {
        let sources = [hears_doorbell.then(|| self.doorbell.bell.as_fd()), descriptor];
        let mut watched: Vec<PollFd<'_>> =
            sources.into_iter().flatten().map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        let _ = poll(&mut watched, Timespec::try_from(limit).ok().as_ref());
        if hears_doorbell && !watched[0].revents().is_empty() {
            self.doorbell.bell.wait();
        }
    }

    fn check_silence(&self, elapsed: Duration) {
        if let Some((_, failure)) = self.postponed.get().filter(|(deadline, _)| Instant::now() > *deadline) {
            fatal("network", failure);
        }
        let longest: Option<(Duration, usize)> = self.lock().protocol.age(elapsed);
        if let (Some((silence, pe)), Some(limit)) = (longest, self.timeout)
            && silence > limit
        {
            fatal(
                "network",
                format_args!(
                    "PE {pe} is unreachable: it has not answered for {limit:?}; check the link and the firewall or security group \
                     between the nodes, or raise TALLY_PEER_TIMEOUT"
                ),
            );
        }
    }
}
