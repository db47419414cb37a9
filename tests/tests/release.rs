//! Today's build keeps what each release promised. `tests/release/README.md` describes the material.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use regex_lite::Regex;
use serde_json::Value;
use tally_tests::{Job, compile_c, has_program, repository, run, staged};

const LIMIT: Duration = Duration::from_secs(1200);

/// The entries of a directory, in order. There must be some.
fn entries(directory: PathBuf) -> BTreeSet<PathBuf> {
    let entries = BTreeSet::from_iter(fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path()));
    assert!(!entries.is_empty(), "{} is empty", directory.display());
    entries
}

fn releases() -> impl Iterator<Item = PathBuf> {
    entries(repository().join("tests/release")).into_iter().filter(|path| path.is_dir())
}

/// The lines of a file that are neither blank nor comments.
fn lines(file: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect()
}

#[track_caller]
fn output(command: &mut Command) -> String {
    run(command, LIMIT).assert_success().stdout.clone()
}

#[test]
fn the_libraries_define_every_symbol() {
    for (library, table) in [("lib/libtally.so", "--dyn-syms"), ("lib/libtally.a", "--syms")] {
        // Unlike nm, readelf does not hand the archive's members to a linker plugin.
        let listing = output(Command::new("readelf").args(["-W", table]).arg(staged(library)));
        let defined = BTreeSet::from_iter(listing.lines().filter_map(|line| {
            match Vec::from_iter(line.split_whitespace())[..] {
                [.., "UND", _] => None,
                [_, _, _, "FUNC", "GLOBAL", .., name] => Some(format!("{name} T")),
                [_, _, _, "FUNC", "WEAK", .., name] => Some(format!("{name} W")),
                [_, _, _, "OBJECT", "GLOBAL", .., name] => Some(format!("{name} D")),
                _ => None,
            }
        }));
        for release in releases() {
            let mut missing = lines(&release.join("symbols.txt"));
            missing.retain(|symbol| !defined.contains(symbol));
            assert!(missing.is_empty(), "{library} lacks these of {}: {missing:?}", release.display());
        }
    }
}

/// What the preprocessor makes of a release's headers.
fn preprocessed(release: &Path, option: &str) -> String {
    let mut cc = Command::new("cc");
    cc.args(["-E", option, "-DTALLY_DECLARE_MY_PE", "-include", "pshmem.h", "-I"]);
    output(cc.arg(release.join("include")).arg(release.join("include/shmemx.h")))
}

/// Checks that a C program prints the same with a release's headers and with today's.
fn assert_prints_the_same(release: &Path, source: &Path) {
    let directory = tempfile::tempdir().unwrap();
    let program = directory.path().join("program");
    let [then, now] = [release.join("include"), staged("include")].map(|include| {
        output(Command::new("cc").arg("-I").arg(include).arg(source).arg("-o").arg(&program));
        output(&mut Command::new(&program))
    });
    assert!(!then.is_empty() && then.lines().count() == now.lines().count());
    for (then, now) in then.lines().zip(now.lines()) {
        assert_eq!(then, now, "today's headers differ from those of {}", release.display());
    }
}

#[test]
fn constants_keep_their_values_and_types_their_layouts() {
    const PRINTER: &str = r#"
        #include <shmemx.h>
        #include <stdio.h>
        #define SHOW(name) printf(_Generic(name, char *: #name " = %s\n", int: #name " = %d\n", \
            long: #name " = %ldL\n", default: #name " = %p\n"), name);
    "#;
    let constant = Regex::new(r"(?m)^#define (_?SHMEMX?_\w+) \S").unwrap();
    for release in releases() {
        let macros = preprocessed(&release, "-dM");
        let shows =
            String::from_iter(constant.captures_iter(&macros).map(|name| format!("SHOW({})\n", &name[1])));
        let source = tempfile::NamedTempFile::with_suffix(".c").unwrap();
        fs::write(&source, format!("{PRINTER}int main(void) {{\n{shows}}}\n")).unwrap();
        assert_prints_the_same(&release, source.path());
        assert_prints_the_same(&release, &release.join("c/layouts.c"));
    }
}

#[test]
fn routines_keep_their_prototypes() {
    let prototype = Regex::new(r"(\w+) ?\([^()]*\)$").unwrap();
    for release in releases() {
        // Each routine is used, which needs today's declaration, and then declared again, which needs its type.
        let declarations = preprocessed(&release, "-P");
        let checks = Vec::from_iter(declarations.split(';').filter_map(|declaration| {
            let name = prototype.captures(declaration)?.get(1)?.as_str();
            Some(format!("__typeof__({name}) {name};{declaration};\n"))
        }));
        assert!(checks.len() > 3000, "only {} prototypes were found", checks.len());
        let source = tempfile::NamedTempFile::with_suffix(".c").unwrap();
        fs::write(&source, checks.concat()).unwrap();
        // C99 has no generic macros to hide the routines.
        let mut oshcc = Command::new(staged("bin/oshcc"));
        oshcc.args([
            "-std=c99",
            "-fsyntax-only",
            "-DTALLY_DECLARE_MY_PE",
            "-include",
            "pshmem.h",
            "-include",
            "shmemx.h",
        ]);
        output(oshcc.arg(source.path()));
    }
}

