//! A worker: one endpoint with its protocol state, used by one thread at a time.
//!
//! Threads that are in the library drive it themselves. While they do, the progress thread stays off the endpoint's
//! descriptor, or every packet would cost a context switch. It takes over when they let a tick pass.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::os::fd::RawFd;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::busy_poll::BusyPoll;
use super::failures::Failures;
use super::mask::Mask;
use super::protocol::{Arrivals, Config, Notice, Protocol};
use super::tick::{LONGEST_TICK, PATIENT_TICK, SHORTEST_TICK, Tick};
use crate::base::error::Result;
use crate::base::stream_mutex::{StreamGuard, StreamMutex};
use crate::fabric::{Endpoint, Sleep};
use crate::memory::Strided;
use crate::peer::counter::PeerCounter;
use crate::peer::{CompletionHandle, Doorbell, Drive, Operation, Wakeups, Worker};

/// How soon the progress thread polls an endpoint that cannot wake it, just after that was last active.
const RETRY: Duration = Duration::from_micros(50);
/// How long it keeps an acknowledgement for which nobody is in a hurry. Sending that at once would keep the core from
/// a program that is polling for what has just arrived.
const ACKNOWLEDGEMENT_DELAY: Duration = Duration::from_millis(1);
/// A stream of posts looks this often whether it should poll, and so keep the progress thread away.
const POSTS_BETWEEN_LOOKS: u32 = 64;
/// Once a program has sent this many open packets in a row by itself, the timer for the next is a patient one.
const TRUSTED_AFTER: u8 = 16;
/// A fabric that copies takes long to post a transfer of this size, and the program's next steps with such data take a few
/// times as long. The progress thread stays away for that time, or each step would let a tick pass.
const LONG_TRANSFER_BYTES: usize = 128 << 10;
const STEPS_AFTER_TRANSFER: u32 = 4;

thread_local! {
    /// A bit for each worker but the first that this thread has used, and so drives while it waits.
    static ATTENDED: Cell<u64> = const { Cell::new(0) };
}

type Guard<'a> = StreamGuard<'a, State>;

pub struct State {
    pub endpoint: Box<dyn Endpoint>,
    pub protocol: Protocol,
    /// The progress thread will not look at this worker again until something arrives.
    is_parked: bool,
    /// How many open packets have started the timer since the progress thread last had to send one.
    needless_ticks: u8,
    posts: u32,
    /// The same, at the last call of [`NetWorker::progress_if_idle`].
    earlier_posts: u32,
    /// When a stream of posts next sends all open packets.
    flush_at: Instant,
}

impl State {
    pub fn is_sending(&self) -> bool {
        self.protocol.has_output() || self.endpoint.is_sending()
    }

    fn prepare_sleep(&mut self) -> Sleep {
        if self.protocol.is_polled_target() { Sleep::No } else { self.endpoint.prepare_sleep() }
    }

    fn progress(&mut self, drive: Drive) -> bool {
        self.protocol.progress(&mut *self.endpoint, drive)
    }
}

/// What the progress thread is waiting for on this worker's behalf.
enum Watch {
    /// Nothing: it polls the worker whenever it wakes.
    Polling,
    /// The end of a tick in which the program has not driven the worker.
    Tick,
    /// A ring from the thread that has the lock, or a patient tick in case that thread has missed the request.
    Unlocking,
    /// An arrival, which makes this descriptor readable, or else the time at which acknowledgements are due.
    Arrival(RawFd, Option<Instant>),
}

pub struct NetWorker {
    state: CachePadded<StreamMutex<State>>,
    /// Its bit in [`ATTENDED`]; 0 for the first worker, which every waiting thread drives.
    bit: u64,
    /// A thread of the program has driven it since the progress thread last looked.
    is_attended: AtomicBool,
    /// The progress thread wants a ring when the lock is free.
    is_wanted: AtomicBool,
    doorbell: Arc<Doorbell>,
    tick: Tick,
    mask: Mask,
    /// Only the progress thread uses this. The time is that of the worker's last activity.
    watch: Mutex<(Watch, Instant, BusyPoll)>,
    failures: Arc<Failures>,
}

impl NetWorker {
    pub fn new(
        endpoint: Box<dyn Endpoint>,
        config: Config,
        failures: Arc<Failures>,
        doorbell: Arc<Doorbell>,
    ) -> Result<Self> {
        Ok(Self {
            bit: (1 << config.address.worker()) & !1,
            state: StreamMutex::new(State {
                endpoint,
                protocol: Protocol::new(config),
                is_parked: false,
                needless_ticks: 0,
                posts: 0,
                earlier_posts: 0,
                flush_at: Instant::now(),
            })
            .into(),
            is_attended: AtomicBool::new(false),
            is_wanted: AtomicBool::new(false),
            tick: Tick::new()?,
            mask: Mask::new(doorbell.clone()),
            doorbell,
            watch: Mutex::new((Watch::Polling, Instant::now(), BusyPoll::default())),
            failures,
        })
    }

