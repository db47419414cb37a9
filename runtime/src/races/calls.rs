//! Logs the events of the program's calls.

use std::sync::atomic::Ordering::Relaxed;

use super::filter;
use super::record::{
    Argument, Arming, Arrival, AtomicType, Extent, Kind, Object, Operation, Place, Record, Sight, Space,
    Update,
};
use super::recorder::{FLUSH_ACCESSES, ThreadLog, flush_accesses};
use crate::base::error::Routine;
use crate::base::language::Language;
use crate::instrument::{
    AccessKind, ArgumentRole, CollectiveId, CounterId, Location, MemoryAccess, ObjectId, Observation,
    ProgramEvent, RACE_STAMP, RmaOperation, SyncObject, Timing, Until,
};
use crate::memory::{Atomic, Buffer, LOCAL_SEGMENTS, Segment, SymmetricAddress};

pub(super) fn consume(routine: Routine, event: &ProgramEvent<'_>) {
    match event {
        ProgramEvent::Returned(_) | ProgramEvent::Waited(_) | ProgramEvent::Finished { .. } => return,
        // These say no more than the `Rma`, `Added`, `Observed` or `Acquire` event of the same call.
        ProgramEvent::Release(
            SyncObject::Words { .. } | SyncObject::Counter(_) | SyncObject::Quiet { .. },
        )
        | ProgramEvent::Acquire(SyncObject::Counter(_) | SyncObject::Job) => return,
        _ => {}
    }
    let is_detailed = ThreadLog::with(|thread| {
        thread.streak.advance(event);
        thread.streak.is_detailed()
    });
    flush_accesses(is_detailed.unwrap_or(true));
    ThreadLog::with(|thread| {
        let before = thread.records;
        thread.log_event(routine, event);
        thread.commit();
        if thread.records != before && FLUSH_ACCESSES.get().is_none() {
            RACE_STAMP.fetch_add(1, Relaxed);
        }
    });
}

/// [`ThreadLog::news`] for a program that was built with `oshcc --races`, counting its loads and stores so far.
pub(super) fn news_with_accesses() -> Option<u64> {
    flush_accesses(false);
    ThreadLog::with(|thread| thread.news())
}

fn counter_of(object: SyncObject) -> Option<CounterId> {
    if let SyncObject::Counter(counter) = object { Some(counter) } else { None }
}

