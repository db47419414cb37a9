//! A real Slurm of one machine, with its own key and configuration, inside a network namespace.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use tally_tests::{Running, has_program, run, staged, start};
use tempfile::TempDir;

use crate::checks::{LIMIT, Launch, PES, assert_greetings, scenarios};
use crate::machine::Machine;

struct Slurm {
    daemons: Vec<Running>,
    machine: Machine,
    home: TempDir,
}

fn configuration(home: &Path) -> String {
    let home = home.display();
    format!(
        "ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
TmpFS={home}
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=64
PartitionName=test Nodes=localhost Default=YES
"
    )
}

impl Slurm {
    fn start() -> Option<Self> {
        ["munged", "slurmctld", "slurmd", "srun"].into_iter().all(has_program).then_some(())?;
        let mut slurm =
            Self { daemons: Vec::new(), machine: Machine::new()?, home: tempfile::tempdir().unwrap() };
        let home = slurm.home.path();
        fs::write(home.join("slurm.conf"), configuration(home)).unwrap();
        // Keeps slurmd out of the machine's control groups.
        fs::write(home.join("cgroup.conf"), "CgroupPlugin=cgroup/v1\n").unwrap();
        fs::write(
            home.join("key"),
            std::iter::repeat_with(|| fastrand::u8(..)).take(128).collect::<Vec<u8>>(),
        )
        .unwrap();
        fs::set_permissions(home.join("key"), Permissions::from_mode(0o600)).unwrap();
        fs::set_permissions(home, Permissions::from_mode(0o755)).unwrap();
        let files = [
            ("--key-file", "key"),
            ("--socket", "munge.socket"),
            ("--pid-file", "pid"),
            ("--seed-file", "seed"),
        ];
        let mut munged = slurm.command("munged");
        munged
            .arg("--foreground")
            .args(files.map(|(option, name)| format!("{option}={}", home.join(name).display())));
        slurm.start_daemon(&mut munged, "work thread");
        slurm.start_daemon(slurm.command("slurmctld").args(["-D", "-i"]), "Running as primary controller");
        slurm.start_daemon(slurm.command("slurmd").arg("-D"), "slurmd started");
        Some(slurm)
    }

    fn start_daemon(&mut self, command: &mut Command, sign_of_life: &str) {
        let mut daemon = start(command, LIMIT);
        daemon.wait_for_output(sign_of_life, 1);
        self.daemons.push(daemon);
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.machine.command(program);
        command.env("SLURM_CONF", self.home.path().join("slurm.conf"));
        command
    }

    fn srun(&self, plugin: &str) -> Command {
        let mut command = self.command("srun");
        command.args([format!("--mpi={plugin}"), format!("--ntasks={PES}")]);
        command
    }
}

fn runs_and_ends_jobs(plugin: &str) {
    let Some(slurm) = Slurm::start() else { return };
    let launch = Launch { command: &|| slurm.srun(plugin), nodes: 1 };
    launch.runs_and_ends_jobs();
    // Slurm itself leaves the other tasks running.
    launch.names_a_lost_pe(0, "kill", "compute", "killed");
    launch.names_a_lost_pe(1, "orphan", "barrier", "killed");
    launch.on_virtual_nodes(PES, |launch| {
        launch.greets(&["children"]);
        launch.exits_globally(7, "put");
        launch.names_a_lost_pe(3, "kill", "compute", "killed");
        // The dead PE's sentinel must end the job although it has no standard error to write to.
        let mut mute = (launch.command)();
        mute.args(["sh", "-c", "exec \"$0\" lose 3 kill compute 2>&-"]).arg(scenarios());
        assert!(!run(mute.env("TALLY_PEER_TIMEOUT", "off"), LIMIT).status.success());
    });
}

#[test]
fn pmi2_runs_and_ends_jobs() {
    runs_and_ends_jobs("pmi2");
}

#[test]
fn pmix_runs_and_ends_jobs() {
    runs_and_ends_jobs("pmix");
}

#[test]
fn without_pmi_several_tasks_get_advice_and_a_single_one_runs() {
    let Some(slurm) = Slurm::start() else { return };
    let outcome = run(slurm.srun("none").arg(scenarios()).arg("hello"), LIMIT);
    assert_eq!(outcome.assert_failure_with("srun --mpi=pmix or srun --mpi=pmi2").stdout, "");
    assert_greetings(
        &run(slurm.command("salloc").arg("--ntasks=4").arg(scenarios()).arg("hello"), LIMIT),
        1,
        1,
    );
}

#[test]
fn a_bad_setting_on_one_task_ends_all() {
    let Some(slurm) = Slurm::start() else { return };
    let script = "[ $SLURM_PROCID != 2 ] || export TALLY_CHECK=maybe; exec \"$0\" hello";
    run(slurm.srun("pmi2").args(["sh", "-c", script]).arg(scenarios()), LIMIT)
        .assert_failure_with("TALLY_CHECK");
}

#[test]
fn inside_an_allocation_oshrun_hands_over_to_srun() {
    let Some(slurm) = Slurm::start() else { return };
    let mut command = slurm.command("salloc");
    command.arg("--ntasks=2").arg(staged("bin/oshrun"));
    command.args([
        "-n",
        "2",
        "--tag-output",
        "-x",
        "A=b c",
        "-x",
        "SLURM_CONF=/for the PEs alone",
        "--timeout",
        "60",
    ]);
    command.args(["sh", "-c", "echo \"$A in task $SLURM_PROCID\"; exec \"$0\" hello"]).arg(scenarios());
    let outcome = run(&mut command, LIMIT);
    let expected = (0..2).flat_map(|pe| {
        [format!("{pe}: PE {pe} of 2 shares memory with 2"), format!("{pe}: b c in task {pe}")]
    });
    assert_eq!(outcome.assert_success().sorted_lines(), expected.collect::<Vec<String>>(), "{outcome}");
}

#[test]
fn srun_runs_the_sections_of_oshrun() {
    let Some(slurm) = Slurm::start() else { return };
    let show = "echo \"$SLURM_PROCID $A $(pwd -P) $(cat)\"; exec \"$0\" hello";
    let mut command = slurm.command("salloc");
    command.arg("--ntasks=3").arg(staged("bin/oshrun")).args(["--stdin", "none"]).current_dir("/");
    command.args(["-n", "1", "-x", "A=a b", "-wdir", "/usr", "sh", "-c", show]).arg(scenarios());
    command.args([":", "-n", "2", "sh", "-c", show]).arg(scenarios());
    let outcome = run(&mut command, LIMIT);
    let lines = outcome.assert_success().sorted_lines();
    assert_eq!(lines[..3], ["0 a b /usr ", "1  / ", "2  / "], "{outcome}");
    assert_eq!(outcome.stdout.matches("of 3 shares memory with 3").count(), 3, "{outcome}");
}
