//! The command line of Open MPI's `mpirun`, versions 4 and 5.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsStr;

use anyhow::{Result, ensure};

use super::command::LauncherCommand;
use super::launcher::Dialect;
use crate::hosts::Assignment;
use crate::policy::{BindTo, Level, Mapping, Ranking};

/// Open MPI passes on only the variables that it is told to.
const FORWARDED_PREFIXES: [&str; 5] = ["TALLY_", "SHMEM_", "SMA_", "FI_", "OMP_"];

impl LauncherCommand<'_> {
    pub(super) fn open_mpi(&mut self) -> Result<()> {
        let options = self.options;
        match self.hosts {
            Some(hosts) if hosts.is_by_section => self.open_mpi_sequence(hosts)?,
            hosts => {
                if let Some(hosts) = hosts {
                    self.add_hosts(&hosts.totals(), "--host", "--hostfile", " slots=")?;
                }
                self.open_mpi_mapping();
                self.open_mpi_ranking();
            }
        }
        self.add_if(options.use_hwthread_cpus, &["--use-hwthread-cpus"]);
        self.open_mpi_binding();
        self.add_if(options.oversubscribe, &["--oversubscribe"]);
        self.add_if(options.nooversubscribe, &["--nooversubscribe"]);
        self.add_if(options.allow_run_as_root, &["--allow-run-as-root"]);
        self.add(options.stdin.iter().flat_map(|readers| ["--stdin".to_owned(), readers.to_string()]));
        if self.is_version_4() {
            self.add_if(options.tag_output, &["--tag-output"]);
            self.add_if(options.timestamp_output, &["--timestamp-output"]);
            self.add_if(self.reports_bindings(), &["--report-bindings"]);
        } else {
            let directives =
                [options.tag_output.then_some("tag"), options.timestamp_output.then_some("timestamp")];
            let directives = Vec::from_iter(directives.into_iter().flatten()).join(",");
            self.add_if(!directives.is_empty(), &["--output", &directives]);
            self.add_if(self.reports_bindings(), &["--display", "bind"]);
        }
        if let Some(seconds) = self.timeout_seconds() {
            self.add(["--timeout", &seconds.to_string()]);
        }
        self.open_mpi_programs()
    }

    fn is_version_4(&self) -> bool {
        self.dialect == Dialect::OpenMpi4
    }

    fn open_mpi_name(&self, level: Level) -> &'static str {
        if level == Level::Socket && !self.is_version_4() { "package" } else { level.name() }
    }

    /// A policy such as `core`, followed by its modifiers.
    fn modified(&self, policy: &str, modifiers: impl IntoIterator<Item = String>) -> String {
        let modifiers = Vec::from_iter(modifiers).join(if self.is_version_4() { "," } else { ":" });
        format!("{policy}:{modifiers}").trim_end_matches(':').to_owned()
    }

    /// Lists the host of every PE for Open MPI's sequential mapper, which cannot be combined with another mapping.
    fn open_mpi_sequence(&mut self, hosts: &Assignment) -> Result<()> {
        let maps_within_hosts = |mapping: Mapping| mapping.width.is_some() || mapping.level.groups_cores();
        ensure!(
            !self.options.map_by.is_some_and(maps_within_hosts),
            "Open MPI cannot map within hosts when sections have hosts of their own; use --bind-to, or name the hosts once"
        );
        let path = self.write_host_file(Vec::from_iter(hosts.names_by_pe()).join("\n"))?;
        self.add(["--hostfile", &path, "--map-by", "seq"]);
        Ok(())
    }

    fn open_mpi_mapping(&mut self) {
        let options = self.options;
        let mapping = match options.per_node.filter(|_| self.hosts.is_none()) {
            Some(each) => Some(Mapping {
                level: Level::Node,
                pes_each: Some(each),
                ..options.map_by.unwrap_or(Mapping::BY_CORE)
            }),
            None => options.map_by,
        };
        if let Some(Mapping { level, pes_each, width, spans, .. }) = mapping {
            let before = pes_each.map(|each| format!("ppr:{each}:")).unwrap_or_default();
            let modifiers =
                width.map(|cores| format!("PE={cores}")).into_iter().chain(spans.then(|| "span".into()));
            self.add(["--map-by", &self.modified(&(before + self.open_mpi_name(level)), modifiers)]);
        }
    }

    /// Version 4 ranks by parts, and version 5 only by slot, node, fill and span.
    fn open_mpi_ranking(&mut self) {
        let Some(ranking) = self.options.rank_by else { return };
        let mapped = self.options.map_by.map_or(Level::Core, |mapping| mapping.level);
        let policy = match (ranking, self.is_version_4()) {
            (Ranking::Slot, _) => "slot".to_owned(),
            (Ranking::InTurn(level), true) | (Ranking::InTurn(level @ Level::Node), _) => {
                level.name().to_owned()
            }
            (Ranking::Fill, true) => "core".to_owned(),
            (Ranking::Span(level), true) => format!("{}:span", level.unwrap_or(mapped).name()),
            (Ranking::Fill | Ranking::InTurn(Level::Thread | Level::Core), false) => "fill".to_owned(),
            (Ranking::Span(_) | Ranking::InTurn(_), false) => "span".to_owned(),
        };
        self.add(["--rank-by", &policy]);
    }

    fn open_mpi_binding(&mut self) {
        let is_ordered = self.bind_to().is_some_and(|bind_to| bind_to.is_ordered);
        if let Some(list) = &self.options.cpu_set {
            match (is_ordered, self.is_version_4()) {
                (true, true) => {
                    return self.add(["--cpu-list", &list.to_string(), "--bind-to", "cpu-list:ordered"]);
                }
                (true, false) => self.add(["--map-by", &format!("pe-list={list}:ordered")]),
                (false, _) => self.add(["--cpu-set", &list.to_string()]),
            }
        }
        match self.bind_to() {
            None => {}
            Some(BindTo { level: Level::Node, .. }) => self.add(["--bind-to", "none"]),
            Some(bind_to) => {
                let modifiers = bind_to.modifiers().map(String::from);
                self.add(["--bind-to", &self.modified(self.open_mpi_name(bind_to.level), modifiers)]);
            }
        }
    }

    /// Several sections run through a shell script instead of Open MPI's colon syntax. With colons, versions 4 and 5
    /// count the slots of a shared host differently, and version 5 gives the first section's variables to all.
    fn open_mpi_programs(&mut self) -> Result<()> {
        let mut forwarded = BTreeSet::from_iter(env::vars_os().map(|(name, _)| name).filter(|name| {
            FORWARDED_PREFIXES.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
                && name != "TALLY_LAUNCHER"
        }));
        if let [only] = &self.options.sections[..] {
            forwarded.retain(|name| only.assignments().all(|(assigned, _)| assigned != name));
            self.add(forwarded.iter().chain(&only.exports).flat_map(|export| [OsStr::new("-x"), export]));
            self.add(only.plain_command());
            return Ok(());
        }
        // Every section gets each variable that one of them asks for, as it would on this machine.
        let exports = self.options.sections.iter().flat_map(|section| &section.exports);
        forwarded.extend(exports.filter(|export| !export.as_encoded_bytes().contains(&b'=')).cloned());
        self.add(forwarded.iter().flat_map(|name| [OsStr::new("-x"), name]));
        self.add_section_script("PMIX_RANK")
    }
}
