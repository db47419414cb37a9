//! What kernels and the library share. Programs hold these layouts, from `tally/kernel_transport.h`.

use std::cell::UnsafeCell;
use std::sync::atomic::AtomicU64;

use bytemuck::{Pod, Zeroable};

/// The variable in each module that holds its [`State`].
pub const STATE_NAME: &std::ffi::CStr = c"tally_kernel_state_v1";

pub const SLOTS: usize = 1024;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct State {
    pub my_pe: i32,
    pub n_pes: i32,
    pub heap: u64,
    pub heap_bytes: u64,
    pub heaps: u64,
    pub contexts: u64,
    pub queue_counts: u64,
    pub slots: u64,
    pub slots_log2: u32,
    pub has_split_paths: u32,
}

/// How a context that kernels may use numbers its PEs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ContextEntry {
    pub handle: u64,
    pub first_pe: i32,
    pub stride: i32,
    pub n_pes: i32,
    pub unused: i32,
}

/// `SHMEM_DEVICE_CTX_DEFAULT`, which has no entry.
pub const DEFAULT_CONTEXT: u64 = 1;

pub mod kind {
    pub const PUT: u8 = 0;
    pub const GET: u8 = 1;
    pub const PUT_VALUE: u8 = 2;
    pub const GET_VALUE: u8 = 3;
    pub const PUT_SIGNAL: u8 = 4;
    pub const POST_ATOMIC: u8 = 5;
    pub const FETCH_ATOMIC: u8 = 6;
    pub const FENCE: u8 = 7;
    pub const QUIET: u8 = 8;
    pub const BAD_COMPARISON: u8 = 9;
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Request {
    pub kind: u8,
    pub is_awaited: u8,
    /// Which atomic it is, or a signal's `sig_op`.
    pub op: i16,
    pub pe: i32,
    pub context: u64,
    pub remote: u64,
    /// An address, or what a compare-and-swap expects.
    pub local: u64,
    pub bytes: usize,
    pub signal: u64,
    /// An operand, and then the result.
    pub value: u64,
}

#[repr(C)]
pub struct Slot {
    /// Says whose turn it is; see [`Step`].
    pub step: AtomicU64,
    pub request: UnsafeCell<Request>,
}

const _: () = assert!(size_of::<State>() == 64 && size_of::<Slot>() == 64 && size_of::<ContextEntry>() == 24);

/// How far a request has come. Only an awaited one is answered, and its kernel then frees the slot.
#[derive(Clone, Copy)]
pub enum Step {
    Filled = 1,
    Answered,
    Freed,
}

impl Step {
    /// What the slot holds when the request with this ticket is at this step.
    pub fn of(self, ticket: u64) -> u64 {
        ticket / SLOTS as u64 * 3 + self as u64
    }
}
