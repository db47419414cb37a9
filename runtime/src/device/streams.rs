//! Joins CUDA streams to counters.
//!
//! A stream with pending operations has two words of pinned memory and a counter, its *gate*. For operation `n` the
//! stream writes `n` to the first word, and waits until the second is `n`. A background task passes the first word on to
//! the gate, which triggers the operation, and sets the second word when the operation is done.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use parking_lot::Mutex;
use tally_cuda_sys::{self as sys, CUstream};

use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::fatal::fatal;
use crate::memory::device::cuda::{Gpu, Pinned, call};
use crate::peer::counter::Counter;
use crate::progress::background::{self, Task, TaskStatus};
use crate::progress::{thread, wait};

/// How many streams may have pending operations at once.
const MOST_STREAMS: usize = 4096;

/// A stream's two words. They only grow, so a stream that is slow to see its release misses nothing.
#[repr(C, align(64))]
struct Words {
    reached: AtomicU64,
    released: AtomicU64,
}

/// Says whether an operation that its stream has reached is done.
pub(super) type IsDone = Box<dyn FnMut() -> bool + Send>;

/// The pending operations of one stream.
struct Queue {
    /// The index of its words.
    slot: usize,
    gate: Counter,
    /// The number that its words held when the gate was 0.
    base: u64,
    /// Held from numbering an operation until the driver has it, so that the numbers are in the stream's order.
    enqueued: Mutex<u64>,
    operations: Mutex<VecDeque<IsDone>>,
}

struct Table {
    /// By the driver's ID of the stream, which unlike its handle is never used again.
    queues: HashMap<u64, Arc<Queue>>,
    free_slots: Vec<usize>,
}

pub(super) struct Streams {
    gpu: Arc<Gpu>,
    words: Pinned,
    table: Mutex<Table>,
    pending: AtomicU64,
}

impl Streams {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            gpu: gpu.clone(),
            words: Pinned::allocate(gpu, MOST_STREAMS * size_of::<Words>())?,
            table: Mutex::new(Table { queues: HashMap::new(), free_slots: (0..MOST_STREAMS).collect() }),
            pending: AtomicU64::new(0),
        }))
    }

    fn words(&self, slot: usize) -> &Words {
        // SAFETY: the memory is aligned to a page and has room for every slot, and the words are only accessed whole.
        unsafe { &*self.words.start().cast::<Words>().add(slot) }
    }

    /// The queue of a stream, which is made if the stream has none.
    unsafe fn queue(self: &Arc<Self>, stream: CUstream) -> Result<Arc<Queue>> {
        let (mut id, mut capture) = (0, 0);
        // SAFETY: the caller vouches for the stream, and each call has a place for its result.
        unsafe {
            call!(self.gpu, cuStreamIsCapturing(stream, &mut capture))?;
            if capture != sys::CU_STREAM_CAPTURE_STATUS_NONE {
                let cause = "the stream is being captured, and a graph cannot repeat this call; make it between graphs";
                return Err(Error::new(ErrorKind::InvalidArgument, cause));
            }
            call!(self.gpu, cuStreamGetId(stream, &mut id))?;
        }
        let mut table = self.table.lock();
        if let Some(queue) = table.queues.get(&id) {
            return Ok(queue.clone());
        }
        let too_many =
            format_args!("{MOST_STREAMS} streams have operations pending already; use fewer streams");
        let slot = table.free_slots.pop().ok_or_else(|| Error::new(ErrorKind::Resource, too_many))?;
        let (base, (gate, enqueued, operations)) =
            (self.words(slot).released.load(Relaxed), Default::default());
        let queue = Arc::new(Queue { slot, gate, base, enqueued, operations });
        table.queues.insert(id, queue.clone());
        background::spawn(Box::new(Server { streams: self.clone(), id, queue: queue.clone(), released: 0 }));
        Ok(queue)
    }

    /// Adds an operation to a stream. `arm` is given the gate and the count at which the stream has reached the
    /// operation. With `holds_stream`, the stream's later work waits until the operation is done.
    ///
    /// # Safety
    /// `stream` is a live stream of this PE's device.
    pub unsafe fn enqueue(
        self: &Arc<Self>,
        routine: Routine,
        stream: CUstream,
        holds_stream: bool,
        arm: impl FnOnce(&Counter, u64) -> IsDone,
    ) {
        thread::require(routine);
        // SAFETY: passed on from our caller.
        let queue = unsafe { self.queue(stream) }.unwrap_or_else(|cause| fatal(routine, cause));
        let mut enqueued = queue.enqueued.lock();
        *enqueued += 1;
        let is_done = arm(&queue.gate, *enqueued);
        self.pending.fetch_add(1, Relaxed);
        queue.operations.lock().push_back(is_done);
        let (Words { reached, released }, number) = (self.words(queue.slot), queue.base + *enqueued);
        let [reached, released] = [reached, released].map(|word| word.as_ptr().addr() as u64);
        // SAFETY: the caller vouches for the stream, and the words are pinned.
        let joined = unsafe {
            call!(self.gpu, cuStreamWriteValue64(stream, reached, number, 0)).and_then(
                |()| match holds_stream {
                    true => call!(
                        self.gpu,
                        cuStreamWaitValue64(stream, released, number, sys::CU_STREAM_WAIT_VALUE_GEQ)
                    ),
                    false => Ok(()),
                },
            )
        };
        joined.unwrap_or_else(|cause| fatal(routine, cause));
    }

    pub fn drain(&self, routine: Routine) {
        let pending = || self.pending.load(Acquire);
        wait::until(routine, || format!("for {} operation(s) on streams", pending()), || pending() == 0);
    }
}

impl Drop for Streams {
    /// A stream may not have seen its last release yet.
    fn drop(&mut self) {
        // SAFETY: the call has no arguments.
        let _ = unsafe { call!(self.gpu, cuCtxSynchronize()) };
    }
}

/// Serves one stream for as long as it has pending operations.
struct Server {
    streams: Arc<Streams>,
    id: u64,
    queue: Arc<Queue>,
    /// How many of its operations are done.
    released: u64,
}

impl Server {
    /// Gives the queue up, unless it has operations or a thread is about to add one.
    fn retire(&self) -> bool {
        let mut table = self.streams.table.lock();
        let is_idle = Arc::strong_count(&self.queue) == 2 && self.queue.operations.lock().is_empty();
        if is_idle {
            table.queues.remove(&self.id);
            table.free_slots.push(self.queue.slot);
        }
        is_idle
    }
}

impl Task for Server {
    fn poll(&mut self) -> TaskStatus {
        let (queue, words) = (&*self.queue, self.streams.words(self.queue.slot));
        let mut status = TaskStatus::Idle;
        while words.reached.load(Acquire) > queue.base + self.released {
            if queue.gate.peek() == self.released {
                queue.gate.add(1);
                status = TaskStatus::Advanced;
            }
            if queue.operations.lock().pop_front_if(|is_done| is_done()).is_none() {
                return status;
            }
            self.released += 1;
            words.released.store(queue.base + self.released, Release);
            self.streams.pending.fetch_sub(1, Release);
            status = TaskStatus::Advanced;
        }
        let is_empty = queue.operations.lock().is_empty();
        if is_empty && self.retire() { TaskStatus::Done } else { status }
    }
}
