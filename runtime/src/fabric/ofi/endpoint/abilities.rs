//! What an endpoint can do. Nodes may have different devices and libraries, so the PEs publish this with their names,
//! and the strictest values hold for all.

use tally_libfabric_sys::*;

use crate::fabric::ofi::discovery::Info;
use crate::fabric::ofi::providers::{Mover, Provider};
use crate::fabric::ofi::quotas::BOUNCE_BYTES;
use crate::fabric::ofi::resources::Resources;
use crate::fabric::{LONGEST_OVER_SOCKETS, Limits, NicAtomics};

/// A single transfer up to this size is quicker through the adapter than through the target's CPU.
const ADAPTER_SMALL: usize = 256;
/// Where the target's CPU carries a transfer and is not woken for it, smaller ones are quicker in packets, which need
/// no second round trip. From this size on, efa has the target read a write (`FI_EFA_INTER_MIN_READ_WRITE_SIZE`).
const POLLED_FROM: usize = 64 << 10;
/// efa would cut a longer write into several, each with the immediate.
const LONGEST_TRANSFER: usize = 1 << 30;
/// Stands for `usize::MAX`.
const UNLIMITED: u32 = u32::MAX;

/// Bits of [`Abilities::flags`], each of which holds for the job only if it holds on every PE.
const ORDERED: u16 = 1 << 0;
const REPORTS_ARRIVALS: u16 = 1 << 1;
const UNPOLLED: u16 = 1 << 2;
const REACHES_ANY_BUFFER: u16 = 1 << 3;
const ADAPTER_READS: u16 = 1 << 4;
const ADAPTER_WRITES: u16 = 1 << 5;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Abilities {
    packet: u32,
    rdma_from: u32,
    rdma_max: u32,
    /// 0 if the provider needs none.
    connections: u32,
    flags: u16,
    pub affordable_workers: u16,
}

impl Abilities {
    pub(super) fn of(
        info: &Info,
        provider: &Provider,
        resources: &Resources,
        packet: usize,
        workers: u8,
    ) -> Self {
        // SAFETY: both options that this is given are of type `size_t`.
        let size = |option| unsafe { resources.option::<usize>(option) }.filter(|&bytes| bytes > 0);
        // SAFETY: both options that this is given are of type `bool`, and only efa is asked for its own.
        let is_native = |emulated| unsafe { resources.option::<bool>(emulated) } == Some(false);
        let (reads, writes) = match provider.mover {
            Mover::Software | Mover::AdapterInBulk => (false, false),
            Mover::Adapter => (true, true),
            Mover::EfaDevice => (is_native(FI_OPT_EFA_EMULATED_READ), is_native(FI_OPT_EFA_EMULATED_WRITE)),
        };
        let has_rma = info.has_rma();
        let is_unpolled =
            (reads && writes) || provider.mover == Mover::AdapterInBulk || resources.queue.wakes();
        let longest = if provider.has_sockets { LONGEST_OVER_SOCKETS } else { LONGEST_TRANSFER };
        let rdma_max = size(FI_OPT_MAX_RMA_SIZE).unwrap_or(info.endpoint().max_msg_size).min(longest);
        // An emulated write is a message, which always waits for a receive.
        let has_immediates =
            provider.has_immediates && info.carries_immediates() && (resources.bounds_arrivals || !writes);
        let flags = [
            (ORDERED, has_rma && provider.has_connections && info.orders_after_writes(rdma_max)),
            (REPORTS_ARRIVALS, has_rma && has_immediates),
            (UNPOLLED, !has_rma || is_unpolled),
            (REACHES_ANY_BUFFER, !resources.takes_descriptors),
            (ADAPTER_READS, has_rma && reads),
            (ADAPTER_WRITES, has_rma && writes),
        ];
        // Within a node a round trip costs less than a second copy.
        let rdma_from = if is_unpolled || provider.has_file { provider.rdma_from } else { POLLED_FROM };
        Self {
            packet: size(FI_OPT_MAX_MSG_SIZE).map_or(packet, |bytes| bytes.min(packet)) as u32,
            rdma_from: if has_rma { rdma_from as u32 } else { UNLIMITED },
            rdma_max: rdma_max as u32,
            connections: match (provider.has_connections, provider.has_sockets) {
                (false, _) => 0,
                (true, true) => UNLIMITED,
                (true, false) => info.domain().ep_cnt.try_into().unwrap_or(UNLIMITED - 1),
            },
            flags: flags.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)).sum(),
            affordable_workers: workers.into(),
        }
    }

    /// Keeps only what another PE can do too.
    pub(super) fn restrict(&mut self, other: Self) {
        self.packet = self.packet.min(other.packet);
        self.rdma_from = self.rdma_from.max(other.rdma_from);
        self.rdma_max = self.rdma_max.min(other.rdma_max);
        self.connections = self.connections.min(other.connections);
        self.flags &= other.flags;
        self.affordable_workers = self.affordable_workers.min(other.affordable_workers);
    }

    fn has(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    /// Whether the adapter does small reads but no writes, like EFA on hpc7g and c7gn.
    pub(super) fn only_reads(&self) -> bool {
        self.has(ADAPTER_READS) && !self.has(ADAPTER_WRITES)
    }

    pub(super) fn emulates_transfers(&self) -> bool {
        !(self.has(ADAPTER_READS) && self.has(ADAPTER_WRITES))
    }

    pub(super) fn limits(&self, info: &Info, provider: &Provider) -> Limits {
        let widen = |value: u32| if value == UNLIMITED { usize::MAX } else { value as usize };
        Limits {
            packet: widen(self.packet),
            rdma_from: widen(self.rdma_from),
            rdma_max: widen(self.rdma_max),
            rdma_small: if self.has(ADAPTER_READS) { ADAPTER_SMALL } else { 0 },
            pins_memory: info.needs(FI_MR_ALLOCATED | FI_MR_MMU_NOTIFY)
                || provider.has_adapter()
                || !self.has(REACHES_ANY_BUFFER),
            atomics: NicAtomics::None,
            is_ordered: self.has(ORDERED),
            reports_arrivals: self.has(REPORTS_ARRIVALS),
            needs_target_polling: !self.has(UNPOLLED),
            bounce_bytes: (!self.has(REACHES_ANY_BUFFER)).then_some(BOUNCE_BYTES),
            connections: (self.connections > 0).then(|| widen(self.connections)),
            rails: 1,
        }
    }
}
