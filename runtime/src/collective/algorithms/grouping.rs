//! Which members of a team share memory.

use crate::context::Members;

/// A partition of a team's members. Groups are numbered by their first members, their leaders.
pub(crate) enum Grouping {
    /// Each member is a group of its own.
    Apart,
    Nodes {
        /// Where each group starts when the members are listed group by group, and where the last one ends.
        starts: Vec<u32>,
        leaders: Members,
        spread: Spread,
    },
}

/// How members are spread over groups. The placements that launchers make take no memory for each member, because a
/// PE of a large job may be in hundreds of teams.
pub(crate) enum Spread {
    /// Each group is a run of consecutive members.
    Blocks,
    /// The members are dealt to the groups in turn.
    Cyclic,
    Irregular {
        group_of: Vec<u32>,
        /// The members, group by group.
        sorted: Vec<u32>,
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
        let mut starts = vec![0; leaders.len() + 1];
        group_of.iter().for_each(|&group| starts[group as usize + 1] += 1);
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let spread = if group_of.is_sorted() {
            Spread::Blocks
        } else if group_of.iter().enumerate().all(|(member, &group)| group as usize == member % leaders.len())
        {
            Spread::Cyclic
        } else {
            let mut sorted: Vec<u32> = (0..members.len() as u32).collect();
            sorted.sort_by_key(|&member| group_of[member as usize]);
            Spread::Irregular { group_of, sorted }
        };
        Self::Nodes { starts, leaders: Members::listed(leaders), spread }
    }

    #[inline]
    pub fn group_of(&self, member: usize) -> usize {
        let Self::Nodes { starts, leaders, spread } = self else { return member };
        match spread {
            Spread::Blocks => starts.partition_point(|&start| start as usize <= member) - 1,
            Spread::Cyclic => member % leaders.len(),
            Spread::Irregular { group_of, .. } => group_of[member] as usize,
        }
    }

    /// The member at position `rank` of a group.
    fn member(&self, group: usize, rank: usize) -> usize {
        let Self::Nodes { starts, leaders, spread } = self else { return group };
        match spread {
            Spread::Blocks => starts[group] as usize + rank,
            Spread::Cyclic => group + rank * leaders.len(),
            Spread::Irregular { sorted, .. } => sorted[starts[group] as usize + rank] as usize,
        }
    }

    /// The members of `member`'s group, in order.
    pub fn local_pes(&self, member: usize) -> impl Iterator<Item = usize> {
        let group = self.group_of(member);
        let size = match self {
            Self::Apart => 1,
            Self::Nodes { starts, .. } => (starts[group + 1] - starts[group]) as usize,
        };
        (0..size).map(move |rank| self.member(group, rank))
    }

    /// The position of `member` in its group.
    #[inline]
    pub fn rank(&self, member: usize) -> usize {
        let Self::Nodes { starts, leaders, spread } = self else { return 0 };
        let group = self.group_of(member);
        match spread {
            Spread::Blocks => member - starts[group] as usize,
            Spread::Cyclic => member / leaders.len(),
            Spread::Irregular { sorted, .. } => sorted[starts[group] as usize..starts[group + 1] as usize]
                .partition_point(|&local_pe| (local_pe as usize) < member),
        }
    }

    pub fn leader(&self, group: usize) -> usize {
        self.member(group, 0)
    }

    pub fn leaders(&self, members: &Members) -> Members {
        match self {
            Self::Apart => members.clone(),
            Self::Nodes { leaders, .. } => leaders.clone(),
        }
    }

    /// Whether each group is a run of consecutive members.
    pub fn is_consecutive(&self) -> bool {
        matches!(self, Self::Apart | Self::Nodes { spread: Spread::Blocks, .. })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::counting_allocator::measure;

    #[test]
    fn every_placement_agrees_with_a_search() {
        let placements: [fn(usize) -> usize; 4] =
            [|pe| pe, |pe| (pe + 2) / 5, |pe| (pe + 1) % 4, |pe| pe / 2 % 3];
        for node_of in placements {
            let members = Members::strided(22, -1, 23);
            let grouping = Grouping::by_node(&members, 23, node_of);
            for member in 0..23 {
                let is_neighbour = |&other: &usize| node_of(22 - other) == node_of(22 - member);
                let group: Vec<usize> = (0..23).filter(is_neighbour).collect();
                assert_eq!(Vec::from_iter(grouping.local_pes(member)), group);
                assert_eq!(group[grouping.rank(member)], member);
                assert_eq!(grouping.leader(grouping.group_of(member)), group[0]);
                assert_eq!(grouping.leaders(&members).world_pe(grouping.group_of(member)), 22 - group[0]);
            }
        }
    }

    #[test]
    #[cfg_attr(miri, ignore = "the team is too large")]
    fn a_team_of_65536_pes_in_blocks_or_in_turn_takes_a_few_bytes_for_each_node() {
        let placements: [fn(usize) -> usize; 2] = [|pe| pe / 128, |pe| pe % 512];
        for node_of in placements {
            let (_grouping, usage) =
                measure(|| Grouping::by_node(&Members::strided(0, 1, 65_536), 512, node_of));
            assert!(usage.held <= 9 * 512, "{usage:?}");
        }
    }
}
