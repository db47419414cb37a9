/* Volatile arguments to waits, tests and locks. It is also valid C++. */
#include <shmemx.h>
#include <stdio.h>

#define CHECK(condition) \
    do { \
        if (!(condition)) { \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            shmem_global_exit(1); \
        } \
    } while (0)

static int me, n_pes, right;

/* WAIT and TEST are the starts of the routines' names. */
#define WAITS(WAIT, TEST, TYPE) \
    do { \
        static volatile TYPE flags[2]; \
        const TYPE values[2] = {3, 4}; \
        size_t indices[2]; \
        CHECK(!TEST(&flags[0], SHMEM_CMP_EQ, 3)); \
        shmem_barrier_all(); \
        shmem_putmem((TYPE *)flags, values, sizeof values, right); \
        WAIT(&flags[0], SHMEM_CMP_EQ, 3); \
        WAIT##_all_vector(flags, 2, NULL, SHMEM_CMP_EQ, values); \
        WAIT##_all(flags, 2, NULL, SHMEM_CMP_GT, 2); \
        CHECK(flags[0] == 3 && flags[1] == 4 && TEST(&flags[1], SHMEM_CMP_EQ, 4)); \
        CHECK(WAIT##_any(flags, 2, NULL, SHMEM_CMP_EQ, 4) == 1 && TEST##_any(flags, 2, NULL, SHMEM_CMP_EQ, 4) == 1); \
        CHECK(WAIT##_some(flags, 2, indices, NULL, SHMEM_CMP_EQ, 4) == 1 && indices[0] == 1); \
        CHECK(TEST##_some(flags, 2, indices, NULL, SHMEM_CMP_EQ, 3) == 1 && indices[0] == 0); \
        CHECK(WAIT##_any_vector(flags, 2, NULL, SHMEM_CMP_EQ, values) < 2); \
        CHECK(TEST##_any_vector(flags, 2, NULL, SHMEM_CMP_NE, values) == SIZE_MAX); \
        CHECK(WAIT##_some_vector(flags, 2, indices, NULL, SHMEM_CMP_EQ, values) == 2); \
        CHECK(TEST##_some_vector(flags, 2, indices, NULL, SHMEM_CMP_EQ, values) == 2); \
        CHECK(!TEST##_all(flags, 2, NULL, SHMEM_CMP_EQ, 3) && TEST##_all_vector(flags, 2, NULL, SHMEM_CMP_EQ, values)); \
    } while (0)
#define TYPED(NAME, TYPE) WAITS(shmem_##NAME##_wait_until, shmem_##NAME##_test, TYPE);
#define GENERIC(NAME, TYPE) WAITS(shmem_wait_until, shmem_test, TYPE);

static void waits(void) {
    static volatile uint64_t word;
    static volatile long flag;
    static volatile int small;
    TALLY_EACH_P2P(TYPED)
#if defined(__cplusplus) || __STDC_VERSION__ >= 201112L
    TALLY_EACH_P2P(GENERIC)
#endif
    shmem_uint64_atomic_set((uint64_t *)&word, 7, right);
    shmem_long_p((long *)&flag, 8, right);
    shmem_int_p((int *)&small, 9, right);
    CHECK(shmem_signal_wait_until(&word, SHMEM_CMP_NE, 0) == 7 && shmem_signal_fetch(&word) == 7);
    shmem_wait(&flag, 0);
    shmem_wait_until(&flag, SHMEM_CMP_EQ, 8);
    shmem_int_wait(&small, 0);
    CHECK(flag == 8 && small == 9);
    CHECK(shmem_int_test_all(NULL, 0, NULL, SHMEM_CMP_EQ, 0));
}

static void locks(void) {
    static volatile long lock;
    static long plain_lock;
    static int total;
    /* The routines still have the types that the standard gives them. */
    void (*set)(long *) = shmem_set_lock;
    __typeof__(&shmem_clear_lock) clear = &shmem_clear_lock;
    int (*test)(int *, int, int) = shmem_int_test;
    shmem_set_lock(&lock);
    shmem_int_p(&total, shmem_int_g(&total, 0) + 1, 0);
    shmem_clear_lock(&lock);
    while (shmem_test_lock(&lock)) {}
    shmem_int_p(&total, shmem_int_g(&total, 0) + 1, 0);
    shmem_clear_lock(&lock);
    set(&plain_lock);
    __extension__ clear(&plain_lock);
    shmem_barrier_all();
    CHECK(test(&total, SHMEM_CMP_EQ, me == 0 ? 2 * n_pes : 0));
}

int main(void) {
    shmem_init();
    me = shmem_my_pe(), n_pes = shmem_n_pes(), right = (me + 1) % n_pes;
    waits();
    locks();
#ifdef __cplusplus
    void complex_numbers();
    complex_numbers();
#endif
    puts("passed");
    shmem_finalize();
    return 0;
}
