/* Every wait and test, on random words, masks and comparisons. Negative values tell the signednesses apart. */

enum { WATCHED = 5, WAIT_CASES = 60 };

static const int comparisons[] = {SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GT, SHMEM_CMP_GE, SHMEM_CMP_LT, SHMEM_CMP_LE};

#define HOLDS(a, cmp, b) \
    (cmp == SHMEM_CMP_EQ ? a == b : cmp == SHMEM_CMP_NE ? a != b : cmp == SHMEM_CMP_GT ? a > b : \
     cmp == SHMEM_CMP_GE ? a >= b : cmp == SHMEM_CMP_LT ? a < b : a <= b)

static int64_t near_zero(void) { return (int64_t)(draw() % 4) - 2; }

static void check_any(size_t index, unsigned satisfied) {
    CHECK(satisfied == 0 ? index == SIZE_MAX : index < WATCHED && (satisfied >> index & 1));
}

static void check_some(size_t count, const size_t *indices, unsigned satisfied) {
    unsigned reported = 0;
    for (size_t i = 0; i < count; i++) reported |= 1u << indices[i];
    CHECK(reported == satisfied && count == (size_t)__builtin_popcount(satisfied));
}

#define SINGLE_WAITS(NAME, TYPE) \
    static void single_waits_##NAME(void) { \
        static TYPE word, arrival; \
        for (int i = 0; i < WAIT_CASES; i++) { \
            int cmp = comparisons[i % 6]; \
            TYPE target = (TYPE)near_zero(); \
            word = (TYPE)near_zero(), form = draw() & GENERIC; \
            DESCRIBE("(" #NAME ", case %d)", i); \
            CHECK(PLAIN_CALL(NAME, test, &word, cmp, target) == HOLDS(word, cmp, target)); \
            if (HOLDS(word, cmp, target)) PLAIN_CALL(NAME, wait_until, &word, cmp, target); \
        } \
        shmem_##NAME##_p(&arrival, (TYPE)-7, right); \
        shmem_##NAME##_wait_until(&arrival, SHMEM_CMP_NE, 0); \
        CHECK(arrival == (TYPE)-7); \
    }
#define WATCHED_TYPES(X) WORDS(X) X(short, short) X(ushort, unsigned short)
WATCHED_TYPES(SINGLE_WAITS)

#define ARRAY_CASE(NAME, suffix, target, target_of_word) do { \
    unsigned included = 0, satisfied = 0; \
    for (size_t w = 0; w < count; w++) { \
        included |= (unsigned)!(status && status[w]) << w; \
        satisfied |= included & (unsigned)HOLDS(words[w], cmp, target_of_word) << w; \
    } \
    CHECK(PLAIN_CALL(NAME, test_all##suffix, words, count, status, cmp, target) == (satisfied == included)); \
    check_any(PLAIN_CALL(NAME, test_any##suffix, words, count, status, cmp, target), satisfied); \
    check_some(PLAIN_CALL(NAME, test_some##suffix, words, count, indices, status, cmp, target), indices, satisfied); \
    if (satisfied == included) PLAIN_CALL(NAME, wait_until_all##suffix, words, count, status, cmp, target); \
    if (satisfied == 0 && included != 0) break; \
    check_any(PLAIN_CALL(NAME, wait_until_any##suffix, words, count, status, cmp, target), satisfied); \
    check_some(PLAIN_CALL(NAME, wait_until_some##suffix, words, count, indices, status, cmp, target), indices, \
               satisfied); \
} while (0)

#define ARRAY_WAITS(NAME, TYPE) \
    static void array_waits_##NAME(void) { \
        static TYPE words[WATCHED], arrivals[MAX_PES]; \
        TYPE targets[WATCHED]; \
        size_t indices[WATCHED]; \
        int mask[WATCHED]; \
        for (int i = 0; i < WAIT_CASES; i++) { \
            int cmp = comparisons[i % 6]; \
            size_t count = draw() % (WATCHED + 1); \
            const int *status = draw() % 2 ? mask : NULL; \
            form = draw() & GENERIC; \
            DESCRIBE("(" #NAME ", case %d)", i); \
            for (int w = 0; w < WATCHED; w++) \
                words[w] = (TYPE)near_zero(), targets[w] = (TYPE)near_zero(), mask[w] = draw() % 2 * 6; \
            ARRAY_CASE(NAME, , targets[0], targets[0]); \
            ARRAY_CASE(NAME, _vector, targets, targets[w]); \
        } \
        for (int pe = 0; pe < n_pes; pe++) shmem_##NAME##_p(&arrivals[me], 1, pe); \
        shmem_##NAME##_wait_until_all(arrivals, n_pes, NULL, SHMEM_CMP_EQ, 1); \
        for (int pe = 0; pe < n_pes; pe++) CHECK(arrivals[pe] == 1); \
        /* Words that stay satisfied must all get their turn. */ \
        unsigned reported = 0; \
        for (int i = 0; i < 500; i++) reported |= 1u << shmem_##NAME##_test_any(arrivals, n_pes, NULL, SHMEM_CMP_EQ, 1); \
        CHECK(reported == (1u << n_pes) - 1); \
    }
WATCHED_TYPES(ARRAY_WAITS)

static void waits(void) {
#define RUN_SINGLE_WAITS(NAME, TYPE) single_waits_##NAME();
#define RUN_ARRAY_WAITS(NAME, TYPE) array_waits_##NAME();
#define WAIT_FOR_CHANGE(NAME, TYPE, wait) { \
        static TYPE word = 3; \
        shmem_##NAME##_p(&word, 4, right); \
        wait(&word, 3); \
        CHECK(word == 4); \
    }
#define OLD_WAIT(NAME, TYPE) WAIT_FOR_CHANGE(NAME, TYPE, shmem_##NAME##_wait)
#define UNTYPED_WAIT_UNTIL(word, value) (shmem_wait_until)(word, SHMEM_CMP_GT, value)
    WATCHED_TYPES(RUN_SINGLE_WAITS) WATCHED_TYPES(RUN_ARRAY_WAITS)
    OLD_INTEGERS(OLD_WAIT) OLD_WAIT(short, short)
    WAIT_FOR_CHANGE(long, long, shmem_wait) WAIT_FOR_CHANGE(long, long, UNTYPED_WAIT_UNTIL)
}
