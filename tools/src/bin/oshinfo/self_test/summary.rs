//! Turns the findings of all PEs into a table of adapters, and names what stands out.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::cluster::{Cluster, gigabits};
use super::pairs::{Findings, Speed};
use super::report::Report;

/// An outlier has less than the typical bandwidth divided by the first, or more than its latency times the second.
/// Latency varies more in a healthy cluster, with the number of switches between two nodes.
const BANDWIDTH_FACTOR: f64 = 2.0;
const LATENCY_FACTOR: f64 = 4.0;
/// Enough for the heading and for every adapter of the largest machines.
const SHOWN_ROWS: usize = 36;

/// A PE and one of its rails, or with `None` all of them.
type Place = (usize, Option<usize>);

pub fn tell(cluster: &Cluster, findings: &[Findings], report: &mut Report) -> Result<()> {
    let faults: Vec<String> = findings.iter().flat_map(|findings| findings.faults.clone()).collect();
    if faults.is_empty() {
        report.tell(
            "\nData, ordering and progress are correct between all pairs of nodes, on every adapter in use.",
        )?;
    }
    report.faults(faults)?;
    report.tell_first(SHOWN_ROWS, &table(cluster, findings))?;
    let line = |findings: &Findings| {
        let slowest = findings
            .slowest
            .iter()
            .map(|(pe, speed)| format!("node {} {}", cluster.node_of(*pe), show(*speed)));
        let place = cluster.place(findings.pe, findings.rail);
        Some(format!(
            "{place}: {}; slowest to {}",
            show(findings.typical?),
            slowest.collect::<Vec<_>>().join("; ")
        ))
    };
    report.detail("Medians and slowest pairs", findings.iter().filter_map(line));
    let (single, striped): (Vec<&Findings>, Vec<&Findings>) =
        findings.iter().partition(|it| it.rail.is_some());
    let mut found = outliers(cluster, &single);
    // A slow adapter slows every stripe that it is part of, which adds nothing.
    if found.is_empty() {
        found = outliers(cluster, &striped);
    }
    report.outliers(found)
}

fn show(speed: Speed) -> String {
    format!("{:.1} us and {:.2} Gb/s", speed.latency * 1e6, speed.bandwidth / 1e9)
}

/// A row for each name of an adapter, which covers all nodes.
fn table(cluster: &Cluster, findings: &[Findings]) -> Vec<String> {
    let mut rows = BTreeMap::<_, Vec<&Findings>>::new();
    for findings in findings.iter().filter(|findings| findings.typical.is_some()) {
        let adapters = cluster.adapters(findings.pe);
        let (name, rate) = match findings.rail {
            Some(rail) => (adapters[rail].device.clone(), adapters[rail].rate),
            None => {
                (format!("{} striped", adapters.len()), adapters.iter().map(|adapter| adapter.rate).sum())
            }
        };
        // Shorter names come first, so that nic2 precedes nic10.
        rows.entry((findings.rail.is_none(), name.len(), name, rate)).or_default().push(findings);
    }
    let width = rows.keys().map(|key| key.1).max().unwrap_or(0).max("Adapter".len());
    let heading = format!(
        "\n{:width$}  Nodes  8-byte get, us (worst)  1 MiB puts, Gb/s (worst)  Nominal rate",
        "Adapter"
    );
    let row = |((_, _, name, rate), all): (&(bool, usize, String, Option<u64>), &Vec<&Findings>)| {
        let typical = Speed::median(all.iter().filter_map(|findings| findings.typical))?;
        let pairs = || all.iter().flat_map(|findings| &findings.slowest).map(|(_, speed)| speed);
        let longest = pairs().map(|speed| speed.latency).fold(0.0, f64::max);
        let least = pairs().map(|speed| speed.bandwidth).fold(f64::INFINITY, f64::min);
        let latency = format!("{:.1} ({:.1})", typical.latency * 1e6, longest * 1e6);
        let bandwidth = format!("{:.2} ({:.2})", typical.bandwidth / 1e9, least / 1e9);
        let share =
            |rate| format!("{}, {:.0}% reached", gigabits(rate), 100.0 * typical.bandwidth / rate as f64);
        let nominal = rate.map_or("unknown".to_owned(), share);
        Some(format!("{name:width$}  {:5}  {latency:>22}  {bandwidth:>24}  {nominal}", all.len()))
    };
    [heading].into_iter().chain(rows.iter().filter_map(row)).collect()
}

/// Names the widest cause that fits: a node, an adapter that sends or receives slowly, or else a pair.
fn outliers(cluster: &Cluster, findings: &[&Findings]) -> Vec<String> {
    let Some(typical) = Speed::median(findings.iter().filter_map(|it| it.typical)) else { return Vec::new() };
    let is_slow = |speed: &Speed| {
        speed.bandwidth < typical.bandwidth / BANDWIDTH_FACTOR
            || speed.latency > typical.latency * LATENCY_FACTOR
    };
    let line =
        |subject: String, speed| format!("{subject}: {}, where {} are typical", show(speed), show(typical));
    let mut by_node = BTreeMap::<usize, Vec<(Place, Speed)>>::new();
    let mut by_target = BTreeMap::<Place, Vec<(Place, Speed)>>::new();
    for findings in findings {
        let Some(own) = findings.typical else { continue };
        let place = (findings.pe, findings.rail);
        by_node.entry(cluster.node_of(findings.pe)).or_default().push((place, own));
        for &(target, speed) in findings.slowest.iter().filter(|(_, speed)| is_slow(speed) && !is_slow(&own))
        {
            by_target.entry((target, findings.rail)).or_default().push((place, speed));
        }
    }
    let median =
        |speeds: &[(Place, Speed)]| Speed::median(speeds.iter().map(|&(_, speed)| speed)).unwrap_or(typical);
    let (mut lines, mut named) = (Vec::new(), BTreeSet::new());
    for (&node, adapters) in &by_node {
        let slow: Vec<&(Place, Speed)> = adapters.iter().filter(|(_, speed)| is_slow(speed)).collect();
        named.extend(slow.iter().map(|(place, _)| *place));
        if slow.len() > 1 && slow.len() == adapters.len() {
            lines.push(line(format!("every adapter of {}", cluster.node_name(node)), median(adapters)));
        } else {
            lines.extend(slow.iter().map(|&&((pe, rail), speed)| line(cluster.place(pe, rail), speed)));
        }
    }
    let mut pairs = Vec::new();
    for (&(target, rail), testers) in by_target.iter().filter(|(place, _)| !named.contains(*place)) {
        let to = cluster.place(target, rail);
        if testers.len() > 1 && 2 * testers.len() >= cluster.nodes.len() {
            lines.push(line(format!("traffic to {to}"), median(testers)));
        } else {
            pairs.extend(
                testers.iter().map(|&((pe, _), speed)| {
                    line(format!("from {} to {to}", cluster.place(pe, rail)), speed)
                }),
            );
        }
    }
    [lines, pairs].concat()
}
