//! Settings that providers take only from the environment.
//!
//! libfabric reads most of them once for the process, so they also govern an MPI that starts later. Whatever can be an
//! option of a domain or an endpoint is therefore in `options.rs`.

use std::hash::{DefaultHasher, Hash, Hasher};

use tally_libfabric_sys::version;

use super::providers::Provider;
use crate::base::os::environment::{self, Added};
use crate::base::settings::{FabricChoice, Settings};

/// What providers would add with `setenv`, which can crash a thread that is reading the environment. They leave a
/// variable alone if it is set, so these are set first, to the providers' own values.
const SET_BY_PROVIDERS: [(&str, &str); 4] = [
    // cxip_env_init, in every build that has the cxi provider, with or without a device.
    ("FI_HMEM_CUDA_USE_DMABUF", "1"),
    ("FI_HMEM_ROCR_USE_DMABUF", "1"),
    // fi_opx_fabric.
    ("FI_OPX_NO_CPUAFFINITY", ""),
    // psmx2_init_lib, on a node with an Omni-Path adapter.
    ("PSM2_MULTI_EP", "1"),
];

/// psm3 otherwise reads its sockets only in every twentieth poll, so a thread that naps between polls would be slow.
const EVERY_POLL_READS: (&str, &str) = ("PSM3_TCP_SKIPPOLL_COUNT", "0:0");

pub(super) const CXI_MATCH_MODE: &str = "FI_CXI_RX_MATCH_MODE";

/// Gives libfabric the job's values for what the user has left unset, until it is dropped; child
/// processes and other libraries then see the environment as it was.
pub(crate) struct ProviderDefaults(Added);

impl ProviderDefaults {
    /// Like [`Self::set`], unless the settings keep libfabric from being loaded for the network.
    pub(crate) fn between_nodes(settings: &Settings, n_pes: usize, token: u64) -> Option<Self> {
        matches!(settings.fabric, FabricChoice::Auto | FabricChoice::Ofi(_)).then(|| Self::set(n_pes, token))
    }

    pub(crate) fn set(n_pes: usize, token: u64) -> Self {
        // Hashed, since providers log their job key and the token is secret.
        let mut hasher = DefaultHasher::new();
        token.hash(&mut hasher);
        let key = format!("{0:016x}{0:016x}", hasher.finish());
        let uuid = [&key[..8], &key[8..12], &key[12..16], &key[16..20], &key[20..]].join("-");
        let universe = n_pes.to_string();
        let defaults = [
            ("FI_UNIVERSE_SIZE", universe.as_str()),
            ("FI_PSM3_UUID", &uuid),
            ("FI_OPX_UUID", &key),
            EVERY_POLL_READS,
        ];
        Self(environment::add_missing(defaults.into_iter().chain(SET_BY_PROVIDERS)))
    }

    /// What depends on the library's version, or on the providers that the job may use.
    pub(super) fn at_start(library: u32, providers: &[Provider]) -> Self {
        let may_use_cxi = providers.iter().any(|provider| provider.name == "cxi");
        // Later libraries take it as an option.
        let match_mode = (may_use_cxi && library < version(2, 4)).then_some((CXI_MATCH_MODE, "hybrid"));
        // The verbs provider's cache patches munmap and keeps closed regions open, and we have no use for it. Other
        // providers need theirs: cxi would pin every message.
        let is_verbs = providers.iter().all(|provider| provider.family == "verbs");
        let cache = is_verbs.then_some(("FI_MR_CACHE_MAX_COUNT", "0"));
        Self(environment::add_missing(match_mode.into_iter().chain(cache)))
    }
}

impl Drop for ProviderDefaults {
    fn drop(&mut self) {
        self.0.remove();
    }
}
