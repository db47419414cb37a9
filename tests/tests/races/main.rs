//! The race detector and `TALLY_CHAOS`, as a user meets them.

mod chaos;
mod detector;
