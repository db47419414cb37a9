//! The contexts that the program has created on teams. A context ends with its team at the latest.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::ThreadId;

use parking_lot::Mutex;

use crate::base::error::Routine;
use crate::collective::Team;
use crate::context::Context;
use crate::fatal::fatal;

pub(super) struct OwnedContext {
    /// This is an `Arc` because a `Box` would claim unique access while the program holds the context's address.
    pub context: Arc<Context>,
    pub team: *const Team,
    /// The thread of a private context. It is recorded only in checking mode.
    pub owner: Option<ThreadId>,
}

// SAFETY: the team's address is only compared and handed back.
unsafe impl Send for OwnedContext {}

/// Keyed by the context's address.
#[derive(Default)]
pub(super) struct ContextTable(Mutex<BTreeMap<usize, OwnedContext>>);

impl ContextTable {
    pub fn insert(&self, owned: OwnedContext) {
        self.0.lock().insert(Arc::as_ptr(&owned.context).addr(), owned);
    }

    pub fn team_of(&self, context: *const Context) -> Option<*const Team> {
        self.0.lock().get(&context.addr()).map(|owned| owned.team)
    }

    pub fn remove(&self, context: *const Context) -> Option<OwnedContext> {
        self.0.lock().remove(&context.addr())
    }

    /// Takes out the contexts of the teams that are ending. In checking mode, a private one among them ends the job.
    pub fn remove_of_teams(
        &self,
        routine: Routine,
        is_ending: impl Fn(*const Team) -> bool,
    ) -> Vec<Arc<Context>> {
        let removed: Vec<_> = self.0.lock().extract_if(.., |_, owned| is_ending(owned.team)).collect();
        let private = removed.iter().filter(|(_, owned)| owned.owner.is_some()).count();
        if private > 0 {
            fatal(
                routine,
                format_args!(
                    "the team still has {private} private context(s); their threads must destroy them first"
                ),
            );
        }
        removed.into_iter().map(|(_, owned)| owned.context).collect()
    }
}
