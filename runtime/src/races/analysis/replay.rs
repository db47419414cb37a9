//! Applies each record to the clocks and the shadow.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::access::{Access, Agent};
use super::clock::{Actor, Clock, Epoch, Slots, Strand};
use super::collectives::Collectives;
use super::contexts::{Contexts, Ordering};
use super::counters::Counters;
use super::history::entry;
use super::report::Reporter;
use super::shadow::Shadow;
use super::triggers::Triggers;
use super::waits;
use crate::base::comparison::Condition;
use crate::base::log;
use crate::instrument::{CounterId, ObjectId};
use crate::races::record::{
    Argument, Arrival, AtomicType, Extent, Kind, Object, Operation, Place, Plain, Record, Sight, SiteId,
    Update,
};

/// The size of the table in which equal accesses are found, so that they share memory.
const RECENT_ACCESSES: usize = 4096;
const SIGNAL: AtomicType = AtomicType { width: 8, is_float: false, is_in_shared_domain: false };

#[derive(Default)]
pub(in crate::races) struct Analysis {
    slots: Slots,
    pub(super) strands: Vec<Strand>,
    /// The strand of each thread of each PE.
    threads: FxHashMap<(u32, u32), usize>,
    /// By PE, the strand whose records come next.
    current: Vec<Option<usize>>,
    pub(super) contexts: Contexts,
    pub(super) counters: Counters,
    collectives: Collectives,
    objects: FxHashMap<Object, Clock>,
    /// By PE, what a thread there knows if all that was sent to it has arrived.
    arrivals: FxHashMap<u32, Clock>,
    pub(super) triggers: Triggers,
    pub(super) shadow: Shadow,
    recent: Vec<Option<Rc<Access>>>,
    /// The same for loads and stores, which are quicker to compare.
    recent_plain: Vec<Option<Rc<Access>>>,
    pub(super) reporter: Reporter,
    has_given_up: bool,
}

impl Analysis {
    /// `ignored` is the value of `TALLY_RACES_IGNORE`.
    pub fn new(ignored: &str) -> Self {
        let recent = vec![None; RECENT_ACCESSES];
        Self { reporter: Reporter::new(ignored), recent_plain: recent.clone(), recent, ..Self::default() }
    }

    pub fn has_raced(&self) -> bool {
        self.reporter.races() > 0
    }

    /// Prints how many races there were, if any, and says whether there were.
    pub fn conclude(self) -> bool {
        match self.reporter.races() {
            0 => {}
            1 => log::report("found 1 race; if it is meant, list its line in TALLY_RACES_IGNORE"),
            races => log::report(format_args!(
                "found {races} races; list the lines of any that are meant in TALLY_RACES_IGNORE"
            )),
        }
        self.has_raced()
    }

    pub(super) fn add_strand(&mut self) -> usize {
        self.strands.push(Strand::new(self.slots.add()));
        self.strands.len() - 1
    }

    fn switch_to(&mut self, pe: u32, thread: u32) -> usize {
        let strand = self.threads.get(&(pe, thread)).copied().unwrap_or_else(|| self.add_strand());
        self.threads.insert((pe, thread), strand);
        self.current.resize(self.current.len().max(pe as usize + 1), None);
        self.current[pe as usize] = Some(strand);
        strand
    }

    /// Whose records come next in a PE's log. `None` once the analysis has given up.
    #[inline(always)]
    fn actor(&mut self, pe: u32) -> Option<Actor> {
        let strand =
            self.current.get(pe as usize).copied().flatten().unwrap_or_else(|| self.switch_to(pe, 0));
        (!self.has_given_up).then_some(Actor { pe, strand })
    }

    /// Brings the shadow of a byte into the cache.
    #[inline]
    pub fn prefetch(&mut self, place: Place) {
        self.shadow.visit(place, 1, false, |line, _, _| {
            std::hint::black_box([line.first(), line.last()].map(|cell| cell.map(|cell| cell.bytes)));
        });
    }

    #[inline]
    pub fn operate(&mut self, pe: u32, operation: &Operation) {
        self.actor(pe).inspect(|&actor| self.issue(actor, operation));
    }

