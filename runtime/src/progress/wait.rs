//! Waiting: spin, then yield, then sleep, driving every peer and background task meanwhile.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::interpreter::{self, Interpreter};
use crate::base::os::syscall;
use crate::instrument::{self, SyncObject, Waiting};
use crate::job::{self, Job};
use crate::peer::counter::Counter;
use crate::peer::{Drive, Peer, Wakeups};
use crate::progress::status::{self, LongWait};
use crate::progress::{background, mailbox_hook};

/// How many times a wait looks at memory before it does anything else. It is 0 if the PE has peers to poll, or too few
/// cores to spin on.
static BARE_SPINS: AtomicU32 = AtomicU32::new(0);
/// The threads of this PE that are waiting and past their bare spins. With several, each yields: they may share a core.
static WAITERS: AtomicU32 = AtomicU32::new(0);
/// Idle polls before the first yield, when the PE has a core to itself.
const POLLS_BEFORE_YIELD: u32 = 100;
/// One in this many tests that succeed at once may poll.
const SUCCESSES_FOR_POLL: u8 = 8;
/// An oversubscribed PE sleeps at least this long for each other PE on its core, or waking them all would fill the core.
const SLEEP_FOR_EACH_PE: Duration = Duration::from_micros(60);
/// A wait that lasts this long shows in hang reports, and its description is renewed at the interval below.
const PUBLISH_AFTER: Duration = Duration::from_millis(5);
const PUBLISH_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) fn configure(job: Option<&Job>) {
    let spins = job.is_some_and(|job| !job.oversubscribed && job.waits_plainly());
    BARE_SPINS.store(if spins { 256 } else { 0 }, Relaxed);
}

/// The first part of [`until`]: a short spin that only looks at memory. Says whether `ready` came to hold.
#[inline(always)]
pub(crate) fn briefly(mut ready: impl FnMut() -> bool) -> bool {
    for _ in 0..=BARE_SPINS.load(Relaxed) {
        if ready() {
            return true;
        }
        std::hint::spin_loop();
    }
    false
}

/// Returns once `ready` holds. `describe` says what is awaited, such as "for PE 3", if that takes long.
#[inline(always)]
pub fn until(routine: Routine, describe: impl Fn() -> String, mut ready: impl FnMut() -> bool) {
    if !briefly(&mut ready) {
        drive_until(routine, Drive::Flush, false, &describe, &mut ready);
    }
}

/// [`until`], for a caller that waits for its own operations to be counted.
pub(crate) fn until_complete(
    routine: Routine,
    describe: impl Fn() -> String,
    mut ready: impl FnMut() -> bool,
) {
    if !ready() {
        drive_until(routine, Drive::Complete, true, &describe, &mut ready);
    }
}

/// [`until`], for an answer that another PE's runtime gives whatever its program is doing.
pub(crate) fn until_answered(
    routine: Routine,
    describe: impl Fn() -> String,
    mut ready: impl FnMut() -> bool,
) {
    if !ready() {
        drive_until(routine, Drive::Flush, true, &describe, &mut ready);
    }
}

/// Waits for an answer of another PE's runtime, and drives only the peers. It is for callers that may be in the middle of
/// background work or of a mailbox's.
pub(crate) fn on_peers(job: &Job, routine: Routine, awaited: &str, mut ready: impl FnMut() -> bool) {
    let mut publisher = Publisher { ends_by_itself: true, ..Publisher::default() };
    while !ready() {
        if !step_peers(job, Drive::Complete) {
            publisher.update(Instant::now(), || format!("{routine} {awaited}"));
            match publisher.start.map_or(Duration::ZERO, |start| start.elapsed()) {
                waited if waited < Duration::from_micros(200) => syscall::yield_core(),
                waited => std::thread::sleep((waited / 8).min(Duration::from_millis(1))),
            }
        }
    }
}

/// One step of progress, for a caller that polls and has found nothing.
#[inline]
pub fn poll() {
    if let Some(job) = job::try_current()
        && !(step(job, Drive::Flush) | mailbox_hook::serve("a test", true))
    {
        give_way();
    }
}

