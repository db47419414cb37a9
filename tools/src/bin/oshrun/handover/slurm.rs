//! The command line of Slurm's `srun`.

use anyhow::Result;

use super::command::{LONGEST_HOST_LIST, LauncherCommand};
use super::launcher::is_set;
use crate::policy::{Level, Mapping};

impl LauncherCommand<'_> {
    pub(super) fn slurm(&mut self) -> Result<()> {
        let options = self.options;
        self.refuse_what_needs_open_mpi()?;
        self.refuse(options.timestamp_output, "--timestamp-output")?;
        // Every Slurm has pmi2, and it needs no library.
        let has_choice = self.words.iter().any(|word| word.as_encoded_bytes().starts_with(b"--mpi"));
        self.add_if(!has_choice && !is_set("SLURM_MPI_TYPE"), &["--mpi=pmi2"]);
        self.add(["--kill-on-bad-exit", "--export=ALL"]);
        self.add_if(is_set("SLURM_STEP_ID"), &["--overlap"]);
        self.add_if(options.oversubscribe, &["--overcommit"]);
        self.add_if(options.tag_output, &["--label"]);
        self.add(options.stdin.map(|readers| format!("--input={readers}")));
        self.slurm_distribution()?;
        self.slurm_binding();
        self.add(self.timeout_seconds().map(|seconds| format!("--time={}", seconds.div_ceil(60))));
        self.slurm_programs()
    }

    fn slurm_distribution(&mut self) -> Result<()> {
        if let Some(hosts) = self.hosts {
            let names = Vec::from_iter(hosts.names_by_pe());
            let mut list = names.join(",");
            if list.len() > LONGEST_HOST_LIST {
                list = self.write_host_file(names.join("\n"))?;
            }
            self.add(["--distribution=arbitrary", &format!("--nodelist={list}")]);
            return Ok(());
        }
        self.add(self.options.pes_per_node().map(|each| format!("--ntasks-per-node={each}")));
        let distribution = match self.order() {
            _ if self.options.ranks_by_node() => Some("cyclic"),
            Some(Level::Thread | Level::Core | Level::L1Cache | Level::L2Cache) => Some("block:block"),
            Some(Level::L3Cache | Level::Numa | Level::Socket) => Some("block:cyclic"),
            Some(Level::Node) | None => None,
        };
        self.add(distribution.map(|name| format!("--distribution={name}")));
        Ok(())
    }

    fn slurm_binding(&mut self) {
        let options = self.options;
        if let Some(Mapping { level, pes_each, width, .. }) = options.map_by {
            self.add(width.map(|cores| format!("--cpus-per-task={cores}")));
            let part =
                if matches!(level, Level::L3Cache | Level::Numa | Level::Socket) { "socket" } else { "core" };
            self.add(
                pes_each.filter(|_| level != Level::Node).map(|each| format!("--ntasks-per-{part}={each}")),
            );
        }
        // Repeat the allocation's `--cpus-per-task`, because not every release of srun inherits it.
        let allocated = std::env::var("SLURM_CPUS_PER_TASK").ok().filter(|_| self.has_unplaced_threads());
        self.add(allocated.iter().map(|cores| format!("--cpus-per-task={cores}")));
        let level = self.bind_to().filter(|_| allocated.is_none()).map(|bind_to| bind_to.level);
        let bound_level =
            level.or(options.use_hwthread_cpus.then_some(Level::Thread)).map(|level| match level {
                Level::Thread => "threads",
                Level::Core | Level::L1Cache | Level::L2Cache => "cores",
                Level::L3Cache | Level::Numa => "ldoms",
                Level::Socket => "sockets",
                Level::Node => "none",
            });
        let binding =
            Vec::from_iter(self.reports_bindings().then_some("verbose").into_iter().chain(bound_level));
        self.add_if(!binding.is_empty(), &[&format!("--cpu-bind={}", binding.join(","))]);
    }

    /// Variables go through `env`, since `--export` can neither hold a comma nor replace a variable that is set.
    /// Sections go through a shell, since `--multi-prog` alters some arguments and cannot set a working directory.
    fn slurm_programs(&mut self) -> Result<()> {
        if let [only] = &self.options.sections[..] {
            self.add(only.command_with_variables());
            return Ok(());
        }
        self.add_section_script("SLURM_PROCID")
    }
}
