//! Ends the job when one of its PEs is lost, instead of leaving the others to wait for ever.

mod crash;
mod departure;
mod detector;
mod flags;
mod neighbour;

pub(super) use crash::CrashHandlers;
pub(super) use departure::{depart, limit_waits};
pub(super) use detector::FailureDetector;
