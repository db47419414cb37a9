//! The compiler wrapper: runs the C compiler, or as `oshc++` the C++ one, with the flags that Tally needs.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};

const HELP: &str = "\
Runs the compiler with the flags that an OpenSHMEM program needs. Other options go to the compiler.

  --showme            print the command instead of running it
  --showme:compile    print only the flags for compiling
  --showme:link       print only the flags for linking
  -static-libtally    link Tally statically and the rest dynamically

TALLY_CC and TALLY_CXX choose the compilers of oshcc and oshc++ (default: cc and c++).
";

/// Options under which the compiler stops before linking.
const COMPILE_ONLY: [&str; 6] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"];
const STATIC_TALLY: &str = "-static-libtally";
/// What Rust's standard library needs from the system in a static link.
const SYSTEM_LIBRARIES: [&str; 5] = ["-lpthread", "-ldl", "-lm", "-lrt", "-lutil"];

/// The installed tree that this program stands in.
struct Installation {
    include: PathBuf,
    lib: PathBuf,
}

impl Installation {
    fn around_this_program() -> Result<Self> {
        let program: PathBuf = env::current_exe().context("cannot tell where this program is installed")?;
        let prefix: &Path = program.ancestors().nth(2).unwrap_or(Path::new("/"));
        let installation = Self { include: prefix.join("include"), lib: prefix.join("lib") };
        ensure!(
            installation.include.join("shmem.h").exists() && installation.lib.join("libtally.so").exists(),
            "Tally's C library is not in {}; `cargo install` brings only the tools. Run \
             `make install PREFIX=DIR` in a checkout of Tally, and use DIR/bin/oshcc",
            prefix.display()
        );
        Ok(installation)
    }

    fn compile_flags(&self) -> Vec<OsString> {
        vec![joined("-I", &self.include)]
    }

    fn link_flags(&self, statically: bool) -> Vec<OsString> {
        let mut flags: Vec<OsString> = vec![joined("-L", &self.lib)];
        if statically {
            flags.push("-l:libtally.a".into());
            flags.extend(SYSTEM_LIBRARIES.map(OsString::from));
        } else if self.lib.as_os_str().as_bytes().contains(&b',') {
            // -Wl would split the path.
            flags.extend(["-Xlinker".into(), joined("-rpath=", &self.lib), "-ltally".into()]);
        } else {
            flags.extend([joined("-Wl,-rpath,", &self.lib), "-ltally".into()]);
        }
        flags
    }
}

fn joined(flag: &str, path: &Path) -> OsString {
    [OsStr::new(flag), path.as_os_str()].into_iter().collect()
}

/// The variable that chooses the compiler, and the compiler's command line.
fn compiler(wrapper: &str) -> Result<(&'static str, Vec<OsString>)> {
    let is_cxx: bool = wrapper.ends_with("++") || wrapper.ends_with("cxx");
    let (variable, default) = if is_cxx { ("TALLY_CXX", "c++") } else { ("TALLY_CC", "cc") };
    let chosen: String = env::var_os(variable).unwrap_or_default().to_string_lossy().into_owned();
    let Some(words) = shlex::split(&chosen) else {
        bail!("{variable}={chosen:?} is malformed; close its quotes")
    };
    let Some(program) = words.first() else { return Ok((variable, vec![default.into()])) };
    ensure!(
        !["oshcc", "oshc++", "oshcxx"].iter().any(|name| Path::new(program).ends_with(name)),
        "{variable}={chosen:?} is itself a wrapper; give a compiler, such as {default}"
    );
    Ok((variable, words.into_iter().map(OsString::from).collect()))
}

/// Prints words so that a shell reads them back unchanged.
fn show(words: &[OsString]) -> Result<()> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"+,-./:=@_".contains(byte);
    let mut quoted: Vec<Vec<u8>> = Vec::new();
    for word in words.iter().map(|word| word.as_bytes()) {
        let plain: bool = !word.is_empty() && word.iter().all(is_plain);
        quoted.push(if plain { word.to_vec() } else { shlex::bytes::try_quote(word)?.into_owned() });
    }
    Ok(std::io::stdout().write_all(&[quoted.join(&b' '), vec![b'\n']].concat())?)
}

fn run(wrapper: &str, mut arguments: Vec<OsString>) -> Result<()> {
    if arguments.is_empty() || arguments == ["--help"] {
        return Ok(write!(std::io::stdout(), "Usage: {wrapper} [OPTION]... FILE...\n{HELP}")?);
    }
    let installation = Installation::around_this_program()?;
    let has = |options: &[&str]| arguments.iter().any(|word| options.iter().any(|option| word == option));
    let link_flags: Vec<OsString> = installation.link_flags(has(&["-static", "-static-pie", STATIC_TALLY]));
    if has(&["--showme:compile", "-showme:compile"]) {
        return show(&installation.compile_flags());
    }
    if has(&["--showme:link", "-showme:link"]) {
        return show(&link_flags);
    }
    let show_options: [&str; 3] = ["--showme", "-showme", "-show"];
    let shows: bool = has(&show_options);
    // A library counts as an input, and would make a query such as -v try to link.
    let has_input: bool = arguments.iter().any(|word| word == "-" || !word.as_bytes().starts_with(b"-"));
    let links: bool = !has(&COMPILE_ONLY) && (has_input || shows);
    arguments.retain(|word| word != STATIC_TALLY && show_options.iter().all(|option| word != option));

    let (variable, mut command) = compiler(wrapper)?;
    command.extend(installation.compile_flags());
    command.extend(arguments);
    if links {
        command.extend(link_flags);
    }
    if shows {
        return show(&command);
    }
    let error = Command::new(&command[0]).args(&command[1..]).exec();
    bail!("cannot run {:?}: {error}; install it, or name a compiler in {variable}", command[0])
}

fn main() -> ExitCode {
    let mut arguments = env::args_os();
    let invoked = PathBuf::from(arguments.next().unwrap_or_default());
    let wrapper = invoked.file_name().unwrap_or_default().to_string_lossy();
    match run(&wrapper, arguments.collect()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{wrapper}: {error:#}");
            ExitCode::FAILURE
        }
    }
}
