//! The local checks that the blocking and non-blocking form of a collective share.

use std::sync::Once;

use super::Reduction;
use super::agreement::Call;
use super::schedule::Buffers;
use crate::context::not_symmetric;
use crate::error::Routine;
use crate::fatal::fatal;
use crate::memory::{OWN, Segment};
use crate::message::warn;
use crate::observe::is_checking;
use crate::observe::rules::check_buffer;
use crate::team::Team;

/// The largest element of which the inbox holds one for every round.
const MAX_ELEMENT_BYTES: usize = 96;

/// The buffers of a call, and who is making it.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a> {
    pub routine: Routine,
    pub team: &'a Team,
    pub buffers: Buffers,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub fn new(routine: Routine, team: &'a Team, dest: *mut u8, source: *const u8) -> Self {
        Self { routine, team, buffers: Buffers { dest, source } }
    }

    #[inline]
    pub fn check_spans(&self, dest_bytes: usize, source_bytes: usize) {
        let (memory, Buffers { dest, source }) = (&self.team.job.memory, self.buffers);
        if !memory.is_symmetric(dest, dest_bytes) {
            not_symmetric(self.routine, "dest", dest, dest_bytes);
        }
        // A `const` variable is symmetric too, though no other PE maps it.
        if !memory.is_symmetric(source, source_bytes) && !memory.program.is_constant(source, source_bytes) {
            not_symmetric(self.routine, "source", source, source_bytes);
        }
        check_buffer(self.routine, "dest", dest, dest_bytes);
        check_buffer(self.routine, "source", source, source_bytes);
    }

    #[inline]
    fn overlap(&self, bytes: usize) -> bool {
        self.buffers.dest.addr().abs_diff(self.buffers.source.addr()) < bytes
    }

    /// Returns the root.
    #[inline]
    pub fn check_broadcast(&self, bytes: usize, root: i32) -> usize {
        self.check_spans(bytes, bytes);
        let size: usize = self.team.n_pes();
        usize::try_from(root).ok().filter(|&root| root < size).unwrap_or_else(|| {
            fatal(
                self.routine,
                format_args!("the root is {root}, but members are numbered from 0 to {}", size - 1),
            )
        })
    }

    /// Returns the bytes of a vector.
    #[inline]
    pub fn check_reduction(&self, count: usize, reduction: &Reduction) -> usize {
        let bytes: usize = vector_bytes(self.routine, count, reduction);
        self.check_spans(bytes, bytes);
        if self.buffers.dest.cast_const() != self.buffers.source && self.overlap(bytes) {
            fatal(self.routine, "dest and source overlap; they must be the same array or disjoint");
        }
        bytes
    }

    #[inline]
    pub fn check_alltoall(&self, bytes: usize) {
        let total: usize = bytes.saturating_mul(self.team.n_pes());
        self.check_spans(total, total);
        if self.team.n_pes() > 1 && self.overlap(total) {
            self.report_overlap(total);
        }
    }

    /// Programs that ignore the result pass arrays that are too short, and run on other libraries.
    #[cold]
    fn report_overlap(&self, total: usize) {
        static WARNED: Once = Once::new();
        let cause = format!(
            "dest and source overlap; an all-to-all needs disjoint arrays, here of {total} bytes each"
        );
        if is_checking() || self.buffers.dest.cast_const() == self.buffers.source {
            fatal(self.routine, cause);
        }
        WARNED.call_once(|| warn(format_args!("{}: the result is undefined: {cause}", self.routine)));
    }

    pub fn reduction_call(&self, count: usize, reduction: &Reduction) -> Call {
        self.call(count, [("count", count), ("element bytes", reduction.element_bytes)]).combining(reduction)
    }

    /// The call for checking mode: `values`, and which objects the buffers are, unless `bytes` is 0.
    pub fn call<const N: usize>(&self, bytes: usize, values: [(&'static str, usize); N]) -> Call {
        let name = |address: *const u8, [in_heap, in_globals]: [&'static str; 2]| {
            let place = OWN.locate(address, 1).filter(|_| bytes > 0)?;
            Some((if place.segment == Segment::Heap { in_heap } else { in_globals }, place.offset))
        };
        Call::new(values)
            .and(name(self.buffers.dest, ["dest's heap offset", "dest's offset in the globals"]))
            .and(name(self.buffers.source, ["source's heap offset", "source's offset in the globals"]))
    }
}

#[inline]
pub(super) fn vector_bytes(routine: Routine, count: usize, reduction: &Reduction) -> usize {
    let element_bytes: usize = reduction.element_bytes;
    if !(1..=MAX_ELEMENT_BYTES).contains(&element_bytes) {
        fatal(
            routine,
            format_args!("elements have {element_bytes} bytes; a reduction takes 1 to {MAX_ELEMENT_BYTES}"),
        );
    }
    count.saturating_mul(element_bytes)
}
