//! What arrives on a connection: cut into frames, checked and acted on.

use std::io;
use std::ptr;

use super::state::TcpEndpoint;
use crate::fabric::EventHandler;
use crate::fabric::tcp::connections::{Payload, TcpConnection};
use crate::fabric::tcp::frame::{self, Frame, HEADER_BYTES, PACKET_BYTES};
use crate::fabric::tcp::socket;
use crate::fabric::{Address, Event, Transfer};
use crate::memory;

/// How far a read reaches past the frame that is known to be coming. A bulk payload within it is copied twice.
const LOOKAHEAD: usize = 8 << 10;
const BUFFER_BYTES: usize = HEADER_BYTES + PACKET_BYTES + LOOKAHEAD;
const SPARE_BUFFERS: usize = 4;
/// Keeps a poll short, however fast the other PE sends.
const READS_IN_A_POLL: usize = 8;

fn malformed() -> io::Error {
    io::Error::other("it carried something that is malformed or out of bounds")
}

/// The length of the frame that starts `bytes`, as far as it is known and must be buffered.
#[inline]
fn buffered_length(bytes: &[u8]) -> usize {
    match bytes.first_chunk().copied().and_then(Frame::decode) {
        Some(Frame::Packet { bytes }) => HEADER_BYTES + bytes as usize,
        _ => HEADER_BYTES,
    }
}

impl TcpEndpoint {
    /// Returns whether anything had arrived. `index` need not be that of a connection.
    #[inline]
    pub(super) fn receive(&mut self, index: usize, events: &mut EventHandler<'_>) -> bool {
        let mut has_arrived = false;
        for _ in 0..READS_IN_A_POLL {
            let read = match self.connections.all.get(index) {
                Some(TcpConnection { payload: Some(payload), .. }) => {
                    self.read_payload(index, *payload, events)
                }
                Some(_) => self.read_frames(index, events),
                None => break,
            };
            let Ok((bytes, wanted)) = read.map_err(|cause| self.end(index, cause, events)) else { break };
            has_arrived |= bytes > 0;
            if bytes < wanted {
                break;
            }
        }
        has_arrived
    }

    /// Returns how many bytes were received and how many were asked for. Fewer than asked ends the poll.
    fn read_payload(
        &mut self,
        index: usize,
        payload: Payload,
        events: &mut EventHandler<'_>,
    ) -> io::Result<(usize, usize)> {
        // SAFETY: a payload lies in registered memory, or in the buffer of a read that has not ended.
        let bytes =
            unsafe { socket::receive(&self.connections.all[index].socket, payload.to, payload.left) }?;
        self.advance_payload(index, payload, bytes, events);
        // Unless a packet is to follow, the poll ends here, so that the payload's waiter is spared a system call.
        let is_followed = matches!(payload.frame, Frame::Write { is_followed: true, .. });
        Ok((bytes, payload.left + usize::from(!is_followed)))
    }

