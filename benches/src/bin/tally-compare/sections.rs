//! What is compared, and Tally's targets.

use serde::Serialize;

use Target::{AtMost, Faster, Near};

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// At most this many times the baseline.
    Near(f64),
    /// At least this many times as fast as the best of the other libraries.
    Faster(f64),
    AtMost(f64),
    None,
}

/// How the PEs are laid out.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Node(usize),
    /// Two nodes, joined by loopback TCP.
    Tcp(usize),
    /// More PEs than the two processors that they may use.
    Crowd(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// `operations.c` with every library, beside `floor.c`.
    Operations(Layout),
    /// The Rust API beside the C API.
    Rust(Layout),
    /// Two threads of one PE beside two PEs.
    Threads(Layout),
    Footprint,
}

pub struct Section {
    pub name: &'static str,
    pub title: &'static str,
    pub kind: Kind,
    pub rows: &'static [(&'static str, Target)],
}

pub const SECTIONS: &[Section] = &[
    Section {
        name: "node",
        title: "One node, two PEs (ns)",
        kind: Kind::Operations(Layout::Node(2)),
        rows: NODE,
    },
    Section {
        name: "crowd",
        title: "Eight PEs on two cores (ns)",
        kind: Kind::Operations(Layout::Crowd(8)),
        rows: &[("barrier", Faster(3.0))],
    },
    Section {
        name: "tcp",
        title: "Two nodes over loopback TCP (ns)",
        kind: Kind::Operations(Layout::Tcp(2)),
        rows: TCP,
    },
    Section {
        name: "rust",
        title: "The Rust API beside C, one node (ns)",
        kind: Kind::Rust(Layout::Node(2)),
        rows: RUST,
    },
    Section {
        name: "rust-tcp",
        title: "The Rust API beside C, TCP (ns)",
        kind: Kind::Rust(Layout::Tcp(2)),
        rows: RUST,
    },
    Section {
        name: "threads",
        title: "Two threads beside two PEs, one node (ns a call, in the slowest)",
        kind: Kind::Threads(Layout::Node(1)),
        rows: THREADS,
    },
    Section {
        name: "threads-tcp",
        title: "Two threads beside two PEs on each of two nodes (ns a call, in the slowest)",
        kind: Kind::Threads(Layout::Tcp(2)),
        rows: THREADS,
    },
    Section {
        name: "footprint",
        title: "Start-up, memory and idle cost",
        kind: Kind::Footprint,
        rows: FOOTPRINT,
    },
];

const NODE: &[(&str, Target)] = &[
    ("put8_quiet", Near(1.5)),
    ("get8", Faster(15.0)),
    ("put8_stream", Near(4.0)),
    ("get8_nbi_stream", Target::None),
    ("fetch_add", Near(1.5)),
    ("add_stream", Target::None),
    ("round_trip", Near(1.15)),
    ("random_update", Faster(3.0)),
    ("put_64k", Near(1.05)),
    ("put_1m", Near(1.05)),
    ("get_1m", Target::None),
    ("put_32m", Near(1.05)),
    ("iput_1k", Near(1.3)),
    ("global_put8_quiet", Faster(40.0)),
    ("global_fetch_add", Faster(40.0)),
    ("barrier", Near(1.5)),
    ("reduce_8", Faster(2.0)),
    ("reduce_1m", Faster(3.0)),
    ("bcast_1m", Faster(2.5)),
    ("alltoall_4k", Faster(2.5)),
    ("lock_unlock", Faster(1.0)),
    ("malloc_free", Faster(1.5)),
];

const TCP: &[(&str, Target)] = &[
    ("put8_quiet", Faster(1.0)),
    ("get8", Faster(1.0)),
    ("put8_stream", Faster(50.0)),
    ("get8_nbi_stream", Faster(50.0)),
    ("fetch_add", Faster(1.0)),
    ("add_stream", Faster(50.0)),
    ("round_trip", Faster(2.0)),
    ("random_update", Faster(50.0)),
    ("put_64k", Target::None),
    ("put_1m", Faster(1.0)),
    ("get_1m", Faster(2.0)),
    ("put_32m", Target::None),
    ("iput_1k", Faster(100.0)),
    ("global_put8_quiet", Target::None),
    ("global_fetch_add", Target::None),
    ("barrier", Faster(1.0)),
    ("reduce_8", Faster(1.0)),
    ("reduce_1m", Faster(1.0)),
    ("bcast_1m", Target::None),
    ("alltoall_4k", Faster(2.0)),
    ("lock_unlock", Target::None),
    ("malloc_free", Target::None),
];

const AS_FAST_AS_C: Target = Near(1.1);
const RUST: &[(&str, Target)] = &[
    ("put8_quiet", AS_FAST_AS_C),
    ("get8", AS_FAST_AS_C),
    ("put8_stream", AS_FAST_AS_C),
    ("get8_nbi_stream", AS_FAST_AS_C),
    ("fetch_add", AS_FAST_AS_C),
    ("add_stream", AS_FAST_AS_C),
    ("round_trip", AS_FAST_AS_C),
    ("put_1m", AS_FAST_AS_C),
    ("get_1m", AS_FAST_AS_C),
    ("barrier", AS_FAST_AS_C),
    ("reduce_8", AS_FAST_AS_C),
    ("reduce_1m", AS_FAST_AS_C),
];

const THREADS: &[(&str, Target)] = &[("put8_stream", Near(1.2)), ("fetch_add", Near(1.2))];

/// `runner::footprint` says how each is measured.
const FOOTPRINT: &[(&str, Target)] = &[
    ("hello_ms", AtMost(25.0)),
    ("hello_tcp_ms", Target::None),
    ("hello_256_pes_ms", Target::None),
    ("private_mib", AtMost(8.0)),
    ("private_tcp_mib", Target::None),
    ("private_256_pes_mib", AtMost(8.0)),
    ("typical_kib", Target::None),
    ("typical_256_pes_kib", Target::None),
    ("idle_percent", AtMost(1.0)),
    ("idle_tcp_percent", AtMost(1.0)),
];
