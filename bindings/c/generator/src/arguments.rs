//! Writes what lets calls pass `volatile` and `std::complex` arguments. `tally/arguments.h` explains how.

use crate::headers::{define, for_each_type, pasted_name, signature, suffix};
use crate::table::{Declarator, Routine, Table, Type};

/// The routine with each parameter that takes volatile data spelled as `TALLY_WATCHED`.
pub fn with_watched_pointers(routine: &Routine) -> Routine {
    let mut routine = routine.clone();
    for parameter in routine.parameters.iter_mut().filter(|parameter| parameter.takes_volatile) {
        let pointee = parameter.c_type.trim_end_matches(" *");
        let name = pointee.trim_start_matches("const ").trim_end_matches("_t").replace("TYPE", "##NAME##");
        parameter.c_type = format!("TALLY_WATCHED(tally_watched_{name}_t, {pointee})");
    }
    routine
}

/// Lists the complex types, and the types that can be waited on. Each of the latter comes with the two basic C types
/// that may have its width.
pub fn type_lists(table: &Table) -> String {
    let watched = |member: &Type| {
        let alike = match &member.rust[1..] {
            "16" => "short, short",
            "32" => "int, int",
            _ => "long, long long",
        };
        format!("X({}, {}, {alike})", member.name, member.c)
    };
    let complex = |member: &Type| format!("X({}, {})", member.name, member.c);
    define("TALLY_EACH_WATCHED(X)", table.members("P2P").into_iter().map(watched))
        + &define("TALLY_EACH_COMPLEX(X)", table.members("COMPLEX").into_iter().map(complex))
        + "#define TALLY_DISTINCT_COMPLEX TALLY_EACH_COMPLEX\n"
}

/// If calls of the routine may pass `volatile` or `std::complex` arguments, returns it restricted to the types
/// concerned.
fn widened(table: &Table, routine: &Routine) -> Option<Routine> {
    let mut routine = Routine { comment: None, ..routine.clone() };
    if !routine.takes_volatile() {
        table.members(routine.set.as_ref()?).iter().find(|member| member.name.starts_with("complex"))?;
        routine.set = Some("COMPLEX".into());
    }
    Some(routine)
}

/// A C++ overload called `name`. It is a template, so that a function with the exact parameters wins a tie.
fn overload(routine: &Routine, name: &str) -> String {
    let mut wide = routine.clone();
    let mut arguments = Vec::new();
    for Declarator { c_type, name, takes_volatile } in &mut wide.parameters {
        arguments.push(if *takes_volatile { format!("const_cast<{c_type}>({name})") } else { name.clone() });
        if *takes_volatile {
            c_type.insert_str(0, "volatile ");
        } else if !routine.takes_volatile() && c_type.contains("TYPE") {
            *c_type = format!("tally_complex_pointer<{}>", c_type.trim_end_matches(" *"));
        }
    }
    let (signature, callee) = (signature(&wide, name), pasted_name(routine));
    format!("template <class = void> {signature} {{ return ({callee})({}); }}", arguments.join(", "))
}

/// The routine's own symbol under a second name, and an overload of that name.
fn alias(routine: &Routine) -> String {
    let name = format!("tally_call_{}", pasted_name(routine));
    let symbol = routine.function.name.replace("NAME", "\" #NAME \"");
    format!(
        "extern \"C\" TALLY_API {} __asm__(\"{symbol}\"); {}",
        signature(routine, &name),
        overload(routine, &name)
    )
}

fn call_macros(table: &Table, routine: &Routine) -> String {
    let names = match &routine.set {
        Some(set) => Vec::from_iter(table.members(set).iter().map(|member| member.name.as_str())),
        None => vec![""],
    };
    let names = names.into_iter().map(|name| routine.function.name.replace("NAME", name));
    names.map(|name| format!("#define {name}(...) TALLY_CALL({name}, __VA_ARGS__)\n")).collect()
}

/// Writes the macros that intercept calls of these routines and, for C++, the overloads that the macros expand to.
pub fn calls(table: &Table, routines: &[&Routine]) -> String {
    let widened = Vec::from_iter(routines.iter().filter_map(|routine| widened(table, routine)));
    let generic = Vec::from_iter(widened.iter().filter(|routine| routine.is_generic));
    let generic_name = |routine: &Routine| format!("shmem{}", suffix(routine));
    // A function with a generic's name is a set of overloads in C++, and a macro in C11.
    let (shadowed, typed) = widened
        .iter()
        .partition::<Vec<_>, _>(|routine| generic.iter().any(|it| generic_name(it) == routine.function.name));
    let macros = |routines: &[&Routine], takes_volatile: bool| {
        let chosen = routines.iter().filter(|routine| routine.takes_volatile() == takes_volatile);
        String::from_iter(chosen.map(|routine| call_macros(table, routine)))
    };
    format!(
        "#ifdef __cplusplus\nextern \"C++\" {{\n{}{}}}\n{}#elif __STDC_VERSION__ < 201112L\n{}#endif\n{}",
        for_each_type(&generic, "TALLY_DISTINCT", |routine| overload(routine, &generic_name(routine))),
        for_each_type(&typed, "TALLY_EACH", alias),
        macros(&typed, false),
        macros(&shadowed, true),
        macros(&typed, true),
    )
}
