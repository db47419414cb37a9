//! Accepts connections, and keeps strangers from using up the descriptors that the job needs.

use std::io;

use super::state::TcpEndpoint;
use crate::base::os::descriptors;
use crate::fabric::EventHandler;
use crate::fabric::strangers::HEADROOM;
use crate::fabric::tcp::socket;

/// Keeps a poll short, however many are calling.
const ACCEPTS_IN_A_POLL: usize = 64;
/// The unidentified callers that are kept, beyond one for each worker of the job.
const MOST_STRANGERS: usize = 64;

impl TcpEndpoint {
    /// Accepts waiting connections. The kernel has reported at least one.
    #[cold]
    pub(super) fn accept(&mut self, events: &mut EventHandler<'_>) -> io::Result<()> {
        for turn in 0..ACCEPTS_IN_A_POLL {
            if self.connections.all.len() >= self.reserved_descriptors {
                // Further workers are connecting, and start-up made no room for them.
                descriptors::make_room(self.reserved_descriptors + HEADROOM);
                self.reserved_descriptors *= 2;
            }
            if !self.make_room(HEADROOM) {
                // The caller stays in the listener's queue until the strangers identify themselves or turn idle.
                break;
            }
            let Some(listener) = &self.listener else { break };
            let socket = match socket::accept(listener) {
                Ok(Some(socket)) => socket,
                Err(cause) if turn == 0 => return Err(cause),
                // With no descriptor left, `accept` fails even if nobody is calling. The next poll finds out.
                Ok(None) | Err(_) => break,
            };
            let index = self.connections.add(socket, None)?;
            self.strangers.push_back(index);
            self.receive(index, events);
            if self.strangers.len()
                > self.n_pes() * (1 + usize::from(self.domain.affordable_workers)) + MOST_STRANGERS
            {
                self.dismiss(self.strangers[0]);
            }
        }
        Ok(())
    }
}
