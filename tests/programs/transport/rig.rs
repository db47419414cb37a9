//! The job, and checked wrappers that let the scenarios read as plain code.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use tally::raw::context::{Atomic, Context, Events, Members, Options, Word};
use tally::raw::counter::Counter;
use tally::raw::lifecycle::{self, ThreadLevel};
use tally::raw::wait_until::{self, Comparison};
use tally::raw::{heap, job, team};

use crate::placement;

pub const ROUTINE: &str = "transport";
const WORDS: usize = 64;

/// Symmetric words in the globals segment. `Rig::word` gives those on the heap.
pub static GLOBAL_WORDS: [AtomicU64; WORDS] = [const { AtomicU64::new(0) }; WORDS];

pub struct Rig {
    pub pe: usize,
    pub n_pes: usize,
    pub largest: usize,
    /// The address of a symmetric block with room for the largest transfer and its guard bytes.
    area: usize,
    area_bytes: usize,
    words: usize,
    /// Two blocks like the area, if local buffers are to be in device memory.
    locals: Option<usize>,
}

/// A local buffer of a transfer.
pub struct Local {
    host: Vec<u8>,
    device: Option<*mut u8>,
}

impl Local {
    pub fn as_ptr(&mut self) -> *mut u8 {
        self.device.unwrap_or(self.host.as_mut_ptr())
    }

    pub fn read(&mut self) -> Vec<u8> {
        // SAFETY: the buffer has this length.
        unsafe { placement::read(self.as_ptr(), self.host.len()) }
    }

    pub fn spoil(&mut self) {
        // SAFETY: the buffer has this length.
        unsafe { placement::write(self.as_ptr(), &vec![0; self.host.len()]) }
    }
}

/// A context with a counter on each kind of call.
pub struct Counted {
    pub context: Arc<Context>,
    pub counters: [Counter; 3],
}

impl Counted {
    /// Asserts the counts of puts, gets and atomics, in that order. Call it after a quiet.
    pub fn assert_counts(&self, expected: [u64; 3]) {
        assert_eq!(self.counters.each_ref().map(Counter::read), expected, "counted differs from issued");
        assert_eq!(self.counters.each_ref().map(Counter::read_errors), [0; 3]);
        let [issued, completed, failed] = self.context.totals();
        assert_eq!((completed, failed), (issued, 0));
    }
}

