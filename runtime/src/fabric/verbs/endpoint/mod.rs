//! The [`Endpoint`] of one worker.

mod complete;
mod connect;
mod post;
mod state;

use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::time::Instant;

use tally_rdma_core_sys::ibv_wc;

use super::gid::GidKind;
use super::hardware::Hardware;
use super::send_queue::WorkKind;
use super::sizes::Sizes;
use crate::base::error::Result;
use crate::base::os::descriptors;
use crate::fabric::{
    Address, Domain, Endpoint, Event, Limits, NicAtomic, NicAtomics, Posted, Remote, Sleep, Transfer, budget,
};
use crate::memory::Buffer;
pub(super) use state::{VerbsDomain, VerbsEndpoint};

const COMPLETIONS_PER_POLL: usize = 16;

impl Domain for VerbsDomain {
    fn open_endpoint(&self, worker: usize) -> Result<Box<dyn Endpoint>> {
        budget::admit(
            worker,
            self.affordable_workers,
            "`ulimit -l`, unless the adapter is short of queue pairs",
            0,
        )?;
        let ip = self.directory.socket(self.pe).ip();
        let sizes = Sizes::of_further_worker(&self.adapter.port.abilities, self.directory.n_pes());
        let (hardware, socket) = descriptors::guarded(|| Hardware::open(&self.adapter, sizes, ip))?;
        Ok(Box::new(VerbsEndpoint::new(self.clone(), worker, hardware, socket)))
    }
}

impl Endpoint for VerbsEndpoint {
    fn describe(&self) -> String {
        let port = self.hardware.port();
        let place = format!("verbs on {}, {}", port.name(), port.gid);
        match port.gid.protocol {
            GidKind::InfiniBand => format!("{place}, partition {:#06x}", port.partition.key),
            GidKind::RoceV1 | GidKind::RoceV2 => place,
        }
    }

    fn domain(&self) -> Arc<dyn Domain> {
        Arc::new(self.domain.clone())
    }

    fn limits(&self) -> Limits {
        self.domain.limits.clone()
    }

    fn send(&mut self, to: Address, packet: &[u8]) -> Posted {
        debug_assert!(packet.len() <= self.domain.limits.packet);
        // SAFETY: a send only reads its bytes, and does so before it returns.
        unsafe { self.submit(to, WorkKind::Send, packet.as_ptr().cast_mut(), packet.len(), None) }
    }

    unsafe fn write(&mut self, transfer: Transfer) -> Posted {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(WorkKind::Write(transfer.remote, transfer.immediate), transfer) }
    }

    unsafe fn read(&mut self, transfer: Transfer) -> Posted {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(WorkKind::Read(transfer.remote), transfer) }
    }

    unsafe fn atomic(&mut self, transfer: Transfer, operation: NicAtomic) -> Posted {
        if self.domain.limits.atomics == NicAtomics::None {
            return Posted::Declined;
        }
        // SAFETY: the caller's promise.
        unsafe { self.transfer(WorkKind::Atomic(transfer.remote, operation), transfer) }
    }

    unsafe fn register(&mut self, memory: Buffer, bytes: usize) -> Result<Remote> {
        // SAFETY: the caller's promise.
        unsafe { self.hardware.buffers.register(memory, bytes) }
    }

    unsafe fn withdraw(&mut self, memory: Buffer, bytes: usize) {
        self.hardware.buffers.withdraw(memory.as_ptr(), bytes);
    }

    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>)) {
        if let Some(completion) = self.early.take() {
            self.dispatch(&completion, events);
        }
        let mut space = [const { MaybeUninit::<ibv_wc>::uninit() }; COMPLETIONS_PER_POLL];
        match self.hardware.queues.poll(&mut space) {
            Ok(completions) => completions.iter().for_each(|completion| self.dispatch(completion, events)),
            Err(cause) => self.fail_adapter(cause),
        }
        if Instant::now() >= self.next_look {
            self.answer_greetings();
        }
        for (address, work_id, cause) in self.failures.drain(..) {
            events(Event::Failed { address, work_id, cause });
        }
    }

    fn expect_closing(&mut self) {
        self.is_closing = true;
    }

    /// The adapter sends without polling. But closing a queue pair discards its unfinished sends, so those count then.
    fn is_sending(&self) -> bool {
        self.is_closing && self.signalled > 0
    }

    fn prepare_sleep(&mut self) -> Sleep {
        if self.early.is_some() || !self.failures.is_empty() {
            return Sleep::No;
        }
        // A lost greeting is repeated only by another post, so the caller must keep retrying.
        if std::mem::take(&mut self.calling) || self.hardware.queues.arm().is_err() {
            return Sleep::Briefly;
        }
        // A completion from before the arming raises no wake-up.
        match self.hardware.queues.poll(&mut [MaybeUninit::uninit()]) {
            Ok([]) => Sleep::Until(self.hardware.wake_up.as_raw_fd()),
            found => {
                self.early = found.ok().map(|completions| completions[0]);
                Sleep::No
            }
        }
    }
}
