//! Polls the rails after the first, at little cost to the first.
//!
//! A rail that has lately been used is *awake*, and is polled every time. Any other is armed as for a sleep, and one
//! system call at intervals asks which of those have work. An incoming write raises no event, so that call is the only
//! way to learn of it. Rails without a descriptor are polled at the same intervals.

use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::time::{Duration, Instant};

use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};
use rustix::io::Errno;

use crate::base::error::Result;
use crate::base::os::descriptors;
use crate::base::os::syscall::invoke;
use crate::fabric::{Endpoint, Event, MOST_RAILS, Sleep};

/// How long armed rails may be overlooked. It is a time, since a program may poll seldom.
const OVERLOOK: Duration = Duration::from_micros(20);
/// How long a rail stays awake after its last sign of use.
const AWAKE: Duration = Duration::from_micros(200);
/// How often every rail is polled whatever its descriptor says, since back ends keep their timers in their polls.
const ROUTINE: Duration = Duration::from_millis(100);

struct Rail {
    endpoint: Box<dyn Endpoint>,
    awake_until: Instant,
    /// Its descriptor, once that is in the epoll set.
    watched: Option<RawFd>,
}

/// Index `i`, and bit `i` of each set, stand for rail `i + 1`.
pub(super) struct FurtherRails {
    rails: Vec<Rail>,
    epoll: OwnedFd,
    /// The first rail's descriptor, once that is in the epoll set.
    first_watched: Option<RawFd>,
    awake: u64,
    /// The rails that have shown a sign of use since the last look.
    used: u64,
    /// The rails whose last arming gave no descriptor.
    unarmed: u64,
    /// A thread has been told that it may sleep on the epoll set.
    has_sleeper: bool,
    next_look: Instant,
    next_routine: Instant,
}

fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = set.trailing_zeros() as usize;
        (set != 0).then(|| {
            set &= set - 1;
            index
        })
    })
}

/// Adds the descriptor of `sleep` to the epoll set under `name`. If that fails, the rail must be polled instead.
fn watch(epoll: &OwnedFd, sleep: Sleep, name: u64, watched: &mut Option<RawFd>) -> Sleep {
    let Sleep::Until(descriptor) = sleep else { return sleep };
    if *watched != Some(descriptor) {
        // SAFETY: an endpoint's descriptor is open for as long as the endpoint.
        let borrowed = unsafe { BorrowedFd::borrow_raw(descriptor) };
        match epoll::add(epoll, borrowed, EventData::new_u64(name), EventFlags::IN) {
            Ok(()) | Err(Errno::EXIST) => *watched = Some(descriptor),
            Err(_) => return Sleep::Briefly,
        }
    }
    sleep
}

impl FurtherRails {
    pub(super) fn new(endpoints: Vec<Box<dyn Endpoint>>) -> Result<Self> {
        let now = Instant::now();
        let rail = |endpoint| Rail { endpoint, awake_until: now, watched: None };
        let mut further = Self {
            rails: endpoints.into_iter().map(rail).collect(),
            epoll: descriptors::open!(epoll::create(CreateFlags::CLOEXEC))
                .map_err(|cause| descriptors::creation_error("an epoll set", cause))?,
            first_watched: None,
            awake: 0,
            used: 0,
            unarmed: 0,
            has_sleeper: false,
            next_look: now,
            next_routine: now + ROUTINE,
        };
        further.awake = further.everything();
        Ok(further)
    }

    fn everything(&self) -> u64 {
        (1 << self.rails.len()) - 1
    }

    pub(super) fn endpoints(&self) -> impl Iterator<Item = &dyn Endpoint> {
        self.rails.iter().map(|rail| &*rail.endpoint)
    }

    /// For calls that leave the rails nothing to do.
    pub(super) fn endpoints_mut(&mut self) -> impl Iterator<Item = &mut Box<dyn Endpoint>> {
        self.rails.iter_mut().map(|rail| &mut rail.endpoint)
    }

    /// The endpoint of `rail`, which is from 1, for a caller that may post to it.
    #[inline]
    pub(super) fn wake(&mut self, rail: usize) -> &mut dyn Endpoint {
        self.awake |= 1 << (rail - 1);
        self.used |= 1 << (rail - 1);
        &mut *self.rails[rail - 1].endpoint
    }

