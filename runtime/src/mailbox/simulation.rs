//! Simulates mailboxes.
