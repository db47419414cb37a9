//! For each byte of the job, the accesses that a later one could still race with.
//!
//! An access takes the place of those that it makes irrelevant. So the size follows the memory that the program touches,
//! and not the length of the run.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::access::{Access, Witnesses};
use super::clock::{Clock, Stamp};
use crate::races::record::{Extent, Kind, Place};

const LINE_BYTES: usize = u64::BITS as usize;
const PAGE_LINES: usize = 64;
const PAGE_BYTES: usize = PAGE_LINES * LINE_BYTES;
/// How many updates of a word by one strand are told apart until a wait has seen them.
const MOST_UPDATES: usize = 32;

/// An access, and a bit for each byte of a line that it covers.
pub(super) struct Cell {
    pub bytes: u64,
    pub access: Rc<Access>,
}

/// Of those that can end a wait, the oldest comes first.
pub(super) type Line = SmallVec<[Cell; 2]>;

#[derive(Default)]
pub(super) struct Shadow {
    /// By the place of their first byte.
    pages: FxHashMap<Place, Box<[Line; PAGE_LINES]>>,
    /// By word, what was known to those who saw its updates that have been replaced. Another thread's wait may have needed
    /// one of those, so every later wait learns this.
    pub replaced: FxHashMap<Place, Clock>,
}

/// Splits a range at multiples of `UNIT`. Each piece is the start of its unit, and a range within that.
#[inline(always)]
fn pieces<const UNIT: usize>(mut start: usize, bytes: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    let end = start.saturating_add(bytes);
    std::iter::from_fn(move || {
        let (first, from) = (start / UNIT * UNIT, start % UNIT);
        let to = (start < end).then(|| UNIT.min(end - first))?;
        start = first + to;
        Some((first, from, to))
    })
}

impl Shadow {
    /// Calls `visit` with each line of a range, the bits of the range's bytes in it, and its place. It skips lines that
    /// have never been used, unless it `creates` them.
    #[inline(always)]
    pub fn visit(
        &mut self,
        start: Place,
        bytes: usize,
        creates: bool,
        mut visit: impl FnMut(&mut Line, u64, Place),
    ) {
        for (offset, from, to) in pieces::<PAGE_BYTES>(start.offset, bytes) {
            let page = Place { offset, ..start };
            let lines = match creates {
                true => {
                    Some(self.pages.entry(page).or_insert_with(|| Box::new([const { Line::new_const() }; _])))
                }
                false => self.pages.get_mut(&page),
            };
            let Some(lines) = lines else { continue };
            for (first, from, to) in pieces::<LINE_BYTES>(from, to - from) {
                let mask = u64::MAX >> (LINE_BYTES - (to - from)) << from;
                visit(&mut lines[first / LINE_BYTES], mask, Place { offset: offset + first, ..start });
            }
        }
    }

    /// Adds an access that was issued with this stamp, and calls `on_race` with each earlier one that it races with.
    #[inline(always)]
    pub fn record(
        &mut self,
        extent: Extent,
        access: &Rc<Access>,
        stamp: &Stamp,
        mut on_race: impl FnMut(&Access, Place),
    ) {
        let mut seen = Vec::new();
        for index in 0..extent.count {
            let start = Place { offset: extent.start.offset + index * extent.stride, ..extent.start };
            self.visit(start, extent.block, true, |line, bytes, place| {
                let first =
                    |bytes: u64| Place { offset: place.offset + bytes.trailing_zeros() as usize, ..place };
                let on_replaced = |stamp: &Stamp, word| seen.push((first(word), stamp.clone()));
                record_in(
                    line,
                    bytes,
                    access,
                    stamp,
                    |earlier, both| on_race(earlier, first(both)),
                    on_replaced,
                );
            });
        }
        for (word, stamp) in seen {
            self.replaced.entry(word).or_default().join_stamp(&stamp);
        }
    }

