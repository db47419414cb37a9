//! Host lists and host files, in Open MPI's and MPICH's spellings.

use std::net::Ipv6Addr;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use tally_tools::abridged;

use crate::count::count;
use crate::text_file;

/// One entry of a host list or file. Several entries may name the same host, and their slots add up.
#[derive(Clone, Debug, PartialEq)]
pub struct Host {
    /// With `user@` in front, if one was given.
    pub name: String,
    pub slots: usize,
    /// Whether the slots were given, or are the default.
    pub has_count: bool,
    pub max_slots: Option<usize>,
}

impl Host {
    /// A key that is equal for all entries of one host.
    pub fn key(&self) -> String {
        self.name.to_ascii_lowercase()
    }

    /// Whether this is the host `name`, with or without its user.
    pub fn is_called(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
            || self.name.split_once('@').is_some_and(|(_, host)| host.eq_ignore_ascii_case(name))
    }
}

/// The longest name that DNS allows.
const LONGEST_NAME: usize = 253;
/// How many characters a message quotes from each end of a long line or word.
const QUOTED_END: usize = 30;

const SPELLINGS: &str = "write one host a line, as NAME, NAME:4 or NAME slots=4";

pub fn read(path: &Path) -> Result<Vec<Host>> {
    let lines = text_file::read_lines(path).with_context(|| format!("cannot read the host file {path:?}"))?;
    parse_lines(&lines).with_context(|| format!("host file {path:?}"))
}

fn parse_lines(lines: &[String]) -> Result<Vec<Host>> {
    let mut hosts = Vec::new();
    for (number, line) in (1..).zip(lines) {
        let entry = line.split('#').next().unwrap_or("").trim();
        if !entry.is_empty() {
            hosts.push(
                parse_line(entry).map_err(|cause| anyhow!("line {number}, {}: {cause}", quoted(entry)))?,
            );
        }
    }
    ensure!(!hosts.is_empty(), "no host is named; {SPELLINGS}");
    Ok(hosts)
}

fn quoted(text: &str) -> String {
    format!("{:?}", abridged(text, QUOTED_END))
}

fn parse_line(line: &str) -> Result<Host, String> {
    let line = line.split('=').map(str::trim).collect::<Vec<&str>>().join("=");
    let mut words = line.split_whitespace();
    let (mut name, mut slots) = name_and_slots(words.next().unwrap_or(""))?;
    let mut max_slots = None;
    for word in words {
        let (key, value) = word.split_once('=').unwrap_or(("", word));
        match key.to_ascii_lowercase().replace('-', "_").as_str() {
            "slots" | "cpu" | "count" if slots.is_some() => {
                return Err("the slots are given twice".to_owned());
            }
            "slots" | "cpu" | "count" => slots = Some(count(value)?),
            "max_slots" | "slots_max" => max_slots = Some(count(value)?),
            "user" | "username" => name = checked_name(&format!("{value}@{name}"))?,
            // This chooses the interface for MPICH's own traffic, so it is ignored.
            "ifhn" => {}
            _ => return Err(format!("{} is not understood; {SPELLINGS}", quoted(word))),
        }
    }
    Ok(Host { name, slots: slots.or(max_slots).unwrap_or(1), has_count: slots.is_some(), max_slots })
}

/// One item of `-H`: `NAME` or `NAME:SLOTS`.
pub fn parse_item(item: &str) -> Result<Host, String> {
    let (name, slots) = name_and_slots(item.trim())?;
    Ok(Host { name, slots: slots.unwrap_or(1), has_count: slots.is_some(), max_slots: None })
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
        part.len() <= LONGEST_NAME
            && part.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
    };
    if name.splitn(2, '@').all(is_plain) {
        Ok(name.to_owned())
    } else {
        Err(format!(
            "{} is not a host name, which has only letters, digits, dots and dashes, {LONGEST_NAME} at most",
            quoted(name)
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_file(bytes: &[u8]) -> Result<Vec<Host>> {
        parse_lines(&text_file::lines(bytes))
    }

    fn slots(bytes: &[u8]) -> String {
        let hosts = parse_file(bytes).unwrap();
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
            let error = parse_file(format!("a\r\n\r\n{line}\r\n").as_bytes()).unwrap_err().to_string();
            assert!(error.starts_with(&format!("line 3, {line:?}: ")), "{error}");
        }
        assert!(parse_file(b"# none\n").unwrap_err().to_string().starts_with("no host is named"));
    }
}
