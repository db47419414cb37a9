//! The comparison of libraries. Only its output is checked, never speed.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use tally_tests::{has_program, run, staged};

/// Runs the comparison, and returns its JSON, its tables and its chart.
fn compare(arguments: &[&str]) -> (Value, String, String) {
    let output = tempfile::tempdir().unwrap();
    let mut command = Command::new(staged("../tally-compare"));
    command.args(["--runs", "1", "--output"]).arg(output.path()).args(arguments);
    run(&mut command, Duration::from_secs(300)).assert_success();
    let read = |name: &str| std::fs::read_to_string(output.path().join(name)).unwrap();
    (serde_json::from_str(&read("results.json")).unwrap(), read("results.md"), read("chart.svg"))
}

#[test]
fn the_comparison_measures_every_kind_of_section_and_keeps_names_as_text() {
    let other = format!("<b>|&={}", staged("").display());
    let rows = "fetch_add,ctx_put8_counted,trigger_round_trip,hello_ms,private_mib";
    let (json, tables, chart) = compare(&[
        "--no-default",
        "--with",
        &other,
        "--sections",
        "node,rust,threads,footprint",
        "--rows",
        rows,
    ]);
    let sections = json["sections"].as_array().unwrap();
    assert_eq!(sections.len(), 4);
    for row in sections.iter().flat_map(|section| section["rows"].as_array().unwrap()) {
        let is_measured = |figure: &Value| figure["median"].as_f64().is_some_and(|median| median > 0.0);
        // The first column can be the floor, which has no counted rows.
        let skipped =
            usize::from(["ctx_put8_counted", "trigger_round_trip"].iter().any(|name| row["name"] == *name));
        assert!(row["figures"].as_array().unwrap()[skipped..].iter().all(is_measured), "{row}");
    }
    for section in sections.iter().filter(|section| section["name"] != "rust") {
        assert!(section["rows"][0]["times_other_builds"][0].is_number(), "{section}");
    }
    for page in [tables, chart] {
        assert!(page.contains("&#60;b&#62;&#124;&#38;") && !page.contains("<b>"), "{page}");
    }
}

#[test]
fn the_comparison_runs_open_mpi_over_tcp_and_leaves_its_counted_rows_blank() {
    if has_program("/usr/bin/oshcc") {
        let (json, tables, _) = compare(&["--sections", "tcp", "--rows", "get8,get8_counted"]);
        let [plain, counted] = [0, 1].map(|row| &json["sections"][0]["rows"][row]);
        assert!(plain["times_better"].is_number(), "{tables}");
        assert!(counted["figures"][1].is_object() && counted["figures"][2].is_null(), "{tables}");
    }
}
