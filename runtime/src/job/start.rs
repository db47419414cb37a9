//! Forms the job: agrees on sizes, maps the node, and opens a network only if one is needed.

use std::sync::Arc;

use super::Job;
use super::config::JobConfig;
use super::paths::Paths;
use super::survey::JobSurvey;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::log::debug;
use crate::base::os::descriptors;
use crate::base::settings::Settings;
use crate::bootstrap::Exchange;
use crate::fabric::{self, Endpoint, NicAtomics, router};
use crate::memory::{Executable, Memory, Segment, Sharing};
use crate::peer::net::{Carries, NetConfig, NetPeer};
use crate::peer::shm::ShmPeer;
use crate::peer::{Access, Doorbell, Peer};

/// The descriptors for the link to the launcher and for the node's socket.
const LAUNCHER_DESCRIPTORS: usize = 3;
/// The descriptors for the node's memory and for reading `/proc`. Several of those reads have a silent fallback, which
/// would hide a shortage.
const WORKING_DESCRIPTORS: usize = 4;

impl Job {
    /// Collective over the job.
    pub(crate) fn start(config: &JobConfig) -> Result<Self> {
        // The guard covers whatever the dynamic linker, libpmix, libfabric and libibverbs open during start-up.
        descriptors::guarded(|| Self::form(config))
    }

    fn form(config: &JobConfig) -> Result<Self> {
        let settings = config.settings.clone();
        descriptors::require(LAUNCHER_DESCRIPTORS, "to join the job")?;
        let exchange = Exchange::join(&config.launcher, &settings)?;
        descriptors::require(WORKING_DESCRIPTORS, "besides its connections to the other PEs of this node")?;
        let (pe, n_pes) = (exchange.pe(), exchange.n_pes());
        let program = Executable::inspect();
        let has_one_executable = !config.is_embedded || are_alike(&exchange, &program, config)?;
        let has_symmetric_globals = config.remaps_globals && has_one_executable;
        let program = if has_symmetric_globals { program } else { program.without_variables() };
        let JobSurvey { geometry, supplies, pes_per_core } = JobSurvey::take(&exchange, config, &program)?;
        let mut memory = Memory::map(&exchange, &settings, program, geometry, supplies)?;
        let shares = has_symmetric_globals
            && (settings.local_ofi
                || n_pes == 1
                || (settings.share_globals.unwrap_or(!config.is_embedded) && memory.share_globals()));
        // This exchange is also a barrier: no PE touches a neighbour's globals before they are in shared memory.
        let maps_globals = exchange.all_gather(&[shares.into()])?.iter().all(|answer| answer == &[1]);
        // No network may claim globals that are not symmetric. The path table would then show two peers for a
        // node-local PE, which turns every fence into a wait.
        let exists = move |access: Access| has_symmetric_globals || access.segment != Segment::Globals;
        let needs_cross_memory = config.is_embedded && has_symmetric_globals && !maps_globals;
        let (mut remote, mut local, mut relay_duty, mut loops_atomics_back) = (None, None, None, false);
        if exchange.layout().n_nodes() > 1 {
            if config.expects_device {
                // The PEs report a failure together, when they open their devices.
                let _ = memory.open_device(&settings, exchange.layout().local_rank(pe));
            }
            let fabric = fabric::open(&settings, &exchange)?;
            loops_atomics_back = settings.nic_atomics
                && agree_on_adapter_atomics(&exchange, &*fabric)? == NicAtomics::AdapterOnly;
            let (fabric, duty) = router::route_if_needed(fabric, &settings, &exchange)?;
            (remote, relay_duty) = (Some(fabric), duty);
        }
        if n_pes > 1 && settings.local_ofi {
            local = Some(fabric::open_local(&settings, &exchange)?);
        } else if remote.is_none() && has_symmetric_globals && !maps_globals && !needs_cross_memory {
            // A failure is not fatal here: the heap still works, and the program may never use another PE's globals.
            local = fabric::open_local(&settings, &exchange)
                .inspect_err(|cause| debug(format_args!("other PEs' globals are out of reach: {cause}")))
                .ok();
        }
        let sharing =
            Sharing { heap: !settings.local_ofi, globals: maps_globals, wide_atomics: !loops_atomics_back };
        let (mapping, doorbell) = (Arc::new(memory.mapping(&exchange, sharing)), Arc::<Doorbell>::default());
        let net_config = |carries| net_config(&settings, &exchange, &doorbell, carries);
        let mut peers: Vec<Arc<dyn Peer>> = vec![Arc::new(ShmPeer(mapping.clone()))];
        peers.extend(config.added_peers.iter().cloned());
        // The last network reaches every PE: it is the one between nodes, or else there is only one node.
        let mut network = None;
        let mut add_net = |endpoint: Box<dyn Endpoint>, config: NetConfig| {
            debug(format_args!("network: {}", endpoint.describe()));
            let peer = Arc::new(NetPeer::new(endpoint, config)?);
            network = Some((peers.len(), peer.clone()));
            peers.push(peer);
            Ok(())
        };
        if let Some(endpoint) = local {
            let node = exchange.layout().neighbours(pe).to_vec();
            let carries = move |pe: usize, access: Access| {
                node.binary_search(&(pe as u32)).is_ok()
                    && exists(access)
                    && (sharing.wide_atomics || !access.is_wide_atomic)
            };
            // Each further endpoint would take a file of its own in /dev/shm, which is often small.
            let config =
                NetConfig { adapter_atomics: false, most_workers: 0, ..net_config(Box::new(carries)) };
            add_net(endpoint, config)?;
        }
        if let Some(endpoint) = remote {
            let left_out =
                if needs_cross_memory { exchange.layout().neighbours(pe).to_vec() } else { Vec::new() };
            let carries = move |other: usize, access: Access| {
                exists(access)
                    && (access.segment != Segment::Globals
                        || other == pe
                        || left_out.binary_search(&(other as u32)).is_err())
            };
            add_net(endpoint, net_config(Box::new(carries)))?;
        }
        debug(format_args!(
            "{} node(s); heap of up to {} MiB at {:p}",
            exchange.layout().n_nodes(),
            memory.limit() >> 20,
            memory.heap()
        ));
        Ok(Self {
            pe,
            n_pes,
            settings,
            oversubscribed: pes_per_core > 1,
            pes_per_core,
            paths: Paths::new(peers, (pe, n_pes), relay_duty)?,
            network,
            mapping,
            doorbell,
            termination: Default::default(),
            has_symmetric_globals,
            needs_cross_memory,
            has_one_executable,
            memory,
            exchange,
        })
    }

