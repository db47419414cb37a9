//! The operations that reductions and scans combine values with.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::digest::hash_text;
use crate::collective::{self, Arithmetic, Bitwise, MAX_ELEMENT_BYTES, Ordered};
use crate::fatal::without_unwinding;
use crate::memory;

/// How a reduction or a scan combines two values of `T`.
///
/// The built-in ones cover the integers and floats, and are vectorised. Integers wrap on overflow, and a
/// floating-point reduction gives the same bits on every PE. On [`f16`](struct@crate::f16) and
/// [`bf16`](crate::bf16), each step is computed in `f32` and then rounded to nearest even.
///
/// ```
/// # let world = tally::init().unwrap();
/// let slowest: f64 = world.reduce_value(1.5, tally::Reduction::MAX);
/// # assert_eq!(slowest, 1.5);
/// ```
#[derive(Clone, Copy)]
pub struct Reduction<T> {
    pub(super) core: collective::Reduction,
    /// A number that is equal on all PEs and tells the operations apart, for the team's digest.
    pub(super) label: usize,
    _element: PhantomData<fn(T, T) -> T>,
}

macro_rules! built_in {
    ($($name:ident: $bound:ident = $core:ident, $doc:literal;)*) => {$(
        impl<T: Pod + $bound> Reduction<T> {
            #[doc = $doc]
            pub const $name: Self = Self::from_core(collective::Reduction::$core::<T>());
        }
    )*};
}

built_in! {
    SUM: Arithmetic = sum, "The sum.";
    PRODUCT: Arithmetic = prod, "The product.";
    MIN: Ordered = min, "The least.";
    MAX: Ordered = max, "The greatest.";
    AND: Bitwise = and, "The bits that are set in all.";
    OR: Bitwise = or, "The bits that are set in any.";
    XOR: Bitwise = xor, "The bits that are set in an odd number.";
}

impl<T: Pod> Reduction<T> {
    const fn from_core(core: collective::Reduction) -> Self {
        Self { core, label: hash_text(core.name) as usize ^ size_of::<T>(), _element: PhantomData }
    }

    /// Your own operation, on a type of 1 to 96 bytes. It should be associative and commutative, and must
    /// capture nothing. It may run on a thread of the runtime, and must not call into Tally. If it
    /// panics, the job ends.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let best_and_owner = tally::Reduction::new(|left: [u64; 2], right| left.max(right));
    /// let [score, owner] = world.reduce_value([97, world.pe() as u64], best_and_owner);
    /// # assert_eq!((score, owner), (97, 0));
    /// ```
    ///
    /// A closure that captures something does not compile:
    ///
    /// ```compile_fail,E0080
    /// let modulus = std::env::args().count() as u64;
    /// tally::Reduction::new(move |left: u64, right| (left + right) % modulus);
    /// ```
    pub const fn new<F: Fn(T, T) -> T + Copy + Send + Sync + 'static>(_combine: F) -> Self {
        const {
            assert!(
                size_of::<F>() == 0,
                "a reduction must be a function item, or a closure that captures nothing"
            )
        };
        const {
            assert!(
                matches!(size_of::<T>(), 1..=MAX_ELEMENT_BYTES),
                "a reduction's elements must have 1 to 96 bytes"
            )
        };
        const {
            Self::from_core(collective::Reduction {
                element_bytes: size_of::<T>(),
                combine: combine::<T, F>,
                name: "custom",
                built_in: None,
            })
        }
    }
}

unsafe extern "C" fn combine<T: Pod, F: Fn(T, T) -> T + Copy>(
    out: *mut u8,
    left: *const u8,
    right: *const u8,
    count: usize,
) {
    // SAFETY: `F` has no bytes and is `Copy`, and `Reduction::new` was given one.
    let operation: F = unsafe { std::mem::zeroed() };
    for offset in (0..count).map(|index| index * size_of::<T>()) {
        // SAFETY: the core passes buffers of `count` elements, for which any bytes are valid.
        unsafe {
            let (left, right) = (memory::load(left.add(offset)), memory::load(right.add(offset)));
            memory::store(out.add(offset), without_unwinding("a reduction", || operation(left, right)))
        }
    }
}
