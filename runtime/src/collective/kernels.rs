//! The element-wise operations of reductions.

use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use half::{bf16, f16};

use super::vectors::{ReduceOp, combine};
use crate::memory::reduction::{BuiltIn, Element, Operator};
use crate::memory::{self, Buffer};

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
    /// `None` if only `combine` can compute it: a program's own operation or type, `long double`, or 128-bit integers.
    pub built_in: Option<BuiltIn>,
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
    /// The type's name among the built-in reductions. Only Tally's own implementations have one.
    #[doc(hidden)]
    const BUILT_IN_ELEMENT: Option<Element> = None;

    /// The sum of two.
    fn sum(self, other: Self) -> Self;
    /// The product of two.
    fn prod(self, other: Self) -> Self;
}

/// Numbers of which a reduction can find the least and the greatest.
pub trait Ordered: Copy + PartialOrd {
    /// The type's name among the built-in reductions. Only Tally's own implementations have one.
    #[doc(hidden)]
    const BUILT_IN_ELEMENT: Option<Element> = None;
}

/// Numbers whose bits a reduction can combine.
pub trait Bitwise:
    Copy + std::ops::BitAnd<Output = Self> + std::ops::BitOr<Output = Self> + std::ops::BitXor<Output = Self>
{
    /// The type's name among the built-in reductions. Only Tally's own implementations have one.
    #[doc(hidden)]
    const BUILT_IN_ELEMENT: Option<Element> = None;
}

macro_rules! integers {
    ($($type:ty = $element:expr),*) => {$(
        impl Arithmetic for $type {
            const BUILT_IN_ELEMENT: Option<Element> = $element;
            #[inline(always)]
            fn sum(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline(always)]
            fn prod(self, other: Self) -> Self { self.wrapping_mul(other) }
        }
        impl Ordered for $type { const BUILT_IN_ELEMENT: Option<Element> = $element; }
        impl Bitwise for $type { const BUILT_IN_ELEMENT: Option<Element> = $element; }
    )*};
}
integers! {
    i8 = Some(Element::I8), i16 = Some(Element::I16), i32 = Some(Element::I32), i64 = Some(Element::I64),
    u8 = Some(Element::U8), u16 = Some(Element::U16), u32 = Some(Element::U32), u64 = Some(Element::U64),
    isize = Some(Element::I64), usize = Some(Element::U64), i128 = None, u128 = None
}