    /// The indexes of the workers, apart from the first, that the calling thread drives while it waits.
    #[inline]
    pub fn attended_by_this_thread() -> impl Iterator<Item = usize> {
        let mut bits = ATTENDED.get();
        std::iter::from_fn(move || {
            let index = bits.trailing_zeros() as usize;
            (bits != 0).then(|| {
                bits &= bits - 1;
                index
            })
        })
    }

    /// Runs `work` with the lock held.
    pub fn with<R>(&self, work: impl FnOnce(&mut State) -> R) -> R {
        let mut state = self.state.lock();
        let result = work(&mut state);
        self.leave(state);
        result
    }

    /// Unlocks, leaving nothing that depends on the program's next call.
    #[inline(always)]
    fn leave(&self, mut state: Guard<'_>) {
        if state.is_parked && (state.is_sending() || state.endpoint.is_disarmed()) {
            self.unpark(&mut state);
        }
        self.unlock(state);
        if self.is_wanted.load(Relaxed) && self.is_wanted.swap(false, Relaxed) {
            self.doorbell.ring();
        }
    }

    #[inline(never)]
    fn unpark(&self, state: &mut State) {
        let is_urgent =
            state.endpoint.is_sending() || state.endpoint.is_disarmed() || state.protocol.needs_retry();
        let is_patient = !is_urgent && state.needless_ticks >= TRUSTED_AFTER;
        (state.is_parked, state.needless_ticks) = (false, state.needless_ticks.saturating_add(1));
        self.tick.start(if is_patient { PATIENT_TICK } else { SHORTEST_TICK });
    }

    #[inline(always)]
    fn unlock(&self, mut state: Guard<'_>) {
        if let Some(notice) = state.protocol.take_notice() {
            self.announce(notice, state);
        }
    }

    #[cold]
    fn announce(&self, first: Notice, mut state: Guard<'_>) {
        let notices: Vec<_> =
            [first].into_iter().chain(std::iter::from_fn(|| state.protocol.take_notice())).collect();
        drop(state);
        notices.into_iter().for_each(|notice| self.failures.announce(notice));
    }

    #[inline(always)]
    fn mark_attended(&self) {
        if !self.is_attended.load(Relaxed) {
            self.is_attended.store(true, Relaxed);
        }
    }

    #[inline(never)]
    fn progress_within_stream(&self, state: &mut State) {
        self.mark_attended();
        let now = Instant::now();
        // A thread that keeps the progress thread away must also send the open packets to other PEs.
        let is_due = now >= state.flush_at;
        if is_due {
            state.flush_at = now + LONGEST_TICK;
        }
        state.progress(if is_due { Drive::Flush } else { Drive::Reap });
    }

    /// One step for a waiting thread, unless another thread is taking one. Returns whether anything happened.
    #[inline]
    pub fn progress(&self, drive: Drive) -> bool {
        self.mark_attended();
        let Some(mut state) = self.state.try_lock() else { return false };
        let is_active = state.progress(drive);
        if self.bit != 0 && !is_active && !state.is_sending() && state.protocol.awaited_pes().next().is_none()
        {
            // Only the first worker is sent to unasked, so this one needs no polling until its next operation.
            ATTENDED.set(ATTENDED.get() & !self.bit);
        }
        self.leave(state);
        self.tick.put_off();
        is_active
    }

    pub fn progress_if_idle(&self) {
        let is_idle =
            |state: &mut State| std::mem::replace(&mut state.earlier_posts, state.posts) == state.posts;
        if self.state.try_lock().is_some_and(|mut state| is_idle(&mut state)) {
            self.progress(Drive::Flush);
        }
    }

    #[inline]
    pub fn begin_short_wait(&self) {
        self.mask.mask();
    }

    #[inline]
    pub fn end_short_wait(&self) {
        if self.mask.is_masked() {
            self.unmask();
        }
    }

    #[inline(never)]
    fn unmask(&self) {
        // Some fabrics leave their descriptor readable for completions that the wait has taken, until it is armed anew.
        self.with(|state| {
            if !matches!(state.prepare_sleep(), Sleep::Until(_)) && state.is_parked {
                state.needless_ticks = 0;
                self.unpark(state);
            }
        });
        if self.mask.unmask() {
            // The progress thread has not been disturbed, so it has no reason to stand back.
            self.is_attended.store(false, Relaxed);
        }
    }

