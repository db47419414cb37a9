//! The harness for tests that run real jobs: the staged tools, time limits, and no process left behind.

mod devices;
mod job;
mod links;
mod outcome;
mod process;
mod requirements;
mod stage;
pub mod strict;
pub mod verbs;

pub use devices::{CudaProgram, Driver, compile_cuda, compile_with_cuda, device_calls, has_stand_ins};
pub use job::Job;
pub use links::Links;
pub use outcome::Outcome;
pub use process::{Running, run, start};
pub use requirements::{
    has_libfabric, has_mount_namespaces, has_program, installed_prefix, libfabric2, skip,
};
pub use stage::{compile_c, repository, staged, test_program};
