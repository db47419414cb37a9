//! Lets a target that is waiting in the library make part of a long copy.
//!
//! The kernel copies between processes page by page, at about half the speed of a copy through a mapping. So the origin
//! offers the copy in pieces. It takes them from the front, while the target, if it has time, takes them from the back.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

/// A shorter copy is over before the target has joined it.
const LEAST_BYTES: usize = 512 << 10;
/// A piece is worth its system call, and yet so short that both sides finish at about the same time.
const PIECE_BYTES: usize = 32 << 10;
/// More pieces at a time would keep the target long from what it is waiting for.
const MOST_HELPED: u32 = 8;

/// A contiguous copy between world PE `origin` and its target. Each address is in its own process.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Task {
    pub origin: usize,
    pub is_put: bool,
    pub at_origin: usize,
    pub at_target: usize,
    pub bytes: usize,
}

impl Task {
    fn pieces(self, pieces: Range<u32>) -> Self {
        let [start, end] =
            [pieces.start, pieces.end].map(|piece| self.bytes.min(piece as usize * PIECE_BYTES));
        Self {
            at_origin: self.at_origin + start,
            at_target: self.at_target + start,
            bytes: end - start,
            ..self
        }
    }
}

/// The one copy that a target is being offered. It lies in shared memory, and zeros mean that there is none.
#[derive(Default)]
#[repr(C)]
pub(super) struct Offer {
    /// The range of pieces that nobody has taken, with its end in the high half.
    untaken: AtomicU64,
    /// How many pieces the target is done with, and whether any of those failed.
    returned: AtomicUsize,
    has_failed: AtomicBool,
    /// An origin is using the offer. It sets the fields below before there is a piece to take, and keeps them until all
    /// are returned.
    is_held: AtomicBool,
    is_put: AtomicBool,
    origin: AtomicUsize,
    at_origin: AtomicUsize,
    at_target: AtomicUsize,
    bytes: AtomicUsize,
}

fn unpack(untaken: u64) -> Range<u32> {
    untaken as u32..(untaken >> 32) as u32
}

/// Each side takes half of what is left, so that it makes few system calls and the last ones are short.
fn half(untaken: u64) -> u32 {
    unpack(untaken).len().div_ceil(2) as u32
}

impl Offer {
    /// The origin's side. `copy` makes a part of the task, and `wait` returns once its argument holds.
    pub fn share<E>(
        &self,
        task: Task,
        copy: impl Fn(Task) -> Result<(), E>,
        wait: impl FnOnce(&dyn Fn() -> bool),
    ) -> Result<(), E> {
        if task.bytes < LEAST_BYTES || self.is_held.swap(true, Acquire) {
            return copy(task);
        }
        let all = task.bytes.div_ceil(PIECE_BYTES) as u32;
        self.publish(task, all);
        let (mut outcome, mut own) = (Ok(()), 0);
        while let Some(pieces) = self.take_front() {
            own = pieces.end;
            outcome = outcome.and_then(|()| copy(task.pieces(pieces)));
        }
        wait(&|| self.returned.load(Acquire) == (all - own) as usize);
        let has_failed = self.has_failed.load(Relaxed);
        self.is_held.store(false, Release);
        // The target may lack the right to copy, or the origin's buffer may be of a kind that only its owner can use.
        if has_failed { outcome.and_then(|()| copy(task.pieces(own..all))) } else { outcome }
    }

    fn publish(&self, task: Task, pieces: u32) {
        self.origin.store(task.origin, Relaxed);
        self.is_put.store(task.is_put, Relaxed);
        self.at_origin.store(task.at_origin, Relaxed);
        self.at_target.store(task.at_target, Relaxed);
        self.bytes.store(task.bytes, Relaxed);
        self.returned.store(0, Relaxed);
        self.has_failed.store(false, Relaxed);
        self.untaken.store(u64::from(pieces) << 32, Release);
    }

    fn take_front(&self) -> Option<Range<u32>> {
        let take = |untaken| (half(untaken) > 0).then(|| untaken + u64::from(half(untaken)));
        let before = self.untaken.fetch_update(Relaxed, Relaxed, take).ok()?;
        Some(unpack(before).start..unpack(before).start + half(before))
    }

