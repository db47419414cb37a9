/* Programs for the sanitizers. Usage: sanitized SCENARIO. Those before `call_with_a_mistake` are correct. */
#define _GNU_SOURCE
#include <pthread.h>
#include <shmemx.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "../check.h"

enum { THREADS = 2, ROUNDS = 40, WORDS = 37, BULK_WORDS = 40000 };
static int me, n_pes, left, right;
/* The sizes are odd, so that red zones begin in mid-page. */
static long inbox[WORDS], outbox[WORDS], bulk[BULK_WORDS + 1];

static void start(void) {
    int level;
    CHECK(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &level) == 0);
    me = shmem_my_pe(), n_pes = shmem_n_pes(), left = (me + n_pes - 1) % n_pes, right = (me + 1) % n_pes;
}

static void in_threads(void *(*body)(void *)) {
    pthread_t threads[THREADS];
    for (intptr_t t = 0; t < THREADS; t++) CHECK(pthread_create(&threads[t], NULL, body, (void *)t) == 0);
    for (int t = 0; t < THREADS; t++) CHECK(pthread_join(threads[t], NULL) == 0);
}

/* The PE sleeps, so on two nodes its progress thread serves the puts and gets. */
static void transfers_of_globals(void) {
    long *copy = malloc(sizeof bulk);
    for (int i = 0; i < WORDS; i++) outbox[i] = me + i, inbox[i] = 0;
    for (int i = 0; i <= BULK_WORDS; i++) copy[i] = i;
    shmem_barrier_all();
    if (me % 2) usleep(30000);
    shmem_long_put(inbox, outbox, WORDS, right);
    shmem_long_put_nbi(bulk, copy, COUNT(bulk), right);
    shmem_barrier_all();
    CHECK(inbox[WORDS - 1] == left + WORDS - 1 && memcmp(bulk, copy, sizeof bulk) == 0);
    shmem_long_get_nbi(copy, outbox, WORDS, right);
    usleep(10000);
    shmem_quiet();
    CHECK(copy[WORDS - 1] == right + WORDS - 1);
    shmem_long_iget(copy, outbox, 1, 2, (WORDS + 1) / 2, left);
    CHECK(copy[1] == left + 2);
    shmem_long_get(copy, bulk, COUNT(bulk), left);
    CHECK(copy[BULK_WORDS] == BULK_WORDS);
    free(copy);

    static const struct { long number; const char *name; } relocated[] = {{1, "one"}, {2, "two"}, {3, "three"}};
    CHECK(shmem_long_g(&relocated[2].number, left) == 3);
}

static shmem_team_t teams[THREADS];

static void *communicate(void *argument) {
    static long words[THREADS][WORDS], sums[THREADS][2], p_sync[THREADS][SHMEM_BARRIER_SYNC_SIZE];
    intptr_t t = (intptr_t)argument;
    long local[WORDS];
    shmem_ctx_t own;
    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &own) == 0);
    for (long round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < WORDS; i++) local[i] = round;
        shmem_ctx_long_put(own, words[t], local, WORDS, right);
        shmem_ctx_quiet(own);
        shmem_long_get(local, words[t], WORDS, right);
        CHECK(local[WORDS - 1] == round);
        long *sum = &sums[t][round % 2];
        *sum = round;
        shmem_long_sum_reduce(teams[t], sum, sum, 1);
        CHECK(*sum == n_pes * round);
    }
    shmem_barrier(0, 0, n_pes, p_sync[t]);
    /* Finalize destroys the other context. */
    if (t == 0) shmem_ctx_destroy(own);
    return NULL;
}

/* Nothing but Tally orders the accesses to these. */
static long under_lock, under_atomics, handed_over, relayed, counted;
static shmemx_cntr_t counter;