    pub fn apply(&mut self, pe: u32, record: Record<'_>) {
        let Some(actor @ Actor { strand, .. }) = self.actor(pe) else { return };
        match record {
            Record::Thread(thread) => _ = self.switch_to(pe, thread),
            Record::Site { routine, line } => self.reporter.define_site(pe, routine, line),
            Record::Plain(access) => self.load_or_store(pe, access),
            Record::Operation(operation) => self.issue(actor, &operation),
            Record::Arm(arming) => {
                let context = self.contexts.index(pe, arming.context);
                self.triggers.arm(
                    pe,
                    arming,
                    self.strands[strand].publish(),
                    self.contexts.get(context).fences,
                );
            }
            Record::Fire { trigger, operation, hides_stores } => {
                if let Some(armed) = self.triggers.disarm(pe, trigger) {
                    self.fire(actor, armed, operation, hides_stores);
                }
            }
            Record::Fence(context) => self.order(actor, context, Ordering::Fence),
            Record::Quiet(context) => self.order(actor, context, Ordering::Quiet),
            Record::QuietOf(context, target) => self.order(actor, context, Ordering::QuietOf(target)),
            Record::Destroy(context) => self.contexts.remove(pe, context),
            Record::Release(object) => self.strands[strand].release(self.objects.entry(object).or_default()),
            Record::Acquire(object) => self.acquire(actor, object),
            Record::Raise(counter, amount) => {
                let (counter, strand) =
                    (self.counters.get(actor, counter, &mut self.slots), &mut self.strands[strand]);
                counter.additions.push(entry(Update::Add(amount), strand.now()));
                strand.release(&mut counter.released);
            }
            Record::Abandon(counter) => self.abandon(actor, counter),
            Record::Atomic { site, word, width } => {
                let kind = Kind::AtomicUpdate(AtomicType { width, ..SIGNAL });
                let access = Access::immediate(pe, site, kind, Agent::Program, self.strands[strand].now());
                let release = (word.pe != pe).then(|| self.strands[strand].publish());
                self.record(actor, Extent::contiguous(word, width.into()), Access { release, ..access });
            }
            Record::See(sight) => self.see(actor, sight),
            Record::Enter(arrival) => {
                self.collectives.enter(pe, &arrival, &mut self.strands[strand]);
                self.use_buffer(actor, arrival.site, arrival.source, Kind::Read);
            }
            Record::Leave { site, collective, dest, sizes } => {
                self.collectives.leave(pe, collective, &mut self.strands[strand]);
                [dest, sizes]
                    .into_iter()
                    .for_each(|buffer| self.use_buffer(actor, site, buffer, Kind::Write));
            }
            Record::Start { arrival, dest, sizes, counter } => {
                self.start_collective(actor, &arrival, [dest, sizes], counter)
            }
            Record::Drain(team) => {
                let mut clock = Clock::default();
                self.collectives.drain(pe, team, &mut clock);
                self.strands[strand].acquire(&clock);
            }
            Record::Allocate { site, start, bytes } => self.reporter.set_block(start, Some((bytes, site))),
            Record::Free { site, start, bytes } => self.free(actor, site, start, bytes),
            Record::Unobservable(routine) => {
                self.has_given_up = true;
                log::warn(format_args!(
                    "the race detector stops at {routine} on PE {pe}, because it cannot see what streams and kernels do"
                ));
            }
            Record::Ticket(_) | Record::Settle { .. } => unreachable!("the collector keeps these"),
        }
    }

    #[inline]
    pub fn load_or_store(&mut self, pe: u32, Plain { site, start, bytes, is_write }: Plain) {
        let Some(actor) = self.actor(pe) else { return };
        let (kind, extent) =
            (if is_write { Kind::Write } else { Kind::Read }, Extent::contiguous(start, bytes));
        let strand = &mut self.strands[actor.strand];
        let now = strand.now();
        let describe = || Access::immediate(actor.pe, site, kind, Agent::Program, now);
        if is_write && start.pe != pe {
            // A store through `shmem_ptr` may end a wait.
            let release = Some(strand.publish());
            return self.record(actor, extent, Access { release, ..describe() });
        }
        let key = FxBuildHasher.hash_one((site, is_write, actor.strand));
        let recent = &mut self.recent_plain[key as usize % RECENT_ACCESSES];
        recent.take_if(|recent| recent.issued != now || recent.site != site || recent.kind != kind);
        let (access, stamp) = (recent.get_or_insert_with(|| Rc::new(describe())), strand.stamp());
        self.shadow.record(extent, access, stamp, |earlier, place| {
            self.reporter.report(place, earlier, access, stamp)
        });
    }

