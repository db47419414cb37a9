//! The off-node peer: the packet protocol over a fabric, shared by the PE's threads.

mod engine_lock;
mod feed;
mod posting;
mod progress_thread;
mod protocol;
mod sleeper;
mod tick;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_queue::ArrayQueue;
use crossbeam_utils::CachePadded;
use parking_lot::Mutex;
use slab::Slab;

use crate::base::error::{Error, Result};
use crate::fabric::{Fabric, Limits, warn_of_fallback};
use crate::fatal::fatal_loss;
use crate::memory::LOCAL_SEGMENTS;
use crate::peer::counter::Issuer;
use engine_lock::{EngineGuard, EngineLock};
pub use feed::Feed;
use feed::Outlet;
use posting::Deferred;
use progress_thread::Doorbell;
pub use protocol::Drive;
use protocol::{Config, Notice, Protocol};
use tick::Tick;

/// What must be used by one thread at a time.
struct Engine {
    fabric: Box<dyn Fabric>,
    protocol: Protocol,
    feeds: Slab<Outlet>,
    /// The progress thread is asleep until something arrives.
    is_thread_parked: bool,
}

struct Core {
    /// Apart from what a thread reads while it fills its feed.
    engine: CachePadded<EngineLock<Engine>>,
    /// Whoever takes the engine empties this first, which keeps each thread's operations in order.
    deferred: ArrayQueue<Deferred>,
    /// Counts fences.
    epoch: AtomicU64,
    /// A user's thread has driven progress since the progress thread last looked.
    is_attended: AtomicBool,
    /// The progress thread asks a streaming thread to send its other open packets too.
    wants_flush: AtomicBool,
    is_stopping: AtomicBool,
    doorbell: Doorbell,
    tick: Tick,
    timeout: Option<Duration>,
    /// Set while the job is ending, when a lost PE may simply have finished first.
    closing_grace: Mutex<Option<Duration>>,
    /// A failure that ends the job unless this PE has finished too by then.
    postponed: OnceLock<(Instant, String)>,
}

impl Core {
    #[inline(always)]
    fn catch_up<'a>(&self, mut engine: EngineGuard<'a, Engine>) -> EngineGuard<'a, Engine> {
        if !self.deferred.is_empty() {
            self.post_deferred(&mut engine);
        }
        engine
    }

    #[inline(always)]
    fn lock(&self) -> EngineGuard<'_, Engine> {
        self.catch_up(self.engine.lock())
    }

    #[inline(always)]
    fn try_lock(&self) -> Option<EngineGuard<'_, Engine>> {
        self.engine.try_lock().map(|engine| self.catch_up(engine))
    }

    /// Takes one step and lets go of the engine. Returns whether anything happened.
    #[inline(always)]
    fn drive(&self, mut engine: EngineGuard<'_, Engine>, drive: Drive) -> bool {
        self.empty_feeds(&mut engine);
        let Engine { fabric, protocol, .. } = &mut *engine;
        let is_active: bool = protocol.progress(&mut **fabric, drive);
        self.leave(engine);
        is_active
    }

    /// Lets go of the engine, leaving nothing that depends on the user's next call.
    #[inline(always)]
    fn leave(&self, mut engine: EngineGuard<'_, Engine>) {
        let Engine { fabric, protocol, is_thread_parked, .. } = &*engine;
        if *is_thread_parked && (protocol.has_output() || fabric.is_sending() || fabric.is_disarmed()) {
            engine.is_thread_parked = false;
            self.doorbell.ring();
        }
        self.unlock(engine);
    }

    #[inline(always)]
    fn unlock(&self, mut engine: EngineGuard<'_, Engine>) {
        if let Some(notice) = engine.protocol.take_notice() {
            self.announce(notice, engine);
        }
    }

    /// Ending the job sends messages, so it must happen without the engine.
    #[cold]
    fn announce(&self, first: Notice, mut engine: EngineGuard<'_, Engine>) {
        let notices: Vec<Notice> =
            [first].into_iter().chain(std::iter::from_fn(|| engine.protocol.take_notice())).collect();
        drop(engine);
        for notice in notices {
            let message: String = match notice {
                Notice::Unregistered(cause) => {
                    warn_of_fallback(&cause);
                    continue;
                }
                Notice::Failure { pe: None, cause } => cause.to_string(),
                Notice::Failure { pe: Some(pe), cause } => {
                    format!(
                        "PE {pe} cannot be reached: {cause}; see whether it has died or its node has lost the network"
                    )
                }
            };
            let grace: Option<Duration> = *self.closing_grace.lock();
            match grace {
                Some(grace) => _ = self.postponed.get_or_init(|| (Instant::now() + grace, message)),
                None => fatal_loss("network", message),
            }
        }
    }
}

pub struct NetPeer {
    core: Arc<Core>,
    thread: Mutex<Option<JoinHandle<()>>>,
    /// Whoever holds the engine. No other peer of the job has the same.
    issuer: Issuer,
    pub limits: Limits,
    pub description: String,
}

