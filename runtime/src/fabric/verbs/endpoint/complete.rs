//! Turns completions into events.

use std::ffi::CStr;

use tally_rdma_core_sys::*;

use super::state::VerbsEndpoint;
use crate::fabric::Event;
use crate::fabric::verbs::object::verbs;
use crate::fabric::verbs::send_queue::Retired;
use crate::fabric::verbs::{connection, queues};

impl VerbsEndpoint {
    fn received(&mut self, slot: u32, completion: &ibv_wc, events: &mut dyn FnMut(Event<'_>)) {
        match completion.status {
            IBV_WC_SUCCESS if completion.opcode == IBV_WC_RECV_RDMA_WITH_IMM => {
                // SAFETY: both members of the union are plain words.
                let immediate = u32::from_be(unsafe { completion.__bindgen_anon_1.imm_data });
                events(Event::Arrived { immediate })
            }
            IBV_WC_SUCCESS => {
                events(Event::Packet(self.hardware.queues.packet(slot, completion.byte_len as usize)));
                self.add_receive_slots();
            }
            // This only follows the failure of a connection, which is reported separately.
            IBV_WC_WR_FLUSH_ERR => {}
            status => self.fail_adapter(format_args!("a receive failed: {}", explain(status))),
        }
        if let Err(cause) = self.hardware.queues.repost(slot) {
            self.fail_adapter(format_args!("cannot post receives: {cause}"));
        }
    }

    /// Only messages call for more slots, so that a rail which receives nothing but immediates stays small.
    #[inline]
    fn add_receive_slots(&mut self) {
        if self.hardware.queues.wants_slots_for(self.connections.count())
            // SAFETY: the hardware drops its queues before its buffers, which keep the adapter.
            && let Err(cause) = unsafe { self.hardware.queues.grow(&self.hardware.buffers.adapter) }
        {
            self.fail_adapter(format_args!("cannot post receives: {cause}"));
        }
    }

    fn completed(&mut self, completion: &ibv_wc, events: &mut dyn FnMut(Event<'_>)) {
        let (remote, sequence) = connection::identify(completion.wr_id);
        // The requests of a failed connection have been given up already.
        let Some(connection) = self.connections.get_mut(remote).filter(|connection| connection.is_open())
        else {
            return;
        };
        if completion.status != IBV_WC_SUCCESS {
            self.fail(remote, explain(completion.status));
            return;
        }
        self.signalled -= 1;
        connection.queue.complete(sequence, |retired| match retired {
            Retired::Bytes(local) => self.hardware.buffers.release(local, true, &mut connection.slots),
            Retired::WorkId(work_id) => events(Event::Done { work_id }),
        });
        self.post(remote);
    }

    #[inline]
    pub(super) fn dispatch(&mut self, completion: &ibv_wc, events: &mut dyn FnMut(Event<'_>)) {
        match queues::receive_slot(completion) {
            Some(slot) => self.received(slot, completion, events),
            None => self.completed(completion, events),
        }
    }
}

fn explain(status: ibv_wc_status) -> String {
    // SAFETY: the library has a static string for every number.
    let text = unsafe { CStr::from_ptr((verbs().ibv_wc_status_str)(status)) }.to_string_lossy();
    match status {
        IBV_WC_RETRY_EXC_ERR => {
            format!(
                "{text}; that PE has ended, or its port cannot be reached (check TALLY_DEVICES, TALLY_GID_INDEX, \
                 TALLY_SERVICE_LEVEL and TALLY_TRAFFIC_CLASS)"
            )
        }
        _ => text.into_owned(),
    }
}
