/* Cases for cases.c in which a triggered operation happens to fire early or late. The verdict is the same. */

static shmemx_cntr_t signal_counter(void) {
    shmemx_cntr_t signals;
    CHECK(shmemx_cntr_from_signal(&signal_word, &signals) == 0);
    return signals;
}

/* Case quiet_after_an_early_signal: after a wait for that count */
static void quiet_after_an_early_signal(void) {
    shmemx_cntr_t signals = signal_counter();
    if (me == 0) shmem_signal_add(&signal_word, 1, 1), shmem_signal_add(&signal_word, 1, 1);
    if (me != 1) return;
    usleep(30000);
    shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &data, &other, sizeof data, 2, signals, 2); /* call */
    CHECK(shmemx_cntr_wait(signals, 1 + fixed, -1) == 0);
    shmem_quiet();
    shmem_long_get(&other, &x, 1, 0); /* call */
}

/* Case quiet_inside_the_barrier: after a wait for that count */
static void quiet_inside_the_barrier(void) {
    if (me == 1) shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &data, &other, sizeof data, 2, signal_counter(), 1); /* call */
    if (me == 0) shmem_signal_set(&signal_word, 1, 1);
    usleep(30000);
    shmem_barrier_all();
    if (fixed) shmem_barrier_all();
    if (me == 0) sink = shmem_long_g(&data, 2); /* call */
}

/* Case unrelated_triggers: race on the variable `x` */
static void unrelated_triggers(void) {
    shmemx_cntr_t signals = signal_counter();
    if (me == 0) shmem_long_put_signal(&x, &other, 1, &signal_word, 1, SHMEM_SIGNAL_SET, 1); /* call */
    if (me != 1) return;
    shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, results, table, sizeof x, 2, signals, 1);
    shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &data, &x, sizeof x, 2, counter, 1); /* call */
    usleep(30000);
    if (fixed) CHECK(shmemx_cntr_wait(signals, 1, -1) == 0);
    shmemx_cntr_add(counter, 1);
    CHECK(shmemx_cntr_wait(signals, 1, -1) == 0);
}

/* Case triggered_by_another_context: after a wait for that count */
static void triggered_by_another_context(void) {
    shmem_ctx_t context;
    CHECK(shmem_ctx_create(0, &context) == 0);
    shmemx_ctx_bind_cntr(context, SHMEMX_CNTR_PUT, counter);
    shmemx_ctx_bind_cntr(SHMEM_CTX_DEFAULT, SHMEMX_CNTR_PUT, counter);
    if (me == 0) {
        /* The first operation's completion triggers the second, and one quiet serves both. */
        shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, results, table, sizeof x, 1, counter, 1);
        shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &data, &other, sizeof data, 1, counter, 2); /* call */
        shmem_ctx_long_p(context, &x, 1, 1);
        usleep(30000);
        if (fixed) shmem_ctx_quiet(context);
        shmem_quiet();
        shmem_long_get(&other, &flag, 1, 1); /* call */
    }
    shmem_ctx_destroy(context);
}

/* Case fence_between_armings: Call shmem_fence between arming them */
static void fence_between_armings(void) {
    shmemx_cntr_t second;
    if (me != 0) return;
    CHECK(shmemx_cntr_create(&second) == 0);
    shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &data, &other, sizeof data, 1, counter, 1); /* call */
    if (fixed) shmem_fence();
    /* These are more than the detector tells apart. */
    for (int index = 0; index < 40; index++) shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &cells[index], &x, sizeof x, 1, counter, 1);
    shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &data, &x, sizeof data, 1, second, 1); /* call */
    shmemx_cntr_add(counter, 1);
    shmemx_cntr_add(second, 1);
}

/* Case words_that_start_at_one: shmem_quiet on the same context */
static void words_that_start_at_one(void) {
    for (int round = 0; round < 40; round++) {
        shmemx_cntr_t signals;
        uint64_t *word = shmem_malloc(sizeof *word);
        CHECK(shmemx_cntr_from_signal(word, &signals) == 0);
        *word = 1;
        shmem_barrier_all();
        if (me == 0) shmem_signal_add(word, 1, 1), shmem_signal_add(word, 1, 1);
        if (me == 1) {
            usleep(round % 4 * 30);
            shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &cells[round], &other, sizeof other, 2, signals, 2); /* call */
            CHECK(shmemx_cntr_wait(signals, 2, -1) == 0);
            if (fixed) shmem_quiet();
            shmem_long_get(&other, &x, 1, 0); /* call */
        }
        shmem_barrier_all();
        shmemx_cntr_destroy(signals);
        shmem_free(word);
    }
}

/* Case freed_word: shmem_quiet on the same context */
static void freed_word(void) {
    shmem_ctx_t context;
    CHECK(shmem_ctx_create(0, &context) == 0);
    for (uint64_t height = 2; height > 0; height--) {
        shmemx_cntr_t signals;
        uint64_t *word = shmem_calloc(1, sizeof *word);
        CHECK(shmemx_cntr_from_signal(word, &signals) == 0);
        if (me == 1 && height == 2) shmemx_putmem_triggered(context, &data, &other, sizeof data, 2, signals, 2); /* call */
        if (me == 0) shmem_signal_add(word, height, 1);
        if (me == 1) CHECK(shmemx_cntr_wait(signals, height, -1) == 0);
        if (me == 1 && height == 1 && fixed) shmem_ctx_quiet(context);
        if (me == 1 && height == 1) shmem_long_get(&other, &x, 1, 0); /* call */
        shmemx_cntr_destroy(signals);
        shmem_free(word);
    }
    shmem_ctx_destroy(context);
}

/* Case freed_before_it_fires: before freeing its memory */
static void freed_before_it_fires(void) {
    long *block = calloc(1000, sizeof *block), *volatile guard = malloc(1);
    if (me == 0) shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &data, block + 500, sizeof data, 1, counter, 1); /* call */
    if (fixed) shmemx_cntr_add(counter, 1), shmem_quiet();
    free(block); /* plain */
    shmemx_cntr_add(counter, 1);
    shmem_quiet();
    free(guard);
}
