//! Copies to and from memory that other PEs may be using at the same moment.
//!
//! A racing `memcpy` is undefined to the compiler, so every access here is assembly or a call that
//! it cannot see through. A racing copy yields some mix of old and new bytes, and never tears an
//! aligned scalar.

#[cfg(not(miri))]
use std::arch::asm;

#[cfg(not(miri))]
use super::memmove::memmove;

/// # Safety
/// As for [`copy`].
#[cfg(miri)]
unsafe fn memmove(dest: *mut u8, source: *const u8, bytes: usize) {
    // SAFETY: the caller vouches for the ranges.
    unsafe { std::ptr::copy(source, dest, bytes) }
}

/// A scalar that moves with one instruction, aligned or not.
pub(crate) trait Scalar: Copy {
    /// # Safety
    /// `source` is readable for the size of `Self`.
    unsafe fn load(source: *const u8) -> Self;
    /// # Safety
    /// `dest` is writable for the size of `Self`.
    unsafe fn store(self, dest: *mut u8);
    /// Like [`Self::load`], but the instruction adds the offset, which saves an addition in a loop.
    ///
    /// # Safety
    /// As for [`Self::load`], at the sum.
    unsafe fn load_at(source: *const u8, offset: usize) -> Self;
    /// # Safety
    /// As for [`Self::store`], at the sum.
    unsafe fn store_at(self, dest: *mut u8, offset: usize);
}

/// Each row gives the assembly text of a load before its address, and that of a store before and after its address.
#[cfg(not(miri))]
macro_rules! scalars {
    ($sum:literal; $($type:ty: $load:literal, $store:literal _ $stored:literal;)*) => {$(
        impl Scalar for $type {
            #[inline(always)]
            unsafe fn load(source: *const u8) -> Self {
                let value: u64;
                // SAFETY: the caller vouches for the address; the instruction only reads it.
                unsafe { asm!(concat!($load, "[{at}]"), at = in(reg) source, value = lateout(reg) value, options(nostack, preserves_flags, readonly)) };
                value as Self
            }

            #[inline(always)]
            unsafe fn store(self, dest: *mut u8) {
                // SAFETY: the caller vouches for the address; the instruction only writes it.
                unsafe { asm!(concat!($store, "[{at}]", $stored), at = in(reg) dest, value = in(reg) self as u64, options(nostack, preserves_flags)) };
            }

            #[inline(always)]
            unsafe fn load_at(source: *const u8, offset: usize) -> Self {
                let value: u64;
                // SAFETY: as in `load`.
                unsafe { asm!(concat!($load, $sum), at = in(reg) source, offset = in(reg) offset, value = lateout(reg) value, options(nostack, preserves_flags, readonly)) };
                value as Self
            }

            #[inline(always)]
            unsafe fn store_at(self, dest: *mut u8, offset: usize) {
                // SAFETY: as in `store`.
                unsafe { asm!(concat!($store, $sum, $stored), at = in(reg) dest, offset = in(reg) offset, value = in(reg) self as u64, options(nostack, preserves_flags)) };
            }
        }
    )*};
}

#[cfg(all(target_arch = "x86_64", not(miri)))]
scalars! {
    "[{at} + {offset}]";
    u8: "movzx {value:e}, byte ptr ", "mov " _ ", {value:l}";
    u16: "movzx {value:e}, word ptr ", "mov " _ ", {value:x}";
    u32: "mov {value:e}, ", "mov " _ ", {value:e}";
    u64: "mov {value}, ", "mov " _ ", {value}";
}

#[cfg(all(target_arch = "aarch64", not(miri)))]
scalars! {
    "[{at}, {offset}]";
    u8: "ldrb {value:w}, ", "strb {value:w}, " _ "";
    u16: "ldrh {value:w}, ", "strh {value:w}, " _ "";
    u32: "ldr {value:w}, ", "str {value:w}, " _ "";
    u64: "ldr {value}, ", "str {value}, " _ "";
}

