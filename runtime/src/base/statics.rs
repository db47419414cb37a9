//! The statics that every operation on a node reads: where they lie, and how inlined code reaches them.

use std::ops::Deref;

/// A value far from the start of its page.
///
/// A processor holds a load back behind an earlier store to the same offset in any page. Buffers often start a page,
/// and a table that did too would double the time of a get into one.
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
/// rustc finds another crate's static through the global offset table, and marks that load so that the linker must
/// keep it. A put's store waits for it, which makes a stream of puts 50% slower. This is the same load, with the mark
/// that lets the linker compute the address instead.
#[cfg(target_arch = "x86_64")]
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

#[cfg(not(target_arch = "x86_64"))]
macro_rules! nearby {
    ($name:ident: $type:ty) => {
        std::convert::identity::<&$type>(&$name)
    };
}

pub(crate) use nearby;
