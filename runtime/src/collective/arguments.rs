//! The local checks that the blocking and non-blocking form of a collective share.

use std::sync::Once;

use super::agreement::CallSummary;
use super::algorithms::{Strides, UserBuffers};
use super::{MAX_ELEMENT_BYTES, Reduction, RootDest, Team};
use crate::base::error::Routine;
use crate::base::log::warn;
use crate::base::ranges;
use crate::fatal::fatal;
use crate::instrument::{
    self, AccessKind, ArgumentRole, Location, MemoryAccess, ProgramEvent, Until, is_checking,
};
use crate::memory::{LOCAL_SEGMENTS, Segment, not_symmetric};

/// The buffers of a call, and who is making it.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a> {
    pub routine: Routine,
    pub team: &'a Team,
    pub buffers: UserBuffers,
    until: Until,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub fn new(routine: Routine, team: &'a Team, dest: *mut u8, source: *const u8) -> Self {
        Self { routine, team, buffers: UserBuffers { dest, source }, until: Until::Return }
    }

    #[inline]
    pub fn non_blocking(routine: Routine, team: &'a Team, dest: *mut u8, source: *const u8) -> Self {
        Self { until: Until::Counter, ..Self::new(routine, team, dest, source) }
    }

    /// Checks that the buffers are symmetric, and reports that `dest` will be written and `source` read.
    #[inline(always)]
    pub fn check_spans(&self, dest_bytes: usize, source_bytes: usize) {
        self.check_buffers(dest_bytes, source_bytes, |_, _| ());
    }

    /// [`Self::check_spans`], for a collective that touches less. `refine` corrects the accesses to `dest` and `source`.
    #[inline(always)]
    fn check_buffers(
        &self,
        dest_bytes: usize,
        source_bytes: usize,
        refine: impl FnOnce(&mut MemoryAccess, &mut MemoryAccess),
    ) {
        let (memory, UserBuffers { dest, source }) = (&self.team.job.memory, self.buffers);
        if !memory.is_symmetric(dest, dest_bytes) {
            not_symmetric(self.routine, "dest", dest, dest_bytes);
        }
        // A `const` variable is symmetric too, though no other PE maps it.
        if !memory.is_symmetric(source, source_bytes) && !memory.program.is_constant(source, source_bytes) {
            not_symmetric(self.routine, "source", source, source_bytes);
        }
        if instrument::is_on() {
            self.report_buffers(dest_bytes, source_bytes, refine);
        }
    }

    #[cold]
    #[inline(never)]
    pub fn report_buffers(
        self,
        dest_bytes: usize,
        source_bytes: usize,
        refine: impl FnOnce(&mut MemoryAccess, &mut MemoryAccess),
    ) {
        let access = |role, kind, address, bytes| MemoryAccess {
            until: self.until,
            ..MemoryAccess::new(role, kind, Location::Local(address), bytes)
        };
        let mut dest =
            access(ArgumentRole::Dest, AccessKind::Write, self.buffers.dest.cast_const(), dest_bytes);
        let mut source = access(ArgumentRole::Source, AccessKind::Read, self.buffers.source, source_bytes);
        refine(&mut dest, &mut source);
        for access in [dest, source].into_iter().filter(|access| access.span() > 0) {
            instrument::emit(self.routine, ProgramEvent::Access(access));
        }
    }

    /// Reports that an all-to-all-v will write these sizes.
    #[cold]
    pub fn report_sizes(self, sizes: *const [usize]) {
        let (location, bytes) = (Location::Local(sizes.cast()), sizes.len() * size_of::<usize>());
        let access = MemoryAccess::new(ArgumentRole::Sizes, AccessKind::Write, location, bytes);
        instrument::emit(self.routine, ProgramEvent::Access(MemoryAccess { until: self.until, ..access }));
    }

    #[inline]
    fn overlap(&self, bytes: usize) -> bool {
        ranges::overlap((self.buffers.dest.addr(), bytes), (self.buffers.source.addr(), bytes))
    }

    /// Checks a broadcast, and returns its root.
    #[inline]
    pub fn check_broadcast(&self, bytes: usize, root: i32, root_dest: RootDest) -> usize {
        let team = self.team;
        self.check_buffers(bytes, bytes, move |dest, source| {
            if team.my_pe() as i32 != root {
                source.kind = AccessKind::Unused;
            } else if root_dest == RootDest::Untouched || dest.location == source.location {
                dest.kind = AccessKind::Unused;
            }
        });
        let size = self.team.n_pes();
        usize::try_from(root).ok().filter(|&root| root < size).unwrap_or_else(|| {
            fatal(
                self.routine,
                format_args!("the root is {root}, but members are numbered from 0 to {}", size - 1),
            )
        })
    }

    /// Checks a reduction or scan, and returns the size of its vector in bytes.
    #[inline]
    pub fn check_reduction(&self, count: usize, reduction: &Reduction) -> usize {
        let bytes = vector_bytes(self.routine, count, reduction);
        self.check_spans(bytes, bytes);
        if self.buffers.dest.cast_const() != self.buffers.source && self.overlap(bytes) {
            fatal(self.routine, "dest and source overlap; they must be the same array or disjoint");
        }
        bytes
    }

    #[inline]
    pub fn check_alltoall(&self, bytes: usize) {
        let total = bytes.saturating_mul(self.team.n_pes());
        self.check_spans(total, total);
        if self.team.n_pes() > 1 && self.overlap(total) {
            self.report_overlap(total, total);
        }
    }

    pub fn check_strided_alltoall(&self, strides: Strides) {
        let elements = strides.count.saturating_mul(self.team.n_pes());
        let span = |stride: usize| (elements - 1).saturating_mul(stride).saturating_add(strides.element);
        let (dest_bytes, source_bytes) = (span(strides.dest), span(strides.source));
        self.check_buffers(dest_bytes, source_bytes, move |dest, source| {
            (dest.block, dest.stride, dest.count) = (strides.element, strides.dest, elements);
            (source.block, source.stride, source.count) = (strides.element, strides.source, elements);
        });
        let (dest, source) = (self.buffers.dest.addr(), self.buffers.source.addr());
        let spans_cross = dest < source + source_bytes && source < dest + dest_bytes;
        let moves_nothing = self.team.n_pes() == 1 && (dest, dest_bytes) == (source, source_bytes);
        if spans_cross && !moves_nothing && self.elements_overlap(strides, elements) {
            self.report_overlap(dest_bytes, source_bytes);
        }
    }

    /// Walks both buffers in order of address. They may interleave, as two fields of an array of structures do.
    #[cold]
    fn elements_overlap(&self, strides: Strides, elements: usize) -> bool {
        let (mut in_dest, mut in_source) = (0, 0);
        while in_dest < elements && in_source < elements {
            let dest = self.buffers.dest.addr() + in_dest * strides.dest;
            let source = self.buffers.source.addr() + in_source * strides.source;
            if dest.abs_diff(source) < strides.element {
                return true;
            }
            if dest < source { in_dest += 1 } else { in_source += 1 }
        }
        false
    }

    /// This is only a warning by default, because some programs ignore the result, pass arrays that are too short, and
    /// run on other libraries.
    #[cold]
    fn report_overlap(&self, dest_bytes: usize, source_bytes: usize) {
        static WARNED: Once = Once::new();
        let cause = format!(
            "dest and source overlap; an all-to-all needs disjoint arrays, here of {dest_bytes} and {source_bytes} bytes"
        );
        if is_checking() || self.buffers.dest.cast_const() == self.buffers.source {
            fatal(self.routine, cause);
        }
        WARNED.call_once(|| warn(format_args!("{}: the result is undefined: {cause}", self.routine)));
    }

    pub fn reduction_call(&self, count: usize, reduction: &Reduction) -> CallSummary {
        self.naming_buffers(count, CallSummary::reduction(count, reduction))
    }

    /// Like [`Self::call`], but does not compare the source. In an in-place collect, each member's source is a
    /// different part of `dest`.
    pub fn collect_call<const N: usize>(
        &self,
        bytes: usize,
        values: [(&'static str, usize); N],
    ) -> CallSummary {
        Self { buffers: UserBuffers { source: std::ptr::null(), ..self.buffers }, ..*self }
            .call(bytes, values)
    }

    /// What checking mode compares: `values` and, unless `bytes` is 0, the buffers' symmetric addresses.
    pub fn call<const N: usize>(&self, bytes: usize, values: [(&'static str, usize); N]) -> CallSummary {
        self.naming_buffers(bytes, CallSummary::new(values))
    }

    fn naming_buffers(&self, bytes: usize, call: CallSummary) -> CallSummary {
        let name = |address: *const u8, [in_heap, in_globals, on_device]: [&'static str; 3]| {
            let place = LOCAL_SEGMENTS.locate(address, 1).filter(|_| bytes > 0)?;
            let label = match place.segment {
                Segment::Registered | Segment::RegisteredOnDevice => "a place among the registered buffers",
                Segment::Heap => in_heap,
                Segment::Device => on_device,
                _ => in_globals,
            };
            Some((label, place.offset))
        };
        call.and(name(
            self.buffers.dest,
            ["dest's heap offset", "dest's offset in the globals", "dest's device heap offset"],
        ))
        .and(name(
            self.buffers.source,
            ["source's heap offset", "source's offset in the globals", "source's device heap offset"],
        ))
    }
}

#[inline]
pub(super) fn vector_bytes(routine: Routine, count: usize, reduction: &Reduction) -> usize {
    let element_bytes = reduction.element_bytes;
    if !(1..=MAX_ELEMENT_BYTES).contains(&element_bytes) {
        fatal(
            routine,
            format_args!("elements have {element_bytes} bytes; a reduction takes 1 to {MAX_ELEMENT_BYTES}"),
        );
    }
    count.saturating_mul(element_bytes)
}
