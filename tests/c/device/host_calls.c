/* The device heap and the host's calls on it, on any kind of device. Each argument names a scenario. */
#include <complex.h>

#include "buffers.h"

enum { MIB = 1 << 20 };

/* Blocks are aligned, zeroed and reused, and the heap grows under blocks that are in use. */
static void heap(void) {
    CHECK(shmemg_malloc(0) == NULL && shmemg_calloc(0, 8) == NULL && shmemg_align(64, 0) == NULL);
    shmemg_free(NULL);
    char *first = shmemg_malloc(1000), *aligned = shmemg_align(4096, 10);
    CHECK(first && aligned && (uintptr_t)aligned % 4096 == 0 && shmem_addr_accessible(first, right));
    CHECK(shmem_ptr(first, me) == first);
    fill(first, me, 1000);
    char *large = shmemg_malloc(70 * MIB);
    CHECK(large);
    /* This put crosses from one chunk of the heap into the next. */
    shmem_putmem(large + 32 * MIB - 4500, first, 1000, right);
    shmem_putmem(large + 70 * MIB - 1000, first, 1000, right);
    shmem_barrier_all();
    CHECK(holds(large + 32 * MIB - 4500, left, 1000) && holds(large + 70 * MIB - 1000, left, 1000));
    shmemg_free(first);
    long *zeroed = shmemg_calloc(100, sizeof(long));
    CHECK((char *)zeroed == first && load_long(zeroed) == 0 && load_long(zeroed + 99) == 0);
    shmemg_free(zeroed), shmemg_free(large), shmemg_free(aligned);
}

/* A context that is older than the device takes device memory as the local side too. */
static void older_context(void) {
    static long global[2];
    shmem_ctx_t ctx;
    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) == 0);
    shmem_ctx_long_p(ctx, global, 1, right);
    shmem_ctx_quiet(ctx);
    long *device = shmemg_malloc(2 * sizeof(long)), value = 100 + me;
    store(device, &value, sizeof value);
    shmem_ctx_long_put(ctx, global + 1, device, 1, right);
    shmem_ctx_long_atomic_fetch_add_nbi(ctx, device + 1, global, 1, right);
    shmem_ctx_destroy(ctx);
    shmem_barrier_all();
    CHECK(global[0] == 2 && global[1] == 100 + left && load_long(device + 1) == 1);
    shmemg_free(device);
}

static void atomics(void) {
    struct { long sum, least; int narrow, beside; double real; } *words = shmemg_calloc(1, sizeof *words), seen;
    for (int round = 1; round <= 10; round++) {
        shmem_long_atomic_add(&words->sum, round, 0);
        shmem_int_atomic_fetch_add(&words->narrow, -1, 0);
        shmemx_long_atomic_min(&words->least, -round - me, 0);
        shmemx_double_atomic_add(&words->real, 0.5, 0);
    }
    shmem_barrier_all();
    shmem_getmem(&seen, words, sizeof seen, 0);
    CHECK(seen.sum == 55 * n_pes && seen.narrow == -10 * n_pes && seen.beside == 0);
    CHECK(seen.least == -9 - n_pes && seen.real == 5.0 * n_pes);
    shmemg_free(words);
}

static void waits(void) {
    int *flags = shmemg_calloc(n_pes, sizeof(int));
    uint64_t *signal = shmemg_calloc(1, sizeof *signal);
    CHECK(!shmem_int_test(flags + me, SHMEM_CMP_NE, 0));
    for (int pe = 0; pe < n_pes; pe++) shmem_int_atomic_set(flags + me, -1, pe);
    shmem_int_wait_until_all(flags, n_pes, NULL, SHMEM_CMP_LT, 0);
    shmem_signal_add(signal, 7, right);
    CHECK(shmem_signal_wait_until(signal, SHMEM_CMP_GE, 1) == 7 && shmem_signal_fetch(signal) == 7);
    shmemg_free(flags), shmemg_free(signal);
}

