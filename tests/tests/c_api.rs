//! The C library's symbols, headers, profiling interface, extensions and answers to bad input.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use regex_lite::Regex;
use tally_tests::{Job, Outcome, compile_c, has_program, repository, run, staged};

const LIMIT: Duration = Duration::from_secs(120);
const CACHE_ROUTINES: [&str; 6] = [
    "shmem_clear_cache_inv",
    "shmem_set_cache_inv",
    "shmem_clear_cache_line_inv",
    "shmem_set_cache_line_inv",
    "shmem_udcflush",
    "shmem_udcflush_line",
];

/// The binding, such as `WEAK`, of each function that a library defines.
fn functions(library: &str, option: &str) -> BTreeMap<String, String> {
    let listing: Outcome = run(Command::new("readelf").args(["-W", option]).arg(staged(library)), LIMIT);
    let rows =
        listing.assert_success().stdout.lines().map(|line| line.split_whitespace().collect::<Vec<&str>>());
    rows.filter_map(|row| match row[..] {
        [_, _, _, "FUNC", binding, .., section, name] if section.parse::<u32>().is_ok() => {
            Some((name.to_owned(), binding.to_owned()))
        }
        _ => None,
    })
    .collect()
}

#[test]
fn the_libraries_export_the_standard_with_profiling_twins_and_little_else() {
    let standard: Vec<&str> = include_str!("../c/c_api/functions-1.6.txt").lines().collect();
    assert_eq!(standard.len(), 1788);
    let mut shared = functions("lib/libtally.so", "--dyn-syms");
    let mut archived = functions("lib/libtally.a", "--syms");
    for defined in [&mut shared, &mut archived] {
        for name in standard.iter().chain(&CACHE_ROUTINES) {
            assert_eq!(defined.remove(*name).as_deref(), Some("WEAK"), "{name}");
            assert_eq!(defined.remove(&format!("p{name}")).as_deref(), Some("GLOBAL"), "p{name}");
        }
    }
    let more_types = Regex::new(
        "^p?shmem_([a-z0-9]+_(fetch|set|swap|cswap|finc|inc|fadd|add)|u?short_(test|wait_until)_(all|any|some).*)$",
    )
    .unwrap();
    shared.retain(|name, _| !name.starts_with("shmemx_") && !more_types.is_match(name));
    assert_eq!(shared.keys().collect::<Vec<&String>>(), ["my_pe", "num_pes"]);
}

fn headers_are_clean(compiler: &str, language: &str, standards: &[&str]) {
    if !has_program(compiler) {
        return;
    }
    for standard in standards {
        let mut command = Command::new(compiler);
        command.args(["-Wall", "-Wextra", "-pedantic", "-Werror", "-O2", "-fsyntax-only", "-x", language]);
        command.arg(format!("-std={standard}")).arg("-I").arg(staged("include"));
        run(command.arg(repository().join("tests/c/c_api/headers.c")), LIMIT).assert_success();
    }
}

#[test]
fn headers_are_clean_under_gcc() {
    headers_are_clean("gcc", "c", &["c99", "c11", "c2x"]);
    headers_are_clean("g++", "c++", &["c++11", "c++20"]);
}

#[test]
fn headers_are_clean_under_clang() {
    headers_are_clean("clang", "c", &["c99", "c11", "c2x"]);
    headers_are_clean("clang++", "c++", &["c++11", "c++20"]);
}

#[test]
fn a_tool_overrides_routines_in_shared_and_static_links() {
    for flags in [&[][..], &["-static-libtally"], &["-O2"], &["-O2", "-static-libtally"]] {
        Job::new(compile_c("c_api/profiling.c", flags)).run().assert_success();
    }
}

fn inlined(program: PathBuf) -> Job {
    let symbols: Outcome = run(Command::new("nm").arg(&program), LIMIT);
    assert!(symbols.assert_success().stdout.contains("tally_mapping_v1"), "nothing was inlined");
    Job::new(program).pes(3).env("SHMEM_SYMMETRIC_SIZE", "2m")
}

#[test]
fn inlined_routines_do_what_the_calls_do() {
    for flags in [&["-O2", "-fno-pie", "-no-pie"][..], &["-O3", "-static-libtally"], &["-O2"]] {
        let job: Job = inlined(compile_c("c_api/inlined.c", flags));
        job.run().assert_success();
        job.clone().env("TALLY_CHECK", "1").run().assert_success();
        job.nodes(2).run().assert_success();
    }
}

