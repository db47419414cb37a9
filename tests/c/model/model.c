/* Random programs in which every feature meets every other: plain and triggered operations, counters of each kind,
 * fence, quiet, cancelling, collectives, mailboxes, the heap, device memory, streams, threads, and the end of a
 * counter, a context and a job.
 * Usage: model FIRST_SEED SEEDS. */
#include <sched.h>

#include "state.h"

#include "mail.h"

enum { STEPS = 300, SEEDS_PER_JOB = 4, FOR_EVER = -1 };

static void fence(struct model *model) {
    shmem_ctx_fence(model->ctx);
    note_fence(model);
}

static void finish_collectives(struct model *model) {
    struct counter *done = &model->counters[BY_COLLECTIVES];
    CHECK(shmemx_cntr_wait(done->handle, done->promised, FOR_EVER) == 0);
    note_seen(model, BY_COLLECTIVES, done->promised);
    for (int index = 0; index < model->n_started; index++)
        CHECK(model->own->results[index][0] == model->expected_results[index]);
}

/* Waits for the collectives first, so that no operation can become due unseen. */
static void prepare_quiet(struct model *model) {
    struct counter *puts = &model->counters[BY_PUTS];
    finish_collectives(model);
    /* A quiet also covers the operations that its completions trigger. */
    while (puts->seen != puts->promised) note_seen(model, BY_PUTS, puts->promised);
    note_fence(model);
}

static void quiet(struct model *model) {
    prepare_quiet(model);
    shmem_ctx_quiet(model->ctx);
    CHECK(shmemx_cntr_read(model->counters[BY_PUTS].handle) == model->counters[BY_PUTS].promised);
}

static struct operation random_operation(struct model *model) {
    static const size_t longest[] = {8, 200, 9000, SLOT_BYTES};
    uint64_t *random = &model->random;
    struct operation operation = {.pe = below(random, n_pes)};
    uint64_t form = below(random, 4);
    operation.slot = below(random, SLOTS);
    operation.data = pool + below(random, SLOT_BYTES);
    operation.source = below(random, 2) ? operation.data : symmetric_pool + (operation.data - pool);
    size_t limit = longest[below(random, COUNT(longest))];
    if (form != 0) operation.bytes = 1 + below(random, limit);
    if (form <= 1) operation.term = 1 + below(random, 1000);
    operation.is_float = form == 0 && below(random, 2);
    operation.is_counted = model->is_bound && operation.bytes > 0;
    return operation;
}

/* With ON_STREAMS, the default stream makes some of the default context's calls. */
static int takes_stream(struct model *model) {
#ifdef ON_STREAMS
    return model->ctx == SHMEM_CTX_DEFAULT && below(&model->random, 2);
#else
    return (void)model, 0;
#endif
}

static void await_stream(void) {
    shmemx_cntr_t passed;
    CHECK(shmemx_cntr_create(&passed) == 0);
    shmemx_cntr_add_on_stream(passed, 1, NULL);
    CHECK(shmemx_cntr_wait(passed, 1, FOR_EVER) == 0);
    shmemx_cntr_destroy(passed);
}

static void issue_on_stream(struct operation *op, void *dest, uint64_t *sum) {
    if (op->term) shmemx_putmem_signal_on_stream(dest, op->source, op->bytes, sum, op->term, SHMEM_SIGNAL_ADD, op->pe, NULL);
    else shmemx_putmem_on_stream(dest, op->source, op->bytes, op->pe, NULL);
    await_stream();
}

static void issue(struct model *model) {
    struct operation op = random_operation(model);
    struct slot *slot = &model->slots[op.pe][op.slot];
    void *dest = model->window->slots[op.slot];
    uint64_t *sum = &model->window->sum;
    if (op.bytes > 0 && slot->armed > 0) return;
    if (op.bytes > 0 && slot->needs_fence) fence(model);
    if (op.is_float) shmemx_ctx_double_atomic_add(model->ctx, &model->window->extremes.total, op.term / 4.0, op.pe);
    else if (op.bytes == 0) shmem_ctx_uint64_atomic_add(model->ctx, sum, op.term, op.pe);
    else if (takes_stream(model)) issue_on_stream(&op, dest, sum);
    else if (op.term) shmem_ctx_putmem_signal_nbi(model->ctx, dest, op.source, op.bytes, sum, op.term, SHMEM_SIGNAL_ADD, op.pe);
    else if (below(&model->random, 2)) shmem_ctx_putmem(model->ctx, dest, op.source, op.bytes, op.pe);
    else shmem_ctx_putmem_nbi(model->ctx, dest, op.source, op.bytes, op.pe);
    note_issued(model, &op);
}

