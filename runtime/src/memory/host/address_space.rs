//! How large the node's shared mapping may be, and which limit decides that.

use bytemuck::{Pod, Zeroable};
use rustix::io::Errno;
use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};
use rustix::process::Resource;

use crate::base::os::limits;

pub(super) const HUGE_PAGE: usize = 2 << 20;
/// The most that is ever reserved: half of the address space of an x86-64 process.
const LARGEST: usize = 1 << 46;

/// What can keep the mapping from being as large as the memory of the node's PEs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Limit {
    AddressSpace,
    /// It applies because the mapping is backed by a memfd.
    FileSize,
    /// It applies only to a program that has called `mlockall(MCL_FUTURE)`.
    LockedMemory,
    /// The kernel, or a tool such as Valgrind, refuses for a reason of its own.
    System,
}

impl Limit {
    const ALL: [Self; 4] = [Self::AddressSpace, Self::FileSize, Self::LockedMemory, Self::System];

    /// The limit that made `mmap` fail.
    pub(super) fn behind(cause: Errno) -> Self {
        match cause {
            Errno::AGAIN => Self::LockedMemory,
            Errno::NOMEM if limits::soft(Resource::As).is_some() => Self::AddressSpace,
            _ => Self::System,
        }
    }

    /// Its value in this process.
    pub(super) fn bytes(self) -> usize {
        let resource = match self {
            Self::AddressSpace => Resource::As,
            Self::FileSize => Resource::Fsize,
            Self::LockedMemory => Resource::Memlock,
            Self::System => return LARGEST,
        };
        limits::soft(resource).unwrap_or(usize::MAX)
    }

    pub(super) fn describe(self, bytes: usize) -> String {
        let mebibytes = bytes >> 20;
        match self {
            Self::AddressSpace => format!("`ulimit -v` allows {mebibytes} MiB of address space"),
            Self::FileSize => format!("`ulimit -f` allows {mebibytes} MiB in a file, even one in memory"),
            Self::LockedMemory => format!("after mlockall, `ulimit -l` allows {mebibytes} MiB of mappings"),
            Self::System => "the system refuses a larger mapping".to_owned(),
        }
    }
}

/// The limit that made the heap smaller. PEs exchange it, because the lowest limit in the job applies to all of them.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Constraint {
    /// The index in [`Limit::ALL`].
    limit: usize,
    bytes: usize,
    /// The PE that has the limit, and the number of PEs on its node.
    pe: usize,
    local_pes: usize,
}

impl Constraint {
    pub(super) fn new(limit: Limit, pe: usize, local_pes: usize) -> Self {
        Self { limit: limit as usize, bytes: limit.bytes(), pe, local_pes }
    }

    /// False for the value that is all zeros.
    pub(crate) fn is_set(&self) -> bool {
        self.local_pes > 0
    }

    /// A message with the limit, the need and the remedy, when each heap is too small by `missing` bytes.
    pub(super) fn explain(&self, missing: usize) -> String {
        let Self { bytes, pe, local_pes, .. } = *self;
        let limit = Limit::ALL[self.limit];
        // The mailboxes' space takes a share of whatever is added to a limit.
        let growth = (missing + missing / 16 + HUGE_PAGE) * local_pes;
        let remedy = match limit {
            Limit::System => "allocate less".to_owned(),
            Limit::AddressSpace => {
                format!("raise that limit to {} MiB or more", (bytes + growth / 2 * 3).div_ceil(1 << 20))
            }
            _ => format!("raise that limit to {} MiB or more", (bytes + growth).div_ceil(1 << 20)),
        };
        format!(
            "on PE {pe}, {}, and the heaps of all {local_pes} PEs of its node must fit in that; {remedy}, or run fewer PEs on a node",
            limit.describe(bytes)
        )
    }
}

/// If one mapping of a file cannot take `wanted` bytes, returns how many it can take, and why.
pub(super) fn shortfall(wanted: usize) -> Option<(usize, Limit)> {
    // A third of the free address space is left to the program.
    let share =
        limits::soft(Resource::As).map(|limit| limit.saturating_sub(limits::usage("VmSize:")) / 3 * 2);
    let bounds =
        [(share.unwrap_or(usize::MAX), Limit::AddressSpace), (Limit::FileSize.bytes(), Limit::FileSize)];
    let tighter = |one, other| std::cmp::min_by_key(one, other, |&(bytes, _): &(usize, Limit)| bytes);
    let (mut bytes, mut limit) = bounds.into_iter().fold((wanted.min(LARGEST), Limit::System), tighter);
    while bytes > 0
        && let Err(cause) = try_to_reserve(bytes)
    {
        (bytes, limit) = (bytes / 2, Limit::behind(cause));
    }
    (bytes < wanted).then_some((bytes, limit))
}

fn try_to_reserve(bytes: usize) -> Result<(), Errno> {
    let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
    // SAFETY: a fresh, inaccessible mapping, which is removed at once.
    unsafe { munmap(mmap_anonymous(std::ptr::null_mut(), bytes, ProtFlags::empty(), flags)?, bytes) }
}