    fn record(&mut self, actor: Actor, extent: Extent, access: Access) {
        let key = FxBuildHasher.hash_one((
            access.site,
            access.agent as u8,
            access.writes(),
            actor.strand,
            extent.start.pe,
        ));
        let recent = &mut self.recent[key as usize % RECENT_ACCESSES];
        recent.take_if(|recent| {
            !recent.is_same(&access) || recent.release.is_some() != access.release.is_some()
        });
        let (access, stamp) =
            (recent.get_or_insert_with(|| Rc::new(access)), self.strands[actor.strand].stamp());
        self.shadow.record(extent, access, stamp, |earlier, place| {
            self.reporter.report(place, earlier, access, stamp)
        });
    }

    /// A blocking collective reads its source from its start, and writes its dest once the members that it needs are there.
    fn use_buffer(&mut self, actor: Actor, site: SiteId, buffer: Option<Extent>, kind: Kind) {
        let now = self.strands[actor.strand].now();
        buffer.inspect(|&extent| {
            self.record(actor, extent, Access::immediate(actor.pe, site, kind, Agent::Collective, now))
        });
    }

    fn start_collective(
        &mut self,
        actor: Actor,
        arrival: &Arrival,
        [dest, sizes]: [Option<Extent>; 2],
        counter: CounterId,
    ) {
        let position = self.counters.get(actor, counter, &mut self.slots).issue();
        let strand = &mut self.strands[actor.strand];
        let end =
            Some(self.collectives.start(actor.pe, arrival, (counter, position), strand, &mut self.slots));
        let now = strand.now();
        self.counters
            .get(actor, counter, &mut self.slots)
            .completions
            .push(Access { end, ..entry(Update::Add(1), now) });
        let source = arrival.source.filter(|source| dest.is_none_or(|dest| dest.start != source.start));
        for (buffer, kind) in [(source, Kind::Read), (dest, Kind::Write), (sizes, Kind::Write)] {
            let access =
                Access { end, ..Access::immediate(actor.pe, arrival.site, kind, Agent::Collective, now) };
            buffer.inspect(|&extent| self.record(actor, extent, access));
        }
    }

    fn free(&mut self, actor: Actor, site: Option<SiteId>, start: Place, bytes: usize) {
        let strand = &mut self.strands[actor.strand];
        let freeing =
            site.map(|site| Access::immediate(actor.pe, site, Kind::Write, Agent::Program, strand.now()));
        self.shadow.forget(start, bytes, |earlier, place| {
            let races =
                |freeing: &&Access| earlier.conflicts_with(freeing) && !earlier.is_over_for(strand.stamp());
            freeing
                .as_ref()
                .filter(races)
                .inspect(|freeing| self.reporter.report(place, earlier, freeing, strand.stamp()));
        });
        self.reporter.set_block(start, None);
        self.triggers.note_free(Extent::contiguous(start, bytes), freeing);
    }