impl ThreadLog {
    fn log_event(&mut self, routine: Routine, event: &ProgramEvent<'_>) {
        match *event {
            ProgramEvent::Access(access) => self.note_collective_buffer(&access),
            ProgramEvent::Rma(operation) => self.log_operation(routine, operation),
            ProgramEvent::Release(object) => self.log_release(routine, object),
            ProgramEvent::Acquire(object) => self.log_acquire(routine, object),
            ProgramEvent::Stored(at) => {
                _ = self.own(at).inspect(|&word| self.push(Record::Release(Object::Memory(word))))
            }
            ProgramEvent::Observed(observation) => self.log_observation(observation),
            ProgramEvent::Added { counter, amount } => {
                _ = counter_of(counter).inspect(|&counter| self.push(Record::Raise(counter, amount)))
            }
            ProgramEvent::Armed { trigger, counter, threshold, value } => {
                let awaited = self.sight(Observation::of_count(counter, threshold, threshold));
                if let Some(((context, counter), awaited)) = self.call.arming.take().zip(awaited) {
                    let site = self.call_site(routine);
                    // The analysis compares a word's value with the signals that it has met.
                    if let Sight::Word { .. } = awaited {
                        self.push_ticket();
                    }
                    self.push(Record::Arm(Arming {
                        trigger,
                        site,
                        context,
                        awaited,
                        threshold,
                        value,
                        counter,
                    }));
                }
            }
            ProgramEvent::Started { collective, counter } => {
                let (arrival, dest, sizes) =
                    (self.arrive(routine, collective), self.call.dest.take(), self.call.sizes.take());
                counter_of(counter)
                    .inspect(|&counter| self.push(Record::Start { arrival, dest, sizes, counter }));
            }
            ProgramEvent::Drained { team } => {
                self.push_ticket();
                self.push(Record::Drain(team));
            }
            ProgramEvent::Allocated { at, bytes } => {
                if at.segment == Segment::Registered {
                    let start = LOCAL_SEGMENTS.address(at).addr();
                    filter::watch(None, start..start + bytes);
                }
                let site = self.call_site(routine);
                self.own(at).inspect(|&start| self.push(Record::Allocate { site, start, bytes }));
            }
            ProgramEvent::Freed { at, bytes } => {
                let site = Some(self.call_site(routine));
                self.own(at).inspect(|&start| self.push(Record::Free { site, start, bytes }));
            }
            ProgramEvent::Mailed { pe, .. } => {
                self.call.mailed.resize(self.recorder.n_pes, 0);
                let news = self.news();
                if std::mem::replace(&mut self.call.mailed[pe], news) != news {
                    self.push(Record::Release(Object::Mailboxes(pe as u32)));
                    // That record gives other targets nothing new to learn.
                    self.records -= 1;
                }
            }
            ProgramEvent::QuietNames(pe) => self.call.quieted_pes.push(pe as u32),
            ProgramEvent::Abandoned(counter) => {
                _ = counter_of(counter).inspect(|&counter| self.push(Record::Abandon(counter)))
            }
            ProgramEvent::Destroyed(context) => self.push(Record::Destroy(context)),
            ProgramEvent::Unobservable => self.push(Record::Unobservable(routine)),
            ProgramEvent::Returned(_) | ProgramEvent::Waited(_) | ProgramEvent::Finished { .. } => {}
        }
    }

    fn own(&self, at: SymmetricAddress) -> Option<Place> {
        Place::symmetric(self.recorder.pe, at)
    }

    fn shared_object(object: SyncObject) -> Option<Object> {
        match object {
            SyncObject::Lock(at) => Place::symmetric(0, at).map(Object::Lock),
            SyncObject::Mailboxes { pe } => Some(Object::Mailboxes(pe as u32)),
            _ => None,
        }
    }

    fn log_release(&mut self, routine: Routine, object: SyncObject) {
        match object {
            SyncObject::Collective(collective) if collective.is_blocking => {
                let arrival = self.arrive(routine, collective);
                self.push(Record::Enter(arrival));
            }
            SyncObject::Fence { context } => self.push(Record::Fence(context)),
            _ => _ = Self::shared_object(object).inspect(|&object| self.push(Record::Release(object))),
        }
    }

    fn log_acquire(&mut self, routine: Routine, object: SyncObject) {
        match object {
            SyncObject::Collective(collective) => {
                let (dest, sizes) = (self.call.dest.take(), self.call.sizes.take());
                let site = if dest.or(sizes).is_some() { self.call_site(routine) } else { 0 };
                self.push_ticket();
                self.push(Record::Leave { site, collective, dest, sizes });
            }
            SyncObject::Quiet { context } => {
                if self.call.quieted_pes.is_empty() {
                    self.push(Record::Quiet(context));
                    filter::note_quiet(context);
                }
                while let Some(pe) = self.call.quieted_pes.pop() {
                    self.push(Record::QuietOf(context, pe));
                }
                self.see_later_fetches();
            }
            SyncObject::Words { .. } => {
                let fetched = self.call.fetching.take();
                self.see_words(fetched.as_slice());
            }
            _ => {
                if let Some(object) = Self::shared_object(object) {
                    self.push_ticket();
                    self.push(Record::Acquire(object));
                }
            }
        }
    }

    fn sight(&self, observation: Observation) -> Option<Sight> {
        Some(match observation {
            Observation::Word { at, width, condition } => {
                Sight::Word { place: self.own(at)?, width, condition }
            }
            Observation::Count { counter, count } => Sight::Count { counter, count },
            Observation::Everything => Sight::Everything,
        })
    }

