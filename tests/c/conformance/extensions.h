/* The typed atomics and the 16-bit reductions of shmemx.h. */
#include <math.h>

#define X_CALL(NAME, routine, ...) \
    (form == GENERIC + WITH_CONTEXT ? shmemx_##routine(backwards, __VA_ARGS__) \
     : form == GENERIC              ? shmemx_##routine(__VA_ARGS__) \
     : form == WITH_CONTEXT         ? shmemx_ctx_##NAME##_##routine(backwards, __VA_ARGS__) \
                                    : shmemx_##NAME##_##routine(__VA_ARGS__))

#define X_STEP(NAME, TYPE, name, next) do { \
        TYPE value = (TYPE)(int64_t)draw(); \
        switch (step % 3) { \
        case 0: FETCHES(X_CALL(NAME, atomic_fetch_##name, word, value, pe), next); break; \
        case 1: POSTS(X_CALL(NAME, atomic_##name, word, value, pe), next); break; \
        default: FETCHES_LATER(X_CALL(NAME, atomic_fetch_##name##_nbi, &fetched, word, value, pe), next); \
        } \
    } while (0)

#define EXTREMES(NAME, TYPE) ATOMIC_CHECK(extremes_##NAME, TYPE, 1, \
    for (int step = 0; step < 9; step++) { \
        X_STEP(NAME, TYPE, min, value < model ? value : model); \
        X_STEP(NAME, TYPE, max, value > model ? value : model); \
    })
WORDS(EXTREMES)
REALS(EXTREMES)

#define REAL_SUMS(NAME, TYPE) \
    ATOMIC_CHECK(sums_##NAME, TYPE, 1, for (int step = 0; step < 3; step++) X_STEP(NAME, TYPE, add, model + value)) \
    static void specials_##NAME(void) { \
        static TYPE word; \
        shmemx_cntr_t go; \
        shmem_##NAME##_atomic_swap(&word, NAN, right); \
        CHECK(isnan(shmemx_##NAME##_atomic_fetch_min(&word, 0.0, right))); \
        CHECK(shmemx_##NAME##_atomic_fetch_min(&word, -NAN, right) == 0); \
        CHECK(shmemx_##NAME##_atomic_fetch_max(&word, NAN, right) == 0); \
        CHECK(!signbit(shmemx_##NAME##_atomic_fetch_min(&word, -0.0, right))); \
        CHECK(signbit(shmemx_##NAME##_atomic_fetch_max(&word, 0.0, right))); \
        CHECK(!signbit(shmemx_##NAME##_atomic_fetch_add(&word, NAN, right))); \
        CHECK(isnan(shmemx_##NAME##_atomic_fetch_max(&word, -1.0, right))); \
        CHECK(shmemx_cntr_create(&go) == 0); \
        shmemx_##NAME##_atomic_add_triggered(SHMEM_CTX_DEFAULT, &word, 2.5, right, go, 1); \
        shmemx_cntr_add(go, 1); \
        shmem_barrier_all(); \
        CHECK(word == 1.5); \
        shmemx_cntr_destroy(go); \
    }
REALS(REAL_SUMS)

static void more_atomics(void) {
#define RUN_EXTREMES(NAME, TYPE) extremes_##NAME();
#define RUN_REAL_SUMS(NAME, TYPE) sums_##NAME(), specials_##NAME();
    WORDS(RUN_EXTREMES) REALS(RUN_EXTREMES) REALS(RUN_REAL_SUMS)
}

/* The 16-bit float with `digits` bits of fraction that is nearest to an integer; a tie goes to the even one. */
static uint16_t encode(int64_t value, int digits) {
    uint64_t size = value < 0 ? -value : value;
    if (size == 0) return 0;
    int exponent = 63 - __builtin_clzll(size), bias = (1 << (14 - digits)) - 1;
    uint64_t scaled = size << digits, whole = scaled >> exponent, twice_rest = 2 * (scaled - (whole << exponent));
    whole += twice_rest + whole % 2 > (uint64_t)1 << exponent;
    return (uint16_t)((value < 0) << 15 | (((exponent + bias - 1) << digits) + whole));
}

/* Only PEs 0 and 1 have large operands, and the others' change nothing. So one step rounds, whatever the order. */
static int64_t short_operand(int kind, uint64_t salt, int pe, size_t index, int digits) {
    int64_t value = datum(salt, pe, index);
    if (kind == PROD) return pe < 2 ? value % 127 * 2 + 1 : value % 2 ? 1 : -1;
    if (kind >= SUM) return pe < 2 ? (value % (1 << digits) | 1) * (pe ? 1 : 8) : 0;
    return value % (1 << digits);
}

#define SHORT_REDUCE(NAME, name) \
    (is_blocking ? shmemx_##NAME##_##name##_reduce(SHMEM_TEAM_WORLD, dest, source, count) \
                 : shmemx_##NAME##_##name##_reduce_nb(SHMEM_TEAM_WORLD, dest, source, count, done) || \
                       shmemx_cntr_wait(done, ++started, -1))

#define SHORT_FLOATS(NAME, digits) \
    static void reduce_##NAME(int kind, int is_blocking, size_t count, shmemx_cntr_t done) { \
        DESCRIBE("(" #NAME ", kind %d, %zu elements)", kind, count); \
        shmemx_##NAME##_t *dest = (shmemx_##NAME##_t *)some_buffer(0), *source = (shmemx_##NAME##_t *)some_buffer(1); \
        uint64_t salt = draw(), started = shmemx_cntr_read(done); \
        for (size_t i = 0; i < count; i++) source[i].bits = encode(short_operand(kind, salt, me, i, digits), digits); \
        shmem_sync_all(); \
        CHECK(!(kind == MAX ? SHORT_REDUCE(NAME, max) : kind == MIN ? SHORT_REDUCE(NAME, min) \
                : kind == SUM ? SHORT_REDUCE(NAME, sum) : kind == PROD ? SHORT_REDUCE(NAME, prod) \
                : kind == INSCAN ? shmemx_##NAME##_sum_inscan(SHMEM_TEAM_WORLD, dest, source, count) \
                                 : shmemx_##NAME##_sum_exscan(SHMEM_TEAM_WORLD, dest, source, count))); \
        for (size_t i = 0; i < count; i++) { \
            int64_t total = 0; \
            for (int pe = 0; pe < (kind == INSCAN ? me + 1 : kind == EXSCAN ? me : n_pes); pe++) { \
                int64_t operand = short_operand(kind, salt, pe, i, digits); \
                if (pe == 0) total = operand; \
                else fold_int64(kind, &total, 0, &operand); \
            } \
            CHECK(dest[i].bits == encode(total, digits)); \
        } \
        shmem_sync_all(); \
    }
SHORT_FLOATS(half, 10)
SHORT_FLOATS(bfloat16, 7)

static void short_floats(void) {
    shmemx_cntr_t done;
    CHECK(shmemx_cntr_create(&done) == 0);
    for (int kind = MAX; kind <= EXSCAN; kind++) {
        for (int is_blocking = 0; is_blocking < 2; is_blocking++) {
            reduce_half(kind, is_blocking, 1 + draw() % (draw() % 2 ? 100 : 20000), done);
            reduce_bfloat16(kind, is_blocking, 1 + draw() % (draw() % 2 ? 100 : 20000), done);
        }
    }
    shmemx_cntr_destroy(done);
}
