//! Collectives: what their members have released, and the non-blocking ones that a PE has yet to see the end of.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::clock::{Clock, Epoch, Slot, Slots, Strand};
use crate::instrument::{CollectiveId, CounterId};
use crate::races::record::Arrival;

/// One collective call.
struct Meeting {
    released: Clock,
    absent: usize,
}

/// A non-blocking collective of one PE.
struct Started {
    meeting: Rc<RefCell<Meeting>>,
    /// `None` once nothing can wait for it.
    counter: Option<CounterId>,
    /// The count at which it is taken to be over.
    position: u64,
    end: Epoch,
}

/// The non-blocking collectives of one team on one PE, which end in order.
struct Queue {
    team: (usize, usize),
    slot: Slot,
    total: u64,
    started: VecDeque<Started>,
}

#[derive(Default)]
pub(super) struct Collectives {
    /// The calls that some member has not entered yet.
    gathering: FxHashMap<CollectiveId, Rc<RefCell<Meeting>>>,
    /// The blocking calls that each PE is in.
    entered: FxHashMap<(u32, CollectiveId), Rc<RefCell<Meeting>>>,
    /// By PE.
    queues: FxHashMap<u32, Vec<Queue>>,
}

impl Collectives {
    fn arrive(&mut self, arrival: &Arrival, strand: &mut Strand) -> Rc<RefCell<Meeting>> {
        let id = arrival.collective;
        let new = || Rc::new(RefCell::new(Meeting { released: Clock::default(), absent: id.members }));
        let shared = self.gathering.entry(id).or_insert_with(new).clone();
        let mut meeting = shared.borrow_mut();
        if arrival.is_awaited {
            strand.release(&mut meeting.released);
        }
        meeting.absent -= 1;
        if meeting.absent == 0 {
            self.gathering.remove(&id);
        }
        drop(meeting);
        shared
    }

    pub fn enter(&mut self, pe: u32, arrival: &Arrival, strand: &mut Strand) {
        let meeting = self.arrive(arrival, strand);
        self.entered.insert((pe, arrival.collective), meeting);
    }

    pub fn leave(&mut self, pe: u32, id: CollectiveId, strand: &mut Strand) {
        self.entered.remove(&(pe, id)).inspect(|meeting| strand.acquire(&meeting.borrow().released));
    }

    /// Returns the time at which the collective is over.
    pub fn start(
        &mut self,
        pe: u32,
        arrival: &Arrival,
        (counter, position): (CounterId, u64),
        strand: &mut Strand,
        slots: &mut Slots,
    ) -> Epoch {
        let (meeting, team) = (self.arrive(arrival, strand), arrival.collective.team);
        let queues = self.queues.entry(pe).or_default();
        let index = queues.iter().position(|queue| queue.team == team).unwrap_or_else(|| {
            queues.push(Queue { team, slot: slots.add(), total: 0, started: VecDeque::new() });
            queues.len() - 1
        });
        let queue = &mut queues[index];
        queue.total += 1;
        let end = Epoch { slot: queue.slot, time: queue.total };
        queue.started.push_back(Started { meeting, counter: Some(counter), position, end });
        end
    }

    /// Adds to `clock` what a PE learns from a count.
    pub fn reach(&mut self, pe: u32, counter: CounterId, count: u64, clock: &mut Clock) {
        for queue in self.queues.get_mut(&pe).into_iter().flatten() {
            let is_counted =
                |started: &Started| started.counter == Some(counter) && started.position <= count;
            let over = queue.started.iter().rposition(is_counted).map_or(0, |last| last + 1);
            queue.finish(over, counter, clock);
        }
    }

    pub fn abandon(&mut self, pe: u32, counter: CounterId) {
        for started in self.queues.get_mut(&pe).into_iter().flatten().flat_map(|queue| &mut queue.started) {
            started.counter.take_if(|own| *own == counter);
        }
    }

    /// Adds to `clock` what a PE learns from the end of all collectives of a team.
    pub fn drain(&mut self, pe: u32, team: (usize, usize), clock: &mut Clock) {
        for queue in self.queues.get_mut(&pe).into_iter().flatten().filter(|queue| queue.team == team) {
            queue.started.drain(..).for_each(|started| started.tell(clock));
            clock.raise(Epoch { slot: queue.slot, time: queue.total });
        }
    }
}

impl Started {
    fn tell(&self, clock: &mut Clock) {
        clock.join(&self.meeting.borrow().released);
        clock.raise(self.end);
    }
}

impl Queue {
    /// The first `over` collectives have ended. One stays for as long as members may still enter it, or its own counter
    /// has yet to hear of it.
    fn finish(&mut self, over: usize, counter: CounterId, clock: &mut Clock) {
        self.started.iter().take(over).for_each(|started| started.tell(clock));
        let mut index = 0;
        self.started.retain(|started| {
            index += 1;
            index > over
                || started.counter.is_some_and(|own| own != counter)
                || started.meeting.borrow().absent > 0
        });
    }
}
