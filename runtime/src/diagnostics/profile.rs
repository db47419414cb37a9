//! Collects each PE's tallies on PE 0, which writes `PATH.json` and `PATH.html`.

use std::fs::File;
use std::io::Write;
use std::sync::OnceLock;
use std::time::Instant;

use super::format::{FORMAT_VERSION, PeProfile, Profile, RoutineTime, SizeClass, Target};
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::log::warn;
use crate::base::os::descriptors;
use crate::context;
use crate::instrument::tallies::{self, Tallies};
use crate::job::Job;
use crate::memory;

/// A profile covers all jobs of the process, so its clock starts at the first init.
static FIRST_INIT: OnceLock<Instant> = OnceLock::new();

/// The JSON file and the HTML file, with their names.
///
/// PE 0 opens them at start-up, so that a bad path is reported before the run, and a change of directory does no harm.
pub(crate) struct ProfileFiles([(String, File); 2]);

/// Starts the profile's clock, if the job is profiled. Only PE 0 gets the files.
pub(crate) fn start(job: &Job) -> Result<Option<ProfileFiles>> {
    let Some(path) = &job.settings.profile else { return Ok(None) };
    FIRST_INIT.get_or_init(Instant::now);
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
    (job.pe == 0).then(|| Ok(ProfileFiles([create("json")?, create("html")?]))).transpose()
}

fn own_profile(job: &Job) -> PeProfile {
    let Tallies { routines, targets, sizes, wait_ns, shm_bytes, net_bytes, direct_bytes, device_bytes } =
        tallies::close_job(job.paths.peers().iter().map(|peer| peer.rdma_bytes()).sum());
    let classes = sizes.into_iter().enumerate().filter(|&(_, operations)| operations > 0);
    PeProfile {
        pe: job.pe,
        node: job.layout().node_of(job.pe),
        elapsed_ns: FIRST_INIT.get().map_or(0, |start| start.elapsed().as_nanos() as u64),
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

/// Sends this PE's part of the profile to PE 0. A barrier must follow, and then [`ProfileFiles::write`].
pub fn submit(routine: Routine, job: &Job) {
    if job.settings.profile.is_some() {
        context::quiet_all(routine);
        let (slot, capacity) = job.memory.profile_slot(job.pe, job.n_pes);
        let text = serde_json::to_vec(&own_profile(job)).unwrap_or_default();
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

impl ProfileFiles {
    /// Call once every PE has submitted its part.
    pub fn write(self, job: &Job) {
        let words: Vec<String> =
            std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
        let pes: Vec<PeProfile> = (0..job.n_pes).map(|pe| received(job, pe)).collect();
        let profile = Profile { format_version: FORMAT_VERSION, program: words.join(" "), pes };
        let texts =
            [serde_json::to_string(&profile).unwrap_or_default() + "\n", super::page::render(&profile)];
        for ((name, mut file), text) in self.0.into_iter().zip(texts) {
            if let Err(cause) = file.write_all(text.as_bytes()) {
                warn(format_args!("TALLY_PROFILE: cannot write {name:?}: {cause}"));
            }
        }
    }
}
