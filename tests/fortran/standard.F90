! The routines of OpenSHMEM 1.4 other than transfers, through shmem.fh or, with -DMODULE, through the module.
! It needs at least three PEs.
program standard
#ifdef MODULE
  use shmem
  implicit none
#else
  implicit none
  include 'shmem.fh'
  integer, external :: shmem_my_pe, shmem_n_pes, shmem_swap, shmem_test_lock
  integer(4), external :: shmem_int4_fetch, shmem_int4_swap, shmem_int4_cswap, shmem_int4_finc, shmem_int4_fadd
  integer(8), external :: shmem_int8_fetch, shmem_int8_swap, shmem_int8_cswap, shmem_int8_finc, shmem_int8_fadd
  real(4), external :: shmem_real4_fetch, shmem_real4_swap
  real(8), external :: shmem_real8_fetch, shmem_real8_swap
#endif
  integer, save :: psync(SHMEM_SYNC_SIZE) = SHMEM_SYNC_VALUE
  integer :: me, n, left, right, i

  call shmem_init()
  me = shmem_my_pe()
  n = shmem_n_pes()
  left = modulo(me - 1, n)
  right = modulo(me + 1, n)
  call queries()
  call heap()
  call atomics()
  call waits()
  call locks()
  call collectives()
  call reductions()
  call quadruple_precision()
  call shmem_finalize()

