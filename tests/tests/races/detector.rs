//! Each case of `cases.c` is reported with its two lines, and its corrected form is not.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tally_tests::{Job, Outcome, compile_c, has_program, repository, run, staged, test_program};

const LIMIT: Duration = Duration::from_secs(120);
const STATUS: Option<i32> = Some(66);

struct Case {
    name: String,
    text: String,
    /// Each racing `file:line`, and whether it is a call of the library.
    lines: Vec<(String, bool)>,
}

fn source() -> PathBuf {
    repository().join("tests/c/races/cases.c")
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::<Case>::new();
    let files = ["standard_cases.h", "extension_cases.h", "streak_cases.h", "trigger_cases.h"]
        .map(|file| (file, std::fs::read_to_string(source().with_file_name(file)).unwrap()));
    let lines = files
        .iter()
        .flat_map(|(file, text)| text.lines().zip((1..).map(move |number| format!("{file}:{number}"))));
    for (line, place) in lines {
        if let Some((name, text)) = line.strip_prefix("/* Case ").and_then(|rest| rest.split_once(": ")) {
            cases.push(Case {
                name: name.into(),
                text: text.trim_end_matches(" */").into(),
                lines: Vec::new(),
            });
        } else if line.ends_with("/* call */") || line.ends_with("/* plain */") {
            cases.last_mut().unwrap().lines.push((place, line.ends_with("/* call */")));
        }
    }
    assert!(cases.len() > 20 && cases.iter().all(|case| case.lines.len() == 2));
    cases
}

fn assert_silent(outcome: &Outcome) {
    assert!(outcome.assert_success().stderr.is_empty(), "{outcome}");
}

fn judge(job: &Job, case: &Case) {
    let job = job.clone().pes(3).arg(&case.name);
    let outcome = job.run();
    outcome.assert_failure_with(&case.text);
    case.lines.iter().for_each(|(line, _)| _ = outcome.assert_failure_with(&format!("{line}\n")));
    assert!(outcome.status.code() == STATUS && outcome.stderr.matches("race on").count() == 1, "{outcome}");
    assert_eq!(outcome.sorted_lines(), ["PE 0 is done", "PE 1 is done", "PE 2 is done"]);
    assert_silent(&job.arg("fixed").run());
}

fn oshcc(compiler: &str, arguments: &[&dyn AsRef<std::ffi::OsStr>]) -> Outcome {
    run(Command::new(staged("bin/oshcc")).env("TALLY_CC", compiler).args(arguments), LIMIT)
}

