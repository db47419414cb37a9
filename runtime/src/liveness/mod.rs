//! Noticing that a PE has gone.
