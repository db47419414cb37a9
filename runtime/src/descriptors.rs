//! The limit on open files.

use rustix::process::{Resource, Rlimit};

/// Keeps our sockets from using up descriptors that the program counts on.
pub(crate) fn make_room(wanted: u64) {
    let Rlimit { current: Some(soft), maximum } = rustix::process::getrlimit(Resource::Nofile) else {
        return;
    };
    if wanted > soft / 8 {
        let raised: u64 = (soft + wanted).min(maximum.unwrap_or(u64::MAX));
        // If this fails and the room is needed, the call that needs it says so.
        let _ = rustix::process::setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum });
    }
}
