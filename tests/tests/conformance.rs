//! Every routine of OpenSHMEM 1.6, for every type, against the model in `tests/c/conformance`.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::Duration;

use tally_tests::{Job, compile_c, has_program, repository, run, staged};

const FLAGS: [&str; 1] = ["-fwrapv"];

/// Each layout has its own seed, and so its own teams and sizes.
fn conforms(source: &str, pes: usize, nodes: usize, checking: &str) {
    let job = Job::new(compile_c(source, &FLAGS)).pes(pes).nodes(nodes).arg((pes * 10 + nodes).to_string());
    let outcome = job.env("TALLY_CHECK", checking).time_limit(Duration::from_secs(300)).run();
    let passed = format!("of {pes} on {nodes} nodes passed");
    assert_eq!(outcome.assert_success().stdout.matches(&passed).count(), pes, "{outcome}");
}

macro_rules! layouts {
    ($($name:ident: $pes:literal on $nodes:literal;)*) => {$(
        #[test]
        fn $name() {
            conforms("conformance/main.c", $pes, $nodes, "off");
        }
    )*};
}

layouts! {
    one_pe: 1 on 1;
    two_pes: 2 on 1;
    three_pes: 3 on 1;
    seven_pes: 7 on 1;
    two_pes_on_two_nodes: 2 on 2;
    three_pes_on_two_nodes: 3 on 2;
    seven_pes_on_three_nodes: 7 on 3;
}

#[test]
fn checking_mode_raises_no_false_alarm() {
    conforms("conformance/main.c", 3, 1, "on");
    conforms("conformance/main.c", 2, 2, "on");
}

#[test]
fn a_section_runs_alone_and_an_unknown_one_fails() {
    let job = Job::new(compile_c("conformance/main.c", &FLAGS)).arg("1");
    job.clone().arg("locks").run().assert_success();
    job.arg("no_such_section").run().assert_failure_with("index < count");
}

#[test]
fn the_cxx_overloads() {
    if has_program("c++") {
        conforms("conformance/overloads.cpp", 2, 1, "off");
    }
}

#[test]
fn the_suite_calls_every_function() {
    let mut nm = Command::new("nm");
    nm.args(["-Du", "--format=posix"]).arg(compile_c("conformance/main.c", &FLAGS));
    let listing = run(&mut nm, Duration::from_secs(60));
    let called: BTreeSet<&str> = listing.assert_success().stdout.split_whitespace().collect();
    let standard = include_str!("../c/c_api/functions-1.6.txt").lines();
    assert_eq!(standard.filter(|name| !called.contains(name)).collect::<Vec<&str>>(), [""; 0]);
}

/// Builds `source` with this compiler and its options, and runs it on three PEs.
fn passes_with(compiler: &str, source: &str) {
    let directory = tempfile::tempdir().unwrap();
    let program = directory.path().join("program");
    let mut command = Command::new(staged("bin/oshcc"));
    command.env("TALLY_CC", compiler).args(["-Wall", "-Wextra", "-Werror", "-o"]).arg(&program);
    command.arg(repository().join("tests/c/conformance").join(source));
    run(&mut command, Duration::from_secs(300)).assert_success();
    assert_eq!(Job::new(program).pes(3).run().assert_success().stdout, "passed\n".repeat(3), "{compiler}");
}

fn takes_volatile_and_complex_arguments(c: &str, cxx: &str) {
    if has_program(c) && has_program(cxx) {
        passes_with(&format!("{c} -pedantic -std=c99"), "arguments.c");
        passes_with(&format!("{c} -pedantic -std=c11"), "arguments.c");
        passes_with(&format!("{cxx} -pedantic -std=c++11"), "arguments.cpp");
        for compiler in [c.to_owned(), format!("{cxx} -x c++")] {
            for options in ["", "-pedantic -DWITH_PSHMEM", "-pedantic -DTALLY_EXACT_PROTOTYPES"] {
                passes_with(&format!("{compiler} -O2 {options}"), "lock_tool.c");
            }
        }
    }
}

#[test]
fn gcc_takes_volatile_and_complex_arguments() {
    takes_volatile_and_complex_arguments("gcc", "g++");
}

#[test]
fn clang_takes_volatile_and_complex_arguments() {
    takes_volatile_and_complex_arguments("clang", "clang++");
}
