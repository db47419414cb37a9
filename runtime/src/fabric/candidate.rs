//! A fabric and device that a back end offers for reaching other nodes.

use std::path::PathBuf;

use super::Unconnected;
use crate::base::error::Result;

/// Opens the candidate's device for a job of the given number of PEs.
pub type Opener = Box<dyn Fn(usize) -> Result<Box<dyn Unconnected>>>;

/// How good a fabric is; earlier variants are tried first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// A provider that the adapter's maker wrote for it.
    Vendor,
    NativeVerbs,
    /// The same adapters as `NativeVerbs`, through more layers.
    LayeredVerbs,
    Sockets,
    /// Used only when `TALLY_FABRIC` names it.
    OnRequest,
}

/// One device of one fabric, or a whole fabric that has no device to offer.
pub struct Candidate {
    /// As `TALLY_FABRIC` spells it. PEs that open the same fabric can reach each other.
    pub fabric: String,
    pub rank: Rank,
    /// What `TALLY_DEVICES` matches; empty where the whole fabric is refused.
    pub device: String,
    /// The device's directory under `/sys`, whose `local_cpulist` names the nearest CPUs.
    pub sysfs: Option<PathBuf>,
    /// Devices reach each other only if this is equal: a link layer and a subnet, say. Empty if it is unknown.
    pub network: String,
    /// The link's nominal rate in bits a second, if it is known.
    pub rate: Option<u64>,
    /// The way to open it, or the requirement that it fails.
    pub opener: Result<Opener, String>,
}

impl Candidate {
    /// A fabric that has no device to offer.
    pub(crate) fn absent(fabric: &str, rank: Rank, reason: impl ToString) -> Self {
        Self {
            fabric: fabric.to_owned(),
            rank,
            device: String::new(),
            sysfs: None,
            network: String::new(),
            rate: None,
            opener: Err(reason.to_string()),
        }
    }
}
