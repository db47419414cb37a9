/* Cases for cases.c that use counters, triggers and mailboxes. */

static void await(uint64_t count) { CHECK(shmemx_cntr_wait(counter, count, -1) == 0); }

/* Case short_count: must wait for its counter */
static void short_count(void) {
    long first, second;
    shmemx_ctx_bind_cntr(SHMEM_CTX_DEFAULT, SHMEMX_CNTR_GET, counter);
    shmem_long_get_nbi(&first, &data, 1, 0);
    shmem_long_get_nbi(&second, &other, 1, 0); /* call */
    await(1 + fixed);
    sink = second; /* plain */
    shmem_quiet();
}

/* Case late_source_of_a_trigger: reads it in shmemx_putmem_triggered */
static void late_source_of_a_trigger(void) {
    if (me != 0) return;
    shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &data, &other, sizeof data, 1, counter, 1); /* call */
    if (!fixed) shmemx_cntr_add(counter, 1), shmem_fence();
    other = 5; /* plain */
    shmemx_cntr_add(counter, 1);
    shmem_quiet();
}

/* Case destroyed_counter: must wait for its counter */
static void destroyed_counter(void) {
    shmem_ctx_t context;
    shmemx_cntr_t first;
    CHECK(shmem_ctx_create(0, &context) == 0 && shmemx_cntr_create(&first) == 0);
    shmemx_ctx_bind_cntr(context, SHMEMX_CNTR_GET, first);
    shmem_ctx_long_get_nbi(context, results, &data, 1, 0); /* call */
    if (fixed) CHECK(shmemx_cntr_wait(first, 1, -1) == 0);
    shmemx_cntr_destroy(first);
    shmemx_ctx_bind_cntr(SHMEM_CTX_DEFAULT, SHMEMX_CNTR_PUT, counter);
    shmem_long_p(&table[me], 1, 0);
    await(1);
    sink = results[0]; /* plain */
    shmem_ctx_destroy(context);
}

/* Case forwarded_chunks: PE 1 reads it with a load */
static void forwarded_chunks(void) {
    shmemx_cntr_t arrived;
    CHECK(shmemx_cntr_from_signal(&signal_word, &arrived) == 0);
    if (me == 1) shmemx_putmem_triggered(SHMEM_CTX_DEFAULT, &data, table, sizeof data, 2, arrived, 1);
    for (int chunk = 0; me == 0 && chunk < 2; chunk++) {
        shmem_long_put_signal(&table[chunk], results, 1, &signal_word, 1, SHMEM_SIGNAL_ADD, 1); /* call */
        shmem_fence();
        usleep(10000);
    }
    /* The trigger has seen the first signal, and the second has replaced that, before this thread waits for it. */
    if (me == 1) usleep(40000), CHECK(shmemx_cntr_wait(arrived, 1, -1) == 0);
    if (me == 1) sink = table[!fixed]; /* plain */
}

/* Case running_collective: The collective may still be running */
static void running_collective(void) {
    shmemx_broadcastmem_nb(SHMEM_TEAM_WORLD, results, table, sizeof table, 0, counter); /* call */
    if (fixed) await(1);
    sink = results[1]; /* plain */
    await(1);
}

/* Case count_with_an_addition: The collective may still be running */
static void count_with_an_addition(void) {
    shmemx_cntr_add(counter, 5);
    shmemx_long_sum_reduce_nb(SHMEM_TEAM_WORLD, results, table, 1, counter); /* call */
    await(5 + fixed);
    sink = results[0]; /* plain */
    await(6);
}

/* Case sizes_of_an_all_to_all_v: The collective may still be running */
static void sizes_of_an_all_to_all_v(void) {
    size_t sent[3] = {8, 8, 8}, received[3];
    shmemx_alltoallvmem_nb(SHMEM_TEAM_WORLD, results, sizeof results, received, table, sent, counter); /* call */
    if (fixed) await(1);
    sink = received[1]; /* plain */
    await(1);
}

/* Case mail_before_its_data: PE 0 must call shmem_quiet */
static void read_data(const void *items, size_t count, void *argument) {
    (void)items, (void)count, (void)argument;
    other = data; /* plain */
}

static void mail_before_its_data(void) {
    shmemx_mailbox_t box;
    CHECK(shmemx_mailbox_create(SHMEM_TEAM_WORLD, sizeof me, read_data, NULL, &box) == 0);
    if (me == 0) {
        shmem_long_p(&data, 1, 1); /* call */
        if (fixed) shmem_quiet();
        shmemx_mailbox_send(box, &me, 1);
    }
    shmemx_mailbox_finish(&box, 1);
    sink = shmem_long_g(&other, 1);
    shmemx_mailbox_destroy(box);
}

/* Case mail_after_another_thread: PE 0 must call shmem_quiet */
static void get_data(const void *items, size_t count, void *argument) {
    (void)argument;
    if (((const char *)items)[count - 1]) other = shmem_long_g(&data, 1); /* call */
}

static void *put_data(void *unused) {
    shmem_long_p(&data, 1, 1); /* call */
    if (fixed) shmem_quiet();
    return unused;
}

static void mail_after_another_thread(void) {
    shmemx_mailbox_t box;
    pthread_t thread;
    CHECK(shmemx_mailbox_create(SHMEM_TEAM_WORLD, 1, get_data, NULL, &box) == 0);
    for (char item = 0; me == 0 && item < 100; item++) {
        char is_last = item == 99;
        if (is_last) CHECK(pthread_create(&thread, NULL, put_data, NULL) == 0 && pthread_join(thread, NULL) == 0);
        shmemx_mailbox_send(box, &is_last, 1);
    }
    shmemx_mailbox_flush(box);
    for (size_t handled = 0; me == 1 && handled < 100;) handled += shmemx_mailbox_poll(box);
    shmemx_mailbox_destroy(box);
}

/* Case mail_after_a_store: Nothing orders the two */
static void get_stored_data(const void *items, size_t count, void *argument) {
    (void)argument;
    if (((const char *)items)[count - 1]) other = shmem_long_g(&data, 0); /* call */
}

static void store_data(void) { data = 1; } /* plain */

static void mail_after_a_store(void) {
    shmemx_mailbox_t box;
    CHECK(shmemx_mailbox_create(SHMEM_TEAM_WORLD, 1, get_stored_data, NULL, &box) == 0);
    for (char item = 0; me == 0 && item < 100; item++) {
        char is_last = item == 99;
        if (fixed && is_last) store_data();
        shmemx_mailbox_send(box, &is_last, 1);
    }
    if (me == 0 && !fixed) store_data();
    shmemx_mailbox_flush(box);
    for (size_t handled = 0; me == 1 && handled < 100;) handled += shmemx_mailbox_poll(box);
    shmemx_mailbox_destroy(box);
}
