//! The update that follows a put's data.

use crate::memory::Atomic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignalOp {
    Set,
    Add,
}

/// An update of a symmetric 64-bit word.
#[derive(Clone, Copy, Debug)]
pub struct Signal {
    pub address: *mut u64,
    pub value: u64,
    pub op: SignalOp,
}

impl Signal {
    #[inline(always)]
    pub(super) fn update(self) -> Atomic<u64> {
        match self.op {
            SignalOp::Set => Atomic::Swap(self.value),
            SignalOp::Add => Atomic::Add(self.value),
        }
    }
}
