/* Operations on registered buffers. With ON_DEVICE they are in device memory, which the program reaches only by gets. */
#include <shmemg.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "../check.h"
#ifdef ON_DEVICE
#include "../device/driver.h"
#endif

enum { WORDS = 1 << 17, ROUNDS = 200 };

static int me, n_pes, left, right;
static long source[WORDS], result[WORDS];
#ifdef ON_DEVICE
static long *left_registered;
#endif

/* Zeroed, and at a different distance from a page's start on each PE. */
static long *new_buffer(size_t words) {
#ifdef ON_DEVICE
    long *buffer = (long *)device_zeros((words + me) * sizeof(long)) + me;
#else
    long *buffer = (long *)calloc(words + me, sizeof(long)) + me;
#endif
    CHECK(shmemx_buffer_register(buffer, words * sizeof(long)) == 0);
    return buffer;
}

static void fill(long salt) {
    for (long index = 0; index < WORDS; index++) source[index] = salt + 1000 * index + me;
}

static void expect(const long *buffer, size_t words, int pe, long salt, int origin) {
    shmem_long_get(result, buffer, words, pe);
    for (size_t index = 0; index < words; index++) CHECK(result[index] == salt + 1000 * (long)index + origin);
}

static void transfers(void) {
    long *buffer = new_buffer(WORDS), *heap = shmem_calloc(WORDS, sizeof *heap);
    for (size_t words = 1; words <= WORDS; words *= 19) {
        fill(words);
        shmem_long_put(buffer, source, words, right);
        shmem_barrier_all();
        expect(buffer, words, me, words, left), expect(buffer, words, right, words, me);
        shmem_long_put_nbi(heap, buffer, words, left);
        shmem_barrier_all();
        expect(heap, words, me, words, me);
        shmem_barrier_all();
    }
    shmem_long_iput(buffer, source, 3, 2, 3000, right);
    shmem_long_p(&buffer[WORDS - 1], me, right);
    shmem_quiet();
    shmem_long_iget(result, buffer, 1, 3, 3000, right);
    CHECK(result[2999] == source[2 * 2999] && shmem_long_g(&buffer[WORDS - 1], right) == me);
    shmemx_buffer_unregister(buffer);
}

/* The target waits in a barrier, and so has time to make part of each copy. */
static void one_way(void) {
    long *buffer = new_buffer(WORDS);
    for (int round = 0; round < ROUNDS / 4; round++) {
        size_t words = WORDS - 1111 * round;
        if (me == 0) fill(round), shmem_long_put(buffer, source, words, right), shmem_quiet();
        if (me == 0) expect(buffer, words, right, round, me);
        shmem_barrier_all();
        if (left == 0) expect(buffer, words, me, round, left);
        if (left == 0 && round > 0) CHECK(buffer[words] == round - 1 + 1000 * (long)words);
        shmem_barrier_all();
    }
    shmemx_buffer_unregister(buffer);
}

static void atomics(void) {
    long *buffer = new_buffer(2), last = -1;
    for (int round = 0; round < ROUNDS; round++) {
        long seen = shmem_long_atomic_fetch_add(buffer, 1, 0);
        CHECK(seen > last);
        last = seen;
        shmem_int_atomic_inc((int *)(buffer + 1), round % n_pes);
    }
    shmem_barrier_all();
    CHECK(shmem_long_atomic_fetch(buffer, 0) == ROUNDS * n_pes);
    CHECK(shmem_int_atomic_fetch((int *)(buffer + 1), 0) == (ROUNDS + n_pes - 1) / n_pes * n_pes);
    shmemx_buffer_unregister(buffer);
}

/* The data and its flag take turns in the heap and in a buffer, and a signal alternates with a fence. */
static void ordering(void) {
    long *data[] = {new_buffer(WORDS), shmem_calloc(WORDS, sizeof(long))};
    uint64_t *flags[] = {(uint64_t *)new_buffer(1), shmem_calloc(1, sizeof(uint64_t))};
    for (uint64_t round = 1; round <= 32; round++) {
        long *dest = data[round & 1];
        uint64_t *flag = flags[round >> 1 & 1];
        size_t words = round & 4 ? 5 : WORDS / 4;
        fill(round);
        if (round & 8) shmem_long_put_signal(dest, source, words, flag, round, SHMEM_SIGNAL_SET, right);
        else shmem_long_put_nbi(dest, source, words, right), shmem_fence(), shmem_uint64_atomic_set(flag, round, right);
        shmem_signal_wait_until(flag, SHMEM_CMP_EQ, round);
        expect(dest, words, me, round, left);
        shmem_barrier_all();
    }
    shmemx_buffer_unregister(data[0]), shmemx_buffer_unregister(flags[0]);
}

