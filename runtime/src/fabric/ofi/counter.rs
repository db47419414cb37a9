//! Counts a provider's finished writes and reads: through a peer counter (`FI_PEER`) that it adds to, or
//! by polling the provider's own counter.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tally_libfabric_sys::*;

use super::object::{Failure, Fid, call};

/// The counter that we own, behind the handle that a provider gets.
#[repr(C)]
struct Owned {
    handle: fid_peer_cntr,
    successes: AtomicU64,
    errors: AtomicU64,
}

// SAFETY: the handle never changes, and the rest is atomic.
unsafe impl Send for Owned {}
// SAFETY: as for `Send`.
unsafe impl Sync for Owned {}

static OWNER_OPERATIONS: fi_ops_cntr_owner =
    fi_ops_cntr_owner { size: size_of::<fi_ops_cntr_owner>(), inc: count_success, incerr: count_error };

unsafe extern "C" fn count_success(handle: *mut fid_peer_cntr) {
    // SAFETY: the handle is the first field of an `Owned` that outlives the provider's counter.
    unsafe { &(*handle.cast::<Owned>()).successes }.fetch_add(1, Ordering::Release);
}

unsafe extern "C" fn count_error(handle: *mut fid_peer_cntr) {
    // SAFETY: as in `count_success`.
    unsafe { &(*handle.cast::<Owned>()).errors }.fetch_add(1, Ordering::Release);
}

#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    pub successes: u64,
    pub errors: u64,
}

pub(super) struct TransferCounter {
    pub object: Fid<fid_cntr>,
    /// Present if this is a peer counter.
    owned: Option<Arc<Owned>>,
}

impl TransferCounter {
    pub(super) fn open(domain: &Fid<fid_domain>, as_peer: bool) -> Result<Self, Failure> {
        let owned = as_peer.then(|| {
            let fid = fid { fclass: FI_CLASS_PEER_CNTR, ..Default::default() };
            let handle = fid_peer_cntr { fid, owner_ops: &OWNER_OPERATIONS };
            Arc::new(Owned { handle, successes: AtomicU64::new(0), errors: AtomicU64::new(0) })
        });
        let mut peer = owned.as_ref().map(|owned| fi_peer_cntr_context {
            size: size_of::<fi_peer_cntr_context>(),
            cntr: Arc::as_ptr(owned).cast_mut().cast(),
        });
        let context = peer.as_mut().map_or(ptr::null_mut(), ptr::from_mut);
        let mut attributes = fi_cntr_attr { flags: if as_peer { FI_PEER } else { 0 }, ..Default::default() };
        // SAFETY: the domain is open; the provider keeps only the handle, which outlives its counter.
        let object = unsafe {
            Fid::open(
                "fi_cntr_open",
                |counter| call!(domain.raw() => ops.cntr_open(&mut attributes, counter, context.cast())),
            )
        }?;
        Ok(Self { object, owned })
    }

    pub(super) fn describe(&self) -> &'static str {
        if self.owned.is_some() { "a peer counter" } else { "its own counter" }
    }

    pub(super) fn read(&self) -> Count {
        match &self.owned {
            Some(owned) => Count {
                successes: owned.successes.load(Ordering::Acquire),
                errors: owned.errors.load(Ordering::Acquire),
            },
            // SAFETY: the counter is open.
            None => unsafe {
                Count {
                    successes: call!(self.object.raw() => ops.read()) as u64,
                    errors: call!(self.object.raw() => ops.readerr()) as u64,
                }
            },
        }
    }
}
