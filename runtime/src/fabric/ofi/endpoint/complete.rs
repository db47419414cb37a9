//! Turns the provider's completions, errors and counts into events.

use std::mem::{self, MaybeUninit};
use std::{ptr, slice};

use tally_libfabric_sys::*;

use super::state::OfiEndpoint;
use crate::base::error::{Error, ErrorKind};
use crate::fabric::ofi::hello;
use crate::fabric::ofi::object::{Failure, call, status, text};
use crate::fabric::ofi::operations::{
    ActiveTransfer, OfiOperation, OperationContext, Staging, TransferStage,
};
use crate::fabric::ofi::peers::PeerId;
use crate::fabric::ofi::pool::Slot;
use crate::fabric::ofi::quotas::Resource;
use crate::fabric::{Address, Event, EventHandler, Posted, Transfer};
use crate::memory;

/// Entries taken in one read of the queue, which on tcp is one system call.
const BATCH: usize = 64;
/// The flags of an entry for another endpoint's write.
const ARRIVAL: u64 = FI_REMOTE_WRITE | FI_REMOTE_CQ_DATA;

impl OfiEndpoint {
    pub(super) fn complete(&mut self, events: &mut EventHandler<'_>) {
        if self.has_deferred() {
            self.post_deferred(events);
        }
        self.read_queue(events);
        if !self.counting.is_empty() {
            self.read_counter(events);
        }
        if let Some(cause) = self.resources.events.as_mut().and_then(|queue| queue.poll(&self.library)) {
            events(Event::Failed { address: None, work_id: None, cause });
        }
    }

    /// Returns whether the queue held anything.
    fn read_queue(&mut self, events: &mut EventHandler<'_>) -> bool {
        let mut entries = [const { MaybeUninit::<fi_cq_data_entry>::uninit() }; BATCH];
        // SAFETY: the queue has this format, and the array that many entries.
        let count = unsafe {
            call!(self.resources.queue.object.raw() => ops.read(entries.as_mut_ptr().cast(), BATCH))
        };
        self.has_unread_entries = count == BATCH as isize || count == status(FI_EAVAIL);
        if count == status(FI_EAGAIN) || count == 0 {
            return false;
        }
        if count < 0 {
            return self.read_error(count, events);
        }
        for entry in &entries[..count as usize] {
            // SAFETY: the provider has filled it in.
            self.take_entry(unsafe { entry.assume_init_ref() }, events);
        }
        true
    }

    #[inline]
    fn take_entry(&mut self, entry: &fi_cq_data_entry, events: &mut EventHandler<'_>) {
        let context = entry.op_context.cast();
        let is_arrival = entry.flags & ARRIVAL == ARRIVAL;
        if is_arrival {
            events(Event::Arrived { immediate: entry.data as u32 });
            // Only in this mode does it use up a receive, and so have a context.
            if self.directory.info.get().mode & FI_RX_CQ_DATA == 0 {
                return;
            }
        }
        match self.operations.get(context) {
            Some(OfiOperation::Receive(slot)) => {
                // A buffer for many messages may come back in an entry that has none.
                let is_packed = self.resources.packs_receives;
                if !is_arrival && (!is_packed || entry.flags & FI_RECV != 0) {
                    let start = if is_packed { entry.buf.cast() } else { slot.start };
                    // SAFETY: the provider has put a message there, and leaves it until the buffer is posted anew.
                    let message = unsafe { slice::from_raw_parts(start, entry.len.min(self.limits.packet)) };
                    match hello::decode(self.directory.token, message) {
                        None => events(Event::Packet(message)),
                        Some((from, name)) => self.take_hello(from, name, events),
                    }
                }
                self.end_receive(context, slot, entry.flags, events);
            }
            Some(OfiOperation::Send { peer, slot, .. }) => self.end_send(context, peer, slot),
            Some(OfiOperation::Transfer(active)) if !active.is_counted => {
                self.operations.finish(context);
                self.accounted.successes += 1;
                self.advance(active, events);
            }
            // Some providers give an entry that was not asked for; they count the transfer as well.
            Some(OfiOperation::Transfer(_)) | None => (),
        }
    }

    /// Posts a receive's buffer again, unless the `flags` of its entry leave it with the provider.
    fn end_receive(
        &mut self,
        context: *mut OperationContext,
        slot: Slot,
        flags: u64,
        events: &mut EventHandler<'_>,
    ) {
        if !self.resources.packs_receives || flags & FI_MULTI_RECV != 0 {
            self.operations.finish(context);
            self.receive_into(slot, events);
        }
    }

    fn receive_into(&mut self, slot: Slot, events: &mut EventHandler<'_>) {
        match self.post_receive(slot) {
            Posted::Yes => (),
            Posted::Busy | Posted::Declined => self.unposted.push(slot),
            Posted::Failed(cause) => events(Event::Failed { address: None, work_id: None, cause }),
        }
    }

    fn end_send(&mut self, context: *mut OperationContext, peer: PeerId, slot: Slot) {
        self.operations.finish(context);
        self.quotas.give_back(&mut self.peers[peer].held, Resource::Send);
        self.packets.give_back(slot);
    }

    #[cold]
    fn post_deferred(&mut self, events: &mut EventHandler<'_>) {
        for slot in mem::take(&mut self.unposted) {
            self.receive_into(slot, events);
        }
        for active in mem::take(&mut self.unflushed) {
            self.flush(active, events);
        }
        for address in mem::take(&mut self.unanswered) {
            self.answer_hello(address, events);
        }
    }

