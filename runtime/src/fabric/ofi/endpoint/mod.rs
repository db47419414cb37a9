//! One reliable-datagram endpoint as an [`Endpoint`]: how it is opened and connected.

mod abilities;
mod complete;
mod post;
mod routes;
mod shm_file;
mod sockets;
mod state;
mod transfer;

use std::sync::Arc;

use tally_libfabric_sys::*;

use super::counter::Count;
use super::directory::Directory;
use super::discovery::Info;
use super::hmem;
use super::operations::{OfiOperations, TransferStage};
use super::options;
use super::peers::Peers;
use super::pool::Pool;
use super::providers::{Completion, Provider, Vendor};
use super::quotas::{BOUNCE_BYTES, Quotas, Resource};
use super::regions::Regions;
use super::resources::Resources;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;
use crate::fabric::{
    Address, Domain, Endpoint, Event, Limits, Posted, Remote, Sleep, Transfer, Unconnected, budget, memlock,
};
use crate::memory::Buffer;
use abilities::Abilities;
use sockets::Sockets;
pub(super) use state::OfiEndpoint;

/// How many receives share the buffer memory where each takes many messages.
const PACKED_RECEIVES: usize = 4;
/// The first size of an address vector that is filled on demand.
const FIRST_PEERS: usize = 256;

/// Whether a PE may enter the address vector when it is first used, and not at start-up. The provider must then accept
/// operations from an endpoint that it does not know.
fn inserts_on_demand(provider: &Provider, worker: usize) -> bool {
    worker > 0 || (provider.single_endpoint.is_none() && provider.vendor != Vendor::Efa)
}

impl OfiEndpoint {
    /// `device_refusal` says why `info` is not for device memory, if it is not.
    pub(super) fn open_first(
        info: &Info,
        provider: &Provider,
        n_pes: usize,
        device_refusal: Option<String>,
    ) -> Result<Self> {
        let _handlers = SignalHandlers::keep();
        // `connect` fills in the rest.
        let (pe, token, names) = Default::default();
        let directory =
            Directory { info: info.clone(), provider: provider.clone(), device_refusal, pe, token, names };
        Self::open(Arc::new(directory), n_pes, 0)
    }

    fn open(directory: Arc<Directory>, n_pes: usize, worker: usize) -> Result<Self> {
        let provider = &directory.provider;
        let info = &options::request(&directory.info, provider, worker);
        let (library, packet) = (info.library, provider.packet.min(info.endpoint().max_msg_size));
        let workers =
            if provider.has_sockets { budget::workers_by_descriptors(n_pes) } else { budget::MOST_WORKERS };
        let quotas = Quotas::new(info.depths(), packet, worker);
        let operations = OfiOperations::new(quotas.operations())?;
        let peers = if inserts_on_demand(provider, worker) { n_pes.min(FIRST_PEERS) } else { n_pes };
        let is_for_device = directory.device_refusal.is_none();
        let resources = Resources::open(info, provider, peers, quotas.operations(), packet, is_for_device)
            .map_err(|failure| {
                if provider.has_adapter() && failure.lacks_locked_memory() {
                    let bytes = (quotas.receives + quotas.common(Resource::Send)) * packet;
                    memlock::exhausted("queues and buffers", bytes, failure.explain(&library))
                } else {
                    failure.explain(&library)
                }
            })?;
        let counted_by = resources.counter.as_ref().map_or("its queue", |counter| counter.describe());
        let name = resources.name().map_err(|failure| failure.explain(&library))?;
        let abilities = Abilities::of(info, provider, &resources, packet, workers);
        if is_for_device && provider.vendor == Vendor::Efa && abilities.emulates_transfers() {
            return Err(Error::new(
                ErrorKind::Fabric,
                "the provider emulates this adapter's writes or reads",
            ));
        }
        let receives = if resources.packs_receives { PACKED_RECEIVES } else { quotas.receives };
        // efa-direct refuses an access that its device lacks (efa_mr.c).
        let transfers = if info.has_rma() { FI_READ | FI_WRITE } else { 0 };
        let mut endpoint = Self {
            library,
            description: format!(
                "ofi:{} on {} (libfabric {}, completing on {counted_by})",
                provider.name,
                info.device(),
                library.version_text()
            ),
            sockets: provider.has_sockets.then(|| Sockets::new(&name, n_pes)),
            name,
            abilities,
            limits: abilities.limits(info, provider),
            inject_bytes: if provider.injects { info.inject_bytes() } else { 0 },
            flush_target: None,
            peers: Peers::new(directory.names.n_pes()),
            unposted: Vec::new(),
            unflushed: Vec::new(),
            unanswered: Vec::new(),
            counting: Vec::new(),
            accounted: Count::default(),
            refused: false,
            has_unread_entries: false,
            regions: Regions::new(info, !provider.has_adapter(), hmem::takes_dma_buf(info, provider)),
            resources,
            operations,
            receives: Pool::new("packet buffers", quotas.receives.div_ceil(receives) * packet, FI_RECV),
            packets: Pool::new("packet buffers", packet, FI_SEND | transfers),
            bounces: Pool::new("bounce buffers", BOUNCE_BYTES, transfers),
            quotas,
            worker,
            directory,
        };
        endpoint.start_receiving(receives)?;
        Ok(endpoint)
    }

