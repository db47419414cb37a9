/* One mistake per scenario, made by PE 1 on the line that carries the scenario's name in a comment. */
#include <pthread.h>
#include <shmemx.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static long lock, sync_words[SHMEM_SYNC_SIZE], global_words[8];
static uint64_t signals[2];
static shmem_ctx_t context;
static shmemx_cntr_t counter;
static long *whole_lines;
static const char *scenario;

static int is(const char *name) { return !strcmp(scenario, name); }

static void *put_on_context(void *unused) {
    shmem_ctx_long_p(context, global_words, 1, 0); /* private-context funneled */
    return unused;
}

static void *put_for_ever(void *unused) {
    for (;;) shmem_ctx_long_p(context, global_words, 1, 0); /* serialized-context */
    return unused;
}

static void *wait_for_ever(void *unused) {
    shmem_long_wait_until(global_words, SHMEM_CMP_EQ, 99); /* serialized */
    return unused;
}

static void *sync_world(void *unused) {
    shmem_team_sync(SHMEM_TEAM_WORLD); /* two-threads-in-a-collective */
    return unused;
}

static void in_threads(void *(*work)(void *), int count) {
    pthread_t threads[2];
    for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

static void alone(long *block, long *freed, shmem_team_t destroyed) {
    long local[16] = {0};
    if (is("past-the-block")) shmem_long_put(block, local, 11, 0); /* past-the-block */
    if (is("strided-past-the-block")) shmem_long_iget(local, block, 1, 4, 4, 0); /* strided-past-the-block */
    if (is("freed")) shmem_long_atomic_inc(freed, 0); /* freed */
    if (is("wait-on-freed")) shmem_long_wait_until(freed, SHMEM_CMP_EQ, 0); /* wait-on-freed */
    if (is("misaligned")) shmem_put64((char *)block + 4, local, 1, 0); /* misaligned */
    if (is("zero-stride")) shmem_long_iput(block, local, 0, 1, 2, 0); /* zero-stride */
    if (is("overlap")) shmem_long_put(block + 1, block, 4, 1); /* overlap */
    if (is("signal-in-data")) shmem_putmem_signal(signals, local, 16, signals + 1, 1, SHMEM_SIGNAL_SET, 0); /* signal-in-data */
    if (is("stale-team")) shmem_team_sync(destroyed); /* stale-team */
    if (is("changed-source")) {
        shmem_long_put_nbi(block, local, 10, 0); /* changed-source */
        local[9] = 1;
        shmem_quiet();
    }
    if (is("into-the-next-block")) shmem_long_p(&whole_lines[1024], 1, 0); /* into-the-next-block */
    if (is("freed-source")) {
        long *source = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        shmem_long_put_nbi(block, source, 10, 0); /* freed-source */
        munmap(source, 4096);
        shmem_quiet();
    }
    if (is("stale-context")) {
        shmem_ctx_create(0, &context);
        shmem_ctx_destroy(context);
        shmem_ctx_long_p(context, block, 1, 0); /* stale-context */
    }
    if (is("relock")) {
        shmem_set_lock(&lock);
        shmem_set_lock(&lock); /* relock */
    }
    if (is("dirty-psync")) {
        sync_words[1] = SHMEM_SYNC_VALUE + 5;
        shmem_barrier(1, 0, 1, sync_words); /* dirty-psync */
    }
    context = SHMEM_CTX_DEFAULT;
    if (is("funneled")) in_threads(put_on_context, 1);
    if (is("serialized")) in_threads(wait_for_ever, 2);
    if (is("two-threads-in-a-collective")) in_threads(sync_world, 2);
    if (is("private-context") && !shmem_ctx_create(SHMEM_CTX_PRIVATE, &context)) in_threads(put_on_context, 1);
    if (is("serialized-context") && !shmem_ctx_create(SHMEM_CTX_SERIALIZED, &context)) in_threads(put_for_ever, 2);
}

/* PE 0 joins late or early, so that the change falls before the collective's end or after it. */
static void change_source_of_collective(long *block, int me, int is_late) {
    if (me == 0 && is_late) usleep(200000);
    shmemx_broadcastmem_nb(SHMEM_TEAM_WORLD, block, global_words, 8, 1, counter); /* running-source ended-source */
    if (me == 1 && !is_late) usleep(200000);
    if (me == 1) global_words[0]++;
    shmemx_cntr_wait(counter, 1, -1);
    shmem_barrier_all();
}

static void mix_forms(int me) {
    if (me == 0) return (void)shmem_team_sync(SHMEM_TEAM_WORLD); /* mixed-forms */
    shmemx_team_sync_nb(SHMEM_TEAM_WORLD, counter);
    shmemx_cntr_wait(counter, 1, -1);
}

/* Returns whether the scenario is one of these, in which PEs disagree. */
static int together(long *block, int me) {
    if (is("heap-size")) return shmem_malloc(100 + me), 1; /* heap-size */
    if (is("root")) return shmem_long_broadcast(SHMEM_TEAM_WORLD, block, block + 5, 1, me), 1; /* root */
    if (is("running-source") || is("ended-source")) return change_source_of_collective(block, me, is("running-source")), 1;
    if (is("mixed-forms")) return mix_forms(me), 1;
    if (is("order")) return me ? shmem_free(block) : shmem_barrier_all(), 1; /* order */
    if (is("collective-past-the-block")) return shmem_long_fcollect(SHMEM_TEAM_WORLD, block, global_words, 6), 1; /* collective-past-the-block */
    return 0;
}

int main(int argc, char **argv) {
    scenario = argv[argc - 1];
    int provided, level = is("funneled") ? SHMEM_THREAD_FUNNELED : is("serialized") ? SHMEM_THREAD_SERIALIZED : SHMEM_THREAD_MULTIPLE;
    if (shmem_init_thread(level, &provided)) return 2;
    long *block = shmem_calloc(10, sizeof(long)), *freed = shmem_calloc(100, sizeof(long));
    whole_lines = shmem_calloc(1024, sizeof(long));
    if (!shmem_calloc(1024, sizeof(long)) || shmemx_cntr_create(&counter)) return 2;
    shmem_free(freed);
    shmem_team_t destroyed;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), NULL, 0, &destroyed);
    shmem_team_destroy(destroyed);
    if (!together(block, shmem_my_pe())) {
        if (shmem_my_pe() == 0) for (;;) pause();
        alone(block, freed, destroyed);
    }
    puts("the mistake went unnoticed");
    shmem_global_exit(0);
}
