//! Which PEs share a node.

use std::collections::HashMap;
use std::sync::Arc;

/// The job's PEs, grouped into nodes. Nodes are numbered in the order of their lowest PEs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout(Arc<Tables>);

#[derive(Debug, PartialEq, Eq)]
struct Tables {
    positions: Vec<Position>,
    members: Vec<Vec<u32>>,
}

#[derive(Debug, PartialEq, Eq)]
struct Position {
    node: u32,
    local_rank: u32,
}

impl Layout {
    /// The layout in which two PEs share a node when their labels are equal.
    pub fn from_nodes(labels: &[u32]) -> Self {
        let mut numbers = HashMap::new();
        let mut tables = Tables { positions: Vec::with_capacity(labels.len()), members: Vec::new() };
        for (pe, &label) in labels.iter().enumerate() {
            let node = *numbers.entry(label).or_insert_with(|| {
                tables.members.push(Vec::new());
                tables.members.len() - 1
            });
            tables
                .positions
                .push(Position { node: node as u32, local_rank: tables.members[node].len() as u32 });
            tables.members[node].push(pe as u32);
        }
        Self(Arc::new(tables))
    }

    pub fn n_pes(&self) -> usize {
        self.0.positions.len()
    }

    pub fn n_nodes(&self) -> usize {
        self.0.members.len()
    }

    #[inline]
    pub fn node_of(&self, pe: usize) -> usize {
        self.0.positions[pe].node as usize
    }

    /// The PEs of a node, ascending.
    #[inline]
    pub fn members(&self, node: usize) -> &[u32] {
        &self.0.members[node]
    }

    /// The PEs of the node that `pe` is on, itself included.
    #[inline]
    pub fn neighbours(&self, pe: usize) -> &[u32] {
        self.members(self.node_of(pe))
    }

    /// The position of a PE among the members of its node.
    #[inline]
    pub fn local_rank(&self, pe: usize) -> usize {
        self.0.positions[pe].local_rank as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_are_numbered_by_their_lowest_pe() {
        let layout = Layout::from_nodes(&[9, 2, 9, 5, 2]);
        assert_eq!((layout.n_pes(), layout.n_nodes()), (5, 3));
        assert_eq!([layout.members(0), layout.members(1), layout.members(2)], [&[0, 2][..], &[1, 4], &[3]]);
        assert_eq!((layout.node_of(4), layout.local_rank(4)), (1, 1));
    }
}
