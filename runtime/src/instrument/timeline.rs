//! When each of this PE's threads was in which routine, in a bounded number of spans.
//!
//! Whenever the spans exceed the bound, neighbouring ones are merged. So a long run shows in less detail, but whole.

use std::cell::Cell;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use crate::base::error::Routine;

/// The spans of a whole job, and the most PEs that share them.
const JOB_SPANS: usize = 1 << 16;
const MOST_PES: usize = 2048;
const MOST_SPANS: usize = 8192;
/// Later threads share the last track.
const MOST_TRACKS: usize = 8;
const SEVERAL_ROUTINES: Routine = "several routines";

/// One call, or several that followed each other on one thread. Times are nanoseconds since the first init.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub routine: Routine,
    pub start: u64,
    pub end: u64,
    pub calls: u64,
    /// The time within the calls.
    pub busy: u64,
}

struct Timeline {
    origin: (Instant, SystemTime),
    limit: usize,
    /// A span takes in its successor if together they last no longer than this.
    resolution: u64,
    tracks: Vec<Vec<Span>>,
}

static TIMELINE: Mutex<Option<Timeline>> = Mutex::new(None);

thread_local! {
    static TRACK: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The most spans that a PE keeps.
pub(crate) fn limit(pe: usize, n_pes: usize) -> usize {
    if pe < MOST_PES { MOST_SPANS.min(JOB_SPANS / n_pes.min(MOST_PES)) } else { 0 }
}

/// Begins the timeline, unless an earlier job of the process has.
pub(crate) fn start(limit: usize) {
    let origin = (Instant::now(), SystemTime::now());
    TIMELINE.lock().get_or_insert(Timeline { origin, limit, resolution: 0, tracks: Vec::new() });
}

/// The calling thread is returning from a call that took this long.
pub(super) fn record(routine: Routine, time: Duration) {
    let mut timeline = TIMELINE.lock();
    let Some(timeline) = timeline.as_mut().filter(|timeline| timeline.limit > 0) else { return };
    let track = TRACK.get().unwrap_or(timeline.tracks.len().min(MOST_TRACKS - 1));
    TRACK.set(Some(track));
    let (end, busy) = (timeline.origin.0.elapsed().as_nanos() as u64, time.as_nanos() as u64);
    timeline.add(track, Span { routine, start: end.saturating_sub(busy), end, calls: 1, busy });
}

/// When the timeline began, how long ago that is, and each thread's spans.
pub(crate) fn read() -> (SystemTime, Duration, Vec<Vec<Span>>) {
    let timeline = TIMELINE.lock();
    let Timeline { origin, tracks, .. } = timeline.as_ref().expect("the job is profiled");
    (origin.1, origin.0.elapsed(), tracks.clone())
}

impl Span {
    fn absorb(&mut self, next: &Self, resolution: u64) -> bool {
        let start = self.start.min(next.start);
        let fits = next.end - start <= resolution;
        if fits {
            let routine = if self.routine == next.routine { self.routine } else { SEVERAL_ROUTINES };
            *self = Self {
                routine,
                start,
                end: next.end,
                calls: self.calls + next.calls,
                busy: self.busy + next.busy,
            };
        }
        fits
    }
}

impl Timeline {
    fn len(&self) -> usize {
        self.tracks.iter().map(Vec::len).sum()
    }

    fn add(&mut self, track: usize, span: Span) {
        self.tracks.resize_with(self.tracks.len().max(track + 1), Vec::new);
        if !self.tracks[track].last_mut().is_some_and(|last| last.absorb(&span, self.resolution)) {
            self.tracks[track].push(span);
        }
        if self.len() > self.limit {
            // Making room for many keeps the cost for each call constant.
            while self.len() > self.limit * 3 / 4 {
                self.resolution = 2 * self.resolution + 1;
                let resolution = self.resolution;
                self.tracks
                    .iter_mut()
                    .for_each(|track| track.dedup_by(|next, last| last.absorb(next, resolution)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_every_call_and_its_long_waits_within_the_limit() {
        let (origin, limit) = ((Instant::now(), SystemTime::now()), limit(0, 65_536));
        let (mut timeline, mut now) = (Timeline { origin, limit, resolution: 0, tracks: Vec::new() }, 0);
        for call in 0..10_000 {
            let (routine, busy) = if call == 5000 { ("long", 10_000_000) } else { ("short", 10) };
            timeline.add(call % 2, Span { routine, start: now, end: now + busy, calls: 1, busy });
            now += busy + 90;
            assert!(timeline.len() <= limit);
        }
        let spans = || timeline.tracks.iter().flatten();
        assert_eq!(spans().map(|span| span.calls).sum::<u64>(), 10_000);
        assert!(spans().any(|span| span.routine == "long" && span.calls == 1));
    }
}
