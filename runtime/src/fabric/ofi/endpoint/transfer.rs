//! Hands writes and reads to the provider, through a buffer of the endpoint's where the caller's is not registered.

use std::ptr;

use tally_libfabric_sys::*;

use super::state::OfiEndpoint;
use crate::fabric::device_memory::is_on_device;
use crate::fabric::ofi::hmem;
use crate::fabric::ofi::object::call;
use crate::fabric::ofi::operations::{ActiveTransfer, OfiOperation, Staging, TransferStage};
use crate::fabric::ofi::peers::{Greeting, PeerId};
use crate::fabric::ofi::pool::Slot;
use crate::fabric::ofi::quotas::Resource;
use crate::fabric::ofi::regions::OfiRegion;
use crate::fabric::{Address, Posted, Transfer, memlock};
use crate::memory;

/// How many bounce buffers are added when all are in use.
const BATCH: usize = 8;

impl OfiEndpoint {
    /// # Safety
    /// As for `Endpoint::write` or `Endpoint::read`.
    pub(super) unsafe fn start_transfer(&mut self, transfer: Transfer, stage: TransferStage) -> Posted {
        let staged = self.route(Address::new(transfer.pe, 0), Greeting::Done).and_then(|peer| {
            let staging = self.stage(&transfer, peer, stage == TransferStage::Write)?;
            Ok(ActiveTransfer { transfer, peer, stage, staging, is_counted: self.may_count(peer, stage) })
        });
        let active = match staged {
            Ok(active) => active,
            Err(refusal) => return refusal,
        };
        if let (TransferStage::Write, Staging::Small(slot) | Staging::Bounce(slot)) = (stage, active.staging)
        {
            // SAFETY: the source is valid, and fits the buffer.
            unsafe { memory::copy(slot.start, transfer.local, transfer.bytes) };
        }
        // SAFETY: the caller's promise.
        let posted = unsafe { self.post_transfer(active) };
        if !matches!(posted, Posted::Yes) {
            self.release(active);
        }
        posted
    }

    /// Takes what the transfer needs from its peer's share.
    fn stage(&mut self, transfer: &Transfer, peer: PeerId, is_write: bool) -> Result<Staging, Posted> {
        let (&Transfer { local, bytes, .. }, held) = (transfer, self.peers[peer].held);
        if !self.quotas.admits(&held, Resource::Transfer) {
            return Err(Posted::Busy);
        }
        let is_small_write = is_write && bytes <= self.limits.rdma_small;
        // A packet does a lone small write sooner than the provider's emulation. The tail of a large one is not alone.
        if is_small_write && self.abilities.only_reads() && held[Resource::Transfer] == 0 {
            return Err(Posted::Declined);
        }
        let descriptor = self.regions.covering(local, bytes).map(OfiRegion::descriptor);
        let staging = match self.limits.bounce_bytes.filter(|_| descriptor.is_none()) {
            // The end of a window can leave a piece of any size, and the CPU cannot copy this one.
            _ if is_on_device(local, bytes) => {
                let descriptor = descriptor.filter(|_| !hmem::may_copy(&self.directory.provider, bytes));
                Staging::None(descriptor.ok_or(Posted::Declined)?)
            }
            None if !is_small_write => Staging::None(descriptor.unwrap_or(ptr::null_mut())),
            Some(longest) if bytes > longest => return Err(Posted::Declined),
            _ if bytes <= self.limits.packet => {
                Staging::Small(self.take_packet_buffer().ok_or(Posted::Busy)?)
            }
            _ => Staging::Bounce(self.take_bounce_buffer(peer)?),
        };
        self.quotas.take(&mut self.peers[peer].held, Resource::Transfer);
        Ok(staging)
    }

