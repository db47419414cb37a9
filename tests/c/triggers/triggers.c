/* The rules that triggered operations keep, and the cost of very many of them. Each PE works on its right neighbour. */
#define _GNU_SOURCE
#include <pthread.h>
#include <shmemx.h>
#include <signal.h>
#include <sys/resource.h>

#include "../check.h"

enum { FOR_EVER = -1, MILLION = 1000000 };
static int me, n_pes, right;
static uint64_t total, signal_word;

static shmemx_cntr_t new_counter(void) {
    shmemx_cntr_t counter;
    CHECK(shmemx_cntr_create(&counter) == 0);
    return counter;
}

static shmemx_cntr_t counter_of(uint64_t *word) {
    shmemx_cntr_t counter;
    CHECK(shmemx_cntr_from_signal(word, &counter) == 0);
    return counter;
}

static void add_at(shmemx_cntr_t counter, uint64_t threshold, uint64_t *word) {
    CHECK(shmemx_uint64_atomic_add_triggered(SHMEM_CTX_DEFAULT, word, 1, right, counter, threshold) == 0);
}

/* A signal goes round the ring, and each PE destroys its counter as soon as it has seen that reached. */
static void destroy_when_due(void) {
    for (uint64_t round = 1; round <= 100; round++) {
        shmemx_cntr_t arrivals = counter_of(&signal_word);
        if (me != 0) add_at(arrivals, round, &signal_word);
        shmem_barrier_all();
        if (me == 0) shmem_uint64_atomic_inc(&signal_word, right);
        CHECK(shmemx_cntr_wait(arrivals, round, 20000) == 0);
        shmemx_cntr_destroy(arrivals);
    }
}

static void cancel_when_due(void) {
    shmemx_cntr_t go = new_counter();
    for (uint64_t round = 1; round <= 1000; round++) {
        add_at(go, round, &total);
        add_at(go, round + 1, &total);
        shmemx_cntr_add(go, 1);
        CHECK(shmemx_cntr_cancel_triggered(go, 0) == 1);
    }
    shmem_barrier_all();
    CHECK(total == 1000);
}

static void fence_after_trigger(void) {
    static uint64_t flag;
    shmemx_cntr_t go = new_counter(), arrivals = counter_of(&signal_word);
    for (uint64_t round = 1; round <= 1000; round++) {
        add_at(go, round, &total);
        add_at(arrivals, round, &total);
        shmemx_cntr_add(go, 1);
        __atomic_store_n(&signal_word, round, __ATOMIC_RELEASE);
        shmem_fence();
        shmem_uint64_p(&flag, round, right);
        shmem_uint64_wait_until(&flag, SHMEM_CMP_EQ, round);
        CHECK(__atomic_load_n(&total, __ATOMIC_ACQUIRE) == 2 * round);
        shmem_barrier_all();
    }
}

/* They are armed from the highest threshold down, and each overwrites the last. */
static void order_by_threshold(void) {
    enum { PUTS = 500 };
    static uint64_t values[PUTS + 1];
    for (int round = 0; round < 20; round++) {
        shmemx_cntr_t go = new_counter();
        for (int threshold = PUTS; threshold > 0; threshold--) {
            values[threshold] = threshold;
            shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &total, &values[threshold], 8, me, go, threshold);
        }
        for (int step = 0; step < PUTS / 10; step++) shmemx_cntr_add(go, 10);
        shmem_quiet();
        CHECK(total == PUTS);
        shmemx_cntr_destroy(go);
    }
}

/* The program resets the word as soon as a wait has shown it. */
static void word_reset_after_wait(void) {
    shmemx_cntr_t arrivals = counter_of(&signal_word);
    for (uint64_t round = 1; round <= 300; round++) {
        add_at(arrivals, 1, &total);
        shmem_barrier_all();
        shmem_signal_set(&signal_word, 1, right);
        if (round % 3 == 0) shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, 1);
        if (round % 3 == 1) shmem_uint64_wait_until_all(&signal_word, 1, NULL, SHMEM_CMP_EQ, 1);
        while (round % 3 == 2 && !shmem_uint64_test(&signal_word, SHMEM_CMP_EQ, 1)) continue;
        __atomic_store_n(&signal_word, 0, __ATOMIC_RELEASE);
        shmem_barrier_all();
        CHECK(total == round);
        shmem_barrier_all();
    }
}

