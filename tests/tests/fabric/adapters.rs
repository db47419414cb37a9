//! Several adapters for a PE: across namespaces with several links, and on the stand-in's machines.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tally_tests::{
    Job, Links, Outcome, compile_c, has_libfabric, has_program, libfabric2, repository, run, skip,
};

use crate::direct;
use crate::stand_in::{offering, total};

const FABRIC: &str = env!("CARGO_BIN_EXE_fabric");
const TRANSPORT: &str = env!("CARGO_BIN_EXE_transport");

/// The devices of each PE by rail, from the `fabric` program's description of its endpoint.
fn rails(outcome: &Outcome) -> Vec<Vec<&str>> {
    fn of_pe(line: &str) -> Vec<&str> {
        let further = line.split_once(", striped with ").into_iter().flat_map(|(_, names)| names.split(", "));
        line.split(' ').nth(5).map(|name| name.trim_end_matches(',')).into_iter().chain(further).collect()
    }
    outcome.assert_success().sorted_lines().into_iter().map(of_pe).collect()
}

/// The lines of the warning that name an adapter.
fn left_out(outcome: &Outcome) -> Vec<&str> {
    outcome.stderr.lines().filter_map(|line| line.strip_prefix("  ")).collect()
}

fn tcp_fabrics() -> Vec<&'static str> {
    if has_libfabric() { vec!["tcp", "ofi:tcp"] } else { vec!["tcp"] }
}

/// `job` on a stand-in. A process that may pin little takes fewer adapters, so the test needs root or no limit.
fn on_machine(machine: &str, job: Job) -> Option<Job> {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Memlock).current;
    if limit.is_some() && !rustix::process::geteuid().is_root() {
        skip("locked memory is limited");
        return None;
    }
    offering(machine, job.env("TALLY_FABRIC", "auto"))
}

#[test]
fn links_are_paired_by_subnet_and_used_only_when_selected() {
    let Some(links) = Links::new(2, 3) else { return };
    links.shell(
        "ip -n node1 link set rail0 down; ip -n node1 link set rail0 name rail9 up
         until ip -n node1 link show rail9 | grep -q 'state UP'; do sleep 0.05; done
         for node in 0 1; do ip -n node$node route add default dev rail1; done",
    );
    for fabric in tcp_fabrics() {
        let job = links.job(FABRIC).env("TALLY_FABRIC", fabric).arg("packets");
        let outcome = job.run();
        assert_eq!(rails(&outcome), [["rail1", "rail0", "rail2"], ["rail1", "rail9", "rail2"]]);
        assert!(!outcome.stderr.contains("warning"), "{outcome}");
        assert_eq!(rails(&job.clone().env("TALLY_ADAPTERS", "1").run()), [["rail1"]; 2]);
        assert_eq!(rails(&job.env("TALLY_DEVICES", "").run()), [["rail1"]; 2]);
    }
}

#[test]
fn a_link_that_is_down_or_leads_nowhere_on_one_node_is_left_out_and_named() {
    let Some(links) = Links::new(3, 4) else { return };
    links.shell("ip link set port0-1 nomaster; ip -n node2 link set rail2 down");
    for fabric in tcp_fabrics() {
        let job = links.job(FABRIC).env("TALLY_FABRIC", fabric).env("TALLY_DEVICES", "!docker.*");
        let outcome = job.env("TALLY_PEER_TIMEOUT", "2").arg("packets").run();
        assert_eq!(rails(&outcome), [["rail1", "rail3"]; 3]);
        let [silent, down] = left_out(&outcome)[..] else { panic!("{outcome}") };
        assert!(
            silent.starts_with("rail0 on ") && silent.contains("(PE 1): it carried no probe"),
            "{outcome}"
        );
        assert!(down.starts_with("rail2 on ") && down.ends_with("(PE 2): its link is down"), "{outcome}");
    }
}

