//! Start-up without a launcher. A thread of PE 0 takes the launcher's place, and the other PEs reach it over TCP.

mod client;
mod meeting;
mod message;
mod server;
mod unique_id;

pub(super) use client::Client;
pub use meeting::Meeting;
pub use unique_id::UniqueId;
