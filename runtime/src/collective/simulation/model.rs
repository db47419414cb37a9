//! Seeded collective calls on 32-bit words, and what the standard says that they give.
//! The simulation and the tests of real jobs share this file.

/// What `dest` holds wherever a collective must not write.
pub const UNTOUCHED: u32 = 0xdead_beef;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CaseKind {
    Sync,
    Broadcast {
        root: usize,
        writes_root: bool,
    },
    Fcollect,
    Collect,
    Alltoall,
    Alltoalls {
        dst: usize,
        sst: usize,
    },
    /// Each member's `dest` is just large enough, except that `cramped`'s is a word short.
    Alltoallv {
        cramped: Option<usize>,
    },
    Sum,
    Scan {
        inclusive: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub kind: CaseKind,
    pub members: usize,
    pub count: usize,
    pub in_place: bool,
    pub salt: u32,
}

impl Case {
    /// Counts are below 2^`count_bits`, and short ones are as likely as long ones.
    pub fn random(random: &mut fastrand::Rng, members: usize, count_bits: u32) -> Self {
        let kind = match random.u8(..14) {
            0 => CaseKind::Sync,
            1..=3 => CaseKind::Broadcast { root: random.usize(..members), writes_root: random.bool() },
            4 => CaseKind::Fcollect,
            5 => CaseKind::Collect,
            6 => CaseKind::Alltoall,
            7 => CaseKind::Alltoalls { dst: random.usize(1..4), sst: random.usize(1..4) },
            8..=10 => CaseKind::Sum,
            11 | 12 => {
                CaseKind::Alltoallv { cramped: (random.u8(..4) == 0).then(|| random.usize(..members)) }
            }
            _ => CaseKind::Scan { inclusive: random.bool() },
        };
        let is_vector = matches!(kind, CaseKind::Broadcast { .. } | CaseKind::Sum | CaseKind::Scan { .. });
        let bits = random.u32(1..=if is_vector { count_bits } else { count_bits - 3 });
        Self {
            kind,
            members,
            count: random.usize(..1 << bits),
            in_place: is_vector && random.bool(),
            salt: random.u32(..),
        }
    }

    fn word(&self, member: usize, index: usize) -> u32 {
        (self.salt ^ (member as u32).wrapping_mul(0x9e37_79b9))
            .wrapping_add(index as u32)
            .wrapping_mul(0x85eb_ca6b)
    }

    /// The count that `member` passes.
    pub fn count_of(&self, member: usize) -> usize {
        if self.kind == CaseKind::Collect {
            self.count * (self.word(member, 0) >> 30) as usize / 3
        } else {
            self.count
        }
    }

    /// The words that go from one member to another in an all-to-all-v. A quarter of the blocks are empty.
    fn block_words(&self, from: usize, to: usize) -> usize {
        self.count * (self.word(from, to.wrapping_mul(to + 7)) >> 30) as usize / 3
    }

    /// The words that `member` sends to each member in an all-to-all-v.
    pub fn sent(&self, member: usize) -> Vec<usize> {
        (0..self.members).map(|to| self.block_words(member, to)).collect()
    }

    pub fn received(&self, member: usize) -> Vec<usize> {
        (0..self.members).map(|from| self.block_words(from, member)).collect()
    }

    /// The member whose `dest` is too small for an all-to-all-v.
    pub fn overflow(&self) -> Option<usize> {
        let CaseKind::Alltoallv { cramped } = self.kind else { return None };
        cramped.filter(|&member| self.received(member).iter().any(|&words| words > 0))
    }

    /// The words that `member` says that its `dest` holds in an all-to-all-v.
    pub fn capacity(&self, member: usize) -> usize {
        self.received(member).iter().sum::<usize>() - usize::from(self.overflow() == Some(member))
    }

    /// Enough for either buffer on any member, with a word to spare.
    pub fn words(&self) -> usize {
        1 + match self.kind {
            CaseKind::Alltoalls { dst, sst } => self.count * self.members * dst.max(sst),
            CaseKind::Fcollect | CaseKind::Collect | CaseKind::Alltoall => self.count * self.members,
            CaseKind::Alltoallv { .. } => self.count * self.members,
            _ => self.count,
        }
    }

    pub fn source(&self, member: usize) -> Vec<u32> {
        let words = match self.kind {
            CaseKind::Sync => 0,
            CaseKind::Broadcast { root, .. } if root != member => 0,
            CaseKind::Alltoall | CaseKind::Alltoalls { .. } => self.words() - 1,
            CaseKind::Alltoallv { .. } => self.sent(member).iter().sum(),
            _ => self.count_of(member),
        };
        (0..words).map(|index| self.word(member, index)).collect()
    }

    /// All [`words`](Self::words) of `member`'s `dest` after the call.
    pub fn expected(&self, member: usize) -> Vec<u32> {
        let sum_of_first = |members: usize| {
            let sum =
                |index: usize| (0..members).map(|other| self.word(other, index)).fold(0, u32::wrapping_add);
            (0..self.count).map(sum).collect()
        };
        let transposed = |dst: usize, sst: usize| {
            let word = |at: usize| self.word(at / self.count, sst * (member * self.count + at % self.count));
            (0..self.count * self.members * dst)
                .map(|at| if at % dst == 0 { word(at / dst) } else { UNTOUCHED })
                .collect()
        };
        let mut dest = match self.kind {
            CaseKind::Sync => Vec::new(),
            CaseKind::Broadcast { root, writes_root: false } if root == member && !self.in_place => {
                Vec::new()
            }
            CaseKind::Broadcast { root, .. } => self.source(root),
            CaseKind::Fcollect | CaseKind::Collect => {
                (0..self.members).flat_map(|other| self.source(other)).collect()
            }
            CaseKind::Alltoall => transposed(1, 1),
            CaseKind::Alltoalls { dst, sst } => transposed(dst, sst),
            CaseKind::Alltoallv { .. } if self.overflow().is_some() => Vec::new(),
            CaseKind::Alltoallv { .. } => {
                let block = |from: usize| {
                    let start = (0..member).map(|to| self.block_words(from, to)).sum::<usize>();
                    (start..start + self.block_words(from, member)).map(move |index| self.word(from, index))
                };
                (0..self.members).flat_map(block).collect()
            }
            CaseKind::Sum => sum_of_first(self.members),
            CaseKind::Scan { inclusive } => sum_of_first(member + usize::from(inclusive)),
        };
        dest.resize(self.words(), UNTOUCHED);
        dest
    }

    pub fn assert_result(&self, member: usize, dest: &[u32]) {
        let expected = self.expected(member);
        if dest != expected {
            let wrong = dest.iter().zip(&expected).position(|(found, wanted)| found != wanted);
            panic!("member {member} has a wrong word at {wrong:?} after {self:?}");
        }
    }
}

/// Values of `TALLY_COLLECTIVES` that between them force every algorithm, alone and mixed.
pub const RULES: [&str; 6] = [
    "",
    "node-sync=exchange,node-reduce=posted,node-broadcast=posted,reduce=doubling,broadcast=tree,alltoall=bruck,\
     node-alltoallv=posted,alltoallv=eager",
    "node-sync=leader,node-reduce=shares,node-broadcast=shares,reduce=halving,broadcast=pipeline,alltoall=pairwise,\
     node-alltoallv=direct,alltoallv=direct",
    "node-sync=leader,node-reduce=posted,node-broadcast=posted,reduce=halving,broadcast=pipeline,alltoallv=eager:100",
    "layout=flat,reduce=halving,broadcast=pipeline,alltoall=bruck,alltoallv-sizes=bruck",
    "layout=flat,node-reduce=shares,node-broadcast=shares,reduce=doubling,broadcast=tree",
];
