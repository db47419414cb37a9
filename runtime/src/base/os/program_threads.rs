//! Finds out from `/proc` whether any of the program's threads can still run.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;

use parking_lot::Mutex;

use crate::base::os::descriptors;

/// The threads of the runtime and of the libraries that it loads. They only serve requests, so they cannot end a
/// deadlock.
static EXCLUDED: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

pub(crate) fn current() -> i32 {
    rustix::thread::gettid().as_raw_nonzero().get()
}

/// All threads of the process, by their kernel IDs; none if `/proc` cannot be read.
pub(crate) fn all() -> BTreeSet<i32> {
    const TASKS: &str = "/proc/self/task";
    // The directory has two links, and one more for each thread. Listing it costs far more than this.
    if std::fs::metadata(TASKS).is_ok_and(|tasks| tasks.nlink() == 3) {
        return [current()].into();
    }
    let entries = descriptors::list_directory(TASKS);
    entries.iter().filter_map(|name| name.to_str()?.parse().ok()).collect()
}

/// Records as the runtime's every thread that has appeared since `before`, a list from the start of init.
pub(crate) fn exclude_all_but(before: &BTreeSet<i32>) {
    let (now, mut excluded) = (all(), EXCLUDED.lock());
    // A library's thread may have outlived an earlier job.
    *excluded = now.into_iter().filter(|id| !before.contains(id) || excluded.contains(id)).collect();
}

/// Records the calling thread as the runtime's.
pub(crate) fn exclude_current() {
    EXCLUDED.lock().insert(current());
}

/// If all the program's threads outside `ignored` are blocked until another thread wakes them, returns their total
/// count of voluntary context switches. Two equal answers prove that none of them ran in between.
pub(crate) fn sleeps_if_all_blocked(ignored: &BTreeSet<i32>) -> Option<u64> {
    let threads = all();
    let others: Vec<i32> = threads.difference(&EXCLUDED.lock()).copied().collect();
    let sleeps = others.into_iter().filter(|id| !ignored.contains(id)).map(sleeps_if_blocked);
    (!threads.is_empty()).then(|| sleeps.sum())?
}

/// The thread's count of voluntary context switches, if it has ended or is in a futex wait with no time limit.
/// Joining a thread, locking a mutex and waiting for a condition variable are all such waits.
fn sleeps_if_blocked(thread: i32) -> Option<u64> {
    let read = |file: &str| descriptors::read_to_string(format!("/proc/self/task/{thread}/{file}")).ok();
    let status = read("status")?;
    let field = |name: &str| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    // A main thread that has called `pthread_exit` stays in the list.
    if !field("State:")?.starts_with('Z') {
        let call = read("syscall")?;
        let [number, _word, _operation, _value, timeout, ..] = call.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        (number.parse() == Ok(libc::SYS_futex) && timeout == "0x0").then_some(())?;
    }
    field("voluntary_ctxt_switches:")?.parse().ok()
}