contains

  subroutine queries()
    character(SHMEM_MAX_NAME_LEN) :: name
    character(2) :: short(2)
    integer :: major, minor, on_stack, alias
    integer, save :: saved
    pointer (address, alias)
    major = -1
    minor = -1
    call shmem_info_get_version(major, minor)
    call check(major == SHMEM_MAJOR_VERSION .and. minor == SHMEM_MINOR_VERSION, 'version')
    name = repeat('x', len(name))
    short = 'xx'
    call shmem_info_get_name(name)
    call shmem_info_get_name(short(1))
    call check(name == SHMEM_VENDOR_STRING .and. all(short == [name(:2), 'xx']), 'name')
    call check(shmem_pe_accessible(right), 'a PE is accessible')
    call check(.not. shmem_pe_accessible(n), 'no such PE is accessible')
    call check(shmem_addr_accessible(saved, right), 'saved data is accessible')
    call check(.not. shmem_addr_accessible(on_stack, right), 'the stack is not accessible')
    saved = 100 + me
    call shmem_barrier_all()
    call check(shmem_ptr(saved, me) == loc(saved), 'own pointer')
    address = shmem_ptr(saved, right)
    if (address /= 0) call check(alias == 100 + right, 'pointer')
  end subroutine

  subroutine heap()
    integer :: a(*), b(*), c(*), code
    pointer (pa, a), (pb, b), (pc, c)
    call shpalloc(pa, 0, code, 0)
    call check(code == -1, 'length 0')
    call shpalloc(pa, 100, code, 0)
    call check(code == 0, 'shpalloc')
    call shpalloc(pb, 100, code, 1)
    call shmem_integer_put(a, [(me + i, i = 1, 100)], 100, right)
    call shpalloc(pc, 2**30, code, 0)
    call check(code == -2, 'no memory')
    call shpclmove(pa, 2**30, code, 0)
    call check(code == -2, 'no memory to move to')
    call shpclmove(pa, -1, code, 0)
    call check(code == -1, 'a negative length')
    pc = pa
    call shpclmove(pa, 10000, code, 0)
    call check(code == 1 .and. pa /= pc .and. all(a(:100) == [(left + i, i = 1, 100)]), 'moved')
    call shpdeallc(pc, code, 0)
    call check(code == -4, 'the old block is free')
    pc = pa
    call shpclmove(pa, 5000, code, 0)
    call check(code == 0 .and. pa == pc, 'shrunk in place')
    pc = pa + 8
    call shpdeallc(pc, code, 0)
    call check(code == -5, 'inside a block')
    pc = loc(psync)
    call shpclmove(pc, 1, code, 0)
    call check(code == -3, 'outside the heap')
    call shpdeallc(pa, code, 0)
    call check(code == 0, 'shpdeallc')
    call shpdeallc(pa, code, 0)
    call check(code == -4, 'freed twice')
    call shpdeallc(pb, code, 1)
  end subroutine

  subroutine atomics()
    integer(8), parameter :: BIG = 2_8**40
    integer(4), save :: i4(2) = -1
    integer(8), save :: i8
    real(4), save :: r4
    real(8), save :: r8
    integer, save :: word(2) = -7
    call shmem_int4_set(i4(1), 1_4, right)
    call shmem_int8_set(i8, BIG, right)
    call shmem_real4_set(r4, 1.5_4, right)
    call shmem_real8_set(r8, 2.5_8, right)
    call shmem_fence()
    call shmem_int4_add(i4(1), 10_4, right)
    call shmem_int4_inc(i4(1), right)
    call shmem_int8_add(i8, BIG, right)
    call shmem_int8_inc(i8, right)
    call shmem_quiet()
    call check(shmem_int4_finc(i4(1), right) == 12, 'int4_finc')
    call check(shmem_int4_fadd(i4(1), 7_4, right) == 13, 'int4_fadd')
    call check(shmem_int4_cswap(i4(1), 20_4, 30_4, right) == 20, 'int4_cswap')
    call check(shmem_int4_swap(i4(1), -5_4, right) == 30, 'int4_swap')
    call check(shmem_int4_fetch(i4(1), right) == -5 .and. i4(2) == -1, 'int4_fetch')
    call check(shmem_int8_finc(i8, right) == 2 * BIG + 1, 'int8_finc')
    call check(shmem_int8_fadd(i8, -BIG, right) == 2 * BIG + 2, 'int8_fadd')
    call check(shmem_int8_cswap(i8, BIG + 2, -BIG, right) == BIG + 2, 'int8_cswap')
    call check(shmem_int8_swap(i8, BIG, right) == -BIG, 'int8_swap')
    call check(shmem_int8_fetch(i8, right) == BIG, 'int8_fetch')
    call check(shmem_real4_swap(r4, 3.5_4, right) == 1.5, 'real4_swap')
    call check(shmem_real4_fetch(r4, right) == 3.5, 'real4_fetch')
    call check(shmem_real8_swap(r8, 4.5_8, right) == 2.5, 'real8_swap')
    call check(shmem_real8_fetch(r8, right) == 4.5, 'real8_fetch')
    call check(shmem_swap(word(1), huge(0), right) == -7, 'swap')
    call shmem_barrier_all()
    call check(all(word == [huge(0), -7]), 'swapped')
  end subroutine

  subroutine waits()
    integer(4), save :: i4 = 0
    integer(8), save :: i8 = 0
    integer, save :: word = 0
    integer :: old
    call shmem_int4_set(i4, 4_4, right)
    call shmem_int8_set(i8, 2_8**40, right)
    old = shmem_swap(word, -huge(0), right)
    call shmem_int4_wait(i4, 0_4)
    call shmem_int8_wait(i8, 0_8)
    call shmem_wait(word, 0)
    call check(i4 == 4 .and. i8 == 2_8**40 .and. word == -huge(0), 'wait')
    call shmem_sync_all()
    call shmem_int4_inc(i4, right)
    call shmem_int8_inc(i8, right)
    old = shmem_swap(word, 1, right)
    call shmem_int4_wait_until(i4, SHMEM_CMP_GT, 4_4)
    call shmem_int8_wait_until(i8, SHMEM_CMP_GE, 2_8**40 + 1)
    call shmem_wait_until(word, SHMEM_CMP_EQ, 1)
    call check(i4 == 5 .and. i8 == 2_8**40 + 1 .and. word == 1, 'wait_until')
  end subroutine

  ! The lock has 4 bytes, is not aligned to 8, and has neighbours.
  subroutine locks()
    integer(4), save :: words(3) = [-1, 0, -1]
    integer, save :: total = 0
    integer :: seen
    if (me == 1) call shmem_set_lock(words(2))
    call shmem_barrier_all()
    call check(shmem_test_lock(words(2)) == 1, 'a held lock')
    call shmem_barrier_all()
    if (me == 1) call shmem_clear_lock(words(2))
    do i = 1, 100
      if (mod(i + me, 4) == 0) then
        do while (shmem_test_lock(words(2)) /= 0)
        end do
      else
        call shmem_set_lock(words(2))
      end if
      call shmem_integer_get(seen, total, 1, 1)
      call shmem_integer_put(total, seen + 1, 1, 1)
      call shmem_clear_lock(words(2))
    end do
    call shmem_barrier_all()
    call check(all(words == [-1, 0, -1]) .and. total == merge(100 * n, 0, me == 1), 'lock')
  end subroutine

