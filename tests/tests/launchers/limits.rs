//! Jobs under the limits that containers and batch systems impose.

use std::fs;
use std::path::PathBuf;

use tally_tests::{Job, Outcome, has_program, run, skip, staged};

use crate::checks::{LIMIT, assert_greetings, descriptors, first_message, libfabrics, scenarios};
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
    // The PE with the limit must report it before the other PEs report that they have lost that PE, on every run.
    for _ in 0..20 {
        let outcome = prepared("ulimit -n 16").arg("hello").pes(24).run();
        assert!(first_message(&outcome).contains("ulimit -n") && !outcome.status.success(), "{outcome}");
    }
}

#[test]
fn a_small_dev_shm_and_denied_copies_between_processes_do_not_matter() {
    let Some(machine) = Machine::new() else { return };
    machine.shell("mount -t tmpfs -o size=64m none /dev/shm");
    let mut command = machine.command(staged("bin/oshrun"));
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

/// The number that follows `text` on standard error.
#[track_caller]
fn number_after(outcome: &Outcome, text: &str) -> usize {
    let number = outcome.stderr.split_once(text).and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    number.unwrap_or_else(|| panic!("no number follows {text:?} in {outcome}"))
}

#[test]
fn a_limit_that_shrinks_the_heap_is_named_with_a_value_that_is_enough() {
    // The shell counts -v in KiB, and -f in blocks of 512 bytes. Only PE 1 has the limit.
    for (flag, units_in_a_mebibyte) in [("-v", 1024), ("-f", 2048)] {
        let limited = |mebibytes: usize| {
            let limit = format!("[ $PMI_RANK != 1 ] || ulimit {flag} {}", mebibytes * units_in_a_mebibyte);
            prepared(&limit).args(["memory", "160"]).run()
        };
        let outcome = limited(400);
        assert_every_pe_says(&outcome, "refused", 2);
        assert_eq!(number_after(&outcome, &format!("on PE 1, `ulimit {flag}` allows ")), 400);
        assert!(!outcome.stderr.contains("allocate less"), "{outcome}");
        assert_every_pe_says(&limited(number_after(&outcome, "raise that limit to ")), "copied", 2);
    }
    prepared("ulimit -f 1000").arg("hello").run().assert_failure_with("`ulimit -f` allows 0 MiB");
}

/// Runs jobs under ever higher values of a limit until one succeeds. Every failure must name the limit.
#[track_caller]
fn assert_named_until_it_is_enough(
    flag: &str,
    values: impl IntoIterator<Item = usize>,
    configure: impl Fn(Job) -> Job,
) {
    for (attempt, value) in values.into_iter().enumerate() {
        let outcome = configure(prepared(&format!("ulimit {flag} {value}"))).arg("hello").run();
        if outcome.status.success() {
            return assert!(attempt > 0, "the lowest limit was already enough for {outcome}");
        }
        assert!(first_message(&outcome).contains(&format!("ulimit {flag}")), "{outcome}");
    }
    panic!("no value of ulimit {flag} was enough");
}

#[test]
fn any_limit_on_descriptors_is_named_or_enough() {
    assert_named_until_it_is_enough("-n", 6..40, |job| job);
    assert_named_until_it_is_enough("-n", 6..40, |job| job.nodes(2));
    for library in libfabrics() {
        assert_named_until_it_is_enough("-n", (10..60).step_by(6), |job| {
            job.nodes(2).env("TALLY_LIBFABRIC", &library).env("TALLY_FABRIC", "ofi:tcp")
        });
    }
}

#[test]
fn a_limit_on_private_memory_is_named_or_enough() {
    // Below 8 MiB, the loader cannot map the libraries.
    assert_named_until_it_is_enough("-d", (0..7).map(|power| 8192 << power), |job| job.nodes(2));
}

#[test]
fn a_limit_on_threads_is_named() {
    if is_root() && has_program("setpriv") {
        // The limit does not apply to root. The PEs keep the capability to read the program's files.
        let options = ["--reuid=65534", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"];
        let job = Job::new("setpriv").args(options).args(["prlimit", "--nproc=1"]).arg(scenarios());
        job.arg("hello").run().assert_failure_with("may have 1 processes and threads; raise `ulimit -u`");
    }
}

/// Jobs of six nodes in which PE 0 has few descriptors, on each way to use TCP.
fn on_each_tcp(left: usize, strangers: usize, check: impl Fn(Outcome)) {
    let job =
        Job::new(descriptors()).pes(6).nodes(6).args(["short", &left.to_string(), &strangers.to_string()]);
    let layered = libfabrics()
        .map(|library| job.clone().env("TALLY_FABRIC", "ofi:tcp").env("TALLY_LIBFABRIC", library));
    // These jobs mostly sleep, so they run side by side.
    let running = Vec::from_iter(layered.chain([job.clone()]).map(|job| job.start()));
    running.into_iter().for_each(|job| check(job.finish()));
}

#[test]
fn a_pe_with_no_descriptor_for_a_connection_gives_the_limit_the_need_and_the_remedy() {
    on_each_tcp(0, 0, |outcome| {
        let message = first_message(outcome.assert_failure_with("PE 0"));
        for part in ["0 free under its limit of", "10 in a job of this size", "raise `ulimit -n`"] {
            assert!(message.contains(part), "{outcome}");
        }
        assert!(!outcome.stderr.contains("firewall"), "{outcome}");
    });
}

#[test]
fn idle_strangers_are_dropped_before_descriptors_run_out() {
    on_each_tcp(12, 100, |outcome| _ = outcome.assert_success());
}

#[test]
fn a_dev_shm_that_is_too_small_for_libfabric_is_named() {
    let Some(machine) = Machine::new() else { return };
    machine.shell("mount -t tmpfs -o size=8m none /dev/shm");
    for library in libfabrics() {
        let mut command = machine.command(staged("bin/oshrun"));
        command.args(["-n", "2"]).arg(scenarios()).arg("hello");
        let outcome = run(command.env("TALLY_LOCAL", "ofi:shm").env("TALLY_LIBFABRIC", library), LIMIT);
        outcome.assert_failure_with("/dev/shm has 8 MiB free, but libfabric's shm provider needs");
        assert!(!outcome.stderr.contains("lacks the provider"), "{outcome}");
    }
}

/// A memory control group below this process's own.
struct MemoryGroup(PathBuf);

impl MemoryGroup {
    fn new(mebibytes: usize) -> Option<Self> {
        let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
        let versions = [(":memory:", "/memory", "memory.limit_in_bytes"), ("0::", "", "memory.max")];
        versions.into_iter().find_map(|(label, mount, limit)| {
            let own = groups.lines().find_map(|line| Some(line.split_once(label)?.1))?;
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
    let job = prepared("echo $$ >\"$TEST_GROUP/cgroup.procs\"").env("TEST_GROUP", &group.0).arg("memory");
    assert_every_pe_says(&job.clone().arg("16").run(), "copied", 2);
    assert_every_pe_says(&job.arg("200").run(), "refused", 2);
}