static void push_extremes(struct model *model) {
    int pe = below(&model->random, n_pes);
    struct extremes *words = &model->window->extremes, *expected = &model->extremes[pe];
    int low = expected->least + 5 - (int)below(&model->random, 10);
    float high = expected->greatest - 2.5f + below(&model->random, 6);
    shmemx_atomic_min(model->ctx, &words->least, low, pe);
    if (below(&model->random, 2)) shmemx_atomic_max(model->ctx, &words->greatest, high, pe);
    else fence(model), CHECK(shmemx_atomic_fetch_max(model->ctx, &words->greatest, high, pe) == expected->greatest);
    if (low < expected->least) expected->least = low;
    if (high > expected->greatest) expected->greatest = high;
}

static void arm(struct model *model) {
    struct operation op = random_operation(model);
    struct slot *slot = &model->slots[op.pe][op.slot];
    int follows = op.bytes > 0 && slot->armed > 0;
    enum source source = follows ? slot->source : (enum source)below(&model->random, SOURCES);
    struct counter *counter = &model->counters[source];
    void *dest = model->window->slots[op.slot];
    uint64_t *sum = &model->window->sum;
    if (counter->n_armed == MOST_ARMED) return;
    op.threshold = (follows ? slot->threshold : counter->promised) + below(&model->random, 4);
    if (op.bytes > 0 && slot->needs_fence) fence(model);
    if (op.is_float)
        shmemx_double_atomic_add_triggered(model->ctx, &model->window->extremes.total, op.term / 4.0, op.pe,
                                           counter->handle, op.threshold);
    else if (op.bytes == 0)
        shmemx_uint64_atomic_add_triggered(model->ctx, sum, op.term, op.pe, counter->handle, op.threshold);
    else if (op.term)
        shmemx_putmem_signal_triggered(model->ctx, dest, op.source, op.bytes, sum, op.term, SHMEM_SIGNAL_ADD, op.pe,
                                       counter->handle, op.threshold);
    else shmemx_putmem_triggered(model->ctx, dest, op.source, op.bytes, op.pe, counter->handle, op.threshold);
    note_armed(model, source, op);
    note_seen(model, source, counter->seen);
}

struct rise {
    struct model *model;
    enum source source;
    uint64_t amount;
};

/* Raises a counter one by one, so that it may rise while the runtime is looking at it. */
static void *raise_counter(void *argument) {
    struct rise *rise = argument;
    for (uint64_t step = 0; step < rise->amount; step++) {
        if (rise->source == BY_PROGRAM) shmemx_cntr_add(rise->model->counters[BY_PROGRAM].handle, 1);
        else __atomic_fetch_add(&rise->model->own->signal_word, 1, __ATOMIC_RELEASE);
    }
    return NULL;
}

static void raise_by_hand(struct model *model) {
    struct rise rise = {model, below(&model->random, 2) ? BY_PROGRAM : BY_SIGNAL, 0};
    struct counter *counter = &model->counters[rise.source];
    pthread_t helper;
    rise.amount = 1 + below(&model->random, 3);
    counter->promised += rise.amount;
    note_seen(model, rise.source, counter->promised);
    if (below(&model->random, 4)) {
        raise_counter(&rise);
        return;
    }
    /* Another thread raises it, and this one goes on as soon as it sees that. The library does not see the load. */
    CHECK(pthread_create(&helper, NULL, raise_counter, &rise) == 0);
    while ((rise.source == BY_PROGRAM ? shmemx_cntr_read(counter->handle)
                                      : __atomic_load_n(&model->own->signal_word, __ATOMIC_ACQUIRE)) < counter->promised)
        sched_yield();
    fence(model);
    issue(model);
    CHECK(pthread_join(helper, NULL) == 0);
}

