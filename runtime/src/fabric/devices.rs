//! What a PE knows of its devices: which ones `TALLY_DEVICES` allows, how fast they are, and which are near it.

use std::path::{Path, PathBuf};

use regex_lite::{Regex, RegexBuilder};

use super::{Candidate, Rank};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::{descriptors, machine};
use crate::memory::device;

/// The loopback interface.
pub(super) const LOOPBACK: &str = "lo";

/// The value of `TALLY_DEVICES`.
#[derive(Default)]
pub(super) struct Patterns {
    included: Vec<Regex>,
    excluded: Vec<Regex>,
}

impl Patterns {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let mut patterns = Self::default();
        for item in split_outside_brackets(text).map(str::trim).filter(|item| !item.is_empty()) {
            let (list, pattern) = match item.strip_prefix('!') {
                Some(pattern) => (&mut patterns.excluded, pattern.trim_start()),
                None => (&mut patterns.included, item),
            };
            // Compile the pattern alone first, so that a stray bracket in it cannot pair with one that we add.
            let whole = Regex::new(pattern)
                .and_then(|_| RegexBuilder::new(&format!("^(?:{pattern})$")).case_insensitive(true).build());
            list.push(whole.map_err(|cause| {
                let advice = "give regular expressions such as mlx5_[01],!docker.*";
                Error::new(
                    ErrorKind::Setting,
                    format_args!("TALLY_DEVICES={text:?} is malformed ({cause}); {advice}"),
                )
            })?);
        }
        Ok(patterns)
    }

    /// A pattern matches a whole name, with or without the port or the endpoint type that a back end
    /// appends: `mlx5_1` matches `mlx5_1:1` but not `mlx5_10:1`.
    pub(super) fn allow(&self, device: &str) -> bool {
        let adapter = device.split(':').next().unwrap_or(device).trim_end_matches("-rdm");
        let any =
            |list: &[Regex]| list.iter().any(|pattern| pattern.is_match(device) || pattern.is_match(adapter));
        (self.included.is_empty() || any(&self.included)) && !any(&self.excluded)
    }
}

/// Splits at commas, except those that belong to an expression such as `x{1,2}`.
fn split_outside_brackets(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split(move |character: char| {
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        character == ',' && depth <= 0
    })
}

/// A usable device, as the choice among devices sees it.
#[derive(Clone, Debug)]
pub(super) struct Device {
    pub name: String,
    pub network: String,
    /// In megabits a second. It only ranks devices.
    pub speed: u32,
    /// It is on the NUMA node of the PE's accelerator or, if that is unknown, near the PE's CPUs.
    pub is_near: bool,
    /// How many levels of the PCI tree it shares with the PE's accelerator. The root complex is the first.
    pub shared_bridges: usize,
}

/// A device that a PE uses.
#[derive(Clone, Debug)]
pub struct Adapter {
    pub device: String,
    pub network: String,
    /// The link's nominal rate in bits a second, if it is known.
    pub rate: Option<u64>,
}

/// A device that the settings allow, but that cannot be used.
#[derive(Clone, Debug)]
pub struct Omission {
    pub device: String,
    pub reason: String,
    /// It looked usable, and failed when it was tried. A port without a cable does not.
    pub has_failed: bool,
}

/// Where this PE runs, which decides among devices.
pub(super) struct Locality {
    cpus: Vec<usize>,
    default_interface: Option<String>,
    /// The directory in sysfs of the PE's accelerator.
    accelerator: Option<PathBuf>,
}

/// The root complex and the bridges above a PCI device, from the top down, and then the device.
fn pci_chain(device: &Path) -> Vec<String> {
    let path = device.canonicalize().unwrap_or_default();
    let names = path.iter().map(|name| name.to_string_lossy().into_owned());
    names.skip_while(|name| !(name.starts_with("pci") && name.contains(':'))).collect()
}

/// The kernel gives -1 where it does not know.
fn numa_node(device: &Path) -> Option<u32> {
    descriptors::read_to_string(device.join("numa_node")).ok()?.trim().parse().ok()
}

