//! The fabrics and devices that one PE could use, best first, and why it cannot use the others.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;

use super::devices::{Adapter, Device, LOOPBACK, Locality, Omission, Patterns};
use super::{Candidate, Rank, Unconnected, ofi, tcp, verbs};
use crate::base::error::{Error, Result};
use crate::base::log;
use crate::base::os::descriptors;
use crate::base::os::ip;
use crate::base::settings::{FabricChoice, Settings};

/// The kernel drivers of the adapters for which libfabric has a provider that outranks native verbs.
const VENDOR_DRIVERS: [&str; 2] = ["efa", "hfi1"];

pub(super) struct Survey {
    candidates: Vec<Candidate>,
    /// The devices that the settings allow and that cannot be used, each with its fabric.
    omissions: Vec<(String, Omission)>,
    settings: Settings,
    patterns: Patterns,
    place: Locality,
    /// Listing them takes several exchanges with the kernel, so it is done once.
    links: LazyCell<BTreeMap<String, ip::Link>>,
    /// Loopback reaches every PE.
    one_host: bool,
    /// The settings allow libfabric, but it has not been loaded.
    defers_libfabric: bool,
}

/// Whether libfabric may offer something better than the native back ends. Loading it takes long, and fixes its settings
/// for every other user in the process.
fn is_libfabric_promising(settings: &Settings) -> bool {
    let has_vendor_driver = |device| {
        let driver = Path::new("/sys/class/infiniband").join(device).join("device/driver").read_link();
        driver.is_ok_and(|driver| VENDOR_DRIVERS.iter().any(|name| driver.ends_with(name)))
    };
    let is_vendor_file = |name: &str| name.starts_with("cxi") || name.starts_with("hfi1");
    settings.libfabric.is_some()
        || std::env::var_os("FI_PROVIDER").is_some()
        || descriptors::list_directory("/sys/class/infiniband").into_iter().any(has_vendor_driver)
        || descriptors::list_directory("/dev").iter().any(|name| is_vendor_file(&name.to_string_lossy()))
}

impl Survey {
    fn new(settings: &Settings, patterns: Patterns, one_host: bool) -> Self {
        let (candidates, omissions, defers_libfabric) = Default::default();
        let (settings, place) = (settings.clone(), Locality::here());
        Self {
            candidates,
            omissions,
            settings,
            patterns,
            place,
            links: LazyCell::new(ip::links),
            one_host,
            defers_libfabric,
        }
    }

    /// What the settings allow between nodes. Unless it `lists_all`, libfabric is loaded only if it may be chosen.
    pub(super) fn between_nodes(settings: &Settings, one_host: bool, lists_all: bool) -> Result<Self> {
        let patterns = Patterns::parse(settings.devices.as_deref().unwrap_or_default())?;
        let mut survey = Self::new(settings, patterns, one_host);
        match &settings.fabric {
            FabricChoice::Auto => {
                // Load libfabric first, since a build that ships its own libibverbs must get that copy.
                let layered =
                    (lists_all || is_libfabric_promising(settings)).then(|| ofi::candidates(settings, None));
                survey.defers_libfabric = layered.is_none();
                // At equal rank the native back ends come first, since they have fewer layers.
                survey.add(verbs::candidates(settings));
                survey.add(tcp::candidates(&survey.links));
                survey.add(layered.unwrap_or_default());
                if survey.usable_fabrics().is_empty() || (verbs::has_device() && !survey.has_usable_adapter())
                {
                    survey.load_libfabric();
                }
            }
            FabricChoice::Tcp => survey.add(tcp::candidates(&survey.links)),
            FabricChoice::Verbs => survey.add(verbs::candidates(settings)),
            FabricChoice::Ofi(provider) => survey.add(ofi::candidates(settings, provider.as_deref())),
        }
        Ok(survey)
    }

    pub(super) fn within_node(settings: &Settings, local_pes: usize, local_rank: usize) -> Self {
        let candidates = ofi::local_candidates(settings, local_pes, local_rank);
        Self { candidates, ..Self::new(settings, Patterns::default(), true) }
    }

