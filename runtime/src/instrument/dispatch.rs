//! Which consumers are switched on, and the delivery of events to them.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::event::ProgramEvent;
use super::{checker, loans, sanitizers, tallies};
use crate::base::error::Routine;
use crate::base::sanitizer;
use crate::base::settings::Settings;

static IS_ON: AtomicBool = AtomicBool::new(false);
static IS_CHECKING: AtomicBool = AtomicBool::new(false);
static IS_PROFILING: AtomicBool = AtomicBool::new(false);
static DETECTS_RACES: AtomicBool = AtomicBool::new(false);
static RACE_DETECTOR: OnceLock<Consumer> = OnceLock::new();
static SUBSCRIBER: OnceLock<Consumer> = OnceLock::new();
/// Counts what the race detector has logged, in all threads, that a mailbox item would make known to its target. It stays
/// zero if the detector also sees loads and stores, which raise no event.
pub(crate) static RACE_STAMP: AtomicU64 = AtomicU64::new(0);
/// Takes the place of [`RACE_STAMP`] if the detector sees loads and stores. It gives the calling thread's own count.
pub(crate) static THREAD_STAMP: OnceLock<fn() -> Option<u64>> = OnceLock::new();

type Consumer = fn(Routine, &ProgramEvent<'_>);

/// Switches on the consumers that a job's settings ask for. `None` ends the job, but leaves the race detector on.
pub(crate) fn configure(settings: Option<&Settings>) {
    IS_CHECKING.store(settings.is_some_and(|settings| settings.check), Relaxed);
    IS_PROFILING.store(settings.is_some_and(|settings| settings.profile.is_some()), Relaxed);
    IS_ON.store(settings.map_or_else(sanitizer::is_present, is_wanted) || detects_races(), Relaxed);
    loans::forget_all();
}

/// Call this before [`configure`]. The race detector is above this module, and so passes in its consumer.
pub(crate) fn set_race_detector(consumer: Option<Consumer>) {
    DETECTS_RACES.store(consumer.inspect(|&consumer| _ = RACE_DETECTOR.set(consumer)).is_some(), Relaxed);
}

/// Adds a consumer of the caller's own to every later job. It must not call the library.
///
/// # Panics
/// If there is one already.
pub fn subscribe(consumer: Consumer) {
    assert!(SUBSCRIBER.set(consumer).is_ok(), "events have a subscriber already");
}

/// Whether every call of a job with these settings must take the slow path.
pub(crate) fn is_wanted(settings: &Settings) -> bool {
    settings.check
        || settings.profile.is_some()
        || settings.detects_races()
        || settings.chaos.is_some()
        || sanitizer::is_present()
        || SUBSCRIBER.get().is_some()
}

/// Whether any consumer is switched on.
#[inline(always)]
pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

#[inline(always)]
pub fn is_checking() -> bool {
    IS_CHECKING.load(Relaxed)
}

#[inline(always)]
pub(crate) fn detects_races() -> bool {
    DETECTS_RACES.load(Relaxed)
}

pub(super) fn is_profiling() -> bool {
    IS_PROFILING.load(Relaxed)
}

/// If there is a stamp, then of the items that are sent to a PE while it stays the same, only the first needs an event.
#[inline]
pub(crate) fn mail_stamp() -> Option<u64> {
    let counts_items =
        is_profiling() || is_checking() || sanitizer::is_present() || SUBSCRIBER.get().is_some();
    match RACE_STAMP.load(Relaxed) {
        _ if counts_items => None,
        0 => THREAD_STAMP.get()?(),
        stamp => Some(stamp),
    }
}

/// Delivers an event. Callers have found that [`is_on`], or are off every hot path.
#[cold]
#[inline(never)]
pub(crate) fn emit(routine: Routine, event: ProgramEvent<'_>) {
    if is_profiling() {
        tallies::consume(routine, &event);
    }
    if sanitizer::is_present() {
        sanitizers::consume(&event);
    }
    if is_checking() {
        checker::consume(routine, &event);
        loans::consume(routine, &event);
    }
    if let Some(consumer) = RACE_DETECTOR.get().filter(|_| detects_races()) {
        consumer(routine, &event);
    }
    if let Some(consumer) = SUBSCRIBER.get() {
        consumer(routine, &event);
    }
}
