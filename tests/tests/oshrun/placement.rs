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
    let cpu = &outcome.sorted_lines()[1][2..];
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

/// The processors of each PE on two sockets, each with two L3 caches of two cores; `None` without hwloc.
fn on_synthetic_machine(words: &str, openmp_threads: &str) -> Option<(String, Outcome)> {
    if !run(&mut oshrun("--version"), LIMIT).stdout.contains("hwloc") {
        skip("oshrun was built without hwloc");
        return None;
    }
    let mut command = oshrun(&format!("--dry-run --report-bindings {words} true"));
    command
        .env("HWLOC_SYNTHETIC", "package:2 numa:1 l3:2 core:2 pu:2")
        .env("OMP_NUM_THREADS", openmp_threads);
    let outcome = run(&mut command, LIMIT);
    let reports = outcome.assert_success().stderr.lines().filter(|line| line.starts_with("oshrun: PE"));
    let cpus = Vec::from_iter(reports.map(|line| line.split(' ').nth(7).unwrap_or("-"))).join(" ");
    Some((cpus, outcome))
}

#[test]
fn other_launchers_options_place_the_pes() {
    for (options, expected) in [
        ("-n 3 --map-by l3cache", "0-3 4-7 8-11"),
        ("-n 4 --map-by socket --bind-to core --rank-by core", "0-1 2-3 8-9 10-11"),
        ("--npersocket 2", "0-7 0-7 8-15 8-15"),
        ("--npersocket 1 --cpus-per-proc 2", "0-3 8-11"),
        ("-n 2 -bind-to core:2", "0-3 4-7"),
        ("-n 2 --use-hwthread-cpus --map-by slot:PE=2", "0-1 2-3"),
        ("-n 2 --cpu-set 5,2", "4-5 10-11"),
        ("-n 2 --cpu-list 5,2 --bind-to cpu-list:ordered", "10-11 4-5"),
        ("-n 2 --cpu-set 1-2 --bind-to none", "2-5 2-5"),
        ("-n 2 --cpu-set 2,5 --use-hwthread-cpus", "2 5"),
    ] {
        let Some((cpus, _)) = on_synthetic_machine(options, "") else { return };
        assert_eq!(cpus, expected, "{options}");
    }
}

#[test]
fn omp_num_threads_sizes_the_default_binding() {
    for (options, threads, expected) in [
        ("-n 2", "3", "0-5 6-11"),
        ("-n 2", "2, 2", "0-7 8-15"),
        ("-n 2 -x OMP_NUM_THREADS=2", "4", "0-3 4-7"),
        ("-x OMP_NUM_THREADS=1 true : -n 2", "2", "0-1 2-5 6-9"),
        ("-n 2", "9", "- -"),
        ("-n 2", "many", "0-1 2-3"),
    ] {
        let Some((cpus, outcome)) = on_synthetic_machine(options, threads) else { return };
        assert_eq!((cpus.as_str(), outcome.stderr.contains("warning")), (expected, false), "{outcome}");
    }
    let Some((_, outcome)) = on_synthetic_machine("-n 2 --bind-to core", "4") else { return };
    assert!(outcome.stderr.contains("gives PE 0 4 threads, but it is bound to CPU 0-1"), "{outcome}");
}

#[test]
fn the_threads_of_a_pe_have_a_processor_each() {
    let count = "unset OMP_NUM_THREADS; nproc";
    let all = run(Command::new("sh").args(["-c", count]), LIMIT).stdout;
    let outcome = script(count).env("OMP_NUM_THREADS", all.trim()).run();
    assert_eq!(outcome.assert_success().stdout, all.repeat(2));
    for mpirun in open_mpi_launchers() {
        let mut command = under_open_mpi(&mpirun, "-n 2 -x OMP_NUM_THREADS=2 sh -c");
        assert_eq!(run(command.arg(count), LIMIT).assert_success().stdout, all.repeat(2));
    }
    let mut slurm = oshrun("--dry-run app");
    slurm.envs([("SLURM_JOB_ID", "7"), ("TALLY_LAUNCHER", "srun"), ("OMP_NUM_THREADS", "4")]);
    assert!(run(&mut slurm, LIMIT).stdout.ends_with(" --cpu-bind=none app\n"));
    assert!(run(slurm.env("SLURM_CPUS_PER_TASK", "8"), LIMIT).stdout.ends_with(" --cpus-per-task=8 app\n"));
}
