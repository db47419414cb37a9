//! An installed or unpacked Tally that has outlived its build tree.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tally_tests::{has_program, repository, run, staged};
use tempfile::{TempDir, tempdir};

const LIMIT: Duration = Duration::from_secs(300);

/// Runs a make goal in a scratch build tree that holds only what Cargo has already built.
fn make(goal: &[&str]) -> TempDir {
    make_and_listen(goal).0
}

/// The same, with what make printed.
fn make_and_listen(goal: &[&str]) -> (TempDir, String) {
    let tree = tempdir().unwrap();
    let built = staged("..");
    fs::create_dir(tree.path().join("debug")).unwrap();
    fs::copy(staged("lib/libtally.a"), tree.path().join("debug/libtally_c.a")).unwrap();
    for file in ["oshcc", "oshrun", "oshinfo", "tally-osu"] {
        fs::copy(built.join(file), tree.path().join("debug").join(file)).unwrap();
    }
    let mut make = Command::new("make");
    make.current_dir(repository()).env_remove("MAKEFLAGS").env("CARGO_TARGET_DIR", tree.path());
    let outcome = run(make.args(["PROFILE=dev", "CARGO=true"]).args(goal), LIMIT);
    (tree, outcome.assert_success().stdout.clone())
}

/// Builds `ring.c` in a fresh directory by a shell `recipe` that finds Tally at `$TALLY`, and runs `programs`.
fn builds_and_runs(prefix: &Path, recipe: &str, programs: &[&str]) {
    let directory = tempdir().unwrap();
    for file in ["examples/c/ring.c", "tests/c/install/CMakeLists.txt"].map(Path::new) {
        fs::copy(repository().join(file), directory.path().join(file.file_name().unwrap())).unwrap();
    }
    let succeeds = |command: &mut Command| -> String {
        command.current_dir(&directory).env("TALLY", prefix).env_remove("LD_LIBRARY_PATH");
        run(command.env_remove("SLURM_JOB_ID"), LIMIT).assert_success().stdout.clone()
    };
    succeeds(Command::new("sh").args(["-ec", recipe]));
    for program in programs {
        let printed = succeeds(Command::new(prefix.join("bin/oshrun")).args(["-np", "3", program]));
        assert_eq!(printed, "The token passed 3 PEs\n", "{recipe}");
        let loaded = succeeds(Command::new("ldd").arg(program));
        let is_ours = loaded.contains(&format!("libtally.so.0 => {}/lib", prefix.display()));
        assert!(is_ours != program.ends_with("static"), "{recipe}: {loaded}");
    }
}

