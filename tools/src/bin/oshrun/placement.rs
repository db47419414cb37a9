//! Which processors and which memory each PE gets.

use std::fmt;

use anyhow::{Result, ensure};
use rustix::thread::{CpuSet, sched_setaffinity};

use crate::policy::{Level, Mapping, Ranking, interleave};
use crate::topology::{Cpu, split};

#[derive(Clone, Debug)]
pub struct Binding {
    cpus: Vec<Cpu>,
    /// The NUMA node whose memory to prefer. It is set if the machine has several and the PE is bound within one.
    memory: Option<usize>,
}

pub struct Request {
    /// The number of OpenMP threads in each PE.
    pub threads: Vec<usize>,
    pub bind_to: Option<Level>,
    pub map_by: Option<Mapping>,
    pub rank_by: Option<Ranking>,
    /// `--use-hwthread-cpus`.
    pub counts_threads: bool,
}

/// Chooses a binding for every PE, or leaves all of them unbound.
pub fn place(cpus: &[Cpu], request: &Request) -> Result<Vec<Option<Binding>>> {
    let &Request { bind_to, map_by, counts_threads, .. } = request;
    let n_pes = request.threads.len();
    let mapping = map_by.unwrap_or(Mapping::BY_CORE);
    let domain = if mapping.level.groups_cores() { mapping.level } else { Level::Node };
    // Consecutive PEs share a core or hardware thread only under `ppr:N:core` or `ppr:N:hwthread`.
    let sharers =
        mapping.pes_each.filter(|_| matches!(mapping.level, Level::Thread | Level::Core)).unwrap_or(1);
    // `OMP_NUM_THREADS` decides a binding's size only if no option does.
    let follows_openmp =
        bind_to.is_none() && mapping.width.is_none() && domain == Level::Node && sharers == 1;
    let widths =
        if follows_openmp { request.threads.clone() } else { vec![mapping.width.unwrap_or(1); n_pes] };
    let needed = widths.iter().sum::<usize>();
    // A lone PE keeps the whole machine for its threads, and an oversubscribed one is best left to the scheduler.
    let unwanted = bind_to.is_none() && (needed > cpus.len() || (n_pes == 1 && map_by.is_none()));
    if cpus.is_empty() || bind_to == Some(Level::Node) || unwanted {
        return Ok(vec![None; n_pes]);
    }
    // PEs that share a core take it together. Under `--bind-to hwthread` they then divide its hardware threads.
    let shares_cores = mapping.level == Level::Core && sharers > 1;
    let divides_cores = shares_cores && bind_to == Some(Level::Thread);
    let by_thread = !shares_cores
        && (counts_threads
            || bind_to == Some(Level::Thread)
            || mapping.level == Level::Thread
            || (bind_to.is_none() && needed > split(cpus, Level::Core).count()));
    // A PE of several hardware threads takes those of the same cores, so that it shares few with other PEs.
    let keeps_siblings =
        mapping.level == Level::Thread || (needed > n_pes && (follows_openmp || counts_threads));
    let mut domains =
        Vec::from_iter(split(cpus, domain).map(|part| Domain::new(part, by_thread, keeps_siblings)));
    let has_numa = split(cpus, Level::Numa).count() > 1;
    let bound_level = match (bind_to, mapping.width) {
        (Some(level), _) => level,
        (None, None) if domain != Level::Node => domain,
        (None, _) => Level::Thread,
    };
    // Each binding is stored with the first processor that its PE took, by which `--rank-by` sorts.
    let mut placed = Vec::with_capacity(n_pes);
    for turn in 0..n_pes.div_ceil(sharers) {
        let width = widths[placed.len()];
        let units = if divides_cores { 1 } else { width };
        let first = turn * sharers / mapping.pes_each.unwrap_or(1);
        let mut candidates = (first..first + domains.len()).map(|index| index % domains.len());
        let index = candidates.find(|&index| domains[index].has_room(units)).unwrap_or(first % domains.len());
        let shared = domains[index].take(units)?;
        let mut threads = Domain::new(&shared, true, true);
        for _ in 0..sharers.min(n_pes - placed.len()) {
            let own = if divides_cores { threads.take(width)? } else { shared.clone() };
            let is_in_binding =
                |cpu: &&Cpu| own.iter().any(|mine| mine.part(bound_level) == cpu.part(bound_level));
            let cpus = Vec::from_iter(cpus.iter().filter(is_in_binding).copied());
            let memory = (has_numa && split(&cpus, Level::Numa).count() == 1).then_some(cpus[0].numa);
            placed.push((own[0], Binding { cpus, memory }));
        }
    }
    // Ignore `--rank-by` if the widths differ, because each binding was sized for its own PE.
    let ranking = request.rank_by.filter(|_| widths.iter().all(|&width| width == widths[0]));
    let position = |home: &Cpu, level| cpus.iter().position(|cpu| cpu.part(level) == home.part(level));
    match ranking {
        None | Some(Ranking::Slot | Ranking::InTurn(Level::Node)) => {}
        Some(Ranking::Fill) => placed.sort_by_cached_key(|(home, _)| position(home, Level::Thread)),
        Some(Ranking::Span(None)) => {
            placed = interleave(placed, |(home, _)| position(home, domain).unwrap_or(0))
        }
        Some(Ranking::InTurn(level) | Ranking::Span(Some(level))) => {
            placed = interleave(placed, |(home, _)| position(home, level).unwrap_or(0));
        }
    }
    Ok(placed.into_iter().map(|(_, binding)| Some(binding)).collect())
}

