//! Builds and loads `tests/mocks/libfabric`, and reads its totals.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use crate::stage::cached;
use crate::{Job, Outcome, repository, run, skip};

fn build() -> Option<PathBuf> {
    let limit = Duration::from_secs(300);
    let headers = run(
        Command::new("cc").args(["-fsyntax-only", "-include", "rdma/fabric.h", "-xc", "/dev/null"]),
        limit,
    );
    if !headers.status.success() {
        return None;
    }
    let directory = repository().join("tests/mocks/libfabric");
    let inputs = [&*directory, &repository().join("tests/mocks/device/adapter.h")];
    Some(cached("stand-ins/libfabric", "libfabric-strict.so".as_ref(), &inputs, |library| {
        let files = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path());
        let mut compiler = Command::new("cc");
        compiler.current_dir(&directory).args(["-shared", "-fPIC", "-g", "-Wall", "-Wextra", "-Werror"]);
        compiler.args(["-Wl,--version-script=exports.map", "-o"]).arg(library);
        compiler.args(files.filter(|path| path.extension().is_some_and(|extension| extension == "c")));
        compiler
    }))
}

/// `job` over a library that offers these comma-separated profiles; skips without libfabric's headers.
pub fn offering(profiles: &str, job: Job) -> Option<Job> {
    static LIBRARY: LazyLock<Option<PathBuf>> = LazyLock::new(build);
    let Some(library) = LIBRARY.as_ref() else {
        skip("libfabric's headers are not installed");
        return None;
    };
    Some(job.env("TALLY_LIBFABRIC", library).env("TEST_STRICT_PROVIDERS", profiles))
}

/// `job` over this one profile.
pub fn on(profile: &str, job: Job) -> Option<Job> {
    // The stand-in's tcp has adapters in place of interfaces, and opens no port.
    offering(profile, job.env("TALLY_FABRIC", format!("ofi:{profile}")).env("FI_TCP_IFACE", "nic0"))
}

/// `job` over the fabric that it chooses on one of the stand-in's machines, or over `provider` there.
pub fn on_machine(machine: &str, provider: Option<&str>, job: Job) -> Option<Job> {
    offering(
        machine,
        job.env("TALLY_FABRIC", provider.map_or("ofi".to_owned(), |name| format!("ofi:{name}"))),
    )
}

/// One of the totals that the stand-in prints at exit, over all PEs.
pub fn total(outcome: &Outcome, name: &str) -> i64 {
    let words = outcome.stderr.split_whitespace();
    let counts: Vec<i64> =
        words.filter_map(|word| word.strip_prefix(name)?.strip_prefix('=')?.parse().ok()).collect();
    assert!(!counts.is_empty(), "no totals in {}", outcome.stderr);
    counts.iter().sum()
}
