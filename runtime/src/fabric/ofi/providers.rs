//! The one table of libfabric providers and their quirks. Sources are libfabric's manual pages and
//! files; "measured" means over loopback, on versions 1.17 and 2.6.

use std::borrow::Cow;

use tally_libfabric_sys::version;

use crate::fabric::Rank;

const KIB: usize = 1024;

/// How the provider tells that a write or a read has finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Completion {
    /// An entry in the completion queue.
    Queue,
    /// A queue entry, which for a write proves only that the remote adapter has the data. A read must follow.
    QueueThenRead,
    /// It adds straight to our counter (`FI_PEER`), in 1.19 and later; before that, its own counter is polled.
    PeerCounter,
}

/// Who moves the bytes of a write or a read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mover {
    /// The target's CPU.
    Software,
    Adapter,
    /// An adapter, at a cost that only bulk data repays.
    AdapterInBulk,
    /// It depends on the generation of the EFA device, which the endpoint's options reveal.
    EfaDevice,
}

/// Whose options and extensions apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Vendor {
    Efa,
    Cxi,
    Other,
}

#[derive(Clone, Debug)]
pub(super) struct Provider {
    /// What follows `ofi:` in `TALLY_FABRIC`.
    pub name: Cow<'static, str>,
    /// A second name that selects it, shared by providers that stand in for each other.
    pub family: &'static str,
    /// libfabric's names for the provider and, where it has several, the fabric.
    pub provider_name: Cow<'static, str>,
    pub fabric_name: Option<&'static str>,
    pub rank: Rank,
    pub completion: Completion,
    pub mover: Mover,
    pub vendor: Vendor,
    /// The largest message that goes out without a rendezvous.
    pub packet: usize,
    /// Where writes and reads start to beat packets.
    pub rdma_from: usize,
    /// From this version on, the queue's descriptor wakes a sleeper for all the work that needs polling.
    pub wakes_from: Option<u32>,
    /// It has a connection to each peer, whose order is worth asking for.
    pub has_connections: bool,
    /// A write can carry remote completion data, at no cost to other writes.
    pub has_immediates: bool,
    /// A target must have the sender in its address vector before a write or a read arrives.
    pub must_know_initiator: bool,
    /// The endpoint is a file in /dev/shm, which a process that is killed would leave behind.
    pub has_file: bool,
    /// Short messages to a connected peer are injected. Their completions would wake the progress thread. No send to
    /// such a peer opens a socket, unless the connection has broken.
    pub injects: bool,
    /// It makes and accepts TCP connections within any call, so it opens descriptors after start-up.
    pub has_sockets: bool,
    /// Why a PE cannot open further endpoints once the job has started, if it cannot.
    pub single_endpoint: Option<&'static str>,
}

impl Provider {
    fn new(name: &'static str, rank: Rank, completion: Completion) -> Self {
        Self {
            name: Cow::Borrowed(name),
            family: name,
            provider_name: Cow::Borrowed(name),
            fabric_name: None,
            rank,
            completion,
            mover: Mover::Software,
            packet: 8 * KIB,
            rdma_from: 8 * KIB,
            vendor: Vendor::Other,
            wakes_from: None,
            has_connections: false,
            has_immediates: false,
            must_know_initiator: false,
            has_file: false,
            injects: false,
            has_sockets: rank == Rank::Sockets,
            single_endpoint: None,
        }
    }

    /// The most cautious settings, for a provider that is not in the table.
    pub(super) fn unlisted(name: &str) -> Self {
        let name: Cow<'static, str> = Cow::Owned(name.to_owned());
        Self {
            name: name.clone(),
            provider_name: name,
            has_sockets: true,
            single_endpoint: Some("it is not known to accept messages from an endpoint that opens later"),
            ..Self::new("", Rank::OnRequest, Completion::QueueThenRead)
        }
    }

    /// Whether it is known to run on an adapter that pins memory.
    pub(super) fn has_adapter(&self) -> bool {
        self.rank < Rank::Sockets
    }

    pub(super) fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.family == name
    }
}

/// A row of the table, which lists only the fields that differ from the defaults.
macro_rules! row {
    ($name:literal, $rank:ident, $completion:ident $(, $field:ident: $value:expr)*) => {
        Provider { $($field: $value,)* ..Provider::new($name, Rank::$rank, Completion::$completion) }
    };
}

