//! Who tests whom, and when. The nodes meet in rounds of disjoint pairs, so the time grows linearly with their number.

use std::collections::HashSet;

use super::cluster::Cluster;

/// One run of the runtime, in which some PEs of each node test all other nodes.
pub struct Pass {
    /// The one rail that every PE uses, or `None` for all of them.
    pub rail: Option<usize>,
    /// For each node, its PEs with the testers first, and how many of those there are.
    nodes: Vec<(Vec<usize>, usize)>,
}

/// What a PE does between two barriers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Tests(usize),
    IsTestedBy(usize),
    Rests,
}

impl Pass {
    /// An adapter is tested by the first PE of its node that has it, so testers do not compete for one.
    pub fn for_each_rail(cluster: &Cluster) -> Vec<Self> {
        let mut covered = HashSet::new();
        let pass = |rail: usize| {
            let node = |members: &Vec<usize>| {
                let is_new =
                    |&pe: &usize| covered.insert((cluster.node_of(pe), &cluster.adapters(pe)[rail].device));
                let (testers, others): (Vec<usize>, Vec<usize>) = members.iter().copied().partition(is_new);
                ([&testers[..], &others].concat(), testers.len())
            };
            Self { rail: Some(rail), nodes: cluster.nodes.iter().map(node).collect() }
        };
        (0..cluster.rails()).map(pass).filter(|pass| pass.testers().next().is_some()).collect()
    }

    /// The first PE of each node uses all its rails, if it has several.
    pub fn striped(cluster: &Cluster) -> Option<Self> {
        let nodes = cluster.nodes.iter().map(|members| (members.clone(), 1));
        (cluster.rails() > 1).then(|| Self { rail: None, nodes: nodes.collect() })
    }

    pub fn name(&self) -> String {
        self.rail.map_or("all rails together".to_owned(), |rail| format!("rail {rail}"))
    }

    fn testers(&self) -> impl Iterator<Item = &usize> {
        self.nodes.iter().flat_map(|(pes, testers)| &pes[..*testers])
    }

    /// The PEs that `pe`, on `node`, tests in the whole pass.
    pub fn targets(&self, node: usize, pe: usize) -> impl Iterator<Item = usize> {
        let (pes, testers) = &self.nodes[node];
        pes[..*testers].iter().position(|&tester| tester == pe).into_iter().flat_map(move |index| {
            let others = self.nodes.iter().enumerate().filter(move |&(other, _)| other != node);
            others.map(move |(_, (pes, _))| pes[index % pes.len()])
        })
    }

    /// What `pe`, on `node`, does in each step. All PEs get the same number of steps.
    ///
    /// The nodes of a pair test each other in turn. A PE is tested by one other at a time, so the testers of a node
    /// take turns too if another node has fewer PEs.
    pub fn roles(&self, node: usize, pe: usize) -> Vec<Role> {
        let most_testers = self.nodes.iter().map(|&(_, testers)| testers).max().unwrap_or(0);
        let turns = most_testers.div_ceil(self.nodes.iter().map(|(pes, _)| pes.len()).min().unwrap_or(1));
        let (own, own_testers) = &self.nodes[node];
        let index = own.iter().position(|&member| member == pe).expect("a PE is on its node");
        let role = |other: usize, is_testing: bool, turn: usize| {
            let (theirs, their_testers) = self.nodes.get(other)?;
            if is_testing {
                (index < *own_testers && index / theirs.len() == turn)
                    .then(|| Role::Tests(theirs[index % theirs.len()]))
            } else {
                theirs[..*their_testers].get(turn * own.len() + index).map(|&tester| Role::IsTestedBy(tester))
            }
        };
        let mut roles = Vec::new();
        for other in opponents(node, self.nodes.len()) {
            for is_testing in [node < other, node > other] {
                roles.extend((0..turns).map(|turn| role(other, is_testing, turn).unwrap_or(Role::Rests)));
            }
        }
        roles
    }
}

/// The node that `node` meets in each round of a round-robin tournament. If `nodes` is odd, one round gives `nodes`.
fn opponents(node: usize, nodes: usize) -> impl Iterator<Item = usize> {
    let last = nodes.next_multiple_of(2) - 1;
    (0..last).map(move |round| match node {
        _ if node == last => round,
        _ if node == round => last,
        _ => (2 * round + last - node) % last,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tester_meets_each_other_node_once_and_its_target_expects_it() {
        let shapes: [&[(usize, usize)]; 4] =
            [&[(1, 1); 2], &[(2, 1); 7], &[(4, 3), (1, 1), (2, 0)], &[(1, 1); 64]];
        for shape in shapes {
            let mut numbers = 0..;
            let nodes = shape.iter().map(|&(pes, testers)| (numbers.by_ref().take(pes).collect(), testers));
            let pass = Pass { rail: None, nodes: nodes.collect() };
            let pes = pass
                .nodes
                .iter()
                .enumerate()
                .flat_map(|(node, (pes, _))| pes.iter().map(move |&pe| (node, pe)));
            let roles: Vec<Vec<Role>> = pes.clone().map(|(node, pe)| pass.roles(node, pe)).collect();
            assert!(roles.iter().all(|own| own.len() == roles[0].len() && own.len() <= 6 * shape.len()));
            for (node, pe) in pes {
                let mut tested = Vec::new();
                for (step, &role) in roles[pe].iter().enumerate() {
                    match role {
                        Role::Tests(target) => {
                            assert_eq!(roles[target][step], Role::IsTestedBy(pe));
                            tested.push(target);
                        }
                        Role::IsTestedBy(tester) => assert_eq!(roles[tester][step], Role::Tests(pe)),
                        Role::Rests => {}
                    }
                }
                tested.sort_unstable();
                assert_eq!(tested, pass.targets(node, pe).collect::<Vec<_>>());
                assert_eq!(
                    tested.len(),
                    if pass.testers().any(|&it| it == pe) { shape.len() - 1 } else { 0 }
                );
            }
        }
    }
}
