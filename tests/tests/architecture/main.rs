//! The runtime's layout: its folders are its architecture, and its imports point one way.

mod imports;

use std::path::{Path, PathBuf};

use imports::Crate;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use tally_tests::repository;

fn source() -> PathBuf {
    repository().join("runtime/src")
}

/// The imports that are part of a circle, one to a line.
fn circles(source: &Path) -> Vec<String> {
    let modules = Crate::read(source);
    let imports = modules.imports();
    let groups = tarjan_scc(&DiGraphMap::<_, ()>::from_edges(imports.keys().copied()));
    let within = |group: &Vec<&Path>| {
        let inside = imports.iter().filter(|((from, to), _)| group.contains(from) && group.contains(to));
        inside
            .map(|((from, to), path)| format!("{} uses {path} of {}\n", from.display(), to.display()))
            .collect()
    };
    groups.iter().filter(|group| group.len() > 1).map(within).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = circles(&source());
    assert!(circles.is_empty(), "\n{}", circles.join("\n"));
}

#[test]
fn a_circle_is_found_through_a_re_export() {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("lib.rs", "mod a; mod b; mod c; pub use a::A;"),
        ("a.rs", "pub struct A; fn f() { crate::b::g() }"),
        ("b.rs", "use crate::A; pub fn g() {}"),
        ("c.rs", "use crate::A;"),
    ] {
        std::fs::write(directory.path().join(name), text).unwrap();
    }
    assert_eq!(circles(directory.path()), ["a.rs uses crate::b::g of b.rs\nb.rs uses crate::A of a.rs\n"]);
}

#[test]
fn the_source_is_folders_and_at_most_four_files() {
    let files: Vec<_> =
        source().read_dir().unwrap().flatten().filter(|entry| entry.path().is_file()).collect();
    assert!(files.len() <= 4, "{files:?}");
}
