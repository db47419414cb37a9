//! What the threads of a PE share for logging, and each thread's end of the log.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::callers::Callers;
use super::log::Log;
use super::record::{Extent, Operation, Place, Plain, Record, SiteId, Space};
use super::streak::Streak;
use super::thread_end;
use crate::base::error::Routine;
use crate::base::{interpreter, symbols};
use crate::instrument::{CounterId, ObjectId, RACE_STAMP};
use crate::job::Job;
use crate::memory::{LOCAL_SEGMENTS, MappedSegments, Segment};

/// A thread's number is given to a new thread only once this many are in use or wait for that. The new thread counts as
/// ordered after the old one.
const FRESH_THREADS: u32 = 64;

/// Set if the program was built with `oshcc --races`. It logs the calling thread's loads and stores that have not been
/// logged yet. Unless it is told to forget them, repeats of those are not logged again.
pub(super) static FLUSH_ACCESSES: OnceLock<extern "C" fn(forget: bool)> = OnceLock::new();

static CURRENT: Mutex<Option<Arc<Recorder>>> = Mutex::new(None);
/// Changes whenever [`CURRENT`] does, and is odd while there is a recorder.
static GENERATION: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// A thread-local with a destructor would be gone before the exit handlers run, and with it a PE's last accesses.
    static THREAD: ManuallyDrop<RefCell<Option<ThreadLog>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

fn drop_own_log() {
    THREAD.with(|thread| {
        let mut thread = thread.borrow_mut();
        *thread = None;
        // The borrow stays, so that freeing memory from now on starts no new log.
        std::mem::forget(thread);
    });
}

pub(super) struct Recorder {
    pub log: Log,
    pub pe: usize,
    pub n_pes: usize,
    /// The other PEs whose memory is mapped here.
    neighbours: Vec<(usize, MappedSegments)>,
    sites: Mutex<HashMap<(Routine, String), SiteId>>,
    /// How many threads' numbers there are, and those whose threads have ended.
    numbers: Mutex<(u32, VecDeque<u32>)>,
}

impl Recorder {
    pub fn install(job: &'static Job) {
        let mapped = job.mapping.segments().iter().copied().enumerate();
        let neighbours = mapped.filter(|&(pe, _)| pe != job.pe && job.mapping.maps(pe)).collect();
        let (sites, numbers) = Default::default();
        let recorder = Self { log: Log::open(job), pe: job.pe, n_pes: job.n_pes, neighbours, sites, numbers };
        *CURRENT.lock() = Some(Arc::new(recorder));
        GENERATION.fetch_add(1, Release);
    }

    pub fn uninstall() -> Option<Arc<Self>> {
        CURRENT.lock().take().inspect(|_| _ = GENERATION.fetch_add(1, Release))
    }

    pub fn is_installed() -> bool {
        GENERATION.load(Acquire) % 2 == 1
    }

    /// Without `oshcc --races`, nothing shows how threads synchronise, so they all count as one.
    fn take_number(&self) -> u32 {
        let (count, ended) = &mut *self.numbers.lock();
        if FLUSH_ACCESSES.get().is_none() {
            return 0;
        }
        ended
            .pop_front_if(|_| *count >= FRESH_THREADS)
            .unwrap_or_else(|| std::mem::replace(count, *count + 1))
    }

    fn define_site(&self, thread: u32, routine: Routine, line: &str) -> SiteId {
        let mut sites = self.sites.lock();
        let next = sites.len() as SiteId;
        *sites.entry((routine, line.to_owned())).or_insert_with(|| {
            let mut record = Vec::new();
            Record::Site { routine, line }.append_to(&mut record);
            self.log.append(thread, &record);
            next
        })
    }

    /// Whose memory an address of this process is. `None` for the runtime's own.
    pub fn locate(&self, address: usize) -> Option<Place> {
        if let Some(at) = LOCAL_SEGMENTS.locate(std::ptr::without_provenance(address), 1) {
            return Place::symmetric(self.pe, at);
        }
        let in_neighbour = |&(pe, mapped): &(usize, MappedSegments)| {
            [(Space::Heap, Segment::Heap, mapped.heap), (Space::Globals, Segment::Globals, mapped.globals)]
                .into_iter()
                .map(|(space, segment, start)| (space, segment, start, address.wrapping_sub(start.addr())))
                .find(|&(_, segment, start, offset)| {
                    !start.is_null() && offset < LOCAL_SEGMENTS.bytes(segment)
                })
                .map(|(space, _, _, offset)| Place { pe: pe as u32, space, offset })
        };
        Some(self.neighbours.iter().find_map(in_neighbour).unwrap_or(self.private(address)))
    }

    pub fn private(&self, address: usize) -> Place {
        Place { pe: self.pe as u32, space: Space::Private, offset: address }
    }
}

/// What a thread has to remember from one event of a call to a later one.
#[derive(Default)]
pub(super) struct CallState {
    /// The buffers of the collective that is beginning.
    pub source: Option<Extent>,
    pub dest: Option<Extent>,
    pub sizes: Option<Extent>,
    pub has_unused_source: bool,
    /// The context and the bound counter of the operation that is being armed.
    pub arming: Option<(ObjectId, Option<CounterId>)>,
    /// The word and the width of the blocking atomic whose result is on its way.
    pub fetching: Option<(Place, usize)>,
    /// The same for non-blocking atomics.
    pub later_fetches: FxHashSet<(Place, usize)>,
    /// The PEs to which the quiet that is beginning is restricted, if it is.
    pub quieted_pes: Vec<u32>,
    /// By PE, how much had been logged when the last item was sent there.
    pub mailed: Vec<u64>,
}

