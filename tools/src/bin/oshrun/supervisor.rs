//! Supervises a running job: serves PMI, passes signals on, and ends every PE when one fails.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use libc::{SIGCHLD, SIGKILL, SIGPIPE, SIGTERM, SIGUSR1, SIGUSR2};
use rustix::buffer::spare_capacity;
use rustix::event::epoll;
use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions};

use crate::options::Options;
use crate::output::{self, Output};
use crate::placement::Binding;
use crate::pmi::{self, Response};
use crate::pmi_connection::PmiConnection;
use crate::signals::{self, ORPHANED, Received, Signals};
use crate::{descendants, process_status, spawn};

/// The time allowed for each stage of ending a job: for PEs to exit by themselves, for them to obey SIGTERM, and for
/// the remaining output to be read.
const GRACE: Duration = Duration::from_millis(1500);
/// The exit status after `--timeout`, which is that of timeout(1).
const TIMED_OUT: i32 = 124;
/// The epoll key of the signalfd. Other keys are PE numbers.
const SIGNALS: u64 = u64::MAX;

struct Pe {
    /// `None` once the process has been reaped.
    process: Option<Pid>,
    connection: PmiConnection,
}

/// What to do when the timer expires. The variants are the stages of ending a job, in order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Alarm {
    TimeOut(Duration),
    Terminate,
    Kill,
}

struct Supervisor {
    pes: Vec<Pe>,
    server: pmi::Server,
    signals: Signals,
    output: Output,
    /// The job's exit status, decided by the first thing that goes wrong.
    status: Option<i32>,
    alarm: Option<(Instant, Alarm)>,
    /// When `--timeout` runs out.
    deadline: Option<Instant>,
    /// The signal that told `oshrun` to stop.
    interruption: Option<i32>,
}

/// Runs one PE for each binding, and returns the job's exit status.
pub fn run(options: &Options, bindings: &[Option<Binding>]) -> Result<i32> {
    let signals = Signals::catch().context("cannot catch signals")?;
    let descendants =
        descendants::Descendants::fork_supervisor(&signals).context("cannot start a process")?;
    let (started, streams) = spawn::start_all(options, bindings)?;
    let pes = started
        .into_iter()
        .map(|spawn::Started { process, connection }| Pe { process: Some(process), connection });
    let deadline = options.time_limit().and_then(|limit| Instant::now().checked_add(limit));
    let mut supervisor = Supervisor {
        pes: pes.collect(),
        server: pmi::Server::new(bindings.len()),
        signals,
        output: Output::start(streams).context("cannot forward the output")?,
        status: None,
        alarm: deadline.zip(options.time_limit().map(Alarm::TimeOut)),
        deadline,
        interruption: None,
    };
    supervisor.serve().context("cannot watch the PEs")?;
    drop(descendants);
    supervisor.finish()
}

impl Supervisor {
    /// Waits until the output has been read, as by a pager. Only a signal or `--timeout` limits the wait.
    fn finish(mut self) -> Result<i32> {
        self.take_signals();
        self.signals.release();
        let now = Instant::now();
        let stop = self.interruption.map(|_| now).or(self.deadline);
        match self.output.finish(stop.and_then(|time| time.max(now).checked_add(GRACE))) {
            Some(Err(error)) if error.kind() == ErrorKind::BrokenPipe => {
                Ok(self.status.unwrap_or(128 + SIGPIPE))
            }
            Some(result) => {
                result.map(|()| self.status.unwrap_or(0)).context("cannot write the job's output")
            }
            None => {
                let (status, cause) = match self.interruption {
                    Some(signal) => (128 + signal, signals::describe(signal)),
                    None => (TIMED_OUT, "the --timeout".to_owned()),
                };
                output::say_directly(&format!("dropping the output that is still unread after {cause}"));
                Ok(self.status.filter(|&earlier| earlier != 0).unwrap_or(status))
            }
        }
    }

    fn serve(&mut self) -> io::Result<()> {
        let poller = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        epoll::add(&poller, &self.signals, epoll::EventData::new_u64(SIGNALS), epoll::EventFlags::IN)?;
        for (pe, connection) in self.pes.iter().flat_map(|pe| pe.connection.descriptor()).enumerate() {
            epoll::add(&poller, connection, epoll::EventData::new_u64(pe as u64), epoll::EventFlags::IN)?;
        }
        let mut events = Vec::with_capacity(self.pes.len() + 1);
        while self.living().next().is_some() {
            let timeout = self
                .alarm
                .and_then(|(time, _)| time.saturating_duration_since(Instant::now()).try_into().ok());
            match epoll::wait(&poller, spare_capacity(&mut events), timeout.as_ref()) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            for event in events.drain(..) {
                match event.data.u64() {
                    SIGNALS => self.take_signals(),
                    pe => self.take_requests(pe as usize),
                }
            }
            self.check_barrier();
            self.check_alarm();
        }
        Ok(())
    }

    fn living(&self) -> impl Iterator<Item = Pid> {
        self.pes.iter().filter_map(|pe| pe.process)
    }

    fn signal_all(&self, signal: i32) {
        self.living().for_each(|process| signals::send(process, signal));
    }

    /// Records and reports the first failure only, since later ones are its consequences.
    fn fail(&mut self, status: i32, cause: &str) {
        if self.status.is_none() {
            self.status = Some(status);
            self.output.say(cause);
        }
    }

