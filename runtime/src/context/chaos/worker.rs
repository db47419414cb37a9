//! A worker that holds operations back before it passes them to a peer's.

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicBool, fence};
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;

use super::schedule::{Entry, Schedule};
use crate::memory::{self, Buffer, LOCAL_SEGMENTS, Strided, SymmetricAddress};
use crate::peer::counter::PeerCounter;
use crate::peer::{CompletionHandle, LocalCompletion, Operation, Worker};
use crate::progress::background::{self, Task, TaskStatus};
use crate::progress::thread;

/// What fills the buffer of a pending get or fetch. It is not a plausible integer, pointer or float.
const POISON: u8 = 0xa5;
/// Beyond these, the earliest operations leave at once.
const MOST_HELD: usize = 4096;
const MOST_COPIED_BYTES: usize = 16 << 20;
/// A put is torn at a multiple of this, so that no element is.
const TEAR_BYTES: usize = 64;

/// The program has a pointer to another PE's memory. A fence orders stores through that too, and those cannot be held.
static HAS_POINTER: AtomicBool = AtomicBool::new(false);

pub(in crate::context) fn note_pointer() {
    HAS_POINTER.store(true, Relaxed);
}

pub(in crate::context) struct ChaosWorker {
    this: Weak<Self>,
    own_pe: usize,
    /// Every post to the peer's worker is made under this lock.
    state: Mutex<State>,
    inner: Arc<dyn Worker>,
}

struct State {
    schedule: Schedule<Held>,
    /// The fences before the operation that left last.
    fences: u64,
    /// The sources of blocking puts that the peer may still be reading.
    lent: Vec<Arc<SourceCopy>>,
    copied_bytes: usize,
    has_task: bool,
}

struct Held {
    operation: Operation,
    counter: Arc<PeerCounter>,
    copy: Option<Arc<SourceCopy>>,
}

/// The source of a blocking put. A peer points into it, so it must not move.
struct SourceCopy {
    bytes: Vec<u8>,
    completion: LocalCompletion,
}

impl ChaosWorker {
    pub fn around(inner: Arc<dyn Worker>, seed: u64, own_pe: usize) -> Arc<dyn Worker> {
        thread::require("TALLY_CHAOS");
        let schedule = Schedule::new(seed ^ (own_pe as u64) << 32);
        let state =
            Mutex::new(State { schedule, fences: 0, lent: Vec::new(), copied_bytes: 0, has_task: false });
        Arc::new_cyclic(|this| Self { this: this.clone(), own_pe, state, inner })
    }

    /// Call before posting an operation that came after this many fences.
    fn repeat_fence(&self, state: &mut State, fences: u64) {
        if std::mem::replace(&mut state.fences, fences) != fences {
            fence(Release);
            self.inner.fence();
        }
    }

    fn pass_on(&self, state: &mut State, Entry { pe, fences, operation: held }: Entry<Held>) {
        self.repeat_fence(state, fences);
        // SAFETY: a copy is kept until its completion has an outcome. The caller of `post` lends any other buffer until the
        // operation is counted.
        unsafe {
            let handle = |copy: &SourceCopy| CompletionHandle::waiting_on(&copy.completion);
            let completion = held.copy.as_deref().map_or(CompletionHandle::ABSENT, handle);
            self.inner.post(pe, &held.operation, &held.counter, completion);
        }
        held.counter.withdraw();
        state.copied_bytes -= held.copy.as_ref().map_or(0, |copy| copy.bytes.len());
        state.lent.extend(held.copy.filter(|copy| copy.completion.outcome().is_none()));
    }

    /// Passes on what is due by `limit`, or everything. Returns whether there was anything.
    fn pass_on_until(&self, state: &mut State, limit: Option<Instant>) -> bool {
        let before = state.schedule.len();
        while let Some(entry) = state.schedule.take_next(limit) {
            self.pass_on(state, entry);
        }
        state.lent.retain(|copy| copy.completion.outcome().is_none());
        state.schedule.len() < before
    }

    fn pass_on_fenced(&self, state: &mut State, pe: usize) {
        state.schedule.take_fenced(pe).into_iter().for_each(|entry| self.pass_on(state, entry));
    }

    /// # Safety
    /// The operation's buffer is valid for writing, if it is a read.
    unsafe fn poison(&self, pe: usize, operation: &Operation) {
        let (to, from, shape) = match *operation {
            Operation::Get { to, from, shape } => (to, from, shape),
            Operation::Atomic { at, width, fetch: Some(to), .. } => (to, at, Strided::contiguous(width)),
            _ => return,
        };
        if pe != self.own_pe || LOCAL_SEGMENTS.locate(to.as_ptr(), 1) != Some(from) {
            let block = vec![POISON; shape.block];
            // SAFETY: passed on from our caller, and every block comes from the same source.
            unsafe { Strided { source_stride: 0, ..shape }.copy(to.as_ptr(), block.as_ptr()) };
        }
    }
}

