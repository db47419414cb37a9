/* Cleans up in an exit handler or a destructor that was registered before init, as static C++ objects do.
   The arguments are the scenario, and the exit status of PE 0 and of the other PEs. */
#include <shmem.h>

#include "../check.h"

static long *block, never;
static void (*destructor)(void);

__attribute__((destructor)) static void destroy(void) {
    if (destructor) destructor();
}

static void clean_up(void) {
    int n_pes = shmem_n_pes();
    *block = 1;
    CHECK(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, block, block, 1) == 0 && *block == n_pes);
    shmem_free(block);
    puts("clean");
}

static void clean_up_and_finalize(void) {
    clean_up();
    shmem_finalize();
}

static void no_handler(void) { shmem_init(); }
static void handler(void) { atexit(clean_up), shmem_init(); }
static void handler_that_finalizes(void) { atexit(clean_up_and_finalize), shmem_init(); }
static void destructor_that_finalizes(void) { destructor = clean_up_and_finalize, shmem_init(); }
static void handler_and_start_pes(void) { atexit(clean_up), start_pes(0); }

/* Only PE 0 leaves the finalize to its handler. */
static void finalize_early_and_late(void) {
    atexit(shmem_finalize), shmem_init();
    if (shmem_my_pe() != 0) shmem_finalize(), exit(0);
    exit(0);
}

/* The other PEs never join the handler's collectives. */
static void fail_alone(void) {
    handler_that_finalizes();
    block = shmem_malloc(sizeof *block);
    if (shmem_my_pe() == 0) exit(3);
    shmem_long_wait_until(&never, SHMEM_CMP_EQ, 1);
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {
        SCENARIO(handler), SCENARIO(handler_that_finalizes), SCENARIO(destructor_that_finalizes),
        SCENARIO(handler_and_start_pes), SCENARIO(finalize_early_and_late), SCENARIO(fail_alone),
        SCENARIO(no_handler),
    };
    CHECK(argc == 4);
    run_scenario(scenarios, COUNT(scenarios), argv[1]);
    block = shmem_malloc(sizeof *block);
    return atoi(argv[shmem_my_pe() == 0 ? 2 : 3]);
}
