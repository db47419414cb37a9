/* Each way in which one PE hands data to another, many times over. A processor that reorders loads or stores shows a
 * missing barrier as an old value. Built with -O2, it covers the inline transfers too.
 * Usage: ordering ROUNDS */
#include <shmem.h>

#include "../check.h"

enum { WORDS = 64 };
static int me, n_pes, right;
static long data[WORDS], flag, done;
static uint64_t signal_word;

static void fill(long *words, long value) {
    for (int i = 0; i < WORDS; i++) words[i] = value;
}

static void check_all(const long *words, long value) {
    for (int i = 0; i < WORDS; i++) CHECK(words[i] == value);
}

static void put_fence_flag(long round) {
    for (int i = 0; i < WORDS; i++) shmem_long_p(&data[i], round, right);
    shmem_fence();
    shmem_long_p(&flag, round, right);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, round);
    check_all(data, round);
}

static void put_with_signal(long round) {
    long words[WORDS];
    fill(words, round);
    shmem_long_put_signal(data, words, WORDS, &signal_word, round, SHMEM_SIGNAL_SET, right);
    shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, round);
    check_all(data, round);
}

/* A get is complete when it returns: the next one cannot overtake it, and its source may then be overwritten. */
static void get_then_acknowledge(long round) {
    long words[WORDS];
    fill(data, round);
    shmem_quiet();
    shmem_long_atomic_set(&flag, round, me);
    while (shmem_long_g(&flag, right) != round) usleep(1);
    CHECK(shmem_long_g(&data[0], right) == round);
    shmem_long_get(words, data, WORDS, right);
    shmem_long_p(&done, round, right);
    shmem_long_wait_until(&done, SHMEM_CMP_EQ, round);
    fill(data, -1);
    check_all(words, round);
}

/* Of two PEs that each write, quiet and read, at least one sees the other's write. */
static void store_quiet_load(long round) {
    static long saw[2], any[2];
    shmem_long_p(&flag, round, me);
    shmem_quiet();
    saw[round % 2] = shmem_long_g(&flag, right) == round;
    shmem_long_max_reduce(SHMEM_TEAM_WORLD, &any[round % 2], &saw[round % 2], 1);
    CHECK(any[round % 2]);
}

static void update_under_lock(long round) {
    static long lock, total, rounds;
    shmem_set_lock(&lock);
    shmem_long_p(&total, shmem_long_g(&total, 0) + 1, 0);
    shmem_clear_lock(&lock);
    shmem_sync_all();
    DESCRIBE("(round %ld)", round);
    CHECK(shmem_long_g(&total, 0) == ++rounds * n_pes);
}

int main(int argc, char **argv) {
    void (*const patterns[])(long) = {
        put_fence_flag, put_with_signal, get_then_acknowledge, store_quiet_load, update_under_lock,
    };
    CHECK(argc == 2);
    size_t rounds = atol(argv[1]);
    shmem_init();
    me = shmem_my_pe(), n_pes = shmem_n_pes(), right = (me + 1) % n_pes;
    for (size_t round = 0; round < rounds * COUNT(patterns); round++) {
        patterns[round / rounds](round + 1);
        shmem_barrier_all();
    }
    shmem_finalize();
    return 0;
}
