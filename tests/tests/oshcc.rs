//! The compiler wrappers.

use std::process::Command;
use std::time::Duration;

use tally_tests::{Outcome, repository, run, staged};
use tempfile::tempdir;

const LIMIT: Duration = Duration::from_secs(60);

fn wrap(wrapper: &str, variable: &str, compiler: &str, arguments: &[&str]) -> Outcome {
    run(Command::new(staged(wrapper)).env(variable, compiler).args(arguments), LIMIT)
}

#[test]
fn the_wrappers_run_the_chosen_compiler_and_link_only_when_it_does() {
    let linking = wrap("bin/oshcc", "TALLY_CC", "echo 'a  b'", &["x.c", "-lm"]);
    assert!(linking.stdout.starts_with("a  b -I") && linking.stdout.ends_with(" -ltally\n"), "{linking}");
    for option in ["-c", "-S", "-E", "-MM"] {
        let compiling = wrap("bin/oshc++", "TALLY_CXX", "echo", &[option, "x.cpp"]);
        assert!(compiling.stdout.ends_with(&format!(" {option} x.cpp\n")), "{compiling}");
    }
    let exporting = wrap("bin/oshcc", "TALLY_CC", "echo", &["x.c", "-Xlinker", "-E"]);
    assert!(exporting.stdout.ends_with(" -ltally\n"), "{exporting}");
    wrap("bin/oshcc", "TALLY_CC", "", &["-v"]).assert_success();
}

#[test]
fn showme_prints_what_a_shell_reads_back() {
    let shown = wrap("bin/oshcc", "TALLY_CC", "printf '<%s>'", &["--showme", "-c", "a b;$(c)'.c"]);
    let read_back = run(Command::new("sh").args(["-c", &shown.stdout]), LIMIT);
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
    let home = tempdir().unwrap();
    // Copied by another process, so that no sibling test's child holds it open for writing.
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"mkdir bin && cp "$0" bin && bin/oshcc x.c"#]).arg(staged("bin/oshcc"));
    run(shell.current_dir(&home), LIMIT).assert_failure_with("make install PREFIX=");
}

#[test]
fn every_name_of_the_wrapper_chooses_its_language() {
    let c = ["oshcc", "shmemcc"].map(|name| (name, "for-c -m64\n", "C"));
    let cxx = ["oshc++", "oshcxx", "oshCC", "shmemc++", "shmemcxx", "shmemCC"]
        .map(|name| (name, "for-c++\n", "C++"));
    for (name, compiler, language) in c.into_iter().chain(cxx) {
        let show = |option: &str| {
            let mut command = Command::new(staged(&format!("bin/{name}")));
            command.envs([("TALLY_CC", "for-c -m64"), ("TALLY_CXX", "for-c++")]).arg(option);
            run(&mut command, LIMIT).assert_success().stdout.clone()
        };
        assert_eq!(show("--showme:command"), compiler);
        let version = format!("{name}: Tally {} (Language: {language})\n", env!("CARGO_PKG_VERSION"));
        assert_eq!(show("-showme:version"), version);
        wrap("bin/oshcc", "TALLY_CC", name, &["x.c"]).assert_failure_with("is itself a wrapper");
    }
    let mut shmemrun = Command::new(staged("bin/shmemrun"));
    shmemrun.args(["-H", "localhost:2", "echo", "a"]);
    assert_eq!(run(&mut shmemrun, LIMIT).assert_success().stdout, "a\na\n");
}

#[test]
fn the_parts_of_showme_are_enough_to_link_a_program() {
    let directory = tempdir().unwrap();
    let recipe = r#"part() { "$0" --showme:$1; }
        flags() { for word in $(part $2); do printf '%s ' $1$word; done; }
        $(part command) $(flags -I incdirs) "$1" $(flags -L libdirs) $(flags -l libs) -o shared
        LD_LIBRARY_PATH=$(part libdirs) ./shared
        $(part command) -static $(flags -I incdirs) "$1" $(flags -L libdirs_static) $(flags -l libs_static) -o static
        ./static"#;
    let mut shell = Command::new("sh");
    shell.args(["-ec", recipe]).arg(staged("bin/oshcc")).arg(repository().join("examples/c/hello.c"));
    assert_eq!(run(shell.current_dir(&directory), LIMIT).assert_success().stdout.lines().count(), 2);
    let show = |option: &str| wrap("bin/oshcc", "TALLY_CC", "", &[option]);
    assert_eq!(show("--showme:libs").stdout, "tally\n");
    assert_eq!(show("--show").assert_success().stdout, show("--showme").stdout);
    assert!(show("--showme:help").assert_success().stdout.contains("--showme:incdirs"));
    let unknown = show(&format!("--showme:{}", "x".repeat(100_000)));
    assert!(unknown.assert_failure_with("is unknown; run `oshcc --showme:help`").stderr.len() < 1000);
}
