//! Making progress: driving the peers and the background work, from waiting threads or from the progress thread.

pub(crate) mod background;
pub(crate) mod mailbox_hook;
mod nudge;
pub(crate) mod oversubscription;
pub(crate) mod status;
pub(crate) mod team_progress;
pub(crate) mod thread;
pub(crate) mod wait;
