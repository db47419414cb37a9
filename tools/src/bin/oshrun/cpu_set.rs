//! `--cpu-set`, which confines a job to some of the cores.

use std::fmt;
use std::ops::RangeInclusive;

use anyhow::{Context, Result};

use crate::policy::Level;
use crate::topology::{Cpu, split};

/// Logical core numbers, as in Open MPI: the usable cores are numbered from 0 in the order of the topology.
#[derive(Clone, Debug)]
pub struct CpuList(Vec<RangeInclusive<usize>>);

impl CpuList {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let range = |item: &str| {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            Some(first.trim().parse().ok()?..=last.trim().parse().ok()?).filter(|range| !range.is_empty())
        };
        text.split(',')
            .map(range)
            .collect::<Option<_>>()
            .map(Self)
            .ok_or("give numbers and ranges, as in 0-3,8")
    }

    /// The processors of the listed `unit`s, in the order of the list if `is_ordered`.
    pub fn select(&self, cpus: &[Cpu], unit: Level, is_ordered: bool) -> Result<Vec<Cpu>> {
        let units = Vec::from_iter(split(cpus, unit));
        let mut chosen = Vec::new();
        for number in self.0.iter().cloned().flatten() {
            let threads = units.get(number).with_context(|| {
                let (name, count) = (unit.name(), units.len());
                format!(
                    "--cpu-set names {name} {number}, but this job may use {count}; give numbers below that"
                )
            })?;
            if !chosen.contains(&threads[0]) {
                chosen.extend_from_slice(threads);
            }
        }
        Ok(if is_ordered {
            chosen
        } else {
            cpus.iter().filter(|cpu| chosen.contains(cpu)).copied().collect()
        })
    }
}

impl fmt::Display for CpuList {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let item = |range: &RangeInclusive<usize>| match (range.start(), range.end()) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        };
        formatter.write_str(&Vec::from_iter(self.0.iter().map(item)).join(","))
    }
}
