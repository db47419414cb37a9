//! Every C program of the tests that can run on a real GPU. A bundle has no compiler, so it holds only those that are listed here.

use std::path::PathBuf;

use tally_tests::{compile_c, compile_with_cuda, repository};

pub fn host_calls() -> PathBuf {
    compile_c("device/host_calls.c", &["-O2"])
}

pub fn streams() -> PathBuf {
    compile_with_cuda("device/streams.c", &["-O2", "-pthread"])
}

pub fn model() -> PathBuf {
    compile_c("model/model.c", &["-O2", "-pthread", "-DON_DEVICE"])
}

pub fn model_with_streams() -> PathBuf {
    compile_c("model/model.c", &["-O2", "-pthread", "-DON_DEVICE", "-DON_STREAMS"])
}

pub fn model_in_buffers() -> PathBuf {
    compile_with_cuda("model/model.c", &["-O2", "-pthread", "-DON_DEVICE", "-DREGISTERED"])
}

pub fn buffers() -> PathBuf {
    compile_with_cuda("embedding/buffers.c", &["-O1", "-DON_DEVICE"])
}

pub fn speed() -> PathBuf {
    compile_with_cuda(repository().join("benches/c/device.c"), &["-O2"])
}

pub fn halo_exchange() -> PathBuf {
    let headers = format!("-I{}", repository().join("tests/c/device/include").display());
    compile_with_cuda(repository().join("examples/cuda/halo_exchange.c"), &[&headers])
}

#[test]
#[ignore = "`make device-bundle` runs it inside the bundle"]
fn build_all() {
    for program in
        [host_calls, streams, model, model_with_streams, model_in_buffers, buffers, speed, halo_exchange]
    {
        assert!(program().exists());
    }
}
