//! Checks data between all PEs of a job, and times each kind of path.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::slice;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tally::raw::context::{Context, default_context};
use tally::raw::error::Routine;
use tally::raw::fatal::fatal;
use tally::raw::job::{self, Job};
use tally::raw::lifecycle::{self, JobConfig, Language, ThreadLevel};
use tally::raw::memory::Atomic;
use tally::raw::{collective, heap, team};

const SELF_TEST: Routine = "oshinfo --self-test";

const HOW_TO_TEST: &str = "To test the network, run on two hosts:
  oshrun -H HOST1,HOST2 oshinfo --self-test
or, over this host's loopback only:
  oshrun --virtual-nodes 2 oshinfo --self-test";

const BULK_BYTES: usize = 1 << 20;
/// One word, a size that travels in a packet, and one that takes the RDMA lane on every fabric.
const CHECKED_SIZES: [usize; 3] = [8, 3001, 100_003];
const TIME_PER_FIGURE: Duration = Duration::from_millis(50);
/// How many other nodes are timed. More would lengthen the report and add little.
const TIMED_NODES: usize = 8;
const TEXT_BYTES: usize = 512;

struct Bench {
    job: &'static Job,
    context: &'static Context,
    /// A symmetric block of `BULK_BYTES`, for puts and gets.
    block: *mut u8,
    /// A symmetric word, for atomics.
    word: *mut u64,
}

pub fn run() -> Result<()> {
    lifecycle::init(SELF_TEST, ThreadLevel::Single, JobConfig::from_environment(Language::C)?)?;
    let bench = Bench {
        job: job::current(SELF_TEST),
        context: default_context(),
        block: heap::try_allocate(SELF_TEST, BULK_BYTES, 4096, true)?.as_ptr(),
        word: heap::try_allocate(SELF_TEST, 8, 8, true)?.as_ptr().cast(),
    };
    // Print after each step, so that the output of a job that hangs shows how far it got.
    let tell = |text: &str| if bench.job.pe == 0 { writeln!(io::stdout(), "{text}") } else { Ok(()) };
    tell(&describe(bench.job)?)?;
    bench.check_all_pairs();
    let n_pes = bench.job.n_pes;
    if n_pes > 1 {
        tell(&format!(
            "\nPuts, gets and atomics are correct for all {} pairs of source and target PE.",
            n_pes.pow(2)
        ))?;
        if bench.job.pe == 0 {
            bench.timed_pes().into_iter().try_for_each(|pe| tell(&bench.time(pe)))?;
        }
        untested(bench.job).map_or(Ok(()), |text| tell(&format!("\n{text}")))?;
    }
    lifecycle::finalize(SELF_TEST);
    ensure!(
        n_pes > 1,
        "the job has one PE, so neither shared memory nor a network was tested. {HOW_TO_TEST}"
    );
    Ok(())
}

/// A note on what this job could not test, if it has one node or only virtual nodes.
fn untested(job: &Job) -> Option<String> {
    if job.layout().n_nodes() == 1 {
        return Some(format!("No network was tested, because all PEs are on one node. {HOW_TO_TEST}"));
    }
    let is_virtual = std::env::var_os("TALLY_VIRTUAL_NODE").is_some_and(|node| !node.is_empty());
    is_virtual.then(|| {
        "These nodes are virtual. Only a job on several hosts tests the network between hosts.".to_owned()
    })
}

/// The job's shape, and the host and the networks of each node.
fn describe(job: &Job) -> Result<String> {
    let system = rustix::system::uname();
    let host =
        [system.nodename(), system.release(), system.machine()].map(|name| name.to_string_lossy()).join(" ");
    let own: Vec<String> =
        [host].into_iter().chain(job.paths.asynchronous().iter().map(|peer| peer.describe())).collect();
    let all = gather_texts(job, &own.join("\n"))?;
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let n_nodes = job.layout().n_nodes();
    let mut text = format!(
        "Tally {}: {} on {}",
        env!("CARGO_PKG_VERSION"),
        counted(job.n_pes, "PE"),
        counted(n_nodes, "node")
    );
    for node in 0..n_nodes {
        let records: Vec<&String> = job.layout().members(node).iter().map(|&pe| &all[pe as usize]).collect();
        text += &format!(
            "\nNode {node}: {}, {}",
            records[0].lines().next().unwrap_or_default(),
            counted(records.len(), "PE")
        );
        for network in records.iter().flat_map(|record| record.lines().skip(1)).collect::<BTreeSet<&str>>() {
            text += &format!("\n  {network}");
        }
    }
    Ok(text)
}

