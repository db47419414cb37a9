//! Counters as futures.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll, Wake, Waker};

use crate::base::error::Result;
use crate::fatal::without_unwinding;
use crate::peer::counter::Counter;
use crate::progress::background::{self, Entry, Key, Waitlist};
use crate::progress::{thread, wait};

/// The future of [`crate::Counter::reached`].
pub struct Reached<'a> {
    counter: &'a Counter,
    threshold: u64,
    /// The key of this future's waker in the counter's waitlist, while it is there.
    key: Option<Key>,
}

/// An executor's waker, which may be called inside any wait of the runtime and so must not unwind.
struct Guarded(Waker);

impl Wake for Guarded {
    fn wake(self: Arc<Self>) {
        without_unwinding("a waker", move || {
            self.0.wake_by_ref();
            drop(self);
        });
    }
}

impl<'a> Reached<'a> {
    /// Ready once `counter` has reached `threshold`, or has counted a failure.
    pub fn new(counter: &'a Counter, threshold: u64) -> Self {
        Self { counter, threshold, key: None }
    }

    fn withdraw_waker(&mut self) {
        if let Some(key) = self.key.take() {
            Waitlist::of(self.counter).remove_waker(self.counter, key);
        }
    }
}

impl Future for Reached<'_> {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<()>> {
        let (counter, threshold) = (self.counter, self.threshold);
        self.withdraw_waker();
        if counter.read() >= threshold || counter.read_errors() > 0 {
            return Poll::Ready(
                wait::for_counters("Counter::reached", &[(counter, threshold)], None).map(drop),
            );
        }
        let waker = Waker::from(Arc::new(Guarded(task.waker().clone())));
        thread::require("Counter::reached");
        self.key = Some(background::defer(counter, threshold, Entry::Waker(waker)));
        Poll::Pending
    }
}

impl Drop for Reached<'_> {
    fn drop(&mut self) {
        self.withdraw_waker();
    }
}
