//! What the job keeps for its open devices, besides the heap and the paths.

use std::sync::Arc;

use parking_lot::RwLock;
use tally_cuda_sys as sys;

use super::kernel_queue;
use super::streams::Streams;
use crate::base::error::{Result, Routine};
use crate::base::log::debug;
use crate::fatal::fatal;
use crate::memory::device::Device;
use crate::memory::device::cuda::Pinned;
use crate::memory::{LOCAL_SEGMENTS, STAGING_BYTES, STAGING_OFFSET, Segment};
use crate::team::Team;

pub(super) struct Services {
    /// The error says why the device has none.
    streams: Result<Arc<Streams>>,
    _staging: Option<Pinned>,
}

struct Installed {
    services: Services,
    /// The barriers on streams have a team of their own, so that they hold up no other non-blocking collective.
    barriers: Arc<Team>,
    description: String,
}

static INSTALLED: RwLock<Option<Installed>> = RwLock::new(None);

impl Services {
    /// With `stages`, pins the memory through which transfers pass on their way to the network.
    pub fn new(device: &Device, stages: bool) -> Result<Self> {
        let gpu = match device.cuda("streams; use the host's calls") {
            Ok(cuda) => &cuda.gpu,
            Err(lack) => return Ok(Self { streams: Err(lack), _staging: None }),
        };
        let lack = "has no 64-bit memory operations on streams; use the host's calls";
        let streams = match gpu.require(sys::CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS, lack) {
            Ok(()) => Ok(Streams::new(gpu)?),
            Err(lack) => Err(lack),
        };
        let start = LOCAL_SEGMENTS.start(Segment::Control).wrapping_add(STAGING_OFFSET);
        // SAFETY: the control segment outlives the services.
        let staging = stages.then(|| unsafe { Pinned::register(gpu, start, STAGING_BYTES) });
        let slower = |cause: &_| debug(format_args!("staged transfers take another copy: {cause}"));
        Ok(Self { streams, _staging: staging.and_then(|pinned| pinned.inspect_err(slower).ok()) })
    }
}

pub(super) fn install(services: Services, barriers: Arc<Team>, description: String) {
    *INSTALLED.write() = Some(Installed { services, barriers, description });
}

/// The PE's device, and the paths between devices with the reasons for them. `None` until the devices are open.
pub fn describe() -> Option<String> {
    INSTALLED.read().as_ref().map(|installed| installed.description.clone())
}

/// The streams, and the team for their barriers. Ends the job if it has none.
pub(super) fn streams(routine: Routine) -> (Arc<Streams>, Arc<Team>) {
    let found = INSTALLED.read().as_ref().map(|it| (it.services.streams.clone(), it.barriers.clone()));
    let Some((streams, barriers)) = found else {
        let remedy = "call shmemg_malloc first, or pass SHMEM_DEVICE_HOST_INIT to shmem_init_thread";
        fatal(routine, format_args!("the job has opened no device; {remedy}"))
    };
    (streams.unwrap_or_else(|lack| fatal(routine, lack)), barriers)
}

/// Waits for the operations that streams have yet to finish. Those streams would otherwise wait for ever.
pub(crate) fn drain(routine: Routine) {
    let streams = INSTALLED.read().as_ref().and_then(|it| it.services.streams.clone().ok());
    streams.inspect(|streams| streams.drain(routine));
    kernel_queue::drain(routine);
}

/// Call it when the background work has been dropped, and before the job is.
pub(crate) fn stop() {
    kernel_queue::stop();
    INSTALLED.write().take();
}
