//! Calls two hooks when the process exits: one as the exit begins, and one after the program's exit handlers and
//! destructors have run.

use std::ffi::{CStr, c_int, c_void};
use std::sync::OnceLock;

/// Each is called once, with the exit status.
pub(crate) struct ExitHooks {
    pub begin: fn(i32),
    pub end: fn(i32),
}

static HOOKS: OnceLock<ExitHooks> = OnceLock::new();
/// The exit status, if the `end` hook has been left for the destructor to call.
static DEFERRED: OnceLock<i32> = OnceLock::new();

/// In a static link, this priority runs the destructor after the program's own, and before the one that disconnects
/// from the launcher.
#[used]
#[unsafe(link_section = ".fini_array.00100")]
static DESTRUCTOR: extern "C" fn() = destructor;

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// Registers the hooks. Later calls do nothing.
pub(crate) fn register(hooks: ExitHooks) {
    if HOOKS.set(hooks).is_ok() {
        // Nothing else refers to the entry, and a static link would leave it out.
        std::hint::black_box(&DESTRUCTOR);
        // SAFETY: the library is never unloaded.
        unsafe { on_exit(handler, std::ptr::null_mut()) };
    }
}

extern "C" fn handler(status: c_int, _argument: *mut c_void) {
    let Some(hooks) = HOOKS.get() else { return };
    (hooks.begin)(status);
    if is_libfabric_destroyed_first() {
        (hooks.end)(status);
    } else {
        DEFERRED.get_or_init(|| status);
    }
}

extern "C" fn destructor() {
    if let Some((hooks, &status)) = HOOKS.get().zip(DEFERRED.get()) {
        (hooks.end)(status);
    }
}

/// Whether libfabric's destructors run before ours, in which case the `end` hook cannot wait for our destructor.
/// Libraries that do not depend on each other are destroyed in the order in which they were loaded.
fn is_libfabric_destroyed_first() -> bool {
    const OURS: c_int = 1;
    const LIBFABRIC: c_int = 2;
    unsafe extern "C" fn identify(object: *mut libc::dl_phdr_info, _size: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader describes an object that it has mapped.
        let (bias, headers, name) = unsafe {
            let object = &*object;
            let headers = std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
            (object.dlpi_addr, headers, CStr::from_ptr(object.dlpi_name))
        };
        let ours = ((&raw const HOOKS).addr() as u64).wrapping_sub(bias);
        if headers.iter().any(|header| ours.wrapping_sub(header.p_vaddr) < header.p_memsz) {
            OURS
        } else if name.to_string_lossy().contains("libfabric.so") {
            LIBFABRIC
        } else {
            0
        }
    }
    // SAFETY: the callback only reads what it is given.
    unsafe { libc::dl_iterate_phdr(Some(identify), std::ptr::null_mut()) == LIBFABRIC }
}
