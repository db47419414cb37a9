//! Which links a member has, and over which of them an item goes next.
//!
//! A routed mailbox uses the three hops of bale's conveyors (Maley and DeVinney, 2019). The members form groups, which
//! follow the nodes. An item goes within its sender's group, across to its target's group, and within that. With groups
//! of about the cube root of the team's size, a member needs about three times that many links.

use std::ops::Range;

/// What a link's buffers have still ahead of them. Each hop has links of its own, so relays never wait in a circle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hop {
    First,
    Across,
    /// It ends at the handler. A direct mailbox has no other.
    Last,
}

impl Hop {
    pub fn next(self) -> Self {
        if self == Self::First { Self::Across } else { Self::Last }
    }
}

/// The other end of a link. Links carry buffers both ways.
#[derive(Clone, Copy, Debug)]
pub(super) struct Neighbour {
    pub member: usize,
    pub hop: Hop,
    /// The link's number on that member.
    pub back: usize,
}

pub(super) struct Routes {
    pub me: usize,
    /// The links of the last hop come first.
    pub neighbours: Vec<Neighbour>,
    /// The most links that any member has.
    pub most_links: usize,
    /// By target and by hop, the link to take. It is empty in a direct mailbox, where each member has the link of its
    /// own number.
    table: Vec<[u16; 3]>,
}

impl Routes {
    pub fn direct(me: usize, members: usize) -> Self {
        let neighbours = (0..members).map(|member| Neighbour { member, hop: Hop::Last, back: me }).collect();
        Self { me, neighbours, most_links: members, table: Vec::new() }
    }

    pub fn through_nodes(me: usize, members: usize, node_of: impl Fn(usize) -> usize) -> Self {
        let mut sorted: Vec<u32> = (0..members as u32).collect();
        sorted.sort_by_key(|&member| node_of(member as usize));
        let nodes = sorted.chunk_by(|&one, &other| node_of(one as usize) == node_of(other as usize));
        let groups: Vec<&[u32]> = cut_into_groups(nodes.map(<[u32]>::len), members)
            .into_iter()
            .map(|range| &sorted[range])
            .collect();
        let place = |(index, group): (usize, &&[u32])| {
            Some((index, group.iter().position(|&member| member as usize == me)?))
        };
        let (own, rank) = groups.iter().enumerate().find_map(place).expect("every member is in a group");
        let size = groups[own].len();

        let within = |hop, back| {
            groups[own].iter().map(move |&member| Neighbour { member: member as usize, hop, back })
        };
        let across = groups.iter().skip(rank).step_by(size).map(|other| Neighbour {
            member: other[own % other.len()] as usize,
            hop: Hop::Across,
            back: 2 * other.len() + own / other.len(),
        });
        let neighbours =
            within(Hop::Last, rank).chain(within(Hop::First, size + rank)).chain(across).collect();

        let mut table = vec![[0; 3]; members];
        for (index, group) in groups.iter().enumerate() {
            for (last, &target) in group.iter().enumerate() {
                let first = if index == own { last } else { size + index % size };
                table[target as usize] = [first, 2 * size + index / size, last].map(|link| link as u16);
            }
        }
        let links = |group: &&[u32]| 2 * group.len() + groups.len().div_ceil(group.len());
        Self { me, neighbours, most_links: groups.iter().map(links).max().unwrap_or(0), table }
    }

    pub fn is_routed(&self) -> bool {
        !self.table.is_empty()
    }

    /// The link over which an item for `target` makes this hop. For a target in the own group, the first hop is the last.
    #[inline]
    pub fn link(&self, hop: Hop, target: usize) -> usize {
        if self.is_routed() { self.table[target][hop as usize].into() } else { target }
    }
}

/// Joins small nodes and splits large ones, so that groups are of about equal size. Returns their places in the list of
/// the members by node.
fn cut_into_groups(node_sizes: impl Iterator<Item = usize>, members: usize) -> Vec<Range<usize>> {
    let ideal = (1..).find(|size| size * size * size >= members).unwrap_or(1);
    let (mut groups, mut start, mut end) = (Vec::new(), 0, 0);
    for size in node_sizes {
        end += size;
        let is_enough = |count: usize| 4 * count >= 3 * ideal;
        if end == members || (is_enough(end - start) && is_enough(members - end)) {
            let count = end - start;
            let parts = ((count + ideal / 2) / ideal).max(1);
            groups.extend(
                (0..parts).map(|part| start + count * part / parts..start + count * (part + 1) / parts),
            );
            start = end;
        }
    }
    groups
}
