//! Finds the parts of a sparse file that hold data, without allocating pages for its holes.

use std::ops::Range;

use rustix::fd::OwnedFd;
use rustix::fs::{SeekFrom, seek};

/// The parts of `range` that are not holes. All offsets count from `origin`. It does not allocate memory.
pub(in crate::memory) fn written(
    file: &OwnedFd,
    origin: usize,
    range: Range<usize>,
) -> impl Iterator<Item = Range<usize>> {
    let next = move |kind: fn(u64) -> SeekFrom, from: usize| {
        seek(file, kind((origin + from) as u64))
            .map_or(range.end, |found| range.end.min(found as usize - origin))
    };
    let mut position = range.start;
    std::iter::from_fn(move || {
        let start = Some(next(SeekFrom::Data, position)).filter(|&start| start < range.end)?;
        position = next(SeekFrom::Hole, start);
        Some(start..position)
    })
}
