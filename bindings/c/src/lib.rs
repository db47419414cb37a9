//! The OpenSHMEM C API of Tally.