#define MOVES(to, call_it, count, expected) to = -1; call shmem_barrier_all(); call call_it; \
    call check(all(to(:count) == (expected)) .and. to(count + 1) == -1, 'a collective')

  subroutine collectives()
    integer(4), save :: from4(99), to4(99)
    integer(8), save :: from8(99), to8(99)
    integer :: j
    from4 = [(int(100 * me + i, 4), i = 1, 99)]
    from8 = from4
    MOVES(to4, shmem_broadcast4(to4, from4, 2, 1, 0, 0, n, psync), 2, merge([-1, -1], [101, 102], me == 1))
    MOVES(to4, shmem_broadcast32(to4, from4, 2, 1, 0, 0, n, psync), 2, merge([-1, -1], [101, 102], me == 1))
    MOVES(to8, shmem_broadcast8(to8, from8, 2, 1, 0, 0, n, psync), 2, merge([-1, -1], [101, 102], me == 1))
    MOVES(to8, shmem_broadcast64(to8, from8, 2, 1, 0, 0, n, psync), 2, merge([-1, -1], [101, 102], me == 1))
    MOVES(to4, shmem_fcollect4(to4, from4, 1, 0, 0, n, psync), n, [(100 * i + 1, i = 0, n - 1)])
    MOVES(to4, shmem_fcollect32(to4, from4, 1, 0, 0, n, psync), n, [(100 * i + 1, i = 0, n - 1)])
    MOVES(to8, shmem_fcollect8(to8, from8, 1, 0, 0, n, psync), n, [(100 * i + 1, i = 0, n - 1)])
    MOVES(to8, shmem_fcollect64(to8, from8, 1, 0, 0, n, psync), n, [(100 * i + 1, i = 0, n - 1)])
    MOVES(to4, shmem_collect4(to4, from4, me, 0, 0, n, psync), n * (n - 1) / 2, [((100 * i + j, j = 1, i), i = 0, n - 1)])
    MOVES(to4, shmem_collect32(to4, from4, me, 0, 0, n, psync), n * (n - 1) / 2, [((100 * i + j, j = 1, i), i = 0, n - 1)])
    MOVES(to8, shmem_collect8(to8, from8, me, 0, 0, n, psync), n * (n - 1) / 2, [((100 * i + j, j = 1, i), i = 0, n - 1)])
    MOVES(to8, shmem_collect64(to8, from8, me, 0, 0, n, psync), n * (n - 1) / 2, [((100 * i + j, j = 1, i), i = 0, n - 1)])
    MOVES(to4, shmem_alltoall32(to4, from4, 1, 0, 0, n, psync), n, [(100 * i + me + 1, i = 0, n - 1)])
    MOVES(to8, shmem_alltoall64(to8, from8, 1, 0, 0, n, psync), n, [(100 * i + me + 1, i = 0, n - 1)])
    MOVES(to4, shmem_alltoalls32(to4, from4, 1, 2, 1, 0, 0, n, psync), n, [(100 * i + 2 * me + 1, i = 0, n - 1)])
    MOVES(to8, shmem_alltoalls64(to8, from8, 1, 2, 1, 0, 0, n, psync), n, [(100 * i + 2 * me + 1, i = 0, n - 1)])
    call shmem_barrier(0, 0, n, psync)
  end subroutine

#define REDUCES(routine, x, expected) call routine(x(2), x(1), 1, 0, 0, n, x(3), psync); \
    call check(x(2) == (expected), 'a reduction'); call shmem_barrier_all()
