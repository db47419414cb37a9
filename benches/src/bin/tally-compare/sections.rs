//! The sections of the comparison, and their rows.

/// How the PEs are laid out.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Node(usize),
    /// Two nodes, joined by loopback TCP.
    Tcp(usize),
    /// More PEs than the two processors that they may use.
    Oversubscribed(usize),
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
    pub rows: &'static [&'static str],
}

pub const SECTIONS: &[Section] = &[
    Section {
        name: "node",
        title: "One node, two PEs (ns)",
        kind: Kind::Operations(Layout::Node(2)),
        rows: OPERATIONS,
    },
    Section {
        name: "crowd",
        title: "Eight PEs on two cores (ns)",
        kind: Kind::Operations(Layout::Oversubscribed(8)),
        rows: &["barrier"],
    },
    Section {
        name: "tcp",
        title: "Two nodes over loopback TCP (ns)",
        kind: Kind::Operations(Layout::Tcp(2)),
        rows: OPERATIONS,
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

const OPERATIONS: &[&str] = &[
    "put8_quiet",
    "put8_counted",
    "get8",
    "get8_quiet",
    "get8_counted",
    "put8_stream",
    "put8_stream_bound",
    "get8_nbi_stream",
    "fetch_add",
    "add_quiet",
    "add_counted",
    "add_stream",
    "ctx_put8_quiet",
    "ctx_put8_counted",
    "ctx_get8_quiet",
    "ctx_get8_counted",
    "ctx_add_quiet",
    "ctx_add_counted",
    "round_trip",
    "trigger_round_trip",
    "random_update",
    "put_64k",
    "put_1m",
    "get_1m",
    "put_32m",
    "iput_1k",
    "global_put8_quiet",
    "global_fetch_add",
    "barrier",
    "reduce_8",
    "reduce_1m",
    "bcast_1m",
    "alltoall_4k",
    "lock_unlock",
    "malloc_free",
];

const RUST: &[&str] = &[
    "put8_quiet",
    "put8_counted",
    "get8",
    "get8_quiet",
    "get8_counted",
    "put8_stream",
    "put8_stream_bound",
    "get8_nbi_stream",
    "fetch_add",
    "add_quiet",
    "add_counted",
    "add_stream",
    "ctx_put8_quiet",
    "ctx_put8_counted",
    "ctx_get8_quiet",
    "ctx_get8_counted",
    "ctx_add_quiet",
    "ctx_add_counted",
    "round_trip",
    "trigger_round_trip",
    "put_1m",
    "get_1m",
    "barrier",
    "reduce_8",
    "reduce_1m",
];

const THREADS: &[&str] = &["put8_stream", "fetch_add"];

/// `runner::footprint` says how each is measured.
const FOOTPRINT: &[&str] = &[
    "hello_ms",
    "hello_tcp_ms",
    "hello_256_pes_ms",
    "private_mib",
    "private_tcp_mib",
    "private_256_pes_mib",
    "typical_kib",
    "typical_256_pes_kib",
    "idle_percent",
    "idle_tcp_percent",
];
