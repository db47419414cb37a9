//! What this PE is waiting for, kept at the start of its control segment where any PE can read it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use parking_lot::Mutex;

use crate::memory::{self, OWN, Segment};

const TEXT_BYTES: usize = 480;

/// One PE's state. Read while it changes, it may mix two states.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Snapshot {
    /// The barriers and syncs of the whole world that the PE has entered.
    pub world_syncs: u64,
    /// Differs for each wait that has lasted some milliseconds; 0 outside such a wait.
    pub wait_id: u64,
    /// How long that wait has lasted.
    pub waited_ms: u64,
    /// Non-zero once the PE has left `main` without finalizing.
    pub departed: u64,
    /// Non-zero if the wait needs no other PE's program: it is for a transfer, or has a time limit.
    pub ends_by_itself: u64,
    /// Always ends with a zero.
    text: [u8; TEXT_BYTES],
}

impl Snapshot {
    /// The routine and what it waits for, such as "shmem_barrier_all for PE 3".
    pub fn text(&self) -> String {
        let text: &[u8] = self.text.split(|&byte| byte == 0).next().unwrap_or_default();
        String::from_utf8_lossy(text).into_owned()
    }
}

static WRITER: Mutex<()> = Mutex::new(());

/// This PE's snapshot, at a symmetric address.
#[inline(always)]
pub(crate) fn block() -> *mut Snapshot {
    OWN.start(Segment::Control).cast()
}

/// On PE 0, the number of PEs that have wanted to report a hang.
pub(crate) fn reporters() -> *mut u32 {
    block().wrapping_add(1).cast()
}

fn update(change: impl FnOnce(&mut Snapshot)) {
    let _writer = WRITER.lock();
    if !block().is_null() {
        // SAFETY: the block is mapped, and any bytes make a snapshot.
        unsafe {
            let mut snapshot: Snapshot = memory::load(block().cast());
            change(&mut snapshot);
            // The count of syncs is another thread's to write.
            let rest: &[u8] = &bytemuck::bytes_of(&snapshot)[8..];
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
    update(|snapshot| snapshot.departed = 1);
}

/// A long wait, shown until it is dropped. Of several threads' waits, the last to publish shows.
pub(crate) struct LongWait(u64);

impl LongWait {
    pub fn new() -> Self {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        Self(LAST_ID.fetch_add(1, Relaxed) + 1)
    }

    pub fn publish(&self, text: &str, waited: Duration, ends_by_itself: bool) {
        let text: &[u8] = &text.as_bytes()[..text.floor_char_boundary(TEXT_BYTES - 1)];
        update(|snapshot| {
            (snapshot.wait_id, snapshot.waited_ms, snapshot.text) =
                (self.0, waited.as_millis() as u64, [0; TEXT_BYTES]);
            snapshot.ends_by_itself = ends_by_itself.into();
            snapshot.text[..text.len()].copy_from_slice(text);
        });
    }
}

impl Drop for LongWait {
    fn drop(&mut self) {
        update(|snapshot| {
            if snapshot.wait_id == self.0 {
                snapshot.wait_id = 0;
            }
        });
    }
}
