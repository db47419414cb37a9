//! The libfabric back end: one reliable-datagram endpoint for each worker, on any provider.

mod counter;
mod dev_shm;
mod directory;
mod discovery;
mod endpoint;
mod environment;
mod hello;
mod object;
mod operations;
mod providers;
mod queue;
mod regions;
mod resources;

use tally_libfabric_sys::Library;

use super::{Candidate, Opener, Rank, ip};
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
    let of_provider = |provider: &Provider| -> Vec<Candidate> {
        let fabric = format!("ofi:{}", provider.name);
        match discovery::devices(library, provider) {
            Ok(devices) => {
                devices.into_iter().map(|info| candidate(fabric.clone(), provider.clone(), info)).collect()
            }
            Err(reason) => vec![Candidate::absent(&fabric, provider.rank, reason)],
        }
    };
    providers.iter().flat_map(of_provider).collect()
}

fn candidate(fabric: String, provider: Provider, info: Info) -> Candidate {
    let (rank, device) = (provider.rank, info.device());
    let sysfs = info.sysfs().or_else(|| ip::sysfs(&device));
    let opener = match info.defect() {
        Some(defect) => Err(defect.to_owned()),
        None if provider.family == "tcp" => ip::check_tcp_interface(&device),
        None => Ok(()),
    }
    .map(|()| -> Opener {
        Box::new(move |n_pes| Ok(Box::new(OfiEndpoint::open_first(&info, &provider, n_pes)?)))
    });
    Candidate { fabric, rank, device, sysfs, network: String::new(), rate: None, opener }
}
