//! What a program does, in the terms of the OpenSHMEM memory model.
//!
//! Events describe the program's calls, not the runtime's own traffic, so they are the same on every transport. Each
//! is delivered synchronously, on the thread that causes it.

use std::time::Duration;

use speedy::{Readable, Writable};

use crate::base::comparison::{Comparison, Condition};
use crate::memory::{Atomic, Buffer, LOCAL_SEGMENTS, Spacing, SymmetricAddress};
use crate::peer::counter::Counter;

#[derive(Clone, Copy, Debug)]
pub enum ProgramEvent<'a> {
    /// A collective, wait or lock routine is about to use one of its arguments.
    Access(MemoryAccess),
    /// A put, get, atomic or signal, with all of its accesses.
    Rma(&'a RmaOperation),
    /// The thread publishes what it has done so far. This event comes before any other thread can see the effect.
    Release(SyncObject),
    /// The thread has seen the object, and is ordered after the releases whose effect it saw.
    Acquire(SyncObject),
    /// A Rust program is about to store to one of this PE's atomic words. Only the race detector asks for this.
    Stored(SymmetricAddress),
    /// What a wait, a test or a read has told the thread. An `Acquire` of the same object may follow.
    Observed(Observation),
    /// The operation that was just reported as [`Timing::Armed`] waits for `counter` to rise from `value` to `threshold`.
    Armed {
        trigger: ObjectId,
        counter: SyncObject,
        threshold: u64,
        value: u64,
    },
    /// The amount that goes with the `Release` of a counter. Only the race detector asks for this.
    Added {
        counter: SyncObject,
        amount: u64,
    },
    /// A non-blocking collective has started. It will acquire `collective` and then release `counter`.
    Started {
        collective: CollectiveId,
        counter: SyncObject,
    },
    /// That collective is about to raise its counter. With `is_watched`, something besides the program will see that.
    Finished {
        collective: CollectiveId,
        is_watched: bool,
    },
    /// The thread has waited for all non-blocking collectives of a team.
    Drained {
        team: (usize, usize),
    },
    /// The quiet that follows promises completion only at the world PEs that events like this name. Only the race
    /// detector asks for it.
    QuietNames(usize),
    /// The program can no longer read this counter. Only the race detector asks for this.
    Abandoned(SyncObject),
    /// This context has had its last quiet. Only the race detector asks for this.
    Destroyed(ObjectId),
    /// The program has begun to use streams or kernels, whose synchronisation no event shows.
    Unobservable,
    /// A block of a symmetric heap, or a registered buffer, exists from now on. A resize frees the old block and allocates the new one.
    Allocated {
        at: SymmetricAddress,
        bytes: usize,
    },
    Freed {
        at: SymmetricAddress,
        bytes: usize,
    },
    /// Items have been sent to a mailbox of this world PE.
    Mailed {
        pe: usize,
        bytes: usize,
        takes_net: bool,
    },
    /// The call has spent this long in a wait that needed more than a short spin.
    Waited(Duration),
    /// The program's call returns, after this long.
    Returned(Duration),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observation {
    /// A word of this PE has met a condition. Without one, the thread may know its whole value.
    Word { at: SymmetricAddress, width: usize, condition: Option<Condition> },
    /// The counter has reached this count.
    Count { counter: CounterId, count: u64 },
    /// The thread may have read any of this PE's memory.
    Everything,
}

impl Observation {
    /// `counter` came from [`SyncObject::of_counter`], and has reached `threshold` by reading as `seen`.
    pub(crate) fn of_count(counter: SyncObject, threshold: u64, seen: u64) -> Self {
        match counter {
            SyncObject::Counter(counter) => Self::Count { counter, count: threshold },
            SyncObject::Words { at, bytes: width, .. } => {
                Self::Word { at, width, condition: Some(Condition::new(Comparison::Ge, threshold, seen)) }
            }
            _ => unreachable!("{counter:?} is no counter"),
        }
    }
}

/// Identifies a counter within this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Readable, Writable)]
pub struct CounterId {
    /// A later counter may have the same address, but has another serial number.
    pub(crate) address: usize,
    pub(crate) serial: u64,
}

/// Identifies a context or a triggered operation within this process, for as long as it lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Readable, Writable)]
pub struct ObjectId(usize);

impl ObjectId {
    pub(crate) fn of<T: ?Sized>(object: &T) -> Self {
        Self(std::ptr::from_ref(object).addr())
    }
}

/// Identifies one collective call, with the same value on every member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Readable, Writable)]
pub struct CollectiveId {
    /// The world PE of the team's first member and the team's workspace. No two live teams share both.
    pub team: (usize, usize),
    pub members: usize,
    /// The call's position among the team's blocking collectives, or among its non-blocking ones.
    pub number: u64,
    pub is_blocking: bool,
    /// Every member waits for every other. Other collectives promise only the order that their data implies.
    pub is_barrier: bool,
}

/// What threads and PEs synchronise on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncObject {
    /// Acquired by init, which another thread may have carried out.
    Job,
    Collective(CollectiveId),
    Lock(SymmetricAddress),
    /// Words of a world PE that are updated by atomics or signals, or waited on.
    Words {
        pe: usize,
        at: SymmetricAddress,
        bytes: usize,
    },
    Counter(CounterId),
    /// The mailboxes of a world PE. Their handlers acquire and release it, and each `Mailed` event releases it.
    Mailboxes {
        pe: usize,
    },
    /// Only released. For each target, the context's earlier operations are ordered before its later ones.
    Fence {
        context: ObjectId,
    },
    /// Released when a quiet begins, and acquired when the context's operations are complete, due triggers included.
    Quiet {
        context: ObjectId,
    },
}

