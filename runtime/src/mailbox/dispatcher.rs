//! The mailboxes of this PE, and the passes in which their buffers move and their handlers run.
//!
//! A handler cannot wait for room, because the PE that it would wait for may be in a handler too. So its full buffers are
//! queued, and the mailbox is *paused* while too many are: it takes no more arrivals, which holds back its own senders.
//! Pauses could form a circle. To find one, a paused mailbox tells its senders the length of the chain of waits that
//! it heads. In a circle that length grows until it reaches [`CIRCLE`], and the mailbox then goes on regardless.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

use super::batches::batches;
use super::definition::Mailbox;
use super::station::CIRCLE;
use crate::base::error::Routine;
use crate::base::log::warn;
use crate::fatal::{fatal, without_unwinding};
use crate::instrument::{ProgramEvent, SyncObject};
use crate::memory::Allocator;
use crate::progress::mailbox_hook::{self, Hook};
use crate::progress::{background, wait};
use crate::{instrument, job};

/// How much a handler may have queued before its mailbox is paused.
const ALLOWANCE_BYTES: usize = 1 << 20;
/// A handler gets this many items at first, since it may send far more than it is given.
pub(super) const FIRST_BATCH_LIMIT: usize = 16;
/// How often a busy PE sends all partly filled buffers.
const FLUSH_INTERVAL: Duration = Duration::from_millis(10);
/// How long no mailbox call must have been made before a waiting thread stashes arrivals.
const STASH_AFTER: Duration = Duration::from_millis(1);
/// How long a thread sleeps on the lock before hang reports know of it.
const SHOWN_AFTER: Duration = Duration::from_millis(50);
const ROUTINE: Routine = "a mailbox";

static DISPATCHER: LazyLock<ReentrantMutex<Dispatcher>> = LazyLock::new(|| {
    let (mailboxes, space, running, freezes) = Default::default();
    let (attended_at, flushed_at) = (Cell::new(Instant::now()), Cell::new(Instant::now()));
    ReentrantMutex::new(Dispatcher { mailboxes, space, running, freezes, attended_at, flushed_at })
});
static HOOK: Hook = Hook { serve: serve_in_wait, describe };

thread_local! {
    /// The thread is in a mailbox call, and its waits may run handlers.
    static WAITS_HANDLE: Cell<bool> = const { Cell::new(false) };
}

/// Its lock is held while a handler runs, and the handler's own calls take it again.
pub(super) struct Dispatcher {
    pub mailboxes: RefCell<Vec<Arc<Mailbox>>>,
    /// Divides the mailboxes' part of the control segment.
    pub space: RefCell<Option<Allocator>>,
    /// The number of the mailbox whose handler is running, and the sender of its items.
    pub running: Cell<Option<(u64, usize)>>,
    /// How many threads are counting items for a finish. No handler runs meanwhile.
    pub freezes: Cell<usize>,
    /// When a mailbox call last made a pass.
    attended_at: Cell<Instant>,
    flushed_at: Cell<Instant>,
}

pub(super) fn lock() -> ReentrantMutexGuard<'static, Dispatcher> {
    DISPATCHER.try_lock_for(SHOWN_AFTER).unwrap_or_else(lock_in_wait)
}

/// A handler that waits for this thread never lets go, and only a wait of the library's shows in hang reports.
#[cold]
fn lock_in_wait() -> ReentrantMutexGuard<'static, Dispatcher> {
    let mut guard = None;
    if let Some(job) = job::try_current() {
        wait::on_peers(job, ROUTINE, "for a handler on another thread to return", || {
            guard = DISPATCHER.try_lock_for(SHOWN_AFTER);
            guard.is_some()
        });
    }
    guard.unwrap_or_else(|| DISPATCHER.lock())
}

/// What orders this PE's handlers after each other, and after the sending of their items.
pub(super) fn own_mailboxes() -> SyncObject {
    SyncObject::Mailboxes { pe: job::current(ROUTINE).pe }
}

/// Takes one step for a mailbox call, and returns whether anything happened. With `is_idle`, the caller has nothing to
/// send for now, so partly filled buffers may leave.
pub(super) fn serve(is_idle: bool) -> bool {
    wait::step_once();
    let is_active = lock().pass(is_idle);
    if is_active {
        // Credits and short buffers may be in an open packet.
        wait::step_once();
    }
    is_active
}

/// Serves until `ready` holds. `describe` says what is awaited.
pub(super) fn serve_until(routine: Routine, describe: impl Fn() -> String, ready: impl Fn() -> bool) {
    // Each wait ends with the first pass in which something happens, so that a hang report times only a real stall.
    while !ready() {
        wait::until(routine, &describe, || lock().pass(false) || ready());
        wait::step_once();
    }
}

/// Runs `work`, whose waits run handlers.
pub(super) fn handling_in_waits<R>(work: impl FnOnce() -> R) -> R {
    WAITS_HANDLE.set(true);
    let _reset = scopeguard::guard((), |()| WAITS_HANDLE.set(false));
    work()
}

