//! Counters that read a signal word, while something waits for them.
//!
//! A PE on this node raises such a word with a plain store, which notifies nobody. So these counters are read in
//! turn, and reading one passes on whatever is due.

use std::collections::BTreeMap;
use std::ops::Range;

use super::due::Handover;
use super::waitlist::{Entry, Key, Waitlist};
use super::work::Work;
use crate::base::spin_mutex::{SpinGuard, SpinMutex};
use crate::peer::counter::Counter;

/// The word's address, then the counter's identity: several counters may read one word.
type WordKey = (usize, usize);

struct Watched {
    counters: BTreeMap<WordKey, Counter>,
    /// Where the next poll's turn begins.
    cursor: WordKey,
    /// The last counter that was found due. In a pipeline, it or one of the next few is due next.
    recent: WordKey,
}

static WATCHED: SpinMutex<Watched> =
    SpinMutex::new(Watched { counters: BTreeMap::new(), cursor: (0, 0), recent: (0, 0) });

/// How many counters from the recent one on every poll reads.
const NEAR_RECENT: usize = 4;

impl Watched {
    /// Reads up to `most` counters, and drops those that have long been idle. Returns the key of the next one.
    fn read(&mut self, keys: Range<WordKey>, most: usize, handover: &mut Handover) -> Option<WordKey> {
        let (mut counters, mut unwanted) = (self.counters.range(keys), Vec::new());
        for (&key, counter) in counters.by_ref().take(most) {
            // A word that nothing waits for may have been freed, so it is not read.
            if !counter.has_threshold() {
                unwanted.extend(Waitlist::of(counter).note_idle_read(counter, handover).then_some(key));
            } else if counter.peek() >= counter.threshold() {
                Waitlist::of(counter).pass_on_due(counter, handover);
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
        let removed = keys.iter().filter_map(|key| self.counters.remove(key)).collect();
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
/// If the counter reads a signal word, it is watched from now on. The caller holds no lock that posting may need.
pub(crate) fn defer(counter: &Counter, threshold: u64, entry: Entry) -> Key {
    let insert = |handover: &mut Handover| {
        let list = Waitlist::of(counter);
        list.insert(counter, (threshold, entry), false, handover).unwrap_or_else(|entry| {
            // The lock is held until the entry is in, or a poll might find the list empty and drop the counter again.
            let _watched = watch(counter);
            list.insert(counter, (threshold, entry), true, handover).ok().expect("the word is watched")
        })
    };
    Handover::issuing(insert).0
}

#[cold]
fn watch(counter: &Counter) -> SpinGuard<'static, Watched> {
    let word = counter.signal_word().expect("only a signal word needs watching");
    let mut watched = WATCHED.lock();
    watched.counters.insert((word.addr(), counter.identity()), counter.clone());
    Work::SignalWords.mark();
    watched
}

/// Reads the next `most` counters, so that a poll costs the same however many there are. Returns whether an operation
/// left.
pub(super) fn read_some(most: usize) -> bool {
    let read = |handover: &mut Handover| {
        if let Some(mut watched) = WATCHED.try_lock() {
            let Watched { cursor, recent, .. } = *watched;
            watched.cursor = watched.read(keys_from(cursor), most, handover).unwrap_or_default();
            if watched.counters.len() > most {
                watched.read(keys_from(recent), NEAR_RECENT, handover);
            }
        }
    };
    Work::SignalWords.is_pending() && Handover::issuing(read).1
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
        Handover::issuing(|handover| WATCHED.lock().read(keys_in(addresses), usize::MAX, handover));
    }
    if Work::SignalWords.is_pending() {
        read(addresses);
    }
}

/// Passes on what is due for words that are being freed, and drops the rest of what waits for them.
pub(crate) fn retire_words(addresses: Range<usize>) {
    read_words_in(addresses.clone());
    forget_words(addresses);
}

pub(super) fn forget_words(addresses: Range<usize>) {
    let mut watched = WATCHED.lock();
    let keys = watched.counters.range(keys_in(addresses)).map(|(&key, _)| key).collect();
    let removed = watched.remove(keys);
    drop(watched);
    removed.iter().for_each(|counter| Waitlist::of(counter).clear());
}

pub(super) fn clear() {
    forget_words(0..usize::MAX);
}
