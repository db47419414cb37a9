//! The tree that `make build` stages, and C programs compiled against it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

/// The root of the source tree.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// `target/<profile>`, two levels above a test binary.
fn profile_directory() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned()
}

/// A path in the staged tree, such as `bin/oshrun`.
#[track_caller]
pub fn staged(relative: &str) -> PathBuf {
    let path = profile_directory().join("stage").join(relative);
    assert!(path.exists(), "{} is missing; run `make build` in this profile first", path.display());
    path
}

/// One of `tests/programs`. Unlike Cargo's own variable, this finds it in a bundle that has been moved.
pub fn test_program(name: &str) -> PathBuf {
    profile_directory().join(name)
}

/// Compiles `source` (relative to `tests/c`, or absolute) with the staged `oshcc`, or with `oshc++` unless
/// it ends in `.c`. The program is cached until the stage or a file beside the source changes.
#[track_caller]
pub fn compile_c(source: impl AsRef<Path>, flags: &[&str]) -> PathBuf {
    let sources = repository().join("tests/c");
    let source = sources.join(source);
    let mut hasher = DefaultHasher::new();
    // A bundle must find its programs after it has been moved.
    let profile = profile_directory();
    let unrooted = flags.iter().map(|flag| Path::new(flag).strip_prefix(&profile).unwrap_or(flag.as_ref()));
    (&source, Vec::from_iter(unrooted)).hash(&mut hasher);
    let inputs = [&sources, source.parent().unwrap(), &staged("")];
    cached(&format!("c-programs/{:016x}", hasher.finish()), source.file_stem().unwrap(), &inputs, |output| {
        let is_c = source.extension().is_some_and(|extension| extension == "c");
        let mut compiler = Command::new(staged(if is_c { "bin/oshcc" } else { "bin/oshc++" }));
        compiler.args(["-Wall", "-Wextra", "-Werror", "-o"]).arg(output).arg(&source).args(flags);
        compiler
    })
}

/// The file `name` in a directory of this profile, which a compiler makes anew whenever one of `inputs` has changed.
/// With `TEST_PREBUILT` set, as in a bundle, it must be there already.
#[track_caller]
pub(crate) fn cached(
    directory: &str,
    name: &OsStr,
    inputs: &[&Path],
    compiler: impl FnOnce(&Path) -> Command,
) -> PathBuf {
    let directory = profile_directory().join(directory);
    let product = directory.join(name);
    if std::env::var_os("TEST_PREBUILT").is_some() {
        assert!(
            product.exists(),
            "{} is missing; list it in tests/tests/device/programs.rs",
            product.display()
        );
        return product;
    }

    fs::create_dir_all(&directory).unwrap();
    let lock = File::create(directory.join(".lock")).unwrap();
    lock.lock().unwrap();
    if last_change(&product) <= inputs.iter().copied().filter_map(last_change).max() {
        // Renamed into place, so that an interrupted compiler leaves nothing that looks finished.
        let unfinished = directory.join(".unfinished");
        crate::run(&mut compiler(&unfinished), Duration::from_secs(300)).assert_success();
        fs::rename(unfinished, &product).unwrap();
    }
    product
}

/// When the file, or the newest file under the directory, was written.
fn last_change(path: &Path) -> Option<SystemTime> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().filter_map(|entry| last_change(&entry.path())).max(),
        Err(_) => fs::metadata(path).and_then(|metadata| metadata.modified()).ok(),
    }
}
