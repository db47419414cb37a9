//! The real protocol on a simulated network.

mod hostile_packets;
mod model;
mod network;
mod pe;

use super::config::Rule;

#[test]
fn every_run_agrees_with_the_sequential_model() {
    let run = |seed| model::run(seed, None, false).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
    assert!((0..2000).map(run).sum::<usize>() > 10_000, "the RDMA lane was hardly used");
}

#[test]
fn every_operation_is_counted_once_when_links_are_cut() {
    for seed in 0..1000 {
        model::run(seed, None, true).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
    }
}

#[test]
fn the_simulator_notices_each_ordering_rule_being_dropped() {
    for rule in
        [Rule::PacketsInSequence, Rule::FenceAwaitsWrites, Rule::RdmaAwaitsFence, Rule::SignalAwaitsData]
    {
        let faults = (0..200).filter_map(|seed| model::run(seed, Some(rule), false).err());
        assert!(faults.into_iter().any(|fault| fault.starts_with("wrong")), "no wrong data without {rule:?}");
    }
}
