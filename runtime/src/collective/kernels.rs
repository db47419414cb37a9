//! The element-wise operations of reductions.

use super::vectors::{ReduceOp, combine};

/// The size limit of a reduction's element. The inbox must hold one element for each round.
pub const MAX_ELEMENT_BYTES: usize = 96;

/// Sets `out[i] = left[i] op right[i]` for `i < count`. `out` may be the same pointer as either input.
pub type Combine = unsafe extern "C" fn(out: *mut u8, left: *const u8, right: *const u8, count: usize);

/// An associative and commutative operation on elements of one size.
#[derive(Clone, Copy)]
pub struct Reduction {
    /// From 1 to [`MAX_ELEMENT_BYTES`].
    pub element_bytes: usize,
    pub combine: Combine,
    /// What checking mode compares between members.
    pub name: &'static str,
}

/// A complex number, laid out as C's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex<T> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}

// SAFETY: two fields of one type have no padding between or after them.
unsafe impl<T: bytemuck::Zeroable> bytemuck::Zeroable for Complex<T> {}
// SAFETY: as above.
unsafe impl<T: bytemuck::Pod> bytemuck::Pod for Complex<T> {}

/// Numbers that a reduction can add and multiply; integers wrap.
pub trait Arithmetic: Copy {
    /// The sum of two.
    fn sum(self, other: Self) -> Self;
    /// The product of two.
    fn prod(self, other: Self) -> Self;
}

/// Numbers of which a reduction can find the least and the greatest.
pub trait Ordered: Copy + PartialOrd {}

/// Numbers whose bits a reduction can combine.
pub trait Bitwise:
    Copy + std::ops::BitAnd<Output = Self> + std::ops::BitOr<Output = Self> + std::ops::BitXor<Output = Self>
{
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Arithmetic for $type {
            #[inline(always)]
            fn sum(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline(always)]
            fn prod(self, other: Self) -> Self { self.wrapping_mul(other) }
        }
        impl Ordered for $type {}
        impl Bitwise for $type {}
    )*};
}
integers!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

// Which of two NaNs an instruction keeps depends on the operand order that the compiler chose, so members
// on different code paths agree on the bits only if every NaN becomes the same one.
macro_rules! floats {
    ($($type:ident),*) => {$(
        impl Arithmetic for $type {
            #[inline(always)]
            fn sum(self, other: Self) -> Self {
                let sum = self + other;
                if sum.is_nan() { $type::NAN } else { sum }
            }
            #[inline(always)]
            fn prod(self, other: Self) -> Self {
                let product = self * other;
                if product.is_nan() { $type::NAN } else { product }
            }
        }
        impl Ordered for $type {}
        impl Arithmetic for Complex<$type> {
            #[inline(always)]
            fn sum(self, other: Self) -> Self {
                Self { re: self.re.sum(other.re), im: self.im.sum(other.im) }
            }
            #[inline(always)]
            fn prod(self, other: Self) -> Self {
                Self {
                    re: (self.re * other.re).sum(-(self.im * other.im)),
                    im: (self.re * other.im).sum(self.im * other.re),
                }
            }
        }
    )*};
}
floats!(f32, f64);

macro_rules! operations {
    ($($name:ident: $bound:ident = |$left:ident, $right:ident| $result:expr;)*) => {
        impl Reduction {$(
            #[doc = concat!("The element-wise `", stringify!($name), "`.")]
            pub const fn $name<T: $bound>() -> Self {
                struct Named<T>(std::marker::PhantomData<T>);
                impl<T: $bound> ReduceOp for Named<T> {
                    type Element = T;
                    const NAME: &'static str = stringify!($name);
                    #[inline(always)]
                    fn apply($left: T, $right: T) -> T { $result }
                }
                Self::of::<Named<T>>()
            }
        )*}
    };
}

