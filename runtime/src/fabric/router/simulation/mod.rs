//! Routers on simulated networks.

pub(crate) mod mirror;
mod network;
pub(crate) mod plans;
mod traffic;
