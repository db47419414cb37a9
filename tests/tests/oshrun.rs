//! The launcher, with shell scripts for PEs.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tally_tests::{Job, Outcome, Running, has_program, installed_prefix, run, skip, staged};

const LIMIT: Duration = Duration::from_secs(60);

/// `pmi REQUEST` leaves the answer in `$reply`.
fn script(text: &str) -> Job {
    let pmi = r#"pmi() { echo "cmd=$1" >&$PMI_FD; read -r reply <&$PMI_FD; }; init='init pmi_version=1 pmi_subversion=1'"#;
    Job::new("bash").args(["-c", &format!("{pmi}; {text}")]).time_limit(LIMIT)
}

fn oshrun(words: &str) -> Command {
    let mut command = Command::new(staged("bin/oshrun"));
    command.args(words.split_whitespace()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

/// A shell line in which `$0` is oshrun.
fn in_shell(line: &str) -> Outcome {
    run(Command::new("bash").args(["-c", line]).arg(staged("bin/oshrun")).env_remove("SLURM_JOB_ID"), LIMIT)
}

#[track_caller]
fn assert_status(outcome: &Outcome, status: i32) {
    assert_eq!(outcome.status.code(), Some(status), "{outcome}");
}

mod running {
    use super::*;

    #[test]
    fn the_usual_spellings_give_the_size() {
        for size in [
            "-np 3",
            "-n 3",
            "--np=3",
            "-n3",
            "-N 3",
            "-ppn 3",
            "-H localhost:2,localhost",
            "--map-by ppr:3:node",
        ] {
            let words = format!("--oversubscribe -allow-run-as-root --mca btl self {size} printenv PMI_RANK");
            assert_eq!(
                run(&mut oshrun(&words), LIMIT).assert_success().sorted_lines(),
                ["0", "1", "2"],
                "{size}"
            );
        }
    }

    #[test]
    fn arguments_and_variables_stay_text() {
        let job = Job::new("bash")
            .pes(1)
            .options(["-x", "A=b=$c d", "-x", "KEPT"])
            .env("KEPT", "k")
            .env("PMIX_RANK", "5");
        let outcome = job
            .args(["-c", r#"printf '%s|' "$A" "$KEPT" "$PMIX_RANK" "$@""#, "", "-np", "--help", "a b"])
            .run();
        assert_eq!(outcome.assert_success().stdout, "b=$c d|k||-np|--help|a b|");
    }

    #[test]
    fn a_program_is_found_in_the_working_directory() {
        let directory = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("/bin/sh", directory.path().join("only-here")).unwrap();
        let outcome =
            Job::new("only-here").options(["-wdir".as_ref(), directory.path()]).args(["-c", "ls"]).run();
        assert_eq!(outcome.assert_success().stdout, "only-here\nonly-here\n");
    }

    #[test]
    fn bad_requests_are_explained() {
        for (words, message) in [
            ("-n 0 true", "is not a count"),
            ("-n 2 no-such-program", "cannot start \"no-such-program\" as PE 0"),
            ("-n 2 --virtual-nodes 3 true", "cannot fill 3 virtual nodes"),
            ("-n 4 -N 2 true", "need 2 nodes"),
            ("--bind-to desk true", "give none, hwthread"),
            ("--map-by core:PE=9999 --bind-to core true", "PE=9999"),
            ("-x =1 true", "give NAME"),
            ("--timeout soon true", "give a time"),
            ("--hostfile /no/such/file true", "cannot read the host file"),
            ("--frobnicate true", "--frobnicate"),
        ] {
            run(&mut oshrun(words), LIMIT).assert_failure_with(message);
        }
        in_shell("ulimit -n 64; $0 -n 100 true").assert_failure_with("ulimit -Hn");
    }

    #[test]
    fn virtual_nodes_are_consecutive_blocks_on_loopback() {
        let show = "echo $PMI_RANK $TALLY_VIRTUAL_NODE $TALLY_FABRIC $FI_TCP_IFACE $FI_NET_IFACE";
        let outcome = run(oshrun("-n 3 --virtual-nodes 2 sh -c").arg(show), LIMIT);
        assert_eq!(outcome.sorted_lines(), ["0 0 ofi:tcp lo lo", "1 0 ofi:tcp lo lo", "2 1 ofi:tcp lo lo"]);
        let chosen = run(
            oshrun("--virtual-nodes 2 -x FI_NET_IFACE=x sh -c").arg(show).env("TALLY_FABRIC", "verbs"),
            LIMIT,
        );
        assert_eq!(chosen.sorted_lines(), ["0 0 verbs lo x", "1 1 verbs lo x"]);
    }

    #[test]
    fn values_are_exchanged_among_256_pes_under_a_low_soft_file_limit() {
        let job = script(
            r#"pmi "$init"; pmi "put kvsname=tally key=k$PMI_RANK value=$PMI_RANK=="; pmi barrier_in
               next=$(((PMI_RANK + 1) % PMI_SIZE)); pmi "get kvsname=tally key=k$next"
               [[ $reply == *" value=$next==" ]] && pmi "get kvsname=tally key=none" && [[ $reply == *rc=-1* ]] &&
               ulimit -Sn"#,
        );
        let inner: Command = job.pes(256).command();
        let mut command = Command::new("bash");
        command
            .args(["-c", r#"ulimit -Sn 700; exec "$@""#, ""])
            .arg(inner.get_program())
            .args(inner.get_args());
        assert_eq!(
            run(command.env_remove("SLURM_JOB_ID"), LIMIT).assert_success().stdout,
            "700\n".repeat(256)
        );
    }

    #[test]
    fn lines_stay_whole_and_tagged() {
        let job = script(
            "piece=$(printf %3000s | tr ' ' $PMI_RANK); for i in {1..50}; do
                 printf $piece; printf $piece >&2; printf $piece; echo $piece >&2; echo
             done; printf $piece$piece",
        );
        let outcome = job.pes(4).options(["--tag-output"]).run();
        let whole: Vec<String> = (0..4).map(|pe| format!("[{pe}] {}", pe.to_string().repeat(6000))).collect();
        for (text, each) in [(&outcome.stdout, 51), (&outcome.stderr, 50)] {
            assert_eq!(text.lines().count(), 4 * each);
            assert!(
                whole.iter().all(|expected| text.lines().filter(|line| line == expected).count() == each)
            );
        }
    }

    #[test]
    fn a_message_starts_a_line_where_both_streams_go_to_one_place() {
        let outcome = in_shell("$0 sh -c 'printf unfinished; exit 3' 2>&1");
        assert_eq!(outcome.stdout, "unfinished\noshrun: PE 0 exited with status 3\n");
    }

    #[test]
    fn input_goes_to_pe_0_and_binary_output_is_unchanged() {
        let outcome = in_shell(r#"echo hello | $0 -n 3 sh -c 'echo $PMI_RANK:$(cat)'"#);
        assert_eq!(outcome.sorted_lines(), ["0:hello", "1:", "2:"]);
        in_shell("set -o pipefail; $0 -n 2 cat < /bin/sh | cmp - /bin/sh").assert_success();
    }
}

mod ending {
    use super::*;

    /// Each PE has a child, and both ignore SIGTERM.
    const STUBBORN: &str = "trap '' TERM; sleep 1000 & echo ready; wait";

    fn started(job: Job) -> Running {
        let mut running: Running = job.start();
        running.wait_for_output("ready", 2);
        running
    }

    #[test]
    fn abort_gives_its_status_after_all_output() {
        for status in [0, 7] {
            let text = format!(
                r#"pmi barrier_in; ((PMI_RANK)) && seq 20000 && pmi "abort exitcode={status}"; sleep 1000"#
            );
            let outcome = script(&text).run();
            assert_status(&outcome, status);
            assert_eq!((outcome.stdout.lines().count(), outcome.stderr.as_str()), (20000, ""));
        }
    }

    #[test]
    fn a_killed_pe_is_named_and_the_rest_are_ended() {
        let text = format!(
            "trap '' TERM; pmi barrier_in; ((PMI_RANK == 2)) && echo last words >&2 && kill -KILL $$; {STUBBORN}"
        );
        let outcome = script(&text).pes(3).run();
        assert_status(&outcome, 137);
        assert_eq!(outcome.stderr, "last words\noshrun: PE 2 was killed by signal 9 (Killed)\n");
    }

    #[test]
    fn a_failing_pe_gives_its_status() {
        let outcome = script("((PMI_RANK)) && exit 5; sleep 1000").run();
        assert_status(outcome.assert_failure_with("PE 1 exited with status 5"), 5);
    }

    #[test]
    fn a_pe_that_never_joins_does_not_hang_the_others() {
        script("((PMI_RANK)) || pmi barrier_in")
            .run()
            .assert_failure_with("PE 1 exited while other PEs wait");
    }

    #[test]
    fn an_unknown_request_ends_the_job() {
        script("pmi spawn").run().assert_failure_with("\"cmd=spawn\"");
    }

    #[test]
    fn the_timeout_ends_the_job() {
        assert_status(
            script(STUBBORN).options(["--timeout", "200ms"]).run().assert_failure_with("--timeout"),
            124,
        );
    }

    #[test]
    fn signals_are_passed_on() {
        let text = "trap 'echo USR2' USR2; trap 'echo TERM; exit' TERM; sleep 1000 & echo ready; while :; do wait; done";
        let mut running: Running = started(script(text));
        running.signal(libc::SIGUSR2);
        running.wait_for_output("USR2", 2);
        running.signal(libc::SIGTERM);
        let outcome = running.finish();
        assert_status(&outcome, 143);
        assert_eq!(outcome.stdout.matches("TERM").count(), 2, "{outcome}");
    }

    #[test]
    fn a_killed_launcher_leaves_no_pe_and_no_child_of_one() {
        let running: Running = started(script(STUBBORN));
        assert!(running.processes().len() >= 5);
        running.signal(libc::SIGKILL);
        assert_eq!(running.finish().status.code(), None);
    }

    #[test]
    fn output_with_nowhere_to_go_ends_the_job() {
        assert_status(&in_shell("set -o pipefail; $0 -n 2 yes | head -1"), 141);
        in_shell("$0 -n 2 yes > /dev/full").assert_failure_with("No space left");
    }

    #[test]
    fn a_report_is_asked_of_pe_0_only_and_only_once_it_listens() {
        let listen = "trap 'echo report from $PMI_RANK' USR1";
        for (setup, answer) in [
            (listen.to_owned(), "has not started Tally"),
            (r#"pmi "$init""#.to_owned(), "has not started Tally"),
            (format!(r#"{listen}; pmi "$init""#), "report from 0"),
        ] {
            let mut running: Running =
                started(script(&format!("{setup}; sleep 1000 & echo ready; while :; do wait; done")));
            running.signal(libc::SIGUSR1);
            running.wait_for_output(answer, 1);
            running.signal(libc::SIGTERM);
            let outcome = running.finish();
            assert_status(&outcome, 143);
            assert!(!outcome.stdout.contains("report from 1"), "{outcome}");
        }
    }
}

mod placement {
    use super::*;

    const SHOW: &str = "echo $PMI_RANK $(sed -n 's/Cpus_allowed_list:\\s*//p' /proc/self/status)";

    #[test]
    fn pes_run_where_the_report_says_within_the_inherited_set() {
        let outcome = script(SHOW).options(["--report-bindings", "--bind-to", "hwthread"]).run();
        assert_eq!(outcome.assert_success().stdout.lines().count(), 2);
        for (pe, cpu) in outcome.stdout.lines().filter_map(|line| line.split_once(' ')) {
            assert!(outcome.stderr.contains(&format!("PE {pe} is bound to CPU {cpu} (")), "{outcome}");
        }
        let cpu: &str = &outcome.sorted_lines()[1][2..];
        if has_program("taskset") {
            let mut confined = Command::new("taskset");
            confined.args(["-c", cpu]).arg(staged("bin/oshrun")).args([
                "-H",
                "localhost:2",
                "--bind-to",
                "core",
            ]);
            let outcome = run(confined.args(["sh", "-c", SHOW]), LIMIT);
            assert_eq!(outcome.sorted_lines(), [format!("0 {cpu}"), format!("1 {cpu}")]);
        }
    }

    #[test]
    fn hwloc_places_pes_on_a_synthetic_machine_of_two_sockets() {
        if !run(&mut oshrun("--version"), LIMIT).stdout.contains("hwloc") {
            return skip("oshrun was built without hwloc");
        }
        let report = |options: &str| {
            let mut command = oshrun(&format!("--dry-run --report-bindings {options} true"));
            command.env("HWLOC_SYNTHETIC", "package:2 numa:1 core:4 pu:2");
            run(&mut command, LIMIT).assert_success().stderr.clone()
        };
        for (options, line) in [
            ("-n 8", "PE 4 is bound to CPU 8-9 (socket 1), memory on NUMA node 1\n"),
            (
                "-n 9",
                "PE 7 is bound to CPU 14 (socket 1), memory on NUMA node 1\noshrun: PE 8 is bound to CPU 1 (",
            ),
            ("-n 17", "PE 16 is not bound\n"),
            (
                "-n 3 --map-by socket --bind-to core",
                "PE 2 is bound to CPU 2-3 (socket 0), memory on NUMA node 0\n",
            ),
            ("-n 2 --map-by ppr:1:numa", "PE 1 is bound to CPU 8-15 (socket 1), memory on NUMA node 1\n"),
        ] {
            assert!(report(options).contains(line), "{options}: {}", report(options));
        }
    }
}

mod handing_over {
    use super::*;

    fn dry_run(command: &mut Command) -> String {
        run(command, LIMIT).assert_success().stdout.clone()
    }

    #[test]
    fn an_allocation_goes_to_srun() {
        let words = "--dry-run -n 8 -N 4 --bind-to core --tag-output --timeout 90 -x A=b,c ./app";
        let shown = dry_run(oshrun(words).arg("$x y").env("SLURM_JOB_ID", "7").env("TALLY_LAUNCHER", "srun"));
        let flags = "--mpi=pmi2 --kill-on-bad-exit --export=ALL --label --ntasks-per-node=4 --cpu-bind=cores --time=2";
        assert_eq!(shown, format!("env A=b,c srun -n 8 {flags} ./app '$x y'\n"));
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
            assert!(
                with(options).stdout.ends_with(&format!("--nodelist={hosts} app\n")),
                "{}",
                with(options)
            );
        }
        fs::write(&file, "a max_slots=1\n").unwrap();
        with("-n 2").assert_failure_with("take 1 of the 2 PEs");
        fs::write(&file, "a\nb slots=many\n").unwrap();
        with("").assert_failure_with("line 2, \"b slots=many\"");
    }

    #[test]
    fn what_cannot_be_handed_over_is_explained() {
        run(oshrun("--dry-run -H a,b app").env("PATH", "/no/such"), LIMIT)
            .assert_failure_with("install MPICH");
        run(oshrun("--dry-run -H a,b app").env("TALLY_LAUNCHER", "true"), LIMIT)
            .assert_failure_with("TALLY_LAUNCHER");
        run(&mut oshrun("--dry-run -H a,b app : other"), LIMIT).assert_failure_with("lone \":\"");
        run(&mut oshrun("--dry-run -H a,b --virtual-nodes 2 app"), LIMIT)
            .assert_failure_with("splits this machine");
    }

    /// Runs two PEs with every option that needs translating; each prints its rank and what it was given.
    fn assert_runs_under(mut command: Command, launcher: &str) {
        let options =
            "--tag-output --timeout 50 --bind-to core --map-by socket --report-bindings --oversubscribe";
        command.args(options.split(' ')).args(["--allow-run-as-root", "-x", "GIVEN=a b", "sh", "-c"]);
        command
            .arg("echo \"PE $PMI_RANK$PMIX_RANK has $GIVEN $TALLY_CHECK\"")
            .stdin(std::process::Stdio::null());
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
}
