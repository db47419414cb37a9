//! All that one member keeps for one mailbox: its links, and the buffers of the threads that send.
//!
//! Nothing here waits or runs a handler. A buffer for which no slot is free joins its link's queue, and the caller decides
//! when the queues are too long.

use std::ptr;
use std::sync::Arc;

use super::batches::addressed;
use super::buffers::{Buffer, Pool};
use super::lane::{Lane, copy_record};
use super::link::{Arrival, Link, Region, Wire};
use super::routes::{Hop, Routes};
use super::sizes::Sizes;

/// The sender that passes on other members' items. It belongs to whichever thread holds the station.
const RELAY: usize = 0;
/// The sender of the first thread that sends. Only it writes straight into the slots of mapped members, so that open
/// buffers never take all slots.
pub(super) const FIRST_THREAD: usize = 1;
/// A chain of waits that has grown to this length is taken for a circle.
pub(super) const CIRCLE: u8 = 48;

/// The memory behind a lane.
enum Room {
    Slot(usize),
    Private(Buffer),
}

struct OpenBuffer {
    room: Room,
    start: *mut u8,
    /// Another thread has sent the records before this.
    unsent: *mut u8,
}

struct Sender {
    lanes: Arc<[Lane]>,
    open: Vec<Option<OpenBuffer>>,
}

pub(super) struct Station<W> {
    pub wire: W,
    sizes: Sizes,
    routes: Arc<Routes>,
    pub links: Vec<Link>,
    /// How many links end at the handler. They come first.
    pub last_links: usize,
    pool: Pool,
    senders: Vec<Sender>,
    /// By hop, the buffers in the links' queues.
    queued: [usize; 3],
    /// The bytes of the records that have left the lanes of this member's threads.
    pub sent_bytes: u64,
    /// Where the items of a routed arrival are gathered for the handler.
    gathered: Option<Buffer>,
}

impl<W: Wire> Station<W> {
    /// # Safety
    /// As for [`Link::new`], with the regions that `region_of` gives for members.
    pub unsafe fn new(
        wire: W,
        sizes: Sizes,
        routes: Arc<Routes>,
        region_of: impl Fn(usize) -> Region,
    ) -> Self {
        let own = region_of(routes.me).start;
        let links: Vec<Link> = (routes.neighbours.iter().enumerate())
            // SAFETY: the caller's promise.
            .map(|(index, &other)| unsafe {
                Link::new([routes.me, index], own, other, region_of(other.member), &sizes)
            })
            .collect();
        let last_links = links.iter().filter(|link| link.hop == Hop::Last).count();
        let mut pool = Pool::new(&sizes);
        let gathered = sizes.is_routed().then(|| pool.take());
        let (senders, queued, sent_bytes) = Default::default();
        let mut station =
            Self { wire, sizes, routes, links, last_links, pool, senders, queued, sent_bytes, gathered };
        for _ in [RELAY, FIRST_THREAD] {
            station.add_sender();
        }
        station
    }

    pub fn add_sender(&mut self) -> usize {
        let open = self.links.iter().map(|_| None).collect();
        self.senders.push(Sender { lanes: Lane::for_links(self.links.len()), open });
        self.senders.len() - 1
    }

    pub fn lanes(&self, sender: usize) -> &Arc<[Lane]> {
        &self.senders[sender].lanes
    }

    /// Stores at least one of `count` items for `target`, sends the buffers that are full, and returns how many it stored.
    ///
    /// # Safety
    /// This is the sender's own thread, and `items` is readable for `count` items.
    pub unsafe fn store(&mut self, sender: usize, target: usize, items: *const u8, count: usize) -> usize {
        let link = self.routes.link(Hop::First, target);
        self.make_room(sender, link);
        let lane = &self.senders[sender].lanes[link];
        // SAFETY: the caller's promise.
        let stored = unsafe { lane.fill(&self.sizes, [self.routes.me as u32, target as u32], items, count) };
        self.send_if_full(sender, link);
        stored
    }

    #[inline]
    fn send_if_full(&mut self, sender: usize, link: usize) {
        if self.senders[sender].lanes[link].room() == 0 {
            self.send_lane(sender, link, true);
        }
    }

