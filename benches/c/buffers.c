/* Times operations from PE 0 to PE 1 on the middle of a registered buffer and of a heap block, in turn, and prints
 * nanoseconds and the ratio. */
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_BYTES = 32 << 20, TRIALS = 9, TRIAL_NS = 20000000 };

static char *local;

static void put(char *remote, size_t bytes) { shmem_putmem(remote, local, bytes, 1), shmem_quiet(); }
static void get(char *remote, size_t bytes) { shmem_getmem(local, remote, bytes, 1); }
static void fetch_add(char *remote, size_t bytes) { shmem_long_atomic_fetch_add((long *)remote, bytes, 1); }

static const struct row {
    const char *name;
    void (*operation)(char *remote, size_t bytes);
    size_t bytes;
} rows[] = {
    {"put8_quiet", put, 8},   {"fetch_add", fetch_add, 8},  {"put_1m", put, 1 << 20},
    {"get_1m", get, 1 << 20}, {"put_32m", put, MOST_BYTES}, {"get_32m", get, MOST_BYTES},
};

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static double trial(const struct row *row, char *remote) {
    for (long calls = 1;; calls *= 2) {
        double start = now();
        for (long call = 0; call < calls; call++) row->operation(remote, row->bytes);
        double elapsed = now() - start;
        if (elapsed >= TRIAL_NS) return elapsed / calls;
    }
}

static int ascending(const void *first, const void *second) {
    return (*(const double *)first > *(const double *)second) - (*(const double *)first < *(const double *)second);
}

static double median(double *values) { return qsort(values, TRIALS, sizeof *values, ascending), values[TRIALS / 2]; }

int main(void) {
    shmem_init();
    char *heap = shmem_calloc(MOST_BYTES, 1), *buffer = malloc(MOST_BYTES);
    local = malloc(MOST_BYTES);
    if (shmem_n_pes() != 2 || !heap || !buffer || !local ||
        shmemx_buffer_register(memset(buffer, 1, MOST_BYTES), MOST_BYTES) != 0) {
        fputs("this program needs two PEs, and 96 MiB for each\n", stderr);
        shmem_global_exit(EXIT_FAILURE);
    }
    memset(local, 1, MOST_BYTES);
    if (shmem_my_pe() == 0) puts("| Row | Heap | Registered | × Heap |\n|---|---:|---:|---:|");
    for (size_t index = 0; shmem_my_pe() == 0 && index < sizeof rows / sizeof *rows; index++) {
        double on_heap[TRIALS], registered[TRIALS], ratios[TRIALS];
        size_t middle = (MOST_BYTES - rows[index].bytes) / 16 * 8;
        for (int turn = 0; turn < TRIALS; turn++) {
            on_heap[turn] = trial(&rows[index], heap + middle), registered[turn] = trial(&rows[index], buffer + middle);
            ratios[turn] = registered[turn] / on_heap[turn];
        }
        printf("| `%s` | %.0f | %.0f | %.2f |\n", rows[index].name, median(on_heap), median(registered), median(ratios));
    }
    shmemx_buffer_unregister(buffer);
    shmem_finalize();
    return 0;
}
