//! Collects each PE's tallies on PE 0, which writes `PATH.json`, `PATH.html` and `PATH.trace.json`.

use std::fs::File;
use std::io::Write;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Acquire;

use parking_lot::Mutex;

use super::format::{FORMAT_VERSION, PeProfile, Profile, RoutineTime, SizeClass, Target};
use super::trace::{self, PeTimeline};
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::log::warn;
use crate::base::os::descriptors;
use crate::context::{self, Signal, SignalOp};
use crate::instrument::tallies::{self, Tallies};
use crate::instrument::timeline;
use crate::job::Job;
use crate::memory;
use crate::progress::status;

/// A PE's slot on PE 0 begins with the length of its text, which arrives after the text.
const LENGTH_BYTES: usize = size_of::<u64>();

/// The three files with their names, until they are written.
///
/// PE 0 opens them at start-up, so that a bad path is reported before the run, and a change of directory does no harm.
static FILES: Mutex<Option<[(String, File); 3]>> = Mutex::new(None);

/// Starts the profile's clock, if the job is profiled. It covers all jobs of the process.
pub(crate) fn start(job: &Job) -> Result<()> {
    let Some(path) = &job.settings.profile else { return Ok(()) };
    timeline::start(timeline::limit(job.pe, job.n_pes));
    let create = |extension: &str| {
        let name = format!("{path}.{extension}");
        let refused = |cause| {
            format!(
                "TALLY_PROFILE: cannot write {name:?}: {cause}; give a path in a directory that exists and is writable"
            )
        };
        let file = descriptors::open!(File::create(&name))
            .map_err(|cause| Error::new(ErrorKind::Setting, refused(cause)))?;
        Ok((name, file))
    };
    if job.pe == 0 {
        *FILES.lock() = Some([create("json")?, create("html")?, create("trace.json")?]);
    }
    Ok(())
}

fn own_profile(job: &Job) -> PeProfile {
    let Tallies { routines, targets, sizes, wait_ns, shm_bytes, net_bytes, direct_bytes, device_bytes } =
        tallies::close_job(job.paths.peers().iter().map(|peer| peer.rdma_bytes()).sum());
    let classes = sizes.into_iter().enumerate().filter(|&(_, operations)| operations > 0);
    PeProfile {
        pe: job.pe,
        node: job.layout().node_of(job.pe),
        elapsed_ns: timeline::read().1.as_nanos() as u64,
        wait_ns,
        shm_bytes,
        packed_bytes: net_bytes.saturating_sub(direct_bytes),
        direct_bytes,
        device_bytes,
        routines: routines
            .into_iter()
            .map(|(name, [calls, ns])| (name.to_owned(), RoutineTime { calls, ns }))
            .collect(),
        targets: targets
            .into_iter()
            .map(|(pe, [operations, bytes])| Target { pe, operations, bytes })
            .collect(),
        sizes: classes
            .map(|(class, operations)| SizeClass { from_bytes: (1 << class) / 2, operations })
            .collect(),
    }
}

/// Starts a put of this PE's part of the profile to PE 0. The result must be kept until that put is complete.
#[must_use]
pub(super) fn send(routine: Routine, job: &Job) -> Vec<u8> {
    let (mut profile, unfinished) = (own_profile(job), status::longest_wait());
    let unfinished = unfinished.as_ref().map(|(text, time)| (text.as_str(), time.as_nanos() as u64));
    profile.wait_ns += unfinished.map_or(0, |(_, time)| time);
    let (slot, capacity) = job.memory.profile_slot(&job.settings, job.pe, job.n_pes);
    let text = serde_json::to_vec(&(profile, PeTimeline::own(unfinished))).unwrap_or_default();
    let bytes = text.len().min(capacity - LENGTH_BYTES);
    let length = Signal { address: slot.cast(), value: bytes as u64, op: SignalOp::Set };
    // SAFETY: the text fits in the slot, and the caller keeps it.
    unsafe {
        context::internal().put_signal_nbi(routine, slot.add(LENGTH_BYTES), text.as_ptr(), bytes, length, 0)
    };
    text
}

/// Sends this PE's part of the profile to PE 0. A barrier must follow, and then [`write`].
pub fn submit(routine: Routine, job: &Job) {
    if job.settings.profile.is_some() {
        context::quiet_all(routine);
        let _text = send(routine, job);
        context::internal().quiet(routine);
    }
}

/// Where the text of `pe` is on PE 0, and its length, which is 0 until it has arrived.
fn part(job: &Job, pe: usize) -> (*const u8, usize) {
    let (slot, _) = job.memory.profile_slot(&job.settings, pe, job.n_pes);
    // SAFETY: the slot is mapped and aligned, and its first word is only accessed atomically.
    (slot.wrapping_add(LENGTH_BYTES), unsafe { AtomicU64::from_ptr(slot.cast()) }.load(Acquire) as usize)
}

pub(super) fn has_all_parts(job: &Job) -> bool {
    (0..job.n_pes).all(|pe| part(job, pe).1 > 0)
}

fn received(job: &Job, pe: usize) -> (PeProfile, PeTimeline) {
    let (start, bytes) = part(job, pe);
    let mut text = vec![0; bytes];
    // SAFETY: the slot holds that many bytes.
    unsafe { memory::copy(text.as_mut_ptr(), start, bytes) };
    serde_json::from_slice(&text).unwrap_or_else(|cause| {
        match text.is_empty() {
            true => warn(format_args!("the profile lacks PE {pe}, which did not answer")),
            false => warn(format_args!("the profile lacks PE {pe}: {cause}")),
        }
        (PeProfile { pe, node: job.layout().node_of(pe), ..PeProfile::default() }, PeTimeline::default())
    })
}

/// On PE 0, writes the files if the job is profiled and they have not been written. Call once the PEs have sent their parts.
pub(crate) fn write(job: &Job, ended_early: bool) {
    let Some(files) = FILES.lock().take() else { return };
    let words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let (pes, timelines): (Vec<_>, Vec<_>) = (0..job.n_pes).map(|pe| received(job, pe)).unzip();
    let profile = Profile { format_version: FORMAT_VERSION, program: words.join(" "), ended_early, pes };
    let json = serde_json::to_string(&profile).unwrap_or_default() + "\n";
    let texts = [json, super::page::render(&profile), trace::render(&profile.pes, &timelines)];
    for ((name, mut file), text) in files.into_iter().zip(texts) {
        if let Err(cause) = file.write_all(text.as_bytes()) {
            warn(format_args!("TALLY_PROFILE: cannot write {name:?}: {cause}"));
        }
    }
}
