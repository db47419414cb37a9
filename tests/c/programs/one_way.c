/* Shows, without a clock, that what follows bulk data needs neither a round trip nor another call of its sender.
 * PE 0 makes its calls while PE 1 is stopped, and then stops too. PE 2 wakes PE 1, which must find everything.
 * Usage: one_way fence|signals, with three PEs on nodes of their own. */
#include <shmem.h>
#include <signal.h>
#include <stdint.h>

#include "../check.h"

enum { BLOCK = 64 << 10, BLOCKS = 5 };
static int pids[3];
static uint64_t arrived, may_start;
static char *inbox, outbox[BLOCK];

static void await_stop(int pe) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", pids[pe]);
    while (state != 'T') {
        FILE *file = fopen(path, "r");
        CHECK(file && fscanf(file, "%*d %*s %c", &state) == 1);
        fclose(file);
        usleep(1000);
    }
}

static void fence(void) {
    for (int block = 0; block < BLOCKS; block++) shmem_putmem_nbi(inbox + block * BLOCK, outbox, BLOCK, 1);
    shmem_fence();
    shmem_uint64_p(&arrived, BLOCKS, 1);
}

static void signals(void) {
    for (int block = 0; block < BLOCKS; block++)
        shmem_putmem_signal_nbi(inbox + block * BLOCK, outbox, BLOCK, &arrived, 1, SHMEM_SIGNAL_ADD, 1);
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {SCENARIO(fence), SCENARIO(signals)};
    CHECK(argc == 2);
    shmem_init();
    int me = shmem_my_pe();
    inbox = shmem_malloc(BLOCKS * BLOCK);
    for (int pe = 0; pe < 3; pe++) shmem_int_p(&pids[me], getpid(), pe);
    /* This makes the connection and the window, and lets the sockets' buffers grow. */
    for (int block = 0; me == 0 && block < 20 * BLOCKS; block++)
        shmem_putmem_nbi(inbox + block % BLOCKS * BLOCK, outbox, BLOCK, 1);
    shmem_barrier_all();
    memset(outbox, 7, BLOCK);
    if (me == 0) {
        shmem_uint64_wait_until(&may_start, SHMEM_CMP_EQ, 1);
        CHECK(kill(pids[1], SIGSTOP) == 0);
        await_stop(1);
        run_scenario(scenarios, COUNT(scenarios), argv[1]);
        raise(SIGSTOP);
    } else if (me == 1) {
        shmem_uint64_p(&may_start, 1, 0);
        while (__atomic_load_n(&arrived, __ATOMIC_ACQUIRE) < BLOCKS) usleep(100);
        for (int block = 0; block < BLOCKS; block++) CHECK(memcmp(inbox + block * BLOCK, outbox, BLOCK) == 0);
        CHECK(kill(pids[0], SIGCONT) == 0);
    } else {
        await_stop(0);
        CHECK(kill(pids[1], SIGCONT) == 0);
    }
    shmem_finalize();
}
