//! The router as an [`Endpoint`]: packets go through its switch, and everything else to the fabric.

use std::collections::HashSet;
use std::sync::Arc;

use super::closing::{Closing, RelayDuty};
use super::link::Window;
use super::plan::Plan;
use super::switch::Switch;
use crate::base::error::{Error, ErrorKind, Result};
use crate::fabric::{Address, Domain, Endpoint, Event, Limits, NicAtomics, Posted, Remote, Sleep, Transfer};
use crate::memory::Buffer;

pub struct Router {
    fabric: Box<dyn Endpoint>,
    pub(super) switch: Switch,
    closing: Closing,
    rails: usize,
    /// The PEs with which bulk transfers are allowed, and how many connections are left for others.
    admitted: HashSet<usize>,
    bulk_connections: usize,
}

impl Router {
    pub fn new(fabric: Box<dyn Endpoint>, plan: &Plan, pe: usize, token: u64) -> Self {
        let Limits { packet, rails, .. } = fabric.limits();
        let switch = Switch::new(plan.grid.clone(), pe, token, Window::new(plan.grid.most_links(), packet));
        let (closing, bulk_connections) = (Closing::new(&switch), plan.bulk_connections);
        Self { fabric, switch, closing, rails, admitted: HashSet::new(), bulk_connections }
    }

    pub fn duty(&self) -> Arc<RelayDuty> {
        self.closing.duty.clone()
    }
}

/// Each further worker would need links of its own.
struct SingleEndpoint;

impl Domain for SingleEndpoint {
    fn open_endpoint(&self, _worker: usize) -> Result<Box<dyn Endpoint>> {
        Err(Error::new(ErrorKind::Resource, "a job that relays its packets has one endpoint for each PE"))
    }
}

impl Endpoint for Router {
    fn describe(&self) -> String {
        format!("{}, with relays", self.fabric.describe())
    }

    fn domain(&self) -> Arc<dyn Domain> {
        Arc::new(SingleEndpoint)
    }

    fn limits(&self) -> Limits {
        Limits {
            packet: self.switch.window.packet,
            // Small transfers would use up the connections that bulk transfers need.
            rdma_small: 0,
            atomics: NicAtomics::None,
            // A relayed packet can overtake a write.
            is_ordered: false,
            ..self.fabric.limits()
        }
    }

    fn send(&mut self, to: Address, packet: &[u8]) -> Posted {
        debug_assert!(to.worker() == 0 && packet.len() <= self.switch.window.packet);
        self.switch.send(&mut *self.fabric, to.pe(), packet)
    }

    unsafe fn write(&mut self, transfer: Transfer) -> Posted {
        if !self.admits_rdma(Address::new(transfer.pe, 0)) {
            return Posted::Declined;
        }
        // SAFETY: the caller's promise.
        unsafe { self.fabric.write(transfer) }
    }

    unsafe fn read(&mut self, transfer: Transfer) -> Posted {
        if !self.admits_rdma(Address::new(transfer.pe, 0)) {
            return Posted::Declined;
        }
        // SAFETY: the caller's promise.
        unsafe { self.fabric.read(transfer) }
    }

    unsafe fn register(&mut self, memory: Buffer, bytes: usize) -> Result<Remote> {
        // SAFETY: the caller's promise.
        unsafe { self.fabric.register(memory, bytes) }
    }

    unsafe fn withdraw(&mut self, memory: Buffer, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.fabric.withdraw(memory, bytes) }
    }

    fn further_rail(&mut self, rail: usize) -> &mut dyn Endpoint {
        self.fabric.further_rail(rail)
    }

    /// The first PEs to ask get the connections, and keep them. On the first rail, a link serves as one.
    fn admits_rdma(&mut self, other: Address) -> bool {
        if self.admitted.contains(&other.pe()) {
            return true;
        }
        let needed = self.rails - usize::from(self.switch.link_to(other.pe()).is_some());
        let is_admitted = needed <= self.bulk_connections && self.fabric.admits_rdma(other);
        if is_admitted {
            self.bulk_connections -= needed;
            self.admitted.insert(other.pe());
        }
        is_admitted
    }

    fn relay_for(&self, to: Address) -> Option<usize> {
        self.switch.avoidable_relay_for(to.pe())
    }

    fn avoid_relay(&mut self, relay: usize) {
        self.switch.avoid(relay);
    }

    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>)) {
        let (switch, mut has_worked_unseen) = (&mut self.switch, false);
        self.fabric.poll(&mut |event| match event {
            Event::Packet(message) => match switch.receive(message) {
                Some(packet) => events(Event::Packet(packet)),
                None => has_worked_unseen = true,
            },
            Event::Failed { address: Some(address), work_id: None, cause } => {
                match switch.link_to(address.pe()) {
                    Some(link) => switch.fail(link, cause),
                    None => events(Event::Failed { address: Some(address), work_id: None, cause }),
                }
            }
            other => events(other),
        });
        self.closing.advance(&mut self.switch);
        self.switch.flush(&mut *self.fabric, events);
        if has_worked_unseen {
            // The protocol ignores an empty packet, but counts it as activity. So a busy relay does not go to sleep.
            events(Event::Packet(&[]));
        }
    }

    fn expect_closing(&mut self) {
        self.fabric.expect_closing();
    }

    fn is_sending(&self) -> bool {
        self.switch.needs_polling() || self.fabric.is_sending()
    }

    fn is_disarmed(&self) -> bool {
        self.fabric.is_disarmed()
    }

    /// Packets to relay and credits both arrive through the fabric, so its wake-up covers them.
    fn prepare_sleep(&mut self) -> Sleep {
        self.fabric.prepare_sleep()
    }
}
