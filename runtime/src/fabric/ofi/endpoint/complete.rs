//! Turns the provider's completions, errors and counts into events.

use std::mem::{self, MaybeUninit};
use std::{ptr, slice};

use tally_libfabric_sys::*;

use super::state::OfiEndpoint;
use crate::base::error::{Error, ErrorKind};
use crate::fabric::ofi::counter::Count;
use crate::fabric::ofi::hello;
use crate::fabric::ofi::object::{Failure, call, status, text};
use crate::fabric::ofi::operations::{ActiveTransfer, OfiOperation, OperationContext, TransferStage};
use crate::fabric::{Address, Event, EventHandler, Posted, Transfer};
use crate::memory;

/// Entries taken in one read of the queue, which on tcp is one system call.
const BATCH: usize = 64;

impl OfiEndpoint {
    pub(super) fn complete(&mut self, events: &mut EventHandler<'_>) {
        if !(self.unposted.is_empty() && self.unflushed.is_empty()) {
            self.post_deferred(events);
        }
        self.read_queue(events);
        if !self.counting.is_empty() {
            self.read_counter(events);
        }
    }

    /// Returns whether the queue held anything.
    fn read_queue(&mut self, events: &mut EventHandler<'_>) -> bool {
        let mut entries = [const { MaybeUninit::<fi_cq_msg_entry>::uninit() }; BATCH];
        // SAFETY: the queue has this format, and the array that many entries.
        let count = unsafe {
            call!(self.resources.queue.object.raw() => ops.read(entries.as_mut_ptr().cast(), BATCH))
        };
        if count == status(FI_EAGAIN) || count == 0 {
            return false;
        }
        if count < 0 {
            return self.read_error(count, events);
        }
        for entry in &entries[..count as usize] {
            // SAFETY: the provider has filled it in.
            let entry = unsafe { entry.assume_init_ref() };
            match self.operations.finish(entry.op_context.cast()) {
                Some(OfiOperation::Receive { buffer }) => {
                    let bytes = entry.len.min(self.limits.packet);
                    // SAFETY: the buffer is ours again until it is posted anew.
                    let message = unsafe { slice::from_raw_parts(self.buffers.address(buffer), bytes) };
                    match hello::decode(self.directory.token, message) {
                        None => events(Event::Packet(message)),
                        Some((from, name)) => self.welcome(from, name, events),
                    }
                    self.receive_into(buffer, events);
                }
                Some(OfiOperation::Send { buffer, .. }) => self.end_send(buffer),
                // Some providers give an entry that was not asked for; they count the transfer as well.
                Some(transfer) if self.resources.counter.is_some() => {
                    let context = self.operations.start(transfer);
                    debug_assert_eq!(context, entry.op_context.cast());
                }
                Some(OfiOperation::Transfer(active)) => self.advance(active, events),
                None => (),
            }
        }
        true
    }

    /// Learns how to answer a further worker.
    #[cold]
    fn welcome(&mut self, from: Address, name: &[u8], events: &mut EventHandler<'_>) {
        if from.pe() >= self.directory.names.len() || self.routes.get(from).is_some() {
            return;
        }
        if let Some(sockets) = &mut self.sockets {
            sockets.expect_worker(from.worker());
        }
        match self.insert(from.pe(), name) {
            Ok(route) => _ = self.routes.insert(from, route),
            Err(cause) => events(Event::Failed { address: Some(from), work_id: None, cause }),
        }
    }

    fn receive_into(&mut self, buffer: u32, events: &mut EventHandler<'_>) {
        match self.post_receive(buffer) {
            Posted::Yes => (),
            Posted::Busy | Posted::Declined => self.unposted.push(buffer),
            Posted::Failed(cause) => events(Event::Failed { address: None, work_id: None, cause }),
        }
    }

    fn end_send(&mut self, buffer: u32) {
        self.sends -= 1;
        self.buffers.give_back(buffer);
    }

    #[cold]
    fn post_deferred(&mut self, events: &mut EventHandler<'_>) {
        for buffer in mem::take(&mut self.unposted) {
            self.receive_into(buffer, events);
        }
        for active in mem::take(&mut self.unflushed) {
            self.flush(active, events);
        }
    }

