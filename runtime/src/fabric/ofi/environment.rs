//! Settings that providers take only from the environment.

use std::hash::{DefaultHasher, Hash, Hasher};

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
            // On-node traffic belongs to our own shm peer.
            ("FI_EFA_ENABLE_SHM_TRANSFER", "0"),
            // The cache keeps users' buffers pinned, patches munmap, and on verbs asks to write to
            // read-only ones (vrb_mr_cache_add_region).
            ("FI_MR_CACHE_MAX_COUNT", "0"),
            ("FI_PSM3_UUID", &uuid),
            ("FI_OPX_UUID", &key),
        ];
        Self(environment::add_missing(defaults.into_iter().chain(SET_BY_PROVIDERS)))
    }
}

impl Drop for ProviderDefaults {
    fn drop(&mut self) {
        self.0.remove();
    }
}
