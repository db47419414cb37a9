//! Network namespaces that stand for nodes, joined by several links.

use std::ffi::OsStr;
use std::process::Command;
use std::time::Duration;

use crate::{Job, Running, has_program, run, skip, start};

const LIMIT: Duration = Duration::from_secs(120);

/// Node `n` has the interfaces `rail0`, `rail1` and so on, and the address `10.0.r.(n + 1)` on rail `r`. Each rail is a
/// bridge, with a port `portR-N` for each node. Nothing leads outside, and everything ends with one idle process.
pub struct Links {
    holder: Running,
    nodes: usize,
}

impl Links {
    /// The test skips if namespaces are unavailable.
    pub fn new(nodes: usize, rails: usize) -> Option<Self> {
        ["unshare", "nsenter", "ip", "tc"].into_iter().all(has_program).then_some(())?;
        let unshare = |script: &str| {
            let mut command = Command::new("unshare");
            command.args(["--net", "--mount", "sh", "-ec", script]);
            command
        };
        if !run(&mut unshare("true"), LIMIT).status.success() {
            skip("namespaces cannot be created");
            return None;
        }
        let script = format!(
            "mount -t tmpfs none /run
             for rail in $(seq 0 {last_rail}); do ip link add rail$rail up type bridge; done
             for node in $(seq 0 {last_node}); do
               ip netns add node$node
               ip -n node$node link set lo up
               for rail in $(seq 0 {last_rail}); do
                 ip link add port$rail-$node up master rail$rail type veth peer name rail$rail netns node$node
                 ip -n node$node address add 10.0.$rail.$((node + 1))/24 dev rail$rail
                 ip -n node$node link set rail$rail up
               done
             done
             # The kernel takes up to a second to notice that a link is up.
             for node in $(seq 0 {last_node}); do
               while [ $(ip -n node$node link | grep -c 'state UP') -le {last_rail} ]; do sleep 0.05; done
             done
             while bridge link | grep -qv forwarding; do sleep 0.05; done
             echo ready
             exec sleep 3600",
            last_rail = rails - 1,
            last_node = nodes - 1
        );
        let mut holder = start(&mut unshare(&script), LIMIT);
        holder.wait_for_output("ready\n", 1);
        Some(Self { holder, nodes })
    }

    /// Runs a script beside the bridges, from where `ip -n node0` reaches a node, and returns its output.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let mut command = Command::new("nsenter");
        command.args(["--net", "--mount", "--target", &self.holder.id().to_string(), "sh", "-ec", script]);
        run(&mut command, LIMIT).assert_success().stdout.clone()
    }

    /// A job of one PE on each node, which may use every rail.
    pub fn job(&self, program: impl AsRef<OsStr>) -> Job {
        let enter = format!(
            r#"unset FI_TCP_IFACE FI_NET_IFACE
               exec nsenter --mount --target {} --wd=. ip netns exec node$TALLY_VIRTUAL_NODE "$@""#,
            self.holder.id()
        );
        let job = Job::new("sh").args(["-c", &enter, "-"]).arg(program);
        job.pes(self.nodes).nodes(self.nodes).env("TALLY_DEVICES", "rail.*")
    }

    /// The bytes that `node` has sent so far, by rail.
    pub fn sent_bytes(&self, node: usize) -> Vec<u64> {
        let counts = self
            .shell(&format!("ip netns exec node{node} sh -c 'cat /sys/class/net/rail*/statistics/tx_bytes'"));
        counts.lines().map(|count| count.parse().unwrap()).collect()
    }
}
