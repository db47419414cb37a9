//! Client requests to Valgrind's Memcheck. Outside Valgrind each is a few instructions that do nothing.

const RUNNING_ON_VALGRIND: usize = 0x1001;
const MALLOCLIKE_BLOCK: usize = 0x1301;
const FREELIKE_BLOCK: usize = 0x1302;
const MAKE_MEM_NOACCESS: usize = 0x4d43_0000;
const MAKE_MEM_DEFINED: usize = 0x4d43_0002;

/// Valgrind recognises rotations that add up to nothing, followed by a marker. The answer is 0 without it.
#[cfg_attr(miri, allow(unused))]
fn request(words: [usize; 6]) -> usize {
    let mut answer = 0;
    #[cfg(not(miri))]
    // SAFETY: the instructions leave their registers as they were, and Valgrind only reads the words.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &words, inout("rdx") answer, options(nostack),
        );
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!(
            "ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61", "orr x10, x10, x10",
            in("x4") &words, inout("x3") answer, options(nostack),
        );
    }
    answer
}

pub(crate) fn is_present() -> bool {
    request([RUNNING_ON_VALGRIND, 0, 0, 0, 0, 0]) != 0
}

/// The block counts as initialised, because Memcheck cannot see other processes write to it.
pub(crate) fn note_allocation(start: *const u8, bytes: usize) {
    request([MALLOCLIKE_BLOCK, start.addr(), bytes, 0, 1, 0]);
}

pub(crate) fn note_free(start: *const u8) {
    request([FREELIKE_BLOCK, start.addr(), 0, 0, 0, 0]);
}

pub(crate) fn set_accessible(start: *const u8, bytes: usize, is_accessible: bool) {
    request([if is_accessible { MAKE_MEM_DEFINED } else { MAKE_MEM_NOACCESS }, start.addr(), bytes, 0, 0, 0]);
}
