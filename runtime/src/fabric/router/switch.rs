//! Sends, receives and relays packets on a PE's links.

use std::collections::HashMap;

use super::grid::Grid;
use super::link::{Link, Waiting, Window, cost};
use super::wire::{self, Credit, Header, Kind};
use crate::base::error::{Error, ErrorKind};
use crate::fabric::{Address, Endpoint, Event, EventHandler, Posted};

/// What a PE remembers of each PE that it reaches through a relay. Each array has an entry for both possible relays.
#[derive(Clone, Copy, Default)]
struct Target {
    /// The credit that packets for it have taken from the link to the relay.
    taken: [u32; 2],
    is_in_use: [bool; 2],
}

/// Puts the header on messages.
struct Sender {
    pe: usize,
    token: u64,
    message: Vec<u8>,
}

impl Sender {
    #[inline]
    fn send(
        &mut self,
        fabric: &mut dyn Endpoint,
        link: &mut Link,
        (kind, pe): (Kind, usize),
        body: &[u8],
    ) -> Posted {
        let header = Header::new(self.token, self.pe, kind, pe, link.delivered);
        self.message.clear();
        self.message.extend_from_slice(bytemuck::bytes_of(&header));
        self.message.extend_from_slice(body);
        let posted = fabric.send(Address::new(link.pe, 0), &self.message);
        if matches!(posted, Posted::Yes) {
            (link.delivered, link.owes_answer) = (0, false);
        }
        posted
    }
}

/// Turns any answer but yes into an early return.
fn accepted(posted: Posted) -> Result<(), Posted> {
    if matches!(posted, Posted::Yes) { Ok(()) } else { Err(posted) }
}

pub struct Switch {
    pub grid: Grid,
    pub pe: usize,
    pub window: Window,
    /// By the grid's link number.
    pub links: Box<[Link]>,
    /// The links that may have something to send. One that waits for credit is not among them.
    pending: Vec<usize>,
    /// By PE.
    targets: Box<[Target]>,
    /// The targets that their relays have lost.
    lost: HashMap<usize, Error>,
    /// Failures that the next poll reports.
    failures: Vec<(usize, Error)>,
    /// The job is over, so a link that closes concerns nobody else.
    pub is_released: bool,
    avoided: u64,
    sender: Sender,
}

impl Switch {
    pub fn new(grid: Grid, pe: usize, token: u64, window: Window) -> Self {
        Self {
            links: grid.links(pe).map(|other| Link { pe: other.unwrap_or(pe), ..Link::default() }).collect(),
            targets: vec![Target::default(); grid.n_pes()].into(),
            grid,
            pe,
            window,
            pending: Vec::new(),
            lost: HashMap::new(),
            failures: Vec::new(),
            is_released: false,
            avoided: 0,
            sender: Sender { pe, token, message: Vec::new() },
        }
    }

    #[inline]
    pub fn link_to(&self, pe: usize) -> Option<usize> {
        self.grid.link(self.pe, pe)
    }

    /// Whether only polling, and no arrival, can move things on.
    pub fn needs_polling(&self) -> bool {
        !self.pending.is_empty() || !self.failures.is_empty()
    }

    /// Makes the next flush look at a link.
    #[inline]
    pub fn mark_pending(&mut self, index: usize) {
        if !std::mem::replace(&mut self.links[index].is_pending, true) {
            self.pending.push(index);
        }
    }

    /// The PE that now relays the packets for `to`, if another could.
    pub fn avoidable_relay_for(&self, to: usize) -> Option<usize> {
        let relays @ [_, spare] = self.grid.relays(self.pe, to);
        spare.and(self.choose(relays)).map(|(_, relay)| relay)
    }

    /// Picks a target's usual relay or its spare, whichever is now in use, and returns its corner and its number.
    #[inline]
    fn choose(&self, relays: [Option<usize>; 2]) -> Option<(usize, usize)> {
        let avoided_at = |relay: usize| self.link_to(relay).map(|index| self.links[index].avoided_at);
        match relays {
            [Some(usual), Some(spare)] if self.avoided > 0 && avoided_at(spare) < avoided_at(usual) => {
                Some((1, spare))
            }
            [usual, _] => Some((0, usual?)),
        }
    }

    /// The first time, the relay is asked for a sign of life, since it may be its target that has stopped.
    pub fn avoid(&mut self, relay: usize) {
        let Some(index) = self.link_to(relay).filter(|_| !self.is_released) else { return };
        self.avoided += 1;
        if std::mem::replace(&mut self.links[index].avoided_at, self.avoided) == 0 {
            self.links[index].owes_probe = true;
            self.mark_pending(index);
        }
    }

