//! An OpenSHMEM library: how to build with it, and how to start it fairly in each layout.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::sections::{Layout, Links};
use crate::{far_apart, process};

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Tally,
    OpenMpi4,
    OpenMpi5,
    /// Nothing is known of how to keep it off shared memory.
    Other,
}

pub struct Library {
    pub name: String,
    oshcc: PathBuf,
    oshrun: PathBuf,
    family: Family,
    /// The user has set it up to use TCP even within a machine.
    is_on_tcp: bool,
}

impl Library {
    /// `text` is `[NAME=]PREFIX` or `[NAME=]OSHCC,OSHRUN`.
    pub fn find(text: &str, is_on_tcp: bool) -> Result<Self> {
        let (name, place) = text.split_once('=').map_or((None, text), |(name, place)| (Some(name), place));
        match place.split_once(',') {
            Some((oshcc, oshrun)) => Self::new(name, oshcc.into(), oshrun.into(), is_on_tcp),
            None => Self::under(name, Path::new(place), is_on_tcp),
        }
    }

    pub fn under(name: Option<&str>, prefix: &Path, is_on_tcp: bool) -> Result<Self> {
        Self::new(name, prefix.join("bin/oshcc"), prefix.join("bin/oshrun"), is_on_tcp)
    }

    fn new(name: Option<&str>, oshcc: PathBuf, oshrun: PathBuf, is_on_tcp: bool) -> Result<Self> {
        let banner = process::run(Command::new(&oshrun).arg("--version"), Duration::from_secs(60))?.stdout;
        let banner = banner.lines().next().unwrap_or("");
        let version = banner.rsplit(' ').next().unwrap_or("");
        let (family, own_name) = if banner.contains("(Tally") {
            (Family::Tally, format!("Tally {version}"))
        } else if banner.contains("(OpenRTE)") || banner.contains("(Open MPI)") {
            let is_old = version.starts_with(['3', '4']);
            (if is_old { Family::OpenMpi4 } else { Family::OpenMpi5 }, format!("Open MPI {version}"))
        } else {
            (Family::Other, oshcc.display().to_string())
        };
        Ok(Self { name: name.map_or(own_name, str::to_owned), oshcc, oshrun, family, is_on_tcp })
    }

    pub fn is_tally(&self) -> bool {
        self.family == Family::Tally
    }

    pub fn is_open_mpi(&self) -> bool {
        matches!(self.family, Family::OpenMpi4 | Family::OpenMpi5)
    }

    pub fn runs_in(&self, layout: Layout) -> bool {
        match layout {
            Layout::Tcp(_) => self.is_on_tcp || self.family != Family::Other,
            Layout::Node(_) | Layout::Oversubscribed(_) => !self.is_on_tcp,
            Layout::FarApart(_) => self.family != Family::Other,
        }
    }

    pub fn compiler(&self) -> Command {
        let mut command = Command::new(&self.oshcc);
        // conda-forge's wrapper would look for conda's own compiler.
        command.env("OSHMEM_CC", std::env::var_os("OSHMEM_CC").unwrap_or("cc".into()));
        command
    }

    /// Open MPI's `mpicc`, which is beside its `oshcc`. On Debian, that name alone may be another MPI's.
    pub fn mpi_compiler(&self) -> Command {
        let debian = self.oshcc.with_file_name("mpicc.openmpi");
        let mut command =
            Command::new(if debian.exists() { debian } else { self.oshcc.with_file_name("mpicc") });
        command.env("OMPI_CC", std::env::var_os("OMPI_CC").unwrap_or("cc".into()));
        command
    }

    /// The launcher's command, up to the program.
    pub fn launcher(&self, layout: Layout) -> Command {
        let mut command = match layout {
            Layout::Node(pes) | Layout::Tcp(pes) | Layout::Oversubscribed(pes) => {
                self.on_loopback(layout, pes)
            }
            Layout::FarApart(links) => self.far_apart(links),
        };
        command.env_remove("SLURM_JOB_ID");
        if self.is_open_mpi() {
            let is_tcp = matches!(layout, Layout::Tcp(_) | Layout::FarApart(_));
            command.arg("--allow-run-as-root");
            command.env("UCX_TLS", if is_tcp { "tcp,self" } else { "posix,sysv,self" });
            // Otherwise its collectives would go through shared memory.
            command.envs(is_tcp.then_some(("OMPI_MCA_btl", "self,tcp")));
        }
        // With its memory patcher, it crashes at exit.
        command.envs((self.family == Family::OpenMpi4).then_some(("OMPI_MCA_memory", "^patcher")));
        command
    }

    fn on_loopback(&self, layout: Layout, pes: usize) -> Command {
        let mut command = Command::new(&self.oshrun);
        command.args(["-np", &pes.to_string()]);
        for name in [
            "UCX_NET_DEVICES",
            "FI_TCP_IFACE",
            "FI_NET_IFACE",
            "FI_SOCKETS_IFACE",
            "OMPI_MCA_btl_tcp_if_include",
        ] {
            command.env(name, "lo");
        }
        if self.is_tally() && matches!(layout, Layout::Tcp(_)) {
            command.args(["--virtual-nodes", "2"]);
        }
        if self.is_open_mpi() && matches!(layout, Layout::Oversubscribed(_)) {
            // On a larger machine Open MPI cannot tell that the job is oversubscribed.
            command.args(["--oversubscribe", "--bind-to", "none"]).env("OMPI_MCA_mpi_yield_when_idle", "1");
        }
        command.envs((self.family == Family::OpenMpi4).then_some(("OMPI_MCA_oob_tcp_if_include", "lo")));
        command
    }

    fn far_apart(&self, links: Links) -> Command {
        let mut command = links.command(&self.oshrun);
        command.args(["-np", "2"]).env_remove("FI_TCP_IFACE").env_remove("FI_NET_IFACE");
        if self.is_tally() {
            command.arg("on-own-node").env("TALLY_DEVICES", links.devices());
            return command;
        }
        // Each node would bind its PE to the same first core.
        command.args(["--bind-to", "none", "--host", far_apart::HOSTS]);
        command.args(match self.family {
            Family::OpenMpi4 => ["--mca", "plm_rsh_agent", "remote-shell"],
            _ => ["--prtemca", "plm_ssh_agent", "remote-shell"],
        });
        command.env("UCX_NET_DEVICES", links.devices()).env("OMPI_MCA_btl_tcp_if_include", "link1");
        for name in ["UCX_MAX_RMA_RAILS", "UCX_MAX_RNDV_RAILS", "UCX_MAX_EAGER_RAILS"] {
            command.env(name, links.count.to_string());
        }
        command
    }
}

/// Builds `benches/SOURCE.c` as `program`.
pub fn compile(mut compiler: Command, source: &str, program: &Path) -> Result<()> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("{source}.c"));
    // The active-set collectives are deprecated, but they are the ones that every library has.
    compiler.args([
        "-O2",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-Wno-deprecated-declarations",
        "-Wno-cpp",
        "-pthread",
        "-o",
    ]);
    let finished = process::run(compiler.arg(program).arg(&source), Duration::from_secs(300))
        .with_context(|| format!("cannot build {source:?}"))?;
    ensure!(finished.failure.is_none(), "{compiler:?} failed: {}", finished.failure.unwrap_or_default());
    Ok(())
}
