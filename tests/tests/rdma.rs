//! The RDMA fabrics on Soft-RoCE. Booting the emulated guest is slow, so one boot runs every step.

use std::ffi::OsStr;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use regex_lite::Regex;
use tally_tests::{Job, compile_c, has_libfabric, has_program, libfabric2, repository, run, skip, staged};

const STEP_LIMIT: Duration = Duration::from_secs(180);
const GUEST_LIMIT: Duration = Duration::from_secs(1200);
/// Enough for every path of a transfer; the guest moves only a few megabytes a second.
const LARGEST: &str = "300000";
const OSU: &str = "all --validate --json -m 8:131072 -i 1 -x 0 -W 2";
const WORKERS: [&str; 4] = ["asleep", "lifetimes", "threads", "handed_over"];
const ADD_DEVICE: &str = "test -e /sys/class/infiniband/rxe1 || { ip link add dummy1 mtu 4200 up type dummy && \
    ip address add 10.78.0.1/24 dev dummy1 && rdma link add rxe1 type rxe netdev dummy1; }";
const MARK: &str = "@@step";

/// One command in the guest, which must end with `status` and print each of the `expected` texts.
struct Step {
    name: String,
    line: String,
    status: i32,
    expected: Vec<&'static str>,
}

/// A word that the shell takes literally.
fn quote(word: &OsStr) -> String {
    format!("'{}'", word.to_string_lossy().replace('\'', r"'\''"))
}

impl Step {
    /// The command runs without the capability that lifts the locked-memory limit, as users' do.
    fn new(name: impl Into<String>, command: &Command, expected: &[&'static str]) -> Self {
        let variables = command
            .get_envs()
            .filter_map(|(name, value)| Some(format!("{}={}", name.display(), quote(value?))));
        let words = [command.get_program()].into_iter().chain(command.get_args()).map(quote);
        let line: Vec<String> = variables.chain(words).collect();
        let line = format!("setpriv --bounding-set -ipc_lock env {}", line.join(" "));
        Self { name: name.into(), line, status: 0, expected: expected.to_vec() }
    }

    fn expecting(mut self, text: &'static str) -> Self {
        self.expected.push(text);
        self
    }

    fn failing(self) -> Self {
        Self { status: 1, ..self }
    }

    fn after(self, setup: &str) -> Self {
        Self { line: format!("sh -c '{setup} && exec \"$@\"' sh {}", self.line), ..self }
    }

    fn with_locked_memory(self, kib: usize) -> Self {
        Self { line: format!("prlimit --memlock={} {}", kib << 10, self.line), ..self }
    }
}

/// A fabric that the guest can run.
struct Network {
    name: &'static str,
    /// Part of its description, by which a step shows that it did not run on another.
    description: &'static str,
    variables: Vec<(&'static str, String)>,
}

impl Network {
    fn job(&self, program: impl AsRef<OsStr>) -> Job {
        let job = Job::new(program).nodes(2).env("SHMEM_DEBUG", "1");
        self.variables.iter().fold(job, |job, (name, value)| job.env(name, value))
    }

