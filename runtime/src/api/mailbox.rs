//! Mailboxes: typed items, sent in bulk to a closure on their target.

use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};
use std::{ptr, slice};

use bytemuck::Pod;

use super::digest::named;
use super::misuse::misuse;
use super::{Counter, Team};
use crate::base::error::{Result, Routine};
use crate::instrument;
use crate::mailbox::{self, Handler};

/// Sends items of type `T` to the handlers of a team's members. [`Team::mailbox`] makes one.
///
/// Each item is handled exactly once, and those of one thread for one PE are handled in order. Threads may share a
/// mailbox. Any of its methods may run the handlers of all mailboxes of this PE, so hold no lock that a handler takes.
pub struct Mailbox<'m, T> {
    core: &'m mailbox::Mailbox,
    team: &'m Team<'m>,
    _items: PhantomData<fn(T)>,
}

/// The items that a handler is given, which all come from one PE. It dereferences to a slice of them.
///
/// ```
/// # let world = tally::init().unwrap();
/// let mut steps = 0;
/// let count_down = |batch: tally::Batch<u32>| {
///     steps += batch.len();
///     batch.iter().filter(|&&left| left > 0).for_each(|left| batch.send(left - 1, batch.sender()));
/// };
/// world.mailbox(count_down, |mailbox| mailbox.send(9, world.pe())).unwrap();
/// assert_eq!(steps, 10);
/// ```
pub struct Batch<'b, T> {
    items: &'b [T],
    sender: usize,
    core: &'b mailbox::Mailbox,
    /// The handler's thread holds the mailboxes' lock, so another thread that sent for it would wait for ever.
    _thread: PhantomData<*const ()>,
}

