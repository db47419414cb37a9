//! The memory behind a symmetric array and all of its slices.

use std::sync::Arc;

use tally::raw::memory::Reservation;

use crate::dlpack::Device;
use crate::dtype::Dtype;
use crate::handle::Handle;
use crate::local::Keeper;

pub struct Block {
    pub handle: Arc<Handle>,
    pub start: usize,
    pub bytes: usize,
    pub dtype: Dtype,
    pub device: Device,
    /// How many blocks the job had made before. It is the same on every PE.
    pub number: u64,
    pub owner: Owner,
}

/// What keeps the memory valid for views that outlive the job.
pub enum Owner {
    Heap { _mapping: Arc<Reservation> },
    Program { _array: Keeper },
}

impl Block {
    pub fn is_registered(&self) -> bool {
        matches!(self.owner, Owner::Program { .. })
    }
}