operations! {
    sum: Arithmetic = |left, right| left.sum(right);
    prod: Arithmetic = |left, right| left.prod(right);
    min: Ordered = |left, right| if right < left { right } else { left };
    max: Ordered = |left, right| if right > left { right } else { left };
    and: Bitwise = |left, right| left & right;
    or: Bitwise = |left, right| left | right;
    xor: Bitwise = |left, right| left ^ right;
}

impl Reduction {
    pub(crate) const fn of<O: ReduceOp>() -> Self {
        Self { element_bytes: size_of::<O::Element>(), combine: combine::<O>, name: O::NAME }
    }

    /// # Safety
    /// Each pointer spans `bytes`, a whole number of elements; `out` is an input or disjoint from both.
    #[inline]
    pub(crate) unsafe fn apply(&self, out: *mut u8, left: *const u8, right: *const u8, bytes: usize) {
        // Avoid the division for a single element.
        let count = if bytes == self.element_bytes { 1 } else { bytes / self.element_bytes };
        // SAFETY: the caller's promise.
        unsafe { (self.combine)(out, left, right, count) }
    }

    /// The most whole elements that fit in `bytes`, in bytes.
    #[inline]
    pub(crate) fn round_down(&self, bytes: usize) -> usize {
        bytes - bytes % self.element_bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Combines into a separate buffer, and checks that combining in place into either input gives the same.
    fn combined<T: bytemuck::Pod>(reduction: Reduction, left: &[T], right: &[T]) -> Vec<T> {
        let [apart, on_left, on_right] = [2, 0, 1].map(|out: usize| {
            let mut buffers = [left.to_vec(), right.to_vec(), vec![T::zeroed(); left.len()]];
            let pointers = buffers.each_mut().map(|buffer| buffer.as_mut_ptr().cast());
            // SAFETY: three buffers of one length.
            unsafe { reduction.apply(pointers[out], pointers[0], pointers[1], size_of_val(left)) };
            buffers[out].clone()
        });
        let bytes = |values: &[T]| bytemuck::cast_slice::<T, u8>(values).to_vec();
        assert_eq!((bytes(&on_left), bytes(&on_right)), (bytes(&apart), bytes(&apart)));
        apart
    }

    #[test]
    fn kernels_match_scalar_code_at_every_length() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 0..100 {
            let [left, right] = [(); 2].map(|()| (0..count).map(|_| random.i16(..)).collect::<Vec<i16>>());
            let expect = |reduction: Reduction, model: fn(i16, i16) -> i16| {
                let expected: Vec<i16> = left.iter().zip(&right).map(|(&a, &b)| model(a, b)).collect();
                assert_eq!(combined(reduction, &left, &right), expected, "{}", reduction.name);
            };
            expect(Reduction::sum::<i16>(), i16::wrapping_add);
            expect(Reduction::prod::<i16>(), i16::wrapping_mul);
            expect(Reduction::min::<i16>(), Ord::min);
            expect(Reduction::max::<i16>(), Ord::max);
            expect(Reduction::and::<i16>(), |a, b| a & b);
            expect(Reduction::or::<i16>(), |a, b| a | b);
            expect(Reduction::xor::<i16>(), |a, b| a ^ b);
        }
    }

    #[test]
    fn complex_numbers_multiply() {
        let (left, right) = ([Complex { re: 1.0, im: 2.0 }; 40], [Complex { re: 3.0, im: -4.0 }; 40]);
        let product = combined(Reduction::prod::<Complex<f64>>(), &left, &right);
        assert_eq!(product, [Complex { re: 11.0, im: 2.0 }; 40]);
    }

    #[test]
    fn the_sum_of_two_nans_does_not_depend_on_their_order() {
        let [one, other] =
            [0x7ff8_0000_0000_0001, 0xfff8_0000_0000_0002].map(|bits| [f64::from_bits(bits); 40]);
        let sum = |left, right| combined(Reduction::sum::<f64>(), left, right).into_iter().map(f64::to_bits);
        assert!(sum(&one, &other).eq(sum(&other, &one)));
    }
}
