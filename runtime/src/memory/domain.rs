//! The kinds of memory that Tally can work on.

/// Who owns some memory, and so how it is allocated, copied, shared with the node and registered with an adapter.
///
/// Everything that depends on the domain matches on it, so the compiler lists what a new one has to provide. `Memory`
/// allocates and exports, `Buffer` copies, and each fabric registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryDomain {
    /// Memory that the CPU can address.
    Host,
}
