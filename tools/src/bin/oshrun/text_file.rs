//! Reads the files that users write for `oshrun`, however their editor saved them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

/// This is enough for a million hosts, and keeps a path such as /dev/zero from being read for ever.
const LARGEST_MIB: u64 = 64;

pub fn read_lines(path: &Path) -> Result<Vec<String>> {
    let mut bytes = Vec::new();
    let length = File::open(path)?.take(LARGEST_MIB << 20).read_to_end(&mut bytes)? as u64;
    ensure!(length < LARGEST_MIB << 20, "it has {LARGEST_MIB} MiB or more; check that it is the right file");
    Ok(lines(&bytes))
}

pub fn lines(bytes: &[u8]) -> Vec<String> {
    // `decode` switches to UTF-16 if a byte-order mark says so.
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n");
    // Files that were concatenated have byte-order marks in the middle too.
    text.split(['\n', '\r']).map(|line| line.trim_start_matches('\u{feff}').to_owned()).collect()
}
