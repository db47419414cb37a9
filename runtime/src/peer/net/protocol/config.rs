//! What is fixed for the life of a protocol instance.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::write_order;
use crate::fabric::{Address, Limits};
use crate::memory::Segments;

/// How many packets of a channel may be unacknowledged at once.
pub const CREDITS: u64 = 32;
/// How many stripes of one transfer a rail gets at most.
const MOST_TURNS: usize = 16;
/// How many of the longest transfers a channel may have in flight on each rail, if those are sockets.
const TRANSFERS_IN_A_SOCKET: usize = 4;

/// The parts of the ordering logic. The simulator drops each in turn, to show that it would notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    PacketsInSequence,
    FenceAwaitsWrites,
    RdmaAwaitsFence,
    SignalAwaitsData,
    RailsAwaitFence,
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
    /// Whether bulk transfers may take the RDMA lane to and from the device heaps. All workers of a peer share it.
    pub reaches_device: Arc<AtomicBool>,
    /// Memory is registered in windows that end at multiples of this.
    pub window_bytes: usize,
    /// A transfer is not cut into stripes shorter than this, a multiple of 64.
    pub shortest_stripe: usize,
    /// How many lone small transfers must have missed a window before one is asked for on their behalf.
    pub misses_for_window: u32,
    #[cfg(test)]
    pub dropped_rule: Option<Rule>,
}

impl Config {
    pub fn rails(&self) -> usize {
        self.limits.rails
    }

    /// The longest piece of a transfer of `bytes`, which gives each rail an equal share. A large share is cut again, so
    /// that every rail is at work before a software fabric has copied the whole of the first share.
    pub fn stripe_of(&self, bytes: usize) -> usize {
        let share = bytes.div_ceil(self.rails());
        let turns =
            if self.rails() > 1 { (share / (4 * self.shortest_stripe)).clamp(1, MOST_TURNS) } else { 1 };
        share.div_ceil(turns).next_multiple_of(64).max(self.shortest_stripe).min(self.limits.rdma_max)
    }

    /// Whether a channel with this many bytes of transfers in flight must wait before it posts more. In a socket, its
    /// answers to the other PE queue behind them, and that PE would take a long silence for a failure.
    pub fn has_back_pressure(&self, bytes: usize) -> bool {
        let Limits { connections, rdma_max, rails, .. } = self.limits;
        let is_over_sockets = connections == Some(usize::MAX);
        is_over_sockets && bytes >= TRANSFERS_IN_A_SOCKET * rdma_max * rails
    }

    /// The immediate data of this worker's numbered writes, if they carry any.
    pub fn immediate(&self) -> Option<u32> {
        write_order::immediate_base(self.address, self.n_pes).filter(|_| self.limits.reports_arrivals)
    }

    #[inline(always)]
    pub fn obeys(&self, _rule: Rule) -> bool {
        #[cfg(test)]
        if self.dropped_rule == Some(_rule) {
            return false;
        }
        true
    }
}