#[test]
fn nodes_on_different_subnets_still_meet_through_a_router() {
    let Some(links) = Links::new(2, 2) else { return };
    links.shell(
        "ip link set port1-1 nomaster
         ip -n node1 address flush dev rail0; ip -n node1 address add 10.7.0.2/24 dev rail0
         for node in 0 1; do ip -n node$node route add default dev rail0; done",
    );
    let outcome = links.job(FABRIC).env("TALLY_PEER_TIMEOUT", "1").arg("packets").run();
    assert_eq!(rails(&outcome), [["rail0"]; 2]);
}

#[test]
fn a_pe_whose_long_put_fills_a_slow_link_is_not_taken_for_dead() {
    let Some(links) = Links::new(2, 1) else { return };
    links.shell("tc -n node0 qdisc add dev rail0 root tbf rate 400mbit burst 256kb limit 2mb");
    for fabric in tcp_fabrics() {
        let job = links.job(compile_c("fabric/long_put.c", &[])).env("TALLY_FABRIC", fabric);
        job.env("TALLY_PEER_TIMEOUT", "3").run().assert_success();
    }
}

/// Each piece takes the least loaded rail, so the shares are not exact.
#[track_caller]
fn assert_shared(bytes: &[u64]) {
    let fair = bytes.iter().sum::<u64>() / bytes.len() as u64;
    assert!(bytes.iter().all(|&carried| carried > fair / 8), "{bytes:?}");
}

#[test]
fn every_link_carries_its_share_and_order_holds_across_them() {
    let Some(links) = Links::new(2, 3) else { return };
    // A slow link lets whatever is not ordered behind its pieces overtake them.
    links.shell("tc -n node0 qdisc add dev rail2 root tbf rate 1gbit burst 64kb limit 8mb");
    let (model, workers) =
        (compile_c("model/model.c", &["-O2", "-pthread"]), compile_c("fabric/workers.c", &["-pthread"]));
    for fabric in tcp_fabrics() {
        let on_links = |program: &Path| links.job(program).env("TALLY_FABRIC", fabric);
        let carried_by = |job: Job| -> Vec<u64> {
            let before = links.sent_bytes(1);
            job.run().assert_success();
            links.sent_bytes(1).iter().zip(before).map(|(after, before)| after - before).collect()
        };
        assert_shared(&carried_by(on_links(TRANSPORT.as_ref()).args(["sizes", "4000000"])));
        let others = "buffers,mixed,threads,ordering,visibility,progress";
        on_links(TRANSPORT.as_ref()).pes(3).args([others, "1000000"]).run().assert_success();
        on_links(&model).args(["7000000", "4"]).run().assert_success();
        // Only further workers move bulk data here.
        let by_workers = carried_by(on_links(&workers).arg("threads"));
        assert!(by_workers.iter().all(|&bytes| bytes > 100_000), "{by_workers:?}");
    }
}

#[test]
fn a_p5_stripes_over_all_its_adapters() {
    let Some(job) = on_machine("p5", Job::new(TRANSPORT).nodes(2).args(["sizes", "8000000"])) else { return };
    let outcome = job.run();
    assert_eq!(total(outcome.assert_success(), "open"), 0);
    assert!((0..32).all(|nic| total(&outcome, &format!("nic{nic}_bytes")) > 0), "{outcome}");
}

#[test]
fn the_pes_of_a_p5_share_out_its_adapters() {
    for pes in [1, 4] {
        let Some(job) = on_machine("p5", direct().pes(2 * pes)) else { return };
        let outcome = job.run();
        for node in rails(&outcome).chunks(pes) {
            assert!(node.iter().all(|own| own.len() == 32 / pes), "{outcome}");
            assert_eq!(node.iter().flatten().collect::<BTreeSet<_>>().len(), 32, "{outcome}");
        }
        assert!(!outcome.stderr.contains("warning"), "{outcome}");
    }
}

