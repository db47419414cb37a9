//! `tally-compare`, which `make compare` runs: Tally beside other OpenSHMEM libraries and the machine's floor.

mod apps;
mod chart;
mod far_apart;
mod library;
mod markdown;
mod process;
mod results;
mod runner;
mod rust_rows;
mod sections;

use std::fs;
use std::io::{self, Write};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use library::Library;
use results::{Role, Table};
use runner::Runner;
use sections::{SECTIONS, Section};

/// Times Tally beside other OpenSHMEM libraries and the machine's floor
#[derive(Parser)]
#[command(name = "tally-compare", args_override_self = true)]
struct Options {
    /// Another library, or another build of Tally, as [NAME=]PREFIX or [NAME=]OSHCC,OSHRUN
    #[arg(long, value_name = "LIBRARY")]
    with: Vec<String>,
    /// Likewise, for a library that is set up to use TCP within a machine; it runs in the TCP rows only
    #[arg(long, value_name = "LIBRARY")]
    with_tcp: Vec<String>,
    /// Leaves out the Open MPI in /usr
    #[arg(long)]
    no_default: bool,
    /// Runs the sections of whole applications, as `make compare-apps` does, instead of the others
    #[arg(long)]
    apps: bool,
    /// Gives the applications tiny sizes, to check only that they run and get the right answers
    #[arg(long)]
    quick: bool,
    /// The sections to run [default: all]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(SECTIONS.iter().map(|section| section.name)))]
    sections: Vec<String>,
    /// The rows to run [default: all]
    #[arg(long, value_delimiter = ',')]
    rows: Vec<String>,
    /// How often each library runs
    #[arg(long, default_value = "5")]
    runs: NonZeroUsize,
    /// The seconds that one run may take
    #[arg(long, value_name = "SECONDS", default_value = "300")]
    time_limit: NonZeroU64,
    /// Where results.md, results.json and chart.svg go [default: compare/ or compare-apps/ beside this program]
    #[arg(long, value_name = "DIRECTORY")]
    output: Option<PathBuf>,
    /// Runs the Rust rows, as a PE of a job
    #[arg(long, hide = true)]
    as_pe: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if options.as_pe {
        return rust_rows::run(&options.rows);
    }
    let selection = select(&options)?;
    let program = std::env::current_exe()?;
    let usual_output = program.with_file_name(if options.apps { "compare-apps" } else { "compare" });
    let output = options.output.clone().unwrap_or(usual_output);
    fs::create_dir_all(&output).with_context(|| format!("cannot make {output:?}"))?;
    let runner = Runner {
        libraries: libraries(&options, &program.with_file_name("stage"))?,
        runs: options.runs.get(),
        time_limit: Duration::from_secs(options.time_limit.get()),
        is_quick: options.quick,
        programs: tempfile::tempdir_in(&output).with_context(|| format!("cannot write in {output:?}"))?,
    };
    let machine = describe_machine();
    let mut page = format!(
        "{machine}. Each figure is the median of {} runs, with their range as a share of it. \
         Each ratio is the median of the runs' own ratios.\n",
        runner.runs
    );
    if cfg!(debug_assertions) {
        page += "\n**Tally was built without optimisation, so its figures mean nothing.**\n";
    }
    if options.quick {
        page += "\n**The applications ran with tiny sizes, so their figures mean nothing.**\n";
    }
    io::stdout().write_all(page.as_bytes())?;
    let mut publish = |text: String| {
        page += &text;
        io::stdout().write_all(text.as_bytes())
    };
    let mut tables = Vec::new();
    for (section, rows) in selection {
        let table = runner.measure(section, &rows)?;
        publish(markdown::section(&table))?;
        tables.push(table);
    }
    let json = serde_json::json!({"format": 1, "machine": machine, "runs": runner.runs, "sections": tables});
    save(&output.join("results.md"), Some(page))?;
    save(&output.join("results.json"), Some(format!("{json:#}\n")))?;
    save(&output.join("chart.svg"), chart::draw(&tables))?;
    eprintln!("The results are in {}", output.display());
    let is_ours = |table: &Table| {
        table.failures.iter().any(|(column, _)| {
            matches!(table.columns[*column].role, Role::Subject | Role::OtherFabric | Role::Baseline)
        })
    };
    ensure!(!tables.iter().any(is_ours), "a run of Tally or of the floor failed; its messages are above");
    Ok(())
}

/// The sections that have a selected row, with those rows and the section's unit.
fn select(options: &Options) -> Result<Vec<(&'static Section, Vec<&'static str>)>> {
    let is_in = |list: &[String], name: &str| list.is_empty() || list.iter().any(|listed| listed == name);
    let is_wanted = |section: &&Section| match options.sections.is_empty() {
        true => section.is_of_apps() == options.apps,
        false => is_in(&options.sections, section.name),
    };
    let sections = || SECTIONS.iter().filter(is_wanted);
    let known: std::collections::BTreeSet<&str> = sections().flat_map(Section::rows).collect();
    for row in &options.rows {
        ensure!(known.contains(row.as_str()), "these sections have no row {row:?}; they have {known:?}");
    }
    let chosen = sections().filter(|section| section.rows().any(|row| is_in(&options.rows, row)));
    let rows_of = |section: &Section| {
        section.rows().filter(|&row| is_in(&options.rows, row) || section.unit() == Some(row)).collect()
    };
    Ok(chosen.map(|section| (section, rows_of(section))).collect())
}

fn libraries(options: &Options, stage: &Path) -> Result<Vec<Library>> {
    let mut libraries = vec![Library::under(Some("Tally"), stage, false).context("run `make build` first")?];
    if !options.no_default {
        match Library::under(None, Path::new("/usr"), false).ok().filter(Library::is_open_mpi) {
            Some(library) if Path::new("/usr/bin/oshcc").exists() => libraries.push(library),
            _ => eprintln!(
                "Open MPI is left out: /usr/bin lacks its oshcc and oshrun (Debian: libopenmpi-dev)"
            ),
        }
    }
    let others =
        options.with.iter().map(|text| (text, false)).chain(options.with_tcp.iter().map(|text| (text, true)));
    for (text, is_on_tcp) in others {
        let library =
            Library::find(text, is_on_tcp).with_context(|| format!("cannot use the library {text:?}"))?;
        let is_new = !["Floor", "PEs", "Threads"].contains(&library.name.as_str())
            && libraries.iter().all(|known| known.name != library.name);
        ensure!(is_new, "two columns would be called {:?}; put another NAME= before {text:?}", library.name);
        libraries.push(library);
    }
    Ok(libraries)
}

fn describe_machine() -> String {
    let facts = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model =
        facts.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim()));
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    let kernel = rustix::system::uname();
    format!(
        "{}, {processors} processors, Linux {}",
        model.unwrap_or(std::env::consts::ARCH),
        kernel.release().to_string_lossy()
    )
}

/// With no contents, removes what an earlier comparison left.
fn save(path: &Path, contents: Option<String>) -> Result<()> {
    match contents {
        Some(contents) => fs::write(path, contents),
        None if path.exists() => fs::remove_file(path),
        None => Ok(()),
    }
    .with_context(|| format!("cannot write {path:?}"))
}
