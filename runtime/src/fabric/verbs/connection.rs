//! The reliable connection to one endpoint, from first contact to failure.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::buffers::HeldSlots;
use super::handshake::{Handshake, HandshakeStage, VerbsGreeting};
use super::port::Port;
use super::queue_pair::QueuePair;
use super::send_queue::SendQueue;
use crate::base::error::Error;
use crate::fabric::Address;

/// The pause before an unanswered greeting is repeated doubles from the first of these to the second.
const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// The remote endpoint and the sequence number in the identifier of a request.
pub(super) fn identify(identifier: u64) -> (Address, u32) {
    (Address::from_bits((identifier >> 32) as u32), identifier as u32)
}

pub(super) struct VerbsConnection {
    pair: QueuePair,
    pub queue: SendQueue,
    pub slots: HeldSlots,
    remote: Address,
    /// Where the remote endpoint receives greetings.
    socket: SocketAddr,
    stage: HandshakeStage,
    /// When we last asked to connect, and how long to wait before asking again.
    call: Option<(Instant, Duration)>,
    failure: Option<Error>,
}

impl VerbsConnection {
    pub(super) fn new(remote: Address, socket: SocketAddr, pair: QueuePair, queue: SendQueue) -> Self {
        Self {
            pair,
            queue,
            slots: HeldSlots::default(),
            remote,
            socket,
            stage: HandshakeStage::Created,
            call: None,
            failure: None,
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.stage == HandshakeStage::Open && self.failure.is_none()
    }

    pub(super) fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// Asks the other endpoint to connect, unless its answer may still be on the way.
    pub(super) fn call(&mut self, handshake: &Handshake, port: &Port) -> io::Result<()> {
        if self.remote == handshake.address {
            return self.hear(
                VerbsGreeting {
                    from: self.remote,
                    reply_to: self.socket,
                    stage: HandshakeStage::Open,
                    pair_address: self.pair.pair_address,
                },
                handshake,
                port,
            );
        }
        let pause = match self.call {
            Some((when, pause)) if when.elapsed() < pause => return Ok(()),
            Some((_, pause)) => LONGEST_PAUSE.min(2 * pause),
            None => FIRST_PAUSE,
        };
        self.call = Some((Instant::now(), pause));
        handshake.greet(self.remote, self.socket, self.stage, self.pair.pair_address)
    }

    pub(super) fn hear(
        &mut self,
        greeting: VerbsGreeting,
        handshake: &Handshake,
        port: &Port,
    ) -> io::Result<()> {
        if self.stage == HandshakeStage::Created {
            self.queue.most_reads =
                self.pair.join(port, &greeting.pair_address, handshake.first_packet()).map_err(|cause| {
                    io::Error::other(format!(
                        "no path from {}: {cause}; check TALLY_GID_INDEX and TALLY_DEVICES",
                        port.gid
                    ))
                })?;
        }
        self.stage = self.stage.after(greeting.stage);
        match greeting.stage {
            HandshakeStage::Open => Ok(()),
            _ => handshake.greet(self.remote, self.socket, self.stage, self.pair.pair_address),
        }
    }

    /// Hands the adapter every request that it does not have yet.
    ///
    /// # Safety
    /// As for [`QueuePair::post`].
    #[inline]
    pub(super) unsafe fn post(&mut self, must_signal: bool) -> io::Result<()> {
        let Some(batch) = self.queue.take_batch(must_signal) else { return Ok(()) };
        let remote = u64::from(self.remote.to_bits()) << 32;
        // SAFETY: the caller's promise.
        unsafe { self.pair.post(batch.map(|(sequence, request)| (remote | u64::from(sequence), request))) }
    }

    /// Stops the connection for good. The queue pair stays, since destroying it would lose the
    /// receive slots that it has filled.
    pub(super) fn fail(&mut self, cause: Error) {
        self.pair.halt();
        self.failure = Some(cause);
    }
}
