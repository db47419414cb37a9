//! Runs a job on this machine.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use tally_tools::shell_line;

use crate::message::say;
use crate::options::Options;
use crate::placement::{self, Binding, Request};
use crate::policy::Level;
use crate::section::Section;
use crate::{hosts, supervisor, topology};

/// Returns the job's exit status.
pub fn run(options: &Options, n_pes: usize) -> Result<i32> {
    let nodes = options.virtual_nodes.unwrap_or(1);
    ensure!(nodes <= n_pes, "{n_pes} PEs cannot fill {nodes} virtual nodes; give a larger -n");
    options.stdin.map_or(Ok(()), |readers| readers.check(n_pes))?;
    options.report_ignored(None);
    let is_sized = options.pes().or(options.pes_per_node()).is_some() || n_pes > 1;
    if !is_sized && options.map_by.is_some_and(|mapping| mapping.pes_each.is_some()) {
        say(
            "starting one PE, since --map-by ppr places PEs but does not count them; give -np or --npersocket",
        );
    }
    let bindings = bind(options, n_pes)?;
    report_placement(options, &bindings);
    if !options.dry_run {
        return supervisor::run(options, &bindings);
    }
    for section in &options.sections {
        let heading = format!("# -n {}, on this machine\n", section.pes.unwrap_or(n_pes));
        let command = shell_line(section.command_with_variables());
        io::stdout()
            .write_all(&[heading.as_bytes(), &section.change_of_directory(), &command, b"\n"].concat())?;
    }
    Ok(0)
}

fn bind(options: &Options, n_pes: usize) -> Result<Vec<Option<Binding>>> {
    let unit = if options.use_hwthread_cpus { Level::Thread } else { Level::Core };
    let mut cpus = topology::usable_cpus();
    if let Some(list) = &options.cpu_set {
        cpus = list.select(&cpus, unit, options.bind_to.is_some_and(|bind_to| bind_to.is_ordered))?;
    }
    // The slots of named hosts have been shown and checked already.
    if !options.sections.iter().any(Section::names_hosts) {
        let slots = topology::split(&cpus, unit).count();
        if options.display_allocation {
            say(format_args!("{} slots={slots}", hosts::own_name()));
        }
        ensure!(
            !options.nooversubscribe || n_pes <= slots,
            "--nooversubscribe allows {slots} of the {n_pes} PEs on this machine; start fewer, or leave it out"
        );
    }
    let request = Request {
        threads: options.sections_by_pe(n_pes).map(Section::openmp_threads).collect(),
        bind_to: options.bind_to.map(|bind_to| bind_to.level),
        map_by: options.map_by,
        rank_by: options.rank_by,
        counts_threads: options.use_hwthread_cpus,
    };
    let mut bindings = placement::place(&cpus, &request)?;
    if options.cpu_set.is_some() {
        bindings
            .iter_mut()
            .for_each(|binding| _ = binding.get_or_insert_with(|| Binding::anywhere_in(&cpus)));
    }
    let too_narrow =
        bindings.iter().zip(&request.threads).enumerate().find_map(|(pe, (binding, &threads))| {
            Some((pe, binding.as_ref().filter(|binding| binding.n_cpus() < threads)?, threads))
        });
    if let Some((pe, binding, threads)) = too_narrow {
        say(format_args!(
            "warning: OMP_NUM_THREADS gives PE {pe} {threads} threads, but it is bound to {binding}; \
             bind it to more, as with --map-by core:PE={threads} or --bind-to none"
        ));
    }
    Ok(bindings)
}

fn report_placement(options: &Options, bindings: &[Option<Binding>]) {
    let pes = bindings.iter().zip(options.sections_by_pe(bindings.len())).enumerate();
    for (pe, (binding, section)) in pes.filter(|_| options.report_bindings || options.display_map) {
        let place =
            binding.as_ref().map_or("is not bound".to_owned(), |binding| format!("is bound to {binding}"));
        if options.display_map {
            say(format_args!("PE {pe} runs {:?} on {} and {place}", section.command[0], hosts::own_name()));
        } else {
            say(format_args!("PE {pe} {place}"));
        }
    }
}