    /// Returns how many bytes were received and how many were asked for. Fewer than asked ends the poll.
    #[inline]
    fn read_frames(&mut self, index: usize, events: &mut EventHandler<'_>) -> io::Result<(usize, usize)> {
        let connection = &mut self.connections.all[index];
        let mut buffer = match connection.partial.is_empty() {
            true => self.spare_buffers.pop().unwrap_or_else(|| Vec::with_capacity(BUFFER_BYTES)),
            false => std::mem::take(&mut connection.partial),
        };
        let wanted = buffered_length(&buffer) + LOOKAHEAD - buffer.len();
        let room = buffer.spare_capacity_mut()[..wanted].as_mut_ptr().cast();
        // SAFETY: the room is the buffer's, and the call fills as much of it as it says.
        let bytes = unsafe {
            socket::receive(&connection.socket, room, wanted)
                .inspect(|bytes| buffer.set_len(buffer.len() + bytes))
        }
        .map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof if !buffer.is_empty() => io::Error::other("it ended within a frame"),
            _ => cause,
        })?;
        let used = self.take_frames(index, &buffer, events)?;
        buffer.drain(..used);
        if !buffer.is_empty() {
            self.connections.all[index].partial = buffer;
        } else if self.spare_buffers.len() < SPARE_BUFFERS {
            self.spare_buffers.push(buffer);
        }
        Ok((bytes, wanted))
    }

    /// Acts on the whole frames in `buffer`, and gives their length.
    #[inline]
    fn take_frames(
        &mut self,
        index: usize,
        buffer: &[u8],
        events: &mut EventHandler<'_>,
    ) -> io::Result<usize> {
        let mut rest = buffer;
        while let Some((&header, after)) = rest.split_first_chunk() {
            rest = match (Frame::decode(header).ok_or_else(malformed)?, self.connections.all[index].remote) {
                (Frame::Packet { bytes }, Some(_)) => {
                    let Some((packet, after)) = after.split_at_checked(bytes as usize) else { break };
                    events(Event::Packet(packet));
                    after
                }
                (Frame::Hello { from, proof }, None)
                    if proof == frame::proof(self.domain.token, self.address.pe())
                        && from.pe() < self.n_pes() =>
                {
                    self.welcome(index, from)?;
                    after
                }
                (frame, Some(remote)) => {
                    &after[self.take_transfer(index, remote, frame, after, events).ok_or_else(malformed)?..]
                }
                _ => return Err(malformed()),
            };
        }
        Ok(buffer.len() - rest.len())
    }

    /// Gives the length of the frame's payload within `after`; `None` if the frame is invalid.
    #[inline(never)]
    fn take_transfer(
        &mut self,
        index: usize,
        remote: Address,
        frame: Frame,
        after: &[u8],
        events: &mut EventHandler<'_>,
    ) -> Option<usize> {
        let registered = |address: u64, bytes: u32| {
            let range = self.registered.covering(address as usize, bytes as usize);
            range.map(|()| (ptr::with_exposed_provenance_mut::<u8>(address as usize), bytes as usize))
        };
        let awaited = |id: u16, is_read: bool| -> Option<Transfer> {
            let posted: &(Transfer, bool) = self.partners.get(remote)?.transfers.get(id.into())?;
            (posted.1 == is_read).then_some(posted.0)
        };
        let (to, left) = match frame {
            Frame::Hello { .. } | Frame::Packet { .. } => return None,
            Frame::Write { address, bytes, .. } => registered(address, bytes)?,
            Frame::Data { id } => awaited(id, true).map(|read| (read.local, read.bytes))?,
            Frame::Placed { id } => {
                awaited(id, false)?;
                self.finish(remote, id, events);
                return Some(0);
            }
            Frame::Immediate(immediate) => {
                events(Event::Arrived { immediate });
                return Some(0);
            }
            Frame::Read { id, address, bytes } => {
                let (start, bytes) = registered(address, bytes)?;
                let answering = self.connection_to(remote).ok()?;
                self.connections.lend(answering, Frame::Data { id }, (start, bytes), None);
                return Some(0);
            }
        };
        let bytes = left.min(after.len());
        // SAFETY: `to` is in registered memory, or the buffer of a read that has not ended.
        unsafe { memory::copy(to, after.as_ptr(), bytes) };
        self.advance_payload(index, Payload { to, left, frame }, bytes, events);
        Some(bytes)
    }

    /// Records that `bytes` more of a payload are in place, and completes its transfer after the last.
    fn advance_payload(
        &mut self,
        index: usize,
        payload: Payload,
        bytes: usize,
        events: &mut EventHandler<'_>,
    ) {
        let (connection, Payload { to, left, frame }) = (&mut self.connections.all[index], payload);
        connection.payload =
            (bytes < left).then(|| Payload { to: to.wrapping_add(bytes), left: left - bytes, frame });
        match (frame, connection.remote.filter(|_| bytes == left)) {
            (Frame::Data { id }, Some(remote)) => self.finish(remote, id, events),
            (Frame::Write { id, is_followed, .. }, Some(remote)) => match self.connection_to(remote) {
                Ok(answering) if is_followed => self.connections.send_later(answering, Frame::Placed { id }),
                Ok(answering) => self.connections.send(answering, Frame::Placed { id }, &[]),
                Err(_) => {}
            },
            _ => {}
        }
    }

    fn finish(&mut self, remote: Address, id: u16, events: &mut EventHandler<'_>) {
        let ended = self.partners.get_mut(remote).and_then(|partner| partner.transfers.try_remove(id.into()));
        if let Some((Transfer { work_id, .. }, _)) = ended {
            events(Event::Done { work_id });
            self.move_to_successor(remote);
        }
    }

    /// A connection has reached its end, or failed.
    #[cold]
    fn end(&mut self, index: usize, cause: io::Error, events: &mut EventHandler<'_>) {
        let connection = &mut self.connections.all[index];
        let Some(remote) = connection.remote else { return self.dismiss(index) };
        let cause = connection.send_failure.take().unwrap_or(cause);
        let is_idle = connection.payload.is_none();
        let is_ours = connection.is_retiring
            || self
                .partners
                .get(remote)
                .is_some_and(|partner| partner.connection == Ok(index) || partner.successor == Some(index));
        if cause.kind() == io::ErrorKind::UnexpectedEof && !is_ours && is_idle {
            // The other PE has given up its own connection for ours.
            self.connections.close(index);
        } else {
            self.lose(remote, socket::explain(cause), events);
        }
    }
}
