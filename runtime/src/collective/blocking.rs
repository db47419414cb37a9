//! The blocking collectives. `dest` and `source` are symmetric and name the same objects on every member.

use super::agreement::CallSummary;
use super::algorithms::{Disagreement, Placement, Strides, Words};
use super::arguments::{Arguments, vector_bytes};
use super::messenger::run;
use super::{ActiveCollective, ReduceOp, Reduction, RootDest, Scan, Team};
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::fatal::fatal;
use crate::progress::status;
use crate::{context, instrument};

/// Waits for all members.
#[inline(always)]
pub fn sync(routine: Routine, team: &Team) {
    let active = begin_sync(routine, team);
    run(team.state.sync(&active.messenger));
}

#[inline(always)]
fn begin_sync(routine: Routine, team: &Team) -> ActiveCollective<'_> {
    if team.is_world() {
        status::count_world_sync();
    }
    ActiveCollective::begin_barrier(routine, team)
}

/// Completes the default context's operations, then waits for all members.
#[inline(always)]
pub fn barrier(routine: Routine, team: &Team) {
    let _observed = instrument::enter(routine);
    context::default_context().quiet(routine);
    sync(routine, team);
}

/// A [`barrier`] that also compares `words` between the members. If they differ it calls `on_mismatch`, which must end
/// the job. `meanwhile` runs while the flags are in flight, so no other member may depend on it.
#[inline(always)]
pub(crate) fn barrier_comparing(
    routine: Routine,
    team: &Team,
    words: Words,
    meanwhile: impl FnOnce(),
    on_mismatch: impl Fn(Disagreement),
) {
    context::default_context().quiet(routine);
    let active = begin_sync(routine, team);
    run(team.state.sync_comparing(&active.messenger, words, meanwhile, on_mismatch));
}

/// Copies the `source` of member `root` to `dest`.
///
/// # Safety
/// All members pass the same arguments, `dest` is ready on all of them, and nothing else uses the buffers.
pub unsafe fn broadcast(
    routine: Routine,
    team: &Team,
    dest: *mut u8,
    source: *const u8,
    bytes: usize,
    root: i32,
    root_dest: RootDest,
) {
    let arguments = Arguments::new(routine, team, dest, source);
    let root = arguments.check_broadcast(bytes, root, root_dest);
    let active =
        ActiveCollective::begin(routine, team, || arguments.call(bytes, [("bytes", bytes), ("root", root)]));
    if bytes > 0 {
        // SAFETY: the caller's promise.
        run(unsafe { team.state.broadcast(&active.messenger, arguments.buffers, bytes, root, root_dest) });
    }
}

/// Concatenates `bytes` from each member.
///
/// # Safety
/// As for [`broadcast`].
pub unsafe fn fcollect(routine: Routine, team: &Team, dest: *mut u8, source: *const u8, bytes: usize) {
    let arguments = Arguments::new(routine, team, dest, source);
    let total = bytes.saturating_mul(team.n_pes());
    arguments.check_spans(total, bytes);
    let active = ActiveCollective::begin(routine, team, || arguments.collect_call(bytes, [("bytes", bytes)]));
    if bytes > 0 {
        let block = Placement { offset: bytes * team.my_pe(), bytes, total, uniform: true };
        // SAFETY: the caller's promise.
        run(unsafe { team.state.collect(&active.messenger, arguments.buffers, block) });
    }
}

/// Concatenates blocks whose lengths may differ, and returns the total length.
///
/// # Safety
/// As for [`broadcast`], except that `bytes` may differ between the members.
pub unsafe fn collect(
    routine: Routine,
    team: &Team,
    dest: *mut u8,
    source: *const u8,
    bytes: usize,
) -> usize {
    // SAFETY: the caller's promise.
    unsafe { collect_within(routine, team, dest, usize::MAX, source, bytes) }
        .unwrap_or_else(|error| fatal(routine, error))
}

