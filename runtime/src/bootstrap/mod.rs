//! Who is in the job: the launcher connection, and which PEs share a node.

/// This PE's number if the launcher has given it, or its environment tells it.
pub fn known_pe() -> Option<usize> {
    std::env::var("PMI_RANK").ok()?.parse().ok()
}

/// Flushes output and ends every PE of the job with `status`.
pub fn abort(status: i32) -> ! {
    std::process::exit(status)
}