/* A block goes round the ring with no call after the first, triggered by signal words in device memory. */
static void triggers(void) {
    const size_t bytes = 300000;
    char *block = shmemg_malloc(bytes);
    uint64_t *signal = shmemg_calloc(1, sizeof *signal);
    shmemx_cntr_t arrived, sent;
    CHECK(shmemx_cntr_from_signal(signal, &arrived) == 0 && shmemx_cntr_create(&sent) == 0);
    fill(block, me, bytes);
    shmem_barrier_all();
    shmemx_ctx_bind_cntr(SHMEM_CTX_DEFAULT, SHMEMX_CNTR_PUT, sent);
    if (right != 0)
        shmemx_putmem_signal_triggered(SHMEM_CTX_DEFAULT, block, block, bytes, signal, 1, SHMEM_SIGNAL_SET, right,
                                       arrived, me != 0);
    while (right != 0 && shmemx_cntr_read(sent) == 0) usleep(1000);
    CHECK(shmemx_cntr_wait(arrived, me != 0, -1) == 0 && holds(block, 0, bytes));
    shmemx_ctx_bind_cntr(SHMEM_CTX_DEFAULT, SHMEMX_CNTR_PUT, SHMEMX_CNTR_INVALID);
    shmemx_cntr_destroy(arrived), shmemx_cntr_destroy(sent);
    shmemg_free(block), shmemg_free(signal);
}

/* Many bulk transfers at once, so that some must wait for a staging area. */
static void crowd(void) {
    enum { BLOCKS = 3, BYTES = 150000 };
    char *source = shmemg_malloc(BYTES), *blocks = shmemg_malloc((size_t)n_pes * BLOCKS * BYTES);
    fill(source, me, BYTES);
    for (int block = 0; block < BLOCKS; block++)
        for (int pe = 0; pe < n_pes; pe++) shmem_putmem_nbi(blocks + (me * BLOCKS + block) * BYTES, source, BYTES, pe);
    shmem_barrier_all();
    for (int block = 0; block < n_pes * BLOCKS; block++) CHECK(holds(blocks + block * BYTES, block / BLOCKS, BYTES));
    shmemg_free(source), shmemg_free(blocks);
}

