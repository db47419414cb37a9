! The generic routines of the module. It needs at least three PEs.
program generics
  use, intrinsic :: iso_c_binding
  use shmem
  implicit none
  integer :: me, n, left, right, i

  call shmem_init()
  me = shmem_my_pe()
  n = shmem_n_pes()
  left = modulo(me - 1, n)
  right = modulo(me + 1, n)
  call any_type()
  call sections()
  call old_habits()
  call atomics()
  call signals()
  call teams()
  call shmem_finalize()

contains

  subroutine any_type()
    type particle
      real :: position(3)
      integer :: id
    end type
    type(particle), save :: particles(4)
    type(particle), target :: fetched(4)
    character(5), save :: words(2)
    logical, save :: flag = .false.
    complex(8), save :: z
    call shmem_put(particles, [(particle(real(i), 10 * me + i), i = 1, 4)], 4, right)
    call shmem_put(words, ['alpha', 'gamma'], 2_8, right)
    call shmem_put(flag, .true., 1_4, right)
    call shmem_put(z, [cmplx(me, -me, 8)], 1, right)
    call shmem_barrier_all()
    call check(all(particles%id == [(10 * left + i, i = 1, 4)]) .and. all(particles(4)%position == 4), 'derived type')
    call check(all(words == ['alpha', 'gamma']) .and. flag .and. z == cmplx(left, -left, 8), 'intrinsic types')
    fetched = particle(0, 0)
    call shmem_get_nbi(fetched(::2), particles(3:), 2, right)
    call shmem_quiet()
    call check(all(fetched%id == [10 * me + 3, 0, 10 * me + 4, 0]), 'section of a derived type')
    fetched = particle(0, 0)
    call shmem_get_nbi(fetched%id, particles%id, 4, right)
    call shmem_quiet()
    call check(all(fetched%id == [(10 * me + i, i = 1, 4)]) .and. all(fetched(1)%position == 0), 'components')
  end subroutine

  function cube(pe)
    integer :: pe, cube(6, 5, 4)
    cube = reshape([(1000 * pe + i, i = 1, size(cube))], shape(cube))
  end function

  subroutine sections()
    integer, save :: remote(6, 5, 4)
    integer, target :: local(6, 5, 4)
    integer :: expected(6, 5, 4), theirs(6, 5, 4)
    local = cube(me)
    theirs = cube(left)
    remote = 0
    call shmem_barrier_all()
    call shmem_put(remote(1, :, :), local(6, :, :), 20, right)
    call shmem_put_nbi(remote(2:4, 2:3, 1), local(1:2, 1:5:2, 4), 6, right)
    call shmem_put(remote(6, 5:1:-1, 2), local(1:5, 1, 1), 5, right)
    call shmem_put(remote(5, :, 3), local(:, 2, 2), 3, right)
    call shmem_put(remote(2:1, 1, 1), local(:, 1, 1), 0, right)
    call shmem_barrier_all()
    expected = 0
    expected(1, :, :) = theirs(6, :, :)
    expected(2:4, 2:3, 1) = reshape(theirs(1:2, 1:5:2, 4), [3, 2])
    expected(6, 5:1:-1, 2) = theirs(1:5, 1, 1)
    expected(5, :3, 3) = theirs(:3, 2, 2)
    call check(all(remote == expected), 'put of sections')

    remote = cube(me)
    local = 0
    call shmem_barrier_all()
    call shmem_get_nbi(local(::2, :, 2:3), remote(4:6, :, 4:1:-2), 30, left)
    call shmem_get(local(:, :, 4), remote(:, :, 1), 30, left)
    call shmem_quiet()
    expected = 0
    expected(::2, :, 2:3) = theirs(4:6, :, 4:1:-2)
    expected(:, :, 4) = theirs(:, :, 1)
    call check(all(local == expected), 'get of sections')
  end subroutine

  ! A first element, a Cray pointee declared with one element, and an assumed-size array.
  subroutine old_habits()
    real, save :: saved(10) = 0
    real :: pointee(1), values(10)
    pointer (address, pointee)
    integer :: code
    values = [(real(i), i = 1, 10)]
    call shpalloc(address, 10, code, 1)
    call shmem_put(saved(3), values(5), 4, right)
    call shmem_put(pointee, values, 10, right)
    call shmem_barrier_all()
    call check(all(saved == [0, 0, 5, 6, 7, 8, 0, 0, 0, 0]), 'first elements')
    call read_back(pointee)
    call shpdeallc(address, code, 1)
  end subroutine

  subroutine read_back(remote)
    real :: remote(2, *), values(10)
    call shmem_get(values, remote, 10, left)
    call check(all(values == [(i, i = 1, 10)]), 'assumed size')
  end subroutine

  subroutine atomics()
    integer, save :: total = 0
    integer(8), save :: wide = 0
    integer(4), save :: bits = 12
    real(8), save :: x
    call shmem_atomic_add(total, me, 0)
    call shmem_atomic_inc(total, 0)
    if (me == 0) call shmem_wait_until(total, SHMEM_CMP_EQ, n * (n + 1) / 2)
    call check(shmem_atomic_fetch_add(wide, -3, right) == 0, 'fetch_add')
    call check(shmem_atomic_compare_swap(wide, -3_8, 2_8**40, right) == -3, 'compare_swap')
    call check(shmem_atomic_fetch_inc(wide, right) == 2_8**40, 'fetch_inc')
    call check(shmem_atomic_fetch_and(bits, 6, right) == 12, 'fetch_and')
    call check(shmem_atomic_fetch_or(bits, 5, right) == 4, 'fetch_or')
    call check(shmem_atomic_fetch_xor(bits, 3, right) == 5, 'fetch_xor')
    call check(shmem_atomic_fetch(bits, right) == 6, 'fetch')
    call shmem_p(x, 1.5_8, right)
    call shmem_barrier_all()
    call check(shmem_atomic_swap(x, 2.5_8, right) == 1.5, 'swap')
    call check(shmem_g(x, right) == 2.5, 'g')
    if (shmem_test(wide, SHMEM_CMP_LE, 0)) call check(.false., 'test that fails')
    if (.not. shmem_test(wide, SHMEM_CMP_EQ, 2_8**40 + 1)) call check(.false., 'test that succeeds')
  end subroutine

  subroutine signals()
    integer(8), save :: signal = 0
    real(8), pointer :: inbox(:, :)
    type(c_ptr) :: block
    block = shmem_calloc(6, 8)
    call c_f_pointer(block, inbox, [3, 2])
    call shmem_put_signal(inbox(:, 2), [1.0_8, 2.0_8, 3.0_8] * me, 3, signal, 7, SHMEM_SIGNAL_ADD, right)
    call check(shmem_signal_wait_until(signal, SHMEM_CMP_NE, 0) == 7, 'signal')
    call check(all(inbox(:, 1) == 0) .and. all(inbox(:, 2) == [1, 2, 3] * left), 'put_signal')
    call check(shmem_signal_fetch(signal) == 7, 'signal_fetch')
    block = shmem_realloc(block, 80000_8)
    call c_f_pointer(block, inbox, [3, 2])
    call check(all(inbox(:, 2) == [1, 2, 3] * left), 'realloc')
    call shmem_free(block)
    block = shmem_align(4096, 8)
    call check(mod(transfer(block, 0_c_intptr_t), 4096_c_intptr_t) == 0 .and. c_associated(block), 'align')
    call shmem_free(block)
    call check(.not. c_associated(shmem_malloc(0)), 'malloc')
  end subroutine

  subroutine teams()
    type(shmem_team_t) :: evens, row, column
    integer, save :: mine(99), gathered(99), one, total
    real(8), save :: x(2, 2), y(2, 2)
    mine = [(100 * me + i, i = 1, 99)]
    one = me + 1
    x = reshape([me, -me, 1, 2], [2, 2])
    call shmem_max_reduce(SHMEM_TEAM_WORLD, y, x, 4)
    call check(all(y == reshape([n - 1, 0, 1, 2], [2, 2])), 'max_reduce')
    call shmem_sum_inscan(SHMEM_TEAM_WORLD, total, one, 1)
    call check(total == one * (one + 1) / 2, 'sum_inscan')
    call shmem_alltoall(SHMEM_TEAM_WORLD, gathered, mine, 1)
    call check(all(gathered(:n) == [(100 * i + me + 1, i = 0, n - 1)]), 'alltoall')
    call shmem_team_sync(SHMEM_TEAM_WORLD)
    call shmem_fcollect(SHMEM_TEAM_WORLD, gathered, mine, 2)
    call check(all(gathered(:2 * n) == [(100 * i + [1, 2], i = 0, n - 1)]), 'fcollect')
    call shmem_team_sync(SHMEM_TEAM_WORLD)
    call shmem_collect(SHMEM_TEAM_WORLD, gathered, mine, me)
    call check(all(gathered(:3) == [101, 201, 202]), 'collect')

    call shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, (n + 1) / 2, evens)
    call check(shmem_team_my_pe(evens) == merge(me / 2, -1, mod(me, 2) == 0), 'team_my_pe')
    if (mod(me, 2) == 0) then
      call check(shmem_team_translate_pe(evens, 1, SHMEM_TEAM_WORLD) == 2, 'translate_pe')
      call shmem_broadcast(evens, gathered, mine, 2, 1)
      call check(all(gathered(:2) == [201, 202]), 'broadcast')
      call shmem_sum_reduce(evens, total, one, 1)
      call check(total == shmem_team_n_pes(evens)**2, 'sum_reduce')
      call shmem_team_destroy(evens)
    end if
    call shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, row, column)
    call check(shmem_team_my_pe(row) == mod(me, 2), 'row')
    call check(shmem_team_my_pe(column) == me / 2, 'column')
  end subroutine

  include 'check.inc'
end program
