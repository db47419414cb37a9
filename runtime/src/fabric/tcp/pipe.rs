//! Sending without a copy: the pages of a bulk transfer pass through a pipe to the socket.

use std::io;
use std::os::fd::OwnedFd;

use libc::iovec;
use rustix::io::Errno;
use rustix::pipe::{self, IoSliceRaw, PipeFlags, SpliceFlags};

use crate::base::os::{descriptors, signals};

/// Larger pipes gain little, and count against a limit for all of the user's processes: pipe(7).
const CAPACITY: usize = 256 << 10;

pub(super) struct Pipe {
    outlet: OwnedFd,
    inlet: OwnedFd,
    held: usize,
}

impl Pipe {
    fn new() -> io::Result<Self> {
        let (outlet, inlet) = descriptors::open!(pipe::pipe_with(PipeFlags::CLOEXEC | PipeFlags::NONBLOCK))?;
        pipe::fcntl_setpipe_size(&inlet, CAPACITY)?;
        Ok(Self { outlet, inlet, held: 0 })
    }

    /// Passes on what the socket takes, and says whether that was all.
    pub(super) fn drain(&mut self, socket: &OwnedFd, more_follows: bool) -> io::Result<bool> {
        let mut flags = SpliceFlags::NONBLOCK;
        flags.set(SpliceFlags::MORE, more_follows);
        let mut outcome = Ok(false);
        signals::without_sigpipe(|| {
            match pipe::splice(&self.outlet, None, socket, None, self.held, flags) {
                Ok(bytes) => self.held -= bytes,
                Err(Errno::AGAIN | Errno::INTR) => {}
                Err(cause) => outcome = Err(cause.into()),
            }
            self.held > 0
        });
        outcome.map(|_| self.held == 0)
    }
}

/// An endpoint's one pipe, which a connection keeps for as long as its bytes are in it.
#[derive(Default)]
pub(super) enum SparePipe {
    #[default]
    Unmade,
    Ready(Pipe),
    Taken,
    /// The system allows no such pipe, as in some containers.
    Refused,
}

impl SparePipe {
    /// The pipe, holding the start of `span`, and the length of that. `None` if the bytes must be copied.
    ///
    /// The kernel reads the pages until the other side has received them.
    pub(super) fn fill(&mut self, span: iovec) -> Option<(Pipe, usize)> {
        if matches!(self, Self::Unmade) {
            *self = Pipe::new().map_or(Self::Refused, Self::Ready);
        }
        let Self::Ready(ready) = self else { return None };
        // SAFETY: a raw slice is an `iovec`. On a pipe's inlet the call only reads, and checks the addresses.
        let filled = unsafe {
            pipe::vmsplice(
                &ready.inlet,
                &[std::mem::transmute::<iovec, IoSliceRaw<'_>>(span)],
                SpliceFlags::NONBLOCK,
            )
        };
        match filled {
            Ok(bytes) => {
                let Self::Ready(pipe) = std::mem::replace(self, Self::Taken) else { unreachable!() };
                return Some((Pipe { held: bytes, ..pipe }, bytes));
            }
            // Some mappings, such as a device's, can be copied but never pinned.
            Err(Errno::FAULT | Errno::INTR | Errno::NOMEM) => {}
            Err(_) => *self = Self::Refused,
        }
        None
    }
}
