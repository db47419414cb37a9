//! A running hash of a team's collective calls.
//!
//! Comparing arguments between PEs in every collective would double the cost of a small one. The digest costs no
//! message, and shows at the next comparison whether all PEs have made the same calls.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::error::Routine;

/// The hash of a routine's name.
#[derive(Clone, Copy)]
pub struct NameHash(u64);

/// A routine's name and its hash. Call it in a `const` block, so that the compiler does the hashing.
pub const fn named(routine: Routine) -> (Routine, NameHash) {
    (routine, NameHash(hash_text(routine)))
}

pub const fn hash_text(text: &str) -> u64 {
    let (mut hash, mut rest) = (0, text.as_bytes());
    while let [byte, others @ ..] = rest {
        (hash, rest) = (mix(hash, *byte as u64), others);
    }
    hash
}

#[inline(always)]
const fn mix(hash: u64, word: u64) -> u64 {
    /// The multiplier of Fibonacci hashing.
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    (hash.rotate_left(23) ^ word).wrapping_add(1).wrapping_mul(GOLDEN)
}

/// Only the thread that holds the team's turn uses it.
#[derive(Default)]
pub struct Digest(AtomicU64);

impl Digest {
    /// The call is hashed apart from the digest, so that the compiler can fold its constant arguments.
    #[inline(always)]
    pub fn record<const N: usize>(&self, name: NameHash, arguments: [u64; N]) {
        let mut call = name.0;
        for argument in arguments {
            call = mix(call, argument);
        }
        self.0.store(mix(self.value(), call), Relaxed);
    }

    #[inline(always)]
    pub fn value(&self) -> u64 {
        self.0.load(Relaxed)
    }
}
