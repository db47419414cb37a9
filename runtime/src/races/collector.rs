//! The thread on PE 0 that fetches every PE's log, and hands the records to the analysis in an order in which each
//! release comes before the acquires that saw it.
//!
//! A PE logs a release before it takes effect, and draws a ticket after an acquire has. So it is enough to hold a
//! ticket's records back until all logs have been fetched once more, and all lower tickets have had their turn.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use speedy::{IsEof, LittleEndian, Readable};

use super::analysis::Analysis;
use super::record::{Operation, Plain, Record};
use super::ring::{ROUTINE, Ring, Word};
use crate::context::Atomic;
use crate::job::Job;
use crate::progress::wait;

/// The bounds of a sleep while no log grows.
const PAUSES: (Duration, Duration) = (Duration::from_micros(100), Duration::from_millis(4));
/// How many records have their shadow fetched together, so that their cache misses overlap.
const LONGEST_RUN: usize = 32;

/// The part of a PE's log that has been fetched and not analysed.
#[derive(Default)]
struct Stream {
    bytes: Vec<u8>,
    cursor: usize,
    /// How many of `bytes` were there before the latest round of fetching.
    earlier: usize,
    fetched: u64,
    is_at_ticket: bool,
    has_ended: bool,
}

struct Collector {
    ring: Ring,
    streams: Vec<Stream>,
    /// The ticket at which each waiting stream stands, with its PE.
    tickets: BinaryHeap<Reverse<(u64, usize)>>,
    analysis: Analysis,
    /// The run that is being analysed.
    accesses: Vec<Plain>,
    operations: Vec<Operation>,
}

/// Returns, once every log has ended, whether there was a race.
pub(super) fn run(job: &'static Job) -> bool {
    let mut collector = Collector {
        ring: Ring::open(job),
        streams: (0..job.n_pes).map(|_| Stream::default()).collect(),
        tickets: BinaryHeap::new(),
        accesses: Vec::new(),
        operations: Vec::new(),
        analysis: Analysis::new(job.settings.races_ignore.as_deref().unwrap_or_default()),
    };
    let mut pause = PAUSES.0;
    while collector.streams.iter().any(|stream| !stream.has_ended) {
        let bytes = collector.fetch();
        collector.analyse();
        // Unless the logs grow quickly, the core is of more use to the program.
        if bytes < 64 << 10 {
            pause = if bytes > 0 { PAUSES.0 } else { PAUSES.1.min(2 * pause) };
            std::thread::sleep(pause);
        }
    }
    collector.complete();
    collector.analysis.conclude()
}

impl Collector {
    fn complete(&self) {
        wait::on_peers(self.ring.job, ROUTINE, "for other PEs' logs", || self.ring.context.is_quiet());
    }

    /// Fetches all that is new in every log, and returns the number of bytes.
    fn fetch(&mut self) -> usize {
        let (ring, context) = (&self.ring, &self.ring.context);
        let mut written = Vec::from_iter(self.streams.iter().map(|stream| stream.fetched));
        for (pe, result) in written.iter_mut().enumerate().filter(|&(pe, _)| !self.streams[pe].has_ended) {
            let word = ring.word(Word::Written).as_ptr();
            // SAFETY: the word is symmetric, and the result is not used until the operation is complete.
            unsafe { context.atomic_nbi(ROUTINE, result, word, Atomic::Fetch, pe as i32) };
        }
        self.complete();
        for (pe, stream) in self.streams.iter_mut().enumerate() {
            stream.bytes.drain(..std::mem::take(&mut stream.cursor));
            stream.earlier = stream.bytes.len();
            stream.bytes.resize(stream.earlier + (written[pe] - stream.fetched) as usize, 0);
            let mut rest = &mut stream.bytes[stream.earlier..];
            while !rest.is_empty() {
                let (source, length) = ring.span(stream.fetched, rest.len());
                let dest = rest.split_off_mut(..length).expect("the span is no longer than the rest");
                // SAFETY: as above, and the span lies in the ring.
                unsafe { context.get_nbi(ROUTINE, dest.as_mut_ptr(), source, length, pe as i32) };
                stream.fetched += length as u64;
            }
        }
        self.complete();
        let grown = self.streams.iter().enumerate().filter(|(_, stream)| stream.bytes.len() > stream.earlier);
        grown.fold(0, |total, (pe, stream)| {
            self.raise(Word::Fetched, stream.fetched, pe);
            total + stream.bytes.len() - stream.earlier
        })
    }

    fn raise(&self, word: Word, value: u64, pe: usize) {
        let word = self.ring.word(word).as_ptr();
        // SAFETY: the word is symmetric.
        unsafe { self.ring.context.atomic_post(ROUTINE, word, Atomic::UnsignedMax(value), pe as i32) };
    }

