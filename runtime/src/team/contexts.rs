//! The contexts that were made on teams, and end with them at the latest.

use std::collections::BTreeMap;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::thread::{self, ThreadId};

use parking_lot::Mutex;

use super::Team;
use crate::base::error::Routine;
use crate::context::{self, Context, Options};
use crate::fatal::fatal;
use crate::instrument;

struct OwnedContext {
    /// Pinned by the `Arc`, and not claimed as unique while users hold its address.
    context: Arc<Context>,
    team: *const Team,
    /// The thread of a private context; known only in checking mode.
    owner: Option<ThreadId>,
}

// SAFETY: the team's address is only compared and handed back.
unsafe impl Send for OwnedContext {}

/// By address.
static LIVE: Mutex<BTreeMap<usize, OwnedContext>> = Mutex::new(BTreeMap::new());

impl Team {
    /// A context on this team that lives until [`destroy_context`] or the team's end.
    pub fn create_context(&self, routine: Routine, options: Options) -> NonNull<Context> {
        let owner: Option<ThreadId> =
            (options.private && instrument::is_checking()).then(|| thread::current().id());
        let context = Arc::new(Context::new(routine, self.members().clone(), options));
        let address: NonNull<Context> = NonNull::from(&*context);
        LIVE.lock().insert(address.addr().get(), OwnedContext { context, team: self, owner });
        address
    }
}

/// Takes out the contexts of the teams that are ending, none of which may be private.
pub(super) fn remove(
    routine: Routine,
    is_ending: impl Fn(*const Team) -> bool,
) -> impl Iterator<Item = Arc<Context>> {
    let removed: Vec<OwnedContext> =
        LIVE.lock().extract_if(.., |_, owned| is_ending(owned.team)).map(|(_, owned)| owned).collect();
    let private: usize = removed.iter().filter(|owned| owned.owner.is_some()).count();
    if private > 0 {
        fatal(
            routine,
            format_args!(
                "the team still has {private} private context(s); their threads must destroy them first"
            ),
        );
    }
    removed.into_iter().map(|owned| owned.context)
}

fn unknown_context(routine: Routine, context: *const Context) -> ! {
    if ptr::eq(context, context::default_context()) {
        fatal(routine, "the default context cannot be destroyed");
    }
    fatal(
        routine,
        format_args!("{context:p} is not a live context; it or its team was destroyed, or it was never made"),
    )
}

/// Completes and destroys a context that [`Team::create_context`] made.
///
/// # Safety
/// Nothing uses the context afterwards.
pub unsafe fn destroy_context(routine: Routine, context: *const Context) {
    let _observed = instrument::enter(routine);
    let removed: Option<OwnedContext> = LIVE.lock().remove(&context.addr());
    let owned: OwnedContext = removed.unwrap_or_else(|| unknown_context(routine, context));
    if owned.owner.is_some_and(|owner| owner != thread::current().id()) {
        fatal(routine, "the context is private to another thread, which must destroy it itself");
    }
    context::destroy(routine, owned.context);
}

/// The team that a context was made on; `None` for the default context.
pub fn of_context(routine: Routine, context: *const Context) -> Option<*const Team> {
    (!ptr::eq(context, context::default_context())).then(|| {
        let team: Option<*const Team> = LIVE.lock().get(&context.addr()).map(|owned| owned.team);
        team.unwrap_or_else(|| unknown_context(routine, context))
    })
}