impl Team<'_> {
    /// Runs `body` with a new mailbox, and returns its result once every item has been handled. Collective.
    ///
    /// `handler` gets the items that are sent to this PE. Handlers run inside this PE's mailbox calls, one at a time. They
    /// may send to their own mailbox and to enclosing ones, and put and get, but a collective or a panic in one ends the
    /// job. A handler must not wait for another thread that uses a mailbox. If `body` panics, the mailbox's room is not
    /// used again in this job.
    ///
    /// # Errors
    /// On all PEs, [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `T` has 1 to 65,536 bytes, or
    /// [`Resource`](crate::ErrorKind::Resource) if there are too many mailboxes.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let mut counts = [0; 10];
    /// world.mailbox(
    ///     |bins: tally::Batch<usize>| bins.iter().for_each(|&bin| counts[bin] += 1),
    ///     |mailbox| (0..1000).for_each(|key| mailbox.send(key % 10, key % world.n_pes())),
    /// )?;
    /// assert_eq!(counts, [100; 10]);
    /// # Ok::<(), tally::Error>(())
    /// ```
    #[track_caller]
    pub fn mailbox<T: Pod, R>(
        &self,
        mut handler: impl FnMut(Batch<'_, T>) + Send,
        body: impl FnOnce(&Mailbox<'_, T>) -> R,
    ) -> Result<R> {
        const {
            assert!(
                align_of::<T>() <= mailbox::MAX_ALIGNMENT,
                "a mailbox aligns items to 4,096 bytes at most"
            )
        };
        let routine: Routine = "Team::mailbox";
        // Another thread can be handed items as soon as the mailbox is made, and then waits here for a moment.
        let made = OnceLock::<Arc<mailbox::Mailbox>>::new();
        let untyped = Box::new(|items: *const u8, count, sender| {
            // SAFETY: the items are aligned for their size, any bytes are valid for them, and they stay as they are until
            // the handler returns.
            let items = unsafe { slice::from_raw_parts(items.cast(), count) };
            handler(Batch { items, sender, core: made.wait(), _thread: PhantomData });
        });
        let core = {
            let _call = instrument::enter(routine);
            let _turn = self.compare(routine, &[("item size", size_of::<T>() as u64)]);
            // SAFETY: the handler is `Send`, and the guard below drops it before this call returns or unwinds.
            let core = unsafe {
                let handler =
                    std::mem::transmute::<Box<dyn FnMut(*const u8, usize, usize) + '_>, Handler>(untyped);
                mailbox::create(routine, self.core_team(), size_of::<T>(), handler)
            }?;
            &**made.get_or_init(|| core)
        };
        let _guard = scopeguard::guard((), |()| _ = mailbox::abandon(core));
        let mailbox = Mailbox { core, team: self, _items: PhantomData };
        let result = body(&mailbox);
        let _call = instrument::enter(routine);
        mailbox.finish_as(routine);
        // The region is reused afterwards, so it must be certain that every member has stopped writing it.
        let _turn = self.compare(routine, &[]);
        mailbox::destroy_finished(routine, core);
        Ok(result)
    }
}

#[inline(always)]
#[track_caller]
fn send<T: Pod>(routine: Routine, core: &mailbox::Mailbox, item: T, pe: usize) {
    #[cold]
    #[inline(never)]
    #[track_caller]
    fn send_slowly<T: Pod>(routine: Routine, core: &mailbox::Mailbox, item: T, pe: usize) {
        send_many(routine, core, slice::from_ref(&item), pe);
    }
    // SAFETY: the mailbox is of this type, and lives as long as its handles.
    if !unsafe { core.try_send(item, pe) } {
        send_slowly(routine, core, item, pe);
    }
}

#[inline]
#[track_caller]
fn send_many<T: Pod>(routine: Routine, core: &mailbox::Mailbox, items: &[T], pe: usize) {
    if pe >= core.n_pes() {
        misuse(routine, format_args!("PE {pe} is out of range for a team of {}", core.n_pes()));
    }
    // SAFETY: the mailbox is of this type.
    unsafe { core.send(routine, ptr::from_ref(items).cast(), items.len(), pe as i64) }
}

/// The opening lines of a documentation example.
macro_rules! example {
    () => {
        "```\n# use tally::*;\n# let world = init().unwrap();\nlet mut seen = Vec::new();\n\
         world.mailbox(|batch: Batch<u8>| seen.extend_from_slice(&batch), |mailbox| {"
    };
}

impl<T: Pod> Mailbox<'_, T> {
    /// Sends an item to member `pe`. It waits while that PE is too far behind, except in a handler.
    ///
    #[doc = example!()]
    ///     mailbox.send(7, 0);
    /// }).unwrap();
    /// assert_eq!(seen, [7]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn send(&self, item: T, pe: usize) {
        send("Mailbox::send", self.core, item, pe);
    }

    /// Sends several items to one member.
    ///
    #[doc = example!()]
    ///     mailbox.send_many(&[1, 2, 3], 0);
    /// }).unwrap();
    /// assert_eq!(seen, [1, 2, 3]);
    /// ```
    #[track_caller]
    pub fn send_many(&self, items: &[T], pe: usize) {
        send_many("Mailbox::send_many", self.core, items, pe);
    }

    /// Runs the handlers on what has arrived, without waiting. Returns how many items this mailbox handled.
    ///
    #[doc = example!()]
    ///     mailbox.send(7, world.pe());
    ///     while mailbox.poll() == 0 {}
    /// }).unwrap();
    /// ```
    pub fn poll(&self) -> usize {
        self.core.poll("Mailbox::poll")
    }

    /// Sends the items that wait for their buffers to fill. Not collective.
    ///
    #[doc = example!()]
    ///     mailbox.send(7, world.pe());
    ///     mailbox.flush();
    ///     assert_eq!(mailbox.poll(), 1);
    /// }).unwrap();
    /// ```
    pub fn flush(&self) {
        self.core.flush("Mailbox::flush");
    }

    /// Returns when every member's items have been handled, including those that handlers have sent to this mailbox.
    /// Collective. The operations of the team and of the world are then complete, and the mailbox can be used again.
    ///
    #[doc = example!()]
    ///     mailbox.send(7, 0);
    ///     mailbox.finish();
    ///     assert_eq!(mailbox.poll(), 0);
    /// }).unwrap();
    /// ```
    pub fn finish(&self) {
        self.finish_as("Mailbox::finish");
    }

    fn finish_as(&self, routine: Routine) {
        let _turn = self.team.turn(routine, const { named("Mailbox::finish").1 }, []);
        mailbox::finish(routine, &[self.core], &[self.team.core()]);
    }

    /// From now on each item that this PE handles adds one to `counter`, which can trigger operations. A wait for the
    /// counter runs no handler, so [`poll`](Self::poll) instead.
    ///
    #[doc = example!()]
    ///     let handled = world.counter();
    ///     mailbox.bind(&handled);
    ///     mailbox.send_many(&[1, 2, 3], world.pe());
    ///     while handled.read() < 3 {
    ///         mailbox.poll();
    ///     }
    /// }).unwrap();
    /// ```
    #[track_caller]
    pub fn bind(&self, counter: &Counter) {
        let routine = "Mailbox::bind";
        self.core.bind(routine, Some(counter.writable(routine)));
    }
}

impl<T: Pod> Batch<'_, T> {
    /// The member that sent these items.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let check = |batch: tally::Batch<usize>| assert_eq!(batch[0], batch.sender());
    /// world.mailbox(check, |mailbox| mailbox.send(world.pe(), 0)).unwrap();
    /// ```
    pub fn sender(&self) -> usize {
        self.sender
    }

    /// Sends an item to the mailbox that these came through. See [`Batch`] for an example.
    #[inline(always)]
    #[track_caller]
    pub fn send(&self, item: T, pe: usize) {
        send("Batch::send", self.core, item, pe);
    }
}

impl<T> Deref for Batch<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.items
    }
}

impl<'b, T> IntoIterator for &'b Batch<'_, T> {
    type Item = &'b T;
    type IntoIter = slice::Iter<'b, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.iter()
    }
}

impl<T: Debug> Debug for Batch<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Batch").field("sender", &self.sender).field("items", &self.items).finish()
    }
}

impl<T> Debug for Mailbox<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Mailbox").field("team", self.team).finish_non_exhaustive()
    }
}
