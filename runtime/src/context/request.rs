//! A call as the user made it, and the checks that turn it into an operation for a peer.

use super::{Atomic, Kind, Signal, State, Strided, Word};
use crate::base::error::Routine;
use crate::fatal::fatal;
use crate::memory::{LOCAL_SEGMENTS, Segment, SymmetricAddress, not_symmetric};
use crate::peer::Operation;

/// The addresses are this PE's.
#[derive(Clone, Copy, Debug)]
pub enum Request {
    Put { dest: *mut u8, source: *const u8, shape: Strided },
    Get { dest: *mut u8, source: *const u8, shape: Strided },
    Atomic { dest: *mut u8, width: usize, update: Atomic<u64>, fetch: Option<*mut u8> },
    PutSignal { dest: *mut u8, source: *const u8, bytes: usize, signal: Signal },
    Signal(Signal),
}

/// A call that only copies from its target: a get, or an atomic fetch.
#[derive(Clone, Copy)]
pub(super) struct Read {
    pub dest: *mut u8,
    pub source: *const u8,
    pub shape: Strided,
}

impl Read {
    #[inline(always)]
    pub fn span(&self) -> usize {
        self.shape.source().span(self.shape.bytes())
    }

    /// Whether it is sound but for its source, which can then only be a constant.
    #[inline(always)]
    pub fn is_outside_segments(&self) -> bool {
        LOCAL_SEGMENTS.locate(self.source, self.span()).is_none()
            && !self.dest.is_null()
            && self.shape.bytes() > 0
    }
}

impl Request {
    #[inline(always)]
    pub(super) fn as_read(self) -> Option<Read> {
        match self {
            Self::Get { dest, source, shape } => Some(Read { dest, source, shape }),
            Self::Atomic { dest, width, update: Atomic::Fetch, fetch: Some(fetch) } => {
                Some(Read { dest: fetch, source: dest, shape: Strided::contiguous(width) })
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub fn atomic<W: Word>(dest: *mut W, operation: Atomic<W>, fetch: Option<*mut W>) -> Self {
        Self::Atomic {
            dest: dest.cast(),
            width: size_of::<W>(),
            update: operation.map(W::into),
            fetch: fetch.map(|fetch| fetch.cast()),
        }
    }

    #[inline(always)]
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Put { .. } | Self::PutSignal { .. } => Kind::Put,
            Self::Get { .. } => Kind::Get,
            Self::Atomic { fetch: None, .. } | Self::Signal(_) => Kind::Atomic,
            Self::Atomic { .. } => Kind::FetchingAtomic,
        }
    }
}

impl State {
    #[inline(always)]
    pub(super) fn world_pe(&self, routine: Routine, pe: i32) -> usize {
        let size: usize = self.members.len();
        if pe as u32 as usize >= size {
            fatal(routine, format_args!("PE {pe} is out of range; the PEs are numbered 0 to {}", size - 1));
        }
        self.members.world_pe(pe as usize)
    }

    #[inline(always)]
    fn place(&self, routine: Routine, role: &str, address: *const u8, bytes: usize) -> SymmetricAddress {
        let place: Option<SymmetricAddress> = LOCAL_SEGMENTS
            .locate(address, bytes)
            .filter(|place| place.segment != Segment::Control || self.is_internal);
        place.unwrap_or_else(|| not_symmetric(routine, role, address, bytes))
    }

    #[inline(always)]
    fn word(&self, routine: Routine, role: &str, address: *const u8, width: usize) -> SymmetricAddress {
        let place: SymmetricAddress = self.place(routine, role, address, width);
        if address.addr() & (width - 1) != 0 {
            fatal(
                routine,
                format_args!(
                    "{role} {address:p} is misaligned; an atomic word must be aligned to its {width} bytes"
                ),
            );
        }
        place
    }

    /// The operation for a peer; `None` if the call moves nothing.
    #[inline(always)]
    pub(super) fn check(&self, routine: Routine, request: Request) -> Option<Operation> {
        let local = |role: &str, address: *const u8| {
            if address.is_null() {
                fatal(routine, format_args!("{role} is NULL, which only a count of 0 allows"));
            }
        };
        let signalled = |signal: Signal, to: Option<SymmetricAddress>, from: *const u8, bytes: usize| {
            let place: SymmetricAddress = self.word(routine, "sig_addr", signal.address.cast(), 8);
            Operation::PutSignal {
                to: to.unwrap_or(place),
                from,
                bytes,
                signal: place,
                update: signal.update(),
            }
        };
        Some(match request {
            Request::Put { shape, .. } | Request::Get { shape, .. } if shape.bytes() == 0 => return None,
            Request::Put { dest, source, shape } => {
                local("source", source);
                Operation::Put {
                    to: self.place(routine, "dest", dest, shape.dest().span(shape.bytes())),
                    from: source,
                    shape,
                }
            }
            Request::Get { dest, source, shape } => {
                local("dest", dest);
                Operation::Get {
                    to: dest,
                    from: self.place(routine, "source", source, shape.source().span(shape.bytes())),
                    shape,
                }
            }
            Request::Atomic { dest, width, update, fetch } => {
                fetch.inspect(|&fetch| local("fetch", fetch));
                Operation::Atomic {
                    at: self.word(routine, "dest", dest, width),
                    width,
                    update,
                    fetch: fetch.unwrap_or_default(),
                }
            }
            Request::Signal(signal) | Request::PutSignal { bytes: 0, signal, .. } => {
                signalled(signal, None, std::ptr::null(), 0)
            }
            Request::PutSignal { dest, source, bytes, signal } => {
                local("source", source);
                signalled(signal, Some(self.place(routine, "dest", dest, bytes)), source, bytes)
            }
        })
    }
}
