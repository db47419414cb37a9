//! The message by which a further worker tells the first worker of a PE how to answer it. Where the worker must
//! know that this has arrived, the first worker replies with a hello of its own.
//!
//! It is the complement of the job's token, the worker's address, and the provider's name for its endpoint. Every
//! packet of the protocol starts with the token itself, so the two cannot be confused.

use crate::fabric::Address;

pub(super) fn encode(token: u64, from: Address, name: &[u8]) -> Vec<u8> {
    [&(!token).to_le_bytes()[..], &from.to_bits().to_le_bytes(), name].concat()
}

/// The sender and its name, if `message` is a hello of this job.
#[inline]
pub(super) fn decode(token: u64, message: &[u8]) -> Option<(Address, &[u8])> {
    let (_, rest) = message.split_first_chunk().filter(|(mark, _)| u64::from_le_bytes(**mark) == !token)?;
    let (from, name) = rest.split_first_chunk()?;
    Some((Address::from_bits(u32::from_le_bytes(*from)), name))
}
