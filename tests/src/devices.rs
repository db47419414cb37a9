//! Stand-ins for the CUDA driver and the Neuron runtime, and kernels compiled for them.
//!
//! The options are listed in `tests/mocks/device/common.h` and `tests/mocks/cuda/stand_in.h`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::stage::cached;
use crate::{Job, Outcome, compile_c, repository, staged};

/// A device's driver, for which there is a stand-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Cuda,
    Neuron,
}

impl Driver {
    fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Neuron => "neuron",
        }
    }

    /// Whether `TEST_DEVICE=real` asks for the machine's own GPU in place of CUDA's stand-in.
    pub fn is_real() -> bool {
        std::env::var_os("TEST_DEVICE").is_some_and(|device| device == "real")
    }

    /// The stand-in, which is built on first use. Its directory holds no other library.
    pub fn stand_in(self) -> PathBuf {
        let soname = if self == Self::Cuda { "libcuda.so.1" } else { "libnrt.so.1" };
        let mocks = repository().join("tests/mocks");
        let (own, shared) = (mocks.join(self.name()), mocks.join("device"));
        let inputs = [&*own, &shared, &repository().join("tests/c/device/driver.h")];
        cached(&format!("stand-ins/{}", self.name()), soname.as_ref(), &inputs, |output| {
            let files = [&own, &shared].into_iter().flat_map(|directory| fs::read_dir(directory).unwrap());
            let mut compiler = Command::new("cc");
            compiler.args(["-shared", "-fPIC", "-O2", "-g", "-fvisibility=hidden", "-ffp-contract=off"]);
            compiler.args(["-Wall", "-Wextra", "-Werror", "-o"]).arg(output);
            compiler.args(
                files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("c".as_ref())),
            );
            compiler.args([
                "-lm",
                "-pthread",
                &format!("-Wl,-soname,{soname},-Bsymbolic,-z,defs,-z,nodelete"),
            ]);
            compiler
        })
    }

    /// `job` on the stand-in, with options such as `("PEER_ACCESS", "0")` or `("FAIL_PE1", "cuMemCreate:2")`.
    pub fn on(self, job: Job, options: &[(&str, &str)]) -> Job {
        if self == Self::Cuda && Self::is_real() {
            return job;
        }
        let prefix = format!("TEST_{}_", self.name().to_uppercase());
        let job = job.library_directory(self.stand_in().parent().unwrap());
        options.iter().fold(job, |job, (name, value)| job.env(format!("{prefix}{name}"), value))
    }
}

/// Whether the drivers are stand-ins, which a test can configure; skips if not.
#[track_caller]
pub fn has_stand_ins() -> bool {
    if Driver::is_real() {
        crate::skip("it needs a stand-in for the driver");
    }
    !Driver::is_real()
}

/// Like [`compile_c`], for a program that calls the CUDA driver through `tests/c/device/driver.h`.
#[track_caller]
pub fn compile_with_cuda(source: impl AsRef<Path>, flags: &[&str]) -> PathBuf {
    let stand_in = Driver::Cuda.stand_in();
    compile_c(source, &[flags, &[stand_in.to_str().unwrap()]].concat())
}

/// A program with kernels, and the PTX that it holds.
pub struct CudaProgram {
    pub executable: PathBuf,
    pub ptx: PathBuf,
}

/// Compiles a `.cu` file (relative to `tests/c`, or absolute) with clang, and with `tests/c/device/cudart` for a toolkit.
#[track_caller]
pub fn compile_cuda(source: impl AsRef<Path>) -> CudaProgram {
    let (sources, headers) = (repository().join("tests/c"), staged("").join("include"));
    let (source, runtime) = (sources.join(source), sources.join("device/cudart"));
    let directory = format!("cuda-programs/{}", source.file_stem().unwrap().display());
    let clang = |side: &[&str], output: &Path| {
        let mut clang = Command::new("clang");
        clang.args([
            "-std=c++11",
            "-O2",
            "-Wall",
            "-Wextra",
            "-Werror",
            "--cuda-gpu-arch=sm_70",
            "-nocudainc",
            "-nocudalib",
        ]);
        // The version chooses the calls by which a kernel is launched.
        clang.args(["--cuda-path=/nonexistent", "-Xclang", "-target-sdk-version=11.0", "-I"]).arg(&headers);
        clang
            .arg("-include")
            .arg(runtime.join("cuda_runtime.h"))
            .args(side)
            .arg("-o")
            .arg(output)
            .arg(&source);
        clang
    };
    let ptx = cached(&directory, "kernels.ptx".as_ref(), &[&sources, &source, &headers], |output| {
        clang(&["--cuda-device-only", "-S", "-Xclang", "-target-feature", "-Xclang", "+ptx63"], output)
    });
    let object = cached(&directory, "host.o".as_ref(), &[&ptx], |output| {
        let embed = ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", ptx.to_str().unwrap()];
        clang(&[&["--cuda-host-only", "-c", "-fPIC", "-fno-exceptions"], &embed[..]].concat(), output)
    });
    let stand_in = Driver::Cuda.stand_in();
    let executable = cached(&directory, "program".as_ref(), &[&object, &staged("lib")], |output| {
        let mut linker = Command::new(staged("bin/oshcc"));
        linker.args(["-Wall", "-Wextra", "-Werror", "-o"]).args([
            output,
            &object,
            &runtime.join("cudart.c"),
            &stand_in,
        ]);
        linker
    });
    CudaProgram { executable, ptx }
}

/// How often a call or a kernel ran, over all PEs of a job that had the option `TOTALS`.
#[track_caller]
pub fn device_calls(outcome: &Outcome, name: &str) -> u64 {
    let lines: Vec<_> =
        outcome.stderr.lines().filter_map(|line| Some(line.split_once(": totals:")?.1)).collect();
    assert!(!lines.is_empty(), "no totals in {}", outcome.stderr);
    let words = lines.iter().flat_map(|line| line.split_whitespace());
    words.filter_map(|word| word.strip_prefix(name)?.strip_prefix('=')?.parse::<u64>().ok()).sum()
}
