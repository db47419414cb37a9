//! The vectorised loop of a reduction. It uses registers of at most 256 bits, because it mostly waits for other cores'
//! memory, and wider registers slow that down on Intel's processors. AVX-512 is used only for its operations on 64-bit
//! integers.
//!
//! Safe code on another PE may be writing the buffers, so, as in [`memory::copy`], every access is assembly.
//! That also lets the loop vectorise although `out` may be an input.

#[cfg(target_arch = "aarch64")]
use std::arch::aarch64::uint8x16_t as Narrow;
use std::arch::asm;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m128i as Narrow, __m256i};

use crate::fatal::without_unwinding;
use crate::memory;
use crate::memory::reduction::BuiltIn;

/// An operation on two elements. It is a type so that it is inlined into its kernel.
pub(crate) trait ReduceOp {
    type Element: Copy;
    const NAME: &'static str;
    const BUILT_IN: Option<BuiltIn> = None;
    fn apply(left: Self::Element, right: Self::Element) -> Self::Element;

    /// Combines a whole vector into `left` and returns true, if the compiler cannot vectorise `apply`.
    #[inline(always)]
    fn apply_to_bits(_left: &mut [u16], _right: &[u16]) -> bool {
        false
    }
}

trait Vector: Copy {
    unsafe fn load(source: *const u8) -> Self;
    unsafe fn store(self, dest: *mut u8);
}

/// A vector is a pair of registers, which halves the loop's overhead. Each row gives the text of a load before its
/// address, and the text of a store before and after its address.
macro_rules! vectors {
    ($second:literal; $($type:ty: $class:ident, $feature:literal, $load:literal, $store:literal _ $stored:literal;)*) => {$(
        impl Vector for [$type; 2] {
            #[inline]
            #[target_feature(enable = $feature)]
            unsafe fn load(source: *const u8) -> Self {
                let (first, second): ($type, $type);
                // SAFETY: the caller vouches for the address; the instructions only read it.
                unsafe {
                    asm!(concat!($load, "[{at}]"), at = in(reg) source, value = lateout($class) first, options(nostack, preserves_flags, readonly));
                    asm!(concat!($load, $second), at = in(reg) source, size = const size_of::<$type>(), value = lateout($class) second, options(nostack, preserves_flags, readonly));
                }
                [first, second]
            }

            #[inline]
            #[target_feature(enable = $feature)]
            unsafe fn store(self, dest: *mut u8) {
                // SAFETY: the caller vouches for the address; the instructions only write it.
                unsafe {
                    asm!(concat!($store, "[{at}]", $stored), at = in(reg) dest, value = in($class) self[0], options(nostack, preserves_flags));
                    asm!(concat!($store, $second, $stored), at = in(reg) dest, size = const size_of::<$type>(), value = in($class) self[1], options(nostack, preserves_flags));
                }
            }
        }
    )*};
}

#[cfg(target_arch = "x86_64")]
vectors! {
    "[{at} + {size}]";
    Narrow: xmm_reg, "sse2", "movups {value}, ", "movups " _ ", {value}";
    __m256i: ymm_reg, "avx", "vmovups {value}, ", "vmovups " _ ", {value}";
}

#[cfg(target_arch = "aarch64")]
vectors! {
    "[{at}, #{size}]";
    Narrow: vreg, "neon", "ldr {value:q}, ", "str {value:q}, " _ "";
}

/// The [`Combine`](super::kernels::Combine) of an operation.
pub(super) unsafe extern "C" fn combine<O: ReduceOp>(
    out: *mut u8,
    left: *const u8,
    right: *const u8,
    count: usize,
) {
    let bytes = count * size_of::<O::Element>();
    // The elements may be of the program's own type, whose arithmetic can panic.
    // SAFETY: the contract of `Combine`; each variant runs only on a CPU that has its features.
    without_unwinding("a reduction", || unsafe {
        #[cfg(target_arch = "x86_64")]
        if bytes >= size_of::<[__m256i; 2]>() {
            if is_x86_feature_detected!("avx512vl") && is_x86_feature_detected!("avx512dq") {
                return with_avx512::<O>(out, left, right, bytes);
            }
            if is_x86_feature_detected!("avx2") {
                return with_avx2::<O>(out, left, right, bytes);
            }
        }
        in_vectors::<O, [Narrow; 2]>(out, left, right, bytes)
    })
}

macro_rules! variant {
    ($name:ident, $features:literal) => {
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = $features)]
        unsafe fn $name<O: ReduceOp>(out: *mut u8, left: *const u8, right: *const u8, bytes: usize) {
            // SAFETY: the contract of `Combine`.
            unsafe { in_vectors::<O, [__m256i; 2]>(out, left, right, bytes) }
        }
    };
}
variant!(with_avx2, "avx2");
variant!(with_avx512, "avx512vl,avx512dq");

#[inline(always)]
unsafe fn in_vectors<O: ReduceOp, V: Vector>(out: *mut u8, left: *const u8, right: *const u8, bytes: usize) {
    let (element, width) = (size_of::<O::Element>(), size_of::<V>());
    let mut done = 0;
    // SAFETY: every access is below `bytes`, and within the vectors. An element may be aligned more strictly than they are.
    unsafe {
        while width.is_multiple_of(element) && bytes - done >= width {
            let (mut result, other) = (V::load(left.add(done)), V::load(right.add(done)));
            let (results, others) =
                ((&raw mut result).cast::<O::Element>(), (&raw const other).cast::<O::Element>());
            let bits = std::slice::from_raw_parts_mut(results.cast(), width / 2);
            let is_done = O::apply_to_bits(bits, std::slice::from_raw_parts(others.cast(), width / 2));
            for lane in 0..if is_done { 0 } else { width / element } {
                let (left, right) = (results.add(lane).read_unaligned(), others.add(lane).read_unaligned());
                results.add(lane).write_unaligned(O::apply(left, right));
            }
            result.store(out.add(done));
            done += width;
        }
        while done < bytes {
            memory::store(
                out.add(done),
                O::apply(memory::load(left.add(done)), memory::load(right.add(done))),
            );
            done += element;
        }
    }
}
