//! A client of PMIx, which Open MPI's `mpirun`, PRRTE and `srun --mpi=pmix` speak, through libpmix.

use std::ffi::{CStr, CString, c_void};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

use tally_pmix_sys::{self as sys, Library, pmix_info_t, pmix_proc_t, pmix_status_t, pmix_value_t};

use super::error::launch_error;
use super::launcher::{Launcher, LauncherKind};
use super::open_mpi;
use crate::base::error::Result;
use crate::base::language::Language;
use crate::base::log;
use crate::base::os::sleep::Bell;
use crate::base::os::{descriptors, limits};

const SUCCESS: pmix_status_t = sys::PMIX_SUCCESS as pmix_status_t;
/// What `PMIx_Init` opens: an event loop, a connection and the files that it reads.
const EVENT_LOOP_DESCRIPTORS: usize = 6;
/// How many wrappers may stand between a launcher and its PE.
const ANCESTORS_SEARCHED: usize = 4;

static SERVER_LOST: AtomicBool = AtomicBool::new(false);

pub(super) struct Pmix {
    library: Library,
    me: pmix_proc_t,
    n_pes: usize,
    /// Boxed, because libpmix keeps its address until the fence completes.
    fence: Box<Fence>,
    /// Whether Tally has called `PMIx_Init` a second time, on behalf of Open MPI 5.
    has_reference_for_mpi: bool,
    kind: LauncherKind,
}

struct Fence {
    collect_data: pmix_info_t,
    status: AtomicI32,
    completed: Bell,
}

// SAFETY: libpmix is thread-safe, and `collect_data` holds a flag, not a pointer, and never changes.
unsafe impl Send for Pmix {}
// SAFETY: as above.
unsafe impl Sync for Pmix {}

impl Pmix {
    pub(super) fn connect(namespace: &str, chosen_library: Option<&str>) -> Result<Self> {
        descriptors::make_room(limits::LIBRARY_DESCRIPTORS);
        let mut client = Self {
            library: load(chosen_library)?,
            me: pmix_proc_t::default(),
            n_pes: 0,
            fence: Fence::new()?,
            has_reference_for_mpi: false,
            kind: if namespace.starts_with("slurm.") { LauncherKind::Slurm } else { LauncherKind::Other },
        };
        // SAFETY: this may be called at any time.
        if unsafe { client.library.PMIx_Initialized() } == 0 {
            // libpmix crashes if it cannot start its event loop.
            descriptors::require(EVENT_LOOP_DESCRIPTORS, "for libpmix")?;
            limits::try_thread()
                .map_err(|cause| launch_error(format_args!("libpmix cannot start its thread: {cause}")))?;
        }
        // SAFETY: `me` is writable and there are no directives. Calls are counted, so MPI may make its own.
        let status = unsafe { client.library.PMIx_Init(&mut client.me, null_mut(), 0) };
        client.check("PMIx_Init", status).map_err(|cause| {
            launch_error(limits::explain_library_failure(format_args!(
                "{cause}; set TALLY_LIBPMIX to the libpmix that the launcher uses"
            )))
        })?;
        if let Some(name) = open_mpi::unset_name() {
            // SAFETY: this is the call that Open MPI would make, with its own variable.
            client.check("PMIx_Init", unsafe { client.library.PMIx_Init(name, null_mut(), 0) })?;
            client.has_reference_for_mpi = true;
        }
        if client.me.rank == 0 && open_mpi::is_finalized() {
            log::warn(format_args!(
                "MPI_Finalize has closed the connection to the launcher, and some PMIx servers hang when it is opened \
                 again; call the first {} before MPI_Finalize",
                Language::current().init()
            ));
        }
        client.n_pes =
            client.read(sys::PMIX_RANK_WILDCARD, sys::PMIX_JOB_SIZE, sys::PMIX_UINT32, |value| {
                // SAFETY: `read` has checked the type.
                unsafe { value.data.uint32 as usize }
            })?;
        client.watch_server();
        Ok(client)
    }

    fn watch_server(&self) {
        const LOSSES: &[pmix_status_t] =
            &[sys::PMIX_ERR_LOST_CONNECTION, sys::PMIX_ERR_LOST_CONNECTION_TO_SERVER, sys::PMIX_ERR_UNREACH];
        let codes = LOSSES.as_ptr().cast_mut();
        // SAFETY: the codes are static and only read. If this fails, only the server's death goes unnoticed.
        unsafe {
            let register = self.library.PMIx_Register_event_handler;
            register(codes, LOSSES.len(), null_mut(), 0, Some(note_lost_server), None, null_mut());
        }
    }

