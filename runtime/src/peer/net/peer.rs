//! A PE's workers on one fabric.
//!
//! The first worker serves all shared contexts, and is the only one that other PEs send operations to. The rest are
//! opened when exclusive contexts first need them, and are kept for later contexts until the job ends.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::failures::Failures;
use super::protocol::Config;
use super::worker::NetWorker;
use crate::base::error::{Error, Result};
use crate::base::log::debug;
use crate::fabric::{Address, Domain, Endpoint, Limits, try_registering};
use crate::memory::{LOCAL_SEGMENTS, Segment, SymmetricAddress};
use crate::peer::{Access, Doorbell, Drive, Peer, Wakeups, Worker};

/// How often silent PEs are looked for.
const CHECK_INTERVAL: Duration = Duration::from_millis(200);
const WINDOW_BYTES: usize = 32 << 20;
const SHORTEST_STRIPE: usize = 64 << 10;
/// Registering a window pins it, which a few small transfers do not justify.
const MISSES_FOR_WINDOW: u32 = 64;

pub type Carries = Box<dyn Fn(usize, Access) -> bool + Send + Sync>;

/// Who this PE is on the fabric, and what the job has agreed on.
pub struct NetConfig {
    pub pe: usize,
    pub n_pes: usize,
    pub token: u64,
    pub adapter_atomics: bool,
    pub timeout: Option<Duration>,
    /// How many workers exclusive contexts may have between them.
    pub most_workers: usize,
    pub carries: Carries,
    pub doorbell: Arc<Doorbell>,
}

/// Fields drop in order, so the endpoints close before their domain.
pub struct NetPeer {
    first: Arc<NetWorker>,
    /// Worker `n` is at index `n - 1`. They are filled in order, under `may_open`.
    others: Box<[OnceLock<Arc<NetWorker>>]>,
    /// False once opening a worker has failed.
    may_open: Mutex<bool>,
    domain: Arc<dyn Domain>,
    protocol: Config,
    description: String,
    carries: Carries,
    doorbell: Arc<Doorbell>,
    failures: Arc<Failures>,
    last_check: Mutex<Instant>,
}

impl NetPeer {
    pub fn new(endpoint: Box<dyn Endpoint>, config: NetConfig) -> Result<Self> {
        let NetConfig { pe, n_pes, token, adapter_atomics, timeout, most_workers, carries, doorbell } =
            config;
        let protocol = Config {
            address: Address::new(pe, 0),
            n_pes,
            token,
            segments: &LOCAL_SEGMENTS,
            limits: endpoint.limits(),
            adapter_atomics,
            reaches_device: Arc::default(),
            window_bytes: WINDOW_BYTES,
            shortest_stripe: SHORTEST_STRIPE,
            misses_for_window: MISSES_FOR_WINDOW,
            #[cfg(test)]
            dropped_rule: None,
        };
        let (domain, description, failures) =
            (endpoint.domain(), endpoint.describe(), Arc::new(Failures::new(timeout)));
        Ok(Self {
            first: Arc::new(NetWorker::new(endpoint, protocol.clone(), failures.clone(), doorbell.clone())?),
            others: (0..most_workers).map(|_| OnceLock::new()).collect(),
            may_open: Mutex::new(true),
            domain,
            protocol,
            description,
            carries,
            doorbell,
            failures,
            last_check: Mutex::new(Instant::now()),
        })
    }

    /// Says why one of the adapters cannot reach this PE's device heap, if that is so. Every transfer is striped, so
    /// that adapter would send them all to the packed lane.
    pub fn probe_device(&self) -> Result<()> {
        let bytes = LOCAL_SEGMENTS.bytes(Segment::Device).min(WINDOW_BYTES);
        // SAFETY: the range is the start of the heap, and no PE learns of the registration.
        self.first.with(|state| unsafe {
            let start = LOCAL_SEGMENTS.buffer(SymmetricAddress { segment: Segment::Device, offset: 0 });
            try_registering(&mut *state.endpoint, start, bytes)
        })
    }

    /// Lets bulk transfers to and from the device heaps take the RDMA lane. All PEs must choose alike.
    pub fn set_reaches_device(&self, is_so: bool) {
        self.protocol.reaches_device.store(is_so, Relaxed);
    }

    fn others(&self) -> impl Iterator<Item = &Arc<NetWorker>> {
        self.others.iter().map_while(OnceLock::get)
    }

    fn workers(&self) -> impl Iterator<Item = &Arc<NetWorker>> {
        [&self.first].into_iter().chain(self.others())
    }

    /// Runs `step` on the workers that the calling thread drives, and says whether any was active.
    #[inline(always)]
    fn step_attended(&self, mut step: impl FnMut(&NetWorker) -> bool) -> bool {
        let mut is_active = false;
        if self.others.first().is_some_and(|second| second.get().is_some()) {
            for index in NetWorker::attended_by_this_thread() {
                is_active |=
                    self.others.get(index - 1).and_then(OnceLock::get).is_some_and(|worker| step(worker));
            }
        }
        // What has just happened may end the wait, which then need not pay for another poll.
        is_active || step(&self.first)
    }

