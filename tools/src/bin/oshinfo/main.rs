//! `oshinfo`: what Tally finds on this host, and a test of a whole job.

mod self_test;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser};
use tally::raw::device;
use tally::raw::fabric::{self, Preview};
use tally::raw::settings::{self, FabricChoice, Settings};
use tally_tools::{parse_or_exit, report, serve_man_page};

/// Lists the fabrics, devices and accelerator of this host: those that a job would use, and why others are refused.
#[derive(Parser)]
#[command(name = "oshinfo", version)]
struct Arguments {
    /// As a job of two PEs or more: check and time every adapter between every pair of nodes, and write a report
    #[arg(long, group = "mode")]
    self_test: bool,
    /// Where the self-test writes its report [default: tally-self-test.txt]
    #[arg(long, value_name = "FILE", requires = "self_test")]
    report: Option<PathBuf>,
    /// List every setting, with its present value
    #[arg(long, group = "mode")]
    settings: bool,
    /// Print the settings as the manual's table
    #[arg(long, group = "mode")]
    settings_markdown: bool,
}

fn main() -> ExitCode {
    serve_man_page(Arguments::command);
    match run(&parse_or_exit(std::env::args_os())) {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` has closed the pipe, which is not an error.
        Err(cause)
            if cause
                .downcast_ref()
                .is_some_and(|cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(cause) => {
            report("oshinfo", cause);
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &Arguments) -> Result<()> {
    if arguments.self_test {
        return self_test::run(arguments.report.as_deref().unwrap_or("tally-self-test.txt".as_ref()));
    }
    if arguments.settings_markdown {
        return Ok(write!(io::stdout(), "{}", settings::markdown())?);
    }
    settings::unknown_names()
        .iter()
        .for_each(|warning| report("oshinfo", format_args!("warning: {warning}")));
    if arguments.settings {
        write!(io::stdout(), "{}", settings::describe())?;
    }
    let settings = Settings::from_environment()?;
    if arguments.settings { Ok(()) } else { list_fabrics(&settings) }
}

fn list_fabrics(settings: &Settings) -> Result<()> {
    let Preview { table, chosen } = fabric::preview(settings)?;
    let mut output = io::stdout().lock();
    writeln!(output, "Tally {}\n\nFabrics and devices, best first:{table}\n", env!("CARGO_PKG_VERSION"))?;
    match chosen {
        Some((fabric, devices, reaches_hosts)) => {
            let limit = if reaches_hosts { "" } else { ", which joins only virtual nodes of this host" };
            writeln!(output, "Chosen: {fabric} on {}{limit}", devices.join(", "))?;
            if devices.len() > 1 {
                writeln!(
                    output,
                    "A PE that has the node to itself stripes over all of these; several PEs share them out."
                )?;
            }
        }
        None if settings.fabric == FabricChoice::Auto => {
            writeln!(output, "Chosen: none. Jobs on one node need no fabric.")?
        }
        None => bail!("the fabric that TALLY_FABRIC names cannot start"),
    }
    Ok(writeln!(output, "\n{}", device::preview(settings))?)
}
