//! Chooses a PE's device: one that `TALLY_DEVICES` allows, near its CPUs, and with the node's PEs spread evenly.

use std::path::Path;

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

/// Where this PE runs, which decides among devices.
pub(super) struct Locality {
    cpus: Vec<usize>,
    default_interface: Option<String>,
    local_rank: usize,
}

impl Locality {
    pub(super) fn here(local_rank: usize) -> Self {
        let routes = descriptors::read_to_string("/proc/net/route").unwrap_or_default();
        let default_interface = routes.lines().find_map(|route| {
            let mut columns = route.split_whitespace();
            columns.next().filter(|_| columns.next() == Some("00000000")).map(str::to_owned)
        });
        Self { cpus: machine::allowed_cpus().collect(), default_interface, local_rank }
    }

    /// Orders the devices of one fabric. Among equally good adapters, the PE's node-local rank picks one.
    pub(super) fn order(&self, devices: &mut [&Candidate]) {
        let merit = |candidate: &&Candidate| {
            (
                self.interface_order(candidate),
                !candidate.sysfs.as_deref().is_some_and(|path| self.is_near(path)),
            )
        };
        devices.sort_by_cached_key(merit);
        let adapter = devices.first().filter(|device| device.rank != Rank::Sockets);
        let Some(best) = adapter.map(merit) else { return };
        let equals = devices.iter().take_while(|device| merit(device) == best).count();
        devices[..equals].rotate_left(self.local_rank % equals);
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

    fn is_near(&self, device: &Path) -> bool {
        let list = descriptors::read_to_string(device.join("local_cpulist")).unwrap_or_default();
        list.trim().split(',').any(|range| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            matches!((first.parse(), last.parse()), (Ok(first), Ok(last)) if self.cpus.iter().any(|cpu| (first..=last).contains(cpu)))
        })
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
    fn pes_spread_over_the_nearest_adapters() {
        let sysfs = tempfile::tempdir().unwrap();
        let adapters =
            [("a", "0-3,8-11"), ("b", "4-7"), ("c", "0-3,8-11"), ("d", "4,5,6,7")].map(|(name, cpus)| {
                let path = sysfs.path().join(name);
                fs::create_dir(&path).unwrap();
                fs::write(path.join("local_cpulist"), format!("{cpus}\n")).unwrap();
                Candidate {
                    device: name.to_owned(),
                    sysfs: Some(path),
                    ..Candidate::absent("verbs", Rank::NativeVerbs, "")
                }
            });
        let first = |cpus: &[usize], local_rank: usize| -> String {
            let mut devices: Vec<&Candidate> = adapters.iter().collect();
            Locality { cpus: cpus.to_vec(), default_interface: None, local_rank }.order(&mut devices);
            devices[0].device.clone()
        };
        assert_eq!([first(&[0], 0), first(&[9], 1), first(&[4], 2), first(&[7], 3)], ["a", "c", "b", "d"]);
        assert_eq!([0, 1, 2, 3, 4].map(|rank| first(&[0, 4], rank)), ["a", "b", "c", "d", "a"]);
    }

    #[test]
    fn tcp_keeps_to_the_default_route_or_else_to_one_interface() {
        let interfaces = ["docker0", "eth0", "eth1"].map(|name| Candidate {
            device: name.to_owned(),
            ..Candidate::absent("ofi:tcp", Rank::Sockets, "")
        });
        for local_rank in 0..3 {
            let mut devices: Vec<&Candidate> = interfaces.iter().collect();
            Locality { cpus: vec![0], default_interface: Some("eth1".to_owned()), local_rank }
                .order(&mut devices);
            assert_eq!(devices[0].device, "eth1");
            devices.sort_by_key(|candidate| &candidate.device);
            Locality { cpus: vec![0], default_interface: None, local_rank }.order(&mut devices[1..]);
            assert_eq!(devices[1].device, "eth0", "PEs on different networks cannot reach each other");
        }
    }
}
