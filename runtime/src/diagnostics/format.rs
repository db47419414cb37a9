//! The profile's contents, which are serialised as `PATH.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Raise this only if a reader of the old format would misread the new one.
pub(super) const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub(super) struct Profile {
    pub format_version: u32,
    pub program: String,
    /// The job ended without finalizing, by a crash, an error, a hang time-out or a global exit.
    pub ended_early: bool,
    pub pes: Vec<PeProfile>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct PeProfile {
    pub pe: usize,
    pub node: usize,
    pub elapsed_ns: u64,
    pub wait_ns: u64,
    pub shm_bytes: u64,
    pub packed_bytes: u64,
    pub direct_bytes: u64,
    #[serde(default)]
    pub device_bytes: u64,
    pub routines: BTreeMap<String, RoutineTime>,
    pub targets: Vec<Target>,
    pub sizes: Vec<SizeClass>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct RoutineTime {
    pub calls: u64,
    pub ns: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Target {
    pub pe: usize,
    pub operations: u64,
    pub bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SizeClass {
    pub from_bytes: u64,
    pub operations: u64,
}
