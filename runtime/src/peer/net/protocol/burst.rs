//! Decides which packed operations leave at once, and which wait for others to share their packet.
//!
//! A *burst* is what a channel is given between two flushes. Its first few operations leave at once, since the program
//! may not call the library again. After a longer burst only the first does, and after two none. An operation that stays behind
//! leaves with the next wait, or when the progress thread steps in, and the channel learns from the latter.

use crate::peer::Operation;

/// How many operations of a burst may leave by themselves. That is enough for data, more data and a flag.
const EAGER_PACKETS: u8 = 3;
/// A burst this long foretells a stream, in which at most one flag leaves by itself.
const STREAM: usize = 64;
/// A longer put is data, which a flag is likely to follow.
pub const LONGEST_FLAG: usize = 64;
/// Neither is an offset in any segment.
const DATA: usize = usize::MAX;
const NOWHERE: usize = usize::MAX - 1;

pub struct Burst {
    /// The number of the flush that it follows.
    flush: u64,
    /// How many operations it has had, apart from flags and the data that has waited for them.
    operations: usize,
    /// How many the burst before it had.
    previous: usize,
    /// How many operations it has had in all, and the same for the burst before it.
    lengths: [usize; 2],
    /// How many more operations may leave at once, and how many more flags besides.
    eager_packets: u8,
    flag_packets: u8,
    /// Data has been followed by a fence and a flag, so it now waits for those.
    holds_data: bool,
    /// The target of the latest operation, or else [`DATA`]. An offset serves, since a wrong guess costs only a packet.
    latest: usize,
    /// The target of the last operation that was left to the progress thread, which is taken to be a flag.
    flag: usize,
}

impl Default for Burst {
    fn default() -> Self {
        let (flush, operations, previous, lengths, holds_data) = Default::default();
        let (eager_packets, flag_packets, latest, flag) = (EAGER_PACKETS, EAGER_PACKETS, NOWHERE, NOWHERE);
        Self { flush, operations, previous, lengths, eager_packets, flag_packets, holds_data, latest, flag }
    }
}

impl Burst {
    /// Counts an operation that is in the open packet, and says whether that should leave now.
    #[inline(always)]
    pub fn is_eager(&mut self, operation: &Operation, follows_fence: bool, flush: u64) -> bool {
        if self.flush != flush {
            self.begin(flush);
        }
        self.lengths[0] += 1;
        let is_data = matches!(operation, Operation::Put { shape, .. } if shape.bytes() > LONGEST_FLAG);
        let target = if is_data { DATA } else { operation.last_target().offset };
        let follows_data = std::mem::replace(&mut self.latest, target) == DATA && follows_fence && !is_data;
        if follows_data || self.flag == target {
            self.holds_data |= follows_data;
            if self.flag_packets > 0 {
                self.flag_packets -= 1;
                return true;
            }
        }
        if is_data && self.holds_data {
            return false;
        }
        self.operations += 1;
        self.eager_packets.checked_sub(1).inspect(|&left| self.eager_packets = left).is_some()
    }

    /// Whether [`Self::is_eager`] would refuse an operation on the word at `target` that follows no fence.
    #[inline(always)]
    pub fn holds_back(&self, target: usize, flush: u64) -> bool {
        self.flush == flush && self.eager_packets == 0 && (self.flag != target || self.flag_packets == 0)
    }

    /// Counts such an operation.
    #[inline(always)]
    pub fn note_held_back(&mut self, target: usize) {
        (self.lengths[0], self.operations, self.latest) = (self.lengths[0] + 1, self.operations + 1, target);
    }

    #[inline(never)]
    fn begin(&mut self, flush: u64) {
        self.eager_packets =
            match [self.previous, self.operations].map(|length| length > EAGER_PACKETS.into()) {
                [_, false] => EAGER_PACKETS,
                [false, true] => 1,
                [true, true] => 0,
            };
        self.flag_packets = if self.operations < STREAM { EAGER_PACKETS } else { 1 };
        (self.flush, self.previous, self.operations) = (flush, self.operations, 0);
        self.lengths = [0, self.lengths[0]];
    }

    /// Whether the burst is as long as the one before it, and so likely to end here.
    pub fn seems_over(&self) -> bool {
        self.lengths[0] == self.lengths[1]
    }

    /// Bulk data has gone by RDMA, so whatever follows it leaves at once.
    pub fn note_bulk(&mut self) {
        self.eager_packets = self.eager_packets.max(1);
    }

    /// The progress thread has found the latest operation still in the open packet.
    pub fn note_left_behind(&mut self) {
        match self.latest {
            DATA => self.holds_data = false,
            target => self.flag = target,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::{Buffer, Segment, Strided, SymmetricAddress};

    /// In `calls`, `d` puts data, a digit puts that word, and `|` is a fence. Marks what leaves at once with `!`.
    fn run(burst: &mut Burst, calls: &str) -> String {
        let (flush, mut follows_fence, mut byte) = (burst.flush + 1, false, 0u8);
        let at = |offset| SymmetricAddress { segment: Segment::Heap, offset };
        let from = Buffer::at(&raw mut byte).unwrap();
        let mark = |call: char| {
            let operation = match call {
                'd' => Operation::Put { to: at(1000), from, shape: Strided::contiguous(500) },
                '|' => {
                    follows_fence = true;
                    return call;
                }
                _ => Operation::PutWord { to: at(call as usize), value: 1, bytes: 8 },
            };
            if burst.is_eager(&operation, std::mem::take(&mut follows_fence), flush) { '!' } else { call }
        };
        calls.chars().map(mark).collect()
    }

    #[test]
    fn a_flag_that_was_left_behind_leaves_at_once_the_next_time() {
        let mut burst = Burst::default();
        assert_eq!(run(&mut burst, "11112"), "!!!12");
        burst.note_left_behind();
        assert_eq!(run(&mut burst, "11112"), "!111!");
        assert_eq!(run(&mut burst, "11112"), "1111!");
        assert_eq!(run(&mut burst, &"2".repeat(100)).matches('!').count(), 3);
        assert_eq!(run(&mut burst, &"2".repeat(100)).matches('!').count(), 1);
    }

    #[test]
    fn data_waits_for_its_flag_until_none_comes() {
        let mut burst = Burst::default();
        assert_eq!(run(&mut burst, "d|1"), "!|!");
        assert_eq!(run(&mut burst, "d|1d|2d"), "d|!d|!d");
        burst.note_left_behind();
        assert_eq!(run(&mut burst, "d"), "!");
    }
}
