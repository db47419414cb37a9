/* Programs for two PEs that give the right answer on one node by luck. The second argument "fixed" makes them correct. */
#include <shmem.h>

#include "../check.h"

enum { WORDS = 512 };

static int me, fixed;
static long data[WORDS], flag, source[WORDS];

static void missing_fence(void) {
    if (me == 0) {
        shmem_long_p(data, 7, 1);
        if (fixed) shmem_fence();
        shmem_long_p(&flag, 1, 1);
    }
    /* A barrier would complete both puts. */
    if (me == 1) shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1), CHECK(data[0] == 7);
    shmem_sync_all();
}

static void fence_for_quiet(void) {
    if (me == 0) shmem_long_p(data, 7, 1), fixed ? shmem_quiet() : shmem_fence();
    shmem_sync_all();
    CHECK(me == 0 || data[0] == 7);
    shmem_sync_all();
}

static void last_word_as_flag(void) {
    if (me == 0) {
        shmem_long_put(data, source, WORDS - fixed, 1);
        if (fixed) shmem_fence(), shmem_long_p(&data[WORDS - 1], 7, 1);
    }
    if (me == 1) shmem_long_wait_until(&data[WORDS - 1], SHMEM_CMP_EQ, 7), CHECK(data[0] == 7);
    shmem_sync_all();
}

static void early_result(void) {
    long result = 7;
    shmem_long_get_nbi(&result, source, 1, 1 - me);
    if (fixed) shmem_quiet();
    CHECK(result == 7);
    shmem_quiet();
}

static void reused_source(void) {
    long value = 7;
    shmem_long_put_nbi(data, &value, 1, 1 - me);
    if (fixed) shmem_quiet();
    value = 8;
    shmem_barrier_all();
    CHECK(data[0] == 7);
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {
        SCENARIO(missing_fence), SCENARIO(fence_for_quiet), SCENARIO(last_word_as_flag),
        SCENARIO(early_result),  SCENARIO(reused_source),
    };
    CHECK(argc >= 2);
    for (int index = 0; index < WORDS; index++) source[index] = 7;
    shmem_init();
    me = shmem_my_pe(), fixed = argc > 2;
    shmem_barrier_all();
    run_scenario(scenarios, COUNT(scenarios), argv[1]);
    shmem_finalize();
    return 0;
}
