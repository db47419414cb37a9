//! The OpenSHMEM C API of Tally. `api.table` lists the exports; each is one call into a module here.
//!
//! Every `unsafe fn` takes its arguments as the standard requires them of the C routine, and passes that
//! promise on to the core. A panic never reaches C: initialisation installs a hook that ends the job.

// The standard chooses the parameters.
#![allow(clippy::too_many_arguments)]

mod active_sets;
mod alltoallv;
mod arguments;
mod atomics;
mod collectives;
mod contexts;
mod counters;
mod device;
mod embedding;
mod handles;
mod heap;
mod kernels;
mod locks;
mod mailboxes;
mod mapping;
mod operators;
mod rma;
mod setup;
mod teams;
mod triggered;
mod user_counter;
mod waits;

mod constants {
    use std::ffi::c_char;

    use tally::raw::collective::Complex;
    use tally::{bf16, f16};

    use crate::operators::LongDouble;

    include!(concat!(env!("OUT_DIR"), "/constants.rs"));
}

// The exports are "C-unwind", because "C" would give each a landing pad, and with it a stack frame.
#[allow(unsafe_op_in_unsafe_fn)]
mod exports {
    use std::ffi::c_char;

    use tally::raw::collective::{Complex, Scan};
    use tally::raw::context::{Atomic, SignalOp};
    use tally::{bf16, f16};

    use crate::contexts::SessionConfig;
    use crate::handles::{ContextHandle, CounterHandle, TeamHandle};
    use crate::mailboxes::MailboxHandle;
    use crate::operators::{And, LongDouble, Max, Min, Or, Product, Sum, Xor};
    use crate::teams::TeamConfig;
    use crate::*;

    include!(concat!(env!("OUT_DIR"), "/exports.rs"));
}
