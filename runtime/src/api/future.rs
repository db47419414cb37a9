//! Counters as futures: one background task watches for all that are pending, and wakes them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::pin::Pin;
use std::task::{self, Poll, Waker};

use parking_lot::Mutex;

use super::misuse::without_unwinding;
use crate::background::{self, Step, Task};
use crate::counter::Counter;
use crate::error::Result;
use crate::wait;

/// The future of [`crate::Counter::reached`].
pub struct Reached<'a> {
    counter: &'a Counter,
    /// Of the word that is the count, if one is.
    signal_address: Option<usize>,
    threshold: u64,
    /// Its entry in `SLEEPERS`, if it has had one.
    key: Option<u64>,
}

struct Sleeper {
    counter: Counter,
    threshold: u64,
    signal_address: Option<usize>,
    waker: Waker,
}

/// A waker runs the program's code when it is cloned, woken or dropped, so none is under this lock then.
static SLEEPERS: Mutex<Sleepers> =
    Mutex::new(Sleepers { by_key: BTreeMap::new(), next_key: 0, watched: false });

struct Sleepers {
    by_key: BTreeMap<u64, Sleeper>,
    next_key: u64,
    /// Whether an `Alarm` is running.
    watched: bool,
}

impl Sleepers {
    fn take(&mut self, is_taken: impl Fn(&Sleeper) -> bool) -> Vec<Waker> {
        self.by_key.extract_if(.., |_, sleeper| is_taken(sleeper)).map(|(_, sleeper)| sleeper.waker).collect()
    }
}

fn is_settled(counter: &Counter, threshold: u64) -> bool {
    counter.read() >= threshold || counter.read_errors() > 0
}

impl<'a> Reached<'a> {
    pub fn new(counter: &'a Counter, signal_address: Option<usize>, threshold: u64) -> Self {
        Self { counter, signal_address, threshold, key: None }
    }
}

impl Future for Reached<'_> {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<()>> {
        let (counter, threshold) = (self.counter, self.threshold);
        if is_settled(counter, threshold) {
            return Poll::Ready(
                wait::for_counters("Counter::reached", &[(counter, threshold)], None).map(drop),
            );
        }
        let (signal_address, waker) = (self.signal_address, task.waker().clone());
        let sleeper = Sleeper { counter: counter.clone(), threshold, signal_address, waker };
        let mut sleepers = SLEEPERS.lock();
        sleepers.next_key += 1;
        let key: u64 = *self.key.get_or_insert(sleepers.next_key);
        let replaced: Option<Sleeper> = sleepers.by_key.insert(key, sleeper);
        let was_watched: bool = std::mem::replace(&mut sleepers.watched, true);
        drop(sleepers);
        drop(replaced);
        if !was_watched {
            background::spawn(Box::new(Alarm));
        }
        Poll::Pending
    }
}

impl Drop for Reached<'_> {
    fn drop(&mut self) {
        let removed: Option<Sleeper> = self.key.and_then(|key| SLEEPERS.lock().by_key.remove(&key));
        drop(removed);
    }
}

struct Alarm;

impl Task for Alarm {
    fn poll(&mut self) -> Step {
        let mut sleepers = SLEEPERS.lock();
        let due: Vec<Waker> = sleepers.take(|sleeper| is_settled(&sleeper.counter, sleeper.threshold));
        sleepers.watched = !sleepers.by_key.is_empty();
        let step: Step = match (sleepers.watched, due.is_empty()) {
            (false, _) => Step::Done,
            (true, false) => Step::Advanced,
            (true, true) => Step::Idle,
        };
        drop(sleepers);
        // This may be inside any wait of the runtime.
        without_unwinding(|| due.into_iter().for_each(Waker::wake));
        step
    }
}

/// Stops watching signal words at these addresses, as leaked futures would for ever.
pub fn forget_signals(addresses: &Range<usize>) {
    let is_inside = |sleeper: &Sleeper| sleeper.signal_address.is_some_and(|word| addresses.contains(&word));
    let leaked: Vec<Waker> = SLEEPERS.lock().take(is_inside);
    drop(leaked);
}

/// Drops what leaked futures left, once finalize has ended the background tasks.
pub fn reset() {
    let mut sleepers = SLEEPERS.lock();
    sleepers.watched = false;
    let leaked: Vec<Waker> = sleepers.take(|_| true);
    drop(sleepers);
    drop(leaked);
}
