//! Guards that span a routine and report its events. Creating one tests a flag, and does nothing else if that is off.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::dispatch::{detects_races, emit, is_checking, is_on, is_profiling};
use super::event::{ObjectId, Observation, ProgramEvent, SyncObject};
use super::thread_level::ThreadPermit;
use crate::base::comparison::Condition;
use crate::base::error::Routine;
use crate::base::sanitizer::HiddenScope;
use crate::memory::LOCAL_SEGMENTS;
use crate::peer::counter::Counter;

thread_local! {
    /// The thread is in a call by the program. Routines that the library calls meanwhile are part of that call.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// A routine in progress. It is empty if no consumer is switched on.
#[must_use]
pub struct CallGuard(Option<Box<Reporter>>);

/// Reports the events of one routine.
pub struct Reporter {
    routine: Routine,
    /// Present if the program itself made the call. Only the profile needs its start.
    outermost: Option<(Option<Instant>, Option<ThreadPermit>)>,
    acquired: Vec<SyncObject>,
    scope: Option<HiddenScope>,
}

impl Reporter {
    pub(crate) fn emit(&self, event: ProgramEvent<'_>) {
        emit(self.routine, event);
    }

    pub fn release(&self, object: SyncObject) {
        self.emit(ProgramEvent::Release(object));
    }

    /// Reports that the thread knows `counter` to have reached `threshold`.
    pub(crate) fn see_count(&self, counter: &Counter, threshold: u64) {
        self.emit(ProgramEvent::Observed(Observation::of_count(
            SyncObject::of_counter(counter),
            threshold,
            counter.peek(),
        )));
    }

    /// Reports that the thread has read a word of this PE, and has learnt that it meets `condition`, or else its value.
    pub(crate) fn see_word<T>(&self, word: *const T, condition: Option<Condition>) {
        if let Some(at) = LOCAL_SEGMENTS.locate(word.cast(), size_of::<T>()) {
            self.emit(ProgramEvent::Observed(Observation::Word { at, width: size_of::<T>(), condition }));
        }
    }

    /// Reports an acquire when the guard is dropped, which is after the routine has waited.
    pub fn acquire_at_end(&mut self, object: SyncObject) {
        self.acquired.push(object);
    }
}

/// Begins a routine. If the program called it, it is timed and checked against the thread level.
#[inline(always)]
pub fn enter(routine: Routine) -> CallGuard {
    enter_with(routine, |_| ())
}

/// [`enter`], and then `report` if any consumer is on. Make `report` a `move` closure: a borrowed variable would have
/// to be stored to the stack even when nothing is on.
#[inline(always)]
pub(crate) fn enter_with(routine: Routine, report: impl FnOnce(&mut Reporter)) -> CallGuard {
    CallGuard(is_on().then(move || begin(routine, true, report)))
}

/// Like [`enter_with`], for work that the profile does not list as a call and the thread level does not restrict.
#[inline(always)]
pub fn observe(routine: Routine, report: impl FnOnce(&mut Reporter)) -> CallGuard {
    CallGuard(is_on().then(move || begin(routine, false, report)))
}

/// Reports an event that needs no guard, if any consumer is on.
#[inline(always)]
pub(crate) fn announce(routine: Routine, event: impl FnOnce() -> ProgramEvent<'static>) {
    drop(observe(routine, move |call| call.emit(event())));
}

/// [`Reporter::see_word`], for a read that is no call.
#[inline(always)]
pub(crate) fn saw_word<T>(routine: Routine, word: *const T) {
    if detects_races() {
        drop(observe(routine, move |call| call.see_word(word, None)));
    }
}

/// Whether the thread is in a call by the program. This is known only while a consumer is on.
pub(crate) fn is_in_call() -> bool {
    IS_INSIDE.get()
}

/// Begins a wait for any of these counters.
#[inline(always)]
pub(crate) fn enter_counter_wait(routine: Routine, targets: &[(&Counter, u64)]) -> CallGuard {
    enter_with(routine, move |call| {
        targets.iter().for_each(|(counter, _)| call.acquire_at_end(SyncObject::of_counter(counter)));
    })
}

/// Spans an addition of the program's to a counter.
#[inline(always)]
pub fn add(routine: Routine, counter: &Counter, amount: u64) -> CallGuard {
    observe(routine, move |call| {
        let counter = SyncObject::of_counter(counter);
        call.release(counter);
        if detects_races() {
            call.emit(ProgramEvent::Added { counter, amount });
        }
    })
}

/// Reports that the triggered operation `armed` waits for `counter` to reach `threshold`.
#[inline(always)]
pub(crate) fn armed<T: ?Sized>(routine: Routine, armed: &T, counter: &Counter, threshold: u64) {
    if is_on() {
        let (value, counter) = (counter.peek(), SyncObject::of_counter(counter));
        emit(routine, ProgramEvent::Armed { trigger: ObjectId::of(armed), counter, threshold, value });
    }
}

/// Spans a quiet of a context. Those of the runtime's own context are not reported.
#[inline(always)]
pub(crate) fn quiet(routine: Routine, context: &impl Sized, is_internal: &bool) -> CallGuard {
    observe(routine, move |call| {
        if !is_internal {
            let quiet = SyncObject::Quiet { context: ObjectId::of(context) };
            call.release(quiet);
            call.acquire_at_end(quiet);
        }
    })
}

#[cold]
#[inline(never)]
fn begin(routine: Routine, is_call: bool, report: impl FnOnce(&mut Reporter)) -> Box<Reporter> {
    let mut reporter = new_reporter(routine, is_call);
    report(&mut reporter);
    reporter
}

#[inline(never)]
fn new_reporter(routine: Routine, is_call: bool) -> Box<Reporter> {
    let scope = if IS_INSIDE.get() { None } else { HiddenScope::enter() };
    let outermost = (is_call && !IS_INSIDE.replace(true))
        .then(|| (is_profiling().then(Instant::now), is_checking().then(|| ThreadPermit::take(routine))));
    Box::new(Reporter { routine, outermost, acquired: Vec::new(), scope })
}

#[cold]
#[inline(never)]
fn end(mut reporter: Box<Reporter>) {
    reporter.acquired.iter().for_each(|&object| reporter.emit(ProgramEvent::Acquire(object)));
    if let Some((start, _)) = reporter.outermost {
        IS_INSIDE.set(false);
        reporter.emit(ProgramEvent::Returned(start.map_or(Duration::ZERO, |start| start.elapsed())));
    }
    // Sanitizers did not see the box being allocated, so they must not see it being freed.
    let _scope = reporter.scope.take();
    drop(reporter);
}

impl CallGuard {
    #[inline(always)]
    pub(crate) fn reporter(&self) -> Option<&Reporter> {
        self.0.as_deref()
    }

    /// Runs `report` if any consumer is on, for events that are known only part of the way through a routine.
    #[inline(always)]
    pub(crate) fn report(&mut self, report: impl FnOnce(&mut Reporter)) {
        if let Some(reporter) = &mut self.0 {
            std::hint::cold_path();
            report(reporter);
        }
    }
}

impl Drop for CallGuard {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(reporter) = self.0.take() {
            end(reporter);
        }
    }
}

/// Times a wait within a call by the program.
pub(crate) struct Waiting(Routine, Instant);

impl Waiting {
    #[inline]
    pub fn begin(routine: Routine) -> Option<Self> {
        (is_on() && IS_INSIDE.get()).then(|| Self(routine, Instant::now()))
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        emit(self.0, ProgramEvent::Waited(self.1.elapsed()));
    }
}
