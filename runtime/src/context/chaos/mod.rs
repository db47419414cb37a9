//! `TALLY_CHAOS`: delays and reorders a program's operations as far as the standard allows.

mod schedule;
mod worker;

pub(super) use worker::{ChaosWorker, note_pointer};