    pub(super) fn defers_libfabric(&self) -> bool {
        self.defers_libfabric
    }

    /// Adds libfabric's providers, if they were deferred.
    pub(super) fn load_libfabric(&mut self) {
        if std::mem::take(&mut self.defers_libfabric) {
            self.add(ofi::candidates(&self.settings, None));
        }
    }

    fn add(&mut self, candidates: Vec<Candidate>) {
        for mut candidate in candidates {
            if candidate.rank == Rank::Sockets && !candidate.device.is_empty() {
                // Both TCP fabrics pair their rails by the kernel's own description of an interface.
                (candidate.network, candidate.rate) = (
                    self.links.get(&candidate.device).map(|link| link.subnet.clone()).unwrap_or_default(),
                    ip::rate(&candidate.device),
                );
            }
            let is_allowed = self.patterns.allow(&candidate.device);
            let refusal = match &candidate.opener {
                Err(reason) => {
                    if is_allowed && candidate.rank != Rank::Sockets && !candidate.device.is_empty() {
                        let (device, reason) = (candidate.device.clone(), reason.clone());
                        self.omissions
                            .push((candidate.fabric.clone(), Omission { device, reason, has_failed: false }));
                    }
                    None
                }
                Ok(_) if !is_allowed => Some("TALLY_DEVICES leaves it out"),
                Ok(_) if self.settings.nic_atomics && candidate.rank != Rank::NativeVerbs => {
                    Some("TALLY_ATOMICS=nic needs the verbs fabric")
                }
                Ok(_) if !self.one_host && candidate.device == LOOPBACK => {
                    Some("loopback does not reach other hosts")
                }
                Ok(_) => None,
            };
            if let Some(refusal) = refusal {
                candidate.opener = Err(refusal.to_owned());
            }
            self.candidates.push(candidate);
        }
        self.candidates.sort_by_key(|candidate| candidate.rank);
    }

