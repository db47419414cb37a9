//! The comparison of libraries. Only its output is checked, never speed.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use tally_tests::{has_libfabric, has_program, run, skip, staged};

/// Runs the comparison, and returns its JSON, its tables and its chart.
fn compare(arguments: &[&str]) -> (Value, String, String) {
    compare_by(Command::new(staged("../tally-compare")), arguments)
}

fn compare_by(mut command: Command, arguments: &[&str]) -> (Value, String, String) {
    let output = tempfile::tempdir().unwrap();
    command.args(["--runs", "1", "--output"]).arg(output.path()).args(arguments);
    run(&mut command, Duration::from_secs(300)).assert_success();
    let read = |name: &str| std::fs::read_to_string(output.path().join(name)).unwrap_or_default();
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

#[test]
fn every_form_of_every_application_gets_the_right_answer() {
    let (json, tables, _) = compare(&["--apps", "--quick", "--no-default"]);
    let sections = json["sections"].as_array().unwrap();
    let shape = |section: &Value| ["columns", "rows"].map(|key| section[key].as_array().unwrap().len());
    assert_eq!(Vec::from_iter(sections.iter().map(shape)), [[2, 6], [2, 6], [1, 9], [1, 9]], "{tables}");
    // A program prints its figure only after it has checked its answer.
    for row in sections.iter().flat_map(|section| section["rows"].as_array().unwrap()) {
        assert!(row["figures"].as_array().unwrap().iter().all(Value::is_object), "{tables}");
    }
}

#[test]
fn an_application_and_all_to_all_v_run_on_open_mpi() {
    if has_program("/usr/bin/oshcc") {
        let (json, tables, _) =
            compare(&["--quick", "--sections", "apps,alltoallv-tcp", "--rows", "bucket_sort,alltoallv_4k"]);
        let [sort, exchange] = [0, 1].map(|section| &json["sections"][section]["rows"][0]);
        assert!(
            sort["baseline_times_better"].is_number() && exchange["times_better"].is_number(),
            "{tables}"
        );
    }
}

fn can_make_namespaces() -> bool {
    let can = Command::new("unshare").args(["--net", "true"]).output().is_ok_and(|it| it.status.success());
    if !can {
        skip("network namespaces need root");
    }
    can && has_program("tc")
}

/// Checks that every column of every row has a ratio to the section's unit, and returns the columns' names.
fn measured_columns(section: &Value) -> Vec<&str> {
    let columns = section["columns"].as_array().unwrap();
    for row in section["rows"].as_array().unwrap() {
        for (index, _) in columns.iter().enumerate().filter(|(_, column)| column["role"] != "baseline") {
            assert!(row["times_unit"][index].as_f64().is_some_and(|ratio| ratio > 0.0), "{section}");
        }
    }
    columns.iter().map(|column| column["name"].as_str().unwrap()).collect()
}

#[test]
fn the_network_patterns_run_on_both_fabrics() {
    if can_make_namespaces() && has_libfabric() {
        let rows = "fence_round_trip,signal_stream,put_16m_4_links,burst_round_trip,put_16m";
        let (json, tables, _) =
            compare(&["--no-default", "--sections", "delay,links,polling,private", "--rows", rows]);
        let sections = json["sections"].as_array().unwrap();
        assert_eq!(sections.len(), 4);
        for section in sections {
            assert!(measured_columns(section).ends_with(&["Tally, tcp", "Tally, ofi:tcp"]), "{tables}");
        }
        // However fast the machine is, nothing crosses the links sooner than their delay and rate allow.
        let unit_ms =
            |section: usize| sections[section]["rows"][0]["figures"][0]["median"].as_f64().unwrap() / 1e6;
        assert!(unit_ms(0) >= 10.0 && unit_ms(1) >= 160.0, "{tables}");
        assert!(tables.contains("`put_16m_4_links` / `put_16m_1_link`"), "{tables}");
    }
}

#[test]
fn the_comparison_runs_open_mpi_on_distant_nodes() {
    if can_make_namespaces() && has_program("/usr/bin/oshcc") {
        let (json, tables, _) = compare(&["--sections", "delay", "--rows", "get8"]);
        assert!(measured_columns(&json["sections"][0]).last().unwrap().starts_with("Open MPI"), "{tables}");
    }
}

#[test]
fn what_needs_root_or_libfabric_is_left_out_with_the_reason() {
    if can_make_namespaces() {
        // In a user namespace without a map, the process is nobody.
        let mut command = Command::new("unshare");
        command.arg("--user").arg(staged("../tally-compare")).env("TALLY_LIBFABRIC", "/nonexistent");
        let (json, tables, _) = compare_by(
            command,
            &["--no-default", "--sections", "links,private", "--rows", "put_16m_1_link,put_16m"],
        );
        assert!(tables.contains("This section is left out: only root can"), "{tables}");
        assert!(tables.contains("ofi:tcp is left out: "), "{tables}");
        assert_eq!(measured_columns(&json["sections"][1]), ["Tally, tcp"]);
    }
}
