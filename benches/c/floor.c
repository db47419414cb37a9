/* The machine's floor: the work of the rows in operations.c and patterns.c with no library, on shared pages or on a
 * loopback socket. A figure is the best of five runs, in nanoseconds a call.
 * Usage: floor node|tcp|crowd|polling [ROW...] */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <math.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rows.h"

#define CROWD 8

static int me;
static char **selection;

static struct shared {
    char big[32 * MIB];
    _Atomic long words[WORDS];
    struct { _Alignas(PAGE) _Atomic long turn; } mailbox[2];
    struct { _Alignas(512) _Atomic long turn; } arrival[CROWD];
} *shared;

/* The empty assembly keeps the compiler from merging or dropping iterations. */
#define ROW(name, calls, ...)                                                 \
    if (is_selected(name, selection)) {                                       \
        double best = INFINITY;                                               \
        for (int repeat = 0; repeat < REPEATS; repeat++) {                    \
            long start = now_ns();                                            \
            for (long i = 0; i < (calls); i++) {                              \
                __VA_ARGS__;                                                  \
                __asm__ volatile("" ::: "memory");                            \
            }                                                                 \
            double each = (double)(now_ns() - start) / (calls);               \
            if (each < best) best = each;                                     \
        }                                                                     \
        if (me == 0) print_row(name, best);                                   \
    }

/* Becomes `count` processes, which die with the first. */
static void multiply(int count) {
    for (int next = 1; next < count && me == 0; next++) {
        pid_t child = fork();
        require(child >= 0, "fork");
        if (child > 0) continue;
        me = next;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
}

/* Becomes two processes, on the first two processors that are allowed. */
static void become_bound_pair(void) {
    cpu_set_t allowed, own;
    require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "sched_getaffinity");
    errno = EINVAL;
    require(CPU_COUNT(&allowed) >= 2, "the floor needs two processors");
    multiply(2);
    CPU_ZERO(&own);
    for (int cpu = 0, seen = 0; seen <= me; cpu++)
        if (CPU_ISSET(cpu, &allowed) && seen++ == me) CPU_SET(cpu, &own);
    require(sched_setaffinity(0, sizeof own, &own) == 0, "sched_setaffinity");
}

/* Only the first process returns, once it is alone. */
static void rejoin(void) {
    if (me != 0) exit(EXIT_SUCCESS);
    while (wait(NULL) > 0) {}
}

static void post(_Atomic long *word, long turn) { atomic_store_explicit(word, turn, memory_order_release); }

static void on_one_node(char *local) {
    struct shared *pages = shared;
    become_bound_pair();
    long turn = 0;
    ROW("round_trip", 200000, turn++;
        if (me == 0) post(&pages->mailbox[1].turn, turn);
        while (pages->mailbox[me].turn != turn) {}
        if (me == 1) post(&pages->mailbox[0].turn, turn))
    ROW("barrier", 200000, post(&pages->arrival[me].turn, ++turn);
        while (pages->arrival[1 - me].turn < turn) {})
    rejoin();
    ROW("put8_quiet", 2000000, atomic_store_explicit(pages->words, i, memory_order_relaxed);
        atomic_thread_fence(memory_order_seq_cst))
    ROW("put8_stream", 20000000, atomic_store_explicit(pages->words + (i & (WORDS - 1)), i, memory_order_relaxed))
    ROW("fetch_add", 2000000, atomic_fetch_add(pages->words, 1))
    ROW("put_64k", 5000, memcpy(pages->big, local, 65536))
    ROW("put_1m", 200, memcpy(pages->big, local, MIB))
    ROW("put_32m", 4, memcpy(pages->big, local, 32 * MIB))
    ROW("iput_1k", 20000, for (int k = 0; k < 1024; k++) ((long *)pages->big)[2 * k] = ((long *)local)[k])
}

static void in_a_crowd(void) {
    multiply(CROWD);
    long turn = 0;
    ROW("barrier", 2000, post(&shared->arrival[me].turn, ++turn);
        for (int other = 0; other < CROWD; other++)
            while (shared->arrival[other].turn < turn) sched_yield())
    rejoin();
}

static void send_all(int connection, const char *from, long bytes) {
    for (long sent; bytes > 0; from += sent, bytes -= sent)
        require((sent = send(connection, from, bytes, 0)) >= 0, "send");
}

/* Polls, as the libraries do. */
static void receive_all(int connection, char *into, long bytes) {
    while (bytes > 0) {
        long received = recv(connection, into, bytes, MSG_DONTWAIT);
        require(received > 0 || (received < 0 && errno == EAGAIN), "recv");
        if (received > 0) into += received, bytes -= received;
    }
}

/* A request of `bytes`, and a reply of 8. */
static void exchange(int connection, char *buffer, long bytes) {
    if (me == 0) send_all(connection, buffer, bytes);
    receive_all(connection, buffer, me == 0 ? 8 : bytes);
    if (me == 1) send_all(connection, buffer, 8);
}

/* Becomes a bound pair, and returns the connection between the two. */
static int become_connected_pair(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    require(bind(listener, (struct sockaddr *)&address, length) == 0 && listen(listener, 1) == 0 &&
                getsockname(listener, (struct sockaddr *)&address, &length) == 0,
            "listening on loopback");
    become_bound_pair();
    int connection = me == 0 ? accept(listener, NULL, NULL) : socket(AF_INET, SOCK_STREAM, 0);
    require(me == 0 || connect(connection, (struct sockaddr *)&address, length) == 0, "connect");
    require(setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0, "TCP_NODELAY");
    return connection;
}

static void over_tcp(char *local) {
    int connection = become_connected_pair();
    const char *round_trips[] = {"put8_quiet", "get8", "fetch_add", "round_trip"};
    for (size_t row = 0; row < sizeof round_trips / sizeof *round_trips; row++)
        ROW(round_trips[row], 3000, exchange(connection, local, 8))
    ROW("put_1m", 100, exchange(connection, local, MIB))
    rejoin();
}

static void *store_arrivals(void *connection) {
    for (long turn; recv((intptr_t)connection, &turn, sizeof turn, MSG_WAITALL) == sizeof turn;)
        post(&shared->mailbox[me].turn, turn);
    return NULL;
}

/* Each process spins on memory, while a second thread on its processor sleeps on the socket and stores what arrives. */
static void polling_memory(void) {
    int connection = become_connected_pair();
    pthread_t receiver;
    errno = pthread_create(&receiver, NULL, store_arrivals, (void *)(intptr_t)connection);
    require(errno == 0, "pthread_create");
    long turn = 0;
    ROW("load_round_trip", 500, turn++;
        if (me == 0) send_all(connection, (char *)&turn, sizeof turn);
        while (shared->mailbox[me].turn != turn) {}
        if (me == 1) send_all(connection, (char *)&turn, sizeof turn))
    rejoin();
}

int main(int argc, char **argv) {
    errno = EINVAL;
    require(argc > 1, "usage: floor node|tcp|crowd|polling [ROW...]");
    selection = argv + 1;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(shared != MAP_FAILED, "mmap");
    filled(shared, 0, sizeof *shared);
    char *local = filled(aligned_alloc(PAGE, 32 * MIB), 1, 32 * MIB);
    if (strcmp(argv[1], "tcp") == 0)
        over_tcp(local);
    else if (strcmp(argv[1], "crowd") == 0)
        in_a_crowd();
    else if (strcmp(argv[1], "polling") == 0)
        polling_memory();
    else
        on_one_node(local);
    return 0;
}