impl SyncObject {
    /// A counter that reads a signal word is that word.
    pub fn of_counter(counter: &Counter) -> Self {
        let word = counter.signal_word().and_then(|word| Self::of_own_words(word.cast(), size_of::<u64>()));
        word.unwrap_or_else(|| {
            Self::Counter(CounterId { address: counter.identity(), serial: counter.serial() })
        })
    }

    /// `None` unless the words are in this PE's heap or writable globals.
    pub(crate) fn of_own_words(address: *const u8, bytes: usize) -> Option<Self> {
        Some(Self::Words {
            pe: crate::job::try_current()?.pe,
            at: LOCAL_SEGMENTS.locate(address, bytes)?,
            bytes,
        })
    }
}

/// The argument through which a routine reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentRole {
    Dest,
    Source,
    Signal,
    Fetch,
    Ivar,
    Lock,
    SyncArray,
    /// The sizes that an all-to-all-v has received.
    Sizes,
}

impl ArgumentRole {
    /// How messages name the argument.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Dest => "dest",
            Self::Source => "source",
            Self::Signal => "sig_addr",
            Self::Fetch => "fetch",
            Self::Ivar => "ivar",
            Self::Lock => "the lock",
            Self::SyncArray => "pSync",
            Self::Sizes => "received_bytes",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    /// Each block is one word, so `block` is the atomic's width.
    AtomicRead,
    AtomicUpdate,
    /// The argument must be valid, but this PE does not touch it, as with a broadcast's source away from the root.
    Unused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// A buffer of the calling PE.
    Local(*const u8),
    /// A symmetric object on a world PE, which may be the caller.
    Remote { pe: usize, at: SymmetricAddress },
}

/// When an access is known to be over. The remote write of a blocking put still lasts until a quiet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    Return,
    /// The next quiet of the operation's context, or the rise of the counter that is bound to it.
    Quiet,
    /// The rise of a non-blocking collective's counter.
    Counter,
}

/// An access to `count` blocks of `block` bytes, whose starts are `stride` bytes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryAccess {
    pub role: ArgumentRole,
    pub kind: AccessKind,
    pub location: Location,
    pub block: usize,
    pub stride: usize,
    pub count: usize,
    pub until: Until,
}

impl MemoryAccess {
    /// A contiguous access that ends with the call.
    pub(crate) fn new(role: ArgumentRole, kind: AccessKind, location: Location, bytes: usize) -> Self {
        Self { role, kind, location, block: bytes, stride: bytes, count: 1, until: Until::Return }
    }

    /// The address in this process. For a remote object it is that of this PE's copy, which has the same bounds.
    pub fn address(&self) -> *const u8 {
        match self.location {
            Location::Local(address) => address,
            Location::Remote { at, .. } => LOCAL_SEGMENTS.address(at),
        }
    }

    pub(super) fn is_on_device(&self) -> bool {
        Buffer::at(self.address()).is_some_and(Buffer::is_on_device)
    }

    /// The distance from the first byte to the end of the last block.
    pub(crate) fn span(&self) -> usize {
        Spacing { stride: self.stride, block: self.block }.span(self.block.saturating_mul(self.count))
    }

    pub(super) fn is_dense(&self) -> bool {
        self.stride == self.block
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// The call issues the operation.
    Immediate,
    /// The call arms a triggered operation. Its accesses have not begun.
    Armed,
    /// An operation that was armed earlier is being issued, by whichever thread found it due.
    Fired { trigger: ObjectId },
}

#[derive(Clone, Copy, Debug)]
pub struct RmaOperation {
    pub context: ObjectId,
    /// The target, as a world PE.
    pub pe: usize,
    pub timing: Timing,
    /// The bytes that move. A signal's own word does not count.
    pub bytes: usize,
    /// Whether it goes through the network. This is for the profile, and does not affect the operation's meaning.
    pub takes_net: bool,
    /// The counter that its completion releases. For a triggered operation, this is reported only when it is armed.
    pub counter: Option<SyncObject>,
    /// Whether its atomicity domain is the shared team's, and not the world's. This too is reported only when it is armed.
    pub is_in_shared_domain: bool,
    /// Whether a counter is bound to any kind of operation on the context.
    pub context_has_counter: bool,
    /// What it does to its word, if it is an atomic, has a signal, or puts one value.
    pub(crate) update: Option<Atomic<u64>>,
    pub(crate) accesses: [Option<MemoryAccess>; 3],
}

impl RmaOperation {
    /// There are none if the call moves nothing.
    pub fn accesses(&self) -> impl Iterator<Item = &MemoryAccess> {
        self.accesses.iter().flatten()
    }

    pub(crate) fn access(&self, role: ArgumentRole) -> Option<&MemoryAccess> {
        self.accesses().find(|access| access.role == role)
    }
}
