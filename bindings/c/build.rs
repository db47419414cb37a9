//! Generates the exports from `api.table`, and compiles the few functions that must be C.

use std::path::PathBuf;

use tally_c_generator::{Table, constants, exports};

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=native");
    println!("cargo::rerun-if-changed=include");
    let mut native = cc::Build::new();
    native.std("c11").include("include").files(["native/long_double.c", "native/my_pe.c"]).compile("native");

    let directory = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let table = Table::read();
    std::fs::write(directory.join("constants.rs"), constants(&table))?;
    std::fs::write(directory.join("exports.rs"), exports(&table))
}
