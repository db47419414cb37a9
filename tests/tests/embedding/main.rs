//! Tally within other programs: jobs without a launcher, and the program's own buffers.

mod buffers;
mod starting;
