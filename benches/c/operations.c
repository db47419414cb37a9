/* Times one operation per row, in nanoseconds a call. PE 0 drives the point-to-point rows against the last PE.
 * The program keeps to OpenSHMEM 1.4, so that every library builds it. The rows that need Tally's counters are left
 * out where <shmemx.h> does not declare them. */
#include <shmem.h>
#if __has_include(<shmemx.h>)
#include <shmemx.h>
#endif

#include "timing.h"

#define TABLE_WORDS (1L << 17)
#define LEAST_NS 20000000

static int me, n_pes, far;
static long *words, *flag, *table, *source, *dest, *work[2], *agreed_ns;
static uint64_t *arrived;
static char *big, *local;
static long global_words[WORDS], lock, psync[2][SHMEM_SYNC_SIZE];
static volatile long sink;

/* A row is a function that makes n calls. */
#define ON_ALL(name, ...)                           \
    static void name(long n) {                      \
        for (long i = 0; i < n; i++) { __VA_ARGS__; } \
    }
#define ON_PE_0(name, ...)                          \
    static void name(long n) {                      \
        if (me != 0) return;                        \
        for (long i = 0; i < n; i++) { __VA_ARGS__; } \
        shmem_quiet();                              \
    }
#define SLOT (i & (WORDS - 1))

ON_PE_0(put8_quiet, shmem_putmem(words, local, 8, far); shmem_quiet())
ON_PE_0(get8, shmem_getmem(local, words, 8, far))
ON_PE_0(get8_quiet, shmem_getmem_nbi(local, words, 8, far); shmem_quiet())
ON_PE_0(add_quiet, shmem_long_atomic_add(words, 1, far); shmem_quiet())
ON_PE_0(put8_stream, shmem_long_p(words + SLOT, i, far))
ON_PE_0(get8_nbi_stream, shmem_getmem_nbi(local + 8 * SLOT, words + SLOT, 8, far);
        if (SLOT == WORDS - 1) shmem_quiet())
ON_PE_0(fetch_add, sink = shmem_long_atomic_fetch_add(words, 1, far))
ON_PE_0(add_stream, shmem_long_atomic_add(words + SLOT, 1, far))
ON_PE_0(put_64k, shmem_putmem(big, local, 65536, far); shmem_quiet())
ON_PE_0(put_1m, shmem_putmem(big, local, MIB, far); shmem_quiet())
ON_PE_0(get_1m, shmem_getmem(local, big, MIB, far))
ON_PE_0(put_32m, shmem_putmem(big, local, 32 * MIB, far); shmem_quiet())
ON_PE_0(iput_1k, shmem_long_iput((long *)big, (long *)local, 2, 1, 1024, far); shmem_quiet())
ON_PE_0(global_put8_quiet, shmem_putmem(global_words, local, 8, far); shmem_quiet())
ON_PE_0(global_fetch_add, sink = shmem_long_atomic_fetch_add(global_words, 1, far))

/* A pSync array may be used again only once every PE has left the call: alternate, or add a barrier. */
ON_ALL(barrier, shmem_barrier_all())
ON_ALL(reduce_8, shmem_long_sum_to_all(dest + (i & 1), source, 1, 0, 0, n_pes, work[i & 1], psync[i & 1]))
ON_ALL(reduce_1m, shmem_long_sum_to_all(dest, source, MIB / 8, 0, 0, n_pes, work[0], psync[0]);
       shmem_barrier_all())
ON_ALL(bcast_1m, shmem_broadcast64(dest, source, MIB / 8, 0, 0, 0, n_pes, psync[0]); shmem_barrier_all())
ON_ALL(alltoall_4k, shmem_alltoall64(dest, source, 4096 / 8, 0, 0, n_pes, psync[0]); shmem_barrier_all())
ON_ALL(lock_unlock, shmem_set_lock(&lock); shmem_clear_lock(&lock))
ON_ALL(malloc_free, shmem_free(shmem_malloc(4096)))

