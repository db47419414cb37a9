/* The routines of shmemx.h. Each PE works on its right neighbour. */
#include <shmemx.h>

#include "../check.h"

enum { FOR_EVER = -1, LARGE = 300000 };
static int me, n_pes, left, right;
static char source[LARGE], dest[LARGE];

static shmemx_cntr_t new_counter(void) {
    shmemx_cntr_t counter = SHMEMX_CNTR_INVALID;
    CHECK(shmemx_cntr_create(&counter) == 0 && shmemx_cntr_read(counter) == 0);
    return counter;
}

/* Stays out of the library until the word has the value. */
static void sleep_until(const uint64_t *word, uint64_t value) {
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) != value) usleep(1000);
}

static void counting(void) {
    static long word, fetched;
    static uint64_t signal;
    shmemx_cntr_t puts = new_counter(), others = new_counter();
    shmem_ctx_t ctx;
    CHECK(shmem_ctx_create(0, &ctx) == 0);
    CHECK(shmemx_ctx_bind_cntr(ctx, SHMEMX_CNTR_PUT, puts) == 0);
    CHECK(shmemx_ctx_bind_cntr(ctx, SHMEMX_CNTR_GET | SHMEMX_CNTR_AMO, others) == 0);
    CHECK(shmemx_ctx_bind_cntr(ctx, 8, puts) == SHMEMX_INVALID);

    memset(source, me + 1, LARGE);
    shmem_ctx_putmem_nbi(ctx, dest, source, LARGE, right);
    CHECK(shmemx_cntr_wait(puts, 1, FOR_EVER) == 0);
    shmem_sync_all();
    CHECK(dest[0] == left + 1 && dest[LARGE - 1] == left + 1);
    shmem_sync_all();

    shmem_ctx_char_p(ctx, dest, 1, right);
    shmem_ctx_char_iput(ctx, dest + 1, source, 3, 2, 5000, right);
    shmem_ctx_putmem_signal(ctx, dest + 20000, source, 100000, &signal, 1, SHMEM_SIGNAL_ADD, right);
    shmem_ctx_putmem(ctx, NULL, NULL, 0, right);
    shmem_char_p(dest + 2, 1, right);
    shmem_ctx_long_atomic_add(ctx, &word, 5, right);
    CHECK(shmemx_cntr_wait(others, 1, FOR_EVER) == 0);
    shmem_ctx_long_get_nbi(ctx, &fetched, &word, 1, right);
    CHECK(shmemx_cntr_wait(others, 2, FOR_EVER) == 0 && fetched == 5);
    shmem_ctx_quiet(ctx);
    CHECK(shmemx_cntr_read(puts) == 5 && shmemx_cntr_read(others) == 2 && shmemx_cntr_read_errors(puts) == 0);
    CHECK(shmemx_cntr_wait(puts, 5, 0) == 0 && shmemx_cntr_wait(puts, 6, 5) == SHMEMX_TIMED_OUT);

    CHECK(shmemx_ctx_bind_cntr(ctx, SHMEMX_CNTR_PUT, SHMEMX_CNTR_INVALID) == 0);
    shmem_ctx_char_p(ctx, dest, 1, right);
    shmem_ctx_quiet(ctx);
    CHECK(shmemx_cntr_read(puts) == 5);
    /* A counter may go while it is still bound. */
    shmemx_cntr_destroy(others);
    CHECK(shmem_ctx_long_atomic_fetch(ctx, &word, right) == 5);
    shmem_ctx_destroy(ctx);
    shmemx_cntr_destroy(puts);
    shmemx_cntr_destroy(SHMEMX_CNTR_INVALID);
}

static void waiting_for_any(void) {
    static uint64_t arrivals;
    shmemx_cntr_t counters[2] = {new_counter()};
    size_t index = 9;
    CHECK(shmemx_cntr_from_signal(&arrivals, &counters[1]) == 0);
    CHECK(shmemx_cntr_wait_any(counters, (uint64_t[]){1, 3}, 2, 1, &index) == SHMEMX_TIMED_OUT && index == 9);
    CHECK(shmemx_cntr_wait_any(NULL, NULL, 0, FOR_EVER, &index) == SHMEMX_INVALID);
    shmem_sync_all();
    shmem_signal_add(&arrivals, 3, right);
    CHECK(shmemx_cntr_wait_any(counters, (uint64_t[]){1, 3}, 2, FOR_EVER, &index) == 0 && index == 1);
    shmemx_cntr_add(counters[0], 2);
    CHECK(shmemx_cntr_wait_any(counters, (uint64_t[]){2, 4}, 2, FOR_EVER, &index) == 0 && index == 0);
    CHECK(shmemx_cntr_read(counters[1]) == 3);
}

