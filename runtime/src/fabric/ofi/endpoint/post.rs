//! Hands receives, sends, writes and reads to the provider.

use std::ptr;

use tally_libfabric_sys::*;

use super::sockets::Sockets;
use super::state::{OfiEndpoint, lacks_locked_memory};
use crate::base::error::{Error, ErrorKind};
use crate::fabric::ofi::hello;
use crate::fabric::ofi::object::{Failure, call, status};
use crate::fabric::ofi::operations::{ActiveTransfer, OfiOperation, TransferStage};
use crate::fabric::ofi::regions::OfiRegion;
use crate::fabric::{Address, Posted, Transfer, memlock};
use crate::memory;

impl OfiEndpoint {
    pub(super) fn post_receive(&mut self, buffer: u32) -> Posted {
        let context = self.operations.start(OfiOperation::Receive { buffer });
        let (start, descriptor) = (self.buffers.address(buffer).cast(), self.buffer_descriptor());
        // SAFETY: the buffer and the context are the provider's until the operation ends.
        let status = unsafe {
            call!(self.resources.endpoint().raw() => msg.recv(start, self.limits.packet, descriptor, FI_ADDR_UNSPEC, context.cast()))
        };
        if status != 0 {
            self.operations.finish(context);
        }
        self.answer("fi_recv", status)
    }

    /// The provider's number for `to`, or the answer to a post that cannot go there now.
    #[inline]
    fn route(&mut self, to: Address) -> Result<fi_addr_t, Posted> {
        match self.routes.get(to) {
            Some(&route) => Ok(route),
            None => self.first_route(to),
        }
    }

    #[cold]
    fn first_route(&mut self, to: Address) -> Result<fi_addr_t, Posted> {
        if to.worker() != 0 {
            // A packet of that worker has overtaken its hello.
            return Err(Posted::Busy);
        }
        let Some(&route) = self.ungreeted.get(&to) else {
            let message = format!("this fabric does not reach PE {}", to.pe());
            return Err(Posted::Failed(Error::new(ErrorKind::Fabric, message)));
        };
        let hello =
            hello::encode(self.directory.token, Address::new(self.directory.pe, self.worker), &self.name);
        match self.send_by(route, to, &hello) {
            Posted::Yes => {
                self.ungreeted.remove(&to);
                self.routes.insert(to, route);
                Ok(route)
            }
            refusal => Err(refusal),
        }
    }

    pub(super) fn post_send(&mut self, to: Address, packet: &[u8]) -> Posted {
        match self.route(to) {
            Ok(route) => self.send_by(route, to, packet),
            Err(refusal) => refusal,
        }
    }

    #[inline]
    fn send_by(&mut self, route: fi_addr_t, to: Address, packet: &[u8]) -> Posted {
        assert!(packet.len() <= self.limits.packet, "a packet of {} bytes exceeds the limit", packet.len());
        let Some(buffer) = self.buffers.take() else { return Posted::Busy };
        let start = self.buffers.address(buffer);
        let context = self.operations.start(OfiOperation::Send { to, buffer });
        // SAFETY: the packet fits the buffer, which with the context is the provider's until the end.
        let status = unsafe {
            ptr::copy_nonoverlapping(packet.as_ptr(), start, packet.len());
            (*context).local = iovec { iov_base: start.cast(), iov_len: packet.len() };
            (*context).descriptor = self.buffer_descriptor();
            let message = fi_msg {
                msg_iov: &raw const (*context).local,
                desc: &raw mut (*context).descriptor,
                iov_count: 1,
                addr: route,
                context: context.cast(),
                data: 0,
            };
            // No completion level is asked for, since on tcp that would cost an extra acknowledgement.
            call!(self.resources.endpoint().raw() => msg.sendmsg(&message, FI_COMPLETION))
        };
        if status == 0 {
            self.sends += 1;
        } else {
            self.operations.finish(context);
            self.buffers.give_back(buffer);
        }
        self.answer("fi_sendmsg", status)
    }

