/* A correct program of as many rounds as its argument says. PE 0, which holds the analysis, prints its peak memory in KiB. */
#include <shmemx.h>
#include <sys/resource.h>

#include "../check.h"

static long ring[64], total, lock, sum;
static uint64_t arrived;

int main(int argc, char **argv) {
    CHECK(argc == 2);
    shmem_init();
    int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();
    for (long round = 1, rounds = atol(argv[1]); round <= rounds; round++) {
        long *source = malloc(sizeof ring);
        for (size_t index = 0; index < COUNT(ring); index++) source[index] = round;
        shmem_long_put_signal_nbi(ring, source, COUNT(ring), &arrived, 1, SHMEM_SIGNAL_ADD, next);
        shmem_uint64_wait_until(&arrived, SHMEM_CMP_GE, round);
        CHECK(ring[round % COUNT(ring)] == round);
        shmem_set_lock(&lock);
        shmem_long_p(&sum, shmem_long_g(&sum, 0) + 1, 0);
        shmem_clear_lock(&lock);
        shmem_long_atomic_inc(&total, next);
        shmem_barrier_all();
        free(source);
    }
    shmem_finalize();
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    if (me == 0) printf("%ld\n", usage.ru_maxrss);
    return 0;
}
