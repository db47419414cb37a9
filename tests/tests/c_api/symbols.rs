//! The exported symbols, and the headers.

use super::*;

const CACHE_ROUTINES: [&str; 6] = [
    "shmem_clear_cache_inv",
    "shmem_set_cache_inv",
    "shmem_clear_cache_line_inv",
    "shmem_set_cache_line_inv",
    "shmem_udcflush",
    "shmem_udcflush_line",
];

/// The binding, such as `WEAK`, of each function that a library defines.
fn functions(library: &str, option: &str) -> BTreeMap<String, String> {
    let listing = run(Command::new("readelf").args(["-W", option]).arg(staged(library)), LIMIT);
    let rows =
        listing.assert_success().stdout.lines().map(|line| line.split_whitespace().collect::<Vec<&str>>());
    rows.filter_map(|row| match row[..] {
        [_, _, _, "FUNC", binding, .., section, name] if section.parse::<u32>().is_ok() => {
            Some((name.to_owned(), binding.to_owned()))
        }
        _ => None,
    })
    .collect()
}

#[test]
fn the_libraries_export_the_standard_with_profiling_twins_and_little_else() {
    let standard: Vec<&str> = include_str!("../../c/c_api/functions-1.6.txt").lines().collect();
    assert_eq!(standard.len(), 1788);
    let mut shared = functions("lib/libtally.so", "--dyn-syms");
    let mut archived = functions("lib/libtally.a", "--syms");
    for defined in [&mut shared, &mut archived] {
        for name in standard.iter().chain(&CACHE_ROUTINES) {
            assert_eq!(defined.remove(*name).as_deref(), Some("WEAK"), "{name}");
            assert_eq!(defined.remove(&format!("p{name}")).as_deref(), Some("GLOBAL"), "p{name}");
        }
    }
    let more_types = Regex::new(
        "^p?shmem_([a-z0-9]+_(fetch|set|swap|cswap|finc|inc|fadd|add)|u?short_(test|wait_until)_(all|any|some).*)$",
    )
    .unwrap();
    shared.retain(|name, _| {
        !name.starts_with("shmemx_") && !name.starts_with("shmemg_") && !more_types.is_match(name)
    });
    assert_eq!(shared.keys().collect::<Vec<&String>>(), ["my_pe", "num_pes", "tally_races_attach"]);
}

fn headers_are_clean(compiler: &str, language: &str, standards: &[&str]) {
    if !has_program(compiler) {
        return;
    }
    for standard in standards {
        let mut command = Command::new(compiler);
        command.args(["-Wall", "-Wextra", "-pedantic", "-Werror", "-O2", "-fsyntax-only", "-x", language]);
        command.arg(format!("-std={standard}")).arg("-I").arg(staged("include"));
        run(command.arg(repository().join("tests/c/c_api/headers.c")), LIMIT).assert_success();
    }
}

#[test]
fn headers_are_clean_under_gcc() {
    headers_are_clean("gcc", "c", &["c99", "c11", "c2x"]);
    headers_are_clean("g++", "c++", &["c++11", "c++20"]);
}

#[test]
fn headers_are_clean_under_clang() {
    headers_are_clean("clang", "c", &["c99", "c11", "c2x"]);
    headers_are_clean("clang++", "c++", &["c++11", "c++20"]);
}
