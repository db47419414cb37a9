//! Probes every pair of nodes on every adapter, below the runtime, so that a dead pair is named and ends nothing.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use tally::raw::bootstrap::Exchange;
use tally::raw::fabric::{self, Network, Target};
use tally::raw::settings::Settings;

use super::cluster::Cluster;
use super::report::Report;
use super::schedule::Pass;

const ADVICE: &str = "Check the cables, the routes, the MTU, and the firewall or security group between them. \
                      Nothing else was tested, because a job cannot run on these nodes.";

/// Collective. Returns whether every probe was answered.
pub fn check(
    settings: &Settings,
    exchange: &Exchange,
    mut network: Network,
    cluster: &Cluster,
    passes: &[Pass],
    report: &mut Report,
) -> Result<bool> {
    let targets = |pe: usize| -> Vec<Target> {
        let rails = passes.iter().filter_map(|pass| Some((pass, pass.rail?)));
        rails
            .flat_map(|(pass, rail)| pass.targets(cluster.node_of(pe), pe).map(move |pe| Target { pe, rail }))
            .collect()
    };
    let unanswered = fabric::probe(settings, exchange, &mut *network.endpoint, &targets(exchange.pe()))?;
    let is_whole = unanswered.iter().all(Vec::is_empty);
    if !is_whole && exchange.pe() == 0 {
        let mut silent = BTreeMap::<String, BTreeSet<String>>::new();
        for (pe, indexes) in unanswered.iter().enumerate().filter(|(_, indexes)| !indexes.is_empty()) {
            let targets = targets(pe);
            for Target { pe: other, rail } in indexes.iter().map(|&index| targets[index as usize]) {
                let (one, other) = (cluster.place(pe, Some(rail)), cluster.place(other, Some(rail)));
                silent.entry(one.clone()).or_default().insert(other.clone());
                silent.entry(other).or_default().insert(one);
            }
        }
        report.faults(describe(&silent, cluster.nodes.len()))?;
        report.tell(ADVICE)?;
    }
    Ok(is_whole)
}

/// `silent` has, for each adapter, those that it does not reach. One that reaches no node is named instead of its pairs.
fn describe(silent: &BTreeMap<String, BTreeSet<String>>, nodes: usize) -> Vec<String> {
    let is_dead = |adapter: &String| nodes > 2 && silent[adapter].len() >= nodes - 1;
    let dead = silent
        .keys()
        .filter(|adapter| is_dead(adapter))
        .map(|adapter| format!("{adapter} reaches no other node"));
    let pairs = silent.iter().flat_map(|(one, others)| others.iter().map(move |other| (one, other)));
    let pairs = pairs.filter(|(one, other)| one < other && !is_dead(one) && !is_dead(other));
    dead.chain(pairs.map(|(one, other)| format!("{one} and {other} do not reach each other"))).collect()
}