    pub(super) fn issue(&mut self, actor: Actor, operation: &Operation) {
        let Operation { site, target, remote, local, signal, update, .. } = *operation;
        let (strand, context) =
            (&mut self.strands[actor.strand], self.contexts.index(actor.pe, operation.context));
        let has_immediate_access = [remote, local].iter().flatten().any(|argument| !argument.outlives_call);
        let issued = if has_immediate_access { strand.now() } else { strand.stamp().own };
        let route = self.contexts.route(context, issued.slot, target, &mut self.slots);
        let is_delivery = signal.is_some() || remote.is_some_and(|remote| remote.kind != Kind::Read);
        let stamp = (is_delivery || operation.counter.is_some()).then(|| strand.publish());
        let counted = operation.counter.zip(stamp.as_ref()).map(|(counter, stamp)| {
            let counter = self.counters.get(actor, counter, &mut self.slots);
            counter.released.join_stamp(stamp);
            let delivered = self.contexts.delivered_before(context, target, stamp).filter(|_| is_delivery);
            delivered.for_each(|epoch| counter.released.raise(epoch));
            let position = counter.issue();
            let (counted, is_blocking) =
                (counter.epoch(position), remote.is_some_and(|remote| !remote.outlives_call));
            let end = Some(if is_blocking { issued } else { counted });
            counter.completions.push(Access { end, route: Some(route), ..entry(Update::Add(1), issued) });
            counted
        });
        if let Some(stamp) = stamp.as_ref().filter(|_| is_delivery) {
            let arrivals = self.arrivals.entry(target).or_default();
            arrivals.join_stamp(stamp);
            arrivals.raise(Epoch { slot: route.delivered, time: issued.time });
        }
        let witnesses = signal.map(|_| Rc::default());
        let access = |agent: Agent, Argument { kind, outlives_call, .. }: Argument, update| {
            let mut access = Access::immediate(actor.pe, site, kind, agent, issued);
            (access.route, access.update) = (Some(route), update);
            if outlives_call {
                (access.end, access.witnesses) = (counted, witnesses.clone());
            }
            access.release = stamp.clone().filter(|_| agent == Agent::Remote && access.writes());
            access.is_signal = signal.is_some() && access.is_atomic();
            access
        };
        let signal = signal.map(|word| Argument {
            extent: Extent::contiguous(word, 8),
            kind: Kind::AtomicUpdate(SIGNAL),
            outlives_call: true,
        });
        signal.inspect(|&signal| {
            self.triggers.note_signal(signal.extent.start, access(Agent::Remote, signal, update))
        });
        // A copy onto itself changes nothing.
        let is_in_place =
            local.zip(remote).is_some_and(|(local, remote)| local.extent.start == remote.extent.start);
        let arguments = [
            (Agent::Local, local.filter(|_| !is_in_place), None),
            (Agent::Remote, remote.filter(|_| !is_in_place), update.filter(|_| signal.is_none())),
            (Agent::Remote, signal, update),
        ];
        for (agent, argument, update) in arguments {
            argument
                .inspect(|&argument| self.record(actor, argument.extent, access(agent, argument, update)));
        }
        // A blocking atomic has arrived when it returns, and so has all that a fence put before it.
        if let Some(stamp) =
            stamp.as_ref().filter(|_| is_delivery && remote.is_some_and(|remote| !remote.outlives_call))
        {
            self.contexts
                .delivered_before(context, target, stamp)
                .for_each(|epoch| self.strands[actor.strand].learn(epoch));
        }
    }

    /// A quiet may make further triggered operations due, and then completes those too.
    fn order(&mut self, Actor { pe, strand }: Actor, context: ObjectId, ordering: Ordering) {
        let (context, strand) = (self.contexts.index(pe, context), &mut self.strands[strand]);
        self.contexts.get(context).fences += 1;
        loop {
            self.contexts.order(context, ordering, strand);
            let mut due = self.triggers.due((pe, context), strand.stamp(), None, &self.counters);
            due.retain(|fired| !strand.stamp().knows(fired.own));
            if due.is_empty() {
                return;
            }
            due.iter().for_each(|fired| strand.acquire_stamp(fired));
        }
    }

    fn abandon(&mut self, actor: Actor, id: CounterId) {
        if !self.triggers.awaits(id) {
            self.counters.abandon(actor, id, &mut self.strands[actor.strand]);
            self.collectives.abandon(actor.pe, id);
        }
    }

    fn acquire(&mut self, actor: Actor, object: Object) {
        self.objects.get(&object).inspect(|clock| self.strands[actor.strand].acquire(clock));
    }

    pub(super) fn see(&mut self, actor: Actor, sight: Sight) {
        match sight {
            Sight::Word { place, width, condition } => {
                let strand = &mut self.strands[actor.strand];
                self.shadow.replaced.get(&place).inspect(|clock| strand.acquire(clock));
                self.shadow.visit(place, width, false, |line, word, _| {
                    waits::see(
                        line,
                        (place.pe, word),
                        condition,
                        (strand, actor.pe == place.pe),
                        &self.contexts,
                    )
                });
                if actor.pe == place.pe {
                    let least = condition.map_or(u64::MAX, Condition::least);
                    self.triggers.note_sighting(place, least, &mut self.strands[actor.strand]);
                }
                // This comes last, since an update that is known to be over brings no news of the fences before it.
                self.acquire(actor, Object::Memory(place));
            }
            Sight::Everything => {
                _ = self.arrivals.get(&actor.pe).inspect(|clock| self.strands[actor.strand].acquire(clock))
            }
            Sight::Count { count: 0, .. } => {}
            Sight::Count { counter: id, count } => {
                let (counter, strand) =
                    (self.counters.get(actor, id, &mut self.slots), &mut self.strands[actor.strand]);
                let count = counter.operations_in(count, strand.stamp());
                self.collectives.reach(actor.pe, id, count, &mut counter.released);
                strand.acquire(&counter.released);
                strand.learn(counter.epoch(count));
            }
        }
    }
}
