//! Reports what every PE is doing: on SIGUSR1, and when a wait outlasts `TALLY_HANG_TIMEOUT`.
//!
//! PE 0 has a thread for the signal. The other PEs have one only if a time-out is set.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::thread::futex::{self, Flags};

use super::states::{self, Answer, PeState};
use crate::base::error::{Result, Routine};
use crate::base::log::report;
use crate::base::os::signals;
use crate::context::{self, Atomic};
use crate::job::Job;
use crate::progress::status::{self, Snapshot};
use crate::{memory, threads};

const ROUTINE: Routine = "the hang report";
/// How long other PEs' progress threads get to answer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);
/// How many PEs are asked at a time, which bounds the memory of a report.
const ASKED_AT_ONCE: usize = 8192;
const REPORT: u32 = 1;
const STOP: u32 = 2;

/// The futex on which the thread sleeps. It is a static so that the signal handler can reach it.
static REQUESTS: AtomicU32 = AtomicU32::new(0);

fn request(what: u32) {
    REQUESTS.fetch_or(what, Release);
    let _ = futex::wake(&REQUESTS, Flags::PRIVATE, 1);
}

extern "C" fn on_signal(_signal: c_int) {
    request(REPORT);
}

/// Changes the action for SIGUSR1, unless the program has its own.
fn replace_handler(from: libc::sighandler_t, to: libc::sighandler_t) {
    // SAFETY: `to` is the default or `on_signal`.
    unsafe { signals::replace_handler(libc::SIGUSR1, from, to, libc::SA_RESTART) };
}

/// Dropping it removes the signal handler and ends the thread.
pub(crate) struct HangReporter {
    thread: Option<JoinHandle<()>>,
}

impl HangReporter {
    pub fn start(job: &'static Job, handles_signal: bool) -> Result<Self> {
        REQUESTS.store(0, Release);
        let has_work = (job.pe == 0 && handles_signal) || job.settings.hang_timeout.is_some();
        let thread = has_work.then(|| threads::spawn("tally-hangs", move || run(job))).transpose()?;
        // Every PE needs the handler, because launchers other than oshrun send the signal to all of them.
        if handles_signal {
            replace_handler(libc::SIG_DFL, on_signal as extern "C" fn(c_int) as usize);
        }
        Ok(Self { thread })
    }
}

impl Drop for HangReporter {
    fn drop(&mut self) {
        replace_handler(on_signal as extern "C" fn(c_int) as usize, libc::SIG_DFL);
        if let Some(thread) = self.thread.take() {
            request(STOP);
            let _ = thread.join();
        }
    }
}

fn run(job: &'static Job) {
    let limit = job.settings.hang_timeout;
    let interval = limit.and_then(|limit| {
        (limit / 8).clamp(Duration::from_millis(10), Duration::from_secs(1)).try_into().ok()
    });
    loop {
        let _ = futex::wait(&REQUESTS, Flags::PRIVATE, 0, interval.as_ref());
        let requests = REQUESTS.swap(0, Acquire);
        if requests & STOP != 0 {
            return;
        }
        if requests & REPORT != 0 && job.pe == 0 {
            report(format_args!("what each PE is doing:{}", states::describe(&gather(job))));
        }
        if let Some(limit) = limit.filter(|&limit| status::longest_stall() >= limit) {
            if is_first_to_report() {
                let states = states::describe(&gather(job));
                report(format_args!(
                    "a wait made no progress for {limit:?} (TALLY_HANG_TIMEOUT); what each PE is doing:{states}"
                ));
                job.termination.end_job(1);
            }
            return;
        }
    }
}

fn wait_for_answers(is_done: impl Fn() -> bool) {
    let deadline = Instant::now() + ANSWER_TIMEOUT;
    while !is_done() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Many PEs time out together, and one report is enough, so they draw numbers from a counter on PE 0. If PE 0 does
/// not answer, all of them report.
fn is_first_to_report() -> bool {
    // The word is leaked, because the answer may arrive after this function has given up.
    let earlier: *mut u32 = Box::leak(Box::new(u32::MAX));
    // SAFETY: the result's place lives for ever.
    let read = || unsafe { memory::load::<u32>(earlier.cast()) };
    // SAFETY: as above.
    unsafe { context::internal().atomic_nbi(ROUTINE, earlier, status::reporters(), Atomic::Add(1), 0) };
    wait_for_answers(|| read() != u32::MAX);
    [0, u32::MAX].contains(&read())
}

/// Reads every PE's status. It never blocks on a PE, because that PE may be the one that is stuck.
fn gather(job: &Job) -> Vec<PeState> {
    let firsts = (0..job.n_pes).step_by(ASKED_AT_ONCE);
    firsts.flat_map(|first| gather_from(first..job.n_pes.min(first + ASKED_AT_ONCE))).collect()
}

fn gather_from(pes: Range<usize>) -> Vec<PeState> {
    const BYTES: usize = size_of::<Snapshot>();
    let mut buffer = vec![0xFF; pes.len() * BYTES];
    let base = buffer.as_mut_ptr();
    // SAFETY: each PE has its own part of the buffer, which is kept while any answer is outstanding.
    let (has_answered, snapshot) = unsafe {
        (0..pes.len()).for_each(|index| {
            context::internal().get_nbi(
                ROUTINE,
                base.add(index * BYTES),
                status::block().cast(),
                BYTES,
                (pes.start + index) as i32,
            )
        });
        // The buffer starts as all ones and a snapshot ends with a zero, so that byte shows whether a PE has
        // answered.
        (
            |index: usize| memory::load::<u8>(base.add((index + 1) * BYTES - 1)) == 0,
            |index: usize| memory::load::<Snapshot>(base.add(index * BYTES)),
        )
    };
    wait_for_answers(|| (0..pes.len()).all(has_answered));
    let answer = |snapshot: Snapshot| Answer {
        wait: (snapshot.wait_id != 0).then(|| snapshot.text()),
        world_syncs: snapshot.world_syncs,
        has_departed: snapshot.departed != 0,
    };
    let states: Vec<PeState> =
        (0..pes.len()).map(|index| has_answered(index).then(|| answer(snapshot(index)))).collect();
    if !context::internal().is_quiet() {
        std::mem::forget(buffer);
    }
    states
}
