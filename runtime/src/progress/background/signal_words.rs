//! Counters that read a signal word, while something waits for them.
//!
//! A PE on this node raises such a word with a plain store, which notifies nobody. So these counters are read in
//! turn, and reading one passes on whatever is due.

use std::collections::BTreeMap;
use std::ops::Range;

use super::waitlist::{Entry, Key, Waitlist};
use super::work::Work;
use crate::base::spin_mutex::SpinMutex;
use crate::peer::counter::Counter;

/// The word's address, then the counter's identity: several counters may read one word.
type WordKey = (usize, usize);

struct Watched {
    /// Each with the number of reads in a row at which nothing waited for it.
    counters: BTreeMap<WordKey, (Counter, u32)>,
    /// Where the next poll's turn begins.
    cursor: WordKey,
    /// The last counter that was found due. In a pipeline, it or one of the next few is due next.
    recent: WordKey,
}

static WATCHED: SpinMutex<Watched> =
    SpinMutex::new(Watched { counters: BTreeMap::new(), cursor: (0, 0), recent: (0, 0) });

/// How many counters from the recent one on every poll reads.
const NEAR_RECENT: usize = 4;

/// A counter that nothing waits for is dropped after this many reads. Until then, arming it again costs less.
const IDLE_READS: u32 = 64;

impl Watched {
    /// Reads up to `most` counters, and drops those that nothing waits for. Returns the key of the next one.
    fn read(&mut self, keys: Range<WordKey>, most: usize) -> Option<WordKey> {
        let (mut counters, mut unwanted) = (self.counters.range_mut(keys), Vec::new());
        for (&key, (counter, idle_reads)) in counters.by_ref().take(most) {
            // A word that nothing waits for may have been freed, so it is not read.
            if !counter.has_threshold() && Waitlist::of(counter).is_empty() {
                *idle_reads += 1;
                unwanted.extend((*idle_reads >= IDLE_READS).then_some(key));
            } else if counter.notify_if_due(counter.peek()) {
                self.recent = key;
            }
        }
        let next = counters.next().map(|(&key, _)| key);
        if !unwanted.is_empty() {
            self.remove(unwanted);
        }
        next
    }

    fn remove(&mut self, keys: Vec<WordKey>) -> Vec<Counter> {
        let removed = keys.iter().filter_map(|key| Some(self.counters.remove(key)?.0)).collect();
        if self.counters.is_empty() {
            Work::SignalWords.unmark();
        }
        removed
    }
}

fn keys_in(addresses: Range<usize>) -> Range<WordKey> {
    (addresses.start, 0)..(addresses.end, 0)
}

fn keys_from(first: WordKey) -> Range<WordKey> {
    first..(usize::MAX, 0)
}

/// Holds `entry` back until `counter` reaches `threshold`, and returns its key in the counter's [`Waitlist`].
/// If the counter reads a signal word, it is watched from now on.
pub(crate) fn defer(counter: &Counter, threshold: u64, entry: Entry) -> Key {
    // The lock is held until the entry is in, or a poll might find the list empty and drop the counter again.
    let _watched = counter.signal_word().map(|word| {
        let mut watched = WATCHED.lock();
        watched.counters.entry((word.addr(), counter.identity())).or_insert_with(|| (counter.clone(), 0)).1 =
            0;
        Work::SignalWords.mark();
        watched
    });
    Waitlist::of(counter).insert(counter, threshold, entry)
}

/// Reads the next `most` counters, so that a poll costs the same however many there are.
pub(super) fn read_some(most: usize) {
    if let Some(mut watched) = Work::SignalWords.is_pending().then(|| WATCHED.try_lock()).flatten() {
        let Watched { cursor, recent, .. } = *watched;
        watched.cursor = watched.read(keys_from(cursor), most).unwrap_or_default();
        if watched.counters.len() > most {
            watched.read(keys_from(recent), NEAR_RECENT);
        }
    }
}

/// Reads every counter, for a fence or quiet whose caller may have seen any of the words.
pub(crate) fn read_all_words() {
    read_words_in(0..usize::MAX);
}

/// Reads the counters of words that a wait is about to show to the program, which may then reset them.
#[inline(always)]
pub(crate) fn read_words_in(addresses: Range<usize>) {
    #[cold]
    #[inline(never)]
    fn read(addresses: Range<usize>) {
        WATCHED.lock().read(keys_in(addresses), usize::MAX);
    }
    if Work::SignalWords.is_pending() {
        read(addresses);
    }
}

/// Stops watching words that are being freed, and drops what waits for them.
pub(crate) fn forget_words(addresses: Range<usize>) {
    let mut watched = WATCHED.lock();
    let keys = watched.counters.range(keys_in(addresses)).map(|(&key, _)| key).collect();
    let removed = watched.remove(keys);
    drop(watched);
    removed.iter().for_each(|counter| Waitlist::of(counter).clear());
}

pub(super) fn clear() {
    forget_words(0..usize::MAX);
}
