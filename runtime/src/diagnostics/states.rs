//! Formats the hang report. PEs in the same state share a line.

use std::collections::HashMap;
use std::fmt::Write;

use crate::base::language::{Language, name_pes};

/// One PE's state; `None` if it did not answer.
pub(super) type PeState = Option<Answer>;

pub(super) struct Answer {
    /// The routine and what it waits for, if the PE is in a long wait.
    pub wait: Option<String>,
    /// The line that called that routine and what it waits on, as far as they are known.
    pub details: String,
    pub world_syncs: u64,
    pub has_departed: bool,
}

pub(super) fn describe(states: &[PeState]) -> String {
    let least_syncs = states.iter().flatten().map(|answer| answer.world_syncs).min().unwrap_or(0);
    let laggards: Vec<usize> = (0..states.len())
        .filter(|&pe| states[pe].as_ref().is_some_and(|answer| answer.world_syncs == least_syncs))
        .collect();
    let missing = format!(", missing {}", name_pes(&laggards));
    // The key is what the PEs are doing, whether the list of laggards follows, which can be long, and the details.
    let mut groups: HashMap<(String, bool, &str), Vec<usize>> = HashMap::new();
    for (pe, state) in states.iter().enumerate() {
        let mut is_ahead = false;
        let doing = match state {
            None => "not answering: stopped, or cut off".to_owned(),
            Some(Answer { has_departed: true, .. }) => {
                format!("exiting without {}", Language::current().finalize())
            }
            Some(Answer { wait: None, .. }) => "not waiting in the library: computing, or polling".to_owned(),
            // This PE has entered a world barrier that others have not, so it is waiting for those.
            Some(Answer { wait: Some(wait), world_syncs, .. }) if *world_syncs > least_syncs => {
                is_ahead = true;
                format!("in {}", wait.split(' ').next().unwrap_or_default())
            }
            Some(Answer { wait: Some(wait), .. }) => format!("in {wait}"),
        };
        let details =
            state.as_ref().filter(|answer| !answer.has_departed).map_or("", |answer| &answer.details);
        groups.entry((doing, is_ahead, details)).or_default().push(pe);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_unstable_by_key(|(_, pes)| pes[0]);
    groups.iter().fold(String::new(), |mut text, ((doing, is_ahead, details), pes)| {
        let _ = write!(text, "\n  {} {doing}{}", name_pes(pes), if *is_ahead { &missing } else { "" });
        if details.is_empty() { text } else { text + "\n    " + details }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pes_in_a_barrier_are_grouped_and_told_who_is_missing() {
        let state = |wait: Option<&str>, world_syncs| {
            Some(Answer {
                wait: wait.map(str::to_owned),
                details: String::new(),
                world_syncs,
                has_departed: false,
            })
        };
        let barrier = |pe: usize| state(Some(&format!("shmem_barrier_all for PE {pe}")), 5);
        let states = [
            barrier(1),
            barrier(3),
            barrier(0),
            state(Some("shmem_int_wait_until for == 42, sees 0"), 4),
            barrier(2),
            state(None, 4),
            None,
        ];
        assert_eq!(
            describe(&states),
            "\n  PEs 0-2, 4 in shmem_barrier_all, missing PEs 3, 5\
             \n  PE 3 in shmem_int_wait_until for == 42, sees 0\
             \n  PE 5 not waiting in the library: computing, or polling\
             \n  PE 6 not answering: stopped, or cut off"
        );
    }
}
