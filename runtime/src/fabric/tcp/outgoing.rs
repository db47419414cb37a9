//! The bytes that a connection has yet to send, in order.

use std::collections::VecDeque;
use std::io;
use std::os::fd::OwnedFd;

use libc::iovec;

use super::pipe::{Pipe, SparePipe};
use super::socket;

/// How many pieces go to the kernel in one call.
const GATHERED: usize = 32;
/// From this size on, handing pages over costs less than copying them.
const PIPED_FROM: usize = 32 << 10;

enum Piece {
    Copied(Vec<u8>),
    /// The caller's buffer or registered memory, valid until the other PE has answered or the connection has failed.
    Lent(iovec),
}

impl Piece {
    fn span(&self) -> iovec {
        match self {
            Self::Copied(bytes) => span(bytes),
            Self::Lent(span) => *span,
        }
    }

    fn is_bulk(&self) -> bool {
        matches!(self, Self::Lent(span) if span.iov_len >= PIPED_FROM)
    }
}

#[inline]
pub(super) fn span(bytes: &[u8]) -> iovec {
    iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() }
}

#[derive(Default)]
pub(super) struct Outgoing {
    /// Holds bytes that must be sent before any of the pieces.
    pipe: Option<Pipe>,
    pieces: VecDeque<Piece>,
    /// How much of the first piece has gone.
    sent: usize,
    /// The size of the copied pieces.
    pub copied_bytes: usize,
}

impl Outgoing {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.pieces.is_empty() && self.pipe.is_none()
    }

    pub(super) fn copy(&mut self, bytes: &[u8]) {
        self.copied_bytes += bytes.len();
        match self.pieces.back_mut() {
            _ if bytes.is_empty() => {}
            Some(Piece::Copied(last)) => last.extend_from_slice(bytes),
            _ => self.pieces.push_back(Piece::Copied(bytes.to_vec())),
        }
    }

    pub(super) fn lend(&mut self, start: *const u8, bytes: usize) {
        self.pieces.push_back(Piece::Lent(iovec { iov_base: start.cast_mut().cast(), iov_len: bytes }));
    }

    /// Sends as much as the socket takes.
    pub(super) fn flush(&mut self, socket: &OwnedFd, spare: &mut SparePipe) -> io::Result<()> {
        loop {
            if let Some(pipe) = &mut self.pipe {
                if !pipe.drain(socket, !self.pieces.is_empty())? {
                    return Ok(());
                }
                *spare = self.pipe.take().map_or(SparePipe::Unmade, SparePipe::Ready);
            }
            let Some(first) = self.pieces.front() else { return Ok(()) };
            let iovec { iov_base, iov_len } = first.span();
            let rest =
                iovec { iov_base: iov_base.wrapping_byte_add(self.sent), iov_len: iov_len - self.sent };
            if first.is_bulk()
                && let Some((pipe, bytes)) = spare.fill(rest)
            {
                self.pipe = Some(pipe);
                self.advance(bytes);
            } else if !self.send_gathered(socket, rest)? {
                return Ok(());
            }
        }
    }

    /// Sends the `rest` of the first piece, and the small ones after it. Returns whether all of them went.
    fn send_gathered(&mut self, socket: &OwnedFd, rest: iovec) -> io::Result<bool> {
        let (mut spans, mut count) = ([rest; GATHERED], 1);
        for piece in self.pieces.iter().take(GATHERED).skip(1).take_while(|piece| !piece.is_bulk()) {
            (spans[count], count) = (piece.span(), count + 1);
        }
        let taken = socket::send(socket, &spans[..count], count < self.pieces.len())?;
        self.advance(taken);
        Ok(taken == spans[..count].iter().map(|span| span.iov_len).sum::<usize>())
    }

    /// Discards the queue, after which nothing refers to lent memory.
    pub(super) fn abandon(&mut self, spare: &mut SparePipe) {
        if std::mem::take(self).pipe.is_some() {
            *spare = SparePipe::Unmade;
        }
    }

    fn advance(&mut self, bytes: usize) {
        self.sent += bytes;
        while let Some(piece) = self.pieces.pop_front_if(|piece| piece.span().iov_len <= self.sent) {
            self.sent -= piece.span().iov_len;
            if let Piece::Copied(bytes) = piece {
                self.copied_bytes -= bytes.len();
            }
        }
    }
}