    /// A peer on an endpoint that has been opened after start-up. It is not in the path table.
    pub(crate) fn late_network(&self, endpoint: Box<dyn Endpoint>) -> Result<NetPeer> {
        let config = net_config(&self.settings, &self.exchange, &self.doorbell, Box::new(|_, _| true));
        NetPeer::new(endpoint, NetConfig { adapter_atomics: false, most_workers: 0, ..config })
    }
}

/// Whether all PEs run one executable, and through the same language.
fn are_alike(exchange: &Exchange, program: &Executable, config: &JobConfig) -> Result<bool> {
    let own = [program.fingerprint, config.remaps_globals.into()];
    Ok(exchange.all_gather(bytemuck::bytes_of(&own))?.iter().all(|other| other == bytemuck::bytes_of(&own)))
}

fn net_config(
    settings: &Settings,
    exchange: &Exchange,
    doorbell: &Arc<Doorbell>,
    carries: Carries,
) -> NetConfig {
    NetConfig {
        pe: exchange.pe(),
        n_pes: exchange.n_pes(),
        token: exchange.token(),
        adapter_atomics: settings.nic_atomics,
        timeout: settings.peer_timeout,
        most_workers: settings.workers,
        carries,
        doorbell: doorbell.clone(),
    }
}

/// The weakest kind of atomics that any PE's adapter has.
fn agree_on_adapter_atomics(exchange: &Exchange, fabric: &dyn Endpoint) -> Result<NicAtomics> {
    let kinds = exchange.all_gather(&[fabric.limits().atomics as u8])?;
    let first_with = |kind: NicAtomics| kinds.iter().position(|answer| answer == &[kind as u8]);
    if let Some(pe) = first_with(NicAtomics::None) {
        let cause = format!(
            "TALLY_ATOMICS=nic, but the network of PE {pe} has no adapter atomics; unset it, or use TALLY_FABRIC=verbs"
        );
        return Err(Error::new(ErrorKind::Setting, cause));
    }
    Ok(first_with(NicAtomics::AdapterOnly).map_or(NicAtomics::Coherent, |_| NicAtomics::AdapterOnly))
}
