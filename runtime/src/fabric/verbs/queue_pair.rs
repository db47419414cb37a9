//! One reliable-connection queue pair: its states, and posting to it.

use std::io;
use std::mem::MaybeUninit;
use std::ptr;

use bytemuck::{Pod, Zeroable};
use tally_rdma_core_sys::*;

use super::adapter::Adapter;
use super::gid::{Gid, GidKind};
use super::object::{IbvObject, check, verbs};
use super::port::Port;
use super::queues::Queues;
use super::send_queue::{BATCH, WorkKind, WorkRequest};
use crate::fabric::NicAtomic;

/// 4.096 µs × 2^18 is a second for each try, which rides out a congested switch.
const ACK_TIMEOUT: u8 = 18;
/// The maximum is 7, but Soft-RoCE takes that to mean unlimited retries.
const RETRIES: u8 = 6;
/// A receiver that has run out of slots is tried again without limit, after 0.64 ms. A shorter pause would let
/// the retries to a PE that has stopped crowd the link of its node.
const RECEIVER_RETRIES: u8 = 7;
const RECEIVER_PAUSE: u8 = 12;
const HOP_LIMIT: u8 = 64;
/// Reads and atomics that a connection serves at once.
const READS_AT_ONCE: i32 = 16;

/// What the other end needs in order to connect to a queue pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PairAddress {
    gid: [u8; 16],
    queue_pair: u32,
    lid: u16,
    mtu: u8,
    reads_served: u8,
}

/// InfiniBand switches by LID within a subnet; RoCE and other subnets need the global header.
fn path(port_number: u8, gid: &Gid, port_flags: u8, peer: &PairAddress) -> ibv_ah_attr {
    let by_lid = gid.protocol == GidKind::InfiniBand
        && gid.value.octets()[..8] == peer.gid[..8]
        && u32::from(port_flags) & IB_UVERBS_QPF_GRH_REQUIRED == 0;
    let grh = ibv_global_route {
        dgid: ibv_gid { raw: peer.gid },
        sgid_index: gid.index,
        hop_limit: HOP_LIMIT,
        ..Default::default()
    };
    ibv_ah_attr {
        grh,
        dlid: peer.lid,
        is_global: u8::from(!by_lid),
        port_num: port_number,
        ..Default::default()
    }
}

pub(super) struct QueuePair {
    object: IbvObject<ibv_qp>,
    pub pair_address: PairAddress,
}

impl QueuePair {
    /// # Safety
    /// The adapter and the queues outlive the queue pair.
    pub(super) unsafe fn new(
        adapter: &Adapter,
        queues: &Queues,
        depth: usize,
        inline_bytes: usize,
    ) -> io::Result<Self> {
        let port = &adapter.port;
        let mut wanted = ibv_qp_init_attr {
            send_cq: queues.completions.raw(),
            recv_cq: queues.completions.raw(),
            srq: queues.receive_queue.raw(),
            cap: ibv_qp_cap {
                max_send_wr: depth as u32,
                max_send_sge: 1,
                max_inline_data: inline_bytes as u32,
                ..Default::default()
            },
            qp_type: IBV_QPT_RC,
            ..Default::default()
        };
        // SAFETY: the caller's promise.
        let object = unsafe {
            IbvObject::own((verbs().ibv_create_qp)(adapter.domain.raw(), &mut wanted), verbs().ibv_destroy_qp)
        }?;
        let pair_address = PairAddress {
            gid: port.gid.value.octets(),
            queue_pair: object.fields().qp_num,
            lid: port.link.lid,
            mtu: port.link.active_mtu as u8,
            reads_served: port.abilities.max_qp_rd_atom.min(READS_AT_ONCE) as u8,
        };
        let mut pair = Self { object, pair_address };
        pair.enter(
            ibv_qp_attr {
                qp_state: IBV_QPS_INIT,
                pkey_index: port.partition.index,
                port_num: port.number,
                qp_access_flags: adapter.remote_access(),
                ..Default::default()
            },
            IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
        )?;
        Ok(pair)
    }

    fn enter(&mut self, mut attributes: ibv_qp_attr, mask: ibv_qp_attr_mask) -> io::Result<()> {
        // SAFETY: a live queue pair.
        check(unsafe { (verbs().ibv_modify_qp)(self.object.raw(), &mut attributes, IBV_QP_STATE | mask) })
    }

    /// Makes it ready to receive from `peer` and to send. Both ends give the same `first_packet`.
    /// Returns how many reads and atomics it can have in flight.
    pub(super) fn join(&mut self, port: &Port, peer: &PairAddress, first_packet: u32) -> io::Result<usize> {
        let mut path = path(port.number, &port.gid, port.link.flags, peer);
        (path.sl, path.grh.traffic_class) = (port.service_level, port.traffic_class);
        let attributes = ibv_qp_attr {
            ah_attr: path,
            path_mtu: self.pair_address.mtu.min(peer.mtu).into(),
            dest_qp_num: peer.queue_pair,
            rq_psn: first_packet,
            sq_psn: first_packet,
            max_dest_rd_atomic: self.pair_address.reads_served,
            max_rd_atomic: port.abilities.max_qp_init_rd_atom.min(peer.reads_served.into()) as u8,
            min_rnr_timer: RECEIVER_PAUSE,
            rnr_retry: RECEIVER_RETRIES,
            timeout: ACK_TIMEOUT,
            retry_cnt: RETRIES,
            ..Default::default()
        };
        self.enter(
            ibv_qp_attr { qp_state: IBV_QPS_RTR, ..attributes },
            IBV_QP_AV
                | IBV_QP_PATH_MTU
                | IBV_QP_DEST_QPN
                | IBV_QP_RQ_PSN
                | IBV_QP_MAX_DEST_RD_ATOMIC
                | IBV_QP_MIN_RNR_TIMER,
        )?;
        self.enter(
            ibv_qp_attr { qp_state: IBV_QPS_RTS, ..attributes },
            IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT,
        )?;
        Ok(attributes.max_rd_atomic.into())
    }

