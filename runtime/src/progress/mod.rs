//! Making progress: the wait loop, and the work that advances while the program computes.

pub(crate) mod background;
pub(crate) mod oversubscription;
pub(crate) mod status;
pub(crate) mod wait;
