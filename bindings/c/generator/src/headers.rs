//! Writes the constants, prototypes, C11 generics and C++ overloads as C headers.

use crate::arguments;
use crate::table::{Declarator, Routine, Table, Type, is_extension};

const WIDTH: usize = 110;
/// Keeps `-pedantic` quiet about the unions of `TALLY_WATCHED`.
const SYSTEM_HEADER: &str = "#ifdef TALLY_WATCHED_UNIONS\n#pragma GCC system_header\n#endif\n";

/// The name and the text of each file in `include/tally/`.
pub fn headers(table: &Table) -> Vec<(&'static str, String)> {
    let (extensions, standard): (Vec<&Routine>, Vec<&Routine>) =
        table.routines.iter().partition(|routine| is_extension(&routine.function.name));
    let [generic, generic_extensions] = [&standard, &extensions]
        .map(|routines| Vec::from_iter(routines.iter().copied().filter(|routine| routine.is_generic)));
    let standard_sets = sets(generic.iter().copied());
    let mut further_sets = sets(generic_extensions.iter().copied());
    further_sets.retain(|set| !standard_sets.contains(set));
    let files = [
        ("constants.h", constants(table, false) + &type_lists(table) + &arguments::type_lists(table)),
        ("routines.h", format!("{SYSTEM_HEADER}{}", prototypes(&standard))),
        ("extensions.h", constants(table, true) + &prototypes(&extensions)),
        ("generics.h", generics(table, &generic, &standard_sets)),
        ("overloads.h", overloads(table, &generic, &standard_sets)),
        ("extension_generics.h", generics(table, &generic_extensions, &further_sets)),
        ("extension_overloads.h", overloads(table, &generic_extensions, &further_sets)),
        ("calls.h", arguments::calls(table, &standard)),
        ("extension_calls.h", arguments::calls(table, &extensions)),
    ];
    let notice =
        "/* Generated from api.table; do not edit. Include <shmem.h> or <shmemx.h>, not this file. */";
    files.into_iter().map(|(name, text)| (name, format!("{notice}\n{text}"))).collect()
}

fn comment(text: &Option<String>) -> String {
    text.as_ref().map_or(String::new(), |text| format!("\n/* {text} */\n"))
}

fn constants(table: &Table, extensions: bool) -> String {
    let chosen = table.constants.iter().filter(|constant| is_extension(&constant.name) == extensions);
    chosen
        .map(|constant| {
            let suffix = if constant.c_type == "long" { "L" } else { "" };
            format!("{}#define {} {}{suffix}\n", comment(&constant.comment), constant.name, constant.value)
        })
        .collect()
}

/// The sets of these routines, each once.
fn sets<'a>(routines: impl IntoIterator<Item = &'a Routine>) -> Vec<&'a str> {
    let mut sets: Vec<&str> = routines.into_iter().filter_map(|routine| routine.set.as_deref()).collect();
    sets.sort_unstable();
    sets.dedup();
    sets
}

/// The members of a set that C and C++ can tell apart.
fn distinct_members<'a>(table: &'a Table, set: &str) -> Vec<&'a Type> {
    let mut members = table.members(set);
    let mut seen = Vec::new();
    members.retain(|member| {
        let is_new = !seen.contains(&member.underlying.as_str());
        seen.push(&member.underlying);
        is_new
    });
    members
}

/// A macro definition whose items fill continuation lines.
pub(crate) fn define(head: &str, items: impl IntoIterator<Item = String>) -> String {
    let mut lines = vec![format!("#define {head}")];
    for item in items {
        match lines.last_mut().filter(|line| line.len() + item.len() < WIDTH) {
            Some(line) => *line += &format!(" {item}"),
            None => lines.push(format!("    {item}")),
        }
    }
    lines.join(" \\\n") + "\n"
}

fn type_list(name: &str, members: &[&Type]) -> String {
    define(&format!("{name}(X)"), members.iter().map(|member| format!("X({}, {})", member.name, member.c)))
}

fn type_lists(table: &Table) -> String {
    let lists = sets(&table.routines).into_iter();
    lists.fold("\n/* The types of each family of routines, as X(name, type). */\n".to_owned(), |text, set| {
        text + &type_list(&format!("TALLY_EACH_{set}"), &table.members(set))
    })
}

fn declare(Declarator { c_type, .. }: &Declarator, name: &str) -> String {
    format!("{c_type}{}{name}", if c_type.ends_with('*') { "" } else { " " })
}

pub(crate) fn signature(routine: &Routine, name: &str) -> String {
    let mut parameters: Vec<String> =
        routine.parameters.iter().map(|parameter| declare(parameter, &parameter.name)).collect();
    parameters.extend(routine.is_variadic.then(|| "...".to_owned()));
    let list = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    format!("{}({list})", declare(&routine.function, name))
}

