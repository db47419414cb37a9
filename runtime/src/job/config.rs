//! Everything that the caller of init decides about a job.

use std::sync::Arc;

use crate::base::error::Result;
use crate::base::language::Language;
use crate::base::settings::{Environment, Settings};
use crate::bootstrap::{LauncherChoice, Meeting, UniqueId};
use crate::peer::Peer;

/// Start with [`JobConfig::from_environment`], and change the fields that should differ.
pub struct JobConfig {
    pub settings: Settings,
    /// A process connects to a launcher only once, so a later job in the same process keeps the first one.
    pub launcher: LauncherChoice,
    /// The caller's own peers. They rank after shared memory and before the networks in the path table.
    pub added_peers: Vec<Arc<dyn Peer>>,
    /// Whether the executable's global variables are symmetric, for which they are remapped into shared memory.
    /// If not, the runtime leaves them alone. All PEs must choose alike.
    pub remaps_globals: bool,
    /// Whether to handle SIGUSR1 (the hang report) and the crash signals, where the program has no handler.
    pub installs_signal_handlers: bool,
    /// Whether each PE takes its accelerator before the network starts, which lets it choose adapters that suit that.
    pub expects_device: bool,
    /// The job starts within other programs, which may differ.
    pub(crate) is_embedded: bool,
    pub(crate) language: Language,
    /// What the settings were read from, for `SHMEM_INFO` and for warnings about misspelt names.
    pub(crate) environment: Environment,
}

impl JobConfig {
    /// The usual configuration for a program in `language`. The error names the first malformed variable.
    pub fn from_environment(language: Language) -> Result<Self> {
        let environment = Environment::current();
        Ok(Self {
            settings: Settings::parse(&environment)?,
            launcher: LauncherChoice::detect(&environment),
            added_peers: Vec::new(),
            // The Rust API has no way to name a global variable of another PE.
            remaps_globals: language == Language::C,
            installs_signal_handlers: true,
            expects_device: false,
            is_embedded: false,
            language,
            environment,
        })
    }

    /// Starts the job from a unique ID, whatever has launched the process. Unless the settings ask for it, the runtime then
    /// installs no signal handler and remaps nothing.
    pub fn embed(&mut self, id: UniqueId, pe: usize, n_pes: usize) {
        self.launcher = LauncherChoice::Rendezvous(Meeting::by_id(id, pe, n_pes));
        (self.is_embedded, self.installs_signal_handlers) = (true, false);
    }

    pub(crate) fn handles_signals(&self) -> bool {
        self.settings.signal_handlers.unwrap_or(self.installs_signal_handlers)
    }
}
