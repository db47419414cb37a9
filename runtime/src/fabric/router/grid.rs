//! Which PEs have a link, and which PE relays between two that have none.

use crate::bootstrap::Layout;

/// The PEs in rows, each of which is one node or several. A PE's column is its position in its row, and it has links to
/// its row and its column. Rows may differ in length.
#[derive(Clone)]
pub struct Grid(Layout);

impl Grid {
    pub fn new(nodes: &Layout, nodes_in_row: usize) -> Self {
        if nodes_in_row == 1 {
            return Self(nodes.clone());
        }
        let rows: Vec<u32> = (0..nodes.n_pes()).map(|pe| (nodes.node_of(pe) / nodes_in_row) as u32).collect();
        Self(Layout::from_nodes(&rows))
    }

    pub fn n_pes(&self) -> usize {
        self.0.n_pes()
    }

    pub fn n_rows(&self) -> usize {
        self.0.n_nodes()
    }

    /// The most other PEs that any PE has links to.
    pub fn most_links(&self) -> usize {
        let longest_row = (0..self.n_rows()).map(|row| self.0.members(row).len()).max().unwrap_or(1);
        longest_row + self.n_rows() - 2
    }

    fn place(&self, pe: usize) -> (usize, usize) {
        (self.0.node_of(pe), self.0.local_rank(pe))
    }

    fn at(&self, row: usize, column: usize) -> Option<usize> {
        self.0.members(row).get(column).map(|&pe| pe as usize)
    }

    #[cfg(test)]
    pub fn relay(&self, one: usize, other: usize) -> Option<usize> {
        self.relays(one, other)[0]
    }

    /// The usual relay between two PEs that have no link and, if both rows are long enough, the one for detours. `other` may
    /// be any value.
    #[inline]
    pub fn relays(&self, one: usize, other: usize) -> [Option<usize>; 2] {
        if other >= self.n_pes() {
            return [None; 2];
        }
        let (mut first, mut second) = (self.place(one), self.place(other));
        if first.0 == second.0 || first.1 == second.1 {
            return [None; 2];
        }
        // Either corner of the rectangle will do. Alternating between them gives every row the same share of the work.
        if (first.0 < second.0) == ((first.0 + second.0) % 2 == 0) {
            (first, second) = (second, first);
        }
        // If one row is too short for the other PE's column, then the other row is the longer one.
        let (usual, spare) = (self.at(first.0, second.1), self.at(second.0, first.1));
        if usual.is_some() { [usual, spare] } else { [spare, None] }
    }

    /// Which of those two `pe` is, if it is either.
    #[inline]
    pub fn corner(&self, one: usize, other: usize, pe: usize) -> Option<usize> {
        self.relays(one, other).iter().position(|&relay| relay == Some(pe))
    }

    /// The PEs that `pe` has links to, itself included, by link number. A row that is too short leaves a gap.
    pub fn links(&self, pe: usize) -> impl Iterator<Item = Option<usize>> {
        let (own_row, column) = self.place(pe);
        let in_column = (0..self.n_rows()).map(move |row| self.at(row, column).filter(|_| row != own_row));
        self.0.members(own_row).iter().map(|&member| Some(member as usize)).chain(in_column)
    }

    /// The number that `pe` has for its link to `other`, which may be any value.
    #[inline]
    pub fn link(&self, pe: usize, other: usize) -> Option<usize> {
        let (own, theirs) = (self.place(pe), (other < self.n_pes()).then(|| self.place(other))?);
        if own.0 == theirs.0 {
            Some(theirs.1)
        } else {
            (own.1 == theirs.1).then(|| self.0.members(own.0).len() + theirs.0)
        }
    }

    /// The parent of `pe` in a tree of links: the first PE of its row, and among those a binary tree.
    pub fn parent(&self, pe: usize) -> Option<usize> {
        match self.place(pe) {
            (0, 0) => None,
            (row, 0) => self.at((row - 1) / 2, 0),
            (row, _) => self.at(row, 0),
        }
    }
}
