/* Jacobi steps with a five-point stencil, on a grid whose top and bottom are joined. Each PE has ROWS rows of `size`
 * cells, and sends its first and last row to its neighbours in every step. An item is a cell in a step. */
#include "app.h"

enum { ROWS = 32, ABOVE = 0, BELOW = 1 };

/* Steps take turns to write the two grids. Each has a halo row before and after this PE's own. */
static double *grids[2];
/* For each side, the last step whose halo has come from there. Steps are numbered across all trials. */
static uint64_t *arrived, step;

#ifdef EXTENDED
static void send_edges(double *grid, int above, int below) {
    size_t bytes = size * sizeof *grid;
    /* A signal must not overtake that of the step before. */
    shmem_fence();
    shmem_putmem_signal(grid + (ROWS + 1) * size, grid + size, bytes, &arrived[BELOW], step, SHMEM_SIGNAL_SET, above);
    shmem_putmem_signal(grid, grid + ROWS * size, bytes, &arrived[ABOVE], step, SHMEM_SIGNAL_SET, below);
}

static void await_halo(int side) { shmem_signal_wait_until(&arrived[side], SHMEM_CMP_GE, step); }
#else
static void send_edges(double *grid, int above, int below) {
    shmem_double_put(grid + (ROWS + 1) * size, grid + size, size, above);
    shmem_double_put(grid, grid + ROWS * size, size, below);
    shmem_fence();
    shmem_uint64_p(&arrived[BELOW], step, above);
    shmem_uint64_p(&arrived[ABOVE], step, below);
}

static void await_halo(int side) { shmem_uint64_wait_until(&arrived[side], SHMEM_CMP_GE, step); }
#endif

/* The first and last cell of a row never change. */
static void relax(double *restrict next, const double *above, const double *row, const double *below) {
    for (long x = 1; x < size - 1; x++) next[x] = 0.25 * (above[x] + below[x] + row[x - 1] + row[x + 1]);
}

static void relax_own(double *next, const double *grid, int y) {
    relax(next + y * size, grid + (y - 1) * size, grid + y * size, grid + (y + 1) * size);
}

/* Fills `rows` rows with their first values, starting with row `first` of the whole grid. */
static void fill(double *grid, long first, long rows) {
    for (long cell = 0; cell < rows * size; cell++)
        grid[cell] = 1 + random_bits((first + cell / size) % (n_pes * ROWS), cell % size) % 1000;
}

/* Takes the same steps on the whole grid without communicating. */
static void check(const double *result, long steps) {
    long rows = n_pes * ROWS;
    double *whole[2];
    for (int turn = 0; turn < 2; turn++) fill(whole[turn] = private_array(rows * size, sizeof(double)), 0, rows);
    for (long done = 0; done < steps; done++)
        for (long y = 0; y < rows; y++) {
            const double *grid = whole[done % 2];
            relax(whole[1 - done % 2] + y * size, grid + (y + rows - 1) % rows * size, grid + y * size,
                  grid + (y + 1) % rows * size);
        }
    const double *expected = whole[steps % 2] + me * ROWS * size;
    verify(memcmp(result + size, expected, ROWS * size * sizeof *result) == 0, "each cell has its value");
    free(whole[0]), free(whole[1]);
}

static long trial(long steps) {
    for (int turn = 0; turn < 2; turn++) fill(grids[turn], (me + n_pes) * ROWS - 1, ROWS + 2);
    start_clock();
    for (long done = 0; done < steps; done++) {
        double *grid = grids[done % 2], *next = grids[1 - done % 2];
        step++;
        /* The edges go first, and travel while the rest is computed. */
        relax_own(next, grid, 1);
        relax_own(next, grid, ROWS);
        send_edges(next, (me + n_pes - 1) % n_pes, (me + 1) % n_pes);
        for (int y = 2; y < ROWS; y++) relax_own(next, grid, y);
        await_halo(ABOVE);
        await_halo(BELOW);
    }
    stop_clock();
    check(grids[steps % 2], steps);
    return steps * ROWS * size * n_pes;
}

int main(int argc, char **argv) {
    begin(argc, argv, 512, 20);
    for (int turn = 0; turn < 2; turn++) grids[turn] = symmetric_array((ROWS + 2) * size, sizeof(double));
    arrived = symmetric_array(2, sizeof *arrived);
    measure("stencil", trial, 1 << 20);
    leave_job();
}