/* The triggered puts that this sets off may raise the counter further. */
static void await_puts(struct model *model) {
    struct counter *puts = &model->counters[BY_PUTS];
    CHECK(shmemx_cntr_wait(puts->handle, puts->promised, FOR_EVER) == 0);
    note_seen(model, BY_PUTS, puts->promised);
}

static void create_counter(struct model *model, enum source source) {
    struct counter *counter = &model->counters[source];
    counter->promised = counter->seen = 0;
    if (source == BY_SIGNAL) __atomic_store_n(&model->own->signal_word, 0, __ATOMIC_RELEASE);
    CHECK((source == BY_SIGNAL ? shmemx_cntr_from_signal(&model->own->signal_word, &counter->handle)
                               : shmemx_cntr_create(&counter->handle)) == 0);
}

static void cancel(struct model *model) {
    enum source source = below(&model->random, SOURCES);
    struct counter *counter = &model->counters[source];
    /* These two rise by themselves until what they count is done. */
    if (source == BY_PUTS) quiet(model);
    if (source == BY_COLLECTIVES) finish_collectives(model);
    uint64_t threshold = below(&model->random, counter->seen + 4);
    if (source == BY_PUTS || below(&model->random, 2)) {
        CHECK(shmemx_cntr_cancel_triggered(counter->handle, threshold) == note_cancelled(model, source, threshold));
        return;
    }
    shmemx_cntr_destroy(counter->handle);
    note_cancelled(model, source, 0);
    create_counter(model, source);
}

static void bind(struct model *model) {
    model->is_bound = below(&model->random, 4) > 0;
    shmemx_cntr_t counter = model->is_bound ? model->counters[BY_PUTS].handle : SHMEMX_CNTR_INVALID;
    CHECK(shmemx_ctx_bind_cntr(model->ctx, SHMEMX_CNTR_PUT, counter) == 0);
}

static void open_context(struct model *model) {
    static const long options[] = {0, SHMEM_CTX_PRIVATE, SHMEM_CTX_SERIALIZED};
    if (model->thread == 0 && below(&model->random, 2)) model->ctx = SHMEM_CTX_DEFAULT;
    else CHECK(shmem_team_create_ctx(model->team, options[below(&model->random, COUNT(options))], &model->ctx) == 0);
    bind(model);
}

static void close_context(struct model *model) {
    if (model->ctx != SHMEM_CTX_DEFAULT) {
        shmem_ctx_destroy(model->ctx);
        return;
    }
    shmem_quiet();
    shmemx_ctx_bind_cntr(model->ctx, SHMEMX_CNTR_PUT, SHMEMX_CNTR_INVALID);
}

static void verify_memory(struct model *model) {
    static _Thread_local unsigned char actual[SLOT_BYTES];
    int pe = below(&model->random, n_pes);
    CHECK(shmem_ctx_uint64_atomic_fetch(model->ctx, &model->window->sum, pe) == model->sums[pe]);
    shmem_ctx_getmem(model->ctx, actual, &model->window->extremes, sizeof(struct extremes), pe);
    CHECK(memcmp(actual, &model->extremes[pe], sizeof(struct extremes)) == 0);
    for (int slot = 0; slot < SLOTS; slot++) {
        if (takes_stream(model)) shmemx_getmem_on_stream(actual, model->window->slots[slot], SLOT_BYTES, pe, NULL), await_stream();
        else shmem_ctx_getmem(model->ctx, actual, model->window->slots[slot], SLOT_BYTES, pe);
        CHECK(memcmp(actual, model->slots[pe][slot].expected, SLOT_BYTES) == 0);
    }
}

static void verify(struct model *model) {
    quiet(model);
    verify_memory(model);
}

/* Destroying a context completes its due operations. */
static void replace_context(struct model *model) {
    prepare_quiet(model);
    close_context(model);
    for (enum source source = 0; source < SOURCES; source++)
        CHECK(shmemx_cntr_cancel_triggered(model->counters[source].handle, 0) == note_cancelled(model, source, 0));
    open_context(model);
    verify_memory(model);
}

