//! A set of descriptors to sleep on until one is readable, which any thread can change during the sleep.

use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};

use rustix::event::Timespec;
use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};

use super::descriptors;
use crate::base::error::{Error, ErrorKind, Result};

/// Further ready descriptors are reported by the next wait.
const READY_AT_ONCE: usize = 64;
/// What the event of a disarmed member carries in place of its number.
const DISARMED: u64 = u64::MAX;

pub(crate) struct EpollSet(OwnedFd);

fn borrow<'a>(descriptor: RawFd) -> BorrowedFd<'a> {
    // SAFETY: the number only goes to `epoll_ctl`, which fails if it is not open.
    unsafe { BorrowedFd::borrow_raw(descriptor) }
}

impl EpollSet {
    pub(crate) fn new() -> Result<Self> {
        descriptors::open!(epoll::create(CreateFlags::CLOEXEC))
            .map(Self)
            .map_err(|cause| descriptors::creation_error("an epoll set", cause))
    }

    /// Readable while an armed member is.
    pub(crate) fn descriptor(&self) -> RawFd {
        self.0.as_raw_fd()
    }

    /// Adds an armed member. Linux refuses a set that has others nested in it too deeply.
    pub(crate) fn add(&self, member: RawFd) -> Result<()> {
        epoll::add(&self.0, borrow(member), EventData::new_u64(member as u64), EventFlags::IN).map_err(
            |cause| {
                let remedy = "check the system's fs.epoll.max_user_watches";
                Error::new(ErrorKind::Resource, format!("cannot add to an epoll set: {cause}; {remedy}"))
            },
        )
    }

    /// Arms or disarms a member. Any other descriptor is left alone.
    pub(crate) fn arm(&self, member: RawFd, is_armed: bool) {
        // Errors and hang-ups cannot be masked, but this way they end only one wait, and name no member.
        let (data, flags) =
            if is_armed { (member as u64, EventFlags::IN) } else { (DISARMED, EventFlags::ONESHOT) };
        let _ = epoll::modify(&self.0, borrow(member), EventData::new_u64(data), flags);
    }

    /// Appends the armed members that are ready to `ready`. If it `blocks`, it first waits for one, but may end early.
    pub(crate) fn find_ready(&self, blocks: bool, ready: &mut Vec<RawFd>) {
        let mut events = [const { MaybeUninit::uninit() }; READY_AT_ONCE];
        if let Ok((events, _)) = epoll::wait(&self.0, &mut events, (!blocks).then_some(&Timespec::default()))
        {
            let members = events.iter().map(|event| event.data.u64()).filter(|&data| data != DISARMED);
            ready.extend(members.map(|member| member as RawFd));
        }
    }
}
