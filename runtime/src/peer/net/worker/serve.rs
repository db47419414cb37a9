//! The progress thread's turn at a worker, and what it sleeps on until the next.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::state::{NetWorker, State};
use super::watch::{Watch, Watcher};
use crate::fabric::Sleep;
use crate::peer::Wakeups;
use crate::peer::net::protocol::Traffic;
use crate::peer::net::tick::{LONGEST_TICK, PATIENT_TICK, SHORTEST_TICK};

/// How soon the progress thread polls an endpoint that cannot wake it, just after that was last active.
const RETRY: Duration = Duration::from_micros(50);
/// How long it keeps an acknowledgement for which nobody is in a hurry. Sending that at once would keep the core from
/// a program that is polling for what has just arrived.
const ACKNOWLEDGEMENT_DELAY: Duration = Duration::from_millis(1);

/// What a turn has found.
#[derive(Default)]
struct Turn {
    is_active: bool,
    traffic: Traffic,
    /// How many operations the program had posted.
    posts: u32,
}

impl NetWorker {
    /// Returns whether anything happened. With `is_routine` it polls a parked worker although nothing has woken it.
    pub fn serve(&self, wakeups: &mut Wakeups, is_routine: bool) -> bool {
        let (watcher, now) = (&mut *self.watcher.lock(), Instant::now());
        let has_ticked = wakeups.was_ready(self.tick.descriptor());
        let is_woken = match watcher.watch {
            Watch::Polling | Watch::Unlocking => true,
            Watch::Tick => false,
            Watch::Arrival(descriptor, deadline) => {
                is_routine
                    || wakeups.was_ready(descriptor)
                    || deadline.is_some_and(|deadline| now >= deadline)
            }
        };
        let turn = if is_woken || has_ticked {
            self.take_turn(watcher, has_ticked, now, wakeups)
        } else {
            Turn::default()
        };
        wakeups.on(self.tick.descriptor());
        if let Watch::Arrival(descriptor, deadline) = watcher.watch {
            wakeups.on(descriptor);
            deadline.inspect(|&deadline| wakeups.within(deadline - now));
            if watcher.busy_poll.goes_on(turn.traffic, turn.posts, now) {
                wakeups.within(Duration::ZERO);
            }
        }
        turn.is_active
    }

    /// Polls the worker, unless another thread has it, and decides what to watch next.
    fn take_turn(
        &self,
        watcher: &mut Watcher,
        has_ticked: bool,
        now: Instant,
        wakeups: &mut Wakeups,
    ) -> Turn {
        // A tick shows that the program has left the library again, unless a waiting thread has lost its core.
        let is_attended = self.is_attended.swap(false, Relaxed) && (!has_ticked || wakeups.has_waiters);
        if is_attended {
            watcher.last_active = now;
        }
        // The holder of the lock may have lost its core to this thread, so waiting for it would not help.
        let Some(mut state) = self.state.try_lock() else {
            // A program that is only posting will not take the arrival itself.
            let is_posting = !is_attended && !has_ticked && matches!(watcher.watch, Watch::Arrival(..));
            watcher.watch = if is_posting { self.await_unlocking(wakeups) } else { self.stand_back() };
            return Turn::default();
        };
        let State { protocol, endpoint, needless_ticks, posts, .. } = &mut *state;
        let (deadline, may_rest) = match watcher.watch {
            // If the program's own packets have carried the acknowledgements, the next ones get a deadline of their own.
            Watch::Arrival(_, deadline) => (deadline.filter(|_| protocol.has_output()), true),
            Watch::Unlocking => (None, true),
            Watch::Polling | Watch::Tick => (None, has_ticked),
        };
        let is_late = deadline.is_some_and(|deadline| now >= deadline);
        if has_ticked && !protocol.can_rest() {
            *needless_ticks = 0;
        }
        let is_active = protocol.serve(&mut **endpoint, may_rest && !is_late);
        let turn = Turn { is_active, traffic: protocol.traffic(), posts: *posts };
        if is_active {
            watcher.last_active = now;
        }
        watcher.watch = if is_attended {
            state.is_parked = false;
            self.stand_back()
        } else {
            self.tick.stop(has_ticked);
            let idle = (!is_active).then(|| now - watcher.last_active);
            let deadline = deadline.filter(|_| !is_late).unwrap_or(now + ACKNOWLEDGEMENT_DELAY);
            self.park(&mut state, idle, deadline, wakeups)
        };
        self.unlock(state);
        turn
    }

    fn await_unlocking(&self, wakeups: &mut Wakeups) -> Watch {
        self.is_wanted.store(true, Relaxed);
        self.tick.start(PATIENT_TICK);
        self.state.try_lock().inspect(|_| wakeups.within(Duration::ZERO));
        Watch::Unlocking
    }

    /// Leaves the worker to the program for a tick.
    fn stand_back(&self) -> Watch {
        self.mask.uncover();
        self.tick.start(SHORTEST_TICK);
        Watch::Tick
    }

    /// Decides what the progress thread waits for while the program is away. `idle` is how long nothing has happened,
    /// unless something just has.
    fn park(
        &self,
        state: &mut State,
        idle: Option<Duration>,
        deadline: Instant,
        wakeups: &mut Wakeups,
    ) -> Watch {
        let has_more = idle.is_none() && !state.protocol.can_rest();
        let sleep = if has_more { Sleep::No } else { state.prepare_sleep() };
        let limit = match sleep {
            Sleep::Until(descriptor) if !state.protocol.needs_retry() && !state.endpoint.is_sending() => {
                state.is_parked = true;
                self.mask.cover(descriptor);
                return Watch::Arrival(descriptor, state.protocol.has_output().then_some(deadline));
            }
            Sleep::No => Duration::ZERO,
            _ => idle.map_or(Duration::ZERO, |idle| (idle / 8).clamp(RETRY, 4 * LONGEST_TICK)),
        };
        if let Sleep::Until(descriptor) = sleep {
            wakeups.on(descriptor);
        }
        wakeups.within(limit);
        state.is_parked = limit > RETRY;
        Watch::Polling
    }
}
