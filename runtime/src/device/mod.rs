//! What a job does with its accelerators: opening them together, the device heap's calls, and streams.

mod heap;
pub mod kernel_queue;
mod open;
mod preview;
mod services;
mod sharing;
mod stream_calls;
mod streams;

pub use heap::{allocate, allocate_aligned, allocate_zeroed, free, try_allocate};
pub use open::open;
pub use preview::preview;
pub use services::describe;
pub(crate) use services::{drain, stop};
pub use stream_calls::Stream;