static void round_trip(long n) {
    static long turn;
    if (me != 0 && me != far) return;
    for (long i = 0; i < n; i++) {
        turn++;
        if (me == 0) shmem_long_p(flag, turn, far);
        shmem_long_wait_until(flag, SHMEM_CMP_EQ, turn);
        if (me == far) shmem_long_p(flag, turn, 0);
    }
}

/* Every PE adds to words and PEs that a xorshift generator picks. */
static void random_update(long n) {
    unsigned long state = 88172645463325252UL + me;
    for (long i = 0; i < n; i++) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        shmem_long_atomic_add(table + (state >> 8) % TABLE_WORDS, 1, (state >> 40) % n_pes);
    }
    shmem_quiet();
}

#ifdef SHMEMX_CNTR_PUT
/* The ctx_ rows run on a private context. Those that end with a quiet are here as a yardstick for the counted ones. */
static shmem_ctx_t private_context(void) {
    static shmem_ctx_t ctx;
    static bool is_open;
    require(is_open || shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) == 0, "shmem_ctx_create");
    is_open = true;
    return ctx;
}

#define ON_PRIVATE_CONTEXT(name, ...)                                       \
    static void name(long n) {                                              \
        if (me != 0) return;                                                \
        shmem_ctx_t ctx = private_context();                                \
        for (long i = 0; i < n; i++) { __VA_ARGS__; shmem_ctx_quiet(ctx); } \
    }

ON_PRIVATE_CONTEXT(ctx_put8_quiet, shmem_ctx_putmem(ctx, words, local, 8, far))
ON_PRIVATE_CONTEXT(ctx_get8_quiet, shmem_ctx_getmem_nbi(ctx, local, words, 8, far))
ON_PRIVATE_CONTEXT(ctx_add_quiet, shmem_ctx_long_atomic_add(ctx, words, 1, far))

static shmemx_cntr_t bind_counter(shmem_ctx_t ctx, long events) {
    shmemx_cntr_t counter;
    require(shmemx_cntr_create(&counter) == 0 && shmemx_ctx_bind_cntr(ctx, events, counter) == 0, "binding a counter");
    return counter;
}

static void unbind_counter(shmem_ctx_t ctx, long events, shmemx_cntr_t counter) {
    require(shmemx_ctx_bind_cntr(ctx, events, SHMEMX_CNTR_INVALID) == 0, "unbinding a counter");
    shmemx_cntr_destroy(counter);
}

/* Each operation is completed by a wait on a bound counter, in place of a quiet. */
#define COUNTED(name, context, events, ...)                                  \
    static void name(long n) {                                               \
        if (me != 0) return;                                                 \
        shmem_ctx_t ctx = context;                                           \
        shmemx_cntr_t done = bind_counter(ctx, events);                      \
        for (long i = 0; i < n; i++) {                                       \
            __VA_ARGS__;                                                     \
            require(shmemx_cntr_wait(done, i + 1, -1) == 0, "counter wait"); \
        }                                                                    \
        unbind_counter(ctx, events, done);                                   \
    }

COUNTED(put8_counted, SHMEM_CTX_DEFAULT, SHMEMX_CNTR_PUT, shmem_putmem(words, local, 8, far))
COUNTED(get8_counted, SHMEM_CTX_DEFAULT, SHMEMX_CNTR_GET, shmem_getmem_nbi(local, words, 8, far))
COUNTED(add_counted, SHMEM_CTX_DEFAULT, SHMEMX_CNTR_AMO, shmem_long_atomic_add(words, 1, far))
COUNTED(ctx_put8_counted, private_context(), SHMEMX_CNTR_PUT, shmem_ctx_putmem(ctx, words, local, 8, far))
COUNTED(ctx_get8_counted, private_context(), SHMEMX_CNTR_GET, shmem_ctx_getmem_nbi(ctx, local, words, 8, far))
COUNTED(ctx_add_counted, private_context(), SHMEMX_CNTR_AMO, shmem_ctx_long_atomic_add(ctx, words, 1, far))

