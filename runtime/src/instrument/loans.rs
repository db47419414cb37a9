//! Checking mode's rule that the source of a non-blocking put or collective stays unchanged until that is complete.
//!
//! A put's source is hashed when it is issued, and again when the quiet begins. After the quiet it would be too late,
//! because a completed put may lead another PE to overwrite the source. A collective's source is hashed again when it
//! ends, and once more when the program could first learn of that.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::sync::LazyLock;

use parking_lot::Mutex;
use rustix::mm::{MsyncFlags, msync};

use super::event::{
    AccessKind, ArgumentRole, CollectiveId, Location, MemoryAccess, ObjectId, Observation, ProgramEvent,
    SyncObject, Timing, Until,
};
use crate::base::error::Routine;
use crate::base::ranges::overlap;
use crate::base::symbols;
use crate::fatal::fatal;
use crate::memory::{self, Buffer};

/// These bound the memory and the time that a long stream of calls costs.
const MOST_LOANS: usize = 1 << 20;
const MOST_COLLECTIVES: usize = 64;
const MOST_BACKTRACES: usize = 64;

static LOANS: LazyLock<Mutex<Loans>> = LazyLock::new(Mutex::default);

thread_local! {
    /// The `dest` and the `source` of the non-blocking collective that the thread is starting.
    static BUFFERS: Cell<[Option<MemoryAccess>; 2]> = const { Cell::new([None; 2]) };
}

#[derive(Default)]
struct Loans {
    /// For each context, its non-blocking puts since its last quiet.
    puts: BTreeMap<ObjectId, Vec<Loan>>,
    running: Vec<Running>,
    /// The running collectives that are not in that list.
    untracked: usize,
    /// Collectives whose end the program cannot know of yet.
    finished: Vec<Loan>,
    /// A stream may learn of a collective's end, and no event would show that.
    has_streams: bool,
}

struct Running {
    id: CollectiveId,
    /// Its start and its length.
    dest: (usize, usize),
    loan: Option<Loan>,
}

struct Loan {
    routine: Routine,
    source: usize,
    bytes: usize,
    digest: u64,
    caller: Vec<usize>,
}

pub(super) fn consume(routine: Routine, event: &ProgramEvent<'_>) {
    match *event {
        // A triggered put's source may change until the put fires. A bound counter may tell the program that a put is
        // complete long before any quiet.
        ProgramEvent::Rma(operation)
            if operation.timing == Timing::Immediate && !operation.context_has_counter =>
        {
            if let Some(source) =
                operation.access(ArgumentRole::Source).filter(|source| is_lent(source, Until::Quiet))
            {
                let earlier = LOANS.lock().puts.get(&operation.context).map_or(0, Vec::len);
                let loan = Loan::new(routine, source, earlier);
                LOANS.lock().puts.entry(operation.context).or_default().extend(loan);
            }
        }
        ProgramEvent::Release(SyncObject::Quiet { context }) => {
            let loans = LOANS.lock().puts.remove(&context).unwrap_or_default();
            loans.iter().for_each(|loan| loan.verify(routine, "put", "a quiet"));
        }
        ProgramEvent::Access(access)
            if access.until == Until::Counter && access.role != ArgumentRole::Sizes =>
        {
            let mut buffers = BUFFERS.get();
            buffers[usize::from(access.role == ArgumentRole::Source)] = Some(access);
            BUFFERS.set(buffers);
        }
        ProgramEvent::Started { collective, .. } => {
            LOANS.lock().start_collective(routine, collective, BUFFERS.take())
        }
        ProgramEvent::Finished { collective, is_watched } => {
            LOANS.lock().finish_collective(routine, collective, is_watched)
        }
        ProgramEvent::Observed(Observation::Count { .. })
        | ProgramEvent::Drained { .. }
        | ProgramEvent::Armed { .. } => {
            LOANS.lock().finished.drain(..).for_each(|loan| loan.verify_collective(routine));
        }
        ProgramEvent::Unobservable => {
            let mut loans = LOANS.lock();
            (loans.has_streams, loans.finished) = (true, Vec::new());
        }
        _ => {}
    }
}

/// Called between jobs, since a later context may get an earlier one's identity.
pub(super) fn forget_all() {
    *LOANS.lock() = Loans::default();
}

fn is_lent(source: &MemoryAccess, until: Until) -> bool {
    source.until == until && source.kind == AccessKind::Read && matches!(source.location, Location::Local(_))
}

