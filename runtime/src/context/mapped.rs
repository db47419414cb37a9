//! The step that every operation of [`super::fast_path`] shares: find where its target is mapped, and raise the bound
//! counter afterwards.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::definition::{Context, DEFAULT};
use super::target::TargetPe;
use crate::base::statics::{Skewed, nearby};
use crate::memory::{Class, LOCAL_SEGMENTS, LocalSegments, Segment};
use crate::peer::counter::{Counter, Counts};
use crate::progress::background;

/// The mapped address of a range of this PE's heap or globals, which `find` works out from the segment. It leaves the
/// last few bytes of a segment to the slow path.
#[inline(always)]
fn translate<P: TargetPe>(
    address: *const u8,
    bytes: usize,
    find: impl Fn(Segment, &LocalSegments) -> Option<*mut u8>,
) -> Option<*mut u8> {
    let local: &LocalSegments = nearby!(LOCAL_SEGMENTS: Skewed<LocalSegments>);
    if local.surely_holds(Segment::Heap, address, bytes) {
        return find(Segment::Heap, local);
    }
    std::hint::cold_path();
    (P::HAS_GLOBALS && local.surely_holds(Segment::Globals, address, bytes))
        .then(|| find(Segment::Globals, local))?
}

/// The fast path has raised a bound counter to a threshold that something waits for.
///
/// # Safety
/// `counts` came from a counter that is still alive.
#[cold]
#[inline(never)]
pub unsafe extern "C" fn count_reached(counts: *const Counts) {
    // SAFETY: passed on from our caller.
    unsafe { Counter::notify_raw(counts) };
    background::issue_due();
}

impl Context {
    /// The mapped address of a range on a member, through the table that every context has.
    ///
    /// # Safety
    /// `pe` is below the number of members.
    #[inline(always)]
    pub(super) unsafe fn translate_member<P: TargetPe>(
        &self,
        address: *const u8,
        bytes: usize,
        pe: usize,
    ) -> Option<*mut u8> {
        // SAFETY: there is an entry for each member.
        let mapped = unsafe { &*self.mapped.load(Relaxed).add(pe) };
        translate::<P>(address, bytes, |segment, local| {
            let base = if segment == Segment::Heap { mapped.heap } else { mapped.globals };
            (!base.is_null()).then(|| base.wrapping_add(address.addr() - local.start(segment).addr()))
        })
    }

    /// The mapped address of a range, if an operation of `class` on it needs nothing more.
    #[inline(always)]
    fn translate_uncounted<P: TargetPe>(
        &self,
        class: Class,
        address: *const u8,
        bytes: usize,
        pe: usize,
    ) -> Option<*mut u8> {
        if std::ptr::eq(self, nearby!(DEFAULT: Context)) {
            return translate::<P>(address, bytes, |segment, local| {
                local.mapped_address(class, segment, pe, address)
            });
        }
        if pe >= self.limits[class as usize].load(Relaxed) as usize {
            return None;
        }
        // SAFETY: a limit is at most the number of members.
        unsafe { self.translate_member::<P>(address, bytes, pe) }
    }

    /// Runs `operation` on the mapped address of a range, and counts it. `None` if the slow path is needed.
    ///
    /// Mark `operation` `#[inline(always)]` unless it is one load or store. Otherwise the counted branch, which is cold,
    /// calls it, and the uncounted branch has to store what it captures.
    #[inline(always)]
    pub(super) fn on_mapped<P: TargetPe, R>(
        &self,
        class: Class,
        (address, bytes): (*const u8, usize),
        pe: P,
        operation: impl Fn(*mut u8) -> R,
    ) -> Option<R> {
        let pe = pe.index();
        if let Some(target) = self.translate_uncounted::<P>(class, address, bytes, pe) {
            return Some(operation(target));
        }
        std::hint::cold_path();
        let counts = self.counters[class as usize].load(Acquire);
        if counts.is_null() || pe >= self.n_pes.load(Relaxed) as usize {
            return None;
        }
        // SAFETY: the PE is a member, and the context keeps the counter alive (see `Binding::FastPath`).
        unsafe {
            let result = operation(self.translate_member::<P>(address, bytes, pe)?);
            if (*counts).add(1) {
                count_reached(counts);
            }
            Some(result)
        }
    }

    #[inline(always)]
    pub(super) fn on_mapped_word<W, R>(
        &self,
        word: *mut W,
        pe: impl TargetPe,
        operation: impl Fn(*mut W) -> R,
    ) -> Option<R> {
        let class = if size_of::<W>() == 8 { Class::WideAtomic } else { Class::NarrowAtomic };
        if !word.is_aligned() {
            return None;
        }
        self.on_mapped(
            class,
            (word.cast(), size_of::<W>()),
            pe,
            #[inline(always)]
            |word| operation(word.cast()),
        )
    }
}
