//! Every example runs, and finds its own answer right, on one node and on two.

use std::fs;
use std::path::{Path, PathBuf};

use tally_tests::{Job, Outcome, compile_c, has_program, repository, staged};

fn sources(directory: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(repository().join(directory)).unwrap().map(|entry| entry.unwrap().path());
    let sources: Vec<PathBuf> = entries.filter(|path| path.extension() == Some(extension.as_ref())).collect();
    assert!(sources.len() >= 2, "{directory} lacks its examples");
    sources
}

fn run_everywhere(program: &Path) -> Vec<Outcome> {
    let job = Job::new(program);
    let jobs = [
        job.clone().pes(1),
        job.clone().pes(3),
        job.clone().pes(4).nodes(2),
        job.clone().pes(3).nodes(2).env("TALLY_CHECK", "1"),
        job.pes(3).env("TALLY_RACES", "1").env("TALLY_CHAOS", "1"),
    ];
    jobs.iter().map(|job| job.run().assert_success().clone()).collect()
}

#[test]
fn rust_examples_check_out() {
    for source in sources("examples/src/bin", "rs") {
        let name = source.file_stem().unwrap().to_str().unwrap();
        let program = staged("").with_file_name(name);
        assert!(program.exists(), "run `cargo build -p tally-examples` in this profile first");
        assert!(fs::read_to_string(&source).unwrap().contains("#![forbid(unsafe_code)]"), "{name}");
        for outcome in run_everywhere(&program) {
            assert!(outcome.stdout.contains(&format!("{name}: ok\n")), "{outcome}");
        }
    }
}

#[test]
fn c_examples_check_out() {
    for source in sources("examples/c", "c") {
        for outcome in run_everywhere(&compile_c(source, &["-lm"])) {
            assert!(!outcome.stdout.is_empty(), "{outcome}");
        }
    }
}

#[test]
fn c_examples_have_no_race() {
    for source in sources("examples/c", "c") {
        Job::new(compile_c(source, &["--races", "-g", "-lm"])).pes(4).nodes(2).run().assert_success();
    }
}

#[test]
fn valgrind_finds_no_fault_in_the_c_examples() {
    if !has_program("valgrind") {
        return;
    }
    for source in sources("examples/c", "c") {
        let job = Job::new("valgrind").args(["-q", "--error-exitcode=9"]).arg(compile_c(source, &["-lm"]));
        assert!(!job.pes(3).nodes(2).run().assert_success().stdout.is_empty());
    }
}
