//! The operations that the provider holds, each known by the address of its context.

use std::ffi::c_void;

use tally_libfabric_sys::{fi_rma_iov, iovec};

use super::peers::PeerId;
use super::pool::Slot;
use crate::base::error::Result;
use crate::fabric::slots::Slots;
use crate::fabric::{Address, Transfer};

/// What a provider may use until the operation ends (`FI_CONTEXT2` and `FI_ASYNC_IOV`).
#[repr(C)]
pub(super) struct OperationContext {
    scratch: [usize; 8],
    pub local: iovec,
    pub descriptor: *mut c_void,
    pub remote: fi_rma_iov,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TransferStage {
    Write,
    /// The read that proves a write to be in the target's memory.
    Flush,
    Read,
}

/// Where a transfer's bytes are while the provider has it.
#[derive(Clone, Copy)]
pub(super) enum Staging {
    /// In the caller's own buffer, which has this descriptor.
    None(*mut c_void),
    /// In a packet buffer.
    Small(Slot),
    Bounce(Slot),
}

/// A write or a read in flight, with the resources that it holds.
#[derive(Clone, Copy)]
pub(super) struct ActiveTransfer {
    pub transfer: Transfer,
    pub peer: PeerId,
    pub stage: TransferStage,
    pub staging: Staging,
    /// The counter tells of its end, and no queue entry.
    pub is_counted: bool,
}

#[derive(Clone, Copy)]
pub(super) enum OfiOperation {
    Receive(Slot),
    Send { to: Address, peer: PeerId, slot: Slot },
    Transfer(ActiveTransfer),
}

pub(super) struct OfiOperations {
    contexts: Slots,
    table: Box<[Option<OfiOperation>]>,
}

const CONTEXT_BYTES: usize = size_of::<OperationContext>().next_power_of_two();

impl OfiOperations {
    pub(super) fn new(count: usize) -> Result<Self> {
        Ok(Self { contexts: Slots::new(count, CONTEXT_BYTES)?, table: vec![None; count].into() })
    }

    /// The endpoint's quotas add up to the count, so there is always room.
    pub(super) fn start(&mut self, operation: OfiOperation) -> *mut OperationContext {
        let index = self.contexts.take().expect("a context for each operation within the quotas");
        self.table[index as usize] = Some(operation);
        self.contexts.address(index).cast()
    }

    fn index(&self, context: *mut OperationContext) -> usize {
        context.addr().wrapping_sub(self.contexts.span().0.addr()) / CONTEXT_BYTES
    }

    /// The operation with this context, if there is one: an error or an immediate may name none.
    #[inline]
    pub(super) fn get(&self, context: *mut OperationContext) -> Option<OfiOperation> {
        *self.table.get(self.index(context))?
    }

    /// Ends an operation that has been started.
    #[inline]
    pub(super) fn finish(&mut self, context: *mut OperationContext) {
        let index = self.index(context);
        self.table[index] = None;
        self.contexts.give_back(index as u32);
    }
}
