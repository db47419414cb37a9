/* The start of a job, and ways to fill and check buffers that work on a device. */
#ifndef TEST_BUFFERS_H
#define TEST_BUFFERS_H

#include <shmemg.h>

#include "../check.h"

static int me, n_pes, right, left;

static inline void start(int modes) {
    int provided;
    CHECK(shmem_init_thread(SHMEM_THREAD_MULTIPLE | modes, &provided) == 0);
    CHECK(provided == (SHMEM_THREAD_MULTIPLE | modes));
    me = shmem_my_pe(), n_pes = shmem_n_pes(), right = (me + 1) % n_pes, left = (me + n_pes - 1) % n_pes;
}

/* These two go through the library, so they work on any device, for symmetric memory. */
static inline void store(void *symmetric, const void *values, size_t bytes) {
    shmem_putmem(symmetric, values, bytes, me);
    shmem_quiet();
}

static inline long load_long(const long *symmetric) { return shmem_long_g(symmetric, me); }

/* Bytes that differ with the seed and with their position. The caller frees them. */
static inline unsigned char *pattern(unsigned seed, size_t bytes) {
    unsigned char *data = malloc(bytes + 1);
    for (size_t index = 0; index < bytes; index++) data[index] = (unsigned char)(seed * 37 + index + index / 251);
    return data;
}

static inline void fill(void *symmetric, unsigned seed, size_t bytes) {
    unsigned char *data = pattern(seed, bytes);
    store(symmetric, data, bytes);
    free(data);
}

static inline int holds(const void *symmetric, unsigned seed, size_t bytes) {
    unsigned char *expected = pattern(seed, bytes), *actual = malloc(bytes + 1);
    shmem_getmem(actual, symmetric, bytes, me);
    int is_same = memcmp(actual, expected, bytes) == 0;
    free(expected), free(actual);
    return is_same;
}

#endif
