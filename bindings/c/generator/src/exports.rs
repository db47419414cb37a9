//! Writes the constants and the exported functions as Rust.

use crate::table::{Constant, Routine, Table, Type, is_extension};

/// The functions that do work outside the runtime's `instrument::enter`, by the start of their paths. Their exports hide
/// that work from sanitizers. `enter` hides all other functions, at no cost to their fast paths.
const NEED_SANITIZER_SCOPE: &[&str] = &[
    "device::",
    "setup::init",
    "setup::start_pes",
    "setup::finalize",
    "heap::",
    "kernels::",
    "teams::split",
    "teams::destroy",
    "contexts::create",
    "contexts::destroy",
    "active_sets::",
    "collectives::start_",
    "counters::create",
    "counters::from_signal",
    "counters::destroy",
    "counters::bind",
    "counters::wait",
    "triggered::",
    "mailboxes::create",
    "mailboxes::destroy",
    "mailboxes::finish",
    "mailboxes::bind",
];

/// The source of the module `exports` of `tally-c`.
pub fn exports(table: &Table) -> String {
    // An alias must share an object file with its function, which a shared module ensures.
    let families = table.routines.iter().enumerate().map(|(index, routine)| {
        let elements: Vec<Option<&Type>> = match &routine.set {
            Some(set) => table.members(set).into_iter().map(Some).collect(),
            None => vec![None],
        };
        let functions: String = (routine.forms().iter())
            .flat_map(|form| elements.iter().map(|element| function(form, *element)))
            .collect();
        format!("mod family_{index} {{\nuse super::*;\n{functions}}}\n")
    });
    families.collect()
}

/// The source of the module `constants` of `tally-c`.
pub fn constants(table: &Table) -> String {
    let constants: String = table.constants.iter().map(constant).collect();
    let alignments: Vec<String> = table
        .types
        .iter()
        .map(|element| format!("({:?}, align_of::<{}>())", element.name, element.rust))
        .collect();
    let alignments = format!("pub const ALIGNMENTS: &[(&str, usize)] = &[{}];\n", alignments.join(", "));
    constants + &alignments
}

fn constant(Constant { c_type, name, value, .. }: &Constant) -> String {
    let rust: String = if value.starts_with('"') { "&str".into() } else { rust_type(c_type, None) };
    format!("#[allow(dead_code)]\npub const {name}: {rust} = {value};\n")
}

fn function(routine: &Routine, element: Option<&Type>) -> String {
    let name = routine.function.name.replace("NAME", element.map_or("", |element| &element.name));
    let result = rust_type(&routine.function.c_type, element);
    let mut parameters = Vec::new();
    let mut arguments: Vec<String> = vec![format!("{name:?}")];
    arguments.extend(routine.has_context_form.then(|| "ContextHandle::DEFAULT".to_owned()));
    let mut leading: &[String] = &routine.leading_arguments;
    for parameter in &routine.parameters {
        // A parameter's name may be a keyword of Rust.
        let identifier = format!("r#{}", parameter.name.to_ascii_lowercase());
        parameters.push(format!("{identifier}: {}", rust_type(&parameter.c_type, element)));
        if parameter.c_type != "shmem_ctx_t" {
            arguments.extend_from_slice(std::mem::take(&mut leading));
        }
        arguments.push(identifier);
    }
    arguments.extend_from_slice(leading);

    let needs_scope = NEED_SANITIZER_SCOPE.iter().any(|callee| routine.callee.starts_with(callee));
    let scope = if needs_scope { "let _scope = tally::raw::sanitizer::HiddenScope::enter();\n" } else { "" };

    // Rust cannot pass a long double by value, so native/long_double.c wraps those few functions.
    let is_wrapped = result == "LongDouble" || parameters.iter().any(|p| p.ends_with(": LongDouble"));
    let (symbol, alias) = if is_wrapped {
        (format!("tally_{name}"), String::new())
    } else if is_extension(&name) {
        (name, String::new())
    } else {
        let directives = format!(".weak {name}; .type {name}, %function; .set {name}, p{name}");
        (format!("p{name}"), format!("std::arch::global_asm!({directives:?});\n"))
    };
    format!(
        "#[unsafe(no_mangle)]\nunsafe extern \"C-unwind\" fn {symbol}({}){} {{\n    {scope}{}({})\n}}\n{alias}",
        parameters.join(", "),
        if result == "()" { String::new() } else { format!(" -> {result}") },
        routine.callee,
        arguments.join(", ").replace("TYPE", element.map_or("", |element| &element.rust)),
    )
}

fn rust_type(c_type: &str, element: Option<&Type>) -> String {
    if let Some(pointee) = c_type.strip_suffix(" *") {
        let (kind, pointee) = pointee.strip_prefix("const ").map_or(("mut", pointee), |rest| ("const", rest));
        return format!(
            "*{kind} {}",
            if pointee == "void" { "u8".into() } else { rust_type(pointee, element) }
        );
    }
    match c_type {
        "TYPE" => &element.expect("a routine with a set").rust,
        "void" => "()",
        "TALLY_NORETURN void" => "!",
        "char" => "c_char",
        "int" => "i32",
        "long" => "i64",
        "size_t" => "usize",
        "ptrdiff_t" => "isize",
        "uint64_t" => "u64",
        "shmem_ctx_t" => "ContextHandle",
        "shmem_team_t" => "TeamHandle",
        "shmemx_mailbox_t" => "MailboxHandle",
        "shmemx_uniqueid_t" => "embedding::IdBytes",
        "shmemx_allgather_t" => "embedding::AllGather",
        "shmemx_handler_t" => "mailboxes::Handler",
        "shmemx_kernels_locator_t" => "kernels::Locator",
        "shmemx_cntr_t" => "CounterHandle",
        "shmem_team_config_t" => "TeamConfig",
        "shmem_ctx_session_config_t" => "SessionConfig",
        _ => panic!("no Rust type for {c_type}"),
    }
    .into()
}
