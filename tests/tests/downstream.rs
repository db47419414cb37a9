//! Tally as a Cargo user meets it: a git dependency, `cargo install`, the manual's samples, and packages.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs};

use tally_tests::{Job, compile_c, has_program, repository, run};

const BUILD_LIMIT: Duration = Duration::from_secs(1200);
const LIBRARY_CRATES: [&str; 6] = [
    "tally-shmem",
    "tally-cuda-sys",
    "tally-libfabric-sys",
    "tally-neuron-sys",
    "tally-pmix-sys",
    "tally-rdma-core-sys",
];

const EXTENSION: &str = r#"
#[unsafe(no_mangle)]
pub extern "C" fn pass_round() -> i64 {
    let world = tally::init().unwrap();
    let word = world.alloc::<i64>(1).unwrap();
    world.put_value(&word[0], 42, 1 - world.pe());
    world.barrier();
    let seen = word[0].get();
    drop(word);
    world.finalize();
    seen
}
"#;

/// Kept between runs, so that dependencies are compiled once.
fn cache(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("downstream").join(name)
}

/// A git repository of the sources as they are now, committed or not.
static SNAPSHOT: LazyLock<PathBuf> = LazyLock::new(|| {
    let snapshot = cache("tally");
    let _ = fs::remove_dir_all(&snapshot);
    fs::create_dir_all(&snapshot).unwrap();
    let git = |work_tree: &Path, arguments: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(work_tree).env("GIT_DIR", snapshot.join(".git")).env("GIT_WORK_TREE", work_tree);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env_remove("GIT_INDEX_FILE");
        // Equal sources give an equal commit, which Cargo need not compile again.
        for role in ["AUTHOR", "COMMITTER"] {
            for (field, value) in
                [("NAME", "test"), ("EMAIL", "test@localhost"), ("DATE", "2000-01-01T00:00:00Z")]
            {
                git.env(format!("GIT_{role}_{field}"), value);
            }
        }
        run(git.args(arguments), BUILD_LIMIT).assert_success();
    };
    git(&snapshot, &["init", "--quiet"]);
    git(repository(), &["add", "--all"]);
    git(&snapshot, &["commit", "--quiet", "--message=Snapshot"]);
    git(&snapshot, &["reset", "--quiet", "--hard"]);
    snapshot
});

fn cargo_command(directory: &Path, arguments: &[&str]) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(directory).args(arguments).env("CARGO_TARGET_DIR", cache("target"));
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
    cargo
}

fn cargo(directory: &Path, arguments: &[&str]) {
    run(&mut cargo_command(directory, arguments), BUILD_LIMIT).assert_success();
}

/// The fenced blocks of a page in `language` that contain `mark`.
fn blocks(page: &str, language: &str, mark: &str) -> Vec<String> {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    let blocks = text
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    let samples: Vec<String> = blocks.filter(|code| code.contains(mark)).map(str::to_owned).collect();
    assert!(!samples.is_empty(), "{page} has no {mark:?} in {language}");
    samples
}

/// The whole programs of a page.
fn samples(page: &str, language: &str) -> Vec<String> {
    blocks(page, language, " main(")
}

/// Runs the guide's tests, and those in `tests/cargo-test`, as the tests of `project`.
fn assert_cargo_test_works(project: &Path, tools: &Path) {
    fs::create_dir(project.join("tests")).unwrap();
    let guide = blocks("docs/getting-started-rust.md", "rust", "#[test]").concat();
    fs::write(project.join("tests/guide.rs"), guide).unwrap();
    for file in ["passing.rs", "failing.rs", "one_pe.rs"] {
        fs::copy(repository().join("tests/cargo-test").join(file), project.join("tests").join(file)).unwrap();
    }
    let path = format!("{}:{}", tools.display(), env::var("PATH").unwrap());
    let test = |line: &str| {
        let mut cargo = cargo_command(project, &Vec::from_iter(line.split(' ')));
        let outcome = run(cargo.env("PATH", &path).env("RUST_BACKTRACE", "0"), BUILD_LIMIT);
        (outcome.status.success(), outcome.stdout + &outcome.stderr)
    };
    let expect = |line: &str, passes: bool, texts: &[&str]| {
        let (passed, output) = test(line);
        assert_eq!(passed, passes, "cargo {line}:\n{output}");
        texts
            .iter()
            .for_each(|text| assert!(output.contains(text), "cargo {line} lacks {text:?}:\n{output}"));
    };
    let failures = [
        "[2] thread 'wrong_on_one_pe'",
        "assertion `left != right` failed: the last PE objects",
        "PE 2: the test wrong_on_one_pe failed",
        "[1] Error: Error { kind: TimedOut",
        "what each PE is doing",
        "not every PE finished the closure",
        "1 passed",
        "4 failed",
    ];
    expect("test --test guide --test passing -- --include-ignored", true, &["2 passed", "5 passed"]);
    expect("test --test passing -- --test-threads=1 --show-output", true, &["[1] hello from PE 1"]);
    expect("test --test failing -- --test-threads=5", false, &failures);
    let plain =
        ["thread 'b_fails'", "left: 1", "test a_should_panic - should panic ... ok", "3 passed; 1 failed"];
    expect("test --test one_pe -- --test-threads=1", false, &plain);
    if has_program("cargo-nextest") {
        expect("nextest run --test guide --test passing", true, &["6 passed"]);
        expect("nextest run --test failing --no-fail-fast -j 5", false, &failures);
    }
}

