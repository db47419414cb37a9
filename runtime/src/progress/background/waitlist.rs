//! What waits for one counter, ordered by threshold and then by age.
//!
//! The counter knows the lowest threshold, and notifies the list when it is raised to that or is read there. So an
//! entry that is not due costs nothing, and none can stay here once a thread has seen its threshold reached.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::task::Waker;

use parking_lot::Mutex;

use super::due::{self, Deferred, Handover};
use crate::base::spin_mutex::SpinMutex;
use crate::base::sweep::push_sweeping;
use crate::peer::counter::{Counter, Listener};

/// A threshold, and how many entries the list had taken before this one.
pub(crate) type Key = (u64, u64);

pub(crate) enum Entry {
    Operation(Box<dyn Deferred>),
    /// Woken at the threshold, or when the counter records an error.
    Waker(Waker),
}

#[derive(Default)]
pub(crate) struct Waitlist {
    entries: SpinMutex<Entries>,
}

#[derive(Default)]
struct Entries {
    operations: BTreeMap<Key, Box<dyn Deferred>>,
    wakers: BTreeMap<Key, Waker>,
    inserted: u64,
    /// Present while the counter's signal word is watched: the reads in a row at which nothing waited for it.
    idle_reads: Option<u32>,
}

/// A signal word that nothing waits for is watched for this many more reads. Until then, arming costs less.
const IDLE_READS: u32 = 64;

/// Every list, so that the end of a job can empty those whose counters outlive it.
static ALL: Mutex<Vec<Weak<Waitlist>>> = Mutex::new(Vec::new());

impl Entries {
    fn lowest_threshold(&self) -> Option<u64> {
        let operation = self.operations.first_key_value().map(|(key, _)| key.0);
        let waker = self.wakers.first_key_value().map(|(key, _)| key.0);
        operation.into_iter().chain(waker).min()
    }

    /// Passes on the entries that are due at `count`. The caller reads that once, so a rise in mid-sweep cannot
    /// reorder them.
    fn collect(&mut self, counter: &Counter, count: u64, handover: &mut Handover) {
        let has_failed = counter.read_errors() > 0;
        while let Some(first) = self.operations.first_entry().filter(|first| first.key().0 <= count) {
            handover.push(counter.identity(), first.remove());
        }
        while let Some(first) = self.wakers.first_entry().filter(|first| has_failed || first.key().0 <= count)
        {
            due::push_waker(first.remove());
        }
        counter.notify_only_at(self.lowest_threshold());
    }

    fn insert(&mut self, counter: &Counter, threshold: u64, entry: Entry, handover: &mut Handover) -> Key {
        // What is due already goes first, even if the new entry's threshold is lower.
        let count = counter.peek();
        if count >= counter.threshold() {
            self.collect(counter, count, handover);
        }
        let key = (threshold, self.inserted);
        self.inserted += 1;
        match entry {
            Entry::Operation(operation) if threshold <= count => {
                handover.push(counter.identity(), operation);
                return key;
            }
            Entry::Operation(operation) => _ = self.operations.insert(key, operation),
            Entry::Waker(waker) => _ = self.wakers.insert(key, waker),
        }
        counter.notify_also_at(threshold);
        let count = counter.peek();
        if count >= threshold || counter.read_errors() > 0 {
            self.collect(counter, count, handover);
        }
        key
    }
}

impl Waitlist {
    pub fn of(counter: &Counter) -> &Self {
        counter.listener(|| {
            let list = Arc::<Self>::default();
            push_sweeping(&mut ALL.lock(), Arc::downgrade(&list), |list| list.strong_count() > 0);
            list
        })
    }

    /// Adds an entry. `is_watched` says that the caller holds the lock of the watched words, and has put the counter
    /// there. Without that, the entry comes back if the counter reads a word that is not being watched.
    pub(super) fn insert(
        &self,
        counter: &Counter,
        (threshold, entry): (u64, Entry),
        is_watched: bool,
        handover: &mut Handover,
    ) -> Result<Key, Entry> {
        let mut entries = self.entries.lock();
        if counter.signal_word().is_some() {
            if !is_watched && entries.idle_reads.is_none() {
                return Err(entry);
            }
            entries.idle_reads = Some(0);
        }
        Ok(entries.insert(counter, threshold, entry, handover))
    }

