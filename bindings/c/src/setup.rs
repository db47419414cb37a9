//! Initialisation, exit and queries.

use std::ffi::c_char;
use std::sync::Once;
use std::{panic, ptr};

use tally::raw::context::{is_accessible, pointer_to};
use tally::raw::error::Routine;
use tally::raw::fatal::fatal;
pub use tally::raw::lifecycle::finalize;
use tally::raw::lifecycle::{self, JobConfig, Language, ThreadLevel};
use tally::raw::log;
use tally::raw::{bootstrap, instrument, job, races};

use crate::arguments::{element_alignment, output};
use crate::constants::*;
use crate::handles::TeamHandle;

const THREAD_LEVELS: [(i32, ThreadLevel); 4] = [
    (SHMEM_THREAD_SINGLE, ThreadLevel::Single),
    (SHMEM_THREAD_FUNNELED, ThreadLevel::Funneled),
    (SHMEM_THREAD_SERIALIZED, ThreadLevel::Serialized),
    (SHMEM_THREAD_MULTIPLE, ThreadLevel::Multiple),
];

fn number_of(level: ThreadLevel) -> i32 {
    THREAD_LEVELS.iter().find(|(_, known)| *known == level).map_or(SHMEM_THREAD_SINGLE, |(number, _)| *number)
}

pub fn start(
    routine: Routine,
    level: ThreadLevel,
    configure: impl FnOnce(&mut JobConfig),
) -> tally::Result<ThreadLevel> {
    static HOOKS: Once = Once::new();
    HOOKS.call_once(|| {
        instrument::set_element_alignment(element_alignment);
        panic::set_hook(Box::new(|panic| {
            log::report(format_args!("internal error, please report it: {panic}"));
            bootstrap::abort(1)
        }));
    });
    let mut config = JobConfig::from_environment(Language::C)?;
    configure(&mut config);
    config.settings.races.get_or_insert(races::is_attached());
    lifecycle::init(routine, level, config)
}

/// Programs that use threads without asking for them are common, so this asks for the highest level.
pub fn init(routine: Routine) {
    start(routine, ThreadLevel::Multiple, |_| ()).unwrap_or_else(|error| fatal(routine, error));
}

pub unsafe fn init_thread(routine: Routine, requested: i32, provided: *mut i32) -> i32 {
    let modes = requested & (SHMEM_DEVICE_HOST_INIT | SHMEM_DEVICE_KERNEL_INIT);
    let Some(&(_, level)) = THREAD_LEVELS.iter().find(|(number, _)| *number == requested & !modes) else {
        fatal(routine, format_args!("{requested} is not a thread level; give a SHMEM_THREAD_* constant"))
    };
    match start(routine, level, |config| config.expects_device = modes != 0) {
        Ok(level) => {
            let modes = crate::device::provide(routine, modes);
            // SAFETY: a pointer that is not null is the user's own variable.
            if let Some(provided) = unsafe { provided.as_mut() } {
                *provided = number_of(level) | modes;
            }
            0
        }
        Err(error) => {
            log::report(format_args!("{routine}: {error}"));
            1
        }
    }
}

pub fn start_pes(routine: Routine, _n_pes: i32) {
    if !lifecycle::is_initialized() {
        init(routine);
        lifecycle::finalize_at_exit();
    }
}

pub fn global_exit(_: Routine, status: i32) -> ! {
    lifecycle::global_exit(status)
}

pub unsafe fn query_initialized(routine: Routine, initialized: *mut i32) {
    // SAFETY: the caller's promise.
    *unsafe { output(routine, "initialized", initialized) } = lifecycle::is_initialized().into();
}

pub unsafe fn query_thread(routine: Routine, provided: *mut i32) {
    // SAFETY: the caller's promise.
    *unsafe { output(routine, "provided", provided) } = number_of(lifecycle::thread_level());
}

#[inline]
pub fn my_pe(routine: Routine) -> i32 {
    job::current(routine).pe as i32
}

#[inline]
pub fn n_pes(routine: Routine) -> i32 {
    job::current(routine).n_pes as i32
}

fn existing_pe(routine: Routine, pe: i32) -> Option<usize> {
    let n_pes = job::current(routine).n_pes;
    usize::try_from(pe).ok().filter(|&pe| pe < n_pes)
}

pub fn pe_accessible(routine: Routine, pe: i32) -> i32 {
    existing_pe(routine, pe).is_some().into()
}

pub fn addr_accessible(routine: Routine, address: *const u8, pe: i32) -> i32 {
    (existing_pe(routine, pe).is_some() && is_accessible(job::current(routine), address)).into()
}

pub fn ptr(routine: Routine, address: *const u8, pe: i32) -> *mut u8 {
    let mapped = existing_pe(routine, pe).and_then(|pe| pointer_to(job::current(routine), address, pe));
    mapped.unwrap_or(ptr::null_mut())
}

pub unsafe fn team_ptr(routine: Routine, team: TeamHandle, address: *const u8, pe: i32) -> *mut u8 {
    // SAFETY: the caller's promise.
    ptr(routine, address, unsafe { crate::teams::translate_pe(routine, team, pe, TeamHandle::WORLD) })
}

pub fn node_of(routine: Routine, pe: i32) -> i32 {
    existing_pe(routine, pe).map_or(-1, |pe| job::current(routine).layout().node_of(pe) as i32)
}

pub fn n_nodes(routine: Routine) -> i32 {
    job::current(routine).layout().n_nodes() as i32
}

pub unsafe fn version(routine: Routine, major: *mut i32, minor: *mut i32) {
    // SAFETY: the caller's promise.
    unsafe {
        *output(routine, "major", major) = SHMEM_MAJOR_VERSION;
        *output(routine, "minor", minor) = SHMEM_MINOR_VERSION;
    }
}

pub unsafe fn name(routine: Routine, name: *mut c_char) {
    const LENGTH: usize = SHMEM_VENDOR_STRING.len();
    // SAFETY: the buffer has SHMEM_MAX_NAME_LEN bytes, which is more than this.
    let buffer: &mut [u8; LENGTH + 1] = unsafe { output(routine, "name", name.cast()) };
    buffer[..LENGTH].copy_from_slice(SHMEM_VENDOR_STRING.as_bytes());
    buffer[LENGTH] = 0;
}

/// For routines that exist only to be called. One that is variadic in C may leave its extra arguments unread.
pub fn ignore<T>(_: Routine, _: T) {}

/// The only call from `libtally_races`. The two libraries are installed together, so it may change.
#[unsafe(no_mangle)]
extern "C" fn tally_races_attach(flush: extern "C" fn(forget: bool)) -> &'static races::Hooks {
    races::attach(flush)
}
