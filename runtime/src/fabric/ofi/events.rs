//! The event queue, where efa reports errors that belong to no operation. Without one, it calls `abort`.

use std::ptr;

use tally_libfabric_sys::*;

use super::object::{Failure, Fid, call, status};
use crate::base::error::{Error, ErrorKind};

/// Reading the queue takes a lock, so only one poll in this many does.
const POLLS_BETWEEN_READS: u8 = 64;

pub(super) struct EventQueue {
    pub object: Fid<fid_eq>,
    polls_left: u8,
}

impl EventQueue {
    pub(super) fn open(fabric: &Fid<fid_fabric>) -> Result<Self, Failure> {
        let mut attributes = fi_eq_attr { wait_obj: FI_WAIT_NONE, ..Default::default() };
        // SAFETY: the fabric is open.
        let object = unsafe {
            Fid::open(
                "fi_eq_open",
                |new| call!(fabric.raw() => ops.eq_open(&mut attributes, new, ptr::null_mut())),
            )
        }?;
        Ok(Self { object, polls_left: 0 })
    }

    /// Whether an error waits. If so, the next poll takes it.
    pub(super) fn has_error(&mut self) -> bool {
        // SAFETY: the queue is open. An entry of any other kind is dropped, since none is asked for.
        let result = unsafe { call!(self.object.raw() => ops.read(&mut 0, ptr::null_mut(), 0, 0)) };
        let has_error = result == status(FI_EAVAIL);
        self.polls_left = if has_error { 0 } else { POLLS_BETWEEN_READS };
        has_error
    }

    #[inline]
    pub(super) fn poll(&mut self, library: &Library) -> Option<Error> {
        self.polls_left = self.polls_left.saturating_sub(1);
        (self.polls_left == 0 && self.has_error()).then(|| self.take_error(library))
    }

    #[cold]
    fn take_error(&self, library: &Library) -> Error {
        let mut entry = fi_eq_err_entry { err: FI_EOTHER as i32, ..Default::default() };
        // SAFETY: the queue is open, and a blank entry leaves the error's data with the provider.
        unsafe { call!(self.object.raw() => ops.readerr(&mut entry, 0)) };
        let cause = Failure { call: "the provider failed", status: status(entry.err.unsigned_abs()) };
        let (cause, code) = (cause.explain(library), entry.prov_errno);
        Error::new(
            ErrorKind::Fabric,
            format_args!("{cause} (its code is {code}); FI_LOG_LEVEL=warn says more"),
        )
    }
}
