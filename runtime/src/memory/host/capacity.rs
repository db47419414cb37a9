//! How much memory this process can still get.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::base::os::descriptors::read_to_string;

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

/// A memory cgroup that this process is in, directly or through its ancestors.
pub(crate) struct Cgroup {
    directory: PathBuf,
    /// The files of its limit and its usage, and the prefix of its statistics.
    names: [&'static str; 3],
}

impl Cgroup {
    /// Innermost first.
    pub fn all() -> Vec<Self> {
        Self::under(Path::new("/sys/fs/cgroup"), &read_to_string("/proc/self/cgroup").unwrap_or_default())
    }

    fn under(root: &Path, memberships: &str) -> Vec<Self> {
        let hierarchies = memberships.lines().filter_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            let (root, names) = match controllers {
                "" => (root.to_owned(), ["memory.max", "memory.current", ""]),
                "memory" => {
                    (root.join("memory"), ["memory.limit_in_bytes", "memory.usage_in_bytes", "total_"])
                }
                _ => return None,
            };
            let ancestors = Path::new(group.trim_start_matches('/')).ancestors();
            Some(ancestors.map(move |ancestor| Self { directory: root.join(ancestor), names }))
        });
        hierarchies.flatten().filter(|group| group.directory.join(group.names[0]).exists()).collect()
    }

    /// Identifies the group to all of the machine's processes, whatever their namespaces call it. It is never 0.
    pub fn identity(&self) -> u32 {
        let mut hasher = DefaultHasher::new();
        self.directory.metadata().map(|file| (file.dev(), file.ino())).ok().hash(&mut hasher);
        hasher.finish() as u32 | 1
    }

    /// The bytes that the group can still use, or `None` if it has no limit.
    fn room(&self) -> Option<usize> {
        let [limit, usage, prefix] = self.names;
        let limit = number_in(self.directory.join(limit))?;
        let stat = read_to_string(self.directory.join("memory.stat")).unwrap_or_default();
        let reclaimable: usize = ["inactive_file ", "active_file "]
            .iter()
            .filter_map(|key| field(&stat, &format!("{prefix}{key}")))
            .sum();
        Some(limit.saturating_sub(number_in(self.directory.join(usage))?.saturating_sub(reclaimable)))
    }
}

/// The pools that this PE's memory comes from: the machine and each cgroup, with the number of PEs that share it.
pub(crate) struct Supplies {
    /// The PEs on this machine, over all of its virtual nodes.
    pub machine_pes: usize,
    pub cgroups: Vec<(Cgroup, usize)>,
}

pub(super) struct MemoryBudget {
    pub limiter: &'static str,
    pub pes: usize,
    /// The bytes that could be used now without anything being killed.
    pub available: usize,
}

/// The pool that has the least memory left for each of its PEs.
pub(super) fn tightest(supplies: &Supplies) -> MemoryBudget {
    let meminfo = read_to_string("/proc/meminfo").unwrap_or_default();
    let available = field(&meminfo, "MemAvailable:")
        .map_or_else(installed, |kib| (kib + field(&meminfo, "SwapFree:").unwrap_or(0)) * 1024);
    let machine = MemoryBudget { limiter: "the node", pes: supplies.machine_pes, available };
    let cgroups = supplies.cgroups.iter().filter_map(|(group, pes)| {
        Some(MemoryBudget { limiter: "the memory cgroup", pes: *pes, available: group.room()? })
    });
    cgroups.fold(machine, |least, room| std::cmp::min_by_key(least, room, |room| room.available / room.pes))
}

/// Whether the kernel refuses a page at the fault, with SIGBUS, instead of overcommitting.
pub(super) fn is_strict() -> bool {
    number_in("/proc/sys/vm/overcommit_memory") == Some(2)
}

#[cfg(test)]
#[allow(clippy::disallowed_methods)]
mod tests {
    use super::*;

    #[test]
    fn a_cgroups_ancestors_limit_it_too() {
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
        let rooms =
            |memberships| Vec::from_iter(Cgroup::under(root.path(), memberships).iter().map(Cgroup::room));
        assert_eq!(rooms("1:cpu:/other\n0::/job/step\n"), [None, Some(500)]);
        assert_eq!(rooms("0::/\n"), []);
    }
}
