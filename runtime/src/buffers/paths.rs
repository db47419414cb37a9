//! Opens the ways to memory that the PEs of a node cannot map.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rustix::process::{PTracer, set_ptracer};

use crate::base::error::{Result, Routine};
use crate::base::log::debug;
use crate::base::valgrind;
use crate::job::{self, Job};
use crate::memory::{LOCAL_SEGMENTS, Segment};
use crate::peer::Peer;
use crate::peer::cross_memory::{Cooperation, CrossMemory, Directory};
use crate::progress::{thread, wait};
use crate::symmetric::agreement::{everywhere, minimum};
use crate::symmetric::loopback;

/// The directory of a PE whose control segment is mapped here.
pub(super) fn directory(job: &Job, pe: usize) -> Option<&'static Directory> {
    // SAFETY: the control segment has room for it, and outlives the job's paths. It consists of atomics.
    job.mapped(job.memory.directory(), pe).map(|address| unsafe { &*address.cast() })
}

fn await_helper(pe: usize, is_over: &dyn Fn() -> bool) {
    const ROUTINE: Routine = "a transfer on a registered buffer";
    if !wait::briefly(is_over) {
        wait::on_peers(job::current(ROUTINE), ROUTINE, &format!("for PE {pe} to copy its part"), is_over);
    }
}

/// Collective. It does nothing if the paths are open, or if no two PEs share a node.
pub(crate) fn open_paths(routine: Routine, job: &'static Job) -> Result<()> {
    if job.paths.has_cross_memory() || job.n_pes == job.layout().n_nodes() {
        return Ok(());
    }
    let own = directory(job, job.pe).expect("a PE maps its own segments");
    own.introduce();
    own.starts[0].store(LOCAL_SEGMENTS.start(Segment::Globals).addr(), Relaxed);
    let loopback = job.network.is_none().then(|| loopback::open(routine, job)).transpose()?;
    everywhere(routine, thread::start(job))?;
    let others = job.layout().neighbours(job.pe).iter().map(|&pe| pe as usize).filter(|&pe| pe != job.pe);
    let mut directories = BTreeMap::from_iter(others.filter_map(|pe| Some((pe, directory(job, pe)?))));
    let all_answer = directories.values().all(|directory| directory.probe().is_ok());
    if minimum(routine, all_answer.into()) == 0 {
        // Yama lets only a process's ancestors copy its memory, unless it says otherwise. Without Yama this fails.
        let _ = set_ptracer(PTracer::Any);
        minimum(routine, 0);
        directories.retain(|pe, directory| {
            let log = |cause: &_| {
                debug(format_args!("the buffers of PE {pe} are reached only by the network: {cause}"))
            };
            directory.probe().inspect_err(log).is_ok()
        });
    }
    let network =
        job.network.as_ref().map(|(_, peer)| peer).or(loopback.as_ref()).expect("one of them is open");
    // Valgrind would not see the part of a get that its target writes.
    let cooperates = !job.oversubscribed && !valgrind::is_present();
    let cooperation = cooperates.then_some(Cooperation { pe: job.pe, directory: own, wait: await_helper });
    let peer = Arc::new(CrossMemory::new(directories, job.mapping.clone(), &**network, cooperation));
    let is_split = !job.mapping.is_shared(Segment::Heap) || job.settings.chaos.is_some();
    job.paths.add_cross_memory(peer, loopback.map(|loopback| loopback as Arc<dyn Peer>), is_split);
    job.doorbell.ring();
    Ok(())
}
