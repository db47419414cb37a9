//! This side's gets and fetching atomics that wait for their replies, which come in the order of the requests.

use std::collections::VecDeque;
use std::iter::repeat_n;
use std::sync::Arc;

use crate::memory::{Buffer, Spacing};
use crate::peer::CompletionHandle;
use crate::peer::counter::PeerCounter;

struct Read {
    to: Buffer,
    spacing: Spacing,
    bytes: usize,
    done: usize,
    completion: CompletionHandle,
}

#[derive(Default)]
pub struct Reads {
    /// Those from `first` on are waiting. Unlike a deque's, a vector's push is inlined, which saves a get a sixth of its time.
    queue: Vec<Read>,
    first: usize,
    /// The counters of those, each with the number of consecutive reads that it counts.
    counters: VecDeque<(Arc<PeerCounter>, u64)>,
    bytes_due: usize,
}

impl Reads {
    pub fn len(&self) -> usize {
        self.queue.len() - self.first
    }

    /// Gives back the memory of a longer queue than `most`.
    #[inline]
    pub fn shrink_to(&mut self, most: usize) {
        self.queue.shrink_to(2 * most);
    }

    /// How many bytes of replies are still to come.
    pub fn bytes_due(&self) -> usize {
        self.bytes_due
    }

    /// Whether the latest read that waits has this counter.
    #[inline(always)]
    pub fn continues(&self, counter: &Arc<PeerCounter>) -> bool {
        self.counters.back().is_some_and(|(last, _)| Arc::ptr_eq(last, counter))
    }

    /// # Safety
    /// `to` stays writable until the read is counted.
    #[inline(always)]
    pub unsafe fn expect(
        &mut self,
        (to, spacing, bytes): (Buffer, Spacing, usize),
        completion: CompletionHandle,
        counter: &Arc<PeerCounter>,
    ) {
        self.bytes_due += bytes;
        self.queue.push(Read { to, spacing, bytes, done: 0, completion });
        match self.counters.back_mut() {
            Some((last, reads)) if Arc::ptr_eq(last, counter) => *reads += 1,
            _ => self.counters.push_back((counter.clone(), 1)),
        }
    }

    /// Gives the oldest reads the next bytes of their replies, of which at most [`Self::bytes_due`] may come.
    #[inline(always)]
    pub fn answer(&mut self, mut payload: &[u8]) {
        self.bytes_due -= payload.len();
        let mut answered = 0;
        while let Some(read) = self.queue.get_mut(self.first).filter(|_| !payload.is_empty()) {
            let (part, rest) = payload.split_at(payload.len().min(read.bytes - read.done));
            // SAFETY: the promise made to `expect`.
            unsafe { read.to.scatter(read.spacing, read.done, part) };
            (read.done, payload) = (read.done + part.len(), rest);
            if read.done == read.bytes {
                let mut completion = read.completion;
                self.first += 1;
                answered += 1;
                if completion.is_waiting() {
                    // A blocking read is counted before its call returns.
                    self.count(std::mem::take(&mut answered));
                    completion.release(true);
                }
            }
        }
        self.count(answered);
        if self.first >= self.len() {
            self.queue.drain(..std::mem::take(&mut self.first));
        }
    }

    /// Counts the oldest reads as complete.
    fn count(&mut self, mut answered: u64) {
        while let Some((counter, reads)) = self.counters.front_mut().filter(|_| answered > 0) {
            let share = answered.min(*reads);
            counter.succeed(share);
            (answered, *reads) = (answered - share, *reads - share);
            self.counters.pop_front_if(|(_, reads)| *reads == 0);
        }
    }

    /// Yields the reads, which will never be answered.
    pub fn abandon(&mut self) -> impl Iterator<Item = (Arc<PeerCounter>, CompletionHandle)> {
        self.bytes_due = 0;
        let counters = self.counters.drain(..).flat_map(|(counter, reads)| repeat_n(counter, reads as usize));
        counters.zip(self.queue.drain(..).skip(std::mem::take(&mut self.first)).map(|read| read.completion))
    }
}
