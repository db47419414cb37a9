/* The puts, gets, atomics and quiets that an optimising compiler takes from the header, on every path that they can take. */
#include <shmemx.h>

#include "../check.h"

static int me, n_pes;
static char global[64] __attribute__((aligned(16)));

/* `next` is the next PE of the world, as `ctx` numbers it. */
#define TYPED(NAME, TYPE)                                                                  \
    static void NAME##_words(void *memory, shmem_ctx_t ctx, int next) {                    \
        TYPE *cells = memory, mine = (TYPE)(me + 1), back[3] = {0, 0, 0};                  \
        int world_next = (me + 1) % n_pes;                                                 \
        TYPE theirs = (TYPE)((me + n_pes - 1) % n_pes + 1);                                \
        memset(memory, 0, 4 * sizeof(TYPE));                                               \
        shmem_barrier_all();                                                               \
        shmem_##NAME##_p(cells, mine, world_next);                                         \
        shmem_ctx_##NAME##_p(ctx, cells + 1, mine, next);                                  \
        shmem_ctx_##NAME##_put_nbi(ctx, cells + 2, &mine, 1, next);                        \
        shmem_ctx_quiet(ctx);                                                              \
        shmem_barrier_all();                                                               \
        CHECK(cells[0] == theirs && cells[1] == theirs && cells[2] == theirs && !cells[3]); \
        CHECK(shmem_##NAME##_g(cells, world_next) == mine);                                \
        CHECK(shmem_ctx_##NAME##_g(ctx, cells + 1, next) == mine);                         \
        shmem_##NAME##_get(back, cells, 2, world_next);                                    \
        CHECK(back[0] == mine && back[1] == mine && !back[2]);                             \
        shmem_barrier_all();                                                               \
    }
#define TYPES(X) X(char, char) X(short, short) X(int, int) X(long, long) X(float, float) X(double, double) \
    X(longdouble, long double)
TYPES(TYPED)

/* Every PE works on the words of PE 0, which `ctx` numbers `home`. */
#define ATOMICS(NAME, TYPE)                                                                    \
    static void NAME##_atomics(void *memory, shmem_ctx_t ctx, int home) {                      \
        enum { ROUNDS = 200 };                                                                 \
        TYPE *cells = memset(memory, 0, 4 * sizeof(TYPE)), seen = 0;                           \
        shmem_barrier_all();                                                                   \
        for (int round = 0; round < ROUNDS; round++) {                                         \
            TYPE before = shmem_##NAME##_atomic_fetch_add(cells, 2, 0), guess = 0, found;      \
            CHECK(before >= seen);                                                             \
            seen = shmem_ctx_##NAME##_atomic_fetch_inc(ctx, cells, home) + 1;                  \
            CHECK(seen > before + 2);                                                          \
            shmem_ctx_##NAME##_atomic_add(ctx, cells + 1, (TYPE)-3, home);                     \
            shmem_##NAME##_atomic_inc(cells + 1, 0);                                           \
            while ((found = shmem_##NAME##_atomic_compare_swap(cells + 2, guess, guess + 1, 0)) != guess) \
                guess = found;                                                                 \
        }                                                                                      \
        shmem_ctx_quiet(ctx);                                                                  \
        shmem_quiet();                                                                         \
        shmem_sync_all();                                                                      \
        TYPE all = (TYPE)(me == 0 ? n_pes * ROUNDS : 0);                                       \
        CHECK(cells[0] == 3 * all && cells[1] == (TYPE)-2 * all && cells[2] == all && !cells[3]); \
        shmem_barrier_all();                                                                   \
    }
#define ATOMIC_TYPES(X) X(int, int) X(uint32, uint32_t) X(long, long) X(uint64, uint64_t)
ATOMIC_TYPES(ATOMICS)

/* An odd address, and the last bytes of the heap. */
static void untyped(char *end) {
    int next = (me + 1) % n_pes;
    char back[9] = {0};
    shmem_putmem(end - 11, "abcdefgh", 8, next);
    shmem_putmem(end - 3, "ij", 2, next);
    shmem_putmem(end - 1, "k", 1, next);
    shmem_barrier_all();
    CHECK(memcmp(end - 11, "abcdefghijk", 11) == 0);
    shmem_getmem(back, end - 8, 8, next);
    CHECK(strcmp(back, "defghijk") == 0);
    shmem_get32(back, end - 4, 1, next);
    CHECK(strcmp(back, "hijkhijk") == 0);
    shmem_barrier_all();
}

static void counted(long *word) {
    shmemx_cntr_t counter;
    CHECK(!shmemx_cntr_create(&counter));
    for (int bound = 1; bound >= 0; bound--) {
        shmemx_ctx_bind_cntr(SHMEM_CTX_DEFAULT, SHMEMX_CNTR_PUT | SHMEMX_CNTR_GET, bound ? counter : SHMEMX_CNTR_INVALID);
        for (long i = 0; i < 100; i++) {
            shmem_long_p(word, i, me);
            shmem_ctx_quiet(SHMEM_CTX_DEFAULT);
            CHECK(shmem_long_g(word, me) == i);
        }
        CHECK(shmemx_cntr_read(counter) == 200);
    }
    shmemx_cntr_destroy(counter);
}

/* As around any call, the compiler must look at `done` anew on each turn. */
static void polled(void) {
    static int done;
    static long turns;
    if (me == 0) {
        for (long turn = 1; !done; turn++) shmem_long_p(&turns, turn, 1);
    } else if (me == 1) {
        shmem_long_wait_until(&turns, SHMEM_CMP_GT, 1000);
        shmem_int_p(&done, 1, 0);
    }
    shmem_barrier_all();
}

int main(void) {
    shmem_init();
    me = shmem_my_pe(), n_pes = shmem_n_pes();
    size_t bytes = shmemx_heap_available();
    char *heap = shmem_malloc(bytes);
    shmem_team_t reversed;
    shmem_ctx_t ctx;
    CHECK(heap && !shmem_team_split_strided(SHMEM_TEAM_WORLD, n_pes - 1, -1, n_pes, NULL, 0, &reversed));
    CHECK(!shmem_team_create_ctx(reversed, 0, &ctx));
    int next = (me + 1) % n_pes;
#define RUN(NAME, TYPE) NAME##_words(heap, ctx, n_pes - 1 - next), NAME##_words(global, SHMEM_CTX_DEFAULT, next);
    TYPES(RUN)
#define RUN_ATOMICS(NAME, TYPE) NAME##_atomics(heap, ctx, n_pes - 1), NAME##_atomics(global, SHMEM_CTX_DEFAULT, 0);
    ATOMIC_TYPES(RUN_ATOMICS)
    untyped(heap + bytes);
    counted((long *)heap);
    polled();
    shmem_finalize();
    return 0;
}