    fn usable(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|candidate| candidate.opener.is_ok())
    }

    fn has_usable_adapter(&self) -> bool {
        self.usable().any(|candidate| candidate.rank < Rank::Sockets)
    }

    /// Whether the user would expect RDMA, since the node has such a device and the settings leave the choice open, and
    /// only sockets are usable.
    pub(super) fn falls_short(&self) -> bool {
        let is_open = self.settings.fabric == FabricChoice::Auto && self.settings.devices.is_none();
        is_open && verbs::has_device() && !self.has_usable_adapter()
    }

    /// The fabrics that have a usable device, best first.
    pub(super) fn usable_fabrics(&self) -> Vec<String> {
        let mut fabrics: Vec<String> = self.usable().map(|candidate| candidate.fabric.clone()).collect();
        fabrics.dedup();
        fabrics
    }

    /// The rank of the fabric's best usable device.
    pub(super) fn rank(&self, fabric: &str) -> Rank {
        let found = self.usable().find(|candidate| candidate.fabric == fabric);
        found.map_or(Rank::OnRequest, |candidate| candidate.rank)
    }

    /// Whether a PE may use several devices of `fabric`. A host has IP interfaces for many purposes, so a job uses more
    /// than one only if `TALLY_DEVICES` selects them. Where loopback is usable, nothing is faster.
    pub(super) fn may_stripe(&self, fabric: &str) -> bool {
        match self.rank(fabric) {
            Rank::Sockets => {
                self.settings.devices.is_some()
                    && !self
                        .usable()
                        .any(|candidate| candidate.fabric == fabric && candidate.device == LOOPBACK)
            }
            // An unlisted provider may offer one device under several names.
            Rank::OnRequest => false,
            _ => true,
        }
    }

    /// The most devices of `fabric` that a PE may use at once.
    pub(super) fn most_rails(&self, fabric: &str) -> usize {
        // psm3 also lists a device that stands for any of the others, and stripes by itself under PSM3_MULTIRAIL.
        let is_single = !self.may_stripe(fabric) || fabric == "ofi:psm3";
        if is_single { 1 } else { self.settings.adapters.unwrap_or(usize::MAX) }
    }

    /// The usable devices of `fabric`. With `has_planes`, each position among the node's devices is a network of its own.
    pub(super) fn devices(&self, fabric: &str, has_planes: bool) -> Vec<Device> {
        let all = || self.candidates.iter().filter(|candidate| candidate.fabric == fabric);
        let rank = self.rank(fabric);
        let mut devices =
            self.place.describe(all().filter(|it| it.opener.is_ok() && it.rank == rank).collect());
        let keeps_order = rank == Rank::Sockets && !self.may_stripe(fabric);
        for device in &mut devices {
            if keeps_order {
                (device.network, device.speed) = Default::default();
            } else if has_planes {
                device.network +=
                    &format!(" {:?}", all().position(|candidate| candidate.device == device.name));
            }
        }
        devices
    }

    fn position(&self, fabric: &str, device: &str) -> usize {
        let found = self
            .candidates
            .iter()
            .position(|it| it.fabric == fabric && it.device == device && it.opener.is_ok());
        found.expect("the device is one that the survey offered")
    }

    pub(super) fn adapter(&self, fabric: &str, device: &str) -> Adapter {
        let Candidate { device, network, rate, .. } = &self.candidates[self.position(fabric, device)];
        Adapter { device: device.clone(), network: network.clone(), rate: *rate }
    }

    /// Opens a usable device. One that fails is refused from then on.
    pub(super) fn open(&mut self, fabric: &str, device: &str, n_pes: usize) -> Option<Box<dyn Unconnected>> {
        let opened = self.candidates[self.position(fabric, device)].opener.as_ref().ok()?(n_pes);
        opened.inspect_err(|cause| self.refuse(fabric, device, cause)).ok()
    }

    pub(super) fn refuse(&mut self, fabric: &str, device: &str, cause: &Error) {
        log::debug(format_args!("{fabric} does not start on {device}: {cause}"));
        let position = self.position(fabric, device);
        self.candidates[position].opener = Err(cause.to_string());
        let omission = Omission { device: device.to_owned(), reason: cause.to_string(), has_failed: true };
        self.omissions.push((fabric.to_owned(), omission));
    }

    /// The devices of `fabric` that a job would use if they worked.
    pub(super) fn omissions(&self, fabric: &str) -> Vec<Omission> {
        let listed = self.omissions.iter().filter(|(name, _)| name == fabric);
        let mut omissions: Vec<Omission> = listed.map(|(_, omission)| omission.clone()).collect();
        if self.rank(fabric) == Rank::Sockets && self.may_stripe(fabric) {
            let is_wanted =
                |name: &String| self.patterns.allow(name) && ip::check_tcp_interface(name).is_ok();
            let down = |device| Omission { device, reason: "its link is down".to_owned(), has_failed: false };
            let stopped =
                self.links.iter().filter(|(_, link)| !link.is_running).map(|(name, _)| name.clone());
            omissions.extend(stopped.filter(is_wanted).map(down));
        }
        omissions
    }

    /// Why `fabric` has no device left.
    pub(super) fn first_failure(&self, fabric: &str) -> String {
        let failure = self.omissions(fabric).into_iter().find(|omission| omission.has_failed);
        failure.map_or_else(|| "no usable device".to_owned(), |it| format!("{}: {}", it.device, it.reason))
    }
}

/// A line for each device, with its network and rate or with the requirement that it fails.
impl Display for Survey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: fn(&Candidate) -> usize| self.candidates.iter().map(column).max().unwrap_or(0);
        let (fabric_width, device_width) = (width(|row| row.fabric.len()), width(|row| row.device.len()));
        for Candidate { fabric, device, network, rate, opener, .. } in &self.candidates {
            let device = if device.is_empty() { "-" } else { device };
            write!(formatter, "\n  {fabric:fabric_width$}  {device:device_width$}  ")?;
            if let Err(reason) = opener {
                write!(formatter, "refused: {reason}")?;
                continue;
            }
            write!(formatter, "usable")?;
            if !network.is_empty() {
                write!(formatter, ", on {network}")?;
            }
            if let Some(rate) = rate {
                write!(formatter, ", {} Gb/s", *rate as f64 / 1e9)?;
            }
        }
        Ok(())
    }
}
