/* What the programs of `make compare-apps` share: their options, the clock, and how the work is scaled.
 *
 * A program is plain OpenSHMEM 1.4 unless it is built with -DEXTENDED, which uses Tally's extensions, or with -DWITH_MPI.
 *
 *   -q        tiny sizes, and one trial
 *   -n WORK   one trial of this much work for each PE, instead of as much as fills the time
 *   -t SIZE   the size of each PE's table, graph, keys or grid */
#ifndef APP_H
#define APP_H

#include <stdint.h>
#include <unistd.h>

#include "../c/rows.h"

#if defined WITH_MPI
#include <mpi.h>
#elif defined EXTENDED
#include <shmemx.h>
#else
#include <shmem.h>
#endif

enum { TRIALS = 3, LEAST_NS = 40 * 1000 * 1000 };

static int me, n_pes;
static long size, fixed_work, timed_ns;

static inline void *private_array(size_t count, size_t bytes) { return filled(malloc(count * bytes), 0, count * bytes); }

#ifdef WITH_MPI
static inline void join_job(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm_size(MPI_COMM_WORLD, &n_pes);
}

static inline void leave_job(void) { MPI_Finalize(); }
static inline void abort_job(void) { MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE); }
static inline void barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }

static inline long sum_over_pes(long value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    return value;
}
#else
/* Successive sums take turns with two of these, so they need no barrier between them. */
static struct sum {
    long source, dest, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE + 1], psync[SHMEM_REDUCE_SYNC_SIZE];
} *sums;

static inline void *symmetric_array(size_t count, size_t bytes) {
    void *array = filled(shmem_align(PAGE, count * bytes), 0, count * bytes);
    shmem_barrier_all();
    return array;
}

static inline void join_job(void) {
    shmem_init();
    me = shmem_my_pe(), n_pes = shmem_n_pes();
    sums = symmetric_array(2, sizeof *sums);
    for (int i = 0; i < SHMEM_REDUCE_SYNC_SIZE; i++) sums[0].psync[i] = sums[1].psync[i] = SHMEM_SYNC_VALUE;
    shmem_barrier_all();
}

static inline void leave_job(void) { shmem_finalize(); }
static inline void abort_job(void) { shmem_global_exit(EXIT_FAILURE); }
static inline void barrier(void) { shmem_barrier_all(); }

static inline long sum_over_pes(long value) {
    static int turn;
    struct sum *sum = &sums[turn ^= 1];
    sum->source = value;
    shmem_long_sum_to_all(&sum->dest, &sum->source, 1, 0, 0, n_pes, sum->work, sum->psync);
    return sum->dest;
}
#endif

static inline void verify(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "PE %d: check failed: %s\n", me, what);
    abort_job();
}

#ifdef EXTENDED
static inline shmemx_mailbox_t new_mailbox(size_t item_bytes, shmemx_handler_t handler) {
    shmemx_mailbox_t box;
    verify(shmemx_mailbox_create(SHMEM_TEAM_WORLD, item_bytes, handler, NULL, &box) == 0, "a mailbox can be made");
    return box;
}
#endif

/* Joins the job, and sets `size` and `fixed_work` from the options. */
static inline void begin(int argc, char **argv, long usual_size, long quick_work) {
    size = usual_size;
    for (int option; (option = getopt(argc, argv, "qn:t:")) != -1;) {
        if (option == 'q') size = 100, fixed_work = quick_work;
        if (option == 'n') fixed_work = atol(optarg);
        if (option == 't') size = atol(optarg);
        if (option == '?' || size < 2 || fixed_work < 0) {
            fprintf(stderr, "usage: %s [-q] [-n WORK] [-t SIZE], with a size of 2 or more\n", argv[0]);
            exit(EXIT_FAILURE);
        }
    }
    join_job();
}

/* Number `index` of a stream of random numbers, which any PE can draw again. It uses the mixer of SplitMix64. */
static inline uint64_t random_bits(uint64_t stream, uint64_t index) {
    uint64_t bits = ((stream << 40) + index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline uint32_t below(uint32_t bits, uint32_t limit) { return (uint64_t)bits * limit >> 32; }

/* An entry of a table of which each PE has `size`. */
struct place {
    uint32_t pe, index;
};

static inline struct place random_place(uint64_t stream, uint64_t index) {
    uint64_t bits = random_bits(stream, index);
    return (struct place){below(bits >> 32, n_pes), below(bits, size)};
}

/* Only what lies between these two is timed. Both are barriers. */
static inline void start_clock(void) {
    barrier();
    timed_ns -= now_ns();
}

static inline void stop_clock(void) {
    barrier();
    timed_ns += now_ns();
}

/* Prints the nanoseconds for each item. `trial` does that much work on each PE, checks the answer, and returns the items
 * of all PEs. The work grows, up to `most_work`, until several trials in a row have each taken long enough. */
static inline void measure(const char *row, long (*trial)(long work), long most_work) {
    long work = fixed_work ? fixed_work : 1, items = 0, times[TRIALS];
    int trials = fixed_work ? 1 : TRIALS;
    for (int done = 0; done < trials;) {
        timed_ns = 0;
        items = trial(work);
        long mean_ns = times[done++] = sum_over_pes(timed_ns) / n_pes;
        if (fixed_work || mean_ns >= LEAST_NS || work == most_work) continue;
        work = mean_ns < LEAST_NS / 8 ? 4 * work : 1 + work * (1.25 * LEAST_NS / mean_ns);
        if (work > most_work) work = most_work;
        done = 0;
    }
    qsort(times, trials, sizeof *times, ascending);
    if (me == 0) print_row(row, (double)times[trials / 2] / items);
}

#endif
