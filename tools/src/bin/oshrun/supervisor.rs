//! Looks after a running job: serves PMI, passes signals on, and ends every PE when one fails.

use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use libc::{SIGCHLD, SIGKILL, SIGPIPE, SIGTERM, SIGUSR1, SIGUSR2};
use rustix::buffer::spare_capacity;
use rustix::event::{Timespec, epoll};
use rustix::io::Errno;
use rustix::net::RecvFlags;
use rustix::process::{Pid, WaitOptions, WaitStatus};

use crate::options::Options;
use crate::output::Output;
use crate::placement::Binding;
use crate::pmi::{self, Phase, Response};
use crate::signals::{self, ORPHANED, Received, Signals};
use crate::{family, spawn};

/// How long PEs get to end by themselves, and then to obey SIGTERM.
const GRACE: Duration = Duration::from_millis(1500);
/// As timeout(1) has it.
const TIMED_OUT: i32 = 124;
const SIGNALS: u64 = u64::MAX;

struct Pe {
    /// Gone once the process has been reaped.
    process: Option<Pid>,
    link: Option<UnixStream>,
    unfinished_request: Vec<u8>,
}

/// What happens when time runs out.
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
}

/// Runs one PE for each binding, and returns the job's exit status.
pub fn run(options: &Options, bindings: &[Option<Binding>]) -> Result<i32> {
    let signals = Signals::catch().context("cannot catch signals")?;
    let family = family::Family::found(&signals).context("cannot start a process")?;
    let (started, streams) = spawn::start_all(options, bindings)?;
    let pes = started.into_iter().map(|spawn::Started { process, link }| Pe {
        process: Some(process),
        link: Some(link),
        unfinished_request: Vec::new(),
    });
    let mut supervisor = Supervisor {
        pes: pes.collect(),
        server: pmi::Server::new(bindings.len()),
        signals,
        output: Output::start(streams).context("cannot forward the output")?,
        status: None,
        alarm: options
            .time_limit()
            .and_then(|limit| Some((Instant::now().checked_add(limit)?, Alarm::TimeOut(limit)))),
    };
    supervisor.serve().context("cannot watch the PEs")?;
    drop(family);
    supervisor.signals.release();
    match supervisor.output.finish() {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(supervisor.status.unwrap_or(128 + SIGPIPE)),
        result => result.map(|()| supervisor.status.unwrap_or(0)).context("cannot write the job's output"),
    }
}

impl Supervisor {
    fn serve(&mut self) -> io::Result<()> {
        let poller: OwnedFd = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        epoll::add(&poller, &self.signals, epoll::EventData::new_u64(SIGNALS), epoll::EventFlags::IN)?;
        for (pe, link) in self.pes.iter().flat_map(|pe| &pe.link).enumerate() {
            epoll::add(&poller, link, epoll::EventData::new_u64(pe as u64), epoll::EventFlags::IN)?;
        }
        let mut events: Vec<epoll::Event> = Vec::with_capacity(self.pes.len() + 1);
        while self.living().next().is_some() {
            let patience: Option<Timespec> = self
                .alarm
                .and_then(|(time, _)| time.saturating_duration_since(Instant::now()).try_into().ok());
            match epoll::wait(&poller, spare_capacity(&mut events), patience.as_ref()) {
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

    /// Only the first cause is reported: the rest are its consequences.
    fn fail(&mut self, status: i32, cause: &str) {
        if self.status.is_none() {
            self.status = Some(status);
            self.output.say(cause);
        }
    }

    /// Moves on to a later stage of ending the job; returns whether it is one.
    fn escalate(&mut self, next: Alarm) -> bool {
        let is_later: bool = self.alarm.is_none_or(|(_, current)| current < next);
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

    /// A barrier can never complete without a PE that has exited.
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
                SIGUSR2 => self.signal_all(signal),
                SIGPIPE | ORPHANED => {
                    self.status.get_or_insert(128 + signal);
                    self.terminate();
                }
                _ => {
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

    /// SIGUSR1 would end a process that has no handler for it.
    fn ask_for_report(&self) {
        let pe_0: Option<Pid> = self.pes[0].process.filter(|_| self.server.phase(0) != Phase::Silent);
        match pe_0.filter(|&process| signals::has_handler(process, SIGUSR1)) {
            Some(process) => signals::send(process, SIGUSR1),
            None => self.output.say("no state to report: PE 0 has not started Tally yet, or has finished"),
        }
    }

    fn reap(&mut self) {
        let mut ended: Vec<(usize, WaitStatus)> = Vec::new();
        while let Ok(Some((process, status))) = rustix::process::wait(WaitOptions::NOHANG) {
            if let Some(pe) = self.pes.iter().position(|pe| pe.process == Some(process)) {
                self.pes[pe].process = None;
                ended.push((pe, status));
            }
        }
        // Among PEs that ended together, one that was killed is the likelier cause.
        ended.sort_by_key(|(_, status)| !status.signaled());
        for (pe, status) in ended {
            // Its last words may be an abort, which decides the status.
            self.take_requests(pe);
            if let Some(signal) = status.terminating_signal() {
                self.fail(128 + signal, &format!("PE {pe} was killed by {}", signals::describe(signal)));
                self.terminate();
            } else if let Some(code @ 1..) = status.exit_status() {
                self.fail(code, &format!("PE {pe} exited with status {code}"));
                // The others may be about to say why, and to exit too.
                self.escalate(Alarm::Terminate);
            }
        }
    }

    fn take_requests(&mut self, pe: usize) {
        let mut buffer = [0; 4096];
        let state: &mut Pe = &mut self.pes[pe];
        while let Some(link) = &state.link {
            match rustix::net::recv(link, &mut buffer, RecvFlags::DONTWAIT) {
                Ok((bytes @ 1.., _)) => state.unfinished_request.extend_from_slice(&buffer[..bytes]),
                Err(Errno::AGAIN | Errno::INTR) => break,
                _ => state.link = None,
            }
        }
        while let Some(end) = self.pes[pe].unfinished_request.iter().position(|&byte| byte == b'\n') {
            let request: Vec<u8> = self.pes[pe].unfinished_request.drain(..=end).collect();
            self.answer(pe, String::from_utf8_lossy(&request).trim_end());
        }
    }

    fn answer(&mut self, pe: usize, request: &str) {
        match self.server.handle(pe, request) {
            Response::Reply(reply) => self.pes[pe].send(&reply),
            Response::ReplyToAll(reply) => self.pes.iter().for_each(|pe| pe.send(&reply)),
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
    /// A PE that no longer listens is dealt with when it is reaped.
    fn send(&self, reply: &str) {
        if let Some(link) = &self.link {
            let _ = rustix::net::send(link, reply.as_bytes(), rustix::net::SendFlags::NOSIGNAL);
        }
    }
}
