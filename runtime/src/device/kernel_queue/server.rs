//! The queue through which kernels ask for what they cannot do themselves, and the task that serves it.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use parking_lot::Mutex;

use super::layout::{SLOTS, Slot, Step, kind};
use super::tables::Tables;
use crate::base::error::{Result, Routine};
use crate::context::{Context, Members};
use crate::fatal::fatal;
use crate::job::Job;
use crate::memory::device::DeviceHeap;
use crate::memory::device::cuda::Pinned;
use crate::peer::{CompletionHandle, LocalCompletion};
use crate::progress::background::{Task, TaskStatus};
use crate::progress::wait;

/// How many requests one poll takes, so that the first of them leave while the rest wait.
const BATCH: usize = 64;

/// A request that has been posted, and whose kernel waits for it.
struct Awaited {
    ticket: u64,
    pe: usize,
    /// A peer points into it, and moving a box would invalidate that pointer.
    completion: Arc<LocalCompletion>,
}

pub struct Queue {
    pub tables: Tables,
    slots: Pinned,
    context: Context,
    /// The ticket of the first request that has not been taken.
    next: AtomicU64,
    /// The task does not own these, because peers may still refer to them when it is dropped at exit.
    awaited: Mutex<Vec<Awaited>>,
}

impl Queue {
    pub fn new(routine: Routine, job: &Job, heap: &DeviceHeap) -> Result<Self> {
        let gpu = &heap.device.cuda("calls in kernels; use the host's calls")?.gpu;
        let slots = Pinned::allocate(gpu, SLOTS * size_of::<Slot>())?;
        let (tables, (next, awaited)) = (Tables::new(job, heap, gpu, slots.start())?, Default::default());
        let context = Context::for_runtime(routine, Members::strided(0, 1, job.n_pes));
        Ok(Self { tables, slots, context, next, awaited })
    }

    fn slot(&self, ticket: u64) -> &Slot {
        // SAFETY: the memory is aligned to a page and has room for every slot, and any bytes make a slot.
        unsafe { &*self.slots.start().cast::<Slot>().add(ticket as usize % SLOTS) }
    }

    fn is_filled(&self, ticket: u64) -> bool {
        self.slot(ticket).step.load(Acquire) == Step::Filled.of(ticket)
    }

    fn pass_on(&self, ticket: u64, step: Step) {
        self.slot(ticket).step.store(step.of(ticket), Release);
    }

    /// Carries out a request, or posts it. Returns false if that must wait, as must all later ones.
    fn take(&self, ticket: u64, awaited: &mut Vec<Awaited>) -> bool {
        let place = self.slot(ticket).request.get();
        // SAFETY: a filled slot is the library's until it passes it on.
        let (request, result) = unsafe { (*place, &raw const (*place).value) };
        let (routine, is_awaited) = (request.routine(), request.is_awaited != 0);
        let is_taken = match request.kind {
            kind::FENCE => self.context.try_fence(routine),
            kind::QUIET => self.context.is_quiet(),
            _ => {
                let operation = request.operation(result.cast());
                let (pe, completion) = (self.tables.target_of(&request), is_awaited.then(Arc::default));
                // SAFETY: the completion is kept until it has an outcome. Until then the kernel leaves the result's
                // slot alone, and the program answers for the other buffers as it does on the host.
                let is_posted = unsafe {
                    let handle = completion.as_deref().map(|it| CompletionHandle::waiting_on(it));
                    self.context.try_post(routine, pe, &operation, handle.unwrap_or(CompletionHandle::ABSENT))
                };
                if let Some(completion) = completion.filter(|_| is_posted) {
                    awaited.push(Awaited { ticket, pe, completion });
                    return true;
                }
                is_posted
            }
        };
        if is_taken {
            self.pass_on(ticket, if is_awaited { Step::Answered } else { Step::Freed });
        }
        is_taken
    }

    fn try_answer(&self, &Awaited { ticket, pe, ref completion }: &Awaited) -> bool {
        match completion.outcome() {
            None => return false,
            Some(false) => fatal("a call in a kernel", format_args!("PE {pe} cannot be reached")),
            Some(true) => self.pass_on(ticket, Step::Answered),
        }
        true
    }

    /// Waits until the requests of the kernels that have ended are complete.
    pub fn complete(&self, routine: Routine) {
        let beyond = self.next.load(Acquire) + SLOTS as u64;
        wait::until(
            routine,
            || "for the requests of its kernels to leave".to_owned(),
            || {
                // A slot is passed on before `next` rises, so the lock keeps this from looking in between.
                let Some(_idle) = self.awaited.try_lock() else { return false };
                let next = self.next.load(Relaxed);
                next >= beyond || !self.is_filled(next)
            },
        );
        self.context.quiet(routine);
    }
}

/// The task, which lasts as long as the job.
pub struct Server(pub Arc<Queue>);

impl Task for Server {
    fn poll(&mut self) -> TaskStatus {
        let (queue, mut awaited) = (&*self.0, self.0.awaited.lock());
        let first = queue.next.load(Relaxed);
        let is_taken = |&ticket: &u64| queue.is_filled(ticket) && queue.take(ticket, &mut awaited);
        let taken = (first..).take(BATCH).take_while(is_taken).count();
        queue.next.store(first + taken as u64, Release);
        let unanswered = awaited.len();
        awaited.retain(|request| !queue.try_answer(request));
        if taken > 0 || awaited.len() < unanswered { TaskStatus::Advanced } else { TaskStatus::Idle }
    }
}
