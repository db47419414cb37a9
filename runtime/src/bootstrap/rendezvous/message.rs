//! What the PEs and the server on PE 0 say to each other.

use std::io::{self, Read};
use std::net::TcpStream;
use std::os::fd::AsFd;

use bytemuck::{Pod, Zeroable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::unique_id::Secret;
use crate::bootstrap::socket::send_all;

/// A PE's first bytes. They have a fixed length, so that the server never waits for a stranger.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Greeting {
    pub secret: Secret,
    pub pe: u32,
    pub n_pes: u32,
    /// How much longer the PE will wait for the others.
    pub patience_ms: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Put(String, Vec<u8>),
    Get(String, usize),
    Fence,
    /// The PE needs the server no longer. When PE 0 says so, the server stops.
    Leave,
    Abort,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Reply {
    /// All PEs have joined, or have entered the fence.
    Complete,
    Value(Option<Vec<u8>>),
    /// The caller lacks the secret.
    Stranger,
    /// The job cannot start, or cannot go on, for this reason.
    Failed(String),
    /// This PE has left. That is a failure only while the job is starting.
    Left(usize),
}

pub(super) fn send(stream: &TcpStream, message: &impl Serialize) -> io::Result<()> {
    let body = postcard::to_allocvec(message).map_err(io::Error::other)?;
    send_all(stream.as_fd(), &[&(body.len() as u32).to_le_bytes()[..], &body].concat())
}

pub(super) fn receive<T: DeserializeOwned>(mut stream: &TcpStream) -> io::Result<T> {
    let (mut length, mut body) = ([0; 4], Vec::new());
    stream.read_exact(&mut length)?;
    stream.take(u32::from_le_bytes(length).into()).read_to_end(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}
