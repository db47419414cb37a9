//! Best-fit placement of heap blocks. It is deterministic, so PEs that make the same calls get the
//! same offsets, and it keeps nothing in the heap, where a stray put could reach it.

use std::collections::{BTreeMap, BTreeSet};

/// Blocks start on their own cache line, so that two never share one. That suits every C type, too.
pub const GRANULE: usize = 64;

/// The gap behind a block is as large as the block, up to this.
const LARGEST_GAP: usize = 4096;

pub struct Allocator {
    /// The most that blocks may take, without their gaps.
    capacity: usize,
    /// No block or gap ends beyond this.
    limit: usize,
    has_gaps: bool,
    max_alignment: usize,
    /// Everything from here to `limit` is free, and no hole ends here.
    top: usize,
    used: usize,
    /// Offset to the size that was asked for.
    blocks: BTreeMap<usize, usize>,
    /// Offset to size; no two holes touch.
    holes: BTreeMap<usize, usize>,
    /// There is an index for each alignment that has been requested, so that no request examines a hole that cannot
    /// hold it.
    indexes: Vec<HoleIndex>,
}

/// The holes, ordered by how many bytes they have from their first multiple of `alignment` on.
struct HoleIndex {
    alignment: usize,
    by_room: BTreeSet<(usize, usize)>,
}

/// A hole's entry in a [`HoleIndex`]: its room and its offset. `None` if it has no room.
fn index_entry(alignment: usize, start: usize, size: usize) -> Option<(usize, usize)> {
    let room = (start + size).saturating_sub(start.next_multiple_of(alignment));
    (room > 0).then_some((room, start))
}

fn granules(bytes: usize) -> Option<usize> {
    bytes.max(1).checked_next_multiple_of(GRANULE)
}

impl Allocator {
    pub(crate) fn new(limit: usize, max_alignment: usize) -> Self {
        let (blocks, holes, indexes) = Default::default();
        Self {
            capacity: limit.next_multiple_of(GRANULE),
            limit: limit.next_multiple_of(GRANULE),
            has_gaps: false,
            max_alignment,
            top: 0,
            used: 0,
            blocks,
            holes,
            indexes,
        }
    }

    /// Leaves a gap behind each block, so that an overrun hits no other. With a `limit` of twice the capacity, that costs
    /// no room.
    pub(crate) fn with_gaps(self, limit: usize) -> Self {
        Self { limit: limit.next_multiple_of(GRANULE), has_gaps: true, ..self }
    }

    pub(crate) fn has_gaps(&self) -> bool {
        self.has_gaps
    }

    /// The bytes that a block takes, with its padding and its gap.
    pub(crate) fn footprint(&self, bytes: usize) -> Option<usize> {
        let size = granules(bytes)?;
        size.checked_add(if self.has_gaps { size.min(LARGEST_GAP) } else { 0 })
    }

    /// The offset of a new block; `alignment` is a power of two.
    pub fn allocate(&mut self, bytes: usize, alignment: usize) -> Option<usize> {
        let used = self.used.checked_add(granules(bytes)?)?;
        if alignment > self.max_alignment || used > self.capacity {
            return None;
        }
        let (size, alignment) = (self.footprint(bytes)?, alignment.max(GRANULE));
        let from = self.best_hole(size, alignment).unwrap_or(self.top);
        let start = from.next_multiple_of(alignment);
        self.claim(from, start, start.checked_add(size)?).then(|| {
            self.blocks.insert(start, bytes);
            self.used = used;
            start
        })
    }

    /// The smallest hole that can hold the block.
    fn best_hole(&mut self, size: usize, alignment: usize) -> Option<usize> {
        let position =
            self.indexes.iter().position(|index| index.alignment == alignment).unwrap_or_else(|| {
                let entries =
                    self.holes.iter().filter_map(|(&start, &size)| index_entry(alignment, start, size));
                self.indexes.push(HoleIndex { alignment, by_room: entries.collect() });
                self.indexes.len() - 1
            });
        self.indexes[position].by_room.range((size, 0)..).next().map(|&(_, hole)| hole)
    }

    /// Frees the block that starts at `offset`, and gives its size.
    pub fn free(&mut self, offset: usize) -> Option<usize> {
        let bytes = self.blocks.remove(&offset)?;
        self.used -= granules(bytes)?;
        self.give_back(offset, offset + self.footprint(bytes)?);
        Some(bytes)
    }

    /// The size of the block that starts at `offset`.
    pub fn size_of(&self, offset: usize) -> Option<usize> {
        self.blocks.get(&offset).copied()
    }

    /// The start and size of the last block that starts at or before `offset`.
    pub fn block_before(&self, offset: usize) -> Option<(usize, usize)> {
        self.blocks.range(..=offset).next_back().map(|(&start, &bytes)| (start, bytes))
    }

