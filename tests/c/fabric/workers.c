/* Contexts with workers of their own: `workers SCENARIO...` on 2 or more PEs, each on its own node. */
#include <pthread.h>
#include <shmem.h>
#include <shmemx.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPECT(condition) \
    ((condition) \
         ? (void)0 \
         : (fprintf(stderr, "PE %d, line %d: %s\n", me, __LINE__, #condition), shmem_global_exit(1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { THREADS = 3, LARGEST = 300000 };

static int me, n_pes, next;
/* Each thread has a block of each of these, and a word. */
static unsigned char *targets, *sources;
static uint64_t *words;

static shmem_ctx_t create(long options) {
    shmem_ctx_t context;
    EXPECT(!shmem_ctx_create(options, &context));
    return context;
}

static int holds_only(const unsigned char *data, size_t bytes, unsigned char value) {
    return data[0] == value && !memcmp(data, data + 1, bytes - 1);
}

/* Marks a step among the lines of SHMEM_DEBUG. */
static void announce(const char *step) {
    if (me == 0)
        fprintf(stderr, "step %s\n", step);
}

static void use(shmem_ctx_t context, uint64_t earlier_uses) {
    EXPECT(shmem_ctx_uint64_atomic_fetch_inc(context, words, next) == earlier_uses);
}

/* Three contexts are created and used, and a fourth takes the place of one. */
static void lifetimes(void) {
    shmem_ctx_t contexts[] = {create(SHMEM_CTX_PRIVATE), create(SHMEM_CTX_SERIALIZED), create(SHMEM_CTX_PRIVATE)};
    for (size_t index = 0; index < COUNT_OF(contexts); index++) {
        announce("use");
        use(contexts[index], index);
    }
    announce("replace");
    shmem_ctx_destroy(contexts[1]);
    use(contexts[1] = create(SHMEM_CTX_PRIVATE), 3);
    for (size_t index = 0; index < COUNT_OF(contexts); index++)
        shmem_ctx_destroy(contexts[index]);
}

/* Each round sends a block and a flag, checks the previous PE's, and reads its own back. */
static void *exchange(void *argument) {
    static const size_t sizes[] = {1, 8, 257, 4097, 8193, 70000, LARGEST};
    size_t thread = (uintptr_t)argument;
    shmem_ctx_t context = create(SHMEM_CTX_PRIVATE);
    shmemx_cntr_t gets;
    EXPECT(!shmemx_cntr_create(&gets) && !shmemx_ctx_bind_cntr(context, SHMEMX_CNTR_GET, gets));
    unsigned char *target = targets + thread * LARGEST, *allocated = malloc(LARGEST);
    uint64_t *arrived = &words[thread], *checked = &words[THREADS + thread], round = 0;
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        for (int way = 0; way < 2; way++) {
            size_t bytes = sizes[index];
            unsigned char *local = (index + way) % 2 ? allocated : sources + thread * LARGEST;
            unsigned char value = ++round * THREADS + thread;
            memset(local, value, bytes);
            if (way == 0) {
                shmem_ctx_putmem_signal_nbi(context, target, local, bytes, arrived, round, SHMEM_SIGNAL_SET, next);
            } else {
                shmem_ctx_putmem_nbi(context, target, local, bytes, next);
                shmem_ctx_fence(context);
                shmem_ctx_uint64_atomic_inc(context, arrived, next);
            }
            shmem_uint64_wait_until(arrived, SHMEM_CMP_EQ, round);
            EXPECT(holds_only(target, bytes, value));
            shmem_ctx_quiet(context);
            shmem_ctx_getmem_nbi(context, memset(local, 0, bytes), target, bytes, next);
            EXPECT(!shmemx_cntr_wait(gets, round, -1) && shmemx_cntr_read(gets) == round);
            EXPECT(holds_only(local, bytes, value));
            shmem_ctx_uint64_p(context, checked, round, (me + n_pes - 1) % n_pes);
            shmem_uint64_wait_until(checked, SHMEM_CMP_GE, round);
        }
    }
    shmem_ctx_destroy(context);
    shmemx_cntr_destroy(gets);
    free(allocated);
    return NULL;
}

static void threads(void) {
    pthread_t all[THREADS];
    for (uintptr_t thread = 0; thread < THREADS; thread++)
        EXPECT(!pthread_create(&all[thread], NULL, exchange, (void *)thread));
    for (int thread = 0; thread < THREADS; thread++)
        pthread_join(all[thread], NULL);
}

/* A context's first operation completes, connection and all, while its thread makes no library call. */
static void asleep(void) {
    shmem_ctx_t context = create(SHMEM_CTX_PRIVATE);
    shmem_ctx_putmem_signal_nbi(context, targets, memset(sources, 7, LARGEST), LARGEST, words, 1, SHMEM_SIGNAL_SET,
                                next);
    while (!__atomic_load_n(words, __ATOMIC_ACQUIRE))
        usleep(1000);
    EXPECT(holds_only(targets, LARGEST, 7));
    shmem_ctx_destroy(context);
}

static void *post_and_leave(void *context) {
    shmem_ctx_putmem_nbi(context, targets, memset(sources, 9, LARGEST), LARGEST, next);
    shmem_ctx_uint64_atomic_add(context, words, 5, next);
    return NULL;
}

/* One thread posts on a serialized context, and another completes it. */
static void handed_over(void) {
    shmem_ctx_t context = create(SHMEM_CTX_SERIALIZED);
    pthread_t poster;
    EXPECT(!pthread_create(&poster, NULL, post_and_leave, context) && !pthread_join(poster, NULL));
    shmem_ctx_quiet(context);
    shmem_sync_all();
    EXPECT(holds_only(targets, LARGEST, 9) && *words == 5);
    shmem_ctx_destroy(context);
}

static void *flood(void *is_flooding) {
    shmem_ctx_t context = create(SHMEM_CTX_PRIVATE);
    for (int count = 0; count < 1500; count++) {
        shmem_ctx_putmem_nbi(context, targets, sources, 1 << 16, 2);
        __atomic_store_n((int *)is_flooding, count >= 100, __ATOMIC_RELEASE);
    }
    shmem_ctx_destroy(context);
    return NULL;
}

/* One thread floods PE 2, which stays stopped until the traffic of another thread to PE 1 has finished. */
static void stopped_neighbour(void) {
    *words = getpid();
    shmem_barrier_all();
    if (me != 0)
        return;
    pid_t stopped = shmem_uint64_g(words, 2);
    shmem_ctx_t warm_up = create(SHMEM_CTX_PRIVATE);
    shmem_ctx_putmem(warm_up, targets, sources, 1 << 16, 2);
    shmem_ctx_destroy(warm_up);
    kill(stopped, SIGSTOP);
    pthread_t flooder;
    int is_flooding = 0;
    EXPECT(!pthread_create(&flooder, NULL, flood, &is_flooding));
    while (!__atomic_load_n(&is_flooding, __ATOMIC_ACQUIRE))
        usleep(1000);
    for (int round = 0; round < 20; round++) {
        shmem_putmem(targets, sources, 1 << 16, 1);
        shmem_quiet();
    }
    kill(stopped, SIGCONT);
    pthread_join(flooder, NULL);
}

static void stop(pid_t process) {
    char path[32], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    for (kill(process, SIGSTOP); state != 'T'; usleep(1000)) {
        FILE *status = fopen(path, "r");
        EXPECT(status && fscanf(status, "%*d %*s %c", &state) == 1 && !fclose(status));
    }
}

/* One operation of each kind that takes something of the endpoint's: a transfer, a bounce buffer, a packet. */
static void post_each_kind(shmem_ctx_t context, unsigned char *allocated, int pe) {
    enum { BULK = 140000, PACKED = 4000 };
    shmem_ctx_putmem_nbi(context, targets, sources, BULK, pe);
    shmem_ctx_putmem_nbi(context, targets + LARGEST, allocated, BULK, pe);
    shmem_ctx_getmem_nbi(context, allocated + BULK, targets + 2 * LARGEST, BULK, pe);
    for (int count = 0; count < 3; count++)
        shmem_ctx_putmem_nbi(context, targets + BULK, sources, PACKED, pe);
}

/* All PEs from 2 on are stopped and flooded, and stay so until traffic of the same worker to PE 1 has finished. */
static void stopped_neighbours(void) {
    *words = getpid();
    shmem_barrier_all();
    if (me != 0)
        return;
    shmem_ctx_t flooded = create(0);
    unsigned char *allocated = calloc(2, LARGEST);
    pid_t stopped[n_pes];
    for (int pe = 2; pe < n_pes; pe++) {
        stopped[pe] = shmem_uint64_g(words, pe);
        post_each_kind(flooded, allocated, pe);
    }
    shmem_ctx_quiet(flooded);
    for (int pe = 2; pe < n_pes; pe++) {
        stop(stopped[pe]);
        for (int round = 0; round < 40; round++)
            post_each_kind(flooded, allocated, pe);
    }
    for (int round = 0; round < 10; round++) {
        post_each_kind(SHMEM_CTX_DEFAULT, allocated + LARGEST, 1);
        shmem_quiet();
    }
    for (int pe = 2; pe < n_pes; pe++)
        kill(stopped[pe], SIGCONT);
    shmem_ctx_destroy(flooded);
    free(allocated);
}

/* PE 1 stops for good, and only a private context is waiting for it. */
static void silent_pe(void) {
    if (me == 1) {
        shmem_uint64_wait_until(words, SHMEM_CMP_NE, 0);
        raise(SIGSTOP);
    }
    for (shmem_ctx_t context = create(SHMEM_CTX_PRIVATE);;)
        shmem_ctx_uint64_atomic_fetch_inc(context, words, 1);
}

/* PE 1 dies while a private context is using it. */
static void dead_pe(void) {
    if (me == 1) {
        shmem_uint64_wait_until(words, SHMEM_CMP_NE, 0);
        raise(SIGKILL);
    }
    silent_pe();
}

/* The program ends with a worker in use, and without shmem_finalize. */
static void leave(void) {
    use(create(SHMEM_CTX_PRIVATE), 0);
    shmem_barrier_all();
    exit(0);
}

int main(int count, char **names) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"lifetimes", lifetimes}, {"threads", threads},
                     {"asleep", asleep},       {"handed_over", handed_over},
                     {"silent_pe", silent_pe}, {"stopped_neighbour", stopped_neighbour},
                     {"dead_pe", dead_pe},     {"leave", leave},
                     {"stopped_neighbours", stopped_neighbours}};
    int provided;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    me = shmem_my_pe();
    n_pes = shmem_n_pes();
    next = (me + 1) % n_pes;
    targets = shmem_malloc(THREADS * LARGEST);
    sources = shmem_malloc(THREADS * LARGEST);
    for (int argument = 1; argument < count; argument++) {
        size_t index = 0;
        while (strcmp(names[argument], scenarios[index].name))
            EXPECT(++index < COUNT_OF(scenarios));
        words = shmem_calloc(2 * THREADS, sizeof *words);
        scenarios[index].run();
        shmem_free(words);
    }
    shmem_finalize();
}