    #[inline]
    fn make_room(&mut self, sender: usize, index: usize) {
        if self.senders[sender].lanes[index].room() > 0 {
            return;
        }
        self.send_lane(sender, index, true);
        self.pump(index);
        let link = &mut self.links[index];
        let writes_in_place =
            sender == FIRST_THREAD && link.is_mapped && self.sizes.slots > 1 && link.queue.is_empty();
        let (start, room) = match writes_in_place.then(|| link.take_slot(&self.sizes)).flatten() {
            Some((slot, start)) => (start, Room::Slot(slot)),
            None => {
                let buffer = self.pool.take();
                (buffer.start(), Room::Private(buffer))
            }
        };
        self.senders[sender].lanes[index].open(start, self.sizes.filling(link.is_mapped));
        self.senders[sender].open[index] = Some(OpenBuffer { room, start, unsent: start });
    }

    /// Sends what a lane holds, and returns whether that was anything. The lane's own thread gives up its buffer. Any
    /// other thread copies the records, because more may be added meanwhile.
    fn send_lane(&mut self, sender: usize, index: usize, is_own: bool) -> bool {
        let (Sender { lanes, open }, link) = (&mut self.senders[sender], &mut self.links[index]);
        let Some(buffer) = &mut open[index] else { return false };
        let cursor = lanes[index].cursor();
        let records = std::mem::replace(&mut buffer.unsent, cursor);
        let bytes = cursor.addr() - records.addr();
        let is_full = lanes[index].room() == 0;
        let queued_before = link.queue.len();
        let moves = is_own && records == buffer.start && bytes > 0 && (is_full || queued_before == 0);
        if !moves && bytes > 0 {
            // SAFETY: the lane's thread has written these records, and does not touch them again.
            unsafe { self.pool.append(&mut link.queue, records, bytes) };
        }
        if let Some(buffer) = open[index].take_if(|_| is_own && (bytes > 0 || is_full)) {
            lanes[index].close();
            match buffer.room {
                Room::Slot(slot) if moves => link.publish(&self.wire, slot, bytes, None, &self.sizes),
                Room::Slot(slot) => link.free_slot(slot),
                Room::Private(mut buffer) if moves => {
                    buffer.len = bytes;
                    link.queue.push_back(buffer);
                }
                Room::Private(buffer) => self.pool.give_back(buffer),
            }
        }
        self.queued[link.hop as usize] += link.queue.len() - queued_before;
        self.sent_bytes += if sender == RELAY { 0 } else { bytes as u64 };
        self.pump(index);
        bytes > 0
    }

    /// Sends the partly filled buffers of the relay and of the calling thread's sender, and with `of_all` those of other
    /// threads too. Returns whether there were any.
    pub fn send_partial(&mut self, own: Option<usize>, of_all: bool) -> bool {
        let mut has_sent = false;
        for sender in 0..self.senders.len() {
            let is_own = sender == RELAY || Some(sender) == own;
            for link in (0..self.links.len()).filter(|_| is_own || of_all) {
                has_sent |= self.send_lane(sender, link, is_own);
            }
        }
        has_sent
    }

    /// A number that changes whenever this sender stores an item.
    pub fn position(&self, sender: usize) -> u64 {
        self.sent_bytes + self.unsent_bytes(sender)
    }

    fn unsent_bytes(&self, sender: usize) -> u64 {
        let Sender { lanes, open } = &self.senders[sender];
        let unsent = |(lane, open): (&Lane, &Option<OpenBuffer>)| {
            Some(lane.cursor().addr() - open.as_ref()?.unsent.addr())
        };
        lanes.iter().zip(open).filter_map(unsent).sum::<usize>() as u64
    }

    /// Sends from a link's queue, and returns whether anything left.
    pub fn pump(&mut self, index: usize) -> bool {
        let link = &mut self.links[index];
        let before = link.queue.len();
        link.pump(&self.wire, &mut self.pool, &self.sizes);
        self.queued[link.hop as usize] -= before - link.queue.len();
        link.queue.len() < before
    }

