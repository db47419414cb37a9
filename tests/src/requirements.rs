//! Skipping a test whose library or tool is absent.

use std::env;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

/// Reports that the calling test cannot run here; under `TEST_SKIPS=fail` that fails it.
#[track_caller]
pub fn skip(reason: &str) {
    let line = format!("skipped {}: {reason}\n", std::thread::current().name().unwrap_or("a test"));
    assert!(env::var_os("TEST_SKIPS").is_none_or(|policy| policy != "fail"), "{line}");
    // Unlike `eprintln!`, this is not captured by the test runner, so it shows even when the test passes.
    let _ = std::io::stderr().write_all(line.as_bytes());
}

#[track_caller]
fn present_or_skip(present: bool, what: &str) -> bool {
    if !present {
        skip(&format!("{what} is not installed"));
    }
    present
}

/// Whether `name` is on `PATH` or is the path of a file; skips if not.
#[track_caller]
pub fn has_program(name: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    present_or_skip(env::split_paths(&path).any(|directory| directory.join(name).is_file()), name)
}

/// Whether the system's libfabric loads; skips if not.
#[track_caller]
pub fn has_libfabric() -> bool {
    // SAFETY: the name is a C string, and the library is never called or unloaded.
    let library = unsafe { libc::dlopen(c"libfabric.so.1".as_ptr(), libc::RTLD_LAZY) };
    present_or_skip(!library.is_null(), "libfabric")
}

/// The directory that a variable such as `TEST_OPENMPI5_PREFIX` names; skips if there is none.
#[track_caller]
pub fn installed_prefix(variable: &str) -> Option<PathBuf> {
    let prefix = env::var_os(variable).map(PathBuf::from).filter(|path| path.is_dir());
    if prefix.is_none() {
        skip(&format!("{variable} names no directory"));
    }
    prefix
}

/// The value of `TALLY_LIBFABRIC` that loads libfabric 2.x; skips if there is none.
#[track_caller]
pub fn libfabric2() -> Option<PathBuf> {
    Some(installed_prefix("TEST_LIBFABRIC2_PREFIX")?.join("lib/libfabric.so.1"))
}

/// Whether `unshare -m` works. If not, the test is skipped.
pub fn has_mount_namespaces() -> bool {
    let works =
        Command::new("unshare").args(["-m", "true"]).output().is_ok_and(|probe| probe.status.success());
    if !works {
        skip("a mount namespace needs root");
    }
    works
}