/* A reduction gives the same bits in device memory as in host memory. A long double's padding does not count. */
#define SAME_BITS(TYPE, REDUCE, VALUE)                                                                        \
    for (size_t count = 3; count <= 3000; count *= 1000) {                                                    \
        TYPE *host = shmem_calloc(2 * count, sizeof(TYPE)), *device = shmemg_calloc(2 * count, sizeof(TYPE)); \
        TYPE *result = calloc(count, sizeof(TYPE));                                                           \
        size_t compared = _Generic(*host, long double: 10, default: sizeof(TYPE));                            \
        DESCRIBE("in %s of %zu", #REDUCE, count);                                                             \
        for (size_t index = 0; index < count; index++) host[index] = VALUE;                                   \
        store(device, host, count * sizeof(TYPE));                                                            \
        shmem_barrier_all();                                                                                  \
        CHECK(REDUCE(SHMEM_TEAM_WORLD, host + count, host, count) == 0);                                      \
        CHECK(REDUCE(SHMEM_TEAM_WORLD, device + count, device, count) == 0);                                  \
        shmem_getmem(result, device + count, count * sizeof(TYPE), me);                                       \
        for (size_t index = 0; index < count; index++)                                                        \
            CHECK(memcmp(result + index, host + count + index, compared) == 0);                               \
        shmem_free(host), shmemg_free(device), free(result);                                                  \
    }

/* The values are small enough that no order of the steps rounds. */
static void reductions(void) {
    SAME_BITS(signed char, shmem_schar_min_reduce, index * 7 + me * 90)
    SAME_BITS(unsigned short, shmem_ushort_xor_reduce, index * 77 << me)
    SAME_BITS(long, shmem_long_prod_reduce, index * 1000003 - me)
    SAME_BITS(float, shmem_float_sum_reduce, index / 4.0 - me)
    SAME_BITS(double, shmem_double_max_reduce, (index + me) % 5 - 2.5)
    SAME_BITS(double complex, shmem_complexd_prod_reduce, 1 + index % 9 + (me + 1) * I)
    SAME_BITS(long double, shmem_longdouble_sum_reduce, index + me)
    SAME_BITS(shmemx_half_t, shmemx_half_sum_reduce, (shmemx_half_t){0x4000 + (index + me) % 4 * 0x100})
    SAME_BITS(shmemx_bfloat16_t, shmemx_bfloat16_sum_reduce, (shmemx_bfloat16_t){0x4000 + (index + me) % 4 * 0x20})
}

/* Prints whether each of three allocations succeeded. The host's heap works afterwards. */
static void allocate(void) {
    void *small = shmemg_malloc(100), *large = shmemg_calloc(40, MIB), *again = shmemg_malloc(100);
    printf("%d%d%d\n", small != NULL, large != NULL, again != NULL);
    long *word = shmem_calloc(1, sizeof *word);
    shmem_long_p(word, me + 1, right);
    if (again) shmem_long_p(again, me, right);
    shmem_barrier_all();
    CHECK(*word == left + 1 && (!again || load_long(again) == left));
}

static void no_device(void) {}

/* A second job in the process opens its device again. */
static void restart(void) {
    shmem_finalize();
    start(SHMEM_DEVICE_HOST_INIT);
}

static void provides_nothing(void) {
    int provided;
    CHECK(shmem_init_thread(SHMEM_THREAD_MULTIPLE | SHMEM_DEVICE_HOST_INIT, &provided) == 0);
    CHECK(provided == SHMEM_THREAD_MULTIPLE);
    shmem_finalize();
}

/* PE 1 vanishes with status 0 while PE 0 has bulk transfers to it under way. */
static void target_leaves(void) {
    static int has_begun;
    char *block = shmemg_malloc(8 * MIB);
    while (me == 0) {
        shmem_putmem_nbi(block, block, 8 * MIB, 1);
        shmem_int_atomic_set(&has_begun, 1, 1);
        shmem_quiet();
    }
    shmem_int_wait_until(&has_begun, SHMEM_CMP_EQ, 1);
    _exit(0);
}

static void unequal_heaps(void) { me == 0 ? shmemg_malloc(64) : shmem_malloc(64); }
static void wrong_free(void) { shmem_free(shmemg_malloc(64)); }
static void wrong_device_free(void) { shmemg_free(shmem_malloc(64)); }
static void lock(void) { shmem_set_lock(shmemg_calloc(1, sizeof(long))); }

static void overrun(void) {
    char *block = shmemg_malloc(100);
    shmem_putmem(block, pattern(0, 101), 101, right);
}

static void use_after_free(void) {
    long *block = shmemg_malloc(100);
    shmemg_free(block);
    shmem_long_p(block, 1, right);
}

static void changed_source(void) {
    long *block = shmemg_calloc(2, sizeof(long));
    shmem_long_put_nbi(block + 1, block, 1, right);
    shmem_long_atomic_fetch_inc(block, me);
    shmem_quiet();
}

static void wait_for_ever(void) { shmem_long_wait_until(shmemg_calloc(1, sizeof(long)), SHMEM_CMP_EQ, 5); }

static void stream_call(void) {
    shmemg_malloc(8);
    shmemx_quiet_on_stream(NULL);
}

int main(int count, char **arguments) {
    const struct scenario scenarios[] = {
        SCENARIO(heap),           SCENARIO(older_context),  SCENARIO(atomics),           SCENARIO(waits),
        SCENARIO(triggers),       SCENARIO(crowd),          SCENARIO(reductions),        SCENARIO(allocate),
        SCENARIO(no_device),      SCENARIO(restart),        SCENARIO(provides_nothing),  SCENARIO(unequal_heaps),
        SCENARIO(wrong_free),     SCENARIO(lock),           SCENARIO(wrong_device_free), SCENARIO(overrun),
        SCENARIO(use_after_free), SCENARIO(changed_source), SCENARIO(wait_for_ever),     SCENARIO(stream_call),
        SCENARIO(target_leaves)};
    start(0);
    for (int index = 1; index < count; index++) run_scenario(scenarios, COUNT(scenarios), arguments[index]);
    shmem_finalize();
}
