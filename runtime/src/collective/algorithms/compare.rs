//! A sync whose flags carry a few words, so that members whose words differ find out at no extra cost.

use super::net::NetGroup;
use super::node::NodeGroup;
use super::state::{Hierarchy, TeamState};
use crate::collective::messenger::Messenger;
use crate::memory::{load, store};

/// What every member must pass.
pub(crate) type Words = [u64; 3];

/// A member whose words are not this one's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Disagreement {
    pub pe: usize,
    /// `None` if it is in some other collective.
    pub words: Option<Words>,
}

/// The words and the step that they belong to. A member that is in a plain sync writes none, so the others read stale
/// bytes, whose stamp is wrong.
#[derive(Clone, Copy)]
#[repr(C)]
struct StampedWords {
    /// The step's number, scrambled so that a counter in another collective's data cannot be mistaken for it.
    stamp: u64,
    words: Words,
}

impl StampedWords {
    #[inline(always)]
    fn new(step: u64, words: Words) -> Self {
        Self { stamp: step ^ 0x9e37_79b9_7f4a_7c15, words }
    }

    /// Word by word, which is quicker than a call to copy so little.
    #[inline(always)]
    unsafe fn write(&self, to: *mut u8) {
        for (index, word) in [self.stamp].into_iter().chain(self.words).enumerate() {
            // SAFETY: the caller has room for a message.
            unsafe { store(to.add(index * size_of::<u64>()), word) };
        }
    }

    /// Compares this message with the one that `pe` has left at `theirs`.
    #[inline(always)]
    unsafe fn check(&self, theirs: *const u8, pe: usize, on_mismatch: &impl Fn(Disagreement)) {
        // SAFETY: the caller has seen the flag that follows the message.
        let [stamp, words @ ..] =
            [0, 1, 2, 3].map(|index| unsafe { load(theirs.add(index * size_of::<u64>())) });
        if (stamp, words) != (self.stamp, self.words) {
            on_mismatch(Disagreement { pe, words: (stamp == self.stamp).then_some(words) });
        }
    }
}

impl TeamState {
    /// A sync that calls `on_mismatch` when it sees a member with other words. If that function never returns, no
    /// member leaves this call unless all have the same words. `meanwhile` runs while the flags are in flight.
    #[inline]
    pub async fn sync_comparing(
        &self,
        messenger: &impl Messenger,
        words: Words,
        meanwhile: impl FnOnce(),
        on_mismatch: impl Fn(Disagreement),
    ) {
        let Hierarchy { node, net, .. } = self.hierarchy(messenger);
        let message = StampedWords::new(node.steps() + 1, words);
        if node.len() > 1 {
            // SAFETY: a message fits a payload.
            unsafe { message.write(node.next_payload()) };
        }
        if net.len() == 1 && node.len() > 1 && node.exchanges(messenger) {
            node.exchange(messenger, meanwhile).await;
            node.compare_payloads(&message, &on_mismatch);
        } else {
            meanwhile();
            let lead = async |_| {
                node.compare_payloads(&message, &on_mismatch);
                if net.len() > 1 {
                    net.sync_comparing(messenger, words, &on_mismatch).await;
                }
            };
            node.through_leader(messenger, lead).await;
            if !node.is_leader() {
                // Check the leader too: it has compared nothing if it is in a plain sync.
                // SAFETY: the leader has raised its flag.
                unsafe { message.check(node.payload(node.steps(), 0), node.pe(0), &on_mismatch) };
            }
        }
    }
}

impl NodeGroup {
    #[inline(always)]
    fn compare_payloads(&self, message: &StampedWords, on_mismatch: &impl Fn(Disagreement)) {
        for rank in self.others() {
            // SAFETY: the caller has seen every flag of the step.
            unsafe { message.check(self.payload(self.steps(), rank), self.pe(rank), on_mismatch) };
        }
    }
}

impl NetGroup {
    /// The rounds of [`Self::sync`]. Each participant compares before it sends on, so equality is transitive.
    async fn sync_comparing(
        &self,
        messenger: &impl Messenger,
        words: Words,
        on_mismatch: &impl Fn(Disagreement),
    ) {
        let step = self.begin();
        let message = StampedWords::new(step.number(), words);
        for (round, distance) in self.rounds() {
            let (flag, bytes) = (step.flag(round, 0), size_of::<StampedWords>());
            let staged = self.inbox().bank(step).wrapping_add(round * bytes);
            // SAFETY: the inbox has room for a message for each round, and the message outlives the send.
            unsafe {
                self.send(messenger, staged, (&raw const message).cast(), bytes, flag, self.after(distance))
                    .await;
                self.receive(messenger, flag, self.before(distance)).await;
                message.check(staged, self.pe(self.before(distance)), on_mismatch);
            }
        }
    }
}
