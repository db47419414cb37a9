//! Which sockets a poll looks at.
//!
//! Asking the kernel which sockets are ready, and then reading one, adds a fifth to a round trip. So while
//! one link has all the traffic it is read without epoll, and the others are checked at intervals.

use std::time::{Duration, Instant};

use rustix::event::epoll::{self, EventFlags};

use super::state::{Events, TcpEndpoint, failure};
use crate::fabric::Event;
use crate::fabric::tcp::links::LISTENER;

/// Arrivals in a row that make a link the favourite, which is read without epoll.
const STREAK: u32 = 4;
/// Arrivals in a row that are make it worth taking that link out of the epoll set, which adds 4% to each arrival.
const LONG_STREAK: u32 = 64;
/// How long the other links may be overlooked. It is a time, since a program may poll seldom.
const OVERLOOK: Duration = Duration::from_micros(10);

impl TcpEndpoint {
    #[inline]
    pub(super) fn attend(&mut self, events: &mut Events<'_>) {
        if self.attention.streak >= STREAK && self.links.blocked == 0 {
            if self.attention.streak >= LONG_STREAK && self.links.unwatched.is_none() {
                self.links.unwatch(self.attention.latest);
            }
            let has_arrived: bool = self.receive(self.attention.latest, events);
            self.attention.streak = self.attention.streak.saturating_add(has_arrived.into());
            if has_arrived && !std::mem::replace(&mut self.attention.has_hurried, true) {
                return;
            }
            self.attention.has_hurried = false;
            let now: Instant = Instant::now();
            if now - self.attention.asked_at < OVERLOOK {
                return;
            }
            self.attention.asked_at = now;
        } else if self.links.unwatched.is_some() {
            self.drop_favourite(events);
        }
        self.attend_to_all(events);
    }

    #[cold]
    fn drop_favourite(&mut self, events: &mut Events<'_>) {
        self.attention.widen();
        self.links.watch_all();
        if let Some(index) = self.links.unwatched {
            self.receive(index, events);
            if self.links.all.contains(index) {
                self.links.flush(index);
            }
        }
    }

    fn attend_to_all(&mut self, events: &mut Events<'_>) {
        let mut ready: Vec<epoll::Event> = std::mem::take(&mut self.attention.ready);
        let mut outcome = self.links.find_ready(&mut ready);
        for epoll::Event { flags, data, .. } in ready.drain(..) {
            let index = data.u64() as usize;
            if index == LISTENER {
                outcome = self.accept(events);
                continue;
            }
            // An earlier turn may have closed the link, and another may have its index; trying that is harmless.
            if self.receive(index, events) {
                self.attention.note_arrival(index);
            }
            if flags.contains(EventFlags::OUT) && self.links.all.contains(index) {
                self.links.flush(index);
            }
        }
        self.attention.ready = ready;
        if let Err(cause) = outcome {
            let cause = failure(format_args!("cannot take TCP connections: {}", self.explain(cause)));
            events(Event::Failed { address: None, work_id: None, cause });
        }
    }
}
