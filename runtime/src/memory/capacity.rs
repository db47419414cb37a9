//! How much memory and address space this process can still get.

use std::fs::read_to_string;
use std::path::Path;

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};
use rustix::process::{Resource, getrlimit};

/// The number after `key` at the start of a line.
fn field(text: &str, key: &str) -> Option<usize> {
    text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse().ok())
}

fn number_in(path: impl AsRef<Path>) -> Option<usize> {
    read_to_string(path).ok()?.trim().parse().ok()
}

/// The machine's memory and swap.
pub(super) fn installed() -> usize {
    let info = rustix::system::sysinfo();
    (info.totalram + info.totalswap) as usize * info.mem_unit as usize
}

/// The bytes that could be used now without anything being killed, and what sets that limit.
pub(super) fn available() -> (usize, &'static str) {
    let meminfo: String = read_to_string("/proc/meminfo").unwrap_or_default();
    let machine: usize = field(&meminfo, "MemAvailable:")
        .map_or_else(installed, |kib| (kib + field(&meminfo, "SwapFree:").unwrap_or(0)) * 1024);
    let groups: String = read_to_string("/proc/self/cgroup").unwrap_or_default();
    match cgroup_room(Path::new("/sys/fs/cgroup"), &groups) {
        Some(room) if room < machine => (room, "the memory cgroup"),
        _ => (machine, "the node"),
    }
}

/// The least room under any limit of this process's memory cgroup and its ancestors.
fn cgroup_room(root: &Path, memberships: &str) -> Option<usize> {
    let rooms = memberships.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, limit, usage, cache) = match controllers {
            "" => (root.to_owned(), "memory.max", "memory.current", ""),
            "memory" => (root.join("memory"), "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
            _ => return None,
        };
        let room = |ancestor: &Path| {
            let directory = root.join(ancestor);
            let limit: usize = number_in(directory.join(limit))?;
            let stat: String = read_to_string(directory.join("memory.stat")).unwrap_or_default();
            let reclaimable: usize = ["inactive_file ", "active_file "]
                .iter()
                .filter_map(|key| field(&stat, &format!("{cache}{key}")))
                .sum();
            Some(limit.saturating_sub(number_in(directory.join(usage))?.saturating_sub(reclaimable)))
        };
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(room).min()
    });
    rooms.min()
}

/// Whether the kernel refuses a page at the fault, with SIGBUS, instead of overcommitting.
pub(super) fn is_strict() -> bool {
    number_in("/proc/sys/vm/overcommit_memory") == Some(2)
}

/// How much of `wanted` one file mapping may take, leaving the program its share under `ulimit -v`.
pub(super) fn address_space(wanted: usize) -> usize {
    let limit = |resource: Resource| getrlimit(resource).current.map_or(usize::MAX, |bytes| bytes as usize);
    let share: usize = match limit(Resource::As) {
        usize::MAX => 1 << 46,
        limit => {
            let status: String = read_to_string("/proc/self/status").unwrap_or_default();
            limit.saturating_sub(field(&status, "VmSize:").unwrap_or(0) * 1024) / 3 * 2
        }
    };
    let mut bytes: usize = wanted.min(share).min(limit(Resource::Fsize));
    while bytes > 0 && !can_reserve(bytes) {
        bytes /= 2;
    }
    bytes
}

fn can_reserve(bytes: usize) -> bool {
    // SAFETY: a fresh, inaccessible mapping, removed at once.
    unsafe {
        mmap_anonymous(
            std::ptr::null_mut(),
            bytes,
            ProtFlags::empty(),
            MapFlags::PRIVATE | MapFlags::NORESERVE,
        )
        .and_then(|start| munmap(start, bytes))
        .is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_cgroup_ancestor_sets_the_room() {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("job/memory.max", "1000\n"),
            ("job/memory.current", "700\n"),
            ("job/memory.stat", "anon 500\ninactive_file 150\nactive_file 50\n"),
            ("job/step/memory.max", "max\n"),
            ("job/step/memory.current", "600\n"),
        ] {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        assert_eq!(cgroup_room(root.path(), "1:cpu:/other\n0::/job/step\n"), Some(500));
        assert_eq!(cgroup_room(root.path(), "0::/\n"), None);
    }
}