    fn step(&self, what: &str, job: Job) -> Step {
        Step::new(format!("{} {what}", self.name), &job.command(), &[self.description])
    }
}

fn rig(file: &str) -> PathBuf {
    repository().join("tests/rdma-rig").join(file)
}

fn rig_can_run() -> bool {
    let tools = ["qemu-system-x86_64", "apt-get", "busybox", "cpio", "xz", "rdma", "setpriv", "prlimit"];
    if !cfg!(target_arch = "x86_64") {
        skip("the guest is an x86-64 machine that runs this machine's programs");
        return false;
    }
    if !tools.into_iter().all(has_program) || !has_program("/etc/libibverbs.d/rxe.driver") {
        return false;
    }
    let image = run(&mut Command::new(rig("image.sh")), GUEST_LIMIT);
    if !image.status.success() {
        skip(&format!("Debian's kernel package is not to be had: {}", image.stderr));
    }
    image.status.success()
}

fn efa(scratch: &Path) -> Option<Network> {
    let libfabric = libfabric2().filter(|_| has_program("/usr/include/infiniband/efadv.h"))?;
    let mock = scratch.join("efa-mock.so");
    let mut compile = Command::new("cc");
    compile
        .args(["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"])
        .arg(repository().join("tests/mocks/efa.c"));
    run(compile.args(["-ldl", "-o"]).arg(&mock), STEP_LIMIT).assert_success();
    let variables = vec![
        ("TALLY_FABRIC", "ofi:efa".to_owned()),
        ("TALLY_LIBFABRIC", libfabric.display().to_string()),
        (
            "LD_PRELOAD",
            format!("{}:{}", mock.display(), libfabric.with_file_name("libibverbs.so.1").display()),
        ),
        // That path writes to the queues of a real EFA device itself.
        ("FI_EFA_USE_DATA_PATH_DIRECT", "0".to_owned()),
    ];
    Some(Network { name: "efa", description: "ofi:efa on rxe0", variables })
}

fn steps(scratch: &Path) -> Vec<Step> {
    let (own, fabric) = (env!("CARGO_BIN_EXE_rdma"), env!("CARGO_BIN_EXE_fabric"));
    let transport = env!("CARGO_BIN_EXE_transport");
    let workers = compile_c("fabric/workers.c", &["-pthread"]);
    let native = Network {
        name: "verbs",
        description: "verbs on rxe0:1, GID 1",
        variables: vec![("TALLY_FABRIC", "verbs".to_owned())],
    };
    let rxm = has_libfabric().then(|| Network {
        name: "rxm",
        description: "ofi:verbs;ofi_rxm on rxe0",
        variables: vec![("TALLY_FABRIC", "ofi:verbs".to_owned())],
    });

    let mut steps = vec![Step::new("verbs back end", Command::new(own).arg("back-end"), &["small limit"])];
    for network in [&native].into_iter().chain(&rxm).chain(&efa(scratch)) {
        steps.push(
            network.step("fabric", network.job(fabric).args(["packets", "buffers", "window", "delivered"])),
        );
        steps.push(network.step("transport", network.job(transport).args(["all", LARGEST])));
        steps.push(network.step("OSU", network.job(staged("bin/tally-osu")).args(OSU.split(' '))));
        let (scenarios, expected) = match network.name {
            "rxm" => (&["lifetimes"][..], "has one endpoint for each PE"),
            _ => (&WORKERS[..], "worker 3: "),
        };
        steps.push(network.step("workers", network.job(&workers).args(scenarios)).expecting(expected));
        steps.push(network.step("teardown", network.job(own).arg("teardown")));
    }
    steps.extend(rxm.iter().map(|rxm| rxm.step("immediates", rxm.job(fabric).arg("arrivals"))));
    let observed = native.job(compile_c("fabric/verbs.c", &["-rdynamic", "-ldl"]));
    steps.push(native.step("requests", observed.clone().args(["ordering", "private_buffers"])));
    let mixed = native.job(transport).pes(4).args(["mixed,atomics,ordering,visibility", LARGEST]);
    steps.push(native.step("mixed targets", mixed.clone()));
    steps.push(native.step("adapter atomics", mixed.env("TALLY_ATOMICS", "nic")));
    let osu = native.job(staged("bin/tally-osu")).args(OSU.split(' '));
    steps.push(native.step("adapter atomics OSU", osu.env("TALLY_ATOMICS", "nic")));
    let bulk = native.job(transport).args(["buffers,ordering", "9000000"]);
    steps.push(native.step("8 MiB limit", bulk).with_locked_memory(8192).expecting("limit is 8192 KiB"));
    let few = native.step("few workers", native.job(&workers).arg("lifetimes")).with_locked_memory(6144);
    steps.push(few.expecting("only 2 further workers each; raise `ulimit -l`"));
    steps.push(native.step("by default", native.job(fabric).env("TALLY_FABRIC", "auto")));
    let refused = native.job(fabric).env("TALLY_FABRIC", "auto").env("TALLY_GID_INDEX", "9");
    steps.push(Step::new(
        "verbs refused",
        &refused.env("TALLY_LIBFABRIC", "/absent").command(),
        &["warning: using tcp, because no RDMA device of this node is usable"],
    ));
    steps.push(
        Step::new("verbs 64 KiB limit", &native.job(transport).command(), &["limit is 64 KiB", "ulimit -l"])
            .with_locked_memory(64)
            .failing(),
    );
    // These come last, since the other steps expect one device.
    let striped = observed.args(["striping", "ordering"]).env("TALLY_ADAPTERS", "2");
    steps.push(native.step("two adapters", striped).after(ADD_DEVICE));
    steps.extend(rxm.iter().map(|rxm| {
        let job = rxm.job(transport).args(["buffers,ordering,visibility", LARGEST]);
        rxm.step("two adapters", job.env("TALLY_ADAPTERS", "2")).after(ADD_DEVICE).expecting("rxe1")
    }));
    steps
}

#[test]
#[ignore = "it takes minutes, so `make test-slow` runs it"]
fn rdma_fabrics_work_in_the_soft_roce_guest() {
    if !rig_can_run() {
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    let wanted = Regex::new(&std::env::var("TEST_GUEST_STEPS").unwrap_or_default()).unwrap();
    let steps: Vec<Step> =
        steps(scratch.path()).into_iter().filter(|step| wanted.is_match(&step.name)).collect();
    assert!(!steps.is_empty(), "no step's name matches {wanted}");
    let mut script = String::from("exec 2>&1\n");
    for step in &steps {
        let seconds = STEP_LIMIT.as_secs();
        writeln!(script, "SECONDS=0; timeout -k 5 {seconds} {}", step.line).unwrap();
        writeln!(script, "echo \"status $? after $SECONDS s{MARK}\"").unwrap();
    }

    let mut guest = Command::new(rig("guest.sh"));
    guest.args(["bash", "-c", &script]).env("TEST_GUEST_SECONDS", GUEST_LIMIT.as_secs().to_string());
    let outcome = run(&mut guest, GUEST_LIMIT + STEP_LIMIT);
    outcome.assert_success();
    let outputs: Vec<&str> = outcome.stdout.split_terminator(&format!("{MARK}\n")).collect();
    assert_eq!(outputs.len(), steps.len(), "{outcome}");
    let mut failed: Vec<&str> = Vec::new();
    for (step, output) in steps.iter().zip(outputs) {
        let ending = &output[output.rfind("status ").unwrap()..];
        println!("{}: {ending}", step.name);
        if !ending.starts_with(&format!("status {} ", step.status))
            || !step.expected.iter().all(|text| output.contains(text))
        {
            println!(
                "{}\nmust end with {} and print {:?}, but printed:\n{output}\n",
                step.line, step.status, step.expected
            );
            failed.push(&step.name);
        }
    }
    assert!(failed.is_empty(), "failed: {failed:?}");
}
