/* Queries, the heap and contexts. */

static void queries(void) {
    static int global;
    int local = 0, major, minor, level, initialized;
    char name[SHMEM_MAX_NAME_LEN];
    memset(name, 'x', sizeof name);
    shmem_info_get_version(&major, &minor);
    shmem_info_get_name(name);
    shmem_query_thread(&level);
    shmem_query_initialized(&initialized);
    CHECK(major == 1 && minor == 6 && _SHMEM_MINOR_VERSION == 6 && strcmp(name, SHMEM_VENDOR_STRING) == 0);
    CHECK(level >= SHMEM_THREAD_FUNNELED && initialized);
    start_pes(0);
    CHECK(_my_pe() == me && _num_pes() == n_pes);
    for (int pe = -1; pe <= n_pes; pe++) {
        int exists = pe >= 0 && pe < n_pes;
        CHECK(shmem_pe_accessible(pe) == exists);
        CHECK(shmem_addr_accessible(&global, pe) == exists && shmem_addr_accessible(heap_buffers, pe) == exists);
        CHECK(!shmem_addr_accessible(&local, pe) && !shmem_ptr(&local, pe));
    }

    int *word = (int *)heap_buffers, *neighbours = (int *)shmem_ptr(word, right);
    CHECK(shmem_ptr(word, me) == word && shmem_ptr(&global, me) == &global);
    neighbours ? (void)(*neighbours = me) : shmem_int_p(word, me, right);
    shmem_pcontrol(2, "ignored", 1.5);
    shmem_barrier_all();
    CHECK(*word == left);
}

/* Writes the right neighbour's block, and checks what the left one wrote. */
static void use_block(void *block, size_t bytes, uint64_t salt) {
    fill(&element_uchar, expected, bytes, salt, me);
    shmem_putmem(block, expected, bytes, right);
    shmem_barrier_all();
    fill(&element_uchar, expected, bytes, salt, left);
    CHECK(memcmp(block, expected, bytes) == 0);
}

static void heap(void) {
    enum { BLOCKS = 8, STEPS = 100 };
    struct { void *start; size_t bytes; uint64_t salt; } blocks[BLOCKS];
    size_t used_before = shmemx_heap_used();
    memset(blocks, 0, sizeof blocks);
    for (int step = 0; step < STEPS; step++) {
        int index = draw() % BLOCKS, way = step % 8;
        size_t bytes = 1 + draw() % (100000 >> draw() % 12), alignment = way < 2 ? 16 << draw() % 18 : 16;
        size_t kept = bytes < blocks[index].bytes ? bytes : blocks[index].bytes;
        void *block = blocks[index].start;
        DESCRIBE("(step %d, %zu bytes)", step, bytes);
        if (way < 6) step % 3 ? shmem_free(block) : shfree(block);
        switch (way) {
        case 0: block = shmem_align(alignment, bytes); break;
        case 1: block = shmemalign(alignment, bytes); break;
        case 2: block = shmem_malloc(bytes); break;
        case 3: block = shmalloc(bytes); break;
        case 4: block = shmem_malloc_with_hints(bytes, SHMEM_MALLOC_ATOMICS_REMOTE); break;
        case 5: block = shmem_calloc(bytes, 1); break;
        case 6: block = shmem_realloc(block, bytes); break;
        default: block = shrealloc(block, bytes);
        }
        CHECK(block && (uintptr_t)block % alignment == 0);
        for (size_t i = 0; way == 5 && i < bytes; i++) CHECK(((char *)block)[i] == 0);
        fill(&element_uchar, expected, kept, blocks[index].salt, left);
        if (way >= 6) CHECK(memcmp(block, expected, kept) == 0);
        shmem_sync_all();
        blocks[index].start = block, blocks[index].bytes = bytes, blocks[index].salt = draw();
        use_block(block, bytes, blocks[index].salt);
    }
    for (int index = 0; index < BLOCKS; index++) {
        fill(&element_uchar, expected, blocks[index].bytes, blocks[index].salt, left);
        check_same(&element_uchar, blocks[index].start, expected, blocks[index].bytes);
        CHECK(shmem_realloc(blocks[index].start, 0) == NULL);
    }
    CHECK(shmemx_heap_used() == used_before);

    /* These are not collective, so one PE alone may call them. */
    if (me == 0) {
        CHECK(!shmem_malloc(0) && !shmem_calloc(0, 8) && !shmem_align(64, 0));
        shmem_free(NULL);
    }
    CHECK(!shmem_malloc(SIZE_MAX) && !shmem_calloc(SIZE_MAX / 2, 4) && !shmem_realloc(heap_buffers, SIZE_MAX / 2));
}

static void contexts(void) {
    static long total;
    static const shmem_ctx_t predefined = SHMEM_CTX_DEFAULT;
    const long options[] = {0, SHMEM_CTX_PRIVATE, SHMEM_CTX_SERIALIZED, SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE};
    const shmem_ctx_session_config_t config = {100};
    shmem_team_t team;
    for (size_t i = 0; i < COUNT(options); i++) {
        shmem_ctx_t context;
        CHECK(shmem_ctx_create(options[i], &context) == 0 && context != predefined);
        CHECK(shmem_ctx_get_team(context, &team) == 0 && team == SHMEM_TEAM_WORLD);
        shmem_ctx_session_start(context, SHMEM_CTX_SESSION_BATCH, &config, SHMEM_CTX_SESSION_TOTAL_OPS);
        for (int add = 0; add < 100; add++) shmem_ctx_long_atomic_inc(context, &total, right);
        shmem_ctx_session_stop(context);
        /* Destroying it completes its operations. */
        shmem_ctx_destroy(context);
    }
    shmem_sync_all();
    CHECK(total == 400 && shmem_ctx_long_g(predefined, &total, right) == 400);
    CHECK(shmem_ctx_get_team(predefined, &team) == 0 && team == SHMEM_TEAM_WORLD);

    shmem_ctx_fence(SHMEM_CTX_INVALID);
    shmem_ctx_quiet(SHMEM_CTX_INVALID);
    shmem_ctx_pe_quiet(SHMEM_CTX_INVALID, &right, 1);
    shmem_ctx_session_start(SHMEM_CTX_INVALID, 0, NULL, 0);
    shmem_ctx_session_stop(SHMEM_CTX_INVALID);
}
