//! Starts the PEs of a job on this machine.

use std::convert::Infallible;
use std::env;
use std::io::{self, ErrorKind, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use rustix::io::FdFlags;
use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions};

use crate::input::{self, Readers};
use crate::options::Options;
use crate::output::{Channel, Stream};
use crate::placement::Binding;
use crate::pmi_connection::PmiConnection;
use crate::section::Section;
use crate::{descendants, signals};

/// A started PE and its PMI connection.
pub struct Started {
    pub process: Pid,
    pub connection: PmiConnection,
}

/// Starts one PE for each binding.
pub fn start_all(options: &Options, bindings: &[Option<Binding>]) -> Result<(Vec<Started>, Vec<Stream>)> {
    // The launcher holds three descriptors for each PE, and a fourth under `--stdin all`. It raises its own limit, and
    // restores the user's limit in each PE.
    let open_files = process::getrlimit(Resource::Nofile);
    let needed = (3 + u64::from(options.stdin == Some(Readers::All))) * bindings.len() as u64 + 16;
    ensure!(
        open_files.maximum.is_none_or(|limit| needed <= limit),
        "{} PEs need {needed} open files; start fewer or raise `ulimit -Hn`",
        bindings.len()
    );
    let _ = process::setrlimit(Resource::Nofile, Rlimit { current: open_files.maximum, ..open_files });
    let sections = Vec::from_iter(options.sections_by_pe(bindings.len()));
    let explain = |pe: usize, error: io::Error| {
        anyhow!("cannot start {:?} as PE {pe}: {error}{}", sections[pe].command[0], remedy(&error))
    };
    let (mut failures, failure_pipe) = io::pipe().context("cannot make a pipe")?;
    let launch = Launch { options, n_pes: bindings.len(), open_files, failure_pipe };
    let (mut pes, mut streams, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
    for (pe, (binding, section)) in bindings.iter().zip(&sections).enumerate() {
        let (started, stdin, outputs) =
            launch.start(pe, section, binding.as_ref()).map_err(|error| explain(pe, error))?;
        let tag = if options.tag_output { format!("[{pe}] ") } else { String::new() };
        for (source, channel) in outputs.into_iter().zip([Channel::Stdout, Channel::Stderr]) {
            streams.push(Stream::new(source, channel, tag.clone(), options.timestamp_output));
        }
        inputs.extend(stdin);
        pes.push(started);
    }
    // The pipe ends once every PE has either begun its program or reported that it cannot.
    drop(launch);
    let mut reports = Vec::new();
    failures.read_to_end(&mut reports).context("cannot learn whether the PEs have started")?;
    let reports = reports.chunks_exact(size_of::<Failure>()).map(bytemuck::pod_read_unaligned::<Failure>);
    if let Some([pe, code]) = reports.min() {
        return Err(explain(pe as usize, io::Error::from_raw_os_error(code)));
    }
    input::copy_to_all(inputs).context("cannot copy standard input to the PEs")?;
    Ok((pes, streams))
}

fn remedy(error: &io::Error) -> &'static str {
    match error.kind() {
        ErrorKind::NotFound => "; give the path of the program",
        ErrorKind::PermissionDenied => "; check that it is an executable file",
        ErrorKind::WouldBlock => "; start fewer PEs or raise `ulimit -u`",
        _ => "",
    }
}

fn command(options: &Options, section: &Section, pe: usize, n_pes: usize) -> Command {
    let mut command = Command::new(section.program());
    command.args(&section.command[1..]);
    if let Some(directory) = &section.wdir {
        command.current_dir(directory);
    }
    if let Some(nodes) = options.virtual_nodes {
        command.env("TALLY_VIRTUAL_NODE", (pe * nodes / n_pes).to_string());
        for (name, value) in [("TALLY_FABRIC", "tcp"), ("FI_TCP_IFACE", "lo"), ("FI_NET_IFACE", "lo")] {
            if env::var_os(name).is_none_or(|chosen| chosen.is_empty()) {
                command.env(name, value);
            }
        }
    }
    command.envs(section.assignments());
    // Remove the variables of an enclosing launcher, which describe another job.
    for (name, _) in env::vars_os() {
        if ["PMI_", "PMIX_"].iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
            command.env_remove(name);
        }
    }
    // With this variable, a PE would join the job of a torchrun that oshrun itself runs under.
    command.env_remove("TORCHELASTIC_RUN_ID");
    command.env("PMI_RANK", pe.to_string()).env("PMI_SIZE", n_pes.to_string());
    command
}

