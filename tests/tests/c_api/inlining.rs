//! Inlined routines, and the tools that replace routines.

use super::*;

#[test]
fn a_tool_overrides_routines_in_shared_and_static_links() {
    for flags in [&[][..], &["-static-libtally"], &["-O2"], &["-O2", "-static-libtally"]] {
        Job::new(compile_c("c_api/profiling.c", flags)).run().assert_success();
    }
}

fn inlined(program: PathBuf) -> Job {
    let symbols = run(Command::new("nm").arg(&program), LIMIT);
    assert!(symbols.assert_success().stdout.contains("tally_mapping_v2"), "nothing was inlined");
    Job::new(program).pes(3).env("SHMEM_SYMMETRIC_SIZE", "2m")
}

#[test]
fn inlined_routines_do_what_the_calls_do() {
    for flags in [&["-O2", "-fno-pie", "-no-pie"][..], &["-O3", "-static-libtally"], &["-O2"]] {
        let job = inlined(compile_c("c_api/inlined.c", flags));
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
    let tool = repository().join("tests/c/c_api/tool.c");
    let wrapping = ["-O2", "-DWRAP", WRAPPED, tool.to_str().unwrap()];
    let preloading = format!("LD_PRELOAD={}", compile_c(&tool, &["-O2", "-shared", "-fPIC"]).display());
    for job in [
        inlined(compile_c("c_api/inlined.c", &wrapping)),
        inlined(compile_c("c_api/inlined.c", &["-O2"])).options(["-x", &preloading]),
    ] {
        let outcome = job.run();
        let seen = |what: &str| outcome.assert_success().stdout.matches(what).count();
        // On each PE two puts and eight quiets, and one more put in PE 0's polling.
        assert_eq!([seen("a put"), seen("a quiet"), seen("every increment")], [7, 24, 3]);
    }
}
