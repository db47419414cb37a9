/* What programs do around the library: threads, child processes, large heaps, starting again. */
#define _GNU_SOURCE
#include <dirent.h>
#include <pthread.h>
#include <shmemx.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "../check.h"

enum { THREADS = 3, ROUNDS = 500 };
static int me, n_pes, left, right;
static atomic_int stop;

static void start(void) {
    int level;
    CHECK(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &level) == 0 && level == SHMEM_THREAD_MULTIPLE);
    me = shmem_my_pe(), n_pes = shmem_n_pes(), left = (me + n_pes - 1) % n_pes, right = (me + 1) % n_pes;
}

static pthread_t spawn(void *(*body)(void *), intptr_t argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, (void *)argument) == 0);
    return thread;
}

static long join(pthread_t thread) {
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return (intptr_t)result;
}

static long traffic_received;

static void *send_traffic(void *unused) {
    intptr_t sent = (intptr_t)unused;
    for (; !stop; sent++) shmem_long_atomic_fetch_inc(&traffic_received, right);
    return (void *)sent;
}

static void child_processes(void) {
    static long sent;
    static volatile int owner = 1;
    start();
    pthread_t sender = spawn(send_traffic, 0);
    for (int round = 0; round < 5; round++) {
        pid_t child = fork();
        if (child == 0) {
            int inherited = owner;
            owner = 2, traffic_received = -1000000;
            exit(inherited == 1 ? 42 : 1);
        }
        /* Each side has its own copy from the moment of the fork. */
        owner = 3;
        int status;
        CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 42 && owner == 3);
        owner = 1;

        char line[16];
        CHECK(WEXITSTATUS(system("exit 5")) == 5);
        FILE *pipe = popen("echo piped", "r");
        CHECK(fgets(line, sizeof line, pipe) && strcmp(line, "piped\n") == 0 && pclose(pipe) == 0);
    }
    stop = 1;
    sent = join(sender);
    shmem_barrier_all();
    CHECK(traffic_received == shmem_long_g(&sent, left));
    shmem_finalize();
}

static volatile int is_touched_by_a_child;

static void *fork_all_the_time(void *unused) {
    while (!stop) {
        int status;
        pid_t child = fork();
        if (child == 0) is_touched_by_a_child = 1, _exit(0);
        CHECK(waitpid(child, &status, 0) == child && status == 0 && !is_touched_by_a_child);
    }
    return unused;
}

static void on_fault(int signal) { _exit(signal); }

static void forks_during_init_and_finalize(void) {
    pthread_t threads[THREADS];
    signal(SIGSEGV, on_fault);
    for (int t = 0; t < THREADS; t++) threads[t] = spawn(fork_all_the_time, 0);
    for (int cycle = 0; cycle < 40; cycle++) start(), shmem_finalize();
    stop = 1;
    for (int t = 0; t < THREADS; t++) join(threads[t]);
    CHECK(signal(SIGSEGV, SIG_DFL) == on_fault);
}

/* A page for each count, so that a page that is copied while being written loses one. */
static volatile long counts[64][512];

static void *count_up(void *unused) {
    intptr_t laps = (intptr_t)unused;
    for (; !stop; laps++)
        for (size_t i = 0; i < COUNT(counts); i++) counts[i][0]++;
    return (void *)laps;
}

static void threads_before_init(void) {
    static long word;
    pthread_t counter = spawn(count_up, 0);
    while (counts[0][0] == 0) usleep(100);
    start();
    shmem_long_p(&word, me + 1, right);
    shmem_finalize();
    stop = 1;
    long laps = join(counter);
    for (size_t i = 0; i < COUNT(counts); i++) CHECK(counts[i][0] == laps);
    CHECK(word == left + 1);
}

static shmem_team_t thread_teams[THREADS];
static long shared_total, private_totals[THREADS], sums[THREADS][2];

static void *communicate(void *argument) {
    intptr_t thread = (intptr_t)argument;
    shmem_ctx_t own;
    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &own) == 0);
    for (long round = 0; round < ROUNDS; round++) {
        shmem_long_atomic_inc(&shared_total, right);
        CHECK(shmem_ctx_long_atomic_fetch_inc(own, &private_totals[thread], right) == round);
        if (round % 50 != 0) continue;
        shmem_quiet();
        long *sum = &sums[thread][round / 50 % 2];
        *sum = round + thread;
        CHECK(shmem_long_sum_reduce(thread_teams[thread], sum, sum, 1) == 0 && *sum == n_pes * (round + thread));
    }
    shmem_ctx_destroy(own);
    return NULL;
}

static void threads_communicating(void) {
    pthread_t threads[THREADS];
    start();
    for (int t = 0; t < THREADS; t++)
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n_pes, NULL, 0, &thread_teams[t]) == 0);
    for (int t = 0; t < THREADS; t++) threads[t] = spawn(communicate, t);
    for (int t = 0; t < THREADS; t++) join(threads[t]);
    shmem_barrier_all();
    CHECK(shared_total == THREADS * ROUNDS);
    shmem_finalize();
}

static int baton;

static void *pass_baton(void *unused) {
    shmem_int_wait_until(&baton, SHMEM_CMP_EQ, 1);
    shmem_int_atomic_set(&baton, 2, me);
    return unused;
}

