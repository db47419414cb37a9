/* Every atomic: a sequence on the right neighbour's word, mirrored in `model`, between two guard words. */

#define FETCHES(call, next) do { CHECK((call) == model); model = (next); } while (0)
#define FETCHES_LATER(call, next) do { fetched = !model; call; quiet(); FETCHES(fetched, next); } while (0)
#define POSTS(call, next) do { call; fence(); model = (next); } while (0)

#define ATOMIC_CHECK(function, TYPE, form_step, steps) \
    static void function(void) { \
        for (form = 0; form < FORMS; form += form_step) { \
            DESCRIBE("(" #function ", form %d)", form); \
            TYPE *word = (TYPE *)some_buffer(0) + 1, fetched = 0; \
            TYPE model = (TYPE)(int64_t)draw(), a = (TYPE)(int64_t)draw(), b = (TYPE)(int64_t)draw(); \
            int pe = number(right); \
            word[-1] = a, word[0] = model, word[1] = b; \
            shmem_sync_all(); \
            steps; \
            quiet(); \
            shmem_sync_all(); \
            CHECK(word[-1] == a && word[0] == model && word[1] == b); \
            (void)fetched; \
        } \
    }

#define EXTENDED(NAME, TYPE) ATOMIC_CHECK(extended_##NAME, TYPE, 1, \
    FETCHES(CALL(NAME, atomic_fetch, (const TYPE *)word, pe), model); \
    POSTS(CALL(NAME, atomic_set, word, a, pe), a); \
    FETCHES_LATER(CALL(NAME, atomic_fetch_nbi, &fetched, word, pe), model); \
    FETCHES(CALL(NAME, atomic_swap, word, b, pe), b); \
    FETCHES_LATER(CALL(NAME, atomic_swap_nbi, &fetched, word, a, pe), a))
WORDS(EXTENDED)
REALS(EXTENDED)

#define ARITHMETIC(NAME, TYPE) ATOMIC_CHECK(arithmetic_##NAME, TYPE, 1, \
    FETCHES(CALL(NAME, atomic_compare_swap, word, (TYPE)(model + 1), a, pe), model); \
    FETCHES(CALL(NAME, atomic_compare_swap, word, model, a, pe), a); \
    FETCHES_LATER(CALL(NAME, atomic_compare_swap_nbi, &fetched, word, b, b, pe), model); \
    FETCHES_LATER(CALL(NAME, atomic_compare_swap_nbi, &fetched, word, a, (TYPE)-1, pe), (TYPE)-1); \
    FETCHES(CALL(NAME, atomic_fetch_inc, word, pe), 0); \
    POSTS(CALL(NAME, atomic_inc, word, pe), 1); \
    FETCHES_LATER(CALL(NAME, atomic_fetch_inc_nbi, &fetched, word, pe), 2); \
    FETCHES(CALL(NAME, atomic_fetch_add, word, a, pe), model + a); \
    POSTS(CALL(NAME, atomic_add, word, b, pe), model + b); \
    FETCHES_LATER(CALL(NAME, atomic_fetch_add_nbi, &fetched, word, a, pe), model + a))
WORDS(ARITHMETIC)

#define BIT_STEPS(NAME, TYPE, name, operator) \
    operand = draw(); FETCHES(CALL(NAME, atomic_fetch_##name, word, (TYPE)operand, pe), model operator (TYPE)operand); \
    operand = draw(); POSTS(CALL(NAME, atomic_##name, word, (TYPE)operand, pe), model operator (TYPE)operand); \
    operand = draw(); \
    FETCHES_LATER(CALL(NAME, atomic_fetch_##name##_nbi, &fetched, word, (TYPE)operand, pe), model operator (TYPE)operand)
#define BITWISE(NAME, TYPE) ATOMIC_CHECK(bitwise_##NAME, TYPE, 1, \
    uint64_t operand; BIT_STEPS(NAME, TYPE, and, &); BIT_STEPS(NAME, TYPE, or, |); BIT_STEPS(NAME, TYPE, xor, ^))
BITWISE_WORDS(BITWISE)

#define OLD_EXTENDED(NAME, TYPE) ATOMIC_CHECK(old_extended_##NAME, TYPE, GENERIC, \
    POSTS(PLAIN_CALL(NAME, set, word, a, pe), a); \
    FETCHES(PLAIN_CALL(NAME, swap, word, b, pe), b); \
    FETCHES(PLAIN_CALL(NAME, fetch, word, pe), model))
WORDS(OLD_EXTENDED)
REALS(OLD_EXTENDED)

#define OLD_ARITHMETIC(NAME, TYPE) ATOMIC_CHECK(old_arithmetic_##NAME, TYPE, GENERIC, \
    FETCHES(PLAIN_CALL(NAME, cswap, word, model, a, pe), a); \
    FETCHES(PLAIN_CALL(NAME, finc, word, pe), model + 1); \
    POSTS(PLAIN_CALL(NAME, inc, word, pe), model + 1); \
    FETCHES(PLAIN_CALL(NAME, fadd, word, b, pe), model + b); \
    POSTS(PLAIN_CALL(NAME, add, word, a, pe), model + a))
WORDS(OLD_ARITHMETIC)

static void atomics(void) {
#define RUN_EXTENDED(NAME, TYPE) extended_##NAME();
#define RUN_ARITHMETIC(NAME, TYPE) arithmetic_##NAME();
#define RUN_BITWISE(NAME, TYPE) bitwise_##NAME();
#define RUN_OLD_EXTENDED(NAME, TYPE) old_extended_##NAME();
#define RUN_OLD_ARITHMETIC(NAME, TYPE) old_arithmetic_##NAME();
    WORDS(RUN_EXTENDED) REALS(RUN_EXTENDED) WORDS(RUN_ARITHMETIC) BITWISE_WORDS(RUN_BITWISE)
    WORDS(RUN_OLD_EXTENDED) REALS(RUN_OLD_EXTENDED) WORDS(RUN_OLD_ARITHMETIC)

    /* Under contention, every ticket is handed out exactly once. */
    enum { TICKETS = 50 };
    static int next_ticket, taken[MAX_PES * TICKETS];
    for (int i = 0; i < TICKETS; i++) shmem_int_atomic_inc(&taken[shmem_int_atomic_fetch_inc(&next_ticket, 0)], 0);
    shmem_barrier_all();
    for (int i = 0; me == 0 && i < n_pes * TICKETS; i++) CHECK(taken[i] == 1);
}

static void locks(void) {
    enum { TURNS = 20 };
    static long lock, protected_count;
    for (int turn = 0; turn < TURNS; turn++) {
        if (turn % 2 || shmem_test_lock(&lock) != 0) shmem_set_lock(&lock);
        shmem_long_p(&protected_count, shmem_long_g(&protected_count, 0) + 1, 0);
        shmem_clear_lock(&lock);
    }
    shmem_barrier_all();
    CHECK(shmem_long_g(&protected_count, 0) == (long)TURNS * n_pes);
    if (me == 0) CHECK(shmem_test_lock(&lock) == 0);
    shmem_barrier_all();
    if (me != 0) CHECK(shmem_test_lock(&lock) == 1);
    shmem_barrier_all();
    if (me == 0) shmem_clear_lock(&lock);
}