    #[inline]
    fn take_back(&self) -> Option<Range<u32>> {
        let count = |untaken| half(untaken).min(MOST_HELPED);
        let take = |untaken| (count(untaken) > 0).then(|| untaken - (u64::from(count(untaken)) << 32));
        let before = self.untaken.fetch_update(Acquire, Relaxed, take).ok()?;
        Some(unpack(before).end - count(before)..unpack(before).end)
    }

    /// The target's side. It makes one part with `copy`, which says whether it could. Returns false if there is none.
    #[inline]
    pub fn help(&self, copy: impl FnOnce(Task) -> bool) -> bool {
        let Some(pieces) = self.take_back() else { return false };
        let task = Task {
            origin: self.origin.load(Relaxed),
            is_put: self.is_put.load(Relaxed),
            at_origin: self.at_origin.load(Relaxed),
            at_target: self.at_target.load(Relaxed),
            bytes: self.bytes.load(Relaxed),
        };
        if !copy(task.pieces(pieces.clone())) {
            self.has_failed.store(true, Relaxed);
        }
        self.returned.fetch_add(pieces.len(), Release);
        true
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use parking_lot::Mutex;

    use super::*;

    fn task(origin: usize, bytes: usize) -> Task {
        Task { origin, is_put: origin != 1, at_origin: origin << 32, at_target: 7, bytes }
    }

    fn spin(ready: &dyn Fn() -> bool) {
        while !ready() {
            thread::yield_now();
        }
    }

    /// Checks that the parts make up the task, with no byte twice.
    fn assert_covered(task: Task, mut parts: Vec<Task>) {
        parts.sort_by_key(|part| part.at_origin);
        let end = parts.iter().fold(0, |done, part| {
            let (at_origin, at_target) = (task.at_origin + done, task.at_target + done);
            assert_eq!(*part, Task { at_origin, at_target, bytes: part.bytes, ..task });
            done + part.bytes
        });
        assert_eq!(end, task.bytes);
    }

    #[test]
    fn a_target_takes_pieces_from_the_back_and_the_origin_repeats_them_if_one_fails() {
        for succeeds in [true, false] {
            let (offer, task, parts) =
                (Offer::default(), task(1, 40 * PIECE_BYTES + 5), Mutex::new(Vec::new()));
            let mut helped = Vec::new();
            let helping = Mutex::new(&mut helped);
            let copy = |part| {
                parts.lock().push(part);
                offer.help(|part| {
                    helping.lock().push(part);
                    succeeds
                });
                Ok::<(), ()>(())
            };
            offer.share(task, copy, |ready| assert!(ready())).unwrap();
            assert_eq!(helped, [33..41, 30..33, 29..30].map(|pieces| task.pieces(pieces)));
            assert_covered(task, [parts.into_inner(), if succeeds { helped } else { Vec::new() }].concat());
            assert!(!offer.help(|_| unreachable!()));
        }
    }

    #[test]
    fn a_failed_origin_leaves_the_offer_free() {
        let offer = Offer::default();
        assert_eq!(offer.share(task(0, LEAST_BYTES), |_| Err("fault"), spin), Err("fault"));
        assert!(!offer.help(|_| unreachable!()) && !offer.is_held.load(Relaxed));
    }

    #[test]
    fn every_byte_is_copied_once_before_the_origin_goes_on() {
        let (offer, parts) = (Offer::default(), [const { Mutex::new(Vec::new()) }; 3]);
        let running = AtomicUsize::new(parts.len());
        let copy = |part: Task| {
            thread::yield_now();
            parts[part.origin].lock().push(part);
            Ok::<(), ()>(())
        };
        let help = || {
            offer.help(|part| copy(part).is_ok());
            running.load(Relaxed) == 0
        };
        let run = |origin: usize| {
            let _ending = scopeguard::guard((), |()| _ = running.fetch_sub(1, Relaxed));
            let mut random = fastrand::Rng::with_seed(origin as u64);
            for _ in 0..if cfg!(miri) { 5 } else { 1000 } {
                let task = task(origin, random.usize(1..5 * LEAST_BYTES));
                offer.share(task, copy, spin).unwrap();
                assert_covered(task, std::mem::take(&mut parts[origin].lock()));
            }
        };
        thread::scope(|scope| {
            (0..2).for_each(|_| _ = scope.spawn(|| spin(&help)));
            (0..parts.len()).for_each(|origin| _ = scope.spawn(move || run(origin)));
        });
    }
}
