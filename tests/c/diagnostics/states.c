/* Programs for the hang report and the profile. */
#include <pthread.h>
#include <shmemx.h>
#include <signal.h>

#include "../check.h"

static long flag, other_flag, words[2];
static int me, last;
static const char *argument;

/* The last PE waits for a flag that only its user can set, by making a file; the rest wait for it. */
static void stuck(void) {
    if (me == last) {
        puts("waiting");
        fflush(stdout);
        if (argument) while (access(argument, F_OK)) usleep(10000);
        else shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 42);
    }
    shmem_barrier_all();
}

static void *wait_for_42(void *word) {
    shmem_long_wait_until((long *)word, SHMEM_CMP_EQ, 42);
    return NULL;
}

static void start_waiter(long *word) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, wait_for_42, word) == 0);
}

static void two_stuck_threads(void) {
    start_waiter(&other_flag);
    usleep(50000);
    wait_for_42(&flag);
}

/* The older wait sees its word change all the time. */
static void stuck_beside_a_busy_wait(void) {
    start_waiter(&other_flag);
    usleep(50000);
    start_waiter(&flag);
    for (;; usleep(1000)) shmem_long_atomic_add(&other_flag, 100, me);
}

/* Of two PEs, the one in the argument stops, progress thread and all. */
static int stop_one(void) {
    shmem_barrier_all();
    if (me == atoi(argument)) usleep(100000), raise(SIGSTOP), pause();
    return atoi(argument);
}

static void stopped(void) {
    for (int pe = stop_one();; shmem_quiet()) shmem_long_p(&flag, 1, pe);
}

static void stopped_and_flooded(void) {
    for (int pe = stop_one();;) shmem_long_atomic_inc(&flag, pe);
}

/* Each PE sends 100 words and one large block to its right, and reads a word from PE 0. PE 1 is late. */
static void traffic(void) {
    enum { LARGE = 1 << 18 };
    int right = me == last ? 0 : me + 1;
    char *block = shmem_malloc(LARGE), *source = calloc(1, LARGE);
    for (int i = 0; i < 100; i++) shmem_long_p(words, i, right);
    shmem_putmem(block, source, LARGE, right);
    shmem_long_g(words + 1, 0);
    if (me == 1) usleep(200000);
    shmem_barrier_all();
    free(source);
}

static void traffic_then_exit(void) {
    traffic();
    exit(atoi(argument));
}

static shmemx_cntr_t new_counter(void) {
    shmemx_cntr_t counter;
    CHECK(shmemx_cntr_create(&counter) == 0);
    return counter;
}

/* Of four PEs, each waits for something else. */
static void stuck_on_counters(void) {
    long *block = shmem_calloc(4, sizeof *block);
    shmemx_cntr_t done = new_counter();
    if (me == 0) shmem_long_wait_until(&other_flag, SHMEM_CMP_NE, 0);
    if (me == 1) shmem_long_wait_until(&block[2], SHMEM_CMP_NE, 0);
    if (me == 2) shmemx_team_sync_nb(SHMEM_TEAM_WORLD, done);
    shmemx_ctx_bind_cntr(SHMEM_CTX_DEFAULT, SHMEMX_CNTR_PUT, done);
    if (me == 3) shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, words, &flag, sizeof flag, 0, new_counter(), 5);
    shmemx_cntr_wait(done, 1, -1);
}

static void triggered_traffic(void) {
    shmemx_cntr_t gate = new_counter();
    shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, words, &flag, sizeof flag, last - me, gate, 1);
    shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, words, &flag, sizeof flag, last - me, gate, 2);
    shmemx_cntr_add(gate, 1);
}

static void many_calls(void) {
    for (int i = 0; i < 300000; i++) shmem_long_p(words, i, me);
}

static int descend(volatile char *outer) {
    volatile char frame[1000] = {outer[0]};
    return frame[0] ? 0 : descend(frame) + frame[1];
}

static void use_much_stack(int signal) {
    volatile char frame[200000];
    for (size_t index = sizeof frame; index-- > 0;) frame[index] = signal;
}

/* The handler asks for an alternate stack, and gets Tally's. */
static void large_handler(void) {
    CHECK(sigaction(SIGUSR2, &(struct sigaction){.sa_handler = use_much_stack, .sa_flags = SA_ONSTACK}, NULL) == 0);
    raise(SIGUSR2);
}

static void end_badly(void) {
    if (strcmp(argument, "overflow") == 0) descend((char[]){0});
    if (strcmp(argument, "null call") == 0) ((void (*)(void))(size_t)(me - last))();
    if (strcmp(argument, "wild call") == 0) ((void (*)(void))(size_t)(me - last + 4096))();
    if (strcmp(argument, "crash") == 0) *(volatile int *)(size_t)(me - last) = 1;
    if (strcmp(argument, "abort") == 0) abort();
    if (strcmp(argument, "error") == 0) shmem_long_p(&flag, 1, -1);
    if (strcmp(argument, "global_exit") == 0) shmem_global_exit(5);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 42);
}

/* The last PE ends the job in the way that the argument says, while the others wait for it. */
static void traffic_then_trouble(void) {
    traffic();
    if (me == last) end_badly();
    shmem_barrier_all();
}

static void nothing(void) {}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {
        SCENARIO(stuck),   SCENARIO(two_stuck_threads),   SCENARIO(stuck_beside_a_busy_wait),
        SCENARIO(stopped), SCENARIO(stopped_and_flooded), SCENARIO(traffic),
        SCENARIO(nothing), SCENARIO(traffic_then_exit),   SCENARIO(large_handler), SCENARIO(traffic_then_trouble),
        SCENARIO(many_calls), SCENARIO(triggered_traffic), SCENARIO(stuck_on_counters),
    };
    CHECK(argc >= 2);
    shmem_init();
    me = shmem_my_pe(), last = shmem_n_pes() - 1, argument = argv[2];
    run_scenario(scenarios, COUNT(scenarios), argv[1]);
    shmem_finalize();
    return 0;
}
