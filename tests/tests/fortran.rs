//! The Fortran binding, in real jobs. The programs are in `tests/fortran`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tally_tests::{Job, Outcome, has_program, repository, run, staged};
use tempfile::{TempDir, tempdir};

const LIMIT: Duration = Duration::from_secs(120);
const WIDE: [&str; 2] = ["-fdefault-integer-8", "-fdefault-real-8"];

fn source(name: &str) -> PathBuf {
    repository().join("tests/fortran").join(name)
}

fn oshfort() -> Command {
    let mut command = Command::new(staged("bin/oshfort"));
    command.env_remove("TALLY_FC");
    command
}

/// A compiled program, which is deleted with its directory.
struct Program(TempDir);

impl Program {
    fn compile(name: &str, flags: &[&str]) -> Self {
        let directory = tempdir().unwrap();
        run(oshfort().arg(source(name)).args(flags).current_dir(&directory), LIMIT).assert_success();
        Self(directory)
    }

    /// The heap is capped, so that the programs can exhaust it.
    fn job(&self) -> Job {
        Job::new(self.0.path().join("a.out")).env("SHMEM_SYMMETRIC_SIZE", "64m")
    }

    /// Runs on one node, on two, and in checking mode, and compares what each job prints.
    fn prints_everywhere(&self, expected: &str) {
        let job = self.job().pes(3);
        for job in [job.clone(), job.clone().nodes(2), job.env("TALLY_CHECK", "1")] {
            assert_eq!(job.run().assert_success().stdout, expected);
        }
    }
}

/// The place in `mistakes.f90` of the line that ends with this comment.
fn line_marked(comment: &str) -> String {
    let text = fs::read_to_string(source("mistakes.f90")).unwrap();
    let index = text.lines().position(|line| line.ends_with(&format!("! {comment}"))).unwrap();
    format!("mistakes.f90:{}", index + 1)
}

#[test]
fn a_fixed_form_program_with_common_blocks_and_cray_pointers_runs() {
    if has_program("gfortran") {
        Program::compile("fixed_form.f", &["-O2"]).prints_everywhere("6 6\n");
    }
}

#[test]
fn every_transfer_moves_elements_of_the_default_sizes() {
    if !has_program("gfortran") {
        return;
    }
    let narrow_doubles =
        ["-fdefault-real-8", "-fdefault-double-8", "-fdefault-integer-8", "-fno-default-integer-8"];
    let linked_statically = ["-fdefault-integer-8", "-static"];
    for flags in [&["-O2"][..], &WIDE, &narrow_doubles, &linked_statically] {
        Program::compile("transfers.f90", flags).prints_everywhere("");
    }
}

#[test]
fn the_standard_routines_work_through_the_include_file_and_the_module() {
    if !has_program("gfortran") {
        return;
    }
    for flags in [&["-O2"][..], &[WIDE[0]], &["-DMODULE"], &["-DMODULE", WIDE[0]]] {
        Program::compile("standard.F90", &[flags, &["-ffree-line-length-none"]].concat())
            .prints_everywhere("");
    }
}

#[test]
fn the_generic_routines_take_any_type_and_any_section() {
    if has_program("gfortran") {
        Program::compile("generics.f90", &["-O2"]).prints_everywhere("");
        Program::compile("generics.f90", &WIDE).prints_everywhere("");
    }
}

#[test]
fn the_example_is_standard_fortran_and_checks_itself() {
    if has_program("gfortran") {
        let strict = ["-O2", "-std=f2018", "-Wall", "-Wextra", "-Werror"];
        Program::compile("../../examples/fortran/halo.f90", &strict)
            .prints_everywhere("The grid on 3 PEs matches the serial one\n");
    }
}

#[test]
fn a_mistake_ends_the_job_with_its_cause() {
    if !has_program("gfortran") {
        return;
    }
    let program = Program::compile("mistakes.f90", &[]);
    for (mistake, message) in [
        ("early", "tally: shmem_putmem: nelems is -1"),
        ("negative", ": shmem_integer_put: nelems is -1; it cannot be negative"),
        ("short", ": shmem_put: dest has 4 elements, but the count is 5"),
        ("short fcollect", ": shmem_fcollect: dest has 2 elements, but the count is 4"),
        ("short alltoall", ": shmem_alltoall: source has 3 elements, but the count is 4"),
        ("types", ": shmem_put: dest and source differ in type"),
        ("gaps", ": shmem_sum_reduce: dest is not contiguous"),
        ("wide", ": shmem_atomic_add: value is 1099511627776; it must fit in 32 bits"),
        ("team", ": shmem_team_split_strided: the call failed"),
        ("abort", ": shpalloc: error -1: the length is not greater than 0"),
        ("unheld", ": shmem_clear_lock: this PE does not hold the lock"),
        ("relock", ": shmem_set_lock: this PE already holds the lock"),
        ("private lock", ": shmem_set_lock: the lock is not symmetric"),
    ] {
        let outcome = program.job().arg(mistake).run();
        outcome.assert_failure_with(message);
        assert_eq!(outcome.stderr.contains("tally: PE "), mistake != "early", "{outcome}");
    }
}

