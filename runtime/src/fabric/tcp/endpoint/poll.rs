//! Which sockets a poll looks at.
//!
//! Asking the kernel which sockets are ready, and then reading one, adds a fifth to a round trip. So while
//! one connection has all the traffic it is read without epoll, and the others are checked at intervals.

use std::time::{Duration, Instant};

use rustix::event::epoll::{self, EventFlags};

use super::state::{TcpEndpoint, failure};
use crate::fabric::Event;
use crate::fabric::EventHandler;
use crate::fabric::tcp::connections::LISTENER;

/// Arrivals in a row that make a connection the busiest, which is read without epoll.
const STREAK: u32 = 4;
/// After this many, that connection also leaves the epoll set, since being in it adds 4% to each arrival.
const LONG_STREAK: u32 = 64;
/// How long the other connections may be overlooked. It is a time, since a program may poll seldom.
const OVERLOOK: Duration = Duration::from_micros(10);

impl TcpEndpoint {
    #[inline]
    pub(super) fn poll_sockets(&mut self, events: &mut EventHandler<'_>) {
        if self.recent.streak >= STREAK && self.connections.blocked == 0 {
            if self.recent.streak >= LONG_STREAK && self.connections.unwatched.is_none() {
                self.connections.unwatch(self.recent.latest);
            }
            let has_arrived = self.receive(self.recent.latest, events);
            self.recent.streak = self.recent.streak.saturating_add(has_arrived.into());
            if has_arrived && !std::mem::replace(&mut self.recent.has_hurried, true) {
                return;
            }
            self.recent.has_hurried = false;
            let now = Instant::now();
            if now - self.recent.asked_at < OVERLOOK {
                return;
            }
            self.recent.asked_at = now;
        } else if self.connections.unwatched.is_some() {
            self.forget_busiest(events);
        }
        self.poll_all_sockets(events);
    }

    #[cold]
    fn forget_busiest(&mut self, events: &mut EventHandler<'_>) {
        self.recent.widen();
        self.connections.watch_all();
        if let Some(index) = self.connections.unwatched {
            self.receive(index, events);
            if self.connections.all.contains(index) {
                self.connections.flush(index);
            }
        }
    }

    fn poll_all_sockets(&mut self, events: &mut EventHandler<'_>) {
        let mut ready = std::mem::take(&mut self.recent.ready);
        let mut outcome = self.connections.find_ready(&mut ready);
        for epoll::Event { flags, data, .. } in ready.drain(..) {
            let index = data.u64() as usize;
            if index == LISTENER {
                outcome = self.accept(events);
                continue;
            }
            // An earlier iteration may have closed this connection and reused its index. Reading that is harmless.
            if self.receive(index, events) {
                self.recent.note_arrival(index);
            }
            if flags.contains(EventFlags::OUT) && self.connections.all.contains(index) {
                self.connections.flush(index);
            }
        }
        self.recent.ready = ready;
        if let Err(cause) = outcome {
            let cause = failure(format_args!("cannot take TCP connections: {}", self.explain(cause)));
            events(Event::Failed { address: None, work_id: None, cause });
        }
    }
}
