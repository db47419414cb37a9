//! Writes the generated part of the Fortran binding: its declarations, and the C functions behind them.

mod constants;
mod external;
mod generic;
mod include_file;
mod procedure;

use crate::table::Table;
use procedure::Procedure;

/// The name and the text of each file in `bindings/fortran/generated/`.
pub fn fortran_files(table: &Table) -> Vec<(&'static str, String)> {
    let (externals, generics) = (external::procedures(table), generic::procedures(table));
    let constants = constants::declarations(table);

    // In the module, a generic routine takes the place of an external one of the same name.
    let is_hidden = |external: &&Procedure| generics.iter().any(|generic| generic.name == external.name);
    let interfaces = externals.iter().filter(|external| !is_hidden(external)).map(Procedure::interface);
    let mut module = format!("{constants}\ninterface\n{}end interface\n", String::from_iter(interfaces));
    for specifics in generics.chunk_by(|left, right| left.name == right.name) {
        let interfaces = String::from_iter(specifics.iter().map(Procedure::interface));
        module += &format!("\ninterface {}\n{interfaces}end interface\n", specifics[0].name);
        module.extend(specifics.iter().map(|specific| format!("private :: {}\n", specific.specific_name())));
    }

    let notice = "Generated from api.table; do not edit.";
    let definitions = |headers: [&str; 2], procedures: &[Procedure]| {
        let includes = headers.map(|header| format!("#include \"../src/{header}\"\n")).concat();
        format!(
            "/* {notice} */\n{includes}{}",
            String::from_iter(procedures.iter().map(Procedure::definition))
        )
    };
    vec![
        ("shmem.fh", format!("! {notice}\n{}", include_file::text(&constants, &externals))),
        ("declarations.inc", format!("! {notice}\n{module}")),
        ("externals.c", definitions(["real16.h", "transfers.h"], &externals)),
        ("generics.c", definitions(["arguments.h", "sections.h"], &generics)),
    ]
}
