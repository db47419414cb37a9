//! What a mailbox is, and how inlined code sends to it.

use std::cell::{RefCell, RefMut};
use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::lane::Lane;
use super::link::Wire;
use super::routes::Routes;
use super::sizes::Sizes;
use super::station::{FIRST_THREAD, Station};
use crate::base::error::Routine;
use crate::base::os::thread_pointer;
use crate::collective::Team;
use crate::context::{Context, Signal, SignalOp};
use crate::fatal::fatal;
use crate::peer::counter::Counter;

/// Takes some items, their count, and the member that sent them all.
pub type Handler = Box<dyn FnMut(*const u8, usize, usize)>;

/// For how many mailboxes a thread remembers its lanes.
pub(super) const CACHE_PLACES: usize = 32;

/// C programs hold the layout of the first three fields, as `struct tally_mailbox`. A release that changes them must keep
/// the first at zero, and old programs then call the library.
#[repr(C)]
pub struct Mailbox {
    /// The [`owner_key`] of the thread that may store items in `lanes` without a call, or zero.
    pub(super) owner: AtomicUsize,
    /// One for each member, if there is an owner.
    pub(super) lanes: *const Lane,
    pub(super) n_pes: u32,

    /// The thread pointer of the thread that has `lanes`, or zero. Unlike `owner`, it is set while calls are observed too.
    pub(super) first_thread: AtomicUsize,
    /// Counts the mailboxes that this process has made, from 1.
    pub(super) number: u64,
    /// The same on every member, and different for each mailbox of a team.
    pub(super) identity: u64,
    /// Where threads remember their lanes for it. Live mailboxes share a place only if there are too many.
    pub(super) cache_place: usize,
    /// Of the job that it was made in.
    pub(super) generation: u32,
    pub(super) sizes: Sizes,
    pub(super) routes: Arc<Routes>,
    /// Under the race detector: by member, the [`crate::instrument::mail_stamp`] of the last item that was reported.
    pub(super) stamps: Box<[AtomicU64]>,
    pub(super) team: *const Team,
    /// Keeps a team that a split has made from being freed.
    pub(super) _team_owner: Option<Arc<Team>>,
    /// These two are used only with the dispatcher's lock, and are `None` once the mailbox has ended.
    pub(super) state: RefCell<Option<State>>,
    pub(super) handler: RefCell<Option<Handler>>,
}

const _: () = assert!(
    offset_of!(Mailbox, owner) == 0 && offset_of!(Mailbox, lanes) == 8 && offset_of!(Mailbox, n_pes) == 16
);

// SAFETY: the cells are used only with the dispatcher's lock, and whoever gives a handler allows any thread to run it.
unsafe impl Send for Mailbox {}
// SAFETY: as above.
unsafe impl Sync for Mailbox {}

/// Names the calling thread and the size of an item at once, so that one comparison checks both. Sizes above 64 count as
/// 65, and thread pointers lie further apart than that.
#[inline(always)]
pub(super) fn owner_key(item_bytes: usize) -> usize {
    thread_pointer() + item_bytes.min(65)
}

pub(super) struct State {
    pub station: Station<Context>,
    /// Where the region lies in the mailboxes' space.
    pub offset: usize,
    /// The threads that have sent, each with its sender in the station.
    pub threads: Vec<(usize, usize)>,
    pub handled: u64,
    pub counter: Option<Counter>,
    /// The numbers of the mailboxes in which this one's handler has had to queue buffers.
    pub feeds: Vec<u64>,
    /// The most items that the handler is given at once. It follows how much the handler sends for each.
    pub batch_limit: usize,
    /// The link whose arrivals are handled first in the next pass.
    pub first_link: usize,
    /// The position of the last idle thread's sender, when that was last idle.
    pub idle_position: u64,
}

impl State {
    /// The calling thread's sender, if it has one.
    pub fn own_sender(&self) -> Option<usize> {
        let own = thread_pointer();
        self.threads.iter().find(|(thread, _)| *thread == own).map(|(_, sender)| *sender)
    }

    pub fn add_own_sender(&mut self) -> usize {
        let sender = if self.threads.is_empty() { FIRST_THREAD } else { self.station.add_sender() };
        self.threads.push((thread_pointer(), sender));
        sender
    }
}

impl Wire for Context {
    unsafe fn put(&self, member: usize, dest: *mut u8, data: &[u8], word: *mut u64, value: u64) {
        let signal = Signal { address: word, value, op: SignalOp::Set };
        // SAFETY: the caller's promise.
        unsafe { self.put_signal_nbi("a mailbox", dest, data.as_ptr(), data.len(), signal, member as i32) }
    }
}

impl Mailbox {
    /// The caller holds the dispatcher's lock.
    pub(super) fn state(&self, routine: Routine) -> RefMut<'_, State> {
        RefMut::filter_map(self.state.borrow_mut(), Option::as_mut).unwrap_or_else(|_| {
            fatal(routine, "the mailbox has been destroyed, or its job has been finalized; make a new one")
        })
    }

    /// Call it only while the job that made the mailbox runs, since the predefined teams end with the job.
    pub(super) fn team(&self) -> &Team {
        // SAFETY: the job is running, and a split's team has its owner here.
        unsafe { &*self.team }
    }

    pub fn n_pes(&self) -> usize {
        self.n_pes as usize
    }

    pub fn item_bytes(&self) -> usize {
        self.sizes.item
    }

    /// Stores an item if that needs no lock, and returns whether it did. `tally/inline_mailboxes.h` has the same steps.
    ///
    /// # Safety
    /// The mailbox has not ended, and its items have the size of `T`.
    #[inline(always)]
    pub(crate) unsafe fn try_send<T: Copy>(&self, item: T, pe: usize) -> bool {
        // SAFETY: the owner has a lane for each member, and a lane that is not full has room for an item.
        self.owner.load(Relaxed) == owner_key(size_of::<T>())
            && pe < self.n_pes()
            && unsafe {
                (*self.lanes.add(pe)).push(size_of::<T>(), |dest| dest.cast::<T>().write_unaligned(item))
            }
    }
}
