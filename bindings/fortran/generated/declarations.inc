! Generated from api.table; do not edit.
      integer, parameter :: SHMEM_MAJOR_VERSION = 1
      integer, parameter :: SHMEM_MINOR_VERSION = 6
      integer, parameter :: SHMEM_MAX_NAME_LEN = 256
      character(len=*), parameter :: SHMEM_VENDOR_STRING = "Tally"
      integer, parameter :: SHMEM_SIGNAL_SET = 0
      integer, parameter :: SHMEM_SIGNAL_ADD = 1
      integer, parameter :: SHMEM_CMP_EQ = 1
      integer, parameter :: SHMEM_CMP_NE = 2
      integer, parameter :: SHMEM_CMP_GT = 3
      integer, parameter :: SHMEM_CMP_GE = 4
      integer, parameter :: SHMEM_CMP_LT = 5
      integer, parameter :: SHMEM_CMP_LE = 6
      integer, parameter :: SHMEM_SYNC_VALUE = 0
      integer, parameter :: SHMEM_SYNC_SIZE = 129
      integer, parameter :: SHMEM_BARRIER_SYNC_SIZE = 129
      integer, parameter :: SHMEM_BCAST_SYNC_SIZE = 129
      integer, parameter :: SHMEM_COLLECT_SYNC_SIZE = 129
      integer, parameter :: SHMEM_REDUCE_SYNC_SIZE = 129
      integer, parameter :: SHMEM_ALLTOALL_SYNC_SIZE = 129
      integer, parameter :: SHMEM_ALLTOALLS_SYNC_SIZE = 129
      integer, parameter :: SHMEM_REDUCE_MIN_WRKDATA_SIZE = 16

