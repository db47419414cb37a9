//! Reaching the runtime's statics from code that is inlined into another crate.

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
        &$name
    };
}

pub(crate) use nearby;
