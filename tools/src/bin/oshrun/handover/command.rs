//! A launcher's command line while it is being built, and the steps that all launchers share.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;

use anyhow::{Context, Result, ensure};
use rustix::fs::{MemfdFlags, memfd_create};
use tally_tools::shell_line;

use super::launcher::Dialect;
use crate::hosts::Assignment;
use crate::options::Options;
use crate::policy::{BindTo, Level, Ranking};

/// A longer list of hosts is passed in a file. Linux refuses an argument of 128 KiB, and launchers embed their
/// arguments in longer ones.
pub const LONGEST_HOST_LIST: usize = 32 << 10;

/// A file that the launcher inherits. It is anonymous, because after the exec nobody could delete it.
pub struct HostFile {
    pub file: File,
    pub text: String,
}

/// The command that starts the launcher. Each launcher's module adds the methods that translate options for it.
pub struct LauncherCommand<'a> {
    pub options: &'a Options,
    pub hosts: Option<&'a Assignment>,
    pub dialect: Dialect,
    /// `NAME=VALUE`, for the launcher itself.
    pub variables: Vec<OsString>,
    pub words: Vec<OsString>,
    pub host_file: Option<HostFile>,
}

impl LauncherCommand<'_> {
    pub fn add(&mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) {
        self.words.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
    }

    pub fn add_if(&mut self, wanted: bool, words: &[&str]) {
        self.add(words.iter().filter(|_| wanted));
    }

    /// Names the hosts after `list_option`, or if they are too many, in a file of `NAME{separator}COUNT`.
    pub fn add_hosts(
        &mut self,
        hosts: &[(&str, usize)],
        list_option: &str,
        file_option: &str,
        separator: &str,
    ) -> Result<()> {
        let items = |separator: &str| {
            Vec::from_iter(hosts.iter().map(|(name, pes)| format!("{name}{separator}{pes}")))
        };
        let list = items(":").join(",");
        if list.len() <= LONGEST_HOST_LIST {
            self.add([list_option, &list]);
        } else {
            let path = self.write_host_file(items(separator).join("\n"))?;
            self.add([file_option, &path]);
        }
        Ok(())
    }

    /// Returns the path under which the launcher finds the file.
    pub fn write_host_file(&mut self, lines: String) -> Result<String> {
        const FAILURE: &str = "cannot write the list of hosts for the launcher";
        let text = lines + "\n";
        let mut file = File::from(memfd_create("hosts", MemfdFlags::empty()).context(FAILURE)?);
        file.write_all(text.as_bytes()).context(FAILURE)?;
        let path = format!("/proc/self/fd/{}", file.as_raw_fd());
        self.host_file = Some(HostFile { file, text });
        Ok(path)
    }

    /// Adds a shell script that runs the right section for each PE. The variable `rank` holds the PE's number.
    pub fn add_section_script(&mut self, rank: &str) -> Result<()> {
        let (mut script, mut end) = (Vec::new(), 0);
        for section in &self.options.sections {
            end += section.pes.unwrap_or(1);
            write!(script, "{} [ ${rank} -lt {end} ]; then ", if script.is_empty() { "if" } else { "elif" })?;
            let command = shell_line(section.command_with_variables());
            script.extend([&section.change_of_directory()[..], b"exec ", &command, b"; "].concat());
        }
        script.extend(b"else exit 1; fi");
        self.add(["/bin/sh".into(), "-c".into(), OsString::from_vec(script)]);
        Ok(())
    }

    pub fn timeout_seconds(&self) -> Option<u64> {
        self.options.time_limit().map(|limit| limit.as_secs_f64().ceil() as u64)
    }

    pub fn reports_bindings(&self) -> bool {
        self.options.report_bindings || self.options.display_map
    }

    /// Whether PEs have OpenMP threads, and no option says how many cores they get.
    pub fn has_unplaced_threads(&self) -> bool {
        let options = self.options;
        options.sections.iter().any(|section| section.openmp_threads() > 1)
            && options.bind_to.is_none()
            && options.map_by.is_none_or(|mapping| mapping.width.is_none() && !mapping.level.groups_cores())
    }

    /// The binding to ask for. The sizes of other hosts are unknown here, and a launcher refuses a width that
    /// does not fit, so PEs with threads stay unbound.
    pub fn bind_to(&self) -> Option<BindTo> {
        self.options.bind_to.or(self.has_unplaced_threads().then_some(BindTo::NONE))
    }

    /// The kind of part over which PEs go round-robin within a host. Slurm and Hydra number the PEs as they map them.
    pub fn order(&self) -> Option<Level> {
        match self.options.rank_by {
            Some(Ranking::Fill) => Some(Level::Core),
            Some(Ranking::InTurn(level)) if level != Level::Node => Some(level),
            _ => self.options.map_by.map(|mapping| mapping.level),
        }
    }

    /// Fails if an option was given that this launcher does not support.
    pub fn refuse(&self, is_given: bool, option: &str) -> Result<()> {
        ensure!(
            !is_given,
            "{:?} cannot do {option}; leave it out, or set TALLY_LAUNCHER to Open MPI's mpirun",
            self.dialect
        );
        Ok(())
    }

    pub fn refuse_what_needs_open_mpi(&self) -> Result<()> {
        self.refuse(self.options.cpu_set.is_some(), "--cpu-set")?;
        self.refuse(matches!(self.options.rank_by, Some(Ranking::Span(_))), "--rank-by span")
    }
}
