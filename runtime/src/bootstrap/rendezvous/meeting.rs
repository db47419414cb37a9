//! Where the processes of a job without a launcher meet, and which PE this one is.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::atomic::{AtomicU64, Ordering};

use super::unique_id::{Secret, UniqueId, listen};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;
use crate::base::settings::{Environment, Settings};
use crate::bootstrap::error::launch_error;

/// torchrun's own store has `MASTER_PORT`. If the kernel chose that, it gives ports of the other parity to connections.
const PORT_DISTANCE: u16 = 2;

/// How many jobs this process has joined under torchrun. It is part of the secret, which keeps a PE that starts its next
/// job early out of the one that PE 0 is ending.
static TORCHRUN_JOBS: AtomicU64 = AtomicU64::new(0);

pub struct Meeting {
    pub(super) pe: usize,
    pub(super) n_pes: usize,
    place: Place,
}

enum Place {
    Id(UniqueId),
    /// `run` is a hash of what tells this run of torchrun from others.
    Torchrun {
        host: String,
        port: String,
        run: u64,
        is_one_host: bool,
    },
}

/// What a PE needs to take part.
pub(super) struct Venue {
    pub address: SocketAddr,
    pub secret: Secret,
    /// Only PE 0 has one.
    pub listener: Option<TcpListener>,
    /// PE 0 may not be listening for this job yet.
    pub may_open_later: bool,
}

impl Meeting {
    pub(crate) fn by_id(id: UniqueId, pe: usize, n_pes: usize) -> Self {
        Self { pe, n_pes, place: Place::Id(id) }
    }

    /// Recognises the variables of torchrun, which other tools for PyTorch set too.
    pub(in crate::bootstrap) fn of_torchrun(environment: &Environment) -> Option<Self> {
        let (pe, n_pes) =
            (environment.number("RANK")?, environment.number("WORLD_SIZE").filter(|&size| size > 1)?);
        let (host, port) = (environment.text("MASTER_ADDR")?, environment.text("MASTER_PORT")?);
        let mut run = DefaultHasher::new();
        (&port, ["TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT"].map(|name| environment.text(name)))
            .hash(&mut run);
        let is_one_host = environment.number("LOCAL_WORLD_SIZE") == Some(n_pes);
        Some(Self { pe, n_pes, place: Place::Torchrun { host, port, run: run.finish(), is_one_host } })
    }

    /// Call this once all PEs have joined. Failed attempts do not count, since the PEs may make different numbers of them.
    pub(super) fn note_success(&self) {
        TORCHRUN_JOBS.fetch_add(matches!(self.place, Place::Torchrun { .. }).into(), Ordering::Relaxed);
    }

    pub(super) fn open(&self, settings: &Settings) -> Result<Venue> {
        let (pe, n_pes) = (self.pe, self.n_pes);
        let invalid = |cause: String| Error::new(ErrorKind::InvalidArgument, cause);
        if pe >= n_pes || n_pes > i32::MAX as usize {
            return Err(invalid(format!(
                "PE {} of {} is out of range; number the PEs from 0",
                pe as isize, n_pes as isize
            )));
        }
        match &self.place {
            Place::Id(id) if pe != 0 && id.was_made_here() => {
                Err(invalid(format!("this process has made the ID, so it must be PE 0 and not PE {pe}")))
            }
            Place::Id(id) => {
                let unknown = || {
                    invalid("PE 0 must be the process that made the ID, and an ID serves for one job".into())
                };
                // Any other PE closes the copy that it may have from a fork.
                let inherited = id.take_listener();
                let listener = (pe == 0).then(|| inherited.ok_or_else(unknown)).transpose()?;
                Ok(Venue { address: id.address, secret: id.secret, listener, may_open_later: false })
            }
            Place::Torchrun { host, port, run, is_one_host } => {
                let secret = bytemuck::cast([*run, TORCHRUN_JOBS.load(Ordering::Relaxed)]);
                let address = master_address(if *is_one_host { "127.0.0.1" } else { host }, port, settings)?;
                let listener = (pe == 0).then(|| listen_for_torchrun(address, *is_one_host)).transpose()?;
                Ok(Venue { address, secret, listener, may_open_later: true })
            }
        }
    }
}

fn master_address(host: &str, port: &str, settings: &Settings) -> Result<SocketAddr> {
    let beside_store = port.trim().parse::<u16>().ok().and_then(|port| port.checked_add(PORT_DISTANCE));
    let port = settings.rendezvous_port.or(beside_store).ok_or_else(|| {
        launch_error(format_args!(
            "MASTER_PORT={port:?} leaves no port for Tally; give one in TALLY_RENDEZVOUS_PORT"
        ))
    })?;
    #[allow(clippy::disallowed_methods)]
    let found = descriptors::guarded(|| (host, port).to_socket_addrs()).map(Iterator::min);
    found.ok().flatten().ok_or_else(|| {
        launch_error(format_args!("MASTER_ADDR={host:?} has no address; name the host of rank 0"))
    })
}

/// The host's name may stand for another of its addresses here than elsewhere, so it listens on all.
fn listen_for_torchrun(address: SocketAddr, is_one_host: bool) -> Result<TcpListener> {
    let any: IpAddr =
        if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    listen(if is_one_host { address } else { (any, address.port()).into() }).map_err(|cause| {
        let port = address.port();
        launch_error(format_args!(
            "cannot listen on port {port}: {cause}; give every PE a free one in TALLY_RENDEZVOUS_PORT"
        ))
    })
}
