//! Declares the constants, in a layout that is valid in both fixed and free form.

use crate::table::{Constant, Table, is_extension};

/// Parts of the names of constants that no Fortran routine takes.
const ONLY_IN_C: [&str; 5] = ["_THREAD_", "_DEVICE_", "_TEAM_", "_CTX_", "_MALLOC_"];

pub(super) fn declarations(table: &Table) -> String {
    let is_wanted = |Constant { name, .. }: &&Constant| {
        !is_extension(name) && !ONLY_IN_C.iter().any(|part| name.contains(part))
    };
    table.constants.iter().filter(is_wanted).map(declaration).collect()
}

fn declaration(Constant { c_type, name, value, .. }: &Constant) -> String {
    let fortran_type = if c_type == "char" { "character(len=*)" } else { "integer" };
    let mut value = value.clone();
    if name.ends_with("_SYNC_SIZE") {
        // C counts longs. Each takes two integers, and one more integer lets the library align the array.
        value = (2 * value.parse::<usize>().expect("a size is a number") + 1).to_string();
    }
    format!("      {fortran_type}, parameter :: {name} = {value}\n")
}
