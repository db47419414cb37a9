//! Settings that providers take only from the environment.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Gives libfabric the job's values for what the user has left unset, until it is dropped; child
/// processes and other libraries then see the environment as it was.
pub(crate) struct ProviderDefaults(Vec<&'static str>);

impl ProviderDefaults {
    pub(crate) fn set(n_pes: usize, token: u64) -> Self {
        // Hashed, since providers log their job key and the token is secret.
        let mut hasher = DefaultHasher::new();
        token.hash(&mut hasher);
        let key: String = format!("{0:016x}{0:016x}", hasher.finish());
        let uuid: String = [&key[..8], &key[8..12], &key[12..16], &key[16..20], &key[20..]].join("-");
        let defaults: [(&str, String); 5] = [
            ("FI_UNIVERSE_SIZE", n_pes.to_string()),
            // On-node traffic belongs to our own shm peer.
            ("FI_EFA_ENABLE_SHM_TRANSFER", "0".to_owned()),
            // The cache keeps users' buffers pinned, patches munmap, and on verbs asks to write to
            // read-only ones (vrb_mr_cache_add_region).
            ("FI_MR_CACHE_MAX_COUNT", "0".to_owned()),
            ("FI_PSM3_UUID", uuid),
            ("FI_OPX_UUID", key),
        ];
        let unset = defaults.into_iter().filter(|(name, _)| env::var_os(name).is_none());
        Self(
            unset
                .map(|(name, value)| {
                    // SAFETY: this is start-up, during which other threads must leave the environment alone,
                    // as for the launchers' and the providers' own libraries.
                    unsafe { env::set_var(name, value) };
                    name
                })
                .collect(),
        )
    }
}

impl Drop for ProviderDefaults {
    fn drop(&mut self) {
        for name in &self.0 {
            // SAFETY: as in `set`.
            unsafe { env::remove_var(name) };
        }
    }
}
