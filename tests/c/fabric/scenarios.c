/* Faults that users of other runtimes have met on real networks: `scenarios NAME...` on 3 or more PEs. */
#include <pthread.h>
#include <shmem.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define EXPECT(condition) \
    ((condition) \
         ? (void)0 \
         : (fprintf(stderr, "PE %d, line %d: %s\n", me, __LINE__, #condition), shmem_global_exit(1)))

enum { LARGEST = 5 << 20, THREADS = 3 };
static const size_t sizes[] = {1, 8, 255, 257, 4097, 8193, 70000, 1 << 20, LARGEST};
#define FOR_EACH_SIZE(bytes) \
    for (size_t index = 0, bytes; index < sizeof sizes / sizeof *sizes && (bytes = sizes[index]); index++)

static int me, n_pes, next;
static unsigned char *target;
static uint64_t *word;

static int holds_only(const unsigned char *data, size_t bytes, unsigned char value) {
    return data[0] == value && !memcmp(data, data + 1, bytes - 1);
}

/* Stack, malloc and read-only memory need no care, even when new pages take an old address. */
static void private_buffers(void) {
    unsigned char stack[70000];
    unsigned char *pages = mmap(NULL, LARGEST, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FOR_EACH_SIZE (bytes) {
        unsigned char *allocated = malloc(bytes), value = 2 * index + 1;
        unsigned char *local = bytes <= sizeof stack ? stack : allocated;
        EXPECT(mmap(pages, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
               pages);
        EXPECT(!mprotect(memset(pages, value, bytes), bytes, PROT_READ));
        shmem_putmem(target, pages, bytes, next);
        shmem_quiet();
        shmem_getmem(local, target, bytes, next);
        EXPECT(holds_only(local, bytes, value));
        shmem_putmem(target, memset(local, value + 1, bytes), bytes, next);
        shmem_quiet();
        shmem_getmem(memset(allocated, 0, bytes), target, bytes, next);
        EXPECT(holds_only(allocated, bytes, value + 1));
        free(allocated);
    }
    munmap(pages, LARGEST);
}

/* PE 0 puts to PE 1, quiets and tells PE 2, which must find the data there. */
static void third_party(void) {
    unsigned char *local = malloc(LARGEST);
    FOR_EACH_SIZE (bytes) {
        if (me == 0) {
            shmem_putmem_nbi(target, memset(local, index + 1, bytes), bytes, 1);
            shmem_quiet();
            shmem_uint64_atomic_set(word, index + 1, 2);
        } else if (me == 2) {
            shmem_uint64_wait_until(word, SHMEM_CMP_EQ, index + 1);
            shmem_getmem(local, target, bytes, 1);
            EXPECT(holds_only(local, bytes, index + 1));
        }
        shmem_barrier_all();
    }
    free(local);
}

/* A flag never overtakes its data, whichever lanes they take. */
static void ordered_flags(void) {
    unsigned char *local = malloc(LARGEST);
    uint64_t round = 0;
    FOR_EACH_SIZE (bytes) {
        for (int way = 0; way < 3; way++) {
            memset(local, ++round, bytes);
            if (way == 0) {
                shmem_putmem_signal_nbi(target, local, bytes, word, round, SHMEM_SIGNAL_SET, next);
            } else {
                shmem_putmem_nbi(target, local, bytes, next);
                shmem_fence();
                way == 1 ? shmem_uint64_atomic_inc(word, next) : shmem_uint64_p(word, round, next);
            }
            shmem_uint64_wait_until(word, SHMEM_CMP_EQ, round);
            EXPECT(holds_only(target, bytes, round));
            shmem_barrier_all();
        }
    }
    free(local);
}

enum { BLOCKS = 16, BLOCK = 70000 };

/* PE 0 sends a block with a signal, and PE 1 checks the block once it sees the signal. */
static void pass_block(uint64_t block) {
    unsigned char *place = target + block * BLOCK;
    if (me == 0) {
        shmem_putmem_signal_nbi(place, memset(place, block, BLOCK), BLOCK, word, block, SHMEM_SIGNAL_SET, 1);
    } else if (me == 1) {
        shmem_signal_wait_until(word, SHMEM_CMP_GE, block);
        EXPECT(holds_only(place, BLOCK, block));
    }
}

static void signal_stream(void) {
    for (uint64_t block = 1; block <= BLOCKS; block++) {
        pass_block(block);
        shmem_fence();
    }
}

/* PE 1 answers each signal with a word that spells ANSWER, for the stand-in to recognise. */
static void answered_signals(void) {
    for (uint64_t block = 1; block <= BLOCKS; block++) {
        uint64_t answer = block << 48;
        memcpy(&answer, "ANSWER", 6);
        pass_block(block);
        if (me == 0)
            shmem_uint64_wait_until(word, SHMEM_CMP_EQ, answer);
        else if (me == 1)
            shmem_uint64_atomic_set(word, answer, 0);
    }
}

/* Transfers one at a time, of the sizes at which an adapter's abilities decide the lane. */
static void lone_transfers(void) {
    for (uint64_t round = 1; round <= 20 && me == 0; round++) {
        shmem_putmem(target, memset(target, round, 1 << 16), round % 2 ? 1 << 16 : 20000, 1);
        shmem_quiet();
        shmem_uint64_p(word, round, 1);
        shmem_quiet();
        EXPECT(shmem_uint64_g(word, 1) == round && shmem_uchar_g(target, 1) == round);
    }
}

enum { ADDS = 40 };

/* Half of the work is on a private context and half on the shared one. */
static void *add_everywhere(void *thread) {
    shmem_ctx_t own;
    EXPECT(!shmem_ctx_create(SHMEM_CTX_PRIVATE, &own));
    size_t bytes = 20000;
    unsigned char *data = calloc(1, bytes), *place = target + (me * THREADS + (uintptr_t)thread) * bytes;
    for (int round = 0; round < ADDS; round++) {
        shmem_ctx_t context = round % 2 ? SHMEM_CTX_DEFAULT : own;
        for (int pe = 0; pe < n_pes; pe++) {
            shmem_ctx_putmem_nbi(context, place, data, bytes, pe);
            shmem_ctx_uint64_atomic_fetch_inc(context, word, pe);
        }
        shmem_ctx_quiet(context);
    }
    shmem_ctx_destroy(own);
    free(data);
    return NULL;
}

/* Threads of all PEs meet at once, while the owner of each word drains it and loses nothing. */
static void threads(void) {
    pthread_t workers[THREADS];
    for (uintptr_t thread = 0; thread < THREADS; thread++)
        EXPECT(!pthread_create(&workers[thread], NULL, add_everywhere, (void *)thread));
    uint64_t drained = 0;
    while (drained < (uint64_t)n_pes * THREADS * ADDS) {
        shmem_uint64_wait_until(word, SHMEM_CMP_NE, 0);
        drained += shmem_uint64_atomic_swap(word, 0, me);
    }
    for (int thread = 0; thread < THREADS; thread++)
        pthread_join(workers[thread], NULL);
    shmem_barrier_all();
    EXPECT(drained == (uint64_t)n_pes * THREADS * ADDS && *word == 0);
}

/* A lock protects plain gets and puts, and a reduction adds up, on a network that keeps no order. */
static void locks_and_collectives(void) {
    static long lock;
    for (int round = 0; round < 10; round++) {
        shmem_set_lock(&lock);
        shmem_uint64_p(word, shmem_uint64_g(word, 0) + 1, 0);
        shmem_clear_lock(&lock);
    }
    shmem_barrier_all();
    EXPECT(shmem_uint64_g(word, 0) == 10u * n_pes);
    for (size_t bytes = 1; bytes < LARGEST / 2; bytes *= 67) {
        memset(target, 1, bytes);
        shmem_barrier_all();
        shmem_uchar_sum_reduce(SHMEM_TEAM_WORLD, target + bytes, target, bytes);
        EXPECT(holds_only(target + bytes, bytes, n_pes));
    }
}

int main(int count, char **names) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"private_buffers", private_buffers},
                     {"third_party", third_party},
                     {"ordered_flags", ordered_flags},
                     {"signal_stream", signal_stream},
                     {"answered_signals", answered_signals},
                     {"lone_transfers", lone_transfers},
                     {"threads", threads},
                     {"locks_and_collectives", locks_and_collectives}};
    int provided, ran = 0;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    me = shmem_my_pe();
    n_pes = shmem_n_pes();
    next = (me + 1) % n_pes;
    for (int argument = 1; argument < count; argument++) {
        for (size_t index = 0; index < sizeof scenarios / sizeof *scenarios; index++) {
            if (strcmp(names[argument], scenarios[index].name))
                continue;
            target = shmem_calloc(1, LARGEST);
            word = shmem_calloc(1, sizeof *word);
            scenarios[index].run();
            shmem_free(word);
            shmem_free(target);
            ran++;
        }
    }
    EXPECT(ran == count - 1);
    shmem_finalize();
}
