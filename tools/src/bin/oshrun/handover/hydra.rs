//! The command line of MPICH's Hydra.

use std::ffi::OsStr;

use anyhow::{Result, ensure};

use super::command::LauncherCommand;
use crate::input::Readers;
use crate::policy::{Level, Mapping};

impl LauncherCommand<'_> {
    pub(super) fn hydra(&mut self) -> Result<()> {
        let options = self.options;
        self.refuse_what_needs_open_mpi()?;
        self.refuse(
            options.stdin.is_some_and(|readers| readers != Readers::DEFAULT),
            "--stdin for any PE but 0",
        )?;
        match (self.hosts, options.pes_per_node()) {
            (Some(hosts), _) => self.add_hosts(&hosts.runs(), "-hosts", "-f", ":")?,
            (None, Some(each)) => self.add(["-ppn", &each.to_string()]),
            (None, None) => self.add_if(options.ranks_by_node(), &["-ppn", "1"]),
        }
        self.hydra_binding()?;
        let prefixes = [(options.timestamp_output, "[%t] "), (options.tag_output, "[%r] ")];
        let pattern = String::from_iter(prefixes.map(|(is_wanted, text)| if is_wanted { text } else { "" }));
        self.add_if(!pattern.is_empty(), &["-prepend-pattern", &pattern]);
        self.variables.extend(self.reports_bindings().then(|| "HYDRA_TOPO_DEBUG=1".into()));
        self.variables
            .extend(self.timeout_seconds().map(|seconds| format!("MPIEXEC_TIMEOUT={seconds}").into()));
        self.hydra_programs();
        Ok(())
    }

    fn hydra_programs(&mut self) {
        if let [only] = &self.options.sections[..] {
            self.add(only.assignments().flat_map(|(name, value)| [OsStr::new("-genv"), name, value]));
            return self.add(only.plain_command());
        }
        for (index, section) in self.options.sections.iter().enumerate() {
            self.add_if(index > 0, &[":"]);
            self.add(["-n", &section.pes.unwrap_or(1).to_string()]);
            self.add(section.wdir.iter().flat_map(|directory| [OsStr::new("-wdir"), directory.as_os_str()]));
            self.add(section.command_with_variables());
        }
    }

    fn hydra_binding(&mut self) -> Result<()> {
        let options = self.options;
        let Mapping { level, pes_each, width, .. } = options.map_by.unwrap_or(Mapping::BY_CORE);
        // With named hosts, `--npersocket` has fixed each host's number of PEs, so round-robin over sockets is enough.
        let has_counted_sockets = options.per_socket.is_some() && self.hosts.is_some();
        ensure!(
            pes_each.is_none_or(|each| each == 1) || level == Level::Node || has_counted_sockets,
            "Hydra cannot map by ppr:N:{}; use -N, or set TALLY_LAUNCHER to Open MPI's mpirun",
            level.name()
        );
        let unit = if options.use_hwthread_cpus { Level::Thread } else { Level::Core };
        let mapped =
            options.map_by.map(|_| if matches!(level, Level::Node | Level::Core) { unit } else { level });
        match (self.bind_to().map(|bind_to| bind_to.level).or(mapped), width) {
            (None, _) => {}
            (Some(Level::Node), _) => self.add(["-bind-to", "none"]),
            (Some(Level::Thread), Some(width)) => self.add(["-bind-to", &format!("hwthread:{width}")]),
            (Some(_), Some(width)) => self.add(["-bind-to", &format!("{}:{width}", unit.name())]),
            (Some(bound_level), None) => self.add(["-bind-to", bound_level.name()]),
        }
        if let Some(order) = self.order().filter(|order| order.groups_cores()) {
            self.add(["-map-by", order.name()]);
        }
        Ok(())
    }
}
