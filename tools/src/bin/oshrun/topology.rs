//! The processors that the job may use, from hwloc or from sysfs.

use rustix::thread::{CpuSet, sched_getaffinity};

use crate::policy::Level;

/// A hardware thread. Cores are numbered across the whole machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cpu {
    pub id: usize,
    pub core: usize,
    pub socket: usize,
    pub numa: usize,
    /// The numbers of its L1, L2 and L3 caches. An unknown cache has the core's number, or for L3 the socket's.
    pub caches: [usize; 3],
}

impl Cpu {
    /// The number of the part of the machine that this thread is in.
    pub fn part(&self, level: Level) -> usize {
        match level {
            Level::Thread => self.id,
            Level::Core => self.core,
            Level::L1Cache => self.caches[0],
            Level::L2Cache => self.caches[1],
            Level::L3Cache => self.caches[2],
            Level::Numa => self.numa,
            Level::Socket => self.socket,
            Level::Node => 0,
        }
    }
}

/// Groups the processors by their part at `level`.
pub fn split(cpus: &[Cpu], level: Level) -> impl Iterator<Item = &[Cpu]> {
    cpus.chunk_by(move |a, b| a.part(level) == b.part(level))
}

/// The processors in the inherited CPU set, sorted so that those of one socket, cache or core are adjacent.
pub fn usable_cpus() -> Vec<Cpu> {
    // If the set cannot be read, it is empty and the PEs stay unbound.
    let allowed = sched_getaffinity(None).unwrap_or_default();
    let allowed: Vec<usize> = (0..CpuSet::MAX_CPU).filter(|&id| allowed.is_set(id)).collect();
    #[cfg(feature = "hwloc")]
    if let Some(cpus) = hwloc::describe(&allowed) {
        return cpus;
    }
    sysfs::describe("/sys/devices/system".as_ref(), &allowed)
}

#[cfg(feature = "hwloc")]
mod hwloc {
    use hwlocality::Topology;
    use hwlocality::object::TopologyObject;
    use hwlocality::object::types::ObjectType;

    use super::Cpu;

    /// These plugins find devices by loading drivers and calling X servers. They would slow every launch.
    const DEVICE_PLUGINS: &str = "hwloc_gl,hwloc_opencl,hwloc_pci,hwloc_cuda,hwloc_nvml,hwloc_rsmi,\
                                  hwloc_levelzero,hwloc_xml_libxml";
    const BLACKLIST: &str = "HWLOC_PLUGINS_BLACKLIST";

    pub fn describe(allowed: &[usize]) -> Option<Vec<Cpu>> {
        let topology = load()?;
        let describe = |thread: &TopologyObject| {
            let index_of = |kind| thread.first_ancestor_with_type(kind).map(TopologyObject::logical_index);
            let core = index_of(ObjectType::Core).unwrap_or(thread.logical_index());
            let socket = index_of(ObjectType::Package).unwrap_or(0);
            let caches =
                [(ObjectType::L1Cache, core), (ObjectType::L2Cache, core), (ObjectType::L3Cache, socket)];
            Some(Cpu {
                id: thread.os_index()?,
                core,
                socket,
                caches: caches.map(|(kind, otherwise)| index_of(kind).unwrap_or(otherwise)),
                numa: thread.nodeset()?.first_set()?.into(),
            })
        };
        // The inherited set says nothing about a machine that HWLOC_SYNTHETIC or HWLOC_XMLFILE describes.
        let is_usable = |cpu: &Cpu| !topology.is_this_system() || allowed.contains(&cpu.id);
        Some(topology.objects_with_type(ObjectType::PU).filter_map(describe).filter(is_usable).collect())
    }

    fn load() -> Option<Topology> {
        if std::env::var_os(BLACKLIST).is_some() {
            return discover();
        }
        // SAFETY: the launcher has one thread until the PEs have started.
        unsafe { std::env::set_var(BLACKLIST, DEVICE_PLUGINS) };
        let topology = discover();
        // SAFETY: there is still one thread, since hwloc starts none without its device plugins.
        unsafe { std::env::remove_var(BLACKLIST) };
        topology
    }

    /// Linux tells all that placement needs. The x86 component would run on every processor in turn to ask it again.
    /// On other processors hwloc lacks that component, and refuses its name.
    fn discover() -> Option<Topology> {
        Topology::builder().without_component("x86").unwrap_or_default().build().ok()
    }
}

mod sysfs {
    use std::fs;
    use std::path::Path;

    use super::Cpu;

    pub fn describe(system: &Path, allowed: &[usize]) -> Vec<Cpu> {
        let mut cpus: Vec<Cpu> = allowed.iter().map(|&id| describe_one(system, id)).collect();
        cpus.sort_by_key(|cpu| (cpu.socket, cpu.numa, cpu.caches[2], cpu.caches[1], cpu.core, cpu.id));
        cpus
    }

    fn describe_one(system: &Path, id: usize) -> Cpu {
        let directory = system.join(format!("cpu/cpu{id}"));
        let first_number = |file: &str| -> Option<usize> {
            fs::read_to_string(directory.join(file)).ok()?.split([',', '-', '\n']).next()?.parse().ok()
        };
        let mut entries = fs::read_dir(&directory).into_iter().flatten().flatten();
        let numa = entries.find_map(|entry| entry.file_name().to_str()?.strip_prefix("node")?.parse().ok());
        // Identify a core by its first hardware thread, because `core_id` repeats between sockets and dies.
        let core = first_number("topology/thread_siblings_list").unwrap_or(id);
        let socket = first_number("topology/physical_package_id").unwrap_or(0);
        let mut caches = [core, core, socket];
        let levels =
            (0..).map_while(|index| Some((index, first_number(&format!("cache/index{index}/level"))?)));
        for (index, level) in levels.filter(|(_, level)| (1..=3).contains(level)) {
            caches[level - 1] = first_number(&format!("cache/index{index}/shared_cpu_list")).unwrap_or(core);
        }
        Cpu { id, core, socket, numa: numa.unwrap_or(0), caches }
    }

    #[test]
    fn interleaved_sockets_and_threads_are_put_in_order() {
        let system = tempfile::tempdir().unwrap();
        for id in 0..8 {
            let cpu = system.path().join(format!("cpu/cpu{id}"));
            fs::create_dir_all(cpu.join("topology")).unwrap();
            fs::create_dir(cpu.join(format!("node{}", id % 2))).unwrap();
            fs::create_dir_all(cpu.join("cache/index0")).unwrap();
            fs::write(cpu.join("cache/index0/level"), "3\n").unwrap();
            fs::write(cpu.join("cache/index0/shared_cpu_list"), format!("{},{}\n", id % 4, id % 4 + 4))
                .unwrap();
            fs::write(cpu.join("topology/physical_package_id"), format!("{}\n", id % 2)).unwrap();
            fs::write(cpu.join("topology/thread_siblings_list"), format!("{},{}\n", id % 4, id % 4 + 4))
                .unwrap();
        }
        let cpus = describe(system.path(), &[0, 1, 2, 4, 5, 7]);
        assert_eq!(cpus.iter().map(|cpu| cpu.id).collect::<Vec<_>>(), [0, 4, 2, 1, 5, 7]);
        assert_eq!(cpus[5], Cpu { id: 7, core: 3, socket: 1, numa: 1, caches: [3, 3, 3] });
        assert_eq!(
            describe(system.path(), &[9]),
            [Cpu { id: 9, core: 9, socket: 0, numa: 0, caches: [9, 9, 0] }]
        );
    }
}
