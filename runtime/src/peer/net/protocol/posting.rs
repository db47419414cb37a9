//! Takes an operation through the RDMA lane: it cuts the operation into pieces, and posts each on a rail.

use std::sync::Arc;

use super::config::{CREDITS, Rule};
use super::extent::{Extent, Purpose};
use super::pending::{Attempt, Pending, Stage};
use super::rdma::{ATOMIC_BYTES, Admission, Finished, Piece, PieceOrder, RdmaLane};
use super::sender::Sender;
use super::shared::Shared;
use super::wire::Record;
use crate::base::error::{Error, ErrorKind};
use crate::fabric::{Address, Endpoint, Posted, Transfer};
use crate::peer::Operation;
use crate::peer::counter::PeerCounter;

/// What came of one stage of an operation.
pub enum Step {
    Next(Stage),
    /// The open packet should leave before the operation goes on.
    Send,
    /// It stays in its stage for now.
    Stop(Attempt),
    /// All of it is on its way, and it may be over already.
    Posted(Option<Finished>),
    /// The other PE cannot be reached.
    Failed(Error),
}

/// The parts of a channel that posting needs.
pub struct Poster<'a> {
    pub address: Address,
    pub sender: &'a mut Sender,
    pub lane: &'a mut RdmaLane,
    pub shared: &'a mut Shared,
    pub endpoint: &'a mut dyn Endpoint,
}

