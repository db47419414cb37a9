//! The byte-level core, for the C binding, the tools and the tests. Not a stable interface.

pub mod bootstrap {
    pub use crate::bootstrap::{Exchange, LauncherChoice, abort};
}

pub mod buffers {
    pub use crate::buffers::{register, unregister};
}

pub mod collective {
    pub use crate::collective::{
        Arithmetic, Bitwise, Complex, Ordered, Reduction, RootDest, Scan, agree, alltoall, alltoall_nb,
        alltoalls, barrier, broadcast, broadcast_nb, collect, collect_within, fcollect, reduce, reduce_nb,
        reduce_private, scan, sync, sync_nb,
    };
    pub use crate::collective::{Blocks, alltoallv, alltoallv_nb};
}

pub mod context {
    pub use crate::context::{
        Atomic, Context, DEFAULT, Events, Members, Number, Options, Signal, SignalOp, Strided, Word,
        count_reached, default_context, generation, is_accessible, pointer_to, quiet_all,
    };
}

pub mod counter {
    pub use crate::api::future::Reached;
    pub use crate::context::Hold;
    pub use crate::peer::counter::{Counter, Counts, PeerCounter};
}

pub mod device {
    pub use crate::device::kernel_queue;
    pub use crate::device::{
        Stream, allocate, allocate_aligned, allocate_zeroed, describe, free, open, preview, try_allocate,
    };
    pub use crate::memory::device::{Device, DeviceKind, DmaBuf, current};
}

pub mod error {
    pub use crate::base::error::Routine;
}

pub mod fabric {
    pub use crate::fabric::{
        Address, Candidate, Domain, Endpoint, Event, Limits, Network, NicAtomic, NicAtomics, Posted, Preview,
        Remote, Sleep, Target, Transfer, Unconnected, open, open_local, open_network, preview, probe, verbs,
    };
}

pub mod fatal {
    pub use crate::fatal::fatal;
}

pub mod heap {
    pub use crate::symmetric::heap::{
        allocate, allocate_aligned, allocate_zeroed, available, free, reallocate, try_allocate, used,
    };
}

pub mod job {
    pub use crate::job::{Job, current, try_current};
}

pub mod lifecycle {
    pub use crate::base::interpreter::Interpreter;
    pub use crate::base::language::Language;
    pub use crate::job::JobConfig;
    pub use crate::lifecycle::{
        ThreadLevel, finalize, finalize_at_exit, global_exit, init, is_initialized, thread_level,
    };
}

pub mod lock {
    pub use crate::symmetric::lock::{clear, set, test};
}

pub mod mailbox {
    pub use crate::mailbox::{Mailbox, create, destroy, finish};
}

pub mod memory {
    pub use crate::memory::{
        Atomic, Buffer, LOCAL_SEGMENTS, LocalSegments, Reservation, Segment, Segments, SymmetricAddress, copy,
    };
}

pub mod log {
    pub use crate::base::log::{debug, report, warn};
}

pub mod instrument {
    pub use crate::instrument::{
        AccessKind, ArgumentRole, CollectiveId, Location, MemoryAccess, ObjectId, Observation, ProgramEvent,
        RmaOperation, SyncObject, Timing, Until, add, is_checking, is_on, observe, set_element_alignment,
        subscribe,
    };
}

pub mod peer {
    pub use crate::peer::{Access, CompletionHandle, Drive, Operation, Peer, Worker};
}

pub mod races {
    pub use crate::races::{Hooks, attach, is_attached};
}

pub mod sanitizer {
    pub use crate::base::sanitizer::HiddenScope;
}

pub mod settings {
    pub use crate::base::settings::{
        FabricChoice, Settings, describe, markdown, parse_size, parse_time_limit, unknown_names,
    };
}

pub mod team {
    pub use crate::team::{
        SYNC_WORDS, Team, active_set, barrier_all, check_handle, destroy, destroy_context, of_context,
        shared, sync_all, world,
    };
}

pub mod triggered {
    pub use crate::context::Action;
    pub use crate::progress::background::{issue_due, read_counter};
    pub use crate::symmetric::triggered::{Trigger, arm, cancel_from, counter_on_signal};
}

pub mod wait {
    pub use crate::progress::wait::{for_counters, read_count};
}

pub mod wait_until {
    pub use crate::symmetric::wait_until::{
        Comparison, Targets, WaitSet, Waitable, fetch, test, wait_for_value, wait_until,
    };
}
