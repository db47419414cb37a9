/* Calls every routine of OpenSHMEM 1.6 for every type, and checks values against a model.
   Usage: main SEED [SECTION]. Compile with -fwrapv. It is also valid C++. */
#include "model.h"

#include "atomics.h"
#include "rma.h"
#include "setup.h"
#include "teams.h"
#include "waits.h"

#include "collectives.h"
#include "extensions.h"

static const struct scenario sections[] = {
    SCENARIO(queries), SCENARIO(heap), SCENARIO(contexts), SCENARIO(teams), SCENARIO(rma),
    SCENARIO(signals_and_ordering), SCENARIO(atomics), SCENARIO(locks), SCENARIO(waits),
    SCENARIO(team_collectives), SCENARIO(active_set_collectives), SCENARIO(more_atomics), SCENARIO(short_floats),
    SCENARIO(reductions_with_nans),
};

int main(int argc, char **argv) {
    int level, initialized;
    shmem_query_initialized(&initialized);
    CHECK(argc >= 2 && !initialized);
    CHECK(shmem_init_thread(SHMEM_THREAD_FUNNELED, &level) == 0 && level >= SHMEM_THREAD_FUNNELED);
    shmem_init();
    me = shmem_my_pe(), n_pes = shmem_n_pes(), left = (me + n_pes - 1) % n_pes, right = (me + 1) % n_pes;
    if (n_pes > MAX_PES) shmem_global_exit(2);
    random_state = strtoull(argv[1], NULL, 0);
    heap_buffers = (char *)shmem_malloc(2 * BUFFER_BYTES);
    make_teams();

    for (size_t i = 0; i < (argc > 2 ? 1 : COUNT(sections)); i++) {
        const char *name = argc > 2 ? argv[2] : sections[i].name;
        DESCRIBE("(%s)", name);
        run_scenario(sections, COUNT(sections), name);
        shmem_barrier_all();
    }

    destroy_teams();
    printf("PE %d of %d on %d nodes passed\n", me, n_pes, shmemx_n_nodes());
    for (int still = 1; still >= 0; still--) {
        shmem_finalize();
        shmem_query_initialized(&initialized);
        CHECK(!initialized == !still);
    }
    return 0;
}
