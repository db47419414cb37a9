//! The completion queue, and sleeping until it has work.

use std::os::fd::RawFd;
use std::ptr;

use tally_libfabric_sys::*;

use super::object::{Failure, Fid, call, status};
use crate::fabric::Sleep;

/// Where a descriptor to sleep on comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Waking {
    Never,
    /// From the queue, and `fi_trywait` arms it.
    ByQueue,
    /// From a second queue that is bound to nothing. In tcp, the descriptor of any queue covers all sockets of the domain
    /// (`xnet_cq_open`), and a queue that has one pays two system calls for an entry.
    BySpareQueue,
}

pub(super) struct CompletionQueue {
    pub object: Fid<fid_cq>,
    spare: Option<Fid<fid_cq>>,
    /// Belongs to one of the two queues.
    descriptor: Option<RawFd>,
}

impl CompletionQueue {
    /// Opens a queue, with a descriptor to sleep on if the provider grants one. A `size` of 0 leaves that to the provider.
    pub(super) fn open(domain: &Fid<fid_domain>, size: usize, waking: Waking) -> Result<Self, Failure> {
        let open = |wait_obj: fi_wait_obj, size: usize| {
            let mut attributes =
                fi_cq_attr { size, format: FI_CQ_FORMAT_DATA, wait_obj, ..Default::default() };
            // SAFETY: the domain is open.
            unsafe {
                Fid::open(
                    "fi_cq_open",
                    |new| call!(domain.raw() => ops.cq_open(&mut attributes, new, ptr::null_mut())),
                )
            }
        };
        let with_descriptor = |size: usize| {
            let (queue, mut descriptor) = (open(FI_WAIT_FD, size).ok()?, -1);
            // SAFETY: this kind of wait object is an `int`.
            (unsafe { queue.control(FI_GETWAIT, &raw mut descriptor) } == 0).then_some((queue, descriptor))
        };
        if waking == Waking::ByQueue
            && let Some((object, descriptor)) = with_descriptor(size)
        {
            return Ok(Self { object, spare: None, descriptor: Some(descriptor) });
        }
        let (spare, descriptor) =
            (waking == Waking::BySpareQueue).then(|| with_descriptor(1)).flatten().unzip();
        Ok(Self { object: open(FI_WAIT_NONE, size)?, spare, descriptor })
    }

    pub(super) fn wakes(&self) -> bool {
        self.descriptor.is_some()
    }

    pub(super) fn prepare_sleep(&self, fabric: &Fid<fid_fabric>) -> Sleep {
        let Some(descriptor) = self.descriptor else { return Sleep::Briefly };
        // The last poll may have read fewer entries than it had room for, and still have stopped before an error entry.
        // SAFETY: all are open, and neither call blocks. A read of no entries only says whether there are any.
        let (result, idle, busy) = unsafe {
            match self.spare {
                Some(_) => (call!(self.object.raw() => ops.read(ptr::null_mut(), 0)), status(FI_EAGAIN), 0),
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
