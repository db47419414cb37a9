//! First come, first served locks in one symmetric word.
//!
//! In general a lock is a Mellor-Crummey and Scott (MCS) queue, in which each waiter spins on its own memory. The first
//! half of the word on the lock's home PE is the queue's tail. The second half on each PE is that PE's queue node. If
//! there are few PEs and all map the word, the first half is a ticket lock instead, whose hand-over moves one cache
//! line rather than three.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicUsize};
use std::time::{Duration, Instant};

use crate::base::error::Routine;
use crate::collective::scratch::HELD_LOCK_OFFSET;
use crate::context;
use crate::fatal::fatal;
use crate::instrument::{
    self, AccessKind, ArgumentRole, Location, MemoryAccess, ProgramEvent, Reporter, SyncObject,
};
use crate::job::{self, Job};
use crate::memory::{Atomic, SymmetricAddress, prefetch_for_write, symmetric_address};
use crate::progress::{status, wait};

/// Beyond this many, PEs spinning on one line slow down its hand-over.
const MAX_TICKET_PES: usize = 16;
/// How often the next PE in line polls with writes. This covers a short critical section. During a long one the holder
/// should keep the cache line, which may contain its data.
const OWNING_POLLS: usize = 16;
/// A PE that finds the lock taken waits this long before it draws a ticket. It would have to wait about as long anyway,
/// and the holder keeps the cache line meanwhile, which nearly doubles a busy lock's throughput.
const DRAW_AFTER: Duration = Duration::from_nanos(120);
/// About the time that a cache line takes to move between cores. An earlier poll would take the line from a holder that
/// is about to clear the lock.
const FIRST_POLL_AFTER: Duration = Duration::from_nanos(60);

/// The bit of a queue node that says that its PE holds the lock. The other bits are its successor's number plus one, or
/// zero.
const HELD: u32 = 1 << 31;

/// Waits for the lock and takes it.
///
/// # Safety
/// The word was zero on every PE at first, and only these routines touch it.
pub unsafe fn set(routine: Routine, lock: *mut u64) {
    let _call = instrument::enter_with(routine, move |call| {
        let at = report_access(routine, call, lock);
        call.acquire_at_end(SyncObject::Lock(at));
    });
    let lock = LockWord::new(routine, lock);
    lock.check_held(false);
    match lock.tickets() {
        Some(tickets) => lock.wait_for_turn(tickets),
        None => lock.join_queue(),
    }
    lock.record_taken();
}

/// Takes the lock if it is free, and says whether it did.
///
/// # Safety
/// As for [`set`].
pub unsafe fn test(routine: Routine, lock: *mut u64) -> bool {
    let mut call = instrument::enter_with(routine, move |call| _ = report_access(routine, call, lock));
    let (word, lock) = (lock, LockWord::new(routine, lock));
    lock.check_held(false);
    let taken = match lock.tickets() {
        Some(tickets) => {
            let serving = tickets.serving.load(Acquire);
            let drawn = tickets.next.compare_exchange(serving, serving.wrapping_add(1), Acquire, Relaxed);
            // The ticket numbers may have wrapped round since the load. This ticket is then not yet being served, so
            // wait for it.
            drawn.map(|ticket| lock.await_ticket(tickets, ticket)).is_ok()
        }
        None => {
            let replace = |expected| lock.update_tail(Atomic::CompareSwap { expected, new: lock.queue_id() });
            let tail = replace(0);
            tail == 0 || (!lock.names_a_pe(tail) && replace(tail) == tail)
        }
    };
    if taken {
        lock.record_taken();
    } else {
        wait::poll();
    }
    call.report(move |call| {
        // A test that fails has only read the word, and is not ordered after the lock's earlier holders.
        let (pe, at) = (job::current(routine).pe, locate(routine, word));
        call.acquire_at_end(if taken {
            SyncObject::Lock(at)
        } else {
            SyncObject::Words { pe, at, bytes: size_of::<u64>() }
        });
    });
    taken
}

