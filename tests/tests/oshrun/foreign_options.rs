//! The options of Open MPI's `mpirun` and of Hydra.

use std::collections::BTreeSet;

use regex_lite::Regex;

use super::*;

/// Fails unless oshrun knows each option that `pattern` finds in `text`, of which there must be `at_least`.
fn assert_knows(text: &str, pattern: &str, at_least: usize) {
    let pattern = Regex::new(pattern).unwrap();
    let options = BTreeSet::from_iter(pattern.captures_iter(text).map(|found| found[1].to_owned()));
    assert!(options.len() >= at_least, "only {options:?} in {text}");
    let is_unknown = |name: &&String| {
        let outcome = run(&mut oshrun(&format!("--dry-run --{name} 1 1 1")), LIMIT);
        outcome.stderr.contains("unexpected argument") || outcome.stderr.contains("panicked")
    };
    assert_eq!(Vec::from_iter(options.iter().filter(is_unknown)), [""; 0]);
    assert!(is_unknown(&&"frobnicate".to_owned()));
}

fn output_of(program: impl AsRef<Path>, arguments: &[&str]) -> String {
    run(Command::new(program.as_ref()).args(arguments), LIMIT).stdout
}

#[test]
fn every_option_of_open_mpi_4_is_known() {
    if has_program("mpirun.openmpi") {
        let help = output_of("mpirun.openmpi", &["--allow-run-as-root", "--help", "all"]);
        assert_knows(&help, r"(?m)(?:^ {0,3}|\|)--?([A-Za-z][a-z-]*)", 100);
    }
}

