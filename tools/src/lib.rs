//! The launcher and compiler wrappers of Tally.
