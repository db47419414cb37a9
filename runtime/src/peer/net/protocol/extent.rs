//! Which operations may take the RDMA lane, and what they would move on it.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::config::Config;
use crate::memory::{Buffer, Segment, SymmetricAddress};
use crate::peer::Operation;

/// Why an operation may take the lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It is large enough that copying it into packets costs more than waiting for the lane.
    Bulk,
    /// The adapter does it without the target's CPU. It takes the lane only if it is alone and nothing is in its way.
    Small,
    Atomic,
}

impl Purpose {
    /// `None` if the operation belongs on the packed lane. Every operation comes here, so this takes no address within it,
    /// which would keep it out of registers.
    #[inline(always)]
    pub fn of(operation: &Operation, config: &Config) -> Option<Self> {
        let (remote, bytes) = contiguous_target(operation)?;
        let is_programs = remote.segment != Segment::Control;
        let purpose = match operation {
            // The CPU does all atomics on registered buffers, so that they exclude each other.
            Operation::Atomic { .. } if remote.segment.is_registered() => return None,
            Operation::Atomic { .. } => (config.adapter_atomics && is_programs).then_some(Self::Atomic)?,
            _ if bytes > 8 && bytes >= config.limits.rdma_from => Self::Bulk,
            // One packet carries both data and signal sooner than a write and a packet could.
            Operation::PutSignal { .. } => return None,
            _ => (bytes <= config.limits.rdma_small && is_programs).then_some(Self::Small)?,
        };
        // An adapter reaches only symmetric device memory, and a write to that needs a packet behind it, so only bulk data gains.
        let suits_device = purpose == Self::Bulk && config.reaches_device.load(Relaxed);
        let is_reachable = match operation.local() {
            Some(local) if local.is_on_device() => {
                suits_device && config.segments.holds_on_device(local.as_ptr(), bytes)
            }
            _ => suits_device || !remote.segment.is_on_device(),
        };
        is_reachable.then_some(purpose)
    }
}

/// The start and the length of what an operation reaches on its target, if an adapter could do that in one go.
#[inline(always)]
fn contiguous_target(operation: &Operation) -> Option<(SymmetricAddress, usize)> {
    match *operation {
        Operation::PutWord { to, bytes, .. } | Operation::PutSignal { to, bytes, .. } => Some((to, bytes)),
        Operation::Put { to, shape, .. } if shape.is_dense() => Some((to, shape.bytes())),
        Operation::Get { from, shape, .. } if shape.is_dense() => Some((from, shape.bytes())),
        Operation::Atomic { at, width: 8, .. } => Some((at, 8)),
        _ => None,
    }
}

/// The contiguous bytes that an operation would move on the lane.
#[derive(Clone, Copy)]
pub struct Extent {
    pub remote: SymmetricAddress,
    /// Null for an atomic. For a put of one word it points into the operation.
    pub local: *mut u8,
    pub bytes: usize,
    pub is_write: bool,
    pub purpose: Purpose,
}

impl Extent {
    /// `None` if the operation belongs on the packed lane.
    pub fn of(operation: &Operation, config: &Config) -> Option<Self> {
        let (purpose, (remote, bytes)) = (Purpose::of(operation, config)?, contiguous_target(operation)?);
        let local = match operation {
            Operation::PutWord { value, .. } => ptr::from_ref(value).cast_mut().cast(),
            _ => operation.local().map_or(ptr::null_mut(), Buffer::as_ptr),
        };
        Some(Self { remote, local, bytes, is_write: !matches!(operation, Operation::Get { .. }), purpose })
    }

    /// What is left when `done` bytes have gone.
    pub fn after(self, done: usize) -> Self {
        Self {
            remote: self.remote.after(done),
            local: self.local.wrapping_add(done),
            bytes: self.bytes - done,
            ..self
        }
    }
}
