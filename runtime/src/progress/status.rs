//! What this PE is waiting for, kept at the start of its control segment where any PE can read it.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use parking_lot::Mutex;

use crate::base::os::program_threads;
use crate::memory::{self, LOCAL_SEGMENTS, Segment};

const TEXT_BYTES: usize = 472;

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
    /// Always ends with a zero.
    text: [u8; TEXT_BYTES],
}

impl Snapshot {
    /// The routine and what it waits for, such as "shmem_barrier_all for PE 3".
    pub fn text(&self) -> String {
        let text = self.text.split(|&byte| byte == 0).next().unwrap_or_default();
        String::from_utf8_lossy(text).into_owned()
    }
}

/// A wait that has lasted some milliseconds.
struct Entry {
    /// The kernel's ID of the waiting thread.
    thread: i32,
    id: u64,
    text: String,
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
        snapshot.text = [0; TEXT_BYTES];
        snapshot.text[..text.len()].copy_from_slice(text.as_bytes());
    });
}

/// A long wait, known until it is dropped.
pub(crate) struct LongWait {
    id: u64,
    /// What [`program_threads::sleeps_if_all_blocked`] last said.
    sleeps: Option<u64>,
}

impl LongWait {
    pub fn new() -> Self {
        Self { id: new_id(), sleeps: None }
    }

    /// The wait has made progress if `text` or `advances` differs from the last call's.
    pub fn publish(&mut self, text: &str, advances: u64, ends_by_itself: bool) {
        let (id, mut waits) = (self.id, WAITS.lock());
        if !waits.iter().any(|wait| wait.id == id && wait.text == text && wait.advances == advances) {
            let (thread, text) = (program_threads::current(), text.to_owned());
            waits.retain(|wait| wait.id != id);
            waits.push(Entry { thread, id, text, advances, ends_by_itself, changed: Instant::now() });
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