/// A part of the machine, such as a socket, that hands out its cores or hardware threads round-robin.
struct Domain<'a> {
    units: Vec<&'a [Cpu]>,
    taken: usize,
}

impl<'a> Domain<'a> {
    fn new(cpus: &'a [Cpu], by_thread: bool, keeps_siblings: bool) -> Self {
        let mut units: Vec<&[Cpu]> =
            split(cpus, if by_thread { Level::Thread } else { Level::Core }).collect();
        if !keeps_siblings {
            // Whole cores first: no core gets a second PE while another has none.
            let siblings_before =
                |cpu: Cpu| cpus.iter().filter(|other| other.core == cpu.core && other.id < cpu.id).count();
            units.sort_by_cached_key(|unit| siblings_before(unit[0]));
        }
        Self { units, taken: 0 }
    }

    fn has_room(&self, width: usize) -> bool {
        self.taken + width <= self.units.len()
    }

    /// Takes the next `width` units. Once all are taken, it starts again from the first.
    fn take(&mut self, width: usize) -> Result<Vec<Cpu>> {
        let available = self.units.len();
        ensure!(
            width <= available,
            "--map-by asks for PE={width} where there is room for {available}; ask for fewer"
        );
        let units = self.units.iter().cycle().skip(self.taken % available).take(width);
        self.taken += width;
        Ok(units.flat_map(|unit| unit.iter().copied()).collect())
    }
}

impl Binding {
    /// A binding to all of `cpus`, which keeps an otherwise unbound PE within `--cpu-set`.
    pub fn anywhere_in(cpus: &[Cpu]) -> Self {
        Self { cpus: cpus.to_vec(), memory: None }
    }

    pub fn n_cpus(&self) -> usize {
        self.cpus.len()
    }

    /// Binds the calling process. Failure, as in a sandbox, is ignored because it affects only speed.
    pub fn apply(&self) {
        let mut set = CpuSet::new();
        self.cpus.iter().filter(|cpu| cpu.id < CpuSet::MAX_CPU).for_each(|cpu| set.set(cpu.id));
        let _ = sched_setaffinity(None, &set);
        if let Some(node) = self.memory {
            prefer_memory_of(node);
        }
    }
}

/// Prefers a NUMA node's memory without requiring it, so that allocations spill over when the node is full. A policy
/// that was inherited from numactl is left alone.
fn prefer_memory_of(node: usize) {
    let mut policy = libc::MPOL_DEFAULT;
    let mut mask: Vec<u64> = vec![0; node / 64 + 2];
    mask[node / 64] = 1 << (node % 64);
    // SAFETY: the first call writes only `policy`; the second reads no more bits than the mask has.
    unsafe {
        libc::syscall(libc::SYS_get_mempolicy, &raw mut policy, 0usize, 0usize, 0usize, 0usize);
        if policy == libc::MPOL_DEFAULT {
            libc::syscall(libc::SYS_set_mempolicy, libc::MPOL_PREFERRED, mask.as_ptr(), mask.len() * 64);
        }
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let list = |level: Level| ranges(self.cpus.iter().map(|cpu| cpu.part(level)).collect());
        write!(formatter, "CPU {} (socket {})", list(Level::Thread), list(Level::Socket))?;
        self.memory.map_or(Ok(()), |node| write!(formatter, ", memory on NUMA node {node}"))
    }
}

