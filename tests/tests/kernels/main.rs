//! GPU kernels, and the stand-ins on which they run.

mod runtime;
mod stand_ins;
mod toolkit;