#[test]
fn clang_inlines_too_and_every_compiler_builds_a_tool() {
    let directory = tempfile::tempdir().unwrap();
    let (sources, program) = (repository().join("tests/c/c_api"), directory.path().join("program"));
    let compile = |compiler: &str, source: &str, flags: &[&str]| {
        let mut oshcc = Command::new(staged("bin/oshcc"));
        oshcc.env("TALLY_CC", compiler).args(["-O2", "-Wall", "-Wextra", "-Werror", "-o"]).arg(&program);
        run(oshcc.args(flags).arg(sources.join(source)), LIMIT).assert_success();
    };
    for compiler in ["g++", "clang++"].into_iter().filter(|compiler| has_program(compiler)) {
        compile(compiler, "tool.c", &["-c", "-x", "c++"]);
    }
    if has_program("clang") {
        compile("clang", "inlined.c", &[]);
        inlined(program.clone()).run().assert_success();
        compile("clang", "profiling.c", &[]);
        Job::new(&program).run().assert_success();
    }
}

#[test]
fn a_tool_that_is_preloaded_or_wrapped_sees_inlined_routines() {
    const WRAPPED: &str = "-Wl,--wrap=shmem_long_p,--wrap=shmem_quiet,--wrap=shmem_long_atomic_inc";
    let tool: PathBuf = repository().join("tests/c/c_api/tool.c");
    let wrapping = ["-O2", "-DWRAP", WRAPPED, tool.to_str().unwrap()];
    let preloading: String =
        format!("LD_PRELOAD={}", compile_c(&tool, &["-O2", "-shared", "-fPIC"]).display());
    for job in [
        inlined(compile_c("c_api/inlined.c", &wrapping)),
        inlined(compile_c("c_api/inlined.c", &["-O2"])).options(["-x", &preloading]),
    ] {
        let outcome: Outcome = job.run();
        let seen = |what: &str| outcome.assert_success().stdout.matches(what).count();
        // On each PE two puts and eight quiets, and one more put in PE 0's polling.
        assert_eq!([seen("a put"), seen("a quiet"), seen("every increment")], [7, 24, 3]);
    }
}

#[test]
fn start_pes_finalizes_at_exit_unless_the_pe_fails() {
    let job = Job::new(compile_c("c_api/old_style.c", &[]));
    assert_eq!(job.run().assert_success().stdout, "5\n");
    assert_eq!(job.clone().arg("fail").run().status.code(), Some(3));
    assert_eq!(job.nodes(2).run().assert_success().stdout, "5\n");
}

fn extension(scenario: &str) {
    let job = Job::new(compile_c("c_api/extensions.c", &[])).arg(scenario).env("SHMEM_SYMMETRIC_SIZE", "8m");
    job.clone().pes(3).run().assert_success();
    job.clone().env("TALLY_CHECK", "1").run().assert_success();
    job.pes(4).nodes(2).run().assert_success();
}

#[test]
fn a_bound_counter_rises_once_per_call() {
    extension("counting");
}

#[test]
fn waiting_for_any_counter_says_which() {
    extension("waiting_for_any");
}

#[test]
fn triggered_operations_chain_while_every_pe_sleeps() {
    extension("triggered_relay");
}

#[test]
fn cancelled_operations_never_leave() {
    extension("cancelling");
}

#[test]
fn nonblocking_collectives_advance_on_their_own() {
    extension("nonblocking_collectives");
}

#[test]
fn heap_and_node_queries() {
    extension("queries");
}

