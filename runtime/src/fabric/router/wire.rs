//! What travels on a link: a header, and then a body that depends on the header's kind.

use bytemuck::{Pod, Zeroable};

pub const HEADER_BYTES: usize = size_of::<Header>();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The body is a packet for the receiver, from [`Header::pe`].
    Deliver,
    /// The body is a packet for [`Header::pe`].
    Relay,
    /// The body is a list of [`Credit`]s, which may be empty.
    Credit,
    /// The sender has lost its link to [`Header::pe`]. The body says how.
    Lost,
    /// To a parent: no PE of the sender's subtree needs relays any more.
    Finished,
    /// To a child: no PE of the job does.
    Released,
    /// The sender doubts that the receiver is running. Any message is an answer.
    Probe,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    mark: u64,
    /// The PE at the sending end of the link.
    pub from: u32,
    kind: u32,
    pub pe: u32,
    /// Returns the credit of [`Kind::Deliver`] messages that the sender has received.
    pub delivered: u32,
}

/// Returns the credit of [`Kind::Relay`] messages that have left the relay.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Credit {
    pub target: u32,
    pub bytes: u32,
}

/// Shows that a message is of this job. Packets begin with the token itself, and back ends use its complement.
fn mark(token: u64) -> u64 {
    token ^ u64::from_le_bytes(*b"relaying")
}

impl Header {
    pub fn new(token: u64, from: usize, kind: Kind, pe: usize, delivered: usize) -> Self {
        Self {
            mark: mark(token),
            from: from as u32,
            kind: kind as u32,
            pe: pe as u32,
            delivered: delivered as u32,
        }
    }

    /// The header and the body of a message; `None` if it is a stranger's.
    #[inline]
    pub fn read(token: u64, message: &[u8]) -> Option<(Self, &[u8])> {
        let (header, body) = message.split_at_checked(HEADER_BYTES)?;
        Some((bytemuck::pod_read_unaligned::<Self>(header), body))
            .filter(|(header, _)| header.mark == mark(token))
    }

    pub fn kind(&self) -> Option<Kind> {
        [Kind::Deliver, Kind::Relay, Kind::Credit, Kind::Lost, Kind::Finished, Kind::Released, Kind::Probe]
            .get(self.kind as usize)
            .copied()
    }
}

/// The entries in the body of a [`Kind::Credit`]; `None` if one is cut short.
pub fn credits(body: &[u8]) -> Option<impl Iterator<Item = Credit>> {
    let entries = body.chunks_exact(size_of::<Credit>());
    entries.remainder().is_empty().then(|| entries.map(bytemuck::pod_read_unaligned))
}
