//! `tally-osu`: the OSU one-sided and OpenSHMEM micro-benchmarks, on Tally's safe Rust API.

mod atomics;
mod collectives;
mod method;
mod options;
mod ports;
mod report;
mod transfers;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use tally::World;

use method::Bench;
use options::Options;
use ports::{Pes, Port};
use report::Report;

fn main() -> Result<ExitCode> {
    let world: World = tally::init()?;
    // All PEs meet the same error, and one copy of the message is enough.
    let status: u8 = match Options::try_parse().map(|options| run(&world, &options)) {
        Ok(Ok(())) => 0,
        Ok(Err(error)) => {
            if world.pe() == 0 {
                eprintln!("tally-osu: {error:#}");
            }
            1
        }
        Err(usage) => {
            if world.pe() == 0 {
                usage.print()?;
            }
            usage.exit_code() as u8
        }
    };
    world.finalize();
    Ok(ExitCode::from(status))
}

fn run(world: &World, options: &Options) -> Result<()> {
    ensure!(
        options.memory.as_deref() != Some("global"),
        "safe Rust has no symmetric globals; give `heap`, or build OSU's C sources with oshcc"
    );
    for port in options.ports(world.n_pes()) {
        let n_pes: usize = world.n_pes();
        ensure!(
            port.pes.admits(n_pes),
            "{} needs {}, not {n_pes}; start it with oshrun -np 2",
            port.name,
            needs(port)
        );
        let mut bench = Bench { world, options, report: Report::new(world, options, port) };
        (port.run)(&mut bench)?;
        bench.report.finish()?;
    }
    Ok(())
}

fn needs(port: &Port) -> &'static str {
    match port.pes {
        Pes::Two => "exactly two PEs",
        Pes::Pairs => "an even number of PEs",
        Pes::Several => "at least two PEs",
    }
}
