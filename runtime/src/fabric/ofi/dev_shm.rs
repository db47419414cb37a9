//! The space that libfabric's shm provider needs in `/dev/shm`.
//!
//! The provider gives no sign that it lacks space: it hides itself from `fi_getinfo`, or its process dies of `SIGBUS`.

use crate::base::log;

/// The most that one endpoint's sparse file can take, and what it takes at once (measured on 1.17; 2.6 takes less).
const FILE_MIB: usize = 16;
const INITIAL_MIB: usize = 4;

fn available_mib() -> Option<usize> {
    rustix::fs::statvfs("/dev/shm").ok().map(|space| ((space.f_bavail * space.f_frsize) >> 20) as usize)
}

/// The provider asks for room for one file for each online CPU, however many PEs there are (`smr_shm_space_check`).
fn files_expected() -> usize {
    // SAFETY: it only returns a number.
    unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize
}

fn describe(available: usize, local_pes: usize) -> String {
    format!(
        "/dev/shm has {available} MiB free, but libfabric's shm provider needs {} MiB, which is {FILE_MIB} MiB for each \
         CPU or each PE of the node; enlarge /dev/shm (--shm-size for a container), or unset TALLY_LOCAL",
        files_expected().max(local_pes) * FILE_MIB
    )
}

/// Why the provider has hidden itself, if the reason is a lack of space.
pub(super) fn explain_absence(local_pes: usize) -> Option<String> {
    let available = available_mib().filter(|&available| available < files_expected() * FILE_MIB)?;
    Some(describe(available, local_pes))
}

/// Fails if the node's endpoints cannot all start. If they could only run out of space later, the PE that `warns`
/// says so. Call it before any PE of the node opens its endpoint.
pub(super) fn check(local_pes: usize, warns: bool) -> Result<(), String> {
    let Some(available) = available_mib() else { return Ok(()) };
    if available < local_pes * INITIAL_MIB {
        return Err(describe(available, local_pes));
    }
    if warns && available < local_pes * FILE_MIB {
        log::warn(format_args!(
            "heavy traffic may end the job with SIGBUS: {}",
            describe(available, local_pes)
        ));
    }
    Ok(())
}
