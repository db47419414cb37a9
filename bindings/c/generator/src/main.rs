//! Writes the generated headers into the directory that it is given.

use std::path::PathBuf;

use tally_c_generator::{Table, headers};

fn main() -> std::io::Result<()> {
    let directory = PathBuf::from(std::env::args_os().nth(1).expect("usage: tally-c-generator DIRECTORY"));
    std::fs::create_dir_all(&directory)?;
    headers(&Table::read())
        .into_iter()
        .try_for_each(|(name, text)| std::fs::write(directory.join(name), text))
}