    fn analyse(&mut self) {
        (0..self.streams.len()).for_each(|pe| self.advance(pe));
        while let Some(&Reverse((_, pe))) = self.tickets.peek()
            && self.streams[pe].cursor <= self.streams[pe].earlier
        {
            self.tickets.pop();
            self.streams[pe].is_at_ticket = false;
            self.advance(pe);
        }
    }

    /// Analyses a PE's records up to its next ticket.
    fn advance(&mut self, pe: usize) {
        while let stream = &mut self.streams[pe]
            && !stream.is_at_ticket
            && stream.cursor < stream.bytes.len()
        {
            let (bytes, cursor) = (&stream.bytes, &mut stream.cursor);
            let record = match bytes[*cursor] {
                Record::PLAIN if read_run(bytes, cursor, &mut self.accesses) => {
                    self.accesses.iter().for_each(|access| self.analysis.prefetch(access.start));
                    self.accesses.iter().for_each(|&access| self.analysis.load_or_store(pe as u32, access));
                    continue;
                }
                Record::OPERATION if read_run(bytes, cursor, &mut self.operations) => {
                    let targets = self.operations.iter().filter_map(|operation| operation.remote.as_ref());
                    targets.for_each(|remote| self.analysis.prefetch(remote.extent.start));
                    self.operations.iter().for_each(|operation| self.analysis.operate(pe as u32, operation));
                    continue;
                }
                _ => read(bytes, cursor, 0),
            };
            let Some(record) = record else { return };
            match record {
                Record::Ticket(ticket) => {
                    stream.is_at_ticket = true;
                    self.tickets.push(Reverse((ticket, pe)));
                }
                Record::Settle { number, is_last } => {
                    stream.has_ended = is_last;
                    self.raise(Word::Verdict, 2 * number + u64::from(self.analysis.has_raced()), pe);
                    self.complete();
                }
                _ => self.analysis.apply(pe as u32, record),
            }
        }
    }
}

/// Takes the next few records that are of one kind, without their first bytes. Returns whether there was any.
#[inline(always)]
fn read_run<T: for<'a> Readable<'a, LittleEndian>>(
    bytes: &[u8],
    cursor: &mut usize,
    run: &mut Vec<T>,
) -> bool {
    let kind = bytes[*cursor];
    run.clear();
    while run.len() < LONGEST_RUN
        && bytes.get(*cursor) == Some(&kind)
        && let Some(record) = read(bytes, cursor, 1)
    {
        run.push(record);
    }
    !run.is_empty()
}

/// Takes what lies `skip` bytes behind the cursor, unless its end has yet to be fetched.
#[inline(always)]
fn read<'a, T: Readable<'a, LittleEndian>>(bytes: &'a [u8], cursor: &mut usize, skip: usize) -> Option<T> {
    let rest = Some(&bytes[*cursor + skip..]).filter(|rest| rest.len() >= T::minimum_bytes_needed())?;
    match T::read_with_length_from_buffer(rest) {
        (Err(cause), _) if cause.is_eof() => None,
        (outcome, length) => {
            *cursor += skip + length;
            Some(outcome.expect("a log holds records"))
        }
    }
}

#[test]
fn a_record_is_read_only_when_it_is_whole() {
    use super::record::{Place, Space};
    use crate::instrument::ObjectId;

    fn check<'a, T: Readable<'a, LittleEndian>>(bytes: &'a [u8], skip: usize) {
        for length in 1..=bytes.len() {
            let (mut cursor, is_whole) = (0, length == bytes.len());
            assert_eq!(read::<T>(&bytes[..length], &mut cursor, skip).is_some(), is_whole);
            assert_eq!(cursor, if is_whole { length } else { 0 });
        }
    }
    let written = |record: Record<'_>| {
        let mut bytes = Vec::new();
        record.append_to(&mut bytes);
        bytes
    };
    let (start, context) = (Place { pe: 1, space: Space::Heap, offset: 8 }, ObjectId::of(&0));
    let (remote, local, update, counter) = Default::default();
    let plain = written(Record::Plain(Plain { site: 1, start, bytes: 8, is_write: true }));
    let operation =
        Operation { site: 1, context, target: 1, remote, local, signal: Some(start), update, counter };
    let operation = written(Record::Operation(operation));
    assert_eq!((plain[0], operation[0]), (Record::PLAIN, Record::OPERATION));
    check::<Plain>(&plain, 1);
    check::<Operation>(&operation, 1);
    check::<Record>(&written(Record::Site { routine: "shmem_put", line: "app.c:1" }), 0);
}
