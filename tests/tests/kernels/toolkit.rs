//! What Tally declares and generates for CUDA, against NVIDIA's own `cuda.h` and `ptxas`.

use std::ffi::OsStr;
use std::fs;
use std::mem::offset_of;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use regex_lite::Regex;
use tally_cuda_sys::*;
use tally_tests::{has_program, installed_prefix, repository, run, skip};

const LIMIT: Duration = Duration::from_secs(300);
const RUNTIME_PTX: &str = "runtime/src/memory/device/cuda/kernels.ptx";

/// A file of NVIDIA's wheels; skips without them.
fn from_wheels(path: &str) -> Option<PathBuf> {
    Some(installed_prefix("TEST_CUDA_PREFIX")?.join("nvidia").join(path))
}

/// Compiles `sources`, and a list of conditions that must hold, with `cuda.h` included first.
fn check_against_header(sources: impl IntoIterator<Item: AsRef<OsStr>>, conditions: &[String]) {
    let Some(header) = from_wheels("cuda_runtime/include/cuda.h") else { return };
    let assertions =
        conditions.iter().map(|condition| format!("_Static_assert({condition}, {condition:?});\n"));
    let prelude = "#include <stddef.h>\n#define TEXT(name) #name\n#define EXPANDED(name) TEXT(name)\n";
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    fs::write(&file, prelude.to_owned() + &assertions.collect::<String>()).unwrap();
    let mut compiler = Command::new("gcc");
    compiler.args(["-fsyntax-only", "-Werror", "-D_GNU_SOURCE=", "-include"]).arg(header);
    run(compiler.arg(file.path()).args(sources), LIMIT).assert_success();
}

/// `cuda.h` has two 64-bit types, of which `wide` is one.
fn c_type(rust: &str, wide: &str) -> String {
    match rust.split_once(' ') {
        Some(("*mut", pointee)) => format!("{} *", c_type(pointee, wide)),
        Some(("*const", pointee)) => format!("{} const *", c_type(pointee, wide)),
        _ => match rust {
            "c_uint" => "unsigned",
            "u8" => "unsigned char",
            "u64" => wide,
            "usize" => "size_t",
            _ => rust.strip_prefix("c_").unwrap_or(rust),
        }
        .to_owned(),
    }
}

#[test]
fn the_bindings_agree_with_the_real_header() {
    macro_rules! layouts {
        ($($type:ident $({ $($($field:ident).+),* })?),*) => {
            [$(
                format!("sizeof({}) == {}", stringify!($type), size_of::<$type>()),
                format!("_Alignof({}) == {}", stringify!($type), align_of::<$type>()),
                $($(format!(
                    "offsetof({}, {}) == {}",
                    stringify!($type), stringify!($($field).+).replace("r#", ""), offset_of!($type, $($field).+)
                ),)*)?
            )*]
        };
    }
    let layouts = layouts! {
        CUresult, CUdevice, CUdeviceptr, CUmemGenericAllocationHandle, CUcontext, CUstream, CUmodule, CUfunction, CUuuid,
        CUipcMemHandle,
        CUmemLocation { r#type, id },
        CUmemAccessDesc { location, flags },
        CUmemAllocationProp {
            r#type, requestedHandleTypes, location, win32HandleMetaData,
            allocFlags.compressionType, allocFlags.gpuDirectRDMACapable, allocFlags.usage, allocFlags.reserved
        }
    };
    let constants = CONSTANTS.iter().map(|(name, value)| format!("{name} == {value}"));
    let calls = CALLS.iter().map(|(name, parameters)| {
        let has_type = |wide| {
            let list = parameters.iter().map(|rust| c_type(rust, wide)).collect::<Vec<_>>().join(", ");
            let list = if list.is_empty() { "void" } else { &list };
            format!("__builtin_types_compatible_p(__typeof__({name}), CUresult({list}))")
        };
        ["unsigned long long", "cuuint64_t"].map(has_type).join(" || ")
    });
    // Only the header of the version that is asked of the driver names the right form of each call.
    let version = format!("CUDA_VERSION == {VERSION}");
    check_against_header(
        [""; 0],
        &constants.chain(calls).chain(layouts).chain([version]).collect::<Vec<_>>(),
    );
}

#[test]
fn the_stand_in_and_the_tests_declarations_agree_with_the_real_header() {
    let text = ["tests/c/device/driver.h", "tests/mocks/cuda/api.h"]
        .map(|header| fs::read_to_string(repository().join(header)).unwrap())
        .concat();
    let each = |pattern: &str, condition: &str| {
        let pattern = Regex::new(pattern).unwrap();
        let found =
            pattern.find_iter(&text).map(|line| pattern.replace(line.as_str(), condition).into_owned());
        let conditions: Vec<_> = found.collect();
        assert!(conditions.len() > 5, "{pattern}");
        conditions
    };
    let constants = each(r"(CU\w+) = (\d+)", "$1 == $2");
    let renamings = each(r"#define (cu\w+) (\w+)", r#"!__builtin_strcmp(EXPANDED($1), "$2")"#);
    // The compiler refuses a declaration or a definition whose type differs from that in `cuda.h`.
    let files = fs::read_dir(repository().join("tests/mocks/cuda")).unwrap().map(|file| file.unwrap().path());
    let defines_calls = |path: &PathBuf| fs::read_to_string(path).unwrap().contains("CUresult cu");
    check_against_header(files.filter(defines_calls), &[constants, renamings].concat());
}

/// Assembles PTX for the oldest GPU that Tally supports; skips without `ptxas`.
pub fn assemble(ptx: &Path) {
    if let Some(ptxas) = from_wheels("cuda_nvcc/bin/ptxas") {
        let object = tempfile::NamedTempFile::new().unwrap();
        let mut command = Command::new(ptxas);
        command.args(["-arch=sm_70", "-O0", "--warning-as-error", "-o"]).arg(object.path()).arg(ptx);
        run(&mut command, LIMIT).assert_success();
    }
}

#[test]
fn the_runtimes_kernels_assemble() {
    assemble(&repository().join(RUNTIME_PTX));
}

#[test]
fn the_committed_ptx_is_up_to_date() {
    if !has_program("clang") {
        return;
    }
    if !run(Command::new("clang").arg("-dumpversion"), LIMIT).stdout.starts_with("14.") {
        return skip("clang 14 made the PTX, and this is another");
    }
    let fresh = tempfile::NamedTempFile::new().unwrap();
    let mut make = Command::new("make");
    make.arg("generate-kernels").env("KERNELS_PTX", fresh.path()).current_dir(repository());
    run(&mut make, LIMIT).assert_success();
    let is_same = fs::read(fresh).unwrap() == fs::read(repository().join(RUNTIME_PTX)).unwrap();
    assert!(is_same, "run `make generate-kernels`");
}
