//! Starts the runtime while other threads read the environment, as any that resolves a name does.
#![allow(unsafe_code)]

use std::ffi::c_char;
use std::sync::Barrier;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::{env, ptr, thread};

unsafe extern "C" {
    safe static environ: AtomicPtr<AtomicPtr<c_char>>;
}

/// The entries of an array that is, or was, the environment.
fn entries(array: *const AtomicPtr<c_char>) -> Vec<usize> {
    // SAFETY: the array ends with a null. That it is still allocated is what the test is about.
    let entry = |index| unsafe { &*array.add(index) }.load(Acquire).addr();
    (0..).map(entry).take_while(|&entry| entry != 0).collect()
}

fn resolve_a_name() {
    let hints = libc::addrinfo {
        ai_flags: libc::AI_NUMERICHOST,
        // SAFETY: zero is the default of every field.
        ..unsafe { std::mem::zeroed() }
    };
    let mut answers = ptr::null_mut();
    // SAFETY: the names are C strings, and the answers are freed once.
    unsafe {
        assert_eq!(libc::getaddrinfo(c"127.0.0.1".as_ptr(), ptr::null(), &hints, &mut answers), 0);
        libc::freeaddrinfo(answers);
        assert!(!libc::getenv(c"LAST_VARIABLE".as_ptr()).is_null());
    }
}

pub fn read_during_init() -> tally::Result<()> {
    // From now on the array is the C library's, which frees it when a variable is added.
    // SAFETY: there is no other thread yet.
    unsafe { env::set_var("LAST_VARIABLE", "1") };
    let provider_variables = || env::vars().filter(|(name, _)| name.starts_with("FI_")).collect::<Vec<_>>();
    let before = provider_variables();
    let (started, is_done) = (Barrier::new(3), AtomicBool::new(false));
    let repeat = |work: &dyn Fn()| {
        started.wait();
        while !is_done.load(Acquire) {
            work();
            thread::yield_now();
        }
        work();
    };
    thread::scope(|threads| {
        threads.spawn(|| repeat(&resolve_a_name));
        threads.spawn(|| {
            // This is a `getenv` that is preempted, and goes on later with the array that it began with.
            let array = environ.load(Acquire);
            let first = entries(array);
            repeat(&|| assert!(entries(array) == first, "the environment changed under a reader"));
        });
        started.wait();
        let outcome = tally::init().map(tally::World::finalize);
        is_done.store(true, Release);
        outcome
    })?;
    assert_eq!(provider_variables(), before);
    Ok(())
}
