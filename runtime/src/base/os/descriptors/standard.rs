//! Keeps new descriptors off the numbers of closed standard streams.
//!
//! Moving a descriptor after it is open would leave a moment in which another thread's output reaches it. Instead, a
//! placeholder occupies each free standard number while descriptors are opened. A placeholder is an `O_PATH`
//! descriptor, on which reads and writes fail with `EBADF`, exactly as on a closed one. It is removed afterwards,
//! because a program that has closed a stream may count on its next `open` to return that number.

use std::fs::File;
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd, RawFd};
use std::os::unix::net::{UnixListener, UnixStream};

use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags};
use rustix::io::{Result, fcntl_dupfd_cloexec};

/// The lowest number that belongs to no standard stream.
pub(super) const FIRST_ORDINARY: RawFd = 3;

struct Placeholders {
    /// The calls of [`guarded`], in all threads, that rely on the placeholders.
    users: usize,
    descriptors: Vec<OwnedFd>,
}

static PLACEHOLDERS: Mutex<Placeholders> = Mutex::new(Placeholders { users: 0, descriptors: Vec::new() });

/// Runs `work` while the numbers 0, 1 and 2 are all taken.
#[inline]
pub(crate) fn guarded<T>(work: impl FnOnce() -> T) -> T {
    guarded_if(is_any_closed(), work)
}

/// The same for a caller that has asked [`is_any_closed`] itself.
#[inline]
pub(crate) fn guarded_if<T>(is_any_closed: bool, work: impl FnOnce() -> T) -> T {
    let _guard = is_any_closed.then(PlaceholderGuard::new);
    work()
}

/// Whether a standard stream is closed. A placeholder counts as closed too, so a thread never relies on one that another
/// thread may remove. One `poll` could tell the same, but takes longer than these three calls.
pub(crate) fn is_any_closed() -> bool {
    (0..FIRST_ORDINARY).any(|stream| {
        // SAFETY: this command only reads flags, and fails on a number that is not open.
        let flags = unsafe { libc::fcntl(stream, libc::F_GETFL) };
        flags < 0 || flags & libc::O_PATH != 0
    })
}

struct PlaceholderGuard;

impl PlaceholderGuard {
    #[cold]
    fn new() -> Self {
        let mut placeholders = PLACEHOLDERS.lock();
        placeholders.users += 1;
        #[allow(clippy::disallowed_methods)]
        let open = || rustix::fs::open(c"/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok();
        let standard = std::iter::from_fn(open).take_while(|new| new.as_raw_fd() < FIRST_ORDINARY);
        placeholders.descriptors.extend(standard);
        Self
    }
}

impl Drop for PlaceholderGuard {
    fn drop(&mut self) {
        let mut placeholders = PLACEHOLDERS.lock();
        placeholders.users -= 1;
        if placeholders.users > 0 {
            return;
        }
        for descriptor in std::mem::take(&mut placeholders.descriptors) {
            // Another thread may have put a file of its own on this number, with `dup2` or `freopen`.
            if !rustix::fs::fcntl_getfl(&descriptor).is_ok_and(|flags| flags.contains(OFlags::PATH)) {
                let _ = descriptor.into_raw_fd();
            }
        }
    }
}

/// What a call has just opened. It can still have a standard number if the program closed that stream during the call.
pub(crate) trait Relocate: Sized {
    /// Moves each descriptor that has a standard number to an ordinary one.
    fn relocate(self) -> Result<Self>;
}

impl Relocate for OwnedFd {
    fn relocate(self) -> Result<Self> {
        if self.as_raw_fd() < FIRST_ORDINARY { fcntl_dupfd_cloexec(&self, FIRST_ORDINARY) } else { Ok(self) }
    }
}

impl<T: Relocate> Relocate for (T, T) {
    fn relocate(self) -> Result<Self> {
        Ok((self.0.relocate()?, self.1.relocate()?))
    }
}

macro_rules! relocate_as_descriptor {
    ($($owner:ty),*) => {$(
        impl Relocate for $owner {
            fn relocate(self) -> Result<Self> {
                OwnedFd::from(self).relocate().map(Self::from)
            }
        }
    )*};
}
relocate_as_descriptor!(File, TcpListener, TcpStream, UdpSocket, UnixListener, UnixStream);