interface
  subroutine shmem_init()
  end subroutine
  subroutine shmem_finalize()
  end subroutine
  subroutine shmem_global_exit(status)
    integer, intent(in) :: status
  end subroutine
  integer function shmem_my_pe()
  end function
  integer function shmem_n_pes()
  end function
  logical function shmem_pe_accessible(pe)
    integer, intent(in) :: pe
  end function
  logical function shmem_addr_accessible(addr, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: addr
    type(*), dimension(*), target :: addr
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_ptr(dest, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer, intent(in) :: pe
  end function
  subroutine shmem_fence()
  end subroutine
  subroutine shmem_quiet()
  end subroutine
  subroutine shmem_barrier_all()
  end subroutine
  subroutine shmem_sync_all()
  end subroutine
  subroutine shmem_barrier(PE_start, logPE_stride, PE_size, pSync)
    integer, intent(in) :: PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_sync(PE_start, logPE_stride, PE_size, pSync)
    integer, intent(in) :: PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_clear_cache_inv()
  end subroutine
  subroutine shmem_set_cache_inv()
  end subroutine
  subroutine shmem_udcflush()
  end subroutine
  subroutine shmem_clear_cache_line_inv(target)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: target
    type(*), dimension(*), target :: target
  end subroutine
  subroutine shmem_set_cache_line_inv(target)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: target
    type(*), dimension(*), target :: target
  end subroutine
  subroutine shmem_udcflush_line(target)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: target
    type(*), dimension(*), target :: target
  end subroutine
  subroutine start_pes(npes)
    integer, intent(in) :: npes
  end subroutine
  subroutine shmem_character_put(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_integer_put(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_logical_put(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_real_put(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_double_put(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_complex_put(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_putmem(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_put4(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_put8(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_put32(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_put64(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_put128(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_character_get(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_integer_get(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_logical_get(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_real_get(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_double_get(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_complex_get(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_getmem(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_get4(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_get8(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_get32(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_get64(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_get128(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_character_put_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_integer_put_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_logical_put_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_real_put_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_double_put_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_complex_put_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_putmem_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_put4_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_put8_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_put32_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_put64_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_put128_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_character_get_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_integer_get_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_logical_get_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_real_get_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_double_get_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_complex_get_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_getmem_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_get4_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_get8_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_get32_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_get64_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_get128_nbi(dest, source, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, pe
  end subroutine
  subroutine shmem_integer_iput(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_logical_iput(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_real_iput(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_double_iput(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_complex_iput(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_iput4(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_iput8(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_iput32(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_iput64(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_iput128(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_integer_iget(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_logical_iget(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_real_iget(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_double_iget(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_complex_iget(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_iget4(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_iget8(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_iget32(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_iget64(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  subroutine shmem_iget128(dest, source, dst, sst, nelems, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, pe
  end subroutine
  integer(4) function shmem_int4_fetch(source, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: source
    type(*), dimension(*), target :: source
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_int8_fetch(source, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: source
    type(*), dimension(*), target :: source
    integer, intent(in) :: pe
  end function
  real(4) function shmem_real4_fetch(source, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: source
    type(*), dimension(*), target :: source
    integer, intent(in) :: pe
  end function
  real(8) function shmem_real8_fetch(source, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: source
    type(*), dimension(*), target :: source
    integer, intent(in) :: pe
  end function
  subroutine shmem_int4_set(dest, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_int8_set(dest, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_real4_set(dest, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    real(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_real8_set(dest, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    real(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  integer(4) function shmem_int4_swap(dest, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_int8_swap(dest, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
  real(4) function shmem_real4_swap(dest, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    real(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  real(8) function shmem_real8_swap(dest, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    real(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(4) function shmem_int4_cswap(dest, cond, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer(4), intent(in) :: cond, value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_int8_cswap(dest, cond, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer(8), intent(in) :: cond, value
    integer, intent(in) :: pe
  end function
  integer(4) function shmem_int4_finc(dest, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_int8_finc(dest, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer, intent(in) :: pe
  end function
  subroutine shmem_int4_inc(dest, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_int8_inc(dest, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer, intent(in) :: pe
  end subroutine
  integer(4) function shmem_int4_fadd(dest, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_int8_fadd(dest, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
  subroutine shmem_int4_add(dest, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_int8_add(dest, value, pe)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest
    type(*), dimension(*), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_int2_wait(ivar, cmp_value)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: ivar
    type(*), dimension(*), target :: ivar
    integer(2), intent(in) :: cmp_value
  end subroutine
  subroutine shmem_int4_wait(ivar, cmp_value)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: ivar
    type(*), dimension(*), target :: ivar
    integer(4), intent(in) :: cmp_value
  end subroutine
  subroutine shmem_int8_wait(ivar, cmp_value)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: ivar
    type(*), dimension(*), target :: ivar
    integer(8), intent(in) :: cmp_value
  end subroutine
  subroutine shmem_int2_wait_until(ivar, cmp, cmp_value)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: ivar
    type(*), dimension(*), target :: ivar
    integer, intent(in) :: cmp
    integer(2), intent(in) :: cmp_value
  end subroutine
  subroutine shmem_int4_wait_until(ivar, cmp, cmp_value)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: ivar
    type(*), dimension(*), target :: ivar
    integer, intent(in) :: cmp
    integer(4), intent(in) :: cmp_value
  end subroutine
  subroutine shmem_int8_wait_until(ivar, cmp, cmp_value)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: ivar
    type(*), dimension(*), target :: ivar
    integer, intent(in) :: cmp
    integer(8), intent(in) :: cmp_value
  end subroutine
  subroutine shmem_int2_and_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int4_and_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int8_and_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int2_or_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int4_or_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int8_or_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int2_xor_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int4_xor_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int8_xor_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int2_max_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int4_max_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int8_max_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_real4_max_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_real8_max_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int2_min_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int4_min_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int8_min_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_real4_min_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_real8_min_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int2_sum_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int4_sum_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int8_sum_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_real4_sum_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_real8_sum_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_comp4_sum_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_comp8_sum_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int2_prod_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int4_prod_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_int8_prod_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_real4_prod_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_real8_prod_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_comp4_prod_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_comp8_prod_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_real16_max_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_real16_min_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_real16_sum_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_real16_prod_to_all(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nreduce, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pWrk, pSync
    type(*), dimension(*), target :: pWrk, pSync
  end subroutine
  subroutine shmem_broadcast32(dest, source, nelems, PE_root, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_root, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_broadcast64(dest, source, nelems, PE_root, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_root, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_broadcast4(dest, source, nelems, PE_root, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_root, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_broadcast8(dest, source, nelems, PE_root, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_root, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_collect32(dest, source, nelems, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_collect64(dest, source, nelems, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_collect4(dest, source, nelems, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_collect8(dest, source, nelems, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_fcollect32(dest, source, nelems, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_fcollect64(dest, source, nelems, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_fcollect4(dest, source, nelems, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_fcollect8(dest, source, nelems, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_alltoall32(dest, source, nelems, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_alltoall64(dest, source, nelems, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: nelems, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_alltoalls32(dest, source, dst, sst, nelems, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
  subroutine shmem_alltoalls64(dest, source, dst, sst, nelems, PE_start, logPE_stride, PE_size, pSync)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: dest, source
    type(*), dimension(*), target :: dest, source
    integer, intent(in) :: dst, sst, nelems, PE_start, logPE_stride, PE_size
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: pSync
    type(*), dimension(*), target :: pSync
  end subroutine
end interface

interface shmem_put
  subroutine shmem_generic_put_count4(dest, source, nelems, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_put_count8(dest, source, nelems, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
    integer, intent(in) :: pe
  end subroutine
end interface
private :: shmem_generic_put_count4
private :: shmem_generic_put_count8

interface shmem_get
  subroutine shmem_generic_get_count4(dest, source, nelems, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_get_count8(dest, source, nelems, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
    integer, intent(in) :: pe
  end subroutine
end interface
private :: shmem_generic_get_count4
private :: shmem_generic_get_count8

interface shmem_put_nbi
  subroutine shmem_generic_put_nbi_count4(dest, source, nelems, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest, source
    integer(4), intent(in) :: nelems
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_put_nbi_count8(dest, source, nelems, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest, source
    integer(8), intent(in) :: nelems
    integer, intent(in) :: pe
  end subroutine
end interface
private :: shmem_generic_put_nbi_count4
private :: shmem_generic_put_nbi_count8

interface shmem_get_nbi
  subroutine shmem_generic_get_nbi_count4(dest, source, nelems, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest, source
    integer(4), intent(in) :: nelems
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_get_nbi_count8(dest, source, nelems, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest, source
    integer(8), intent(in) :: nelems
    integer, intent(in) :: pe
  end subroutine
end interface
private :: shmem_generic_get_nbi_count4
private :: shmem_generic_get_nbi_count8

interface shmem_put_signal
  subroutine shmem_generic_put_signal_count4_value4(dest, source, nelems, sig_addr, signal, sig_op, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
    integer(8), target :: sig_addr
    integer(4), intent(in) :: signal
    integer, intent(in) :: sig_op, pe
  end subroutine
  subroutine shmem_generic_put_signal_count4_value8(dest, source, nelems, sig_addr, signal, sig_op, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
    integer(8), target :: sig_addr
    integer(8), intent(in) :: signal
    integer, intent(in) :: sig_op, pe
  end subroutine
  subroutine shmem_generic_put_signal_count8_value4(dest, source, nelems, sig_addr, signal, sig_op, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
    integer(8), target :: sig_addr
    integer(4), intent(in) :: signal
    integer, intent(in) :: sig_op, pe
  end subroutine
  subroutine shmem_generic_put_signal_count8_value8(dest, source, nelems, sig_addr, signal, sig_op, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
    integer(8), target :: sig_addr
    integer(8), intent(in) :: signal
    integer, intent(in) :: sig_op, pe
  end subroutine
end interface
private :: shmem_generic_put_signal_count4_value4
private :: shmem_generic_put_signal_count4_value8
private :: shmem_generic_put_signal_count8_value4
private :: shmem_generic_put_signal_count8_value8

interface shmem_put_signal_nbi
  subroutine shmem_generic_put_signal_nbi_count4_value4(dest, source, nelems, sig_addr, signal, sig_op, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest, source
    integer(4), intent(in) :: nelems
    integer(8), target :: sig_addr
    integer(4), intent(in) :: signal
    integer, intent(in) :: sig_op, pe
  end subroutine
  subroutine shmem_generic_put_signal_nbi_count4_value8(dest, source, nelems, sig_addr, signal, sig_op, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest, source
    integer(4), intent(in) :: nelems
    integer(8), target :: sig_addr
    integer(8), intent(in) :: signal
    integer, intent(in) :: sig_op, pe
  end subroutine
  subroutine shmem_generic_put_signal_nbi_count8_value4(dest, source, nelems, sig_addr, signal, sig_op, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest, source
    integer(8), intent(in) :: nelems
    integer(8), target :: sig_addr
    integer(4), intent(in) :: signal
    integer, intent(in) :: sig_op, pe
  end subroutine
  subroutine shmem_generic_put_signal_nbi_count8_value8(dest, source, nelems, sig_addr, signal, sig_op, pe) bind(c)
    import
    type(*), dimension(..), intent(inout), target :: dest, source
    integer(8), intent(in) :: nelems
    integer(8), target :: sig_addr
    integer(8), intent(in) :: signal
    integer, intent(in) :: sig_op, pe
  end subroutine
end interface
private :: shmem_generic_put_signal_nbi_count4_value4
private :: shmem_generic_put_signal_nbi_count4_value8
private :: shmem_generic_put_signal_nbi_count8_value4
private :: shmem_generic_put_signal_nbi_count8_value8

interface shmem_broadcast
  subroutine shmem_generic_broadcast_count4(team, dest, source, nelems, PE_root) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
    integer, intent(in) :: PE_root
  end subroutine
  subroutine shmem_generic_broadcast_count8(team, dest, source, nelems, PE_root) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
    integer, intent(in) :: PE_root
  end subroutine
end interface
private :: shmem_generic_broadcast_count4
private :: shmem_generic_broadcast_count8

interface shmem_collect
  subroutine shmem_generic_collect_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_collect_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
end interface
private :: shmem_generic_collect_count4
private :: shmem_generic_collect_count8

interface shmem_fcollect
  subroutine shmem_generic_fcollect_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_fcollect_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
end interface
private :: shmem_generic_fcollect_count4
private :: shmem_generic_fcollect_count8

interface shmem_alltoall
  subroutine shmem_generic_alltoall_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_alltoall_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    type(*), dimension(..), intent(inout), target :: dest
    type(*), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
end interface
private :: shmem_generic_alltoall_count4
private :: shmem_generic_alltoall_count8

interface shmem_and_reduce
  subroutine shmem_generic_and_reduce_int1_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_and_reduce_int1_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_and_reduce_int2_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_and_reduce_int2_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_and_reduce_int4_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_and_reduce_int4_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_and_reduce_int8_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_and_reduce_int8_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
end interface
private :: shmem_generic_and_reduce_int1_count4
private :: shmem_generic_and_reduce_int1_count8
private :: shmem_generic_and_reduce_int2_count4
private :: shmem_generic_and_reduce_int2_count8
private :: shmem_generic_and_reduce_int4_count4
private :: shmem_generic_and_reduce_int4_count8
private :: shmem_generic_and_reduce_int8_count4
private :: shmem_generic_and_reduce_int8_count8

interface shmem_or_reduce
  subroutine shmem_generic_or_reduce_int1_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_or_reduce_int1_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_or_reduce_int2_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_or_reduce_int2_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_or_reduce_int4_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_or_reduce_int4_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_or_reduce_int8_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_or_reduce_int8_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
end interface
private :: shmem_generic_or_reduce_int1_count4
private :: shmem_generic_or_reduce_int1_count8
private :: shmem_generic_or_reduce_int2_count4
private :: shmem_generic_or_reduce_int2_count8
private :: shmem_generic_or_reduce_int4_count4
private :: shmem_generic_or_reduce_int4_count8
private :: shmem_generic_or_reduce_int8_count4
private :: shmem_generic_or_reduce_int8_count8

interface shmem_xor_reduce
  subroutine shmem_generic_xor_reduce_int1_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_xor_reduce_int1_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_xor_reduce_int2_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_xor_reduce_int2_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_xor_reduce_int4_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_xor_reduce_int4_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_xor_reduce_int8_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_xor_reduce_int8_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
end interface
private :: shmem_generic_xor_reduce_int1_count4
private :: shmem_generic_xor_reduce_int1_count8
private :: shmem_generic_xor_reduce_int2_count4
private :: shmem_generic_xor_reduce_int2_count8
private :: shmem_generic_xor_reduce_int4_count4
private :: shmem_generic_xor_reduce_int4_count8
private :: shmem_generic_xor_reduce_int8_count4
private :: shmem_generic_xor_reduce_int8_count8

interface shmem_max_reduce
  subroutine shmem_generic_max_reduce_int1_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_max_reduce_int1_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_max_reduce_int2_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_max_reduce_int2_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_max_reduce_int4_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_max_reduce_int4_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_max_reduce_int8_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_max_reduce_int8_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_max_reduce_real4_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(4), dimension(..), intent(inout), target :: dest
    real(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_max_reduce_real4_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(4), dimension(..), intent(inout), target :: dest
    real(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_max_reduce_real8_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(8), dimension(..), intent(inout), target :: dest
    real(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_max_reduce_real8_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(8), dimension(..), intent(inout), target :: dest
    real(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
end interface
private :: shmem_generic_max_reduce_int1_count4
private :: shmem_generic_max_reduce_int1_count8
private :: shmem_generic_max_reduce_int2_count4
private :: shmem_generic_max_reduce_int2_count8
private :: shmem_generic_max_reduce_int4_count4
private :: shmem_generic_max_reduce_int4_count8
private :: shmem_generic_max_reduce_int8_count4
private :: shmem_generic_max_reduce_int8_count8
private :: shmem_generic_max_reduce_real4_count4
private :: shmem_generic_max_reduce_real4_count8
private :: shmem_generic_max_reduce_real8_count4
private :: shmem_generic_max_reduce_real8_count8

interface shmem_min_reduce
  subroutine shmem_generic_min_reduce_int1_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_min_reduce_int1_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_min_reduce_int2_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_min_reduce_int2_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_min_reduce_int4_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_min_reduce_int4_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_min_reduce_int8_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_min_reduce_int8_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_min_reduce_real4_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(4), dimension(..), intent(inout), target :: dest
    real(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_min_reduce_real4_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(4), dimension(..), intent(inout), target :: dest
    real(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_min_reduce_real8_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(8), dimension(..), intent(inout), target :: dest
    real(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_min_reduce_real8_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(8), dimension(..), intent(inout), target :: dest
    real(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
end interface
private :: shmem_generic_min_reduce_int1_count4
private :: shmem_generic_min_reduce_int1_count8
private :: shmem_generic_min_reduce_int2_count4
private :: shmem_generic_min_reduce_int2_count8
private :: shmem_generic_min_reduce_int4_count4
private :: shmem_generic_min_reduce_int4_count8
private :: shmem_generic_min_reduce_int8_count4
private :: shmem_generic_min_reduce_int8_count8
private :: shmem_generic_min_reduce_real4_count4
private :: shmem_generic_min_reduce_real4_count8
private :: shmem_generic_min_reduce_real8_count4
private :: shmem_generic_min_reduce_real8_count8

interface shmem_sum_reduce
  subroutine shmem_generic_sum_reduce_int1_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_int1_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_int2_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_int2_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_int4_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_int4_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_int8_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_int8_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_real4_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(4), dimension(..), intent(inout), target :: dest
    real(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_real4_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(4), dimension(..), intent(inout), target :: dest
    real(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_real8_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(8), dimension(..), intent(inout), target :: dest
    real(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_real8_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(8), dimension(..), intent(inout), target :: dest
    real(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_comp4_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(4), dimension(..), intent(inout), target :: dest
    complex(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_comp4_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(4), dimension(..), intent(inout), target :: dest
    complex(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_comp8_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(8), dimension(..), intent(inout), target :: dest
    complex(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_sum_reduce_comp8_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(8), dimension(..), intent(inout), target :: dest
    complex(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
end interface
private :: shmem_generic_sum_reduce_int1_count4
private :: shmem_generic_sum_reduce_int1_count8
private :: shmem_generic_sum_reduce_int2_count4
private :: shmem_generic_sum_reduce_int2_count8
private :: shmem_generic_sum_reduce_int4_count4
private :: shmem_generic_sum_reduce_int4_count8
private :: shmem_generic_sum_reduce_int8_count4
private :: shmem_generic_sum_reduce_int8_count8
private :: shmem_generic_sum_reduce_real4_count4
private :: shmem_generic_sum_reduce_real4_count8
private :: shmem_generic_sum_reduce_real8_count4
private :: shmem_generic_sum_reduce_real8_count8
private :: shmem_generic_sum_reduce_comp4_count4
private :: shmem_generic_sum_reduce_comp4_count8
private :: shmem_generic_sum_reduce_comp8_count4
private :: shmem_generic_sum_reduce_comp8_count8

interface shmem_prod_reduce
  subroutine shmem_generic_prod_reduce_int1_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_int1_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_int2_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_int2_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_int4_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_int4_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_int8_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_int8_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_real4_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(4), dimension(..), intent(inout), target :: dest
    real(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_real4_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(4), dimension(..), intent(inout), target :: dest
    real(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_real8_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(8), dimension(..), intent(inout), target :: dest
    real(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_real8_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(8), dimension(..), intent(inout), target :: dest
    real(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_comp4_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(4), dimension(..), intent(inout), target :: dest
    complex(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_comp4_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(4), dimension(..), intent(inout), target :: dest
    complex(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_comp8_count4(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(8), dimension(..), intent(inout), target :: dest
    complex(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nreduce
  end subroutine
  subroutine shmem_generic_prod_reduce_comp8_count8(team, dest, source, nreduce) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(8), dimension(..), intent(inout), target :: dest
    complex(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nreduce
  end subroutine
end interface
private :: shmem_generic_prod_reduce_int1_count4
private :: shmem_generic_prod_reduce_int1_count8
private :: shmem_generic_prod_reduce_int2_count4
private :: shmem_generic_prod_reduce_int2_count8
private :: shmem_generic_prod_reduce_int4_count4
private :: shmem_generic_prod_reduce_int4_count8
private :: shmem_generic_prod_reduce_int8_count4
private :: shmem_generic_prod_reduce_int8_count8
private :: shmem_generic_prod_reduce_real4_count4
private :: shmem_generic_prod_reduce_real4_count8
private :: shmem_generic_prod_reduce_real8_count4
private :: shmem_generic_prod_reduce_real8_count8
private :: shmem_generic_prod_reduce_comp4_count4
private :: shmem_generic_prod_reduce_comp4_count8
private :: shmem_generic_prod_reduce_comp8_count4
private :: shmem_generic_prod_reduce_comp8_count8

interface shmem_sum_inscan
  subroutine shmem_generic_sum_inscan_int1_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_int1_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_int2_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_int2_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_int4_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_int4_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_int8_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_int8_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_real4_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(4), dimension(..), intent(inout), target :: dest
    real(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_real4_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(4), dimension(..), intent(inout), target :: dest
    real(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_real8_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(8), dimension(..), intent(inout), target :: dest
    real(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_real8_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(8), dimension(..), intent(inout), target :: dest
    real(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_comp4_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(4), dimension(..), intent(inout), target :: dest
    complex(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_comp4_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(4), dimension(..), intent(inout), target :: dest
    complex(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_comp8_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(8), dimension(..), intent(inout), target :: dest
    complex(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_inscan_comp8_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(8), dimension(..), intent(inout), target :: dest
    complex(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
end interface
private :: shmem_generic_sum_inscan_int1_count4
private :: shmem_generic_sum_inscan_int1_count8
private :: shmem_generic_sum_inscan_int2_count4
private :: shmem_generic_sum_inscan_int2_count8
private :: shmem_generic_sum_inscan_int4_count4
private :: shmem_generic_sum_inscan_int4_count8
private :: shmem_generic_sum_inscan_int8_count4
private :: shmem_generic_sum_inscan_int8_count8
private :: shmem_generic_sum_inscan_real4_count4
private :: shmem_generic_sum_inscan_real4_count8
private :: shmem_generic_sum_inscan_real8_count4
private :: shmem_generic_sum_inscan_real8_count8
private :: shmem_generic_sum_inscan_comp4_count4
private :: shmem_generic_sum_inscan_comp4_count8
private :: shmem_generic_sum_inscan_comp8_count4
private :: shmem_generic_sum_inscan_comp8_count8

interface shmem_sum_exscan
  subroutine shmem_generic_sum_exscan_int1_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_int1_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(1), dimension(..), intent(inout), target :: dest
    integer(1), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_int2_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_int2_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(2), dimension(..), intent(inout), target :: dest
    integer(2), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_int4_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_int4_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(4), dimension(..), intent(inout), target :: dest
    integer(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_int8_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_int8_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    integer(8), dimension(..), intent(inout), target :: dest
    integer(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_real4_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(4), dimension(..), intent(inout), target :: dest
    real(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_real4_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(4), dimension(..), intent(inout), target :: dest
    real(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_real8_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(8), dimension(..), intent(inout), target :: dest
    real(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_real8_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    real(8), dimension(..), intent(inout), target :: dest
    real(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_comp4_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(4), dimension(..), intent(inout), target :: dest
    complex(4), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_comp4_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(4), dimension(..), intent(inout), target :: dest
    complex(4), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_comp8_count4(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(8), dimension(..), intent(inout), target :: dest
    complex(8), dimension(..), intent(in), target :: source
    integer(4), intent(in) :: nelems
  end subroutine
  subroutine shmem_generic_sum_exscan_comp8_count8(team, dest, source, nelems) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
    complex(8), dimension(..), intent(inout), target :: dest
    complex(8), dimension(..), intent(in), target :: source
    integer(8), intent(in) :: nelems
  end subroutine
end interface
private :: shmem_generic_sum_exscan_int1_count4
private :: shmem_generic_sum_exscan_int1_count8
private :: shmem_generic_sum_exscan_int2_count4
private :: shmem_generic_sum_exscan_int2_count8
private :: shmem_generic_sum_exscan_int4_count4
private :: shmem_generic_sum_exscan_int4_count8
private :: shmem_generic_sum_exscan_int8_count4
private :: shmem_generic_sum_exscan_int8_count8
private :: shmem_generic_sum_exscan_real4_count4
private :: shmem_generic_sum_exscan_real4_count8
private :: shmem_generic_sum_exscan_real8_count4
private :: shmem_generic_sum_exscan_real8_count8
private :: shmem_generic_sum_exscan_comp4_count4
private :: shmem_generic_sum_exscan_comp4_count8
private :: shmem_generic_sum_exscan_comp8_count4
private :: shmem_generic_sum_exscan_comp8_count8

interface shmem_p
  subroutine shmem_generic_p_int1(dest, value, pe) bind(c)
    import
    integer(1), intent(inout), target :: dest
    integer(1), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_p_int2(dest, value, pe) bind(c)
    import
    integer(2), intent(inout), target :: dest
    integer(2), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_p_int4_value4(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_p_int4_value8(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_p_int8_value4(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_p_int8_value8(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_p_real4(dest, value, pe) bind(c)
    import
    real(4), intent(inout), target :: dest
    real(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_p_real8(dest, value, pe) bind(c)
    import
    real(8), intent(inout), target :: dest
    real(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
end interface
private :: shmem_generic_p_int1
private :: shmem_generic_p_int2
private :: shmem_generic_p_int4_value4
private :: shmem_generic_p_int4_value8
private :: shmem_generic_p_int8_value4
private :: shmem_generic_p_int8_value8
private :: shmem_generic_p_real4
private :: shmem_generic_p_real8

interface shmem_g
  integer(1) function shmem_generic_g_int1(source, pe) bind(c)
    import
    integer(1), intent(in), target :: source
    integer, intent(in) :: pe
  end function
  integer(2) function shmem_generic_g_int2(source, pe) bind(c)
    import
    integer(2), intent(in), target :: source
    integer, intent(in) :: pe
  end function
  integer(4) function shmem_generic_g_int4(source, pe) bind(c)
    import
    integer(4), intent(in), target :: source
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_g_int8(source, pe) bind(c)
    import
    integer(8), intent(in), target :: source
    integer, intent(in) :: pe
  end function
  real(4) function shmem_generic_g_real4(source, pe) bind(c)
    import
    real(4), intent(in), target :: source
    integer, intent(in) :: pe
  end function
  real(8) function shmem_generic_g_real8(source, pe) bind(c)
    import
    real(8), intent(in), target :: source
    integer, intent(in) :: pe
  end function
end interface
private :: shmem_generic_g_int1
private :: shmem_generic_g_int2
private :: shmem_generic_g_int4
private :: shmem_generic_g_int8
private :: shmem_generic_g_real4
private :: shmem_generic_g_real8

interface shmem_wait_until
  subroutine shmem_generic_wait_until_int4_value4(ivar, cmp, cmp_value) bind(c)
    import
    integer(4), intent(inout), target :: ivar
    integer, intent(in) :: cmp
    integer(4), intent(in) :: cmp_value
  end subroutine
  subroutine shmem_generic_wait_until_int4_value8(ivar, cmp, cmp_value) bind(c)
    import
    integer(4), intent(inout), target :: ivar
    integer, intent(in) :: cmp
    integer(8), intent(in) :: cmp_value
  end subroutine
  subroutine shmem_generic_wait_until_int8_value4(ivar, cmp, cmp_value) bind(c)
    import
    integer(8), intent(inout), target :: ivar
    integer, intent(in) :: cmp
    integer(4), intent(in) :: cmp_value
  end subroutine
  subroutine shmem_generic_wait_until_int8_value8(ivar, cmp, cmp_value) bind(c)
    import
    integer(8), intent(inout), target :: ivar
    integer, intent(in) :: cmp
    integer(8), intent(in) :: cmp_value
  end subroutine
end interface
private :: shmem_generic_wait_until_int4_value4
private :: shmem_generic_wait_until_int4_value8
private :: shmem_generic_wait_until_int8_value4
private :: shmem_generic_wait_until_int8_value8

interface shmem_test
  logical(c_bool) function shmem_generic_test_int4_value4(ivar, cmp, cmp_value) bind(c)
    import
    integer(4), intent(inout), target :: ivar
    integer, intent(in) :: cmp
    integer(4), intent(in) :: cmp_value
  end function
  logical(c_bool) function shmem_generic_test_int4_value8(ivar, cmp, cmp_value) bind(c)
    import
    integer(4), intent(inout), target :: ivar
    integer, intent(in) :: cmp
    integer(8), intent(in) :: cmp_value
  end function
  logical(c_bool) function shmem_generic_test_int8_value4(ivar, cmp, cmp_value) bind(c)
    import
    integer(8), intent(inout), target :: ivar
    integer, intent(in) :: cmp
    integer(4), intent(in) :: cmp_value
  end function
  logical(c_bool) function shmem_generic_test_int8_value8(ivar, cmp, cmp_value) bind(c)
    import
    integer(8), intent(inout), target :: ivar
    integer, intent(in) :: cmp
    integer(8), intent(in) :: cmp_value
  end function
end interface
private :: shmem_generic_test_int4_value4
private :: shmem_generic_test_int4_value8
private :: shmem_generic_test_int8_value4
private :: shmem_generic_test_int8_value8

interface shmem_atomic_fetch
  integer(4) function shmem_generic_atomic_fetch_int4(source, pe) bind(c)
    import
    integer(4), intent(in), target :: source
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_fetch_int8(source, pe) bind(c)
    import
    integer(8), intent(in), target :: source
    integer, intent(in) :: pe
  end function
  real(4) function shmem_generic_atomic_fetch_real4(source, pe) bind(c)
    import
    real(4), intent(in), target :: source
    integer, intent(in) :: pe
  end function
  real(8) function shmem_generic_atomic_fetch_real8(source, pe) bind(c)
    import
    real(8), intent(in), target :: source
    integer, intent(in) :: pe
  end function
end interface
private :: shmem_generic_atomic_fetch_int4
private :: shmem_generic_atomic_fetch_int8
private :: shmem_generic_atomic_fetch_real4
private :: shmem_generic_atomic_fetch_real8

interface shmem_atomic_set
  subroutine shmem_generic_atomic_set_int4_value4(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_set_int4_value8(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_set_int8_value4(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_set_int8_value8(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_set_real4(dest, value, pe) bind(c)
    import
    real(4), intent(inout), target :: dest
    real(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_set_real8(dest, value, pe) bind(c)
    import
    real(8), intent(inout), target :: dest
    real(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
end interface
private :: shmem_generic_atomic_set_int4_value4
private :: shmem_generic_atomic_set_int4_value8
private :: shmem_generic_atomic_set_int8_value4
private :: shmem_generic_atomic_set_int8_value8
private :: shmem_generic_atomic_set_real4
private :: shmem_generic_atomic_set_real8

interface shmem_atomic_swap
  integer(4) function shmem_generic_atomic_swap_int4_value4(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(4) function shmem_generic_atomic_swap_int4_value8(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_swap_int8_value4(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_swap_int8_value8(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
  real(4) function shmem_generic_atomic_swap_real4(dest, value, pe) bind(c)
    import
    real(4), intent(inout), target :: dest
    real(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  real(8) function shmem_generic_atomic_swap_real8(dest, value, pe) bind(c)
    import
    real(8), intent(inout), target :: dest
    real(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
end interface
private :: shmem_generic_atomic_swap_int4_value4
private :: shmem_generic_atomic_swap_int4_value8
private :: shmem_generic_atomic_swap_int8_value4
private :: shmem_generic_atomic_swap_int8_value8
private :: shmem_generic_atomic_swap_real4
private :: shmem_generic_atomic_swap_real8

interface shmem_atomic_compare_swap
  integer(4) function shmem_generic_atomic_compare_swap_int4_value4(dest, cond, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(4), intent(in) :: cond, value
    integer, intent(in) :: pe
  end function
  integer(4) function shmem_generic_atomic_compare_swap_int4_value8(dest, cond, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(8), intent(in) :: cond, value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_compare_swap_int8_value4(dest, cond, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(4), intent(in) :: cond, value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_compare_swap_int8_value8(dest, cond, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(8), intent(in) :: cond, value
    integer, intent(in) :: pe
  end function
end interface
private :: shmem_generic_atomic_compare_swap_int4_value4
private :: shmem_generic_atomic_compare_swap_int4_value8
private :: shmem_generic_atomic_compare_swap_int8_value4
private :: shmem_generic_atomic_compare_swap_int8_value8

interface shmem_atomic_fetch_inc
  integer(4) function shmem_generic_atomic_fetch_inc_int4(dest, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_fetch_inc_int8(dest, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer, intent(in) :: pe
  end function
end interface
private :: shmem_generic_atomic_fetch_inc_int4
private :: shmem_generic_atomic_fetch_inc_int8

interface shmem_atomic_inc
  subroutine shmem_generic_atomic_inc_int4(dest, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_inc_int8(dest, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer, intent(in) :: pe
  end subroutine
end interface
private :: shmem_generic_atomic_inc_int4
private :: shmem_generic_atomic_inc_int8

interface shmem_atomic_fetch_add
  integer(4) function shmem_generic_atomic_fetch_add_int4_value4(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(4) function shmem_generic_atomic_fetch_add_int4_value8(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_fetch_add_int8_value4(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_fetch_add_int8_value8(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
end interface
private :: shmem_generic_atomic_fetch_add_int4_value4
private :: shmem_generic_atomic_fetch_add_int4_value8
private :: shmem_generic_atomic_fetch_add_int8_value4
private :: shmem_generic_atomic_fetch_add_int8_value8

interface shmem_atomic_add
  subroutine shmem_generic_atomic_add_int4_value4(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_add_int4_value8(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_add_int8_value4(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_add_int8_value8(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
end interface
private :: shmem_generic_atomic_add_int4_value4
private :: shmem_generic_atomic_add_int4_value8
private :: shmem_generic_atomic_add_int8_value4
private :: shmem_generic_atomic_add_int8_value8

interface shmem_atomic_fetch_and
  integer(4) function shmem_generic_atomic_fetch_and_int4_value4(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(4) function shmem_generic_atomic_fetch_and_int4_value8(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_fetch_and_int8_value4(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_fetch_and_int8_value8(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
end interface
private :: shmem_generic_atomic_fetch_and_int4_value4
private :: shmem_generic_atomic_fetch_and_int4_value8
private :: shmem_generic_atomic_fetch_and_int8_value4
private :: shmem_generic_atomic_fetch_and_int8_value8

interface shmem_atomic_and
  subroutine shmem_generic_atomic_and_int4_value4(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_and_int4_value8(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_and_int8_value4(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_and_int8_value8(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
end interface
private :: shmem_generic_atomic_and_int4_value4
private :: shmem_generic_atomic_and_int4_value8
private :: shmem_generic_atomic_and_int8_value4
private :: shmem_generic_atomic_and_int8_value8

interface shmem_atomic_fetch_or
  integer(4) function shmem_generic_atomic_fetch_or_int4_value4(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(4) function shmem_generic_atomic_fetch_or_int4_value8(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_fetch_or_int8_value4(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_fetch_or_int8_value8(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
end interface
private :: shmem_generic_atomic_fetch_or_int4_value4
private :: shmem_generic_atomic_fetch_or_int4_value8
private :: shmem_generic_atomic_fetch_or_int8_value4
private :: shmem_generic_atomic_fetch_or_int8_value8

interface shmem_atomic_or
  subroutine shmem_generic_atomic_or_int4_value4(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_or_int4_value8(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_or_int8_value4(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_or_int8_value8(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
end interface
private :: shmem_generic_atomic_or_int4_value4
private :: shmem_generic_atomic_or_int4_value8
private :: shmem_generic_atomic_or_int8_value4
private :: shmem_generic_atomic_or_int8_value8

interface shmem_atomic_fetch_xor
  integer(4) function shmem_generic_atomic_fetch_xor_int4_value4(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(4) function shmem_generic_atomic_fetch_xor_int4_value8(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_fetch_xor_int8_value4(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end function
  integer(8) function shmem_generic_atomic_fetch_xor_int8_value8(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end function
end interface
private :: shmem_generic_atomic_fetch_xor_int4_value4
private :: shmem_generic_atomic_fetch_xor_int4_value8
private :: shmem_generic_atomic_fetch_xor_int8_value4
private :: shmem_generic_atomic_fetch_xor_int8_value8

interface shmem_atomic_xor
  subroutine shmem_generic_atomic_xor_int4_value4(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_xor_int4_value8(dest, value, pe) bind(c)
    import
    integer(4), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_xor_int8_value4(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(4), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
  subroutine shmem_generic_atomic_xor_int8_value8(dest, value, pe) bind(c)
    import
    integer(8), intent(inout), target :: dest
    integer(8), intent(in) :: value
    integer, intent(in) :: pe
  end subroutine
end interface
private :: shmem_generic_atomic_xor_int4_value4
private :: shmem_generic_atomic_xor_int4_value8
private :: shmem_generic_atomic_xor_int8_value4
private :: shmem_generic_atomic_xor_int8_value8

interface shmem_malloc
  type(c_ptr) function shmem_generic_malloc_count4(size) bind(c)
    import
    integer(4), intent(in) :: size
  end function
  type(c_ptr) function shmem_generic_malloc_count8(size) bind(c)
    import
    integer(8), intent(in) :: size
  end function
end interface
private :: shmem_generic_malloc_count4
private :: shmem_generic_malloc_count8

interface shmem_calloc
  type(c_ptr) function shmem_generic_calloc_count4(count, size) bind(c)
    import
    integer(4), intent(in) :: count, size
  end function
  type(c_ptr) function shmem_generic_calloc_count8(count, size) bind(c)
    import
    integer(8), intent(in) :: count, size
  end function
end interface
private :: shmem_generic_calloc_count4
private :: shmem_generic_calloc_count8

interface shmem_align
  type(c_ptr) function shmem_generic_align_count4(alignment, size) bind(c)
    import
    integer(4), intent(in) :: alignment, size
  end function
  type(c_ptr) function shmem_generic_align_count8(alignment, size) bind(c)
    import
    integer(8), intent(in) :: alignment, size
  end function
end interface
private :: shmem_generic_align_count4
private :: shmem_generic_align_count8

interface shmem_realloc
  type(c_ptr) function shmem_generic_realloc_count4(ptr, size) bind(c)
    import
    type(c_ptr), value :: ptr
    integer(4), intent(in) :: size
  end function
  type(c_ptr) function shmem_generic_realloc_count8(ptr, size) bind(c)
    import
    type(c_ptr), value :: ptr
    integer(8), intent(in) :: size
  end function
end interface
private :: shmem_generic_realloc_count4
private :: shmem_generic_realloc_count8

interface shmem_free
  subroutine shmem_generic_free(ptr) bind(c)
    import
    type(c_ptr), value :: ptr
  end subroutine
end interface
private :: shmem_generic_free

interface shmem_signal_fetch
  integer(8) function shmem_generic_signal_fetch(sig_addr) bind(c)
    import
    integer(8), target :: sig_addr
  end function
end interface
private :: shmem_generic_signal_fetch

interface shmem_signal_wait_until
  integer(8) function shmem_generic_signal_wait_until_value4(sig_addr, cmp, cmp_value) bind(c)
    import
    integer(8), target :: sig_addr
    integer, intent(in) :: cmp
    integer(4), intent(in) :: cmp_value
  end function
  integer(8) function shmem_generic_signal_wait_until_value8(sig_addr, cmp, cmp_value) bind(c)
    import
    integer(8), target :: sig_addr
    integer, intent(in) :: cmp
    integer(8), intent(in) :: cmp_value
  end function
end interface
private :: shmem_generic_signal_wait_until_value4
private :: shmem_generic_signal_wait_until_value8

interface shmem_team_my_pe
  integer function shmem_generic_team_my_pe(team) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
  end function
end interface
private :: shmem_generic_team_my_pe

interface shmem_team_n_pes
  integer function shmem_generic_team_n_pes(team) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
  end function
end interface
private :: shmem_generic_team_n_pes

interface shmem_team_translate_pe
  integer function shmem_generic_team_translate_pe(src_team, src_pe, dest_team) bind(c)
    import
    type(shmem_team_t), intent(in) :: src_team
    integer, intent(in) :: src_pe
    type(shmem_team_t), intent(in) :: dest_team
  end function
end interface
private :: shmem_generic_team_translate_pe

interface shmem_team_split_strided
  subroutine shmem_generic_team_split_strided(parent_team, start, stride, size, new_team) bind(c)
    import
    type(shmem_team_t), intent(in) :: parent_team
    integer, intent(in) :: start, stride, size
    type(shmem_team_t), intent(out) :: new_team
  end subroutine
end interface
private :: shmem_generic_team_split_strided

interface shmem_team_split_2d
  subroutine shmem_generic_team_split_2d(parent_team, xrange, xaxis_team, yaxis_team) bind(c)
    import
    type(shmem_team_t), intent(in) :: parent_team
    integer, intent(in) :: xrange
    type(shmem_team_t), intent(out) :: xaxis_team, yaxis_team
  end subroutine
end interface
private :: shmem_generic_team_split_2d

interface shmem_team_sync
  subroutine shmem_generic_team_sync(team) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
  end subroutine
end interface
private :: shmem_generic_team_sync

interface shmem_team_destroy
  subroutine shmem_generic_team_destroy(team) bind(c)
    import
    type(shmem_team_t), intent(in) :: team
  end subroutine
end interface
private :: shmem_generic_team_destroy
