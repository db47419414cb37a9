//! Finds out what every PE is doing: its wait, the line that called it, and what it is for.

use std::collections::HashMap;

use super::inquiry::{ROUTINE, gather, wait_for_answers};
use super::states::{self, Answer};
use crate::base::interpreter::CALLED_AT;
use crate::base::language::name_pes;
use crate::base::symbols;
use crate::context::{self, Atomic};
use crate::job::Job;
use crate::memory::{self, Segment, SymmetricAddress, name_global, name_in_heap};
use crate::progress::status::{self, Snapshot, Subject};
use crate::progress::team_progress::{self, TeamProgress};

/// Many PEs time out together, and one report is enough, so they draw numbers from a counter on PE 0. If PE 0 does
/// not answer, all of them report.
pub(super) fn is_first_to_report() -> bool {
    // The word is leaked, because the answer may arrive after this function has given up.
    let earlier: *mut u32 = Box::leak(Box::new(u32::MAX));
    // SAFETY: the result's place lives for ever.
    let read = || unsafe { memory::load::<u32>(earlier.cast()) };
    // SAFETY: as above.
    unsafe { context::internal().atomic_nbi(ROUTINE, earlier, status::reporters(), Atomic::Add(1), 0) };
    wait_for_answers(|| read() != u32::MAX);
    [0, u32::MAX].contains(&read())
}

fn snapshots(pes: std::ops::Range<usize>) -> impl Iterator<Item = Option<Snapshot>> {
    // SAFETY: the block is in the control segment.
    unsafe { gather(status::block(), pes) }
}

/// One line for each group of PEs that are in the same state.
pub(super) fn describe(job: &Job) -> String {
    let (mut lines, mut subjects) = (HashMap::new(), HashMap::new());
    let mut answer = |snapshot: Snapshot| {
        let line = lines.entry(snapshot.callers()).or_insert_with_key(|callers| {
            job.has_one_executable.then(|| symbols::source_line(callers)).flatten()
        });
        let subject = snapshot.subject().and_then(|subject| {
            subjects.entry(subject).or_insert_with(|| describe_subject(job, subject)).clone()
        });
        let text = snapshot.text();
        let (wait, line) =
            text.split_once(CALLED_AT).map_or((&*text, line.as_deref()), |(wait, line)| (wait, Some(line)));
        let details = Vec::from_iter(line.map(|line| format!("called at {line}")).into_iter().chain(subject));
        Answer {
            wait: (snapshot.wait_id != 0).then(|| wait.to_owned()),
            details: details.join(", "),
            world_syncs: snapshot.world_syncs,
            has_departed: snapshot.departed != 0,
        }
    };
    states::describe(&Vec::from_iter(snapshots(0..job.n_pes).map(|snapshot| snapshot.map(&mut answer))))
}

fn describe_subject(job: &Job, subject: Subject) -> Option<String> {
    match subject {
        Subject::Word(SymmetricAddress { segment: Segment::Globals, offset }) => {
            Some(format!("on {}", name_global(offset)))
        }
        Subject::Word(SymmetricAddress { segment, offset }) => {
            let block = match segment {
                Segment::Device => job.memory.device_heap()?.allocator().block_before(offset),
                Segment::Heap => job.memory.allocator().block_before(offset),
                _ => None,
            };
            Some(format!("on {}", name_in_heap(segment, offset, block)))
        }
        Subject::Collective { team, number } => {
            let missing = Vec::from_iter(absentees(job, team, number).map(|(pe, _)| pe));
            (!missing.is_empty()).then(|| format!("missing {} from the collective", name_pes(&missing)))
        }
    }
}

/// The members of a team that have not started its non-blocking collective with this number.
fn absentees(
    job: &Job,
    (leader, workspace): (usize, usize),
    number: u64,
) -> impl Iterator<Item = (usize, TeamProgress)> {
    // SAFETY: the record is in the control segment.
    let records = unsafe { gather(team_progress::record(workspace), 0..job.n_pes) };
    let records = records.enumerate().filter_map(|(pe, record)| Some((pe, record?)));
    records.filter(move |(_, record)| record.is_led_by(leader) && record.started < number)
}

/// In checking mode, explains this PE's wait for a non-blocking collective if another member has made a blocking call in its
/// place. Each then waits for the other, so neither can see the mismatch.
pub(super) fn find_mismatch(job: &Job) -> Option<String> {
    let own = snapshots(job.pe..job.pe + 1).next()??;
    let Subject::Collective { team, number } = own.subject()? else { return None };
    // SAFETY: the record is mapped, and any bytes make one.
    let entered = unsafe { memory::load::<TeamProgress>(team_progress::record(team.1).cast()) }.entered;
    let (pe, _) = absentees(job, team, number).find(|(_, record)| record.entered > entered)?;
    let other = snapshots(pe..pe + 1).next()??;
    // Another thread of either PE could still make the missing call. The answer is there by the next attempt.
    for asked in [job.pe, pe] {
        // SAFETY: the word is symmetric.
        unsafe { context::internal().atomic_post(ROUTINE, status::inquiry(), Atomic::Or(1), asked as i32) };
    }
    [own, other].iter().all(|state| state.others_are_blocked != 0 && state.ends_by_itself == 0).then(|| {
        let blocking = other.text();
        format!(
            "PE {} has started a non-blocking collective, but PE {pe} called {} in its place; \
             all members must use the same form",
            job.pe,
            blocking.split(' ').next().unwrap_or_default()
        )
    })
}
