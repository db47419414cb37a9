//! How a node's hub accepts the other PEs of the node, and nobody else.

use std::io::{self, ErrorKind};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::net::RecvFlags;

use super::error::launch_error;
use super::launcher::Launcher;
use super::socket::{NodeSocket, is_same_user, meeting_error};
use crate::base::error::Result;
use crate::base::os::descriptors;
use crate::base::os::sleep::poll;

/// How long a PE may take between connecting and greeting. It matters only when descriptors have run out.
const GRACE: Duration = Duration::from_secs(1);

/// The first message of a PE to its hub.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct HubGreeting {
    pub password: [u64; 2],
    pub pe: u64,
}

/// Accepts callers until the launcher's fence completes. Each PE enters the fence only after it has greeted its hub.
pub(super) fn admit(
    launcher: &dyn Launcher,
    listener: UnixListener,
    password: [u64; 2],
) -> Result<Vec<NodeSocket>> {
    descriptors::make_room(launcher.n_pes());
    listener.set_nonblocking(true).map_err(meeting_error)?;
    let fence = launcher.enter_fence()?;
    let mut callers = Callers { password, admitted: Vec::new(), silent: Vec::new() };
    let mut all_have_called = false;
    while !all_have_called {
        let mut events = [PollFd::new(&fence, PollFlags::IN), PollFd::new(&listener, PollFlags::IN)];
        poll(&mut events, None);
        all_have_called = !events[0].revents().is_empty();
        callers.accept_all(&listener).map_err(|cause| {
            if !descriptors::is_exhaustion(&cause) {
                return meeting_error(cause);
            }
            launch_error(descriptors::describe_shortage(format_args!(
                "one for each PE of this node, of which there may be {}",
                launcher.n_pes()
            )))
        })?;
    }
    launcher.leave_fence()?;
    callers.read_greetings();
    callers.admitted.sort_unstable_by_key(|socket| socket.pe);
    Ok(callers.admitted)
}

struct Callers {
    password: [u64; 2],
    admitted: Vec<NodeSocket>,
    /// Callers whose greeting has not been read, each with the time at which it was accepted.
    silent: Vec<(Instant, UnixStream)>,
}

impl Callers {
    fn accept_all(&mut self, listener: &UnixListener) -> io::Result<()> {
        loop {
            match descriptors::open!(listener.accept().map(|(stream, _)| stream)) {
                Ok(stream) if is_same_user(&stream) => self.silent.push((Instant::now(), stream)),
                Ok(_) => {}
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => return Ok(()),
                Err(cause) if descriptors::is_exhaustion(&cause) && !self.silent.is_empty() => {
                    std::thread::sleep(Duration::from_millis(1));
                    self.read_greetings();
                    self.silent.retain(|(accepted, _)| accepted.elapsed() < GRACE);
                }
                Err(cause) => return Err(cause),
            }
        }
    }

    /// Admits the callers that have sent the password, and drops those that have sent anything else.
    fn read_greetings(&mut self) {
        for (accepted, stream) in std::mem::take(&mut self.silent) {
            let mut greeting = HubGreeting::zeroed();
            match rustix::net::recv(&stream, bytemuck::bytes_of_mut(&mut greeting), RecvFlags::DONTWAIT) {
                Ok((length, _))
                    if length == size_of::<HubGreeting>() && greeting.password == self.password =>
                {
                    self.admitted.push(NodeSocket { pe: greeting.pe as usize, stream });
                }
                Err(Errno::AGAIN) => self.silent.push((accepted, stream)),
                _ => {}
            }
        }
    }
}