// Which of two NaNs an instruction keeps depends on the operand order that the compiler chose, so members
// on different code paths agree on the bits only if every NaN becomes the same one.
macro_rules! floats {
    ($($type:ident = $element:ident, $complex:ident);*) => {$(
        impl Arithmetic for $type {
            const BUILT_IN_ELEMENT: Option<Element> = Some(Element::$element);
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
        impl Ordered for $type { const BUILT_IN_ELEMENT: Option<Element> = Some(Element::$element); }
        impl Arithmetic for Complex<$type> {
            const BUILT_IN_ELEMENT: Option<Element> = Some(Element::$complex);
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
floats!(f32 = F32, ComplexF32; f64 = F64, ComplexF64);

// Each step is computed in `f32` and rounded to nearest even, which any device can do with the same bits.
macro_rules! halves {
    ($($type:ident = $element:ident),*) => {$(
        impl Arithmetic for $type {
            const BUILT_IN_ELEMENT: Option<Element> = Some(Element::$element);
            #[inline(always)]
            fn sum(self, other: Self) -> Self { Self::from_f32(self.to_f32().sum(other.to_f32())) }
            #[inline(always)]
            fn prod(self, other: Self) -> Self { Self::from_f32(self.to_f32().prod(other.to_f32())) }
        }
        impl Ordered for $type { const BUILT_IN_ELEMENT: Option<Element> = Some(Element::$element); }
    )*};
}
halves!(f16 = F16, bf16 = Bf16);

/// Does `operation` on up to 32 lanes in `f32`. Converting one `f16` costs as much as converting eight at once.
#[inline(always)]
fn in_f32(left: &mut [f16], right: &[f16], operation: impl Fn(f32, f32) -> f32) {
    let [mut wide_left, mut wide_right] = [[0.0; 32]; 2];
    let (wide_left, wide_right) = (&mut wide_left[..left.len()], &mut wide_right[..left.len()]);
    left.convert_to_f32_slice(wide_left);
    right.convert_to_f32_slice(wide_right);
    wide_left.iter_mut().zip(wide_right).for_each(|(left, right)| *left = operation(*left, *right));
    left.convert_from_f32_slice(wide_left);
}

macro_rules! operations {
    ($($name:ident, $operator:ident: $bound:ident = |$left:ident, $right:ident| $result:expr;)*) => {
        impl Reduction {$(
            #[doc = concat!("The element-wise `", stringify!($name), "`.")]
            pub const fn $name<T: $bound>() -> Self {
                struct Named<T>(std::marker::PhantomData<T>);
                impl<T: $bound> ReduceOp for Named<T> {
                    type Element = T;
                    const NAME: &'static str = stringify!($name);
                    const BUILT_IN: Option<BuiltIn> = match <T as $bound>::BUILT_IN_ELEMENT {
                        // Safe code can copy the constant into a type of its own, whose buffers must not be overrun.
                        Some(element) if element.bytes() == size_of::<T>() => {
                            Some(BuiltIn { element, operator: Operator::$operator })
                        }
                        _ => None,
                    };
                    #[inline(always)]
                    fn apply($left: T, $right: T) -> T { $result }
                    #[inline(always)]
                    fn apply_to_bits(left: &mut [u16], right: &[u16]) -> bool {
                        let Some(BuiltIn { element: Element::F16, operator }) = Self::BUILT_IN else { return false };
                        match operator {
                            Operator::Sum => in_f32(left.reinterpret_cast_mut(), right.reinterpret_cast(), Arithmetic::sum),
                            Operator::Prod => in_f32(left.reinterpret_cast_mut(), right.reinterpret_cast(), Arithmetic::prod),
                            _ => return false,
                        }
                        true
                    }
                }
                Self::of::<Named<T>>()
            }
        )*}
    };
}

/// A minimum or maximum that kept a NaN could lose it at a later step, and with it the numbers that it had replaced.
#[inline(always)]
fn is_nan<T: PartialOrd>(value: T) -> bool {
    value.partial_cmp(&value).is_none()
}

operations! {
    sum, Sum: Arithmetic = |left, right| left.sum(right);
    prod, Prod: Arithmetic = |left, right| left.prod(right);
    min, Min: Ordered = |left, right| if right < left || is_nan(left) { right } else { left };
    max, Max: Ordered = |left, right| if right > left || is_nan(left) { right } else { left };
    and, And: Bitwise = |left, right| left & right;
    or, Or: Bitwise = |left, right| left | right;
    xor, Xor: Bitwise = |left, right| left ^ right;
}

impl Reduction {
    pub(crate) const fn of<O: ReduceOp>() -> Self {
        Self {
            element_bytes: size_of::<O::Element>(),
            combine: combine::<O>,
            name: O::NAME,
            built_in: O::BUILT_IN,
        }
    }

    /// # Safety
    /// Each pointer spans `bytes`, a whole number of elements; `out` is an input or disjoint from both.
    #[inline]
    pub(crate) unsafe fn apply(&self, out: *mut u8, left: *const u8, right: *const u8, bytes: usize) {
        if memory::device::is_in_use() {
            // SAFETY: the caller's promise.
            return unsafe { self.apply_anywhere([out, left.cast_mut(), right.cast_mut()], bytes) };
        }
        // Avoid the division for a single element.
        let count = if bytes == self.element_bytes { 1 } else { bytes / self.element_bytes };
        // SAFETY: the caller's promise.
        unsafe { (self.combine)(out, left, right, count) }
    }

    /// Has the device combine vectors of which any is in its memory. If it has no kernel for that, the CPU combines copies.
    #[cold]
    #[inline(never)]
    unsafe fn apply_anywhere(&self, operands: [*mut u8; 3], bytes: usize) {
        const PIECE_BYTES: usize = 1 << 20;
        let buffers @ [out, left, right] = operands.map(|start| Buffer::at(start).unwrap_or(Buffer::EMPTY));
        // SAFETY: the caller's promise, and the copies hold a piece of whole elements.
        unsafe {
            if !buffers.into_iter().any(Buffer::is_on_device) {
                return (self.combine)(operands[0], operands[1], operands[2], bytes / self.element_bytes);
            }
            if self.built_in.is_some_and(|how| out.combine_on_device([left, right], bytes, how)) {
                return;
            }
            let piece = self.round_down(PIECE_BYTES);
            let mut copies = vec![0u128; 2 * piece.min(bytes).div_ceil(size_of::<u128>())];
            let (half, start) = (copies.len() / 2, copies.as_mut_ptr());
            let [sum, other] = [start, start.add(half)].map(|copy| copy.cast::<u8>());
            for offset in (0..bytes).step_by(piece) {
                let ([out, left, right], length) =
                    (operands.map(|it| it.wrapping_add(offset)), piece.min(bytes - offset));
                memory::copy_anywhere(sum, left, length);
                memory::copy_anywhere(other, right, length);
                (self.combine)(sum, sum, other, length / self.element_bytes);
                memory::copy_anywhere(out, sum, length);
            }
        }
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

    /// Every bit pattern meets a random one, in whole vectors and in the scalar tail.
    #[test]
    #[cfg_attr(miri, ignore)]
    fn sixteen_bit_floats_round_each_step_from_f32() {
        macro_rules! check {
            ($($type:ident),*) => {$(
                let mut random = fastrand::Rng::with_seed(2);
                let left = Vec::from_iter((0..=u16::MAX).map($type::from_bits));
                let right = Vec::from_iter(left.iter().map(|_| $type::from_bits(random.u16(..))));
                let expect = |reduction: Reduction, model: fn($type, $type) -> $type| {
                    for (left, right) in left.chunks(101).zip(right.chunks(101)) {
                        let expected = left.iter().zip(right).map(|(&a, &b)| model(a, b).to_bits());
                        let actual = combined(reduction, left, right).into_iter().map($type::to_bits);
                        assert!(actual.eq(expected), "{}", reduction.name);
                    }
                };
                {
                    fn rounded(value: f32) -> $type {
                        if value.is_nan() { $type::NAN } else { $type::from_f32_const(value) }
                    }
                    expect(Reduction::sum::<$type>(), |a, b| rounded(a.to_f32_const() + b.to_f32_const()));
                    expect(Reduction::prod::<$type>(), |a, b| rounded(a.to_f32_const() * b.to_f32_const()));
                }
                expect(Reduction::min::<$type>(), |a, b| if b.to_f32() < a.to_f32() || a.is_nan() { b } else { a });
                expect(Reduction::max::<$type>(), |a, b| if b.to_f32() > a.to_f32() || a.is_nan() { b } else { a });
            )*};
        }
        check!(f16, bf16);
    }

    #[test]
    fn built_in_reductions_name_their_type_and_operator() {
        let numbers =
            |reduction: Reduction| reduction.built_in.map(|it| (it.element as u32, it.operator as u32));
        let reductions = [
            Reduction::xor::<u8>(),
            Reduction::min::<isize>(),
            Reduction::max::<bf16>(),
            Reduction::prod::<Complex<f64>>(),
            Reduction::sum::<u128>(),
        ];
        assert_eq!(reductions.map(numbers), [Some((1, 6)), Some((6, 2)), Some((9, 3)), Some((13, 1)), None]);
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