    /// Ends the history of a range, and calls `on_access` with what it held.
    pub fn forget(&mut self, start: Place, bytes: usize, mut on_access: impl FnMut(&Access, Place)) {
        self.visit(start, bytes, false, |line, bytes, place| {
            for cell in line.iter_mut().filter(|cell| cell.bytes & bytes != 0) {
                let offset = place.offset + (cell.bytes & bytes).trailing_zeros() as usize;
                on_access(&cell.access, Place { offset, ..place });
                cell.bytes &= !bytes;
            }
            line.retain(|cell| cell.bytes != 0);
        });
        for (offset, ..) in
            pieces::<PAGE_BYTES>(start.offset, bytes).filter(|&(_, from, to)| to - from == PAGE_BYTES)
        {
            self.pages.remove(&Place { offset, ..start });
        }
    }
}

#[inline(always)]
fn record_in(
    line: &mut Line,
    bytes: u64,
    new: &Rc<Access>,
    stamp: &Stamp,
    mut on_race: impl FnMut(&Access, u64),
    mut on_replaced: impl FnMut(&Stamp, u64),
) {
    let has_value = new.update.is_some();
    // A wait may be over after any of a strand's updates, so the latest few stay.
    let is_awaitable = |cell: &Cell| {
        let old = &cell.access;
        cell.bytes == bytes && old.update.is_some() && old.is_repeated_by(new) && !old.is_seen()
    };
    let awaitable = if has_value { line.iter().filter(|cell| is_awaitable(cell)).count() } else { 0 };
    let mut excess = (awaitable + 1).saturating_sub(MOST_UPDATES);
    let (mut unseen_signals, mut replaces_unseen) = (Vec::<Rc<Witnesses>>::new(), false);
    let (mut own_cell, mut empty_cells, mut last_empty) = (None, 0, 0);
    for (index, cell) in line.iter_mut().enumerate() {
        let old = &cell.access;
        let is_own = !has_value && Rc::ptr_eq(old, new);
        if is_own {
            own_cell = Some(index);
        }
        if cell.bytes & bytes == 0 {
            continue;
        }
        let is_ordered = old.precedes(new, stamp);
        if !is_ordered && old.conflicts_with(new) {
            on_race(old, cell.bytes & bytes);
        }
        if has_value && is_awaitable(cell) {
            let Some(fewer) = excess.checked_sub(1) else { continue };
            excess = fewer;
        }
        if !is_own
            && (new.kind == Kind::Write || (old.kind == new.kind && (is_ordered || old.is_repeated_by(new))))
        {
            if let Some(witnesses) = &old.witnesses
                && old.is_repeated_by(new)
                && old.is_atomic()
                && !old.is_seen()
            {
                unseen_signals.push(witnesses.clone());
            }
            replaces_unseen |= has_value && cell.bytes == bytes && old.release.is_some() && !old.is_seen();
            // A signal's data has the same witnesses, but only a word can be waited on.
            if let Some(stamp) = old.witnesses.as_ref().and_then(|witnesses| witnesses.first_stamp.get())
                && cell.bytes.count_ones() <= 8
            {
                on_replaced(stamp, cell.bytes);
            }
            cell.bytes &= !bytes;
            if cell.bytes == 0 {
                (empty_cells, last_empty) = (empty_cells + 1, index);
            }
        }
    }
    match own_cell {
        Some(index) => line[index].bytes |= bytes,
        // Only what a wait can see has to be in order.
        None if empty_cells > 0 && new.release.is_none() => {
            (line[last_empty], empty_cells) = (Cell { bytes, access: new.clone() }, empty_cells - 1)
        }
        None => line.push(Cell { bytes, access: new.clone() }),
    }
    if empty_cells > 0 {
        line.retain(|cell| cell.bytes != 0);
    }
    if replaces_unseen || !unseen_signals.is_empty() {
        let is_heir = |cell: &&mut Cell| cell.bytes & bytes != 0 && cell.access.is_repeated_by(new);
        if let Some(heir) = line.iter_mut().find(is_heir) {
            heir.inherit(&unseen_signals);
        }
    }
}

impl Cell {
    /// Makes this update stand for earlier ones that no wait has seen. Its effect is then unknown, so every wait needs it.
    fn inherit(&mut self, signals: &[Rc<Witnesses>]) {
        if let Some(witnesses) = &self.access.witnesses {
            signals.iter().for_each(|earlier| witnesses.inherit(earlier));
        }
        if self.access.update.is_some() {
            Rc::make_mut(&mut self.access).update = None;
        }
    }
}