impl Dispatcher {
    pub fn add(&self, mailbox: Arc<Mailbox>) {
        self.mailboxes.borrow_mut().push(mailbox);
        mailbox_hook::install(Some(&HOOK));
    }

    /// Ends a mailbox on this PE, and returns the offset of its region unless it has ended already.
    pub fn remove(&self, mailbox: &Mailbox) -> Option<usize> {
        mailbox.owner.store(0, Relaxed);
        mailbox.first_thread.store(0, Relaxed);
        self.mailboxes.borrow_mut().retain(|other| other.number != mailbox.number);
        if self.mailboxes.borrow().is_empty() {
            mailbox_hook::install(None);
        }
        mailbox.handler.take();
        let state = mailbox.state.take()?;
        // The network may still be reading the buffers.
        state.station.wire.quiet(ROUTINE);
        Some(state.offset)
    }

    fn pass(&self, is_idle: bool) -> bool {
        let mut is_active = false;
        for mailbox in self.mailboxes.borrow().iter() {
            is_active |= mailbox.state(ROUTINE).station.advance();
            is_active |= self.freezes.get() == 0 && self.deliver(mailbox);
        }
        let now = Instant::now();
        self.attended_at.set(now);
        self.send_partial(now, is_idle && !is_active) | is_active
    }

    /// Sends the calling thread's partly filled buffers if it has added nothing since it was last idle, and those of all
    /// threads from time to time.
    fn send_partial(&self, now: Instant, is_idle: bool) -> bool {
        let is_time = now - self.flushed_at.get() >= FLUSH_INTERVAL;
        if is_time {
            self.flushed_at.set(now);
        }
        let mut has_sent = false;
        for mailbox in self.mailboxes.borrow().iter().filter(|_| is_time || is_idle) {
            let state = &mut *mailbox.state(ROUTINE);
            let own = state.own_sender();
            let position = own.map_or(state.idle_position, |own| state.station.position(own));
            if std::mem::replace(&mut state.idle_position, position) == position || is_time {
                has_sent |= state.station.send_partial(own, is_time);
            }
        }
        has_sent
    }

    /// Runs the handler on a share of the arrivals from each link.
    fn deliver(&self, mailbox: &Mailbox) -> bool {
        let state = || mailbox.state(ROUTINE);
        let first = state().first_link;
        let links = state().station.last_links;
        let (mut chain, mut is_active) = (self.chain_behind(mailbox), false);
        for index in (first..links).chain(0..first) {
            for _ in 0..Self::turns(mailbox, index) {
                if (1..CIRCLE).contains(&chain) || !self.handle_one(mailbox, index) {
                    break;
                }
                (chain, is_active) = (self.chain_behind(mailbox), true);
                state().station.send_credits(index, chain);
            }
            is_active |= state().station.send_credits(index, chain);
        }
        is_active
    }

    /// How many batches a link may give in one pass. What this PE has queued for itself counts too, so that it is not
    /// outrun by the other members' new items.
    fn turns(mailbox: &Mailbox, index: usize) -> usize {
        let link = &mailbox.state(ROUTINE).station.links[index];
        let queued = if link.member == mailbox.routes.me { link.queue.len() } else { 0 };
        if link.has_arrivals() { link.stash.len() + mailbox.sizes.slots + queued } else { 0 }
    }

    fn handle_one(&self, mailbox: &Mailbox, index: usize) -> bool {
        let mut state = mailbox.state(ROUTINE);
        state.station.pump(index);
        let limit = state.batch_limit;
        let Some(arrival) = state.station.take(index, limit) else { return false };
        let (member, place) = (state.station.links[index].member, state.station.gathering_place());
        drop(state);
        let (backlog_before, sent_before) = (self.backlog(ROUTINE), self.sent_bytes());

        let (mut handler, mut items) = (mailbox.handler.borrow_mut(), 0);
        let handler = handler.as_mut().expect("a mailbox has its handler for as long as its state");
        let handle = |start, count, sender| {
            self.running.set(Some((mailbox.number, sender)));
            handler(start, count, sender);
            items += count as u64;
        };
        // SAFETY: handlers are never nested, so nothing else uses the place.
        let run = || unsafe { batches(&arrival, member, &mailbox.sizes, place, handle) };
        instrument::announce(ROUTINE, || ProgramEvent::Acquire(own_mailboxes()));
        mailbox_hook::as_handler(|| without_unwinding("a mailbox's handler", run));
        instrument::announce(ROUTINE, || ProgramEvent::Release(own_mailboxes()));
        self.running.set(None);

        // What has found room this time may have to wait the next.
        let sent = self.sent_bytes().saturating_sub(sent_before) as usize;
        let output = self.backlog(ROUTINE).saturating_sub(backlog_before).max(sent);
        let mut state = mailbox.state(ROUTINE);
        if output > ALLOWANCE_BYTES {
            state.batch_limit = (items as usize).div_ceil(2);
        } else if output <= ALLOWANCE_BYTES / 2 && items == limit as u64 {
            state.batch_limit = 2 * limit;
        }
        state.station.release(index, arrival);
        state.first_link = (index + 1) % state.station.last_links;
        state.handled += items;
        if let Some(counter) = state.counter.clone() {
            drop(state);
            let _observed = instrument::add(ROUTINE, &counter, items);
            counter.add(items);
            background::issue_due();
        }
        true
    }

