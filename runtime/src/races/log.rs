//! A PE's log: the records of all its threads in one sequence, which PE 0 fetches from a ring.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use parking_lot::{Mutex, RwLock};

use super::record::{Operation, Record};
use super::ring::{CAPACITY, ROUTINE, Ring, Word};
use crate::context::Atomic;
use crate::job::Job;
use crate::memory;
use crate::progress::wait;

/// Beyond this backlog, each append pauses so that PE 0 catches up. It cannot wait for that, because its caller may hold
/// a lock that the transport needs.
const MOST_BACKLOG: usize = 256 << 10;
const PAUSE: Duration = Duration::from_micros(200);

pub(super) struct Log {
    /// For what has to wait for PE 0. Closing the log takes the ring away once no thread is doing that.
    ring: RwLock<Option<Arc<Ring>>>,
    writer: Mutex<Writer>,
}

#[derive(Default)]
struct Writer {
    /// `None` once the last record has been written.
    ring: Option<Arc<Ring>>,
    /// What the ring has had no room for.
    backlog: Vec<u8>,
    /// The thread of the latest records.
    thread: u32,
    /// The last record and its thread, if it is a get whose local buffer may still grow.
    receipt: Option<(u32, Operation)>,
    settlements: u64,
    has_ended: bool,
}

impl Writer {
    /// Returns how many of the bytes the ring had room for.
    fn write(&self, bytes: &[u8]) -> usize {
        let Some(ring) = &self.ring else { return bytes.len() };
        let written = ring.word(Word::Written).load(Relaxed);
        let room = CAPACITY - (written - ring.word(Word::Fetched).load(Acquire)) as usize;
        let (taken, mut done) = (bytes.len().min(room), 0);
        while done < taken {
            let (start, length) = ring.span(written + done as u64, taken - done);
            // SAFETY: the span lies in the ring, and PE 0 has fetched what it held.
            unsafe { memory::copy(start, bytes[done..].as_ptr(), length) };
            done += length;
        }
        ring.word(Word::Written).store(written + taken as u64, Release);
        taken
    }

    /// Returns whether the backlog is now empty.
    fn pump(&mut self) -> bool {
        let taken = self.write(&self.backlog);
        self.backlog.drain(..taken);
        self.backlog.is_empty()
    }

    fn append(&mut self, thread: u32, records: &[u8]) -> bool {
        if self.has_ended {
            return true;
        }
        if let Some((owner, operation)) = self.receipt.take() {
            let mut record = Vec::new();
            Record::Operation(operation).append_to(&mut record);
            self.append(owner, &record);
        }
        if std::mem::replace(&mut self.thread, thread) != thread {
            Record::Thread(thread).append_to(&mut self.backlog);
        }
        let taken = if self.backlog.is_empty() || self.pump() { self.write(records) } else { 0 };
        self.backlog.extend_from_slice(&records[taken..]);
        self.backlog.is_empty()
    }
}

impl Log {
    pub fn open(job: &'static Job) -> Self {
        let ring = Some(Arc::new(Ring::open(job)));
        Self { writer: Mutex::new(Writer { ring: ring.clone(), ..Writer::default() }), ring: ring.into() }
    }

    /// Adds a thread's records, and never waits for PE 0. Returns false if PE 0 cannot see them all yet.
    pub fn append(&self, thread: u32, records: &[u8]) -> bool {
        let mut writer = self.writer.lock();
        let is_visible = writer.append(thread, records);
        if writer.backlog.len() > MOST_BACKLOG {
            drop(writer);
            std::thread::sleep(PAUSE);
        }
        is_visible
    }

    /// [`Self::append`] for an operation that has only a local buffer. PE 0 sees it with the next record, which is soon
    /// enough, because it releases nothing.
    pub fn append_receipt(&self, thread: u32, operation: &Operation) -> bool {
        let mut writer = self.writer.lock();
        if writer.receipt.as_mut().is_some_and(|(owner, last)| *owner == thread && last.absorb(operation)) {
            return true;
        }
        let is_visible = writer.append(thread, &[]);
        writer.receipt = Some((thread, *operation));
        is_visible
    }

    /// Waits until PE 0 can see all records.
    pub fn flush(&self) {
        if let Some(ring) = &*self.ring.read() {
            wait::on_peers(ring.job, ROUTINE, "for PE 0 to read its log", || self.writer.lock().pump());
        }
    }

    /// A number that is higher than any that a PE has drawn before this call.
    pub fn draw_ticket(&self) -> u64 {
        const ABSENT: u64 = u64::MAX;
        let ticket = AtomicU64::new(ABSENT);
        if let Some(ring) = &*self.ring.read() {
            let counter = ring.word(Word::Tickets).as_ptr();
            // SAFETY: the word is symmetric, and this call waits for the result.
            unsafe { ring.context.atomic_nbi(ROUTINE, ticket.as_ptr(), counter, Atomic::Add(1), 0) };
            wait::on_peers(ring.job, ROUTINE, "for a ticket from PE 0", || ticket.load(Acquire) != ABSENT);
        }
        ticket.into_inner()
    }

    /// Waits until all that the PEs have logged so far has been analysed, and says whether there was a race. With
    /// `is_last`, the log then takes no more records, and no longer uses the job.
    pub fn settle(&self, is_last: bool) -> bool {
        let (mut records, mut has_raced) = (Vec::new(), false);
        Record::Ticket(self.draw_ticket()).append_to(&mut records);
        let mut writer = self.writer.lock();
        writer.settlements += u64::from(!writer.has_ended);
        let (number, thread) = (writer.settlements, writer.thread);
        Record::Settle { number, is_last }.append_to(&mut records);
        writer.append(thread, &records);
        writer.has_ended |= is_last;
        drop(writer);
        self.flush();
        if let Some(ring) = &*self.ring.read() {
            let verdict = || ring.word(Word::Verdict).load(Acquire);
            wait::on_peers(ring.job, ROUTINE, "for PE 0 to analyse the log", || verdict() / 2 >= number);
            has_raced = verdict() % 2 == 1;
        }
        if is_last {
            self.ring.write().take();
            let ring = self.writer.lock().ring.take();
            drop(ring);
        }
        has_raced
    }
}
