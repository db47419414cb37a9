//! Noticing that a PE has gone.
use crate::job::Job;
pub fn start(_job: &'static Job) -> crate::Result<()> { Ok(()) }
pub fn stop(_job: &'static Job) {}
pub fn depart(_job: &'static Job, _status: i32) { crate::collective::barrier_all("exit") }
pub fn end_job(_job: &'static Job, status: i32) -> ! { crate::bootstrap::abort(status) }
