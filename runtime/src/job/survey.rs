//! At start-up each PE reports its settings and resources to all the others. From those reports they detect
//! mismatches, agree on the size of the heap, and find out whether a machine is oversubscribed.

use std::hash::{DefaultHasher, Hash, Hasher};

use bytemuck::{Pod, Zeroable};

use super::config::JobConfig;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::machine::{allowed_cpus, boot_id};
use crate::bootstrap::Exchange;
use crate::memory::{Cgroup, Constraint, Executable, Geometry, Memory, Supplies};

type IsOn = fn(&JobConfig) -> bool;

/// Settings that change how PEs talk to each other, as bits of [`PeReport::switches`].
const SWITCHES: [(&str, IsOn); 7] = [
    ("TALLY_LOCAL", |config| config.settings.local_ofi),
    ("TALLY_ATOMICS", |config| config.settings.nic_atomics),
    ("TALLY_CHECK", |config| config.settings.check),
    ("TALLY_RACES", |config| config.settings.detects_races()),
    ("TALLY_SHARE_BUFFERS", |config| config.settings.share_buffers),
    ("TALLY_PROFILE", |config| config.settings.profile.is_some()),
    ("the choice to remap global variables", |config| config.remaps_globals && !config.is_embedded),
];

/// What one PE tells all the others.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PeReport {
    program: u64,
    /// `SHMEM_SYMMETRIC_SIZE`, or `u64::MAX` if that is unset.
    cap: u64,
    switches: u32,
    has_gaps: u32,
    /// `TALLY_CONNECTIONS`, or `u64::MAX` if that is unset.
    connections: u64,
    control: u64,
    heap: u64,
    alignment: u64,
    /// The limit that shrank `heap`, or zeros.
    shrunk_by: Constraint,
    machine: u64,
    /// A bit for each core that the PE may run on, by core number modulo 512.
    cores: [u64; 8],
    /// The identities of the PE's memory cgroups, outermost first, padded with zeros.
    cgroups: [u32; 8],
}

impl PeReport {
    fn own(config: &JobConfig, program: &Executable, geometry: Geometry, cgroups: &[Cgroup]) -> Self {
        let mut machine = DefaultHasher::new();
        boot_id().hash(&mut machine);
        let mut cores = [0u64; 8];
        for core in allowed_cpus() {
            cores[core / 64 % 8] |= 1 << (core % 64);
        }
        Self {
            program: if config.is_embedded { 0 } else { program.fingerprint },
            cap: config.settings.symmetric_size.map_or(u64::MAX, |cap| cap as u64),
            switches: SWITCHES
                .iter()
                .enumerate()
                .map(|(bit, (_, is_on))| u32::from(is_on(config)) << bit)
                .sum(),
            has_gaps: geometry.has_gaps.into(),
            connections: config.settings.connections.map_or(u64::MAX, |most| most as u64),
            control: geometry.control as u64,
            heap: geometry.heap as u64,
            alignment: geometry.alignment as u64,
            shrunk_by: geometry.shrunk_by.unwrap_or_else(Constraint::zeroed),
            machine: machine.finish(),
            cores,
            cgroups: std::array::from_fn(|index| cgroups.iter().nth_back(index).map_or(0, Cgroup::identity)),
        }
    }

    /// Why PE `pe`, with this report, cannot be in one job with PE 0.
    fn conflict(&self, pe: usize, first: &Self) -> Option<String> {
        let cap = |report: &Self| {
            if report.cap == u64::MAX { "unset".to_owned() } else { format!("{} bytes", report.cap) }
        };
        if self.program != first.program {
            return Some(format!(
                "PE {pe} runs a different executable from PE 0, so their global variables do not match; start the same build everywhere"
            ));
        }
        let name = if self.cap != first.cap {
            format!("SHMEM_SYMMETRIC_SIZE is {} on PE 0 and {} on PE {pe}", cap(first), cap(self))
        } else if self.connections != first.connections {
            format!("TALLY_CONNECTIONS differs between PE 0 and PE {pe}")
        } else {
            let (name, _) = SWITCHES.get((self.switches ^ first.switches).trailing_zeros() as usize)?;
            format!("{name} differs between PE 0 and PE {pe}")
        };
        Some(name + "; give every PE the same value")
    }
}

pub(super) struct JobSurvey {
    /// The largest geometry that every PE can map.
    pub geometry: Geometry,
    pub supplies: Supplies,
    pub pes_per_core: usize,
}

impl JobSurvey {
    /// Collective. If the PEs conflict, all of them get the same error.
    pub fn take(exchange: &Exchange, config: &JobConfig, program: &Executable) -> Result<Self> {
        let proposal = Memory::propose_geometry(&config.settings, program, exchange);
        let cgroups = Cgroup::all();
        let own = PeReport::own(config, program, proposal, &cgroups);
        let gathered = exchange.all_gather(bytemuck::bytes_of(&own))?;
        if gathered.iter().any(|bytes| bytes.len() != size_of::<PeReport>()) {
            let cause = "the PEs use different releases of Tally; install the same one everywhere";
            return Err(Error::new(ErrorKind::Mismatch, cause));
        }
        // Each pass decodes the reports again, because a second copy would take 11 MiB in a job of 65,536 PEs.
        let reports = || gathered.iter().map(|bytes| bytemuck::pod_read_unaligned::<PeReport>(bytes));
        let first = reports().next().unwrap_or(own);
        if let Some(conflict) = reports().enumerate().find_map(|(pe, report)| report.conflict(pe, &first)) {
            return Err(Error::new(ErrorKind::Mismatch, conflict));
        }
        let least = |field: fn(PeReport) -> u64| reports().map(field).min().unwrap_or(0) as usize;
        let neighbours = || reports().filter(|report| report.machine == own.machine);
        let machine_pes = neighbours().count();
        let cores: u32 = (0..own.cores.len())
            .map(|word| neighbours().fold(0, |all, report| all | report.cores[word]).count_ones())
            .sum();
        let with_sharers = |group: Cgroup| {
            let identity = group.identity();
            (group, neighbours().filter(|report| report.cgroups.contains(&identity)).count().max(1))
        };
        Ok(Self {
            geometry: Geometry {
                control: least(|report| report.control),
                heap: least(|report| report.heap),
                alignment: least(|report| report.alignment),
                shrunk_by: reports()
                    .min_by_key(|report| report.heap)
                    .map(|report| report.shrunk_by)
                    .filter(Constraint::is_set),
                has_gaps: reports().any(|report| report.has_gaps != 0),
                ..proposal
            },
            supplies: Supplies { machine_pes, cgroups: cgroups.into_iter().map(with_sharers).collect() },
            pes_per_core: machine_pes.div_ceil(cores.max(1) as usize),
        })
    }
}
