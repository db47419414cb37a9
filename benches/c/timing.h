/* How a row is timed in a job. PE 0 gives the figure, and all PEs make the same number of calls. */
#ifndef TIMING_H
#define TIMING_H

#include <shmem.h>

#include "rows.h"

/* PE 0's time for n calls. All PEs learn in *agreed_ns how long the slowest took, and so choose the same next count. */
static long time_calls(void (*run)(long), long n, long *agreed_ns) {
    shmem_barrier_all();
    long start = now_ns();
    run(n);
    long elapsed = now_ns() - start;
    shmem_barrier_all();
    long slowest = now_ns() - start;
    for (int pe = 0; shmem_my_pe() == 0 && pe < shmem_n_pes(); pe++) shmem_long_p(agreed_ns, slowest, pe);
    shmem_barrier_all();
    return elapsed;
}

/* run(n) makes n calls. Their number doubles until they take `least_ns`. `agreed_ns` is a symmetric word. */
static double median_ns_per_call(void (*run)(long), long least_ns, long *agreed_ns) {
    long n = 1, times[REPEATS];
    time_calls(run, 2, agreed_ns);
    for (time_calls(run, n, agreed_ns); *agreed_ns < least_ns; time_calls(run, n, agreed_ns)) n *= 2;
    for (int repeat = 0; repeat < REPEATS; repeat++) times[repeat] = time_calls(run, n, agreed_ns);
    qsort(times, REPEATS, sizeof *times, ascending);
    return (double)times[REPEATS / 2] / n;
}

static void *symmetric(size_t bytes) { return filled(shmem_align(PAGE, bytes), 0, bytes); }

#endif
