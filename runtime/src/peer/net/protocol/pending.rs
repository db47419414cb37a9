//! An operation that is not wholly on its way.

use crate::peer::{CompletionHandle, Operation};

/// What came of trying to send an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attempt {
    /// All of it is in packets or in the endpoint's hands.
    Done,
    /// The open packet must be sent first.
    PacketFull,
    /// Something must arrive or complete first.
    Blocked,
}

/// An operation moves through these in order, and may skip any.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// No lane has been chosen.
    New,
    /// Its pieces are being posted, as part of the RDMA request with this index.
    Posting(usize),
    /// The pieces of that request must complete before the rest of the operation goes in packets.
    Draining(usize),
    Packing,
}

pub struct Pending {
    pub operation: Operation,
    pub completion: CompletionHandle,
    pub stage: Stage,
    /// The bytes that have gone.
    pub done: usize,
}

impl Pending {
    #[inline(always)]
    pub fn new(operation: Operation, completion: CompletionHandle) -> Self {
        Self { operation, completion, stage: Stage::New, done: 0 }
    }

    pub fn has_started(&self) -> bool {
        self.done > 0 || matches!(self.operation, Operation::PutSignal { .. })
    }
}
