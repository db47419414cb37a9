//! Finds races in the PEs' records, with vector clocks. It has no clock and does no I/O, apart from its reports.
//!
//! Where the records leave open whether two accesses are ordered, it takes them to be, so that it raises no false alarm.

mod access;
mod clock;
mod collectives;
mod contexts;
mod counters;
mod firing;
mod history;
mod replay;
mod report;
mod shadow;
mod triggers;
mod waits;

pub(super) use replay::Analysis;