/// Miri cannot run assembly. With ordinary accesses it checks every address, and reports copies that race.
#[cfg(miri)]
impl<T: bytemuck::Pod> Scalar for T {
    unsafe fn load(source: *const u8) -> Self {
        // SAFETY: the caller vouches for the address.
        unsafe { source.cast::<T>().read_unaligned() }
    }

    unsafe fn store(self, dest: *mut u8) {
        // SAFETY: the caller vouches for the address.
        unsafe { dest.cast::<T>().write_unaligned(self) }
    }

    unsafe fn load_at(source: *const u8, offset: usize) -> Self {
        // SAFETY: the caller vouches for the sum.
        unsafe { Self::load(source.wrapping_add(offset)) }
    }

    unsafe fn store_at(self, dest: *mut u8, offset: usize) {
        // SAFETY: the caller vouches for the sum.
        unsafe { self.store(dest.wrapping_add(offset)) }
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("Tally runs on x86-64 and AArch64");

/// Asks for sole ownership of a cache line.
#[inline(always)]
pub(crate) fn prefetch_for_write(address: *const u8) {
    #[cfg(miri)]
    let _ = address;
    #[cfg(not(miri))]
    // SAFETY: a hint, which never faults.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("prefetchw [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
        #[cfg(target_arch = "aarch64")]
        asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
    }
}

/// Copies `bytes`; the ranges may overlap.
///
/// # Safety
/// `source` is readable and `dest` writable for `bytes`.
#[inline(always)]
pub unsafe fn copy(dest: *mut u8, source: *const u8, bytes: usize) {
    // SAFETY: each arm moves exactly `bytes`.
    unsafe {
        // These compare ranges, because the compiler would turn a chain of equalities into a jump table.
        if bytes > 8 {
            #[cfg(target_arch = "x86_64")]
            if !cfg!(miri) && bytes >= super::streaming::LEAST_BYTES {
                return super::streaming::copy(dest, source, bytes);
            }
            memmove(dest, source, bytes)
        } else if bytes > 7 {
            u64::load(source).store(dest)
        } else if bytes == 4 {
            u32::load(source).store(dest)
        } else {
            copy_short(dest, source, bytes)
        }
    }
}

/// # Safety
/// As for [`copy`].
#[inline(never)]
unsafe fn copy_short(dest: *mut u8, source: *const u8, bytes: usize) {
    // SAFETY: each arm moves exactly `bytes`.
    unsafe {
        match bytes {
            2 => u16::load(source).store(dest),
            1 => u8::load(source).store(dest),
            _ => memmove(dest, source, bytes),
        }
    }
}

/// Writes one plain value.
///
/// # Safety
/// `dest` is writable for a `T`.
#[inline(always)]
pub unsafe fn store<T: Copy>(dest: *mut u8, value: T) {
    use std::mem::transmute_copy;
    // SAFETY: each arm has the size of `T`.
    unsafe {
        match size_of::<T>() {
            1 => transmute_copy::<T, u8>(&value).store(dest),
            2 => transmute_copy::<T, u16>(&value).store(dest),
            4 => transmute_copy::<T, u32>(&value).store(dest),
            8 => transmute_copy::<T, u64>(&value).store(dest),
            bytes => memmove(dest, (&raw const value).cast(), bytes),
        }
    }
}

/// Reads one plain value.
///
/// # Safety
/// `source` is readable for a `T`, and any bytes make a valid `T`.
#[inline(always)]
pub unsafe fn load<T: Copy>(source: *const u8) -> T {
    use std::mem::{MaybeUninit, transmute_copy};
    // SAFETY: each arm has the size of `T`, and the last fills the value.
    unsafe {
        match size_of::<T>() {
            1 => transmute_copy(&u8::load(source)),
            2 => transmute_copy(&u16::load(source)),
            4 => transmute_copy(&u32::load(source)),
            8 => transmute_copy(&u64::load(source)),
            bytes => {
                let mut value = MaybeUninit::<T>::uninit();
                memmove(value.as_mut_ptr().cast(), source, bytes);
                value.assume_init()
            }
        }
    }
}
