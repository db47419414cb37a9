//! How an algorithm communicates with other PEs, and the implementation for a real job.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{self, Poll, Waker};

use super::pool::ScratchPool;
use super::table::AlgorithmTable;
use crate::base::error::Routine;
use crate::context::{self, Signal, Strided};
use crate::job::Job;
use crate::progress::{oversubscription, wait};

/// A PE's means of reaching the others, by their world numbers. The only ordering is that a signal arrives after its
/// own data.
pub(crate) trait Messenger {
    fn table(&self) -> &AlgorithmTable;

    /// The pool from which areas of bulk scratch are leased. `bulk_area` gives an area's address.
    fn bulk_pool(&self) -> &ScratchPool;
    fn bulk_area(&self, index: usize) -> *mut u8;

    /// Whether the PEs of a node can load and store each other's copies of this symmetric object.
    fn is_shared(&self, address: *const u8) -> bool;

    /// The mapped address of a node-local PE's copy of a shared object.
    fn mapped(&self, address: *const u8, pe: usize) -> *mut u8;

    /// Starts a put-with-signal, of no bytes for a bare signal.
    ///
    /// # Safety
    /// `dest` and the signal's word are symmetric, and `pe` expects these bytes there. `source` spans `bytes`
    /// and is left alone until [`Self::finish_sends`] has returned.
    unsafe fn start_send(&self, dest: *mut u8, source: *const u8, bytes: usize, signal: Signal, pe: usize);

    /// A put-with-signal from scratch, which never waits for `pe`.
    ///
    /// # Safety
    /// As for [`Self::start_send`], but `source` is left alone until `pe` is known to have seen the signal.
    unsafe fn post(&self, dest: *mut u8, source: *const u8, bytes: usize, signal: Signal, pe: usize);

    /// Returns when the sources of all sends so far are reusable.
    async fn finish_sends(&self);

    /// [`Self::start_send`], for a caller that has more to do while a large block leaves. [`Self::finish_bulk_sends`] ends it.
    ///
    /// # Safety
    /// As for [`Self::start_send`], until that has returned.
    unsafe fn start_bulk_send(
        &self,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        signal: Signal,
        pe: usize,
    ) {
        // SAFETY: the caller's promise.
        unsafe { self.start_send(dest, source, bytes, signal, pe) }
    }

    async fn finish_bulk_sends(&self) {
        self.finish_sends().await
    }

    /// A strided put that later sends to `pe` do not overtake.
    ///
    /// # Safety
    /// Both buffers span `shape`; `dest` is symmetric, and `pe` expects these bytes there.
    unsafe fn put_strided(&self, dest: *mut u8, source: *const u8, shape: Strided, pe: usize);

    /// Whether a step among this many node-local PEs should wait as [`oversubscription`] describes. Only a blocking
    /// messenger may say yes.
    #[inline(always)]
    fn is_oversubscribed(&self, _pes: usize) -> bool {
        false
    }

    /// Spins briefly, and says whether `flag` has reached `value`. This avoids the cost of the futures in
    /// [`Self::wait`].
    #[inline(always)]
    fn rises_soon(&self, _flag: &AtomicU64, _value: u64) -> bool {
        false
    }

    /// Returns when `flag` is at least `value`. `pe` is the PE that should raise it, if known, for hang reports.
    async fn wait(&self, flag: &AtomicU64, value: u64, pe: Option<usize>);
}

/// The messenger of a real job. With `BLOCKING` it waits in place, so its futures are never pending.
pub(crate) struct JobMessenger<'a, const BLOCKING: bool> {
    pub routine: Routine,
    pub job: &'a Job,
    pub table: &'a AlgorithmTable,
    pub bulk_pool: &'a ScratchPool,
    /// Set whenever a wait of a non-blocking collective ends, to tell the background poller of progress.
    pub advanced: Option<&'a Cell<bool>>,
}

pub(crate) type BlockingMessenger<'a> = JobMessenger<'a, true>;

impl<const BLOCKING: bool> JobMessenger<'_, BLOCKING> {
    pub(super) async fn pending_until(&self, ready: impl Fn() -> bool) {
        poll_fn(|_| if ready() { Poll::Ready(()) } else { Poll::Pending }).await;
        if let Some(advanced) = self.advanced {
            advanced.set(true);
        }
    }
}

impl<const BLOCKING: bool> Messenger for JobMessenger<'_, BLOCKING> {
    #[inline]
    fn table(&self) -> &AlgorithmTable {
        self.table
    }

    fn bulk_pool(&self) -> &ScratchPool {
        self.bulk_pool
    }

    fn bulk_area(&self, index: usize) -> *mut u8 {
        self.job.memory.scratch().wrapping_add(super::scratch::bulk_offset(index))
    }

    #[inline]
    fn is_shared(&self, address: *const u8) -> bool {
        self.job.is_shared(address)
    }

    #[inline]
    fn mapped(&self, address: *const u8, pe: usize) -> *mut u8 {
        self.job.mapped(address, pe).expect("the PEs of a group map each other's shared objects")
    }

    #[inline]
    unsafe fn start_send(&self, dest: *mut u8, source: *const u8, bytes: usize, signal: Signal, pe: usize) {
        let context = context::internal();
        // SAFETY: the caller's promise.
        unsafe {
            if bytes == 0 {
                context.signal(self.routine, signal, pe as i32);
            } else if BLOCKING {
                context.put_signal(self.routine, dest, source, bytes, signal, pe as i32);
            } else {
                context.put_signal_nbi(self.routine, dest, source, bytes, signal, pe as i32);
            }
        }
    }

    #[inline]
    unsafe fn post(&self, dest: *mut u8, source: *const u8, bytes: usize, signal: Signal, pe: usize) {
        // SAFETY: the caller's promise.
        unsafe { context::internal().put_signal_nbi(self.routine, dest, source, bytes, signal, pe as i32) }
    }

    #[inline]
    async fn finish_sends(&self) {
        if !BLOCKING {
            self.pending_until(|| context::internal().is_quiet()).await;
        }
    }

    unsafe fn start_bulk_send(
        &self,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        signal: Signal,
        pe: usize,
    ) {
        // SAFETY: the caller's promise.
        unsafe { self.post(dest, source, bytes, signal, pe) }
    }

    async fn finish_bulk_sends(&self) {
        if BLOCKING { context::internal().quiet(self.routine) } else { self.finish_sends().await }
    }

    unsafe fn put_strided(&self, dest: *mut u8, source: *const u8, shape: Strided, pe: usize) {
        // SAFETY: the caller's promise.
        unsafe { context::internal().put_strided(self.routine, dest, source, shape, pe as i32) };
        context::internal().fence(self.routine);
    }

    #[inline(always)]
    fn is_oversubscribed(&self, pes: usize) -> bool {
        BLOCKING && oversubscription::covers_job(pes)
    }

    #[inline(always)]
    fn rises_soon(&self, flag: &AtomicU64, value: u64) -> bool {
        BLOCKING && wait::briefly(|| flag.load(Ordering::Acquire) >= value)
    }

    #[inline]
    async fn wait(&self, flag: &AtomicU64, value: u64, pe: Option<usize>) {
        let raised = || flag.load(Ordering::Acquire) >= value;
        if BLOCKING {
            let describe =
                || pe.map_or_else(|| "for the other members' data".into(), |pe| format!("for PE {pe}"));
            wait::until(self.routine, describe, raised);
        } else {
            self.pending_until(raised).await;
        }
    }
}

/// Runs a future whose every wait blocks.
#[inline(always)]
pub(crate) fn run<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut task::Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("a blocking messenger is never pending"),
    }
}