#[test]
fn an_adapter_that_is_down_or_does_not_open_is_left_out_and_named() {
    let Some(job) = on_machine("slingshot", direct().arg("window").env("TEST_STRICT_PE", "1")) else {
        return;
    };
    let outcome = job.env("TEST_STRICT_DOWN", "nic0").env("TEST_STRICT_FAIL", "nic2").run();
    assert_eq!(rails(&outcome), [["nic0", "nic1"], ["nic1", "nic3"]]);
    let [down, failed] = left_out(&outcome)[..] else { panic!("{outcome}") };
    assert!(down.starts_with("nic0 on ") && down.ends_with("(PE 1): its link is down"), "{outcome}");
    assert!(failed.starts_with("nic2 on ") && failed.contains("(PE 1): fi_"), "{outcome}");
}

/// Describes InfiniBand adapters, each with its name and rate, to the stand-in for libibverbs, and builds that.
fn infiniband(root: &Path, adapters: &[(&str, u32)]) {
    for (lid, (name, rate)) in (1..).zip(adapters) {
        for (file, value) in [
            ("link_layer", "InfiniBand".to_owned()),
            ("lid", format!("{lid}")),
            ("gids/0", format!("fe80::{lid}")),
            ("pkeys/0", "0xffff".to_owned()),
            ("rate", format!("{rate} Gb/sec (4X HDR)")),
        ] {
            let path = root.join(format!("class/infiniband/{name}/ports/1/{file}"));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, value).unwrap();
        }
    }
    let script =
        "cc -Wall -Wextra -Werror -shared -fPIC -Wl,--version-script=exports.map *.c -o $0/libibverbs.so.1";
    let mut compiler = Command::new("sh");
    compiler.args(["-c", script]).arg(root).current_dir(repository().join("tests/mocks/verbs"));
    run(&mut compiler, Duration::from_secs(300)).assert_success();
}

#[test]
fn infiniband_stripes_over_its_fastest_ports_that_carry_a_probe() {
    let Some(links) = Links::new(2, 1).filter(|_| has_program("/usr/include/infiniband/verbs.h")) else {
        return;
    };
    let root = tempfile::tempdir().unwrap();
    infiniband(root.path(), &[("a_storage", 100), ("cut", 200), ("ib0", 200), ("ib1", 200)]);
    // The switch of this adapter drops the job's service level.
    fs::write(root.path().join("class/infiniband/cut/service_level"), "3").unwrap();
    let on_verbs = |program: &str| {
        let job = links.job(program).env("TALLY_FABRIC", "auto").env("TALLY_DEVICES", "");
        job.env("SYSFS_PATH", root.path()).env("LD_LIBRARY_PATH", root.path())
    };
    let outcome = on_verbs(FABRIC).env("TALLY_PEER_TIMEOUT", "2").run();
    assert_eq!(rails(&outcome), [["ib0:1", "ib1:1"]; 2]);
    assert!(
        matches!(left_out(&outcome)[..], [one, other] if one.starts_with("cut:1 ") && other.starts_with("cut:1 ")),
        "{outcome}"
    );
    on_verbs(TRANSPORT)
        .env("TALLY_DEVICES", "ib.")
        .args(["buffers,ordering,threads", "1000000"])
        .run()
        .assert_success();
}

/// The dynamic linker lists what it loads.
#[test]
fn libfabric_is_loaded_only_if_it_may_be_chosen() {
    let Some(library) = libfabric2() else { return };
    if ["/sys/class/infiniband", "/dev/cxi0"].iter().any(|path| Path::new(path).exists()) {
        return skip("this host has an RDMA device");
    }
    let job = Job::new("env").args(["LD_DEBUG=files", FABRIC]).nodes(2).env("TALLY_FABRIC", "auto");
    let loads = |job: Job| job.run().assert_success().stderr.contains("libfabric.so");
    assert!(!loads(job.clone()));
    assert!(loads(job.env("TALLY_LIBFABRIC", library)));
}
