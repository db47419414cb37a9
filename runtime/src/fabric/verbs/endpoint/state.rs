//! What an endpoint holds, and how it records failures.

use std::fmt::Display;
use std::net::UdpSocket;
use std::sync::Arc;
use std::time::Instant;

use tally_rdma_core_sys::ibv_wc;

use crate::base::error::{Error, ErrorKind};
use crate::fabric::verbs::adapter::Adapter;
use crate::fabric::verbs::connections::Connections;
use crate::fabric::verbs::directory::Directory;
use crate::fabric::verbs::handshake::Handshake;
use crate::fabric::verbs::hardware::Hardware;
use crate::fabric::verbs::send_queue::Retired;
use crate::fabric::{Address, Limits};

/// What a PE's endpoints have in common.
#[derive(Clone)]
pub(in crate::fabric::verbs) struct VerbsDomain {
    pub adapter: Arc<Adapter>,
    pub pe: usize,
    pub token: u64,
    pub directory: Arc<Directory>,
    pub limits: Limits,
    pub affordable_workers: u8,
}

pub(in crate::fabric::verbs) struct VerbsEndpoint {
    /// Declared first, so that no queue pair outlives what it uses.
    pub(super) connections: Connections,
    pub(super) hardware: Hardware,
    pub(super) handshake: Handshake,
    pub(super) domain: VerbsDomain,
    /// How many signalled requests are in flight, over all connections.
    pub(super) signalled: usize,
    pub(super) next_look: Instant,
    /// Whether a post has met an unfinished connection since the last attempt to sleep.
    pub(super) calling: bool,
    /// The job is ending, so every post asks for a completion.
    pub(super) is_closing: bool,
    /// A completion that `prepare_sleep` found.
    pub(super) early: Option<ibv_wc>,
    /// Failures to report: the remote endpoint, the work ID and the cause.
    pub(super) failures: Vec<(Option<Address>, Option<u32>, Error)>,
}

// SAFETY: the pointers inside are to libibverbs objects and to bytes that callers have lent, neither
// of which is tied to a thread.
unsafe impl Send for VerbsEndpoint {}

impl VerbsEndpoint {
    pub(in crate::fabric::verbs) fn new(
        domain: VerbsDomain,
        worker: usize,
        hardware: Hardware,
        socket: UdpSocket,
    ) -> Self {
        let n_pes = domain.directory.n_pes();
        Self {
            connections: Connections::new(n_pes),
            hardware,
            handshake: Handshake::new(socket, Address::new(domain.pe, worker), n_pes, domain.token),
            domain,
            signalled: 0,
            next_look: Instant::now(),
            calling: false,
            is_closing: false,
            early: None,
            failures: Vec::new(),
        }
    }

    pub(super) fn error(&self, cause: impl Display) -> Error {
        Error::new(ErrorKind::Fabric, format_args!("verbs {}: {cause}", self.hardware.port().name()))
    }

    /// Ends the connection to `remote`; the next poll reports that, and each of its transfers.
    #[cold]
    pub(super) fn fail(&mut self, remote: Address, cause: impl Display) -> Error {
        let cause = self.error(format_args!("the connection to PE {} failed: {cause}", remote.pe()));
        let connection = self.connections.get_mut(remote).expect("only a connection fails");
        connection.fail(cause.clone());
        self.signalled -= connection.queue.signalled();
        connection.queue.abandon(|retired| match retired {
            Retired::Bytes(local) => self.hardware.buffers.release(local, false, &mut connection.slots),
            Retired::WorkId(work_id) => self.failures.push((Some(remote), Some(work_id), cause.clone())),
        });
        self.failures.push((Some(remote), None, cause.clone()));
        cause
    }

    #[cold]
    pub(super) fn fail_adapter(&mut self, cause: impl Display) {
        self.failures.push((None, None, self.error(cause)));
    }
}