    fn check(&self, call: &str, status: pmix_status_t) -> Result<()> {
        if status == SUCCESS {
            return Ok(());
        }
        // SAFETY: every status has a static name.
        let name = unsafe { CStr::from_ptr(self.library.PMIx_Error_string(status)) };
        Err(launch_error(format_args!("{call} failed with {}", name.to_string_lossy())))
    }

    /// Gets a value of type `kind` and passes it to `take`, which owns whatever it points to.
    fn read<T>(&self, rank: u32, key: &CStr, kind: u32, take: impl FnOnce(pmix_value_t) -> T) -> Result<T> {
        let owner = pmix_proc_t { rank, ..self.me };
        let mut found = null_mut();
        // SAFETY: all pointers are valid for the call.
        let status = unsafe { self.library.PMIx_Get(&owner, key.as_ptr(), null(), 0, &mut found) };
        self.check(&format!("PMIx_Get of {key:?}"), status)?;
        // SAFETY: on success the value is ours, and comes from malloc.
        let value = unsafe {
            let value = found.read();
            libc::free(found.cast());
            value
        };
        if u32::from(value.type_) != kind {
            return Err(launch_error(format_args!("PMIx gave {key:?} the unexpected type {}", value.type_)));
        }
        Ok(take(value))
    }
}

impl Launcher for Pmix {
    fn pe(&self) -> usize {
        self.me.rank as usize
    }

    fn n_pes(&self) -> usize {
        self.n_pes
    }

    fn put(&self, key: &str, bytes: &[u8]) -> Result<()> {
        let mut value = pmix_value_t { type_: sys::PMIX_BYTE_OBJECT as u16, ..Default::default() };
        value.data.bo =
            sys::pmix_byte_object_t { bytes: bytes.as_ptr().cast_mut().cast(), size: bytes.len() };
        // SAFETY: libpmix copies the key and the bytes before it returns.
        let status =
            unsafe { self.library.PMIx_Put(sys::PMIX_GLOBAL as u8, c_key(key).as_ptr(), &mut value) };
        self.check("PMIx_Put", status)?;
        // SAFETY: the library is initialized.
        self.check("PMIx_Commit", unsafe { self.library.PMIx_Commit() })
    }

    fn get(&self, owner: usize, key: &str) -> Result<Vec<u8>> {
        // SAFETY: `read` has checked the type; the bytes come from malloc, and we never put an empty value.
        self.read(owner as u32, &c_key(key), sys::PMIX_BYTE_OBJECT, |value| unsafe {
            let sys::pmix_byte_object_t { bytes, size } = value.data.bo;
            let copy = std::slice::from_raw_parts(bytes.cast::<u8>(), size).to_vec();
            libc::free(bytes.cast());
            copy
        })
    }

    fn enter_fence(&self) -> Result<BorrowedFd<'_>> {
        let everyone = pmix_proc_t { rank: sys::PMIX_RANK_WILDCARD, ..self.me };
        let fence = (&raw const *self.fence).cast_mut().cast();
        // SAFETY: the fence is never dropped once connected, and the processes are copied during the call.
        let status = unsafe {
            self.library.PMIx_Fence_nb(&everyone, 1, &self.fence.collect_data, 1, Some(complete_fence), fence)
        };
        match status {
            sys::PMIX_OPERATION_SUCCEEDED => self.fence.complete(SUCCESS),
            status => self.check("PMIx_Fence_nb", status)?,
        }
        Ok(self.fence.completed.as_fd())
    }

    fn leave_fence(&self) -> Result<()> {
        self.fence.completed.wait();
        self.check("the PMIx fence", self.fence.status.load(Ordering::Acquire))
    }

    fn abort(&self, status: i32) -> bool {
        // SAFETY: no list of processes means the whole job.
        !self.has_vanished()
            && unsafe { self.library.PMIx_Abort(status, c"".as_ptr(), null_mut(), 0) } == SUCCESS
    }

    fn finalize(&self) {
        // A program that exits without `MPI_Finalize` leaves MPI's reference taken, so that the launcher notices.
        let references = 1 + usize::from(self.has_reference_for_mpi && !open_mpi::is_running());
        for _ in 0..references {
            // SAFETY: this gives back a reference that `connect` took, unless `MPI_Finalize` has already done so.
            unsafe {
                if self.library.PMIx_Initialized() != 0 {
                    self.library.PMIx_Finalize(null(), 0);
                }
            }
        }
    }

    fn has_vanished(&self) -> bool {
        SERVER_LOST.load(Ordering::Relaxed)
    }

    fn kind(&self) -> LauncherKind {
        self.kind
    }
}

