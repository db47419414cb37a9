//! How members agree on a piece of scratch that is free on all of them.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use parking_lot::Mutex;

use super::{ReduceOp, Reduction};

/// A piece of scratch that all members hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lease {
    pub index: usize,
    /// No member's flags in the piece exceed this value. Steps are numbered from here, so the flags need no zeroing.
    pub epoch: u64,
}

/// One member's proposal of a piece, or the reduction of all members' proposals.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Bid {
    lowest: u16,
    highest: u16,
    /// Zero, unless the member passed over a piece that another of its threads had proposed. It is then random.
    skip: u32,
    epoch: u64,
}

impl Bid {
    const ABSTAIN: Self = Self { lowest: u16::MAX, highest: 0, skip: 0, epoch: 0 };
    pub const MERGE: Reduction = Reduction::of::<Self>();
}

impl ReduceOp for Bid {
    type Element = Self;
    const NAME: &'static str = "bid";

    fn apply(left: Self, right: Self) -> Self {
        Self {
            lowest: left.lowest.min(right.lowest),
            highest: left.highest.max(right.highest),
            skip: left.skip.max(right.skip),
            epoch: left.epoch.max(right.epoch),
        }
    }
}

/// Threads that compete for the same pieces skip ahead by a random number below this. Otherwise they could collide for
/// ever.
const MAX_SKIP: usize = 4;
/// How often a search starts over after it has met other threads' proposals. It is bounded because those threads may be
/// waiting for this one.
const RESTARTS: usize = 8;

#[derive(Clone, Copy, Default, PartialEq)]
enum Availability {
    #[default]
    Free,
    Proposed,
    Taken,
}

#[derive(Clone, Copy, Default)]
struct PoolEntry {
    state: Availability,
    epoch: u64,
}

/// Which of a set of equal pieces of scratch are in use on this PE. Those beyond the list have never been used.
#[derive(Default)]
pub(crate) struct ScratchPool(Mutex<Vec<PoolEntry>>);

impl ScratchPool {
    /// Sets aside the first free piece of `range`, and bids it, or `range.end` if there is none.
    fn propose(&self, range: Range<usize>) -> Bid {
        let mut pieces = self.0.lock();
        let is_free =
            |&index: &usize| pieces.get(index).is_none_or(|piece| piece.state == Availability::Free);
        let index = range.clone().find(is_free).unwrap_or(range.end);
        if index >= pieces.len() {
            pieces.resize(index + 1, PoolEntry::default());
        }
        let is_contended =
            pieces[range.start..index].iter().any(|piece| piece.state == Availability::Proposed);
        let skip = if is_contended { (RandomState::new().hash_one(index) as u32).max(1) } else { 0 };
        let epoch = if index < range.end {
            pieces[index].state = Availability::Proposed;
            pieces[index].epoch
        } else {
            0
        };
        Bid { lowest: index as u16, highest: index as u16, skip, epoch }
    }

    /// Marks a proposed piece as taken or free. `end` is the end of the range that it was proposed from.
    fn settle(&self, proposal: Bid, end: usize, state: Availability) {
        let index = usize::from(proposal.lowest);
        if index < end {
            self.0.lock()[index].state = state;
        }
    }

    /// Takes the first free piece of `range` without asking anyone; the index is `range.end` if there is none.
    pub fn reserve(&self, range: Range<usize>) -> Lease {
        let proposal = self.propose(range.clone());
        self.settle(proposal, range.end, Availability::Taken);
        Lease { index: proposal.lowest.into(), epoch: proposal.epoch }
    }

    pub fn release(&self, lease: Lease) {
        self.0.lock()[lease.index] = PoolEntry { state: Availability::Free, epoch: lease.epoch };
    }

    /// Finds a piece of `range` that is free on every participant that `wants` one, or returns `None` on all of them.
    /// `merge` reduces the participants' bids. A piece is reserved before it is bid, so threads that negotiate for
    /// different teams at once never get the same one.
    pub async fn negotiate(
        &self,
        range: Range<usize>,
        wants: bool,
        mut merge: impl AsyncFnMut(Bid) -> Bid,
    ) -> Option<Lease> {
        for _ in 0..=RESTARTS {
            let (mut from, mut met_others) = (range.start, false);
            while from < range.end {
                let mine = if wants { self.propose(from..range.end) } else { Bid::ABSTAIN };
                let all = merge(mine).await;
                let index: usize = all.highest.into();
                let is_agreed = all.lowest == all.highest && range.contains(&index);
                self.settle(
                    mine,
                    range.end,
                    if is_agreed { Availability::Taken } else { Availability::Free },
                );
                if is_agreed {
                    return Some(Lease { index, epoch: all.epoch });
                }
                met_others |= all.skip != 0;
                from = index + all.skip as usize % MAX_SKIP;
            }
            if !met_others {
                break;
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::future::poll_fn;
    use std::task::{Context, Poll, Waker};

    use super::*;

    /// Two threads on each of two PEs bid in step, and the PEs always serve them in opposite orders.
    #[test]
    fn threads_that_keep_outbidding_each_other_still_get_pieces() {
        let pools = [ScratchPool::default(), ScratchPool::default()];
        let bids: [[RefCell<Vec<Bid>>; 2]; 2] = Default::default();
        let negotiation = |(pe, thread): (usize, usize)| {
            let (mine, theirs) = (&bids[thread][pe], &bids[thread][1 - pe]);
            let merge = async move |bid: Bid| {
                let round = mine.borrow().len();
                mine.borrow_mut().push(bid);
                let mut has_waited = false;
                let other = |_: &mut Context| {
                    let may_end = std::mem::replace(&mut has_waited, true);
                    theirs
                        .borrow()
                        .get(round)
                        .filter(|_| may_end)
                        .map_or(Poll::Pending, |&other| Poll::Ready(other))
                };
                Bid::apply(bid, poll_fn(other).await)
            };
            (Box::pin(pools[pe].negotiate(0..64, true, merge)), None)
        };
        let mut threads = [(0, 0), (0, 1), (1, 1), (1, 0)].map(negotiation);
        while threads.iter().any(|(_, lease)| lease.is_none()) {
            for (future, lease) in threads.iter_mut().filter(|(_, lease)| lease.is_none()) {
                if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                    *lease = Some(result.expect("nearly all pieces are free").index);
                }
            }
        }
        let [first, second, second_there, first_there] = threads.map(|(_, lease)| lease);
        assert!(first == first_there && second == second_there && first != second);
    }
}
