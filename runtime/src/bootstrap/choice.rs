//! Which launcher started this process, and how to reach it.

use super::error::launch_error;
use super::launcher::Launcher;
use super::pmi1::{Pmi1, Pmi1Contact};
use super::pmix::Pmix;
use super::rendezvous::{Client, Meeting};
use crate::base::error::Result;
use crate::base::settings::{Environment, Settings};

/// The launcher through which a PE joins its job.
pub enum LauncherChoice {
    /// The program runs alone, as a job of one PE.
    Alone,
    Pmi1(Pmi1Contact),
    /// libpmix finds its server by itself. The namespace tells which launcher that is.
    Pmix {
        namespace: String,
    },
    /// PE 0 stands in for a launcher.
    Rendezvous(Meeting),
    /// The launcher speaks neither protocol, so joining fails with this advice.
    Unsupported(String),
}

impl LauncherChoice {
    /// Recognises the launcher by the variables that it has set.
    pub(crate) fn detect(environment: &Environment) -> Self {
        // torchrun may itself be a task of any launcher. Its variables alone may also have been left over, or be meant for
        // PyTorch in a job of a real launcher.
        let torchrun = || Meeting::of_torchrun(environment).map(Self::Rendezvous);
        let is_under_torchrun = environment.text("TORCHELASTIC_RUN_ID").is_some();
        if let Some(choice) = torchrun().filter(|_| is_under_torchrun) {
            return choice;
        }
        if let Some(contact) = Pmi1Contact::find(environment) {
            return Self::Pmi1(contact);
        }
        // PMIx comes second, because oshrun or Hydra may itself be a task of a PMIx launcher.
        match environment.text("PMIX_RANK").and(environment.text("PMIX_NAMESPACE")) {
            Some(namespace) => Self::Pmix { namespace },
            None => torchrun()
                .or_else(|| foreign_launcher(|name| environment.number(name)).map(Self::Unsupported))
                .unwrap_or(Self::Alone),
        }
    }

    pub(super) fn connect(&self, settings: &Settings) -> Result<Option<Box<dyn Launcher>>> {
        Ok(match self {
            Self::Alone => None,
            Self::Pmi1(contact) => Some(Box::new(Pmi1::connect(contact)?)),
            Self::Pmix { namespace } => {
                Some(Box::new(Pmix::connect(namespace, settings.libpmix.as_deref())?))
            }
            Self::Rendezvous(meeting) => Some(Box::new(Client::join(meeting, settings)?)),
            Self::Unsupported(advice) => return Err(launch_error(advice)),
        })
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

/// Returns advice if this process is one of several tasks of a launcher that offers no PMI.
fn foreign_launcher(number: impl Fn(&str) -> Option<usize>) -> Option<String> {
    // A batch script or an interactive shell sees the allocation's task count, yet runs only once.
    let runs_once = number("SLURM_STEP_NUM_TASKS").is_some() || number("SLURM_JOB_ID").is_some();
    let allocation = (!runs_once).then_some(&("SLURM_NTASKS", 2, SLURM_ADVICE));
    TASK_VARIABLES.iter().chain(allocation).find_map(|&(name, lowest, advice)| {
        let value = number(name).filter(|&value| value >= lowest)?;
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
