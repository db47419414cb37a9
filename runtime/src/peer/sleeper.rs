//! The progress thread's sleep. Its descriptors stay in an epoll set, since `poll` would register each of them anew
//! while a program on the same core waits for what has just arrived.

use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::time::Instant;

use super::alarm::{self, Alarm};
use super::doorbell::{Doorbell, Installed};
use super::wakeups::{self, Wakeups};
use crate::base::error::Result;

#[derive(Clone, Copy, PartialEq)]
enum Membership {
    Armed,
    Disarmed,
    /// The set has refused it, so it is polled beside the set.
    Refused,
}

pub(crate) struct Sleeper<'a> {
    doorbell: &'a Installed,
    alarm: Alarm,
    /// Every descriptor that has been slept on.
    members: Vec<(RawFd, Membership)>,
}

impl<'a> Sleeper<'a> {
    pub fn new(doorbell: &'a Doorbell) -> Result<Self> {
        let (doorbell, alarm) = (doorbell.install()?, Alarm::new()?);
        doorbell.set.add(alarm.descriptor())?;
        Ok(Self { doorbell, alarm, members: Vec::new() })
    }

    /// Like [`Wakeups::sleep`], but it also ends when the doorbell is rung, and may end early.
    pub fn sleep(&mut self, wakeups: &mut Wakeups) {
        let Wakeups { descriptors, limit, ready, .. } = wakeups;
        ready.clear();
        if limit.is_zero() && descriptors.is_empty() {
            return;
        }
        self.arm_only(descriptors);
        let Installed { bell, set } = self.doorbell;
        let is_refused = |descriptor: &RawFd| self.members.contains(&(*descriptor, Membership::Refused));
        let is_short = !limit.is_zero() && *limit < alarm::NEAR;
        if !is_short && !descriptors.iter().any(is_refused) {
            if !limit.is_zero() {
                self.alarm.fire_within(Instant::now(), *limit);
            }
            set.find_ready(!limit.is_zero(), ready);
        } else {
            wakeups::poll(
                descriptors.iter().copied().filter(is_refused).chain([set.descriptor()]),
                *limit,
                ready,
            );
            if ready.pop_if(|last| *last == set.descriptor()).is_some() {
                set.find_ready(false, ready);
            }
        }
        for (descriptor, membership) in &mut self.members {
            // A thread that ends a masked wait arms its descriptor, even if this thread has disarmed it meanwhile.
            // Recording that makes the next sleep disarm it again.
            if *membership == Membership::Disarmed && ready.contains(descriptor) {
                *membership = Membership::Armed;
            }
        }
        if ready.contains(&bell.as_fd().as_raw_fd()) {
            bell.wait();
        }
        if ready.contains(&self.alarm.descriptor()) {
            self.alarm.stop();
        }
    }

    fn arm_only(&mut self, wanted: &[RawFd]) {
        let set = &self.doorbell.set;
        for (descriptor, membership) in &mut self.members {
            let next = if wanted.contains(descriptor) { Membership::Armed } else { Membership::Disarmed };
            if ![next, Membership::Refused].contains(membership) {
                set.arm(*descriptor, next == Membership::Armed);
                *membership = next;
            }
        }
        for &descriptor in wanted {
            if self.members.iter().all(|&(member, _)| member != descriptor) {
                let membership = set.add(descriptor).map_or(Membership::Refused, |()| Membership::Armed);
                self.members.push((descriptor, membership));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::base::os::descriptors;
    use crate::base::os::epoll_set::EpollSet;
    use crate::base::os::sleep::Bell;

    /// A sleep in `epoll_wait` that does not block, one that does, and one in `poll`.
    const LIMITS: [Duration; 3] = [Duration::ZERO, Duration::from_millis(1), Duration::from_micros(50)];

    fn ready(sleeper: &mut Sleeper, descriptors: &[RawFd], limit: Duration) -> Vec<RawFd> {
        let mut wakeups = Wakeups::default();
        wakeups.begin(limit);
        descriptors.iter().for_each(|&descriptor| wakeups.on(descriptor));
        sleeper.sleep(&mut wakeups);
        wakeups.ready.retain(|&ready| ready != sleeper.alarm.descriptor());
        wakeups.ready
    }

    #[test]
    fn only_the_descriptors_of_this_sleep_end_it() {
        for limit in LIMITS {
            let (doorbell, bells) = (Doorbell::default(), [(); 2].map(|()| Bell::new().unwrap()));
            let [rung, silent] = bells.each_ref().map(|bell| bell.as_fd().as_raw_fd());
            let sleeper = &mut Sleeper::new(&doorbell).unwrap();
            bells[0].ring();
            assert_eq!(ready(sleeper, &[silent, rung, rung], limit), [rung]);
            assert_eq!(ready(sleeper, &[silent], limit), [0; 0]);
            // A late unmasking costs one wake-up.
            doorbell.listen_to(rung, true);
            ready(sleeper, &[silent], limit);
            assert_eq!(ready(sleeper, &[silent], limit), [0; 0]);
            assert_eq!(ready(sleeper, &[rung], limit), [rung]);
            doorbell.ring();
            assert_eq!(ready(sleeper, &[silent], Duration::MAX).len(), 1);
            assert_eq!(ready(sleeper, &[silent], limit), [0; 0]);
        }
    }

    #[test]
    fn a_descriptor_that_has_hung_up_ends_only_the_sleeps_that_want_it() {
        for limit in LIMITS {
            let (doorbell, (reader, _)) =
                (Doorbell::default(), descriptors::open!(rustix::pipe::pipe()).unwrap());
            let (sleeper, hung_up) = (&mut Sleeper::new(&doorbell).unwrap(), reader.as_raw_fd());
            assert_eq!(ready(sleeper, &[hung_up], Duration::MAX), [hung_up]);
            let silent = sleeper.doorbell.bell.as_fd().as_raw_fd();
            assert_eq!([(); 4].map(|()| ready(sleeper, &[silent], limit).len()), [0; 4]);
            assert_eq!(ready(sleeper, &[hung_up], limit), [hung_up]);
        }
    }

    #[test]
    fn a_descriptor_that_is_nested_too_deeply_for_the_set_still_ends_a_sleep() {
        let (doorbell, bell) = (Doorbell::default(), Bell::new().unwrap());
        let (mut sets, mut outermost) = (Vec::new(), bell.as_fd().as_raw_fd());
        while let Some(set) = EpollSet::new().ok().filter(|set| set.add(outermost).is_ok()) {
            outermost = set.descriptor();
            sets.push(set);
        }
        let sleeper = &mut Sleeper::new(&doorbell).unwrap();
        assert_eq!(LIMITS.map(|limit| ready(sleeper, &[outermost], limit).len()), [0; 3]);
        assert!(sleeper.members == [(outermost, Membership::Refused)]);
        bell.ring();
        assert_eq!(ready(sleeper, &[outermost], Duration::MAX), [outermost]);
    }
}
