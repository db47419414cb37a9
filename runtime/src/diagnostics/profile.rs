//! Collects each PE's tallies on PE 0, which writes `PATH.json` and `PATH.html`.

use std::fs::File;
use std::io::Write;
use std::time::Instant;

use parking_lot::Mutex;

use super::format::{FORMAT_VERSION, PeProfile, Profile, RoutineTime, SizeClass, Target};
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::log::warn;
use crate::base::os::descriptors;
use crate::context;
use crate::instrument::tallies::{self, Tallies};
use crate::job::Job;
use crate::memory;

static FIRST_INIT: Mutex<Option<Instant>> = Mutex::new(None);
/// Opened at start-up, so that neither a bad path nor a later change of directory costs the run.
static FILES: Mutex<Vec<(String, File)>> = Mutex::new(Vec::new());

pub fn start(job: &Job) -> Result<()> {
    let Some(path) = &job.settings.profile else { return Ok(()) };
    FIRST_INIT.lock().get_or_insert_with(Instant::now);
    let create = |extension: &str| {
        let name: String = format!("{path}.{extension}");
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
        *FILES.lock() = vec![create("json")?, create("html")?];
    }
    Ok(())
}

fn own_profile(job: &Job) -> PeProfile {
    let Tallies { routines, targets, sizes, wait_ns, shm_bytes, net_bytes, direct_bytes } =
        tallies::close_job(job.paths.peers().iter().map(|peer| peer.rdma_bytes()).sum());
    let classes = sizes.into_iter().enumerate().filter(|&(_, operations)| operations > 0);
    PeProfile {
        pe: job.pe,
        node: job.layout().node_of(job.pe),
        elapsed_ns: FIRST_INIT.lock().map_or(0, |start| start.elapsed().as_nanos() as u64),
        wait_ns,
        shm_bytes,
        packed_bytes: net_bytes.saturating_sub(direct_bytes),
        direct_bytes,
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

/// Leaves this PE's part with PE 0. A barrier must follow, and then [`write`].
pub fn submit(routine: Routine, job: &Job) {
    if job.settings.profile.is_some() {
        context::quiet_all(routine);
        let (slot, capacity) = job.memory.profile_slot(job.pe, job.n_pes);
        let text: Vec<u8> = serde_json::to_vec(&own_profile(job)).unwrap_or_default();
        // SAFETY: a blocking put of part of `text`; the slot keeps its last zero.
        unsafe { context::internal().put(routine, slot, text.as_ptr(), text.len().min(capacity - 1), 0) };
        context::internal().quiet(routine);
    }
}

fn received(job: &Job, pe: usize) -> PeProfile {
    let (slot, capacity) = job.memory.profile_slot(pe, job.n_pes);
    // SAFETY: the slot is mapped, and its PE has finished with it.
    let text: Vec<u8> = (0..capacity)
        .map(|at| unsafe { memory::load::<u8>(slot.add(at)) })
        .take_while(|&byte| byte != 0)
        .collect();
    serde_json::from_slice(&text).unwrap_or_else(|cause| {
        warn(format_args!("the profile lacks PE {pe}: {cause}"));
        PeProfile { pe, ..PeProfile::default() }
    })
}

pub fn write(job: &Job) {
    let files: Vec<(String, File)> = std::mem::take(&mut FILES.lock());
    if files.is_empty() {
        return;
    }
    let words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let pes: Vec<PeProfile> = (0..job.n_pes).map(|pe| received(job, pe)).collect();
    let profile = Profile { format_version: FORMAT_VERSION, program: words.join(" "), pes };
    let texts: [String; 2] =
        [serde_json::to_string(&profile).unwrap_or_default() + "\n", super::page::render(&profile)];
    for ((name, mut file), text) in files.into_iter().zip(texts) {
        if let Err(cause) = file.write_all(text.as_bytes()) {
            warn(format_args!("TALLY_PROFILE: cannot write {name:?}: {cause}"));
        }
    }
}
