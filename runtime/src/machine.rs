//! The machine that this process runs on.

use rustix::thread::{CpuSet, sched_getaffinity};

/// The same for all processes under one kernel, whatever their namespaces.
pub(crate) fn boot_id() -> String {
    std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}

/// The CPUs that the calling thread may run on; all, if the kernel does not say.
pub(crate) fn allowed_cpus() -> impl Iterator<Item = usize> {
    let allowed: Option<CpuSet> = sched_getaffinity(None).ok();
    (0..CpuSet::MAX_CPU).filter(move |&cpu| allowed.is_none_or(|allowed| allowed.is_set(cpu)))
}
