/* Programs that close their standard streams, or that have few descriptors. The first argument names the scenario.
   Standard output may be closed, so the exit status is the verdict: 0, or the line of the check that failed. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <netinet/in.h>
#include <pthread.h>
#include <shmem.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : _exit(__LINE__))

enum { BYTES = 1 << 17 };
/* Bit n is set once the program has closed descriptor n. */
static atomic_int closed;

static int is(const char *word, const char *expected) { return strcmp(word, expected) == 0; }

static void close_streams(int set) {
    for (int stream = 0; stream < 3; stream++)
        if (set >> stream & 1) close(stream);
    closed |= set;
}

/* Uses the closed streams all the time, so that even a descriptor that has such a number only briefly is found. */
static void *use_closed_streams(void *unused) {
    for (;; usleep(100)) {
        for (int stream = 0; stream < 3; stream++) {
            char line[8] = "logging";
            if (!(closed >> stream & 1)) continue;
            REQUIRE(write(stream, line, sizeof line) == -1 && errno == EBADF);
            REQUIRE(read(stream, line, 0) == -1 && errno == EBADF);
        }
    }
    return unused;
}

/* Connects every pair of PEs, grows the heap and moves bulk data, each of which opens descriptors. */
static void exchange_with_everyone(void) {
    int me = shmem_my_pe(), n_pes = shmem_n_pes();
    char *blocks = shmem_calloc(n_pes, BYTES), *source = malloc(BYTES);
    REQUIRE(blocks && source);
    memset(source, me + 1, BYTES);
    for (int pe = 0; pe < n_pes; pe++) shmem_putmem(blocks + me * BYTES, source, BYTES, pe);
    shmem_barrier_all();
    for (int pe = 0; pe < n_pes; pe++) {
        memset(source, pe + 1, BYTES);
        REQUIRE(memcmp(blocks + pe * BYTES, source, BYTES) == 0);
    }
    free(source);
    shmem_free(blocks);
}

/* The next files that the program opens get the numbers that it has closed. */
static void require_numbers_are_free(void) {
    int set = closed;
    for (int stream = 0; stream < 3; stream++) {
        if (!(set >> stream & 1)) continue;
        /* A thread of the library holds the number for an instant while it polls libfabric's sockets. */
        int file = open("/", O_PATH);
        for (int tries = 0; file != stream && tries < 1000; tries++) {
            close(file);
            usleep(1000);
            file = open("/", O_PATH);
        }
        REQUIRE(file == stream);
    }
    close_streams(set);
}

/* Closes one set of streams before the first init, and another after it. */
static void run_with_closed_streams(int before, int after) {
    pthread_t logger;
    /* When glibc first shrinks a thread's arena, `free` itself briefly opens a file in /proc for reading. */
    mallopt(M_ARENA_MAX, 1);
    close_streams(before);
    REQUIRE(pthread_create(&logger, NULL, use_closed_streams, NULL) == 0);
    for (int round = 0; round < 2; round++) {
        shmem_init();
        /* No connection is being made between these barriers. Nothing can guard one that is opened in the very
           instant in which another thread closes a stream. */
        shmem_barrier_all();
        close_streams(after & ~closed);
        shmem_barrier_all();
        exchange_with_everyone();
        if (round == 0) shmem_finalize();
    }
    require_numbers_are_free();
    shmem_finalize();
    require_numbers_are_free();
}

static int lowest_free_descriptor(void) {
    int file = open("/", O_PATH);
    close(file);
    return file;
}

static void leave_descriptors(int count) {
    struct rlimit limit;
    limit.rlim_cur = limit.rlim_max = lowest_free_descriptor() + 64;
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    int file, last = -1;
    while ((file = open("/", O_PATH)) >= 0) last = file;
    while (count-- > 0) close(last--);
}

static struct sockaddr_in own_port(void) {
    for (int file = 3;; file++) {
        struct sockaddr_in address;
        int listens = 0;
        getsockopt(file, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
        if (listens && getsockname(file, (void *)&address, &(socklen_t){sizeof address}) == 0 &&
            address.sin_addr.s_addr == htonl(INADDR_LOOPBACK))
            return address;
        REQUIRE(file < 1024);
    }
}

/* PE 0 has few descriptors, and the last PE opens idle connections to its port. Both must then reach every PE. */
static void run_short_of_descriptors(int left, int strangers) {
    static struct sockaddr_in port;
    shmem_init();
    int me = shmem_my_pe(), last = shmem_n_pes() - 1;
    if (me == 0 && strangers > 0) port = own_port();
    if (me == 0) leave_descriptors(left);
    shmem_barrier_all();
    if (me == last) shmem_getmem(&port, &port, sizeof port, 0);
    for (int count = 0; me == last && count < strangers; count++)
        REQUIRE(connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&port, sizeof port) == 0);
    shmem_barrier_all();
    exchange_with_everyone();
    shmem_finalize();
}

int main(int count, char **words) {
    REQUIRE(count == 4);
    if (is(words[1], "closed")) run_with_closed_streams(atoi(words[2]), atoi(words[3]));
    else if (is(words[1], "short")) run_short_of_descriptors(atoi(words[2]), atoi(words[3]));
    else REQUIRE(!"the scenario is known");
    return 0;
}
