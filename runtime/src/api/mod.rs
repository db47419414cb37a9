//! The safe Rust API.
