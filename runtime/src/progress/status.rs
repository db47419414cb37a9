//! What this PE is waiting for, kept at the start of its control segment where any PE can read it.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use parking_lot::Mutex;

use crate::base::os::program_threads;
use crate::base::symbols;
use crate::memory::{self, LOCAL_SEGMENTS, Segment, SymmetricAddress};

const TEXT_BYTES: usize = 472;
const CALLERS: usize = 24;

/// What a wait is for, where only the PE that makes the report can say more of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    Word(SymmetricAddress),
    /// A non-blocking collective. The fields are those of its `CollectiveId`.
    Collective {
        team: (usize, usize),
        number: u64,
    },
}

thread_local! {
    static SUBJECT: Cell<Option<Subject>> = const { Cell::new(None) };
}

/// Call this while describing a wait.
pub(crate) fn set_subject(subject: Subject) {
    SUBJECT.set(Some(subject));
}

/// [`set_subject`], for a wait on a word of this PE.
pub(crate) fn set_awaited_word<T>(word: *const T) {
    SUBJECT.set(LOCAL_SEGMENTS.locate(word.cast(), 1).map(Subject::Word));
}

/// One PE's state. Read while it changes, it may mix two states.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Snapshot {
    /// The barriers and syncs of the whole world that the PE has entered.
    pub world_syncs: u64,
    /// Changes whenever a wait that has lasted some milliseconds begins, ends or makes progress; 0 without one.
    pub wait_id: u64,
    /// Non-zero once the PE has left `main` without finalizing.
    pub departed: u64,
    /// Non-zero if some wait needs no other PE's program: it is for a transfer, or has a time limit.
    pub ends_by_itself: u64,
    /// Non-zero if no thread outside a wait can act. Known only once another PE has set [`inquiry`].
    pub others_are_blocked: u64,
    /// A [`Subject`]. The first word is 0 for none, 1 for a word and 2 for a collective.
    subject: [u64; 4],
    /// The waiting thread's return addresses in the executable, as distances below its globals, and then zeros.
    callers: [u32; CALLERS],
    /// Always ends with a zero.
    text: [u8; TEXT_BYTES],
}

impl Snapshot {
    /// The routine and what it waits for, such as "shmem_barrier_all for PE 3".
    pub fn text(&self) -> String {
        let text = self.text.split(|&byte| byte == 0).next().unwrap_or_default();
        String::from_utf8_lossy(text).into_owned()
    }

    pub(crate) fn subject(&self) -> Option<Subject> {
        let [kind, first, second, _] = self.subject.map(|word| word as usize);
        match kind {
            1 => Some(Subject::Word(SymmetricAddress { segment: Segment::numbered(first), offset: second })),
            2 => Some(Subject::Collective { team: (first, second), number: self.subject[3] }),
            _ => None,
        }
    }

    /// The return addresses that the waiting thread would have in this process.
    pub(crate) fn callers(&self) -> Vec<usize> {
        let globals = LOCAL_SEGMENTS.start(Segment::Globals).addr();
        self.callers
            .iter()
            .take_while(|&&distance| distance > 0)
            .map(|&distance| globals - distance as usize)
            .collect()
    }
}

fn encode(subject: Option<Subject>) -> [u64; 4] {
    match subject {
        None => [0; 4],
        Some(Subject::Word(at)) => [1, at.segment as u64, at.offset as u64, 0],
        Some(Subject::Collective { team, number }) => [2, team.0 as u64, team.1 as u64, number],
    }
}

/// Resolving these takes milliseconds and megabytes, so that is left to the PE that makes a report.
fn own_callers() -> [u32; CALLERS] {
    // SAFETY: the call only reads the process's auxiliary vector.
    let headers = unsafe { libc::getauxval(libc::AT_PHDR) } as usize;
    let code = headers..LOCAL_SEGMENTS.start(Segment::Globals).addr();
    let mut addresses = symbols::return_addresses().into_iter().filter(|address| code.contains(address));
    [(); CALLERS].map(|()| addresses.next().map_or(0, |address| (code.end - address) as u32))
}

/// A wait that has lasted some milliseconds.
struct Entry {
    /// The kernel's ID of the waiting thread.
    thread: i32,
    id: u64,
    text: String,
    subject: Option<Subject>,
    callers: [u32; CALLERS],
    /// Background work, as a count that changes when it advances.
    advances: u64,
    ends_by_itself: bool,
    /// A wait whose text changes is getting somewhere.
    changed: Instant,
}

/// The long waits of all threads, ordered by `changed`. Its lock also guards the writing of the snapshot.
static WAITS: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

/// This PE's snapshot, at a symmetric address.
#[inline(always)]
pub(crate) fn block() -> *mut Snapshot {
    LOCAL_SEGMENTS.start(Segment::Control).cast()
}

