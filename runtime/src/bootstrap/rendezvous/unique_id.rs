//! The bytes that tell a job's processes where PE 0 listens, and that admit them.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use parking_lot::Mutex;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::{descriptors, ip};
use crate::bootstrap::error::launch_error;
use crate::bootstrap::node::random;

pub(super) type Secret = [u8; 16];

/// Marks the bytes as an ID, and gives the version of the protocol.
const MAGIC: [u8; 8] = *b"tallyid1";

/// The sockets of the IDs that have not been used, each with the process that made it. A forked child inherits them.
static LISTENERS: Mutex<BTreeMap<Secret, (TcpListener, u32)>> = Mutex::new(BTreeMap::new());

/// Names a job that starts without a launcher. One process makes it, and sends its bytes to the others by any means.
///
/// It holds the job's secret: whoever has it can join the job while that is starting. It serves for one job.
///
/// ```
/// let id = tally::UniqueId::new()?;
/// let copy = tally::UniqueId::from_bytes(&id.to_bytes())?;
/// tally::init_with_id(&copy, 0, 1)?.finalize();
/// # Ok::<(), tally::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct UniqueId {
    pub(super) address: SocketAddr,
    pub(super) secret: Secret,
}

impl UniqueId {
    /// The length of an ID as bytes.
    pub const BYTES: usize = 128;

    /// Makes an ID. This process must become PE 0 of its job.
    ///
    /// # Errors
    /// If it cannot listen on the host's address, or on that of the interface which `FI_TCP_IFACE` names.
    pub fn new() -> Result<Self> {
        let own = match std::env::var("FI_TCP_IFACE").ok().filter(|name| !name.is_empty()) {
            Some(name) => {
                let addresses = ip::addresses().into_iter().filter(|(interface, _)| *interface == name);
                let missing = || {
                    launch_error(format_args!(
                        "FI_TCP_IFACE={name:?} is no running interface with an address"
                    ))
                };
                addresses.map(|(_, address)| address).min().ok_or_else(missing)?
            }
            None => ip::host_address().unwrap_or(Ipv4Addr::LOCALHOST.into()),
        };
        let listening = listen((own, 0).into()).and_then(|listener| Ok((listener.local_addr()?, listener)));
        let (address, listener) = listening.map_err(|cause| {
            launch_error(format_args!(
                "cannot listen on {own}: {cause}; name another interface in FI_TCP_IFACE"
            ))
        })?;
        let secret = random()?;
        LISTENERS.lock().insert(secret, (listener, std::process::id()));
        Ok(Self { address, secret })
    }

    /// Makes an ID on PE 0, and passes it to all with the caller's all-gather. `all_gather` gets this process's bytes, and
    /// returns those of all processes, one after another in the order of their PEs.
    pub fn from_all_gather(pe: usize, all_gather: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<Self> {
        // Even after a failure PE 0 takes part, so that the others do not wait for it.
        let own = (pe == 0).then(Self::new).transpose();
        let all = all_gather(&own.clone().ok().flatten().map_or([0; _], Self::to_bytes))?;
        own?;
        Self::from_bytes(all.get(..Self::BYTES).unwrap_or_default()).map_err(|_| {
            launch_error("the all-gather has brought no ID from PE 0; either that has failed, or its part did not come first")
        })
    }

    /// The ID, for sending to the other processes.
    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let mut bytes = [0; _];
        postcard::to_slice(&(MAGIC, self.address, self.secret), &mut bytes).expect("an ID has room");
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    ///
    /// # Errors
    /// If the bytes are no ID.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        match postcard::from_bytes(bytes) {
            Ok((MAGIC, address, secret)) if bytes.len() == Self::BYTES => Ok(Self { address, secret }),
            _ => Err(Error::new(
                ErrorKind::InvalidArgument,
                format_args!(
                    "these bytes are no unique ID; send all {} bytes of PE 0's, unchanged",
                    Self::BYTES
                ),
            )),
        }
    }

    /// The socket behind the ID, if this process has it and has not used it.
    pub(super) fn take_listener(&self) -> Option<TcpListener> {
        LISTENERS.lock().remove(&self.secret).map(|(listener, _)| listener)
    }

    pub(super) fn was_made_here(&self) -> bool {
        LISTENERS.lock().get(&self.secret).is_some_and(|&(_, maker)| maker == std::process::id())
    }
}

/// It leaves out the secret.
impl Debug for UniqueId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("UniqueId").field("address", &self.address).finish_non_exhaustive()
    }
}

pub(super) fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let listener = descriptors::open!(TcpListener::bind(address))?;
    // The other PEs may all call before PE 0 accepts any.
    rustix::net::listen(&listener, i32::MAX)?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}
