//! Ranges of symmetric memory that are open to the direct lane. A PE registers one only when
//! somebody first needs it, so keys cost no collective and idle memory is never pinned.

use crate::base::error::Error;
use crate::fabric::{Fabric, Remote};
use crate::memory::{Segment, Segments, SymmetricAddress};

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

    /// The bytes of the window from `place` on, and how to name the first.
    pub fn from(&self, place: SymmetricAddress) -> (usize, Option<Remote>) {
        let skipped: u64 = (place.offset - self.start.offset) as u64;
        (
            self.end() - place.offset,
            self.remote.map(|remote| Remote { address: remote.address.wrapping_add(skipped), ..remote }),
        )
    }
}

/// The windows of one PE, which never overlap, in order.
#[derive(Default)]
pub struct Windows(Vec<Window>);

impl Windows {
    /// How many windows start at or before `place`.
    fn rank(&self, place: SymmetricAddress) -> usize {
        let key = |place: SymmetricAddress| (place.segment as u8, place.offset);
        self.0.partition_point(|window| key(window.start) <= key(place))
    }

    fn last_before(&self, place: SymmetricAddress) -> Option<&Window> {
        self.0[..self.rank(place)].last().filter(|window| window.start.segment == place.segment)
    }

    pub fn find(&self, place: SymmetricAddress) -> Option<Window> {
        self.last_before(place).filter(|window| place.offset < window.end()).copied()
    }

    pub fn insert(&mut self, window: Window) {
        if self.find(window.start).is_none() {
            self.0.insert(self.rank(window.start), window);
        }
    }

    /// This PE's own window over `place`, which is within bounds; registers it if it is new.
    pub fn open(
        &mut self,
        place: SymmetricAddress,
        cell: usize,
        segments: &Segments,
        fabric: &mut dyn Fabric,
    ) -> (Window, Option<Error>) {
        if let Some(window) = self.find(place) {
            return (window, None);
        }
        // The collectives' scratch is large and sparsely used.
        let cell: usize = if place.segment == Segment::Control { cell / 16 } else { cell };
        let cell_start: usize = place.offset / cell * cell;
        let start = SymmetricAddress {
            offset: self.last_before(place).map_or(0, Window::end).max(cell_start),
            ..place
        };
        let bytes: usize = segments.bytes(place.segment).min(cell_start + cell) - start.offset;
        // SAFETY: part of a segment, and the segments outlive the fabric.
        let exposed = unsafe { fabric.expose(segments.start(place.segment).add(start.offset), bytes) };
        let window = Window { start, bytes, remote: exposed.as_ref().ok().copied() };
        self.insert(window);
        (window, exposed.err())
    }
}
