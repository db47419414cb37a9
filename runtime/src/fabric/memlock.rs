//! What to tell the user when memory cannot be registered with an adapter.

use std::fmt::Display;
use std::sync::Once;

use rustix::process::{Resource, getrlimit};

use crate::base::error::{Error, ErrorKind};
use crate::base::log;

/// The error for `bytes` of `what` that could not be registered: the limit, the need and the remedy.
pub(crate) fn exhausted(what: &str, bytes: usize, cause: impl Display) -> Error {
    let advice = match getrlimit(Resource::Memlock).current {
        Some(limit) => format!(
            "the locked-memory limit is {} KiB. Raise it with `ulimit -l unlimited` where the PEs start \
             (memlock in limits.conf, LimitMEMLOCK for slurmd, --ulimit memlock=-1 for a container)",
            limit / 1024
        ),
        None => "the locked-memory limit is unlimited, so check the adapter's own limits and the node's \
                 free memory"
            .to_owned(),
    };
    Error::new(
        ErrorKind::Resource,
        format_args!("cannot register {} KiB for {what}: {cause}; {advice}", bytes.div_ceil(1024)),
    )
}

/// Says, once per process, that the packed lane carries what could not be registered.
pub(crate) fn warn_of_fallback(cause: &Error) {
    static WARNED: Once = Once::new();
    WARNED
        .call_once(|| log::warn(format_args!("{cause}. Until then, transfers take the slower packed lane")));
}