static void start_collective(struct model *model) {
    if (model->n_started == MOST_STARTED) {
        finish_collectives(model);
        model->n_started = 0;
    }
    shmemx_cntr_t done = model->counters[BY_COLLECTIVES].handle;
    long *source = model->own->sources[model->n_started], *result = model->own->results[model->n_started];
    long base = below(&model->shared_random, 1 << 20), *expected = &model->expected_results[model->n_started++];
    int root = below(&model->shared_random, n_pes);
    int kind = below(&model->shared_random, 6);
    for (int pe = 0; pe < n_pes; pe++) source[pe] = base + 100 * me + pe;
    /* Each of the four 16-bit floats in this word is 2 on the root, and 1 elsewhere. */
    if (kind == 4) source[0] = me == root ? 0x4000400040004000 : 0x3c003c003c003c00;
    *expected = result[0] = -1;
    /* Every member's result is ready. This is also a blocking collective among the others. */
    shmem_team_sync(model->team);
    switch (kind) {
    case 0: shmemx_team_sync_nb(model->team, done); break;
    case 1:
        shmemx_broadcastmem_nb(model->team, result, source, sizeof(long), root, done);
        *expected = base + 100 * root;
        break;
    case 2:
        shmemx_alltoallmem_nb(model->team, result, source, sizeof(long), done);
        *expected = base + me;
        break;
    case 3: {
        /* Only the root has anything to send. */
        size_t bytes[MOST_PES], *received = model->own->received_bytes[model->n_started - 1];
        for (int pe = 0; pe < n_pes; pe++) bytes[pe] = me == root ? sizeof(long) : 0;
        shmemx_alltoallvmem_nb(model->team, result, sizeof(long), received, source, bytes, done);
        *expected = base + 100 * root + me;
        break;
    }
    case 4:
        shmemx_half_prod_reduce_nb(model->team, (shmemx_half_t *)result, (shmemx_half_t *)source, 4, done);
        *expected = 0x4000400040004000;
        break;
    default:
        shmemx_long_sum_reduce_nb(model->team, result, source, 1, done);
        *expected = n_pes * (base + 50 * (n_pes - 1));
    }
    model->counters[BY_COLLECTIVES].promised++;
}

/* An all-to-all-v of the pool's bytes, always into the same dest. Every PE draws all of the sizes. */
static void exchange_blocks(struct model *model) {
    static const size_t longest[] = {1, 100, 2000, 2 * SLOT_BYTES / MOST_PES};
    size_t limit = longest[below(&model->shared_random, COUNT(longest))];
    size_t sizes[MOST_PES][MOST_PES], received[MOST_PES];
    for (int pair = 0; pair < n_pes * n_pes; pair++)
        sizes[pair / n_pes][pair % n_pes] = below(&model->shared_random, limit);
    unsigned char *block = model->own->blocks;
    CHECK(shmemx_alltoallvmem(model->team, block, sizeof model->own->blocks, received, pool, sizes[me]) == 0);
    for (int from = 0; from < n_pes; block += received[from++]) {
        size_t start = 0;
        for (int to = 0; to < me; to++) start += sizes[from][to];
        CHECK(received[from] == sizes[from][me] && memcmp(block, pool + start, received[from]) == 0);
    }
}

static struct window *windows;

/* After a barrier, each target finds what its origins say that they have added. */
static void barrier(struct model *model) {
    shmem_ctx_t plain;
    CHECK(shmem_team_create_ctx(model->team, SHMEM_CTX_PRIVATE, &plain) == 0);
    prepare_quiet(model);
    for (int pe = 0; pe < n_pes; pe++) shmem_ctx_uint64_p(plain, &model->window->claimed_sum, model->sums[pe], pe);
    shmem_ctx_destroy(plain);
    if (model->ctx != SHMEM_CTX_DEFAULT) shmem_ctx_quiet(model->ctx);
    if (model->thread != 0) shmem_team_sync(model->team);
    else if (below(&model->shared_random, 2)) shmem_barrier_all();
    else shmem_free(shmem_malloc(1 + below(&model->shared_random, 5000)));
    for (int pe = 0; pe < n_pes; pe++) {
        struct window *theirs = &windows[pe * THREADS + model->thread];
        CHECK(shmem_uint64_g(&theirs->sum, me) == shmem_uint64_g(&theirs->claimed_sum, me));
    }
    shmem_team_sync(model->team);
}

