//! The list of non-blocking collectives that may still use their buffers.

use std::ops::Range;

use parking_lot::Mutex;

use super::Counter;
use crate::base::error::Routine;
use crate::base::sweep::push_sweeping;
use crate::instrument;
use crate::peer::counter;
use crate::progress::wait;

/// A non-blocking collective that may still use its buffers. The program's borrows of them end when the call returns,
/// so whatever frees an array or changes its phase must first wait for these.
#[derive(Clone)]
pub struct Outstanding {
    done: counter::Counter,
    /// An address in each buffer, and zeros.
    buffers: [usize; 3],
}

static OUTSTANDING: Mutex<Vec<Outstanding>> = Mutex::new(Vec::new());

impl Outstanding {
    /// Adds a collective to the list, and calls `start` with the counter that it must raise when it is done.
    pub fn begin<'a, const N: usize>(
        addresses: [usize; N],
        start: impl FnOnce(&counter::Counter),
    ) -> Counter<'a> {
        let mut buffers = [0; 3];
        buffers[..N].copy_from_slice(&addresses);
        let done = counter::Counter::new();
        push_sweeping(&mut OUTSTANDING.lock(), Self { done: done.clone(), buffers }, |other| {
            !other.is_done()
        });
        start(&done);
        Counter::of_collective(done)
    }

    /// Reports the end too, because nothing else may once the collective has left the list.
    fn is_done(&self) -> bool {
        let is_done = self.done.read() > 0 || self.done.read_errors() > 0;
        drop(is_done.then(|| instrument::observe("a collective", |call| call.see_count(&self.done, 1))));
        is_done
    }

    /// Waits for the collectives that have a buffer at these addresses.
    pub fn finish(routine: Routine, addresses: &Range<usize>) {
        let is_in_the_way =
            |collective: &&Self| collective.buffers.iter().any(|buffer| addresses.contains(buffer));
        let in_the_way: Vec<Self> = {
            let mut outstanding = OUTSTANDING.lock();
            outstanding.retain(|collective| !collective.is_done());
            outstanding.iter().filter(is_in_the_way).cloned().collect()
        };
        let describe = || "for a non-blocking collective that uses this memory".to_owned();
        in_the_way.iter().for_each(|collective| wait::until(routine, describe, || collective.is_done()));
    }
}
