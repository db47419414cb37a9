//! One program under every real launcher, and jobs that fail in every way.

mod checks;
mod closed_streams;
mod cluster;
mod failures;
mod hydra;
mod limits;
mod machine;
mod open_mpi;
mod slurm;
