//! The timeline as `PATH.trace.json`, in the Chrome trace format, which Perfetto opens.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::format::PeProfile;
use crate::instrument::timeline::{self, Span};

/// A PE's timeline on its way to PE 0.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct PeTimeline {
    /// Its start, in nanoseconds on the node's real-time clock.
    origin: u64,
    routines: Vec<String>,
    /// Each is a thread, an index in `routines`, and the start, length, calls and busy time of a [`Span`].
    spans: Vec<[u64; 6]>,
}

impl PeTimeline {
    /// `unfinished` is the text of a wait that has not returned, and how many nanoseconds it has lasted.
    pub fn own(unfinished: Option<(&str, u64)>) -> Self {
        let (origin, elapsed, tracks) = timeline::read();
        let origin = origin.duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        let mut own = Self { origin, ..Self::default() };
        for (thread, track) in tracks.iter().enumerate() {
            for &Span { routine, start, end, calls, busy } in track {
                own.add(thread, routine, [start, end - start, calls, busy]);
            }
        }
        if let Some((text, length)) = unfinished {
            own.add(
                tracks.len(),
                text,
                [(elapsed.as_nanos() as u64).saturating_sub(length), length, 1, length],
            );
        }
        own
    }

    fn add(&mut self, thread: usize, routine: &str, [start, length, calls, busy]: [u64; 4]) {
        let index = self.routines.iter().position(|known| known == routine).unwrap_or_else(|| {
            self.routines.push(routine.to_owned());
            self.routines.len() - 1
        });
        self.spans.push([thread as u64, index as u64, start, length, calls, busy]);
    }
}

pub(super) fn render(pes: &[PeProfile], timelines: &[PeTimeline]) -> String {
    let shown = || pes.iter().zip(timelines).filter(|(_, timeline)| !timeline.spans.is_empty());
    let earliest = shown().map(|(_, timeline)| timeline.origin).min().unwrap_or(0);
    let micros = |nanoseconds: u64| nanoseconds as f64 / 1000.0;
    let events = shown().flat_map(|(&PeProfile { pe, node, .. }, PeTimeline { origin, routines, spans })| {
        // Perfetto takes the process 0 for the kernel's idle task.
        let process = pe + 1;
        let name = json!({"ph": "M", "name": "process_name", "pid": process, "args": {"name": format!("PE {pe} on node {node}")}});
        let spans = spans.iter().map(move |&[thread, routine, start, length, calls, busy]| {
            json!({
                "ph": "X", "name": routines[routine as usize], "pid": process, "tid": 100 * process as u64 + thread,
                "ts": micros(origin - earliest + start), "dur": micros(length),
                "args": {"calls": calls, "in_calls_us": micros(busy)},
            })
        });
        [name].into_iter().chain(spans)
    });
    let lines = Vec::from_iter(events.map(|event: Value| event.to_string()));
    format!("{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{}\n]}}\n", lines.join(",\n"))
}
