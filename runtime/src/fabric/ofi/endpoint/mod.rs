//! One reliable-datagram endpoint as an [`Endpoint`]: how it is opened and connected.

mod complete;
mod post;
mod shm_file;
mod sockets;
mod state;

use std::collections::HashMap;
use std::sync::Arc;

use tally_libfabric_sys::*;

use super::counter::Count;
use super::directory::Directory;
use super::discovery::Info;
use super::object::Failure;
use super::operations::{OfiOperations, TransferStage};
use super::providers::{Completion, Mover, Provider};
use super::regions::Regions;
use super::resources::Resources;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;
use crate::fabric::by_address::ByAddress;
use crate::fabric::slots::Slots;
use crate::fabric::{
    Address, Domain, Endpoint, Event, Limits, NicAtomics, Posted, Remote, Sleep, Transfer, Unconnected,
    budget, host_pointer, memlock,
};
use crate::memory::Buffer;
use sockets::Sockets;
pub(super) use state::OfiEndpoint;
use state::{Quotas, lacks_locked_memory};

/// The queue depth of a further worker on an adapter, which pins memory in proportion. It receives only replies.
const FURTHER_DEPTH: usize = 512;
/// A single transfer up to this size is quicker through the adapter than through the target's CPU.
const ADAPTER_SMALL: usize = 256;

impl OfiEndpoint {
    pub(super) fn open_first(info: &Info, provider: &Provider, n_pes: usize) -> Result<Self> {
        let _handlers = SignalHandlers::keep();
        let affordable_workers =
            if provider.has_sockets { budget::workers_by_descriptors(n_pes) } else { budget::MOST_WORKERS };
        // `connect` fills in the rest.
        let (pe, token, names) = Default::default();
        let directory = Directory {
            info: info.clone(),
            provider: provider.clone(),
            pe,
            token,
            names,
            affordable_workers,
        };
        Self::open(Arc::new(directory), info, n_pes, 0)
    }

    fn open(directory: Arc<Directory>, info: &Info, n_pes: usize, worker: usize) -> Result<Self> {
        let (library, provider) = (info.library, &directory.provider);
        let packet = provider.packet.min(info.endpoint().max_msg_size);
        let quotas = Quotas::new(info, packet, worker);
        let total = quotas.receives + quotas.sends + quotas.transfers;
        let buffers = Slots::new(quotas.receives + quotas.sends, packet)?;
        let operations = OfiOperations::new(total)?;
        let resources = Resources::open(info, provider, n_pes, total).map_err(|failure| {
            if provider.has_adapter() && lacks_locked_memory(failure) {
                memlock::exhausted("queues and buffers", buffers.span().1, failure.explain(&library))
            } else {
                failure.explain(&library)
            }
        })?;
        let counted_by = resources.counter.as_ref().map_or("its queue", |counter| counter.describe());
        let name = resources.name().map_err(|failure| failure.explain(&library))?;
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
            limits: limits(info, provider, &resources, packet),
            flushes: provider.completion == Completion::QueueThenRead,
            has_file: provider.has_file,
            routes: ByAddress::new(directory.names.len()),
            ungreeted: HashMap::new(),
            quotas,
            sends: 0,
            transfers: 0,
            unposted: Vec::new(),
            unflushed: Vec::new(),
            counting: Vec::new(),
            accounted: Count::default(),
            refused: false,
            operations,
            regions: Regions::new(info, !provider.has_adapter()),
            buffer_region: None,
            resources,
            buffers,
            worker,
            directory,
        };
        endpoint.start_receiving()?;
        Ok(endpoint)
    }

    /// Enters the first worker of every PE into the address vector.
    fn insert_first_workers(&self) -> Result<HashMap<Address, fi_addr_t>> {
        let named =
            self.directory.names.iter().enumerate().filter_map(|(pe, name)| Some((pe, name.as_ref()?)));
        named.map(|(pe, name)| Ok((Address::new(pe, 0), self.insert(pe, name)?))).collect()
    }

    fn start_receiving(&mut self) -> Result<()> {
        if self.regions.needs(FI_MR_LOCAL) {
            let (start, bytes) = self.buffers.span();
            let access = FI_SEND | FI_RECV | FI_READ | FI_WRITE;
            // SAFETY: the buffers are dropped last.
            let region = unsafe { self.regions.register(&self.resources, start, bytes, access) };
            let explain = |failure: Failure| self.unregistered("packet buffers", bytes, failure);
            self.buffer_region = Some(region.map_err(explain)?);
        }
        self.unposted = (0..self.quotas.receives).filter_map(|_| self.buffers.take()).collect();
        // This also makes efa post its own buffers, which must precede the first packet.
        let mut outcome = Ok(());
        self.poll(&mut |event| {
            if let Event::Failed { cause, .. } = event {
                outcome = Err(cause);
            }
        });
        outcome
    }
}

fn limits(info: &Info, provider: &Provider, resources: &Resources, packet: usize) -> Limits {
    // SAFETY: these are the types of these options, and only EFA is asked for its own.
    let (largest_message, largest_rma, in_adapter) = unsafe {
        let native = |emulated| resources.option::<bool>(emulated) == Some(false);
        let in_adapter = match provider.mover {
            Mover::Software => false,
            Mover::Adapter => true,
            Mover::EfaDevice => native(FI_OPT_EFA_EMULATED_READ) && native(FI_OPT_EFA_EMULATED_WRITE),
        };
        (
            resources.option::<usize>(FI_OPT_MAX_MSG_SIZE),
            resources.option::<usize>(FI_OPT_MAX_RMA_SIZE),
            in_adapter,
        )
    };
    let rdma_from = if info.has_rma() { provider.rdma_from } else { usize::MAX };
    Limits {
        packet: largest_message.filter(|&bytes| bytes > 0).map_or(packet, |bytes| bytes.min(packet)),
        rdma_from,
        rdma_max: largest_rma.filter(|&bytes| bytes > 0).unwrap_or(info.endpoint().max_msg_size),
        rdma_small: if in_adapter && info.has_rma() { ADAPTER_SMALL } else { 0 },
        pins_memory: info.needs(FI_MR_ALLOCATED | FI_MR_MMU_NOTIFY) || provider.has_adapter(),
        atomics: NicAtomics::None,
        is_ordered: false,
        reports_arrivals: false,
        needs_target_polling: false,
        bounce_bytes: None,
        connections: None,
        rails: 1,
    }
}