static void *take_turns(void *argument) {
    static long lock, turn, flag, there, back;
    intptr_t t = (intptr_t)argument;
    for (long round = 0; round < ROUNDS; round++) {
        /* A PE may wait for a lock only once at a time, so the threads take turns at it without telling the sanitizer. */
        static atomic_long next;
        while (atomic_load_explicit(&next, memory_order_relaxed) % THREADS != t) usleep(50);
        shmem_set_lock(&lock);
        under_lock++;
        shmem_clear_lock(&lock);
        atomic_fetch_add_explicit(&next, 1, memory_order_relaxed);
    }
    for (long round = 0; round < ROUNDS; round++) {
        while (shmem_long_atomic_compare_swap(&turn, 0, 1, me) != 0) usleep(50);
        under_atomics++;
        shmem_long_atomic_set(&turn, 0, me);
    }
    if (t == 0) {
        handed_over = 1;
        shmem_long_p(&flag, 1, me);
        relayed = 1;
        shmem_long_atomic_set(&there, 1, right);
        shmem_long_wait_until(&there, SHMEM_CMP_EQ, 1);
        shmem_long_atomic_set(&back, 1, left);
        counted = 1;
        shmemx_cntr_add(counter, 1);
    } else {
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
        CHECK(handed_over == 1);
        while (!shmem_long_test(&back, SHMEM_CMP_EQ, 1)) usleep(50);
        CHECK(relayed == 1);
        CHECK(shmemx_cntr_wait(counter, 1, -1) == 0 && counted == 1);
    }
    return NULL;
}

static void *work_in_the_background(void *argument) {
    static long sources[THREADS][WORDS], results[THREADS][WORDS], landed[THREADS][WORDS];
    static uint64_t arrivals[THREADS];
    intptr_t t = (intptr_t)argument;
    shmemx_cntr_t done;
    CHECK(shmemx_cntr_create(&done) == 0);
    for (long round = 1; round <= 5; round++) {
        for (int i = 0; i < WORDS; i++) sources[t][i] = round;
        shmem_team_sync(teams[t]);
        shmemx_putmem_signal_triggered(SHMEM_CTX_DEFAULT, landed[t], results[t], sizeof *results, &arrivals[t], 1,
                                       SHMEM_SIGNAL_ADD, right, done, round);
        shmemx_long_sum_reduce_nb(teams[t], results[t], sources[t], WORDS, done);
        usleep(5000);
        CHECK(shmemx_cntr_wait(done, round, -1) == 0 && results[t][WORDS - 1] == n_pes * round);
        shmem_signal_wait_until(&arrivals[t], SHMEM_CMP_GE, round);
        CHECK(landed[t][WORDS - 1] == n_pes * round);
        shmem_quiet();
    }
    shmemx_cntr_destroy(done);
    return NULL;
}

static void fork_a_child(void) {
    static volatile int owner;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    owner = 1;
    pid_t child = fork();
    if (child == 0) {
        int inherited = owner;
        owner = 2;
        execlp(inherited == 1 ? "true" : "false", "child", NULL);
        _exit(2);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0 && owner == 1);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static atomic_int stop;

static void *idle(void *unused) {
    while (!stop) usleep(1000);
    return unused;
}

static void correct(void) {
    pthread_t early;
    CHECK(pthread_create(&early, NULL, idle, NULL) == 0);
    start();
    transfers_of_globals();
    fork_a_child();
    for (int t = 0; t < THREADS; t++)
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n_pes, NULL, 0, &teams[t]) == 0);
    CHECK(shmemx_cntr_create(&counter) == 0);
    in_threads(communicate);
    in_threads(take_turns);
    CHECK(under_lock == THREADS * ROUNDS && under_atomics == THREADS * ROUNDS);
    in_threads(work_in_the_background);
    shmem_team_destroy(teams[0]);
    shmem_finalize();
    stop = 1;
    CHECK(pthread_join(early, NULL) == 0);
    puts("ok");
}

static void no_finalize(void) {
    start();
    transfers_of_globals();
    shmem_barrier_all();
    puts("ok");
}