/* put8_stream while a counter is bound to gets and atomics, which should cost the puts nothing. */
static void put8_stream_bound(long n) {
    shmemx_cntr_t unused = bind_counter(SHMEM_CTX_DEFAULT, SHMEMX_CNTR_GET | SHMEMX_CNTR_AMO);
    put8_stream(n);
    unbind_counter(SHMEM_CTX_DEFAULT, SHMEMX_CNTR_GET | SHMEMX_CNTR_AMO, unused);
}

/* A round trip whose answer is a triggered add, which the arrival of PE 0's signal releases. */
static void trigger_round_trip(long n) {
    static uint64_t turn;
    if (me == 0) {
        for (long i = 0; i < n; i++) {
            shmem_uint64_atomic_add(arrived, 1, far);
            shmem_uint64_wait_until(arrived, SHMEM_CMP_EQ, ++turn);
        }
    } else if (me == far) {
        shmemx_cntr_t arrivals;
        require(shmemx_cntr_from_signal(arrived, &arrivals) == 0, "shmemx_cntr_from_signal");
        for (long i = 0; i < n; i++) {
            require(shmemx_uint64_atomic_add_triggered(SHMEM_CTX_DEFAULT, arrived, 1, 0, arrivals, ++turn) == 0, "trigger");
            require(shmemx_cntr_wait(arrivals, turn, -1) == 0, "counter wait");
        }
        shmem_quiet();
        shmemx_cntr_destroy(arrivals);
    }
}
#endif

/* Rows run in this order. Counters and private contexts come last, so that they cannot affect the other rows. */
#define ROW(name) {#name, name}
static const struct row {
    const char *name;
    void (*run)(long);
} rows[] = {
    ROW(put8_quiet),  ROW(get8),        ROW(put8_stream), ROW(get8_nbi_stream),   ROW(fetch_add),
    ROW(add_stream),  ROW(round_trip),  ROW(random_update), ROW(put_64k),         ROW(put_1m),
    ROW(get_1m),      ROW(put_32m),     ROW(iput_1k),     ROW(global_put8_quiet), ROW(global_fetch_add),
    ROW(barrier),     ROW(reduce_8),    ROW(reduce_1m),   ROW(bcast_1m),          ROW(alltoall_4k),
    ROW(lock_unlock), ROW(malloc_free), ROW(get8_quiet), ROW(add_quiet),
#ifdef SHMEMX_CNTR_PUT
    ROW(put8_counted), ROW(get8_counted), ROW(add_counted), ROW(put8_stream_bound), ROW(trigger_round_trip),
    ROW(ctx_put8_quiet), ROW(ctx_get8_quiet), ROW(ctx_add_quiet),
    ROW(ctx_put8_counted), ROW(ctx_get8_counted), ROW(ctx_add_counted),
#endif
};

int main(int argc, char **argv) {
    (void)argc;
    for (int i = 0; i < SHMEM_SYNC_SIZE; i++) psync[0][i] = psync[1][i] = SHMEM_SYNC_VALUE;
    shmem_init();
    me = shmem_my_pe();
    n_pes = shmem_n_pes();
    far = n_pes - 1;
    words = symmetric(WORDS * sizeof(long));
    flag = symmetric(64);
    agreed_ns = symmetric(64);
    table = symmetric(TABLE_WORDS * sizeof(long));
    big = symmetric(32 * MIB);
    source = symmetric(MIB);
    dest = symmetric(MIB);
    work[0] = symmetric(MIB);
    work[1] = symmetric(MIB);
    arrived = symmetric(64);
    local = filled(aligned_alloc(PAGE, 32 * MIB), 1, 32 * MIB);

    for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        if (!is_selected(row->name, argv)) continue;
        double ns = median_ns_per_call(row->run, LEAST_NS, agreed_ns);
        if (me == 0) print_row(row->name, ns);
    }
    shmem_finalize();
    return 0;
}
