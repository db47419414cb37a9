//! Maps a registered device buffer into the node's other PEs. Where the driver refuses, the network reaches it instead.

use std::sync::Arc;

use super::paths::directory;
use crate::base::log::debug;
use crate::job::Job;
use crate::memory::Segment;
use crate::memory::device::cuda::Gpu;
use crate::memory::registered::Registration;

/// This PE's GPU, if the GPUs of a node reach each other's memory.
fn gpu(job: &Job) -> Option<&Arc<Gpu>> {
    let is_mapped = job.paths.has_cross_memory() && job.mapping.is_shared(Segment::Device);
    let heap = job.memory.device_heap().filter(|_| is_mapped)?;
    heap.device.cuda("mappings between processes").ok().map(|cuda| &cuda.gpu)
}

pub(super) fn export(job: &Job, buffer: Registration) {
    let Some((gpu, own)) = gpu(job).zip(directory(job, job.pe)) else { return };
    if let Err(cause) = own.export.export(gpu, buffer.start, buffer.bytes) {
        debug(format_args!("this PE's device buffer is reached only by the network: {cause}"));
    }
}

/// Call it after a barrier that follows every PE's [`export`].
pub(super) fn import(job: &Job, buffer: Registration) {
    let Some((gpu, peer)) = gpu(job).zip(job.paths.cross_memory()) else { return };
    for pe in job.layout().neighbours(job.pe).iter().map(|&pe| pe as usize).filter(|&pe| pe != job.pe) {
        match directory(job, pe).map_or(Ok(None), |other| other.export.import(gpu)) {
            Ok(import) => import.into_iter().for_each(|import| peer.add_import(buffer.slot, pe, import)),
            Err(cause) => {
                debug(format_args!("the device buffer of PE {pe} is reached only by the network: {cause}"))
            }
        }
    }
}
