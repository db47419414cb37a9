//! Opens the job's devices: each PE takes one, and all agree on the heap and on the paths between them.

use std::sync::Arc;

use super::services::{self, Services};
use super::sharing::{self, NodePath};
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::log::debug;
use crate::job::{self, DeviceNetwork, Job};
use crate::memory::device::{Device, DeviceHeap};
use crate::peer::net::NetPeer;
use crate::peer::staging::StagingPeer;
use crate::progress::{thread, wait};
use crate::symmetric::agreement::{everywhere, minimum};
use crate::symmetric::loopback;
use crate::{context, instrument, team};

/// Every block can be aligned to this, if the devices' addresses are.
const LARGEST_ALIGNMENT: usize = 1 << 30;

/// Collective, and fails on every PE or on none. After a failure the job goes on, and may try again.
pub fn open(routine: Routine) -> Result<()> {
    let (job, _call) = (job::current(routine), instrument::enter(routine));
    if job.memory.device_heap().is_some() {
        return Ok(());
    }
    let mut heap = reserve_heap(routine, job)?;
    let alignment = 1 << heap.start().addr().trailing_zeros().min(LARGEST_ALIGNMENT.ilog2());
    // Gaps would keep a program from filling a heap whose size it has chosen.
    let has_gaps =
        job.settings.check && minimum(routine, job.settings.device_symmetric_size.is_none().into()) == 1;
    heap.start_allocating(minimum(routine, alignment), has_gaps);
    let node_path = sharing::back_first(routine, job, &heap)?;
    let (is_mapped, has_atomics) =
        (!matches!(node_path, NodePath::Unmapped(_)), matches!(node_path, NodePath::Mapped));
    let loopback =
        (job.network.is_none() && !has_atomics).then(|| loopback::open(routine, job)).transpose()?;
    let network = job.network.as_ref().map(|(_, peer)| peer).or(loopback.as_ref());
    everywhere(routine, network.map_or(Ok(()), |_| thread::start(job)))?;
    let services = everywhere(routine, Services::new(&heap.device, network.is_some()))?;
    let barriers = team::world(routine).split_strided(routine, 0, 1, job.n_pes as i32)?;

    // Nothing fails from here on.
    job.mapping.add_device((job.pe, heap.start()), heap.imported(), is_mapped, has_atomics);
    let device = &job.memory.install_device_heap(heap).device;
    let direct = network.map(|network| everywhere(routine, check_direct(job, network, device)));
    let staged = network.zip(direct.as_ref()).map(|(network, direct)| {
        network.set_reaches_device(direct.is_ok());
        let staging = Arc::new(StagingPeer::new(network.clone(), direct.is_ok(), job.doorbell.clone()));
        DeviceNetwork { staging, index: job.network.as_ref().map(|(index, _)| *index) }
    });
    let description = describe_paths(device.describe(), &node_path, direct);
    debug(format_args!("device memory: {description}"));
    let is_split = !has_atomics && job.n_pes > job.layout().n_nodes();
    job.paths.add_device(job.mapping.clone(), staged, loopback.map(|peer| peer as _), is_split);
    wait::configure(Some(job));
    job.doorbell.ring();
    context::refresh_fast_paths();
    services::install(services, barriers.expect("every PE is a member"), description);
    // No PE may use another's device before that has its paths.
    team::sync_all(routine);
    Ok(())
}

fn reserve_heap(routine: Routine, job: &Job) -> Result<DeviceHeap> {
    let device = everywhere(routine, job.memory.open_device(&job.settings, job.layout().local_rank(job.pe)))?;
    let kind = device.kind();
    let mixed = format!("the device is {kind}, unlike another PE's; choose one kind with TALLY_ACCELERATOR");
    let is_alike = minimum(routine, kind as usize) == kind as usize;
    let capacity =
        if is_alike { DeviceHeap::capacity(device) } else { Err(Error::new(ErrorKind::Setting, mixed)) };
    let capacity = everywhere(routine, capacity)?;
    let limit = minimum(routine, capacity.min(job.settings.device_symmetric_size.unwrap_or(usize::MAX)));
    everywhere(routine, DeviceHeap::reserve(device, limit))
}

/// Says why this PE's adapter cannot read and write its device heap, if it cannot.
fn check_direct(job: &Job, network: &NetPeer, device: &Device) -> Result<()> {
    if !job.settings.device_rdma {
        return Err(Error::new(ErrorKind::Setting, "TALLY_DEVICE_RDMA is off"));
    }
    network.probe_device().and_then(|()| device.check_rdma())
}

fn describe_paths(device: &str, node: &NodePath, network: Option<Result<()>>) -> String {
    let node = match node {
        NodePath::Mapped => "mapped".to_owned(),
        NodePath::MappedWithoutAtomics(cause) => {
            format!("mapped, but atomics take the network, because {cause}")
        }
        NodePath::Unmapped(cause) => format!("by the network, because {cause}"),
    };
    let network = match network {
        None => String::new(),
        Some(Ok(())) => "; on the network: direct, by the adapter".to_owned(),
        Some(Err(cause)) => format!("; on the network: staged through pinned host memory, because {cause}"),
    };
    format!("{device}; within a node: {node}{network}")
}