/// Every PE's text, by PE.
fn gather_texts(job: &Job, own: &str) -> Result<Vec<String>> {
    let total = TEXT_BYTES * job.n_pes;
    let all = heap::try_allocate(SELF_TEST, total, 1, true)?.as_ptr();
    // SAFETY: the zeroed block has a slot for each PE. The collective fills the other PEs' slots, and nothing
    // writes to the block once it has returned.
    let texts = unsafe {
        let slot = all.add(TEXT_BYTES * job.pe);
        slot.copy_from(own.as_ptr(), own.len().min(TEXT_BYTES));
        collective::fcollect(SELF_TEST, team::world(SELF_TEST), all, slot, TEXT_BYTES);
        slice::from_raw_parts(all, total)
    };
    Ok(texts.chunks(TEXT_BYTES).map(|text| String::from_utf8_lossy(text).replace('\0', "")).collect())
}

/// Test data that depends on the pair of PEs and on the position, so that misplaced bytes are detected.
fn pattern(from: usize, to: usize, bytes: usize) -> Vec<u8> {
    let seed = from * 31 + to * 17 + bytes;
    (0..bytes).map(|index| ((seed + index) % 251 + 1) as u8).collect()
}

impl Bench {
    /// In round `shift`, each PE is the only one to touch the PE that many places after it.
    fn check_all_pairs(&self) {
        let (me, n_pes) = (self.job.pe, self.job.n_pes);
        for shift in 0..n_pes {
            let (to, from) = ((me + shift) % n_pes, (me + n_pes - shift) % n_pes);
            let expect = |is_right: bool, what: &str, pe: usize| {
                if !is_right {
                    fatal(
                        SELF_TEST,
                        format_args!("{what} PE {pe} over {} gave wrong data", self.job.describe_path(pe)),
                    );
                }
            };
            for bytes in CHECKED_SIZES {
                let (sent, mut fetched) = (pattern(me, to, bytes), vec![0u8; bytes]);
                // SAFETY: every buffer has `bytes`. The block is read after the barrier that completes the put to
                // it, and `received` is last used before the barrier that lets the next put start.
                let received = unsafe {
                    self.context.put(SELF_TEST, self.block, sent.as_ptr(), bytes, to as i32);
                    team::barrier_all(SELF_TEST);
                    self.context.get(SELF_TEST, fetched.as_mut_ptr(), self.block, bytes, to as i32);
                    slice::from_raw_parts(self.block, bytes)
                };
                expect(received == pattern(from, me, bytes), &format!("a put of {bytes} bytes from"), from);
                expect(fetched == sent, &format!("a get of {bytes} bytes from"), to);
                team::barrier_all(SELF_TEST);
            }
            // SAFETY: `word` is an aligned, symmetric `u64` that only atomics touch.
            let earlier = unsafe { self.context.atomic(SELF_TEST, self.word, Atomic::Add(1), to as i32) };
            expect(earlier == shift as u64, "an atomic add on", to);
        }
        team::barrier_all(SELF_TEST);
    }

    /// The targets to time from PE 0: another PE on its node, and one PE on each of the next nodes.
    fn timed_pes(&self) -> Vec<usize> {
        let layout = self.job.layout();
        let others = (1..layout.n_nodes()).take(TIMED_NODES).map(|node| &layout.members(node)[0]);
        layout.members(0).get(1).into_iter().chain(others).map(|&pe| pe as usize).collect()
    }

    fn time(&self, pe: usize) -> String {
        let (context, target) = (self.context, pe as i32);
        // SAFETY: the block and the word are symmetric, and nobody else uses them now.
        let [put, get, add, bulk_put, bulk_get] = unsafe {
            let put = |bytes: usize| {
                context.put_nbi(SELF_TEST, self.block, self.block, bytes, target);
                context.quiet(SELF_TEST);
            };
            let get = |bytes: usize| context.get(SELF_TEST, self.block, self.block, bytes, target);
            [
                microseconds(|| put(8)),
                microseconds(|| get(8)),
                microseconds(|| _ = context.atomic(SELF_TEST, self.word, Atomic::Add(1), target)),
                microseconds(|| put(BULK_BYTES)),
                microseconds(|| get(BULK_BYTES)),
            ]
        };
        let [put_rate, get_rate] = [bulk_put, bulk_get].map(|time| BULK_BYTES as f64 / time);
        format!(
            "\nPE 0 to PE {pe}: {}\n  8 bytes: put and quiet {put:.3} us, get {get:.3} us, fetch-add {add:.3} us\n  \
             1 MiB: put {put_rate:.0} MB/s, get {get_rate:.0} MB/s",
            self.job.describe_path(pe)
        )
    }
}

/// The mean time of `operation`. It runs in batches of doubling size, so that reading the clock adds almost nothing.
fn microseconds(operation: impl Fn()) -> f64 {
    operation();
    let (started, mut count) = (Instant::now(), 0u64);
    while started.elapsed() < TIME_PER_FIGURE {
        (0..=count).for_each(|_| operation());
        count = 2 * count + 1;
    }
    started.elapsed().as_secs_f64() * 1e6 / count as f64
}
