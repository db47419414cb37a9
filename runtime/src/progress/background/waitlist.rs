//! What waits for one counter, ordered by threshold and then by age.
//!
//! The counter knows the lowest threshold, and notifies the list when it is raised to that or is read there. So an
//! entry that is not due costs nothing, and none can stay here once a thread has seen its threshold reached.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::task::Waker;

use parking_lot::Mutex;

use super::due::{self, Deferred};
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
}

/// Every list, so that the end of a job can empty those whose counters outlive it.
static ALL: Mutex<Vec<Weak<Waitlist>>> = Mutex::new(Vec::new());

impl Entries {
    fn lowest_threshold(&self) -> Option<u64> {
        self.operations.keys().next().into_iter().chain(self.wakers.keys().next()).map(|key| key.0).min()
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

    pub(super) fn insert(&self, counter: &Counter, threshold: u64, entry: Entry) -> Key {
        let mut entries = self.entries.lock();
        // What is due already goes first, even if the new entry's threshold is lower.
        self.collect(counter, &mut entries);
        let key = (threshold, entries.inserted);
        entries.inserted += 1;
        match entry {
            Entry::Operation(operation) => _ = entries.operations.insert(key, operation),
            Entry::Waker(waker) => _ = entries.wakers.insert(key, waker),
        }
        counter.notify_also_at(threshold);
        self.collect(counter, &mut entries);
        key
    }

    /// Passes on the entries that are due. The count is read once, so a rise in mid-sweep cannot reorder them.
    fn collect(&self, counter: &Counter, entries: &mut Entries) {
        let (count, has_failed) = (counter.peek(), counter.read_errors() > 0);
        while let Some(first) = entries.operations.first_entry().filter(|first| first.key().0 <= count) {
            due::push_operation(counter.identity(), first.remove());
        }
        while let Some(first) =
            entries.wakers.first_entry().filter(|first| has_failed || first.key().0 <= count)
        {
            due::push_waker(first.remove());
        }
        counter.notify_only_at(entries.lowest_threshold());
    }

    /// Runs `change` on the entries that are not due. Drop what it removes after the call, outside the lock.
    fn with_waiting<R>(&self, counter: &Counter, change: impl FnOnce(&mut Entries) -> R) -> R {
        let mut entries = self.entries.lock();
        self.collect(counter, &mut entries);
        let result = change(&mut entries);
        counter.notify_only_at(entries.lowest_threshold());
        result
    }

    /// Whether the operation is neither due nor removed.
    pub fn holds_operation(&self, counter: &Counter, key: Key) -> bool {
        self.with_waiting(counter, |entries| entries.operations.contains_key(&key))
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

    pub(super) fn is_empty(&self) -> bool {
        self.entries.lock().lowest_threshold().is_none()
    }

    /// Drops every entry, due or not, without reading the counter.
    pub(super) fn clear(&self) {
        let mut entries = self.entries.lock();
        let removed = (std::mem::take(&mut entries.operations), std::mem::take(&mut entries.wakers));
        drop(entries);
        drop(removed);
    }
}

impl Listener for Waitlist {
    fn notify(&self, counter: &Counter) {
        self.collect(counter, &mut self.entries.lock());
    }
}

pub(super) fn clear_all() {
    let lists: Vec<Arc<Waitlist>> = ALL.lock().iter().filter_map(Weak::upgrade).collect();
    lists.iter().for_each(|list| list.clear());
}
