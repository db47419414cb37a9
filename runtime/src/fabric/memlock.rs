//! What to tell the user when memory cannot be registered with an adapter.

use std::fmt::Display;
use std::sync::Once;

use rustix::process::{Resource, getrlimit};

use crate::base::error::{Error, ErrorKind};
use crate::base::log;

/// The limit and the remedy, as the end of a sentence.
pub(crate) fn advice() -> String {
    match getrlimit(Resource::Memlock).current {
        Some(limit) => format!(
            "the locked-memory limit is {} KiB. Raise it with `ulimit -l unlimited` where the PEs start \
             (memlock in limits.conf, LimitMEMLOCK for slurmd, --ulimit memlock=-1 for a container)",
            limit / 1024
        ),
        None => "the locked-memory limit is unlimited, so check the adapter's own limits and the node's \
                 free memory"
            .to_owned(),
    }
}

/// The error for `bytes` of `what` that could not be registered: the limit, the need and the remedy.
pub(crate) fn exhausted(what: &str, bytes: usize, cause: impl Display) -> Error {
    Error::new(
        ErrorKind::Resource,
        format_args!("cannot register {} KiB for {what}: {cause}; {}", bytes.div_ceil(1024), advice()),
    )
}

/// Says, once per process, that the packed lane carries what could not be registered.
pub(crate) fn warn_of_fallback(cause: &Error) {
    static WARNED: Once = Once::new();
    WARNED
        .call_once(|| log::warn(format_args!("{cause}. Until then, transfers take the slower packed lane")));
}
