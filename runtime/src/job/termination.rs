//! Lets any thread end the whole job, by way of the failure detector, whose thread tells the other PEs.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::base::os::sleep::Bell;
use crate::bootstrap;

#[derive(Default)]
pub(crate) struct Termination {
    /// Wakes the failure detector. It is `None` while no detector runs, as in a job of one PE.
    detector: Mutex<Option<Arc<Bell>>>,
    status: OnceLock<i32>,
}

impl Termination {
    /// Has every PE flush its output, and then ends the job with `status`.
    pub fn end_job(&self, status: i32) -> ! {
        if bootstrap::begin_ending(status) {
            self.status.get_or_init(|| status);
            match &*self.detector.lock() {
                Some(bell) => bell.ring(),
                None => bootstrap::finish_ending(true),
            }
        }
        bootstrap::park()
    }

    pub fn set_detector(&self, bell: Option<Arc<Bell>>) {
        *self.detector.lock() = bell;
    }

    /// The status with which a thread of this PE has asked to end the job.
    pub fn requested_status(&self) -> Option<i32> {
        self.status.get().copied()
    }
}
