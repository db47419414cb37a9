//! Lets the program's threads wake the progress thread, mask its descriptors, and put off its nudge.

use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::sync::OnceLock;

use super::nudge_timer::NudgeTimer;
use crate::base::error::Result;
use crate::base::os::epoll_set::EpollSet;
use crate::base::os::sleep::Bell;

/// Every call does nothing until it is installed.
#[derive(Default)]
pub struct Doorbell {
    installed: OnceLock<Installed>,
    /// Set when the thread that nudges starts.
    pub(crate) nudge_timer: OnceLock<NudgeTimer>,
}

pub(super) struct Installed {
    pub bell: Bell,
    /// What the progress thread sleeps on. It always holds the bell.
    pub set: EpollSet,
}

impl Doorbell {
    /// Call before the thread starts.
    pub(super) fn install(&self) -> Result<&Installed> {
        let (bell, set) = (Bell::new()?, EpollSet::new()?);
        set.add(bell.as_fd().as_raw_fd())?;
        Ok(self.installed.get_or_init(|| Installed { bell, set }))
    }

    pub fn ring(&self) {
        self.installed.get().inspect(|installed| installed.bell.ring());
    }

    /// Sets whether a descriptor that the progress thread is sleeping on can wake it.
    pub fn listen_to(&self, descriptor: RawFd, listens: bool) {
        self.installed.get().inspect(|installed| installed.set.arm(descriptor, listens));
    }

    /// The timer of the progress thread's nudge, if a thread that has sent a packet may put that off.
    #[inline]
    pub(super) fn nudge_to_put_off(&self) -> Option<&NudgeTimer> {
        self.nudge_timer.get().filter(|timer| timer.awaits_sender())
    }
}