/* Unlike `_exit`, `exit` has the child checked for leaks, and a leak would change its status. */
static void child_exits(void) {
    int status;
    start();
    usleep(100000);
    pid_t child = fork();
    if (child == 0) exit(0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    shmem_finalize();
}

static void call_with_a_mistake(void) {
    start();
    shmem_long_p(inbox, 1, n_pes);
}

/* The compiler must not see the bugs. */
static volatile int one = 1;

static void overflow(void) {
    start();
    fork_a_child();
    long *volatile array = inbox;
    array[WORDS - 1 + one] = 1;
    shmem_finalize();
}

static void overflow_by_put(void) {
    start();
    shmem_long_p(&inbox[WORDS - 1 + one], 1, right);
    shmem_finalize();
}

static void overflow_by_trigger(void) {
    shmemx_cntr_t counter;
    start();
    CHECK(shmemx_cntr_create(&counter) == 0);
    shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &inbox[WORDS - 1 + one], inbox, sizeof *inbox, right, counter, 1);
    shmem_finalize();
}

static void overflow_by_reduction(void) {
    start();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, inbox, inbox, WORDS + one);
    shmem_finalize();
}

/* The second block would lie right behind the first, if the heap had no gaps. */
static void overflow_in_heap(void) {
    start();
    long *volatile block = shmem_malloc(8 * sizeof *block);
    CHECK(shmem_malloc(64));
    block[7 + one] = 1;
    shmem_finalize();
}

static void use_after_free(void) {
    start();
    long *volatile block = shmem_malloc(8 * sizeof *block);
    shmem_free(block);
    block[one] = 1;
    shmem_finalize();
}

/* Every byte of a block can be used, whatever has been there before, and the heap's whole size is on offer. */
static void reuse_the_heap(void) {
    for (int job = 0; job < 2; job++) {
        start();
        char *block = NULL, *other = shmem_malloc(100);
        for (size_t bytes = 1; bytes < 1 << 19; bytes = bytes * 7 % 1000003) {
            CHECK((block = shmem_realloc(block, bytes)));
            memset(block, 1, bytes);
            shmem_free(other);
            CHECK((other = shmem_malloc(bytes)));
            shmem_putmem(other, block, bytes, right);
        }
        shmem_free(other), shmem_free(block);
        for (int part = 0; part < 256; part++) memset(shmem_calloc(1, 4096), 1, 4096);
        shmem_finalize();
    }
}

static void *lose_a_block(void *unused) {
    void *volatile block = malloc(1234);
    block = unused;
    return block;
}

static void leak(void) {
    start();
    in_threads(lose_a_block);
    shmem_finalize();
}

static long contested;

/* Calls that order nothing must not hide the race. */
static void *race_between_calls(void *argument) {
    intptr_t t = (intptr_t)argument;
    for (int round = 0; round < ROUNDS; round++) {
        shmem_long_p(&inbox[t], round, right);
        shmem_quiet();
        *(volatile long *)&contested = shmem_long_g(&outbox[t], right);
        usleep(500);
    }
    return NULL;
}

static void race(void) {
    start();
    fork_a_child();
    in_threads(race_between_calls);
    shmem_finalize();
}

static void *get_into_one_buffer(void *unused) {
    for (int round = 0; round < ROUNDS; round++) shmem_long_get(inbox, outbox, WORDS, right), usleep(500);
    return unused;
}

static void race_of_gets(void) {
    start();
    in_threads(get_into_one_buffer);
    shmem_finalize();
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {
        SCENARIO(correct), SCENARIO(no_finalize), SCENARIO(child_exits), SCENARIO(call_with_a_mistake),
        SCENARIO(overflow), SCENARIO(overflow_by_put), SCENARIO(leak), SCENARIO(race), SCENARIO(race_of_gets),
        SCENARIO(overflow_in_heap), SCENARIO(use_after_free), SCENARIO(reuse_the_heap), SCENARIO(overflow_by_trigger),
        SCENARIO(overflow_by_reduction),
    };
    CHECK(argc == 2);
    run_scenario(scenarios, COUNT(scenarios), argv[1]);
    return 0;
}
