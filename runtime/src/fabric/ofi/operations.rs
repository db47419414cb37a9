//! The operations that the provider holds, each known by the address of its context.

use std::ffi::c_void;

use tally_libfabric_sys::{fi_rma_iov, iovec};

use super::regions::OfiRegion;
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

/// A write or a read in flight, with the resources that it holds.
pub(super) struct ActiveTransfer {
    pub transfer: Transfer,
    pub stage: TransferStage,
    /// The registered buffer that is used in place of the user's.
    pub bounce: Option<u32>,
    /// The user's buffer, registered for this transfer alone.
    pub region: Option<OfiRegion>,
}

pub(super) enum OfiOperation {
    Receive { buffer: u32 },
    Send { to: Address, buffer: u32 },
    Transfer(ActiveTransfer),
}

pub(super) struct OfiOperations {
    contexts: Slots,
    table: Box<[Option<OfiOperation>]>,
}

const CONTEXT_BYTES: usize = size_of::<OperationContext>().next_power_of_two();

impl OfiOperations {
    pub(super) fn new(count: usize) -> Result<Self> {
        Ok(Self { contexts: Slots::new(count, CONTEXT_BYTES)?, table: (0..count).map(|_| None).collect() })
    }

    /// The endpoint's quotas add up to the count, so there is always room.
    pub(super) fn start(&mut self, operation: OfiOperation) -> *mut OperationContext {
        let index = self.contexts.take().expect("a context for each operation within the quotas");
        self.table[index as usize] = Some(operation);
        self.contexts.address(index).cast()
    }

    /// Ends the operation with this context, if there is one: an error may name none.
    pub(super) fn finish(&mut self, context: *mut OperationContext) -> Option<OfiOperation> {
        let index = context.addr().wrapping_sub(self.contexts.span().0.addr()) / CONTEXT_BYTES;
        let operation = self.table.get_mut(index)?.take()?;
        self.contexts.give_back(index as u32);
        Some(operation)
    }

    /// Forgets every operation, which closes the regions that they hold.
    pub(super) fn abandon(&mut self) {
        self.table.fill_with(|| None);
    }
}
