//! Binding PEs to processors.

use super::*;

const SHOW: &str = "echo $PMI_RANK $(sed -n 's/Cpus_allowed_list:\\s*//p' /proc/self/status)";

#[test]
fn pes_run_where_the_report_says_within_the_inherited_set() {
    let outcome = script(SHOW).options(["--report-bindings", "--bind-to", "hwthread"]).run();
    assert_eq!(outcome.assert_success().stdout.lines().count(), 2);
    for (pe, cpu) in outcome.stdout.lines().filter_map(|line| line.split_once(' ')) {
        assert!(outcome.stderr.contains(&format!("PE {pe} is bound to CPU {cpu} (")), "{outcome}");
    }
    let cpu: &str = &outcome.sorted_lines()[1][2..];
    if has_program("taskset") {
        let mut confined = Command::new("taskset");
        confined.args(["-c", cpu]).arg(staged("bin/oshrun")).args(["-H", "localhost:2", "--bind-to", "core"]);
        let outcome = run(confined.args(["sh", "-c", SHOW]), LIMIT);
        assert_eq!(outcome.sorted_lines(), [format!("0 {cpu}"), format!("1 {cpu}")]);
    }
}

#[test]
fn hwloc_places_pes_on_a_synthetic_machine_of_two_sockets() {
    if !run(&mut oshrun("--version"), LIMIT).stdout.contains("hwloc") {
        return skip("oshrun was built without hwloc");
    }
    let report = |options: &str| {
        let mut command = oshrun(&format!("--dry-run --report-bindings {options} true"));
        command.env("HWLOC_SYNTHETIC", "package:2 numa:1 core:4 pu:2");
        run(&mut command, LIMIT).assert_success().stderr.clone()
    };
    for (options, line) in [
        ("-n 8", "PE 4 is bound to CPU 8-9 (socket 1), memory on NUMA node 1\n"),
        (
            "-n 9",
            "PE 7 is bound to CPU 14 (socket 1), memory on NUMA node 1\noshrun: PE 8 is bound to CPU 1 (",
        ),
        ("-n 17", "PE 16 is not bound\n"),
        (
            "-n 3 --map-by socket --bind-to core",
            "PE 2 is bound to CPU 2-3 (socket 0), memory on NUMA node 0\n",
        ),
        ("-n 2 --map-by ppr:1:numa", "PE 1 is bound to CPU 8-15 (socket 1), memory on NUMA node 1\n"),
    ] {
        assert!(report(options).contains(line), "{options}: {}", report(options));
    }
}
