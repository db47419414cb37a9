! Every transfer of OpenSHMEM 1.4 moves elements of the right size, whatever the sizes of the default types.
program transfers
  implicit none
  include 'shmem.fh'
  integer, parameter :: INTS = storage_size(0) / 8, REALS = storage_size(0.0) / 8, DOUBLES = storage_size(0d0) / 8
  integer, external :: shmem_my_pe, shmem_n_pes
  external shmem_put, shmem_get
  external shmem_putmem, shmem_getmem
  external shmem_character_put, shmem_character_get
  external shmem_integer_put, shmem_integer_get, shmem_integer_iput, shmem_integer_iget
  external shmem_logical_put, shmem_logical_get, shmem_logical_iput, shmem_logical_iget
  external shmem_real_put, shmem_real_get, shmem_real_iput, shmem_real_iget
  external shmem_double_put, shmem_double_get, shmem_double_iput, shmem_double_iget
  external shmem_complex_put, shmem_complex_get, shmem_complex_iput, shmem_complex_iget
  external shmem_put4, shmem_get4, shmem_iput4, shmem_iget4
  external shmem_put8, shmem_get8, shmem_iput8, shmem_iget8
  external shmem_put32, shmem_get32, shmem_iput32, shmem_iget32
  external shmem_put64, shmem_get64, shmem_iput64, shmem_iget64
  external shmem_put128, shmem_get128, shmem_iput128, shmem_iget128
  integer(1), save :: symmetric(200)
  integer :: me, left, right

  call shmem_init()
  me = shmem_my_pe()
  left = modulo(me - 1, shmem_n_pes())
  right = modulo(me + 1, shmem_n_pes())

  call both_ways('bare', 8, shmem_put, shmem_get, 1, 1, .false.)
  call contiguous('mem', 1, shmem_putmem, shmem_getmem, shmem_putmem_nbi, shmem_getmem_nbi)
  call contiguous('character', 1, shmem_character_put, shmem_character_get, shmem_character_put_nbi, shmem_character_get_nbi)
  call contiguous('integer', INTS, shmem_integer_put, shmem_integer_get, shmem_integer_put_nbi, shmem_integer_get_nbi)
  call contiguous('logical', INTS, shmem_logical_put, shmem_logical_get, shmem_logical_put_nbi, shmem_logical_get_nbi)
  call contiguous('real', REALS, shmem_real_put, shmem_real_get, shmem_real_put_nbi, shmem_real_get_nbi)
  call contiguous('double', DOUBLES, shmem_double_put, shmem_double_get, shmem_double_put_nbi, shmem_double_get_nbi)
  call contiguous('complex', 2 * REALS, shmem_complex_put, shmem_complex_get, shmem_complex_put_nbi, shmem_complex_get_nbi)
  call contiguous('4', 4, shmem_put4, shmem_get4, shmem_put4_nbi, shmem_get4_nbi)
  call contiguous('8', 8, shmem_put8, shmem_get8, shmem_put8_nbi, shmem_get8_nbi)
  call contiguous('32', 4, shmem_put32, shmem_get32, shmem_put32_nbi, shmem_get32_nbi)
  call contiguous('64', 8, shmem_put64, shmem_get64, shmem_put64_nbi, shmem_get64_nbi)
  call contiguous('128', 16, shmem_put128, shmem_get128, shmem_put128_nbi, shmem_get128_nbi)
  call both_ways('strided integer', INTS, shmem_integer_iput, shmem_integer_iget, 3, 2, .true.)
  call both_ways('strided logical', INTS, shmem_logical_iput, shmem_logical_iget, 3, 2, .true.)
  call both_ways('strided real', REALS, shmem_real_iput, shmem_real_iget, 3, 2, .true.)
  call both_ways('strided double', DOUBLES, shmem_double_iput, shmem_double_iget, 3, 2, .true.)
  call both_ways('strided complex', 2 * REALS, shmem_complex_iput, shmem_complex_iget, 3, 2, .true.)
  call both_ways('strided 4', 4, shmem_iput4, shmem_iget4, 3, 2, .true.)
  call both_ways('strided 8', 8, shmem_iput8, shmem_iget8, 3, 2, .true.)
  call both_ways('strided 32', 4, shmem_iput32, shmem_iget32, 3, 2, .true.)
  call both_ways('strided 64', 8, shmem_iput64, shmem_iget64, 3, 2, .true.)
  call both_ways('strided 128', 16, shmem_iput128, shmem_iget128, 3, 2, .true.)
  call get_into_plain_variable()
  call shmem_finalize()

contains

  ! An optimiser that knew nothing of the routine would assume that only the get itself changes the variable.
  subroutine get_into_plain_variable()
    integer, save :: remote
    integer :: plain
    remote = 10 + me
    call shmem_barrier_all()
    plain = -1
    call shmem_integer_get_nbi(plain, remote, 1, right)
    ! The last value is the poison that TALLY_CHAOS leaves there.
    call check(any(plain == [-1, 10 + right, transfer(repeat(char(165), 8), plain)]), 'before the quiet')
    call shmem_quiet()
    call check(plain == 10 + right, 'after the quiet')
  end subroutine

  subroutine contiguous(name, bytes, put, get, put_nbi, get_nbi)
    character(*) :: name
    integer :: bytes
    external put, get, put_nbi, get_nbi
    call both_ways(name, bytes, put, get, 1, 1, .false.)
    call both_ways(name // ' nbi', bytes, put_nbi, get_nbi, 1, 1, .false.)
  end subroutine

  ! Moves three elements, to an aligned address and to one that is not.
  subroutine both_ways(name, bytes, put, get, dst, sst, is_strided)
    character(*) :: name
    integer :: bytes, dst, sst, first
    logical :: is_strided
    external put, get
    integer(1), target :: local(200)
    do first = 1, 2
      symmetric = 0
      local = pattern(me)
      call shmem_barrier_all()
      if (is_strided) call put(symmetric(first), local(1), dst, sst, 3, right)
      if (.not. is_strided) call put(symmetric(first), local(1), 3, right)
      call shmem_barrier_all()
      call check(all(symmetric == arrived(left, bytes, dst, sst, first)), 'put ' // name)

      symmetric = pattern(me)
      local = 0
      call shmem_barrier_all()
      if (is_strided) call get(local(first), symmetric(1), dst, sst, 3, right)
      if (.not. is_strided) call get(local(first), symmetric(1), 3, right)
      call shmem_barrier_all()
      call check(all(local == arrived(right, bytes, dst, sst, first)), 'get ' // name)
    end do
  end subroutine

  function pattern(pe)
    integer :: pe, i
    integer(1) :: pattern(200)
    pattern = [(int(1 + mod(i + 7 * pe, 127), 1), i = 1, 200)]
  end function

  function arrived(pe, bytes, dst, sst, first)
    integer :: pe, bytes, dst, sst, first, i
    integer(1) :: arrived(200), source(200)
    source = pattern(pe)
    arrived = 0
    do i = 0, 2
      arrived(first + i * dst * bytes:first + (i * dst + 1) * bytes - 1) = source(1 + i * sst * bytes:(i * sst + 1) * bytes)
    end do
  end function

  include 'check.inc'
end program
