//! Starts jobs from different configurations, and prints what each did to the process.

mod mistakes;

use std::fs;
use std::sync::atomic::AtomicU64;

use tally::raw::lifecycle::{self, JobConfig, Language, ThreadLevel};
use tally::raw::memory::Segment;
use tally::raw::{context, heap, job, team};

const ROUTINE: &str = "configuration";
static GLOBAL: AtomicU64 = AtomicU64::new(1);

fn main() -> tally::Result<()> {
    let scenario = std::env::args().nth(1).expect("a scenario");
    let init = |config| lifecycle::init(ROUTINE, ThreadLevel::Multiple, config);
    let mut config = JobConfig::from_environment(Language::C)?;
    let handlers_before = handled_signals();
    let report = || {
        pass_a_word_round();
        println!("{}", describe_process(handlers_before));
    };
    match scenario.as_str() {
        "c" | "bare" | "disagreeing" => {
            config.remaps_globals =
                scenario == "c" || (scenario == "disagreeing" && std::env::var("PMI_RANK").unwrap() == "0");
            config.installs_signal_handlers = scenario == "c";
            init(config)?;
            report();
            lifecycle::finalize(ROUTINE);
        }
        "rust" => {
            let world = tally::init()?;
            report();
            world.finalize();
        }
        "rust_within_c" => {
            init(config)?;
            tally::init()?.finalize();
            report();
            lifecycle::finalize(ROUTINE);
        }
        "c_within_rust" => {
            let world = tally::init()?;
            eprintln!("{}", init(config).unwrap_err());
            report();
            world.finalize();
        }
        mistake => mistakes::make(mistake)?,
    }
    assert_eq!((handled_signals(), is_remapped()), (handlers_before, false), "finalize restores the process");
    Ok(())
}

fn pass_a_word_round() {
    let job = job::current(ROUTINE);
    let word = heap::allocate_zeroed(ROUTINE, 1, 8).cast::<u64>();
    // SAFETY: the word is symmetric, and the barrier separates the put from the read.
    let received = unsafe {
        context::default_context().put_value(ROUTINE, word, 7, ((job.pe + 1) % job.n_pes) as i32);
        team::barrier_all(ROUTINE);
        word.read_volatile()
    };
    assert_eq!(received, 7);
}

fn describe_process(handlers_before: u64) -> String {
    let job = job::current(ROUTINE);
    format!(
        "remapped={} handlers={} paths_to_globals={} peers={}",
        is_remapped(),
        handled_signals() != handlers_before,
        (0..job.n_pes).any(|pe| job.paths.peer_to(pe, Segment::Globals).is_some()),
        job.paths.peers().len()
    )
}

/// A bit for each standard signal that has a handler. The C library takes a higher one with its first thread.
fn handled_signals() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
    u64::from_str_radix(mask.trim(), 16).unwrap() & ((1 << 31) - 1)
}

/// Whether a global variable lies in the node's memfd.
fn is_remapped() -> bool {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    maps.lines().filter(|line| line.contains("memfd:")).any(|line| {
        let (start, end) = line.split(' ').next().unwrap().split_once('-').unwrap();
        let [start, end] = [start, end].map(|address| usize::from_str_radix(address, 16).unwrap());
        (start..end).contains(&GLOBAL.as_ptr().addr())
    })
}