impl Locality {
    pub(super) fn here() -> Self {
        let routes = descriptors::read_to_string("/proc/net/route").unwrap_or_default();
        let default_interface = routes.lines().find_map(|route| {
            let mut columns = route.split_whitespace();
            columns.next().filter(|_| columns.next() == Some("00000000")).map(str::to_owned)
        });
        let accelerator = device::current().and_then(device::Device::sysfs);
        Self { cpus: machine::allowed_cpus().collect(), default_interface, accelerator }
    }

    fn is_near(&self, adapter: &Path) -> bool {
        match self.accelerator.as_deref().and_then(numa_node) {
            Some(node) => numa_node(adapter) == Some(node),
            None => machine::is_near(adapter, &self.cpus),
        }
    }

    fn shared_bridges(&self, adapter: &Path) -> usize {
        let Some(accelerator) = &self.accelerator else { return 0 };
        pci_chain(accelerator)
            .into_iter()
            .zip(pci_chain(adapter))
            .take_while(|(one, other)| one == other)
            .count()
    }

    /// Describes the usable devices of one fabric, in an order that is the same for all PEs of a node.
    pub(super) fn describe(&self, mut candidates: Vec<&Candidate>) -> Vec<Device> {
        candidates.sort_by_key(|candidate| self.interface_order(candidate));
        // Virtual machines seldom know the rate of their main interface, which must not lose to a tunnel that does.
        let is_default_unrated =
            candidates.iter().any(|it| self.interface_order(it) == 1 && it.rate.is_none());
        let unknown = if is_default_unrated { u32::MAX } else { 0 };
        let device = |candidate: &Candidate| Device {
            name: candidate.device.clone(),
            network: candidate.network.clone(),
            speed: candidate.rate.map_or(unknown, |rate| (rate / 1_000_000) as u32),
            is_near: candidate.sysfs.as_deref().is_some_and(|path| self.is_near(path)),
            shared_bridges: candidate.sysfs.as_deref().map_or(0, |path| self.shared_bridges(path)),
        };
        candidates.into_iter().map(device).collect()
    }

    /// IP interfaces are seldom on one network, so the likeliest to reach the other nodes comes first.
    /// Loopback is usable only where it reaches them all.
    fn interface_order(&self, candidate: &Candidate) -> u8 {
        if candidate.rank != Rank::Sockets || candidate.device == LOOPBACK {
            0
        } else if self.default_interface.as_ref() == Some(&candidate.device) {
            1
        } else if candidate.sysfs.is_some() {
            2
        } else {
            3
        }
    }
}

#[cfg(test)]
#[allow(clippy::disallowed_methods)]
mod tests {
    use std::fs;

    use super::*;

