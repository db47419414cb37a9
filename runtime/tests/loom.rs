//! Model-checks the lock-free code: the real source files, compiled against loom's atomics.

mod base {
    pub mod primitive {
        pub use loom::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, fence};

        pub fn thread_token() -> u64 {
            static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(1);
            loom::thread_local!(static TOKEN: u64 = NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
            TOKEN.with(|&token| token)
        }

        pub fn light_fence() {
            fence(std::sync::atomic::Ordering::SeqCst);
        }

        pub fn fence_all_threads() -> std::io::Result<()> {
            light_fence();
            Ok(())
        }

        pub fn is_fencing_prepared() -> bool {
            true
        }

        pub const STREAM_LENGTH: u64 = 1;

        pub fn back_off(_attempts: u32) {
            loom::thread::yield_now();
        }
    }
}

#[path = "../src/base/bias.rs"]
mod bias;
#[expect(dead_code, reason = "only the concurrent part is modelled")]
#[path = "../src/peer/completion.rs"]
mod completion;
#[expect(dead_code, reason = "only the concurrent part is modelled")]
#[path = "../src/peer/counter.rs"]
mod counter;
#[path = "../src/progress/background/sleeper.rs"]
mod sleeper;
#[path = "../src/base/spin_lock.rs"]
mod spin_lock;
#[path = "../src/base/stream_mutex.rs"]
mod stream_mutex;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use base::primitive::AtomicU64;
use counter::{Counter, Ledger, Listener, PeerCounter};
use loom::thread;
use stream_mutex::StreamMutex;

/// One peer completes an operation and another fails one, while the owner looks.
#[test]
fn a_drained_ledger_shows_the_data_and_the_bound_counts() {
    loom::model(|| {
        let (ledger, bound, data): (Arc<Ledger>, Counter, Arc<AtomicU64>) = Default::default();
        let handle = PeerCounter::new(ledger.clone(), Some(bound.clone()));
        (0..2).for_each(|_| handle.issue());
        let (succeeding, failing, written) = (handle.clone(), handle, data.clone());
        let peers = [
            thread::spawn(move || {
                written.store(7, Relaxed);
                succeeding.succeed(1);
            }),
            thread::spawn(move || failing.fail(1)),
        ];
        if ledger.is_drained() {
            assert_eq!((data.load(Relaxed), bound.read(), bound.read_errors()), (7, 1, 1));
        } else if bound.read() == 1 {
            assert_eq!(data.load(Relaxed), 7);
        }
        peers.into_iter().for_each(|peer| peer.join().unwrap());
        assert_eq!(ledger.totals(), [2, 1, 1]);
    });
}

#[test]
fn another_threads_completion_does_not_end_a_quiet() {
    loom::model(|| {
        let ledger: Arc<Ledger> = Arc::default();
        let handle = PeerCounter::new(ledger.clone(), None);
        handle.issue();
        let other = thread::spawn(move || {
            handle.issue();
            handle.succeed(1);
        });
        assert!(!ledger.is_drained());
        other.join().unwrap();
    });
}

/// Stands for a waitlist with one entry, whose threshold is 1.
#[derive(Default)]
struct OneEntry {
    is_waiting: loom::sync::Mutex<bool>,
    times_due: AtomicU64,
}

impl OneEntry {
    fn collect(&self, counter: &Counter, is_waiting: &mut bool) {
        if *is_waiting && counter.peek() >= 1 {
            *is_waiting = false;
            self.times_due.fetch_add(1, Relaxed);
        }
        counter.notify_only_at(is_waiting.then_some(1));
    }

    fn arm(&self, counter: &Counter) {
        let mut is_waiting = self.is_waiting.lock().unwrap();
        *is_waiting = true;
        counter.notify_also_at(1);
        self.collect(counter, &mut is_waiting);
    }
}

impl Listener for OneEntry {
    fn notify(&self, counter: &Counter) {
        self.collect(counter, &mut self.is_waiting.lock().unwrap());
    }
}

#[test]
fn whoever_sees_a_threshold_reached_finds_its_operation_due() {
    loom::model(|| {
        let counter = Counter::new();
        let (entry, raised) = (counter.listener(Arc::<OneEntry>::default), counter.clone());
        let adder = thread::spawn(move || raised.add(1));
        entry.arm(&counter);
        if counter.read() == 1 {
            assert_eq!(entry.times_due.load(Relaxed), 1);
        }
        adder.join().unwrap();
        assert_eq!(entry.times_due.load(Relaxed), 1);
    });
}

#[test]
fn no_new_work_is_slept_on() {
    loom::model(|| {
        let (sleeper, queued): (Arc<sleeper::Sleeper>, Arc<AtomicU64>) = Default::default();
        let producers = [(); 2].map(|()| {
            let (sleeper, queued) = (sleeper.clone(), queued.clone());
            thread::spawn(move || {
                queued.fetch_add(1, Relaxed);
                sleeper.must_be_woken()
            })
        });
        sleeper.announce_sleep();
        let seen = queued.load(Relaxed);
        let wakers =
            producers.into_iter().map(|producer| producer.join().unwrap()).filter(|&wakes| wakes).count();
        assert!(wakers == 1 || (wakers == 0 && seen == 2), "{wakers} wake-ups, {seen} seen");
        sleeper.wake_up();
        assert!(!sleeper.must_be_woken());
    });
}

/// A poster, a waiting thread and the progress thread meet at a worker. Only the lock makes `issue` safe.
#[test]
fn a_workers_lock_hands_its_state_from_thread_to_thread_with_and_without_a_bias() {
    for is_biased in [false, true] {
        let mut model = loom::model::Builder::new();
        model.preemption_bound = Some(2);
        model.check(move || {
            let ledger = Arc::<Ledger>::default();
            let worker = Arc::new(StreamMutex::new(PeerCounter::new(ledger.clone(), None)));
            if is_biased {
                drop(worker.lock());
            }
            let take = move |must_have_it| {
                let held = if must_have_it { Some(worker.lock()) } else { worker.try_lock() };
                held.map_or(0, |counter| (counter.issue(), 1).1)
            };
            let others = [true, false].map(|must_have_it| {
                let take = take.clone();
                thread::spawn(move || take(must_have_it))
            });
            let own = take(false) + take(false);
            let holders: u64 = others.into_iter().map(|other| other.join().unwrap()).sum();
            assert_eq!(ledger.issued(), holders + own);
        });
    }
}

#[test]
fn a_blocking_call_that_is_released_sees_its_result() {
    loom::model(|| {
        let (completion, result): (Arc<completion::LocalCompletion>, Arc<AtomicU64>) = Default::default();
        // SAFETY: the completion outlives the thread.
        let (mut handle, written) =
            (unsafe { completion::CompletionHandle::waiting_on(&completion) }, result.clone());
        let peer = thread::spawn(move || {
            written.store(7, Relaxed);
            handle.release(true);
        });
        if completion.outcome() == Some(true) {
            assert_eq!(result.load(Relaxed), 7);
        }
        peer.join().unwrap();
    });
}