#[test]
fn checking_mode_and_hang_reports_give_the_fortran_line() {
    if !has_program("gfortran") {
        return;
    }
    let program = Program::compile("mistakes.f90", &["-g"]);
    let checked = program.job().env("TALLY_CHECK", "1");
    for (job, mistake, message) in [
        (checked.clone(), "private", "is not in symmetric memory"),
        (checked.clone(), "pe", "PE 2 is out of range"),
        (checked.clone(), "psync", "fill the array with SHMEM_SYNC_VALUE"),
        (checked, "lengths", "must make the same collective calls"),
        (program.job().env("TALLY_HANG_TIMEOUT", "1s"), "hang", "on the variable `lock`"),
    ] {
        job.arg(mistake).run().assert_failure_with(message).assert_failure_with(&line_marked(mistake));
    }
}

#[test]
fn the_race_detector_gives_both_lines_and_understands_fortran_locks() {
    if !has_program("gfortran") {
        return;
    }
    let outcome = Program::compile("mistakes.f90", &["-g", "--races"]).job().arg("race").run();
    outcome.assert_failure_with(&line_marked("racing put")).assert_failure_with(&line_marked("racing store"));
    let correct = Program::compile("standard.F90", &["--races", "-DMODULE", "-ffree-line-length-none"]);
    correct.job().pes(3).run().assert_success();
}

#[test]
fn the_module_rejects_wrong_arguments_when_compiling() {
    if !has_program("gfortran") {
        return;
    }
    let directory = tempdir().unwrap();
    let compile = |statement: &str| -> Outcome {
        let text = format!(
            "use shmem\ninteger, save :: a(4), b(4), my_pe\ninteger(8), save :: w\n{statement}\nend\n"
        );
        fs::write(directory.path().join("x.f90"), text).unwrap();
        run(oshfort().args(["-fsyntax-only", "x.f90"]).current_dir(&directory), LIMIT)
    };
    compile("call shmem_put(a, b + 1, 4, my_pe)").assert_success();
    // In the first two, the compiler would pass a copy.
    for statement in [
        "call shmem_put(a([1, 3]), b, 2, 0)",
        "call shmem_put_nbi(a, b + 1, 4, 0)",
        "call shmem_put(a, b, 4.0, 0)",
        "call shmem_int8_add(w, 1, 0)",
    ] {
        compile(statement).assert_failure_with("x.f90:4");
    }
}

#[test]
fn an_object_links_only_with_the_default_sizes_that_it_was_compiled_for() {
    if !has_program("gfortran") {
        return;
    }
    let directory = tempdir().unwrap();
    let build =
        |input: &Path, flags: &[&str]| run(oshfort().arg(input).args(flags).current_dir(&directory), LIMIT);
    let object = Path::new("fixed_form.o");
    for (compiling, linking, name) in
        [(&WIDE[..1], &[][..], "INTEGER"), (&[], &WIDE, "INTEGER"), (&WIDE[1..], &[], "REAL")]
    {
        build(&source("fixed_form.f"), &[compiling, &["-c"]].concat()).assert_success();
        build(object, linking)
            .assert_failure_with(&format!("fixed_form.o was compiled for another size of {name}"));
        build(object, compiling).assert_success();
    }
}

#[test]
fn oshfort_runs_the_chosen_compiler_and_follows_its_options() {
    if !has_program("gfortran") {
        return;
    }
    let wrap =
        |compiler: &str, arguments: &[&str]| run(oshfort().env("TALLY_FC", compiler).args(arguments), LIMIT);
    let linking = wrap("echo -fdefault-integer-8", &["x.o"]).stdout;
    assert!(linking.contains("/integer8 ") && linking.contains("tally_fortran_integer8"), "{linking}");
    assert!(linking.ends_with(" -ltally_fortran -ltally\n"), "{linking}");
    assert!(wrap("echo", &["-c", "x.f"]).stdout.ends_with(" -c x.f\n"));
    assert_eq!(wrap("", &["--showme:libs"]).stdout, "tally_fortran tally\n");
    assert!(wrap("", &["--showme:version"]).stdout.ends_with("(Language: Fortran)\n"));
    wrap("", &["-freal-4-real-8", "x.f"]).assert_failure_with("-freal-4-real-8 changes types");
    for compiler in ["no-such-compiler", "gfortran 'unclosed", "shmemfort"] {
        wrap(compiler, &["x.f"]).assert_failure_with("TALLY_FC");
    }
}
