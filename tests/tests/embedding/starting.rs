//! Processes that the test starts one by one form a job.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use tally_tests::{
    Job, Outcome, Running, compile_c, has_program, repository, run, staged, start, test_program,
};

const LIMIT: Duration = Duration::from_secs(60);

/// The directory through which a job's ID travels.
struct Meeting(tempfile::TempDir);

fn program() -> PathBuf {
    compile_c("embedding/member.c", &[])
}

impl Meeting {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn member_of(&self, program: PathBuf, (pe, n_pes): (i32, i32), scenarios: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .arg(self.0.path().join("id"))
            .args([pe, n_pes].map(|number| number.to_string()))
            .args(scenarios);
        command.env("FI_TCP_IFACE", "lo").env("TALLY_FABRIC", "tcp");
        command
    }

    fn member(&self, place: (i32, i32), scenarios: &[&str]) -> Command {
        self.member_of(program(), place, scenarios)
    }

    /// The first ID, once PE 0 has written it.
    fn id(&self) -> Vec<u8> {
        let attempt = |_| {
            std::fs::read(self.0.path().join("id0"))
                .inspect_err(|_| std::thread::sleep(Duration::from_millis(10)))
                .ok()
        };
        (0..3000).find_map(attempt).unwrap()
    }
}

fn start_all(commands: impl IntoIterator<Item = Command>) -> Vec<Running> {
    Vec::from_iter(commands).iter_mut().map(|command| start(command, LIMIT)).collect()
}

fn run_all(commands: impl IntoIterator<Item = Command>) -> Vec<Outcome> {
    start_all(commands).into_iter().map(Running::finish).collect()
}

fn with(mut command: Command, name: &str, value: impl ToString) -> Command {
    command.env(name, value.to_string());
    command
}

#[test]
fn an_id_starts_a_job_and_another_starts_the_next() {
    for nodes in [1, 2, 4] {
        let meeting = Meeting::new();
        let member = |pe| {
            with(meeting.member((pe, 4), &["ring", "globals", "ring"]), "TALLY_VIRTUAL_NODE", pe % nodes)
        };
        for (pe, outcome) in run_all((0..4).map(member)).iter().enumerate() {
            assert_eq!(outcome.assert_success().stdout, format!("PE {pe} of 4 on {nodes}\n").repeat(2));
            assert_eq!(outcome.stderr, "");
        }
    }
}

#[test]
fn the_programs_may_differ_and_then_have_no_symmetric_globals() {
    let other = compile_c("embedding/member.c", &["-DOTHER_PROGRAM"]);
    let job = |programs: [PathBuf; 3], scenario| {
        let meeting = Meeting::new();
        run_all((0..3).zip(programs).map(|(pe, program)| meeting.member_of(program, (pe, 3), &[scenario])))
    };
    job([program(), other.clone(), program()], "ring")
        .iter()
        .for_each(|outcome| _ = outcome.assert_success());
    job([program(), other, program()], "globals")[1]
        .assert_failure_with("in this job has no global variables");
}

#[test]
fn rust_processes_start_from_an_id_and_register_their_vectors() {
    for nodes in [1, 2] {
        let meeting = Meeting::new();
        let member = |pe| {
            with(meeting.member_of(test_program("embedded"), (pe, 3), &[]), "TALLY_VIRTUAL_NODE", pe % nodes)
        };
        run_all((0..3).map(member)).iter().for_each(|outcome| _ = outcome.assert_success());
    }
}

#[test]
fn nothing_is_handled_or_remapped_unless_asked_for() {
    for (value, expected) in
        [("auto", "0 handlers, globals in place\n"), ("on", "2 handlers, globals remapped\n")]
    {
        let meeting = Meeting::new();
        let member = |pe| {
            with(
                with(meeting.member((pe, 2), &["intrusions"]), "TALLY_SHARE_GLOBALS", value),
                "TALLY_SIGNAL_HANDLERS",
                value,
            )
        };
        assert_eq!(run_all((0..2).map(member))[1].assert_success().stdout, expected);
    }
}

#[test]
fn a_missing_or_doubled_pe_is_named_to_all() {
    let job = |places: &[(i32, i32)]| {
        let meeting = Meeting::new();
        run_all(places.iter().map(|&place| with(meeting.member(place, &["ring"]), "TALLY_JOIN_TIMEOUT", 2)))
    };
    for outcome in job(&[(0, 5), (2, 5)]) {
        assert_eq!(outcome.assert_failure_with("PEs 1, 3-4 did not join in time").status.code(), Some(2));
    }
    job(&[(0, 3), (1, 3), (1, 3)])
        .iter()
        .for_each(|outcome| _ = outcome.assert_failure_with("two processes have joined as PE 1"));
    job(&[(0, 2), (1, 3)])
        .iter()
        .for_each(|outcome| _ = outcome.assert_failure_with("PE 1 expects 3 PEs, but PE 0 expects 2"));
    job(&[(0, 0)])[0].assert_failure_with("PE 0 of 0 is out of range");
}

