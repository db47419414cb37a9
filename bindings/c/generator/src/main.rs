//! Writes the generated headers, or with `--fortran` the generated Fortran binding, into a directory.

use std::path::Path;

use tally_c_generator::{Table, fortran_files, headers};

fn main() -> std::io::Result<()> {
    let table = Table::read();
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let (files, directory) = match &arguments[..] {
        [directory] => (headers(&table), Path::new(directory)),
        [option, directory] if option == "--fortran" => (fortran_files(&table), Path::new(directory)),
        _ => panic!("usage: tally-c-generator [--fortran] DIRECTORY"),
    };
    std::fs::create_dir_all(directory)?;
    files.into_iter().try_for_each(|(name, text)| std::fs::write(directory.join(name), text))
}
