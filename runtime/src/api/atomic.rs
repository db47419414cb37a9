//! Atomic operations: one table gives the fetching, the posted and the scoped form of each.

use bytemuck::cast;

use super::domain::Domain;
use super::{Atomic, Context, Integer, Scope, Word};
use crate::context::Atomic as Operation;

/// The start of an example, in which `word` holds 12.
macro_rules! example {
    ($($line:expr),*) => {
        concat!(
            "\n\n```\n# let world = tally::init().unwrap();\n",
            "let words = world.alloc_atomic::<u64>(1).unwrap();\nwords[0].set(12);\n",
            $($line,)* "\n```"
        )
    };
}

macro_rules! fetching {
    ($($name:ident<$bound:ident>($($operand:ident = $example:literal),*) = $operation:expr, leaves $after:literal: $doc:literal;)*) => {
        /// # Atomics that fetch
        ///
        /// Each is atomic against every other atomic on that word from any PE, and returns the value before.
        ///
        /// On floats, a sum rounds as `+` does, so a total may depend on the order in which its terms arrive. Minimum
        /// and maximum do not: -0.0 is less than 0.0, any number replaces a NaN, and a NaN replaces nothing.
        impl<M> Context<'_, M> {$(
            #[doc = concat!($doc, example!(
                "assert_eq!(world.", stringify!($name), "(&words[0], ", $($example, ", ",)* "0), 12);\n",
                "assert_eq!(words[0].get(), ", $after, ");"
            ))]
            #[inline(always)]
            #[track_caller]
            pub fn $name<T: $bound>(&self, word: &Atomic<T, impl Domain>, $($operand: T,)* pe: usize) -> T {
                let pe = self.target(stringify!($name), pe);
                $(let $operand: T::Bits = cast($operand);)*
                // SAFETY: `word` names an atomic word on every PE.
                cast(unsafe { self.core().atomic(stringify!($name), word.bits(), $operation, pe) })
            }
        )*}

        /// # Non-blocking atomics
        ///
        /// The value before the operation is in `fetched` once the scope has ended.
        impl<'env> Scope<'env> {$(
            #[doc = concat!($doc, example!(
                "let mut before = 0;\n",
                "world.scope(|scope| scope.", stringify!($name), "(&mut before, &words[0], ", $($example, ", ",)* "0));\n",
                "assert_eq!((before, words[0].get()), (12, ", $after, "));"
            ))]
            #[inline(always)]
            #[track_caller]
            pub fn $name<T: $bound>(&self, fetched: &'env mut T, word: &'env Atomic<T, impl Domain>, $($operand: T,)* pe: usize) {
                let routine = concat!("Scope::", stringify!($name));
                let (context, fetched): (_, *mut T) = (self.context(), fetched);
                let pe = context.target(routine, pe);
                $(let $operand: T::Bits = cast($operand);)*
                // SAFETY: `word` names an atomic word on every PE, and `fetched` outlives the scope's quiet.
                unsafe { context.core().atomic_nbi(routine, fetched.cast(), word.bits(), $operation, pe) }
            }
        )*}
    };
}

fetching! {
    load<Word>() = Operation::Fetch, leaves 12: "Reads `word` on `pe`.";
    swap<Word>(value = 5) = Operation::Swap(value), leaves 5: "Replaces `word` on `pe`.";
    compare_swap<Word>(expected = 12, new = 5) = Operation::CompareSwap { expected, new }, leaves 5:
        "Replaces `word` on `pe` if it has the bits of `expected`.";
    fetch_add<Word>(value = 5) = Operation::add(T::ATOMIC_NUMBER, value), leaves 17: "Adds to `word` on `pe`.";
    fetch_min<Word>(value = 5) = Operation::min(T::ATOMIC_NUMBER, value), leaves 5:
        "Replaces `word` on `pe` if `value` is less.";
    fetch_max<Word>(value = 50) = Operation::max(T::ATOMIC_NUMBER, value), leaves 50:
        "Replaces `word` on `pe` if `value` is greater.";
    fetch_and<Integer>(value = 5) = Operation::And(value), leaves 4: "Clears the bits of `word` on `pe` that `value` lacks.";
    fetch_or<Integer>(value = 5) = Operation::Or(value), leaves 13: "Sets the bits of `value` in `word` on `pe`.";
    fetch_xor<Integer>(value = 5) = Operation::Xor(value), leaves 9: "Flips the bits of `value` in `word` on `pe`.";
}

macro_rules! posted {
    ($($name:ident<$bound:ident> = $operation:ident($($number:expr)?), leaves $after:literal: $doc:literal;)*) => {$(
        #[doc = concat!($doc, example!(
            "world.", stringify!($name), "(&words[0], 5, 0);\nworld.quiet();\n",
            "assert_eq!(words[0].get(), ", $after, ");"
        ))]
        #[inline(always)]
        #[track_caller]
        pub fn $name<T: $bound>(&self, word: &Atomic<T, impl Domain>, value: T, pe: usize) {
            let pe = self.target(stringify!($name), pe);
            // SAFETY: `word` names an atomic word on every PE.
            unsafe { self.core().atomic_post(stringify!($name), word.bits(), Operation::$operation($($number,)? cast(value)), pe) }
        }
    )*};
}

/// # Atomics that do not fetch
///
/// Like a put, each returns at once and is complete after [`quiet`](Self::quiet) or a barrier.
impl<M> Context<'_, M> {
    #[doc = concat!("Replaces `word` on `pe`.", example!(
        "world.store(&words[0], 5, 0);\nworld.quiet();\nassert_eq!(words[0].get(), 5);"
    ))]
    #[inline(always)]
    #[track_caller]
    pub fn store<T: Word>(&self, word: &Atomic<T, impl Domain>, value: T, pe: usize) {
        let (store, pe) = (Operation::Swap(cast(value)), self.target("store", pe));
        // SAFETY: `word` names an atomic word on every PE.
        unsafe { self.core().atomic_post("store", word.bits(), store, pe) }
    }

    posted! {
        add<Word> = add(T::ATOMIC_NUMBER), leaves 17: "Adds to `word` on `pe`.";
        min<Word> = min(T::ATOMIC_NUMBER), leaves 5: "Replaces `word` on `pe` if `value` is less.";
        max<Word> = max(T::ATOMIC_NUMBER), leaves 12: "Replaces `word` on `pe` if `value` is greater.";
        and<Integer> = And(), leaves 4: "Clears the bits of `word` on `pe` that `value` lacks.";
        or<Integer> = Or(), leaves 13: "Sets the bits of `value` in `word` on `pe`.";
        xor<Integer> = Xor(), leaves 9: "Flips the bits of `value` in `word` on `pe`.";
    }
}
