//! `tally-osu`: the OSU one-sided and OpenSHMEM micro-benchmarks, on Tally's safe Rust API.

mod atomics;
mod collectives;
mod method;
mod options;
mod placement;
mod ports;
mod report;
mod transfers;

use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use tally::World;

use method::Bench;
use options::Options;
use report::Report;

fn main() -> Result<ExitCode> {
    // `make build` asks for this, and starts no job.
    if std::env::args_os().skip(1).eq(["--man-page"]) {
        clap_mangen::Man::new(Options::definition(ports::names())).render(&mut std::io::stdout())?;
        return Ok(ExitCode::SUCCESS);
    }
    let options = Options::from_command_line(ports::names());
    let accelerator = options.as_ref().ok().and_then(|options| options.accelerator);
    // Without the device, a job on the host lets PE 0 alone say so.
    let (world, device) = match accelerator.map(|kind| tally::init_with_device(kind.into())) {
        Some(Ok(world)) => (world, Ok(())),
        Some(Err(cause)) => (tally::init()?, Err(anyhow!("{cause}; or leave out -d and D"))),
        None => (tally::init()?, Ok(())),
    };
    // All PEs meet the same error, and one copy of the message is enough.
    let status = match options.map(|options| device.and_then(|()| run(&world, &options))) {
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
        !options.memory.iter().any(|word| word == "global"),
        "safe Rust has no symmetric globals; give `heap`, or build OSU's C sources with oshcc"
    );
    let n_pes = world.n_pes();
    for port in ports::select(&options.names, n_pes) {
        ensure!(
            port.pes.admits(n_pes),
            "{} needs {}, not {n_pes}; start it with oshrun -np 2",
            port.name,
            port.pes.describe()
        );
        let mut bench = Bench { world, options, report: Report::new(world, options, port.name, port.title) };
        (port.run)(&mut bench)?;
        bench.report.finish()?;
    }
    Ok(())
}
