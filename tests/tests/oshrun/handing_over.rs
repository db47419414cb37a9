//! Jobs that go to another launcher.

use super::*;

fn dry_run(command: &mut Command) -> String {
    run(command, LIMIT).assert_success().stdout.clone()
}

#[test]
fn an_allocation_goes_to_srun() {
    let words = "--dry-run -n 8 -N 4 --bind-to core --tag-output --timeout 90 -x A=b,c ./app";
    let shown = dry_run(oshrun(words).arg("$x y").env("SLURM_JOB_ID", "7").env("TALLY_LAUNCHER", "srun"));
    let flags =
        "--mpi=pmi2 --kill-on-bad-exit --export=ALL --label --ntasks-per-node=4 --cpu-bind=cores --time=2";
    assert_eq!(shown, format!("srun -n 8 {flags} /usr/bin/env A=b,c ./app '$x y'\n"));
    let mut on_the_only_node = oshrun("--dry-run -n 2 ./app");
    on_the_only_node.envs([("SLURM_JOB_ID", "7"), ("SLURM_STEP_ID", "0"), ("SLURM_JOB_NUM_NODES", "1")]);
    assert_eq!(dry_run(&mut on_the_only_node), "# -n 2, on this machine\n./app\n");
}

#[test]
fn pes_fill_the_slots_and_then_spread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "\u{feff}# rack\r\na slots=2 max_slots=2\r\n\r\nb:1\r\nc\r\n").unwrap();
    let with = |options: &str| {
        let mut command = oshrun(&format!("--dry-run {options} --hostfile"));
        run(command.arg(file.path()).arg("app").env("TALLY_LAUNCHER", "srun"), LIMIT)
    };
    for (options, hosts) in [
        ("", "a,a,b,c"),
        ("-n 3", "a,a,b"),
        ("-n 7", "a,a,b,b,b,c,c"),
        ("-N 1", "a,b,c"),
        ("--map-by node", "a,b,c,a"),
    ] {
        assert!(with(options).stdout.ends_with(&format!("--nodelist={hosts} app\n")), "{}", with(options));
    }
    fs::write(&file, "a max_slots=1\n").unwrap();
    with("-n 2").assert_failure_with("take 1 of the 2 PEs");
    fs::write(&file, "a max_slots=1\nb\n").unwrap();
    with("-N 2").assert_failure_with("take 3 of the 4 PEs");
    fs::write(&file, "a\nb slots=many\n").unwrap();
    with("").assert_failure_with("line 2, \"b slots=many\"");
}

#[test]
fn a_long_list_of_hosts_reaches_the_launcher_in_a_file() {
    let directory = tempfile::tempdir().unwrap();
    let names: Vec<String> = (0..1000).map(|host| format!("compute-node-{host:04}")).collect();
    fs::write(directory.path().join("hosts"), names.join("\n")).unwrap();
    let srun = r#"for word; do case $word in --nodelist=*) sort -u "${word#*=}";; esac; done"#;
    // Written by another process, so that no sibling test's child holds it open for writing.
    let mut writer = Command::new("sh");
    writer.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$0" >srun && chmod +x srun"#, srun]);
    run(writer.current_dir(&directory), LIMIT).assert_success();
    for options in ["", "--dry-run"] {
        let mut command = oshrun(&format!("{options} -N 16 --hostfile hosts app"));
        let mut outcome = run(command.current_dir(&directory).env("TALLY_LAUNCHER", "./srun"), LIMIT);
        if !options.is_empty() {
            fs::write(directory.path().join("shown"), &outcome.stdout).unwrap();
            outcome = run(Command::new("sh").arg("shown").current_dir(&directory), LIMIT);
        }
        assert_eq!(outcome.assert_success().sorted_lines(), names);
    }
}

#[test]
fn what_cannot_be_handed_over_is_explained() {
    run(oshrun("--dry-run -H a,b app").env("PATH", "/no/such"), LIMIT).assert_failure_with("install MPICH");
    run(oshrun("--dry-run -H a,b app").env("TALLY_LAUNCHER", "true"), LIMIT)
        .assert_failure_with("TALLY_LAUNCHER");
    run(&mut oshrun("--dry-run -H a,b --virtual-nodes 2 app"), LIMIT)
        .assert_failure_with("splits this machine");
}

/// Runs two PEs with every option that needs translating; each prints its rank and what it was given.
fn assert_runs_under(mut command: Command, launcher: &str) {
    let options =
        "--tag-output --timeout 50 --bind-to core --map-by socket --report-bindings --oversubscribe";
    command.args(options.split(' ')).args(["--allow-run-as-root", "-x", "GIVEN=a b", "sh", "-c"]);
    // The input stays open, for the reason that `under_hydra` gives.
    command.arg("echo \"PE $PMI_RANK$PMIX_RANK has $GIVEN $TALLY_CHECK\"").stdin(Stdio::piped());
    command.envs([("TALLY_LAUNCHER", launcher), ("TALLY_CHECK", "on")]);
    let outcome = run(&mut command, LIMIT);
    for pe in 0..2 {
        let is_its = |line: &str| line.starts_with('[') && line.ends_with(&format!("PE {pe} has a b on"));
        assert!(outcome.assert_success().stdout.lines().any(is_its), "{outcome}");
    }
}

#[test]
fn hydra_runs_a_job_on_two_hosts() {
    if has_program("mpiexec.hydra") {
        assert_runs_under(oshrun("-H 127.0.0.2,127.0.0.3"), "mpiexec.hydra -launcher fork -iface lo");
    }
}

/// An allocation's number alone makes oshrun hand over, while Open MPI stays on this machine.
fn assert_runs_under_open_mpi(mpirun: &Path) {
    let mut command = oshrun("-n 2");
    command.env("SLURM_JOB_ID", "7").env("OMPI_MCA_oob_tcp_if_include", "lo");
    assert_runs_under(command, mpirun.to_str().unwrap());
    let mut shown = oshrun("--dry-run -H a,b -N 2 app");
    shown.env("TALLY_LAUNCHER", mpirun).env("FI_PROVIDER", "tcp");
    assert!(dry_run(&mut shown).ends_with(" -n 4 --host a:2,b:2 -x FI_PROVIDER app\n"));
    let mut crowded =
        oshrun("-n 5 --map-by core:oversubscribe --bind-to core:overload-allowed --allow-run-as-root true");
    crowded
        .envs([("SLURM_JOB_ID", "7"), ("OMPI_MCA_oob_tcp_if_include", "lo")])
        .env("TALLY_LAUNCHER", mpirun);
    run(crowded.stdin(std::process::Stdio::null()), LIMIT).assert_success();
}

#[test]
fn open_mpi_4_runs_a_job() {
    if has_program("mpirun.openmpi") {
        assert_runs_under_open_mpi(Path::new("mpirun.openmpi"));
    }
}

#[test]
fn open_mpi_5_runs_a_job() {
    if let Some(prefix) = installed_prefix("TEST_OPENMPI5_PREFIX") {
        assert_runs_under_open_mpi(&prefix.join("bin/mpirun"));
    }
}