impl Fence {
    fn new() -> Result<Box<Self>> {
        let mut collect_data = pmix_info_t::default();
        for (slot, &byte) in collect_data.key.iter_mut().zip(sys::PMIX_COLLECT_DATA.to_bytes()) {
            *slot = byte as libc::c_char;
        }
        collect_data.value.type_ = sys::PMIX_BOOL as u16;
        collect_data.value.data.flag = true;
        Ok(Box::new(Self { collect_data, status: AtomicI32::new(SUCCESS), completed: Bell::new()? }))
    }

    fn complete(&self, status: pmix_status_t) {
        self.status.store(status, Ordering::Release);
        self.completed.ring();
    }
}

unsafe extern "C" fn complete_fence(status: pmix_status_t, fence: *mut c_void) {
    // SAFETY: `enter_fence` passed this pointer.
    unsafe { &*fence.cast::<Fence>() }.complete(status);
}

unsafe extern "C" fn note_lost_server(
    _registration: usize,
    _event: pmix_status_t,
    _source: *const pmix_proc_t,
    _details: *mut pmix_info_t,
    _n_details: usize,
    _results: *mut pmix_info_t,
    _n_results: usize,
    next_handler: sys::pmix_event_notification_cbfunc_fn_t,
    chain: *mut c_void,
) {
    SERVER_LOST.store(true, Ordering::Relaxed);
    if let Some(next_handler) = next_handler {
        // SAFETY: every handler must pass the event on in this way.
        unsafe { next_handler(SUCCESS, null_mut(), 0, None, null_mut(), chain) };
    }
}

fn c_key(key: &str) -> CString {
    CString::new(key).expect("our keys are letters and digits")
}

fn load(chosen: Option<&str>) -> Result<Library> {
    // SAFETY: the name is a C string. Only a fully static program has no dynamic symbol of the C library.
    if unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"pthread_create".as_ptr()) }.is_null() {
        let message = "the launcher speaks PMIx, and libpmix cannot run in a program that was linked with -static; \
                       link with -static-libtally instead, or use oshrun, Hydra or srun --mpi=pmi2";
        return Err(launch_error(message));
    }
    let candidates: Vec<PathBuf> = match chosen {
        Some(path) => vec![path.into()],
        None => library_in_use().into_iter().chain([sys::SONAME.into()]).collect(),
    };
    let mut failures = Vec::new();
    for path in candidates {
        // SAFETY: the user, the launcher or the search path names this as libpmix.
        match unsafe { sys::load(path.as_os_str()) } {
            Ok(library) => {
                log::debug(format_args!("using PMIx from {}", path.display()));
                return Ok(library);
            }
            Err(cause) => failures.push(cause),
        }
    }
    Err(launch_error(limits::explain_library_failure(format_args!(
        "the launcher speaks PMIx, but libpmix cannot be loaded ({}); install it, or set TALLY_LIBPMIX to its path",
        failures.join("; ")
    ))))
}

/// Finds the libpmix that an MPI library has loaded in this process, or else the launcher's own, which is sure to
/// suit its server.
fn library_in_use() -> Option<PathBuf> {
    let ancestors = std::iter::successors(Some(std::process::id()), |process| {
        let status = descriptors::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    });
    ancestors.take(1 + ANCESTORS_SEARCHED).find_map(|process| {
        let maps = descriptors::read_to_string(format!("/proc/{process}/maps")).ok()?;
        let mut paths = maps.lines().filter_map(|line| Some(Path::new(&line[line.find('/')?..])));
        let is_libpmix = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(sys::SONAME.as_bytes());
        paths.find(|path| path.file_name().is_some_and(is_libpmix)).map(Path::to_owned)
    })
}
