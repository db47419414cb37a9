//! A context's own queue into the engine, for when its stream keeps meeting other threads there.
//!
//! Threads that take turns for every operation spend their time passing cache lines. With feeds, each takes the engine
//! once for hundreds. A thread that waits empties all feeds, and so does the progress thread.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rtrb::{Consumer, Producer, RingBuffer};

use super::{Core, Engine, EngineGuard, NetPeer};
use crate::peer::counter::{Issuer, PeerCounter};
use crate::peer::{CompletionHandle, Operation};

/// Operations in a row that must find the engine busy before the next goes into the feed.
const COLLISIONS: u32 = 4;
/// The owner tries to empty its feed after every so many entries, and waits for the engine only when it is full.
const BATCH: usize = 256;
const CAPACITY: usize = 4 * BATCH;

enum Entry {
    /// The counter of the operations that follow.
    Counter(Arc<PeerCounter>),
    Operation(usize, Operation),
}

/// The context's end. Only for a context that one thread uses at a time, and for one net peer.
#[derive(Default)]
pub struct Feed {
    collisions: Cell<u32>,
    /// Entries since the queue was last known to be empty.
    queued: Cell<usize>,
    inlet: RefCell<Option<Inlet>>,
}

struct Inlet {
    entries: Producer<Entry>,
    /// The place of its outlet among the engine's.
    key: usize,
    /// The address of the last counter, which the other end keeps alive.
    counter: usize,
}

/// The engine's end.
pub(super) struct Outlet {
    entries: Consumer<Entry>,
    counter: Arc<PeerCounter>,
}

impl Feed {
    /// Whether operations are waiting in it, which later ones must follow.
    #[inline(always)]
    pub(super) fn is_open(&self) -> bool {
        self.queued.get() > 0 && self.is_still_open()
    }

    #[inline]
    fn is_still_open(&self) -> bool {
        if self.inlet.borrow().as_ref().is_none_or(|inlet| inlet.entries.slots() == CAPACITY) {
            self.queued.set(0);
            self.collisions.set(0);
        }
        self.queued.get() > 0
    }

    #[inline(always)]
    pub(super) fn note_free_engine(&self) {
        self.collisions.set(0);
    }

    /// Says whether the engine has been busy often enough to open the feed.
    #[inline]
    pub(super) fn note_busy_engine(&self) -> bool {
        self.collisions.set(self.collisions.get().saturating_add(1));
        self.collisions.get() > COLLISIONS
    }
}

impl NetPeer {
    /// Issues and queues an operation that borrows nothing. Returns a PE for which operations are piling up.
    #[inline(never)]
    pub(super) fn queue(
        &self,
        feed: &Feed,
        pe: usize,
        operation: Operation,
        counter: &Arc<PeerCounter>,
    ) -> Option<usize> {
        counter.issue_as(Issuer::Feed);
        let before: usize = feed.queued.get();
        {
            let mut inlet = feed.inlet.borrow_mut();
            let inlet: &mut Inlet = inlet.get_or_insert_with(|| self.connect(counter));
            let address: usize = Arc::as_ptr(counter).addr();
            let mut push = |entry: Entry| {
                assert!(inlet.entries.push(entry).is_ok(), "a feed is emptied before it is full");
                feed.queued.set(feed.queued.get() + 1);
            };
            if std::mem::replace(&mut inlet.counter, address) != address {
                push(Entry::Counter(counter.clone()));
            }
            push(Entry::Operation(pe, operation));
        }
        let engine: Option<EngineGuard<'_, Engine>> = match feed.queued.get() {
            queued if queued + 2 > CAPACITY => Some(self.core.lock()),
            queued if queued / BATCH > before / BATCH => self.core.try_lock(),
            _ => None,
        };
        let Some(mut engine) = engine else {
            self.core.doorbell.ring_if_armed();
            return None;
        };
        let crowded: Option<usize> = self.core.empty_own_feed(&mut engine, feed);
        self.core.leave_after_post(engine);
        crowded
    }

    #[cold]
    fn connect(&self, counter: &Arc<PeerCounter>) -> Inlet {
        let (entries, outlet) = RingBuffer::new(CAPACITY);
        let outlet = Outlet { entries: outlet, counter: counter.clone() };
        let mut engine: EngineGuard<'_, Engine> = self.core.lock();
        let key: usize = engine.feeds.insert(outlet);
        self.core.leave(engine);
        Inlet { entries, key, counter: Arc::as_ptr(counter).addr() }
    }

    /// Posts what is in the feed, so that a fence or an operation that cannot be queued comes after it.
    #[inline(never)]
    pub(super) fn flush(&self, feed: &Feed) {
        let mut engine: EngineGuard<'_, Engine> = self.core.lock();
        self.core.empty_own_feed(&mut engine, feed);
        self.core.leave_after_post(engine);
    }
}

impl Core {
    fn empty_own_feed(&self, engine: &mut Engine, feed: &Feed) -> Option<usize> {
        feed.queued.set(0);
        self.empty_feed(engine, feed.inlet.borrow().as_ref()?.key)
    }

    #[inline(always)]
    pub(super) fn empty_feeds(&self, engine: &mut Engine) {
        if !engine.feeds.is_empty() {
            self.empty_each_feed(engine);
        }
    }

    #[inline(never)]
    fn empty_each_feed(&self, engine: &mut Engine) {
        for key in 0..engine.feeds.capacity() {
            let Some(outlet) = engine.feeds.get(key) else { continue };
            let is_abandoned: bool = outlet.entries.is_abandoned();
            self.empty_feed(engine, key);
            if is_abandoned {
                engine.feeds.remove(key);
            }
        }
    }

    fn empty_feed(&self, engine: &mut Engine, key: usize) -> Option<usize> {
        let count: usize = engine.feeds[key].entries.slots();
        if count == 0 {
            return None;
        }
        // The owner may have deferred operations before these, since the engine was taken.
        self.post_deferred(engine);
        // The owner fences only when its feed is empty, so this is no older than any of them.
        let epoch: u64 = self.epoch.load(Relaxed);
        let Engine { fabric, protocol, feeds, .. } = engine;
        let Outlet { entries, counter } = &mut feeds[key];
        let mut crowded: Option<usize> = None;
        for entry in entries.read_chunk(count).expect("they have been counted") {
            match entry {
                Entry::Counter(next) => *counter = next,
                Entry::Operation(pe, operation) => {
                    // SAFETY: it has no local buffer.
                    if !unsafe {
                        protocol.post(&mut **fabric, pe, operation, counter, CompletionHandle::ABSENT, epoch)
                    } {
                        crowded = Some(pe);
                    }
                }
            }
        }
        crowded
    }
}

impl Engine {
    pub(super) fn has_queued(&self) -> bool {
        self.feeds.iter().any(|(_, outlet)| !outlet.entries.is_empty())
    }
}
