//! Which ports reach each other, on the stand-in's devices, which `tests/verbs.rs` lists.

use tally::raw::fabric::Address;
use tally::raw::settings::Settings;

use crate::Check;
use crate::endpoints::{Endpoints, candidate};

pub const CHECKS: [Check; 5] = [
    ("default partition", the_first_full_membership_is_the_default),
    ("chosen partition", a_chosen_partition_is_used_or_refused_with_the_table),
    ("quality of service", connections_take_the_service_level_and_traffic_class),
    ("networks", candidates_name_their_network_and_rate),
    ("mismatches", ports_that_cannot_reach_each_other_are_refused_at_start_up),
];

fn the_first_full_membership_is_the_default() {
    let mut endpoints = Endpoints::on(&["ib0", "ib1"], &Settings::default()).unwrap();
    endpoints.greet(1);
    assert!(endpoints.0[0].fabric.describe().ends_with("partition 0x8002"));
}

fn a_chosen_partition_is_used_or_refused_with_the_table() {
    let choosing = |key| Settings { partition_key: Some(key), ..Settings::default() };
    for key in [0x8003, 3] {
        Endpoints::on(&["ib0", "partition3"], &choosing(key)).unwrap().greet(1);
    }
    let refusal = candidate("ib0", &choosing(0x8009)).opener.err().unwrap();
    assert!(refusal.contains("TALLY_PKEY") && refusal.contains("0x7fff, 0x8002, 0x8003"), "{refusal}");
    // RoCE has no partitions, so the setting leaves its ports alone.
    Endpoints::on(&["roce0", "roce1"], &choosing(0x8009)).unwrap().greet(1);
}

fn connections_take_the_service_level_and_traffic_class() {
    let settings = Settings { service_level: 3, traffic_class: 106, ..Settings::default() };
    Endpoints::on(&["managed"; 2], &settings).unwrap().greet(1);
    let mut endpoints = Endpoints::on(&["managed"; 2], &Settings::default()).unwrap();
    endpoints.post(|fabric| fabric.send(Address::new(1, 0), &[0; 1000]));
    endpoints.poll_until(|pes| !pes[0].failures.is_empty());
    assert!(endpoints.0[0].failures[0].2.contains("TALLY_SERVICE_LEVEL"), "{:?}", endpoints.0[0].failures);
}

fn candidates_name_their_network_and_rate() {
    let described = ["ib0", "ib1", "partition3", "subnet2", "roce0", "roce1"].map(|device| {
        let candidate = candidate(device, &Settings::default());
        (candidate.network, candidate.rate.map(|rate| rate / 1_000_000))
    });
    let expected = [
        ("InfiniBand subnet fe80::, partition 0x8002", 200_000),
        ("InfiniBand subnet fe80::, partition 0x8002", 200_000),
        ("InfiniBand subnet fe80::, partition 0x8003", 100_000),
        ("InfiniBand subnet fec0:0:0:2::, partition 0x8002", 2_500),
        // These two are in different IP subnets.
        ("RoCE v2 over IPv4", 25_000),
        ("RoCE v2 over IPv4", 25_000),
    ];
    assert_eq!(described, expected.map(|(network, rate)| (network.to_owned(), Some(rate))));
}

fn ports_that_cannot_reach_each_other_are_refused_at_start_up() {
    for (devices, cause) in [
        (["ib0", "partition3"], "PE 1 is on InfiniBand subnet fe80::, partition 0x8003, but PE 0"),
        (["ib0", "subnet2"], "PE 1 is on InfiniBand subnet fec0:0:0:2::"),
        (["ib0", "roce0"], "PE 1 is on RoCE v2 over IPv4"),
        (["limited0", "limited1"], "limited members"),
        (["limited0", "limited0"], "limited members"),
    ] {
        let refusal = Endpoints::on(&devices, &Settings::default()).err().expect(cause).to_string();
        assert!(refusal.contains(cause) && refusal.contains("TALLY_PKEY"), "{refusal}");
    }
    Endpoints::on(&["limited0", "ib0"], &Settings::default()).unwrap().greet(1);
}