static void collectives(void) {
    long *in = new_buffer(WORDS), *out = new_buffer(WORDS);
    for (size_t words = 1; words < WORDS / 4; words *= 31) {
        fill(7);
        shmem_long_put(in, source, WORDS, me);
        shmem_barrier_all();
        shmem_long_max_reduce(SHMEM_TEAM_WORLD, out, in, words);
        expect(out, words, me, 7, n_pes - 1);
        shmem_barrier_all();
        shmem_long_broadcast(SHMEM_TEAM_WORLD, out, in, words, 1);
        expect(out, words, me, 7, 1);
        shmem_barrier_all();
        shmem_long_alltoall(SHMEM_TEAM_WORLD, out, in, words);
        expect(out + left * words, words, me, 7 + 1000 * me * words, left);
        shmem_barrier_all();
    }
    shmemx_buffer_unregister(out), shmemx_buffer_unregister(in);
}

static void locks(void) {
    long *buffer = new_buffer(2);
    for (int round = 0; round < 20; round++) {
        shmem_set_lock(buffer);
        shmem_long_p(buffer + 1, shmem_long_g(buffer + 1, 0) + 1, 0);
        shmem_clear_lock(buffer);
    }
    shmem_barrier_all();
    CHECK(shmem_long_g(buffer + 1, 0) == 20 * n_pes);
    shmemx_buffer_unregister(buffer);
}

/* Puts on another context are still under way at each unregister, and the same addresses come back with other pages. */
static void reuse(void) {
    shmem_ctx_t context;
    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) == 0);
    long *buffer = NULL;
    for (int round = 0; round < 1100; round++) {
        size_t words = round % 1023 < 4 ? WORDS : 2;
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | (buffer ? MAP_FIXED : 0);
        CHECK((buffer = mmap(buffer, sizeof source, PROT_READ | PROT_WRITE, flags, -1, 0)) != MAP_FAILED);
        CHECK(shmemx_buffer_register(buffer, words * sizeof *buffer) == 0);
        source[0] = source[words - 1] = round;
        shmem_ctx_long_put_nbi(context, buffer, source, words, right);
        shmemx_buffer_unregister(buffer);
        CHECK(buffer[0] == round && buffer[words - 1] == round);
    }
    shmem_ctx_destroy(context);
}

/* A buffer that is a transfer's local side is registered with the adapter for that too, and each time anew. */
static void local_sides(void) {
    for (long round = 1; round <= 3; round++) {
        long *buffer = new_buffer(2 * WORDS);
        shmem_long_p(buffer, round, me);
        shmem_quiet();
        shmem_long_put(buffer + WORDS, buffer, WORDS, right);
        shmem_barrier_all();
        CHECK(shmem_long_g(buffer + WORDS, me) == round);
        shmemx_buffer_unregister(buffer);
    }
}

/* The buffer takes room in the heap for as long as it is shared, keeps its contents, and is private again afterwards. */
static void shared_pages(void) {
    long *buffer = (long *)malloc(sizeof source + 64) + me, *word = buffer + WORDS / 2;
    size_t used = shmemx_heap_used();
    fill(3);
    memcpy(buffer, source, sizeof source);
    CHECK(shmemx_buffer_register(buffer, sizeof source) == 0 && shmemx_heap_used() == used + sizeof source);
    expect(buffer, WORDS, right, 3, right);
    shmem_barrier_all();
    for (int round = 0; round < ROUNDS; round++)
        for (int pe = 0; pe < n_pes; pe++) shmem_long_atomic_fetch_inc(word, pe), shmem_signal_add((uint64_t *)word, 1, pe);
    shmemx_buffer_unregister(buffer);
    source[WORDS / 2] += 2 * ROUNDS * n_pes;
    CHECK(shmemx_heap_used() == used);
    memset(shmem_malloc(2 * sizeof source), 1, 2 * sizeof source);
    CHECK(memcmp(buffer, source, sizeof source) == 0);
}

/* The array has the same address in both rounds on PE 0 only. */
static void sync_arrays(void) {
    long *arrays = calloc(2 * SHMEM_BARRIER_SYNC_SIZE, sizeof *arrays);
    for (int round = 0; round < 2; round++) {
        long *array = arrays + (me > 0) * round * SHMEM_BARRIER_SYNC_SIZE;
        CHECK(shmemx_buffer_register(array, SHMEM_BARRIER_SYNC_SIZE * sizeof *array) == 0);
        shmem_barrier(0, 0, n_pes, array);
        shmemx_buffer_unregister(array);
    }
}

/* Nothing looks at the word between its signal and the end of its buffer. */
static void due_triggers(void) {
    static uint64_t fired;
    for (int round = 0; round < 20; round++) {
        uint64_t *word = (uint64_t *)new_buffer(1);
        shmemx_cntr_t counter;
        CHECK(shmemx_cntr_from_signal(word, &counter) == 0);
        shmemx_uint64_atomic_add_triggered(SHMEM_CTX_DEFAULT, &fired, 1, right, counter, 1);
        shmem_signal_set(word, 1, me);
        shmemx_buffer_unregister(word);
        shmemx_cntr_destroy(counter);
    }
    CHECK(fired == 20);
}

