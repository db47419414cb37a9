//! How large a mailbox's buffers are, and where they lie in a PE's part of the control segment.

pub(super) const MAX_ITEM_BYTES: usize = 64 << 10;
/// Items are aligned to the largest power of two that divides their size, up to this.
pub(crate) const MAX_ALIGNMENT: usize = 4096;
/// In a routed mailbox, each item follows the numbers of its sender and its target.
pub(super) const ADDRESS_BYTES: usize = size_of::<[u32; 2]>();
pub(super) const MOST_SLOTS: usize = 8;
/// A link has a cache line of descriptors and one for credits.
pub(super) const CONTROL_BYTES: usize = 128;

/// What all buffers of a mailbox may take on one PE, if one thread sends.
const BUDGET: usize = 12 << 20;
/// With more links than this, buffers would be too small to be worth sending.
const MOST_DIRECT_LINKS: usize = 512;
/// A buffer for a mapped PE should stay in the cache, while one for the network must pay for its system calls.
const MAPPED_BYTES: usize = 32 << 10;
const NETWORK_BYTES: usize = 128 << 10;
/// More slots are worth having only if each is still this large.
const GOOD_BYTES: usize = 16 << 10;

/// Whether a link to every member fits the budget.
pub(super) fn affords_direct_links(members: usize, item_bytes: usize) -> bool {
    members <= MOST_DIRECT_LINKS && 2 * members * item_bytes <= BUDGET
}

/// The same on every member.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    pub item: usize,
    /// An item with its address, if it has one.
    pub record: usize,
    /// A whole number of records.
    pub buffer: usize,
    pub alignment: usize,
    /// How many buffers may be on their way over one link.
    pub slots: usize,
    /// The most links that any member has.
    links: usize,
}

impl Sizes {
    pub fn new(item: usize, is_routed: bool, links: usize, is_all_mapped: bool) -> Self {
        let record = item + if is_routed { ADDRESS_BYTES } else { 0 };
        // A link has its slots, as many buffers in flight, one that waits, and one each for the program and the relay.
        let share = |slots: usize| BUDGET / links / (2 * slots + 3);
        let is_affordable =
            |&slots: &usize| share(slots) >= record.max(if slots > 2 { GOOD_BYTES } else { 0 });
        let slots = [MOST_SLOTS, 4, 2].into_iter().find(is_affordable).unwrap_or(1);
        let buffer =
            whole(share(slots).min(if is_all_mapped { MAPPED_BYTES } else { NETWORK_BYTES }), record);
        let alignment = (1 << item.trailing_zeros()).clamp(64, MAX_ALIGNMENT);
        Self { item, record, buffer, alignment, slots, links }
    }

    pub fn is_routed(&self) -> bool {
        self.record != self.item
    }

    /// How much of a buffer is filled before it is sent.
    pub fn filling(&self, is_mapped: bool) -> usize {
        if is_mapped { whole(self.buffer.min(MAPPED_BYTES), self.record) } else { self.buffer }
    }

    pub fn slot_stride(&self) -> usize {
        self.buffer.next_multiple_of(self.alignment)
    }

    /// A region starts with the control words of all links, so that polling them touches few pages.
    pub fn control_bytes(&self) -> usize {
        (self.links * CONTROL_BYTES).next_multiple_of(MAX_ALIGNMENT)
    }

    /// Members' slots start at different places in a page. Otherwise a sender's lanes would compete for one cache set.
    pub fn slots_offset(&self, member: usize, link: usize) -> usize {
        self.control_bytes()
            + 7 * member * self.alignment % MAX_ALIGNMENT
            + link * self.slots * self.slot_stride()
    }

    pub fn region_bytes(&self) -> usize {
        self.slots_offset(0, self.links) + MAX_ALIGNMENT
    }
}

/// The size of as many records as fit in `bytes`, and at least one.
fn whole(bytes: usize, record: usize) -> usize {
    (bytes / record).max(1) * record
}
