//! Forms the job: agrees on sizes, maps the node, and opens a network only if one is needed.

use super::Job;
use super::survey::Survey;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::log::debug;
use crate::base::os::descriptors;
use crate::base::settings::Settings;
use crate::bootstrap::Exchange;
use crate::fabric::{self, Fabric, NicAtomics};
use crate::memory::{Memory, Program};
use crate::peer::ShmPeer;
use crate::peer::counter::Issuer;
use crate::peer::net::{Membership, NetPeer};

/// The descriptors for the link to the launcher and for the node's socket.
const LAUNCHER_DESCRIPTORS: usize = 3;
/// The descriptors for the node's memory and for reading `/proc`. Several of those reads have a silent fallback, which
/// would hide a shortage.
const WORKING_DESCRIPTORS: usize = 4;

impl Job {
    /// Collective.
    pub(crate) fn start(settings: Settings) -> Result<Self> {
        // The guard covers whatever the dynamic linker, libpmix, libfabric and libibverbs open during start-up.
        descriptors::guarded(|| Self::form(settings))
    }

    fn form(settings: Settings) -> Result<Self> {
        descriptors::require(LAUNCHER_DESCRIPTORS, "to join the job")?;
        let exchange = Exchange::join(&settings)?;
        descriptors::require(WORKING_DESCRIPTORS, "besides its connections to the other PEs of this node")?;
        let (pe, n_pes) = (exchange.pe(), exchange.n_pes());
        let program = Program::inspect();
        let Survey { geometry, supplies, pes_per_core } = Survey::take(&exchange, &settings, &program)?;
        let mut memory = Memory::map(&exchange, &settings, program, geometry, supplies)?;
        let shares: bool =
            settings.local_ofi || n_pes == 1 || (settings.share_globals && memory.share_globals());
        // This exchange is also a barrier: no PE touches a neighbour's globals before they are in shared memory.
        let maps_globals: bool = exchange.all_gather(&[shares.into()])?.iter().all(|answer| answer == &[1]);
        let shm = ShmPeer::new(&exchange, &memory, !settings.local_ofi, maps_globals);

        let start_net = |fabric: Box<dyn Fabric>, adapter_atomics: bool, issuer: Issuer| {
            debug(format_args!("network: {}", fabric.describe()));
            NetPeer::start(
                fabric,
                Membership {
                    pe,
                    n_pes,
                    token: exchange.token(),
                    adapter_atomics,
                    timeout: settings.peer_timeout,
                },
                issuer,
            )
        };
        // Opening a fabric changes the environment, so both are open before either has a thread.
        let (mut remote, mut local, mut loops_atomics_back) = (None, None, false);
        if exchange.layout().n_nodes() > 1 {
            let fabric: Box<dyn Fabric> = fabric::open(&settings, &exchange)?;
            loops_atomics_back = settings.nic_atomics
                && agree_on_adapter_atomics(&exchange, &*fabric)? == NicAtomics::AdapterOnly;
            remote = Some(fabric);
        }
        if n_pes > 1 && settings.local_ofi {
            local = Some(fabric::open_local(&settings, &exchange)?);
        } else if remote.is_none() && !maps_globals {
            // A failure is not fatal here: the heap still works, and the program may never use another PE's globals.
            local = fabric::open_local(&settings, &exchange)
                .inspect_err(|cause| debug(format_args!("other PEs' globals are out of reach: {cause}")))
                .ok();
        }
        let remote_net =
            remote.map(|fabric| start_net(fabric, settings.nic_atomics, Issuer::RemoteEngine)).transpose()?;
        let local_net = local.map(|fabric| start_net(fabric, false, Issuer::LocalEngine)).transpose()?;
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
            shm,
            remote_net,
            local_net,
            maps_globals,
            loops_atomics_back,
            memory,
            exchange,
        })
    }
}

/// The weakest kind of atomics that any PE's adapter has.
fn agree_on_adapter_atomics(exchange: &Exchange, fabric: &dyn Fabric) -> Result<NicAtomics> {
    let kinds: Vec<Vec<u8>> = exchange.all_gather(&[fabric.limits().atomics as u8])?;
    let first_with = |kind: NicAtomics| kinds.iter().position(|answer| answer == &[kind as u8]);
    if let Some(pe) = first_with(NicAtomics::None) {
        let cause = format!(
            "TALLY_ATOMICS=nic, but the network of PE {pe} has no adapter atomics; unset it, or use TALLY_FABRIC=verbs"
        );
        return Err(Error::new(ErrorKind::Setting, cause));
    }
    Ok(first_with(NicAtomics::AdapterOnly).map_or(NicAtomics::Coherent, |_| NicAtomics::AdapterOnly))
}
