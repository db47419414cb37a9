//! What one PE checks and times against a PE of another node.
//!
//! Throughout the checks the target only computes: it watches its own memory, and makes no call into the library.

use std::slice;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Acquire;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use tally::raw::context::{Context, Signal, SignalOp, default_context};
use tally::raw::memory::Atomic;
use tally::raw::{heap, team};

use super::SELF_TEST;
use super::cluster::Cluster;
use super::schedule::{Pass, Role};

/// Long enough to be striped, and to be overtaken by a flag that is not ordered behind it.
const ORDERED_BYTES: usize = 512 << 10;
/// One word, a size that travels in a packet, and one that takes the RDMA lane on every fabric.
pub const CHECKED_SIZES: [usize; 3] = [8, 3001, 100_003];
const BULK_BYTES: usize = 1 << 20;
/// Each test takes its data from another offset of one pattern, below this.
const OFFSETS: usize = 4099;
/// How long a target computes before it concludes that operations need its help.
const PATIENCE: Duration = Duration::from_secs(15);
/// A burst of bulk puts grows until it lasts this long, and many round trips.
const BURST: Duration = Duration::from_millis(4);
const LONGEST_BURST: usize = 128;
/// How many of its faults, and of its slowest pairs, a PE reports.
const REPORTED: usize = 3;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Speed {
    /// The round trip of an 8-byte get, in seconds.
    pub latency: f64,
    /// Of 1 MiB puts, in bits a second.
    pub bandwidth: f64,
}

impl Speed {
    /// The median of each figure. Of two middle values it takes the better, so that one of two can stand out.
    pub fn median(speeds: impl Iterator<Item = Self>) -> Option<Self> {
        let (mut latencies, mut bandwidths): (Vec<f64>, Vec<f64>) =
            speeds.map(|it| (it.latency, it.bandwidth)).unzip();
        latencies.sort_by(f64::total_cmp);
        bandwidths.sort_by(f64::total_cmp);
        Some(Self {
            bandwidth: *bandwidths.get(bandwidths.len() / 2)?,
            latency: latencies[(latencies.len() - 1) / 2],
        })
    }
}

/// One PE's results of one pass. Their size does not grow with the job.
#[derive(Serialize, Deserialize)]
pub struct Findings {
    pub pe: usize,
    pub rail: Option<usize>,
    /// The median over the other nodes, if this PE has tested any.
    pub typical: Option<Speed>,
    /// The targets with the least bandwidth and with the longest latency.
    pub slowest: Vec<(usize, Speed)>,
    pub faults: Vec<String>,
}

/// The symmetric memory that testers write.
#[repr(C)]
struct Inbox {
    fenced: [u8; ORDERED_BYTES],
    signalled: [u8; ORDERED_BYTES],
    bulk: [u8; BULK_BYTES],
    /// Each is set to the number of the step: after `fenced`, with `signalled`, and after all checks.
    flags: [u64; 3],
    word: u64,
}

struct Bench {
    context: &'static Context,
    inbox: *mut Inbox,
    /// Symmetric, and equal on all PEs.
    pattern: &'static [u8],
}

/// Bytes that are never zero and do not repeat, so that missing or misplaced ones are detected.
pub fn pattern(seed: usize, bytes: usize) -> Vec<u8> {
    let mut data = vec![0; bytes];
    fastrand::Rng::with_seed(seed as u64 ^ (bytes as u64) << 40).fill(&mut data);
    data.iter_mut().for_each(|byte| *byte |= 1);
    data
}

/// Collective over a running job. Returns `None` if this PE has nothing to report.
pub fn test(cluster: &Cluster, pass: &Pass, pe: usize) -> Result<Option<Findings>> {
    let data = pattern(0, BULK_BYTES + OFFSETS);
    let source = heap::try_allocate(SELF_TEST, data.len(), 4096, false)?.as_ptr();
    // SAFETY: the block has that length, nothing else writes to it, and the bench is dropped before the job ends.
    let pattern = unsafe {
        source.copy_from(data.as_ptr(), data.len());
        slice::from_raw_parts(source, data.len())
    };
    let inbox = heap::try_allocate(SELF_TEST, size_of::<Inbox>(), 4096, true)?.as_ptr().cast();
    let bench = Bench { context: default_context(), inbox, pattern };
    let (mut speeds, mut faults) = (Vec::new(), Vec::new());
    for (step, role) in (1..).zip(pass.roles(cluster.node_of(pe), pe)) {
        let (tester, target, wrong) = match role {
            Role::Tests(target) => (pe, target, bench.check(step, target as i32)),
            Role::IsTestedBy(tester) => (tester, pe, bench.watch(step)),
            Role::Rests => (pe, pe, Vec::new()),
        };
        let [from, to] = [tester, target].map(|pe| cluster.place(pe, pass.rail));
        faults.extend(wrong.iter().map(|what| format!("from {from} to {to}: {what}")));
        // No target computes during the timing, and none is written to before it has looked at its memory.
        team::barrier_all(SELF_TEST);
        if let Role::Tests(target) = role {
            speeds.push((target, bench.time(target as i32)));
        }
        team::barrier_all(SELF_TEST);
    }
    faults.truncate(REPORTED);
    let typical = Speed::median(speeds.iter().map(|&(_, speed)| speed));
    speeds.sort_by(|one, other| one.1.bandwidth.total_cmp(&other.1.bandwidth));
    let mut rest = speeds.split_off(speeds.len().min(REPORTED));
    rest.sort_by(|one, other| other.1.latency.total_cmp(&one.1.latency));
    speeds.extend(rest.into_iter().take(REPORTED));
    let findings = Findings { pe, rail: pass.rail, typical, slowest: speeds, faults };
    Ok(Some(findings).filter(|findings| findings.typical.is_some() || !findings.faults.is_empty()))
}

