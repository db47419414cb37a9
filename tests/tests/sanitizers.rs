//! Under each sanitizer, a correct program runs silently and a program's own bugs are reported.

use std::process::Command;
use std::time::Duration;

use tally_tests::{Job, compile_c, has_libfabric, has_program, repository, run, skip, staged};

const LIMIT: Duration = Duration::from_secs(120);

/// A scenario of `sanitized.c`, and the texts that its report contains.
type Bug = (&'static str, &'static [&'static str]);

const OVERFLOW: &[&str] = &["global-buffer-overflow", "'inbox'", "sanitized.c"];
const POISONED: &[&str] = &["use-after-poison", "sanitized.c"];
const LEAK: Bug = ("leak", &["2468 byte(s) leaked in 2 allocation(s)", "lose_a_block"]);
const ADDRESS_BUGS: &[Bug] = &[
    ("overflow", OVERFLOW),
    ("overflow_by_put", OVERFLOW),
    ("overflow_by_trigger", OVERFLOW),
    ("overflow_by_reduction", &["WRITE of size", "'inbox'", "sanitized.c"]),
    ("overflow_in_heap", POISONED),
    ("use_after_free", POISONED),
    LEAK,
];
const LEAK_BUGS: &[Bug] = &[LEAK];
const THREAD_BUGS: &[Bug] =
    &[("race", &["data race", "global 'contested'"]), ("race_of_gets", &["data race", "global 'inbox'"])];

fn check(compiler: &str, sanitizer: &str, bugs: &[Bug]) {
    let directory = tempfile::tempdir().unwrap();
    let flag = format!("-fsanitize={sanitizer}");
    if !has_program(compiler) {
        return;
    }
    let mut probe = Command::new(compiler);
    probe.args([&flag, "-xc", "/dev/null", "-Wl,--defsym=main=0", "-o"]).arg(directory.path().join("probe"));
    if !run(&mut probe, LIMIT).status.success() {
        return skip(&format!("{compiler} has no library for {flag}"));
    }
    let compile = |name: &str, flags: &[&str]| {
        let program = directory.path().join(name);
        let mut oshcc = Command::new(staged("bin/oshcc"));
        oshcc
            .env("TALLY_CC", compiler)
            .args([&flag, "-g", "-Wall", "-Wextra", "-Werror", "-pthread"])
            .args(flags);
        oshcc.arg(repository().join("tests/c/programs/sanitized.c")).arg("-o").arg(&program);
        run(&mut oshcc, LIMIT).assert_success();
        // Without this, ThreadSanitizer waits a second at each exit for threads that may yet race.
        Job::new(program).pes(3).env("TSAN_OPTIONS", "atexit_sleep_ms=0")
    };
    // The optimised program has the inline transfers of `shmem.h`.
    let (shared, linked_in) = (compile("shared", &["-O2"]), compile("linked_in", &["-static-libtally"]));

    let is_silent = |job: &Job, scenario: &str| {
        let outcome = job.clone().arg(scenario).run();
        assert!(outcome.assert_success().stdout == "ok\nok\nok\n" && outcome.stderr.is_empty(), "{outcome}");
    };
    // Three PEs on two nodes use both shared memory and the network.
    let mixed = shared.clone().nodes(2);
    for job in [&shared, &mixed, &linked_in.nodes(2)] {
        is_silent(job, "correct");
    }
    is_silent(&mixed, "no_finalize");
    if has_libfabric() {
        let job = mixed.clone().env("TALLY_FABRIC", "ofi:tcp");
        is_silent(&job, "correct");
        is_silent(&job, "no_finalize");
    }

    mixed.clone().env("SHMEM_SYMMETRIC_SIZE", "1m").arg("reuse_the_heap").run().assert_success();
    mixed.clone().arg("child_exits").run().assert_success();
    let mistake = shared.arg("call_with_a_mistake").run();
    assert!(!mistake.assert_failure_with("PE 3 is out of range").stderr.contains("Sanitizer"), "{mistake}");
    for (scenario, texts) in bugs {
        let outcome = mixed.clone().arg(scenario).run();
        texts.iter().for_each(|text| _ = outcome.assert_failure_with(text));
    }
}

#[test]
fn valgrind_knows_the_blocks_of_the_heap() {
    if has_program("valgrind") {
        let program = compile_c("programs/sanitized.c", &["-g", "-pthread"]);
        let job = Job::new("valgrind")
            .args(["-q", "--error-exitcode=9"])
            .arg(program)
            .env("SHMEM_SYMMETRIC_SIZE", "1m");
        job.clone().arg("overflow_in_heap").run().assert_failure_with("0 bytes after a block of size 64");
        job.clone()
            .arg("use_after_free")
            .run()
            .assert_failure_with("8 bytes inside a block of size 64 free'd");
        job.arg("reuse_the_heap").run().assert_success();
    }
}

macro_rules! combinations {
    ($($name:ident: $compiler:literal, $sanitizer:literal, $bugs:ident;)*) => {$(
        #[test]
        fn $name() {
            check($compiler, $sanitizer, $bugs);
        }
    )*};
}

combinations! {
    address_with_gcc: "gcc", "address", ADDRESS_BUGS;
    address_with_clang: "clang", "address", ADDRESS_BUGS;
    leak_with_gcc: "gcc", "leak", LEAK_BUGS;
    leak_with_clang: "clang", "leak", LEAK_BUGS;
    thread_with_gcc: "gcc", "thread", THREAD_BUGS;
    thread_with_clang: "clang", "thread", THREAD_BUGS;
}
