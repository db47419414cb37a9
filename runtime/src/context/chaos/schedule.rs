//! When each of a worker's held operations leaves. Later ones tend to leave earlier, except across a fence.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

/// The delay of a worker's first burst. Later bursts get less, so that all of them together add little to a long run.
const FIRST_DELAY: Duration = Duration::from_millis(40);
/// The least delay of a burst. One in [`SLOW_ODDS`] gets a hundred times as much.
const LEAST_DELAY: Duration = Duration::from_micros(20);
const SLOW_ODDS: u32 = 128;

/// The time at which an operation leaves, and then its position among those that were held.
type Key = (Instant, u64);

pub(super) struct Entry<T> {
    pub pe: usize,
    /// The fences before it.
    pub fences: u64,
    pub operation: T,
}

/// What is held for one PE.
struct Target {
    /// The fences before its latest operation.
    fences: u64,
    /// The last time at which an operation leaves that came before those fences.
    floor: Instant,
    latest: Instant,
}

pub(super) struct Schedule<T> {
    random: fastrand::Rng,
    entries: BTreeMap<Key, Entry<T>>,
    targets: HashMap<usize, Target>,
    pub fences: u64,
    added: u64,
    /// A burst begins when nothing is held, or behind a fence.
    bursts: u32,
    burst_length: u32,
    burst_delay: Duration,
}

impl<T> Schedule<T> {
    pub fn new(seed: u64) -> Self {
        let (entries, targets, fences, added, bursts, burst_length, burst_delay) = Default::default();
        Self {
            random: fastrand::Rng::with_seed(seed),
            entries,
            targets,
            fences,
            added,
            bursts,
            burst_length,
            burst_delay,
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn add(&mut self, pe: usize, operation: T, now: Instant) {
        let is_first = self.entries.is_empty();
        if is_first {
            self.targets.clear();
        }
        let target =
            self.targets.entry(pe).or_insert(Target { fences: self.fences, floor: now, latest: now });
        let is_behind_fence = std::mem::replace(&mut target.fences, self.fences) != self.fences;
        if is_behind_fence {
            target.floor = target.latest;
        }
        let share = if is_first || is_behind_fence {
            let least = LEAST_DELAY * if self.random.u32(..SLOW_ODDS) == 0 { 100 } else { 1 };
            self.bursts = self.bursts.saturating_add(1);
            (self.burst_delay, self.burst_length) = (least.max(FIRST_DELAY / self.bursts.div_ceil(4)), 1);
            0.75 + self.random.f64() / 4.0
        } else {
            self.burst_length = self.burst_length.saturating_add(1);
            self.random.f64() / f64::from(self.burst_length)
        };
        let due = now.max(target.floor) + self.burst_delay.mul_f64(share);
        target.latest = target.latest.max(due);
        self.added += 1;
        self.entries.insert((due, self.added), Entry { pe, fences: self.fences, operation });
    }

    /// The next operation, unless it leaves after `limit`.
    pub fn take_next(&mut self, limit: Option<Instant>) -> Option<Entry<T>> {
        Some(
            self.entries
                .first_entry()
                .filter(|first| limit.is_none_or(|limit| first.key().0 <= limit))?
                .remove(),
        )
    }

    /// The operations to this PE that a fence puts before any new one, in order.
    pub fn take_fenced(&mut self, pe: usize) -> Vec<Entry<T>> {
        let Some(target) = self.targets.get(&pe) else { return Vec::new() };
        let last = if target.fences == self.fences { target.floor } else { target.latest };
        let is_fenced = |_: &Key, entry: &mut Entry<T>| entry.pe == pe && entry.fences < self.fences;
        self.entries.extract_if(..=(last, u64::MAX), is_fenced).map(|(_, entry)| entry).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_second_operation_overtakes_the_first_but_none_crosses_a_fence_to_its_pe() {
        for seed in 0..if cfg!(miri) { 2 } else { 200 } {
            let (mut schedule, mut random, now) =
                (Schedule::new(seed), fastrand::Rng::with_seed(seed), Instant::now());
            (0..2).for_each(|index| schedule.add(0, index, now));
            let mut left = Vec::from_iter(std::iter::from_fn(|| schedule.take_next(None)));
            assert_eq!([left[0].operation, left[1].operation], [1, 0]);
            for index in 2..500 {
                schedule.add(random.usize(..3), index, now + Duration::from_micros(index));
                match random.u8(..12) {
                    0 | 1 => schedule.fences += 1,
                    2 => left.extend(schedule.take_next(None)),
                    3 => left.extend(schedule.take_fenced(random.usize(..3))),
                    _ => {}
                }
            }
            left.extend(std::iter::from_fn(|| schedule.take_next(None)));
            assert_eq!(left.len(), 500);
            assert!(
                (0..3).all(|pe| left
                    .iter()
                    .filter(|entry| entry.pe == pe)
                    .is_sorted_by_key(|entry| entry.fences))
            );
        }
    }
}
