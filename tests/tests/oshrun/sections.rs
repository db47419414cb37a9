//! Jobs of several programs, with colons between them.

use super::*;

const SHOW: &str = r#"echo "$PMI_RANK$PMIX_RANK|$0|$A|$B|$ALL|$(pwd -P)""#;

/// Adds three sections that differ in size, variables, directory and arguments, and checks what each PE got.
fn assert_runs_sections(mut command: Command) {
    command.args("-genv ALL g -np 1 -x A=a -wdir /usr sh -c".split(' ')).args([SHOW, "it's $one"]);
    command.args([":", "-n", "2", "-env", "B", "b c", "sh", "-c", SHOW, "two"]);
    command.args([":", "--wdir", "/usr/bin", "./sh", "-c", SHOW, "%t"]).current_dir("/");
    let expected = ["0|it's $one|a||g|/usr", "1|two||b c|g|/", "2|two||b c|g|/", "3|%t|||g|/usr/bin"];
    let outcome = run(&mut command, LIMIT);
    assert_eq!(outcome.assert_success().sorted_lines(), expected, "{outcome}");
}

#[test]
fn each_section_has_its_own_pes_variables_and_directory() {
    assert_runs_sections(oshrun(""));
    assert_runs_sections(oshrun("--virtual-nodes 2"));
}

#[test]
fn hydra_and_open_mpi_run_the_sections() {
    if has_program("mpiexec.hydra") {
        assert_runs_sections(under_hydra("-hosts 127.0.0.2,127.0.0.3"));
    }
    for mpirun in open_mpi_launchers() {
        assert_runs_sections(under_open_mpi(&mpirun, ""));
        let mut shown = under_open_mpi(&mpirun, "--dry-run -H a,b -n 3 x : -H a -n 1 y");
        let line = run(&mut shown, LIMIT).stdout;
        assert!(line.contains(" --map-by seq ") && line.ends_with("\na\na\nb\na\n.\n"), "{line}");
    }
}

/// A stand-in runs the command of each task; `tests/launchers` has the real `srun`.
#[test]
fn each_task_of_srun_runs_its_section() {
    let directory = tempfile::tempdir().unwrap();
    let srun = r#"n=$2; while [ "$1" != /bin/sh ]; do shift; done
        for task in $(seq 0 $((n - 1))); do SLURM_PROCID=$task PMI_RANK=$task "$@"; done"#;
    // Written by another process, so that no sibling test's child holds it open for writing.
    let mut writer = Command::new("sh");
    writer.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$0" >srun && chmod +x srun"#, srun]);
    run(writer.current_dir(&directory), LIMIT).assert_success();
    let mut command = oshrun("");
    command.env("SLURM_JOB_ID", "7").env("TALLY_LAUNCHER", directory.path().join("srun"));
    assert_runs_sections(command);
}

#[test]
fn a_section_has_its_own_hosts_or_takes_free_slots() {
    for (words, hosts) in [
        ("-H a:2,b:2 -n 1 x : -n 3 y", "a,a,b,b"),
        ("-H a -n 1 x : -H b,c -n 2 y", "a,b,c"),
        ("-H a,b -n 2 x : -H a,b -n 2 y", "a,b,a,b"),
        ("-f hosts --map-by node -n 1 x : -n 3 y", "a,b,a,b"),
        ("-f hosts -H b -n 1 x : -n 3 y", "b,a,a,b"),
        ("-f hosts -n 1 x : -H b -n 1 y : z", "a,b,a"),
        ("-H c -n 1 x : -f hosts -n 3 y", "c,a,a,b"),
    ] {
        assert_eq!(hosts_of(words, "a:2\nb:2\n").assert_success().stdout, hosts, "{words}");
    }
}

#[test]
fn a_file_may_hold_the_sections() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "# two programs\r\n-np 1 printenv A\r\n\r\n-np 2 -x 'A=b c' printenv A # workers\r\n")
        .unwrap();
    for option in ["--app", "-configfile"] {
        let outcome = run(oshrun(&format!("--tag-output -x A=a {option}")).arg(file.path()), LIMIT);
        assert_eq!(outcome.assert_success().sorted_lines(), ["[0] a", "[1] b c", "[2] b c"]);
    }
    run(oshrun("--app").arg(file.path()).arg("true"), LIMIT)
        .assert_failure_with("name none on the command line");
}

#[test]
fn mistakes_in_sections_are_explained() {
    for (words, message) in [
        (": true", "between two programs"),
        ("true :", "between two programs"),
        ("true : -n 2 : true", "between two programs"),
        ("true : -n 0 true", "is not a count"),
        ("-n 1 true : -H a true", "give it its -np"),
        ("--bind-to core true : --bind-to none true", "applies to the whole job"),
        ("true : -wdir /no/such true", "cannot enter --wdir"),
        ("true : no-such-program", "\"no-such-program\" as PE 1"),
    ] {
        run(&mut oshrun(words), LIMIT).assert_failure_with(message);
    }
}

#[test]
fn a_colon_reaches_a_program_through_a_shell_or_as_a_value() {
    let outcome = run(oshrun("-env A : sh -c").arg("exec echo : $A"), LIMIT);
    assert_eq!(outcome.assert_success().stdout, ": :\n");
}

#[test]
fn one_pe_runs_under_gdb() {
    if !has_program("gdb") {
        return;
    }
    let ring = compile_c(repository().join("examples/c/ring.c"), &["-g"]);
    let commands = tempfile::NamedTempFile::new().unwrap();
    // It calls no function, which gdb 13 cannot do on a processor with AMX.
    let script = "set breakpoint pending on\nbreak shmem_finalize\nrun\nup\nprint me + 40\ncontinue\n";
    fs::write(&commands, script).unwrap();
    for (line, printed) in [
        ("-np 1 gdb -q -nx ./ring : -np 2 ./ring", "$1 = 40"),
        ("--stdin 2 --virtual-nodes 2 -np 2 ./ring : -np 1 gdb -q -nx ./ring", "$1 = 42"),
    ] {
        let mut command = oshrun(line);
        command.current_dir(ring.parent().unwrap()).stdin(commands.reopen().unwrap());
        let outcome = run(&mut command, LIMIT);
        for expected in [printed, "The token passed 3 PEs", "exited normally"] {
            assert!(outcome.assert_success().stdout.contains(expected), "{expected} in {outcome}");
        }
    }
}
