/* What the mailboxes' test programs share. */
#include <pthread.h>
#include <shmemx.h>

#include "../check.h"

enum { MOST_PES = 16 };

static int me, n_pes;

static inline shmemx_mailbox_t open_on(shmem_team_t team, size_t item_bytes, shmemx_handler_t handler, void *arg) {
    shmemx_mailbox_t box;
    CHECK(shmemx_mailbox_create(team, item_bytes, handler, arg, &box) == 0);
    return box;
}

static inline shmemx_mailbox_t open_box(size_t item_bytes, shmemx_handler_t handler, void *arg) {
    return open_on(SHMEM_TEAM_WORLD, item_bytes, handler, arg);
}

/* A handler whose argument is a count of items. */
static inline void count_items(const void *items, size_t count, void *total) {
    (void)items;
    *(long *)total += count;
}

static inline long sum_of(long own) {
    static long source, sum;
    source = own;
    shmem_barrier_all();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &source, 1);
    return sum;
}

/* Runs the scenarios that the arguments name. */
static inline int run_all(const struct scenario *scenarios, size_t count, char **argv) {
    int provided;
    CHECK(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) == 0);
    me = shmem_my_pe(), n_pes = shmem_n_pes();
    CHECK(n_pes <= MOST_PES);
    while (*++argv) {
        DESCRIBE("in %s on PE %d", *argv, me);
        run_scenario(scenarios, count, *argv);
    }
    shmem_finalize();
    return 0;
}
