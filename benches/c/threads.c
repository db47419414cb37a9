/* Usage: threads THREADS OPERATION. Each thread of each PE repeats the operation on a private context,
 * aimed at the PE half the job away, and prints its nanoseconds a call. */
#include <errno.h>
#include <pthread.h>
#include <shmem.h>
#include <stdint.h>

#include "rows.h"

#define MOST_THREADS 64
#define WARM_UP_NS 50000000
#define TIMED_NS 200000000

static const char *operation;
static long *all_words;
static pthread_barrier_t together;

static double ns_per_call(shmem_ctx_t context, long *words, long duration) {
    int target = (shmem_my_pe() + shmem_n_pes() / 2) % shmem_n_pes();
    bool fetches = strcmp(operation, "fetch_add") == 0;
    long start = now_ns(), calls = 0;
    for (; now_ns() - start < duration; calls += WORDS) {
        if (fetches)
            for (long i = 0; i < WORDS; i++) shmem_ctx_long_atomic_fetch_add(context, words, 1, target);
        else
            for (long i = 0; i < WORDS; i++) shmem_ctx_long_p(context, words + i, i, target);
    }
    shmem_ctx_quiet(context);
    return (double)(now_ns() - start) / calls;
}

static void *work(void *index) {
    long *words = all_words + (intptr_t)index * WORDS;
    shmem_ctx_t context;
    require(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) == 0, "shmem_ctx_create");
    ns_per_call(context, words, WARM_UP_NS);
    pthread_barrier_wait(&together);
    print_row(operation, ns_per_call(context, words, TIMED_NS));
    shmem_ctx_destroy(context);
    return NULL;
}

int main(int argc, char **argv) {
    int count = argc == 3 ? atoi(argv[1]) : 0, level;
    errno = EINVAL;
    require(count >= 1 && count <= MOST_THREADS, "usage: threads THREADS put8_stream|fetch_add");
    operation = argv[2];
    require(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &level) == 0, "shmem_init_thread");
    size_t bytes = count * WORDS * sizeof(long);
    all_words = filled(shmem_align(PAGE, bytes), 0, bytes);
    pthread_barrier_init(&together, NULL, count);
    shmem_barrier_all();

    pthread_t threads[MOST_THREADS];
    for (intptr_t index = 0; index < count; index++)
        require((errno = pthread_create(threads + index, NULL, work, (void *)index)) == 0, "pthread_create");
    for (int index = 0; index < count; index++) pthread_join(threads[index], NULL);
    shmem_finalize();
    return 0;
}
