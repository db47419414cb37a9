//! Parsers for the values of settings. Each error says what was expected.

use std::time::Duration;

pub(super) type Parsed<T> = Result<T, &'static str>;

pub(super) fn switch(text: &str) -> Parsed<bool> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "true" | "on" | "yes" | "y" | "enable" | "enabled" => Ok(true),
        "0" | "false" | "off" | "no" | "n" | "disable" | "disabled" => Ok(false),
        _ => Err("1, true, on or yes, or 0, false, off or no"),
    }
}

/// Parses a switch that also takes `auto`, which gives `None`.
pub(super) fn automatic(text: &str) -> Parsed<Option<bool>> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(None);
    }
    switch(text).map(Some).map_err(|_| "auto, on or off")
}

/// The drivers of accelerators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    Cuda,
    Neuron,
}

impl std::fmt::Display for DeviceKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(["CUDA", "Neuron"][*self as usize])
    }
}

/// `auto` gives `None`.
pub(super) fn accelerator(text: &str) -> Parsed<Option<DeviceKind>> {
    match text.to_ascii_lowercase().as_str() {
        "auto" => Ok(None),
        "cuda" => Ok(Some(DeviceKind::Cuda)),
        "neuron" => Ok(Some(DeviceKind::Neuron)),
        _ => Err("auto, cuda or neuron"),
    }
}

/// Splits off a leading non-negative number, which may have a fraction and an exponent.
fn leading_number(text: &str) -> Option<(f64, &str)> {
    let longest = text.find(|c: char| !c.is_ascii_digit() && !".eE+-".contains(c)).unwrap_or(text.len());
    (1..=longest).rev().find_map(|end| {
        let number: f64 = text[..end].parse().ok()?;
        (number.is_finite() && number.is_sign_positive()).then(|| (number, text[end..].trim_start()))
    })
}

/// The standard's `number [suffix [anything]]`, rounded up to whole bytes.
pub fn size(text: &str) -> Parsed<usize> {
    const EXPECTED: &str = "a size such as 4096, 512m, 2g or 1.5 GiB";
    let (number, unit) = leading_number(text).ok_or(EXPECTED)?;
    let shift: u32 = match unit.chars().next().map(|c| c.to_ascii_lowercase()) {
        None | Some('b') => 0,
        Some('k') => 10,
        Some('m') => 20,
        Some('g') => 30,
        Some('t') => 40,
        Some(_) => return Err(EXPECTED),
    };
    let bytes = (number * (1u64 << shift) as f64).ceil();
    if bytes < (1u64 << 62) as f64 { Ok(bytes as usize) } else { Err("a size below 2^62 bytes") }
}

/// A time limit in seconds unless it has a unit; 0 and `off` mean none.
pub fn time_limit(text: &str) -> Parsed<Option<Duration>> {
    const EXPECTED: &str = "a time such as 30, 2.5s, 500ms or 5min, or 0 for no limit";
    if switch(text) == Ok(false) {
        return Ok(None);
    }
    let (number, unit) = leading_number(text).ok_or(EXPECTED)?;
    let scale = match unit.to_ascii_lowercase().as_str() {
        "ms" => 0.001,
        "" | "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "m" | "min" | "minute" | "minutes" => 60.0,
        "h" | "hour" | "hours" => 3600.0,
        _ => return Err(EXPECTED),
    };
    let limit = Duration::try_from_secs_f64(number * scale).map_err(|_| EXPECTED)?;
    Ok((!limit.is_zero()).then_some(limit))
}

pub(super) fn index(text: &str) -> Parsed<Option<u32>> {
    text.parse().map(Some).map_err(|_| "a whole number, 0 or more")
}

pub(super) fn count(text: &str) -> Parsed<Option<usize>> {
    text.parse().ok().filter(|&count| count > 0).map(Some).ok_or("a whole number, 1 or more")
}

/// Takes hexadecimal after `0x`, and otherwise decimal.
pub(super) fn partition_key(text: &str) -> Parsed<Option<u16>> {
    let key = match text.to_ascii_lowercase().strip_prefix("0x") {
        Some(digits) => u16::from_str_radix(digits, 16),
        None => text.parse(),
    };
    key.ok().filter(|key| key & 0x7fff != 0).map(Some).ok_or("a partition key such as 0x8001")
}

pub(super) fn text(text: &str) -> Parsed<Option<String>> {
    Ok(Some(text.to_owned()))
}

/// The network that the user asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FabricChoice {
    Auto,
    Verbs,
    Tcp,
    /// libfabric, with the named provider or the best one.
    Ofi(Option<String>),
}

pub(super) fn fabric(text: &str) -> Parsed<FabricChoice> {
    match text.to_ascii_lowercase().as_str() {
        "auto" => Ok(FabricChoice::Auto),
        "verbs" => Ok(FabricChoice::Verbs),
        "tcp" => Ok(FabricChoice::Tcp),
        "ofi" => Ok(FabricChoice::Ofi(None)),
        other => match other.strip_prefix("ofi:").map(str::trim) {
            Some(provider) if !provider.is_empty() => Ok(FabricChoice::Ofi(Some(provider.to_owned()))),
            _ => Err("auto, verbs, tcp, ofi or ofi:PROVIDER"),
        },
    }
}

/// Whether `text` names the second of two alternatives.
pub(super) fn either(text: &str, first: &str, second: &str) -> Option<bool> {
    [first, second].iter().position(|name| text.eq_ignore_ascii_case(name)).map(|position| position == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_follow_the_standard_and_common_spellings() {
        for (text, bytes) in [
            ("0.1k", 103),
            (".25g", 268435456),
            ("8MB", 8 << 20),
            ("8mk", 8 << 20),
            ("2 GiB", 2 << 30),
            ("1e3", 1000),
            ("0", 0),
            ("4096 bytes", 4096),
        ] {
            assert_eq!(size(text), Ok(bytes), "{text}");
        }
        for text in ["-1", "lots", "1x", "k", "1e99", "nan", "inf", "1,5g", "１g"] {
            assert!(size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn times_take_units_and_can_be_off() {
        assert_eq!(time_limit("2.5"), Ok(Some(Duration::from_millis(2500))));
        assert_eq!(time_limit("500 ms"), Ok(Some(Duration::from_millis(500))));
        assert_eq!(time_limit("OFF"), Ok(None));
        assert_eq!(time_limit("0.0"), Ok(None));
        assert!(time_limit("soon").is_err() && time_limit("-1").is_err());
    }
}
