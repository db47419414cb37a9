//! The fabrics and devices that one PE could use, best first, and why it cannot use the others.

use std::fmt::{self, Display};

use super::devices::{LOOPBACK, Locality, Patterns};
use super::ofi::ProviderDefaults;
use super::{Candidate, Rank, Unconnected, ofi, tcp, verbs};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::log;
use crate::base::settings::{FabricChoice, Settings};

/// What `oshinfo` shows.
pub struct Preview {
    /// A line for each fabric and device, each after a line break.
    pub table: String,
    /// The fabric and the device that start here, and whether they reach other hosts.
    pub chosen: Option<(String, String, bool)>,
}

/// Makes the choice that a job's first PE on this host would make.
pub fn preview(settings: &Settings) -> Result<Preview> {
    const PES: usize = 2;
    let _defaults = ProviderDefaults::set(PES, u64::from(std::process::id()));
    let on = |one_host: bool| -> Result<Preview> {
        let mut survey = Survey::between_nodes(settings, 0, one_host)?;
        let chosen = survey.usable_fabrics().into_iter().find_map(|fabric| {
            let (device, _) = survey.open(&fabric, PES).ok()?;
            Some((fabric, device, !one_host))
        });
        Ok(Preview { table: survey.to_string(), chosen })
    };
    on(false).and_then(|preview| if preview.chosen.is_some() { Ok(preview) } else { on(true) })
}

pub(super) struct Survey {
    candidates: Vec<Candidate>,
    place: Locality,
    /// The node has an RDMA device, and the settings leave the choice open.
    expects_rdma: bool,
}

impl Survey {
    /// What the settings allow between nodes. `one_host` says that loopback reaches every PE.
    pub(super) fn between_nodes(settings: &Settings, local_rank: usize, one_host: bool) -> Result<Self> {
        let patterns = Patterns::parse(settings.devices.as_deref().unwrap_or_default())?;
        let mut candidates = match &settings.fabric {
            FabricChoice::Auto => {
                // Load libfabric first, since a build that ships its own libibverbs must get that copy.
                let layered = ofi::candidates(settings, None);
                // At equal rank the native back ends come first, since they have fewer layers.
                verbs::candidates(settings).into_iter().chain(tcp::candidates()).chain(layered).collect()
            }
            FabricChoice::Tcp => tcp::candidates(),
            FabricChoice::Verbs => verbs::candidates(settings),
            FabricChoice::Ofi(provider) => ofi::candidates(settings, provider.as_deref()),
        };
        candidates.sort_by_key(|candidate| candidate.rank);
        for candidate in candidates.iter_mut().filter(|candidate| candidate.opener.is_ok()) {
            let refusal = if !patterns.allow(&candidate.device) {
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
        let is_open = matches!(settings.fabric, FabricChoice::Auto) && settings.devices.is_none();
        Ok(Self {
            candidates,
            place: Locality::here(local_rank),
            expects_rdma: is_open && verbs::has_device(),
        })
    }

    pub(super) fn within_node(settings: &Settings, local_pes: usize, local_rank: usize) -> Self {
        Self {
            candidates: ofi::local_candidates(settings, local_pes, local_rank),
            place: Locality::here(0),
            expects_rdma: false,
        }
    }

    /// Whether the user would expect RDMA, and only sockets are usable.
    pub(super) fn falls_short(&self) -> bool {
        let mut usable = self.candidates.iter().filter(|candidate| candidate.opener.is_ok());
        self.expects_rdma && usable.all(|candidate| candidate.rank >= Rank::Sockets)
    }

    /// The fabrics that have a usable device, best first.
    pub(super) fn usable_fabrics(&self) -> Vec<String> {
        let usable = self.candidates.iter().filter(|candidate| candidate.opener.is_ok());
        let mut fabrics: Vec<String> = usable.map(|candidate| candidate.fabric.clone()).collect();
        fabrics.dedup();
        fabrics
    }

    /// Opens the best device of `fabric` that starts, and names it. Devices that fail are marked as refused.
    pub(super) fn open(&mut self, fabric: &str, n_pes: usize) -> Result<(String, Box<dyn Unconnected>)> {
        let mut devices: Vec<&Candidate> = self
            .candidates
            .iter()
            .filter(|candidate| candidate.fabric == fabric && candidate.opener.is_ok())
            .collect();
        self.place.order(&mut devices);
        let mut failures = Vec::new();
        let opened = devices.into_iter().find_map(|candidate| {
            let device = candidate.device.clone();
            match candidate.opener.as_ref().ok()?(n_pes) {
                Ok(endpoint) => Some((device, endpoint)),
                Err(cause) => {
                    log::debug(format_args!("{fabric} does not start on {device}: {cause}"));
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
            let device = if device.is_empty() { "-" } else { device };
            write!(formatter, "\n  {fabric:fabric_width$}  {device:device_width$}  ")?;
            match opener {
                Ok(_) => write!(formatter, "usable")?,
                Err(reason) => write!(formatter, "refused: {reason}")?,
            }
        }
        Ok(())
    }
}
