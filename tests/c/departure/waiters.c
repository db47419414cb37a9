/* PE 0 exits without finalizing while PE 1 waits, for longer than it takes to judge a PE stuck. */
#include <pthread.h>
#include <shmemx.h>
#include <time.h>

#include "../check.h"

enum { SECONDS = 4 };
static long flag;

static void *wait_for_flag(void *unused) {
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, -1);
    return unused;
}

static void *raise_flag(void *unused) {
    shmem_long_atomic_set(&flag, -1, 1);
    return unused;
}

static void *sleep_first(void *unused) {
    sleep(SECONDS);
    return raise_flag(unused);
}

static void *compute_first(void *unused) {
    for (time_t start = time(NULL); time(NULL) <= start + SECONDS;) continue;
    return raise_flag(unused);
}

static void *time_out_first(void *unused) {
    shmemx_cntr_t never;
    shmemx_cntr_create(&never);
    usleep(100000);
    CHECK(shmemx_cntr_wait(never, 1, 1000 * SECONDS) == SHMEMX_TIMED_OUT);
    return raise_flag(unused);
}

static void *never_wake(void *unused) {
    pause();
    return unused;
}

static void wait_beside(void *(*other)(void *)) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, other, NULL) == 0);
    wait_for_flag(NULL);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void beside_a_sleeper(void) { wait_beside(sleep_first); }
static void beside_a_computer(void) { wait_beside(compute_first); }
static void beside_a_timed_wait(void) { wait_beside(time_out_first); }
static void beside_a_waiter(void) { wait_beside(wait_for_flag); }
static void beside_an_unknown(void) { wait_beside(never_wake); }
static void alone(void) { wait_for_flag(NULL); }

static void while_joined(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, wait_for_flag, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {
        SCENARIO(beside_a_sleeper), SCENARIO(beside_a_computer), SCENARIO(beside_a_timed_wait),
        SCENARIO(beside_a_waiter), SCENARIO(beside_an_unknown), SCENARIO(alone), SCENARIO(while_joined),
    };
    int provided;
    CHECK(argc == 2 && shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) == 0);
    if (shmem_my_pe() == 1) run_scenario(scenarios, COUNT(scenarios), argv[1]);
    return 0;
}