/// On PE 0, the number of PEs that have wanted to report a hang.
pub(crate) fn reporters() -> *mut u32 {
    block().wrapping_add(1).cast()
}

/// A PE that has departed sets this word, to learn whether this PE's other threads can end its waits.
pub(crate) fn inquiry() -> *mut u32 {
    reporters().wrapping_add(1)
}

/// The word through which PEs ask each other for the profile of a job that ends early.
pub(crate) fn rescue() -> *mut u32 {
    inquiry().wrapping_add(1)
}

/// The caller holds the lock of `WAITS`.
fn update(change: impl FnOnce(&mut Snapshot)) {
    if !block().is_null() {
        // SAFETY: the block is mapped, and any bytes make a snapshot.
        unsafe {
            let mut snapshot = memory::load(block().cast());
            change(&mut snapshot);
            // The count of syncs is another thread's to write.
            let rest = &bytemuck::bytes_of(&snapshot)[8..];
            memory::copy(block().cast::<u8>().add(8), rest.as_ptr(), rest.len());
        }
    }
}

/// Call on entering a barrier or sync of the whole world, which one thread does at a time.
#[inline(always)]
pub fn count_world_sync() {
    // SAFETY: the block's first word, which is mapped while there is a world.
    unsafe { memory::store(block().cast(), world_syncs() + 1) };
}

/// Call only while the job runs.
#[inline(always)]
pub fn world_syncs() -> u64 {
    // SAFETY: as above.
    unsafe { memory::load(block().cast()) }
}

pub fn publish_departure() {
    let _writer = WAITS.lock();
    update(|snapshot| snapshot.departed = 1);
}

/// The longest time for which any thread's wait has made no progress.
pub fn longest_stall() -> Duration {
    WAITS.lock().first().map_or(Duration::ZERO, |wait| wait.changed.elapsed())
}

/// The description of that wait, and the same time.
pub(crate) fn longest_wait() -> Option<(String, Duration)> {
    WAITS.lock().first().map(|wait| (wait.text.clone(), wait.changed.elapsed()))
}

fn new_id() -> u64 {
    static LAST_ID: AtomicU64 = AtomicU64::new(0);
    LAST_ID.fetch_add(1, Relaxed) + 1
}

/// Shows the wait that has stalled longest.
fn show(waits: &[Entry]) {
    let text = waits.first().map_or("", |wait| &wait.text[..wait.text.floor_char_boundary(TEXT_BYTES - 1)]);
    update(|snapshot| {
        snapshot.wait_id = if waits.is_empty() { 0 } else { new_id() };
        snapshot.ends_by_itself = waits.iter().any(|wait| wait.ends_by_itself).into();
        snapshot.others_are_blocked = 0;
        snapshot.subject = encode(waits.first().and_then(|wait| wait.subject));
        snapshot.callers = waits.first().map_or([0; CALLERS], |wait| wait.callers);
        snapshot.text = [0; TEXT_BYTES];
        snapshot.text[..text.len()].copy_from_slice(text.as_bytes());
    });
}

/// A long wait, known until it is dropped.
pub(crate) struct LongWait {
    id: u64,
    /// What [`program_threads::sleeps_if_all_blocked`] last said.
    sleeps: Option<u64>,
    callers: [u32; CALLERS],
}

impl LongWait {
    pub fn new() -> Self {
        Self { id: new_id(), sleeps: None, callers: own_callers() }
    }

    /// The wait has made progress if `text` or `advances` differs from the last call's.
    pub fn publish(&mut self, text: &str, advances: u64, ends_by_itself: bool) {
        let (id, callers, subject, mut waits) = (self.id, self.callers, SUBJECT.take(), WAITS.lock());
        if !waits.iter().any(|wait| wait.id == id && wait.text == text && wait.advances == advances) {
            let (thread, text) = (program_threads::current(), text.to_owned());
            waits.retain(|wait| wait.id != id);
            waits.push(Entry {
                thread,
                id,
                text,
                subject,
                callers,
                advances,
                ends_by_itself,
                changed: Instant::now(),
            });
            return show(&waits);
        }
        // SAFETY: a word of the control segment, which is mapped while a wait lasts.
        if waits[0].id == id && unsafe { memory::load::<u32>(inquiry().cast()) } != 0 {
            let waiting: BTreeSet<i32> = waits.iter().map(|wait| wait.thread).collect();
            let before =
                std::mem::replace(&mut self.sleeps, program_threads::sleeps_if_all_blocked(&waiting));
            update(|snapshot| {
                // A kernel or a stream may yet end a wait, and nothing shows whether one is running.
                let is_blocked = before.is_some() && before == self.sleeps && !memory::device::is_in_use();
                snapshot.others_are_blocked = is_blocked.into()
            });
        }
    }
}

impl Drop for LongWait {
    fn drop(&mut self) {
        let mut waits = WAITS.lock();
        waits.retain(|wait| wait.id != self.id);
        show(&waits);
    }
}