/// Each misuse, the routine that the message must name, and words of its cause.
type Misuse = (&'static str, &'static str, &'static str);

const OUTSIDE_A_JOB: [Misuse; 8] = [
    ("put before init", "shmem_long_p", "init"),
    ("quiet before init", "shmem_quiet", "init"),
    ("my_pe before init", "shmem_my_pe", "init"),
    ("malloc before init", "shmem_malloc", "init"),
    ("barrier before init", "shmem_barrier_all", "init"),
    ("wait before init", "shmem_long_wait_until", "init"),
    ("put after finalize", "shmem_long_p", "init"),
    ("thread level", "shmem_init_thread", "9 is not a thread level"),
];

const BAD_TARGETS: [Misuse; 14] = [
    ("PE too high", "shmem_long_p", "PE 2"),
    ("PE negative", "shmem_getmem", "PE -1"),
    ("PE of atomic", "shmem_long_atomic_fetch_add", "PE 1073741824"),
    ("PE outside team", "shmem_ctx_long_p", "PE 1"),
    ("PE of quiet", "shmem_pe_quiet", "PE 2"),
    ("PE of long double", "shmem_longdouble_p", "PE 2"),
    ("stack dest", "shmem_long_put", "symmetric"),
    ("malloc source", "shmem_long_g", "symmetric"),
    ("null dest", "shmem_long_atomic_inc", "symmetric"),
    ("stack signal", "shmem_putmem_signal", "symmetric"),
    ("beyond heap", "shmem_putmem", "past the end"),
    ("beyond globals", "shmem_getmem_nbi", "past the end"),
    ("negative length", "shmem_putmem", "past the end"),
    ("stride beyond heap", "shmem_long_iput", "past the end"),
];

const BAD_ARGUMENTS: [Misuse; 15] = [
    ("root", "shmem_long_broadcast", "root"),
    ("stack lock", "shmem_set_lock", "symmetric"),
    ("stack reduction", "shmem_long_sum_reduce", "symmetric"),
    ("negative count", "shmem_long_put", "negative"),
    ("signal operator", "shmem_putmem_signal", "sig_op is 7"),
    ("comparison", "shmem_long_wait_until", "cmp is 99"),
    ("null context", "shmem_ctx_long_p", "SHMEM_CTX_INVALID"),
    ("null team", "shmem_team_sync", "SHMEM_TEAM_INVALID"),
    ("null counter", "shmemx_cntr_read", "SHMEMX_CNTR_INVALID"),
    ("null result", "shmem_ctx_create", "`ctx` is NULL"),
    ("destroy world", "shmem_team_destroy", "cannot be destroyed"),
    ("destroy default", "shmem_ctx_destroy", "context"),
    ("free of stack", "shmem_free", "block"),
    ("active set", "shmem_barrier", "active set"),
    ("negative nreduce", "shmem_long_sum_to_all", "nreduce is -1"),
];

const CAUGHT_BY_CHECKING: [Misuse; 5] = [
    ("stale team", "shmem_team_n_pes", "destroyed"),
    ("stale context", "shmem_ctx_long_p", "destroyed"),
    ("stale counter", "shmemx_cntr_destroy", "destroyed"),
    ("misaligned type", "shmem_int16_put", "aligned"),
    ("misaligned size", "shmem_ctx_get64_nbi", "aligned"),
];

fn misuser() -> Job {
    // Optimised, so that the mistakes pass through the header's inline checks as well.
    Job::new(compile_c("c_api/misuse.c", &["-O2"]))
}

fn each_ends_the_job(job: Job, misuses: &[Misuse], speaker: &str) {
    for (misuse, routine, cause) in misuses {
        let outcome: Outcome = job.clone().arg(misuse).run();
        let opening: String = format!("{speaker}{routine}: ");
        let said =
            outcome.assert_failure_with(&opening).stderr.lines().find_map(|line| line.split_once(&opening));
        assert!(said.is_some_and(|(_, message)| message.contains(cause)), "no {cause:?} in {outcome}");
    }
}

#[test]
fn a_call_outside_init_and_finalize_names_its_routine() {
    each_ends_the_job(misuser(), &OUTSIDE_A_JOB, "");
}

#[test]
fn a_bad_argument_names_the_pe_the_routine_and_the_cause() {
    each_ends_the_job(misuser(), &BAD_TARGETS, "PE 0: ");
    each_ends_the_job(misuser(), &BAD_ARGUMENTS, "PE 0: ");
}

#[test]
fn a_bad_target_on_another_node_is_caught_at_the_caller() {
    each_ends_the_job(misuser().nodes(2), &BAD_TARGETS, "PE 0: ");
}

#[test]
fn checking_mode_catches_stale_handles_and_misaligned_elements() {
    each_ends_the_job(misuser().env("TALLY_CHECK", "1"), &CAUGHT_BY_CHECKING, "PE 0: ");
}
