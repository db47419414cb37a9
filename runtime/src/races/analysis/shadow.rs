//! For each byte of the job, the accesses that a later one could still race with.
//!
//! An access takes the place of those that it makes irrelevant. So the size follows the memory that the program touches,
//! and not the length of the run.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::access::{Access, Witnesses};
use super::clock::Stamp;
use crate::races::record::{Extent, Kind, Place};

const LINE_BYTES: usize = u64::BITS as usize;
const PAGE_LINES: usize = 64;
const PAGE_BYTES: usize = PAGE_LINES * LINE_BYTES;
/// How many updates of a word by one strand are told apart until a wait has seen them.
const MOST_UPDATES: usize = 8;

/// An access, and a bit for each byte of a line that it covers.
pub(super) struct Cell {
    pub bytes: u64,
    pub access: Rc<Access>,
}

/// The oldest comes first.
pub(super) type Line = SmallVec<[Cell; 2]>;

#[derive(Default)]
pub(super) struct Shadow {
    /// By the place of their first byte.
    pages: FxHashMap<Place, Box<[Line; PAGE_LINES]>>,
}

/// Splits `bytes` from `start` at multiples of `unit`. Each piece is the start of its unit, and a range within that.
fn pieces(start: usize, bytes: usize, unit: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    let end = start.saturating_add(bytes);
    let firsts = (start / unit * unit..if bytes == 0 { 0 } else { end }).step_by(unit);
    firsts.map(move |first| (first, start.saturating_sub(first), unit.min(end - first)))
}

impl Shadow {
    /// Calls `visit` with each line of a range, the bits of the range's bytes in it, and its place. It skips lines that
    /// have never been used, unless it `creates` them.
    pub fn visit(
        &mut self,
        start: Place,
        bytes: usize,
        creates: bool,
        mut visit: impl FnMut(&mut Line, u64, Place),
    ) {
        for (offset, from, to) in pieces(start.offset, bytes, PAGE_BYTES) {
            let page = Place { offset, ..start };
            let lines = match creates {
                true => {
                    Some(self.pages.entry(page).or_insert_with(|| Box::new([const { Line::new_const() }; _])))
                }
                false => self.pages.get_mut(&page),
            };
            let Some(lines) = lines else { continue };
            for (first, from, to) in pieces(from, to - from, LINE_BYTES) {
                let mask = u64::MAX >> (LINE_BYTES - (to - from)) << from;
                visit(&mut lines[first / LINE_BYTES], mask, Place { offset: offset + first, ..start });
            }
        }
    }

    /// Adds an access that was issued with this stamp, and calls `on_race` with each earlier one that it races with.
    pub fn record(
        &mut self,
        extent: Extent,
        access: &Rc<Access>,
        stamp: &Stamp,
        mut on_race: impl FnMut(&Access, Place),
    ) {
        for index in 0..extent.count {
            let start = Place { offset: extent.start.offset + index * extent.stride, ..extent.start };
            self.visit(start, extent.block, true, |line, bytes, place| {
                record_in(line, bytes, access, stamp, |earlier, both| {
                    on_race(earlier, Place { offset: place.offset + both.trailing_zeros() as usize, ..place })
                });
            });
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
            pieces(start.offset, bytes, PAGE_BYTES).filter(|&(_, from, to)| to - from == PAGE_BYTES)
        {
            self.pages.remove(&Place { offset, ..start });
        }
    }
}

fn record_in(
    line: &mut Line,
    bytes: u64,
    new: &Rc<Access>,
    stamp: &Stamp,
    mut on_race: impl FnMut(&Access, u64),
) {
    // A wait may be over after any of a strand's updates, so the latest few stay.
    let is_awaitable = |cell: &Cell| {
        let old = &cell.access;
        new.update.is_some()
            && cell.bytes == bytes
            && old.update.is_some()
            && old.is_repeated_by(new)
            && !old.is_seen()
    };
    let mut excess = (line.iter().filter(|cell| is_awaitable(cell)).count() + 1).saturating_sub(MOST_UPDATES);
    let mut unseen_signals = SmallVec::<[Rc<Witnesses>; 1]>::new();
    let mut has_empty_cell = false;
    for cell in line.iter_mut().filter(|cell| cell.bytes & bytes != 0) {
        let old = &cell.access;
        let (is_ordered, is_repeated) = (old.precedes(new, stamp), old.is_repeated_by(new));
        if !is_ordered && old.conflicts_with(new) {
            on_race(old, cell.bytes & bytes);
        }
        if is_awaitable(cell) {
            let Some(fewer) = excess.checked_sub(1) else { continue };
            excess = fewer;
        }
        if new.kind == Kind::Write || is_repeated || (is_ordered && old.kind == new.kind) {
            unseen_signals
                .extend(old.witnesses.clone().filter(|_| is_repeated && old.is_atomic() && !old.is_seen()));
            cell.bytes &= !bytes;
            has_empty_cell |= cell.bytes == 0;
        }
    }
    if has_empty_cell {
        line.retain(|cell| cell.bytes != 0);
    }
    match line.iter_mut().find(|cell| new.update.is_none() && Rc::ptr_eq(&cell.access, new)) {
        Some(cell) => cell.bytes |= bytes,
        None => line.push(Cell { bytes, access: new.clone() }),
    }
    for earlier in unseen_signals {
        let is_heir = |cell: &&Cell| cell.bytes & bytes != 0 && cell.access.is_repeated_by(new);
        line.iter()
            .find(is_heir)
            .and_then(|heir| heir.access.witnesses.as_ref())
            .inspect(|heir| heir.inherit(&earlier));
    }
}