static int pid;

static void *resume_later(void *unused) {
    sleep(2);
    kill(pid, SIGCONT);
    return unused;
}

static long peak_mebibytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss >> 10;
}

/* PE 0 floods PE 1, which is stopped and on another node. Each counter is used for one operation, or for all. */
static void back_pressure(void) {
    pid = getpid();
    shmem_barrier_all();
    if (me == 0) {
        pthread_t resumer;
        long before = peak_mebibytes();
        shmemx_cntr_t kept = new_counter();
        pid = shmem_int_g(&pid, 1);
        CHECK(kill(pid, SIGSTOP) == 0 && pthread_create(&resumer, NULL, resume_later, NULL) == 0);
        for (int index = 0; index < MILLION; index++) {
            shmemx_cntr_t brief = new_counter();
            add_at(kept, 0, &total);
            add_at(brief, 1, &total);
            shmemx_cntr_add(brief, 1);
            shmemx_cntr_destroy(brief);
        }
        DESCRIBE("after growing from %ld to %ld MiB", before, peak_mebibytes());
        CHECK(pthread_join(resumer, NULL) == 0 && peak_mebibytes() - before < 30);
    }
    shmem_barrier_all();
    CHECK(total == (me == 1 ? 2 * MILLION : 0));
}

/* The rest would take hours if each call looked at everything that is pending. */

static void long_ring(void) {
    enum { LAPS = 50000 };
    shmemx_cntr_t arrivals = counter_of(&signal_word);
    for (int lap = 1; lap <= MILLION; lap++) add_at(arrivals, lap > LAPS ? lap + 1 : lap, &signal_word);
    shmem_barrier_all();
    /* PE 0 starts one ahead, so the ring ends when it passes its last threshold. */
    if (me == 0) shmem_uint64_atomic_inc(&signal_word, 0);
    CHECK(shmemx_cntr_wait(arrivals, LAPS + (me == 0), FOR_EVER) == 0);
    CHECK(shmemx_cntr_cancel_triggered(arrivals, 0) == MILLION - LAPS);
}

static void many_cancelled(void) {
    shmemx_cntr_t counter = new_counter();
    for (int threshold = 1; threshold <= MILLION; threshold++) add_at(counter, threshold, &total);
    for (int threshold = MILLION; threshold > 0; threshold--) CHECK(shmemx_cntr_cancel_triggered(counter, threshold) == 1);
}

static void many_idle(void) {
    for (int index = 0; index < MILLION / 4; index++) add_at(new_counter(), 1, &total);
    for (int round = 0; round < 20000; round++) shmem_barrier_all();
    CHECK(total == 0);
}

static void many_collectives(void) {
    shmemx_cntr_t done = new_counter();
    /* PE 0 has started all of its own before the first can finish. */
    if (me != 0) shmem_barrier_all();
    for (int index = 0; index < MILLION / 4; index++) shmemx_team_sync_nb(SHMEM_TEAM_WORLD, done);
    if (me == 0) shmem_barrier_all();
    CHECK(shmemx_cntr_wait(done, MILLION / 4, FOR_EVER) == 0);
}

static void many_aligned_blocks(void) {
    for (int index = 0; index < MILLION; index++) {
        void *block = shmem_align(128, 64);
        CHECK(block && (uintptr_t)block % 128 == 0);
    }
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {
        SCENARIO(destroy_when_due), SCENARIO(cancel_when_due), SCENARIO(fence_after_trigger),
        SCENARIO(order_by_threshold), SCENARIO(word_reset_after_wait), SCENARIO(back_pressure), SCENARIO(long_ring),
        SCENARIO(many_cancelled), SCENARIO(many_idle), SCENARIO(many_collectives), SCENARIO(many_aligned_blocks),
    };
    int provided;
    CHECK(argc == 2 && shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) == 0);
    me = shmem_my_pe(), n_pes = shmem_n_pes(), right = (me + 1) % n_pes;
    run_scenario(scenarios, COUNT(scenarios), argv[1]);
    shmem_finalize();
    return 0;
}