    fn open(&self, index: usize) -> Result<Arc<NetWorker>> {
        let endpoint = self.domain.open_endpoint(index)?;
        let address = Address::new(self.protocol.address.pe(), index);
        let config = Config { address, limits: endpoint.limits(), ..self.protocol.clone() };
        debug(format_args!("worker {index}: {}", endpoint.describe()));
        NetWorker::new(endpoint, config, self.failures.clone(), self.doorbell.clone()).map(Arc::new)
    }

    /// A worker that no context has, a new one, or else the one that the fewest contexts share.
    fn exclusive_worker(&self) -> Arc<NetWorker> {
        let mut may_open = self.may_open.lock();
        let least_used = self.others().min_by_key(|worker| Arc::strong_count(worker));
        let opened = self.others().count();
        if least_used.is_none_or(|worker| Arc::strong_count(worker) > 1)
            && opened < self.others.len()
            && *may_open
        {
            match self.open(opened + 1) {
                Ok(worker) => {
                    let worker = self.others[opened].get_or_init(|| worker).clone();
                    self.doorbell.ring();
                    return worker;
                }
                Err(cause) => {
                    debug(format_args!(
                        "contexts share workers, because no further one can be opened: {cause}"
                    ));
                    *may_open = false;
                }
            }
        }
        least_used.unwrap_or(&self.first).clone()
    }
}

impl Peer for NetPeer {
    fn describe(&self) -> String {
        self.description.clone()
    }

    fn carries(&self, pe: usize, access: Access) -> bool {
        (self.carries)(pe, access)
    }

    fn worker(&self, is_exclusive: bool) -> Arc<dyn Worker> {
        if is_exclusive { self.exclusive_worker() } else { self.first.clone() }
    }

    fn progress(&self, drive: Drive) -> bool {
        self.step_attended(|worker| worker.progress(drive))
    }

    fn progress_if_idle(&self) {
        self.first.progress_if_idle();
    }

    fn begin_short_wait(&self) {
        self.first.begin_short_wait();
    }

    fn end_short_wait(&self) {
        self.first.end_short_wait();
    }

    fn prepare_sleep(&self, wakeups: &mut Wakeups) -> bool {
        self.step_attended(|worker| worker.prepare_sleep(wakeups))
    }

    fn serve(&self, wakeups: &mut Wakeups) -> bool {
        let mut last_check = self.last_check.lock();
        let elapsed = last_check.elapsed();
        let is_routine = elapsed >= CHECK_INTERVAL;
        let is_active =
            self.workers().fold(false, |is_active, worker| worker.serve(wakeups, is_routine) | is_active);
        if is_routine {
            // Time in which the whole job was stopped is nobody's silence.
            let age = |worker: &Arc<NetWorker>| {
                worker.with(|state| {
                    state.protocol.look_for_detours(&mut *state.endpoint);
                    state.protocol.age(elapsed.min(5 * CHECK_INTERVAL))
                })
            };
            self.failures.check(self.workers().filter_map(age).max());
            *last_check = Instant::now();
        }
        wakeups.within(if is_routine { CHECK_INTERVAL } else { CHECK_INTERVAL - elapsed });
        is_active
    }

    fn probe(&self, pe: usize) {
        self.first.with(|state| state.protocol.ping(pe));
    }

    fn failure(&self, pe: usize) -> Option<Error> {
        self.workers().find_map(|worker| worker.with(|state| state.protocol.failure(pe)))
    }

    fn awaited_pes(&self) -> Vec<usize> {
        let mut pes = Vec::new();
        self.workers().for_each(|worker| worker.with(|state| pes.extend(state.protocol.awaited_pes())));
        pes.sort_unstable();
        pes.dedup();
        pes
    }

    fn rdma_bytes(&self) -> u64 {
        self.workers().map(|worker| worker.with(|state| state.protocol.rdma_bytes())).sum()
    }

    fn limits(&self) -> Option<&Limits> {
        Some(&self.protocol.limits)
    }

    unsafe fn forget_buffer(&self, start: SymmetricAddress) {
        for worker in self.workers() {
            // SAFETY: passed on from our caller.
            worker.with(|state| unsafe { state.protocol.forget_buffer(start, &mut *state.endpoint) });
        }
    }

    fn expect_closing(&self, grace: Duration) {
        self.failures.expect_closing(grace);
        self.workers().for_each(|worker| worker.with(|state| state.endpoint.expect_closing()));
    }

    /// Stays until the packets and acknowledgements of the job's last barrier are out.
    fn linger(&self) {
        let (start, mut wakeups) = (Instant::now(), Wakeups::default());
        loop {
            wakeups.begin(Duration::from_micros(200));
            self.workers().for_each(|worker| _ = worker.prepare_sleep(&mut wakeups));
            let is_sending = self.workers().any(|worker| worker.with(|state| state.is_sending()));
            // A PE that has all that it needs closes, after which nothing sent to it may ever complete.
            let patience = match (!self.awaited_pes().is_empty(), is_sending) {
                // This PE's own packets may not have left yet.
                (true, true) => Duration::from_secs(20),
                // Only their acknowledgement is missing.
                (true, false) => Duration::from_secs(2),
                // Only this PE's acknowledgements are left.
                (false, true) => Duration::from_millis(100),
                (false, false) => return,
            };
            if start.elapsed() > patience {
                return;
            }
            wakeups.sleep();
        }
    }

    unsafe fn close_at_exit(&self) {
        // SAFETY: passed on from our caller.
        self.others().chain([&self.first]).for_each(|worker| unsafe { worker.close_at_exit() });
    }
}
