//! Reads other PEs' control segments for a report. It never blocks on a PE, because that PE may be the one that is stuck.

use std::ops::Range;
use std::time::{Duration, Instant};

use bytemuck::Pod;

use crate::base::error::Routine;
use crate::{context, memory};

pub(super) const ROUTINE: Routine = "the hang report";
/// How long other PEs' progress threads get to answer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);
/// How many PEs are asked at a time, which bounds the memory of a report.
const ASKED_AT_ONCE: usize = 8192;

pub(super) fn wait_for_answers(is_done: impl Fn() -> bool) {
    let deadline = Instant::now() + ANSWER_TIMEOUT;
    while !is_done() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Each PE's copy of a value whose last byte is always zero, or `None` if the PE has not answered.
///
/// # Safety
/// The value is in the control segment.
pub(super) unsafe fn gather<T: Pod>(value: *const T, pes: Range<usize>) -> impl Iterator<Item = Option<T>> {
    // SAFETY: passed on from our caller.
    pes.clone()
        .step_by(ASKED_AT_ONCE)
        .flat_map(move |first| unsafe { gather_at_once(value, first..pes.end.min(first + ASKED_AT_ONCE)) })
}

unsafe fn gather_at_once<T: Pod>(value: *const T, pes: Range<usize>) -> Vec<Option<T>> {
    let bytes = size_of::<T>();
    let mut buffer = vec![0xFF; pes.len() * bytes];
    let base = buffer.as_mut_ptr();
    // SAFETY: each PE has its own part of the buffer, which is kept while any answer is outstanding.
    let (has_answered, answer) = unsafe {
        for (index, pe) in pes.clone().enumerate() {
            context::internal().get_nbi(ROUTINE, base.add(index * bytes), value.cast(), bytes, pe as i32);
        }
        // The buffer starts as all ones, so the last byte shows whether a PE has answered.
        (
            |index: usize| memory::load::<u8>(base.add((index + 1) * bytes - 1)) == 0,
            |index: usize| memory::load::<T>(base.add(index * bytes)),
        )
    };
    wait_for_answers(|| (0..pes.len()).all(has_answered));
    let answers = (0..pes.len()).map(|index| has_answered(index).then(|| answer(index))).collect();
    if !context::internal().is_quiet() {
        std::mem::forget(buffer);
    }
    answers
}