    /// Sends one of this PE's own packets.
    #[inline]
    pub fn send(&mut self, fabric: &mut dyn Endpoint, to: usize, packet: &[u8]) -> Posted {
        let (corner, relay) = self.choose(self.grid.relays(self.pe, to)).unzip();
        let corner = corner.unwrap_or(0);
        let index = self.link_to(relay.unwrap_or(to)).expect("a relay is in the same row or column");
        if let Some(cause) = self.failure(to, index) {
            return Posted::Failed(cause);
        }
        let (link, target, cost) = (&mut self.links[index], &mut self.targets[to], cost(packet));
        let (heading, has_credit) = match relay {
            Some(_) => ((Kind::Relay, to), link.may_relay(cost, target.taken[corner] as usize, self.window)),
            None => ((Kind::Deliver, self.pe), link.may_deliver(cost, self.window)),
        };
        if !has_credit {
            return Posted::Busy;
        }
        match self.sender.send(fabric, link, heading, packet) {
            Posted::Yes if relay.is_some() => {
                link.relaying += cost;
                target.taken[corner] += cost as u32;
                target.is_in_use[corner] = true;
            }
            Posted::Yes => link.delivering += cost,
            Posted::Failed(cause) => {
                self.fail(index, cause);
                return Posted::Failed(self.failure(to, index).expect("the link has failed"));
            }
            refusal => return refusal,
        }
        Posted::Yes
    }

    /// Why `target` cannot be reached by way of this link, if it cannot.
    #[inline]
    fn failure(&self, target: usize, index: usize) -> Option<Error> {
        let link = &self.links[index];
        match &link.failure {
            None => self.lost.get(&target).cloned(),
            Some(cause) if link.pe == target => Some(cause.clone()),
            Some(cause) => Some(Error::new(
                cause.kind(),
                format_args!("PE {}, which relays the packets for it, is lost: {cause}", link.pe),
            )),
        }
    }

