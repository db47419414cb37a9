//! Admits requests to their connections, and hands them to the adapter.

use super::state::VerbsEndpoint;
use crate::fabric::device_memory::is_on_device;
use crate::fabric::verbs::buffers::{Direction, Local};
use crate::fabric::verbs::send_queue::WorkKind;
use crate::fabric::verbs::sizes::is_within_share;
use crate::fabric::{Address, Posted, Transfer};

impl VerbsEndpoint {
    /// Posts what the connection to `remote` has batched.
    #[inline]
    pub(super) fn post(&mut self, remote: Address) {
        let Some(connection) = self.connections.get_mut(remote) else { return };
        let before = connection.queue.signalled();
        // SAFETY: `submit` posts inline bytes at once, and its caller vouches for the others.
        let outcome = unsafe { connection.post(self.is_closing) };
        self.signalled += connection.queue.signalled() - before;
        if let Err(cause) = outcome {
            self.fail(remote, format_args!("the adapter refused a request: {cause}"));
        }
    }

    /// # Safety
    /// The local bytes are valid as the [`crate::fabric::Endpoint`] method for this work demands.
    #[inline]
    pub(super) unsafe fn submit(
        &mut self,
        remote: Address,
        work: WorkKind,
        start: *mut u8,
        bytes: usize,
        work_id: Option<u32>,
    ) -> Posted {
        let Some(connection) = self.connections.get_mut(remote).filter(|connection| connection.is_open())
        else {
            return self.connect(remote);
        };
        // Connections with nothing in flight have a reserve, which those to stopped PEs cannot use up.
        let (held, shared) = (connection.queue.signalled(), self.hardware.sizes.signalled);
        let may_signal = is_within_share(held, self.signalled, if held == 0 { 2 * shared } else { shared });
        if !connection.queue.has_room() || !may_signal {
            return Posted::Busy;
        }
        let batch = connection.queue.would_batch(work, bytes);
        let (buffers, slots) = (&mut self.hardware.buffers, &mut connection.slots);
        // SAFETY: the caller's promise; a source that is only valid now is copied now.
        let local = unsafe {
            match work {
                // The end of a window can leave a piece of any size, and the CPU cannot copy this one.
                WorkKind::Write(..) | WorkKind::Read(_) if is_on_device(start, bytes) => {
                    buffers.in_place(start, bytes).ok_or(Posted::Declined)
                }
                WorkKind::Send | WorkKind::Write(..) if bytes <= self.hardware.inline_bytes && !batch => {
                    Ok(Local::inline(start, bytes))
                }
                WorkKind::Write(..) if bytes > self.domain.limits.rdma_small => {
                    buffers.lend(start, bytes, Direction::Source, slots)
                }
                WorkKind::Send | WorkKind::Write(..) => {
                    buffers.bounce(start, bytes, Direction::Source, slots)
                }
                WorkKind::Read(_) => buffers.lend(start, bytes, Direction::Destination, slots),
                // A slot is aligned, which the caller's bytes may not be.
                WorkKind::Atomic(..) => buffers.bounce(start, bytes, Direction::Destination, slots),
            }
        };
        match local {
            Ok(local) => connection.queue.push(work, local, work_id),
            Err(refusal) => return refusal,
        }
        if !batch {
            self.post(remote);
        }
        Posted::Yes
    }

    /// # Safety
    /// As for [`Self::submit`].
    #[inline]
    pub(super) unsafe fn transfer(&mut self, work: WorkKind, transfer: Transfer) -> Posted {
        // SAFETY: the caller's promise.
        unsafe {
            self.submit(
                Address::new(transfer.pe, 0),
                work,
                transfer.local,
                transfer.bytes,
                Some(transfer.work_id),
            )
        }
    }
}