/// What a PE publishes before its name. Nodes may have different devices, so the strictest values hold for all.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Abilities {
    packet: u64,
    rdma_from: u64,
    rdma_max: u64,
    rdma_small: u64,
    affordable_workers: u64,
}

impl Unconnected for OfiEndpoint {
    fn address(&self) -> Vec<u8> {
        let abilities = Abilities {
            packet: self.limits.packet as u64,
            rdma_from: self.limits.rdma_from as u64,
            rdma_max: self.limits.rdma_max as u64,
            rdma_small: self.limits.rdma_small as u64,
            affordable_workers: self.directory.affordable_workers.into(),
        };
        [bytemuck::bytes_of(&abilities), &self.name].concat()
    }

    /// An empty address stands for a PE that this endpoint does not serve. The provider accepts connections
    /// itself, so a stranger cannot be refused here. Its packets are dropped later, because they lack the job's token.
    fn connect(
        mut self: Box<Self>,
        pe: usize,
        addresses: &[Vec<u8>],
        token: u64,
    ) -> Result<Box<dyn Endpoint>> {
        let directory = Arc::make_mut(&mut self.directory);
        (directory.pe, directory.token) = (pe, token);
        for address in addresses {
            let Some((abilities, name)) = address.split_at_checked(size_of::<Abilities>()) else {
                directory.names.push(None);
                continue;
            };
            let abilities: Abilities = bytemuck::pod_read_unaligned(abilities);
            let limits: &mut Limits = &mut self.limits;
            limits.packet = limits.packet.min(abilities.packet as usize);
            limits.rdma_from = limits.rdma_from.max(abilities.rdma_from as usize);
            limits.rdma_max = limits.rdma_max.min(abilities.rdma_max as usize);
            limits.rdma_small = limits.rdma_small.min(abilities.rdma_small as usize);
            directory.affordable_workers =
                directory.affordable_workers.min(abilities.affordable_workers as u8);
            directory.names.push(Some(name.to_vec()));
        }
        self.routes = ByAddress::new(addresses.len());
        for (address, route) in self.insert_first_workers()? {
            self.routes.insert(address, route);
        }
        if self.has_file {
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
    limits: Limits,
}

impl Domain for OfiDomain {
    /// The environment and the signal handlers need no care here: these providers read the one and change the other
    /// only at start-up.
    fn open_endpoint(&self, worker: usize) -> Result<Box<dyn Endpoint>> {
        let Directory { info, provider, names, affordable_workers, .. } = &*self.directory;
        if let Some(reason) = provider.single_endpoint {
            let message = format!("ofi:{} has one endpoint for each PE, since {reason}", provider.name);
            return Err(Error::new(ErrorKind::Fabric, message));
        }
        let sockets = if provider.has_sockets { names.len() } else { 0 };
        budget::admit(worker, *affordable_workers, "`ulimit -n`", sockets)?;
        let mut info = info.clone();
        if provider.has_adapter() {
            info.limit_depths(FURTHER_DEPTH);
        }
        descriptors::guarded(|| {
            let mut endpoint = OfiEndpoint::open(self.directory.clone(), &info, names.len(), worker)?;
            endpoint.limits = self.limits.clone();
            endpoint.ungreeted = endpoint.insert_first_workers()?;
            Ok(Box::new(endpoint) as Box<dyn Endpoint>)
        })
    }
}

impl Endpoint for OfiEndpoint {
    fn describe(&self) -> String {
        self.description.clone()
    }

    fn domain(&self) -> Arc<dyn Domain> {
        Arc::new(OfiDomain { directory: self.directory.clone(), limits: self.limits.clone() })
    }

    fn limits(&self) -> Limits {
        self.limits.clone()
    }

    fn send(&mut self, to: Address, packet: &[u8]) -> Posted {
        self.guarded(|endpoint| endpoint.post_send(to, packet))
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
        let start = host_pointer(memory);
        if self.worker != 0 && !self.regions.needs(FI_MR_LOCAL) {
            // The provider reaches local buffers without a registration.
            return Ok(Remote { address: 0, key: 0 });
        }
        // SAFETY: the caller's promise.
        unsafe { self.regions.register_symmetric(&self.resources, start, bytes) }
            .map_err(|failure| self.unregistered("symmetric memory", bytes, failure))
    }

    unsafe fn withdraw(&mut self, memory: Buffer, bytes: usize) {
        self.regions.withdraw(host_pointer(memory).addr(), bytes);
    }

    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>)) {
        self.guarded(|endpoint| endpoint.complete(events));
        if let Some(Err(cause)) = self.sockets.as_mut().map(Sockets::check) {
            events(Event::Failed { address: None, work_id: None, cause });
        }
    }

    fn is_sending(&self) -> bool {
        self.sends > 0
    }

    fn prepare_sleep(&mut self) -> Sleep {
        let unannounced = std::mem::take(&mut self.refused)
            || !(self.unposted.is_empty() && self.unflushed.is_empty() && self.counting.is_empty());
        if unannounced { Sleep::Briefly } else { self.guarded(|endpoint| endpoint.resources.prepare_sleep()) }
    }
}