    /// Schedules `next`, unless that stage or a later one is already scheduled. Returns whether it did.
    fn escalate(&mut self, next: Alarm) -> bool {
        let is_later = self.alarm.is_none_or(|(_, current)| current < next);
        if is_later {
            self.alarm = Some((Instant::now() + GRACE, next));
        }
        is_later
    }

    fn terminate(&mut self) {
        if self.escalate(Alarm::Kill) {
            self.signal_all(SIGTERM);
        }
    }

    fn check_alarm(&mut self) {
        match self.alarm.filter(|(time, _)| *time <= Instant::now()) {
            None => {}
            Some((_, Alarm::TimeOut(limit))) => {
                self.fail(TIMED_OUT, &format!("the job has outlasted its --timeout of {limit:?}; ending it"));
                self.terminate();
            }
            Some((_, Alarm::Terminate)) => self.terminate(),
            Some((_, Alarm::Kill)) => {
                self.signal_all(SIGKILL);
                self.alarm = Some((Instant::now() + GRACE, Alarm::Kill));
            }
        }
    }

    /// Ends the job if PEs wait in a PMI barrier that cannot complete, because a PE has exited.
    fn check_barrier(&mut self) {
        if self.server.has_waiters()
            && let Some(pe) = self.pes.iter().position(|pe| pe.process.is_none())
        {
            self.fail(
                1,
                &format!("PE {pe} exited while other PEs wait for it in shmem_init; every PE must call it"),
            );
            self.terminate();
        }
    }

    fn take_signals(&mut self) {
        while let Some(Received { signal, from_keyboard }) = self.signals.next() {
            match signal {
                SIGCHLD => self.reap(),
                SIGUSR1 => self.ask_for_report(),
                SIGUSR2 => self.pass_to_programs(signal),
                SIGPIPE | ORPHANED => {
                    self.interruption = self.interruption.or((signal == ORPHANED).then_some(signal));
                    self.status.get_or_insert(128 + signal);
                    self.terminate();
                }
                _ => {
                    self.interruption.get_or_insert(signal);
                    self.fail(
                        128 + signal,
                        &format!("received {}; ending the job", signals::describe(signal)),
                    );
                    // A signal to the process group arrives here twice, and is passed on once.
                    if self.escalate(Alarm::Kill) && !from_keyboard {
                        self.signal_all(signal);
                    }
                }
            }
        }
    }

    fn pass_to_programs(&self, signal: i32) {
        let programs = self.pes.iter().filter_map(|pe| pe.program().or(pe.process));
        programs.for_each(|process| signals::send(process, signal));
    }

    /// Sends SIGUSR1 to PE 0, but only if it has a handler, since the signal would otherwise kill it.
    fn ask_for_report(&self) {
        match self.pes[0].program().filter(|&process| process_status::has_handler(process, SIGUSR1)) {
            Some(process) => signals::send(process, SIGUSR1),
            None => self.output.say("no state to report: PE 0 has not started Tally yet, or has finished"),
        }
    }

    fn reap(&mut self) {
        let mut ended = Vec::new();
        while let Ok(Some((process, status))) = rustix::process::wait(WaitOptions::NOHANG) {
            if let Some(pe) = self.pes.iter().position(|pe| pe.process == Some(process)) {
                self.pes[pe].process = None;
                ended.push((pe, status));
            }
        }
        // Among PEs that ended together, one that was killed is the likelier cause.
        ended.sort_by_key(|(_, status)| !status.signaled());
        for (pe, status) in ended {
            // The PE's last request may be an abort, which decides the job's status.
            self.take_requests(pe);
            if let Some(signal) = status.terminating_signal() {
                self.fail(128 + signal, &format!("PE {pe} was killed by {}", signals::describe(signal)));
                self.terminate();
            } else if let Some(code @ 1..) = status.exit_status() {
                self.fail(code, &format!("PE {pe} exited with status {code}"));
                // Give the other PEs time to exit too, since one of them may be about to print the reason.
                self.escalate(Alarm::Terminate);
            }
        }
    }

    fn take_requests(&mut self, pe: usize) {
        while let Some(request) = self.pes[pe].connection.next_request() {
            self.answer(pe, &request);
        }
    }

    fn answer(&mut self, pe: usize, request: &str) {
        match self.server.handle(pe, request) {
            Response::Reply(reply) => self.pes[pe].connection.send(&reply),
            Response::ReplyToAll(reply) => self.pes.iter().for_each(|pe| pe.connection.send(&reply)),
            Response::Wait => {}
            Response::Abort(status) => {
                self.status.get_or_insert(status);
                self.terminate();
            }
            Response::Unknown => {
                self.fail(
                    1,
                    &format!("PE {pe} sent {request:?}, which is not a PMI-1 request that oshrun serves"),
                );
                self.terminate();
            }
        }
    }
}

impl Pe {
    /// The process that speaks PMI, which a wrapper script may have started as its child.
    fn program(&self) -> Option<Pid> {
        // Check its ancestry, because its process ID may have been reused since it exited.
        let started = self.process?;
        self.connection
            .last_sender()
            .filter(|&last_sender| process_status::descends_from(last_sender, started))
    }
}
