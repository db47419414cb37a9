//! The sizes of Fortran's default types, which the compiler's options choose and the library must be told.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};

/// What programs for OpenSHMEM 1.4 need: Cray pointers, and calls of one routine with buffers of several types. These
/// come before the user's options, which can undo them.
pub const DIALECT: [&str; 2] = ["-fcray-pointer", "-fallow-argument-mismatch"];

/// Makes the compiler note its options in each object, for [`DefaultKinds::check_object`].
pub const RECORD_OPTIONS: &str = "-frecord-gcc-switches";

/// A static libgfortran refers to these weakly, yet calls them all once the program has threads, as Tally's do.
pub const KEEP_THREAD_FUNCTIONS: &str = "-Wl,-u,pthread_cond_broadcast,-u,pthread_cond_destroy,-u,pthread_cond_init,\
    -u,pthread_cond_wait,-u,pthread_mutex_destroy,-u,pthread_mutex_init,-u,pthread_mutex_trylock";

/// The starts of options that change the sizes of types in ways that the library cannot follow.
const UNSUPPORTED: [&str; 4] =
    ["-finteger-4-integer-", "-freal-4-real-", "-freal-8-real-", "-fdefault-real-1"];

/// Which default types have twice their usual size.
#[derive(Clone, Copy)]
pub struct DefaultKinds {
    integer8: bool,
    real8: bool,
    double16: bool,
}

impl DefaultKinds {
    pub fn chosen_by(options: &[&OsStr]) -> Result<Self> {
        let options = Vec::from_iter(options.iter().filter_map(|option| option.to_str()));
        if let Some(option) =
            options.iter().find(|option| UNSUPPORTED.iter().any(|start| option.starts_with(start)))
        {
            bail!(
                "{option} changes types that Tally's routines take; use -fdefault-integer-8 or -fdefault-real-8"
            )
        }
        let is_on = |name: &str| {
            let mut settings =
                options.iter().filter_map(|option| option.strip_prefix("-f")?.strip_suffix(name));
            settings.rfind(|negation| ["", "no-"].contains(negation)) == Some("")
        };
        let real8 = is_on("default-real-8");
        Ok(Self {
            integer8: is_on("default-integer-8"),
            real8,
            double16: real8 && !is_on("default-double-8"),
        })
    }

    /// Refuses to link an object whose calls the library would misread, as far as the object records its options.
    pub fn check_object(self, path: &Path) -> Result<()> {
        // The linker reports a file that cannot be read.
        let contents = fs::read(path).unwrap_or_default();
        let strings = || contents.split(|&byte| byte == 0).filter_map(|bytes| str::from_utf8(bytes).ok());
        let Some(record) = strings().find(|text| text.contains("GNU Fortran")) else { return Ok(()) };
        let calls =
            |starts: &[&str]| strings().any(|name| starts.iter().any(|start| name.starts_with(start)));
        if !calls(&["shmem_", "shpalloc_"]) {
            return Ok(());
        }
        let own = Self::chosen_by(&Vec::from_iter(record.split(' ').map(OsStr::new)))?;
        for (differs, name) in [
            (own.integer8 != self.integer8, "INTEGER"),
            (own.real8 != self.real8 && calls(&["shmem_real_", "shmem_complex_"]), "REAL"),
            (own.double16 != self.double16 && calls(&["shmem_double_"]), "DOUBLE PRECISION"),
        ] {
            ensure!(
                !differs,
                "{} was compiled for another size of {name} than this link is for; give the same -fdefault-integer-8, \
                 -fdefault-real-8 and -fdefault-double-8 options when compiling and when linking",
                path.display()
            );
        }
        Ok(())
    }

    /// The name of the directory that has the module for these kinds.
    pub fn module_directory(self) -> &'static str {
        if self.integer8 { "integer8" } else { "integer4" }
    }

    /// Defines the symbols that `bindings/fortran/src/arguments.h` looks for.
    pub fn link_flags(self) -> impl Iterator<Item = OsString> {
        let symbols = [("integer8", self.integer8), ("real8", self.real8), ("double16", self.double16)];
        let defined = symbols.into_iter().filter(|&(_, is_defined)| is_defined);
        defined.map(|(name, _)| format!("-Wl,--defsym=tally_fortran_{name}=1").into())
    }
}