    /// Takes a message from the fabric. Returns the packet in it, if that is for this PE.
    #[inline]
    pub fn receive<'a>(&mut self, message: &'a [u8]) -> Option<&'a [u8]> {
        let (header, body) = Header::read(self.sender.token, message)?;
        let index =
            self.link_to(header.from as usize).filter(|&index| self.links[index].failure.is_none())?;
        if self.take(index, header, body).is_none() {
            self.fail(index, Error::new(ErrorKind::Fabric, "it sent a malformed message to its router"));
            return None;
        }
        let link = &self.links[index];
        if link.owes_credit(self.window) || !link.queue.is_empty() {
            self.mark_pending(index);
        }
        (header.kind() == Some(Kind::Deliver)).then_some(body)
    }

    /// `None` if the message breaks the rules.
    #[inline]
    fn take(&mut self, index: usize, header: Header, body: &[u8]) -> Option<()> {
        let (link, named) = (&mut self.links[index], header.pe as usize);
        let own_corner = |pe: usize, relay: usize| self.grid.corner(self.pe, pe, relay);
        link.avoided_at = 0;
        link.delivering = link.delivering.checked_sub(header.delivered as usize)?;
        match header.kind()? {
            Kind::Deliver => {
                link.delivered += cost(body);
                // The packet's origin avoids the usual relay, so the answer should too.
                if let [Some(usual), Some(spare)] = self.grid.relays(self.pe, named)
                    && spare == link.pe
                {
                    self.avoid(usual);
                }
            }
            Kind::Relay => {
                let fits = body.len() <= self.window.packet
                    && link.held + link.forwarded + cost(body) <= self.window.bytes;
                self.grid.corner(link.pe, named, self.pe).filter(|_| fits)?;
                self.hold(index, self.link_to(named)?, body);
            }
            Kind::Credit => {
                for Credit { target, bytes } in wire::credits(body)? {
                    let corner = own_corner(target as usize, link.pe)?;
                    let taken = &mut self.targets[target as usize].taken[corner];
                    *taken = taken.checked_sub(bytes)?;
                    link.relaying -= bytes as usize;
                }
            }
            Kind::Lost => {
                let corner = own_corner(named, link.pe)?;
                let is_in_use = self.targets[named].is_in_use[corner];
                let how = String::from_utf8_lossy(body);
                let message = format!("PE {}, which relays the packets for it, has lost it: {how}", link.pe);
                let cause = Error::new(ErrorKind::Fabric, message);
                // A spare that has never been used for this target does not matter.
                let is_news = (corner == 0 || is_in_use) && self.lost.insert(named, cause.clone()).is_none();
                if is_news && is_in_use {
                    self.failures.push((named, cause));
                }
            }
            Kind::Probe => link.owes_answer = true,
            Kind::Finished | Kind::Released => link.has_heard_farewell = true,
        }
        Some(())
    }

    /// Queues a packet that came on link `source` for link `index`.
    fn hold(&mut self, source: usize, index: usize, packet: &[u8]) {
        self.links[source].held += cost(packet);
        self.links[index].queue.push_back(Waiting { source, packet: packet.into() });
        for end in [index, source] {
            self.links[end].has_relayed = true;
            self.mark_pending(end);
        }
    }

    /// Sends what the links have waiting, and reports failures.
    #[inline]
    pub fn flush(&mut self, fabric: &mut dyn Endpoint, events: &mut EventHandler<'_>) {
        if !self.pending.is_empty() {
            self.flush_links(fabric);
        }
        for (pe, cause) in self.failures.drain(..) {
            events(Event::Failed { address: Some(Address::new(pe, 0)), work_id: None, cause });
        }
    }

    fn flush_links(&mut self, fabric: &mut dyn Endpoint) {
        // Packets go first, so that the credit which they free goes back in the same flush.
        let mut refused = Vec::new();
        for position in 0..self.pending.len() {
            let index = self.pending[position];
            let outcome = self.forward(fabric, index);
            refused.extend(self.is_refusal(index, outcome).then_some(index));
        }
        while let Some(index) = self.pending.pop() {
            self.links[index].is_pending = false;
            let outcome = self.send_notices(fabric, index);
            refused.extend(self.is_refusal(index, outcome).then_some(index));
        }
        refused.into_iter().for_each(|index| self.mark_pending(index));
    }

    /// Whether a link needs another try after this outcome.
    fn is_refusal(&mut self, index: usize, outcome: Result<(), Posted>) -> bool {
        if let Err(Posted::Failed(cause)) = &outcome {
            self.fail(index, cause.clone());
        }
        outcome.is_err()
    }

    /// Sends a link's queue as far as its credit goes. The queue of a failed link is dropped, and its sources are told.
    fn forward(&mut self, fabric: &mut dyn Endpoint, index: usize) -> Result<(), Posted> {
        while let Some(waiting) = self.links[index].queue.pop_front() {
            let origin = self.links[waiting.source].pe;
            let (link, cost) = (&mut self.links[index], cost(&waiting.packet));
            let target = link.pe;
            if link.failure.is_some() {
                self.tell_of_loss(waiting.source, index);
            } else if !link.may_forward(cost, self.window) {
                link.queue.push_front(waiting);
                break;
            } else if let Err(refusal) =
                accepted(self.sender.send(fabric, link, (Kind::Deliver, origin), &waiting.packet))
            {
                link.queue.push_front(waiting);
                return Err(refusal);
            } else {
                link.delivering += cost;
            }
            self.links[waiting.source].note_forwarded(target, cost);
            self.mark_pending(waiting.source);
        }
        Ok(())
    }

    /// Sends a link's messages that carry no packet. They need no credit, since packets in flight bound their number.
    fn send_notices(&mut self, fabric: &mut dyn Endpoint, index: usize) -> Result<(), Posted> {
        if self.links[index].failure.is_some() {
            return Ok(());
        }
        while let Some(&failed) = self.links[index].losses.last() {
            let Link { pe, failure, .. } = &self.links[failed];
            let (pe, mut how) =
                (*pe, failure.as_ref().map(Error::to_string).unwrap_or_default().into_bytes());
            how.truncate(self.window.packet);
            accepted(self.sender.send(fabric, &mut self.links[index], (Kind::Lost, pe), &how))?;
            self.links[index].losses.pop();
        }
        let link = &mut self.links[index];
        while link.owes_credit(self.window) {
            let mut credits = std::mem::take(&mut link.credits);
            let kept = credits.len().saturating_sub(self.window.packet / size_of::<Credit>());
            let posted =
                self.sender.send(fabric, link, (Kind::Credit, 0), bytemuck::cast_slice(&credits[kept..]));
            if matches!(posted, Posted::Yes) {
                link.forwarded -= credits.drain(kept..).map(|credit| credit.bytes as usize).sum::<usize>();
            }
            link.credits = credits;
            accepted(posted)?;
        }
        if link.owes_probe {
            accepted(self.sender.send(fabric, link, (Kind::Probe, 0), &[]))?;
            link.owes_probe = false;
        }
        if let Some(kind) = link.farewell {
            accepted(self.sender.send(fabric, link, (kind, 0), &[]))?;
            link.farewell = None;
        }
        Ok(())
    }

    fn tell_of_loss(&mut self, index: usize, failed: usize) {
        if !self.is_released && !self.links[index].losses.contains(&failed) {
            self.links[index].losses.push(failed);
            self.mark_pending(index);
        }
    }

    /// Ends a link. Packets in flight on it may be lost, so every route over it fails, at both of its ends.
    #[cold]
    pub fn fail(&mut self, index: usize, cause: Error) {
        let link = &mut self.links[index];
        if link.failure.is_some() {
            return;
        }
        let (pe, has_relayed) = (link.pe, link.has_relayed);
        link.failure = Some(cause.clone());
        self.failures.push((pe, cause));
        self.mark_pending(index);
        if self.is_released {
            return;
        }
        for target in 0..self.targets.len() {
            let is_in_use = self.targets[target].is_in_use;
            if is_in_use.contains(&true)
                && self.grid.corner(self.pe, target, pe).is_some_and(|corner| is_in_use[corner])
            {
                self.failures.extend(self.failure(target, index).map(|cause| (target, cause)));
            }
        }
        for other in 0..self.links.len() {
            let link = &self.links[other];
            if has_relayed && link.has_relayed && self.grid.corner(link.pe, pe, self.pe).is_some() {
                self.tell_of_loss(other, index);
            }
        }
    }
}
