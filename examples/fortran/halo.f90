! Smooths a periodic grid whose rows are divided among the PEs, and checks it against the same steps on one PE.
program halo
  use shmem
  implicit none
  integer, parameter :: ROWS = 16, COLUMNS = 32, STEPS = 50
  ! Saved variables are symmetric. Rows 0 and ROWS + 1 are copies of the neighbours' edges.
  real(8), save :: grid(0:ROWS + 1, COLUMNS), error, worst
  real(8), allocatable :: whole(:, :)
  integer :: me, n, step, i, j

  call shmem_init()
  me = shmem_my_pe()
  n = shmem_n_pes()
  whole = reshape([((sin(real(i * j, 8)), i = 1, n * ROWS), j = 1, COLUMNS)], [n * ROWS, COLUMNS])
  grid(1:ROWS, :) = whole(me * ROWS + 1:(me + 1) * ROWS, :)

  do step = 1, STEPS
    ! A row is not contiguous in memory, and needs no packing.
    call shmem_put(grid(ROWS + 1, :), grid(1, :), COLUMNS, modulo(me - 1, n))
    call shmem_put(grid(0, :), grid(ROWS, :), COLUMNS, modulo(me + 1, n))
    call shmem_barrier_all()
    grid(1:ROWS, :) = (grid(:ROWS - 1, :) + 2 * grid(1:ROWS, :) + grid(2:, :)) / 4
    call shmem_barrier_all()
    whole = (cshift(whole, -1) + 2 * whole + cshift(whole, 1)) / 4
  end do

  error = maxval(abs(grid(1:ROWS, :) - whole(me * ROWS + 1:(me + 1) * ROWS, :)))
  call shmem_max_reduce(SHMEM_TEAM_WORLD, worst, error, 1)
  if (worst > 1e-12) error stop 'The grids differ'
  if (me == 0) print '(a, i0, a)', 'The grid on ', n, ' PEs matches the serial one'
  call shmem_finalize()
end program
