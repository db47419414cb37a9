! Makes the mistake that its argument names, on two PEs. The tests find a line by the comment at its end.
program mistakes
  use shmem
  implicit none
  character(20) :: mistake
  integer, save :: a(8) = 0, b(8) = 0, lock = 0, psync(SHMEM_SYNC_SIZE) = SHMEM_SYNC_VALUE
  type(shmem_team_t) :: team
  real, save :: r(8)
  integer, allocatable :: private(:)
  integer :: pointee(*), code, me
  pointer (address, pointee)

  call get_command_argument(1, mistake)
  if (mistake == 'early') call shmem_putmem(a, b, -1, 0)
  call shmem_init()
  me = shmem_my_pe()
  allocate (private(8), source=0)
  select case (mistake)
  case ('negative')
    call shmem_integer_put(a, b, -1, 0)
  case ('short')
    call shmem_put(a(::2), b, 5, 0)
  case ('short fcollect')
    call shmem_fcollect(SHMEM_TEAM_WORLD, a(1:2), b, 2)
  case ('short alltoall')
    call shmem_alltoall(SHMEM_TEAM_WORLD, a, b(1:3), 2)
  case ('types')
    call shmem_put(a, r, 1, 0)
  case ('gaps')
    call shmem_sum_reduce(SHMEM_TEAM_WORLD, a(::2), b, 2)
  case ('wide')
    call shmem_atomic_add(a(1), 2_8**40, 0)
  case ('team')
    call shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 3, team)
  case ('abort')
    call shpalloc(address, 0, code, 1)
  case ('unheld')
    call shmem_clear_lock(lock)
  case ('relock')
    call shmem_set_lock(lock)
    call shmem_set_lock(lock)
  case ('private lock')
    call shmem_set_lock(private)
  case ('private')
    call shmem_put(private(::2), b, 4, 0) ! private
  case ('pe')
    call shmem_integer_put(a, b, 1, 2) ! pe
  case ('psync')
    psync(9) = 1
    call shmem_barrier(0, 0, 2, psync) ! psync
  case ('lengths')
    call shpalloc(address, 10 + me, code, 0) ! lengths
  case ('hang')
    if (me == 0) call shmem_set_lock(lock)
    call shmem_barrier_all()
    if (me == 1) call shmem_set_lock(lock) ! hang
  case ('race')
    if (me == 0) call shmem_put(a, b, 1, 1) ! racing put
    if (me == 1) a(1) = 5 ! racing store
  end select
  call shmem_finalize()
end program