    /// `events` also gets the number of the rail.
    #[inline]
    pub(super) fn poll(&mut self, mut events: impl FnMut(usize, Event<'_>)) {
        let now = Instant::now();
        let is_due = now >= self.next_look;
        let mut polled = self.awake;
        if is_due {
            polled |= self.look(now);
        }
        for index in members(polled) {
            self.rails[index].endpoint.poll(&mut |event| {
                self.used |= 1 << index;
                events(index + 1, event);
            });
        }
        if is_due {
            self.settle(now);
        }
    }

    /// Wakes the armed rails that have work, and returns all that should be polled now.
    #[inline(never)]
    fn look(&mut self, now: Instant) -> u64 {
        self.next_look = now + OVERLOOK;
        if now >= self.next_routine {
            (self.next_routine, self.awake) = (now + ROUTINE, self.everything());
        }
        if self.unarmed != self.everything() {
            self.used |= self.ready();
        }
        self.awake |= self.used;
        self.awake | self.unarmed
    }

    /// The rails whose descriptors are readable. The bare system call is no cancellation point.
    fn ready(&self) -> u64 {
        let mut found = [libc::epoll_event { events: 0, u64: 0 }; MOST_RAILS];
        let (epoll, room) = (self.epoll.as_raw_fd() as usize, found.as_mut_ptr().expose_provenance());
        // SAFETY: the kernel fills at most that many entries. The call has no time-out or signal mask.
        match unsafe { invoke(libc::SYS_epoll_pwait, [epoll, room, MOST_RAILS, 0, 0, 0]) } {
            Ok(count) => found[..count].iter().fold(0, |set, event| set | event.u64),
            Err(_) => self.everything(),
        }
    }

    /// Arms the rails that have been awake for long enough without use.
    #[inline(never)]
    fn settle(&mut self, now: Instant) {
        self.awake |= self.used;
        for index in members(std::mem::take(&mut self.used)) {
            self.rails[index].awake_until = now + AWAKE;
        }
        for index in members(self.awake) {
            if now >= self.rails[index].awake_until && !self.rails[index].endpoint.is_sending() {
                self.arm(index);
            }
        }
    }

    fn arm(&mut self, index: usize) -> Sleep {
        let (Rail { endpoint, watched, .. }, bit) = (&mut self.rails[index], 1 << index);
        let sleep = watch(&self.epoll, endpoint.prepare_sleep(), bit, watched);
        self.unarmed =
            if matches!(sleep, Sleep::Until(_)) { self.unarmed & !bit } else { self.unarmed | bit };
        let is_busy = matches!(sleep, Sleep::No) || endpoint.is_sending();
        self.awake = if is_busy { self.awake | bit } else { self.awake & !bit };
        sleep
    }

    /// Arms every rail, and combines their answers with `first`, which is that of the first rail.
    pub(super) fn prepare_sleep(&mut self, first: Sleep) -> Sleep {
        // Whatever ends the sleep, the next poll must not overlook it.
        self.next_look = Instant::now();
        let mut combined = watch(&self.epoll, first, 0, &mut self.first_watched);
        for index in members(self.awake | self.unarmed) {
            combined = match (combined, self.arm(index)) {
                (Sleep::No, _) | (_, Sleep::No) => Sleep::No,
                (Sleep::Briefly, _) | (_, Sleep::Briefly) => Sleep::Briefly,
                (Sleep::Until(_), Sleep::Until(_)) => combined,
            };
        }
        if let Sleep::Until(_) = combined {
            self.has_sleeper = true;
            return Sleep::Until(self.epoll.as_raw_fd());
        }
        combined
    }

    /// A rail that is sending is awake.
    #[inline]
    pub(super) fn is_sending(&self) -> bool {
        members(self.awake).any(|index| self.rails[index].endpoint.is_sending())
    }

    #[inline]
    pub(super) fn is_disarmed(&self) -> bool {
        (self.has_sleeper && self.unarmed != 0)
            || members(self.awake).any(|index| self.rails[index].endpoint.is_disarmed())
    }

    pub(super) fn expect_closing(&mut self) {
        self.awake = self.everything();
        self.endpoints_mut().for_each(|endpoint| endpoint.expect_closing());
    }
}
