//! The blocking and non-blocking forms of all-to-all-v.

use super::agreement::CallSummary;
use super::algorithms::{Blocks, Failure};
use super::arguments::Arguments;
use super::messenger::run;
use super::nonblocking::start_fallible;
use super::{ActiveCollective, Team};
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::ranges::overlap;
use crate::fatal::fatal;
use crate::peer::counter::Counter;
use crate::{instrument, memory};

/// Gives block `k` of each member's `source` to member `k`, which packs its blocks into `dest` in the order of the
/// members. `received` gets the number of elements in each.
///
/// If any member's `dest` is too small, this fails on all members. No `dest` is written then, but `received` is.
///
/// # Safety
/// `dest` is the same symmetric object on all members, `source` holds the blocks, `received` is writable, and nothing
/// else uses any of them.
#[inline]
pub unsafe fn alltoallv(routine: Routine, team: &Team, blocks: Blocks, received: *mut [usize]) -> Result<()> {
    let arguments = Arguments::new(routine, team, blocks.dest, blocks.source);
    let blocks = checked(&arguments, blocks, received);
    // SAFETY: it is writable, and overlaps no other argument.
    let received = unsafe { &mut *received };
    let active = ActiveCollective::begin(routine, team, || summary(&arguments));
    // SAFETY: the caller's promise.
    let outcome = run(unsafe { team.state.alltoallv(&active.messenger, &blocks, received) });
    conclude(routine, outcome, received, blocks.element_bytes)
}

/// Starts an [`alltoallv`], and copies the counts. If a `dest` is too small, `done` counts an error instead of a success.
///
/// # Safety
/// As for the blocking form, until `done` has counted the call. `received` is writable until then.
pub unsafe fn alltoallv_nb(
    routine: Routine,
    team: &Team,
    blocks: Blocks,
    received: *mut [usize],
    done: &Counter,
) {
    let arguments = Arguments::non_blocking(routine, team, blocks.dest, blocks.source);
    let blocks = checked(&arguments, blocks, received);
    let (counts, blocks) = (blocks.counts.to_vec(), Blocks { counts: &[], ..blocks });
    let call = || summary(&arguments);
    start_fallible(routine, team, done, false, call, async move |state, messenger| {
        // The algorithm gets an array of its own, because it trusts what it has written there.
        let (blocks, mut sizes) = (Blocks { counts: &counts, ..blocks }, vec![0; counts.len()]);
        // SAFETY: the caller's promise.
        let outcome = unsafe { state.alltoallv(messenger, &blocks, &mut sizes).await };
        let has_succeeded = conclude(routine, outcome, &mut sizes, blocks.element_bytes).is_ok();
        // SAFETY: the caller's promise, and both arrays have a word for each member.
        unsafe { memory::copy(received.cast(), sizes.as_ptr().cast(), size_of_val(&*sizes)) };
        has_succeeded
    });
}

/// Checks the buffers, and reports that they will be used. A `dest` that is empty may be null, so that a program can ask
/// for the sizes alone, but then nothing can be delivered through it.
#[inline]
fn checked<'a>(arguments: &Arguments, blocks: Blocks<'a>, received: *const [usize]) -> Blocks<'a> {
    let (Arguments { routine, team, .. }, Blocks { dest, capacity, source, .. }) = (*arguments, blocks);
    assert!(
        blocks.counts.len() == team.n_pes() && received.len() == team.n_pes() && blocks.element_bytes > 0
    );
    let total =
        blocks.counts.iter().copied().fold(0, usize::saturating_add).saturating_mul(blocks.element_bytes);
    if total > isize::MAX as usize {
        fatal(routine, "the blocks add up to more than memory can hold; is a size negative?");
    }
    if total > 0 && source.is_null() {
        fatal(routine, format_args!("source is NULL, but the blocks add up to {total} bytes"));
    }
    arguments.check_spans(capacity, 0);
    let (written, read) = ((dest.addr(), capacity), (source.addr(), total));
    let [sent, sizes] =
        [std::ptr::from_ref(blocks.counts), received].map(|array| (array.addr(), size_of_val(blocks.counts)));
    if overlap(sent, sizes) {
        fatal(routine, "received_bytes and send_bytes overlap; give each an array of its own");
    }
    if overlap(sent, written) || overlap(sizes, written) || overlap(sizes, read) {
        fatal(routine, "an array of sizes lies within dest or source; give the sizes memory of their own");
    }
    if overlap(written, read) {
        let sizes = format_args!("here of {capacity} and {total} bytes");
        fatal(
            routine,
            format_args!("dest and source overlap; an all-to-all-v needs disjoint arrays, {sizes}"),
        );
    }
    if instrument::is_on() {
        arguments.report_buffers(0, total, |_, _| ());
        arguments.report_sizes(received);
    }
    let is_symmetric = capacity > 0 || team.job.memory.is_symmetric(dest, 1);
    Blocks { reach: if is_symmetric { blocks.reach } else { 0 }, ..blocks }
}

/// Only `dest` has to agree between the members.
fn summary(arguments: &Arguments) -> CallSummary {
    arguments.collect_call(1, [])
}

/// Turns the sizes in `received` from bytes into elements, and the outcome into the caller's.
#[inline]
fn conclude(
    routine: Routine,
    outcome: std::result::Result<(), Failure>,
    received: &mut [usize],
    element_bytes: usize,
) -> Result<()> {
    if element_bytes > 1 {
        received.iter_mut().for_each(|size| *size /= element_bytes);
    }
    outcome.map_err(|failure| explain(routine, failure))
}

#[cold]
fn explain(routine: Routine, failure: Failure) -> Error {
    match failure {
        Failure::Overflow { member } => Error::new(
            ErrorKind::InvalidArgument,
            format_args!(
                "the blocks for member {member} do not fit in its dest; its received counts say what it needs"
            ),
        ),
        Failure::OutOfReach => fatal(
            routine,
            "another member's dest is not this PE's; all members must pass the same symmetric dest, even if they receive nothing",
        ),
    }
}
