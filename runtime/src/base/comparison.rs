//! The comparisons of waits and tests, and what one that has held says of its word.

use std::fmt::{self, Display};

use bytemuck::Pod;
use speedy::{Readable, Writable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Readable, Writable)]
#[speedy(tag_type = u8)]
pub enum Comparison {
    Eq,
    Ne,
    Gt,
    Ge,
    Lt,
    Le,
}

impl Comparison {
    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, value: T, target: T) -> bool {
        match self {
            Self::Eq => value == target,
            Self::Ne => value != target,
            Self::Gt => value > target,
            Self::Ge => value >= target,
            Self::Lt => value < target,
            Self::Le => value <= target,
        }
    }

    pub(crate) fn negated(self) -> Self {
        [Self::Ne, Self::Eq, Self::Le, Self::Lt, Self::Ge, Self::Gt][self as usize]
    }
}

impl Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(["==", "!=", ">", ">=", "<", "<="][*self as usize])
    }
}

/// A comparison that has held for an integer of at most 8 bytes. Values are the integer's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Readable, Writable)]
pub struct Condition {
    comparison: Comparison,
    target: u64,
    seen: u64,
    /// Zero for an unsigned type. Flipping it orders signed values as unsigned ones.
    sign_bit: u64,
}

impl Condition {
    pub(crate) fn new<T: Pod + PartialOrd>(comparison: Comparison, target: T, seen: T) -> Self {
        let bits =
            |value: T| bytemuck::bytes_of(&value).iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let is_signed = bytemuck::pod_read_unaligned::<T>(&[0xff; 8][..size_of::<T>()]) < T::zeroed();
        let sign_bit = u64::from(is_signed) << (8 * size_of::<T>() - 1);
        Self { comparison, target: bits(target), seen: bits(seen), sign_bit }
    }

    pub(crate) fn holds(self, value: u64) -> bool {
        self.comparison.holds(value ^ self.sign_bit, self.target ^ self.sign_bit)
    }

    pub(crate) fn is_unsigned(self) -> bool {
        self.sign_bit == 0
    }

    /// The least that an unsigned word can be, for the comparison to hold.
    pub(crate) fn least(self) -> u64 {
        match self.comparison {
            Comparison::Eq | Comparison::Ge => self.target,
            Comparison::Gt => self.target.saturating_add(1),
            Comparison::Ne => u64::from(self.target == 0),
            Comparison::Lt | Comparison::Le => 0,
        }
    }

    /// The value that was seen, if it is not negative and additions cannot make the condition fail again.
    pub(crate) fn value_that_rose(self) -> Option<u64> {
        let stays = matches!(
            (self.comparison, self.target),
            (Comparison::Gt | Comparison::Ge, _) | (Comparison::Ne, 0)
        );
        (stays && self.seen & self.sign_bit == 0).then_some(self.seen)
    }
}
