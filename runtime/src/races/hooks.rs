//! What `libtally_races` calls: the program's own loads and stores, and how its threads synchronise.
//!
//! That library also sees calls from within Tally and libfabric, which may hold a transport's lock. So only the hooks that
//! nothing but the program's own code reaches may wait for PE 0.

use super::calls;
use super::filter::{self, FILTER, Filter};
use super::record::{Object, Plain, Record, Sight, Space};
use super::recorder::{FLUSH_ACCESSES, Recorder, ThreadLog, flush_accesses};
use crate::progress::mailbox_hook;
use crate::{instrument, threads};

/// A thread appends its loads and stores to the PE's log in batches of this size, and whenever it synchronises.
const BATCH_BYTES: usize = 16 << 10;

/// `struct hooks` of `libtally_races`. The two libraries are always installed together, so the layout may change.
#[repr(C)]
pub struct Hooks {
    filter: &'static Filter,
    access: extern "C" fn(start: usize, bytes: usize, is_write: bool, return_address: usize),
    free: extern "C" fn(start: usize, bytes: usize, return_address: usize),
    synchronize: extern "C" fn(key: usize, is_release: bool),
    atomic: extern "C" fn(address: usize, width: usize, is_release: bool, return_address: usize),
    note_thread: extern "C" fn(is_running: bool),
}

static HOOKS: Hooks = Hooks { filter: &FILTER, access, free, synchronize, atomic, note_thread };

/// Call before init. `flush` logs the calling thread's loads and stores that it has been holding back.
pub fn attach(flush: extern "C" fn(forget: bool)) -> &'static Hooks {
    FLUSH_ACCESSES.get_or_init(|| flush);
    instrument::THREAD_STAMP.get_or_init(|| calls::news_with_accesses);
    &HOOKS
}

/// Whether the program was built with `oshcc --races`.
pub fn is_attached() -> bool {
    FLUSH_ACCESSES.get().is_some()
}

fn is_in_program() -> bool {
    Recorder::is_installed()
        && !threads::is_ours()
        && (!instrument::is_in_call() || mailbox_hook::is_in_handler())
}

extern "C" fn access(start: usize, bytes: usize, is_write: bool, return_address: usize) {
    ThreadLog::with(|thread| {
        let Some(start) = thread.recorder.locate(start) else { return };
        let site = thread.hook_site("", return_address);
        thread.push_plain(Plain { site, start, bytes, is_write });
        // A store to another PE may end a wait there.
        if is_write && start.pe as usize != thread.recorder.pe {
            thread.commit();
        } else if thread.pending_bytes() >= BATCH_BYTES {
            if is_in_program() { thread.commit() } else { _ = thread.commit_without_waiting() }
        }
    });
}

/// Logs `records` at once, behind the thread's loads and stores.
fn log_now(records: impl FnOnce(&mut ThreadLog)) {
    if is_in_program() && ThreadLog::with(|_| ()).is_some() {
        flush_accesses(true);
        ThreadLog::with(|thread| {
            thread.streak.forget();
            records(thread);
            thread.commit_without_waiting();
        });
    }
}

/// Freeing memory counts as a store to all of it. Whoever gets the memory next starts afresh.
extern "C" fn free(start: usize, bytes: usize, return_address: usize) {
    if filter::is_watched(&(start..start + bytes)) {
        log_now(|thread| {
            let start = thread.recorder.private(start);
            let site = (return_address != 0).then(|| thread.hook_site("free", return_address));
            thread.push(Record::Free { site, start, bytes });
        });
    }
}

extern "C" fn synchronize(key: usize, is_release: bool) {
    log_now(|thread| {
        // An atomic load of the same address acquires it too.
        let object = Object::Memory(thread.recorder.locate(key).unwrap_or(thread.recorder.private(key)));
        thread.push(if is_release { Record::Release(object) } else { Record::Acquire(object) });
    });
}

/// An atomic of the language. On symmetric memory it also synchronises with other PEs.
extern "C" fn atomic(address: usize, width: usize, is_release: bool, return_address: usize) {
    log_now(|thread| {
        let Some(place) = thread.recorder.locate(address) else { return };
        if is_release {
            if place.space != Space::Private {
                let site = thread.hook_site("", return_address);
                thread.push(Record::Atomic { site, word: place, width: width as u8 });
            }
            thread.push(Record::Release(Object::Memory(place)));
        } else {
            if place.space != Space::Private {
                thread.push_ticket();
            }
            thread.push(Record::See(Sight::Word { place, width, condition: None }));
        }
        thread.commit();
    });
}

/// A second thread is running the program's code, or is about to be started.
extern "C" fn note_thread(is_running: bool) {
    if is_running || is_in_program() {
        filter::note_threads();
    }
}
