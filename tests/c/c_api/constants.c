/* `const` variables are a source for every routine, whether or not they hold an address. */
#include <shmemx.h>

#include "../check.h"

struct entry {
    long id;
    const char *label;
};

static const long table[8] = {10, 11, 12, 13, 14, 15, 16, 17};
static const struct entry entries[4] = {{10, "a"}, {12, "b"}, {14, "c"}, {16, "d"}};
static const int small = 5;
static const double real = 2.5;
static const char *own_label;
static long results[64];

/* Every second element is 10, 12, 14 and 16. */
static void read_in_every_way(const long *source, int me, int n_pes) {
    int right = (me + 1) % n_pes;
    long local[8] = {0}, fetched = 0;
    shmemx_cntr_t done;
    CHECK(shmem_addr_accessible(source, right) && shmem_ptr(source, me) == source);
    const long *direct = shmem_ptr(source, right);
    CHECK(!direct == !shmem_ptr(results, right) && (!direct || direct[2] == 12));
    CHECK(shmem_long_g(source + 2, right) == 12 && shmem_long_atomic_fetch(source + 4, right) == 14);
    shmem_long_atomic_fetch_nbi(&fetched, source + 6, right);
    shmem_long_get_nbi(local, source, 8, right);
    shmem_quiet();
    CHECK(fetched == 16 && local[6] == 16);
    shmem_long_iget(local, source, 1, 2, 4, right);
    CHECK(local[1] == 12 && local[3] == 16);
    CHECK(shmem_long_test((long *)source, SHMEM_CMP_EQ, 10) && shmem_signal_fetch((const uint64_t *)source) == 10);

    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, results, source, 1);
    shmem_long_fcollect(SHMEM_TEAM_WORLD, results + 8, source + 2, 1);
    shmem_long_alltoalls(SHMEM_TEAM_WORLD, results + 16, source, 1, 2, 1);
    shmem_long_sum_inscan(SHMEM_TEAM_WORLD, results + 24, source, 1);
    shmemx_cntr_create(&done);
    shmemx_broadcastmem_nb(SHMEM_TEAM_WORLD, results + 32, source + 4, sizeof(long), 0, done);
    CHECK(shmemx_cntr_wait(done, 1, -1) == 0);
    shmemx_cntr_destroy(done);
    CHECK(results[0] == 10 * n_pes && results[8 + right] == 12 && results[16 + right] == 10 + 2 * me);
    CHECK(results[24] == 10 * (me + 1) && results[32] == 14);
    shmem_barrier_all();
}

int main(void) {
    own_label = entries[1].label;
    shmem_init();
    int me = shmem_my_pe(), n_pes = shmem_n_pes(), right = (me + 1) % n_pes;
    CHECK(n_pes <= 4);
    read_in_every_way(table, me, n_pes);
    read_in_every_way((const long *)entries, me, n_pes);
    CHECK(shmem_int_atomic_fetch(&small, right) == 5 && shmem_double_atomic_fetch(&real, right) == 2.5);

    /* An address in a constant is the other PE's, which need not be this one's. */
    const char *in_constant, *in_variable;
    shmem_getmem(&in_constant, &entries[1].label, sizeof in_constant, right);
    shmem_getmem(&in_variable, &own_label, sizeof in_variable, right);
    CHECK(in_constant == in_variable);
    shmem_finalize();
    return 0;
}
