//! The end of a user's counter, which contexts and triggers may outlive.

use crate::instrument::{self, ProgramEvent, SyncObject};
use crate::peer::counter::Counter;

/// Lives as long as the user can read a counter. Once it is dropped, a failed operation on that counter ends the job.
pub struct Hold(Counter);

impl Hold {
    pub fn on(counter: &Counter) -> Self {
        Self(counter.clone())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.abandon();
        if instrument::detects_races() {
            instrument::announce("a counter", || ProgramEvent::Abandoned(SyncObject::of_counter(&self.0)));
        }
    }
}
