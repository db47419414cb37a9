//! The slow path of an operation: check it, find its peer, post it, and wait if the call is blocking.
//!
//! The entry points are out of line and not generic, so that they are optimised with the rest of this crate. Their
//! arguments are ordered so that the fast path need not move them. All are unsafe as [`super::fast_path`] explains.

use std::mem::MaybeUninit;

use super::counters::Kind;
use super::definition::{Context, internal};
use super::observer::ResolvedCall;
use super::resolve::Resolver;
use super::signal::Signal;
use crate::base::error::Routine;
use crate::fatal::fatal;
use crate::job::Job;
use crate::memory::{self, Atomic, Strided, Word};
use crate::peer::{CompletionHandle, LocalCompletion, Operation, Worker};
use crate::progress::status::{self, Snapshot};
use crate::progress::{background, wait};

/// A routine and whether it is blocking. A reference to this passes both in one register.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub routine: Routine,
    pub is_blocking: bool,
}

impl Context {
    #[inline(always)]
    unsafe fn issue(
        &self,
        &origin: &Origin,
        kind: Kind,
        pe: i32,
        resolve: impl FnOnce(Resolver<'_>) -> Option<Operation>,
    ) {
        #[inline(never)]
        fn out_of_line(work: impl FnOnce() -> bool) -> bool {
            work()
        }
        // SAFETY: passed on from our caller.
        unsafe {
            match self.try_state() {
                Some(state) if state.observer.is_none() && state.counters.is_plain(kind) => {
                    self.issue_to::<true>(&origin, kind, pe, None, resolve)
                }
                _ => out_of_line(move || self.issue_to::<false>(&origin, kind, pe, None, resolve)),
            }
        };
    }

    /// The slow path proper. `resolve` makes the operation, and the result says whether there was one. If a completion is
    /// `detached`, a blocking call leaves it to its caller to wait for that. With `IS_PLAIN`, the caller has found no
    /// observer, no bound counter and no starved quiet, and leaving their code out spares a stream a third of its work here.
    #[inline(always)]
    pub(super) unsafe fn issue_to<const IS_PLAIN: bool>(
        &self,
        &Origin { routine, is_blocking }: &Origin,
        kind: Kind,
        pe: i32,
        detached: Option<&LocalCompletion>,
        resolve: impl FnOnce(Resolver<'_>) -> Option<Operation>,
    ) -> bool {
        let state = self.state(routine);
        let (counters, usage) = (&*state.counters, if IS_PLAIN { None } else { state.begin_use(routine) });
        let resolver = Resolver { routine, counters };
        let pe = resolver.world_pe(&state.members, pe);
        let operation = resolve(resolver);
        let peer = resolver.peer(pe, operation.as_ref());
        let _usage = usage.map(
            #[inline(always)]
            |usage| {
                usage.issue(ResolvedCall { counters, pe, peer, operation: &operation }, kind, is_blocking)
            },
        );
        let Some(operation) = &operation else {
            // SAFETY: the handle is used at once.
            unsafe { counters.handle(kind, peer) }.0.succeed_at_once();
            background::issue_due();
            return false;
        };
        if !IS_PLAIN {
            counters.give_way(routine);
        }
        if !counters.connection(peer).is_synchronous {
            self.track();
        }
        let (worker, completion) = (counters.worker(peer), LocalCompletion::default());
        // SAFETY: posting does not wait. This call waits for `completion` below, and our caller vouches for the buffers.
        let has_room = unsafe {
            let (counter, _binding) = if IS_PLAIN {
                (&counters.connection(peer).unbound, None)
            } else {
                counters.handle(kind, peer)
            };
            let handle = if is_blocking {
                CompletionHandle::waiting_on(detached.unwrap_or(&completion))
            } else {
                CompletionHandle::ABSENT
            };
            worker.post(pe, operation, counter, handle)
        };
        if !IS_PLAIN && counters.is_bound(kind) {
            background::issue_due();
        }
        if is_blocking && detached.is_none() && completion.outcome() != Some(true) {
            await_completion(routine, counters.job, pe, &completion, operation.is_read());
        } else if !has_room && !counters.is_internal {
            // The runtime's own operations are few, and a hang report must not wait for the PE that it is about.
            await_room(routine, worker, pe);
        }
        true
    }

    #[inline(never)]
    pub(super) unsafe fn put_slowly(
        &self,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        pe: i32,
        origin: &Origin,
    ) {
        // SAFETY: passed on from our caller.
        unsafe {
            self.issue(
                origin,
                Kind::Put,
                pe,
                #[inline(always)]
                move |resolver| resolver.put(dest, source, Strided::contiguous(bytes)),
            )
        }
    }

    #[inline(never)]
    pub(super) unsafe fn get_slowly(
        &self,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        pe: i32,
        origin: &Origin,
    ) {
        // SAFETY: passed on from our caller.
        unsafe {
            self.issue(
                origin,
                Kind::Get,
                pe,
                #[inline(always)]
                move |resolver| resolver.get(dest, source, Strided::contiguous(bytes)),
            )
        }
    }

    /// A blocking strided put or get, as `kind` says.
    #[inline(never)]
    pub(super) unsafe fn transfer_slowly(
        &self,
        routine: Routine,
        kind: Kind,
        (dest, source): (*mut u8, *const u8),
        shape: Strided,
        pe: i32,
    ) {
        // SAFETY: passed on from our caller.
        unsafe {
            self.issue(
                &Origin { routine, is_blocking: true },
                kind,
                pe,
                #[inline(always)]
                move |resolver| match kind {
                    Kind::Get => resolver.get(dest, source, shape),
                    _ => resolver.put(dest, source, shape),
                },
            )
        }
    }

    #[inline(never)]
    pub(super) unsafe fn update_slowly(
        &self,
        (dest, width): (*mut u8, usize),
        update: Atomic<u64>,
        fetch: Option<*mut u8>,
        pe: i32,
        origin: &Origin,
    ) {
        // SAFETY: passed on from our caller.
        unsafe {
            self.issue(
                origin,
                Kind::Atomic,
                pe,
                #[inline(always)]
                move |resolver| resolver.atomic(dest, width, update.copy_by_words(), fetch),
            )
        }
    }

    /// [`Self::update_slowly`] for a 64-bit atomic that fetches nothing, as those of a stream do.
    #[inline(never)]
    pub(super) unsafe fn post_word_slowly(
        &self,
        dest: *mut u8,
        update: Atomic<u64>,
        pe: i32,
        routine: Routine,
    ) {
        // SAFETY: passed on from our caller.
        unsafe {
            self.issue(
                &Origin { routine, is_blocking: true },
                Kind::Atomic,
                pe,
                #[inline(always)]
                |resolver| resolver.atomic(dest, 8, update.copy_by_words(), None),
            )
        }
    }

    /// A put with a signal if `kind` is that of puts, and else the signal alone.
    #[inline(never)]
    pub(super) unsafe fn signal_slowly(
        &self,
        kind: Kind,
        (dest, source, bytes): (*mut u8, *const u8, usize),
        signal: Signal,
        pe: i32,
        origin: &Origin,
    ) {
        // SAFETY: passed on from our caller.
        unsafe {
            self.issue(
                origin,
                kind,
                pe,
                #[inline(always)]
                move |resolver| resolver.put_signal(dest, source, bytes, signal),
            )
        }
    }

    #[inline(never)]
    pub(super) unsafe fn put_value_slowly<T: Copy>(&self, dest: *mut T, value: T, pe: i32, routine: Routine) {
        let source = (&raw const value).cast();
        // SAFETY: the value outlives a blocking put, and is read as a word only if it is that large.
        unsafe {
            match size_of::<T>() {
                8 => self.put_word_slowly(dest.cast(), memory::load(source), pe, routine),
                bytes => {
                    self.put_slowly(dest.cast(), source, bytes, pe, &Origin { routine, is_blocking: true })
                }
            }
        }
    }

    /// Streams of single words are common, and this spares each the handling of a buffer and a shape.
    #[inline(never)]
    unsafe fn put_word_slowly(&self, dest: *mut u8, value: u64, pe: i32, routine: Routine) {
        // SAFETY: the operation borrows no buffer.
        unsafe {
            self.issue(
                &Origin { routine, is_blocking: true },
                Kind::Put,
                pe,
                #[inline(always)]
                move |resolver| Some(resolver.put_word(dest, value)),
            )
        }
    }

    #[inline(never)]
    pub(super) unsafe fn get_value_slowly<T: Copy>(&self, source: *const T, pe: i32, routine: Routine) -> T {
        let (mut value, origin) = (MaybeUninit::<T>::uninit(), Origin { routine, is_blocking: true });
        // SAFETY: a blocking get fills the value, or ends the job.
        unsafe {
            self.get_slowly(value.as_mut_ptr().cast(), source.cast(), size_of::<T>(), pe, &origin);
            value.assume_init()
        }
    }

    #[inline(never)]
    pub(super) unsafe fn fetch_slowly<W: Word>(
        &self,
        dest: *mut W,
        update: Atomic<W>,
        pe: i32,
        routine: Routine,
    ) -> W {
        let (mut old, origin) = (W::default(), Origin { routine, is_blocking: true });
        let fetch = Some((&raw mut old).cast());
        // SAFETY: the result outlives a blocking atomic.
        unsafe { self.update_slowly((dest.cast(), size_of::<W>()), update.map(W::into), fetch, pe, &origin) };
        old
    }
}

#[inline(never)]
fn await_completion(routine: Routine, job: &Job, pe: usize, completion: &LocalCompletion, is_read: bool) {
    wait::until_answered(
        routine,
        || format!("for an answer from PE {pe}"),
        || completion.outcome().is_some(),
    );
    // A failed write shows on the user's counter, but a failed read has no value to return.
    if completion.outcome() == Some(false) && is_read {
        job.insist_reachable(routine, pe);
        fatal(routine, format_args!("a read from PE {pe} failed"));
    }
}

#[inline(never)]
fn await_room(routine: Routine, worker: &dyn Worker, pe: usize) {
    wait::until_answered(
        routine,
        || format!("for PE {pe} to take more operations"),
        || !worker.has_back_pressure(pe),
    );
}

/// What world PE `pe` is waiting for. Its progress thread answers, whatever its program is doing.
pub(crate) fn status_of(pe: usize) -> Snapshot {
    // SAFETY: any bytes make a snapshot.
    unsafe { internal().get_value("status", status::block(), pe as i32) }
}
