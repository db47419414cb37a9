//! Which fabric and device a job takes, and what it says when there is none.

use tally_tests::{Job, has_libfabric};

use crate::direct;
use crate::stand_in::{offering, on};

/// The fabric and the device of each PE.
fn choices(job: Job) -> (Vec<String>, String) {
    let outcome = job.run();
    let lines = outcome.assert_success().sorted_lines();
    let chosen = lines.iter().map(|line| line.split(' ').skip(3).take(3).collect::<Vec<_>>().join(" "));
    (chosen.collect(), outcome.stderr.clone())
}

#[test]
fn the_best_fabric_is_taken_and_pes_spread_over_its_devices() {
    let Some(job) = offering("psm3,efa-direct,efa", direct().pes(4)) else { return };
    let (chosen, errors) = choices(job);
    assert_eq!(chosen, ["ofi:efa on nic0", "ofi:efa on nic1"].repeat(2));
    assert!(!errors.contains("warning"), "{errors}");
}

#[test]
fn all_pes_fall_to_the_next_fabric_when_one_cannot_use_the_best() {
    for (fault, pe) in
        [("cxi:fi_getinfo", "0"), ("cxi:fi_getinfo", "1"), ("cxi:fi_enable", "1"), ("cxi:fi_av_insert", "0")]
    {
        let Some(job) = offering("cxi,psm3", direct()) else { return };
        let (chosen, errors) =
            choices(job.env("TEST_STRICT_FAIL", fault).env("TEST_STRICT_PE", pe).arg("window"));
        assert_eq!(chosen, ["ofi:psm3 on nic0"; 2], "{fault}");
        assert_eq!(
            errors.matches("warning: using ofi:psm3, because ofi:cxi cannot start").count(),
            1,
            "{errors}"
        );
    }
}

#[test]
fn a_pe_whose_device_fails_takes_another() {
    let Some(job) = on("opx", direct().env("TEST_STRICT_FAIL", "nic0").env("TEST_STRICT_PE", "1")) else {
        return;
    };
    assert_eq!(choices(job.arg("window")).0, ["ofi:opx on nic0", "ofi:opx on nic1"]);
}

#[test]
fn patterns_include_and_exclude_devices() {
    let Some(job) = on("cxi", direct()) else { return };
    for patterns in ["NIC1", "nic.,!nic0"] {
        assert_eq!(choices(job.clone().env("TALLY_DEVICES", patterns)).0, ["ofi:cxi on nic1"; 2]);
    }
    job.clone().env("TALLY_DEVICES", "nic").run().assert_failure_with("refused: TALLY_DEVICES leaves it out");
    job.env("TALLY_DEVICES", "nic[").run().assert_failure_with("TALLY_DEVICES=\"nic[\" is malformed");
}

#[test]
fn a_forced_fabric_that_cannot_start_names_the_requirement() {
    let Some(job) = offering("prefix,cxi", direct()) else { return };
    for (name, value, reason) in [
        ("TALLY_FABRIC", "ofi:prefix", "FI_MSG_PREFIX"),
        ("TALLY_FABRIC", "ofi:efa", "libfabric 2.1 has no device for it"),
        ("TALLY_ATOMICS", "nic", "TALLY_ATOMICS=nic needs the verbs fabric"),
        ("TALLY_LIBFABRIC", "/absent/libfabric.so", "name it in TALLY_LIBFABRIC"),
        ("TALLY_LIBFABRIC", "libc.so.6", "fi_version"),
    ] {
        job.clone().env(name, value).run().assert_failure_with(reason);
    }
}

#[test]
fn pes_with_no_fabric_in_common_say_what_each_has() {
    let script = r#"TALLY_FABRIC=ofi:$([ "$PMI_RANK" = 0 ] && echo cxi || echo opx) exec "$0""#;
    let Some(job) = offering("cxi,opx", Job::new("sh").nodes(2)) else { return };
    job.args(["-c", script, env!("CARGO_BIN_EXE_fabric")]).run().assert_failure_with("PE 1 has only ofi:opx");
}

#[test]
fn tcp_is_found_under_libfabrics_own_filter() {
    if has_libfabric() {
        assert!(choices(direct().env("FI_PROVIDER", "tcp")).0[0].starts_with("ofi:tcp"));
    }
}