impl Poster<'_> {
    /// # Safety
    /// The operation's buffers are valid as for [`crate::peer::Worker::post`], and `extent` is its extent.
    pub unsafe fn step(&mut self, pending: &mut Pending, extent: Extent, counter: &Arc<PeerCounter>) -> Step {
        match pending.stage {
            // SAFETY: passed on from our caller.
            Stage::New => unsafe { self.choose_lane(pending, extent.after(pending.done)) },
            // SAFETY: passed on from our caller.
            Stage::Posting(index) => unsafe { self.post(index, pending, extent, counter) },
            Stage::PackingRest(index) => {
                // SAFETY: passed on from our caller.
                if !unsafe { self.sender.pack_part(pending, &mut self.shared.packets) } {
                    return Step::Stop(Attempt::PacketFull);
                }
                self.lane.hold_until_acknowledged(index, self.sender.position());
                self.end_data(index, pending, counter)
            }
            Stage::Signalling(index) => self.signal(index, pending, counter),
            Stage::Draining(index) if self.lane.has_pieces(index) => Step::Stop(Attempt::Blocked),
            Stage::Draining(index) => {
                self.lane.close(index);
                Step::Next(Stage::Packing)
            }
            Stage::Packing => Step::Next(Stage::Packing),
        }
    }

    /// `rest` is what has not gone yet.
    unsafe fn choose_lane(&mut self, pending: &mut Pending, rest: Extent) -> Step {
        let (acknowledged, is_packing) = (self.sender.acknowledged(), self.sender.has_operations());
        let limits = &self.shared.config.limits;
        // A get that is this short arrives sooner in packets than after waiting for a fence.
        let longest_packed = if rest.is_write {
            limits.packet.max(limits.rdma_from)
        } else {
            limits.packet * CREDITS as usize / 4
        };
        let obstacle = match self.lane.admit(rest, acknowledged, is_packing, &self.shared.config) {
            Admission::Now if self.lane.is_crowded_for(&pending.operation) => Attempt::Blocked,
            Admission::Now => return self.open(pending, rest),
            Admission::Fenced if rest.purpose == Purpose::Atomic => Attempt::Blocked,
            Admission::Fenced if rest.bytes > longest_packed && !rest.is_write => Attempt::Blocked,
            Admission::Fenced if rest.bytes > longest_packed => {
                // Packets are ordered, so they carry the data for as long as the fence holds the lane.
                // SAFETY: passed on from our caller.
                unsafe { self.sender.pack_part(pending, &mut self.shared.packets) };
                Attempt::Paced
            }
            Admission::Fenced | Admission::Declined => return Step::Next(Stage::Packing),
            Admission::AwaitsWindow => Attempt::Blocked,
            Admission::AskForWindow(_) if !self.endpoint.admits_rdma(self.address) => {
                return Step::Next(Stage::Packing);
            }
            Admission::AskForWindow(_) if !self.sender.make_room(&mut self.shared.packets) => {
                Attempt::PacketFull
            }
            Admission::AskForWindow(at) => {
                let rails = self.shared.config.rails();
                self.sender.push(Record::AskWindow { at, rails });
                self.lane.await_windows(rails);
                Attempt::Blocked
            }
        };
        if rest.purpose == Purpose::Small { Step::Next(Stage::Packing) } else { Step::Stop(obstacle) }
    }

    fn open(&mut self, pending: &Pending, rest: Extent) -> Step {
        if self.shared.config.limits.needs_target_polling
            && rest.purpose == Purpose::Bulk
            && !self.lane.is_announced
        {
            if !self.sender.make_room(&mut self.shared.packets) {
                return Step::Stop(Attempt::PacketFull);
            }
            self.sender.push(Record::Transferring(true));
            self.lane.is_announced = true;
            return Step::Send;
        }
        let index = self.lane.open(pending.operation.local().filter(|_| !rest.is_write));
        if pending.done > 0 && self.sender.position() > self.sender.acknowledged() {
            self.lane.hold_until_acknowledged(index, self.sender.position());
        }
        Step::Next(Stage::Posting(index))
    }

    unsafe fn post(
        &mut self,
        index: usize,
        pending: &mut Pending,
        extent: Extent,
        counter: &Arc<PeerCounter>,
    ) -> Step {
        let before = pending.done;
        let stopped = if let Operation::Atomic { at, update, fetch, .. } = pending.operation {
            self.lane.add_atomic(index, at, update, fetch);
            pending.done = extent.bytes;
            self.attempt_atomic(index).err().map(|cause| {
                self.lane.complete(index, PieceOrder::Atomic, ATOMIC_BYTES, true);
                Step::Failed(cause)
            })
        } else {
            // SAFETY: passed on from our caller.
            unsafe { self.post_pieces(index, extent, pending) }
        };
        if !counter.is_internal() {
            self.shared.rdma_bytes += (pending.done - before) as u64;
        }
        if let Some(step) = stopped {
            if matches!(step, Step::Next(Stage::Draining(_))) {
                // Packets carry all of it again, once the pieces that were posted cannot overwrite their data.
                pending.done = 0;
            }
            return step;
        }
        let config = &self.shared.config;
        let is_bounced = || {
            config.limits.bounce_bytes.is_some()
                && config.segments.locate(extent.local, extent.bytes).is_none()
        };
        if !pending.operation.is_read() && (extent.purpose != Purpose::Bulk || is_bounced()) {
            // The endpoint has copied the source.
            pending.completion.release(true);
        }
        self.end_data(index, pending, counter)
    }

    fn end_data(&mut self, index: usize, pending: &Pending, counter: &Arc<PeerCounter>) -> Step {
        match pending.operation {
            Operation::PutSignal { .. } => Step::Next(Stage::Signalling(index)),
            Operation::Put { to, .. } if to.segment.is_on_device() => Step::Next(Stage::Signalling(index)),
            _ => Step::Posted(self.lane.hand_over(index, counter, pending.completion)),
        }
    }

    /// Posts the extent from where it has got to. Returns what stopped that, if anything did.
    unsafe fn post_pieces(&mut self, index: usize, extent: Extent, pending: &mut Pending) -> Option<Step> {
        let (done, has_signal) =
            (&mut pending.done, matches!(pending.operation, Operation::PutSignal { .. }));
        let stripe = self.shared.config.stripe_of(extent.bytes);
        while *done < extent.bytes {
            let rest = extent.after(*done);
            if rest.purpose == Purpose::Bulk
                && self.shared.config.has_back_pressure(self.lane.bytes_in_flight)
            {
                return Some(Step::Stop(Attempt::Blocked));
            }
            let (rail, remote, room) = self.lane.choose_rail(rest, &self.shared.loads, &self.shared.config);
            let Some(share) = self.shared.local_share(rest, rail, self.endpoint) else {
                return Some(Step::Next(if rest.is_write {
                    Stage::PackingRest(index)
                } else {
                    Stage::Draining(index)
                }));
            };
            let bytes = share.min(room).min(stripe);
            let config = &self.shared.config;
            let is_bulk = rest.purpose == Purpose::Bulk;
            if config.immediate().is_some() && self.lane.numbered.needs_confirming() {
                let attempt = self.await_writes();
                return Some(if attempt == Attempt::Done { Step::Send } else { Step::Stop(attempt) });
            }
            let Some(order) = self.lane.order_on(rail, rest.is_write, config) else {
                return Some(if is_bulk {
                    Step::Stop(Attempt::Blocked)
                } else {
                    Step::Next(Stage::Draining(index))
                });
            };
            let immediate = match order {
                PieceOrder::Numbered(number) => {
                    self.shared.config.immediate().map(|base| base | u32::from(number))
                }
                _ => None,
            };
            let work_id = self.shared.pieces.vacant_key() as u32;
            let is_followed = has_signal && bytes == rest.bytes && matches!(order, PieceOrder::Connection(_));
            let transfer = Transfer {
                pe: self.address.pe(),
                local: rest.local,
                bytes,
                remote,
                work_id,
                immediate,
                is_followed,
            };
            let adapter = Shared::rail(self.endpoint, rail);
            // SAFETY: the poster lends the buffer until the request is over, or else the endpoint copies it at once.
            match unsafe { if rest.is_write { adapter.write(transfer) } else { adapter.read(transfer) } } {
                Posted::Yes => {}
                Posted::Failed(cause) => return Some(Step::Failed(cause)),
                Posted::Busy if is_bulk => {
                    self.shared.hints.was_refused = true;
                    return Some(Step::Stop(Attempt::Blocked));
                }
                Posted::Declined if is_bulk && rest.is_write => {
                    return Some(Step::Next(Stage::PackingRest(index)));
                }
                Posted::Busy | Posted::Declined => return Some(Step::Next(Stage::Draining(index))),
            }
            self.shared.add_piece(Piece { address: self.address, request: index, rail, bytes, order });
            self.lane.add_piece(index, order, bytes);
            *done += bytes;
        }
        None
    }

    /// Makes the open packet await all numbered writes.
    fn await_writes(&mut self) -> Attempt {
        self.lane.await_writes(self.sender, &mut self.shared.packets)
    }

    /// Packs what must follow a put whose data is on its way: a flush if that goes to a device, and the signal.
    fn signal(&mut self, index: usize, pending: &Pending, counter: &Arc<PeerCounter>) -> Step {
        let must_await =
            self.lane.numbered.can_be_overtaken() && self.shared.config.obeys(Rule::SignalAwaitsData);
        if (must_await && self.await_writes() != Attempt::Done)
            || !self.sender.make_room(&mut self.shared.packets)
        {
            return Step::Stop(Attempt::PacketFull);
        }
        // The two records together are no longer than the longest single one.
        if let Operation::Put { to, .. } | Operation::PutSignal { to, .. } = pending.operation
            && to.segment.is_on_device()
        {
            self.sender.push(Record::Flush(to));
        }
        if let Operation::PutSignal { signal, update, .. } = pending.operation {
            self.sender.push(Record::Atomic { at: signal, width: 8, update, fetch: false });
        }
        self.sender.mark_urgent();
        self.lane.hold_until_acknowledged(index, self.sender.position());
        Step::Posted(self.lane.hand_over(index, counter, pending.completion))
    }

    /// Makes the next attempt of an adapter atomic. After an error, the caller completes its piece.
    pub fn attempt_atomic(&mut self, index: usize) -> Result<(), Error> {
        let (operation, remote, local) = self.lane.next_attempt(index);
        let (address, work_id) = (self.address, self.shared.pieces.vacant_key() as u32);
        let transfer = Transfer {
            pe: address.pe(),
            local,
            bytes: ATOMIC_BYTES,
            remote,
            work_id,
            immediate: None,
            is_followed: false,
        };
        // SAFETY: the result's place lives as long as the request.
        match unsafe { self.endpoint.atomic(transfer, operation) } {
            Posted::Yes => self.shared.add_piece(Piece {
                address,
                request: index,
                rail: 0,
                bytes: ATOMIC_BYTES,
                order: PieceOrder::Atomic,
            }),
            Posted::Busy => self.shared.retries.push((address, index)),
            Posted::Declined => {
                return Err(Error::new(
                    ErrorKind::Fabric,
                    "the adapter declined an atomic; unset TALLY_ATOMICS",
                ));
            }
            Posted::Failed(cause) => return Err(cause),
        }
        Ok(())
    }
}
