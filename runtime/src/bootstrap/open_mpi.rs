//! Lets `MPI_Init` of Open MPI 5 follow `shmem_init`.
//!
//! libpmix counts its users, and tells each its name when it calls `PMIx_Init`. Open MPI 5 skips that call if libpmix
//! is initialized already (`ompi_rte_init`). It then fails for want of its name, and would go on to call
//! `PMIx_Finalize` without holding a reference. So Tally makes the skipped call on Open MPI's behalf.
//!
//! Finalizing libpmix at the end of `shmem_init` is no alternative. The server of PMIx 5.0 can see the connection
//! close before it has noted the finalize. It then leaves that process out of later fences, and `MPI_Init` hangs.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::NonNull;

use tally_pmix_sys::pmix_proc_t;

/// The start of Open MPI's variable `opal_process_info`, from version 5.0.0 on (`opal/util/proc.h`).
#[repr(C)]
struct ProcessInfo {
    my_name: [u32; 2],
    myprocid: pmix_proc_t,
}

/// `PMIX_RANK_INVALID`.
const NO_RANK: u32 = u32::MAX - 3;

fn symbol(name: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: this only looks the name up.
    NonNull::new(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) })
}

/// Where Open MPI expects `PMIx_Init` to store its name, if version 5 or later is loaded and has not started yet.
pub(super) fn unset_name() -> Option<*mut pmix_proc_t> {
    // Version 4 has no sessions. It calls `PMIx_Init` itself, and its variable has another layout.
    let info = symbol(c"MPI_Session_init").and(symbol(c"opal_process_info"))?.cast::<ProcessInfo>().as_ptr();
    // SAFETY: the variable is larger than these fields, and only `MPI_Init` changes them.
    let name = unsafe { &(*info).myprocid };
    // Finding the field's initial value also confirms the layout, so nothing else is ever overwritten.
    let is_unset = name.rank == NO_RANK && name.nspace.iter().all(|&letter| letter == 0);
    // SAFETY: as above.
    is_unset.then(|| unsafe { &raw mut (*info).myprocid })
}

/// The answer of `MPI_Initialized` or `MPI_Finalized`; false if the program has no MPI library.
fn ask(routine: &CStr) -> bool {
    let mut answer = 0;
    if let Some(address) = symbol(routine) {
        // SAFETY: both routines have this signature, and MPI allows them at any time and in any thread.
        unsafe {
            std::mem::transmute::<NonNull<c_void>, unsafe extern "C" fn(&mut c_int) -> c_int>(address)(
                &mut answer,
            )
        };
    }
    answer != 0
}

pub(super) fn is_finalized() -> bool {
    ask(c"PMPI_Finalized")
}

/// Whether the program is between `MPI_Init` and `MPI_Finalize`.
pub(super) fn is_running() -> bool {
    ask(c"PMPI_Initialized") && !is_finalized()
}
