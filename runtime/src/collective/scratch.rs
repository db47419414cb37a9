//! How the symmetric scratch memory is divided.

use std::ops::Range;

use crate::memory::SCRATCH_BYTES;

/// The flags and small buffers of one sequence of collectives.
pub(crate) const TEAM_STATE_BYTES: usize = 16 << 10;
/// A workspace is a team's part of the scratch. It holds two team states: one for blocking collectives and one for
/// non-blocking ones.
const WORKSPACE_BYTES: usize = 2 * TEAM_STATE_BYTES;
pub(crate) const TEAM_WORKSPACES: Range<usize> = 0..512;
/// An active set that gets a workspace below this index keeps it until finalize. A higher one is lent for a single
/// call.
pub(crate) const FIRST_LENT_WORKSPACE: usize = 960;
pub(crate) const SET_WORKSPACES: Range<usize> = TEAM_WORKSPACES.end..1024;

/// Areas in which long reductions between nodes receive their data. Each has two banks.
pub(crate) const BULK_AREAS: Range<usize> = 0..14;
/// An active set is never destroyed, so it may keep a bulk area only below this index. A higher one is lent for one
/// use.
pub(crate) const FIRST_LENT_AREA: usize = 6;
/// A little over 1 MiB, so that rounding does not split a vector of that size.
pub(crate) const BULK_BANK_BYTES: usize = (1 << 20) + (64 << 10);

pub(crate) const RENDEZVOUS_OFFSET: usize = bulk_offset(BULK_AREAS.end);
pub(crate) const RENDEZVOUS_BYTES: usize = 64 << 10;
/// A word that says which lock this PE took last.
pub(crate) const HELD_LOCK_OFFSET: usize = RENDEZVOUS_OFFSET + RENDEZVOUS_BYTES;
const _: () = assert!(HELD_LOCK_OFFSET < SCRATCH_BYTES);

pub(crate) const fn workspace_offset(workspace: usize) -> usize {
    workspace * WORKSPACE_BYTES
}

pub(crate) const fn bulk_offset(area: usize) -> usize {
    workspace_offset(SET_WORKSPACES.end) + area * 2 * BULK_BANK_BYTES
}
