//! Makes the system calls that waits repeat, in a way that keeps the function returns after them cheap.
//!
//! Linux's mitigations of speculative execution spoil the processor's return address predictor. On AMD's Zen 3, the
//! first return that uses it costs 150 ns after a short system call, and 300 ns after a context switch. Pushing
//! harmless entries first turns each such return into an ordinary misprediction.

use libc::c_long;
use rustix::io::Errno;

/// Makes a system call that is no cancellation point.
///
/// # Safety
/// As for `syscall(2)`.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) unsafe fn invoke(number: c_long, arguments: [usize; 6]) -> Result<usize, Errno> {
    /// Roughly the number of stack frames between the program and a wait.
    const PREDICTIONS: usize = 12;
    let status: c_long;
    // SAFETY: the caller's promise. The calls only push, and the stack pointer is restored. A shadow stack would keep
    // their addresses, so they are skipped if `rdssp`, which otherwise does nothing, finds one.
    unsafe {
        std::arch::asm!(
            "syscall",
            "xor ecx, ecx",
            "rdsspq rcx",
            "test rcx, rcx",
            "jnz 4f",
            ".rept {predictions}",
            "call 3f",
            "int3",
            "3:",
            ".endr",
            "add rsp, 8 * {predictions}",
            "4:",
            predictions = const PREDICTIONS,
            inlateout("rax") number => status,
            in("rdi") arguments[0],
            in("rsi") arguments[1],
            in("rdx") arguments[2],
            in("r10") arguments[3],
            in("r8") arguments[4],
            in("r9") arguments[5],
            out("rcx") _,
            out("r11") _,
        );
    }
    usize::try_from(status).map_err(|_| Errno::from_raw_os_error(-status as i32))
}

/// Makes a system call that is no cancellation point.
///
/// # Safety
/// As for `syscall(2)`.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub(crate) unsafe fn invoke(number: c_long, arguments: [usize; 6]) -> Result<usize, Errno> {
    let [first, second, third, fourth, fifth, sixth] = arguments;
    // SAFETY: the caller's promise.
    let status: c_long = unsafe { libc::syscall(number, first, second, third, fourth, fifth, sixth) };
    usize::try_from(status)
        .map_err(|_| Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::IO))
}

/// Lets another thread have this core.
#[inline]
pub(crate) fn yield_core() {
    // SAFETY: it has no arguments, and cannot fail.
    let _ = unsafe { invoke(libc::SYS_sched_yield, [0; 6]) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_gives_its_result_or_its_error() {
        // SAFETY: neither call touches memory, and no descriptor has that number.
        let (own, closed) =
            unsafe { (invoke(libc::SYS_getpid, [0; 6]), invoke(libc::SYS_close, [usize::MAX; 6])) };
        assert_eq!((own, closed), (Ok(std::process::id() as usize), Err(Errno::BADF)));
    }
}
