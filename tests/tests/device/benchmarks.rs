//! The OSU ports on device memory, the comparison with the driver, and the example. Speed is never checked.

use tally_tests::{Driver, Job, has_stand_ins, staged};

use super::{on_every_path, on_neuron, programs};

fn osu(arguments: &str) -> Job {
    Job::new(staged("bin/tally-osu")).args(arguments.split(' '))
}

#[track_caller]
fn assert_valid(job: Job, ports: usize, header: &str) {
    let outcome = job.args("--validate -m 200:400 -i 2 -x 1 -W 2".split(' ')).run();
    let table = &outcome.assert_success().stdout;
    assert_eq!(table.matches("# OSU ").count(), ports, "{outcome}");
    assert!(table.contains(header) && table.matches("Pass").count() >= ports, "{outcome}");
}

#[test]
fn every_osu_port_validates_with_each_placement() {
    let header = "# OSU MPI_Put-CUDA Latency Test";
    assert_valid(Driver::Cuda.on(osu("all -d cuda D D"), &[]), 23, header);
    let header = "# Rank 0 Memory on DEVICE (D) and Rank 1 Memory on HOST (H)\n# Size";
    assert_valid(Driver::Cuda.on(osu("all D H").nodes(2), &[]), 23, header);
    if has_stand_ins() {
        assert_valid(on_neuron(osu("all heap -d neuron H D")), 23, "# OSU OpenSHMEM-NEURON Put Test");
    }
}

#[test]
fn the_osu_ports_use_the_device_only_where_they_are_told_to() {
    if has_stand_ins() {
        let copies = |arguments: &str| {
            let job = osu(arguments).args("-d cuda -m 64k:64k -i 50 -x 0".split(' '));
            let outcome = Driver::Cuda.on(job, &[("TOTALS", "1")]).run();
            tally_tests::device_calls(outcome.assert_success(), "cuMemcpyAsync")
        };
        assert_eq!(copies("oshm_put"), 0);
        for arguments in ["oshm_put D H", "oshm_put H D", "oshm_broadcast"] {
            assert!(copies(arguments) >= 50, "{arguments}");
        }
    }
}

#[test]
fn the_osu_ports_explain_a_missing_device_and_bad_placements_once() {
    if has_stand_ins() {
        for (arguments, message) in [
            ("put_bw -d cuda D D", "on PE 0, there is no usable accelerator (CUDA: cuInit failed"),
            ("put_bw D", "give two placements"),
            ("put_bw D M", "invalid value 'M'"),
            ("put_bw -d rocm", "invalid value 'rocm'"),
        ] {
            let outcome = Driver::Cuda.on(osu(arguments), &[("DEVICES", "0")]).run();
            assert_eq!(outcome.assert_failure_with(message).stderr.matches(message).count(), 1, "{outcome}");
        }
    }
}

#[test]
fn the_comparison_with_the_driver_prints_its_ratios() {
    let job = Job::new(programs::speed()).arg("1");
    for (nodes, ratios) in [(1, 2), (2, 1)] {
        let outcome = Driver::Cuda.on(job.clone().nodes(nodes), &[]).run();
        assert_eq!(outcome.assert_success().stdout.matches("  ratio").count(), ratios, "{outcome}");
    }
    if has_stand_ins() {
        Driver::Cuda.on(job, &[("DEVICES", "0")]).run().assert_failure_with("there is no usable GPU");
    }
}

#[test]
fn the_halo_exchange_checks_out() {
    let job = Job::new(programs::halo_exchange());
    let alone = ("alone", Driver::Cuda.on(job.clone().pes(1), &[]));
    for (path, job) in on_every_path(&job, 3).into_iter().take(2).chain([alone]) {
        assert!(job.run().assert_success().stdout.contains("arrived intact"), "{path}");
    }
}
