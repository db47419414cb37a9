//! The compiler wrappers.

use std::process::Command;
use std::time::Duration;

use tally_tests::{Outcome, run, staged};
use tempfile::{TempDir, tempdir};

const LIMIT: Duration = Duration::from_secs(60);

fn wrap(wrapper: &str, variable: &str, compiler: &str, arguments: &[&str]) -> Outcome {
    run(Command::new(staged(wrapper)).env(variable, compiler).args(arguments), LIMIT)
}

#[test]
fn the_wrappers_run_the_chosen_compiler_and_link_only_when_it_does() {
    let linking: Outcome = wrap("bin/oshcc", "TALLY_CC", "echo 'a  b'", &["x.c", "-lm"]);
    assert!(linking.stdout.starts_with("a  b -I") && linking.stdout.ends_with(" -ltally\n"), "{linking}");
    for option in ["-c", "-S", "-E", "-MM"] {
        let compiling: Outcome = wrap("bin/oshc++", "TALLY_CXX", "echo", &[option, "x.cpp"]);
        assert!(compiling.stdout.ends_with(&format!(" {option} x.cpp\n")), "{compiling}");
    }
    let exporting: Outcome = wrap("bin/oshcc", "TALLY_CC", "echo", &["x.c", "-Xlinker", "-E"]);
    assert!(exporting.stdout.ends_with(" -ltally\n"), "{exporting}");
    wrap("bin/oshcc", "TALLY_CC", "", &["-v"]).assert_success();
}

#[test]
fn showme_prints_what_a_shell_reads_back() {
    let shown: Outcome = wrap("bin/oshcc", "TALLY_CC", "printf '<%s>'", &["--showme", "-c", "a b;$(c)'.c"]);
    let read_back: Outcome = run(Command::new("sh").args(["-c", &shown.stdout]), LIMIT);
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
    let home: TempDir = tempdir().unwrap();
    // Copied by another process, so that no sibling test's child holds it open for writing.
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"mkdir bin && cp "$0" bin && bin/oshcc x.c"#]).arg(staged("bin/oshcc"));
    run(shell.current_dir(&home), LIMIT).assert_failure_with("make install PREFIX=");
}
