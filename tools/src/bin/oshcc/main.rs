//! The compiler wrapper: runs the C, C++ or Fortran compiler, as its name says, with the flags that Tally needs.

mod fortran;
mod installation;
mod language;

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Result, bail, ensure};
use clap::{Arg, ArgAction};
use tally_tools::{report, serve_man_page, shell_line};

use crate::fortran::DefaultKinds;
use crate::installation::Installation;
use crate::language::Language;

const ABOUT: &str = "Runs the compiler with the flags that an OpenSHMEM program needs";
const OPTIONS: [(&str, &str); 13] = [
    ("races", "Builds a program that reports its races between PEs; add -g for source lines"),
    ("showme", "Prints the command instead of running it"),
    ("showme:command", "Prints only the compiler"),
    ("showme:compile", "Prints only the flags for compiling"),
    ("showme:link", "Prints only the flags for linking"),
    ("showme:incdirs", "Prints the directory of the headers"),
    ("showme:libdirs", "Prints the directory of the library"),
    ("showme:libdirs_static", "Prints the directory of the static library"),
    ("showme:libs", "Prints the name of the library"),
    ("showme:libs_static", "Prints the names of the libraries of a static link"),
    ("showme:version", "Prints the version of Tally"),
    ("showme:help", "Prints this help"),
    ("static-libtally", "Links Tally statically and the rest dynamically"),
];
const NOTES: &str = "\
These options may be written with one dash. All others go to the compiler.

oshcc and shmemcc compile C with TALLY_CC (default: cc). oshc++, oshcxx, oshCC, shmemc++, shmemcxx and
shmemCC compile C++ with TALLY_CXX (default: c++). oshfort and shmemfort compile Fortran with TALLY_FC
(default: gfortran); give them -fdefault-integer-8 and -fdefault-real-8 when linking as well as when compiling.";

/// Options under which the compiler stops before linking.
const COMPILE_ONLY: [&str; 6] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"];
const STATIC_TALLY: [&str; 2] = ["-static-libtally", "--static-libtally"];
const RACES: [&str; 2] = ["-races", "--races"];
const SHOW: [&str; 4] = ["--showme", "-showme", "--show", "-show"];
/// Options whose next word is their value, even if it looks like an option of the compiler's.
const TAKE_A_VALUE: [&str; 9] =
    ["-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang", "-mllvm", "-o", "-MF", "-MT", "-MQ"];

/// The library must come before those whose functions it intercepts. Those must be kept even if it hides all that the
/// program uses of them, as may happen to OpenMP's.
const RACE_LINK_FLAGS: [&str; 2] = [
    "-Wl,--no-as-needed,--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=memcmp,--wrap=strcpy",
    "-ltally_races",
];

fn show(words: &[OsString]) -> Result<()> {
    Ok(std::io::stdout().write_all(&[shell_line(words), vec![b'\n']].concat())?)
}

fn is_among(word: &OsStr, options: &[&str]) -> bool {
    options.iter().any(|option| word == *option)
}

/// Each argument, together with the next if that is its value.
fn grouped(mut arguments: &[OsString]) -> impl Iterator<Item = &[OsString]> {
    std::iter::from_fn(move || {
        let words = if is_among(arguments.first()?, &TAKE_A_VALUE) { 2 } else { 1 };
        arguments.split_off(..words.min(arguments.len()))
    })
}

/// Describes the options for the help and the manual page. clap does not parse them, since it cannot pass a
/// compiler's options through.
fn definition() -> clap::Command {
    let options = OPTIONS.map(|(name, help)| Arg::new(name).long(name).action(ArgAction::SetTrue).help(help));
    let files = Arg::new("FILE").num_args(1..).help("Sources, objects and libraries");
    clap::Command::new("oshcc")
        .about(ABOUT)
        .args(options)
        .arg(files)
        .after_help(NOTES)
        .disable_help_flag(true)
}

fn show_help(wrapper: &str) -> Result<()> {
    Ok(write!(std::io::stdout(), "{}", definition().bin_name(wrapper).render_help())?)
}

/// The installed tree, set up for the language and for the options that the compiler will get.
fn installation(language: Language, arguments: &[OsString]) -> Result<Installation> {
    if language != Language::Fortran {
        return Installation::around_this_program(None);
    }
    let compiler = language.compiler()?;
    let options = grouped(&compiler).chain(grouped(arguments)).map(|group| group[0].as_os_str());
    Installation::around_this_program(Some(DefaultKinds::chosen_by(&Vec::from_iter(options))?))
}