    /// # Safety
    /// As for `Endpoint::write` or `Endpoint::read`.
    pub(super) unsafe fn start_transfer(&mut self, transfer: Transfer, stage: TransferStage) -> Posted {
        if self.transfers == self.quotas.transfers {
            return Posted::Busy;
        }
        let Transfer { local, bytes, .. } = transfer;
        let mut active = ActiveTransfer { transfer, stage, bounce: None, region: None };
        let unregistered = self.regions.needs(FI_MR_LOCAL) && self.regions.covering(local, bytes).is_none();
        let small_write = stage == TransferStage::Write && bytes <= self.limits.rdma_small;
        if small_write || (unregistered && bytes <= self.limits.packet) {
            let Some(buffer) = self.buffers.take() else { return Posted::Busy };
            active.bounce = Some(buffer);
            if stage == TransferStage::Write {
                // SAFETY: the source is valid, and fits the buffer.
                unsafe { memory::copy(self.buffers.address(buffer), local, bytes) };
            }
        } else if unregistered {
            // A source gets no right to be written, so read-only memory can be registered.
            let access = if stage == TransferStage::Write { FI_WRITE } else { FI_READ };
            // SAFETY: the region is closed before the work ID goes back.
            match unsafe { self.regions.register(&self.resources, local, bytes, access) } {
                Ok(region) => active.region = Some(region),
                Err(failure) => return self.unregistrable(failure, bytes),
            }
        }
        // SAFETY: the caller's promise.
        match unsafe { self.post_transfer(active) } {
            Ok(()) => {
                self.transfers += 1;
                Posted::Yes
            }
            Err((refusal, active)) => {
                self.release(active);
                refusal
            }
        }
    }

    #[cold]
    fn unregistrable(&self, failure: Failure, bytes: usize) -> Posted {
        if lacks_locked_memory(failure) {
            // The transfers in flight will free locked memory when they complete.
            if self.transfers > 0 {
                return Posted::Busy;
            }
            memlock::warn_of_fallback(&self.unregistered("a transfer", bytes, failure));
        }
        Posted::Declined
    }

    /// Posts the transfer's present stage, or gives it back with the reason.
    ///
    /// # Safety
    /// The transfer's local bytes, unless it has a bounce buffer, are valid until it ends.
    pub(super) unsafe fn post_transfer(
        &mut self,
        active: ActiveTransfer,
    ) -> Result<(), (Posted, ActiveTransfer)> {
        let (Transfer { pe, local, bytes, remote, .. }, stage) = (active.transfer, active.stage);
        let route = match self.route(Address::new(pe, 0)) {
            Ok(route) => route,
            Err(refusal) => return Err((refusal, active)),
        };
        let (start, descriptor) = match active.bounce {
            Some(buffer) => (self.buffers.address(buffer), self.buffer_descriptor()),
            None => {
                let region = active.region.as_ref().or_else(|| self.regions.covering(local, bytes));
                (local, region.map_or(ptr::null_mut(), OfiRegion::descriptor))
            }
        };
        let length = if stage == TransferStage::Flush { bytes.min(1) } else { bytes };
        let counted = self.resources.counter.is_some();
        let flags = if counted { 0 } else { FI_COMPLETION };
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
                addr: route,
                rma_iov: &raw const (*context).remote,
                rma_iov_count: 1,
                context: context.cast(),
                data: 0,
            };
            match stage {
                TransferStage::Write => {
                    ("fi_writemsg", call!(endpoint => rma.writemsg(&message, flags | FI_DELIVERY_COMPLETE)))
                }
                TransferStage::Flush | TransferStage::Read => {
                    ("fi_readmsg", call!(endpoint => rma.readmsg(&message, flags)))
                }
            }
        };
        if status != 0 {
            let Some(OfiOperation::Transfer(active)) = self.operations.finish(context) else {
                unreachable!("just started")
            };
            return Err((self.answer(call, status), active));
        }
        if counted {
            self.counting.push(context);
        }
        Ok(())
    }

    /// Releases a transfer's bounce buffer and its registration.
    pub(super) fn release(&mut self, active: ActiveTransfer) {
        if let Some(buffer) = active.bounce {
            self.buffers.give_back(buffer);
        }
    }

    fn answer(&mut self, call: &'static str, result: isize) -> Posted {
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