    /// Takes a step and, if nothing happened, tells a waiting thread what should wake it.
    pub fn prepare_sleep(&self, wakeups: &mut Wakeups) -> bool {
        self.with(|state| {
            let is_active = state.progress(Drive::Flush);
            match if is_active { Sleep::No } else { state.prepare_sleep() } {
                Sleep::No => wakeups.within(Duration::ZERO),
                Sleep::Until(descriptor) => wakeups.on(descriptor),
                Sleep::Briefly => {}
            }
            is_active
        })
    }

    /// The progress thread's turn. With `is_routine` it polls a parked worker although nothing has woken it.
    pub fn serve(&self, wakeups: &mut Wakeups, is_routine: bool) -> bool {
        let (watch, last_active, busy_poll) = &mut *self.watch.lock();
        let has_ticked = wakeups.was_ready(self.tick.descriptor());
        let now = Instant::now();
        let (is_woken, deadline) = match *watch {
            Watch::Polling | Watch::Unlocking => (true, None),
            Watch::Tick => (false, None),
            Watch::Arrival(descriptor, deadline) => (is_routine || wakeups.was_ready(descriptor), deadline),
        };
        let mut is_late = deadline.is_some_and(|deadline| now >= deadline);
        let (mut is_active, mut arrivals, mut posts) = (false, Arrivals::None, 0);
        if is_woken || has_ticked || is_late {
            // A tick shows that the program has left the library again, unless a waiting thread has lost its core.
            let is_attended = self.is_attended.swap(false, Relaxed) && (!has_ticked || wakeups.has_waiters);
            // The holder of the lock may have lost its core to this thread, so waiting for it would not help.
            let mut state = self.state.try_lock();
            // If the program's own packets have carried the acknowledgements, the next ones get a deadline of their own.
            let deadline =
                deadline.filter(|_| state.as_ref().is_none_or(|state| state.protocol.has_output()));
            is_late &= deadline.is_some();
            is_active =
                state.as_deref_mut().is_some_and(|State { protocol, endpoint, needless_ticks, .. }| {
                    if has_ticked && !protocol.can_rest() {
                        *needless_ticks = 0;
                    }
                    protocol.serve(
                        &mut **endpoint,
                        !is_late && (matches!(watch, Watch::Arrival(..) | Watch::Unlocking) || has_ticked),
                    )
                });
            state.iter().for_each(|state| (arrivals, posts) = (state.protocol.arrivals(), state.posts));
            if is_active || is_attended {
                *last_active = now;
            }
            *watch = match &mut state {
                Some(state) if !is_attended => {
                    self.tick.stop(has_ticked);
                    let idle = (!is_active).then(|| now - *last_active);
                    let deadline = deadline.filter(|_| !is_late).unwrap_or(now + ACKNOWLEDGEMENT_DELAY);
                    self.park(state, idle, deadline, wakeups)
                }
                // The program was only posting, and so will not take the arrival itself.
                None if !is_attended && !has_ticked && matches!(watch, Watch::Arrival(..)) => {
                    self.is_wanted.store(true, Relaxed);
                    self.tick.start(PATIENT_TICK);
                    self.state.try_lock().inspect(|_| wakeups.within(Duration::ZERO));
                    Watch::Unlocking
                }
                _ => {
                    state.iter_mut().for_each(|state| state.is_parked = false);
                    self.mask.uncover();
                    self.tick.start(SHORTEST_TICK);
                    Watch::Tick
                }
            };
            state.into_iter().for_each(|state| self.unlock(state));
        }
        wakeups.on(self.tick.descriptor());
        if let Watch::Arrival(descriptor, deadline) = *watch {
            wakeups.on(descriptor);
            deadline.inspect(|&deadline| wakeups.within(deadline - now));
            if busy_poll.goes_on(arrivals, posts, now) {
                wakeups.within(Duration::ZERO);
            }
        }
        is_active
    }

    /// Decides what the progress thread waits for while the program is away. `idle` is how long nothing has happened,
    /// unless something just has.
    fn park(
        &self,
        state: &mut State,
        idle: Option<Duration>,
        deadline: Instant,
        wakeups: &mut Wakeups,
    ) -> Watch {
        let has_more = idle.is_none() && !state.protocol.can_rest();
        let sleep = if has_more { Sleep::No } else { state.prepare_sleep() };
        let limit = match sleep {
            Sleep::Until(descriptor) if !state.protocol.needs_retry() && !state.endpoint.is_sending() => {
                state.is_parked = true;
                self.mask.cover(descriptor);
                return Watch::Arrival(descriptor, state.protocol.has_output().then_some(deadline));
            }
            Sleep::No => Duration::ZERO,
            _ => idle.map_or(Duration::ZERO, |idle| (idle / 8).clamp(RETRY, 4 * LONGEST_TICK)),
        };
        if let Sleep::Until(descriptor) = sleep {
            wakeups.on(descriptor);
        }
        wakeups.within(limit);
        state.is_parked = limit > RETRY;
        Watch::Polling
    }

