//! The running job as this PE sees it: its segments and its peers.

mod start;
mod survey;

use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::time::Duration;

use crate::base::error::Routine;
use crate::base::settings::Settings;
use crate::bootstrap::{Exchange, Layout};
use crate::fatal::{fatal, fatal_loss};
use crate::memory::{LOCAL_SEGMENTS, Memory, Segment};
use crate::peer::ShmPeer;
use crate::peer::net::NetPeer;

/// Fields drop in order: the networks stop before the memory that they write goes.
pub struct Job {
    pub pe: usize,
    pub n_pes: usize,
    pub settings: Settings,
    /// The machine has more PEs than cores for them, so a spinning PE keeps another from running.
    pub oversubscribed: bool,
    /// The machine's PEs for each core that they may use, rounded up.
    pub(crate) pes_per_core: usize,
    pub(crate) shm: ShmPeer,
    remote_net: Option<NetPeer>,
    /// Carries what cannot be mapped within a node.
    local_net: Option<NetPeer>,
    maps_globals: bool,
    /// Every 64-bit atomic goes through the target's adapter, on-node ones too.
    pub(crate) loops_atomics_back: bool,
    pub memory: Memory,
    /// After start-up its sockets are the watcher's, and it serves no collective call.
    pub(crate) exchange: Exchange,
}

static CURRENT: AtomicPtr<Job> = AtomicPtr::new(std::ptr::null_mut());

/// The job, valid until the last finalize.
#[inline]
pub fn try_current() -> Option<&'static Job> {
    // SAFETY: the job is freed only by finalize, after which no call may be in progress.
    unsafe { CURRENT.load(Acquire).as_ref() }
}

#[inline]
pub fn current(routine: Routine) -> &'static Job {
    try_current().unwrap_or_else(|| not_running(routine))
}

#[cold]
#[inline(never)]
pub(crate) fn not_running(routine: Routine) -> ! {
    fatal(routine, "the library is not initialized; call shmem_init first, and nothing after shmem_finalize")
}

pub(crate) fn install(job: Job) -> &'static Job {
    let job: &'static Job = Box::leak(Box::new(job));
    CURRENT.store(std::ptr::from_ref(job).cast_mut(), Release);
    job
}

/// # Safety
/// Nothing uses the job after the box is dropped.
pub(crate) unsafe fn uninstall() -> Option<Box<Job>> {
    let job: *mut Job = CURRENT.swap(std::ptr::null_mut(), AcqRel);
    // SAFETY: it came from `install`'s box.
    (!job.is_null()).then(|| unsafe { Box::from_raw(job) })
}

impl Job {
    #[inline]
    pub fn layout(&self) -> &Layout {
        self.exchange.layout()
    }

    /// The load and store address on world PE `pe` of a byte of the heap, the globals or the scratch.
    #[inline]
    pub fn mapped(&self, address: *const u8, pe: usize) -> Option<*mut u8> {
        self.shm.address(pe, LOCAL_SEGMENTS.locate(address, 1)?)
    }

    /// Whether the heap and the scratch of `pe` are mapped here.
    #[inline]
    pub fn maps(&self, pe: usize) -> bool {
        self.shm.routes().get(pe).is_some_and(|route| !route.heap.is_null())
    }

    /// Whether PEs that map each other's heaps map each other's copies of this symmetric object. The same on every PE.
    #[inline]
    pub(crate) fn is_shared(&self, address: *const u8) -> bool {
        let lies_in = |segment: Segment| LOCAL_SEGMENTS.offset_in(segment, address, 1).is_some();
        lies_in(Segment::Heap) || (self.maps_globals && lies_in(Segment::Globals))
    }

    /// Whether one PE may be reached both by mapping and through a network.
    pub(crate) fn has_split_paths(&self) -> bool {
        !self.maps_globals || self.loops_atomics_back
    }

    #[inline]
    pub fn nets(&self) -> impl Iterator<Item = &NetPeer> {
        self.remote_net.iter().chain(&self.local_net)
    }

    /// Whether a short wait has no network to poll and need not be timed.
    pub(crate) fn waits_plainly(&self) -> bool {
        self.nets().next().is_none() && self.settings.profile.is_none()
    }

    /// The net peer that reaches `pe`.
    #[inline]
    pub fn net_to(&self, pe: usize) -> Option<&NetPeer> {
        match &self.local_net {
            Some(local) if self.layout().node_of(pe) == self.layout().node_of(self.pe) => Some(local),
            _ => self.remote_net.as_ref(),
        }
    }

    /// How `pe` is reached, for people.
    pub fn describe_path(&self, pe: usize) -> String {
        self.net_to(pe)
            .filter(|_| !self.maps(pe))
            .map_or_else(|| "shared memory".to_owned(), |net| net.description.clone())
    }

    /// The net peer whose adapter does atomics, if any does.
    pub(crate) fn adapter(&self) -> Option<&NetPeer> {
        self.remote_net.as_ref()
    }

    /// Sleeps for `limit` at most, waking for the network if there is one. Returns whether it had work.
    pub(crate) fn doze(&self, limit: Duration) -> bool {
        self.nets().next().map(|net| net.doze(limit)).unwrap_or_else(|| {
            std::thread::sleep(limit);
            false
        })
    }

    /// Ends the job, later and from another thread, if `pe` stays silent for too long.
    pub fn check_reachable(&self, pe: usize) {
        if let Some(net) = self.net_to(pe).filter(|_| !self.maps(pe)) {
            net.ping(pe);
        }
    }

    /// Ends the job if the network has lost `pe`.
    pub(crate) fn insist_reachable(&self, routine: Routine, pe: usize) {
        if let Some(cause) = self.nets().find_map(|net| net.failure(pe)) {
            fatal_loss(routine, format_args!("PE {pe} cannot be reached: {cause}"));
        }
    }

    /// Tells the job that a heap block has been freed.
    #[inline]
    pub fn release(&self, offset: usize, bytes: usize) {
        if self.nets().all(|net| !net.limits.pins_memory) {
            self.memory.release(offset, bytes);
        }
    }
}
