//! Starts the PEs of a job on this machine.

use std::env;
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Result, anyhow, ensure};
use rustix::io::{Errno, FdFlags};
use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions};

use crate::link::Link;
use crate::options::Options;
use crate::output::{Channel, Stream};
use crate::placement::Binding;
use crate::signals;

/// A started PE and its PMI connection.
pub struct Started {
    pub process: Pid,
    pub link: Link,
}

/// Starts one PE for each binding.
pub fn start_all(options: &Options, bindings: &[Option<Binding>]) -> Result<(Vec<Started>, Vec<Stream>)> {
    // The launcher holds three descriptors for each PE; the PEs get the user's limit back.
    let open_files: Rlimit = process::getrlimit(Resource::Nofile);
    let needed: u64 = 3 * bindings.len() as u64 + 16;
    ensure!(
        open_files.maximum.is_none_or(|limit| needed <= limit),
        "{} PEs need {needed} open files; start fewer or raise `ulimit -Hn`",
        bindings.len()
    );
    let _ = process::setrlimit(Resource::Nofile, Rlimit { current: open_files.maximum, ..open_files });
    let (mut pes, mut streams) = (Vec::new(), Vec::new());
    for (pe, binding) in bindings.iter().enumerate() {
        let (started, stdout, stderr) =
            start(command(options, pe, bindings.len()), binding.as_ref(), open_files).map_err(|error| {
                anyhow!("cannot start {:?} as PE {pe}: {error}{}", options.command[0], remedy(&error))
            })?;
        let tag: String = if options.tag_output { format!("[{pe}] ") } else { String::new() };
        streams.push(Stream::new(stdout, Channel::Stdout, tag.clone()));
        streams.push(Stream::new(stderr, Channel::Stderr, tag));
        pes.push(started);
    }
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

fn command(options: &Options, pe: usize, n_pes: usize) -> Command {
    let mut command = Command::new(options.program());
    command.args(&options.command[1..]);
    if pe > 0 {
        command.stdin(Stdio::null());
    }
    if let Some(nodes) = options.virtual_nodes {
        command.env("TALLY_VIRTUAL_NODE", (pe * nodes / n_pes).to_string());
        for (name, value) in [("TALLY_FABRIC", "tcp"), ("FI_TCP_IFACE", "lo"), ("FI_NET_IFACE", "lo")] {
            if env::var_os(name).is_none_or(|chosen| chosen.is_empty()) {
                command.env(name, value);
            }
        }
    }
    command.envs(options.assignments());
    // What an enclosing launcher left in the environment describes another job.
    for (name, _) in env::vars_os() {
        if ["PMI_", "PMIX_"].iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
            command.env_remove(name);
        }
    }
    command.env("PMI_RANK", pe.to_string()).env("PMI_SIZE", n_pes.to_string());
    command
}

fn start(
    mut command: Command,
    binding: Option<&Binding>,
    open_files: Rlimit,
) -> io::Result<(Started, OwnedFd, OwnedFd)> {
    let (link, far_link) = Link::pair()?;
    let (stdout, far_stdout) = terminal().or_else(|_| pipe())?;
    let (stderr, far_stderr) = pipe()?;
    let pmi_fd: RawFd = far_link.as_raw_fd();
    command.env("PMI_FD", pmi_fd.to_string()).stdout(far_stdout).stderr(far_stderr);
    let launcher: Pid = process::getpid();
    let binding: Option<Binding> = binding.cloned();
    let prepare = move || {
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        if process::getppid() != Some(launcher) {
            return Err(Errno::SRCH.into());
        }
        // SAFETY: `far_link` stays open until the PE has started.
        rustix::io::fcntl_setfd(unsafe { BorrowedFd::borrow_raw(pmi_fd) }, FdFlags::empty())?;
        process::setrlimit(Resource::Nofile, open_files)?;
        if let Some(binding) = &binding {
            binding.apply();
        }
        signals::unblock_all();
        Ok(())
    };
    // SAFETY: the launcher has one thread at this point, so the child may do anything before exec.
    let process = Pid::from_child(&unsafe { command.pre_exec(prepare) }.spawn()?);
    Ok((Started { process, link }, stdout, stderr))
}

fn pipe() -> rustix::io::Result<(OwnedFd, OwnedFd)> {
    rustix::pipe::pipe_with(rustix::pipe::PipeFlags::CLOEXEC)
}

/// On a terminal C flushes each line, so a PE that is later killed loses none.
fn terminal() -> rustix::io::Result<(OwnedFd, OwnedFd)> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let near: OwnedFd = pty::openpt(flags)?;
    pty::unlockpt(&near)?;
    let far: OwnedFd = pty::ioctl_tiocgptpeer(&near, flags)?;
    let mut modes = termios::tcgetattr(&far)?;
    modes.make_raw();
    termios::tcsetattr(&far, OptionalActions::Now, &modes)?;
    Ok((near, far))
}
