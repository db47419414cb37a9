//! Parses the counts in options and host files.

/// This is more than any machine has, so a larger count must be a typing error.
pub const MOST_PES: usize = 1 << 24;

/// Parses a number of PEs, slots or nodes.
pub fn count(text: &str) -> Result<usize, String> {
    let number = text.trim().parse().ok().filter(|number| (1..=MOST_PES).contains(number));
    number.ok_or_else(|| format!("{text:?} is not a count; give a whole number from 1 to {MOST_PES}"))
}
