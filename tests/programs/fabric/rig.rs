//! A fabric driven directly, with no net peer above it.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use tally::raw::bootstrap::Exchange;
use tally::raw::fabric::{self, Address, Endpoint, Event, Posted, Remote, Sleep, Transfer};
use tally::raw::fatal::fatal;
use tally::raw::memory::Buffer;
use tally::raw::settings::Settings;

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Write,
    Read,
}

pub struct Rig<'a> {
    pub exchange: &'a Exchange,
    pub fabric: Box<dyn Endpoint>,
    pub packets: Vec<Vec<u8>>,
    pub done: Vec<u32>,
    pub failed: Vec<(Option<usize>, Option<u32>)>,
    pub immediates: Vec<u32>,
    /// How many pieces of each work ID are in flight, and one more while others may be added.
    pieces: HashMap<u32, usize>,
    registered: Vec<Range<*mut u8>>,
    arrivals: usize,
    barriers: usize,
}

/// Gives the work ID if this was its last piece, or if it was posted whole.
fn end_piece(pieces: &mut HashMap<u32, usize>, work_id: u32) -> Option<u32> {
    match pieces.remove(&work_id) {
        Some(left @ 2..) => pieces.insert(work_id, left - 1).and(None),
        _ => Some(work_id),
    }
}

impl<'a> Rig<'a> {
    pub fn open(settings: &Settings, exchange: &'a Exchange) -> Self {
        let open = if settings.local_ofi { fabric::open_local } else { fabric::open };
        let fabric = open(settings, exchange).unwrap_or_else(|cause| fatal("open", cause));
        Self {
            exchange,
            fabric,
            packets: Vec::new(),
            done: Vec::new(),
            failed: Vec::new(),
            immediates: Vec::new(),
            pieces: HashMap::new(),
            registered: Vec::new(),
            arrivals: 0,
            barriers: 0,
        }
    }

    pub fn next_pe(&self) -> usize {
        (self.exchange.pe() + 1) % self.exchange.n_pes()
    }

    pub fn poll(&mut self) {
        self.fabric.poll(&mut |event| match event {
            Event::Packet([_]) => self.arrivals += 1,
            Event::Packet(packet) => self.packets.push(packet.to_vec()),
            Event::Arrived { immediate } => self.immediates.push(immediate),
            Event::Done { work_id } => self.done.extend(end_piece(&mut self.pieces, work_id)),
            Event::Failed { address, work_id, cause } => {
                let pe = address.map(Address::pe);
                eprintln!("failed: {cause}");
                self.failed.push((pe, work_id));
            }
        });
    }

    /// Sleeps between polls as the fabric allows, so a missed wake-up ends in a panic.
    pub fn until(&mut self, what: &str, mut ready: impl FnMut(&mut Self) -> bool) {
        let started = Instant::now();
        loop {
            self.poll();
            if ready(self) {
                return;
            }
            match self.fabric.prepare_sleep() {
                Sleep::No => (),
                Sleep::Briefly => std::thread::sleep(Duration::from_micros(20)),
                Sleep::Until(fd) => {
                    let mut watched = libc::pollfd { fd, events: libc::POLLIN, revents: 0 };
                    // SAFETY: one entry.
                    unsafe { libc::poll(&mut watched, 1, PATIENCE.as_millis() as i32) };
                }
            }
            assert!(started.elapsed() < PATIENCE, "PE {} waited in vain for {what}", self.exchange.pe());
        }
    }

    /// Repeats a post while the fabric is busy; false if it declines.
    fn post(&mut self, mut post: impl FnMut(&mut dyn Endpoint) -> Posted) -> bool {
        let mut answer = post(&mut *self.fabric);
        if matches!(answer, Posted::Busy) {
            self.until("room", |rig| {
                answer = post(&mut *rig.fabric);
                !matches!(answer, Posted::Busy)
            });
        }
        if let Posted::Failed(cause) = answer {
            fatal("post", cause);
        }
        matches!(answer, Posted::Yes)
    }

    pub fn send(&mut self, pe: usize, packet: &[u8]) {
        assert!(self.post(|fabric| fabric.send(Address::new(pe, 0), packet)));
    }

    /// Posts a transfer, in pieces if it must pass through the endpoint's buffers; false if the fabric declines.
    ///
    /// # Safety
    /// The local bytes stay valid until the work ID comes back.
    pub unsafe fn start(&mut self, direction: Direction, transfer: Transfer) -> bool {
        let Transfer { local, bytes, remote, work_id, .. } = transfer;
        let holds = |range: &Range<*mut u8>| range.start <= local && local.wrapping_add(bytes) <= range.end;
        let longest = self.fabric.limits().bounce_bytes.filter(|_| !self.registered.iter().any(holds));
        let longest = longest.unwrap_or(bytes);
        self.pieces.insert(work_id, bytes.div_ceil(longest) + 1);
        let is_posted = (0..bytes).step_by(longest).all(|offset| {
            let remote = Remote { address: remote.address + offset as u64, ..remote };
            let piece = Transfer {
                local: local.wrapping_add(offset),
                bytes: longest.min(bytes - offset),
                remote,
                ..transfer
            };
            // SAFETY: the caller's promise.
            self.post(|fabric| unsafe {
                if direction == Direction::Write { fabric.write(piece) } else { fabric.read(piece) }
            })
        });
        self.done.extend(end_piece(&mut self.pieces, work_id));
        is_posted
    }

    /// Waits for work IDs `0..count`, each exactly once.
    pub fn finish(&mut self, count: usize) {
        self.until("work_ids", |rig| rig.done.len() + rig.failed.len() >= count);
        self.done.sort_unstable();
        assert_eq!(self.failed, []);
        assert!(self.done.drain(..).eq(0..count as u32), "a work_id came back twice or not at all");
    }

    /// Keeps the fabric going until all PEs are here, and leaves nothing unsent.
    pub fn barrier(&mut self) {
        let n_pes = self.exchange.n_pes();
        (0..n_pes).for_each(|pe| self.send(pe, &[0]));
        self.barriers += n_pes;
        self.until("a barrier", |rig| rig.arrivals >= rig.barriers && !rig.fabric.is_sending());
        self.meet();
    }

    /// Waits for all PEs through the launcher. It polls meanwhile, since a provider may still owe answers.
    pub fn meet(&mut self) {
        std::thread::scope(|scope| {
            let exchange = self.exchange;
            let gathering = scope.spawn(|| exchange.all_gather(&[]).unwrap());
            while !gathering.is_finished() {
                self.poll();
                std::thread::sleep(Duration::from_micros(100));
            }
        });
    }

    /// Registers zeroed memory on every PE; gives ours, and the way to the next PE's.
    pub fn share(&mut self, bytes: usize) -> (*mut u8, Remote) {
        let start = crate::map(std::ptr::null_mut(), bytes);
        // SAFETY: it is never unmapped.
        let remote = unsafe { self.fabric.register(Buffer::at(start).unwrap(), bytes) }
            .unwrap_or_else(|cause| fatal("register", cause));
        self.registered.push(start..start.wrapping_add(bytes));
        let all = self.exchange.all_gather(bytemuck::bytes_of(&[remote.address, remote.key])).unwrap();
        let [address, key] = bytemuck::pod_read_unaligned(&all[self.next_pe()]);
        (start, Remote { address, key })
    }
}
