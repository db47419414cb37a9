//! The language of the program, so that a message names only calls that its reader can make.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

/// The API through which the program started the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Rust,
    Python,
}

/// This is a static because messages need it outside a job too.
static CURRENT: AtomicU8 = AtomicU8::new(Language::C as u8);

impl Language {
    /// The language of the latest job. Before the first it is C, because the others have no call to make before init.
    pub(crate) fn current() -> Self {
        [Self::C, Self::Rust, Self::Python][usize::from(CURRENT.load(Relaxed))]
    }

    pub(crate) fn make_current(self) {
        CURRENT.store(self as u8, Relaxed);
    }

    /// The name of the call that starts the runtime.
    pub(crate) fn init(self) -> &'static str {
        match self {
            Self::C => "shmem_init",
            Self::Rust => "tally::init",
            Self::Python => "tally.init",
        }
    }

    /// The name of the call that ends the runtime.
    pub(crate) fn finalize(self) -> &'static str {
        match self {
            Self::C => "shmem_finalize",
            Self::Rust => "World::finalize",
            Self::Python => "World.finalize",
        }
    }
}

/// Names the PEs, as in "PE 3" or "PEs 0-2, 5".
pub(crate) fn name_pes(pes: &[usize]) -> String {
    let runs: Vec<String> = pes
        .chunk_by(|before, after| before + 1 == *after)
        .map(|run| if let [first, .., last] = run { format!("{first}-{last}") } else { run[0].to_string() })
        .collect();
    format!("{} {}", if pes.len() == 1 { "PE" } else { "PEs" }, runs.join(", "))
}