fn judge_all_cases(compiler: &str, optimisation: &str) {
    if !has_program(compiler) {
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let [object, program] = ["cases.o", "cases"].map(|name| directory.path().join(name));
    let flags = ["--races", "-g", optimisation, "-Wall", "-Wextra", "-Werror", "-fopenmp"];
    let build = |input: &Path, output: &Path, step: &str| {
        let flags = flags.iter().map(|flag| flag as _);
        assert_silent(&oshcc(
            compiler,
            &Vec::from_iter(flags.chain([&step as _, &input as _, &"-o" as _, &output as _])),
        ));
    };
    build(&source(), &object, "-c");
    build(&object, &program, "-pthread");
    for case in cases() {
        [1, 3].into_iter().for_each(|nodes| judge(&Job::new(&program).nodes(nodes), &case));
    }
}

#[test]
fn every_case_is_judged_right_with_gcc() {
    judge_all_cases("gcc", "-O0");
}

#[test]
fn every_case_is_judged_right_with_clang() {
    judge_all_cases("clang", "-O0");
}

fn plain_build() -> Job {
    Job::new(compile_c(source(), &["-g", "-fopenmp"])).pes(3)
}

fn checked_build() -> Job {
    Job::new(compile_c(source(), &["--races", "-g", "-O2", "-fopenmp"])).pes(3)
}

#[test]
fn races_between_calls_need_no_rebuild() {
    let job = plain_build().nodes(2).env("TALLY_RACES", "1");
    for case in cases() {
        if case.lines.iter().all(|&(_, is_call)| is_call) {
            judge(&job, &case);
        } else {
            assert_silent(&job.clone().args([&case.name, "fixed"]).run());
        }
    }
}

#[test]
fn an_optimised_build_gets_the_same_verdicts_under_chaos_and_the_checker() {
    for Case { name, .. } in cases() {
        let job = checked_build().env("TALLY_CHAOS", "1").arg(name);
        assert_eq!(job.run().assert_failure_with("found 1 race").status.code(), STATUS);
        assert_silent(&job.env("TALLY_CHECK", "1").arg("fixed").run());
    }
}

#[test]
fn a_race_fails_the_job_however_it_ends() {
    for (ending, status) in
        [("no_finalize", STATUS), ("global_exit", STATUS), ("fails", Some(3)), ("exit", Some(3))]
    {
        let outcome = checked_build().nodes(2).args(["missing_fence", ending]).run();
        assert_eq!(outcome.assert_failure_with("race on").status.code(), status, "{outcome}");
    }
}

#[test]
fn a_race_that_is_meant_can_be_ignored() {
    let line = cases().into_iter().find(|case| case.name == "put_and_load").unwrap().lines.remove(1).0;
    let ignoring = |list: &str| checked_build().arg("put_and_load").env("TALLY_RACES_IGNORE", list).run();
    for list in ["table", "other.c, races/standard_cases.h", &line] {
        assert_silent(&ignoring(list));
    }
    ignoring(&format!("tab,cases.h,{line}0,")).assert_failure_with("race on");
    assert_silent(&checked_build().arg("put_and_load").env("TALLY_RACES", "off").run());
}

#[test]
fn memory_does_not_grow_with_the_length_of_the_run() {
    let job = Job::new(compile_c("races/long_run.c", &["--races", "-g", "-O2"]));
    for (scenario, rounds, allowed_mib) in [
        ("signals_and_locks", 10_000, 6),
        ("mutexes", 150_000, 16),
        ("progress_count", 6_000, 16),
        ("new_counters", 300, 16),
        ("new_contexts", 1_000, 32),
        ("abandoned_collectives", 10_000, 8),
        ("triggers", 5_000, 12),
    ] {
        let [short, long] = [rounds, 10 * rounds].map(|rounds: u32| {
            let outcome = job.clone().args([scenario, &rounds.to_string()]).run();
            outcome.assert_success().stdout.trim().parse::<u64>().unwrap()
        });
        assert!(long < short + allowed_mib * 1024, "{scenario}: {short} KiB, and then {long}");
    }
}

#[test]
fn the_rarer_ways_to_order_threads_raise_no_alarm() {
    let (source, directory) = (repository().join("tests/c/races/threads.cc"), tempfile::tempdir().unwrap());
    let program = directory.path().join("threads");
    for compiler in ["g++", "clang++"].into_iter().filter(|compiler| has_program(compiler)) {
        let mut command = Command::new(staged("bin/oshc++"));
        command
            .env("TALLY_CXX", compiler)
            .args(["--races", "-g", "-O1", "-Wall", "-Wextra", "-Werror", "-fopenmp"]);
        command.args(cfg!(target_arch = "x86_64").then_some("-mcx16")).arg(&source).arg("-o").arg(&program);
        assert_silent(&run(&mut command, LIMIT));
        assert_silent(&Job::new(&program).pes(1).run());
        let outcome = Job::new(&program).pes(1).arg("race").run();
        assert_eq!(
            outcome.assert_failure_with("with a load").stderr.matches("threads.cc:").count(),
            2,
            "{outcome}"
        );
    }
}

#[test]
fn a_rust_program_is_checked_too() {
    let job = Job::new(test_program("rust_races")).env("TALLY_RACES", "1");
    for nodes in [1, 2] {
        let job = job.clone().nodes(nodes);
        let outcome = job.clone().arg("missing_fence").run();
        assert_eq!(
            outcome.assert_failure_with("before a flag to the same PE, fence is enough").status.code(),
            STATUS
        );
        assert_silent(&job.run());
    }
}

#[test]
fn oshcc_refuses_what_the_detector_cannot_work_with() {
    oshcc("cc", &[&"--races", &"-static-libtally", &source()])
        .assert_failure_with("--races needs Tally's shared library");
    oshcc("cc", &[&"--races", &"-fsanitize=address", &source()]).assert_failure_with("cannot be combined");
}
