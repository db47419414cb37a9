//! What all connections of one endpoint share: the completion queue and the receive queue.

use std::io;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::os::fd::BorrowedFd;
use std::ptr;

use tally_rdma_core_sys::*;

use super::adapter::Adapter;
use super::object::{IbvObject, check, verbs};
use super::pool::{Chunk, start_of};
use super::sizes::{PACKET_BYTES, RECEIVES_PER_CONNECTION, Sizes};
use crate::base::error::Error;

/// Receive slots go back to the adapter this many at a time.
const REPOST_BATCH: usize = 16;
/// Set in the identifier of a receive, whose low bits are its slot.
const RECEIVE: u64 = 1 << 63;

/// The receive slot that a completion is about, if it is about one.
pub(super) fn receive_slot(completion: &ibv_wc) -> Option<u32> {
    (completion.wr_id & RECEIVE != 0).then_some(completion.wr_id as u32)
}

pub(super) struct Queues {
    pub receive_queue: IbvObject<ibv_srq>,
    chunks: Vec<Chunk>,
    /// Each message takes a slot, and so does each write with an immediate.
    slots: Vec<ibv_sge>,
    most_slots: usize,
    /// Slots that have been read and await reposting.
    spent: Vec<u32>,
    pub completions: IbvObject<ibv_cq>,
    channel: IbvObject<ibv_comp_channel>,
    /// The driver's functions, copied from the device's context.
    operations: ibv_context_ops,
}

impl Queues {
    /// # Safety
    /// The adapter outlives the queues.
    pub(super) unsafe fn new(adapter: &Adapter, sizes: Sizes) -> Result<Self, Error> {
        let failed = |step: &'static str| move |cause: io::Error| sizes.explain(step, cause);
        let library = verbs();
        let Adapter { context, domain, .. } = adapter;
        let attr = ibv_srq_attr { max_wr: sizes.most_receive_slots as u32, max_sge: 1, srq_limit: 0 };
        // SAFETY: each object is made from live ones, and is dropped before them, also on an error.
        let mut queues = unsafe {
            let channel = IbvObject::own(
                (library.ibv_create_comp_channel)(context.raw()),
                library.ibv_destroy_comp_channel,
            )
            .map_err(failed("create a completion channel"))?;
            let raw = (library.ibv_create_cq)(
                context.raw(),
                sizes.completion_entries as i32,
                ptr::null_mut(),
                channel.raw(),
                0,
            );
            let completions =
                IbvObject::own(raw, library.ibv_destroy_cq).map_err(failed("create a completion queue"))?;
            let raw =
                (library.ibv_create_srq)(domain.raw(), &mut ibv_srq_init_attr { attr, ..Default::default() });
            let receive_queue = IbvObject::own(raw, library.ibv_destroy_srq)
                .map_err(failed("create a shared receive queue"))?;
            Self {
                receive_queue,
                chunks: Vec::new(),
                slots: Vec::new(),
                most_slots: sizes.most_receive_slots,
                spent: Vec::new(),
                completions,
                channel,
                operations: context.fields().ops,
            }
        };
        rustix::io::ioctl_fionbio(queues.channel(), true)
            .map_err(io::Error::from)
            .map_err(failed("set up the completion channel"))?;
        // SAFETY: the caller's promise.
        let added = unsafe { queues.add_slots(adapter, sizes.first_receive_slots) };
        let mut slots = added.map_err(failed("register buffers"))?;
        slots.try_for_each(|slot| queues.repost(slot)).map_err(failed("post receives"))?;
        Ok(queues)
    }

    /// Returns the new slots, which are not posted yet.
    ///
    /// # Safety
    /// The adapter outlives the queues.
    unsafe fn add_slots(&mut self, adapter: &Adapter, count: usize) -> io::Result<Range<u32>> {
        let first = self.slots.len() as u32;
        // SAFETY: the caller's promise.
        self.chunks.push(unsafe { Chunk::new(adapter, count, PACKET_BYTES, &mut self.slots) }?);
        Ok(first..self.slots.len() as u32)
    }