/// Formats numbers as ranges, such as "0-3,8".
fn ranges(mut numbers: Vec<usize>) -> String {
    numbers.sort_unstable();
    numbers.dedup();
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<String>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::BindTo;

    /// Two sockets of two cores, each with its own caches; core N has threads N and N + 4.
    fn machine() -> Vec<Cpu> {
        let cpu =
            |id: usize| Cpu { id, core: id % 4, socket: id % 4 / 2, numa: id % 4 / 2, caches: [id % 4; 3] };
        [0, 4, 1, 5, 2, 6, 3, 7].map(cpu).to_vec()
    }

    fn request(n_pes: usize, bind_to: &str, map_by: &str) -> Request {
        let bind_to = BindTo::parse(bind_to).ok().map(|bind_to| bind_to.level);
        let map_by = Mapping::parse(map_by).ok();
        let counts_threads = map_by.is_some_and(|mapping| mapping.counts_threads);
        Request { threads: vec![1; n_pes], bind_to, map_by, rank_by: None, counts_threads }
    }

    fn placed(cpus: &[Cpu], n_pes: usize, bind_to: &str, map_by: &str) -> String {
        shown(cpus, &request(n_pes, bind_to, map_by))
    }

    fn shown(cpus: &[Cpu], request: &Request) -> String {
        let bindings = place(cpus, request);
        let ids = |binding: Binding| ranges(binding.cpus.iter().map(|cpu| cpu.id).collect());
        let each = bindings.unwrap().into_iter().map(|binding| binding.map_or("-".to_owned(), ids));
        each.collect::<Vec<String>>().join(" ")
    }

    #[test]
    fn whole_cores_come_first_then_threads_then_nothing() {
        assert_eq!(placed(&machine(), 1, "", ""), "-");
        assert_eq!(placed(&machine(), 3, "", ""), "0,4 1,5 2,6");
        assert_eq!(placed(&machine(), 6, "", ""), "0 1 2 3 4 5");
        assert_eq!(placed(&machine(), 9, "", ""), "- - - - - - - - -");
    }

    #[test]
    fn the_options_choose_the_order_and_the_extent() {
        for (n_pes, bind_to, map_by, expected) in [
            (2, "none", "socket", "- -"),
            (1, "core", "", "0,4"),
            (5, "core:overload-allowed", "", "0,4 1,5 2,6 3,7 0,4"),
            (3, "hwthread", "", "0 1 2"),
            (3, "", "hwthread", "0 4 1"),
            (3, "socket", "", "0-1,4-5 0-1,4-5 2-3,6-7"),
            (4, "core", "package", "0,4 2,6 1,5 3,7"),
            (2, "", "numa", "0-1,4-5 2-3,6-7"),
            (2, "", "slot:PE=2", "0-1,4-5 2-3,6-7"),
            (3, "core", "ppr:2:socket", "0,4 1,5 2,6"),
            (3, "", "ppr:2:core", "0,4 0,4 1,5"),
            (6, "", "ppr:2:core", "0,4 0,4 1,5 1,5 2,6 2,6"),
            (5, "hwthread", "ppr:2:core", "0 4 1 5 2"),
            (4, "hwthread", "ppr:3:core", "0 4 0 1"),
            (3, "", "ppr:2:hwthread", "0 0 4"),
            (2, "", "ppr:2:node:oversubscribe", "0,4 1,5"),
            (2, "", ":oversubscribe", "0,4 1,5"),
            (2, "", "numa:span", "0-1,4-5 2-3,6-7"),
            (5, "", "l3cache", "0,4 1,5 2,6 3,7 0,4"),
            (2, "", "core:hwtcpus", "0 1"),
            (2, "", "core:hwtcpus:PE=2", "0,4 1,5"),
        ] {
            assert_eq!(placed(&machine(), n_pes, bind_to, map_by), expected, "{bind_to:?} {map_by:?}");
        }
    }

    #[test]
    fn openmp_threads_size_a_binding_that_no_option_has_sized() {
        for (threads, bind_to, map_by, expected) in [
            (vec![2, 2], "", "", "0-1,4-5 2-3,6-7"),
            (vec![1, 3], "", "", "0,4 1-3,5-7"),
            (vec![2, 2, 2, 2], "", "", "0,4 1,5 2,6 3,7"),
            (vec![5, 5], "", "", "- -"),
            (vec![2, 2], "", "ppr:2:node", "0-1,4-5 2-3,6-7"),
            (vec![2, 2], "core", "", "0,4 1,5"),
            (vec![2, 2], "", "core:PE=1", "0,4 1,5"),
            (vec![3, 3], "", "socket", "0-1,4-5 2-3,6-7"),
        ] {
            let request = Request { threads, ..request(0, bind_to, map_by) };
            assert_eq!(shown(&machine(), &request), expected, "{:?} {bind_to:?} {map_by:?}", request.threads);
        }
    }

    #[test]
    fn ranking_renumbers_the_same_places() {
        for (map_by, rank_by, expected) in [
            ("socket", "slot", "0,4 2,6 1,5 3,7"),
            ("socket", "core", "0,4 1,5 2,6 3,7"),
            ("socket", "fill", "0,4 1,5 2,6 3,7"),
            ("core", "socket", "0,4 2,6 1,5 3,7"),
            ("ppr:2:socket", "span", "0,4 2,6 1,5 3,7"),
        ] {
            let request =
                Request { rank_by: Some(Ranking::parse(rank_by).unwrap()), ..request(4, "core", map_by) };
            assert_eq!(shown(&machine(), &request), expected, "{map_by} {rank_by}");
        }
    }

    #[test]
    fn a_lopsided_cpu_set_is_filled_without_sharing() {
        let cpus: Vec<Cpu> = machine().into_iter().filter(|cpu| [0, 2, 3, 7].contains(&cpu.id)).collect();
        assert_eq!(placed(&cpus, 3, "core", "socket"), "0 2 3,7");
    }

    #[test]
    fn memory_follows_a_pe_that_stays_within_one_numa_node() {
        let shown = |map_by: &str| {
            let bindings = place(&machine(), &request(3, "core", map_by)).unwrap();
            bindings[2].as_ref().unwrap().to_string()
        };
        assert_eq!(shown("core"), "CPU 2,6 (socket 1), memory on NUMA node 1");
        assert_eq!(shown("core:PE=4"), "CPU 0-7 (socket 0-1)");
    }
}
