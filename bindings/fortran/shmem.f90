! The module shmem: the routines of OpenSHMEM 1.4 with explicit interfaces, and generic forms of those of 1.6.
! It holds only declarations, and is compiled once for each size of the default integer.
module shmem
  use, intrinsic :: iso_c_binding, only: c_bool, c_intptr_t, c_ptr
  implicit none
  private :: c_bool, c_intptr_t, c_ptr

  type, bind(c) :: shmem_team_t
    integer(c_intptr_t) :: handle = 0
  end type

  type(shmem_team_t), parameter :: SHMEM_TEAM_INVALID = shmem_team_t(0)
  type(shmem_team_t), parameter :: SHMEM_TEAM_WORLD = shmem_team_t(1)
  type(shmem_team_t), parameter :: SHMEM_TEAM_SHARED = shmem_team_t(2)

  include 'generated/declarations.inc'

  ! The routines of src/. my_pe and num_pes are left out, because many programs use those names for variables.
  interface
    subroutine shpalloc(addr, length, errcode, abort)
      import
      integer(c_intptr_t), intent(inout) :: addr
      integer, intent(in) :: length, abort
      integer, intent(out) :: errcode
    end subroutine
    subroutine shpclmove(addr, length, status, abort)
      import
      integer(c_intptr_t), intent(inout) :: addr
      integer, intent(in) :: length, abort
      integer, intent(out) :: status
    end subroutine
    subroutine shpdeallc(addr, errcode, abort)
      import
      integer(c_intptr_t), intent(in) :: addr
      integer, intent(out) :: errcode
      integer, intent(in) :: abort
    end subroutine
    subroutine shmem_set_lock(lock)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: lock
      type(*), target :: lock(*)
    end subroutine
    subroutine shmem_clear_lock(lock)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: lock
      type(*), target :: lock(*)
    end subroutine
    integer function shmem_test_lock(lock)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: lock
      type(*), target :: lock(*)
    end function
    integer function shmem_swap(dest, value, pe)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
      type(*), target :: dest(*)
      integer, intent(in) :: value, pe
    end function
    subroutine shmem_wait(ivar, cmp_value)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: ivar
      type(*), target :: ivar(*)
      integer, intent(in) :: cmp_value
    end subroutine
    subroutine shmem_info_get_version(major, minor)
      integer, intent(out) :: major, minor
    end subroutine
    subroutine shmem_info_get_name(name)
      character(*), intent(out) :: name
    end subroutine
  end interface
end module