/* A message goes round the ring while every PE sleeps. */
static void triggered_relay(void) {
    static uint64_t arrived, tally, message, copy;
    const uint64_t original = 0xfeed;
    shmemx_cntr_t arrival, start = new_counter();
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    CHECK(shmemx_cntr_from_signal(&arrived, &arrival) == 0);
    CHECK(shmemx_putmem_signal_triggered(ctx, &message, me == 0 ? &original : &message, 8, &arrived, 1,
                                         SHMEM_SIGNAL_ADD, right, me == 0 ? start : arrival, 1) == 0);
    CHECK(shmemx_putmem_triggered(ctx, &copy, &message, 8, left, arrival, 1) == 0);
    for (int pe = 0; pe < n_pes; pe++) CHECK(shmemx_uint64_atomic_add_triggered(ctx, &tally, 2, pe, arrival, 1) == 0);
    shmem_barrier_all();
    CHECK(arrived == 0 && tally == 0 && copy == 0);
    shmem_barrier_all();

    if (me == 0) shmemx_cntr_add(start, 1);
    sleep_until(&copy, original);
    sleep_until(&tally, 2 * n_pes);
    shmem_barrier_all();
    CHECK(arrived == 1 && tally == 2 * (uint64_t)n_pes && message == original);
}

static void cancelling(void) {
    static uint64_t total;
    shmemx_cntr_t counter = new_counter(), doomed = new_counter();
    for (int threshold = 1; threshold <= 40; threshold++)
        shmemx_uint64_atomic_add_triggered(SHMEM_CTX_DEFAULT, &total, threshold, right, counter, threshold);
    CHECK(shmemx_cntr_cancel_triggered(counter, 11) == 30);
    shmemx_cntr_add(counter, 100);
    shmem_uint64_wait_until(&total, SHMEM_CMP_GE, 55);
    shmem_barrier_all();
    CHECK(total == 55 && shmemx_cntr_cancel_triggered(counter, 0) == 0);

    /* The context keeps the destroyed counter rising, but nothing waits on it any more. */
    shmem_ctx_t ctx;
    shmem_ctx_create(0, &ctx);
    shmemx_ctx_bind_cntr(ctx, SHMEMX_CNTR_PUT, doomed);
    shmemx_uint64_atomic_add_triggered(SHMEM_CTX_DEFAULT, &total, 1, right, doomed, 1);
    shmemx_cntr_destroy(doomed);
    shmem_ctx_char_p(ctx, dest, 0, right);
    shmem_ctx_destroy(ctx);
    usleep(20000);
    /* This one never fires, and holds up neither the barrier nor finalize. */
    shmemx_uint64_atomic_add_triggered(SHMEM_CTX_DEFAULT, &total, 1, right, counter, 1000);
    shmem_barrier_all();
    CHECK(total == 55);
}

static void nonblocking_collectives(void) {
    static int sent[16], received[16];
    static long double mine, sum;
    static uint64_t bits, all_bits;
    shmemx_cntr_t done = new_counter();
    for (int pe = 0; pe < n_pes; pe++) sent[pe] = 100 * me + pe;
    memset(source, me + 1, LARGE);
    mine = me + 0.5L, bits = 1u << me;
    shmem_barrier_all();

    CHECK(shmemx_team_sync_nb(SHMEM_TEAM_WORLD, done) == 0);
    CHECK(shmemx_broadcastmem_nb(SHMEM_TEAM_WORLD, dest, source, LARGE, n_pes - 1, done) == 0);
    CHECK(shmemx_alltoallmem_nb(SHMEM_TEAM_WORLD, received, sent, sizeof(int), done) == 0);
    CHECK(shmemx_longdouble_sum_reduce_nb(SHMEM_TEAM_WORLD, &sum, &mine, 1, done) == 0);
    CHECK(shmemx_uint64_or_reduce_nb(SHMEM_TEAM_WORLD, &all_bits, &bits, 1, done) == 0);
    sleep_until(&all_bits, (1u << n_pes) - 1);
    CHECK(shmemx_cntr_wait(done, 5, FOR_EVER) == 0);
    CHECK(dest[0] == n_pes && dest[LARGE - 1] == n_pes && sum == n_pes * n_pes / 2.0L);
    for (int pe = 0; pe < n_pes; pe++) CHECK(received[pe] == 100 * pe + me);
}

/* Expects a heap capped at 8 MiB, and nodes of equal size. */
static void queries(void) {
    const size_t mebibyte = 1 << 20;
    CHECK(shmemx_heap_used() == 0 && shmemx_heap_available() == 8 * mebibyte);
    CHECK(shmem_malloc(mebibyte) && shmemx_heap_used() == mebibyte && shmemx_heap_available() == 7 * mebibyte);
    int per_node = shmem_team_n_pes(SHMEM_TEAM_SHARED);
    CHECK(shmemx_n_nodes() * per_node == n_pes && shmemx_node_of(n_pes) == -1 && shmemx_node_of(-1) == -1);
    for (int pe = 0; pe < n_pes; pe++) CHECK(shmemx_node_of(pe) == pe / per_node);
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {
        SCENARIO(counting), SCENARIO(waiting_for_any), SCENARIO(triggered_relay),
        SCENARIO(cancelling), SCENARIO(nonblocking_collectives), SCENARIO(queries),
    };
    CHECK(argc == 2);
    shmem_init();
    me = shmem_my_pe(), n_pes = shmem_n_pes(), left = (me + n_pes - 1) % n_pes, right = (me + 1) % n_pes;
    run_scenario(scenarios, COUNT(scenarios), argv[1]);
    shmem_finalize();
    return 0;
}