    /// Closes the endpoint under threads that may still be running, which then wait for ever.
    ///
    /// # Safety
    /// The worker is never dropped.
    pub unsafe fn close_at_exit(&self) {
        let mut state = ManuallyDrop::new(self.state.lock());
        // SAFETY: the lock is never released, so nothing sees the endpoint again.
        unsafe { std::ptr::drop_in_place(&raw mut state.endpoint) };
    }

    /// Posts an operation on one word. Most of a stream of those only lengthen the open packet.
    ///
    /// # Safety
    /// As for [`Worker::post`].
    #[inline(always)]
    unsafe fn submit_word(
        &self,
        pe: usize,
        operation: impl Fn() -> Operation,
        counter: &Arc<PeerCounter>,
        completion: CompletionHandle,
    ) -> bool {
        let mut state = self.state.lock();
        let posts = state.posts.wrapping_add(1);
        // SAFETY: passed on from our caller.
        unsafe {
            if state.is_parked
                || posts.is_multiple_of(POSTS_BETWEEN_LOOKS)
                || !state.protocol.continue_stream(pe, operation(), counter, completion)
            {
                return self.submit(state, pe, &operation(), counter, completion);
            }
        }
        counter.issue();
        state.posts = posts;
        true
    }

    /// # Safety
    /// As for [`Worker::post`].
    #[inline(never)]
    unsafe fn submit(
        &self,
        mut state: Guard<'_>,
        pe: usize,
        &operation: &Operation,
        counter: &Arc<PeerCounter>,
        completion: CompletionHandle,
    ) -> bool {
        let State { endpoint, protocol, .. } = &mut *state;
        counter.issue();
        // SAFETY: passed on from our caller.
        let has_room = unsafe { protocol.post(&mut **endpoint, pe, operation, counter, completion) };
        state.posts = state.posts.wrapping_add(1);
        if state.posts.is_multiple_of(POSTS_BETWEEN_LOOKS) && self.tick.put_off() {
            self.progress_within_stream(&mut state);
        }
        while state.protocol.wants_poll() {
            self.progress_within_stream(&mut state);
        }
        let has_sent = state.is_parked && !state.is_sending();
        self.leave(state);
        if has_sent {
            self.doorbell.put_off_nudge();
        }
        has_room
    }
}

impl Worker for NetWorker {
    unsafe fn post(
        &self,
        pe: usize,
        operation: &Operation,
        counter: &Arc<PeerCounter>,
        completion: CompletionHandle,
    ) -> bool {
        self.attend();
        // SAFETY: passed on from our caller. Each operation on one word gets its own copy of the inlined code, in which
        // its kind is a constant.
        unsafe {
            match *operation {
                Operation::PutWord { to, value, bytes: 8 } => {
                    self.submit_word(pe, || Operation::PutWord { to, value, bytes: 8 }, counter, completion)
                }
                Operation::Put { to, from, shape: Strided { block: bytes @ 1..=8, count: 1, .. } } => {
                    let value = from.load_word(bytes);
                    self.submit_word(pe, || Operation::PutWord { to, value, bytes }, counter, completion)
                }
                Operation::Atomic { at, width, ref update, fetch: None } => {
                    let atomic =
                        || Operation::Atomic { at, width, update: update.copy_by_words(), fetch: None };
                    self.submit_word(pe, atomic, counter, completion)
                }
                Operation::Get { to, from, shape: Strided { block: bytes @ 1..=8, count: 1, .. } } => {
                    let get = || Operation::Get { to, from, shape: Strided::contiguous(bytes) };
                    self.submit_word(pe, get, counter, completion)
                }
                _ if operation.bytes() >= LONG_TRANSFER_BYTES => {
                    let start = Instant::now();
                    let has_room = self.submit(self.state.lock(), pe, operation, counter, completion);
                    self.tick.allow(STEPS_AFTER_TRANSFER * start.elapsed());
                    has_room
                }
                _ => self.submit(self.state.lock(), pe, operation, counter, completion),
            }
        }
    }

    fn fence(&self) {
        self.state.lock().protocol.fence();
    }

    fn has_back_pressure(&self, pe: usize) -> bool {
        self.attend();
        self.state.lock().protocol.has_back_pressure(pe)
    }

    #[inline(always)]
    fn attend(&self) {
        if self.bit != 0 {
            ATTENDED.set(ATTENDED.get() | self.bit);
        }
    }
}
