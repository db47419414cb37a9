//! Host lists and host files, in Open MPI's and MPICH's spellings.

use std::net::Ipv6Addr;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use crate::count::count;

/// One entry; a host that is named again adds to its slots.
#[derive(Clone, Debug, PartialEq)]
pub struct Host {
    /// With `user@` in front, if one was given.
    pub name: String,
    pub slots: usize,
    pub max_slots: Option<usize>,
}

const SPELLINGS: &str = "write one host a line, as NAME, NAME:4 or NAME slots=4";

pub fn read(path: &Path) -> Result<Vec<Host>> {
    let bytes: Vec<u8> =
        std::fs::read(path).with_context(|| format!("cannot read the host file {path:?}"))?;
    parse_file(&bytes).with_context(|| format!("host file {path:?}"))
}

fn parse_file(bytes: &[u8]) -> Result<Vec<Host>> {
    let text: String = decode(bytes).replace("\r\n", "\n");
    let mut hosts: Vec<Host> = Vec::new();
    for (index, line) in text.split(['\n', '\r']).enumerate() {
        // Files that were joined have byte-order marks in the middle too.
        let entry: &str = line.trim_start_matches('\u{feff}').split('#').next().unwrap_or("").trim();
        if !entry.is_empty() {
            hosts.push(parse_line(entry).map_err(|cause| anyhow!("line {}, {entry:?}: {cause}", index + 1))?);
        }
    }
    ensure!(!hosts.is_empty(), "no host is named; {SPELLINGS}");
    Ok(hosts)
}

/// Windows PowerShell writes UTF-16.
fn decode(bytes: &[u8]) -> String {
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8_lossy(bytes).into_owned(),
    };
    String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<u16>>())
}

fn parse_line(line: &str) -> Result<Host, String> {
    let line: String = line.split('=').map(str::trim).collect::<Vec<&str>>().join("=");
    let mut words = line.split_whitespace();
    let (mut name, mut slots) = name_and_slots(words.next().unwrap_or(""))?;
    let mut max_slots: Option<usize> = None;
    for word in words {
        let (key, value) = word.split_once('=').unwrap_or(("", word));
        match key.to_ascii_lowercase().replace('-', "_").as_str() {
            "slots" | "cpu" | "count" if slots.is_some() => {
                return Err("the slots are given twice".to_owned());
            }
            "slots" | "cpu" | "count" => slots = Some(count(value)?),
            "max_slots" | "slots_max" => max_slots = Some(count(value)?),
            "user" | "username" => name = checked_name(&format!("{value}@{name}"))?,
            // The interface of MPICH's own traffic.
            "ifhn" => {}
            _ => return Err(format!("{word:?} is not understood; {SPELLINGS}")),
        }
    }
    Ok(Host { name, slots: slots.or(max_slots).unwrap_or(1), max_slots })
}

/// One item of `-H`: `NAME` or `NAME:SLOTS`.
pub fn parse_item(item: &str) -> Result<Host, String> {
    let (name, slots) = name_and_slots(item.trim())?;
    Ok(Host { name, slots: slots.unwrap_or(1), max_slots: None })
}

fn name_and_slots(word: &str) -> Result<(String, Option<usize>), String> {
    match word.split_once(':') {
        Some(_) if word.parse::<Ipv6Addr>().is_ok() => {
            Err("launchers take no IPv6 address; give a name".to_owned())
        }
        Some((name, slots)) => Ok((checked_name(name)?, Some(count(slots)?))),
        None => Ok((checked_name(word)?, None)),
    }
}

/// Names reach ssh by way of the launcher, so none may look like an option or like shell syntax.
fn checked_name(name: &str) -> Result<String, String> {
    let is_plain = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
    };
    if name.splitn(2, '@').all(is_plain) {
        Ok(name.to_owned())
    } else {
        Err(format!("{name:?} is not a host name, which has only letters, digits, dots and dashes"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slots(bytes: &[u8]) -> String {
        let hosts: Vec<Host> = parse_file(bytes).unwrap();
        hosts.iter().map(|host| format!("{}:{} ", host.name, host.slots)).collect()
    }

    #[test]
    fn both_spellings_are_read_however_the_file_was_saved() {
        let text = "\u{feff}# rack 1\n\na slots=2 max_slots=4\n\tb:3 ifhn=b-ib # new\nc\u{a0}Slots = 4\nd user=me\ne max-slots=5";
        let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
        let ended_by = |ending: &str| text.replace('\n', ending).into_bytes();
        for file in [
            ended_by("\n"),
            ended_by("\r\n"),
            ended_by("\r"),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ] {
            assert_eq!(slots(&file), "a:2 b:3 c:4 me@d:1 e:5 ");
        }
        assert_eq!(slots(b"a # caf\xe9\n"), "a:1 ");
    }

    #[test]
    fn a_bad_line_is_named() {
        for line in
            ["b slots=two", "b:0", "b 4", "b,c", "b:2 slots=3", "b slot=2", "-oX", "$(b)", "b user=-l", "::1"]
        {
            let error: String =
                parse_file(format!("a\r\n\r\n{line}\r\n").as_bytes()).unwrap_err().to_string();
            assert!(error.starts_with(&format!("line 3, {line:?}: ")), "{error}");
        }
        assert!(parse_file(b"# none\n").unwrap_err().to_string().starts_with("no host is named"));
    }
}
