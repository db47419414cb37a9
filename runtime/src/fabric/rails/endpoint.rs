//! One endpoint that holds an endpoint on each of a PE's adapters.

use std::sync::Arc;

use super::further::FurtherRails;
use super::introduction::{Introducing, Replies};
use crate::base::error::Result;
use crate::base::log;
use crate::fabric::{Address, Domain, Endpoint, Event, Limits, NicAtomic, Posted, Remote, Sleep, Transfer};
use crate::memory::Buffer;

/// What the endpoints of all of a PE's workers have in common.
#[derive(Clone)]
pub(super) struct Bundle {
    pub pe: usize,
    pub token: u64,
    /// The device of each rail.
    pub devices: Arc<[String]>,
    /// How many endpoints on further rails a PE can afford, for all its workers together.
    pub spare_endpoints: usize,
}

struct Rails {
    /// It carries all packets and atomics.
    first: Box<dyn Endpoint>,
    further: FurtherRails,
    replies: Replies,
    bundle: Bundle,
}

/// Joins the endpoints of one worker, of which there is at least one. A single endpoint is returned as it is.
pub(super) fn join(mut endpoints: Vec<Box<dyn Endpoint>>, bundle: Bundle) -> Result<Box<dyn Endpoint>> {
    let first = endpoints.remove(0);
    if endpoints.is_empty() {
        return Ok(first);
    }
    let (further, replies) = (FurtherRails::new(endpoints)?, Replies::new(bundle.pe, bundle.token));
    Ok(Box::new(Rails { first, further, replies, bundle }))
}

struct RailsDomain {
    domains: Vec<Arc<dyn Domain>>,
    bundle: Bundle,
}

impl Domain for RailsDomain {
    fn open_endpoint(&self, worker: usize) -> Result<Box<dyn Endpoint>> {
        let Bundle { pe, token, spare_endpoints, .. } = self.bundle;
        let (first, further) = (&self.domains[0], &self.domains[1..]);
        let mut endpoints = vec![first.open_endpoint(worker)?];
        for domain in further.iter().take(spare_endpoints.saturating_sub(worker * further.len())) {
            match domain.open_endpoint(worker) {
                Ok(endpoint) => endpoints.push(Introducing::wrap(endpoint, Address::new(pe, worker), token)),
                Err(cause) => {
                    log::debug(format_args!(
                        "worker {worker} has only {} adapter(s): {cause}",
                        endpoints.len()
                    ));
                    break;
                }
            }
        }
        join(endpoints, self.bundle.clone())
    }
}

/// The limits that hold on both `one` and `other`. Only `one` carries atomics.
fn weaker(one: Limits, other: Limits) -> Limits {
    let least = |one: Option<usize>, other| one.into_iter().chain(other).min();
    Limits {
        packet: one.packet.min(other.packet),
        rdma_from: one.rdma_from.max(other.rdma_from),
        rdma_max: one.rdma_max.min(other.rdma_max),
        rdma_small: one.rdma_small.min(other.rdma_small),
        pins_memory: one.pins_memory || other.pins_memory,
        atomics: one.atomics,
        is_ordered: one.is_ordered && other.is_ordered,
        reports_arrivals: one.reports_arrivals && other.reports_arrivals,
        needs_target_polling: one.needs_target_polling || other.needs_target_polling,
        bounce_bytes: least(one.bounce_bytes, other.bounce_bytes),
        connections: least(one.connections, other.connections),
        rails: one.rails + other.rails,
    }
}

impl Endpoint for Rails {
    fn describe(&self) -> String {
        let further = &self.bundle.devices[1..=self.further.endpoints().count()];
        format!("{}, striped with {}", self.first.describe(), further.join(", "))
    }

    fn domain(&self) -> Arc<dyn Domain> {
        let domains = [&*self.first].into_iter().chain(self.further.endpoints()).map(Endpoint::domain);
        Arc::new(RailsDomain { domains: domains.collect(), bundle: self.bundle.clone() })
    }

    fn limits(&self) -> Limits {
        self.further.endpoints().map(Endpoint::limits).fold(self.first.limits(), weaker)
    }

    fn send(&mut self, to: Address, packet: &[u8]) -> Posted {
        self.first.send(to, packet)
    }

    unsafe fn write(&mut self, transfer: Transfer) -> Posted {
        // SAFETY: the caller's promise.
        unsafe { self.first.write(transfer) }
    }

    unsafe fn read(&mut self, transfer: Transfer) -> Posted {
        // SAFETY: the caller's promise.
        unsafe { self.first.read(transfer) }
    }

    unsafe fn atomic(&mut self, transfer: Transfer, operation: NicAtomic) -> Posted {
        // SAFETY: the caller's promise.
        unsafe { self.first.atomic(transfer, operation) }
    }

    unsafe fn register(&mut self, memory: Buffer, bytes: usize) -> Result<Remote> {
        // SAFETY: the caller's promise.
        unsafe { self.first.register(memory, bytes) }
    }

    /// Covers every rail.
    unsafe fn withdraw(&mut self, memory: Buffer, bytes: usize) {
        for endpoint in self.further.endpoints_mut().chain([&mut self.first]) {
            // SAFETY: the caller's promise.
            unsafe { endpoint.withdraw(memory, bytes) };
        }
    }

    fn further_rail(&mut self, rail: usize) -> &mut dyn Endpoint {
        self.further.wake(rail)
    }

    fn admits_rdma(&mut self, other: Address) -> bool {
        self.first.admits_rdma(other) && self.further.endpoints_mut().all(|rail| rail.admits_rdma(other))
    }

    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>)) {
        self.first.poll(events);
        self.further.poll(|rail, event| {
            if !self.replies.takes(rail, &event) {
                events(event);
            }
        });
        if self.replies.are_owed() {
            self.replies.send(&mut self.further);
        }
    }

    fn expect_closing(&mut self) {
        self.first.expect_closing();
        self.further.expect_closing();
    }

    fn is_sending(&self) -> bool {
        self.first.is_sending() || self.further.is_sending() || self.replies.are_owed()
    }

    fn is_disarmed(&self) -> bool {
        self.first.is_disarmed() || self.further.is_disarmed()
    }

    fn prepare_sleep(&mut self) -> Sleep {
        let first = if self.replies.are_owed() { Sleep::Briefly } else { self.first.prepare_sleep() };
        self.further.prepare_sleep(first)
    }
}
