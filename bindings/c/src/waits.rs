//! Waiting for, and testing, words of this PE.

use tally::raw::error::Routine;
use tally::raw::fatal::fatal;
pub use tally::raw::wait_until::fetch as fetch_signal;
use tally::raw::wait_until::{self, Comparison, Targets, WaitSet, Waitable};

use crate::constants::*;

#[inline(always)]
pub fn comparison(routine: Routine, cmp: i32) -> Comparison {
    match cmp {
        SHMEM_CMP_EQ => Comparison::Eq,
        SHMEM_CMP_NE => Comparison::Ne,
        SHMEM_CMP_GT => Comparison::Gt,
        SHMEM_CMP_GE => Comparison::Ge,
        SHMEM_CMP_LT => Comparison::Lt,
        SHMEM_CMP_LE => Comparison::Le,
        _ => not_a_comparison(routine, cmp),
    }
}

#[cold]
#[inline(never)]
fn not_a_comparison(routine: Routine, cmp: i32) -> ! {
    fatal(routine, format_args!("cmp is {cmp}; give a SHMEM_CMP_* constant"))
}

/// Returns the value that met the condition.
#[inline(never)]
pub fn wait_for_value<T: Waitable>(routine: Routine, word: *mut T, cmp: i32, target: T) -> T {
    wait_until::wait_for_value(routine, word, comparison(routine, cmp), target)
}

#[inline(never)]
pub fn wait<T: Waitable>(routine: Routine, word: *mut T, cmp: i32, target: T) {
    wait_until::wait_until(routine, word, comparison(routine, cmp), target);
}

#[inline]
pub fn wait_for_change<T: Waitable>(routine: Routine, word: *mut T, from: T) {
    wait(routine, word, SHMEM_CMP_NE, from)
}

#[inline(never)]
pub fn test<T: Waitable>(routine: Routine, word: *mut T, cmp: i32, target: T) -> i32 {
    wait_until::test(routine, word, comparison(routine, cmp), target).into()
}

/// The last argument of an array form: one value, or in a `_vector` form a pointer to one for each word.
pub trait Target<T> {
    fn into_targets(self) -> Targets<T>;
}

impl<T> Target<T> for T {
    fn into_targets(self) -> Targets<T> {
        Targets::Same(self)
    }
}

impl<T> Target<T> for *const T {
    fn into_targets(self) -> Targets<T> {
        Targets::Each(self)
    }
}

macro_rules! array_forms {
    ($(fn $name:ident($($indices:ident)?) -> $result:ty = |$set:ident| $body:expr;)*) => {$(
        #[inline(never)]
        pub unsafe fn $name<T: Waitable>(
            routine: Routine, words: *mut T, count: usize, $($indices: *mut usize,)?
            status: *const i32, cmp: i32, target: impl Target<T>,
        ) -> $result {
            // SAFETY: the caller's promise.
            unsafe {
                let $set = WaitSet::new(routine, words, count, status, comparison(routine, cmp), target.into_targets());
                $body
            }
        }
    )*};
}

array_forms! {
    fn wait_all() -> () = |set| set.wait_all();
    fn test_all() -> i32 = |set| set.test_all().into();
    fn wait_any() -> usize = |set| set.wait_any().unwrap_or(usize::MAX);
    fn test_any() -> usize = |set| set.test_any().unwrap_or(usize::MAX);
    fn wait_some(indices) -> usize = |set| set.wait_some(indices);
    fn test_some(indices) -> usize = |set| set.test_some(indices);
}
