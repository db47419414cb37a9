//! The TCP and libfabric back ends and the choice of fabric, on real providers and on the strict stand-in.

mod adapters;
mod choosing;
mod jobs;
mod machines;
mod one_way;
mod plain_loads;
mod real;
mod strict;
mod tcp;
mod workers;

use tally_tests::{Job, strict as stand_in};

/// The scenarios of the `fabric` program that every fabric with an RDMA lane passes.
const EVERY_SCENARIO: [&str; 4] = ["packets", "buffers", "window", "delivered"];

/// The program that drives a fabric directly, on two nodes.
fn direct() -> Job {
    Job::new(env!("CARGO_BIN_EXE_fabric")).nodes(2).env("TALLY_FABRIC", "ofi")
}
