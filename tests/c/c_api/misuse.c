/* PE 0 makes the one bad call that the argument names, while PE 1 waits for it in a barrier. */
#include <shmemx.h>

#include "../check.h"

static long global[4], p_sync[SHMEM_SYNC_SIZE];
static const long constant = 1;
static uint64_t signal_word;

#define WHEN(name, call) if (strcmp(argv[1], name) == 0) (void)(call)

int main(int argc, char **argv) {
    long local = 0;
    int missing_pe = 2;
    CHECK(argc == 2);
    WHEN("put before init", shmem_long_p(global, 1, 0));
    WHEN("quiet before init", shmem_quiet());
    WHEN("my_pe before init", shmem_my_pe());
    WHEN("malloc before init", shmem_malloc(8));
    WHEN("barrier before init", shmem_barrier_all());
    WHEN("wait before init", shmem_long_wait_until(global, SHMEM_CMP_EQ, 0));
    WHEN("thread level", shmem_init_thread(9, &missing_pe));
    shmem_init();
    long *heap = shmem_malloc(4096);
    shmem_ctx_t alone = SHMEM_CTX_INVALID;
    shmem_team_t first;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 1, NULL, 0, &first);
    shmem_team_create_ctx(first, 0, &alone);
    shmem_team_t old_team;
    shmem_ctx_t old_context;
    shmemx_cntr_t old_counter, counter, in_heap, in_globals;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &old_team);
    shmem_team_create_ctx(old_team, 0, &old_context);
    shmemx_cntr_create(&old_counter);
    shmem_team_destroy(old_team);
    shmemx_cntr_destroy(old_counter);
    /* Their successors could get the same addresses. */
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &first);
    shmemx_cntr_create(&counter);
    shmemx_cntr_from_signal((uint64_t *)heap, &in_heap);
    shmemx_cntr_from_signal(&signal_word, &in_globals);

    if (shmem_my_pe() == 0) {
        WHEN("stale team", shmem_team_n_pes(old_team));
        WHEN("stale context", shmem_ctx_long_p(old_context, heap, 1, 1));
        WHEN("stale counter", shmemx_cntr_destroy(old_counter));
        WHEN("trigger beyond block", shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, heap + 511, global, 16, 1, counter, 1));
        WHEN("misaligned type", shmem_int16_put((int16_t *)((char *)heap + 1), (int16_t *)global, 1, 1));
        WHEN("misaligned size", shmem_ctx_get64_nbi(SHMEM_CTX_DEFAULT, global, (int *)heap + 1, 1, 1));
        WHEN("PE too high", shmem_long_p(heap, 1, 2));
        WHEN("PE negative", shmem_getmem(&local, heap, 8, -1));
        WHEN("PE of atomic", shmem_long_atomic_fetch_add(global, 1, 1 << 30));
        WHEN("PE outside team", shmem_ctx_long_p(alone, heap, 1, 1));
        WHEN("PE of quiet", shmem_pe_quiet(&missing_pe, 1));
        WHEN("PE of long double", shmem_longdouble_p((long double *)heap, 1, 2));
        WHEN("root", shmem_long_broadcast(SHMEM_TEAM_WORLD, heap, global, 1, 2));
        WHEN("stack dest", shmem_long_put(&local, global, 1, 1));
        WHEN("malloc source", shmem_long_g(calloc(1, 8), 1));
        WHEN("null dest", shmem_long_atomic_inc(NULL, 1));
        WHEN("stack signal", shmem_putmem_signal(heap, global, 8, (uint64_t *)&local, 1, SHMEM_SIGNAL_SET, 1));
        WHEN("stack lock", shmem_set_lock(&local));
        WHEN("stack reduction", shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &local, global, 1));
        WHEN("constant dest", shmem_long_p((long *)&constant, 2, 1));
        WHEN("constant atomic", shmem_long_atomic_fetch_add((long *)&constant, 2, 1));
        WHEN("word below heap", shmem_long_p((long *)((uintptr_t)heap - 8), 1, 1));
        WHEN("beyond heap", shmem_putmem(heap, heap, (size_t)1 << 46, 1));
        WHEN("beyond globals", shmem_getmem_nbi(heap, global, (size_t)1 << 32, 1));
        WHEN("negative length", shmem_putmem(heap, global, -8, 1));
        WHEN("negative count", shmem_long_put(heap, global, -1, 1));
        WHEN("stride beyond heap", shmem_long_iput(heap, global, (ptrdiff_t)1 << 45, 1, 2, 1));
        WHEN("signal operator", shmem_putmem_signal(heap, global, 8, &signal_word, 1, 7, 1));
        WHEN("comparison", shmem_long_wait_until(global, 99, 0));
        WHEN("null context", shmem_ctx_long_p(SHMEM_CTX_INVALID, heap, 1, 1));
        WHEN("null team", shmem_team_sync(SHMEM_TEAM_INVALID));
        WHEN("null counter", shmemx_cntr_read(SHMEMX_CNTR_INVALID));
        WHEN("add to signal counter", shmemx_cntr_add(in_heap, 1));
        WHEN("bind signal counter", shmemx_ctx_bind_cntr(SHMEM_CTX_DEFAULT, SHMEMX_CNTR_PUT, in_globals));
        WHEN("collective on signal counter", shmemx_team_sync_nb(SHMEM_TEAM_WORLD, in_heap));
        WHEN("null result", shmem_ctx_create(0, NULL));
        WHEN("destroy world", shmem_team_destroy(SHMEM_TEAM_WORLD));
        WHEN("destroy default", shmem_ctx_destroy(SHMEM_CTX_DEFAULT));
        WHEN("free of stack", shmem_free(&local));
        WHEN("active set", shmem_barrier(0, 0, 3, p_sync));
        WHEN("negative nreduce", shmem_long_sum_to_all(heap, global, -1, 0, 0, 2, heap, p_sync));
    }
    shmem_finalize();
    WHEN("put after finalize", shmem_long_p(global, 1, 0));
    WHEN("signal counter after finalize", shmemx_cntr_read(in_heap));
    shmem_init();
    /* A global variable outlives the job. */
    CHECK(shmemx_cntr_read(in_globals) == 0);
    WHEN("signal counter of old job", shmemx_cntr_wait(in_heap, 1, 0));
    shmem_finalize();
    return 0;
}
