//! The OSU ports and the side-by-side comparison.
