/* Cases for cases.c that use the routines of OpenSHMEM and its collectives. */

/* Case two_puts: Nothing orders the two: separate them with shmem_barrier_all */
static void two_puts(void) {
    if (me == 1) shmem_long_p(&data, 1, 0); /* call */
    if (fixed) shmem_barrier_all();
    if (me == 2) shmem_long_p(&data, 2, 0); /* call */
}

/* Case put_and_load: race on byte 24 of the variable `table` */
static void put_and_load(void) {
    if (me == 1) shmem_long_p(&table[3], 1, 0); /* call */
    if (me == 0) sink = table[fixed ? 2 : 3];   /* plain */
}

/* Case heap_block: race on byte 8 of a heap block of 80 bytes, allocated at */
static void heap_block(void) {
    long *block = shmem_calloc(10, sizeof *block);
    if (me == 0) memset(block, 1, (2 - fixed) * sizeof *block); /* plain */
    if (me == 2) sink = shmem_long_g(block + 1, 0);             /* call */
    shmem_free(block);
}

/* Case missing_fence: before a flag to the same PE, shmem_fence is enough */
static void missing_fence(void) {
    if (me == 0) {
        shmem_long_p(&data, 1, 1); /* call */
        if (fixed) shmem_fence();
        shmem_long_p(&flag, 1, 1);
    } else if (me == 1) {
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
        sink = data; /* plain */
    }
}

/* Case puts_in_a_row: Call shmem_fence between them */
static void puts_in_a_row(void) {
    if (me == 0) shmem_long_p(&data, 1, 1); /* call */
    if (fixed) shmem_fence();
    if (me == 0) shmem_long_p(&data, 2, 1); /* call */
}

/* Case fence_for_quiet: PE 0 needs shmem_quiet on the same context */
static void fence_for_quiet(void) {
    if (me == 0) {
        shmem_long_p(&data, 1, 1); /* call */
        fixed ? shmem_quiet() : shmem_fence();
        shmem_long_atomic_set(&flag, 1, 2);
    } else if (me == 2) {
        while (!shmem_long_test(&flag, SHMEM_CMP_EQ, 1)) {}
        sink = shmem_long_g(&data, 1); /* call */
    }
}

/* Case flag_on_a_third_pe: PE 0 needs shmem_quiet on the same context */
static void flag_on_a_third_pe(void) {
    int owner = fixed ? 2 : 1;
    if (me == 0) {
        shmem_long_p(&data, 1, owner); /* call */
        shmem_fence();
        shmem_long_atomic_set(&flag, 1, 2);
    } else if (me == 1) {
        while (!shmem_long_atomic_fetch(&flag, 2)) {}
        sink = shmem_long_g(&data, owner); /* call */
    }
}

/* Case quiet_of_another_pe: PE 0 must call shmem_quiet */
static void quiet_of_another_pe(void) {
    if (me == 0) {
        shmem_long_p(&data, 1, 1); /* call */
        shmem_long_get_nbi(&other, &table[0], 1, 2);
        shmem_pe_quiet((int[]){2, 1}, 1 + fixed);
    }
    shmem_sync_all();
    if (me == 2) sink = shmem_long_g(&other, 0) + shmem_long_g(&data, 1); /* call */
}

/* Case late_consumer: PE 1 reads it with a load */
static void late_consumer(void) {
    for (long item = 0; me == 0 && item < 10; item++) {
        shmem_long_p(&table[item], 1, 1); /* call */
        shmem_fence();
        shmem_long_atomic_set(&flag, item + 1, 1);
    }
    if (me == 1) usleep(20000), shmem_long_wait_until(&flag, SHMEM_CMP_GE, 1 + fixed);
    if (me == 1) sink = table[1]; /* plain */
}

/* Case very_late_consumer: PE 1 reads it with a load */
static void very_late_consumer(void) {
    for (int item = 0; me == 0 && item < 50; item++) {
        shmem_long_p(item == 0 ? &data : &other, 1, 1); /* call */
        shmem_quiet();
        shmem_long_atomic_inc(&flag, 1);
    }
    if (me == 1) usleep(40000), shmem_long_wait_until(&flag, SHMEM_CMP_GE, 1);
    if (me == 1) sink = fixed ? data : other; /* plain */
}