    /// Does all that needs no handler: it sends from the queues, and relays. Returns whether anything happened.
    pub fn advance(&mut self) -> bool {
        let mut is_active = false;
        if self.queued() > 0 {
            for index in 0..self.links.len() {
                is_active |= !self.links[index].queue.is_empty() && self.pump(index);
            }
        }
        // Later hops go first, and the links of a hop take turns at being first, so that none is starved.
        let relayed = self.links.len() - self.last_links;
        let first = if relayed > 0 { self.links.iter().map(|link| link.dequeued as usize).sum() } else { 0 };
        for hop in [Hop::Across, Hop::First].into_iter().filter(|_| relayed > 0) {
            let mut chain = self.chain_behind(|link| link == hop.next());
            for turn in first..first + relayed {
                let index = self.last_links + turn % relayed;
                if self.links[index].hop == hop {
                    is_active |= self.relay(index, &mut chain);
                }
            }
        }
        is_active
    }

    /// Passes on what has come over a link, for as long as no buffer of the next hop has to wait.
    fn relay(&mut self, index: usize, chain: &mut u8) -> bool {
        let (next, sizes, mut is_active) = (self.links[index].hop.next(), self.sizes, false);
        for _ in 0..sizes.slots {
            let Some(arrival) = (*chain == 0).then(|| self.links[index].take(usize::MAX, &sizes)).flatten()
            else {
                break;
            };
            for (record, [_, target]) in addressed(&arrival, &sizes) {
                let link = self.routes.link(next, target as usize);
                self.make_room(RELAY, link);
                // SAFETY: the lane has room for a record, and the arrival holds one there.
                self.senders[RELAY].lanes[link]
                    .push(sizes.record, |dest| unsafe { copy_record(dest, record, sizes.record) });
                self.send_if_full(RELAY, link);
            }
            self.links[index].release(arrival, &mut self.pool);
            (*chain, is_active) = (self.chain_behind(|hop| hop == next), true);
        }
        self.links[index].send_credits(&self.wire, *chain, &sizes) | is_active
    }

    /// The length of the chain of waits that starts with the queues of the chosen hops, or zero if they are empty.
    pub fn chain_behind(&self, is_chosen: impl Fn(Hop) -> bool) -> u8 {
        if [Hop::First, Hop::Across, Hop::Last]
            .into_iter()
            .all(|hop| !is_chosen(hop) || self.queued[hop as usize] == 0)
        {
            return 0;
        }
        let waiting = self.links.iter().filter(|link| is_chosen(link.hop) && !link.queue.is_empty());
        waiting.map(|link| link.chain.min(CIRCLE - 1) + 1).max().unwrap_or(0)
    }

    pub fn take(&mut self, link: usize, most: usize) -> Option<Arrival> {
        self.links[link].take(most, &self.sizes)
    }

    /// Where routed items are gathered into batches. It is null in a direct mailbox.
    pub fn gathering_place(&self) -> *mut u8 {
        self.gathered.as_ref().map_or(ptr::null_mut(), Buffer::start)
    }

    pub fn release(&mut self, link: usize, arrival: Arrival) {
        self.links[link].release(arrival, &mut self.pool);
    }

    pub fn send_credits(&mut self, link: usize, chain: u8) -> bool {
        self.links[link].send_credits(&self.wire, chain, &self.sizes)
    }

    /// Moves what waits for the handler out of the slots, so that its senders can go on. Returns whether anything did.
    pub fn stash_arrivals(&mut self) -> bool {
        self.links[..self.last_links].iter_mut().fold(false, |is_active, link| {
            link.empty_slots(&mut self.pool, &self.sizes)
                | link.send_credits(&self.wire, 0, &self.sizes)
                | is_active
        })
    }

    /// The number of buffers that wait for a slot.
    pub fn queued(&self) -> usize {
        self.queued.iter().sum()
    }

    /// The number of buffers that wait for the handler, outside the slots.
    pub fn stashed(&self) -> usize {
        self.links[..self.last_links].iter().map(|link| link.stash.len()).sum()
    }

    /// The items that have left the lanes of this member's threads.
    pub fn sent(&self) -> u64 {
        self.sent_bytes / self.sizes.record as u64
    }

    /// Whether any item is here, on its way out or in.
    pub fn holds_items(&self) -> bool {
        self.queued() > 0
            || self.links.iter().any(Link::has_arrivals)
            || (0..self.senders.len()).any(|sender| self.unsent_bytes(sender) > 0)
    }
}

impl Drop for Sender {
    /// A thread may still have these lanes in its cache.
    fn drop(&mut self) {
        self.lanes.iter().for_each(Lane::close);
    }
}
