//! What each PE writes to its log, for the analysis on PE 0. All PEs run one build, so the format is not versioned.
//! Its integers have a fixed width, which is several times quicker to write and to read.

use std::ops::Range;

use speedy::{Readable, Writable};

use crate::base::comparison::Condition;
use crate::instrument::{CollectiveId, CounterId, ObjectId};
use crate::memory::{Segment, SymmetricAddress};

/// The position of a [`Record::Site`] among those of its PE.
pub(super) type SiteId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Readable, Writable)]
#[speedy(tag_type = u8)]
pub(super) enum Space {
    Heap,
    Globals,
    Device,
    Registered,
    /// Memory that is not symmetric. Its offsets are addresses in the PE's process.
    Private,
}

/// A byte of some PE's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Readable, Writable)]
pub(super) struct Place {
    pub pe: u32,
    pub space: Space,
    pub offset: usize,
}

impl Place {
    /// `None` for the runtime's own memory.
    pub fn symmetric(pe: usize, at: SymmetricAddress) -> Option<Self> {
        let space = match at.segment {
            Segment::Heap => Space::Heap,
            Segment::Globals => Space::Globals,
            Segment::Device => Space::Device,
            Segment::Registered | Segment::RegisteredOnDevice => Space::Registered,
            Segment::Control => return None,
        };
        Some(Self { pe: pe as u32, space, offset: at.offset })
    }
}

/// `count` blocks of `block` bytes, whose starts are `stride` bytes apart.
#[derive(Clone, Copy, Debug, Readable, Writable)]
pub(super) struct Extent {
    pub start: Place,
    pub block: usize,
    pub stride: usize,
    pub count: usize,
}

impl Extent {
    pub fn contiguous(start: Place, bytes: usize) -> Self {
        Self { start, block: bytes, stride: 0, count: 1 }
    }

    /// Whether a byte lies in the first block.
    pub fn holds(&self, place: Place) -> bool {
        self.first_block().contains(&place)
    }

    pub fn first_block(&self) -> Range<Place> {
        self.start..Place { offset: self.start.offset.saturating_add(self.block), ..self.start }
    }
}

/// Atomics on one word exclude each other only if they agree in this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Readable, Writable)]
pub(super) struct AtomicType {
    pub width: u8,
    pub is_float: bool,
    pub is_in_shared_domain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Readable, Writable)]
#[speedy(tag_type = u8)]
pub(super) enum Kind {
    Read,
    Write,
    AtomicRead(AtomicType),
    AtomicUpdate(AtomicType),
}

/// What an operation does to a word, where that tells which updates a wait needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Readable, Writable)]
#[speedy(tag_type = u8)]
pub(super) enum Update {
    Set(u64),
    Add(u64),
}

/// One access of a call.
#[derive(Clone, Copy, Debug, Readable, Writable)]
pub(super) struct Argument {
    pub extent: Extent,
    pub kind: Kind,
    pub outlives_call: bool,
}

/// Loads or stores of the program's own.
#[derive(Clone, Copy, Debug, Readable, Writable)]
pub(super) struct Plain {
    pub site: SiteId,
    pub start: Place,
    pub bytes: usize,
    pub is_write: bool,
}

/// A put, get, atomic or signal.
#[derive(Clone, Copy, Debug, Readable, Writable)]
pub(super) struct Operation {
    pub site: SiteId,
    pub context: ObjectId,
    pub target: u32,
    pub remote: Option<Argument>,
    /// A private buffer is left out if nothing can race with it.
    pub local: Option<Argument>,
    pub signal: Option<Place>,
    /// Of the signal if there is one, and else of `remote`.
    pub update: Option<Update>,
    pub counter: Option<CounterId>,
}

impl Operation {
    /// Adds the local buffer of `next` to this one's if it follows that, and comes from the same line. Says whether it did.
    pub fn absorb(&mut self, next: &Self) -> bool {
        let Some((own, theirs)) = self.local.as_mut().zip(next.local) else { return false };
        let end = Place { offset: own.extent.start.offset + own.extent.block, ..own.extent.start };
        let follows = (self.site, self.context, own.extent.count, end)
            == (next.site, next.context, 1, theirs.extent.start)
            && theirs.extent.count == 1;
        own.extent.block += if follows { theirs.extent.block } else { 0 };
        follows
    }
}