    pub(super) fn pass_on_due(&self, counter: &Counter, handover: &mut Handover) {
        let mut entries = self.entries.lock();
        entries.collect(counter, counter.peek(), handover);
    }

    /// Runs `change` on the entries that are not due. Drop what it removes after the call, outside the lock.
    fn with_waiting<R>(&self, counter: &Counter, change: impl FnOnce(&mut Entries) -> R) -> R {
        let mut entries = self.entries.lock();
        entries.collect(counter, counter.peek(), &mut Handover::to_queue());
        let result = change(&mut entries);
        counter.notify_only_at(entries.lowest_threshold());
        result
    }

    /// Whether the operation is neither due nor removed.
    pub fn holds_operation(&self, counter: &Counter, key: Key) -> bool {
        key.0 >= counter.threshold()
            && self.with_waiting(counter, |entries| entries.operations.contains_key(&key))
    }

    /// Removes an operation unless it is due, and says whether it did.
    pub fn remove_operation(&self, counter: &Counter, key: Key) -> bool {
        self.with_waiting(counter, |entries| entries.operations.remove(&key)).is_some()
    }

    /// Removes and counts the operations with at least this threshold that are not due.
    pub fn remove_operations_from(&self, counter: &Counter, threshold: u64) -> usize {
        self.with_waiting(counter, |entries| {
            // `split_off` would count the entries on one side of the cut, however few it removes.
            let is_chosen = |key: &Key| key.0 >= threshold;
            std::iter::from_fn(|| {
                Some(entries.operations.last_entry().filter(|last| is_chosen(last.key()))?.remove())
            })
            .count()
        })
    }

    pub fn remove_waker(&self, counter: &Counter, key: Key) {
        self.with_waiting(counter, |entries| entries.wakers.remove(&key));
    }

    #[cfg(test)]
    pub(super) fn is_empty(&self) -> bool {
        self.entries.lock().lowest_threshold().is_none()
    }

    /// Says whether the watched word has been idle for long enough. If so, the caller must stop watching it.
    pub(super) fn note_idle_read(&self, counter: &Counter, handover: &mut Handover) -> bool {
        let mut entries = self.entries.lock();
        if entries.lowest_threshold().is_some() {
            // An entry has just arrived, or one waits for the largest count.
            entries.collect(counter, counter.peek(), handover);
            return false;
        }
        entries.idle_reads = entries.idle_reads.map(|reads| reads + 1).filter(|&reads| reads < IDLE_READS);
        entries.idle_reads.is_none()
    }

    /// Drops every entry, due or not, without reading the counter. Its word counts as unwatched from now on.
    pub(super) fn clear(&self) {
        let mut entries = self.entries.lock();
        entries.idle_reads = None;
        let removed = (std::mem::take(&mut entries.operations), std::mem::take(&mut entries.wakers));
        drop(entries);
        drop(removed);
    }
}

impl Listener for Waitlist {
    fn notify(&self, counter: &Counter) {
        self.pass_on_due(counter, &mut Handover::to_queue());
    }
}

/// [`Counter::read`] for a caller that holds no lock: it also issues the operations that the count makes due.
#[inline(always)]
pub fn read_counter(counter: &Counter) -> u64 {
    #[cold]
    #[inline(never)]
    fn issue(counter: &Counter) {
        if counter.has_listener() {
            Handover::issuing(|handover| Waitlist::of(counter).pass_on_due(counter, handover));
        }
    }
    let count = counter.peek();
    if count >= counter.threshold() {
        issue(counter);
    }
    count
}

pub(super) fn clear_all() {
    let lists: Vec<Arc<Waitlist>> = ALL.lock().iter().filter_map(Weak::upgrade).collect();
    lists.iter().for_each(|list| list.clear());
}

/// Only the first operations of each list are looked at, because a long wait asks again and again.
pub(super) fn describe_source(counter: &Counter) -> Option<String> {
    let lists: Vec<Arc<Waitlist>> = ALL.lock().iter().filter_map(Weak::upgrade).collect();
    lists.iter().find_map(|list| {
        list.entries.lock().operations.iter().take(256).find_map(|((threshold, _), operation)| {
            Some(format!("{}, whose trigger has not reached {threshold}", operation.describe_for(counter)?))
        })
    })
}
