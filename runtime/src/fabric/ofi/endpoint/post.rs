//! Hands receives and sends to the provider.

use std::ptr;

use tally_libfabric_sys::*;

use super::sockets::Sockets;
use super::state::OfiEndpoint;
use crate::base::log;
use crate::fabric::ofi::object::{Failure, call, status};
use crate::fabric::ofi::operations::{OfiOperation, OperationContext};
use crate::fabric::ofi::peers::{Greeting, PeerId};
use crate::fabric::ofi::pool::Slot;
use crate::fabric::ofi::quotas::{Holdings, Resource};
use crate::fabric::{Address, Posted};

/// How many packet buffers are added when all are in use.
const BATCH: usize = 32;

/// A message of one piece, whose vectors lie in its context.
///
/// # Safety
/// The context has just been started.
#[inline]
unsafe fn message(context: *mut OperationContext, slot: Slot, bytes: usize, route: fi_addr_t) -> fi_msg {
    // SAFETY: the caller's promise.
    unsafe {
        (*context).local = iovec { iov_base: slot.start.cast(), iov_len: bytes };
        (*context).descriptor = slot.descriptor;
        fi_msg {
            msg_iov: &raw const (*context).local,
            desc: &raw mut (*context).descriptor,
            iov_count: 1,
            addr: route,
            context: context.cast(),
            data: 0,
        }
    }
}

impl OfiEndpoint {
    /// A message names its region only if it must. Receives, and sends to a PE that has closed, are still posted at
    /// teardown, and on cxi their regions have to close before the endpoint does.
    #[inline]
    fn for_message(&self, slot: Slot) -> Slot {
        if self.regions.needs(FI_MR_LOCAL) { slot } else { Slot { descriptor: ptr::null_mut(), ..slot } }
    }

    pub(super) fn post_receive(&mut self, slot: Slot) -> Posted {
        let context = self.operations.start(OfiOperation::Receive(slot));
        let slot = self.for_message(slot);
        let (endpoint, bytes) = (self.resources.endpoint().raw(), self.receives.slot_bytes);
        // SAFETY: the buffer and the context are the provider's until the operation ends.
        let status = unsafe {
            if self.resources.packs_receives {
                let message = message(context, slot, bytes, FI_ADDR_UNSPEC);
                call!(endpoint => msg.recvmsg(&message, FI_MULTI_RECV | FI_COMPLETION))
            } else {
                call!(endpoint => msg.recv(slot.start.cast(), bytes, slot.descriptor, FI_ADDR_UNSPEC, context.cast()))
            }
        };
        if status != 0 {
            self.operations.finish(context);
        }
        self.answer("fi_recv", status)
    }

    /// The peer at `to`, if the provider is known to have a connection to it, so that a send opens no socket.
    #[inline]
    pub(super) fn connected(&self, to: Address) -> Option<PeerId> {
        self.peers.find(to).filter(|&peer| self.directory.provider.injects && self.peers[peer].is_reached)
    }

    /// Sends a short message without a completion, if its peer has nothing else outstanding. Returns false if an ordinary
    /// send must deal with the message.
    #[inline]
    pub(super) fn inject(&mut self, peer: PeerId, packet: &[u8]) -> bool {
        let (peer, endpoint) = (&self.peers[peer], self.resources.endpoint().raw());
        packet.len() <= self.inject_bytes
            && peer.held == Holdings::default()
            // SAFETY: the provider copies the message before it returns.
            && unsafe { call!(endpoint => msg.inject(packet.as_ptr().cast(), packet.len(), peer.route)) == 0 }
    }

    pub(super) fn post_send(&mut self, to: Address, packet: &[u8]) -> Posted {
        match self.route(to, Greeting::Sent) {
            Ok(peer) => self.send_to(to, peer, packet),
            Err(refusal) => refusal,
        }
    }

    #[inline]
    pub(super) fn send_to(&mut self, to: Address, peer: PeerId, packet: &[u8]) -> Posted {
        assert!(packet.len() <= self.limits.packet, "a packet of {} bytes exceeds the limit", packet.len());
        if !self.quotas.admits(&self.peers[peer].held, Resource::Send) {
            return Posted::Busy;
        }
        let Some(slot) = self.take_packet_buffer() else { return Posted::Busy };
        let context = self.operations.start(OfiOperation::Send { to, peer, slot });
        // SAFETY: the packet fits the buffer, which with the context is the provider's until the end.
        let status = unsafe {
            ptr::copy_nonoverlapping(packet.as_ptr(), slot.start, packet.len());
            let message = message(context, self.for_message(slot), packet.len(), self.peers[peer].route);
            // No completion level is asked for, since on tcp that would cost an extra acknowledgement.
            call!(self.resources.endpoint().raw() => msg.sendmsg(&message, FI_COMPLETION))
        };
        if status == 0 {
            self.quotas.take(&mut self.peers[peer].held, Resource::Send);
            self.peers[peer].is_reached = true;
        } else {
            self.operations.finish(context);
            self.packets.give_back(slot);
        }
        self.answer("fi_sendmsg", status)
    }

    /// The quotas bound how many buffers there come to be.
    #[inline]
    pub(super) fn take_packet_buffer(&mut self) -> Option<Slot> {
        self.packets.take().or_else(|| {
            if !self.packets.is_full
                && let Err(cause) = self.packets.grow(BATCH, &mut self.regions, &self.resources)
            {
                log::debug(format_args!("peers now wait for each other's buffers: {cause}"));
            }
            self.packets.take()
        })
    }

    pub(super) fn answer(&mut self, call: &'static str, result: isize) -> Posted {
        if result == 0 {
            Posted::Yes
        } else if result == status(FI_EAGAIN) || self.sockets.as_mut().is_some_and(Sockets::postpones_failure)
        {
            self.refused = true;
            Posted::Busy
        } else {
            Posted::Failed(Failure { call, status: result }.explain(&self.library))
        }
    }
}
