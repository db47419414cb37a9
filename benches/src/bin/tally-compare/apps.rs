//! The programs of `benches/apps`: which form of each a library runs, and in which column.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::library::{Library, compile};
use crate::results::Role;

/// One way to build a program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Plain,
    /// With Tally's extensions.
    Extended,
    Mpi,
}

/// A form that a library runs, and the name and role of its column.
pub type Contender = (Form, String, Role);

impl Form {
    /// The forms in which `library` runs the applications. `role` is the library's usual one.
    pub fn of_applications(library: &Library, role: Role) -> Vec<Contender> {
        let name = &library.name;
        let plain_role = match role {
            Role::Rival => return vec![(Self::Plain, name.clone(), role)],
            Role::Subject => Role::Baseline,
            _ => Role::OtherBuildPlain,
        };
        vec![
            (Self::Extended, format!("{name}, extended"), role),
            (Self::Plain, format!("{name}, plain"), plain_role),
        ]
    }

    /// The same for all-to-all-v, which plain OpenSHMEM does not have.
    pub fn of_alltoallv(library: &Library, role: Role) -> Vec<Contender> {
        let form = if library.is_tally() {
            Some(Self::Extended)
        } else {
            library.is_open_mpi().then_some(Self::Mpi)
        };
        form.map(|form| (form, library.name.clone(), role)).into_iter().collect()
    }

    fn compiler(self, library: &Library) -> Command {
        let mut compiler = if self == Self::Mpi { library.mpi_compiler() } else { library.compiler() };
        compiler.args(match self {
            Self::Plain => None,
            Self::Extended => Some("-DEXTENDED"),
            Self::Mpi => Some("-DWITH_MPI"),
        });
        compiler
    }

    /// Builds `benches/apps/SOURCE.c` as `program`, unless that exists.
    pub fn build(self, library: &Library, source: &str, program: PathBuf) -> Result<PathBuf> {
        if !program.exists() {
            compile(self.compiler(library), &format!("apps/{source}"), &program)?;
        }
        Ok(program)
    }
}