    fn log_observation(&mut self, observation: Observation) {
        let Some(sight) = self.sight(observation) else { return };
        self.push_ticket();
        self.push(Record::See(sight));
        if let Sight::Count { .. } = sight {
            self.see_later_fetches();
        }
    }

    fn see_words(&mut self, words: &[(Place, usize)]) {
        if !words.is_empty() {
            self.push_ticket();
        }
        for &(place, width) in words {
            self.push(Record::See(Sight::Word { place, width, condition: None }));
        }
    }

    fn see_later_fetches(&mut self) {
        let words = Vec::from_iter(std::mem::take(&mut self.call.later_fetches));
        self.see_words(&words);
    }

    fn extent(&self, access: &MemoryAccess) -> Option<Extent> {
        let start = match access.location {
            Location::Local(address) => self.recorder.locate(address.addr())?,
            Location::Remote { pe, at } => Place::symmetric(pe, at)?,
        };
        let MemoryAccess { block, stride, count, .. } = *access;
        Some(if stride <= block {
            Extent::contiguous(start, access.span())
        } else {
            Extent { start, block, stride, count }
        })
    }

    /// A private buffer that outlives its call is watched until `context` has a quiet. One that does not is left out,
    /// unless it is being watched.
    fn local_extent(&self, access: &MemoryAccess, context: Option<ObjectId>) -> Option<Extent> {
        let extent = self.extent(access)?;
        let range = extent.start.offset..extent.start.offset + access.span();
        match (extent.start.space, access.until) {
            (Space::Private, Until::Return) => return filter::is_watched(&range).then_some(extent),
            (Space::Private, _) => filter::watch(context, range),
            _ => {}
        }
        Some(extent)
    }

    fn note_collective_buffer(&mut self, access: &MemoryAccess) {
        match (access.role, access.kind) {
            (ArgumentRole::Source, AccessKind::Unused) => self.call.has_unused_source = true,
            (ArgumentRole::Source, _) => self.call.source = self.local_extent(access, None),
            (ArgumentRole::Dest, AccessKind::Write) => self.call.dest = self.local_extent(access, None),
            (ArgumentRole::Sizes, _) => self.call.sizes = self.local_extent(access, None),
            _ => {}
        }
    }

    fn arrive(&mut self, routine: Routine, collective: CollectiveId) -> Arrival {
        let source = self.call.source.take();
        let has_buffers = source.is_some() || !collective.is_blocking;
        let site = if has_buffers { self.call_site(routine) } else { 0 };
        Arrival { site, collective, is_awaited: !std::mem::take(&mut self.call.has_unused_source), source }
    }