/// Its `mpirun` prints no list, but runs `prterun`, whose help has a table and then a topic for each option.
#[test]
fn every_option_of_open_mpi_5_is_known() {
    let Some(prefix) = installed_prefix("TEST_OPENMPI5_PREFIX") else { return };
    let help = fs::read_to_string(prefix.join("share/prte/help-prterun.txt")).unwrap();
    let prose = Regex::new(r"(?m)^\[(usage|stream|placement.*|multiple-.*)\]").unwrap();
    assert_knows(&prose.replace_all(&help, ""), r"(?m)^\[([A-Za-z-]+)\]$", 75);
    assert_knows(&help, r#"(?m)^\| (?:"-."\s\| )?"--?([A-Za-z-]*[A-Za-z])[" ]"#, 45);
}

#[test]
fn every_option_of_hydra_is_known() {
    if has_program("mpiexec.hydra") {
        assert_knows(&output_of("mpiexec.hydra", &["--help"]), r"(?m)(?:^ +|/)-([a-z][a-z-]*)", 40);
    }
}

/// Each line runs two PEs; `-H` gives them room on a machine of any size.
#[test]
fn launch_lines_run_as_people_write_them() {
    for options in [
        "--mca btl_tcp_port_min -1",
        "--gmca a b --prtemca c d --pmixmca e -f",
        "--map-by l3cache",
        "--map-by numa:span --rank-by core",
        "--map-by :OVERSUBSCRIBE --bind-to l2cache:overload-allowed",
        "--display-map --display-allocation",
        "--use-hwthread-cpus --cpu-set 0",
        "--npersocket 2",
        "-bycore -bind-to-core -cpus-per-proc 1 -q",
        "--prefix /opt/openmpi --runtime-options show-progress,timeout=50",
        "-genvall -envlist HOME,PATH -launcher ssh -bind-to core:1 -print-all-exitcodes",
    ] {
        let outcome = run(&mut oshrun(&format!("-H localhost:2 -np 2 {options} printenv PMI_RANK")), LIMIT);
        assert_eq!(outcome.assert_success().sorted_lines(), ["0", "1"], "{options}");
    }
    let uncounted = run(&mut oshrun("--map-by ppr:2:socket true"), LIMIT);
    assert!(uncounted.assert_success().stderr.contains("starting one PE"), "{uncounted}");
}

#[test]
fn a_refusal_names_the_option_and_what_to_use() {
    for (words, message) in [
        ("-rf ranks true", "-rf is not supported; use --map-by"),
        ("--output dir=logs true", "--output dir is not supported; use --tag-output"),
        ("--display colours true", "the directives are allocation"),
        ("--debug true", "-np 1 gdb"),
        ("--map-by seq true", "a section with its own -H"),
        ("--cpu-set 99999 true", "--cpu-set names core 99999"),
        ("--cpu-set 3-1 true", "give numbers and ranges"),
        ("-n 2 --stdin 2 true", "the last PE is 1"),
        ("-n 9999 --nooversubscribe true", "of the 9999 PEs"),
        ("--mca btl", "--mca lacks a value"),
    ] {
        run(&mut oshrun(words), LIMIT).assert_failure_with(message);
    }
    for option in ["--cpu-set 0", "--timestamp-output", "--rank-by span"] {
        hosts_of(&format!("-H a {option} app"), "").assert_failure_with("set TALLY_LAUNCHER to Open MPI's");
    }
}

#[test]
fn stdin_chooses_the_readers() {
    for (readers, lines) in [("1", ["0:", "1:a"]), ("all", ["0:a", "1:a"]), ("none", ["0:", "1:"])] {
        let outcome = in_shell(&format!("echo a | $0 -n 2 --stdin {readers} sh -c 'echo $PMI_RANK:$(cat)'"));
        assert_eq!(outcome.assert_success().sorted_lines(), lines);
    }
    // PE 0 reads nothing until PE 1 has read more than a pipe holds.
    let pe = r#"if ((PMI_RANK)); then wc -c; echo cmd=barrier_in >&$PMI_FD; read <&$PMI_FD
                else echo cmd=barrier_in >&$PMI_FD; read <&$PMI_FD; wc -c; fi"#;
    let outcome = in_shell(&format!("head -c 5000000 /dev/zero | $0 -n 2 --stdin all bash -c '{pe}'"));
    assert_eq!(outcome.assert_success().stdout, "5000000\n5000000\n");
}

#[test]
fn output_is_merged_and_stamped() {
    let stamped = Regex::new(r"^\[\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z\] \[0\] (.*)$").unwrap();
    for options in ["--merge-stderr-to-stdout --timestamp-output -l", "--output MERGE,tag,time"] {
        let outcome = run(oshrun(&format!("{options} sh -c")).arg("echo a; echo b >&2; echo c"), LIMIT);
        let lines = outcome.assert_success().stdout.lines().map(|line| stamped.replace(line, "=$1"));
        assert_eq!((Vec::from_iter(lines).concat().as_str(), outcome.stderr.as_str()), ("=a=b=c", ""));
    }
}

#[test]
fn path_is_searched_first_and_the_map_is_displayed() {
    let directory = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("/bin/sh", directory.path().join("false")).unwrap();
    let mut command = oshrun("--display-map --display-allocation --path");
    let outcome = run(command.arg(directory.path()).args(["false", "-c", "echo found"]), LIMIT);
    assert_eq!(outcome.assert_success().stdout, "found\n");
    let report =
        Regex::new(r#"^oshrun: \S+ slots=\d+\noshrun: PE 0 runs "false" on \S+ and is not bound\n$"#);
    assert!(report.unwrap().is_match(&outcome.stderr), "{outcome}");
}

#[test]
fn open_mpi_takes_what_is_handed_over() {
    for mpirun in open_mpi_launchers() {
        for options in [
            "--map-by numa:span --rank-by core --bind-to none --stdin none --mca a -1 --prtemca b -1",
            "--map-by l3cache --rank-by socket --timestamp-output --tag-output --display-map",
            "--use-hwthread-cpus --cpu-set 0-1 --rank-by node --bind-to hwthread",
            "--npersocket 2 --rank-by span --bind-to socket:overload-allowed",
        ] {
            let mut command =
                under_open_mpi(&mpirun, &format!("-n 2 --merge-stderr-to-stdout {options} sh -c"));
            let outcome = run(command.arg("echo PE $PMIX_RANK ran >&2"), LIMIT);
            let has_run = |pe| outcome.assert_success().stdout.contains(&format!("PE {pe} ran"));
            assert!(has_run(0) && has_run(1), "{outcome}");
        }
    }
}

#[test]
fn hydra_takes_what_is_handed_over() {
    if has_program("mpiexec.hydra") {
        let options =
            "-H 127.0.0.2:2 --map-by l3cache --timestamp-output -l --merge-stderr-to-stdout --mca a b";
        let outcome = run(under_hydra(options).args(["sh", "-c", "echo ran >&2"]), LIMIT);
        let shown = run(&mut under_hydra("--dry-run -H a,b --npersocket 2 app"), LIMIT);
        assert!(shown.stdout.ends_with(" -bind-to socket -map-by socket app\n"), "{shown}");
        let line = Regex::new(r"(?m)^\[[0-9.]+\] \[[01]\] ran$").unwrap();
        assert_eq!(line.find_iter(&outcome.assert_success().stdout).count(), 2, "{outcome}");
        assert!(
            outcome.stderr.contains("--mca configures a launcher that this job does not use"),
            "{outcome}"
        );
    }
}
