//! The layout of the control segment, which is the symmetric memory that the runtime keeps for itself.
//!
//! In order, it holds the status block, the teams' progress, the failure detector's flags, the directory of buffers, the collectives' scratch space, the staging
//! areas for device memory, the race detector's log if that is on, the profile slots if the job is profiled, the mailboxes' space, and the copy of the
//! executable's relocated constants.

use rustix::process::Resource;

use crate::base::os::limits;
use crate::base::settings::Settings;

/// The status block is at offset 0.
pub(super) const LIVENESS_OFFSET: usize = 32 << 10;
/// Where the PEs of a node find each other's registered buffers.
pub(super) const DIRECTORY_OFFSET: usize = 40 << 10;
pub(super) const SCRATCH_OFFSET: usize = 64 << 10;
/// The size of the collectives' scratch space. Only the pages that are touched take memory.
pub const SCRATCH_BYTES: usize = 64 << 20;
/// A word that says which of the staging areas other PEs have leased.
pub(crate) const STAGING_LEASES: usize = SCRATCH_OFFSET + SCRATCH_BYTES;
/// The alignment suits any page size, since the areas are pinned.
pub(crate) const STAGING_OFFSET: usize = (STAGING_LEASES + 8).next_multiple_of(2 << 20);
pub(crate) const STAGING_BYTES: usize = 16 << 20;
pub(super) const RACE_LOG_OFFSET: usize = STAGING_OFFSET + STAGING_BYTES;
pub(crate) const RACE_LOG_BYTES: usize = 2 << 20;

pub(super) fn profiles_offset(settings: &Settings) -> usize {
    RACE_LOG_OFFSET + if settings.detects_races() { RACE_LOG_BYTES } else { 0 }
}

/// The size of the slot in which one PE leaves its profile with PE 0.
pub(super) fn profile_slot_bytes(n_pes: usize) -> usize {
    // The last term is for its share of the timeline's 65,536 spans, or for the 32 that it keeps at least.
    (256 << 10) + 80 * n_pes + 96 * (65_536 / n_pes).clamp(32, 8192)
}

pub(super) fn mailboxes_offset(settings: &Settings, n_pes: usize) -> usize {
    let profiles = if settings.profile.is_some() { n_pes * profile_slot_bytes(n_pes) } else { 0 };
    (profiles_offset(settings) + profiles).next_multiple_of(64 << 10)
}

/// The size of the mailboxes' space that this PE proposes. Only the pages that are touched take memory, but all of them
/// count against `ulimit -v` and `ulimit -f`.
pub(super) fn mailboxes_bytes(local_pes: usize) -> usize {
    let limits = [Resource::As, Resource::Fsize].into_iter().filter_map(limits::soft);
    limits.fold(256 << 20, |bytes, limit| bytes.min(limit / local_pes / 32)) & !0xffff
}
