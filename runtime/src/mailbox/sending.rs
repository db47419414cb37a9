//! The local calls on a mailbox: send, poll and flush.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::definition::{CACHE_PLACES, Mailbox, State, owner_key};
use super::dispatcher::{self, is_overdrawn};
use super::lane::{Lane, copy_record};
use super::routes::Hop;
use super::station::FIRST_THREAD;
use crate::base::error::Routine;
use crate::base::os::thread_pointer;
use crate::context;
use crate::fatal::fatal;
use crate::instrument::{self, ProgramEvent};
use crate::peer::counter::Counter;
use crate::progress::wait;

/// The lanes of a thread in the mailbox with this number.
type KnownLanes = Option<(u64, Arc<[Lane]>)>;

thread_local! {
    /// Spares a thread the lock for the mailboxes that it has used last.
    static KNOWN: RefCell<[KnownLanes; CACHE_PLACES]> = const { RefCell::new([const { None }; _]) };
}

impl Mailbox {
    /// Sends `count` items to member `pe`. Outside a handler this may run handlers, and wait until there is room.
    ///
    /// # Safety
    /// `items` is readable for `count` items.
    #[inline]
    pub unsafe fn send(&self, routine: Routine, items: *const u8, count: usize, pe: i64) {
        let Some(target) = usize::try_from(pe).ok().filter(|&pe| pe < self.n_pes()) else {
            self.no_such_member(routine, pe)
        };
        // SAFETY: the caller's promise.
        unsafe {
            if instrument::is_on() {
                self.send_observed(routine, items, count, target)
            } else {
                self.store_all(routine, items, count, target)
            }
        }
    }

    #[inline(never)]
    unsafe fn send_observed(&self, routine: Routine, items: *const u8, count: usize, target: usize) {
        let stamp = instrument::mail_stamp().filter(|_| count > 0 && target < self.stamps.len());
        let is_repeat = stamp.is_some_and(|stamp| self.stamps[target].load(Acquire) == stamp);
        // SAFETY: passed on from our caller.
        unsafe {
            let stored = if is_repeat { self.store_without_lock(items, count, target) } else { 0 };
            if !is_repeat || stored < count {
                let rest = items.wrapping_add(stored * self.sizes.item);
                self.report_and_store(routine, rest, count - stored, target, stamp)
            }
        }
    }

    #[cold]
    #[inline(never)]
    unsafe fn report_and_store(
        &self,
        routine: Routine,
        items: *const u8,
        count: usize,
        target: usize,
        stamp: Option<u64>,
    ) {
        let _call = instrument::enter_with(routine, |call| {
            // The team of an earlier job is gone, and storing then ends this one with the cause.
            if count > 0 && self.generation == context::generation() {
                let pe = self.team().members().world_pe(target);
                let takes_net = !self.team().job.mapping.maps(pe);
                call.emit(ProgramEvent::Mailed { pe, bytes: count * self.sizes.item, takes_net });
            }
        });
        stamp.inspect(|&stamp| self.stamps[target].store(stamp, Release));
        // SAFETY: passed on from our caller.
        unsafe { self.store_all(routine, items, count, target) }
    }

    #[inline(always)]
    unsafe fn store_all(&self, routine: Routine, items: *const u8, count: usize, target: usize) {
        // SAFETY: passed on from our caller.
        unsafe {
            let stored = self.store_without_lock(items, count, target);
            if stored < count {
                self.send_rest(routine, items.add(stored * self.sizes.item), count - stored, target);
            }
        }
    }

    #[cold]
    fn no_such_member(&self, routine: Routine, pe: i64) -> ! {
        let last = self.n_pes() - 1;
        fatal(
            routine,
            format_args!(
                "PE {pe} is out of range; the members of the mailbox's team are numbered 0 to {last}"
            ),
        )
    }

    /// Returns how many items the calling thread's lane had room for.
    #[inline(always)]
    unsafe fn store_without_lock(&self, items: *const u8, count: usize, target: usize) -> usize {
        let bytes = self.sizes.item;
        // SAFETY: the first thread has a lane for each member, with room for an item unless it is full. The caller
        // vouches for the items.
        unsafe {
            if count == 1 && self.first_thread.load(Relaxed) == thread_pointer() {
                (*self.lanes.add(target)).push(bytes, |dest| copy_record(dest, items, bytes)).into()
            } else {
                self.fill_known_lane(items, count, target)
            }
        }
    }

    #[inline(never)]
    unsafe fn fill_known_lane(&self, items: *const u8, count: usize, target: usize) -> usize {
        let address = [self.routes.me as u32, target as u32];
        let link = self.routes.link(Hop::First, target);
        let fill = |known: &RefCell<[KnownLanes; CACHE_PLACES]>| match &known.borrow()[self.cache_place] {
            // SAFETY: the lanes are this thread's, and are closed when the mailbox ends. The caller vouches for the items.
            Some((number, lanes)) if *number == self.number => unsafe {
                lanes[link].fill(&self.sizes, address, items, count)
            },
            _ => 0,
        };
        KNOWN.try_with(fill).unwrap_or(0)
    }

