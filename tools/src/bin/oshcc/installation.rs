//! The installed tree, and the flags that make a compiler use it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::fortran::{DIALECT, DefaultKinds, KEEP_THREAD_FUNCTIONS, RECORD_OPTIONS};
use crate::language::Language;

/// The installed tree that contains this program.
pub struct Installation {
    include: PathBuf,
    pub lib: PathBuf,
    /// Present if the language is Fortran.
    pub fortran: Option<DefaultKinds>,
}

impl Installation {
    pub fn around_this_program(fortran: Option<DefaultKinds>) -> Result<Self> {
        let program = env::current_exe().context("cannot tell where this program is installed")?;
        let prefix = program.ancestors().nth(2).unwrap_or(Path::new("/"));
        let installation = Self { include: prefix.join("include"), lib: prefix.join("lib"), fortran };
        ensure!(
            installation.include.join("shmem.h").exists() && installation.lib.join("libtally.so").exists(),
            "Tally's C library is not in {}; `cargo install` brings only the tools. Run \
             `make install PREFIX=DIR` in a checkout of Tally, and use DIR/bin/oshcc",
            prefix.display()
        );
        ensure!(
            fortran.is_none() || installation.lib.join("libtally_fortran.so").exists(),
            "the Tally in {} was built without Fortran; install gfortran, and run `make install` again",
            prefix.display()
        );
        Ok(installation)
    }

    pub fn include_directories(&self) -> Vec<PathBuf> {
        let Some(kinds) = self.fortran else { return vec![self.include.clone()] };
        let directory = self.include.join("tally/fortran");
        vec![directory.join(kinds.module_directory()), directory]
    }

    pub fn compile_flags(&self) -> Vec<OsString> {
        let mut flags =
            Vec::from_iter(self.include_directories().iter().map(|directory| joined("-I", directory)));
        if self.fortran.is_some() {
            flags.extend(DIALECT.into_iter().chain([RECORD_OPTIONS]).map(OsString::from));
        }
        flags
    }

    pub fn link_flags(&self, statically: bool) -> Result<Vec<OsString>> {
        let libraries = self.fortran.map_or(Language::C, |_| Language::Fortran).libraries().iter();
        let mut flags = vec![joined("-L", &self.lib)];
        flags.extend(self.fortran.into_iter().flat_map(DefaultKinds::link_flags));
        if statically {
            flags.extend(libraries.map(|name| format!("-l:lib{name}.a").into()));
            flags.extend(self.system_libraries()?);
            flags.extend(self.fortran.map(|_| KEEP_THREAD_FUNCTIONS.into()));
            return Ok(flags);
        }
        if self.lib.as_os_str().as_bytes().contains(&b',') {
            // -Wl would split the path at its commas.
            flags.extend(["-Xlinker".into(), joined("-rpath=", &self.lib)]);
        } else {
            flags.push(joined("-Wl,-rpath,", &self.lib));
        }
        flags.extend(libraries.map(|name| format!("-l{name}").into()));
        Ok(flags)
    }

    /// Makes the compiler report every load and store, in the way that it would to ThreadSanitizer.
    pub fn race_compile_flags(&self, compiler: &[OsString]) -> Result<Vec<OsString>> {
        let macros = Command::new(&compiler[0])
            .args(&compiler[1..])
            .args(["-dM", "-E", "-x", "c", "/dev/null"])
            .output();
        let macros = macros
            .with_context(|| format!("cannot run {:?}; install it, or name another compiler", compiler[0]))?;
        let macros = String::from_utf8_lossy(&macros.stdout);
        let clang_version = macros
            .lines()
            .find_map(|line| line.strip_prefix("#define __clang_major__ ")?.parse::<u32>().ok());
        let mut instrument = match clang_version {
            Some(_) => vec!["-fsanitize=thread".into(), "-fno-sanitize-link-runtime".into()],
            // With link-time optimisation gcc would add the hooks at a step that the specs do not reach.
            None => vec![joined("-specs=", &self.lib.join("tally/races.specs")), "-fno-lto".into()],
        };
        if let Some(14..=20) = clang_version {
            // These take an element of a local array for private unless its own address escapes, as it does to these hooks.
            instrument.push("-fsanitize-coverage=func,trace-loads,trace-stores".into());
        }
        if self.fortran.is_some() {
            return Ok(instrument);
        }
        // Inlined calls and built-in copies would hide accesses.
        let common = ["-DTALLY_NO_INLINE", "-U__SANITIZE_THREAD__", "-U_FORTIFY_SOURCE", "-fno-builtin"];
        Ok(instrument.into_iter().chain(common.map(OsString::from)).collect())
    }

    /// The system libraries that `libtally.a` needs, from its pkg-config file.
    pub fn system_libraries(&self) -> Result<Vec<OsString>> {
        let path = self.lib.join("pkgconfig/tally.pc");
        let failure = || format!("cannot read Libs.private from {}; install Tally again", path.display());
        let text = fs::read_to_string(&path).with_context(failure)?;
        let libraries =
            text.lines().find_map(|line| line.strip_prefix("Libs.private:")).with_context(failure)?;
        Ok(libraries.split_whitespace().map(OsString::from).collect())
    }
}

fn joined(flag: &str, path: &Path) -> OsString {
    [OsStr::new(flag), path.as_os_str()].into_iter().collect()
}
