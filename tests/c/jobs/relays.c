/* Jobs whose packets pass through relays. The first argument names the scenario. Run it as 9 PEs on 3 nodes. */
#define _GNU_SOURCE
#include <netinet/in.h>
#include <shmem.h>
#include <signal.h>
#include <sys/socket.h>

#include "../check.h"

enum { PES = 9, MOST_DESCRIPTORS = 256, BULK_WORDS = 32 << 10 };
/* The relay lies between the origin and the target, and between the origin and the bystander. */
enum { ORIGIN = 4, RELAY = 1, TARGET = 2, BYSTANDER = 0 };

static int me;
static long most_sockets, word, process;

static int is_tcp_connection(int descriptor) {
    struct sockaddr_storage name;
    socklen_t length = sizeof name;
    return getpeername(descriptor, (struct sockaddr *)&name, &length) == 0 &&
           (name.ss_family == AF_INET || name.ss_family == AF_INET6);
}

static int count_sockets(void) {
    int count = 0;
    for (int descriptor = 3; descriptor < MOST_DESCRIPTORS; descriptor++) count += is_tcp_connection(descriptor);
    return count;
}

/* Every PE puts a block to every other, and reads it back. Each then prints how many connections it has. */
static void exchange(size_t words) {
    long *blocks = shmem_calloc(PES * words, sizeof(long)), *own = malloc(words * sizeof(long));
    for (int pe = 0; pe < PES; pe++) {
        for (size_t index = 0; index < words; index++) own[index] = (index * PES + me) * PES + pe;
        shmem_long_put(blocks + me * words, own, words, pe);
    }
    shmem_barrier_all();
    for (int pe = 0; pe < PES; pe++) {
        shmem_long_get(own, blocks + me * words, words, pe);
        for (size_t index = 0; index < words; index++) {
            CHECK(own[index] == (long)(index * PES + me) * PES + pe);
            CHECK(blocks[pe * words + index] == (long)(index * PES + pe) * PES + me);
        }
    }
    shmem_barrier_all();
    /* Two PEs that have called each other at once soon close one of their two connections. */
    for (int tries = 0; tries < 2000 && count_sockets() > most_sockets; tries++) usleep(10000);
    printf("%d\n", count_sockets());
    free(own);
}

static void small(void) { exchange(3); }
static void bulk(void) { exchange(BULK_WORDS); }

static void lose_relay(int is_killed) {
    if (me == ORIGIN)
        for (;;) shmem_long_atomic_fetch_inc(&word, TARGET);
    if (me == RELAY) {
        /* The origin must have nothing in flight to the relay itself, or it would report that failure instead. */
        while (shmem_long_atomic_fetch(&word, TARGET) < 100) usleep(1000);
        if (is_killed) raise(SIGKILL);
        for (int descriptor = 3; descriptor < MOST_DESCRIPTORS; descriptor++)
            if (is_tcp_connection(descriptor)) shutdown(descriptor, SHUT_RDWR);
    }
    for (;;) pause();
}

static void killed_relay(void) { lose_relay(1); }
static void cut_relay(void) { lose_relay(0); }

/* The origin fills the way to a stopped PE, and still gets through to another behind the same relay. */
static void stopped_target(void) {
    static long data[BULK_WORDS];
    process = getpid();
    shmem_barrier_all();
    if (me == ORIGIN) {
        long target = shmem_long_g(&process, TARGET);
        CHECK(kill(target, SIGSTOP) == 0);
        for (int round = 0; round < 64; round++) shmem_long_put_nbi(data, data, 2048, TARGET);
        for (long round = 0; round < 200; round++) CHECK(shmem_long_atomic_fetch_inc(&word, BYSTANDER) == round);
        CHECK(kill(target, SIGCONT) == 0);
    }
}

/* Whatever the relay holds when it stops goes round it, and takes effect once although the relay later delivers it too. */
static void stopped_relay(void) {
    static long data[BULK_WORDS];
    static uint64_t signals;
    process = getpid();
    shmem_barrier_all();
    if (me == ORIGIN) {
        long relay = shmem_long_g(&process, RELAY);
        CHECK(kill(relay, SIGSTOP) == 0);
        for (long round = 0; round < 64; round++) {
            data[0] = round;
            shmem_long_put_signal(data, data, round % 8 ? 2048 : BULK_WORDS, &signals, 1, SHMEM_SIGNAL_ADD, TARGET);
            shmem_fence();
        }
        for (long round = 0; round < 200; round++) CHECK(shmem_long_atomic_fetch_inc(&word, BYSTANDER) == round);
        shmem_quiet();
        CHECK(kill(relay, SIGCONT) == 0);
        usleep(100000);
    }
    if (me == TARGET) CHECK(shmem_signal_wait_until(&signals, SHMEM_CMP_GE, 64) == 64 && data[0] == 63);
    shmem_barrier_all();
    CHECK(word == (me == BYSTANDER ? 200 : 0) && signals == (me == TARGET ? 64 : 0));
}

/* All other PEs, the relay among them, have returned from main. */
static void outlast(void) {
    if (me == ORIGIN)
        for (long round = 0; round < 500; round++) CHECK(shmem_long_atomic_fetch_inc(&word, TARGET) == round);
    exit(0);
}

static void global_exit(void) {
    printf("buffered\n");
    shmem_barrier_all();
    if (me == ORIGIN) shmem_global_exit(7);
    for (;;) pause();
}

int main(int count, char **arguments) {
    const struct scenario scenarios[] = {SCENARIO(small),     SCENARIO(bulk),           SCENARIO(killed_relay),
                                         SCENARIO(cut_relay), SCENARIO(stopped_target), SCENARIO(outlast),
                                         SCENARIO(global_exit), SCENARIO(stopped_relay)};
    CHECK(count >= 2);
    most_sockets = count > 2 ? atol(arguments[2]) : PES;
    shmem_init();
    me = shmem_my_pe();
    CHECK(shmem_n_pes() == PES);
    run_scenario(scenarios, COUNT(scenarios), arguments[1]);
    shmem_finalize();
}