impl Rig {
    pub fn start(largest: usize) -> Self {
        lifecycle::init(ROUTINE, ThreadLevel::Multiple, placement::config())
            .unwrap_or_else(|error| tally::raw::fatal::fatal(ROUTINE, error));
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            tally::raw::fatal::fatal(ROUTINE, "a check failed");
        }));
        let (job, area_bytes) = (job::current(ROUTINE), largest.max(1 << 20) + 4096);
        let (area, words) =
            (placement::allocate(0, area_bytes) as usize, heap::allocate_zeroed(ROUTINE, WORDS, 8));
        assert!(!words.is_null());
        let locals = (placement::letter(1) != b'H').then(|| placement::allocate(1, 2 * area_bytes) as usize);
        Self { pe: job.pe, n_pes: job.n_pes, largest, area, area_bytes, words: words as usize, locals }
    }

    pub fn finish(self) {
        lifecycle::finalize(ROUTINE);
    }

    pub fn barrier(&self) {
        team::barrier_all(ROUTINE);
    }

    /// The number of the PE that is `distance` places after this one, wrapping around.
    pub fn right(&self, distance: usize) -> i32 {
        ((self.pe + distance) % self.n_pes) as i32
    }

    pub fn left(&self, distance: usize) -> usize {
        (self.pe + self.n_pes - distance % self.n_pes) % self.n_pes
    }

    pub fn context(&self, options: Options) -> Arc<Context> {
        Context::new(ROUTINE, Members::strided(0, 1, self.n_pes), options)
    }

    pub fn counted(&self) -> Counted {
        self.counted_with(Options::default())
    }

    pub fn counted_with(&self, options: Options) -> Counted {
        let counted = Counted { context: self.context(options), counters: Default::default() };
        for (events, counter) in [Events::PUT, Events::GET, Events::AMO].into_iter().zip(&counted.counters) {
            counted.context.bind(events, Some(counter));
        }
        counted
    }

    pub fn at(&self, offset: usize) -> *mut u8 {
        assert!(offset < self.area_bytes);
        (self.area + offset) as *mut u8
    }

    pub fn read(&self, offset: usize, bytes: usize) -> Vec<u8> {
        assert!(offset + bytes <= self.area_bytes);
        // SAFETY: the range lies within the area.
        unsafe { placement::read(self.at(offset), bytes) }
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= self.area_bytes);
        // SAFETY: the range lies within the area.
        unsafe { placement::write(self.at(offset), bytes) };
    }

    /// Local buffer 0 or 1, with these contents.
    pub fn local(&self, which: usize, host: Vec<u8>) -> Local {
        assert!(which < 2 && host.len() <= self.area_bytes);
        let device = self.locals.map(|start| (start + which * self.area_bytes) as *mut u8);
        // SAFETY: the block has room.
        device.inspect(|&block| unsafe { placement::write(block, &host) });
        Local { host, device }
    }

    /// A word at the end of the area, and so in the same kind of memory, which no transfer reaches.
    pub fn last_word(&self) -> *mut u64 {
        self.at((self.area_bytes - 8) / 8 * 8).cast()
    }

    pub fn word(&self, index: usize) -> &AtomicU64 {
        assert!(index < WORDS);
        // SAFETY: an aligned word of a block that is never freed.
        unsafe { AtomicU64::from_ptr((self.words as *mut u64).add(index)) }
    }

    /// Zeroes all words, on every PE.
    pub fn reset_words(&self) {
        self.barrier();
        (0..WORDS)
            .flat_map(|index| [self.word(index), &GLOBAL_WORDS[index]])
            .for_each(|word| word.store(0, std::sync::atomic::Ordering::SeqCst));
        self.barrier();
    }

    pub fn put(&self, context: &Context, offset: usize, source: &[u8], pe: i32) {
        // SAFETY: a blocking put of a slice.
        unsafe { context.put(ROUTINE, self.at(offset), source.as_ptr(), source.len(), pe) }
    }

    pub fn get(&self, context: &Context, dest: &mut [u8], offset: usize, pe: i32) {
        // SAFETY: a blocking get into a slice.
        unsafe { context.get(ROUTINE, dest.as_mut_ptr(), self.at(offset), dest.len(), pe) }
    }
}

pub fn atomic<W: Word>(context: &Context, word: *mut W, operation: Atomic<W>, pe: i32) -> W {
    // SAFETY: the operation has no local buffer, and the word is checked.
    unsafe { context.atomic(ROUTINE, word, operation, pe) }
}

pub fn post(context: &Context, word: &AtomicU64, operation: Atomic<u64>, pe: i32) {
    // SAFETY: as above.
    unsafe { context.atomic_post(ROUTINE, word.as_ptr(), operation, pe) }
}

pub fn put_word(context: &Context, word: &AtomicU64, value: u64, pe: i32) {
    // SAFETY: as above.
    unsafe { context.put_value(ROUTINE, word.as_ptr(), value, pe) }
}

pub fn await_at_least(word: &AtomicU64, value: u64) {
    wait_until::wait_until(ROUTINE, word.as_ptr().cast_const(), Comparison::Ge, value);
}

/// Bytes that differ with the seed and with their position, made quickly even in a debug build.
pub fn pattern(seed: usize, bytes: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let mut period = vec![0; bytes.min(4099)];
    random.fill(&mut period);
    let mut data = period.repeat(bytes.div_ceil(4099));
    data.truncate(bytes);
    data
}

/// The sizes to test: zero, the smallest, those on each side of every lane's limit, and larger ones up to `largest`.
pub fn boundary_sizes(largest: usize) -> Vec<usize> {
    let limits =
        job::current(ROUTINE).paths.peers().iter().filter_map(|peer| peer.limits()).flat_map(|limits| {
            [limits.packet - 72, limits.packet, limits.rdma_from, limits.rdma_small, limits.rdma_max]
        });
    let edges =
        [1, 3, 8, 16, 32, 64, 128, 512, 4096, 8192].into_iter().chain(limits).filter(|&edge| edge <= largest);
    let around = edges.flat_map(|edge| [edge.saturating_sub(1), edge, edge + 1]);
    let mut sizes: Vec<usize> =
        around.chain([300_001, 1 << 20, largest]).filter(|&size| size <= largest).collect();
    sizes.sort_unstable();
    sizes.dedup();
    sizes
}
