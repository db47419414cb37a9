//! Watches the user's calls, for `TALLY_CHECK`, `TALLY_PROFILE` and sanitizers. Without those, a put or an
//! atomic never comes here, and any other call pays one branch.

pub mod rules;
pub(crate) mod tallies;

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use crate::base::error::Routine;
use crate::base::sanitizer::{self, HiddenScope};
use crate::base::settings::Settings;

static IS_ON: AtomicBool = AtomicBool::new(false);
static IS_CHECKING: AtomicBool = AtomicBool::new(false);
static IS_PROFILING: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Calls that the library makes on its way are not the user's.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn configure(settings: Option<&Settings>) {
    let (checks, profiles) =
        settings.map_or((false, false), |settings| (settings.check, settings.profile.is_some()));
    IS_CHECKING.store(checks, Relaxed);
    IS_PROFILING.store(profiles, Relaxed);
    IS_ON.store(settings.map_or_else(sanitizer::is_present, is_wanted), Relaxed);
}

/// Whether anything must see every call of a job with these settings.
pub(crate) fn is_wanted(settings: &Settings) -> bool {
    settings.check || settings.profile.is_some() || sanitizer::is_present()
}

/// Whether anything must see every call now.
#[inline(always)]
pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

#[inline(always)]
pub fn is_checking() -> bool {
    IS_CHECKING.load(Relaxed)
}

#[inline(always)]
pub(crate) fn is_profiling() -> bool {
    IS_PROFILING.load(Relaxed)
}

/// A user's call in progress.
#[must_use]
pub struct CallGuard(Option<Box<Observed>>);

struct Observed {
    routine: Routine,
    start: Instant,
    _turn: Option<rules::ThreadTurn>,
    scope: Option<HiddenScope>,
}

/// Hold the result for the length of a user's call: it is timed, and held to the thread level.
#[inline(always)]
pub fn enter(routine: Routine) -> CallGuard {
    CallGuard(if IS_ON.load(Relaxed) { begin(routine) } else { None })
}

#[cold]
#[inline(never)]
fn begin(routine: Routine) -> Option<Box<Observed>> {
    let turn = || is_checking().then(|| rules::ThreadTurn::take(routine));
    (!IS_INSIDE.replace(true)).then(|| {
        let scope = HiddenScope::enter(routine);
        Box::new(Observed { routine, _turn: turn(), start: Instant::now(), scope })
    })
}

#[cold]
#[inline(never)]
fn end(mut observed: Box<Observed>) {
    IS_INSIDE.set(false);
    if is_profiling() {
        tallies::record_call(observed.routine, observed.start.elapsed());
    }
    // The box is freed within the scope.
    let _scope = observed.scope.take();
    drop(observed);
}

impl Drop for CallGuard {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(observed) = self.0.take() {
            end(observed);
        }
    }
}

/// Times a wait within a user's call.
pub(crate) struct Waiting(Instant);

impl Waiting {
    #[inline]
    pub fn begin() -> Option<Self> {
        (is_profiling() && IS_INSIDE.get()).then(|| Self(Instant::now()))
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        tallies::record_wait(self.0.elapsed());
    }
}
