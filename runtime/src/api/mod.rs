//! The safe Rust API. It checks typed arguments, and passes bytes to the core.
//!
//! Other PEs write this PE's memory, and may be running different code, so soundness rests on three rules.
//!
//! 1. Memory that other PEs can reach is only ever seen as cells ([`Slot`], [`Atomic`]) of plain data.
//! 2. An operation names remote memory by borrowing the matching local cells. That keeps it inside an allocation
//!    which all PEs have agreed on.
//! 3. An allocation is freed, or changes phase, only after all PEs have confirmed that they have given up their cells
//!    and completed their operations (`World::drain`).
#![warn(missing_docs)]

mod alltoallv;
mod atomic;
mod buffer;
mod cell;
mod collective;
mod context;
mod counter;
mod device;
mod digest;
mod distributed;
mod distributed_bulk;
mod distributed_phase;
mod distributed_together;
pub mod domain;
mod embedding;
pub(crate) mod future;
mod lent;
mod loan;
mod lock;
mod mailbox;
mod misuse;
pub mod mode;
mod nonblocking;
mod outstanding;
mod phase;
mod reduction;
mod scope;
mod symmetric;
mod team;
mod test_job;
mod transfer;
mod trigger;
mod triggered;
mod turn;
mod twins;
mod wait;
mod workers;
mod world;

pub use crate::bootstrap::UniqueId;
pub use crate::collective::{Arithmetic, Bitwise, Ordered};
pub use buffer::{Sink, Source, copy};
pub use bytemuck::{self, Pod, Zeroable};
pub use cell::{Atomic, Element, Integer, Slot, Word};
pub use context::{Context, Event};
pub use counter::Counter;
pub use device::{DeviceArray, DeviceSlot};
pub use distributed::{Distributed, Distribution};
pub use distributed_phase::{ExclusiveDistributed, FrozenDistributed};
pub use embedding::{init_with_all_gather, init_with_id};
pub use half::{self, bf16, f16};
pub use loan::Loan;
pub use lock::{Lock, LockGuard};
pub use mailbox::{Batch, Mailbox};
pub use phase::{Exclusive, Frozen};
pub use rayon;
pub use reduction::Reduction;
pub use scope::Scope;
pub use symmetric::Symmetric;
pub use team::Team;
pub use test_job::TestJob;
pub use transfer::{Signal, Strided};
pub use trigger::Trigger;
pub use workers::Workers;
pub use world::{Accelerator, World, init, init_with_device};
