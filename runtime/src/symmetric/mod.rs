//! The calls on symmetric memory that are neither transfers nor collectives: the heap, locks and waits.

pub(crate) mod agreement;
pub(crate) mod blocks;
pub(crate) mod heap;
pub(crate) mod lock;
pub(crate) mod loopback;
pub(crate) mod triggered;
pub(crate) mod wait_until;
