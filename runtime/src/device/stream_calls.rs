//! The calls that a stream makes in its turn. Each is checked at once, and then acts as its host twin would on the
//! default context, between the stream's earlier and later work.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::services;
use super::streams::IsDone;
use crate::base::error::Routine;
use crate::context::{self, Action};
use crate::fatal::fatal;
use crate::instrument::ProgramEvent;
use crate::peer::LocalCompletion;
use crate::peer::counter::Counter;
use crate::progress::background;
use crate::symmetric::triggered;
use crate::symmetric::wait_until::{self, Comparison};
use crate::{collective, instrument};

/// A CUDA stream of this PE's device, and the routine that uses it.
#[derive(Clone, Copy)]
pub struct Stream {
    routine: Routine,
    handle: *mut c_void,
}

impl Stream {
    /// # Safety
    /// `handle` is a live stream, or one of CUDA's default streams.
    pub unsafe fn new(routine: Routine, handle: *mut c_void) -> Self {
        Self { routine, handle }
    }

    fn enqueue(self, holds_stream: bool, arm: impl FnOnce(&Counter, u64) -> IsDone) {
        let _call = instrument::enter_with(self.routine, |call| call.emit(ProgramEvent::Unobservable));
        // SAFETY: the promise made to `new`.
        unsafe { services::streams(self.routine).0.enqueue(self.routine, self.handle, holds_stream, arm) }
    }

    /// A put or a get. The stream goes on once the source can be reused, or the result is in place.
    ///
    /// # Safety
    /// The action's local buffer stays valid until then.
    pub unsafe fn transfer(self, action: Action, pe: i32) {
        let (routine, completion) = (self.routine, Arc::<LocalCompletion>::default());
        self.enqueue(true, |gate, count| {
            let (context, watched) = (context::default_context(), Some(completion.clone()));
            // SAFETY: passed on from our caller, and the closure below keeps the completion until it has an outcome.
            unsafe { triggered::arm_with_completion(routine, context, (action, pe), watched, gate, count) };
            let is_read = matches!(action, Action::Get { .. });
            Box::new(move || match completion.outcome() {
                Some(false) if is_read => fatal(routine, format_args!("a read from PE {pe} failed")),
                outcome => outcome.is_some(),
            })
        });
    }

    pub fn wait_for_signal(self, word: *const u64, comparison: Comparison, target: u64) {
        self.enqueue(true, |_, _| Box::new(wait_until::condition(self.routine, word, comparison, target)));
    }

    pub fn quiet(self) {
        self.enqueue(true, |_, _| Box::new(|| context::default_context().is_quiet()));
    }

    /// Every PE must enqueue its barriers in the same order, whichever streams they are on.
    pub fn barrier_all(self) {
        let (team, (arrived, done)) = (services::streams(self.routine).1, <(Counter, Counter)>::default());
        self.enqueue(true, |_, _| {
            collective::sync_nb_after(self.routine, &team, arrived.clone(), &done);
            Box::new(move || {
                if arrived.read() == 0 && context::default_context().is_quiet() {
                    arrived.add(1);
                }
                done.read() > 0
            })
        });
    }

    /// A stream has no way to return an error, so a failed operation or the end of `timeout` ends the job.
    pub fn wait_for_counter(self, counter: Counter, threshold: u64, timeout: Option<Duration>) {
        let (routine, mut start) = (self.routine, None);
        let is_done = move || {
            let (count, waited) =
                (background::read_counter(&counter), start.get_or_insert_with(Instant::now).elapsed());
            let cause = match () {
                _ if count >= threshold => return true,
                _ if counter.read_errors() > 0 => "an operation failed",
                _ if timeout.is_some_and(|timeout| waited >= timeout) => "time ran out",
                _ => return false,
            };
            let remedy = "to handle that, use shmemx_cntr_wait";
            fatal(routine, format_args!("{cause} with the counter at {count} of {threshold}; {remedy}"))
        };
        self.enqueue(true, |_, _| Box::new(is_done));
    }

    /// The stream does not wait for the addition.
    pub fn add_to_counter(self, counter: Counter, value: u64) {
        self.enqueue(false, |_, _| {
            Box::new(move || {
                counter.add(value);
                true
            })
        });
    }
}