/// The halves of a large put, so that its end can arrive before its start.
fn tear(operation: &Operation) -> Option<[Operation; 2]> {
    let Operation::Put { to, from, shape } = *operation else { return None };
    let first = (to.offset + shape.bytes() / 2).next_multiple_of(TEAR_BYTES) - to.offset;
    let part = |skip: usize, bytes: usize| Operation::Put {
        to: SymmetricAddress { offset: to.offset + skip, ..to },
        from: from.after(skip),
        shape: Strided::contiguous(bytes),
    };
    (shape.is_dense() && shape.bytes() >= 2 * TEAR_BYTES)
        .then(|| [part(0, first), part(first, shape.bytes() - first)])
}

/// Gives a put a copy of its source.
///
/// # Safety
/// The source is readable, and in host memory.
unsafe fn copy_source(operation: &mut Operation) -> Option<Arc<SourceCopy>> {
    let mut bytes = vec![0; operation.bytes()];
    // SAFETY: passed on from our caller, and the vector has room for every block.
    let from = unsafe {
        match operation {
            Operation::Put { from, shape, .. } => {
                Strided { dest_stride: shape.block, ..*shape }.copy(bytes.as_mut_ptr(), from.as_ptr());
                shape.source_stride = shape.block;
                from
            }
            Operation::PutSignal { from, .. } => {
                memory::copy(bytes.as_mut_ptr(), from.as_ptr(), bytes.len());
                from
            }
            _ => return None,
        }
    };
    *from = Buffer::at(bytes.as_ptr())?;
    Some(Arc::new(SourceCopy { bytes, completion: LocalCompletion::default() }))
}

impl Worker for ChaosWorker {
    unsafe fn post(
        &self,
        pe: usize,
        operation: &Operation,
        counter: &Arc<PeerCounter>,
        mut completion: CompletionHandle,
    ) -> bool {
        let state = &mut *self.state.lock();
        let is_on_device = operation.local().is_some_and(Buffer::is_on_device);
        if completion.is_waiting()
            && (operation.is_read() || is_on_device || operation.bytes() > MOST_COPIED_BYTES)
        {
            // A fence orders no get.
            if !matches!(operation, Operation::Get { .. }) {
                self.pass_on_fenced(state, pe);
                self.repeat_fence(state, state.schedule.fences);
            }
            // SAFETY: passed on from our caller.
            return unsafe { self.inner.post(pe, operation, counter, completion) };
        }
        // A bound counter would count each half.
        let halves = tear(operation).filter(|_| !counter.is_polled());
        for mut operation in
            halves.as_ref().map_or(std::slice::from_ref(operation), |halves| halves).iter().copied()
        {
            // SAFETY: our caller lends the buffer, and a blocking call's is in host memory.
            let copy = unsafe {
                if !is_on_device
                    && !matches!(operation, Operation::Atomic { fetch: Some(to), .. } if to.is_on_device())
                {
                    self.poison(pe, &operation);
                }
                completion.is_waiting().then(|| copy_source(&mut operation)).flatten()
            };
            state.copied_bytes += copy.as_ref().map_or(0, |copy| copy.bytes.len());
            counter.issue();
            state.schedule.add(pe, Held { operation, counter: counter.clone(), copy }, Instant::now());
        }
        completion.release(true);
        while (state.schedule.len() > MOST_HELD || state.copied_bytes > MOST_COPIED_BYTES)
            && let Some(entry) = state.schedule.take_next(None)
        {
            self.pass_on(state, entry);
        }
        if !std::mem::replace(&mut state.has_task, true) {
            background::spawn(Box::new(self.this.upgrade().expect("the worker is in use")));
        }
        !self.inner.has_back_pressure(pe)
    }

    fn fence(&self) {
        let state = &mut *self.state.lock();
        state.schedule.fences += 1;
        if HAS_POINTER.load(Relaxed) {
            self.pass_on_until(state, None);
        }
        self.pass_on_fenced(state, self.own_pe);
    }

    fn has_back_pressure(&self, pe: usize) -> bool {
        self.inner.has_back_pressure(pe)
    }

    /// A quiet need not wait for the delays.
    fn attend(&self) {
        self.pass_on_until(&mut self.state.lock(), None);
        self.inner.attend();
    }
}

impl Task for Arc<ChaosWorker> {
    /// Without chaos, another thread's operations would not.
    fn counts_as_progress(&self) -> bool {
        false
    }

    fn poll(&mut self) -> TaskStatus {
        let Some(mut state) = self.state.try_lock() else { return TaskStatus::Idle };
        let has_advanced = self.pass_on_until(&mut state, Some(Instant::now()));
        state.has_task = state.schedule.len() + state.lent.len() > 0;
        match (state.has_task, has_advanced) {
            (false, _) => TaskStatus::Done,
            (true, true) => TaskStatus::Advanced,
            (true, false) => TaskStatus::Idle,
        }
    }
}