    /// Takes a transfer past the stage that has just succeeded.
    fn advance(&mut self, active: ActiveTransfer, events: &mut EventHandler<'_>) {
        let Transfer { local, bytes, work_id, .. } = active.transfer;
        match (active.stage, active.staging) {
            (TransferStage::Write, _) if self.flush_target.is_some() => {
                return self.flush(ActiveTransfer { stage: TransferStage::Flush, ..active }, events);
            }
            // SAFETY: the destination is valid until the work ID goes back.
            (TransferStage::Read, Staging::Small(slot) | Staging::Bounce(slot)) => unsafe {
                memory::copy(local, slot.start, bytes)
            },
            _ => (),
        }
        self.end_transfer(active, Event::Done { work_id }, events);
    }

    /// Reads a write's last byte back.
    fn flush(&mut self, active: ActiveTransfer, events: &mut EventHandler<'_>) {
        // SAFETY: the byte lands in a buffer of ours.
        match unsafe { self.post_transfer(active) } {
            Posted::Yes => (),
            Posted::Busy | Posted::Declined => self.unflushed.push(active),
            Posted::Failed(cause) => self.fail(active, cause, events),
        }
    }

    fn fail(&mut self, active: ActiveTransfer, cause: Error, events: &mut EventHandler<'_>) {
        let Transfer { pe, work_id, .. } = active.transfer;
        self.end_transfer(
            active,
            Event::Failed { address: Some(Address::new(pe, 0)), work_id: Some(work_id), cause },
            events,
        );
    }

    fn end_transfer(&mut self, active: ActiveTransfer, outcome: Event<'_>, events: &mut EventHandler<'_>) {
        self.release(active);
        events(outcome);
    }

    /// A counter does not say which transfer has finished, so all that it counts complete together when it reaches the
    /// number posted. Their peer's quota ensures that it does, however fast new ones are posted.
    fn read_counter(&mut self, events: &mut EventHandler<'_>) {
        let Some(counter) = &self.resources.counter else { return };
        let count = counter.read();
        let successes = |endpoint: &Self| count.successes.saturating_sub(endpoint.accounted.successes);
        if count.errors > self.accounted.errors || successes(self) >= self.counting.len() as u64 {
            // The queue names the transfers that failed, and those that the counter took in although they asked for an
            // entry. It may also hold entries that were not asked for, which must not outlive their contexts.
            while self.read_queue(events) {}
        }
        let (successes, unnamed_errors) =
            (successes(self), count.errors.saturating_sub(self.accounted.errors));
        if successes + unnamed_errors < self.counting.len() as u64 {
            return;
        }
        self.accounted.successes += successes;
        self.accounted.errors += unnamed_errors;
        while let Some(context) = self.counting.pop() {
            let Some(OfiOperation::Transfer(active)) = self.operations.get(context) else { continue };
            self.operations.finish(context);
            if unnamed_errors == 0 {
                self.advance(active, events);
            } else {
                let cause =
                    Error::new(ErrorKind::Fabric, "the provider counted a failed transfer and gave no cause");
                self.fail(active, cause, events);
            }
        }
    }

    /// Returns whether an entry was taken.
    #[cold]
    fn read_error(&mut self, result: isize, events: &mut EventHandler<'_>) -> bool {
        let Some((entry, cause)) = self.take_error(result) else {
            let cause = Failure { call: "fi_cq_read", status: result }.explain(&self.library);
            events(Event::Failed { address: None, work_id: None, cause });
            return false;
        };
        // An oversized message comes from outside the job. A broken connection is reported by its sender, and is normal
        // when a stranger or a finished PE disconnects.
        let is_harmless_here =
            [FI_ETRUNC, FI_ECANCELED, FI_ENOTCONN, FI_ECONNRESET].contains(&entry.err.unsigned_abs());
        let context = entry.op_context.cast();
        match self.operations.get(context) {
            Some(OfiOperation::Receive(slot)) => {
                if !is_harmless_here {
                    events(Event::Failed { address: None, work_id: None, cause });
                }
                self.end_receive(context, slot, entry.flags, events);
            }
            Some(OfiOperation::Send { to, peer, slot }) => {
                self.end_send(context, peer, slot);
                events(Event::Failed { address: Some(to), work_id: None, cause });
            }
            Some(OfiOperation::Transfer(active)) => {
                self.operations.finish(context);
                self.counting.retain(|&counted| counted != context);
                self.accounted.errors += 1;
                self.fail(active, cause, events);
            }
            None if is_harmless_here && entry.flags & ARRIVAL == ARRIVAL => (),
            None => events(Event::Failed { address: None, work_id: None, cause }),
        }
        true
    }

    /// The queue's error entry, and its explanation.
    fn take_error(&self, result: isize) -> Option<(fi_cq_err_entry, Error)> {
        let queue = self.resources.queue.object.raw();
        let mut longest = fi_cq_err_entry_1_20::default();
        if result != status(FI_EAVAIL)
            // SAFETY: the queue is open, and a blank entry leaves the error's data with the provider.
            || unsafe { call!(queue => ops.readerr((&raw mut longest).cast(), 0)) } <= 0
        {
            return None;
        }
        let entry = longest.entry;
        let code = entry.err.unsigned_abs();
        let mut cause =
            Failure { call: "libfabric", status: status(code) }.explain(&self.library).to_string();
        // SAFETY: the error's data lasts until the next read of the queue; the answer is a C string.
        if let Some(describe) = unsafe { (*(*queue).ops).strerror }.filter(|_| !entry.err_data.is_null()) {
            // SAFETY: as above.
            cause += &format!(" ({})", unsafe {
                text(describe(queue, entry.prov_errno, entry.err_data, ptr::null_mut(), 0))
            });
        }
        Some((entry, Error::new(ErrorKind::Fabric, cause)))
    }
}