    #[inline(never)]
    unsafe fn send_rest(&self, routine: Routine, mut items: *const u8, mut count: usize, target: usize) {
        let (sender, link) = (self.own_sender(routine), self.routes.link(Hop::First, target));
        while count > 0 {
            let dispatcher = dispatcher::lock();
            let mut state = self.state(routine);
            let before = state.station.sent();
            // The items are stored before any handler runs, because a handler may reuse their memory.
            // SAFETY: the sender is this thread's, and our caller vouches for the items.
            let stored = unsafe { state.station.store(sender, target, items, count) };
            (items, count) = (items.wrapping_add(stored * self.sizes.item), count - stored);
            let (has_sent, queued) = (state.station.sent() != before, state.station.queued());
            drop(state);
            match dispatcher.running.get() {
                Some((running, _)) if queued > 0 => self.note_queued_by_handler(routine, running),
                None if has_sent || queued > 0 => {
                    drop(dispatcher);
                    self.await_room(routine, link);
                }
                _ => {}
            }
        }
    }

    /// The calling thread's sender. The first call makes it.
    fn own_sender(&self, routine: Routine) -> usize {
        let _dispatcher = dispatcher::lock();
        let mut state = self.state(routine);
        let sender = state.own_sender().unwrap_or_else(|| state.add_own_sender());
        if sender == FIRST_THREAD && !self.sizes.is_routed() {
            self.first_thread.store(thread_pointer(), Relaxed);
            if !instrument::is_on() {
                self.owner.store(owner_key(self.sizes.item), Relaxed);
            }
        }
        let lanes = Some((self.number, state.station.lanes(sender).clone()));
        // A thread that is ending has no such cache any more, and takes the lock for each item.
        let _ = KNOWN.try_with(|known| known.borrow_mut()[self.cache_place] = lanes);
        sender
    }

    fn note_queued_by_handler(&self, routine: Routine, running: u64) {
        let dispatcher = dispatcher::lock();
        for feeder in dispatcher.mailboxes.borrow().iter().filter(|other| other.number == running) {
            let feeds = &mut feeder.state(routine).feeds;
            if !feeds.contains(&self.number) {
                feeds.push(self.number);
            }
        }
        dispatcher.enforce_limit(
            routine,
            "handlers send faster than their items are handled; send fewer from one handler call",
        );
    }

    /// Serves once, and then until nothing is queued for this link and little for the others.
    fn await_room(&self, routine: Routine, link: usize) {
        dispatcher::serve(false);
        self.await_links(routine, |index, state| {
            let queued = state.station.queued();
            index == link || is_overdrawn(self, queued)
        });
    }

    /// Serves for as long as `is_awaited` holds for any link. It is asked only of links with a queue.
    fn await_links(&self, routine: Routine, is_awaited: impl Fn(usize, &State) -> bool) {
        let awaited = || {
            let _dispatcher = dispatcher::lock();
            let state = self.state(routine);
            let links = if state.station.queued() > 0 { &state.station.links[..] } else { &[] };
            let found = links
                .iter()
                .enumerate()
                .find(|(index, link)| !link.queue.is_empty() && is_awaited(*index, &state));
            found.map(|(_, link)| self.team().members().world_pe(link.member))
        };
        let describe = || {
            awaited().map_or_else(String::new, |pe| {
                format!("for PE {pe} to take items of mailbox {}", self.number)
            })
        };
        dispatcher::serve_until(routine, describe, || awaited().is_none());
    }

    /// Runs the handlers of all mailboxes on what has arrived, and returns how many items this one handled. In a handler
    /// it does nothing.
    pub fn poll(&self, routine: Routine) -> usize {
        let _call = instrument::enter(routine);
        let handled = || self.state(routine).handled;
        // Holding the lock throughout leaves out what other threads handle.
        let dispatcher = dispatcher::lock();
        let before = handled();
        if dispatcher.running.get().is_some() {
            return 0;
        }
        let (is_active, after) = (dispatcher::serve(true), handled());
        drop(dispatcher);
        if !is_active {
            wait::give_way();
        }
        (after - before) as usize
    }

    /// Sends the partly filled buffers of all threads. Outside a handler, it returns when they have left this PE.
    pub fn flush(&self, routine: Routine) {
        let _call = instrument::enter(routine);
        let dispatcher = dispatcher::lock();
        let mut state = self.state(routine);
        let own = state.own_sender();
        state.station.send_partial(own, true);
        let links = if state.station.queued() > 0 { &state.station.links[..] } else { &[] };
        let goals: Vec<u64> = links.iter().map(|link| link.dequeued + link.queue.len() as u64).collect();
        drop(state);
        if let Some((running, _)) = dispatcher.running.get() {
            return self.note_queued_by_handler(routine, running);
        }
        drop(dispatcher);
        self.await_links(routine, |index, state| {
            goals.get(index).is_some_and(|&goal| state.station.links[index].dequeued < goal)
        });
        wait::step_once();
    }

    /// From now on each item that this PE handles adds one to `counter`, in place of the one that was bound before.
    pub fn bind(&self, routine: Routine, counter: Option<&Counter>) {
        let _dispatcher = dispatcher::lock();
        self.state(routine).counter = counter.cloned();
    }

    /// The member that sent the items which the handler has been given.
    pub fn sender(&self, routine: Routine) -> usize {
        match dispatcher::lock().running.get() {
            Some((running, sender)) if running == self.number => sender,
            _ => fatal(
                routine,
                "the mailbox's handler is not running; only that handler has items with a sender",
            ),
        }
    }
}
