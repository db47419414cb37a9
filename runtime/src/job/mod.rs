//! The running job as this PE sees it: its configuration, its symmetric memory and its peers.

mod config;
mod device_paths;
mod paths;
#[cfg(test)]
mod scale;
mod start;
mod survey;
mod termination;

use std::sync::Arc;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use crate::base::error::Routine;
use crate::base::language::Language;
use crate::base::settings::Settings;
use crate::bootstrap::{Exchange, Layout};
use crate::fatal::{fatal, fatal_loss};
use crate::memory::{LOCAL_SEGMENTS, Mapping, Memory, Segment};
use crate::peer::Doorbell;
use crate::peer::net::NetPeer;
pub use config::JobConfig;
pub(crate) use device_paths::DeviceNetwork;
pub use paths::Paths;
use termination::Termination;

/// The fields drop in order, so the peers stop before the memory that they write is unmapped.
pub struct Job {
    pub pe: usize,
    pub n_pes: usize,
    pub settings: Settings,
    /// The machine has more PEs than cores for them, so a spinning PE keeps another from running.
    pub oversubscribed: bool,
    /// The number of PEs on the machine for each core that they may use, rounded up.
    pub(crate) pes_per_core: usize,
    pub paths: Paths,
    /// The peer that reaches every PE, if the job has one, and its index in `paths`.
    pub(crate) network: Option<(usize, Arc<NetPeer>)>,
    /// What the fast path may reach with loads and stores, before it looks at `paths`.
    pub mapping: Arc<Mapping>,
    pub(crate) doorbell: Arc<Doorbell>,
    pub(crate) termination: Termination,
    /// Whether the executable's global variables are symmetric.
    pub(crate) has_symmetric_globals: bool,
    /// They are, but neither a mapping nor the path table leads to those of this node's other PEs.
    pub(crate) needs_cross_memory: bool,
    pub(crate) has_one_executable: bool,
    pub memory: Memory,
    /// After start-up the failure detector uses its sockets, so no collective call may be made on it.
    pub(crate) exchange: Exchange,
}

static CURRENT: AtomicPtr<Job> = AtomicPtr::new(std::ptr::null_mut());

/// The running job, if there is one. The reference is valid until the last finalize.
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
    let (init, finalize) = (Language::current().init(), Language::current().finalize());
    fatal(
        routine,
        format_args!("the library is not initialized; call {init} first, and nothing after {finalize}"),
    )
}

pub(crate) fn install(job: Job) -> &'static Job {
    let job: &'static Job = Box::leak(Box::new(job));
    CURRENT.store(std::ptr::from_ref(job).cast_mut(), Release);
    job
}

/// # Safety
/// Nothing uses the job after the box is dropped.
pub(crate) unsafe fn uninstall() -> Option<Box<Job>> {
    let job = CURRENT.swap(std::ptr::null_mut(), AcqRel);
    // SAFETY: it came from `install`'s box.
    (!job.is_null()).then(|| unsafe { Box::from_raw(job) })
}

impl Job {
    #[inline]
    pub fn layout(&self) -> &Layout {
        self.exchange.layout()
    }

    /// Where world PE `pe`'s copy of a symmetric byte is mapped in this process, if it is.
    #[inline]
    pub fn mapped(&self, address: *const u8, pe: usize) -> Option<*mut u8> {
        self.mapping.address(pe, LOCAL_SEGMENTS.locate(address, 1)?)
    }

    /// Whether the PEs of each node map each other's copies of this symmetric object. The same on every PE.
    #[inline]
    pub(crate) fn is_shared(&self, address: *const u8) -> bool {
        let is_shared_in = |segment: Segment| {
            LOCAL_SEGMENTS.offset_in(segment, address, 1).is_some() && self.mapping.is_shared(segment)
        };
        is_shared_in(Segment::Heap) || is_shared_in(Segment::Globals) || is_shared_in(Segment::Device)
    }

    /// Whether a short wait may simply spin on memory: there is no peer to poll, and no profile to time it for.
    pub(crate) fn waits_plainly(&self) -> bool {
        self.paths.asynchronous().is_empty() && self.settings.profile.is_none()
    }

    /// Describes the peer that reaches the heap of `pe`, for messages.
    pub fn describe_path(&self, pe: usize) -> String {
        self.paths.peer_to(pe, Segment::Heap).map_or_else(|| "no path".to_owned(), |peer| peer.describe())
    }

    /// Probes `pe` without waiting. If it stays silent for too long, the progress thread ends the job.
    pub fn check_reachable(&self, pe: usize) {
        self.paths.peer_to(pe, Segment::Control).inspect(|peer| peer.probe(pe));
    }

    /// Ends the job if a peer has lost `pe`.
    pub(crate) fn insist_reachable(&self, routine: Routine, pe: usize) {
        if let Some(cause) = self.paths.peers().iter().find_map(|peer| peer.failure(pe)) {
            fatal_loss(routine, format_args!("PE {pe} cannot be reached: {cause}"));
        }
    }

    /// Call this after freeing a heap block. Its pages may go back to the system, unless an adapter has pinned them.
    #[inline]
    pub fn release(&self, offset: usize, bytes: usize) {
        if !self
            .paths
            .asynchronous()
            .iter()
            .any(|peer| peer.limits().is_some_and(|limits| limits.pins_memory))
        {
            self.memory.release(offset, bytes);
        }
    }
}
