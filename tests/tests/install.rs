//! The compiler wrappers, and an installed or unpacked Tally that has outlived its build tree.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tally_tests::{Outcome, has_program, repository, run, staged};
use tempfile::{TempDir, tempdir};

const LIMIT: Duration = Duration::from_secs(300);

/// Runs a make goal in a scratch build tree that holds only what Cargo has already built.
fn make(goal: &[&str]) -> TempDir {
    let tree: TempDir = tempdir().unwrap();
    let built: PathBuf = staged("..");
    fs::create_dir(tree.path().join("debug")).unwrap();
    fs::copy(staged("lib/libtally.a"), tree.path().join("debug/libtally_c.a")).unwrap();
    for file in ["oshcc", "oshrun", "oshinfo", "tally-osu"] {
        fs::copy(built.join(file), tree.path().join("debug").join(file)).unwrap();
    }
    let mut make = Command::new("make");
    make.current_dir(repository()).env_remove("MAKEFLAGS").env("CARGO_TARGET_DIR", tree.path());
    run(make.args(["PROFILE=dev", "CARGO=true"]).args(goal), LIMIT).assert_success();
    tree
}

/// Builds `ring.c` in a fresh directory by a shell `recipe` that finds Tally at `$TALLY`, and runs `programs`.
fn builds_and_runs(prefix: &Path, recipe: &str, programs: &[&str]) {
    let directory: TempDir = tempdir().unwrap();
    for file in ["examples/c/ring.c", "tests/c/install/CMakeLists.txt"].map(Path::new) {
        fs::copy(repository().join(file), directory.path().join(file.file_name().unwrap())).unwrap();
    }
    let succeeds = |command: &mut Command| -> String {
        command.current_dir(&directory).env("TALLY", prefix).env_remove("LD_LIBRARY_PATH");
        run(command.env_remove("SLURM_JOB_ID"), LIMIT).assert_success().stdout.clone()
    };
    succeeds(Command::new("sh").args(["-ec", recipe]));
    for program in programs {
        let printed: String = succeeds(Command::new(prefix.join("bin/oshrun")).args(["-np", "3", program]));
        assert_eq!(printed, "The token passed 3 PEs\n", "{recipe}");
        let loaded: String = succeeds(Command::new("ldd").arg(program));
        let is_ours: bool = loaded.contains(&format!("libtally.so.0 => {}/lib", prefix.display()));
        assert!(is_ours != program.ends_with("static"), "{recipe}: {loaded}");
    }
}

fn serves_every_kind_of_build(prefix: &Path) {
    let wrapper = r#""$TALLY/bin/oshcc" -c ring.c; "$TALLY/bin/oshcc" ring.o -o shared
        "$TALLY/bin/oshcc" -static-libtally ring.o -o static"#;
    builds_and_runs(prefix, wrapper, &["./shared", "./static"]);
    builds_and_runs(prefix, r#"eval "$("$TALLY/bin/oshcc" --showme ring.c)""#, &["./a.out"]);
    if has_program("c++") {
        builds_and_runs(prefix, r#"cp ring.c ring.cpp; "$TALLY/bin/oshc++" ring.cpp"#, &["./a.out"]);
    }
    if has_program("pkg-config") {
        let recipe =
            r#"eval "cc ring.c $(PKG_CONFIG_PATH="$TALLY/lib/pkgconfig" pkg-config --cflags --libs tally)""#;
        builds_and_runs(prefix, recipe, &["./a.out"]);
    }
    if has_program("cmake") {
        let recipe = r#"cmake -B build -DCMAKE_PREFIX_PATH="$TALLY"; cmake --build build"#;
        builds_and_runs(prefix, recipe, &["build/shared", "build/static"]);
    }
}

#[test]
fn an_installed_tree_needs_no_build_tree() {
    let home: TempDir = tempdir().unwrap();
    let prefix: PathBuf = home.path().join("my tally");
    drop(make(&["install", &format!("PREFIX={}", prefix.display())]));
    assert!(prefix.join("bin/oshinfo").is_file() && prefix.join("bin/tally-osu").is_file());
    serves_every_kind_of_build(&prefix);
}

#[test]
fn the_package_works_wherever_it_is_unpacked() {
    let home: TempDir = tempdir().unwrap();
    let name: String = format!("tally-{}-{}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let tree: TempDir = make(&["package"]);
    let tarball: PathBuf = tree.path().join(format!("debug/{name}.tar.gz"));
    run(Command::new("tar").arg("-xf").arg(tarball).current_dir(&home), LIMIT).assert_success();
    drop(tree);
    serves_every_kind_of_build(&home.path().join(name));
}

fn wrap(wrapper: &str, variable: &str, compiler: &str, arguments: &[&str]) -> Outcome {
    run(Command::new(staged(wrapper)).env(variable, compiler).args(arguments), LIMIT)
}

#[test]
fn the_wrappers_run_the_chosen_compiler_and_link_only_when_it_does() {
    let linking: Outcome = wrap("bin/oshcc", "TALLY_CC", "echo 'a  b'", &["x.c", "-lm"]);
    assert!(linking.stdout.starts_with("a  b -I") && linking.stdout.ends_with(" -ltally\n"), "{linking}");
    for option in ["-c", "-S", "-E", "-MM"] {
        let compiling: Outcome = wrap("bin/oshc++", "TALLY_CXX", "echo", &[option, "x.cpp"]);
        assert!(compiling.stdout.ends_with(&format!(" {option} x.cpp\n")), "{compiling}");
    }
    wrap("bin/oshcc", "TALLY_CC", "", &["-v"]).assert_success();
}

#[test]
fn showme_prints_what_a_shell_reads_back() {
    let shown: Outcome = wrap("bin/oshcc", "TALLY_CC", "printf '<%s>'", &["--showme", "-c", "a b;$(c)'.c"]);
    let read_back: Outcome = run(Command::new("sh").args(["-c", &shown.stdout]), LIMIT);
    assert!(read_back.stdout.ends_with("<-c><a b;$(c)'.c>"), "{read_back}");
}

#[test]
fn a_bad_compiler_names_its_variable() {
    for compiler in ["no-such-compiler", "cc 'unclosed", "oshcc"] {
        wrap("bin/oshcc", "TALLY_CC", compiler, &["x.c"]).assert_failure_with("TALLY_CC");
    }
}

#[test]
fn a_wrapper_without_the_library_says_how_to_get_it() {
    let home: TempDir = tempdir().unwrap();
    // Copied by another process, so that no sibling test's child holds it open for writing.
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"mkdir bin && cp "$0" bin && bin/oshcc x.c"#]).arg(staged("bin/oshcc"));
    run(shell.current_dir(&home), LIMIT).assert_failure_with("make install PREFIX=");
}