/// A PE that could not begin its program, and the number of the error.
type Failure = [i32; 2];

/// What the starts of all PEs have in common.
struct Launch<'a> {
    options: &'a Options,
    n_pes: usize,
    /// The user's limit.
    open_files: Rlimit,
    /// Takes each [`Failure`].
    failure_pipe: PipeWriter,
}

impl Launch<'_> {
    /// Starts one PE. Also returns the pipe to its standard input, if there is one, and the descriptors from which to
    /// read its standard output and error. If those are merged, there is only one.
    ///
    /// `Command::spawn` would wait until the program is loaded, and so load a node's PEs one after another.
    fn start(
        &self,
        pe: usize,
        section: &Section,
        binding: Option<&Binding>,
    ) -> io::Result<(Started, Option<PipeWriter>, Vec<OwnedFd>)> {
        let (connection, far_connection) = PmiConnection::pair()?;
        let (stdin, far_stdin) = self.options.stdin.unwrap_or(Readers::DEFAULT).stdin_of(pe)?;
        let (stdout, far_stdout) = terminal().or_else(|_| pipe())?;
        let mut outputs = vec![stdout];
        let far_stderr = if self.options.merge_stderr_to_stdout {
            far_stdout.try_clone()?
        } else {
            let (near, far) = pipe()?;
            outputs.push(near);
            far
        };
        // SAFETY: the launcher has one thread until the PEs have started.
        let Some(process) = (unsafe { descendants::fork(Signal::KILL) })? else {
            let mut command = command(self.options, section, pe, self.n_pes);
            command.stdin(far_stdin).stdout(far_stdout).stderr(far_stderr);
            let Err(error) = self.become_pe(command, far_connection.as_fd(), binding);
            let failure: Failure = [pe as i32, error.raw_os_error().unwrap_or(libc::EINVAL)];
            // This fails only if the launcher has gone.
            let _ = (&self.failure_pipe).write_all(bytemuck::bytes_of(&failure));
            std::process::exit(1)
        };
        Ok((Started { process, connection }, stdin, outputs))
    }

    fn become_pe(
        &self,
        mut command: Command,
        connection: BorrowedFd<'_>,
        binding: Option<&Binding>,
    ) -> io::Result<Infallible> {
        rustix::io::fcntl_setfd(connection, FdFlags::empty())?;
        binding.into_iter().for_each(Binding::apply);
        let open_files = self.open_files;
        // The user's limit comes last, since it may leave no room for opening /dev/null.
        let finish = move || {
            signals::unblock_all();
            Ok(process::setrlimit(Resource::Nofile, open_files)?)
        };
        command.env("PMI_FD", connection.as_raw_fd().to_string());
        // SAFETY: `exec` does not fork, so the closure may do anything.
        Err(unsafe { command.pre_exec(finish) }.exec())
    }
}

fn pipe() -> rustix::io::Result<(OwnedFd, OwnedFd)> {
    rustix::pipe::pipe_with(rustix::pipe::PipeFlags::CLOEXEC)
}

/// Opens a pseudo-terminal for a PE's output. C's stdio flushes each line to a terminal, so no line is lost if the PE
/// is killed later.
fn terminal() -> rustix::io::Result<(OwnedFd, OwnedFd)> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let near = pty::openpt(flags)?;
    pty::unlockpt(&near)?;
    let far = pty::ioctl_tiocgptpeer(&near, flags)?;
    let mut modes = termios::tcgetattr(&far)?;
    modes.make_raw();
    termios::tcsetattr(&far, OptionalActions::Now, &modes)?;
    Ok((near, far))
}
