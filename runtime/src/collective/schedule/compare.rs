//! A sync whose flags carry a few words, so that members whose words differ find out at no extra cost.

use super::net::Net;
use super::node::Node;
use super::{Hierarchy, Messenger, TeamState, copy};

/// What every member must pass.
pub(crate) type Words = [u64; 3];

/// A member whose words are not this one's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dissenter {
    pub pe: usize,
    /// `None` if it is in some other collective.
    pub words: Option<Words>,
}

/// The words, and the step that they belong to. A member in a plain sync leaves older bytes in its place.
#[derive(Clone, Copy)]
#[repr(C)]
struct Message {
    /// The step, disguised so that a counter in some other collective's data cannot pass for it.
    stamp: u64,
    words: Words,
}

impl Message {
    #[inline(always)]
    fn new(step: u64, words: Words) -> Self {
        Self { stamp: step ^ 0x9e37_79b9_7f4a_7c15, words }
    }

    /// Compares this message with the one that `pe` has left at `theirs`.
    #[inline(always)]
    unsafe fn check(&self, theirs: *const u8, pe: usize, dissent: &impl Fn(Dissenter)) {
        let mut other = *self;
        // SAFETY: the caller has seen the flag that follows the message.
        unsafe { copy((&raw mut other).cast(), theirs, size_of::<Self>()) };
        if (other.stamp, other.words) != (self.stamp, self.words) {
            dissent(Dissenter { pe, words: (other.stamp == self.stamp).then_some(other.words) });
        }
    }
}

impl TeamState {
    /// A sync that calls `dissent` on meeting a member with other words. If that never returns, no member gets through
    /// this call unless all have the same words. `meanwhile` is done while the flags travel.
    #[inline]
    pub async fn sync_comparing(
        &self,
        link: &impl Messenger,
        words: Words,
        meanwhile: impl FnOnce(),
        dissent: impl Fn(Dissenter),
    ) {
        let Hierarchy { node, net, .. } = self.route(link);
        let message = Message::new(node.steps() + 1, words);
        if node.len() > 1 {
            // SAFETY: a message fits a payload.
            unsafe { copy(node.next_payload(), (&raw const message).cast(), size_of::<Message>()) };
        }
        if net.len() == 1 && node.len() > 1 && node.exchanges(link) {
            node.exchange(link, meanwhile).await;
            node.compare_payloads(&message, &dissent);
        } else {
            meanwhile();
            let lead = async |_| {
                node.compare_payloads(&message, &dissent);
                if net.len() > 1 {
                    net.sync_comparing(link, words, &dissent).await;
                }
            };
            node.through_leader(link, lead).await;
            if !node.is_leader() {
                // SAFETY: the leader has raised its flag. It has compared nothing if it is in a plain sync.
                unsafe { message.check(node.payload(node.steps(), 0), node.pe(0), &dissent) };
            }
        }
    }
}

impl Node {
    #[inline(always)]
    fn compare_payloads(&self, message: &Message, dissent: &impl Fn(Dissenter)) {
        for rank in self.others() {
            // SAFETY: the caller has seen every flag of the step.
            unsafe { message.check(self.payload(self.steps(), rank), self.pe(rank), dissent) };
        }
    }
}

impl Net {
    /// The rounds of [`Self::sync`]. Each participant compares before it sends on, so equality is transitive.
    async fn sync_comparing(&self, link: &impl Messenger, words: Words, dissent: &impl Fn(Dissenter)) {
        let step = self.begin();
        let message = Message::new(step.number(), words);
        for (round, distance) in self.rounds() {
            let (flag, bytes) = (step.flag(round, 0), size_of::<Message>());
            let staged = self.inbox().bank(step).wrapping_add(round * bytes);
            // SAFETY: the inbox has room for a message for each round, and the message outlives the send.
            unsafe {
                self.send(link, staged, (&raw const message).cast(), bytes, flag, self.after(distance)).await;
                self.receive(link, flag, self.before(distance)).await;
                message.check(staged, self.pe(self.before(distance)), dissent);
            }
        }
    }
}