/// Completes the default context's operations and passes the lock on.
///
/// # Safety
/// As for [`set`]; this PE holds the lock.
pub unsafe fn clear(routine: Routine, lock: *mut u64) {
    let mut call = instrument::enter_with(routine, move |call| _ = report_access(routine, call, lock));
    let (word, lock) = (lock, LockWord::new(routine, lock));
    lock.check_held(true);
    context::default_context().quiet(routine);
    call.report(move |call| call.release(SyncObject::Lock(locate(routine, word))));
    lock.held_lock(lock.job.pe).inspect(|record| record.store(0, Relaxed));
    match lock.tickets() {
        Some(Tickets { serving, .. }) => {
            if lock.job.settings.check {
                lock.queue_node().store(0, Relaxed);
            }
            serving.store(serving.load(Relaxed).wrapping_add(1), Release);
        }
        None => lock.leave_queue(),
    }
}

/// Ends the job unless the lock is an aligned symmetric word.
#[inline(always)]
fn locate(routine: Routine, word: *mut u64) -> SymmetricAddress {
    let address = symmetric_address(routine, "the lock", word.cast(), size_of::<u64>());
    if !word.is_aligned() {
        fatal(routine, format_args!("the lock at {word:p} is not aligned to 8 bytes"));
    }
    address
}

fn report_access(routine: Routine, call: &Reporter, word: *mut u64) -> SymmetricAddress {
    // A call outside a job gets this message, and not one about its address.
    job::current(routine);
    let address = locate(routine, word);
    let access = MemoryAccess::new(
        ArgumentRole::Lock,
        AccessKind::AtomicUpdate,
        Location::Local(word.cast()),
        size_of::<u64>(),
    );
    call.emit(ProgramEvent::Access(access));
    address
}

fn pause(time: Duration) {
    let start = Instant::now();
    while start.elapsed() < time {}
}

#[repr(C)]
struct Tickets {
    next: AtomicU16,
    serving: AtomicU16,
}

struct LockWord {
    routine: Routine,
    job: &'static Job,
    word: *mut u32,
    /// Identifies the lock in hang reports. It is not zero, and is the same on every PE.
    identity: usize,
    home: usize,
}

impl LockWord {
    #[inline(always)]
    fn new(routine: Routine, word: *mut u64) -> Self {
        let job = job::current(routine);
        let address = locate(routine, word);
        // The locks of an array have different homes.
        let home = (address.offset / size_of::<u64>()) as u32 % job.n_pes as u32;
        Self {
            routine,
            job,
            word: word.cast(),
            identity: address.offset + 1 + address.segment as usize,
            home: home as usize,
        }
    }

    /// This PE's number plus one, since zero means no PE.
    fn queue_id(&self) -> u32 {
        self.job.pe as u32 + 1
    }

    /// A tail that does not is free. It is zero, or the equal halves of a ticket lock of an earlier job.
    fn names_a_pe(&self, tail: u32) -> bool {
        (1..=self.job.n_pes as u32).contains(&tail)
    }

    fn queue_node(&self) -> &AtomicU32 {
        // SAFETY: the second half of an aligned symmetric word that is only accessed atomically.
        unsafe { AtomicU32::from_ptr(self.word.add(1)) }
    }

    #[inline]
    fn check_held(&self, expected: bool) {
        if self.job.settings.check && (self.queue_node().load(Relaxed) & HELD != 0) != expected {
            let state = if expected { "does not hold" } else { "already holds" };
            fatal(self.routine, format_args!("this PE {state} the lock at {:p}", self.word));
        }
    }

    /// The word in which a node-local PE records the lock that it took last, so that a hang report can name the holder.
    #[inline]
    fn held_lock(&self, pe: usize) -> Option<&AtomicUsize> {
        let own = self.job.memory.scratch().wrapping_add(HELD_LOCK_OFFSET);
        let record = if pe == self.job.pe { own } else { self.job.mapped(own, pe)? };
        // SAFETY: an aligned word of scratch that is only accessed atomically.
        Some(unsafe { AtomicUsize::from_ptr(record.cast()) })
    }

