//! The language that the wrapper's name stands for, and its compiler.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail, ensure};

const WRAPPERS: [&str; 10] = [
    "oshcc",
    "oshc++",
    "oshcxx",
    "oshCC",
    "oshfort",
    "shmemcc",
    "shmemc++",
    "shmemcxx",
    "shmemCC",
    "shmemfort",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    pub fn of(wrapper: &str) -> Self {
        if wrapper.ends_with("fort") {
            Self::Fortran
        } else if ["++", "cxx", "CC"].iter().any(|ending| wrapper.ends_with(ending)) {
            Self::Cxx
        } else {
            Self::C
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::C => "C",
            Self::Cxx => "C++",
            Self::Fortran => "Fortran",
        }
    }

    /// The environment variable that chooses the compiler.
    pub fn variable(self) -> &'static str {
        match self {
            Self::C => "TALLY_CC",
            Self::Cxx => "TALLY_CXX",
            Self::Fortran => "TALLY_FC",
        }
    }

    fn default_compiler(self) -> &'static str {
        match self {
            Self::C => "cc",
            Self::Cxx => "c++",
            Self::Fortran => "gfortran",
        }
    }

    /// Tally's libraries, in the order in which they are linked.
    pub fn libraries(self) -> &'static [&'static str] {
        match self {
            Self::C | Self::Cxx => &["tally"],
            Self::Fortran => &["tally_fortran", "tally"],
        }
    }

    /// The compiler's command line.
    pub fn compiler(self) -> Result<Vec<OsString>> {
        let (variable, default) = (self.variable(), self.default_compiler());
        let chosen = env::var_os(variable).unwrap_or_default().to_string_lossy().into_owned();
        let Some(words) = shlex::split(&chosen) else {
            bail!("{variable}={chosen:?} is malformed; close its quotes")
        };
        let Some(program) = words.first() else { return Ok(vec![default.into()]) };
        ensure!(
            !WRAPPERS.iter().any(|name| Path::new(program).ends_with(name)),
            "{variable}={chosen:?} is itself a wrapper; give a compiler, such as {default}"
        );
        Ok(words.into_iter().map(OsString::from).collect())
    }
}