    #[inline]
    pub(super) fn wants_slots_for(&self, connections: usize) -> bool {
        self.slots.len() < self.most_slots.min(RECEIVES_PER_CONNECTION * connections)
    }

    /// Doubles the receive slots. If they cannot be pinned, senders only have to try again more often.
    ///
    /// # Safety
    /// The adapter outlives the queues.
    #[cold]
    pub(super) unsafe fn grow(&mut self, adapter: &Adapter) -> io::Result<()> {
        let count = self.slots.len().min(self.most_slots - self.slots.len());
        // SAFETY: the caller's promise.
        match adapter.hold_headroom().and_then(|_headroom| unsafe { self.add_slots(adapter, count) }) {
            Ok(mut slots) => slots.try_for_each(|slot| self.repost(slot)),
            Err(_) => {
                self.most_slots = self.slots.len();
                Ok(())
            }
        }
    }

    /// Readable once a completion follows [`Self::arm`].
    pub(super) fn channel(&self) -> BorrowedFd<'_> {
        // SAFETY: the descriptor is open while the channel lives.
        unsafe { BorrowedFd::borrow_raw(self.channel.fields().fd) }
    }

    /// Consumes earlier wake-ups and asks for the next. They are consumed nowhere else: a thread that
    /// is asleep on the channel would be left with no wake-up to come.
    pub(super) fn arm(&mut self) -> io::Result<()> {
        let notify = self.operations.req_notify_cq.expect("every driver has it");
        let (mut queue, mut tag) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: live objects; the channel does not block.
        unsafe {
            while (verbs().ibv_get_cq_event)(self.channel.raw(), &mut queue, &mut tag) == 0 {
                (verbs().ibv_ack_cq_events)(queue, 1);
            }
            check(notify(self.completions.raw(), 0))
        }
    }

    #[inline]
    pub(super) fn poll<'a>(&mut self, space: &'a mut [MaybeUninit<ibv_wc>]) -> io::Result<&'a [ibv_wc]> {
        let poll = self.operations.poll_cq.expect("every driver has it");
        let first = space.as_mut_ptr().cast();
        // SAFETY: the driver fills as many entries as it returns, and no more than there is space for.
        unsafe {
            match usize::try_from(poll(self.completions.raw(), space.len() as i32, first)) {
                Ok(count) => Ok(std::slice::from_raw_parts(first, count)),
                Err(_) => Err(io::Error::other("its completion queue has failed")),
            }
        }
    }

    /// The message of a successful receive.
    pub(super) fn packet(&self, slot: u32, bytes: usize) -> &[u8] {
        // SAFETY: the adapter has filled the slot, and leaves it alone until `repost`.
        unsafe { std::slice::from_raw_parts(start_of(self.slots[slot as usize]), bytes.min(PACKET_BYTES)) }
    }

    pub(super) fn repost(&mut self, slot: u32) -> io::Result<()> {
        self.spent.push(slot);
        if self.spent.len() < REPOST_BATCH {
            return Ok(());
        }
        let mut spans: [ibv_sge; REPOST_BATCH] = std::array::from_fn(|i| self.slots[self.spent[i] as usize]);
        let mut chain = [ibv_recv_wr::default(); REPOST_BATCH];
        let mut next = ptr::null_mut();
        for ((request, span), slot) in chain.iter_mut().zip(&mut spans).zip(self.spent.drain(..)) {
            *request = ibv_recv_wr { wr_id: RECEIVE | u64::from(slot), next, sg_list: span, num_sge: 1 };
            next = request;
        }
        let post = self.operations.post_srq_recv.expect("a device with a shared receive queue has it");
        // SAFETY: the chain is valid during the call, and the slots outlive the queue.
        check(unsafe { post(self.receive_queue.raw(), next, &mut ptr::null_mut()) })
    }
}