/// Answers `--showme:PART`.
fn show_part(wrapper: &str, part: &str, arguments: &[OsString], links_statically: bool) -> Result<()> {
    let language = Language::of(wrapper);
    let installation = || installation(language, arguments);
    match part {
        "command" => show(&language.compiler()?),
        "compile" => show(&installation()?.compile_flags()),
        "link" => show(&installation()?.link_flags(links_statically)?),
        "incdirs" => {
            show(&Vec::from_iter(installation()?.include_directories().into_iter().map(OsString::from)))
        }
        "libdirs" | "libdirs_static" => show(&[installation()?.lib.into()]),
        "libs" if !links_statically => show(&Vec::from_iter(language.libraries().iter().map(OsString::from))),
        "libs" | "libs_static" => {
            let flags = installation()?.system_libraries()?;
            let names = flags.iter().filter_map(|flag| flag.to_str()?.strip_prefix("-l"));
            show(&Vec::from_iter(language.libraries().iter().copied().chain(names).map(OsString::from)))
        }
        "version" => {
            let language = language.name();
            Ok(writeln!(
                std::io::stdout(),
                "{wrapper}: Tally {} (Language: {language})",
                env!("CARGO_PKG_VERSION")
            )?)
        }
        "help" => show_help(wrapper),
        _ => bail!("--showme:{part} is unknown; run `{wrapper} --showme:help` for the list"),
    }
}

fn run(wrapper: &str, arguments: &[OsString]) -> Result<()> {
    if arguments.is_empty() || arguments == ["--help"] {
        return show_help(wrapper);
    }
    let has = |options: &[&str]| grouped(arguments).any(|group| is_among(&group[0], options));
    let links_statically = has(&["-static", "--static", "-static-pie"]) || has(&STATIC_TALLY);
    let mut options = grouped(arguments).filter_map(|group| group[0].to_str());
    if let Some(part) =
        options.find_map(|word| word.strip_prefix("--showme:").or(word.strip_prefix("-showme:")))
    {
        return show_part(wrapper, part, arguments, links_statically);
    }
    let language = Language::of(wrapper);
    let installation = installation(language, arguments)?;
    let shows = has(&SHOW);
    // Link only if there is an input file. Otherwise -ltally would make a query such as `oshcc -v` try to link.
    let has_input = arguments.iter().any(|word| word == "-" || !word.as_bytes().starts_with(b"-"));
    let links = !has(&COMPILE_ONLY) && (has_input || shows);
    let own_options = [&STATIC_TALLY[..], &RACES, &SHOW].concat();
    let passed_on = grouped(arguments).filter(|group| !is_among(&group[0], &own_options));

    let mut command = language.compiler()?;
    let mut race_flags = Vec::new();
    if has(&RACES) {
        ensure!(
            !links_statically,
            "--races needs Tally's shared library; link without -static and -static-libtally"
        );
        let is_sanitizer = |word: &OsString| {
            ["address", "thread"].iter().any(|name| {
                word.to_str()
                    .and_then(|word| word.strip_prefix("-fsanitize="))
                    .is_some_and(|list| list.contains(name))
            })
        };
        ensure!(
            !arguments.iter().any(is_sanitizer),
            "--races cannot be combined with -fsanitize=address or thread; make a build for each"
        );
        race_flags = installation.race_compile_flags(&command)?;
        command.extend(RACE_LINK_FLAGS.into_iter().filter(|_| links).map(OsString::from));
    }
    command.extend(installation.compile_flags());
    command.extend(passed_on.flatten().cloned());
    command.extend(race_flags);
    if links {
        command.extend(installation.link_flags(links_statically)?);
    }
    if shows {
        return show(&command);
    }
    if let Some(kinds) = installation.fortran.filter(|_| links) {
        let inputs = grouped(arguments).map(|group| Path::new(&group[0]));
        let mut objects = inputs.filter(|path| path.extension().is_some_and(|extension| extension == "o"));
        objects.try_for_each(|object| kinds.check_object(object))?;
    }
    let error = Command::new(&command[0]).args(&command[1..]).exec();
    bail!("cannot run {:?}: {error}; install it, or name a compiler in {}", command[0], language.variable())
}

fn main() -> ExitCode {
    serve_man_page(definition);
    let mut arguments = env::args_os();
    let invoked = PathBuf::from(arguments.next().unwrap_or_default());
    let wrapper = invoked.file_name().unwrap_or_default().to_string_lossy();
    match run(&wrapper, &Vec::from_iter(arguments)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report(&wrapper, format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}
