//! Writes `shmem.fh`, which must be valid in both fixed and free form, and must not repeat what old programs declare.

use super::procedure::Procedure;

pub(super) fn text(constants: &str, externals: &[Procedure]) -> String {
    let nonblocking = externals.iter().filter(|external| external.name.ends_with("_nbi"));
    let interfaces = String::from_iter(nonblocking.map(|transfer| interface(&transfer.name)));
    format!(
        "! OpenSHMEM's constants, for fixed-form and free-form source.
{constants}
! Programs declare the types of the other functions themselves, and a
! second declaration would be an error.
      logical, external :: shmem_pe_accessible, shmem_addr_accessible
      integer(kind=8), external :: shmem_ptr

! TARGET tells the optimiser that these buffers may change, or be read,
! after the call has returned. They may have any type and rank.
      interface
{interfaces}      end interface
"
    )
}

/// The buffers are not `type(*)`, which programs that are compiled for an older standard could not include.
fn interface(name: &str) -> String {
    format!(
        "      subroutine {name}(dest, source, nelems, pe)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
      integer, target :: dest(*), source(*)
      integer :: nelems, pe
      end subroutine
"
    )
}
