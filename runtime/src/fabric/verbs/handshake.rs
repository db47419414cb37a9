//! How two endpoints tell each other their queue pairs: datagrams on one socket each, so that a
//! storm of first contacts costs no descriptors.
//!
//! A greeting states all that its sender knows, and is answered unless the sender is [`HandshakeStage::Open`].
//! Greetings may therefore be lost, repeated or cross, and whoever waits simply greets again. An endpoint that cannot
//! connect answers with the reason, so that the caller does not wait in vain.
//! Only the sockets of first workers are published. A further worker is answered where its greeting came from.

use std::io;
use std::net::{SocketAddr, UdpSocket};

use bytemuck::{Pod, Zeroable};

use super::queue_pair::PairAddress;
use crate::fabric::Address;

/// In place of a stage, this marks a refusal, whose reason follows the datagram's fields.
const REFUSAL: u64 = u64::MAX;
/// A longer reason is cut off, so that the datagram fits any link.
const LONGEST_REASON: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum HandshakeStage {
    /// Our queue pair exists.
    Created,
    /// It is joined to the other's, and can receive.
    Listening,
    /// Both queue pairs can receive, so we may send.
    Open,
}

impl HandshakeStage {
    /// Our stage once we have joined a PE that greeted us from stage `theirs`.
    pub(super) fn after(self, theirs: Self) -> Self {
        self.max(if theirs == Self::Created { Self::Listening } else { Self::Open })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct VerbsGreeting {
    pub from: Address,
    pub reply_to: SocketAddr,
    pub stage: HandshakeStage,
    pub pair_address: PairAddress,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Heard {
    Greeting(VerbsGreeting),
    Refusal { from: Address, reason: String },
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Datagram {
    token: u64,
    from: u32,
    to: u32,
    stage: u64,
    pair_address: PairAddress,
}

pub(super) struct Handshake {
    socket: UdpSocket,
    pub address: Address,
    n_pes: usize,
    token: u64,
}

impl Handshake {
    /// `socket` must not block.
    pub(super) fn new(socket: UdpSocket, address: Address, n_pes: usize, token: u64) -> Self {
        Self { socket, address, n_pes, token }
    }

    /// The 24-bit number of every connection's first packet. It differs between jobs, so that a late
    /// packet of an earlier job is out of sequence.
    pub(super) fn first_packet(&self) -> u32 {
        self.token as u32 & 0xff_ffff
    }

    pub(super) fn greet(
        &self,
        to: Address,
        address: SocketAddr,
        stage: HandshakeStage,
        pair_address: PairAddress,
    ) -> io::Result<()> {
        self.send(bytemuck::bytes_of(&self.datagram(to, stage as u64, pair_address)), address)
    }

    /// Answers a greeting that cannot lead to a connection.
    pub(super) fn refuse(&self, greeting: &VerbsGreeting, reason: &str) {
        let fields = self.datagram(greeting.from, REFUSAL, PairAddress::zeroed());
        let reason = &reason.as_bytes()[..reason.len().min(LONGEST_REASON)];
        // If this is lost, the caller greets again.
        let _ = self.send(&[bytemuck::bytes_of(&fields), reason].concat(), greeting.reply_to);
    }

    fn datagram(&self, to: Address, stage: u64, pair_address: PairAddress) -> Datagram {
        Datagram { token: self.token, from: self.address.to_bits(), to: to.to_bits(), stage, pair_address }
    }

    fn send(&self, datagram: &[u8], address: SocketAddr) -> io::Result<()> {
        match self.socket.send_to(datagram, address) {
            Ok(_) => Ok(()),
            // The same as a loss on the way.
            Err(cause)
                if matches!(cause.raw_os_error(), Some(libc::EAGAIN | libc::ENOBUFS | libc::EINTR)) =>
            {
                Ok(())
            }
            Err(cause) => {
                Err(io::Error::other(format!("cannot send connection data to UDP {address}: {cause}")))
            }
        }
    }

    /// `None` when nothing waits; `Some(None)` for a datagram that is not from this job.
    pub(super) fn receive(&self) -> Option<Option<Heard>> {
        let mut space = [0u8; size_of::<Datagram>() + LONGEST_REASON];
        let (bytes, sender) = self.socket.recv_from(&mut space).ok()?;
        Some(self.decode(&space[..bytes], sender))
    }

    fn decode(&self, bytes: &[u8], reply_to: SocketAddr) -> Option<Heard> {
        let (fields, reason) = bytes.split_at_checked(size_of::<Datagram>())?;
        let Datagram { token, from, to, stage, pair_address } = bytemuck::pod_read_unaligned(fields);
        let from = Address::from_bits(from);
        if token != self.token || to != self.address.to_bits() || from.pe() >= self.n_pes {
            return None;
        }
        if stage == REFUSAL {
            return Some(Heard::Refusal { from, reason: String::from_utf8_lossy(reason).into_owned() });
        }
        let stage = [HandshakeStage::Created, HandshakeStage::Listening, HandshakeStage::Open]
            .into_iter()
            .find(|known| *known as u64 == stage)?;
        reason.is_empty().then_some(Heard::Greeting(VerbsGreeting { from, reply_to, stage, pair_address }))
    }
}

#[cfg(test)]
#[allow(clippy::disallowed_methods)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn only_whole_greetings_of_this_job_for_this_pe_are_heard() {
        let [own, other] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
        own.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        let address = own.local_addr().unwrap();
        let listener = Handshake::new(own, Address::new(0, 0), 2, 7);
        let pair_address = bytemuck::cast([9u8; size_of::<PairAddress>()]);
        for (from, to, token) in [(1, 0, 8), (1, 1, 7), (2, 0, 7), (1, 0, 7)] {
            let (is_heard, from) = ((from, to, token) == (1, 0, 7), Address::new(from, 3));
            let sender = Handshake::new(other.try_clone().unwrap(), from, 2, token);
            sender.greet(Address::new(to, 0), address, HandshakeStage::Listening, pair_address).unwrap();
            let reply_to = other.local_addr().unwrap();
            let expected = is_heard.then_some(VerbsGreeting {
                from,
                reply_to,
                stage: HandshakeStage::Listening,
                pair_address,
            });
            assert_eq!(listener.receive(), Some(expected.map(Heard::Greeting)));
        }
        let whole = Datagram { token: 7, from: 1, to: 0, stage: 0, pair_address };
        let bytes = bytemuck::bytes_of(&whole);
        let unknown_stage = Datagram { stage: 3, ..whole };
        for bad in [&bytes[..bytes.len() - 1], &bytes.repeat(2), &[], bytemuck::bytes_of(&unknown_stage)] {
            other.send_to(bad, address).unwrap();
            assert_eq!(listener.receive(), Some(None));
        }
    }
}
