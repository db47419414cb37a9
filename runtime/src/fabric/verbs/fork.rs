//! Keeping registered memory right across `fork`.
//!
//! Since Linux 5.13 a child gets its own copy of pinned pages at once. Before that, the parent's next
//! store moved a private page away from the adapter, so libibverbs withholds registered pages from
//! the child, which then crashes if they held its stack or globals. On such kernels we register no
//! private memory of the user's, and let the child have shared memory, which is never moved.

use rustix::mm::{Advice, madvise};
use tally_rdma_core_sys::IBV_FORK_UNNEEDED;

use super::object::verbs;
use crate::base::os::descriptors;

/// Call before opening a device. Returns whether the user's private memory may be registered.
pub(super) fn protect() -> bool {
    // SAFETY: neither call takes an argument. The second fails if another library has already
    // registered memory, and nothing better can be done then.
    unsafe {
        let unneeded = (verbs().ibv_is_fork_initialized)() == IBV_FORK_UNNEEDED;
        if !unneeded {
            (verbs().ibv_fork_init)();
        }
        unneeded
    }
}

/// Whether no part of the range is mapped privately.
pub(super) fn is_shared(start: *mut u8, bytes: usize) -> bool {
    let overlaps_privately = |line: &str| -> Option<bool> {
        let (range, rest) = line.split_once(' ')?;
        let (from, to) = range.split_once('-')?;
        let (from, to) = (usize::from_str_radix(from, 16).ok()?, usize::from_str_radix(to, 16).ok()?);
        Some(from < start.addr() + bytes && start.addr() < to && rest.get(3..4)? != "s")
    };
    descriptors::read_to_string("/proc/self/maps")
        .is_ok_and(|maps| maps.lines().all(|line| overlaps_privately(line) == Some(false)))
}

/// Lets children have a shared range that libibverbs withheld when it was registered.
pub(super) fn bequeath(start: *mut u8, bytes: usize) {
    let slack = start.addr() % rustix::param::page_size();
    // SAFETY: this advice restores the default, and changes no byte.
    let _ = unsafe { madvise(start.wrapping_sub(slack).cast(), bytes + slack, Advice::LinuxDoFork) };
}

#[cfg(test)]
mod tests {
    use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous};

    use super::*;

    #[test]
    fn one_private_page_makes_a_range_private() {
        let page = rustix::param::page_size();
        // SAFETY: a new mapping, whose last page is then replaced.
        let start = unsafe {
            let start =
                mmap_anonymous(std::ptr::null_mut(), 3 * page, ProtFlags::READ, MapFlags::SHARED).unwrap();
            mmap_anonymous(
                start.byte_add(2 * page),
                page,
                ProtFlags::READ,
                MapFlags::PRIVATE | MapFlags::FIXED,
            )
            .unwrap();
            start.cast()
        };
        assert!(is_shared(start, 2 * page));
        assert!(!is_shared(start, 2 * page + 1));
    }
}