    #[inline]
    fn record_taken(&self) {
        self.held_lock(self.job.pe).inspect(|record| record.store(self.identity, Relaxed));
        if self.job.settings.check {
            self.queue_node().fetch_or(HELD, Relaxed);
        }
    }

    #[inline]
    fn tickets(&self) -> Option<&Tickets> {
        let job = self.job;
        let all_map_it = job.layout().n_nodes() == 1 && job.is_shared(self.word.cast());
        if !all_map_it || job.n_pes > MAX_TICKET_PES {
            return None;
        }
        // SAFETY: the first half of an aligned symmetric word that is only accessed atomically.
        job.mapped(self.word.cast(), self.home).map(|word| unsafe { &*word.cast::<Tickets>() })
    }

    #[inline]
    fn wait_for_turn(&self, tickets: &Tickets) {
        prefetch_for_write(std::ptr::from_ref(tickets).cast());
        if tickets.next.load(Relaxed) != tickets.serving.load(Relaxed) {
            pause(DRAW_AFTER);
        }
        let ticket = tickets.next.fetch_add(1, Relaxed);
        // The next PE in line polls with writes, so that it already owns the cache line when it comes to clear the
        // lock.
        let mut serving = tickets.serving.load(Acquire);
        if serving != ticket {
            pause(FIRST_POLL_AFTER);
        }
        for _ in 0..if self.job.oversubscribed { 0 } else { OWNING_POLLS } {
            if serving != ticket.wrapping_sub(1) {
                break;
            }
            match tickets.serving.compare_exchange(ticket, ticket, Acquire, Acquire) {
                Ok(_) => return,
                Err(seen) => serving = seen,
            }
            std::hint::spin_loop();
        }
        if serving != ticket {
            self.await_ticket(tickets, ticket);
        }
    }

    #[inline(never)]
    fn await_ticket(&self, tickets: &Tickets, ticket: u16) {
        let describe = || {
            let holds =
                |&pe: &usize| self.held_lock(pe).is_some_and(|record| record.load(Relaxed) == self.identity);
            (0..self.job.n_pes)
                .find(holds)
                .map_or_else(|| "for the lock's holder".into(), |pe| format!("for PE {pe} to clear the lock"))
        };
        self.wait_until(describe, || tickets.serving.load(Acquire) == ticket);
    }

    #[inline(always)]
    fn wait_until(&self, describe: impl Fn() -> String, ready: impl FnMut() -> bool) {
        let describe = || {
            status::set_awaited_word(self.word);
            describe()
        };
        wait::until(self.routine, describe, ready);
    }

    fn update_tail(&self, update: Atomic<u32>) -> u32 {
        // SAFETY: the word is symmetric and aligned.
        unsafe { context::internal().atomic(self.routine, self.word, update, self.home as i32) }
    }

    fn set_bits(&self, queue_id: u32, bits: u32) {
        // SAFETY: as above.
        unsafe {
            context::internal().atomic_post(
                self.routine,
                self.word.add(1),
                Atomic::Or(bits),
                queue_id as i32 - 1,
            )
        }
    }

    fn join_queue(&self) {
        let predecessor = self.update_tail(Atomic::Swap(self.queue_id()));
        if self.names_a_pe(predecessor) {
            self.set_bits(predecessor, self.queue_id());
            let describe = || format!("for PE {} to clear the lock", predecessor - 1);
            self.wait_until(describe, || self.queue_node().load(Acquire) & HELD != 0);
        }
    }

    fn leave_queue(&self) {
        let successor = || self.queue_node().load(Acquire) & !HELD;
        if successor() == 0 {
            let last = self.update_tail(Atomic::CompareSwap { expected: self.queue_id(), new: 0 });
            if last == 0 {
                fatal(self.routine, format_args!("no PE holds the lock at {:p}", self.word));
            }
            if last != self.queue_id() {
                let describe = || format!("for PE {} or one before it to queue for the lock", last - 1);
                self.wait_until(describe, || successor() != 0);
            }
        }
        let successor = self.queue_node().swap(0, Release) & !HELD;
        if successor != 0 {
            self.set_bits(successor, HELD);
        }
    }
}
