//! Helpers for the statics that the fast path reads: their placement in a page, and how inlined code finds their
//! address.

use std::ops::Deref;

/// A value that is placed far from the start of its page, to avoid 4K aliasing.
///
/// A processor delays a load that follows a store to the same offset in any page. Buffers often start a page, and a
/// table that did too would double the time of a get into such a buffer.
#[repr(C, align(4096))]
pub struct Skewed<T> {
    skew: [u8; 0xac0],
    value: T,
}

impl<T> Skewed<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self { skew: [0; _], value }
    }

    pub const fn get(&self) -> &T {
        &self.value
    }
}

impl<T> Deref for Skewed<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.value
    }
}

/// `&STATIC`, which costs no load if the static ends up in the same executable or library.
///
/// rustc reads the address of another crate's static from the global offset table, with a relocation that the linker
/// may not relax. A put's store waits for that load, which makes a stream of puts 50% slower. This macro emits the
/// same load with a relaxable relocation, so the linker replaces it with a computed address.
#[cfg(all(target_arch = "x86_64", not(miri)))]
macro_rules! nearby {
    ($name:ident: $type:ty) => {{
        let _: &$type = &$name;
        let address: *const $type;
        // SAFETY: the linker makes the instruction yield the address of the static, which has that type.
        unsafe {
            std::arch::asm!(
                "mov {address}, qword ptr [rip]",
                "2:",
                ".reloc 2b - 4, R_X86_64_REX_GOTPCRELX, {name} - 4",
                address = lateout(reg) address,
                name = sym $name,
                options(pure, nomem, nostack, preserves_flags),
            );
            std::hint::assert_unchecked(!address.is_null());
            &*address
        }
    }};
}

#[cfg(any(not(target_arch = "x86_64"), miri))]
macro_rules! nearby {
    ($name:ident: $type:ty) => {
        std::convert::identity::<&$type>(&$name)
    };
}

pub(crate) use nearby;