fn serves_every_kind_of_build(prefix: &Path) {
    let wrapper = r#""$TALLY/bin/oshcc" -c ring.c; "$TALLY/bin/oshcc" ring.o -o shared
        "$TALLY/bin/oshcc" -static-libtally ring.o -o static"#;
    builds_and_runs(prefix, wrapper, &["./shared", "./static"]);
    builds_and_runs(prefix, r#"eval "$("$TALLY/bin/oshcc" --showme ring.c)""#, &["./a.out"]);
    builds_and_runs(prefix, r#"PATH="$TALLY/bin:$PATH" MAKEFLAGS= make CC=oshcc ring"#, &["./ring"]);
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
    let home = tempdir().unwrap();
    let prefix = home.path().join("my tally");
    drop(make(&["install", &format!("PREFIX={}", prefix.display())]));
    assert!(prefix.join("bin/oshinfo").is_file() && prefix.join("bin/tally-osu").is_file());
    serves_every_kind_of_build(&prefix);
}

#[test]
fn the_package_works_wherever_it_is_unpacked() {
    let home = tempdir().unwrap();
    let name = format!("tally-{}-{}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let tree = make(&["package"]);
    let tarball = tree.path().join(format!("debug/{name}.tar.gz"));
    run(Command::new("tar").arg("-xf").arg(tarball).current_dir(&home), LIMIT).assert_success();
    drop(tree);
    serves_every_kind_of_build(&home.path().join(name));
}

#[test]
fn an_installed_tree_builds_fortran() {
    if !has_program("gfortran") {
        return;
    }
    let home = tempdir().unwrap();
    let prefix = home.path().join("my tally");
    drop(make(&["install", &format!("PREFIX={}", prefix.display())]));
    let mut recipes = vec![r#""$0/bin/oshfort" "$1""#, r#""$0/bin/shmemfort" -static-libtally "$1""#];
    if has_program("pkg-config") {
        recipes.push(r#"eval "gfortran \"\$1\" $(pkg-config --cflags --libs tally-fortran)""#);
    }
    if has_program("cmake") {
        recipes.push(
            r#"cmake -S "$2" -B build -DCMAKE_PREFIX_PATH="$0" >&2; cmake --build build >&2; mv build/halo a.out"#,
        );
    }
    for recipe in recipes {
        let mut shell = Command::new("sh");
        shell.arg("-ec").arg(format!(r#"{recipe}; "$0/bin/oshrun" -np 2 ./a.out; rm a.out"#));
        shell.arg(&prefix).arg(repository().join("examples/fortran/halo.f90"));
        shell.arg(repository().join("tests/fortran"));
        shell.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig")).current_dir(&home);
        let outcome = run(shell.env_remove("LD_LIBRARY_PATH").env_remove("SLURM_JOB_ID"), LIMIT);
        assert_eq!(outcome.assert_success().stdout, "The grid on 2 PEs matches the serial one\n");
    }
}

#[test]
fn without_a_fortran_compiler_the_build_leaves_fortran_out_and_says_so() {
    let (tree, printed) = make_and_listen(&["build", "FC=no-such-compiler"]);
    assert!(printed.contains(r#"Fortran is left out: FC="no-such-compiler""#), "{printed}");
    let bin = tree.path().join("debug/stage/bin");
    assert!(bin.join("oshcc").exists() && !bin.join("oshfort").exists());
    let mut wrapper = Command::new(bin.join("oshcc"));
    run(wrapper.arg0("oshfort").arg("x.f90"), LIMIT).assert_failure_with("was built without Fortran");
}

#[test]
fn a_tilde_in_the_prefix_is_the_home_directory() {
    for (prefix, below) in [("~", ""), ("~/tally", "tally")] {
        let home = tempdir().unwrap();
        drop(make(&[
            "install",
            &format!("PREFIX={prefix}"),
            &format!("HOME={}", home.path().display()),
            "FC=",
        ]));
        assert!(home.path().join(below).join("bin/oshcc").is_file(), "{prefix}");
    }
}

#[test]
fn every_installed_program_has_a_manual_page() {
    if !has_program("man") {
        return;
    }
    let prefix = tempdir().unwrap();
    drop(make(&["install", &format!("PREFIX={}", prefix.path().display())]));
    let programs = Vec::from_iter(fs::read_dir(prefix.path().join("bin")).unwrap().flatten());
    let has_fortran = prefix.path().join("lib/libtally_fortran.so").exists();
    assert_eq!(programs.len(), if has_fortran { 14 } else { 12 });
    for program in programs {
        let option = match program.path().canonicalize().unwrap().file_name().unwrap().to_str().unwrap() {
            "oshrun" => "--virtual-nodes",
            "oshcc" => "--showme:incdirs",
            "oshinfo" => "--self-test",
            _ => "--window-size",
        };
        let mut man = Command::new("man");
        man.args(["--warnings", "-M"]).arg(prefix.path().join("share/man")).arg(program.file_name());
        let page = run(man.env("LC_ALL", "C").env("MANWIDTH", "120"), LIMIT);
        assert!(page.assert_success().stdout.contains(option) && page.stderr.is_empty(), "{page}");
    }
}
