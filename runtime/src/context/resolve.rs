//! Checks a call's arguments, and turns them into an operation for a peer. A bad argument ends the job.

use super::counters::ContextCounters;
use super::members::Members;
use super::signal::Signal;
use crate::base::error::Routine;
use crate::fatal::fatal;
use crate::memory::{
    Atomic, Buffer, Constant, LOCAL_SEGMENTS, Segment, Strided, SymmetricAddress, not_symmetric,
};
use crate::peer::Operation;

/// Its methods that give an operation give `None` if the call leaves nothing for a peer to do.
#[derive(Clone, Copy)]
pub(super) struct Resolver<'a> {
    pub routine: Routine,
    pub counters: &'a ContextCounters,
}

impl Resolver<'_> {
    #[inline(always)]
    pub fn world_pe(self, members: &Members, pe: i32) -> usize {
        let size = members.len();
        if pe as u32 as usize >= size {
            fatal(
                self.routine,
                format_args!("PE {pe} is out of range; the PEs are numbered 0 to {}", size - 1),
            );
        }
        members.world_pe(pe as usize)
    }

    /// The index of the peer that carries the operation. A call that moves nothing is counted on the first.
    #[inline(always)]
    pub fn peer(self, pe: usize, operation: Option<&Operation>) -> usize {
        let Some(operation) = operation else { return 0 };
        self.counters
            .job
            .paths
            .index_for(pe, operation)
            .unwrap_or_else(|| self.peer_beyond_table(pe, *operation))
    }

    #[cold]
    #[inline(never)]
    fn peer_beyond_table(self, pe: usize, operation: Operation) -> usize {
        let (job, layout) = (self.counters.job, self.counters.job.layout());
        let network = job.network.as_ref().map(|(index, _)| *index);
        let is_on_node = layout.node_of(pe) == layout.node_of(job.pe);
        job.paths.index_beyond_table(pe, &operation, is_on_node, network).unwrap_or_else(|| {
            let cause = "are not mapped and libfabric did not start (SHMEM_DEBUG=1 says why); install libfabric, or use the heap";
            fatal(self.routine, format_args!("the global variables of PE {pe} {cause}"))
        })
    }

    #[inline(always)]
    fn try_symmetric(self, address: *const u8, bytes: usize) -> Option<SymmetricAddress> {
        LOCAL_SEGMENTS
            .locate(address, bytes)
            .filter(|at| at.segment != Segment::Control || self.counters.is_internal)
    }

    #[inline(always)]
    fn symmetric(self, role: &str, address: *const u8, bytes: usize) -> SymmetricAddress {
        self.try_symmetric(address, bytes)
            .unwrap_or_else(|| not_symmetric(self.routine, role, address, bytes))
    }

    #[inline(always)]
    fn word(self, role: &str, address: *const u8, width: usize) -> SymmetricAddress {
        let at = self.symmetric(role, address, width);
        if address.addr() & (width - 1) != 0 {
            fatal(
                self.routine,
                format_args!(
                    "{role} {address:p} is misaligned; an atomic word must be aligned to its {width} bytes"
                ),
            );
        }
        at
    }

    #[inline(always)]
    fn local(self, role: &str, address: *const u8) -> Buffer {
        Buffer::at(address).unwrap_or_else(|| {
            fatal(self.routine, format_args!("{role} is NULL, which only a count of 0 allows"))
        })
    }

    #[inline(always)]
    pub fn put(self, dest: *mut u8, source: *const u8, shape: Strided) -> Option<Operation> {
        if shape.bytes() == 0 {
            return None;
        }
        Some(Operation::Put {
            from: self.local("source", source),
            to: self.symmetric("dest", dest, shape.dest().span(shape.bytes())),
            shape,
        })
    }

    /// `value` is as it lay in memory.
    #[inline(always)]
    pub fn put_word(self, dest: *mut u8, value: u64) -> Operation {
        Operation::PutWord { to: self.symmetric("dest", dest, 8), value: u64::from_le(value), bytes: 8 }
    }

    /// # Safety
    /// `dest` is valid for the get, which may be done at once.
    #[inline(always)]
    pub unsafe fn get(self, dest: *mut u8, source: *const u8, shape: Strided) -> Option<Operation> {
        if shape.bytes() == 0 {
            return None;
        }
        let to = self.local("dest", dest);
        match self.try_symmetric(source, shape.source().span(shape.bytes())) {
            Some(from) => Some(Operation::Get { to, from, shape }),
            // SAFETY: passed on from our caller.
            None => unsafe { self.get_constant(to, source, shape) },
        }
    }

    /// A get that must not write `dest` yet.
    pub fn later_get(self, dest: *mut u8, source: *const u8, bytes: usize) -> Option<Operation> {
        (bytes > 0).then(|| Operation::Get {
            to: self.local("dest", dest),
            from: self.symmetric("source", source, bytes),
            shape: Strided::contiguous(bytes),
        })
    }

    /// Reads a `const` variable from this PE's own copy, if that is the same on every PE.
    #[cold]
    #[inline(never)]
    unsafe fn get_constant(self, to: Buffer, source: *const u8, shape: Strided) -> Option<Operation> {
        let span = shape.source().span(shape.bytes());
        match self.counters.job.memory.program.constants.find(source, span) {
            Some(Constant::Copied(from)) => Some(Operation::Get { to, from, shape }),
            Some(Constant::Same) => {
                // SAFETY: the source is mapped, and our caller vouches for the destination.
                unsafe { to.copy_from(self.local("source", source), shape) };
                None
            }
            None => not_symmetric(self.routine, "source", source, span),
        }
    }

    /// # Safety
    /// `fetch` is valid for the result, which may be stored at once.
    #[inline(always)]
    pub unsafe fn atomic(
        self,
        dest: *mut u8,
        width: usize,
        update: Atomic<u64>,
        fetch: Option<*mut u8>,
    ) -> Option<Operation> {
        let fetch = fetch.map(|fetch| self.local("fetch", fetch));
        match fetch {
            // SAFETY: passed on from our caller.
            Some(to) if update == Atomic::Fetch && self.try_symmetric(dest, width).is_none() => unsafe {
                self.get_constant(to, dest, Strided::contiguous(width))
            },
            _ => Some(Operation::Atomic { at: self.word("dest", dest, width), width, update, fetch }),
        }
    }

    #[inline(always)]
    pub fn put_signal(
        self,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        signal: Signal,
    ) -> Option<Operation> {
        let data = (bytes > 0).then(|| (self.local("source", source), self.symmetric("dest", dest, bytes)));
        let word = self.word("sig_addr", signal.address.cast(), 8);
        let (from, to) = data.unwrap_or((Buffer::EMPTY, word));
        Some(Operation::PutSignal { to, from, bytes, signal: word, update: signal.update() })
    }
}
