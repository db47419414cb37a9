//! All-to-all-v: blocks of any size, which each receiver packs in the order of their senders.
//!
//! In a small team, each member tells every other all of its sizes, so one step gives everyone every offset and the same
//! verdict on overflow. Short blocks travel through scratch in that step. In a large team, a member learns only the sizes
//! of its own blocks, and answers with their offsets.
//!
//! Any other block is then *delivered*: its sender writes it straight into `dest`. The sender has heard from the
//! receiver in this call by then, which is why calls may follow each other on the same `dest`.

mod blocks;
mod large_team;
mod matrix;
mod small_team;

pub use blocks::Blocks;
pub(crate) use blocks::Failure;
