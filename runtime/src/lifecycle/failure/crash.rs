//! Prints which PE crashed, with which signal and where. Some launchers do not even say the first.

use std::ffi::c_int;
use std::sync::OnceLock;

use crate::base::language::Language;
use crate::base::os::signals;
use crate::base::symbols;
use crate::bootstrap;
use crate::diagnostics::reporter;

const CRASHES: [(c_int, &str); 5] = [
    (libc::SIGSEGV, "SIGSEGV (segmentation fault)"),
    (libc::SIGBUS, "SIGBUS (bus error)"),
    (libc::SIGILL, "SIGILL (illegal instruction)"),
    (libc::SIGFPE, "SIGFPE (arithmetic error)"),
    (libc::SIGABRT, "SIGABRT (aborted)"),
];

/// The messages are formatted in advance, because a signal handler may not allocate.
static CRASH_MESSAGES: OnceLock<[(c_int, String); CRASHES.len()]> = OnceLock::new();

/// While it lives, each crash signal that had its default action has a handler.
pub(crate) struct CrashHandlers(());

impl CrashHandlers {
    pub fn install(pe: usize) -> Self {
        CRASH_MESSAGES.get_or_init(|| {
            CRASHES.map(|(signal, name)| (signal, format!("tally: PE {pe} crashed with {name}\n")))
        });
        signals::provide_stack();
        replace_handlers(libc::SIG_DFL, on_crash as *const () as usize);
        Self(())
    }
}

impl Drop for CrashHandlers {
    fn drop(&mut self) {
        replace_handlers(on_crash as *const () as usize, libc::SIG_DFL);
    }
}

/// The message for a PE that ended without telling its neighbours.
pub(super) fn loss_message(pe: usize) -> String {
    let finalize = Language::current().finalize();
    format!("tally: PE {pe} was killed, crashed or called _exit before {finalize}\n")
}

/// Writes to standard error without its lock, which a dying or stuck thread may hold.
pub(super) fn announce(line: &str) {
    // SAFETY: the bytes are readable, and write is safe in a signal handler.
    unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
}

fn replace_handlers(old: libc::sighandler_t, new: libc::sighandler_t) {
    for (signal, _) in CRASHES {
        // Only an overflow needs the alternate stack, and Rust's has little room for unwinding.
        let stack = if signal == libc::SIGSEGV { libc::SA_ONSTACK } else { 0 };
        // SAFETY: `new` is the default or `on_crash`.
        unsafe { signals::replace_handler(signal, old, new, stack | libc::SA_SIGINFO) };
    }
}

/// Prints the message and the backtrace, and raises the signal again. That arrives when the handler returns, so the process dies as it
/// would have, core dump included.
extern "C" fn on_crash(signal: c_int, cause: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let message = CRASH_MESSAGES.get().and_then(|all| all.iter().find(|(crash, _)| *crash == signal));
    if let Some((_, line)) = message.filter(|_| !bootstrap::is_forked_child()) {
        announce(line);
        let registers = &mut context.uc_mcontext;
        let original = *registers;
        // SAFETY: the kernel fills all of the signal's information.
        let faulty_address = unsafe { cause.si_addr() }.addr();
        if signal == libc::SIGSEGV && cause.si_code > 0 && faulty_address == instruction(registers) {
            undo_call(registers);
            if !symbols::is_loaded(instruction(registers)) {
                // It was a return to a bad address, and no call.
                *registers = original;
            }
        }
        reporter::report_crash(instruction(std::hint::black_box(&*registers)));
        *registers = original;
        bootstrap::wait_until_output_is_read();
    }
    // SAFETY: both calls are safe in a signal handler.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

fn instruction(registers: &libc::mcontext_t) -> usize {
    #[cfg(target_arch = "x86_64")]
    return registers.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(target_arch = "aarch64")]
    return registers.pc as usize;
}

/// After a call through a bad pointer there is no code to unwind from, so this puts the registers back within the call.
fn undo_call(registers: &mut libc::mcontext_t) {
    #[cfg(target_arch = "x86_64")]
    {
        let stack = &mut registers.gregs[libc::REG_RSP as usize];
        // SAFETY: this is the top of the thread's stack.
        let return_address = unsafe { *std::ptr::with_exposed_provenance::<i64>(*stack as usize) };
        *stack += 8;
        registers.gregs[libc::REG_RIP as usize] = return_address.wrapping_sub(1);
    }
    #[cfg(target_arch = "aarch64")]
    {
        registers.pc = registers.regs[30].wrapping_sub(4);
    }
}
