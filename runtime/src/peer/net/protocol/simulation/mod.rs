//! The real protocol on a simulated network.

mod hostile_packets;
mod late_windows;
mod model;
mod network;
mod pe;
mod relays;
mod round_trips;
mod scale;

use super::config::Rule;
use model::Fault;

#[test]
fn every_run_agrees_with_the_sequential_model() {
    let run = |seed| model::run(seed, None, None).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
    let seeds = if cfg!(miri) { 2 } else { 2000 };
    let counts = Vec::from_iter((0..seeds).map(run));
    let [transfers, streamed] = [0, 1].map(|column| counts.iter().map(|row| row[column]).sum::<usize>());
    assert!(transfers > 5 * seeds as usize, "the RDMA lane was hardly used");
    assert!(streamed >= seeds as usize / 10, "there were hardly any streams");
}

#[test]
fn every_operation_is_counted_once_when_links_are_cut() {
    for seed in 0..if cfg!(miri) { 1 } else { 1000 } {
        model::run(seed, None, Some(Fault::CutLink)).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
    }
}

#[test]
fn every_operation_takes_effect_once_when_a_relay_stops() {
    for seed in 0..if cfg!(miri) { 1 } else { 500 } {
        model::run(seed, None, Some(Fault::StoppedRelay))
            .unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
    }
}

#[test]
#[cfg_attr(miri, ignore = "it needs hundreds of runs")]
fn the_simulator_notices_each_ordering_rule_being_dropped() {
    for rule in
        [Rule::PacketsInSequence, Rule::FenceAwaitsWrites, Rule::RdmaAwaitsFence, Rule::SignalAwaitsData]
    {
        let faults = (0..400).filter_map(|seed| model::run(seed, Some(rule), None).err());
        assert!(faults.into_iter().any(|fault| fault.starts_with("wrong")), "no wrong data without {rule:?}");
    }
}
