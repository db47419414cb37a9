//! The libfabric back end: one reliable-datagram endpoint for each worker, on any provider.

mod counter;
mod dev_shm;
mod directory;
mod discovery;
mod endpoint;
mod environment;
mod events;
mod hello;
mod hmem;
mod object;
mod operations;
mod options;
mod peers;
mod pool;
mod providers;
mod queue;
mod quotas;
mod regions;
mod resources;

use tally_libfabric_sys::{Library, version};

use super::{Candidate, Opener, Rank};
use crate::base::error::Result;
use crate::base::os::ip;
use crate::base::settings::Settings;
use discovery::Info;
use endpoint::OfiEndpoint;
pub(super) use environment::ProviderDefaults;
use providers::Provider;

/// The devices of every provider between nodes, or of those that answer to the `wanted` name.
pub(super) fn candidates(settings: &Settings, wanted: Option<&str>) -> Vec<Candidate> {
    let mut providers: Vec<Provider> = providers::between_nodes().into();
    if let Some(name) = wanted {
        providers.retain(|provider| provider.answers_to(name));
        if providers.is_empty() {
            providers.push(Provider::unlisted(name));
        }
    }
    survey(settings, &providers)
}

/// The provider that joins the PEs of one node.
pub(super) fn local_candidates(settings: &Settings, local_pes: usize, local_rank: usize) -> Vec<Candidate> {
    let provider = providers::within_node();
    let mut candidates = survey(settings, std::slice::from_ref(&provider));
    // A library that cannot be loaded is listed as plain "ofi", and space would not help it.
    for candidate in candidates.iter_mut().filter(|candidate| candidate.fabric.ends_with(&*provider.name)) {
        let shortage = match candidate.opener {
            Ok(_) => dev_shm::check(local_pes, local_rank == 0).err(),
            Err(_) => dev_shm::explain_absence(local_pes),
        };
        if let Some(shortage) = shortage {
            candidate.opener = Err(shortage);
        }
    }
    candidates
}

fn survey(settings: &Settings, providers: &[Provider]) -> Vec<Candidate> {
    let library = match Library::load(settings.libfabric.as_deref().unwrap_or("libfabric.so.1")) {
        Ok(library) => library,
        Err(cause) => {
            let reason =
                format!("cannot load libfabric ({cause}); install it, or name it in TALLY_LIBFABRIC");
            return vec![Candidate::absent("ofi", Rank::Sockets, reason)];
        }
    };
    let defaults = ProviderDefaults::at_start(library.version, providers);
    library.start_providers();
    drop(defaults);
    let of_provider = |provider: &Provider| -> Vec<(bool, Candidate)> {
        let fabric = format!("ofi:{}", provider.name);
        match discovery::devices(library, provider) {
            Ok(devices) => {
                let is_favoured = is_favoured(provider, &devices);
                let with_hmem = hmem::offers(settings, library, provider);
                let offer = |info| {
                    let with_hmem = hmem::offer_for(&info, &with_hmem);
                    (is_favoured, candidate(fabric.clone(), provider.clone(), info, with_hmem))
                };
                devices.into_iter().map(offer).collect()
            }
            Err(reason) => vec![(false, Candidate::absent(&fabric, provider.rank, reason))],
        }
    };
    let mut candidates = Vec::from_iter(providers.iter().flat_map(of_provider));
    // Equal ranks keep this order.
    candidates.sort_by_key(|&(is_favoured, _)| !is_favoured);
    candidates.into_iter().map(|(_, candidate)| candidate).collect()
}

/// efa-direct is the provider's fast path (fi_efa(7)), and can wake a sleeper. It goes before efa where it gives up
/// nothing: on a device with RDMA in both directions, and with a library that lets it report arrivals.
fn is_favoured(provider: &Provider, devices: &[Info]) -> bool {
    let is_complete = |info: &Info| info.has_rma() && info.library.version >= version(2, 5);
    provider.name == "efa-direct" && devices.iter().all(is_complete)
}

/// psm3 also offers itself on any Ethernet port, through sockets. Its fabric's name says which it would use.
fn rank(provider: &Provider, info: &Info) -> Rank {
    let has_rdma = || ["IB/OPA-", "RoCE-"].iter().any(|protocol| info.fabric().contains(protocol));
    if provider.name == "psm3" && !has_rdma() { Rank::OnRequest } else { provider.rank }
}

/// Opens the adapter for device memory if that is possible, and otherwise for host memory alone.
fn open(
    provider: &Provider,
    plain: &Info,
    with_hmem: &Result<Info, String>,
    n_pes: usize,
) -> Result<OfiEndpoint> {
    let refusal = match with_hmem.as_ref().map(|info| OfiEndpoint::open_first(info, provider, n_pes, None)) {
        Ok(Ok(endpoint)) => return Ok(endpoint),
        Ok(Err(cause)) => format!("ofi:{} does not start for device memory: {cause}", provider.name),
        Err(reason) => reason.clone(),
    };
    OfiEndpoint::open_first(plain, provider, n_pes, Some(refusal))
}

fn candidate(fabric: String, provider: Provider, info: Info, with_hmem: Result<Info, String>) -> Candidate {
    let (rank, device) = (rank(&provider, &info), info.device());
    let (network, rate) = (info.network(), info.rate());
    let sysfs = info.sysfs().or_else(|| ip::sysfs(&device));
    let opener = match info.defect() {
        Some(defect) => Err(defect.to_owned()),
        None if provider.family == "tcp" => ip::check_tcp_interface(&device),
        None => Ok(()),
    }
    .map(|()| -> Opener { Box::new(move |n_pes| Ok(Box::new(open(&provider, &info, &with_hmem, n_pes)?))) });
    Candidate { fabric, rank, device, sysfs, network, rate, opener }
}
