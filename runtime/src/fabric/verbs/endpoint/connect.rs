//! Makes connections, for this endpoint's posts and for other endpoints' greetings.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::state::VerbsEndpoint;
use crate::base::error::Result;
use crate::fabric::verbs::connection::VerbsConnection;
use crate::fabric::verbs::handshake::{Heard, VerbsGreeting};
use crate::fabric::verbs::hardware::{Hardware, explain_lack_of_queue_pair};
use crate::fabric::verbs::queue_pair::QueuePair;
use crate::fabric::verbs::send_queue::SendQueue;
use crate::fabric::{Address, Posted};

/// Looking for greetings is a system call, so a busy poll does it only this often.
const GREETING_INTERVAL: Duration = Duration::from_micros(100);
/// Keeps a poll short, however many datagrams arrive.
const GREETINGS_PER_LOOK: usize = 64;

impl VerbsEndpoint {
    /// Makes the queue pair for `remote` if there is none. It is an error if there is one that has failed.
    fn prepare(&mut self, remote: Address, socket: SocketAddr) -> Result<()> {
        if let Some(connection) = self.connections.get_mut(remote) {
            return connection.failure().cloned().map_or(Ok(()), Err);
        }
        let Hardware { buffers, queues, inline_bytes, sizes, .. } = &self.hardware;
        // SAFETY: the connections are dropped before the hardware.
        let pair = unsafe { QueuePair::new(&buffers.adapter, queues, sizes.depth, *inline_bytes) };
        let pair = pair.map_err(|cause| {
            let cause = explain_lack_of_queue_pair(self.hardware.port(), *sizes, cause);
            self.error(format_args!("the connection to PE {} failed: {cause}", remote.pe()))
        })?;
        let queue = SendQueue::new(sizes.depth, buffers.sink);
        self.connections.insert(remote, VerbsConnection::new(remote, socket, pair, queue));
        Ok(())
    }

    /// Takes the connection to `remote` one step further, and tells a post what to do meanwhile.
    #[cold]
    pub(super) fn connect(&mut self, remote: Address) -> Posted {
        // A further worker always connects first, so a new connection here is to a first worker.
        if let Err(cause) = self.prepare(remote, self.domain.directory.socket(remote.pe())) {
            return Posted::Failed(cause);
        }
        let connection = self.connections.get_mut(remote).expect("it is prepared");
        if let Err(cause) = connection.call(&self.handshake, self.hardware.port()) {
            return Posted::Failed(self.fail(remote, cause));
        }
        self.calling = true;
        Posted::Busy
    }

    #[cold]
    pub(super) fn answer_greetings(&mut self) {
        for _ in 0..GREETINGS_PER_LOOK {
            match self.handshake.receive() {
                Some(Some(Heard::Greeting(greeting))) => {
                    if let Err(cause) = self.answer(greeting) {
                        self.handshake.refuse(&greeting, &cause.to_string());
                    }
                }
                Some(Some(Heard::Refusal { from, reason })) => {
                    if self.connections.get_mut(from).is_some_and(|connection| connection.failure().is_none())
                    {
                        self.fail(from, format_args!("that PE refused it ({reason})"));
                    }
                }
                Some(None) => {}
                None => break,
            }
        }
        self.next_look = Instant::now() + GREETING_INTERVAL;
    }

    fn answer(&mut self, greeting: VerbsGreeting) -> Result<()> {
        let remote = greeting.from;
        self.prepare(remote, greeting.reply_to)?;
        let connection = self.connections.get_mut(remote).expect("it is prepared");
        connection
            .hear(greeting, &self.handshake, self.hardware.port())
            .map_err(|cause| self.fail(remote, cause))
    }
}
