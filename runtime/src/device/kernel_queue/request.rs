//! Checks a kernel's request, and turns it into an operation. A bad argument ends the job.

use std::ptr;

use super::layout::{Request, kind};
use crate::base::error::Routine;
use crate::fatal::fatal;
use crate::memory::{Atomic, Buffer, LOCAL_SEGMENTS, Segment, Strided, SymmetricAddress};
use crate::peer::Operation;

fn pointer(address: u64) -> *const u8 {
    ptr::with_exposed_provenance(address as usize)
}

impl Request {
    /// What a message calls it.
    pub fn routine(&self) -> Routine {
        match self.kind {
            kind::PUT | kind::PUT_VALUE => "a put in a kernel",
            kind::GET | kind::GET_VALUE => "a get in a kernel",
            kind::PUT_SIGNAL => "a put with a signal in a kernel",
            kind::POST_ATOMIC | kind::FETCH_ATOMIC => "an atomic in a kernel",
            kind::BAD_COMPARISON => "a wait or a test in a kernel",
            _ => "a call in a kernel",
        }
    }

    fn symmetric(&self, address: u64, bytes: usize) -> SymmetricAddress {
        let at = LOCAL_SEGMENTS.locate(pointer(address), bytes).filter(|at| at.segment == Segment::Device);
        at.unwrap_or_else(|| {
            let cause = "are not all in the device heap; use a block from shmemg_malloc, and check the count";
            fatal(self.routine(), format_args!("the {bytes} bytes at {address:#x} {cause}"))
        })
    }

    fn word(&self, address: u64, width: usize) -> SymmetricAddress {
        if !matches!(width, 1 | 2 | 4 | 8) || !address.is_multiple_of(width as u64) {
            fatal(
                self.routine(),
                format_args!("{address:#x} is misaligned; align the word to its {width} bytes"),
            );
        }
        self.symmetric(address, width)
    }

    /// A thread's stack and a block's shared memory have addresses that mean nothing outside the kernel.
    fn local(&self) -> Buffer {
        let on_device = |address| Buffer::at(pointer(address)).filter(|buffer| buffer.is_on_device());
        let last = self.local.saturating_add(self.bytes.saturating_sub(1) as u64);
        on_device(last).and(on_device(self.local)).unwrap_or_else(|| {
            let cause = "is not all in the device's global memory; use a block from shmemg_malloc";
            fatal(self.routine(), format_args!("the local buffer at {:#x} {cause}", self.local))
        })
    }

    fn damaged(&self) -> ! {
        fatal(self.routine(), "the queue of requests is damaged; look for a kernel that stores out of bounds")
    }

    fn update(&self) -> Atomic<u64> {
        match (self.kind, self.op) {
            (kind::PUT_SIGNAL, 0) => Atomic::Swap(self.value),
            (kind::PUT_SIGNAL, 1) => Atomic::Add(self.value),
            (kind::PUT_SIGNAL, _) => {
                fatal(self.routine(), "sig_op is invalid; give SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD")
            }
            _ if self.bytes < 4 => self.damaged(),
            (_, 0) => Atomic::Fetch,
            (_, 1) => Atomic::Swap(self.value),
            (_, 2) => Atomic::Add(self.value),
            (_, 3) => Atomic::And(self.value),
            (_, 4) => Atomic::Or(self.value),
            (_, 5) => Atomic::Xor(self.value),
            (_, 6) => Atomic::CompareSwap { expected: self.local, new: self.value },
            _ => self.damaged(),
        }
    }

    /// For any request but a fence or a quiet. A word that it reads goes to `result`.
    pub fn operation(&self, result: *const u8) -> Operation {
        let result = || Buffer::at(result).expect("a slot has an address");
        let Self { remote, bytes, value, .. } = *self;
        let shape = Strided::contiguous(bytes);
        match self.kind {
            kind::PUT => Operation::Put { to: self.symmetric(remote, bytes), from: self.local(), shape },
            kind::GET => Operation::Get { from: self.symmetric(remote, bytes), to: self.local(), shape },
            kind::PUT_VALUE => Operation::PutWord { to: self.word(remote, bytes), value, bytes },
            kind::GET_VALUE => Operation::Get { from: self.word(remote, bytes), to: result(), shape },
            kind::PUT_SIGNAL => {
                let signal = self.word(self.signal, 8);
                let data = (bytes > 0).then(|| (self.symmetric(remote, bytes), self.local()));
                let (to, from) = data.unwrap_or((signal, Buffer::EMPTY));
                Operation::PutSignal { to, from, bytes, signal, update: self.update() }
            }
            kind::POST_ATOMIC | kind::FETCH_ATOMIC => Operation::Atomic {
                at: self.word(remote, bytes),
                width: bytes,
                update: self.update(),
                fetch: (self.kind == kind::FETCH_ATOMIC).then(result),
            },
            kind::BAD_COMPARISON => fatal(
                self.routine(),
                format_args!("{} is not a comparison; give a SHMEM_CMP_* constant", self.pe),
            ),
            _ => self.damaged(),
        }
    }
}
