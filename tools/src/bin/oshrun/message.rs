//! The messages that `oshrun` prints for itself.

use std::fmt::Display;

/// Prints a line on standard error. While PEs run, the supervisor uses `Output::say`, which keeps lines apart.
pub fn say(message: impl Display) {
    tally_tools::report("oshrun", message);
}
