//! Creating and destroying a context on a team.

use std::ptr::{self, NonNull};
use std::thread::{self};

use super::Team;
use super::context_table::OwnedContext;
use super::registry::{registry, try_registry};
use crate::base::error::Routine;
use crate::context::{self, Context, Options};
use crate::fatal::fatal;
use crate::instrument;

impl Team {
    /// A context on this team that lives until [`destroy_context`] or the team's end.
    pub fn create_context(&self, routine: Routine, options: Options) -> NonNull<Context> {
        let owner = (options.private && instrument::is_checking()).then(|| thread::current().id());
        let context = Context::new(routine, self.members().clone(), options);
        if self.is_in_shared_domain {
            context.join_shared_domain();
        }
        let address = NonNull::from(&*context);
        registry(routine).contexts.insert(OwnedContext { context, team: self, owner });
        address
    }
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
    let removed = try_registry().and_then(|registry| registry.contexts.remove(context));
    let owned = removed.unwrap_or_else(|| unknown_context(routine, context));
    if owned.owner.is_some_and(|owner| owner != thread::current().id()) {
        fatal(routine, "the context is private to another thread, which must destroy it itself");
    }
    context::destroy(routine, owned.context);
}

/// The team that a context was made on; `None` for the default context.
pub fn of_context(routine: Routine, context: *const Context) -> Option<*const Team> {
    (!ptr::eq(context, context::default_context())).then(|| {
        let team = try_registry().and_then(|registry| registry.contexts.team_of(context));
        team.unwrap_or_else(|| unknown_context(routine, context))
    })
}

/// Whether [`Team::create_context`] has made a context at this address that has not been destroyed.
pub(crate) fn is_live_context(context: *const Context) -> bool {
    try_registry().is_some_and(|registry| registry.contexts.team_of(context).is_some())
}
