//! The stand-ins catch what they promise to. Other tests rely on that.

use tally_tests::{Driver, Job, compile_with_cuda, device_calls, has_stand_ins};

fn job(scenario: &str, options: &[(&str, &str)]) -> Job {
    let job = Job::new(compile_with_cuda("device/stand_ins.c", &[])).arg(scenario).pes(1);
    Driver::Neuron.on(Driver::Cuda.on(job, options), &[])
}

#[test]
fn streams_run_late_and_freeing_waits_for_them() {
    if !has_stand_ins() {
        return;
    }
    let outcome = job("late_streams", &[("DELAY", "2000000000"), ("TOTALS", "1")]).run();
    assert_eq!(device_calls(outcome.assert_success(), "cuMemFree"), 1);
}

#[test]
fn an_adapters_writes_are_hidden_until_a_flush_unless_they_are_ordered() {
    if !has_stand_ins() {
        return;
    }
    job("hidden_writes", &[]).run().assert_success();
    job("hidden_writes", &[("ATTRIBUTE_118", "100")]).run().assert_failure_with("seen == 0");
}

#[test]
fn neuron_tensors_are_reached_by_calls_and_by_adapters() {
    if !has_stand_ins() {
        return;
    }
    job("neuron", &[]).run().assert_success();
}

#[test]
fn misuse_and_failures_on_demand_are_reported() {
    if !has_stand_ins() {
        return;
    }
    job("touch", &[]).run().assert_failure_with("Segmentation fault");
    job("use_after_free", &[]).run().assert_failure_with("has been freed");
    job("no_access", &[]).run().assert_failure_with("is not accessible to this device");
    job("touch", &[("FAIL_PE0", "cuMemAlloc:1:999")]).run().assert_failure_with("CUDA_ERROR_UNKNOWN");
    job("touch", &[("DEVICES", "0")]).run().assert_failure_with("CUDA_ERROR_NO_DEVICE");
}