/// Like [`collect`], but fails on all members, writing nothing, if the total exceeds any one's `capacity`.
///
/// # Safety
/// As for [`collect`].
pub unsafe fn collect_within(
    routine: Routine,
    team: &Team,
    dest: *mut u8,
    capacity: usize,
    source: *const u8,
    bytes: usize,
) -> Result<usize> {
    let arguments = Arguments::new(routine, team, dest, source);
    arguments.check_spans(0, bytes);
    let active = ActiveCollective::begin(routine, team, || CallSummary::new([]));
    // SAFETY: the reduction is of this type, for which any bytes are valid.
    let all = unsafe {
        active.reduce_value(CollectSizes { total: bytes, capacity }, Reduction::of::<CollectSizes>())
    };
    // If the members are in different calls, the result is garbage. Clamp it to this member's buffers.
    let (total, capacity) = (all.total.max(bytes), all.capacity.min(capacity));
    if total > capacity {
        let message = format!("the members give {total} bytes in all, but dest holds only {capacity}");
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    arguments.check_spans(total, 0);
    if total > 0 {
        // `dest` need only agree between the members if it is used, which is known only now.
        active.check_more(|| arguments.collect_call(total, []));
        let offset = run(team.state.sum_before(&active.messenger, bytes)).min(total - bytes);
        let block = Placement { offset, bytes, total, uniform: false };
        // SAFETY: the caller's promise.
        run(unsafe { team.state.collect(&active.messenger, arguments.buffers, block) });
    }
    Ok(total)
}

#[derive(Clone, Copy)]
#[repr(C)]
struct CollectSizes {
    total: usize,
    capacity: usize,
}

impl ReduceOp for CollectSizes {
    type Element = Self;
    const NAME: &'static str = "room";

    fn apply(left: Self, right: Self) -> Self {
        Self { total: left.total.saturating_add(right.total), capacity: left.capacity.min(right.capacity) }
    }
}

/// Gives block `k` of each member's `source` to member `k`; `bytes` is the length of a block.
///
/// # Safety
/// As for [`broadcast`].
pub unsafe fn alltoall(routine: Routine, team: &Team, dest: *mut u8, source: *const u8, bytes: usize) {
    let arguments = Arguments::new(routine, team, dest, source);
    arguments.check_alltoall(bytes);
    let active = ActiveCollective::begin(routine, team, || arguments.call(bytes, [("bytes", bytes)]));
    if bytes > 0 {
        // SAFETY: the caller's promise.
        run(unsafe { team.state.alltoall(&active.messenger, arguments.buffers, bytes) });
    }
}

/// An all-to-all of `count` elements for each pair, which lie `dst` and `sst` elements apart.
///
/// # Safety
/// As for [`broadcast`].
#[expect(clippy::too_many_arguments, reason = "the standard's")]
pub unsafe fn alltoalls(
    routine: Routine,
    team: &Team,
    dest: *mut u8,
    source: *const u8,
    element_bytes: usize,
    dst: isize,
    sst: isize,
    count: usize,
) {
    if count == 0 || (dst, sst) == (1, 1) {
        // SAFETY: the caller's promise.
        return unsafe { alltoall(routine, team, dest, source, count.saturating_mul(element_bytes)) };
    }
    if dst < 1 || sst < 1 {
        fatal(routine, format_args!("the strides are {dst} and {sst}; both must be at least 1"));
    }
    let [dest_stride, source_stride] = [dst, sst].map(|stride| element_bytes.saturating_mul(stride as usize));
    let strides = Strides { element: element_bytes, dest: dest_stride, source: source_stride, count };
    let arguments = Arguments::new(routine, team, dest, source);
    arguments.check_strided_alltoall(strides);
    let values =
        [("element bytes", element_bytes), ("dst", dst as usize), ("sst", sst as usize), ("count", count)];
    let active = ActiveCollective::begin(routine, team, || arguments.call(count, values));
    // SAFETY: the caller's promise.
    run(unsafe { team.state.alltoall_strided(&active.messenger, arguments.buffers, strides) });
}

/// Combines the members' vectors of `count` elements; every member gets the same bits.
///
/// # Safety
/// As for [`broadcast`]; the reduction's function must honour [`Combine`](super::kernels::Combine).
pub unsafe fn reduce(
    routine: Routine,
    team: &Team,
    dest: *mut u8,
    source: *const u8,
    count: usize,
    reduction: Reduction,
) {
    let arguments = Arguments::new(routine, team, dest, source);
    let bytes = arguments.check_reduction(count, &reduction);
    let active = ActiveCollective::begin(routine, team, || arguments.reduction_call(count, &reduction));
    if bytes > 0 {
        // SAFETY: the caller's promise.
        run(unsafe { team.state.reduce(&active.messenger, arguments.buffers, bytes, &reduction) });
    }
}

/// Reduces a short vector in place, in any memory. No other member touches the buffer, so members whose
/// arguments differ get wrong values or hang, but nothing worse.
///
/// # Safety
/// `buffer` holds `count` elements, and the reduction's function honours [`Combine`](super::kernels::Combine).
pub unsafe fn reduce_private(
    routine: Routine,
    team: &Team,
    buffer: *mut u8,
    count: usize,
    reduction: Reduction,
) {
    let bytes = vector_bytes(routine, count, &reduction);
    let active = ActiveCollective::begin(routine, team, || CallSummary::reduction(count, &reduction));
    // SAFETY: the caller's promise.
    run(unsafe { team.state.reduce_private(&active.messenger, buffer, bytes, &reduction) });
}

/// Gives each member the combination of the vectors up to its own.
///
/// # Safety
/// As for [`reduce`].
pub unsafe fn scan(
    routine: Routine,
    team: &Team,
    dest: *mut u8,
    source: *const u8,
    count: usize,
    reduction: Reduction,
    kind: Scan,
) {
    let arguments = Arguments::new(routine, team, dest, source);
    let bytes = arguments.check_reduction(count, &reduction);
    let active = ActiveCollective::begin(routine, team, || arguments.reduction_call(count, &reduction));
    if bytes > 0 {
        // SAFETY: the caller's promise.
        run(unsafe { team.state.scan(&active.messenger, arguments.buffers, bytes, &reduction, kind) });
    }
}
