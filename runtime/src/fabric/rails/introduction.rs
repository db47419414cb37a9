//! Makes a further worker known on a further rail before it writes or reads there.
//!
//! On a fabric without connections, a target learns of a further worker from that worker's first message, and may refuse
//! a transfer that comes before it. On the first rail the protocol's own packets come first. No packet of the protocol
//! takes another rail, so there the worker sends an introduction and waits for the reply.

use std::collections::HashMap;
use std::sync::Arc;

use super::further::FurtherRails;
use crate::base::error::Result;
use crate::fabric::{Address, Domain, Endpoint, Event, Limits, Posted, Remote, Sleep, Transfer};
use crate::memory::Buffer;

/// Mixed into the job's token, so that nothing else starts like an introduction or its reply.
const MARK: u64 = u64::from_le_bytes(*b"introduc");

fn encode(token: u64, from: Address) -> Vec<u8> {
    [&(token ^ MARK).to_le_bytes()[..], &from.to_bits().to_le_bytes()].concat()
}

/// The sender, if `event` is an introduction or a reply.
fn decode(token: u64, event: &Event<'_>) -> Option<Address> {
    let Event::Packet(packet) = event else { return None };
    let from = packet.strip_prefix(&(token ^ MARK).to_le_bytes())?;
    Some(Address::from_bits(u32::from_le_bytes(from.try_into().ok()?)))
}

/// The replies that a first worker owes, each with its rail.
pub(super) struct Replies {
    owed: Vec<(usize, Address)>,
    pe: usize,
    token: u64,
}

impl Replies {
    pub(super) fn new(pe: usize, token: u64) -> Self {
        Self { owed: Vec::new(), pe, token }
    }

    /// Whether `event` is an introduction, which then gets a reply.
    #[inline]
    pub(super) fn takes(&mut self, rail: usize, event: &Event<'_>) -> bool {
        decode(self.token, event).map(|from| self.owed.push((rail, from))).is_some()
    }

    #[inline]
    pub(super) fn are_owed(&self) -> bool {
        !self.owed.is_empty()
    }

    /// A reply that fails is dropped. The worker that waits for it then names this PE as silent.
    #[cold]
    pub(super) fn send(&mut self, rails: &mut FurtherRails) {
        let reply = encode(self.token, Address::new(self.pe, 0));
        self.owed.retain(|&(rail, to)| matches!(rails.wake(rail).send(to, &reply), Posted::Busy));
    }
}

/// A further worker's endpoint on a further rail.
pub(super) struct Introducing {
    endpoint: Box<dyn Endpoint>,
    address: Address,
    token: u64,
    /// For each PE that has been sent an introduction, whether it has replied.
    has_replied: HashMap<usize, bool>,
}

impl Introducing {
    /// A connection names its caller, so an endpoint that has connections is returned as it is.
    pub(super) fn wrap(endpoint: Box<dyn Endpoint>, address: Address, token: u64) -> Box<dyn Endpoint> {
        match endpoint.limits().connections {
            Some(_) => endpoint,
            None => Box::new(Self { endpoint, address, token, has_replied: HashMap::new() }),
        }
    }

    /// The answer to a transfer that cannot go to `pe` yet.
    fn refusal(&mut self, pe: usize) -> Option<Posted> {
        match self.has_replied.get(&pe) {
            Some(true) => None,
            Some(false) => Some(Posted::Busy),
            None => match self.endpoint.send(Address::new(pe, 0), &encode(self.token, self.address)) {
                Posted::Yes => {
                    self.has_replied.insert(pe, false);
                    Some(Posted::Busy)
                }
                refusal => Some(refusal),
            },
        }
    }
}

impl Endpoint for Introducing {
    fn describe(&self) -> String {
        self.endpoint.describe()
    }

    fn domain(&self) -> Arc<dyn Domain> {
        self.endpoint.domain()
    }

    fn limits(&self) -> Limits {
        self.endpoint.limits()
    }

    fn send(&mut self, to: Address, packet: &[u8]) -> Posted {
        self.endpoint.send(to, packet)
    }

    unsafe fn write(&mut self, transfer: Transfer) -> Posted {
        // SAFETY: the caller's promise.
        self.refusal(transfer.pe).unwrap_or_else(|| unsafe { self.endpoint.write(transfer) })
    }

    unsafe fn read(&mut self, transfer: Transfer) -> Posted {
        // SAFETY: the caller's promise.
        self.refusal(transfer.pe).unwrap_or_else(|| unsafe { self.endpoint.read(transfer) })
    }

    unsafe fn register(&mut self, memory: Buffer, bytes: usize) -> Result<Remote> {
        // SAFETY: the caller's promise.
        unsafe { self.endpoint.register(memory, bytes) }
    }

    unsafe fn withdraw(&mut self, memory: Buffer, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.endpoint.withdraw(memory, bytes) }
    }

    fn admits_rdma(&mut self, other: Address) -> bool {
        self.endpoint.admits_rdma(other)
    }

    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>)) {
        self.endpoint.poll(&mut |event| match decode(self.token, &event) {
            Some(from) => _ = self.has_replied.insert(from.pe(), true),
            None => events(event),
        });
    }

    fn expect_closing(&mut self) {
        self.endpoint.expect_closing();
    }

    fn is_sending(&self) -> bool {
        self.endpoint.is_sending()
    }

    fn is_disarmed(&self) -> bool {
        self.endpoint.is_disarmed()
    }

    fn prepare_sleep(&mut self) -> Sleep {
        self.endpoint.prepare_sleep()
    }
}