static void *play(void *argument) {
    static void (*const steps[])(struct model *) = {
        issue, issue, issue, issue, issue, issue, arm, arm, arm, arm, arm, arm, arm, arm, raise_by_hand, raise_by_hand,
        raise_by_hand, raise_by_hand, fence, fence, await_puts, finish_collectives, cancel, bind, verify,
        push_extremes, push_extremes,
        send_letters,
    };
    struct model *model = argument;
    for (enum source source = 0; source < SOURCES; source++) create_counter(model, source);
    open_context(model);
    open_mail(model);
    for (int step = 1; step <= STEPS; step++) {
        uint64_t together = below(&model->shared_random, 60);
        if (together < 4) start_collective(model);
        if (together == 4) barrier(model);
        if (together == 5) exchange_blocks(model);
        if (together == 59) finish_mail(model);
        if (below(&model->random, 100) == 0) replace_context(model);
        steps[below(&model->random, COUNT(steps))](model);
    }
    close_mail(model);
    barrier(model);
    verify(model);
    close_context(model);
    return NULL;
}

/* Returns a counter that may still have operations waiting for it. */
static shmemx_cntr_t run_seed(uint64_t seed) {
    struct model *models = calloc(THREADS, sizeof *models);
#if defined REGISTERED && !defined ON_DEVICE
    struct own *own = allocate_windows(THREADS, sizeof *own);
#else
    struct own *own = shmem_calloc(THREADS, sizeof *own);
#endif
    pthread_t second;
    windows = allocate_windows(n_pes * THREADS, sizeof *windows);
    DESCRIBE("with seed %llu on PE %d", (unsigned long long)seed, me);
    for (int thread = 0; thread < THREADS; thread++) {
        struct model *model = &models[thread];
        model->thread = thread, model->own = &own[thread], model->window = &windows[me * THREADS + thread];
        model->shared_random = seed * THREADS + thread;
        model->random = (model->shared_random * MOST_PES + me + 1) << 32;
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n_pes, NULL, 0, &model->team) == 0);
    }
    CHECK(pthread_create(&second, NULL, play, &models[1]) == 0);
    play(&models[0]);
    CHECK(pthread_join(second, NULL) == 0);
    shmemx_cntr_t survivor = models[0].counters[BY_PROGRAM].handle;
    for (int thread = 0; thread < THREADS; thread++) {
        for (enum source source = 0; source < SOURCES; source++)
            if (models[thread].counters[source].handle != survivor) shmemx_cntr_destroy(models[thread].counters[source].handle);
        shmem_team_destroy(models[thread].team);
    }
    free(models);
    return survivor;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    uint64_t seed = strtoull(argv[1], NULL, 10), end = seed + strtoull(argv[2], NULL, 10), filler = 0;
    shmemx_cntr_t survivors[SEEDS_PER_JOB];
    int n_survivors = 0, provided;
    for (size_t index = 0; index < sizeof pool; index++) pool[index] = below(&filler, 256);
    while (seed < end) {
        CHECK(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) == 0);
        me = shmem_my_pe(), n_pes = shmem_n_pes();
        CHECK(n_pes <= MOST_PES);
        symmetric_pool = allocate_windows(1, sizeof pool);
        shmem_putmem(symmetric_pool, pool, sizeof pool, me);
        shmem_quiet();
        /* Finalize has cancelled what waited for these. */
        while (n_survivors > 0) {
            CHECK(shmemx_cntr_cancel_triggered(survivors[--n_survivors], 0) == 0);
            shmemx_cntr_destroy(survivors[n_survivors]);
        }
        while (seed < end && n_survivors < SEEDS_PER_JOB) survivors[n_survivors++] = run_seed(seed++);
        shmem_finalize();
    }
    while (n_survivors > 0) shmemx_cntr_destroy(survivors[--n_survivors]);
    return 0;
}