/* Case short_name: race on the variable `x` */
static void short_name(void) {
    if (me == 1) shmem_long_p(&x, 1, 0);               /* call */
    if (me == 2 && !fixed) sink = shmem_long_g(&x, 0); /* call */
}

/* Case sync_for_barrier: PE 0 must call shmem_quiet */
static void sync_for_barrier(void) {
    if (me == 0) shmem_long_p(&data, 1, 1); /* call */
    fixed ? shmem_barrier_all() : shmem_sync_all();
    if (me == 2) sink = shmem_long_g(&data, 1); /* call */
}

/* Case early_result: race on the private buffer */
static void early_result(void) {
    long result = 0;
    shmem_long_get_nbi(&result, &data, 1, 0); /* call */
    if (fixed) shmem_quiet();
    sink = result; /* plain */
    shmem_quiet();
}

/* Case freed_source: frees it */
static void freed_source(void) {
    long *source = calloc(1, sizeof *source);
    shmem_long_put_nbi(&table[me], source, 1, 0); /* call */
    if (fixed) shmem_quiet();
    free(source); /* plain */
}

/* Case wrong_context: Call shmem_quiet on the same context */
static void wrong_context(void) {
    shmem_ctx_t context;
    CHECK(shmem_ctx_create(0, &context) == 0);
    shmem_ctx_long_p(context, &table[me], 1, 0); /* call */
    shmem_ctx_quiet(fixed ? context : SHMEM_CTX_DEFAULT);
    sink = shmem_long_g(&table[me], 0); /* call */
    shmem_ctx_destroy(context);
}

/* Case atomic_and_put: An atomic excludes only other atomics */
static void atomic_and_put(void) {
    if (me == 1) shmem_long_atomic_inc(&data, 0);                                      /* call */
    if (me == 2) fixed ? shmem_long_atomic_set(&data, 2, 0) : shmem_long_p(&data, 2, 0); /* call */
}

/* Case atomics_of_two_types: only if they have the same type */
static void atomics_of_two_types(void) {
    if (me == 1) shmem_long_atomic_inc(&data, 0);                                                    /* call */
    if (me == 2) fixed ? shmem_long_atomic_inc(&data, 0) : shmem_int_atomic_inc((int *)&data, 0); /* call */
}

/* Case atomic_of_the_language: The language's atomics exclude only each other */
static void atomic_of_the_language(void) {
    if (me == 1) shmem_long_atomic_inc(&data, 0); /* call */
    if (fixed) shmem_barrier_all();
    if (me == 0) __atomic_fetch_add(&data, 1, __ATOMIC_RELAXED); /* plain */
    long *shared = shmem_ptr(&other, 0);
    if (shared) __atomic_fetch_add(shared, 1, __ATOMIC_RELAXED);
}

/* Case atomics_of_two_domains: only within one atomicity domain */
static void atomics_of_two_domains(void) {
    shmem_team_t team = fixed ? SHMEM_TEAM_WORLD : SHMEM_TEAM_SHARED;
    shmem_ctx_t context;
    CHECK(shmem_team_create_ctx(team, 0, &context) == 0);
    if (me == 0) shmem_ctx_long_atomic_inc(context, &data, 0); /* call */
    if (me == 1) shmem_long_atomic_inc(&data, 0);              /* call */
    shmem_ctx_destroy(context);
}

/* Case two_locks: PE 2 writes it in shmem_long_p */
static void two_locks(void) {
    long *held = fixed || me == 1 ? &lock : &other;
    shmem_set_lock(held);
    if (me == 1) sink = shmem_long_g(&data, 0); /* call */
    if (me == 2) shmem_long_p(&data, 1, 0);     /* call */
    shmem_clear_lock(held);
}