    fn allowed(patterns: &str) -> Vec<&'static str> {
        let patterns = Patterns::parse(patterns).unwrap();
        ["mlx5_1:1", "mlx5_1:2", "mlx5_10:1", "rdmap16s27-rdm", "docker0"]
            .into_iter()
            .filter(|name| patterns.allow(name))
            .collect()
    }

    #[test]
    fn patterns_match_whole_names_in_any_case() {
        assert_eq!(allowed("MLX5_1"), ["mlx5_1:1", "mlx5_1:2"]);
        assert_eq!(allowed("mlx5_1:2, rdmap16s27"), ["mlx5_1:2", "rdmap16s27-rdm"]);
        assert_eq!(allowed(r"mlx5_\d{2,3}"), ["mlx5_10:1"]);
        assert_eq!(allowed("!mlx.*,! docker0,"), ["rdmap16s27-rdm"]);
        assert_eq!(allowed("mlx.*,!.*:1"), ["mlx5_1:2"]);
    }

    #[test]
    fn a_malformed_pattern_names_the_setting() {
        for text in ["mlx5_[", "a)(b", "*"] {
            let message = Patterns::parse(text).err().unwrap().to_string();
            assert!(message.starts_with("TALLY_DEVICES="), "{message}");
        }
    }

    #[test]
    fn an_adapter_is_near_if_it_lists_one_of_the_pes_cpus() {
        let sysfs = tempfile::tempdir().unwrap();
        let adapters = [("a", "0-3,8-11"), ("b", "4,5,6,7")].map(|(name, cpus)| {
            let path = sysfs.path().join(name);
            fs::create_dir(&path).unwrap();
            fs::write(path.join("local_cpulist"), format!("{cpus}\n")).unwrap();
            Candidate { sysfs: Some(path), ..Candidate::absent("verbs", Rank::NativeVerbs, "") }
        });
        let near = |cpus: &[usize]| -> Vec<bool> {
            let place = Locality { cpus: cpus.to_vec(), default_interface: None, accelerator: None };
            place.describe(adapters.iter().collect()).iter().map(|device| device.is_near).collect()
        };
        assert_eq!([near(&[9]), near(&[7]), near(&[0, 4])], [[true, false], [false, true], [true, true]]);
    }

    #[test]
    fn an_accelerator_decides_what_is_near_by_the_pci_tree_and_its_numa_node() {
        let sysfs = tempfile::tempdir().unwrap();
        let link = |name: &str, bridges: &str, node: &str| {
            let (path, link) =
                (sysfs.path().join("devices").join(bridges).join(name), sysfs.path().join(name));
            fs::create_dir_all(&path).unwrap();
            fs::write(path.join("numa_node"), format!("{node}\n")).unwrap();
            fs::write(path.join("local_cpulist"), if node == "1" { "1\n" } else { "0\n" }).unwrap();
            std::os::unix::fs::symlink(path, &link).unwrap();
            link
        };
        let adapters = [
            link("same switch", "pci0000:40/0000:40:01.0/0000:41:00.0/0000:42:01.0", "0"),
            link("same root", "pci0000:40/0000:40:02.0", "0"),
            link("same socket", "pci0000:50/0000:50:01.0", "0"),
            link("other socket", "pci0000:90/0000:90:01.0", "1"),
        ]
        .map(|path| Candidate { sysfs: Some(path), ..Candidate::absent("verbs", Rank::NativeVerbs, "") });
        let seen_from = |gpu| -> Vec<(usize, bool)> {
            let place = Locality { cpus: vec![1], default_interface: None, accelerator: Some(gpu) };
            place
                .describe(adapters.iter().collect())
                .iter()
                .map(|it| (it.shared_bridges, it.is_near))
                .collect()
        };
        let gpu = link("gpu", "pci0000:40/0000:40:01.0/0000:41:00.0/0000:42:00.0", "0");
        assert_eq!(seen_from(gpu), [(3, true), (1, true), (0, true), (0, false)]);
        let unplaced = link("unplaced", "pci0000:00", "-1");
        assert_eq!(seen_from(unplaced), [(0, false), (0, false), (0, false), (0, true)]);
    }

    #[test]
    fn the_default_route_comes_first_and_loses_only_to_a_known_higher_rate() {
        let speeds = |default_rate: Option<u64>| -> Vec<(String, u32)> {
            let interfaces =
                [("eth0", Some(10_000_000)), ("eth1", default_rate), ("usb0", None)].map(|(name, rate)| {
                    Candidate { device: name.to_owned(), rate, ..Candidate::absent("tcp", Rank::Sockets, "") }
                });
            let place =
                Locality { cpus: vec![0], default_interface: Some("eth1".to_owned()), accelerator: None };
            place.describe(interfaces.iter().collect()).into_iter().map(|it| (it.name, it.speed)).collect()
        };
        assert_eq!(speeds(Some(1_000_000)), [("eth1".into(), 1), ("eth0".into(), 10), ("usb0".into(), 0)]);
        assert_eq!(speeds(None)[..2], [("eth1".into(), u32::MAX), ("eth0".into(), 10)]);
    }
}