#define ORDERS(x, maximum, minimum) REDUCES(maximum, x, n + 1); REDUCES(minimum, x, 2)
#define ADDS(x, add, multiply) REDUCES(add, x, sum(terms)); REDUCES(multiply, x, product(terms))
#define MASKS(x, both, either, one) REDUCES(both, x, iall(terms)); REDUCES(either, x, iany(terms)); REDUCES(one, x, iparity(terms))

  ! Each array holds the source, the dest and pWrk.
  subroutine reductions()
    integer, parameter :: LENGTH = 2 + SHMEM_REDUCE_MIN_WRKDATA_SIZE
    integer(2), save :: i2(LENGTH)
    integer(4), save :: i4(LENGTH)
    integer(8), save :: i8(LENGTH)
    real(4), save :: r4(LENGTH)
    real(8), save :: r8(LENGTH)
    real(16), save :: r16(LENGTH)
    complex(4), save :: c4(LENGTH)
    complex(8), save :: c8(LENGTH)
    integer :: terms(n)
    terms = [(i + 2, i = 0, n - 1)]
    i8 = me + 2
    i2 = int(i8, 2); i4 = int(i8, 4); r4 = real(i8, 4); r8 = real(i8, 8); r16 = i8
    c4 = cmplx(r4, r4, 4); c8 = c4
    MASKS(i2, shmem_int2_and_to_all, shmem_int2_or_to_all, shmem_int2_xor_to_all)
    MASKS(i4, shmem_int4_and_to_all, shmem_int4_or_to_all, shmem_int4_xor_to_all)
    MASKS(i8, shmem_int8_and_to_all, shmem_int8_or_to_all, shmem_int8_xor_to_all)
    ORDERS(i2, shmem_int2_max_to_all, shmem_int2_min_to_all)
    ORDERS(i4, shmem_int4_max_to_all, shmem_int4_min_to_all)
    ORDERS(i8, shmem_int8_max_to_all, shmem_int8_min_to_all)
    ORDERS(r4, shmem_real4_max_to_all, shmem_real4_min_to_all)
    ORDERS(r8, shmem_real8_max_to_all, shmem_real8_min_to_all)
    ORDERS(r16, shmem_real16_max_to_all, shmem_real16_min_to_all)
    ADDS(i2, shmem_int2_sum_to_all, shmem_int2_prod_to_all)
    ADDS(i4, shmem_int4_sum_to_all, shmem_int4_prod_to_all)
    ADDS(i8, shmem_int8_sum_to_all, shmem_int8_prod_to_all)
    ADDS(r4, shmem_real4_sum_to_all, shmem_real4_prod_to_all)
    ADDS(r8, shmem_real8_sum_to_all, shmem_real8_prod_to_all)
    ADDS(r16, shmem_real16_sum_to_all, shmem_real16_prod_to_all)
    REDUCES(shmem_comp4_sum_to_all, c4, sum(terms * (1, 1)))
    REDUCES(shmem_comp8_sum_to_all, c8, sum(terms * (1, 1)))
    REDUCES(shmem_comp4_prod_to_all, c4, product(terms * (1, 1)))
    REDUCES(shmem_comp8_prod_to_all, c8, product(terms * (1, 1)))
  end subroutine

  ! In place, on every second PE, with more digits than a long double of x86-64 has.
  subroutine quadruple_precision()
    real(16), parameter :: TINY_PART = 2.0_16**(-90)
    real(16), save :: x(2500), work(1251)
    integer :: members
    members = (n + 1 - mod(me, 2)) / 2
    x = [(i + TINY_PART, i = 1, size(x))]
    call shmem_real16_sum_to_all(x, x, size(x), mod(me, 2), 1, members, work, psync)
    call check(all(x == [(members * (i + TINY_PART), i = 1, size(x))]), 'real16')
    ! A NaN on the first member hides no number of the others.
    x(1) = me
    if (me < 2) x(1) = transfer([-1_8, -1_8], x(1))
    call shmem_barrier_all()
    call shmem_real16_min_to_all(x, x, 1, mod(me, 2), 1, members, work, psync)
    call check(members == 1 .or. x(1) == mod(me, 2) + 2, 'real16 with a NaN')
  end subroutine

  include 'check.inc'
end program
