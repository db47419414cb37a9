//! What is fixed for the life of a protocol instance.

use crate::fabric::{Address, Limits};
use crate::memory::Segments;

/// How many packets of a channel may be unacknowledged at once.
pub const CREDITS: u64 = 32;

/// The parts of the ordering logic. The simulator drops each in turn, to show that it would notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    PacketsInSequence,
    FenceAwaitsWrites,
    RdmaAwaitsFence,
    SignalAwaitsData,
}

#[derive(Clone)]
pub struct Config {
    /// Of the worker that owns this instance.
    pub address: Address,
    pub n_pes: usize,
    /// The job's secret, which every packet carries.
    pub token: u64,
    pub segments: &'static Segments,
    pub limits: Limits,
    /// Whether the adapter does the program's 64-bit atomics.
    pub adapter_atomics: bool,
    /// Memory is registered in windows that end at multiples of this.
    pub window_bytes: usize,
    #[cfg(test)]
    pub dropped_rule: Option<Rule>,
}

impl Config {
    #[inline(always)]
    pub fn obeys(&self, _rule: Rule) -> bool {
        #[cfg(test)]
        if self.dropped_rule == Some(_rule) {
            return false;
        }
        true
    }
}
