//! The fabrics and devices that one PE could use, best first, and why it cannot use the others.

use std::fmt::{self, Display};

use super::devices::{LOOPBACK, Patterns, Place};
use super::{Candidate, Rank, Unconnected, ofi, verbs};
use crate::error::{self, Error, ErrorKind, Result};
use crate::settings::{FabricChoice, Settings};

pub struct Survey {
    candidates: Vec<Candidate>,
    place: Place,
}

impl Survey {
    /// What the settings allow between nodes. `one_host` says that loopback reaches every PE.
    pub fn between_nodes(settings: &Settings, local_rank: usize, one_host: bool) -> Result<Self> {
        let patterns = Patterns::parse(settings.devices.as_deref().unwrap_or_default())?;
        let mut candidates: Vec<Candidate> = match &settings.fabric {
            FabricChoice::Auto => {
                verbs::candidates(settings).into_iter().chain(ofi::candidates(settings, None)).collect()
            }
            FabricChoice::Verbs => verbs::candidates(settings),
            FabricChoice::Ofi(provider) => ofi::candidates(settings, provider.as_deref()),
        };
        candidates.sort_by_key(|candidate| candidate.rank);
        for candidate in candidates.iter_mut().filter(|candidate| candidate.opener.is_ok()) {
            let refusal: &str = if !patterns.allow(&candidate.device) {
                "TALLY_DEVICES leaves it out"
            } else if settings.nic_atomics && candidate.rank != Rank::NativeVerbs {
                "TALLY_ATOMICS=nic needs the verbs fabric"
            } else if !one_host && candidate.device == LOOPBACK {
                "loopback does not reach other hosts"
            } else {
                continue;
            };
            candidate.opener = Err(refusal.to_owned());
        }
        Ok(Self { candidates, place: Place::here(local_rank) })
    }

    pub(super) fn within_node(settings: &Settings) -> Self {
        Self { candidates: ofi::local_candidates(settings), place: Place::here(0) }
    }

    /// The fabrics that have a usable device, best first.
    pub fn usable_fabrics(&self) -> Vec<String> {
        let usable = self.candidates.iter().filter(|candidate| candidate.opener.is_ok());
        let mut fabrics: Vec<String> = usable.map(|candidate| candidate.fabric.clone()).collect();
        fabrics.dedup();
        fabrics
    }

    /// Opens the best device of `fabric` that starts, and names it. Those that fail become refused.
    pub fn open(&mut self, fabric: &str, n_pes: usize) -> Result<(String, Box<dyn Unconnected>)> {
        let mut devices: Vec<&Candidate> = self
            .candidates
            .iter()
            .filter(|candidate| candidate.fabric == fabric && candidate.opener.is_ok())
            .collect();
        self.place.order(&mut devices);
        let mut failures: Vec<(String, Error)> = Vec::new();
        let opened = devices.into_iter().find_map(|candidate| {
            let device: String = candidate.device.clone();
            match candidate.opener.as_ref().ok()?(n_pes) {
                Ok(endpoint) => Some((device, endpoint)),
                Err(cause) => {
                    error::debug(format_args!("{fabric} does not start on {device}: {cause}"));
                    failures.push((device, cause));
                    None
                }
            }
        });
        for candidate in self.candidates.iter_mut().filter(|candidate| candidate.fabric == fabric) {
            if let Some((_, cause)) = failures.iter().find(|(device, _)| *device == candidate.device) {
                candidate.opener = Err(cause.to_string());
            }
        }
        opened.ok_or_else(|| match failures.first() {
            Some((device, cause)) => Error::new(ErrorKind::Fabric, format_args!("{device}: {cause}")),
            None => Error::new(ErrorKind::Fabric, "no usable device"),
        })
    }
}

/// A line for each device, with the requirement that it fails.
impl Display for Survey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: fn(&Candidate) -> usize| self.candidates.iter().map(column).max().unwrap_or(0);
        let (fabric_width, device_width) = (width(|row| row.fabric.len()), width(|row| row.device.len()));
        for Candidate { fabric, device, opener, .. } in &self.candidates {
            let device: &str = if device.is_empty() { "-" } else { device };
            write!(formatter, "\n  {fabric:fabric_width$}  {device:device_width$}  ")?;
            match opener {
                Ok(_) => write!(formatter, "usable")?,
                Err(reason) => write!(formatter, "refused: {reason}")?,
            }
        }
        Ok(())
    }
}
