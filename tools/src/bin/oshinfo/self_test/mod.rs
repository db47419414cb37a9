//! `oshinfo --self-test`: checks and times every adapter between every pair of nodes.
//!
//! The runtime ends a job whose network fails. So the test first probes all pairs below the runtime, and collects its
//! results through the launcher. It then starts the runtime once for each rail, and a last time as a program would.

mod cluster;
mod pairs;
mod pes;
mod reach;
mod report;
mod schedule;
mod summary;

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tally::raw::bootstrap::Exchange;
use tally::raw::error::Routine;
use tally::raw::fabric;
use tally::raw::job;
use tally::raw::lifecycle::{self, JobConfig, Language, ThreadLevel};

use cluster::Cluster;
use pairs::Findings;
use report::Report;
use schedule::Pass;

const SELF_TEST: Routine = "oshinfo --self-test";

const HOW_TO_TEST: &str = "To test the network, run on two hosts:
  oshrun -H HOST1,HOST2 oshinfo --self-test
or, over this host's loopback only:
  oshrun --virtual-nodes 2 oshinfo --self-test";

/// How long a node may stay silent, unless `TALLY_PEER_TIMEOUT` is shorter. It bounds every wait of the test.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

fn configuration() -> Result<JobConfig> {
    let mut config = JobConfig::from_environment(Language::C)?;
    let timeout = &mut config.settings.peer_timeout;
    *timeout = Some(timeout.map_or(LONGEST_SILENCE, |limit| limit.min(LONGEST_SILENCE)));
    Ok(config)
}

/// Only PE 0 fails over a fault, since a launcher might otherwise end it before it has written the report.
pub fn run(report_file: &Path) -> Result<()> {
    let config = configuration()?;
    let exchange = Exchange::join(&config.launcher, &config.settings)?;
    let mut report = Report::new((exchange.pe() == 0).then_some(report_file));
    if let Err(cause) = test(&config, &exchange, &mut report) {
        report.faults(vec![cause.to_string()])?;
        report.finish()?;
        return Err(cause);
    }
    report.finish()?;
    ensure!(
        exchange.n_pes() > 1,
        "the job has one PE, so neither shared memory nor a network was tested. {HOW_TO_TEST}"
    );
    report.verdict()
}

fn test(config: &JobConfig, exchange: &Exchange, report: &mut Report) -> Result<()> {
    report.begin("opening the network");
    let opened = (exchange.layout().n_nodes() > 1).then(|| fabric::open_network(&config.settings, exchange));
    let cluster = Cluster::gather(exchange, opened.as_ref().and_then(|opened| opened.as_ref().ok()))?;
    cluster.describe(report)?;
    let network = match opened.transpose() {
        Ok(network) => network,
        Err(cause) => return report.faults(vec![cause.to_string()]),
    };
    if let Some(network) = network {
        let passes = Pass::for_each_rail(&cluster);
        report.begin("probing every pair of nodes");
        if !reach::check(&config.settings, exchange, network, &cluster, &passes, report)? {
            return Ok(());
        }
        let mut findings = Vec::new();
        for pass in passes.iter().chain(&Pass::striped(&cluster)) {
            report.begin(&format!("checking {}", pass.name()));
            findings.extend(gather(
                exchange,
                test_pairs(&cluster, pass, exchange.pe())?,
                exchange.pe() == 0,
            )?);
        }
        summary::tell(&cluster, &findings, report)?;
    }
    if exchange.n_pes() > 1 {
        report.begin("checking pairs of PEs");
        lifecycle::init(SELF_TEST, ThreadLevel::Single, configuration()?)?;
        let (faults, text) = pes::test(job::current(SELF_TEST))?;
        lifecycle::finalize(SELF_TEST);
        let faults =
            gather(exchange, Some(faults).filter(|faults| !faults.is_empty()), exchange.pe() == 0)?.concat();
        if faults.is_empty() {
            report.tell(&text)?;
        }
        report.faults(faults)?;
        untested(exchange).map_or(Ok(()), |text| report.tell(&format!("\n{text}")))?;
    }
    Ok(())
}

/// Starts the runtime on the adapters of `pass`, and checks every pair of nodes.
fn test_pairs(cluster: &Cluster, pass: &Pass, pe: usize) -> Result<Option<Findings>> {
    let mut config = configuration()?;
    config.remaps_globals = false;
    if let Some(rail) = pass.rail {
        config.settings.fabric = cluster.fabric_choice();
        config.settings.devices = Some(regex_lite::escape(&cluster.adapters(pe)[rail].device));
    }
    lifecycle::init(SELF_TEST, ThreadLevel::Single, config)?;
    let findings = pairs::test(cluster, pass, pe)?;
    lifecycle::finalize(SELF_TEST);
    Ok(findings)
}

/// Collective. The values of the PEs that have one, in their order, or nothing unless they are `wanted` here.
fn gather<T: Serialize + DeserializeOwned>(
    exchange: &Exchange,
    own: Option<T>,
    wanted: bool,
) -> Result<Vec<T>> {
    let all = exchange.all_gather(&own.as_ref().map_or(Ok(Vec::new()), serde_json::to_vec)?)?;
    let present = all.iter().filter(|text| wanted && !text.is_empty());
    Ok(present.map(|text| serde_json::from_slice(text)).collect::<Result<_, _>>()?)
}

/// A note on what this job could not test, if it has one node or only virtual nodes.
fn untested(exchange: &Exchange) -> Option<String> {
    if exchange.layout().n_nodes() == 1 {
        return Some(format!("No network was tested, because all PEs are on one node. {HOW_TO_TEST}"));
    }
    let is_virtual = std::env::var_os("TALLY_VIRTUAL_NODE").is_some_and(|node| !node.is_empty());
    is_virtual.then(|| {
        "These nodes are virtual. Only a job on several hosts tests the network between hosts.".to_owned()
    })
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