    fn take_bounce_buffer(&mut self, peer: PeerId) -> Result<Slot, Posted> {
        let held = &mut self.peers[peer].held;
        if !self.quotas.admits(held, Resource::Bounce) {
            return Err(Posted::Busy);
        }
        let slot = self.bounces.take().or_else(|| {
            if !self.bounces.is_full
                && let Err(cause) = self.bounces.grow(BATCH, &mut self.regions, &self.resources)
                && self.quotas.used[Resource::Bounce] == 0
            {
                memlock::warn_of_fallback(&cause);
            }
            self.bounces.take()
        });
        // Without the memory for another, wait only for this peer's own: any other may have stopped.
        let slot = slot.ok_or(if held[Resource::Bounce] > 0 { Posted::Busy } else { Posted::Declined })?;
        self.quotas.take(held, Resource::Bounce);
        Ok(slot)
    }

    /// Gives back what [`Self::stage`] took.
    pub(super) fn release(&mut self, active: ActiveTransfer) {
        let held = &mut self.peers[active.peer].held;
        self.quotas.give_back(held, Resource::Transfer);
        match active.staging {
            Staging::None(_) => (),
            Staging::Small(slot) => self.packets.give_back(slot),
            Staging::Bounce(slot) => {
                self.quotas.give_back(held, Resource::Bounce);
                self.bounces.give_back(slot);
            }
        }
    }

    /// Counted transfers complete together. So they are all of one kind and to one peer, and any other asks for a queue
    /// entry: a get never waits for a put, nor one peer for another.
    fn may_count(&self, peer: PeerId, stage: TransferStage) -> bool {
        self.resources.counter.is_some()
            && self.counting.first().is_none_or(|&context| {
                matches!(self.operations.get(context),
                    Some(OfiOperation::Transfer(first)) if first.peer == peer && first.stage == stage)
            })
    }

    /// Posts the transfer's present stage.
    ///
    /// # Safety
    /// The transfer's local bytes, unless they are staged, are valid until it ends.
    pub(super) unsafe fn post_transfer(&mut self, active: ActiveTransfer) -> Posted {
        let Transfer { local, bytes, remote, immediate, .. } = active.transfer;
        let flush_target = self.flush_target.filter(|_| active.stage == TransferStage::Flush);
        let (Slot { start, descriptor }, length) = match (flush_target, active.staging) {
            (Some(slot), _) => (slot, bytes.min(1)),
            (None, Staging::Small(slot) | Staging::Bounce(slot)) => (slot, bytes),
            (None, Staging::None(descriptor)) => (Slot { start: local, descriptor }, bytes),
        };
        let flags = if active.is_counted { 0 } else { FI_COMPLETION };
        let context = self.operations.start(OfiOperation::Transfer(active));
        let endpoint = self.resources.endpoint().raw();
        // SAFETY: the context is the provider's until the operation ends; the rest is the caller's promise.
        let (call, status) = unsafe {
            (*context).local = iovec { iov_base: start.cast(), iov_len: length };
            (*context).descriptor = descriptor;
            (*context).remote =
                fi_rma_iov { addr: remote.address + (bytes - length) as u64, len: length, key: remote.key };
            let message = fi_msg_rma {
                msg_iov: &raw const (*context).local,
                desc: &raw mut (*context).descriptor,
                iov_count: 1,
                addr: self.peers[active.peer].route,
                rma_iov: &raw const (*context).remote,
                rma_iov_count: 1,
                context: context.cast(),
                data: immediate.unwrap_or(0).into(),
            };
            match active.stage {
                TransferStage::Write => {
                    let flags = flags | FI_DELIVERY_COMPLETE | immediate.map_or(0, |_| FI_REMOTE_CQ_DATA);
                    ("fi_writemsg", call!(endpoint => rma.writemsg(&message, flags)))
                }
                TransferStage::Flush | TransferStage::Read => {
                    ("fi_readmsg", call!(endpoint => rma.readmsg(&message, flags)))
                }
            }
        };
        if status != 0 {
            self.operations.finish(context);
        } else if active.is_counted {
            self.counting.push(context);
        }
        self.answer(call, status)
    }
}
