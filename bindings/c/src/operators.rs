//! The reduction operators, for every element type.

use tally::raw::collective::{Arithmetic, Bitwise, Ordered, Reduction};

/// The bytes of a `long double`. Its arithmetic, and passing it by value, are in `native/long_double.c`.
///
/// The field itself must have the alignment, as it does in C: that decides which registers AArch64 passes it in.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LongDouble(u128);

/// An operator that applies to `T`.
pub trait Operator<T> {
    const REDUCTION: Reduction;
}

macro_rules! operators {
    ($($operator:ident: $bound:ident => $constructor:ident $(, $native:ident)?;)*) => {$(
        pub struct $operator;

        impl<T: $bound> Operator<T> for $operator {
            const REDUCTION: Reduction = Reduction::$constructor::<T>();
        }

        $(unsafe extern "C" {
            fn $native(out: *mut u8, left: *const u8, right: *const u8, count: usize);
        }

        impl Operator<LongDouble> for $operator {
            const REDUCTION: Reduction = Reduction {
                element_bytes: size_of::<LongDouble>(),
                combine: $native,
                name: concat!(stringify!($constructor), " of long double"),
                built_in: None,
            };
        })?
    )*};
}

operators! {
    And: Bitwise => and;
    Or: Bitwise => or;
    Xor: Bitwise => xor;
    Max: Ordered => max, tally_long_double_max;
    Min: Ordered => min, tally_long_double_min;
    Sum: Arithmetic => sum, tally_long_double_sum;
    Product: Arithmetic => prod, tally_long_double_prod;
}
