//! Jobs across network namespaces on a bridge, started by real launchers as they would start them over ssh.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tally_tests::{has_libfabric, has_program};
use tempfile::TempDir;

use crate::checks::{Launch, PES, ends_promptly_after, first_message};
use crate::hydra::HYDRA;
use crate::machine::Machine;
use crate::open_mpi::{MPIRUN, mpirun};

/// One PE on each node. The launcher has a network of its own, so it outlives a cut in the PEs' network.
struct Cluster {
    head: Machine,
    nodes: Vec<Machine>,
    files: TempDir,
}

impl Cluster {
    fn new(launcher: &str) -> Option<Self> {
        (has_program(launcher) && has_libfabric()).then_some(())?;
        let head = Machine::new()?;
        head.shell(
            "for name in control data; do ip link add name $name type bridge; ip link set $name up; done
             ip address add 10.1.0.254/24 dev control",
        );
        let nodes: Vec<Machine> = (0..PES).map(|_| Machine::new()).collect::<Option<_>>()?;
        let mut remote_shell =
            String::from("#!/bin/sh\nwhile [ \"${1#-}\" != \"$1\" ]; do shift; done\ncase $1 in\n");
        for (number, node) in (1..).zip(&nodes) {
            for (network, name) in [(1, "control"), (2, "data")] {
                head.shell(&format!(
                    "ip link add name {name}{number} type veth peer name {name} netns {}
                     ip link set {name}{number} master {name} up",
                    node.id()
                ));
                node.shell(&format!(
                    "ip address add 10.{network}.0.{number}/24 dev {name}; ip link set {name} up"
                ));
            }
            remote_shell += &format!("10.1.0.{number}) node={};;\n", node.id());
        }
        remote_shell += "esac\nshift\nexec nsenter --net --uts --target $node sh -c \"$*\"\n";
        let cluster = Self { head, nodes, files: tempfile::tempdir().unwrap() };
        fs::write(cluster.remote_shell(), remote_shell).unwrap();
        fs::set_permissions(cluster.remote_shell(), Permissions::from_mode(0o755)).unwrap();
        Some(cluster)
    }

    fn remote_shell(&self) -> PathBuf {
        self.files.path().join("remote-shell")
    }

    fn hosts(&self, count: usize) -> String {
        (1..=count).map(|number| format!("10.1.0.{number}")).collect::<Vec<_>>().join(",")
    }

    fn hydra(&self, nodes: usize) -> Command {
        let mut command = self.head.command(HYDRA);
        command.args(["-launcher", "rsh", "-launcher-exec"]).arg(self.remote_shell());
        command.args(["-iface", "control", "-hosts", &self.hosts(nodes), "-n", &PES.to_string()]);
        command.envs(DATA_NETWORK);
        command
    }

    fn open_mpi(&self, nodes: usize) -> Command {
        let mut command = mpirun(&self.head, Path::new(MPIRUN), self.files.path(), PES);
        command.args(["--mca", "plm_rsh_agent"]).arg(self.remote_shell());
        command.args(["--mca", "oob_tcp_if_include", "control", "--mca", "plm_rsh_no_tree_spawn", "1"]);
        command.args(["--map-by", "node", "--host", &self.hosts(nodes)]).envs(DATA_NETWORK);
        command
    }
}

const DATA_NETWORK: [(&str, &str); 2] = [("FI_TCP_IFACE", "data"), ("FI_NET_IFACE", "data")];

/// Every namespace has the same host name here, as containers on one machine may.
#[test]
fn hydra_runs_and_ends_jobs_across_namespaces() {
    let Some(cluster) = Cluster::new(HYDRA) else { return };
    Launch { command: &|| cluster.hydra(2), nodes: 2 }.greets(&["hello"]);
    let launch = Launch { command: &|| cluster.hydra(PES), nodes: PES };
    launch.runs_and_ends_jobs();
    launch.names_a_lost_pe(1, "kill", "barrier", "killed");
}

#[test]
fn open_mpi_runs_across_namespaces_and_a_killed_pe_ends_the_job() {
    let Some(cluster) = Cluster::new(MPIRUN) else { return };
    for (number, node) in cluster.nodes.iter().enumerate() {
        node.shell(&format!("echo node{number} >/proc/sys/kernel/hostname"));
    }
    Launch { command: &|| cluster.open_mpi(2), nodes: 2 }.greets(&["again"]);
    Launch { command: &|| cluster.open_mpi(PES), nodes: PES }.names_a_lost_pe(2, "kill", "put", "killed");
}

#[test]
fn a_cut_link_is_named_after_the_time_out_even_if_every_pe_computes() {
    let Some(cluster) = Cluster::new(HYDRA) else { return };
    let launch = Launch { command: &|| cluster.hydra(PES), nodes: PES };
    for (fabric, activity) in [("tcp", "put"), ("tcp", "compute"), ("ofi:tcp", "put")] {
        cluster.head.shell("ip link set data3 master data");
        let mut command = launch.scenario(&["forever", activity]);
        let outcome = ends_promptly_after(
            command.envs([("TALLY_PEER_TIMEOUT", "2s"), ("TALLY_FABRIC", fabric)]),
            |job| {
                job.wait_for_output("ready", PES);
                cluster.head.shell("ip link set data3 nomaster");
            },
        );
        outcome.assert_failure_with("TALLY_PEER_TIMEOUT");
        // Either side of the cut may notice first.
        assert!(first_message(&outcome).contains("PE 2"), "{outcome}");
    }
}

#[test]
fn the_sections_of_oshrun_run_on_their_own_hosts() {
    let Some(cluster) = Cluster::new(HYDRA).filter(|_| has_program(MPIRUN)) else { return };
    for (number, node) in (1..).zip(&cluster.nodes) {
        node.shell(&format!("echo node{number} >/proc/sys/kernel/hostname"));
    }
    let shell = cluster.remote_shell().display().to_string();
    let version_4 = "--mca oob_tcp_if_include control --mca plm_rsh_no_tree_spawn 1 --mca plm_rsh_agent";
    let version_5 =
        "--prtemca prte_if_include control --prtemca plm_ssh_no_tree_spawn 1 --prtemca plm_ssh_agent";
    let fifth =
        tally_tests::installed_prefix("TEST_OPENMPI5_PREFIX").map(|it| (it.join("bin/mpirun"), version_5));
    let launchers =
        [(HYDRA.into(), "-iface control -launcher rsh -launcher-exec"), (MPIRUN.into(), version_4)];
    for (launcher, options) in launchers.into_iter().chain(fifth) {
        let mut command = cluster.head.command(tally_tests::staged("bin/oshrun"));
        command.env("TALLY_LAUNCHER", launcher).env("TMPDIR", cluster.files.path());
        command.args(options.split(' ')).args([&shell, "--allow-run-as-root", "--bind-to", "none"]);
        // Open MPI 5 has hung at the end of a job whose processes exited at once.
        let show = ["sh", "-c", "echo $PMI_RANK$PMIX_RANK $(uname -n) $0; sleep 0.5"];
        command.args(["-H", "10.1.0.2,10.1.0.1", "-n", "2"]).args(show).arg("x");
        command.args([":", "-H", "10.1.0.1:2,10.1.0.3", "-n", "3"]).args(show).arg("y");
        let outcome = tally_tests::run(&mut command, crate::checks::LIMIT);
        let expected = ["0 node2 x", "1 node1 x", "2 node1 y", "3 node1 y", "4 node3 y"];
        assert_eq!(outcome.assert_success().sorted_lines(), expected, "{outcome}");
    }
}