fn range(access: &MemoryAccess) -> (usize, usize) {
    (access.address().addr(), access.span())
}

impl Loans {
    /// A team's collectives run in turn, so one may read what an earlier one writes, or write what that reads.
    fn start_collective(
        &mut self,
        routine: Routine,
        id: CollectiveId,
        [dest, source]: [Option<MemoryAccess>; 2],
    ) {
        let is_tracked = self.untracked == 0 && self.running.len() < MOST_COLLECTIVES;
        let dest = if is_tracked { dest.as_ref().map_or((0, 0), range) } else { (0, usize::MAX) };
        let is_overwritten = |loan: &Loan| overlap(dest, (loan.source, loan.bytes));
        self.running.iter_mut().for_each(|other| drop(other.loan.take_if(|loan| is_overwritten(loan))));
        self.finished.retain(|loan| !is_overwritten(loan));
        if !is_tracked {
            self.untracked += 1;
            return;
        }
        let dests = || self.running.iter().map(|other| other.dest).chain([dest]);
        let source = source.filter(|source| {
            is_lent(source, Until::Counter) && !dests().any(|dest| overlap(dest, range(source)))
        });
        let loan = source.and_then(|source| Loan::new(routine, &source, self.finished.len()));
        self.running.push(Running { id, dest, loan });
    }

    fn finish_collective(&mut self, routine: Routine, id: CollectiveId, is_watched: bool) {
        let finished = self.running.extract_if(.., |running| running.id == id).next();
        self.untracked -= usize::from(finished.is_none() && self.untracked > 0);
        let loan =
            finished.and_then(|finished| finished.loan).inspect(|loan| loan.verify_collective(routine));
        if is_watched || self.has_streams || self.finished.len() == MOST_COLLECTIVES {
            self.finished.clear();
        } else {
            self.finished.extend(loan);
        }
    }
}

impl Loan {
    /// `earlier` is the number of loans of its kind.
    fn new(routine: Routine, source: &MemoryAccess, earlier: usize) -> Option<Self> {
        let (source, bytes) = (source.address().expose_provenance(), source.span());
        (earlier < MOST_LOANS).then(|| Self {
            routine,
            source,
            bytes,
            // SAFETY: the call that is being made reads the same bytes.
            digest: unsafe { digest(source, bytes) },
            caller: if earlier < MOST_BACKTRACES { symbols::return_addresses() } else { Vec::new() },
        })
    }

    fn is_mapped(&self) -> bool {
        let skip = self.source % rustix::param::page_size();
        let page = std::ptr::with_exposed_provenance_mut::<u8>(self.source - skip);
        // SAFETY: an asynchronous msync does nothing but fail for a range that is not all mapped.
        Buffer::at(page.wrapping_add(skip)).is_some_and(Buffer::is_on_device)
            || unsafe { msync(page.cast(), skip + self.bytes, MsyncFlags::ASYNC) }
                != Err(rustix::io::Errno::NOMEM)
    }

    fn verify_collective(&self, routine: Routine) {
        self.verify(routine, "collective", "its counter has risen");
    }

    fn verify(&self, routine: Routine, kind: &str, end: &str) {
        let deed = match self.is_mapped() {
            false => "freed",
            // SAFETY: the bytes are mapped.
            true if unsafe { digest(self.source, self.bytes) } != self.digest => "changed",
            true => return,
        };
        let place = symbols::source_line(&self.caller).map_or_else(String::new, |line| format!(" at {line}"));
        let source = format_args!("the source of {}{place} ({} bytes)", self.routine, self.bytes);
        fatal(
            routine,
            format_args!("{source} was {deed} before the {kind} was complete; leave it alone until {end}"),
        );
    }
}

/// # Safety
/// The bytes are readable.
unsafe fn digest(source: usize, bytes: usize) -> u64 {
    let (mut hasher, mut buffer) = (DefaultHasher::new(), [0u8; 16 << 10]);
    for start in (0..bytes).step_by(buffer.len()) {
        let length = buffer.len().min(bytes - start);
        // SAFETY: part of the bytes; the copy tolerates the very race that is being looked for.
        unsafe { memory::copy_anywhere(buffer.as_mut_ptr(), (source + start) as *const u8, length) };
        hasher.write(&buffer[..length]);
    }
    hasher.finish()
}