    fn start_receiving(&mut self, receives: usize) -> Result<()> {
        self.receives.grow(receives, &mut self.regions, &self.resources)?;
        let flushes = self.directory.provider.completion == Completion::QueueThenRead;
        let packets = self.quotas.common(Resource::Send) + usize::from(flushes);
        self.packets.grow(packets, &mut self.regions, &self.resources)?;
        self.flush_target = flushes.then(|| self.packets.take()).flatten();
        self.unposted = std::iter::from_fn(|| self.receives.take()).collect();
        // This also makes efa post its own buffers, which must precede the first packet.
        let mut outcome = Ok(());
        self.poll(&mut |event| {
            if let Event::Failed { cause, .. } = event {
                outcome = Err(cause);
            }
        });
        outcome
    }

    fn adopt(&mut self, agreed: Abilities) {
        (self.abilities, self.limits) =
            (agreed, agreed.limits(&self.directory.info, &self.directory.provider));
    }
}

impl Unconnected for OfiEndpoint {
    fn address(&self) -> Vec<u8> {
        [bytemuck::bytes_of(&self.abilities), &self.name].concat()
    }

    /// An empty address stands for a PE that this endpoint does not serve. The provider accepts connections
    /// itself, so a stranger cannot be refused here. Its packets are dropped later, because they lack the job's token.
    fn connect(
        mut self: Box<Self>,
        pe: usize,
        addresses: &[Vec<u8>],
        token: u64,
    ) -> Result<Box<dyn Endpoint>> {
        let (directory, mut agreed) = (Arc::make_mut(&mut self.directory), self.abilities);
        (directory.pe, directory.token) = (pe, token);
        for address in addresses {
            let (abilities, name) = address.split_at_checked(size_of::<Abilities>()).unzip();
            abilities.inspect(|abilities| agreed.restrict(bytemuck::pod_read_unaligned(abilities)));
            directory.names.push(name.unwrap_or_default());
        }
        self.adopt(agreed);
        self.peers = Peers::new(addresses.len());
        let directory = self.directory.clone();
        // One address, the same on all PEs, is enough to find nodes whose addresses are of different formats.
        let count = if inserts_on_demand(&directory.provider, 0) { 1 } else { usize::MAX };
        for pe in directory.names.served().take(count) {
            self.insert_first_worker(pe)?;
        }
        if directory.provider.has_file {
            self.unlink_file()?;
        }
        Ok(self)
    }
}

/// Opens the endpoints of further workers.
///
/// Each gets a `fid_domain` of its own, as fi_domain(3) advises for threads that want no locks. Endpoints in one
/// domain would need `FI_THREAD_SAFE`, under which tcp and efa take a domain-wide lock in every call.
struct OfiDomain {
    directory: Arc<Directory>,
    /// What the PEs have agreed on.
    agreed: Abilities,
}

