//! The Fortran routines of OpenSHMEM 1.4, which programs may call without an interface.

use super::procedure::{Argument, Element, Procedure, Returned, UNCHECKED, call, elements};
use crate::table::{Declarator, Routine, Table};

/// Routines that have the same name in both languages, without its `shmem_`.
const PLAIN: &str = "init finalize global_exit my_pe n_pes pe_accessible addr_accessible ptr fence quiet \
    barrier_all sync_all barrier sync clear_cache_inv set_cache_inv udcflush clear_cache_line_inv \
    set_cache_line_inv udcflush_line";

/// Routines with a form for each of `TYPES` that C has one for.
const TYPED: &str = "fetch set swap cswap finc inc fadd add wait wait_until and_to_all or_to_all xor_to_all \
    max_to_all min_to_all sum_to_all prod_to_all";

const TYPES: [[&str; 3]; 7] = [
    ["int2", "integer(2)", "short"],
    ["int4", "integer(4)", "int"],
    ["int8", "integer(8)", "long"],
    ["real4", "real(4)", "float"],
    ["real8", "real(8)", "double"],
    ["comp4", "complex(4)", "complexf"],
    ["comp8", "complex(8)", "complexd"],
];

/// The patterns of the transfers' names, and the bytes of their elements. Unlike C, `put8` means 8 bytes.
const TRANSFERS: [(&str, &str); 13] = [
    ("character_OP", "1"),
    ("integer_OP", "INTEGER_BYTES"),
    ("logical_OP", "INTEGER_BYTES"),
    ("real_OP", "REAL_BYTES"),
    ("double_OP", "DOUBLE_BYTES"),
    ("complex_OP", "2 * REAL_BYTES"),
    ("OPmem", "1"),
    ("OP4", "4"),
    ("OP8", "8"),
    ("OP32", "4"),
    ("OP64", "8"),
    ("OP128", "16"),
    ("OP", "8"),
];

pub(super) fn procedures(table: &Table) -> Vec<Procedure> {
    let names = PLAIN.split(' ').map(|name| format!("shmem_{name}")).chain(["start_pes".into()]);
    let mut all = Vec::from_iter(names.map(|name| external(table.routine(&name), &name, None, &name, &[])));
    all.extend(transfers(table));
    for operation in TYPED.split(' ') {
        let routine = table.routine(&format!("shmem_NAME_{operation}"));
        for element in elements(table, routine, &TYPES) {
            let [name, callee] =
                [element.name, &element.c.name].map(|name| format!("shmem_{name}_{operation}"));
            all.push(external(routine, &name, Some(element), &callee, &[]));
        }
    }
    for operation in ["max", "min", "sum", "prod"] {
        let routine = table.routine(&format!("shmem_NAME_{operation}_to_all"));
        let name = format!("shmem_real16_{operation}_to_all");
        let (quoted, constant) = (format!("{name:?}"), operation.to_uppercase());
        all.push(external(routine, &name, None, "shmem_fortran_reduce_real16", &[&quoted, &constant]));
    }
    for operation in ["broadcast", "collect", "fcollect", "alltoall", "alltoalls"] {
        let routine = table.routine_in("A_SIZED", &format!("shmem_{operation}NAME"));
        let sizes = [(32, 32), (64, 64), (4, 32), (8, 64)];
        for (size, bits) in &sizes[..if operation.starts_with("alltoall") { 2 } else { 4 }] {
            let [name, callee] = [size, bits].map(|number| format!("shmem_{operation}{number}"));
            all.push(external(routine, &name, None, &callee, &[]));
        }
    }
    all
}

fn transfers(table: &Table) -> Vec<Procedure> {
    let mut all = Vec::new();
    for (strided, suffix) in [("", ""), ("", "_nbi"), ("i", "")] {
        for direction in ["put", "get"] {
            let routine = table.routine(&format!("shmem_NAME_{strided}{direction}{suffix}"));
            let callee = if strided.is_empty() { "transfer" } else { "transfer_strided" };
            let kind = format!("{direction}{suffix}").to_uppercase();
            for (pattern, bytes) in TRANSFERS {
                // Bytes have no strided form, and the bare name of OpenSHMEM 1.1 has only the blocking one.
                if (bytes == "1" && !strided.is_empty()) || (pattern == "OP" && (strided, suffix) != ("", ""))
                {
                    continue;
                }
                let name =
                    format!("shmem_{}{suffix}", pattern.replace("OP", &format!("{strided}{direction}")));
                all.push(external(routine, &name, None, callee, &[&format!("{name:?}"), &kind, bytes]));
            }
        }
    }
    all
}

fn external(
    routine: &Routine,
    name: &str,
    element: Option<Element>,
    callee: &str,
    leading: &[&str],
) -> Procedure {
    let arguments =
        Vec::from_iter(routine.parameters.iter().map(|parameter| argument(name, parameter, element)));
    let call = call(callee, leading, &arguments);
    let (returned, call) = match (routine.function.c_type.as_str(), element) {
        ("TYPE", Some(element)) => (Returned::new(element.fortran, &element.c.c), call),
        ("int", _) if name.ends_with("accessible") => (Returned::new("logical", "default_result_t"), call),
        ("int", _) => (Returned::new("integer", "default_result_t"), call),
        ("void *", _) => (Returned::new("integer(8)", "intptr_t"), format!("(intptr_t){call}")),
        _ => (None, call),
    };
    Procedure { name: name.into(), variant: None, returned, arguments, call }
}

fn argument(routine: &str, parameter: &Declarator, element: Option<Element>) -> Argument {
    let name = &parameter.name;
    match (parameter.c_type.as_str(), element) {
        ("TYPE", Some(element)) => Argument::value(name, element.fortran, &element.c.c),
        ("int" | "size_t" | "ptrdiff_t", _) => Argument::default_integer(routine, parameter),
        ("long *", _) => Argument::new(name, UNCHECKED, "void *", &format!("as_sync_array({name})")),
        (c_type, _) if c_type.ends_with('*') => Argument::new(name, UNCHECKED, "void *", name),
        (c_type, _) => panic!("{routine}: Fortran has no form of {c_type}"),
    }
}
