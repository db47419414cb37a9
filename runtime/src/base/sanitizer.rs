//! Cooperation with AddressSanitizer, LeakSanitizer and ThreadSanitizer, if the program was built with one.
//!
//! Tally is not instrumented. A sanitizer sees its calls of `malloc` and `memcpy`, and those of its libraries, but none
//! of its atomics, and would take the former for leaks and races. So a [`HiddenScope`] hides all that Tally does, and reports
//! what matters to the program instead: the buffers that a routine uses, and how it orders the program's threads.

use std::cell::Cell;
use std::ffi::{c_char, c_int};
use std::marker::PhantomData;
use std::mem::transmute;

/// The address of a function that only a sanitizer defines, or null. Stable Rust has no weak linkage.
macro_rules! weak {
    ($name:ident) => {{
        let address: *const ();
        // SAFETY: it reads the symbol's entry in the global offset table, which never changes.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            std::arch::asm!(
                concat!(".weak ", stringify!($name)),
                concat!("mov {0}, qword ptr [rip + ", stringify!($name), "@GOTPCREL]"),
                out(reg) address,
                options(pure, nomem, nostack, preserves_flags),
            );
            #[cfg(target_arch = "aarch64")]
            std::arch::asm!(
                concat!(".weak ", stringify!($name)),
                concat!("adrp {0}, :got:", stringify!($name)),
                concat!("ldr {0}, [{0}, :got_lo12:", stringify!($name), "]"),
                out(reg) address,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        address
    }};
}

/// Calls a sanitizer's function, or does nothing if the program does not have it.
macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*)) => {{
        let address = weak!($name);
        // SAFETY: the address is null, or that of a function with these parameters.
        let function = unsafe { transmute::<*const (), Option<extern "C" fn($($type),*)>>(address) };
        function.inspect(|function| function($($argument),*));
    }};
}

/// Calls one of ThreadSanitizer's annotations, whose file and line it does not use.
macro_rules! annotate {
    ($name:ident) => {
        call!($name(c"".as_ptr() => *const c_char, 0 => c_int))
    };
}

/// Whether the program runs under a sanitizer. AddressSanitizer includes LeakSanitizer.
#[inline(always)]
pub(crate) fn is_present() -> bool {
    weak!(__lsan_disable).addr() | weak!(__tsan_acquire).addr() != 0
}

pub(crate) fn checks_addresses() -> bool {
    !weak!(__asan_poison_memory_region).is_null()
}

/// Tells AddressSanitizer whether the program may use these bytes.
pub(crate) fn set_accessible(start: *const u8, bytes: usize, is_accessible: bool) {
    match is_accessible {
        true => call!(__asan_unpoison_memory_region(start => *const u8, bytes => usize)),
        false => call!(__asan_poison_memory_region(start => *const u8, bytes => usize)),
    }
}

/// ThreadSanitizer's synchronisation object for the whole library. Every routine releases it, and routines that can
/// observe another thread's effect acquire it. One object for each lock or flag would miss threads that synchronise
/// by way of another PE.
static ORDER: u8 = 0;

thread_local! {
    /// How many scopes the thread is in.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    /// The thread acquires [`ORDER`] when it leaves its outermost scope. Until then the sanitizer would ignore that.
    static ACQUIRES: Cell<bool> = const { Cell::new(false) };
}

/// While this guard lives, sanitizers ignore the thread's allocations, accesses and synchronisation. Guards may nest.
#[must_use]
pub struct HiddenScope {
    /// It must end in the thread in which it began.
    _thread: PhantomData<*const ()>,
}

impl HiddenScope {
    /// Hold the result for the length of a routine.
    #[inline(always)]
    pub fn enter() -> Option<Self> {
        is_present().then(Self::begin)
    }

    #[cold]
    #[inline(never)]
    fn begin() -> Self {
        DEPTH.set(DEPTH.get() + 1);
        call!(__lsan_disable());
        release_and_hide();
        Self { _thread: PhantomData }
    }
}

impl Drop for HiddenScope {
    #[cold]
    #[inline(never)]
    fn drop(&mut self) {
        reveal();
        DEPTH.set(DEPTH.get() - 1);
        if DEPTH.get() == 0 && ACQUIRES.take() {
            call!(__tsan_acquire(&ORDER => &u8));
        }
        call!(__lsan_enable());
    }
}

fn release_and_hide() {
    call!(__tsan_release(&ORDER => &u8));
    // Despite its name, this covers writes too.
    annotate!(AnnotateIgnoreReadsBegin);
    annotate!(AnnotateIgnoreSyncBegin);
}

fn reveal() {
    annotate!(AnnotateIgnoreSyncEnd);
    annotate!(AnnotateIgnoreReadsEnd);
}

/// Orders the rest of the thread after every routine that any thread has begun by the time that this one returns.
pub(crate) fn acquire() {
    ACQUIRES.set(DEPTH.get() > 0);
}

/// Runs one of the runtime's threads, hidden from sanitizers.
pub(crate) fn hide_thread(work: impl FnOnce()) {
    let Some(scope) = HiddenScope::enter() else { return work() };
    // Starting the thread has already allocated memory, which its thread-locals refer to. A forked child lacks the
    // thread, and would report that memory as leaked unless the top of the stack is a root region.
    let frame = (&raw const scope).addr();
    let bytes = stack_end() - frame;
    call!(__lsan_register_root_region(frame => usize, bytes => usize));
    work();
    call!(__lsan_unregister_root_region(frame => usize, bytes => usize));
}

fn stack_end() -> usize {
    let (mut start, mut bytes) = (std::ptr::null_mut(), 0);
    // SAFETY: the first call fills the attributes, and the last frees them.
    unsafe {
        let mut attributes = std::mem::zeroed();
        assert_eq!(libc::pthread_getattr_np(libc::pthread_self(), &mut attributes), 0, "out of memory");
        libc::pthread_attr_getstack(&attributes, &mut start, &mut bytes);
        libc::pthread_attr_destroy(&mut attributes);
    }
    start.addr() + bytes
}

/// How a routine uses a buffer that the program has passed to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BufferUse {
    Read,
    Write,
    /// By another thread or later, or in the target PE's copy, which has the same bounds.
    ReadElsewhere,
    WriteElsewhere,
}

/// Has the sanitizer check a buffer as if the program itself had accessed it. Call it within one [`HiddenScope`].
pub(crate) fn check_access(access: BufferUse, start: *const u8, bytes: usize) {
    match access {
        BufferUse::Read | BufferUse::ReadElsewhere => call!(__asan_loadN(start => *const u8, bytes => usize)),
        BufferUse::Write | BufferUse::WriteElsewhere => {
            call!(__asan_storeN(start => *const u8, bytes => usize))
        }
    }
    if let BufferUse::Read | BufferUse::Write = access {
        reveal();
        if access == BufferUse::Read {
            call!(__tsan_read_range(start => *const u8, bytes => usize));
        } else {
            call!(__tsan_write_range(start => *const u8, bytes => usize));
        }
        release_and_hide();
    }
}
