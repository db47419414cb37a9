//! A machine with the stand-in for libibverbs, `tests/mocks/verbs`, and a set of made-up adapters.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::{Job, Outcome, has_program, repository, run, skip};

const LIMIT: Duration = Duration::from_secs(120);

/// Each device's name, GID, partition table and rate in Gbit/s. One without a table is on Ethernet.
const DEVICES: [(&str, &str, &[u16], &str); 10] = [
    ("ib0", "fe80::10", &[0x7fff, 0, 0x8002, 0x8003], "200"),
    ("ib1", "fe80::11", &[0x7fff, 0x8002], "200"),
    ("limited0", "fe80::12", &[0, 0x0002], "200"),
    ("limited1", "fe80::13", &[0x0002], "200"),
    ("managed", "::ffff:10.77.0.1", &[], "25"),
    ("partition3", "fe80::14", &[0x8003], "100"),
    ("roce0", "::ffff:10.77.0.1", &[], "25"),
    ("roce1", "::ffff:10.78.0.1", &[], "25"),
    ("small", "fe80::15", &[0x8002], "200"),
    ("subnet2", "fec0:0:0:2::16", &[0x8002], "2.5"),
];
const RESTRICTIONS: [(&str, &str); 5] = [
    ("managed/service_level", "3"),
    ("managed/traffic_class", "106"),
    ("small/max_qp", "2"),
    ("small/max_cqe", "1000"),
    ("small/max_srq_wr", "100"),
];

/// Connections are made over IP, so each command gets a network of its own with the devices' addresses.
const IN_NAMESPACE: &str = r#"ip link set lo up && ip address add 10.77.0.1/24 dev lo &&
    ip address add 10.78.0.1/24 dev lo && exec "$@""#;

/// A directory with the stand-in and its devices.
pub struct Machine(TempDir);

impl Machine {
    /// Skips if this machine cannot run the stand-in.
    pub fn new() -> Option<Self> {
        if !["unshare", "ip", "/usr/include/infiniband/verbs.h"].into_iter().all(has_program) {
            return None;
        }
        if !run(Command::new("unshare").args(["-rn", "true"]), LIMIT).status.success() {
            skip("this user may not make a network namespace");
            return None;
        }
        let root = tempfile::tempdir().unwrap();
        let describe = |file: &str, value: &str| {
            let path = root.path().join("class/infiniband").join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{value}\n")).unwrap();
        };
        for (lid, (name, gid, keys, rate)) in (1..).zip(DEVICES) {
            let port = |file: &str, value: &str| describe(&format!("{name}/ports/1/{file}"), value);
            port("link_layer", if keys.is_empty() { "Ethernet" } else { "InfiniBand" });
            port("lid", &if keys.is_empty() { 0 } else { lid }.to_string());
            port("gids/0", gid);
            port("rate", &format!("{rate} Gb/sec (4X HDR)"));
            for (index, key) in keys.iter().enumerate() {
                port(&format!("pkeys/{index}"), &format!("{key:#06x}"));
            }
        }
        RESTRICTIONS.into_iter().for_each(|(file, value)| describe(file, value));
        build_stand_in(&root.path().join("libibverbs.so.1"));
        Some(Self(root))
    }

    pub fn run(&self, command: &Command) -> Outcome {
        let mut outer = Command::new("unshare");
        outer
            .args(["-rn", "sh", "-c", IN_NAMESPACE, "sh"])
            .arg(command.get_program())
            .args(command.get_args());
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => outer.env(name, value),
                None => outer.env_remove(name),
            };
        }
        let given = command.get_envs().find_map(|(name, value)| value.filter(|_| name == "LD_LIBRARY_PATH"));
        let libraries = std::env::join_paths(
            [self.0.path().to_owned()].into_iter().chain(given.into_iter().flat_map(std::env::split_paths)),
        );
        run(outer.env("SYSFS_PATH", self.0.path()).env("LD_LIBRARY_PATH", libraries.unwrap()), LIMIT)
    }

    pub fn run_job(&self, job: Job, devices: &str) -> Outcome {
        self.run_on_nodes(2, job, devices)
    }

    pub fn run_on_nodes(&self, nodes: usize, job: Job, devices: &str) -> Outcome {
        self.run(&job.nodes(nodes).env("TALLY_FABRIC", "verbs").env("TALLY_DEVICES", devices).command())
    }
}

fn build_stand_in(library: &Path) {
    let mut compile = Command::new("cc");
    compile.current_dir(repository().join("tests/mocks/verbs"));
    compile.args(["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-Wl,--version-script=exports.map"]);
    compile.args(["devices.c", "objects.c", "shared.c", "wire.c", "-o"]).arg(library);
    run(&mut compile, LIMIT).assert_success();
}
