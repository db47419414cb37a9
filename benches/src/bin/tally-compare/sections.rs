//! The sections of the comparison, and their rows.

/// How the PEs are laid out.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Node(usize),
    /// Two nodes, joined by loopback TCP.
    Tcp(usize),
    /// More PEs than the two processors that they may use.
    Oversubscribed(usize),
    /// Two PEs on two network namespaces, which `far-apart/run.sh` makes.
    FarApart(Links),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Links {
    pub count: usize,
    /// The time one way.
    pub delay_us: u32,
    /// Each link's rate, as `tc` writes it.
    pub rate: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// `operations.c` with every library, beside `floor.c`.
    Operations(Layout),
    /// The Rust API beside the C API.
    Rust(Layout),
    /// Two threads of one PE beside two PEs.
    Threads(Layout),
    /// `patterns.c` with every library, and with Tally on two fabrics.
    Patterns(Layout),
    /// Likewise, on as many of these links as [`LINK_COUNTS`] gives for each row.
    Striping(Links),
    /// Tally on two fabrics beside `floor.c`, while the PEs poll memory. Open MPI would never deliver the data.
    Polling,
    Footprint,
    /// Each row is a program of `benches/apps`, in plain OpenSHMEM with every library, and with Tally's extensions.
    Applications(Layout),
    /// Tally's all-to-all-v beside MPI's.
    Alltoallv(Layout),
}

pub struct Section {
    pub name: &'static str,
    pub title: &'static str,
    pub kind: Kind,
    rows: &'static [&'static str],
}

impl Section {
    pub fn rows(&self) -> impl Iterator<Item = &'static str> {
        let is_rust = matches!(self.kind, Kind::Rust(_));
        self.rows.iter().copied().filter(move |row| !(is_rust && ONLY_IN_C.contains(row)))
    }

    /// Whether it belongs to `make compare-apps`.
    pub fn is_of_apps(&self) -> bool {
        matches!(self.kind, Kind::Applications(_) | Kind::Alltoallv(_))
    }

    /// The row that the others are also shown as multiples of.
    pub fn unit(&self) -> Option<&'static str> {
        matches!(self.kind, Kind::Patterns(_) | Kind::Striping(_) | Kind::Polling).then_some(self.rows[0])
    }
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
        name: "delay",
        title: "Two nodes, 5 ms apart each way (ns)",
        kind: Kind::Patterns(Layout::FarApart(Links { count: 1, delay_us: 5000, rate: None })),
        rows: &["get8", "fence_round_trip", "signal_stream"],
    },
    Section {
        name: "links",
        title: "Two nodes, joined by links of 800 Mbit/s (ns)",
        kind: Kind::Striping(Links { count: 1, delay_us: 0, rate: Some("800mbit") }),
        rows: &[LINK_COUNTS[0].0, LINK_COUNTS[1].0, LINK_COUNTS[2].0],
    },
    Section {
        name: "polling",
        title: "PEs that poll memory, over loopback TCP (ns)",
        kind: Kind::Polling,
        rows: &["load_round_trip", "burst_round_trip"],
    },
    Section {
        name: "private",
        title: "A put from symmetric and from private memory, over loopback TCP (ns)",
        kind: Kind::Patterns(Layout::Tcp(2)),
        rows: &["put_16m_symmetric", "put_16m"],
    },
    Section {
        name: "rust",
        title: "The Rust API beside C, one node (ns)",
        kind: Kind::Rust(Layout::Node(2)),
        rows: OPERATIONS,
    },
    Section {
        name: "rust-tcp",
        title: "The Rust API beside C, TCP (ns)",
        kind: Kind::Rust(Layout::Tcp(2)),
        rows: OPERATIONS,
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
    Section {
        name: "apps",
        title: "Applications on one node, two PEs (million items a second)",
        kind: Kind::Applications(Layout::Node(2)),
        rows: APPLICATIONS,
    },
    Section {
        name: "apps-tcp",
        title: "Applications on two nodes over loopback TCP (million items a second)",
        kind: Kind::Applications(Layout::Tcp(2)),
        rows: APPLICATIONS,
    },
    Section {
        name: "alltoallv",
        title: "All-to-all-v beside MPI, one node, two PEs (ns)",
        kind: Kind::Alltoallv(Layout::Node(2)),
        rows: ALLTOALLV,
    },
    Section {
        name: "alltoallv-tcp",
        title: "All-to-all-v beside MPI, two nodes over loopback TCP (ns)",
        kind: Kind::Alltoallv(Layout::Tcp(2)),
        rows: ALLTOALLV,
    },
];

const APPLICATIONS: &[&str] = &["histogram", "index_gather", "bfs", "kmer_count", "bucket_sort", "stencil"];

const ALLTOALLV: &[&str] = &[
    "alltoallv_64",
    "alltoallv_256",
    "alltoallv_1k",
    "alltoallv_4k",
    "alltoallv_16k",
    "alltoallv_32k",
    "alltoallv_64k",
    "alltoallv_256k",
    "alltoallv_1m",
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

/// The rows of [`OPERATIONS`] that `rust_rows.rs` does not have.
const ONLY_IN_C: &[&str] = &[
    "random_update",
    "put_64k",
    "put_32m",
    "iput_1k",
    "global_put8_quiet",
    "global_fetch_add",
    "bcast_1m",
    "alltoall_4k",
    "lock_unlock",
    "malloc_free",
];

/// Each row is `put_16m` on this many links.
pub const LINK_COUNTS: [(&str, usize); 3] =
    [("put_16m_1_link", 1), ("put_16m_2_links", 2), ("put_16m_4_links", 4)];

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
