//! Takes the shm provider's file out of /dev/shm as soon as every PE has mapped it.

use std::time::{Duration, Instant};

use super::state::OfiEndpoint;
use crate::base::error::{Error, ErrorKind, Result};
use crate::fabric::{Address, Endpoint, Event, Posted};

/// All PEs are at this step together, so a long wait means that one of them has failed.
const PATIENCE: Duration = Duration::from_secs(30);

impl OfiEndpoint {
    /// A PE maps our file when it first sends to us, so every PE sends one byte to every other. No other packet can
    /// be in flight yet.
    pub(super) fn unlink_file(&mut self) -> Result<()> {
        let mut ungreeted = Vec::from_iter(self.directory.names.served().map(|pe| Address::new(pe, 0)));
        let mut unheard = ungreeted.len();
        let started = Instant::now();
        while !ungreeted.is_empty() || unheard > 0 || self.is_sending() {
            if started.elapsed() > PATIENCE {
                let advice = "check the free space in /dev/shm, or unset TALLY_LOCAL";
                return Err(Error::new(
                    ErrorKind::Fabric,
                    format_args!("{unheard} PEs of this node do not answer; {advice}"),
                ));
            }
            let mut outcome = Ok(());
            ungreeted.retain(|&to| match self.post_send(to, &[0]) {
                Posted::Failed(cause) => {
                    outcome = Err(cause);
                    false
                }
                posted => !matches!(posted, Posted::Yes),
            });
            self.complete(&mut |event| match event {
                Event::Failed { cause, .. } => outcome = Err(cause),
                _ => unheard -= 1,
            });
            outcome?;
            std::thread::yield_now();
        }
        let name = String::from_utf8_lossy(&self.name);
        if let Some((_, file)) = name.trim_end_matches('\0').split_once("://") {
            // If the name is not the file's, the provider removes that when it is closed.
            let _ = std::fs::remove_file(format!("/dev/shm/{file}"));
        }
        Ok(())
    }
}