impl Bench {
    fn data(&self, step: u64, bytes: usize) -> &[u8] {
        &self.pattern[step as usize % OFFSETS..][..bytes]
    }

    /// The tester's half of the checks. Returns what was wrong.
    fn check(&self, step: u64, target: i32) -> Vec<String> {
        let (context, inbox, mut wrong) = (self.context, self.inbox, Vec::new());
        let ordered = self.data(step, ORDERED_BYTES).as_ptr();
        // SAFETY: the inbox is symmetric and has room for each transfer, and this PE alone writes to the target's. Each
        // local buffer outlives its transfer.
        unsafe {
            let flag = move |index: usize| &raw mut (*inbox).flags[index];
            let raise =
                |index| context.put(SELF_TEST, flag(index).cast(), (&raw const step).cast(), 8, target);
            let bulk = (&raw mut (*inbox).bulk).cast();
            for bytes in CHECKED_SIZES {
                let (sent, mut fetched) = (self.data(step + bytes as u64, bytes).to_vec(), vec![0; bytes]);
                context.put(SELF_TEST, bulk, sent.as_ptr(), bytes, target);
                context.quiet(SELF_TEST);
                context.get(SELF_TEST, fetched.as_mut_ptr(), bulk, bytes, target);
                if fetched != sent {
                    wrong.push(format!("a put and a get of {bytes} bytes gave wrong data"));
                }
            }
            let update = |operation| context.atomic(SELF_TEST, &raw mut (*inbox).word, operation, target);
            update(Atomic::Swap(step));
            if [update(Atomic::Add(1)), update(Atomic::Fetch)] != [step, step + 1] {
                wrong.push("an atomic add gave a wrong value".to_owned());
            }
            context.put_nbi(SELF_TEST, (&raw mut (*inbox).fenced).cast(), ordered, ORDERED_BYTES, target);
            context.fence(SELF_TEST);
            raise(0);
            let signal = Signal { address: flag(1), value: step, op: SignalOp::Set };
            context.put_signal_nbi(
                SELF_TEST,
                (&raw mut (*inbox).signalled).cast(),
                ordered,
                ORDERED_BYTES,
                signal,
                target,
            );
            context.quiet(SELF_TEST);
            raise(2);
            context.quiet(SELF_TEST);
        }
        wrong
    }

    /// The target's half of the checks. Returns what was wrong.
    fn watch(&self, step: u64) -> Vec<String> {
        let (inbox, mut wrong) = (self.inbox, Vec::new());
        // SAFETY: the inbox lives as long as the job.
        let blocks =
            unsafe { [(&raw const (*inbox).fenced, "a fence"), (&raw const (*inbox).signalled, "a signal")] };
        for index in 0..3 {
            // SAFETY: the flag is aligned, and the runtime writes it whole.
            let (flag, started) =
                (unsafe { AtomicU64::from_ptr(&raw mut (*inbox).flags[index]) }, Instant::now());
            while flag.load(Acquire) != step {
                if started.elapsed() > PATIENCE {
                    wrong.push(format!("no progress in {PATIENCE:?} while the target made no library call"));
                    return wrong;
                }
                std::thread::yield_now();
            }
            let Some(&(block, order)) = blocks.get(index) else { break };
            // SAFETY: the flag says that the put is complete. If it is not, the comparison only reads stale bytes.
            let arrived = unsafe { &*block }.rchunks(4096);
            // The end of a put is the likeliest part to be late, so that is looked at first.
            if !arrived.eq(self.data(step, ORDERED_BYTES).rchunks(4096)) {
                wrong.push(format!("the data before {order} was wrong or late"));
            }
        }
        wrong
    }

    /// Takes the best of several tries, since the noise of a busy machine only ever slows one down.
    fn time(&self, target: i32) -> Speed {
        // SAFETY: the inbox lives as long as the job.
        let (context, bulk) = (self.context, unsafe { &raw mut (*self.inbox).bulk }.cast());
        let (mut word, mut latency, started) = ([0; 8], Duration::MAX, Instant::now());
        for _ in (0..32).take_while(|&tried| tried < 3 || started.elapsed() < BURST) {
            // SAFETY: both ends have 8 bytes.
            latency =
                latency.min(timed(|| unsafe { context.get(SELF_TEST, word.as_mut_ptr(), bulk, 8, target) }));
        }
        let burst = |puts: usize| {
            timed(|| {
                // SAFETY: both ends are symmetric and have that length. The target does not read its own.
                (0..puts).for_each(|_| unsafe {
                    context.put_nbi(SELF_TEST, bulk, self.pattern.as_ptr(), BULK_BYTES, target)
                });
                context.quiet(SELF_TEST);
            })
        };
        let (mut puts, mut time) = (1, burst(1));
        while time < BURST.max(10 * latency) && puts < LONGEST_BURST {
            puts *= 2;
            time = burst(puts);
        }
        let time = time.min(burst(puts));
        Speed {
            latency: latency.as_secs_f64(),
            bandwidth: (8 * puts * BULK_BYTES) as f64 / time.as_secs_f64(),
        }
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}
