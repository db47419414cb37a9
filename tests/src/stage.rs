//! The tree that `make build` stages, and C programs compiled against it.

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

/// Compiles `source` (relative to `tests/c`, or absolute) with the staged `oshcc`, or with `oshc++` unless
/// it ends in `.c`. The program is cached until the stage or a file beside the source changes.
#[track_caller]
pub fn compile_c(source: impl AsRef<Path>, flags: &[&str]) -> PathBuf {
    let sources = repository().join("tests/c");
    let source = sources.join(source);
    let mut hasher = DefaultHasher::new();
    (&source, flags).hash(&mut hasher);
    let directory = profile_directory().join(format!("c-programs/{:016x}", hasher.finish()));
    fs::create_dir_all(&directory).unwrap();
    let program = directory.join(source.file_stem().unwrap());

    let lock = File::create(directory.join(".lock")).unwrap();
    lock.lock().unwrap();
    let inputs = [&sources, source.parent().unwrap(), &staged("")];
    if last_change(&program) <= inputs.into_iter().filter_map(last_change).max() {
        let is_c = source.extension().is_some_and(|extension| extension == "c");
        let mut compiler = Command::new(staged(if is_c { "bin/oshcc" } else { "bin/oshc++" }));
        // Renamed into place, so that an interrupted compiler leaves nothing that looks finished.
        let unfinished = directory.join(".unfinished");
        compiler.args(["-Wall", "-Wextra", "-Werror", "-o"]).arg(&unfinished).arg(&source).args(flags);
        crate::run(&mut compiler, Duration::from_secs(300)).assert_success();
        fs::rename(unfinished, &program).unwrap();
    }
    program
}

/// When the file, or the newest file under the directory, was written.
fn last_change(path: &Path) -> Option<SystemTime> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().filter_map(|entry| last_change(&entry.path())).max(),
        Err(_) => fs::metadata(path).and_then(|metadata| metadata.modified()).ok(),
    }
}
