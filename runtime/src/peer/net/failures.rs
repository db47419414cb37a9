//! What the network's failures mean for the job.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::protocol::Notice;
use crate::fabric::warn_of_fallback;
use crate::fatal::{fatal, fatal_loss};

/// All workers of a peer report here. Ending the job sends messages, so none may hold its lock meanwhile.
#[derive(Default)]
pub struct Failures {
    /// How long a PE may stay silent while it owes an answer.
    timeout: Option<Duration>,
    /// Set while the job is ending, when a lost PE may simply have finished first.
    closing_grace: Mutex<Option<Duration>>,
    /// A failure that ends the job unless this PE has finished too by then.
    postponed: OnceLock<(Instant, String)>,
}

impl Failures {
    pub fn new(timeout: Option<Duration>) -> Self {
        Self { timeout, ..Self::default() }
    }

    pub fn expect_closing(&self, grace: Duration) {
        *self.closing_grace.lock() = Some(grace);
    }

    pub fn announce(&self, notice: Notice) {
        let message = match notice {
            Notice::Unregistered(cause) => return warn_of_fallback(&cause),
            Notice::Failure { pe: None, cause } => cause.to_string(),
            Notice::Failure { pe: Some(pe), cause } => format!(
                "PE {pe} cannot be reached: {cause}; see whether it has died or its node has lost the network"
            ),
        };
        let grace = *self.closing_grace.lock();
        match grace {
            Some(grace) => _ = self.postponed.get_or_init(|| (Instant::now() + grace, message)),
            None => fatal_loss("network", message),
        }
    }

    /// Ends the job if a postponed failure is due, or if the longest silence of any PE is too long.
    pub fn check(&self, longest_silence: Option<(Duration, usize)>) {
        if let Some((_, failure)) = self.postponed.get().filter(|(deadline, _)| Instant::now() > *deadline) {
            fatal("network", failure);
        }
        if let (Some((silence, pe)), Some(limit)) = (longest_silence, self.timeout)
            && silence > limit
        {
            fatal(
                "network",
                format_args!(
                    "PE {pe} is unreachable: it has not answered for {limit:?}; check the link and the firewall or \
                     security group between the nodes, which `oshinfo --self-test` does for each adapter, or raise \
                     TALLY_PEER_TIMEOUT"
                ),
            );
        }
    }
}
