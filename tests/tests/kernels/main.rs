//! GPU kernels, and the stand-ins on which they run.

mod calls;
mod runtime;
mod stand_ins;
mod toolkit;