pub(crate) fn pasted_name(routine: &Routine) -> String {
    routine.function.name.replace("NAME", "##NAME##").trim_end_matches('#').into()
}

/// Writes `line` for every form of these routines; those with a set go through its list of types.
pub(crate) fn for_each_type(routines: &[&Routine], list: &str, line: impl Fn(&Routine) -> String) -> String {
    let groups = routines.chunk_by(|first, next| first.set == next.set && next.comment.is_none());
    let texts = groups.map(|group| {
        let lines: Vec<String> = group.iter().flat_map(|routine| routine.forms()).map(|f| line(&f)).collect();
        let body = match &group[0].set {
            None => lines.join("\n"),
            Some(set) => format!(
                "#define TALLY_FAMILY(NAME, TYPE) \\\n    {}\n{list}_{set}(TALLY_FAMILY)\n#undef TALLY_FAMILY",
                lines.join(" \\\n    ")
            ),
        };
        comment(&group[0].comment) + &body + "\n"
    });
    texts.collect()
}

fn prototypes(routines: &[&Routine]) -> String {
    for_each_type(routines, "TALLY_EACH", |routine| {
        let name = pasted_name(routine);
        let name = if is_extension(&name) { name } else { format!("TALLY_NAME({name})") };
        format!("TALLY_API {};", signature(&arguments::with_watched_pointers(routine), &name))
    })
}

/// What follows the type in a typed name: `_put` for `shmem_NAME_put`.
pub(crate) fn suffix(routine: &Routine) -> &str {
    let name = &routine.function.name[prefix(routine).len()..];
    let name = name.strip_prefix("_ctx").unwrap_or(name);
    name.strip_prefix("_NAME").unwrap_or(name)
}

/// `shmem` or `shmemx`.
fn prefix(routine: &Routine) -> &str {
    routine.function.name.split_once('_').expect("a generic routine with a prefix").0
}

/// `sets` are those that no earlier header has a selector for.
fn generics(table: &Table, routines: &[&Routine], sets: &[&str]) -> String {
    let selectors = sets.iter().map(|set| {
        let cases = distinct_members(table, set).into_iter();
        let cases: Vec<String> = cases.map(|member| format!("{}: a##{}##z", member.c, member.name)).collect();
        let selection = format!("_Generic(*(pointer), {})", cases.join(", "));
        define(
            &format!("TALLY_PICK_{set}(pointer, a, z)"),
            selection.split_inclusive(", ").map(|s| s.trim().into()),
        )
    });
    let macros = routines.iter().map(|routine| {
        let (prefix, suffix) = (prefix(routine), suffix(routine));
        let function = match (&routine.set, routine.has_context_form) {
            (None, _) => format!("TALLY_IF_CTX({prefix}_ctx{suffix}, {prefix}{suffix}, __VA_ARGS__)"),
            (Some(set), true) => format!(
                "TALLY_IF_CTX(TALLY_PICK_{set}(TALLY_AFTER_CTX(__VA_ARGS__), {prefix}_ctx_, {suffix}), \\\n    \
                 TALLY_PICK_{set}(TALLY_AFTER_CTX(__VA_ARGS__), {prefix}_, {suffix}), __VA_ARGS__)"
            ),
            (Some(set), false) => {
                let position = if routine.parameters[0].name == "team" { "SECOND" } else { "FIRST" };
                format!("TALLY_PICK_{set}(TALLY_{position}(__VA_ARGS__, ~), {prefix}_, {suffix})")
            }
        };
        let call = if routine.takes_volatile() {
            format!("TALLY_CALL({function}, __VA_ARGS__)")
        } else {
            format!("{function}(__VA_ARGS__)")
        };
        format!("#define {prefix}{suffix}(...) {call}\n")
    });
    selectors.chain(macros).collect()
}

fn overloads(table: &Table, routines: &[&Routine], sets: &[&str]) -> String {
    let lists = sets.iter();
    let lists: String =
        lists.map(|set| type_list(&format!("TALLY_DISTINCT_{set}"), &distinct_members(table, set))).collect();
    let functions = for_each_type(routines, "TALLY_DISTINCT", |routine| {
        let name = format!("{}{}", prefix(routine), suffix(routine));
        let arguments: Vec<&str> = routine.parameters.iter().map(|p| p.name.as_str()).collect();
        // A template may share its signature with a C function, which then takes precedence.
        let is_also_function = table.routines.iter().any(|other| other.function.name == name);
        format!(
            "{} {} {{ return {}({}); }}",
            if is_also_function { "template <class = void>" } else { "inline" },
            signature(routine, &name),
            pasted_name(routine),
            arguments.join(", "),
        )
    });
    lists + &functions
}