/* Finalize makes a shared buffer private, and the next job can take the locks of this one, in their other form. */
static void second_job(void) {
    static long locks[2];
    long *buffer = new_buffer(WORDS);
    for (int index = 0; index < 2; index++) shmem_set_lock(&locks[index]), shmem_clear_lock(&locks[index]);
    shmem_long_p(&buffer[WORDS / 2], 7, right);
    shmem_finalize();
    pid_t child = fork();
    if (child == 0) buffer[WORDS / 2] = 8, _exit(0);
    CHECK(waitpid(child, NULL, 0) == child && buffer[WORDS / 2] == 7);
    setenv("TALLY_SHARE_GLOBALS", "off", 1);
    shmem_init();
    shmem_set_lock(&locks[0]), shmem_clear_lock(&locks[0]);
    while (shmem_test_lock(&locks[1])) continue;
    shmem_clear_lock(&locks[1]);
}

#ifdef ON_DEVICE
/* Two buffers in one allocation, which is freed as soon as the second is unregistered. One more is left to finalize. */
static void halves(void) {
    for (int round = 0; round < 3; round++) {
        long *first = device_zeros(2 * sizeof source), *second = first + WORDS;
        CHECK(shmemx_buffer_register(first, sizeof source) == 0 && shmemx_buffer_register(second, sizeof source) == 0);
        fill(round);
        shmem_long_put(first, source, WORDS, me);
        shmem_barrier_all();
        shmem_long_put_nbi(second, first, WORDS, right);
        shmemx_buffer_unregister(first);
        expect(second, WORDS, right, round, me), expect(second, WORDS, me, round, left);
        shmemx_buffer_unregister(second);
        CU(cuMemFree((CUdeviceptr)first));
    }
    left_registered = new_buffer(1) - me;
}
#endif

static void refusals(void) {
    long *heap = shmem_malloc(64), *own = calloc(16, sizeof *own), *buffer = new_buffer(4);
    CHECK(shmemx_buffer_register(own, 8 + me) == SHMEMX_INVALID);
    CHECK(shmemx_buffer_register(me == 1 ? NULL : own, 8) == SHMEMX_INVALID);
    CHECK(shmemx_buffer_register(me == 1 ? heap : own, 8) == SHMEMX_INVALID);
    CHECK(shmemx_buffer_register(me == 1 ? buffer + 3 : own, 8) == SHMEMX_INVALID);
    CHECK(shmemx_buffer_register(me == 1 ? mmap(NULL, 8, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : own, 8) == SHMEMX_INVALID);
    CHECK(shmem_addr_accessible(buffer, right) && !shmem_addr_accessible(own, right) && shmem_ptr(buffer, me) == buffer);
    int count = 1;
    while (shmemx_buffer_register(malloc(8), 8) == 0) count++;
    CHECK(count == 1023);
}

static void overrun(void) { shmem_long_put(new_buffer(4) + 1, source, 4, right); }

static void late_put(void) {
    long *buffer = new_buffer(4);
    shmemx_buffer_unregister(buffer);
    shmem_long_p(buffer, 1, right);
}

static void race(void) {
    long *buffer = new_buffer(4);
    if (me == 1) shmem_long_p(buffer + 2, 1, 0);
    if (me == 0) result[0] = buffer[2];
}

static void hang(void) { shmem_long_wait_until(new_buffer(4) + 1, SHMEM_CMP_EQ, 1); }

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {
        SCENARIO(transfers), SCENARIO(atomics), SCENARIO(ordering), SCENARIO(collectives), SCENARIO(locks), SCENARIO(reuse),
        SCENARIO(refusals),  SCENARIO(overrun), SCENARIO(late_put), SCENARIO(race),        SCENARIO(hang), SCENARIO(shared_pages),
        SCENARIO(one_way),   SCENARIO(sync_arrays), SCENARIO(due_triggers), SCENARIO(second_job), SCENARIO(local_sides),
#ifdef ON_DEVICE
        SCENARIO(halves),
#endif
    };
#ifdef ON_DEVICE
    int provided;
    use_device(atoi(getenv("PMI_RANK")));
    CHECK(shmem_init_thread(SHMEM_THREAD_SINGLE | SHMEM_DEVICE_HOST_INIT, &provided) == 0);
#else
    shmem_init();
#endif
    me = shmem_my_pe(), n_pes = shmem_n_pes(), left = (me + n_pes - 1) % n_pes, right = (me + 1) % n_pes;
    for (int index = 1; index < argc; index++) {
        DESCRIBE("in %s on PE %d", argv[index], me);
        run_scenario(scenarios, COUNT(scenarios), argv[index]);
    }
    shmem_finalize();
#ifdef ON_DEVICE
    CU(cuMemFree((CUdeviceptr)left_registered));
#endif
    return 0;
}
