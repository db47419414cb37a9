//! Starting PEs, and their input and output.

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
    let outcome =
        job.args(["-c", r#"printf '%s|' "$A" "$KEPT" "$PMIX_RANK" "$@""#, "", "-np", "--help", "a b"]).run();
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
    assert_eq!(outcome.sorted_lines(), ["0 0 tcp lo lo", "1 0 tcp lo lo", "2 1 tcp lo lo"]);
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
    let inner = job.pes(256).command();
    let mut command = Command::new("bash");
    command.args(["-c", r#"ulimit -Sn 700; exec "$@""#, ""]).arg(inner.get_program()).args(inner.get_args());
    assert_eq!(run(command.env_remove("SLURM_JOB_ID"), LIMIT).assert_success().stdout, "700\n".repeat(256));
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
        assert!(whole.iter().all(|expected| text.lines().filter(|line| line == expected).count() == each));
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
