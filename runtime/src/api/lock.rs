//! A value that one PE of the job at a time may read and change.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use super::World;
use super::symmetric::Block;
use super::turn::ProgressMutex;
use crate::base::bias::Hold;
use crate::base::error::{Result, Routine};
use crate::context;
use crate::symmetric::lock;

/// The PE that stores the guarded value.
const HOME: i32 = 0;

/// A lock over all PEs and threads of the job, and the value that it guards. It is fair among PEs, though not
/// among the threads of one.
///
/// Use `Lock<()>` to guard symmetric data by convention: releasing it completes the operations of the
/// [`World`]'s own context.
///
/// ```
/// # let world = tally::init().unwrap();
/// let best = tally::Lock::new(&world, [0_u64; 2]).unwrap();
/// *best.lock() = [97, world.pe() as u64];
/// assert_eq!(best.lock()[0], 97);
/// ```
#[must_use = "dropping a lock leaks its symmetric memory"]
pub struct Lock<'w, T: Pod = ()> {
    word: Block<'w, u64>,
    value: Block<'w, T>,
    /// The core's lock is held by a whole PE, so this mutex excludes the PE's other threads.
    threads: ProgressMutex,
}

/// A held [`Lock`]. It lends this PE's copy of the value, and on drop writes that back and releases the lock.
/// It does so during a panic too: there is no poisoning.
#[must_use = "the lock is released when the guard is dropped"]
pub struct LockGuard<'a, T: Pod = ()> {
    lock: &'a Lock<'a, T>,
    value: T,
    is_changed: bool,
    _among_threads: Hold<'a>,
}

impl<'w, T: Pod> Lock<'w, T> {
    /// Makes a free lock around PE 0's `value`. Collective over the world.
    ///
    /// # Errors
    /// As for [`World::alloc`].
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let output = tally::Lock::new(&world, ()).unwrap();
    /// let _turn = output.lock();
    /// println!("one PE at a time");
    /// ```
    #[track_caller]
    pub fn new(world: &'w World, value: T) -> Result<Self> {
        let routine = "Lock::new";
        let word = Block::allocate(routine, world, 1, ("part", 0))?;
        let home = match Block::allocate(routine, world, 1, ("part", 1)) {
            Ok(home) => home,
            Err(error) => {
                word.free(routine);
                return Err(error);
            }
        };
        // SAFETY: the block is new, and no PE has a lock that reaches it until all have drained it.
        unsafe { home.elements().cast().write(value) };
        home.drain(routine);
        Ok(Self { word, value: home, threads: ProgressMutex::default() })
    }

    /// Waits for the lock. PEs get it in the order in which they asked.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let next = tally::Lock::new(&world, 1_u32).unwrap();
    /// *next.lock() *= 2;
    /// assert_eq!(*next.lock(), 2);
    /// ```
    pub fn lock(&self) -> LockGuard<'_, T> {
        let routine = "Lock::lock";
        let guard = self.threads.enter(routine, "for this PE to release the lock");
        // SAFETY: the word is symmetric and serves only as this lock, which this PE does not hold.
        unsafe { lock::set(routine, self.word()) };
        self.guard(routine, guard)
    }

    /// Takes the lock if it is free.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let lock = tally::Lock::new(&world, ()).unwrap();
    /// let held = lock.try_lock();
    /// assert!(held.is_some() && lock.try_lock().is_none());
    /// ```
    pub fn try_lock(&self) -> Option<LockGuard<'_, T>> {
        let routine: Routine = "Lock::try_lock";
        let guard = self.threads.try_enter()?;
        // SAFETY: as in `lock`.
        unsafe { lock::test(routine, self.word()) }.then(|| self.guard(routine, guard))
    }

    /// Returns the lock's memory to the heap. Collective, like [`Symmetric::free`](crate::Symmetric::free).
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// tally::Lock::new(&world, ()).unwrap().free();
    /// ```
    #[track_caller]
    pub fn free(self) {
        self.word.free("Lock::free");
        self.value.free("Lock::free");
    }

    fn word(&self) -> *mut u64 {
        self.word.elements().cast().as_ptr()
    }

    fn home(&self) -> *mut T {
        self.value.elements().cast().as_ptr()
    }

    fn guard<'a>(&'a self, routine: Routine, guard: Hold<'a>) -> LockGuard<'a, T> {
        let value = match size_of::<T>() {
            0 => T::zeroed(),
            // SAFETY: the block holds one `T` on every PE, which nothing borrows.
            _ => unsafe { context::internal().get_value(routine, self.home(), HOME) },
        };
        LockGuard { lock: self, value, is_changed: false, _among_threads: guard }
    }
}

impl<T: Pod> Deref for LockGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Pod> DerefMut for LockGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.is_changed = size_of::<T>() > 0;
        &mut self.value
    }
}

impl<T: Pod> Drop for LockGuard<'_, T> {
    fn drop(&mut self) {
        let routine = "LockGuard::drop";
        if self.is_changed {
            // SAFETY: the block holds one `T` on every PE, which nothing borrows.
            unsafe { context::internal().put_value(routine, self.lock.home(), self.value, HOME) };
            context::internal().quiet(routine);
        }
        // SAFETY: this PE holds the lock.
        unsafe { lock::clear(routine, self.lock.word()) }
    }
}