pub(super) struct ThreadLog {
    pub recorder: Arc<Recorder>,
    generation: u32,
    number: u32,
    /// Records that have not been appended to the PE's log.
    pending: Vec<u8>,
    /// The memory of the last of those and its position there, if it is a load.
    last_load: Option<((Place, usize), usize)>,
    /// Rises whenever the thread has done something that a release would publish. No two threads have the same count.
    pub records: u64,
    callers: Callers,
    /// By the return address of the hook.
    plain_sites: FxHashMap<usize, SiteId>,
    /// By the routine and the line of an interpreted program.
    interpreted_sites: FxHashMap<(Routine, String), SiteId>,
    pub call: CallState,
    pub streak: Streak,
}

impl ThreadLog {
    /// Runs `work` on the calling thread's log. It does not if there is no recorder, or if the thread is logging already,
    /// as when a signal handler has interrupted that.
    pub fn with<R>(work: impl FnOnce(&mut Self) -> R) -> Option<R> {
        let generation = Some(GENERATION.load(Acquire)).filter(|generation| generation % 2 == 1)?;
        THREAD.with(|thread| {
            let mut thread = thread.try_borrow_mut().ok()?;
            if thread.as_ref().is_none_or(|thread| thread.generation != generation) {
                *thread = CURRENT.lock().clone().map(|recorder| Self::new(recorder, generation));
            }
            thread.as_mut().map(work)
        })
    }

    #[cold]
    fn new(recorder: Arc<Recorder>, generation: u32) -> Self {
        static THREADS: AtomicU64 = AtomicU64::new(0);
        thread_end::run_last(drop_own_log);
        let (pending, callers, plain_sites, interpreted_sites, call, streak) = Default::default();
        Self {
            number: recorder.take_number(),
            recorder,
            generation,
            pending,
            last_load: None,
            records: (THREADS.fetch_add(1, Relaxed) << 40) + 1,
            callers,
            plain_sites,
            interpreted_sites,
            call,
            streak,
        }
    }

    /// Changes whenever a release by this thread would publish something new. Without `oshcc --races` all threads count
    /// as one, so what any of them has logged is news.
    pub fn news(&self) -> u64 {
        if FLUSH_ACCESSES.get().is_some() { self.records } else { RACE_STAMP.load(Relaxed) }
    }

    #[inline(always)]
    pub fn push(&mut self, record: Record<'_>) {
        record.append_to(&mut self.pending);
        (self.records, self.last_load) = (self.records + 1, None);
    }

    /// A store takes the place of a load of the same bytes just before it, since it races with all that the load does.
    #[inline(always)]
    pub fn push_plain(&mut self, access: Plain) {
        let memory = (access.start, access.bytes);
        if let Some((_, position)) = self.last_load.filter(|&(loaded, _)| access.is_write && loaded == memory)
        {
            self.pending.truncate(position);
        }
        let position = self.pending.len();
        self.push(Record::Plain(access));
        self.last_load = (!access.is_write).then_some((memory, position));
        self.streak.accesses += 1;
    }

    /// Logs a get of which only the local buffer matters. Those into adjacent buffers become one record.
    pub fn log_receipt(&mut self, operation: &Operation) {
        self.commit();
        self.records += 1;
        if !self.recorder.log.append_receipt(self.number, operation) {
            self.recorder.log.flush();
        }
    }

    /// Puts the following records behind all that any PE has logged by now.
    pub fn push_ticket(&mut self) {
        self.push(Record::Ticket(self.recorder.log.draw_ticket()));
    }

    pub fn pending_bytes(&self) -> usize {
        self.pending.len()
    }

    /// Appends the records to the PE's log, and says whether PE 0 can see them.
    pub fn commit_without_waiting(&mut self) -> bool {
        let is_visible = self.pending.is_empty() || self.recorder.log.append(self.number, &self.pending);
        self.pending.clear();
        self.last_load = None;
        is_visible
    }

    pub fn commit(&mut self) {
        if !self.commit_without_waiting() {
            self.recorder.log.flush();
        }
    }

    /// The line from which the program has called this routine.
    pub fn call_site(&mut self, routine: Routine) -> SiteId {
        if let Some(line) = interpreter::source_line() {
            let define = |(_, line): &(_, String)| self.recorder.define_site(self.number, routine, line);
            return *self.interpreted_sites.entry((routine, line)).or_insert_with_key(define);
        }
        self.callers.site(routine, &mut |line| self.recorder.define_site(self.number, routine, line))
    }

    /// The line to which a hook returns. `routine` is empty for a load or a store.
    #[inline(always)]
    pub fn hook_site(&mut self, routine: Routine, return_address: usize) -> SiteId {
        let known = self.plain_sites.get(&return_address).copied();
        known.unwrap_or_else(|| self.define_hook_site(routine, return_address))
    }

    #[cold]
    fn define_hook_site(&mut self, routine: Routine, return_address: usize) -> SiteId {
        let site = self.recorder.define_site(self.number, routine, &symbols::describe_code(return_address));
        self.plain_sites.insert(return_address, site);
        site
    }
}

impl Drop for ThreadLog {
    fn drop(&mut self) {
        self.commit_without_waiting();
        if FLUSH_ACCESSES.get().is_some() {
            self.recorder.numbers.lock().1.push_back(self.number);
        }
    }
}

/// Call this outside [`ThreadLog::with`], before logging anything that changes what the thread is ordered with.
pub(super) fn flush_accesses(forget: bool) {
    FLUSH_ACCESSES.get().inspect(|flush| flush(forget));
}
