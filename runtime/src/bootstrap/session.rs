//! Keeps the connection to the launcher, from the first init until the process exits.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::choice::LauncherChoice;
use super::error::launch_error;
use super::launcher::{Launcher, LauncherKind};
use crate::base::error::Result;
use crate::base::log;
use crate::base::os::descriptors;
use crate::base::settings::Settings;

/// The connection to the launcher. A process gets only one, so it stays open after finalize for a later init.
struct Session {
    launcher: Option<Box<dyn Launcher>>,
    process: u32,
}

static SESSION: OnceLock<Session> = OnceLock::new();

/// The launcher, connected on first use; `None` for a program that runs alone.
pub(super) fn connect(choice: &LauncherChoice, settings: &Settings) -> Result<Option<&'static dyn Launcher>> {
    static CONNECTING: Mutex<()> = Mutex::new(());
    let _one_at_a_time = CONNECTING.lock();
    if SESSION.get().is_none() {
        let launcher = descriptors::guarded(|| choice.connect(settings))?;
        log::set_pe(launcher.as_ref().map_or(0, |launcher| launcher.pe()));
        SESSION.get_or_init(|| Session { launcher, process: std::process::id() });
        // Nothing else refers to the entry, and a static link would leave it out.
        std::hint::black_box(&FINALIZE_AT_EXIT);
    }
    match SESSION.get().and_then(|session| session.launcher.as_deref()) {
        Some(_) if is_forked_child() => {
            Err(launch_error("a forked child of a PE cannot join the job; start every PE with the launcher"))
        }
        launcher => Ok(launcher),
    }
}

/// The launcher, if this very process has connected to one.
pub(super) fn connected() -> Option<&'static dyn Launcher> {
    SESSION.get().filter(|_| !is_forked_child())?.launcher.as_deref()
}

pub(crate) fn launcher_has_vanished() -> bool {
    connected().is_some_and(|launcher| launcher.has_vanished())
}

/// Hydra kills the job the moment that a PE dies, and does not say which it was.
pub(crate) fn launcher_kills_at_once() -> bool {
    connected().is_some_and(|launcher| launcher.kind() == LauncherKind::Hydra)
}

pub(crate) fn is_forked_child() -> bool {
    SESSION.get().is_some_and(|session| session.process != std::process::id())
}

/// Disconnects from the launcher in the very last destructor, because any other destructor or `atexit` handler may
/// still finalize or end the job.
#[used]
#[unsafe(link_section = ".fini_array.00099")]
static FINALIZE_AT_EXIT: extern "C" fn() = finalize;

pub(crate) extern "C" fn finalize() {
    static DONE: AtomicBool = AtomicBool::new(false);
    if let Some(launcher) = connected()
        && !DONE.swap(true, Ordering::Relaxed)
    {
        descriptors::guarded(|| launcher.finalize());
    }
}
