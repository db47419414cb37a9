//! This process's connection to its launcher, or to the PE that stands in for one.

use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use parking_lot::Mutex;

use super::choice::LauncherChoice;
use super::error::launch_error;
use super::launcher::{Launcher, LauncherKind};
use crate::base::error::Result;
use crate::base::log;
use crate::base::os::descriptors;
use crate::base::settings::Settings;

struct Session {
    launcher: Option<Box<dyn Launcher>>,
    process: u32,
    is_finalized: AtomicBool,
}

/// A process gets only one connection to a launcher, so that stays open after finalize for a later init.
static LAUNCHED: Mutex<Option<&'static Session>> = Mutex::new(None);
/// That session, or else the one of a running job that has started without the launcher. Sessions are never freed, because
/// signal handlers read this.
static CURRENT: AtomicPtr<Session> = AtomicPtr::new(std::ptr::null_mut());

fn current() -> Option<&'static Session> {
    // SAFETY: it is null, or a session that is never freed.
    unsafe { CURRENT.load(Ordering::Acquire).as_ref() }
}

fn make_current(session: Option<&'static Session>) {
    CURRENT.store(session.map_or(std::ptr::null(), std::ptr::from_ref).cast_mut(), Ordering::Release);
}

/// The launcher, connected on first use; `None` for a program that runs alone.
pub(super) fn connect(choice: &LauncherChoice, settings: &Settings) -> Result<Option<&'static dyn Launcher>> {
    let (mut launched, is_launcher) = (LAUNCHED.lock(), !matches!(choice, LauncherChoice::Rendezvous(_)));
    let session = match launched.filter(|_| is_launcher) {
        Some(session) => session,
        None => {
            let launcher = descriptors::guarded(|| choice.connect(settings))?;
            // Nothing else refers to the entry, and a static link would leave it out.
            std::hint::black_box(&FINALIZE_AT_EXIT);
            Box::leak(Box::new(Session { launcher, process: std::process::id(), is_finalized: false.into() }))
        }
    };
    if is_launcher {
        *launched = Some(session);
    }
    make_current(Some(session));
    log::set_pe(session.launcher.as_ref().map_or(0, |launcher| launcher.pe()));
    match session.launcher.as_deref() {
        Some(_) if is_forked_child() => {
            Err(launch_error("a forked child of a PE cannot join the job; start every PE with the launcher"))
        }
        launcher => Ok(launcher),
    }
}

/// Call when a job has ended, or has failed to start. If it had no launcher, its session ends with it.
pub(crate) fn end_job() {
    if connected().is_some_and(|launcher| launcher.kind() == LauncherKind::Rendezvous) {
        finalize_current();
        make_current(*LAUNCHED.lock());
    }
}

/// The launcher, if this very process has connected to one.
pub(super) fn connected() -> Option<&'static dyn Launcher> {
    current().filter(|_| !is_forked_child())?.launcher.as_deref()
}

/// Says what has happened, if the launcher has gone or has reported the loss of a PE.
pub(crate) fn launcher_loss() -> Option<&'static str> {
    connected().filter(|launcher| launcher.has_vanished()).map(Launcher::describe_loss)
}

/// Hydra kills the job the moment that a PE dies, and does not say which it was.
pub(crate) fn launcher_kills_at_once() -> bool {
    connected().is_some_and(|launcher| launcher.kind() == LauncherKind::Hydra)
}

pub(crate) fn is_forked_child() -> bool {
    current().is_some_and(|session| session.process != std::process::id())
}

/// Disconnects from the launcher in the very last destructor, because any other destructor or `atexit` handler may
/// still finalize or end the job.
#[used]
#[unsafe(link_section = ".fini_array.00099")]
static FINALIZE_AT_EXIT: extern "C" fn() = finalize;

pub(crate) extern "C" fn finalize() {
    end_job();
    finalize_current();
}

fn finalize_current() {
    if let Some((launcher, session)) = connected().zip(current())
        && !session.is_finalized.swap(true, Ordering::Relaxed)
    {
        descriptors::guarded(|| launcher.finalize());
    }
}
