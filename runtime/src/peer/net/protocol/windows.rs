//! Ranges of symmetric memory that are open to the RDMA lane. A PE registers one only when somebody first needs it,
//! so keys cost no collective and idle memory is never pinned.

use crate::fabric::Remote;
use crate::memory::{Segment, Segments, SymmetricAddress, registered};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub start: SymmetricAddress,
    pub bytes: usize,
    /// `None` if the range could not be registered, which leaves it to the packed lane for good.
    pub remote: Option<Remote>,
}

impl Window {
    fn end(&self) -> usize {
        self.start.offset + self.bytes
    }

    /// The bytes of the window from `at` on, and how an adapter names the first.
    pub fn from(&self, at: SymmetricAddress) -> (usize, Option<Remote>) {
        let skipped = (at.offset - self.start.offset) as u64;
        let advance = |remote: Remote| Remote { address: remote.address.wrapping_add(skipped), ..remote };
        (self.end() - at.offset, self.remote.map(advance))
    }
}

/// Whether `at` lies in the registered buffer that starts at `buffer`.
pub fn is_in_buffer(at: SymmetricAddress, buffer: SymmetricAddress) -> bool {
    let slot = |at: SymmetricAddress| (at.segment, registered::split(at.offset).0);
    slot(at) == slot(buffer)
}

/// The windows of one PE, in order. They never overlap.
#[derive(Default)]
pub struct Windows(Vec<Window>);

impl Windows {
    /// How many windows start at or before `at`.
    fn rank(&self, at: SymmetricAddress) -> usize {
        let key = |address: SymmetricAddress| (address.segment as u8, address.offset);
        self.0.partition_point(|window| key(window.start) <= key(at))
    }

    fn last_before(&self, at: SymmetricAddress) -> Option<&Window> {
        self.0[..self.rank(at)].last().filter(|window| window.start.segment == at.segment)
    }

    pub fn find(&self, at: SymmetricAddress) -> Option<Window> {
        self.last_before(at).filter(|window| at.offset < window.end()).copied()
    }

    pub fn insert(&mut self, window: Window) {
        if self.find(window.start).is_none() {
            self.0.insert(self.rank(window.start), window);
        }
    }

    /// Removes the windows over the registered buffer that starts at `buffer`, and says whether there were any.
    pub fn forget(&mut self, buffer: SymmetricAddress) -> bool {
        self.0.extract_if(.., |window| is_in_buffer(window.start, buffer)).count() > 0
    }

    /// The start and length of a new window over `at`, which is within this PE's segments and in no window yet.
    pub fn plan(
        &self,
        at: SymmetricAddress,
        window_bytes: usize,
        segments: &Segments,
    ) -> (SymmetricAddress, usize) {
        // The collectives' scratch is large and sparsely used.
        let cell = if at.segment == Segment::Control { window_bytes / 16 } else { window_bytes };
        let cell_start = at.offset / cell * cell;
        let start =
            SymmetricAddress { offset: self.last_before(at).map_or(0, Window::end).max(cell_start), ..at };
        let (_, bytes, position) = segments.region_of(at);
        (start, (at.offset - position + bytes).min(cell_start + cell) - start.offset)
    }
}