/// Follows a test that has succeeded at once. A program may be repeating that until it fails, so some make progress.
#[inline]
pub(crate) fn after_success() {
    #[inline(never)]
    fn count(peers: &[Arc<dyn Peer>]) {
        thread_local!(static SUCCESSES: Cell<u8> = const { Cell::new(0) });
        SUCCESSES.set(SUCCESSES.get().wrapping_add(1));
        if SUCCESSES.get().is_multiple_of(SUCCESSES_FOR_POLL) {
            peers.iter().for_each(|peer| peer.progress_if_idle());
        }
    }
    job::try_current()
        .map(|job| job.paths.asynchronous())
        .filter(|peers| !peers.is_empty())
        .inspect(|peers| count(peers));
}

/// Yields the core if other PEs need it, for a caller that polls and has found nothing.
#[inline]
pub(crate) fn give_way() {
    if job::try_current().is_some_and(|job| job.oversubscribed) {
        syscall::yield_core();
    }
}

/// One step of progress, for a caller that has other work too.
#[inline]
pub(crate) fn step_once() {
    job::try_current().inspect(|job| _ = step(job, Drive::Flush));
}

#[inline]
fn step(job: &Job, drive: Drive) -> bool {
    step_peers(job, drive) | background::poll()
}

#[inline]
fn step_peers(job: &Job, drive: Drive) -> bool {
    job.paths.asynchronous().iter().fold(false, |is_active, peer| peer.progress(drive) | is_active)
}

/// Sleeps for `limit` at most, and less if a peer has work. Returns whether one had, before the sleep or after it.
fn sleep(job: &Job, drive: Drive, limit: Duration) -> bool {
    let (mut wakeups, peers) = (Wakeups::default(), job.paths.asynchronous().iter());
    wakeups.begin(limit);
    peers.fold(false, |is_active, peer| peer.prepare_sleep(&mut wakeups) | is_active) || {
        wakeups.sleep();
        step(job, drive)
    }
}

#[inline(never)]
fn drive_until(
    routine: Routine,
    drive: Drive,
    ends_by_itself: bool,
    describe: &dyn Fn() -> String,
    ready: &mut dyn FnMut() -> bool,
) {
    let job = job::current(routine);
    // A store by another PE of the node wakes nobody, so each sleep is only a small share of the time waited so far.
    let (spins, yield_for, share, longest) = match job.oversubscribed {
        false => (POLLS_BEFORE_YIELD, Duration::from_millis(20), 128, Duration::from_millis(2)),
        true => (0, Duration::from_millis(2), 16, Duration::from_millis(10)),
    };
    let _waiting = Waiting::begin(routine);
    let _counted = Waiter::arrive(if ends_by_itself { job.paths.asynchronous() } else { &[] });
    let mut idle_polls: u32 = 0;
    let mut idle_since = None;
    let mut publisher = Publisher { ends_by_itself, ..Publisher::default() };
    loop {
        let mut is_active = step(job, drive);
        if ready() {
            return;
        }
        if let Some(interpreter) = Interpreter::current() {
            (interpreter.while_waiting)(ends_by_itself);
            publisher.ends_by_itself |= (interpreter.has_deadline)();
        }
        if mailbox_hook::serve(routine, idle_polls > spins && !ends_by_itself) {
            // Items are moving, so the time until now was no stall.
            (is_active, publisher) = (true, Publisher { ends_by_itself, ..Publisher::default() });
        }
        if !is_active {
            idle_polls = idle_polls.saturating_add(1);
            if idle_polls <= spins && WAITERS.load(Relaxed) == 1 {
                std::hint::spin_loop();
                continue;
            }
            // The first yields usually end the wait, and are not worth a look at the clock.
            let now = (idle_polls > spins + 8).then(Instant::now);
            let idle = now.map_or(Duration::ZERO, |now| now - *idle_since.get_or_insert(now));
            now.inspect(|&now| {
                publisher.update(now, || {
                    let line =
                        interpreter::source_line().map(|line| format!("{}{line}", interpreter::CALLED_AT));
                    format!(
                        "{routine} {}{}{}",
                        describe(),
                        mailbox_hook::describe(),
                        line.unwrap_or_default()
                    )
                })
            });
            if idle < yield_for {
                syscall::yield_core();
            } else {
                let shortest = SLEEP_FOR_EACH_PE * (job.pes_per_core as u32).saturating_sub(1);
                is_active = sleep(job, drive, (idle / share).max(shortest).min(longest));
            }
            if ready() {
                return;
            }
        }
        if is_active {
            (idle_polls, idle_since) = (0, None);
        }
    }
}

/// Whether any thread of the program is in a wait, and past its bare spins.
pub(super) fn has_waiters() -> bool {
    WAITERS.load(Relaxed) > 0
}