/// What is released and later acquired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Readable, Writable)]
#[speedy(tag_type = u8)]
pub(super) enum Object {
    /// A lock of the whole job. Its `pe` is 0.
    Lock(Place),
    /// The items that are sent to this PE, and its handlers.
    Mailboxes(u32),
    /// A mutex, an atomic variable of the language, or the like.
    Memory(Place),
}

/// What a thread has seen, or a triggered operation waits for.
#[derive(Clone, Copy, Debug, Readable, Writable)]
#[speedy(tag_type = u8)]
pub(super) enum Sight {
    Word {
        place: Place,
        width: usize,
        condition: Option<Condition>,
    },
    Count {
        counter: CounterId,
        count: u64,
    },
    /// All that other PEs have sent to this one.
    Everything,
}

/// A triggered operation begins to wait.
#[derive(Clone, Copy, Debug, Readable, Writable)]
pub(super) struct Arming {
    pub trigger: ObjectId,
    pub site: SiteId,
    pub context: ObjectId,
    pub awaited: Sight,
    pub threshold: u64,
    /// What the awaited counter read just before.
    pub value: u64,
    /// The counter that its completion raises.
    pub counter: Option<CounterId>,
}

impl Arming {
    /// The signal word that it waits for, if it does.
    pub fn word(&self) -> Option<Place> {
        if let Sight::Word { place, .. } = self.awaited { Some(place) } else { None }
    }
}

/// A thread's arrival at a collective.
#[derive(Clone, Copy, Debug, Readable, Writable)]
pub(super) struct Arrival {
    pub site: SiteId,
    pub collective: CollectiveId,
    /// Whether the other members wait for this one. In a broadcast they wait only for the root.
    pub is_awaited: bool,
    pub source: Option<Extent>,
}

#[derive(Clone, Copy, Debug, Readable, Writable)]
#[speedy(tag_type = u8)]
pub(super) enum Record<'a> {
    Plain(Plain),
    Operation(Operation),
    /// The records that follow are this thread's.
    Thread(u32),
    /// The records that follow come after all that any PE had logged when this number was drawn.
    Ticket(u64),
    /// A line of the program. `routine` is empty for a load or a store.
    Site {
        routine: &'a str,
        line: &'a str,
    },
    Arm(Arming),
    /// The operation's site and counter are those of its [`Self::Arm`]. With `hides_stores`, the log lacks the program's
    /// stores, one of which may have made it due.
    Fire {
        trigger: ObjectId,
        operation: Operation,
        hides_stores: bool,
    },
    Fence(ObjectId),
    Quiet(ObjectId),
    /// A quiet of a context's operations on one PE.
    QuietOf(ObjectId, u32),
    /// A context ends, after its last quiet.
    Destroy(ObjectId),
    Release(Object),
    Acquire(Object),
    /// The program adds this much to a counter.
    Raise(CounterId, u64),
    /// The program can no longer name this counter.
    Abandon(CounterId),
    /// An atomic of the language writes a symmetric word.
    Atomic {
        site: SiteId,
        word: Place,
        width: u8,
    },
    See(Sight),
    Enter(Arrival),
    Leave {
        site: SiteId,
        collective: CollectiveId,
        dest: Option<Extent>,
        sizes: Option<Extent>,
    },
    /// A non-blocking collective begins.
    Start {
        arrival: Arrival,
        dest: Option<Extent>,
        sizes: Option<Extent>,
        counter: CounterId,
    },
    /// All non-blocking collectives of this team are over.
    Drain((usize, usize)),
    Allocate {
        site: SiteId,
        start: Place,
        bytes: usize,
    },
    /// The memory's history ends here. With a site, no transfer may still be using it.
    Free {
        site: Option<SiteId>,
        start: Place,
        bytes: usize,
    },
    /// From here on the program synchronises in ways that the log does not show.
    Unobservable(&'a str),
    /// The PE waits to hear that the analysis has come this far. With `is_last`, its log ends here.
    Settle {
        number: u64,
        is_last: bool,
    },
}

impl Record<'_> {
    /// The first byte of the two commonest records. Reading the rest as what it is spares them the copying of a large enum.
    pub const PLAIN: u8 = 0;
    pub const OPERATION: u8 = 1;

    #[inline(always)]
    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        self.write_to_stream(bytes).expect("a vector takes any record");
    }
}
