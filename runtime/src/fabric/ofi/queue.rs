//! The completion queue, and sleeping until it has work.

use std::os::fd::RawFd;
use std::ptr;

use tally_libfabric_sys::*;

use super::object::{Failure, Fid, call, status};
use crate::fabric::Sleep;

/// Before this version tcp's `fi_trywait` does nothing, and its descriptor stays ready for ever
/// (libfabric commit 9057c4c95). A wait set clears it.
const TRYWAIT_WORKS: u32 = version(1, 19);

pub(super) struct CompletionQueue {
    pub object: Fid<fid_cq>,
    wait_set: Option<Fid<fid_wait>>,
    /// Belongs to the queue or its wait set.
    descriptor: Option<RawFd>,
}

impl CompletionQueue {
    /// Opens a queue, with a descriptor to sleep on if the provider `wakes` and grants one. A `size` of 0 leaves
    /// that to the provider.
    pub(super) fn open(
        library: &Library,
        fabric: &Fid<fid_fabric>,
        domain: &Fid<fid_domain>,
        size: usize,
        wakes: bool,
    ) -> Result<Self, Failure> {
        let open = |wait_obj: fi_wait_obj, wait_set: Option<Fid<fid_wait>>| {
            let set = wait_set.as_ref().map_or(ptr::null_mut(), Fid::raw);
            let mut attributes =
                fi_cq_attr { size, format: FI_CQ_FORMAT_DATA, wait_obj, wait_set: set, ..Default::default() };
            // SAFETY: the domain is open, and the wait set is closed after the queue.
            let object = unsafe {
                Fid::open(
                    "fi_cq_open",
                    |new| call!(domain.raw() => ops.cq_open(&mut attributes, new, ptr::null_mut())),
                )
            }?;
            Ok(Self { object, wait_set, descriptor: None })
        };
        let waking = || -> Option<Self> {
            let mut queue = if library.version >= TRYWAIT_WORKS {
                open(FI_WAIT_FD, None).ok()?
            } else {
                let mut attributes = fi_wait_attr { wait_obj: FI_WAIT_FD, flags: 0 };
                // SAFETY: the fabric is open.
                let set = unsafe {
                    Fid::open(
                        "fi_wait_open",
                        |new| call!(fabric.raw() => ops.wait_open(&mut attributes, new)),
                    )
                };
                open(FI_WAIT_SET, Some(set.ok()?)).ok()?
            };
            // SAFETY: this kind of wait object is an `int`.
            (unsafe { queue.object.control(FI_GETWAIT, queue.descriptor.insert(-1)) } == 0).then_some(queue)
        };
        wakes.then(waking).flatten().map_or_else(|| open(FI_WAIT_NONE, None), Ok)
    }

    pub(super) fn wakes(&self) -> bool {
        self.descriptor.is_some()
    }

    pub(super) fn prepare_sleep(&self, fabric: &Fid<fid_fabric>) -> Sleep {
        let Some(descriptor) = self.descriptor else { return Sleep::Briefly };
        // SAFETY: all are open; with no time-out, neither call blocks.
        let (result, idle, busy) = unsafe {
            match &self.wait_set {
                Some(set) => (call!(set.raw() => ops.wait(0)), status(FI_ETIMEDOUT), 0),
                None => (call!(fabric.raw() => ops.trywait(&mut self.object.fid(), 1)), 0, status(FI_EAGAIN)),
            }
        };
        match result {
            _ if result == idle => Sleep::Until(descriptor),
            _ if result == busy => Sleep::No,
            // A provider that cannot arm its descriptor must not make the thread spin.
            _ => Sleep::Briefly,
        }
    }
}
