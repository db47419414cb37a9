//! A network namespace that stands for one machine, so that no launcher or daemon sees the real network.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use tally_tests::{Running, has_program, run, skip, start};

use crate::checks::LIMIT;

/// The namespace exists as long as its one idle process does.
pub struct Machine(Running);

pub fn is_root() -> bool {
    let is_root = rustix::process::geteuid().is_root();
    if !is_root {
        skip("this test needs root");
    }
    is_root
}

impl Machine {
    /// Makes a machine named `localhost` with no route to the outside. The test skips if namespaces are unavailable.
    pub fn new() -> Option<Self> {
        if !(is_root() && ["unshare", "nsenter", "ip"].into_iter().all(has_program)) {
            return None;
        }
        let unshare = || {
            let mut command = Command::new("unshare");
            command.args(["--net", "--uts", "--mount"]);
            command
        };
        if !run(unshare().arg("true"), LIMIT).status.success() {
            skip("namespaces cannot be created");
            return None;
        }
        // Launchers insist on an address besides loopback; this one leads nowhere.
        let script = "echo localhost >/proc/sys/kernel/hostname && ip link set lo up \
                      && ip link add name spare type bridge && ip address add 10.0.0.1/32 dev spare \
                      && ip link set spare up && echo up && exec sleep 3600";
        let mut holder = start(unshare().args(["sh", "-c", script]), LIMIT);
        holder.wait_for_output("up\n", 1);
        Some(Self(holder))
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--net", "--uts", "--mount", "--target", &self.id().to_string()]).arg(program);
        // The tests may themselves run inside an allocation.
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SLURM_"))
        {
            command.env_remove(name);
        }
        command.env_remove("TALLY_FABRIC").env_remove("TALLY_DEVICES").stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn shell(&self, script: &str) {
        run(self.command("sh").args(["-ec", script]), LIMIT).assert_success();
    }
}
