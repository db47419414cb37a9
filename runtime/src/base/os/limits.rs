//! Finds the resource limits that explain a failure.
//!
//! Libraries and the dynamic linker seldom say which limit they ran into: they report that a provider is missing, or
//! that a segment cannot be mapped. So after such a failure the runtime looks for limits that are nearly used up.

use std::fmt::Display;

use rustix::process::{Resource, getrlimit};

use crate::base::os::descriptors;
use crate::base::os::signals::without_signals;

/// The stack of a thread that Rust starts, and of one that glibc starts when `ulimit -s` is unlimited.
const DEFAULT_STACK_BYTES: usize = 2 << 20;
/// Roughly the most that libfabric or libpmix takes to start, with the libraries that it loads.
pub(crate) const LIBRARY_DESCRIPTORS: usize = 24;
const LIBRARY_BYTES: usize = 256 << 20;

/// The soft limit on a resource, if there is one.
pub(crate) fn soft(resource: Resource) -> Option<usize> {
    getrlimit(resource).current.map(|limit| limit as usize)
}

/// A memory figure of this process in bytes, by the name of its line in `/proc/self/status`.
pub(crate) fn usage(key: &str) -> usize {
    let status = descriptors::read_to_string("/proc/self/status").unwrap_or_default();
    let kibibytes = |line: &str| line.strip_prefix(key)?.split_whitespace().next()?.parse::<usize>().ok();
    status.lines().find_map(kibibytes).unwrap_or(0) << 10
}

/// Describes each limit on memory that leaves less than `bytes`.
fn short_of_memory(bytes: usize) -> impl Iterator<Item = String> {
    let limits = [
        (Resource::As, "-v", "VmSize:", "address space"),
        (Resource::Data, "-d", "VmData:", "private memory"),
    ];
    limits.into_iter().filter_map(move |(resource, flag, key, what)| {
        let limit = soft(resource)?;
        let left = limit.saturating_sub(usage(key));
        (left < bytes).then(|| {
            format!(
                "this PE may have {} MiB of {what} and has {} MiB left; raise `ulimit {flag}`",
                limit >> 20,
                left >> 20
            )
        })
    })
}

/// Checks that a C library could start a thread. The error names the limit that prevents it, with the remedy.
pub(crate) fn try_thread() -> Result<(), String> {
    let stack = soft(Resource::Stack).unwrap_or(DEFAULT_STACK_BYTES);
    let probe = || std::thread::Builder::new().stack_size(stack).spawn(|| ()).map(|thread| thread.join());
    without_signals(probe).map(drop).map_err(|_| match short_of_memory(2 * stack).next() {
        Some(shortage) => {
            format!("{shortage}, or lower `ulimit -s`, which gives each thread {} MiB", stack >> 20)
        }
        None if stack > LIBRARY_BYTES => {
            format!("each thread's stack takes {} MiB; lower `ulimit -s`", stack >> 20)
        }
        None => describe_thread_limit(),
    })
}

fn describe_thread_limit() -> String {
    match soft(Resource::Nproc) {
        Some(limit) => format!(
            "this user may have {limit} processes and threads; raise `ulimit -u`, or the cgroup's pids.max if that is lower"
        ),
        None => {
            "the system allows no more threads; raise the cgroup's pids.max, or kernel.threads-max".to_owned()
        }
    }
}

/// Why one of the runtime's threads could not start, with the remedy.
pub(crate) fn explain_thread_failure() -> String {
    short_of_memory(2 * DEFAULT_STACK_BYTES).next().unwrap_or_else(describe_thread_limit)
}

/// Why `bytes` of private memory could not be mapped, with the remedy.
pub(crate) fn explain_mapping_failure(bytes: usize) -> String {
    short_of_memory(2 * bytes).next().unwrap_or_else(|| "check the node's free memory".to_owned())
}

/// Prefixes a library's error message with the limits that may have kept it from starting, if there are any.
pub(crate) fn explain_library_failure(failure: impl Display) -> String {
    let descriptors = (descriptors::spare(LIBRARY_DESCRIPTORS) < LIBRARY_DESCRIPTORS).then(|| {
        descriptors::describe_shortage(format_args!("about {LIBRARY_DESCRIPTORS} to start a library"))
    });
    let memory = try_thread().err().or_else(|| short_of_memory(LIBRARY_BYTES).next());
    let suspects = Vec::from_iter(descriptors.into_iter().chain(memory));
    if suspects.is_empty() {
        return failure.to_string();
    }
    format!("{}. That is the likely cause of this failure: {failure}", suspects.join(". Also, "))
}
