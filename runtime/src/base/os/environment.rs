//! Adds and removes environment variables while other threads may be reading them.
//!
//! `setenv` frees the array that a concurrent `getenv` is walking, and `unsetenv` shifts its entries, and any thread in
//! `getaddrinfo` or `localtime` is such a reader. Here a change builds a new array and publishes it with one store.
//! Nothing that was ever published is changed or freed.

use std::ffi::{CStr, CString, c_char};
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;

/// An entry of the environment: a C string `NAME=value`, or the null that ends the array.
type EnvironEntry = AtomicPtr<c_char>;

unsafe extern "C" {
    safe static environ: AtomicPtr<EnvironEntry>;
}

/// Every array that has been published, so that leak checkers find it. Its lock serialises changes.
static PUBLISHED: Mutex<Vec<&'static [EnvironEntry]>> = Mutex::new(Vec::new());

/// Variables that [`add_missing`] added.
pub(crate) struct Added(Vec<&'static CStr>);

/// Sets those of the variables that are unset.
pub(crate) fn add_missing<'a>(variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Added {
    let missing = variables.into_iter().filter(|(name, _)| std::env::var_os(name).is_none());
    let texts = missing.filter_map(|(name, value)| CString::new(format!("{name}={value}")).ok());
    let added = Vec::from_iter(texts.map(|text| &*Box::leak(text.into_boxed_c_str())));
    if !added.is_empty() {
        replace(|entries| entries.extend(added.iter().map(|text| text.as_ptr())));
    }
    Added(added)
}

impl Added {
    /// Unsets the variables again, except any that has been given another value since.
    pub(crate) fn remove(&self) {
        if !self.0.is_empty() {
            replace(|entries| entries.retain(|&entry| self.0.iter().all(|text| text.as_ptr() != entry)));
        }
    }
}

fn replace(change: impl FnOnce(&mut Vec<*const c_char>)) {
    let mut published = PUBLISHED.lock();
    let current = environ.load(Acquire);
    // SAFETY: `environ` is null or an array that ends with a null, and the walk stops there. Like any reader, this
    // relies on no other thread being in `setenv`.
    let entry =
        |index| (!current.is_null()).then(|| unsafe { &*current.add(index) }.load(Acquire).cast_const());
    let mut entries = Vec::from_iter((0..).map_while(entry).take_while(|entry| !entry.is_null()));
    change(&mut entries);
    entries.push(ptr::null());
    let array = &*Vec::from_iter(entries.into_iter().map(|entry| EnvironEntry::new(entry.cast_mut()))).leak();
    published.push(array);
    environ.store(array.as_ptr().cast_mut(), Release);
}

/// Keeps `PMIx_Init` from changing the environment. It copies `PMIX_SECURITY_MODE` with `setenv`, which does nothing
/// if the copy exists already (`pmix_init.c`).
pub(crate) fn preset_pmix_variable() {
    if let Ok(mode) = std::env::var("PMIX_SECURITY_MODE") {
        add_missing([("PMIX_MCA_psec", mode.as_str())]);
    }
}
