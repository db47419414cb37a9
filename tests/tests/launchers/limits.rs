//! Jobs under the limits that containers and batch systems impose.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tally_tests::{Job, Outcome, run, skip, staged};

use crate::checks::{LIMIT, assert_greetings, first_message, scenarios};
use crate::machine::{Machine, is_root};

/// A job whose PEs each run `preparation` first.
fn prepared(preparation: &str) -> Job {
    Job::new("sh").args(["-ec", &format!("{preparation}; exec \"$@\""), "sh"]).arg(scenarios())
}

#[track_caller]
fn assert_every_pe_says(outcome: &Outcome, word: &str, n_pes: usize) {
    assert_eq!(outcome.assert_success().stdout.matches(word).count(), n_pes, "{outcome}");
}

#[test]
fn a_node_runs_256_pes_although_each_may_open_only_128_files() {
    assert_greetings(&prepared("ulimit -Sn 128").arg("hello").pes(256).run(), 256, 256);
}

#[test]
fn too_few_descriptors_give_advice() {
    // The cause must beat the complaints of the PEs that it cuts off, every time.
    for _ in 0..20 {
        let outcome: Outcome = prepared("ulimit -n 16").arg("hello").pes(24).run();
        assert!(first_message(&outcome).contains("ulimit -n") && !outcome.status.success(), "{outcome}");
    }
}

#[test]
fn a_small_dev_shm_and_denied_copies_between_processes_do_not_matter() {
    let Some(machine) = Machine::new() else { return };
    machine.shell("mount -t tmpfs -o size=64m none /dev/shm");
    let mut command: Command = machine.command(staged("bin/oshrun"));
    command.args(["-n", "4"]).arg(scenarios()).args(["memory", "96"]).env("TEST_DENY_COPIES", "1");
    assert_every_pe_says(&run(&mut command, LIMIT), "copied", 4);
    machine.shell("[ -z \"$(ls -A /dev/shm)\" ]");
}

#[test]
fn a_limit_on_address_space_caps_the_heap_or_is_named() {
    let limited = |kibibytes: usize| prepared(&format!("ulimit -v {kibibytes}")).pes(4).arg("memory");
    assert_every_pe_says(&limited(2 << 20).arg("16").run(), "copied", 4);
    assert_every_pe_says(&limited(2 << 20).arg("1024").run(), "refused", 4);
    limited(64 << 10).arg("16").run().assert_failure_with("ulimit -v");
}

/// A memory control group below this process's own.
struct MemoryGroup(PathBuf);

impl MemoryGroup {
    fn new(mebibytes: usize) -> Option<Self> {
        let groups: String = fs::read_to_string("/proc/self/cgroup").ok()?;
        let versions = [(":memory:", "/memory", "memory.limit_in_bytes"), ("0::", "", "memory.max")];
        versions.into_iter().find_map(|(label, mount, limit)| {
            let own: &str = groups.lines().find_map(|line| Some(line.split_once(label)?.1))?;
            let group = Self(format!("/sys/fs/cgroup{mount}{own}/tally-test-{}", std::process::id()).into());
            fs::create_dir(&group.0).ok()?;
            group.0.join(limit).exists().then_some(())?;
            fs::write(group.0.join(limit), (mebibytes << 20).to_string()).ok().map(|()| group)
        })
    }
}

impl Drop for MemoryGroup {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

#[test]
fn a_memory_cgroup_gives_null_instead_of_a_kill() {
    if !is_root() {
        return;
    }
    let Some(group) = MemoryGroup::new(256) else { return skip("no memory cgroup can be created") };
    let job: Job =
        prepared("echo $$ >\"$TEST_GROUP/cgroup.procs\"").env("TEST_GROUP", &group.0).arg("memory");
    assert_every_pe_says(&job.clone().arg("16").run(), "copied", 2);
    assert_every_pe_says(&job.arg("200").run(), "refused", 2);
}