/// Counts its thread in [`WAITERS`], and tells these peers of a short wait.
struct Waiter<'a>(&'a [Arc<dyn Peer>]);

impl<'a> Waiter<'a> {
    fn arrive(peers: &'a [Arc<dyn Peer>]) -> Self {
        WAITERS.fetch_add(1, Relaxed);
        peers.iter().for_each(|peer| peer.begin_short_wait());
        Self(peers)
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.iter().for_each(|peer| peer.end_short_wait());
        WAITERS.fetch_sub(1, Relaxed);
    }
}

/// Shows a wait in the status block once it has lasted.
#[derive(Default)]
struct Publisher {
    ends_by_itself: bool,
    start: Option<Instant>,
    /// The wait, and when it was last shown.
    shown: Option<(LongWait, Instant)>,
}

impl Publisher {
    fn update(&mut self, now: Instant, text: impl Fn() -> String) {
        let waited = now - *self.start.get_or_insert(now);
        if waited >= PUBLISH_AFTER && self.shown.as_ref().is_none_or(|(_, at)| now - *at >= PUBLISH_INTERVAL)
        {
            let mut wait = self.shown.take().map_or_else(LongWait::new, |(wait, _)| wait);
            wait.publish(text().trim_end(), background::advances(), self.ends_by_itself);
            self.shown = Some((wait, now));
        }
    }
}

/// The index of the first counter that has reached its threshold. An error on any of them that is
/// short of it ends the wait too.
pub fn for_counters(
    routine: Routine,
    targets: &[(&Counter, u64)],
    timeout: Option<Duration>,
) -> Result<usize> {
    let mut call = instrument::enter_counter_wait(routine, targets);
    let outcome = await_counters(routine, targets, timeout);
    call.report(|call| match outcome {
        Ok(index) => call.see_count(targets[index].0, targets[index].1),
        Err(_) => targets.iter().for_each(|(counter, _)| call.see_count(counter, counter.read_errors())),
    });
    outcome
}

/// Reads a count for the program.
#[inline]
pub fn read_count(routine: Routine, counter: &Counter) -> u64 {
    let mut call =
        instrument::observe(routine, move |call| call.acquire_at_end(SyncObject::of_counter(counter)));
    let count = background::read_counter(counter);
    call.report(move |call| call.see_count(counter, count));
    count
}

#[inline(always)]
fn await_counters(routine: Routine, targets: &[(&Counter, u64)], timeout: Option<Duration>) -> Result<usize> {
    let reached = || {
        let index =
            targets.iter().position(|(counter, threshold)| background::read_counter(counter) >= *threshold);
        // Reading the count may have made triggered operations due, and they should not wait for the next call.
        index.inspect(|_| background::issue_due())
    };
    if let Some(index) = reached() {
        return Ok(index);
    }
    if targets.is_empty() {
        return Err(Error::new(ErrorKind::InvalidArgument, "there is no counter to wait for"));
    }
    let describe = || {
        let wanted = targets
            .iter()
            .map(|(counter, threshold)| format!("to reach {threshold}, sees {}", counter.read()));
        format!("for a counter {}", wanted.take(4).collect::<Vec<String>>().join(", or "))
    };
    let describe_fully = || {
        let source = targets.iter().take(4).find_map(|(counter, _)| {
            counter.signal_word().inspect(|&word| status::set_awaited_word(word));
            background::describe_source(counter)
        });
        source.map_or_else(describe, |source| format!("{}; it counts {source}", describe()))
    };
    let has_failed = || targets.iter().any(|(counter, _)| counter.read_errors() > 0);
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    // At least one step of progress is made, so that a time-out of zero polls.
    drive_until(routine, Drive::Complete, deadline.is_some(), &describe_fully, &mut || {
        if deadline.is_some() {
            // Although this wait ends by itself, it may be for a PE that sends to a mailbox here.
            mailbox_hook::serve(routine, true);
        }
        reached().is_some() || has_failed() || deadline.is_some_and(|deadline| Instant::now() >= deadline)
    });
    reached().ok_or_else(|| match has_failed() {
        true => Error::new(
            ErrorKind::OperationFailed,
            format_args!("an operation failed while waiting {}", describe()),
        ),
        false => Error::new(ErrorKind::TimedOut, format_args!("time ran out while waiting {}", describe())),
    })
}
