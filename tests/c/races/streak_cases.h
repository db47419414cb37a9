/* Cases for cases.c that go on for long enough that the detector leaves out repeats. */
enum { CELLS = 5000, REPEATS = 200 };
static long cells[CELLS];

static long scattered(long index) { return index * 7919 % CELLS; }

/* Case table_of_a_handler: race on byte 56 of the variable `cells` */
static void count_cells(const void *items, size_t count, void *argument) {
    (void)argument;
    for (const long *item = items; count--; item++) cells[*item]++; /* plain */
}

static void table_of_a_handler(void) {
    shmemx_mailbox_t box;
    CHECK(shmemx_mailbox_create(SHMEM_TEAM_WORLD, sizeof(long), count_cells, NULL, &box) == 0);
    for (int round = 0; round < 2; round++) {
        for (long sent = 0; me == 0 && sent < 10 * CELLS; sent++) {
            long item = scattered(sent);
            shmemx_mailbox_send(box, &item, 0);
            if (sent % 500 == 0) shmemx_mailbox_flush(box), shmemx_mailbox_poll(box);
        }
        if (fixed || round == 0) shmemx_mailbox_finish(&box, 1);
    }
    if (me == 2) sink = shmem_long_g(&cells[7], 0); /* call */
    shmemx_mailbox_destroy(box);
}

/* Case scattered_stores: race on byte 56 of the variable `cells` */
static void scattered_stores(void) {
    for (int round = 0; round < 2; round++) {
        shmem_barrier_all();
        for (long index = 0; me == 0 && index < 3 * CELLS; index++) cells[scattered(index)] = index; /* plain */
    }
    if (fixed) shmem_barrier_all();
    if (me == 1) sink = shmem_long_g(&cells[7], 0); /* call */
}

/* Case repeated_gets: race on byte 1200 of the variable `cells` */
static void repeated_gets(void) {
    for (int index = 0; me == 0 && index < REPEATS; index++) shmem_long_get_nbi(&cells[index], &data, 1, 1); /* call */
    if (fixed) shmem_quiet();
    if (me == 0) sink = shmem_long_g(&cells[150], 0); /* call */
}

/* Case repeated_atomics: Nothing orders the two */
static void get_other(void) { sink = shmem_long_g(&other, 2); } /* call */

static void repeated_atomics(void) {
    for (int index = 1; me == 0 && index <= REPEATS; index++) {
        if (fixed && index == REPEATS) get_other();
        shmem_long_atomic_inc(&flag, 1);
    }
    if (me == 0 && !fixed) get_other();
    if (me == 1) shmem_long_wait_until(&flag, SHMEM_CMP_EQ, REPEATS);
    if (me == 1) shmem_long_p(&other, 1, 2); /* call */
}

/* Case gets_around_a_new_thread: Nothing orders the two */
static void *store_other(void *unused) {
    other = 1; /* plain */
    return unused;
}

static void gets_around_a_new_thread(void) {
    pthread_t thread;
    for (int index = 0; me == 0 && index < REPEATS; index++) {
        if (index == REPEATS / 2) CHECK(pthread_create(&thread, NULL, store_other, NULL) == 0);
        if (index == REPEATS / 2 && fixed) pthread_join(thread, NULL);
        sink = shmem_long_g(&other, 0); /* call */
    }
    if (me == 0 && !fixed) pthread_join(thread, NULL);
}

/* Case many_fetches: race on the variable `data` */
static void many_fetches(void) {
    static long fetched[CELLS];
    if (me == 0) {
        shmem_long_p(&data, 1, 2); /* call */
        if (fixed) shmem_quiet();
        shmem_long_atomic_set(&cells[0], 1, 0);
    }
    /* Only the first of very many non-blocking fetches carries the news. */
    while (me == 1 && !fetched[0]) {
        for (int index = 0; index < 2000; index++) shmem_long_atomic_fetch_nbi(&fetched[index], &cells[index], 0);
        shmem_quiet();
    }
    if (me == 1) sink = shmem_long_g(&data, 2); /* call */
}