#[test]
fn settings_accept_their_values() {
    for line in releases().flat_map(|release| lines(&release.join("settings.txt"))) {
        let (name, values) = line.split_once(" = ").unwrap();
        for value in values.split(" | ") {
            let listing = output(Command::new(staged("bin/oshinfo")).arg("--settings").env(name, value));
            assert!(listing.contains(&format!("{name} = {value:?}")), "{name} is not in\n{listing}");
        }
    }
}

/// Checks that `now` has everything that `then` has. Times, whose names end in `ns`, need only be whole numbers.
fn assert_contains(now: &Value, then: &Value, path: &str) {
    match then {
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(name, then)| assert_contains(&now[name], then, &format!("{path}.{name}")));
        }
        Value::Array(items) => (items.iter().enumerate())
            .for_each(|(index, then)| assert_contains(&now[index], then, &format!("{path}[{index}]"))),
        _ if path.ends_with("ns") => assert!(now.is_u64(), "{path} is {now}"),
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn the_profile_keeps_its_fields() {
    let read = |file: PathBuf| serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    for release in releases() {
        let directory = tempfile::tempdir().unwrap();
        fs::copy(compile_c(release.join("c/programs/hello.c"), &[]), directory.path().join("hello")).unwrap();
        output(Job::new("./hello").nodes(2).env("TALLY_PROFILE", "run").command().current_dir(&directory));
        assert_contains(&read(directory.path().join("run.json")), &read(release.join("profile.json")), "");
        assert!(directory.path().join("run.html").exists());
    }
}

fn replay(release: &Path, transcript: &Path) {
    let directory = tempfile::tempdir().unwrap();
    let path = format!("{}:{}", staged("bin").display(), env::var("PATH").unwrap());
    for step in lines(transcript).chunk_by(|_, next| !next.starts_with("$ ")) {
        let mut shell = Command::new("sh");
        shell.args(["-ec", step[0].strip_prefix("$ ").unwrap()]).current_dir(&directory);
        shell.env("PATH", &path).env("RELEASE", release).env_remove("SLURM_JOB_ID");
        // One program checks that the fast path is open, which chaos closes.
        let outcome = run(
            shell.env_remove("TALLY_FABRIC").env_remove("TALLY_DEVICES").env_remove("TALLY_CHAOS"),
            LIMIT,
        );
        let printed = format!("{}{}", outcome.assert_success().stdout, outcome.stderr);
        for expected in &step[1..] {
            assert!(printed.contains(expected), "expected {expected:?} from {outcome}");
        }
    }
}

#[test]
fn c_programs_and_command_lines_still_work() {
    if has_program("c++") {
        for release in releases() {
            entries(release.join("transcripts")).iter().for_each(|transcript| replay(&release, transcript));
        }
    }
}

/// Runs a Cargo command on a release's Rust programs, and returns its messages.
fn cargo_on_programs(release: &Path, command: &str) -> String {
    // It is kept between runs, and shares compiled dependencies with the tests of downstream projects.
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("downstream");
    let project = cache.join(command).join(release.file_name().unwrap());
    let manifest = fs::read_to_string(release.join("rust/Cargo.toml.in")).unwrap();
    let manifest = manifest.replace("@RELEASE@", release.to_str().unwrap());
    fs::create_dir_all(&project).unwrap();
    fs::write(project.join("Cargo.toml"), manifest.replace("@REPOSITORY@", repository().to_str().unwrap()))
        .unwrap();
    fs::copy(repository().join("Cargo.lock"), project.join("Cargo.lock")).unwrap();

    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(&project).args([command, "--offline", "--message-format=json-render-diagnostics"]);
    cargo.env("CARGO_TARGET_DIR", cache.join("target"));
    output(cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0"))
}

#[test]
fn rust_programs_still_compile() {
    for release in releases() {
        let messages = cargo_on_programs(&release, "check");
        assert!(messages.contains(r#""kind":["bin"]"#), "{} has no Rust program", release.display());
    }
}

#[test]
#[ignore = "it builds the runtime again, so `make test-slow` runs it"]
fn rust_programs_still_run() {
    for release in releases() {
        let messages = cargo_on_programs(&release, "build");
        let programs = Vec::from_iter(messages.lines().filter_map(|line| {
            Some(serde_json::from_str::<Value>(line).unwrap()["executable"].as_str()?.to_owned())
        }));
        assert!(!programs.is_empty(), "{} has no Rust program", release.display());
        for program in programs {
            Job::new(&program).pes(3).run().assert_success();
            Job::new(&program).pes(3).nodes(2).run().assert_success();
        }
    }
}