impl Domain for OfiDomain {
    /// The environment and the signal handlers need no care here: these providers read the one and change the other
    /// only at start-up.
    fn open_endpoint(&self, worker: usize) -> Result<Box<dyn Endpoint>> {
        let Directory { provider, names, .. } = &*self.directory;
        if let Some(reason) = provider.single_endpoint {
            let message = format!("ofi:{} has one endpoint for each PE, since {reason}", provider.name);
            return Err(Error::new(ErrorKind::Fabric, message));
        }
        let sockets = if provider.has_sockets { names.n_pes() } else { 0 };
        budget::admit(worker, self.agreed.affordable_workers as u8, "`ulimit -n`", sockets)?;
        descriptors::guarded(|| {
            let mut endpoint = OfiEndpoint::open(self.directory.clone(), names.n_pes(), worker)?;
            endpoint.adopt(self.agreed);
            Ok(Box::new(endpoint) as Box<dyn Endpoint>)
        })
    }
}

impl Endpoint for OfiEndpoint {
    fn describe(&self) -> String {
        self.description.clone()
    }

    fn domain(&self) -> Arc<dyn Domain> {
        Arc::new(OfiDomain { directory: self.directory.clone(), agreed: self.abilities })
    }

    fn limits(&self) -> Limits {
        self.limits.clone()
    }

    fn send(&mut self, to: Address, packet: &[u8]) -> Posted {
        if let Some(peer) = self.connected(to) {
            if self.inject(peer, packet) { Posted::Yes } else { self.send_to(to, peer, packet) }
        } else {
            self.guarded(|endpoint| endpoint.post_send(to, packet))
        }
    }

    unsafe fn write(&mut self, transfer: Transfer) -> Posted {
        // SAFETY: the caller's promise.
        self.guarded(|endpoint| unsafe { endpoint.start_transfer(transfer, TransferStage::Write) })
    }

    unsafe fn read(&mut self, transfer: Transfer) -> Posted {
        // SAFETY: the caller's promise.
        self.guarded(|endpoint| unsafe { endpoint.start_transfer(transfer, TransferStage::Read) })
    }

    unsafe fn register(&mut self, memory: Buffer, bytes: usize) -> Result<Remote> {
        if let Some(refusal) = self.directory.device_refusal.as_ref().filter(|_| memory.is_on_device()) {
            return Err(Error::new(ErrorKind::Fabric, refusal));
        }
        let is_target = self.worker == 0;
        if !is_target && self.limits.bounce_bytes.is_none() && !memory.is_on_device() {
            // The provider reaches local host buffers without a registration.
            return Ok(Remote { address: 0, key: 0 });
        }
        // SAFETY: the caller's promise.
        unsafe { self.regions.register_symmetric(&self.resources, memory, bytes, is_target) }
    }

    unsafe fn withdraw(&mut self, memory: Buffer, bytes: usize) {
        self.regions.withdraw(memory.as_ptr().addr(), bytes);
    }

    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>)) {
        self.guarded(|endpoint| endpoint.complete(events));
        if let Some(Err(cause)) = self.sockets.as_mut().map(Sockets::check) {
            events(Event::Failed { address: None, work_id: None, cause });
        }
    }

    fn expect_closing(&mut self) {
        self.inject_bytes = 0;
    }

    fn is_sending(&self) -> bool {
        self.quotas.used[Resource::Send] > 0
    }

    fn is_disarmed(&self) -> bool {
        self.has_unread_entries
    }

    fn prepare_sleep(&mut self) -> Sleep {
        let unannounced =
            std::mem::take(&mut self.refused) || self.has_deferred() || !self.counting.is_empty();
        if unannounced {
            return Sleep::Briefly;
        }
        let needs_guard = self.sockets.as_mut().is_some_and(Sockets::has_found_closed_stream);
        descriptors::guarded_if(needs_guard, || self.resources.prepare_sleep())
    }
}