static void sibling_wakes_waiter(void) {
    start();
    pthread_t sibling = spawn(pass_baton, 0);
    usleep(100000);
    /* The sibling's wait must not hold up this thread. */
    shmem_barrier_all();
    shmem_int_atomic_set(&baton, 1, me);
    shmem_int_wait_until(&baton, SHMEM_CMP_EQ, 2);
    join(sibling);
    shmem_finalize();
}

static void many_contexts_and_teams(void) {
    static shmem_ctx_t contexts[2000];
    static shmem_team_t teams[5000];
    static long total;
    size_t made = 0;
    start();
    for (size_t i = 0; i < COUNT(contexts); i++) {
        CHECK(shmem_ctx_create(0, &contexts[i]) == 0);
        shmem_ctx_long_atomic_inc(contexts[i], &total, right);
    }
    for (size_t i = 0; i < COUNT(contexts); i++) shmem_ctx_destroy(contexts[i]);
    /* Running out of teams is an error code, and destroying one makes room again. */
    while (made < COUNT(teams) && shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n_pes, NULL, 0, &teams[made]) == 0) made++;
    CHECK(made >= 64 && total == COUNT(contexts));
    shmem_team_destroy(teams[0]);
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 0, 1, NULL, 0, &teams[0]) == 0);
    CHECK(shmem_team_sync(teams[made - 1]) == 0);
    shmem_finalize();
}

static int count_entries(const char *path) {
    int count = 0;
    DIR *directory = opendir(path);
    while (readdir(directory)) count++;
    closedir(directory);
    return count;
}

static int count_shared_mappings(void) {
    char line[1024];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) count += strstr(line, "memfd:") || strchr(line, ' ')[4] == 's';
    fclose(maps);
    return count;
}

static size_t address_space_bytes(void) {
    size_t pages = 0;
    FILE *statm = fopen("/proc/self/statm", "r");
    CHECK(fscanf(statm, "%zu", &pages) == 1);
    fclose(statm);
    return pages * sysconf(_SC_PAGESIZE);
}

static void starting_again(void) {
    static uint64_t visits, never;
    int descriptors = count_entries("/proc/self/fd"), threads = count_entries("/proc/self/task");
    int mappings = count_shared_mappings();
    size_t address_space = address_space_bytes();
    for (uint64_t cycle = 1; cycle <= 3; cycle++) {
        DESCRIBE("(cycle %d)", (int)cycle);
        start();
        shmem_team_t team;
        shmem_ctx_t context;
        shmemx_cntr_t counter;
        CHECK(shmemx_heap_used() == 0 && shmem_calloc(1, 1 << 22));
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n_pes, NULL, 0, &team) == 0);
        CHECK(shmem_team_create_ctx(team, 0, &context) == 0 && shmemx_cntr_from_signal(&never, &counter) == 0);
        shmemx_uint64_atomic_add_triggered(SHMEM_CTX_DEFAULT, &visits, 100, right, counter, 1);
        shmem_ctx_uint64_atomic_inc(context, &visits, right);
        shmem_finalize();
        shmemx_cntr_destroy(counter);

        CHECK(visits == cycle);
        /* Only the link to the launcher stays, since the next init needs it. */
        CHECK(count_entries("/proc/self/fd") == descriptors + 1);
        /* A thread that has been joined can stay listed for a moment. */
        for (int wait = 0; wait < 2000 && count_entries("/proc/self/task") != threads; wait++) usleep(1000);
        CHECK(count_entries("/proc/self/task") == threads);
        CHECK(count_shared_mappings() == mappings);
        /* The C library keeps arenas and stacks, but those are far smaller than a heap's reservation. */
        CHECK(address_space_bytes() < address_space + ((size_t)1 << 30));
    }
}

static void use_ends(char *block, size_t bytes) {
    CHECK(block);
    shmem_char_p(block, me + 1, right);
    shmem_char_p(block + bytes - 1, me + 2, right);
    shmem_barrier_all();
    CHECK(block[0] == left + 1 && block[bytes - 1] == left + 2);
}

static void large_heap(void) {
    const size_t bytes = (size_t)5 << 29;
    start();
    use_ends(shmem_malloc(bytes), bytes);
    shmem_finalize();
}

/* Expects a cap of 16 MiB. */
static void capped_heap(void) {
    const size_t cap = 16 << 20;
    start();
    CHECK(shmem_malloc(cap + 1) == NULL);
    for (int round = 0; round < 2; round++) {
        char *block = shmem_malloc(cap);
        use_ends(block, cap);
        CHECK(shmem_malloc(1) == NULL);
        shmem_free(block);
    }
    shmem_finalize();
}

/* PE 1 holds on to the place where its heap was, so the next one must go elsewhere. */
static void heap_address_taken(void) {
    start();
    char *first = shmem_align(1 << 21, 4096);
    shmem_finalize();
    if (me == 1) CHECK(mmap(first, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == first);
    start();
    char *second = shmem_align(1 << 21, 4096);
    CHECK(me != 1 || second != first);
    use_ends(second, 4096);
    shmem_finalize();
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {
        SCENARIO(child_processes), SCENARIO(threads_before_init), SCENARIO(threads_communicating),
        SCENARIO(sibling_wakes_waiter), SCENARIO(many_contexts_and_teams), SCENARIO(starting_again),
        SCENARIO(large_heap), SCENARIO(capped_heap), SCENARIO(heap_address_taken),
        SCENARIO(forks_during_init_and_finalize),
    };
    CHECK(argc == 2);
    run_scenario(scenarios, COUNT(scenarios), argv[1]);
    return 0;
}