    /// Stops the adapter from touching the memory of any request.
    pub(super) fn halt(&mut self) {
        // This fails only if the device itself has stopped.
        let _ = self.enter(ibv_qp_attr { qp_state: IBV_QPS_ERR, ..Default::default() }, 0);
    }

    /// Posts up to [`BATCH`] requests, each with its identifier, as one chain: one doorbell.
    ///
    /// # Safety
    /// The local bytes of each are valid until it completes or, if they are inline, during the call.
    #[inline]
    pub(super) unsafe fn post<'a>(
        &mut self,
        requests: impl DoubleEndedIterator<Item = (u64, &'a WorkRequest)>,
    ) -> io::Result<()> {
        let mut chain = [const { MaybeUninit::<ibv_send_wr>::uninit() }; BATCH];
        let mut next = ptr::null_mut();
        let mut links = chain.iter_mut();
        for (identifier, request) in requests.rev() {
            let link = links.next().expect("a batch fits the chain");
            next = link.write(ibv_send_wr { wr_id: identifier, next, ..work_request(request) });
        }
        // SAFETY: the context outlives its queue pair, and the chain is valid during the call.
        check(unsafe {
            let post = (*self.object.fields().context).ops.post_send.expect("every driver has it");
            post(self.object.raw(), next, &mut ptr::null_mut())
        })
    }
}

fn work_request(request: &WorkRequest) -> ibv_send_wr {
    let mut wr = ibv_send_wr__bindgen_ty_2::default();
    let mut immediate = ibv_send_wr__bindgen_ty_1::default();
    let opcode = match request.work {
        WorkKind::Send => IBV_WR_SEND,
        WorkKind::Write(remote, _) | WorkKind::Read(remote) => {
            (wr.rdma.remote_addr, wr.rdma.rkey) = (remote.address, remote.key as u32);
            match request.work {
                WorkKind::Write(_, Some(value)) => {
                    immediate.imm_data = value.to_be();
                    IBV_WR_RDMA_WRITE_WITH_IMM
                }
                WorkKind::Write(_, None) => IBV_WR_RDMA_WRITE,
                _ => IBV_WR_RDMA_READ,
            }
        }
        WorkKind::Atomic(remote, operation) => {
            let (opcode, compare_add, swap) = match operation {
                NicAtomic::FetchAdd(addend) => (IBV_WR_ATOMIC_FETCH_AND_ADD, addend, 0),
                NicAtomic::CompareSwap { expected, new } => (IBV_WR_ATOMIC_CMP_AND_SWP, expected, new),
            };
            wr.atomic = ibv_send_wr__bindgen_ty_2__bindgen_ty_2 {
                remote_addr: remote.address,
                compare_add,
                swap,
                rkey: remote.key as u32,
            };
            opcode
        }
    };
    let inline = if request.is_inline() { IBV_SEND_INLINE } else { 0 };
    ibv_send_wr {
        sg_list: ptr::from_ref(&request.local.span).cast_mut(),
        // Some adapters take a length of 0 for 2 GiB.
        num_sge: i32::from(request.local.span.length > 0),
        opcode,
        send_flags: inline | if request.signalled { IBV_SEND_SIGNALED } else { 0 },
        __bindgen_anon_1: immediate,
        wr,
        ..Default::default()
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv6Addr;

    use super::*;

    #[test]
    fn only_infiniband_within_a_subnet_goes_by_lid() {
        let is_global = |protocol: GidKind, flags: u32, peer: &str| {
            let gid = Gid { index: 3, value: "fe80::1".parse().unwrap(), protocol };
            let peer = PairAddress {
                gid: peer.parse::<Ipv6Addr>().unwrap().octets(),
                lid: 17,
                ..PairAddress::zeroed()
            };
            let path = path(2, &gid, flags as u8, &peer);
            assert_eq!((path.dlid, path.port_num, path.grh.sgid_index), (17, 2, 3));
            path.is_global
        };
        assert_eq!(is_global(GidKind::InfiniBand, 0, "fe80::2"), 0);
        assert_eq!(is_global(GidKind::InfiniBand, 0, "fec0::2"), 1);
        assert_eq!(is_global(GidKind::InfiniBand, IB_UVERBS_QPF_GRH_REQUIRED, "fe80::2"), 1);
        assert_eq!(is_global(GidKind::RoceV2, 0, "fe80::2"), 1);
    }
}
