//! Tells threads apart with one instruction.

/// The calling thread's thread pointer, which is not zero and which no other live thread has. C code can read it too.
#[inline(always)]
pub(crate) fn thread_pointer() -> usize {
    let pointer: usize;
    // SAFETY: the platform's ABI keeps the pointer there, and it never changes within a thread.
    unsafe {
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        std::arch::asm!("mov {}, fs:0", out(reg) pointer, options(pure, nomem, nostack, preserves_flags));
        #[cfg(all(target_arch = "aarch64", not(miri)))]
        std::arch::asm!("mrs {}, tpidr_el0", out(reg) pointer, options(pure, nomem, nostack, preserves_flags));
        #[cfg(miri)]
        {
            pointer = libc::pthread_self() as usize;
        }
    }
    pointer
}