#[test]
fn a_mistake_that_ends_the_server_before_pe_0_reaches_it_is_named_too() {
    let (meeting, slow) = (Meeting::new(), compile_c("embedding/member.c", &["-DSLOW_CALLS"]));
    for outcome in run_all([(0, 2), (1, 3)].map(|place| meeting.member_of(slow.clone(), place, &["ring"]))) {
        outcome.assert_failure_with("PE 1 expects 3 PEs, but PE 0 expects 2");
    }
}

#[test]
fn a_caller_without_the_secret_is_turned_away_and_the_job_starts() {
    let (meeting, forged) = (Meeting::new(), Meeting::new());
    let first = start(&mut meeting.member((0, 2), &["ring"]), LIMIT);
    let mut id = meeting.id();
    let described = format!("{:?}", tally::UniqueId::from_bytes(&id).unwrap());
    let address = described.split([' ', ',']).find(|word| word.starts_with("127.0.0.1:")).unwrap();
    let (_silent, mut talkative) =
        (TcpStream::connect(address).unwrap(), TcpStream::connect(address).unwrap());
    talkative.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();

    // The secret lies behind the address.
    id[20] ^= 1;
    for (bytes, cause) in [(id, "lacks the job's secret"), (vec![0; 128], "these bytes are no unique ID")] {
        std::fs::write(forged.0.path().join("id0"), bytes).unwrap();
        run(&mut forged.member((1, 2), &["ring"]), LIMIT).assert_failure_with(cause);
    }
    run(&mut meeting.member((0, 2), &["ring"]), LIMIT)
        .assert_failure_with("PE 0 must be the process that made the ID");
    run(&mut meeting.member((1, 2), &["ring"]), LIMIT).assert_success();
    first.finish().assert_success();
    run(&mut meeting.member((1, 2), &["ring"]), LIMIT).assert_failure_with("cannot reach PE 0 at 127.0.0.1:");
}

#[test]
fn the_loss_of_any_pe_ends_the_others_but_a_latecomer_does_not() {
    for (victim, nodes) in [(0, 3), (2, 3), (1, 1)] {
        let meeting = Meeting::new();
        let mut members =
            start_all((0..3).map(|pe| {
                with(meeting.member((pe, 3), &["wait_for_ever"]), "TALLY_VIRTUAL_NODE", pe % nodes)
            }));
        members.iter_mut().for_each(|member| member.wait_for_output("ready", 1));
        run(&mut meeting.member((1, 3), &["ring"]), LIMIT)
            .assert_failure_with("two processes have joined as PE 1");
        members[victim].signal(libc::SIGKILL);
        let outcomes = Vec::from_iter(members.into_iter().map(Running::finish));
        assert!(outcomes.iter().all(|outcome| !outcome.status.success()));
        let is_named =
            |fate| outcomes.iter().any(|outcome| outcome.stderr.contains(&format!("PE {victim} {fate}")));
        assert!(is_named("was killed") || is_named("cannot be reached"), "{}", outcomes[1]);
    }
}

#[test]
fn a_global_exit_gives_every_process_its_status() {
    let meeting = Meeting::new();
    for outcome in
        run_all((0..3).map(|pe| with(meeting.member((pe, 3), &["last_exits"]), "TALLY_VIRTUAL_NODE", pe % 2)))
    {
        assert_eq!(outcome.status.code(), Some(7), "{outcome}");
    }
}

#[test]
fn the_variables_of_torchrun_are_enough() {
    let member = |pe: i32, port: u16| {
        let mut command = Command::new(program());
        command.args(["-", &pe.to_string(), "3", "ring", "globals"]).env("RANK", pe.to_string());
        command.envs([
            ("WORLD_SIZE", "3"),
            ("LOCAL_WORLD_SIZE", "3"),
            ("MASTER_ADDR", "localhost"),
            ("TORCHELASTIC_RUN_ID", "none"),
        ]);
        with(command, "MASTER_PORT", port - 2)
    };
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    run(&mut member(0, port), LIMIT).assert_failure_with("give every PE a free one in TALLY_RENDEZVOUS_PORT");
    drop(taken);
    run(&mut with(member(1, port), "TALLY_JOIN_TIMEOUT", 1), LIMIT)
        .assert_failure_with("did not join in time");
    // PE 0 comes last.
    run_all((0..3).rev().map(|pe| member(pe, port))).iter().for_each(|outcome| _ = outcome.assert_success());
}

#[test]
fn parts_of_an_mpi_job_start_from_its_all_gather() {
    if has_program("mpicc.mpich") {
        let directory = tempfile::tempdir().unwrap();
        let program = directory.path().join("within_mpi");
        let mut compiler = Command::new(staged("bin/oshcc"));
        compiler.env("TALLY_CC", "mpicc.mpich").arg(repository().join("tests/c/embedding/within_mpi.c"));
        run(compiler.args(["-Wall", "-Wextra", "-Werror", "-o"]).arg(&program), LIMIT).assert_success();
        Job::new(program).pes(4).env("UCX_TLS", "self,posix").run().assert_success();
    }
}
