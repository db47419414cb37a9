//! Counters and their waitlists without a job, so that Miri can run them.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Release;
use std::thread;

use parking_lot::Mutex;

use super::signal_words::forget_words;
use super::{Deferred, Entry, Key, Waitlist, defer, due, read_all_words, read_counter};
use crate::peer::counter::Counter;

/// The thresholds of the operations that have been issued, in order.
type Log = Arc<Mutex<Vec<u64>>>;

struct Logged(u64, Log);

impl Deferred for Logged {
    fn become_due(&mut self) {}

    fn try_issue(&mut self) -> bool {
        self.1.lock().push(self.0);
        true
    }
}

fn arm(counter: &Counter, threshold: u64, log: &Log) -> Key {
    defer(counter, threshold, Entry::Operation(Box::new(Logged(threshold, log.clone()))))
}

/// Issues every due operation, and returns the log once the waitlist has let go of all that it held.
fn finish(counter: &Counter, log: Log) -> Vec<u64> {
    assert!(Waitlist::of(counter).is_empty(), "an operation is still waiting");
    // The queue of due operations is global, so another test's thread may be the one that issues ours.
    while Arc::strong_count(&log) > 1 {
        due::issue();
        thread::yield_now();
    }
    log.lock().clone()
}

#[test]
fn operations_are_issued_once_and_by_threshold_while_threads_raise_the_counter() {
    let adds = if cfg!(miri) { 8 } else { 2000 };
    let (counter, log) = (Counter::new(), Log::default());
    let cancelled = arm(&counter, 3, &log);
    assert!(Waitlist::of(&counter).remove_operation(&counter, cancelled));
    // As the fast path does it, through a raw pointer.
    let add_raw = || {
        let counts = counter.as_raw();
        // SAFETY: `counter` is alive.
        unsafe {
            if (*counts).add(1) {
                Counter::notify_raw(counts);
            }
        }
    };
    thread::scope(|threads| {
        threads.spawn(|| (0..adds).for_each(|_| counter.add(1)));
        threads.spawn(|| (0..adds).for_each(|_| add_raw()));
        (1..=2 * adds).for_each(|threshold| _ = arm(&counter, threshold, &log));
    });
    assert_eq!(finish(&counter, log), Vec::from_iter(1..=2 * adds));
}

#[test]
fn a_signal_word_releases_operations_and_is_not_read_once_it_is_freed() {
    let (word, log) = (Box::new(AtomicU64::new(0)), Log::default());
    let address = word.as_ptr().addr();
    // SAFETY: `forget_words` comes before the word is freed, and nothing reads the counter after it.
    let counter = unsafe { Counter::from_signal(word.as_ptr()) };
    for threshold in [2, 9, 1] {
        arm(&counter, threshold, &log);
    }
    word.store(2, Release);
    read_all_words();
    assert!(!Waitlist::of(&counter).is_empty());
    forget_words(address..address + 8);
    drop(word);
    read_all_words();
    assert_eq!(finish(&counter, log), [1, 2]);
}

/// An operation whose peer has no room the first time.
struct Refused(Logged, bool);

impl Deferred for Refused {
    fn become_due(&mut self) {}

    fn try_issue(&mut self) -> bool {
        !std::mem::take(&mut self.1) && self.0.try_issue()
    }
}

#[test]
fn a_reader_that_issues_overtakes_no_operation_that_is_queued_or_blocked() {
    let last = if cfg!(miri) { 12 } else { 4000 };
    let (word, log) = (AtomicU64::new(0), Log::default());
    let address = word.as_ptr().addr();
    // SAFETY: `forget_words` comes before the word ends.
    let counter = unsafe { Counter::from_signal(word.as_ptr()) };
    let read_to_the_end = |read: fn(&Counter) -> u64| {
        while read(&counter) < last {
            thread::yield_now();
        }
    };
    thread::scope(|threads| {
        threads.spawn(|| read_to_the_end(read_counter));
        threads.spawn(|| read_to_the_end(Counter::read));
        for threshold in 1..=last {
            // Some are armed when they are due already.
            word.fetch_max(threshold - threshold % 3, Release);
            let operation = Refused(Logged(threshold, log.clone()), threshold % 5 == 0);
            defer(&counter, threshold, Entry::Operation(Box::new(operation)));
        }
        word.store(last, Release);
    });
    let issued = finish(&counter, log);
    forget_words(address..address + 8);
    assert_eq!(issued, Vec::from_iter(1..=last));
}

#[test]
fn a_word_is_watched_again_however_long_it_was_idle() {
    let (word, log) = (AtomicU64::new(0), Log::default());
    let address = word.as_ptr().addr();
    // SAFETY: `forget_words` comes before the word ends.
    let counter = unsafe { Counter::from_signal(word.as_ptr()) };
    for (threshold, idle_reads) in (1..).zip([0, 63, 64, 65, 0]) {
        arm(&counter, threshold, &log);
        word.store(threshold, Release);
        read_all_words();
        assert!(Waitlist::of(&counter).is_empty(), "the word was not read at {threshold}");
        (0..idle_reads).for_each(|_| read_all_words());
    }
    forget_words(address..address + 8);
    assert_eq!(finish(&counter, log), [1, 2, 3, 4, 5]);
}
