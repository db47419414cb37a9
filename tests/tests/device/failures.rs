//! Missing drivers, full devices, failing calls and misuse.

use tally_tests::{Driver, Job, has_stand_ins};

use super::{host_calls, on_neuron};

/// Every PE gets the same NULLs, PE 0 alone says why for each, and the job goes on.
#[track_caller]
fn assert_refused(job: Job, successes: &str, cause: &str) {
    let outcome = job.run();
    assert_eq!(outcome.assert_success().stdout, format!("{successes}\n").repeat(2), "{outcome}");
    let warnings: Vec<_> =
        outcome.stderr.lines().filter(|line| line.contains("returns NULL on every PE")).collect();
    assert_eq!(warnings.len(), successes.matches('0').count(), "{outcome}");
    assert!(warnings.iter().all(|line| line.contains(cause)), "{outcome}");
}

fn allocate(options: &[(&str, &str)]) -> Job {
    Driver::Cuda.on(host_calls(&["allocate"]), options).env("TALLY_ACCELERATOR", "cuda")
}

#[test]
fn without_a_driver_or_a_device_every_pe_gets_null() {
    if has_stand_ins() {
        // No machine has both drivers.
        let missing = if std::path::Path::new("/dev/neuron0").exists() { "cuda" } else { "neuron" };
        let job = |scenario| host_calls(&[scenario]).env("TALLY_ACCELERATOR", missing);
        assert_refused(job("allocate"), "000", "cannot open shared object file");
        assert_eq!(
            job("provides_nothing").run().assert_success().stderr.matches("no device support").count(),
            1
        );
        assert_refused(
            allocate(&[("DEVICES", "0")]),
            "000",
            "cuInit failed on this node with CUDA_ERROR_NO_DEVICE",
        );
        assert_refused(allocate(&[("VERSION", "11080")]), "000", "install a driver for CUDA 12 or later");
        assert_refused(allocate(&[("ATTRIBUTE_102", "0")]), "000", "cannot manage virtual memory");
    }
}

#[test]
fn without_room_every_pe_gets_null_and_later_requests_succeed() {
    let capped = allocate(&[]).env("SHMEM_DEVICE_SYMMETRIC_SIZE", "1m");
    assert_refused(capped, "101", "SHMEM_DEVICE_SYMMETRIC_SIZE caps it");
    if has_stand_ins() {
        let fixed = on_neuron(host_calls(&["allocate"])).env("SHMEM_DEVICE_SYMMETRIC_SIZE", "1m");
        assert_refused(fixed, "101", "raise SHMEM_DEVICE_SYMMETRIC_SIZE");
        for nodes in [1, 2] {
            assert_refused(
                allocate(&[("FAIL_PE1", "cuMemCreate:2")]).nodes(nodes),
                "101",
                "on PE 1, cuMemCreate failed on GPU",
            );
        }
    }
}

#[test]
fn a_failure_of_any_call_while_opening_or_growing_is_shared_by_all_pes() {
    if has_stand_ins() {
        for call in [
            "cuModuleLoadData:1",
            "cuMemHostAlloc:2",
            "cuMemHostAlloc:5",
            "cuMemAddressReserve:1",
            "cuMemCreate:1",
            "cuMemSetAccess:1",
        ] {
            let cause = format!("{} failed on GPU", call.split_once(':').unwrap().0);
            assert_refused(allocate(&[("FAIL_PE1", call)]), "011", &cause);
        }
        assert_refused(allocate(&[("FAIL_PE1", "cuMemImportFromShareableHandle:2")]), "101", "cuMemImport");
        // The first import decides the path, so its failure only makes the job slower.
        assert_refused(allocate(&[("FAIL_PE1", "cuMemImportFromShareableHandle:1")]), "111", "");
    }
}

#[test]
fn a_drivers_error_in_an_operation_names_the_call_and_the_device() {
    if has_stand_ins() {
        for nodes in [1, 2] {
            let job =
                Driver::Cuda.on(host_calls(&["crowd"]).nodes(nodes), &[("FAIL_PE1", "cuMemcpyAsync:3")]);
            job.run().assert_failure_with("PE 1: device memory: cuMemcpyAsync failed on GPU ");
        }
        let job = on_neuron(host_calls(&["crowd"])).env("TEST_NEURON_FAIL_PE1", "nrt_tensor_write:2");
        job.run().assert_failure_with("nrt_tensor_write failed on the PE's first NeuronCore");
    }
}

#[test]
fn a_pe_that_vanishes_under_a_staged_transfer_is_named() {
    Driver::Cuda.on(host_calls(&["target_leaves"]).nodes(2), &[]).run().assert_failure_with("PE 1 ");
}

#[test]
fn what_neuron_cannot_do_is_an_error_that_says_so() {
    if has_stand_ins() {
        on_neuron(host_calls(&["stream_call"])).run().assert_failure_with("a Neuron device has no streams");
    }
}

#[test]
fn misuse_ends_the_job_with_the_remedy() {
    let job = |scenario| Driver::Cuda.on(host_calls(&[scenario]), &[]);
    job("unequal_heaps").run().assert_failure_with("asks for 64 bytes on its device");
    job("wrong_free").run().assert_failure_with("it is in the device heap, which only shmemg_free takes");
    job("wrong_device_free").run().assert_failure_with("it is in the host's heap, so use shmem_free");
    job("lock").run().assert_failure_with("is in device memory, which this call cannot take");
    job("wait_for_ever").env("TALLY_HANG_TIMEOUT", "1").run().assert_failure_with("for == 5, sees 0");
    let checked = |scenario| job(scenario).env("TALLY_CHECK", "1").run();
    checked("overrun").assert_failure_with("dest runs 1 bytes past the end of its block of 100 bytes");
    checked("use_after_free").assert_failure_with("is in no live block of the device heap");
    checked("changed_source").assert_failure_with("was changed before the put was complete");
}
