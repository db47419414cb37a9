//! Non-blocking transfers, whose buffers are borrowed until a closure returns.

use std::cell::{OnceCell, RefCell};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use bytemuck::Pod;

use super::buffer::Ends;
use super::lent::Lent;
use super::trigger::{Trigger, finish_triggers};
use super::{Context, Signal, Sink, Slot, Source, mode};
use crate::context;

/// A scope's triggers. It is one word, because the end of every scope has to wait for the stores that began it.
type Triggers<'env> = OnceCell<Box<RefCell<Vec<Trigger<'env>>>>>;

/// Starts operations that need not be complete until the end of [`Context::scope`].
///
/// Their buffers stay borrowed until then, so nothing can free or read them early. The scope itself cannot be
/// kept, and so cannot be leaked.
///
/// To use a buffer again before the scope ends, start its transfer with a call that returns a [`Loan`](crate::Loan).
pub struct Scope<'env> {
    /// It owns nothing. A scope has no destructor, which lets the compiler keep it in registers.
    context: ManuallyDrop<Context<'env, mode::Private>>,
    pub(super) triggers: Lent<Triggers<'env>>,
    /// Invariant, so that `'env` cannot shrink to the life of a buffer inside the closure.
    _buffers: PhantomData<&'env mut &'env ()>,
}

/// Completes a scope's operations when it is dropped. That covers a panic, which would otherwise free buffers in use.
struct ScopeEnd<'env> {
    context: &'env context::Context,
    /// `finish_triggers` frees the list, so that a scope with no triggers pays one test and no call.
    triggers: ManuallyDrop<Triggers<'env>>,
}

impl Drop for ScopeEnd<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.triggers.get().is_some()
            && let Some(list) = self.triggers.take()
        {
            finish_triggers(self.context, list.into_inner());
        }
        self.context.quiet("scope");
    }
}

impl<M> Context<'_, M> {
    /// Runs `body`, which may start any number of non-blocking operations, then does a [`quiet`](Self::quiet).
    ///
    /// Small operations to one PE are packed together as they queue up, so a scope also does the job of an
    /// OpenSHMEM session.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let data = world.alloc::<u64>(8).unwrap();
    /// let mut all = vec![1; 8 * world.n_pes()];
    /// world.scope(|scope| {
    ///     for (pe, part) in all.chunks_mut(8).enumerate() {
    ///         scope.get(part, &data, pe);
    ///     }
    /// });
    /// assert!(all.iter().all(|&value| value == 0));
    /// ```
    #[inline(always)]
    pub fn scope<'env, R>(&'env self, body: impl FnOnce(&Scope<'env>) -> R) -> R {
        let end = ScopeEnd { context: self.core(), triggers: ManuallyDrop::default() };
        // SAFETY: `body` cannot keep the scope, and `end` outlives the call.
        let triggers = unsafe { Lent::new(&*end.triggers) };
        let scope = Scope { context: ManuallyDrop::new(self.borrowed()), triggers, _buffers: PhantomData };
        body(&scope)
    }
}

/// # Non-blocking puts and gets
impl<'env> Scope<'env> {
    #[inline]
    pub(super) fn context(&self) -> &Context<'env, mode::Private> {
        &self.context
    }

    /// Starts a [`put`](Context::put).
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (window, done) = (world.alloc::<u8>(64 * 4).unwrap(), world.counter());
    /// world.bind(&[tally::Event::Put], &done);
    /// world.scope(|scope| {
    ///     window.chunks(4).for_each(|dest| scope.put(dest, b"ping", 0));
    ///     done.wait(64).unwrap();
    /// });
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn put<T: Pod>(&self, dest: &'env [Slot<T>], source: &'env (impl Source<T> + ?Sized), pe: usize) {
        let routine = "Scope::put";
        let Ends { dest, source, bytes } = Ends::new(routine, dest, source);
        let pe = self.context.target(routine, pe);
        // SAFETY: the slots name writable plain data on every PE, and the source outlives the scope's quiet.
        unsafe { self.context.core().put_nbi(routine, dest, source, bytes, pe) }
    }

    /// Starts a [`get`](Context::get).
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let data = world.alloc::<u8>(2).unwrap();
    /// let mut local = [9, 9];
    /// world.scope(|scope| scope.get(&mut local, &data, 0));
    /// assert_eq!(local, [0, 0]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn get<T: Pod, const W: bool>(
        &self,
        dest: impl Sink<T> + 'env,
        source: &'env [Slot<T, W>],
        pe: usize,
    ) {
        let routine = "Scope::get";
        let Ends { dest, source, bytes } = Ends::new(routine, dest, source);
        let pe = self.context.target(routine, pe);
        // SAFETY: the slots name readable plain data on every PE, and the sink outlives the scope's quiet.
        unsafe { self.context.core().get_nbi(routine, dest, source, bytes, pe) }
    }

    /// Starts a [`put_signal`](Context::put_signal).
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (inbox, arrived) = (world.alloc::<u8>(2).unwrap(), world.alloc_atomic::<u64>(1).unwrap());
    /// world.scope(|scope| scope.put_signal(&inbox, b"hi", tally::Signal::Set(&arrived[0], 1), 0));
    /// assert_eq!((arrived[0].get(), inbox[0].get()), (1, b'h'));
    /// ```
    #[inline]
    #[track_caller]
    pub fn put_signal<T: Pod>(
        &self,
        dest: &'env [Slot<T>],
        source: &'env (impl Source<T> + ?Sized),
        signal: Signal<'env>,
        pe: usize,
    ) {
        let routine = "Scope::put_signal";
        let Ends { dest, source, bytes } = Ends::new(routine, dest, source);
        let pe = self.context.member(routine, pe);
        // SAFETY: as in `put`; the signal names an atomic word on every PE.
        unsafe { self.context.core().put_signal_nbi(routine, dest, source, bytes, signal.core(), pe) }
    }
}