/// The providers between nodes, best first.
///
/// Every write asks for `FI_DELIVERY_COMPLETE` itself, and none is injected: tcp and net count
/// other writes before they arrive (measured), and efa 2.6 loses count of injected ones (libfabric
/// pull request 12656). No atomics are asked for, since the net peer makes its own.
pub(super) fn between_nodes() -> [Provider; 9] {
    // The native endpoint of 1.18 and later: one send per packet and one epoll_wait per poll.
    // It accepts FI_PEER but never calls back, and reading its counter is a system call (measured).
    let tcp = row!("tcp", Sockets, Queue, packet: 64 * KIB, rdma_from: 32 * KIB,
        wakes_from: Some(version(1, 17)), has_connections: true, has_immediates: true, injects: true);
    [
        // fi_efa(7): orders no RMA, and emulates RMA on the older devices. Its counters have miscounted in several
        // releases (pull requests 9111, 9199 and 12656). It has a descriptor from 2.5, but fi_trywait neither drains
        // nor arms that (efa_trywait), and the call that does so blocks.
        row!("efa", Vendor, Queue,
            fabric_name: Some("efa"), mover: Mover::EfaDevice, vendor: Vendor::Efa, has_immediates: true),
        // efa_fabric_comparison.md: needs FI_CONTEXT2 and FI_MR_LOCAL, sends one MTU at most, and has RMA only where
        // the device both reads and writes.
        row!("efa-direct", Vendor, Queue,
            provider_name: Cow::Borrowed("efa"), fabric_name: Some("efa-direct"), mover: Mover::Adapter,
            vendor: Vendor::Efa, wakes_from: Some(version(2, 3)), has_immediates: true, must_know_initiator: true),
        // fi_cxi(7): regions are bound to the endpoint, and nothing orders a send after a write. Immediates need
        // FI_CXI_ENABLE_WRITEDATA, which takes every region of the process off the fast path (cxip_dom.c). They land
        // in a queue with about one entry for each PE, whose overflow aborts the process (cxip_ctrl.c).
        row!("cxi", Vendor, Queue, mover: Mover::Adapter, vendor: Vendor::Cxi, wakes_from: Some(version(2, 1))),
        // fi_opx(7): needs FI_CONTEXT2, and one FI_OPX_UUID for the job. A write with an immediate begins with a
        // rendezvous (fi_opx_rma.h), so it would save no round trip.
        row!("opx", Vendor, Queue,
            single_endpoint: Some("each endpoint takes one of the adapter's few hardware contexts")),
        // rxm accepts FI_DELIVERY_COMPLETE, but verbs completes a write once it is transmitted
        // (verbs_info.c; Chapel pull request 15017). fi_rxm(7): queues are sized by FI_UNIVERSE_SIZE.
        row!("verbs;ofi_rxm", LayeredVerbs, QueueThenRead,
            family: "verbs", mover: Mover::AdapterInBulk, has_connections: true, has_immediates: true,
            single_endpoint: Some("its completion queue is sized at start-up for one connection from each PE")),
        // fi_psm3(7): needs no local registration, and one FI_PSM3_UUID for the job. It also offers
        // itself on any InfiniBand or Ethernet adapter, so it must not outrank their own fabrics.
        row!("psm3", LayeredVerbs, Queue, has_immediates: true,
            single_endpoint: Some("its domains share one fabric object, and are not known to be independent")),
        tcp.clone(),
        // The same code under its name in 1.17.
        Provider { name: Cow::Borrowed("net"), provider_name: Cow::Borrowed("net"), ..tcp },
        // What 1.17 gives for "tcp". It honours FI_PEER (measured); fi_rxm(7) gives the eager limit.
        row!("tcp;ofi_rxm", Sockets, PeerCounter,
            family: "tcp", packet: 16 * KIB, rdma_from: 16 * KIB, has_connections: true),
    ]
}

/// The provider within a node. It honours `FI_PEER` (measured) and injects 4 KiB (smr_attr.c).
pub(super) fn within_node() -> Provider {
    row!("shm", OnRequest, PeerCounter, packet: 4 * KIB, rdma_from: 4 * KIB, has_file: true,
        single_endpoint: Some("each endpoint is a file that all PEs must map at start-up"))
}