    /// Takes a transfer past the stage that has just succeeded.
    fn advance(&mut self, mut active: ActiveTransfer, events: &mut EventHandler<'_>) {
        let Transfer { local, bytes, work_id, .. } = active.transfer;
        if active.stage == TransferStage::Write && self.flushes {
            (active.stage, active.region) = (TransferStage::Flush, None);
            return self.flush(active, events);
        }
        if let (TransferStage::Read, Some(buffer)) = (active.stage, active.bounce) {
            // SAFETY: the destination is valid until the work ID goes back.
            unsafe { memory::copy(local, self.buffers.address(buffer), bytes) };
        }
        self.end_transfer(active, Event::Done { work_id }, events);
    }

    /// Reads a write's last byte back, into a buffer of ours.
    fn flush(&mut self, mut active: ActiveTransfer, events: &mut EventHandler<'_>) {
        active.bounce = active.bounce.or_else(|| self.buffers.take());
        if active.bounce.is_none() {
            return self.unflushed.push(active);
        }
        // SAFETY: it has a bounce buffer.
        match unsafe { self.post_transfer(active) } {
            Ok(()) => (),
            Err((Posted::Failed(cause), active)) => self.fail(active, cause, events),
            Err((_, active)) => self.unflushed.push(active),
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
        self.transfers -= 1;
        self.release(active);
        events(outcome);
    }

    /// A counter does not say which transfer has finished, so all of them complete together when it reaches the number
    /// posted. The quota of transfers ensures that it does, however fast new ones are posted.
    fn read_counter(&mut self, events: &mut EventHandler<'_>) {
        let Some(counter) = &self.resources.counter else { return };
        let count = counter.read();
        let successes = count.successes - self.accounted.successes;
        if count.errors > self.accounted.errors || successes >= self.counting.len() as u64 {
            // The queue names the transfers that failed. It may also hold entries that were not asked for,
            // which must not outlive their contexts.
            while self.read_queue(events) {}
        }
        let unnamed_errors = count.errors.saturating_sub(self.accounted.errors);
        if successes + unnamed_errors < self.counting.len() as u64 {
            return;
        }
        self.accounted = Count { successes: count.successes, errors: self.accounted.errors + unnamed_errors };
        while let Some(context) = self.counting.pop() {
            let Some(OfiOperation::Transfer(active)) = self.operations.finish(context) else { continue };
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
        let Some((context, code, cause)) = self.take_error(result) else {
            let cause = Failure { call: "fi_cq_read", status: result }.explain(&self.library);
            events(Event::Failed { address: None, work_id: None, cause });
            return false;
        };
        match self.operations.finish(context) {
            Some(OfiOperation::Receive { buffer }) => {
                // These errors are harmless. An oversized message comes from outside the job. A broken connection is
                // reported by its sender, and is normal when a stranger or a finished PE disconnects.
                if ![FI_ETRUNC, FI_ECANCELED, FI_ENOTCONN, FI_ECONNRESET].contains(&code) {
                    events(Event::Failed { address: None, work_id: None, cause });
                }
                self.receive_into(buffer, events);
            }
            Some(OfiOperation::Send { to, buffer }) => {
                self.end_send(buffer);
                events(Event::Failed { address: Some(to), work_id: None, cause });
            }
            Some(OfiOperation::Transfer(active)) => {
                self.counting.retain(|&counted| counted != context);
                self.accounted.errors += 1;
                self.fail(active, cause, events);
            }
            None => events(Event::Failed { address: None, work_id: None, cause }),
        }
        true
    }

    /// The context, the code and the explanation of the queue's error entry.
    fn take_error(&self, result: isize) -> Option<(*mut OperationContext, u32, Error)> {
        let queue = self.resources.queue.object.raw();
        let mut entry = fi_cq_err_entry::default();
        // SAFETY: the queue is open, and a blank entry leaves the error's data with the provider.
        if result != status(FI_EAVAIL) || unsafe { call!(queue => ops.readerr(&mut entry, 0)) } <= 0 {
            return None;
        }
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
        Some((entry.op_context.cast(), code, Error::new(ErrorKind::Fabric, cause)))
    }
}
