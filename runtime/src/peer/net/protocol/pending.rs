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
    /// Part of it has filled the open packet. Send that, and poll before packing more.
    Paced,
}

/// An operation moves through these in order, and may skip any.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// No lane has been chosen, although the start of a put may have gone in packets.
    New,
    /// Its pieces are being posted, as part of the RDMA request with this index.
    Posting(usize),
    /// The endpoint has declined a piece of that request, so the rest of its data goes in packets.
    PackingRest(usize),
    /// All data of that request is on its way, and its signal or its flush is still to be packed.
    Signalling(usize),
    /// The endpoint has declined that read, or a small write. Its pieces must complete before all of it goes in packets.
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