    /// The start and size of each block.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = (usize, usize)> {
        self.blocks.iter().map(|(&start, &bytes)| (start, bytes))
    }

    pub fn resize_in_place(&mut self, offset: usize, bytes: usize) -> bool {
        let measure = |bytes: usize| Some((offset.checked_add(self.footprint(bytes)?)?, granules(bytes)?));
        let (Some((old_end, old_size)), Some((new_end, new_size))) =
            (self.size_of(offset).and_then(measure), measure(bytes))
        else {
            return false;
        };
        if new_size > self.available() + old_size {
            return false;
        } else if new_end < old_end {
            self.give_back(new_end, old_end);
        } else if new_end > old_end && !self.claim(old_end, old_end, new_end) {
            return false;
        }
        self.blocks.insert(offset, bytes);
        self.used = self.used - old_size + new_size;
        true
    }

    /// No block ends beyond this.
    pub(crate) fn top(&self) -> usize {
        self.top
    }

    pub fn used(&self) -> usize {
        self.used
    }

    /// The bytes left under the heap's limit, whether or not the node could back them.
    pub fn available(&self) -> usize {
        self.capacity - self.used
    }

    /// Takes `start..end` out of the hole, or the top, that begins at `from`.
    fn claim(&mut self, from: usize, start: usize, end: usize) -> bool {
        if from == self.top && end <= self.limit {
            self.top = end;
        } else if let Some(&size) = self.holes.get(&from).filter(|&&size| end <= from + size) {
            self.remove_hole(from, size);
            self.add_hole(end, from + size);
        } else {
            return false;
        }
        self.add_hole(from, start);
        true
    }

    fn give_back(&mut self, mut start: usize, mut end: usize) {
        if let Some((&before, &size)) =
            self.holes.range(..start).next_back().filter(|(at, size)| *at + *size == start)
        {
            self.remove_hole(before, size);
            start = before;
        }
        if let Some(&size) = self.holes.get(&end) {
            self.remove_hole(end, size);
            end += size;
        }
        if end == self.top { self.top = start } else { self.add_hole(start, end) }
    }

    fn add_hole(&mut self, start: usize, end: usize) {
        if start < end {
            self.holes.insert(start, end - start);
            for HoleIndex { alignment, by_room } in &mut self.indexes {
                by_room.extend(index_entry(*alignment, start, end - start));
            }
        }
    }

    fn remove_hole(&mut self, start: usize, size: usize) {
        self.holes.remove(&start);
        for HoleIndex { alignment, by_room } in &mut self.indexes {
            index_entry(*alignment, start, size).map(|entry| by_room.remove(&entry));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_never_overlap_and_everything_comes_back() {
        const LIMIT: usize = 1 << 20;
        for seed in 0..if cfg!(miri) { 2 } else { 200 } {
            let mut random = fastrand::Rng::with_seed(seed);
            let (plain, gap) = (Allocator::new(LIMIT, 1 << 16), if seed % 2 == 1 { GRANULE } else { 0 });
            let mut allocator = if gap > 0 { plain.with_gaps(2 * LIMIT) } else { plain };
            let mut live = Vec::new();
            for _ in 0..200 {
                let (bytes, alignment) = (random.usize(1..50_000), 8 << random.u32(..12));
                match random.u8(..4) {
                    0 if !live.is_empty() => {
                        let (offset, bytes) = live.swap_remove(random.usize(..live.len()));
                        assert_eq!(allocator.free(offset), Some(bytes));
                        assert_eq!(allocator.free(offset), None);
                    }
                    1 if !live.is_empty() => {
                        let index = random.usize(..live.len());
                        if allocator.resize_in_place(live[index].0, bytes) {
                            live[index].1 = bytes;
                        }
                    }
                    _ => live.extend(allocator.allocate(bytes, alignment).map(|offset| {
                        assert_eq!(offset % alignment, 0);
                        (offset, bytes)
                    })),
                }
                live.sort();
                assert!(live.windows(2).all(|pair| pair[0].0 + pair[0].1 + gap <= pair[1].0), "seed {seed}");
                assert!(live.last().is_none_or(|(offset, bytes)| offset + bytes <= allocator.limit));
                assert!(allocator.used() <= LIMIT);
            }
            live.iter().for_each(|&(offset, _)| assert!(allocator.free(offset).is_some()));
            assert_eq!((allocator.used(), allocator.allocate(LIMIT, 8)), (0, Some(0)), "seed {seed}");
        }
    }

    #[test]
    #[cfg_attr(miri, ignore = "a million blocks are too slow to interpret")]
    fn an_aligned_block_finds_the_one_hole_that_holds_it() {
        let mut allocator = Allocator::new(1 << 30, 1 << 16);
        let blocks: Vec<_> = (0..1_000_000).map(|_| allocator.allocate(64, 128).unwrap()).collect();
        let top = allocator.top();
        allocator.free(blocks[777_777]);
        assert_eq!(allocator.allocate(64, 128), Some(blocks[777_777]));
        assert_eq!((allocator.allocate(64, 64), allocator.top()), (Some(64), top));
    }

    #[test]
    fn impossible_requests_fail_without_overflow() {
        let mut allocator = Allocator::new(4096, 1 << 16);
        assert_eq!(allocator.allocate(usize::MAX, 8), None);
        assert_eq!(allocator.allocate(usize::MAX - 100, 8), None);
        assert_eq!(allocator.allocate(8, 1 << 40), None);
        assert_eq!(allocator.allocate(4097, 8), None);
        assert_eq!(allocator.available(), 4096);
    }
}
