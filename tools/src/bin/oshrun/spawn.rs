//! Starts the PEs of a job on this machine.

use std::env;
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command};

use anyhow::{Context, Result, anyhow, ensure};
use rustix::io::{Errno, FdFlags};
use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions};

use crate::input::{self, Readers};
use crate::options::Options;
use crate::output::{Channel, Stream};
use crate::placement::Binding;
use crate::pmi_connection::PmiConnection;
use crate::section::Section;
use crate::signals;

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
    let (mut pes, mut streams, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
    for (pe, (binding, section)) in bindings.iter().zip(options.sections_by_pe(bindings.len())).enumerate() {
        let command = command(options, section, pe, bindings.len());
        let (started, stdin, outputs) =
            start(command, binding.as_ref(), open_files, options.merge_stderr_to_stdout).map_err(
                |error| {
                    anyhow!("cannot start {:?} as PE {pe}: {error}{}", section.command[0], remedy(&error))
                },
            )?;
        let tag = if options.tag_output { format!("[{pe}] ") } else { String::new() };
        for (source, channel) in outputs.into_iter().zip([Channel::Stdout, Channel::Stderr]) {
            streams.push(Stream::new(source, channel, tag.clone(), options.timestamp_output));
        }
        inputs.extend(stdin);
        pes.push(started);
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
    command.args(&section.command[1..]).stdin(options.stdin.unwrap_or(Readers::DEFAULT).stdin_of(pe));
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

/// Starts one PE. Also returns the pipe to its standard input, if there is one, and the descriptors from which to read
/// its standard output and error. If those are merged, there is only one.
fn start(
    mut command: Command,
    binding: Option<&Binding>,
    open_files: Rlimit,
    merges_errors: bool,
) -> io::Result<(Started, Option<ChildStdin>, Vec<OwnedFd>)> {
    let (connection, far_connection) = PmiConnection::pair()?;
    let (stdout, far_stdout) = terminal().or_else(|_| pipe())?;
    let mut outputs = vec![stdout];
    let far_stderr = if merges_errors {
        far_stdout.try_clone()?
    } else {
        let (near, far) = pipe()?;
        outputs.push(near);
        far
    };
    let pmi_fd = far_connection.as_raw_fd();
    command.env("PMI_FD", pmi_fd.to_string()).stdout(far_stdout).stderr(far_stderr);
    let launcher = process::getpid();
    let binding = binding.cloned();
    let prepare = move || {
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        if process::getppid() != Some(launcher) {
            return Err(Errno::SRCH.into());
        }
        // SAFETY: `far_connection` stays open until the PE has started.
        rustix::io::fcntl_setfd(unsafe { BorrowedFd::borrow_raw(pmi_fd) }, FdFlags::empty())?;
        process::setrlimit(Resource::Nofile, open_files)?;
        if let Some(binding) = &binding {
            binding.apply();
        }
        signals::unblock_all();
        Ok(())
    };
    // SAFETY: the launcher has one thread at this point, so the child may do anything before exec.
    let mut child = unsafe { command.pre_exec(prepare) }.spawn()?;
    Ok((Started { process: Pid::from_child(&child), connection }, child.stdin.take(), outputs))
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