    /// Zero if the handler has queued no more than it may. Otherwise the length of the chain of waits behind its buffers.
    fn chain_behind(&self, mailbox: &Mailbox) -> u8 {
        let (mailboxes, state) = (self.mailboxes.borrow(), mailbox.state.borrow());
        let feeds = state.as_ref().map_or(&[][..], |state| &state.feeds);
        let chain = |fed: &Arc<Mailbox>| {
            let state = fed.state.borrow();
            let station = &state.as_ref()?.station;
            is_overdrawn(fed, station.queued()).then(|| station.chain_behind(|_| true))
        };
        mailboxes.iter().filter(|other| feeds.contains(&other.number)).filter_map(chain).max().unwrap_or(0)
    }

    /// The bytes of the buffers that wait on this PE, for a slot or for a handler.
    fn backlog(&self, routine: Routine) -> usize {
        let bytes = |mailbox: &Arc<Mailbox>| {
            let station = &mailbox.state(routine).station;
            (station.queued() + station.stashed()) * mailbox.sizes.buffer
        };
        self.mailboxes.borrow().iter().map(bytes).sum()
    }

    fn sent_bytes(&self) -> u64 {
        self.mailboxes.borrow().iter().map(|mailbox| mailbox.state(ROUTINE).station.sent_bytes).sum()
    }

    /// Ends the job if the items that wait on this PE take more memory than they may. `cause` says why they wait.
    pub fn enforce_limit(&self, routine: Routine, cause: &str) {
        let limit = job::current(routine).settings.mailbox_backlog;
        if self.backlog(routine) > limit {
            let remedy = "or raise TALLY_MAILBOX_BACKLOG";
            fatal(
                routine,
                format_args!(
                    "more than {limit} bytes of mailbox items wait on this PE, because {cause}, {remedy}"
                ),
            );
        }
    }
}

/// Whether so many queued buffers should hold back whoever sends more.
pub(super) fn is_overdrawn(mailbox: &Mailbox, queued: usize) -> bool {
    queued * mailbox.sizes.buffer > ALLOWANCE_BYTES
}

/// A step of any wait. Outside mailbox calls no handler may run, but the PE that is awaited may itself be waiting for
/// room in a slot here. So the thread relays, sends what is queued, and moves arrivals out of the slots.
fn serve_in_wait(routine: Routine, is_stalled: bool) -> bool {
    let handles = WAITS_HANDLE.get();
    // A thread that holds the lock is waiting within a pass, or in a handler.
    let may_serve = (handles || is_stalled) && !DISPATCHER.is_owned_by_current_thread();
    let Some(dispatcher) = may_serve.then(|| DISPATCHER.try_lock()).flatten() else { return false };
    if handles {
        return dispatcher.pass(true);
    }
    let now = Instant::now();
    let is_unattended = now - dispatcher.attended_at.get() >= STASH_AFTER;
    let (mut has_moved, mut has_stashed) = (false, false);
    for mailbox in dispatcher.mailboxes.borrow().iter() {
        let station = &mut mailbox.state(routine).station;
        has_moved |= station.advance();
        has_stashed |= is_unattended && station.stash_arrivals();
    }
    if has_stashed {
        let cause = "other PEs send while this one waits outside mailbox calls; finish the mailboxes before this call";
        dispatcher.enforce_limit(routine, cause);
    }
    dispatcher.send_partial(now, is_unattended && !has_moved) | has_moved | has_stashed
}

/// What a hang report adds to the description of a wait.
fn describe() -> String {
    let Some(dispatcher) = DISPATCHER.try_lock() else { return String::new() };
    let describe = |mailbox: &Arc<Mailbox>| {
        let state = mailbox.state.try_borrow().ok()?;
        let (number, state) = (mailbox.number, state.as_ref()?);
        let senders = state.station.links.iter().filter(|link| link.has_arrivals()).count();
        match dispatcher.running.get() {
            Some((running, _)) if running == number => Some(format!("; in the handler of mailbox {number}")),
            _ if senders > 0 => {
                Some(format!("; items from {senders} PE(s) wait for the handler of mailbox {number}"))
            }
            _ => None,
        }
    };
    dispatcher.mailboxes.borrow().iter().filter_map(describe).collect()
}

/// Ends the mailboxes that the program has not destroyed. Local; it follows the last barrier of finalize.
pub(crate) fn stop(routine: Routine) {
    let dispatcher = lock();
    mailbox_hook::install(None);
    for mailbox in dispatcher.mailboxes.take() {
        if mailbox.state(routine).station.holds_items() {
            let cause = format!(
                "items of mailbox {} will never be handled; finish or destroy it first",
                mailbox.number
            );
            if instrument::is_checking() {
                fatal(routine, cause);
            }
            warn(format_args!("{routine}: {cause}"));
        }
        dispatcher.remove(&mailbox);
    }
    dispatcher.space.take();
}
