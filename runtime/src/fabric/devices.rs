//! What a PE knows of its devices: which ones `TALLY_DEVICES` allows, how fast they are, and which are near its CPUs.

use regex_lite::{Regex, RegexBuilder};

use super::{Candidate, Rank};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::{descriptors, machine};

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
    pub is_near: bool,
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
}

impl Locality {
    pub(super) fn here() -> Self {
        let routes = descriptors::read_to_string("/proc/net/route").unwrap_or_default();
        let default_interface = routes.lines().find_map(|route| {
            let mut columns = route.split_whitespace();
            columns.next().filter(|_| columns.next() == Some("00000000")).map(str::to_owned)
        });
        Self { cpus: machine::allowed_cpus().collect(), default_interface }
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
            is_near: candidate.sysfs.as_deref().is_some_and(|path| machine::is_near(path, &self.cpus)),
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
            let place = Locality { cpus: cpus.to_vec(), default_interface: None };
            place.describe(adapters.iter().collect()).iter().map(|device| device.is_near).collect()
        };
        assert_eq!([near(&[9]), near(&[7]), near(&[0, 4])], [[true, false], [false, true], [true, true]]);
    }

    #[test]
    fn the_default_route_comes_first_and_loses_only_to_a_known_higher_rate() {
        let speeds = |default_rate: Option<u64>| -> Vec<(String, u32)> {
            let interfaces =
                [("eth0", Some(10_000_000)), ("eth1", default_rate), ("usb0", None)].map(|(name, rate)| {
                    Candidate { device: name.to_owned(), rate, ..Candidate::absent("tcp", Rank::Sockets, "") }
                });
            let place = Locality { cpus: vec![0], default_interface: Some("eth1".to_owned()) };
            place.describe(interfaces.iter().collect()).into_iter().map(|it| (it.name, it.speed)).collect()
        };
        assert_eq!(speeds(Some(1_000_000)), [("eth1".into(), 1), ("eth0".into(), 10), ("usb0".into(), 0)]);
        assert_eq!(speeds(None)[..2], [("eth1".into(), u32::MAX), ("eth0".into(), 10)]);
    }
}