#[test]
#[ignore = "it takes minutes, so `make test-slow` runs it"]
fn a_new_project_builds_from_git_and_runs_under_the_installed_launcher() {
    if !has_program("git") {
        return;
    }
    let home = tempfile::tempdir().unwrap();
    let (project, url) = (home.path().join("project"), format!("file://{}", SNAPSHOT.display()));
    cargo(home.path(), &["new", "--vcs=none", "project"]);
    cargo(&project, &["add", "tally-shmem", "--git", &url]);
    cargo(&project, &["add", "pollster@0.4"]);
    let programs = ["docs/getting-started-rust.md", "docs/counters.md", "docs/mailboxes.md"]
        .map(|page| samples(page, "rust"))
        .concat();
    fs::create_dir(project.join("src/bin")).unwrap();
    for (index, program) in programs.iter().enumerate() {
        fs::write(project.join(format!("src/bin/sample{index}.rs")), program).unwrap();
    }
    // As a Python extension would be. Its inlined operations must link as position-independent code.
    fs::write(project.join("src/lib.rs"), EXTENSION).unwrap();
    let manifest = fs::read_to_string(project.join("Cargo.toml")).unwrap();
    fs::write(project.join("Cargo.toml"), manifest + "\n[lib]\ncrate-type = [\"cdylib\"]\n").unwrap();
    cargo(&project, &["build"]);
    let caller = compile_c(repository().join("tests/c/install/call_extension.c"), &["-ldl"]);
    Job::new(caller).pes(2).arg(cache("target/debug/libproject.so")).run().assert_success();
    cargo(home.path(), &["install", "--debug", "--root=.", "--git", &url, "tally-tools"]);

    for index in 0..programs.len() {
        let mut oshrun = Command::new(home.path().join("bin/oshrun"));
        oshrun
            .args(["-np", "2"])
            .arg(cache(&format!("target/debug/sample{index}")))
            .env_remove("SLURM_JOB_ID");
        let outcome = run(&mut oshrun, BUILD_LIMIT).assert_success().clone();
        if index == 0 {
            assert_eq!(outcome.sorted_lines(), ["PE 0 got 101", "PE 1 got 100"]);
        }
    }
    assert_cargo_test_works(&project, &home.path().join("bin"));
    run(Command::new(home.path().join("bin/oshcc")).arg("hello.c"), BUILD_LIMIT)
        .assert_failure_with("make install");
}

#[test]
#[ignore = "it builds the runtime again, so `make test-slow` runs it"]
fn the_library_crates_can_be_packaged() {
    if has_program("git") {
        let selection = LIBRARY_CRATES.into_iter().flat_map(|name| ["--package", name]);
        cargo(&SNAPSHOT, &Vec::from_iter(["package"].into_iter().chain(selection)));
    }
}

#[test]
fn the_c_samples_of_counters_and_mailboxes_run() {
    let directory = tempfile::tempdir().unwrap();
    let programs = ["docs/counters.md", "docs/mailboxes.md"].map(|page| samples(page, "c")).concat();
    for (index, program) in programs.iter().enumerate() {
        let source = directory.path().join(format!("sample{index}.c"));
        fs::write(&source, program).unwrap();
        let job = Job::new(compile_c(source, &[])).pes(3);
        job.run().assert_success();
        job.nodes(2).run().assert_success();
    }
}