    fn log_operation(&mut self, routine: Routine, event: &RmaOperation) {
        let (context, counter) = (event.context, event.counter.and_then(counter_of));
        // A quiet does not wait for a triggered operation that is not due.
        let quieted_by = (event.timing == Timing::Immediate).then_some(context);
        let (remote, local, signal, update) = Default::default();
        let mut operation =
            Operation { site: 0, context, target: event.pe as u32, remote, local, signal, update, counter };
        for access in event.accesses() {
            let argument = |extent| Argument {
                extent,
                kind: kind_of(access, routine, event),
                outlives_call: access.until != Until::Return,
            };
            match (access.role, access.location) {
                (ArgumentRole::Signal, _) => operation.signal = self.extent(access).map(|word| word.start),
                // The result of a blocking atomic goes to a temporary of the library's.
                (ArgumentRole::Fetch, _) if access.until == Until::Return => {}
                (_, Location::Local(_)) => {
                    operation.local = self.local_extent(access, quieted_by).map(argument)
                }
                (_, Location::Remote { .. }) => operation.remote = self.extent(access).map(argument),
            }
        }
        if event.timing == Timing::Armed {
            self.call.arming = Some((context, counter));
            return;
        }
        let is_fired = event.timing != Timing::Immediate;
        let is_detailed = is_fired || self.streak.is_detailed();
        operation.update = is_detailed.then(|| update_of(event)).flatten();
        // With a ticket, an update is not taken for the end of a wait that was over before it.
        if is_fired || (is_detailed && (event.update.is_some() || operation.update.is_some())) {
            self.push_ticket();
        }
        if let Timing::Fired { trigger } = event.timing {
            return self.push(Record::Fire {
                trigger,
                operation,
                hides_stores: FLUSH_ACCESSES.get().is_none(),
            });
        }
        operation.site = self.call_site(routine);
        let fetch = event.access(ArgumentRole::Fetch);
        if !is_detailed && fetch.is_none() && self.is_repeat(&operation) {
            operation.remote = None;
            return match operation.local {
                Some(Argument { outlives_call: true, .. }) => self.log_receipt(&operation),
                Some(_) => self.push(Record::Operation(operation)),
                None => {}
            };
        }
        self.push(Record::Operation(operation));
        if let Some((fetch, word)) = fetch.zip(operation.remote) {
            let word = (word.extent.start, word.extent.block);
            if fetch.until == Until::Return {
                self.call.fetching = Some(word);
            } else {
                self.call.later_fetches.insert(word);
            }
        }
    }

    /// Whether the remote side of a get, or of an atomic that fetches nothing, adds nothing to the log.
    fn is_repeat(&mut self, operation: &Operation) -> bool {
        let Operation { site, context, remote: Some(remote), local, signal: None, counter: None, .. } =
            *operation
        else {
            return false;
        };
        match remote.kind {
            Kind::Read if local.is_none_or(|local| local.extent.start != remote.extent.start) => {
                self.streak.repeats((site, context), 0, remote.extent)
            }
            // An atomic may end a wait, so it is a repeat only while it has nothing new to publish.
            Kind::AtomicUpdate(_) => {
                let news = self.news().wrapping_sub(self.streak.atomics);
                let is_repeat = self.streak.repeats((site, context), news, remote.extent);
                self.streak.atomics += u64::from(!is_repeat);
                is_repeat
            }
            _ => false,
        }
    }
}

fn kind_of(access: &MemoryAccess, routine: Routine, event: &RmaOperation) -> Kind {
    // The bits of a swap or a fetch do not show their type, but the names of the C routines do. In Rust a word has only
    // one type, so nothing is lost by calling them all integers.
    let is_float = || {
        routine
            .as_bytes()
            .split(|&byte| byte == b'_')
            .take(3)
            .any(|word| matches!(word, b"float" | b"double"))
    };
    // Tally's atomics all exclude each other, and its Rust API promises that.
    let is_in_shared_domain = event.is_in_shared_domain && Language::current() == Language::C;
    let of_type = || AtomicType { width: access.block as u8, is_float: is_float(), is_in_shared_domain };
    match access.kind {
        AccessKind::Read | AccessKind::Unused => Kind::Read,
        AccessKind::Write => Kind::Write,
        AccessKind::AtomicRead => Kind::AtomicRead(of_type()),
        AccessKind::AtomicUpdate => Kind::AtomicUpdate(of_type()),
    }
}

fn update_of(event: &RmaOperation) -> Option<Update> {
    match event.update {
        Some(Atomic::Swap(value)) => Some(Update::Set(value)),
        Some(Atomic::Add(value)) => Some(Update::Add(value)),
        Some(_) => None,
        None => {
            let source =
                event.access(ArgumentRole::Source).filter(|source| source.count == 1 && source.block <= 8)?;
            let Location::Local(address) = source.location else { return None };
            // SAFETY: the put that is being issued reads the same bytes.
            Some(Update::Set(unsafe { Buffer::at(address)?.load_word(source.block) }))
        }
    }
}
