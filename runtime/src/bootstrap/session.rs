//! Finds out which launcher started this process, and keeps the link to it until the process exits.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::launch_error;
use super::launcher::{Launcher, Make, number, variable};
use super::pmi1::Pmi1;
use super::pmix::Pmix;
use crate::base::error::Result;
use crate::base::log;
use crate::base::os::descriptors;
use crate::base::settings::Settings;

/// The connection to the launcher. A process gets only one, so it stays open after `shmem_finalize` for a later init.
struct Session {
    launcher: Option<Box<dyn Launcher>>,
    process: u32,
}

static SESSION: OnceLock<Session> = OnceLock::new();

/// The launcher, connected on first use; `None` for a program that runs alone.
pub(super) fn connect(settings: &Settings) -> Result<Option<&'static dyn Launcher>> {
    static CONNECTING: Mutex<()> = Mutex::new(());
    let _one_at_a_time = CONNECTING.lock();
    if SESSION.get().is_none() {
        let launcher: Option<Box<dyn Launcher>> = descriptors::guarded(|| detect(settings))?;
        log::speak_as(launcher.as_ref().map_or(0, |launcher| launcher.pe()));
        SESSION.get_or_init(|| Session { launcher, process: std::process::id() });
        // Nothing else refers to the entry, and a static link would leave it out.
        std::hint::black_box(&FINALIZE_AT_EXIT);
    }
    match SESSION.get().and_then(|session| session.launcher.as_deref()) {
        Some(_) if is_forked_child() => {
            Err(launch_error("a forked child of a PE cannot join the job; start every PE with the launcher"))
        }
        launcher => Ok(launcher),
    }
}

/// The launcher, if this very process has connected to one.
pub(super) fn connected() -> Option<&'static dyn Launcher> {
    SESSION.get().filter(|_| !is_forked_child())?.launcher.as_deref()
}

pub(crate) fn launcher_has_vanished() -> bool {
    connected().is_some_and(|launcher| launcher.has_vanished())
}

/// Hydra kills the job the moment that a PE dies, and does not say which it was.
pub(crate) fn launcher_kills_at_once() -> bool {
    connected().is_some_and(|launcher| launcher.make() == Make::Hydra)
}

pub(crate) fn is_forked_child() -> bool {
    SESSION.get().is_some_and(|session| session.process != std::process::id())
}

/// Disconnects from the launcher in the very last destructor, because any other destructor or `atexit` handler may
/// still finalize or end the job.
#[used]
#[unsafe(link_section = ".fini_array.00099")]
static FINALIZE_AT_EXIT: extern "C" fn() = finalize;

pub(super) extern "C" fn finalize() {
    static DONE: AtomicBool = AtomicBool::new(false);
    if let Some(launcher) = connected()
        && !DONE.swap(true, Ordering::Relaxed)
    {
        descriptors::guarded(|| launcher.finalize());
    }
}

fn detect(settings: &Settings) -> Result<Option<Box<dyn Launcher>>> {
    if variable("PMI_FD").or_else(|| variable("PMI_PORT")).is_some() {
        return Ok(Some(Box::new(Pmi1::connect()?)));
    }
    // Second, because oshrun or Hydra may itself be a task of a PMIx launcher.
    if variable("PMIX_NAMESPACE").and(variable("PMIX_RANK")).is_some() {
        return Ok(Some(Box::new(Pmix::connect(settings.libpmix.as_deref())?)));
    }
    match foreign_launcher(number) {
        Some(advice) => Err(launch_error(advice)),
        None => Ok(None),
    }
}

const SLURM_ADVICE: &str = "use srun --mpi=pmix or srun --mpi=pmi2 (srun --mpi=list shows which exist)";
const GENERAL_ADVICE: &str = "use oshrun, or a launcher that offers PMIx or PMI-1";

/// Variables that launchers give their tasks, the lowest value that implies several tasks, and the remedy.
const TASK_VARIABLES: &[(&str, usize, &str)] = &[
    ("OMPI_COMM_WORLD_SIZE", 2, "use the mpirun of Open MPI 4 or later"),
    ("PMI_SIZE", 2, GENERAL_ADVICE),
    ("MV2_COMM_WORLD_SIZE", 2, "use mpiexec.hydra"),
    ("PALS_LOCAL_SIZE", 2, "use mpiexec --pmi=pmix"),
    ("PALS_RANKID", 1, "use mpiexec --pmi=pmix"),
    ("ALPS_APP_PE", 1, GENERAL_ADVICE),
    ("JSM_NAMESPACE_SIZE", 2, GENERAL_ADVICE),
    ("FLUX_JOB_SIZE", 2, "use flux run -o pmi=simple"),
    ("SLURM_STEP_NUM_TASKS", 2, SLURM_ADVICE),
];

/// Advice, if this process is one of several tasks of a launcher that offers no PMI.
fn foreign_launcher(number: impl Fn(&str) -> Option<usize>) -> Option<String> {
    // A batch script or an interactive shell sees the allocation's task count, yet runs only once.
    let runs_once: bool = number("SLURM_STEP_NUM_TASKS").is_some() || number("SLURM_JOB_ID").is_some();
    let allocation = (!runs_once).then_some(&("SLURM_NTASKS", 2, SLURM_ADVICE));
    TASK_VARIABLES.iter().chain(allocation).find_map(|&(name, lowest, advice)| {
        let value: usize = number(name).filter(|&value| value >= lowest)?;
        Some(format!(
            "this is one of several tasks ({name}={value}), but their launcher offers neither PMIx nor PMI-1, \
             so each would run alone as PE 0; {advice}"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advice(variables: &[(&str, usize)]) -> Option<String> {
        foreign_launcher(|name| variables.iter().find(|(known, _)| *known == name).map(|&(_, value)| value))
    }

    #[test]
    fn several_tasks_without_pmi_get_advice() {
        assert!(advice(&[("SLURM_NTASKS", 4)]).unwrap().contains("--mpi=pmi2"));
        assert!(advice(&[("SLURM_JOB_ID", 7), ("SLURM_STEP_NUM_TASKS", 2)]).unwrap().contains("--mpi=pmix"));
        assert!(advice(&[("OMPI_COMM_WORLD_SIZE", 3)]).unwrap().contains("OMPI_COMM_WORLD_SIZE=3"));
    }

    #[test]
    fn a_single_task_or_a_batch_script_runs_alone() {
        assert_eq!(advice(&[]), None);
        assert_eq!(advice(&[("SLURM_JOB_ID", 7), ("SLURM_NTASKS", 4)]), None);
        assert_eq!(advice(&[("SLURM_NTASKS", 4), ("SLURM_STEP_NUM_TASKS", 1)]), None);
    }
}
