//! `--stdin`, which chooses the PEs that read standard input.

use std::fmt;
use std::io::{self, PipeWriter, Read, Write};
use std::process::Stdio;
use std::sync::{Arc, OnceLock};
use std::thread;

use anyhow::{Result, bail};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Readers {
    One(usize),
    All,
    None,
}

impl Readers {
    pub const DEFAULT: Self = Self::One(0);

    pub fn parse(text: &str) -> Result<Self, &'static str> {
        match text.to_ascii_lowercase().as_str() {
            "all" => Ok(Self::All),
            "none" => Ok(Self::None),
            number => number.parse().map(Self::One).or(Err("give the number of a PE, all or none")),
        }
    }

    pub fn check(self, n_pes: usize) -> Result<()> {
        match self {
            Self::One(pe) if pe >= n_pes => bail!("--stdin names PE {pe}, but the last PE is {}", n_pes - 1),
            _ => Ok(()),
        }
    }

    /// The standard input of a PE. If it is a pipe, its other end comes first, and is for [`copy_to_all`].
    pub fn stdin_of(self, pe: usize) -> io::Result<(Option<PipeWriter>, Stdio)> {
        Ok(match self {
            Self::One(reader) if reader == pe => (None, Stdio::inherit()),
            Self::All => io::pipe().map(|(far, near)| (Some(near), far.into()))?,
            _ => (None, Stdio::null()),
        })
    }
}

impl fmt::Display for Readers {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::One(pe) => pe.fmt(formatter),
            Self::All => formatter.write_str("all"),
            Self::None => formatter.write_str("none"),
        }
    }
}

/// A piece of the input, in a list that all copying threads follow. The first to need the next piece reads it.
#[derive(Default)]
struct Chunk {
    bytes: Vec<u8>,
    next: OnceLock<Option<Arc<Chunk>>>,
}

impl Chunk {
    fn read() -> Option<Arc<Self>> {
        let mut buffer = [0; 16 << 10];
        let length = io::stdin().read(&mut buffer).ok().filter(|&length| length > 0)?;
        Some(Arc::new(Self { bytes: buffer[..length].to_vec(), next: OnceLock::new() }))
    }
}

impl Drop for Chunk {
    /// Frees the chain in a loop, since recursion over a long one would overflow the stack.
    fn drop(&mut self) {
        let mut next = self.next.take().flatten();
        while let Some(mut chunk) = next.and_then(Arc::into_inner) {
            next = chunk.next.take().flatten();
        }
    }
}

/// Copies standard input to every pipe. Each has a thread, so that a PE that does not read holds up no other.
pub fn copy_to_all(pipes: Vec<PipeWriter>) -> io::Result<()> {
    let start = Arc::new(Chunk::default());
    for mut pipe in pipes {
        let mut chunk = start.clone();
        thread::Builder::new().name("input".to_owned()).spawn(move || {
            while let Some(next) = chunk.next.get_or_init(Chunk::read).clone()
                && pipe.write_all(&next.bytes).is_ok()
            {
                chunk = next;
            }
        })?;
    }
    Ok(())
}
