/* Correct programs of as many rounds as the second argument says. PE 0, which holds the analysis, prints its peak memory in KiB. */
#include <pthread.h>
#include <shmemx.h>
#include <sys/resource.h>

#include "../check.h"

static long ring[64], total, lock, sum, rounds;
static uint64_t arrived;
static int me, next;

static void signals_and_locks(void) {
    for (long round = 1; round <= rounds; round++) {
        long *source = malloc(sizeof ring);
        for (size_t index = 0; index < COUNT(ring); index++) source[index] = round;
        shmem_long_put_signal_nbi(ring, source, COUNT(ring), &arrived, 1, SHMEM_SIGNAL_ADD, next);
        shmem_uint64_wait_until(&arrived, SHMEM_CMP_GE, round);
        CHECK(ring[round % COUNT(ring)] == round);
        shmem_set_lock(&lock);
        shmem_long_p(&sum, shmem_long_g(&sum, 0) + 1, 0);
        shmem_clear_lock(&lock);
        shmem_long_atomic_inc(&total, next);
        shmem_barrier_all();
        free(source);
    }
}

/* It makes no call in which a PE could wait for the analysis. */
static void mutexes(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    for (long round = 0; round < rounds; round++) {
        pthread_mutex_lock(&mutex);
        ring[round % COUNT(ring)]++;
        pthread_mutex_unlock(&mutex);
    }
}

/* Each addition is seen by a wait of its own, and its sender never learns that it has arrived. */
static void progress_count(void) {
    while (me == 1 && shmem_long_atomic_fetch_inc(&sum, me) < rounds) {
        for (volatile int work = 0; work < 3000; work++) continue;
        shmem_long_atomic_inc(&total, 0);
    }
    for (long round = 1; me == 0 && round <= rounds; round++) shmem_long_wait_until(&total, SHMEM_CMP_GE, round);
}

static void new_counters(void) {
    for (long round = 0; round < rounds; round++) {
        shmemx_cntr_t counter;
        CHECK(shmemx_cntr_create(&counter) == 0 && shmemx_ctx_bind_cntr(SHMEM_CTX_DEFAULT, SHMEMX_CNTR_PUT, counter) == 0);
        shmem_long_p(&sum, round, next);
        if (round % 2) CHECK(shmemx_cntr_wait(counter, 1, -1) == 0);
        else shmem_quiet();
        shmemx_cntr_destroy(counter);
    }
}

/* The block that is kept gives the next context another address. */
static void new_contexts(void) {
    for (long round = 0; round < rounds; round++) {
        shmem_ctx_t context;
        CHECK(shmem_ctx_create(0, &context) == 0);
        shmem_ctx_long_p(context, &sum, round, next);
        shmem_ctx_destroy(context);
        shmem_long_atomic_inc(&ring[round % COUNT(ring)], next);
        CHECK(malloc(24 + round % 40 * 8));
    }
}

/* Nothing waits for these counters, so only their end tells the analysis that it may forget their collectives. */
static void abandoned_collectives(void) {
    for (long round = 0; round < rounds; round++) {
        shmemx_cntr_t abandoned, awaited;
        CHECK(shmemx_cntr_create(&abandoned) == 0 && shmemx_cntr_create(&awaited) == 0);
        shmemx_team_sync_nb(SHMEM_TEAM_WORLD, abandoned);
        shmemx_team_sync_nb(SHMEM_TEAM_WORLD, awaited);
        CHECK(shmemx_cntr_wait(awaited, 1, -1) == 0);
        shmemx_cntr_destroy(abandoned);
        shmemx_cntr_destroy(awaited);
    }
}

static void triggers(void) {
    shmemx_cntr_t signals;
    CHECK(shmemx_cntr_from_signal(&arrived, &signals) == 0);
    for (long round = 1; round <= rounds; round++) {
        shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &sum, &total, sizeof sum, next, signals, round);
        shmem_signal_add(&arrived, 1, next);
        CHECK(shmemx_cntr_wait(signals, round, -1) == 0);
        shmem_barrier_all();
    }
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {SCENARIO(signals_and_locks), SCENARIO(mutexes), SCENARIO(progress_count),
                                         SCENARIO(new_counters), SCENARIO(new_contexts), SCENARIO(abandoned_collectives),
                                         SCENARIO(triggers)};
    CHECK(argc == 3);
    shmem_init();
    me = shmem_my_pe(), next = (me + 1) % shmem_n_pes(), rounds = atol(argv[2]);
    run_scenario(scenarios, COUNT(scenarios), argv[1]);
    shmem_finalize();
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    if (me == 0) printf("%ld\n", usage.ru_maxrss);
    return 0;
}
