//! Which members of a team share memory.

use crate::context::Members;

/// A partition of a team's members. Groups are numbered by their first members, their leaders.
pub(crate) enum Grouping {
    /// Each member is a group of its own.
    Apart,
    Nodes {
        group_of: Vec<u32>,
        /// The members, group by group.
        sorted: Vec<u32>,
        /// Where each group starts in `sorted`, and where the last one ends.
        starts: Vec<u32>,
        leaders: Members,
        consecutive: bool,
    },
}

impl Grouping {
    /// Groups `members` by the node, below `n_nodes`, of each world PE.
    pub fn by_node(members: &Members, n_nodes: usize, node_of: impl Fn(usize) -> usize) -> Self {
        let mut group_of_node = vec![None; n_nodes];
        let mut leaders = Vec::new();
        let pes = (0..members.len()).map(|member| members.world_pe(member));
        let group_of: Vec<u32> = pes
            .map(|pe| {
                *group_of_node[node_of(pe)].get_or_insert_with(|| {
                    leaders.push(pe as u32);
                    leaders.len() as u32 - 1
                })
            })
            .collect();
        if leaders.len() == members.len() {
            return Self::Apart;
        }
        let mut sorted: Vec<u32> = (0..members.len() as u32).collect();
        sorted.sort_by_key(|&member| group_of[member as usize]);
        let start = |group: u32| sorted.partition_point(|&member| group_of[member as usize] < group) as u32;
        let starts: Vec<u32> = (0..=leaders.len() as u32).map(start).collect();
        Self::Nodes {
            consecutive: group_of.is_sorted(),
            group_of,
            sorted,
            starts,
            leaders: Members::listed(leaders),
        }
    }

    #[inline]
    pub fn group_of(&self, member: usize) -> usize {
        match self {
            Self::Apart => member,
            Self::Nodes { group_of, .. } => group_of[member] as usize,
        }
    }

    fn group(&self, group: usize) -> Option<&[u32]> {
        let Self::Nodes { sorted, starts, .. } = self else { return None };
        Some(&sorted[starts[group] as usize..starts[group + 1] as usize])
    }

    /// The members of `member`'s group, in order.
    pub fn local_pes(&self, member: usize) -> impl Iterator<Item = usize> {
        let group = self.group(self.group_of(member));
        group
            .into_iter()
            .flatten()
            .map(|&local_pe| local_pe as usize)
            .chain(group.is_none().then_some(member))
    }

    /// The position of `member` in its group.
    #[inline]
    pub fn rank(&self, member: usize) -> usize {
        self.group(self.group_of(member))
            .map_or(0, |group| group.partition_point(|&local_pe| (local_pe as usize) < member))
    }

    pub fn leader(&self, group: usize) -> usize {
        self.group(group).map_or(group, |group| group[0] as usize)
    }

    pub fn leaders(&self, members: &Members) -> Members {
        match self {
            Self::Apart => members.clone(),
            Self::Nodes { leaders, .. } => leaders.clone(),
        }
    }

    /// Whether each group is a run of consecutive members.
    pub fn is_consecutive(&self) -> bool {
        matches!(self, Self::Apart | Self::Nodes { consecutive: true, .. })
    }
}
