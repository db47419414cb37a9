// The volatile arguments of arguments.c in C++, and std::complex arguments to reductions and scans.
#include <complex>
#include <functional>
#include <type_traits>

#include "arguments.c"

static_assert(std::is_same<decltype(&shmem_set_lock), void (*)(long *)>::value, "the name is not overloaded");

// 1 + 2 + ... + n
static int triangle(int n) { return n * (n + 1) / 2; }

#define REDUCTIONS(NAME, PART) \
    do { \
        typedef std::complex<PART> Complex; \
        static Complex source, dest, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE]; \
        static long sync[SHMEM_REDUCE_SYNC_SIZE]; \
        const Complex unit(1, 2), *constant = &source; \
        const Complex sum = unit * PART(triangle(n_pes)); \
        const Complex through_me = unit * PART(triangle(me + 1)), before_me = unit * PART(triangle(me)); \
        Complex product = 1; \
        for (int pe = 0; pe < n_pes; pe++) product *= unit * PART(pe + 1); \
        source = unit * PART(me + 1); \
        GIVES(sum, shmem_##NAME##_sum_reduce(SHMEM_TEAM_WORLD, &dest, &source, 1)); \
        GIVES(product, shmem_##NAME##_prod_reduce(SHMEM_TEAM_WORLD, &dest, constant, 1)); \
        GIVES(through_me, shmem_##NAME##_sum_inscan(SHMEM_TEAM_WORLD, &dest, &source, 1)); \
        GIVES(before_me, shmem_##NAME##_sum_exscan(SHMEM_TEAM_WORLD, &dest, &source, 1)); \
        GIVES(sum, shmem_sum_reduce(SHMEM_TEAM_WORLD, &dest, constant, 1)); \
        GIVES(product, shmem_prod_reduce(SHMEM_TEAM_WORLD, &dest, &source, 1)); \
        GIVES(through_me, shmem_sum_inscan(SHMEM_TEAM_WORLD, &dest, &source, 1)); \
        GIVES(before_me, shmem_sum_exscan(SHMEM_TEAM_WORLD, &dest, &source, 1)); \
        GIVES(sum, shmem_##NAME##_sum_to_all(&dest, &source, 1, 0, 0, n_pes, work, sync)); \
        GIVES(product, shmem_##NAME##_prod_to_all(&dest, &source, 1, 0, 0, n_pes, work, sync)); \
        shmemx_cntr_t done; \
        shmemx_cntr_create(&done); \
        GIVES(sum, shmemx_##NAME##_sum_reduce_nb(SHMEM_TEAM_WORLD, &dest, &source, 1, done); \
              shmemx_cntr_wait(done, 1, -1)); \
        shmemx_cntr_destroy(done); \
        auto pointer = &shmem_##NAME##_sum_reduce; \
        GIVES(sum, pointer(SHMEM_TEAM_WORLD, (tally_##NAME##_t *)&dest, (tally_##NAME##_t *)&source, 1)); \
    } while (0)

#define GIVES(expected, call) \
    dest = -1; \
    shmem_barrier_all(); \
    call; \
    CHECK(dest == expected)

void complex_numbers() {
    REDUCTIONS(complexd, double);
    REDUCTIONS(complexf, float);
    static long word = 5;
    std::function<int(long *, int, long)> test = shmem_long_test;
    CHECK(test(&word, SHMEM_CMP_EQ, 5));
}
