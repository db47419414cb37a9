//! Tracks whether an object of the core still exists, and what is using it.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use pyo3::{PyErr, PyResult};

use crate::errors::state_error;

/// Rises when a job ends, which closes all of its handles. It changes only under the GIL, as a handle's does.
static GENERATION: AtomicU64 = AtomicU64::new(1);
const CLOSED: u64 = 0;

pub struct Handle {
    /// The generation of the object's job, or [`CLOSED`].
    generation: AtomicU64,
    leases: AtomicUsize,
    /// The message for a use after [`Self::close`].
    when_closed: &'static str,
}

impl Handle {
    pub fn new(when_closed: &'static str) -> Arc<Self> {
        Arc::new(Self { generation: GENERATION.load(Relaxed).into(), leases: 0.into(), when_closed })
    }

    pub fn close_all() {
        GENERATION.fetch_add(1, Relaxed);
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.generation.load(Relaxed) == GENERATION.load(Relaxed)
    }

    /// After a success, the object exists for as long as the caller holds the GIL and runs no Python code.
    #[inline]
    pub fn check(&self) -> PyResult<()> {
        if self.is_open() { Ok(()) } else { Err(self.explain()) }
    }

    #[cold]
    fn explain(&self) -> PyErr {
        state_error(match self.generation.load(Relaxed) {
            CLOSED => self.when_closed,
            _ => {
                "the job has been finalized, or this process was forked from a PE; call tally.init and start anew"
            }
        })
    }

    /// Keeps the object from being freed. Finalize ignores leases, but refuses while any thread is in a call.
    pub fn lease(self: &Arc<Self>) -> PyResult<Lease> {
        self.check()?;
        self.leases.fetch_add(1, Relaxed);
        Ok(Lease(self.clone()))
    }

    pub fn leases(&self) -> usize {
        self.leases.load(Acquire)
    }

    pub fn close(&self) {
        self.generation.store(CLOSED, Relaxed);
    }

    /// Undoes [`Self::close`], within the same job.
    pub fn reopen(&self) {
        self.generation.store(GENERATION.load(Relaxed), Relaxed);
    }
}

pub struct Lease(Arc<Handle>);

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.leases.fetch_sub(1, Release);
    }
}