/* Case one_signal_of_two: PE 1 reads it with a load */
static void one_signal_of_two(void) {
    const long one = 1;
    if (me == 0) {
        shmem_long_put_signal(&data, &one, 1, &signal_word, 1, SHMEM_SIGNAL_ADD, 1);
        shmem_fence();
        shmem_long_put_signal(&other, &one, 1, &signal_word, 1, SHMEM_SIGNAL_ADD, 1); /* call */
    } else if (me == 1) {
        /* Both have arrived by then, but the wait does not say so. */
        usleep(20000);
        shmem_uint64_wait_until(&signal_word, SHMEM_CMP_GE, 1 + fixed);
        sink = data + other; /* plain */
    }
}

/* Case broadcast_is_no_barrier: PE 0 reads it in shmem_long_g */
static void broadcast_is_no_barrier(void) {
    if (me == 1) shmem_long_p(&data, 1, 2), shmem_quiet(); /* call */
    shmem_long_broadcast(SHMEM_TEAM_WORLD, results, table, 1, fixed);
    if (me == 0) sink = shmem_long_g(&data, 2); /* call */
}

/* Case dest_of_an_all_to_all_v: writes it in shmemx_alltoallvmem */
static void dest_of_an_all_to_all_v(void) {
    size_t sent[] = {8, 8, 8}, received[3];
    shmemx_alltoallvmem(SHMEM_TEAM_WORLD, results, sizeof results, received, table, sent); /* call */
    if (fixed) shmem_sync_all();
    if (me == 1) sink = shmem_long_g(&results[2], 0); /* call */
}

/* Case other_team: PE 2 reads it in shmem_long_g */
static void other_team(void) {
    shmem_team_t team;
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1 + fixed, 2, NULL, 0, &team) == 0);
    if (me == 0) shmem_long_p(&data, 1, 1), shmem_quiet(); /* call */
    if (team != SHMEM_TEAM_INVALID) shmem_team_sync(team);
    if (me == 2) sink = shmem_long_g(&data, 1); /* call */
}

/* Case store_through_a_pointer: PE 0 writes it with a store */
static void store_through_a_pointer(void) {
    long *own = shmem_ptr(&data, me);
    if (me == 0) *own = 1; /* plain */
    if (fixed) shmem_sync_all();
    if (me == 1) sink = shmem_long_g(&data, 0); /* call */
}

/* Case freed_block: frees it */
static void freed_block(void) {
    shmem_ctx_t context;
    long *block = shmem_malloc(sizeof *block);
    CHECK(shmem_ctx_create(0, &context) == 0);
    if (me == 0) shmem_ctx_long_p(context, block, 1, 1); /* call */
    if (fixed) shmem_ctx_quiet(context);
    shmem_free(block); /* call */
    shmem_ctx_destroy(context);
}

/* Case flag_through_a_pointer: before a flag to the same PE, shmem_fence is enough */
static void flag_through_a_pointer(void) {
    long *mapped = shmem_ptr(&flag, 1);
    if (me == 0) {
        shmem_long_p(&data, 1, 1); /* call */
        if (fixed) shmem_fence();
        mapped ? __atomic_store_n(mapped, 1, __ATOMIC_RELEASE) : shmem_long_atomic_set(&flag, 1, 1);
    } else if (me == 1) {
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
        sink = data; /* plain */
    }
}

/* Case unjoined_thread: Nothing orders the two */
static void *put_and_quiet(void *unused) {
    shmem_long_p(&data, 1, 1); /* call */
    shmem_quiet();
    return unused;
}

static void unjoined_thread(void) {
    pthread_t thread;
    if (me == 0) CHECK(pthread_create(&thread, NULL, put_and_quiet, NULL) == 0);
    if (me == 0 && fixed) pthread_join(thread, NULL);
    shmem_barrier_all();
    if (me == 1) sink = data; /* plain */
    if (me == 0 && !fixed) pthread_join(thread, NULL);
}

/* Case missing_openmp_barrier: Nothing orders the two threads */
int omp_get_thread_num(void);

static void missing_openmp_barrier(void) {
    long result = 0;
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0) shmem_long_get(&result, &data, 1, 0); /* call */
        if (fixed) {
#pragma omp barrier
        }
        if (omp_get_thread_num() == 1) sink = result; /* plain */
    }
}