/// Who this PE is on the fabric, and what the job has agreed on.
pub(crate) struct Membership {
    pub pe: usize,
    pub n_pes: usize,
    pub token: u64,
    pub adapter_atomics: bool,
    pub timeout: Option<Duration>,
}

impl NetPeer {
    pub(crate) fn start(fabric: Box<dyn Fabric>, membership: Membership, issuer: Issuer) -> Result<Self> {
        let Membership { pe, n_pes, token, adapter_atomics, timeout } = membership;
        let (limits, description) = (fabric.limits(), fabric.describe());
        let config =
            Config { pe, n_pes, token, segments: &LOCAL_SEGMENTS, adapter_atomics, window_bytes: 32 << 20 };
        let protocol = Protocol::new(config, limits.clone());
        let (epoch, is_attended, wants_flush, is_stopping) = Default::default();
        let core = Arc::new(Core {
            engine: EngineLock::new(Engine { fabric, protocol, feeds: Slab::new(), is_thread_parked: false })
                .into(),
            deferred: ArrayQueue::new(1024),
            epoch,
            is_attended,
            wants_flush,
            is_stopping,
            doorbell: Doorbell::new()?,
            tick: Tick::new()?,
            timeout,
            closing_grace: Mutex::new(None),
            postponed: OnceLock::new(),
        });
        Ok(Self {
            thread: Mutex::new(Some(progress_thread::spawn(core.clone())?)),
            core,
            issuer,
            limits,
            description,
        })
    }

    /// Orders, for each PE, what has been posted before what will be. `feed` is the fencing context's.
    #[inline]
    pub(crate) fn fence(&self, feed: Option<&Feed>) {
        if let Some(feed) = feed.filter(|feed| feed.is_open()) {
            self.flush(feed);
        }
        self.core.epoch.fetch_add(1, Relaxed);
    }

    /// One step, unless another thread is taking one. Returns whether anything happened.
    #[inline]
    pub(crate) fn progress(&self, drive: Drive) -> bool {
        self.core.is_attended.store(true, Relaxed);
        let Some(engine) = self.core.try_lock() else { return false };
        let is_active: bool = self.core.drive(engine, drive);
        if !is_active {
            self.core.tick.put_off();
        }
        is_active
    }

    /// Sleeps until the network has work or `limit` has passed, and does that work.
    pub(crate) fn doze(&self, limit: Duration) -> bool {
        progress_thread::serve_or_sleep(&self.core, limit, false) || self.core.step()
    }

    pub(crate) fn has_back_pressure(&self, pe: usize) -> bool {
        self.core.lock().protocol.has_back_pressure(pe)
    }

    pub(crate) fn ping(&self, pe: usize) {
        let mut engine = self.core.lock();
        engine.protocol.ping(pe);
        self.core.leave(engine);
    }

    /// The PEs that owe this one an answer.
    pub(crate) fn awaited_pes(&self) -> Vec<usize> {
        self.core.lock().protocol.awaited_pes()
    }

    /// The user's bytes that have taken the direct lane.
    pub(crate) fn direct_bytes(&self) -> u64 {
        self.core.lock().protocol.direct_bytes()
    }

    pub(crate) fn failure(&self, pe: usize) -> Option<Error> {
        self.core.lock().protocol.failure(pe)
    }

    /// From now on a lost PE ends the job only if this one is still running `grace` later.
    pub(crate) fn expect_closing(&self, grace: Duration) {
        *self.core.closing_grace.lock() = Some(grace);
        self.core.lock().fabric.expect_closing();
    }

    /// After the job's last barrier: stays until that barrier's packets and acknowledgements are out.
    pub(crate) fn linger(&self) {
        self.stop_thread();
        let start: Instant = Instant::now();
        loop {
            self.core.step();
            let engine = self.core.lock();
            let is_sending: bool = engine.protocol.has_output() || engine.fabric.is_sending();
            // A PE that has all it needs closes, after which nothing sent to it may ever complete.
            let patience: Duration = match (!engine.protocol.awaited_pes().is_empty(), is_sending) {
                // Our own packets may not have left yet.
                (true, true) => Duration::from_secs(20),
                // Only their acknowledgement is missing.
                (true, false) => Duration::from_secs(2),
                // Only our acknowledgements are left.
                (false, true) => Duration::from_millis(100),
                (false, false) => return,
            };
            if start.elapsed() > patience {
                return;
            }
            drop(engine);
            self.doze(Duration::from_micros(200));
        }
    }

    /// Closes the fabric under threads that may still be running, which then wait for ever.
    ///
    /// # Safety
    /// The peer has lingered, and is never dropped.
    pub(crate) unsafe fn close_at_exit(&self) {
        // SAFETY: the lock is never released, so nothing sees the fabric again.
        unsafe { std::ptr::drop_in_place(&raw mut EngineGuard::leak(self.core.lock()).fabric) };
    }

    fn stop_thread(&self) {
        self.core.is_stopping.store(true, Relaxed);
        self.core.doorbell.ring();
        if let Some(thread) = self.thread.lock().take() {
            let _ = thread.join();
        }
    }
}

impl Drop for NetPeer {
    fn drop(&mut self) {
        self.stop_thread();
    }
}
