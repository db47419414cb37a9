//! Which consumers are switched on, and the delivery of events to them.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::event::ProgramEvent;
use super::{checker, loans, sanitizers, tallies};
use crate::base::error::Routine;
use crate::base::sanitizer;
use crate::base::settings::Settings;

static IS_ON: AtomicBool = AtomicBool::new(false);
static IS_CHECKING: AtomicBool = AtomicBool::new(false);
static IS_PROFILING: AtomicBool = AtomicBool::new(false);
static SUBSCRIBER: OnceLock<fn(Routine, &ProgramEvent<'_>)> = OnceLock::new();

/// Switches on the consumers that a job's settings ask for. `None` ends the job.
pub(crate) fn configure(settings: Option<&Settings>) {
    IS_CHECKING.store(settings.is_some_and(|settings| settings.check), Relaxed);
    IS_PROFILING.store(settings.is_some_and(|settings| settings.profile.is_some()), Relaxed);
    IS_ON.store(settings.map_or_else(sanitizer::is_present, is_wanted), Relaxed);
    loans::forget_all();
}

/// Adds a consumer of the caller's own to every later job. It must not call the library.
///
/// # Panics
/// If there is one already.
pub fn subscribe(consumer: fn(Routine, &ProgramEvent<'_>)) {
    assert!(SUBSCRIBER.set(consumer).is_ok(), "events have a subscriber already");
}

/// Whether a job with these settings has any consumer.
pub(crate) fn is_wanted(settings: &Settings) -> bool {
    settings.check || settings.profile.is_some() || sanitizer::is_present() || SUBSCRIBER.get().is_some()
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

/// Delivers an event. Callers have found that [`is_on`], or are off every hot path.
#[cold]
#[inline(never)]
pub(crate) fn emit(routine: Routine, event: ProgramEvent<'_>) {
    if IS_PROFILING.load(Relaxed) {
        tallies::consume(routine, &event);
    }
    if sanitizer::is_present() {
        sanitizers::consume(&event);
    }
    if is_checking() {
        checker::consume(routine, &event);
        loans::consume(routine, &event);
    }
    if let Some(consumer) = SUBSCRIBER.get() {
        consumer(routine, &event);
    }
}
