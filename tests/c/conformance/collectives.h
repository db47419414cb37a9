/* Every collective, on random teams and active sets, with random sizes. */
#include <math.h>

enum collective_kind {
    BROADCAST, COLLECT, FCOLLECT, ALLTOALL, ALLTOALLS, AND, OR, XOR, MAX, MIN, SUM, PROD, INSCAN, EXSCAN
};

struct collective {
    int kind, root;
    void *dest, *source;
    size_t count;
    ptrdiff_t dst, sst;
    shmem_team_t team;
    int start, log_stride, size;
};

typedef int issue_t(const struct collective *);
typedef void fold_t(int kind, void *totals, size_t index, const void *operand);

static long p_sync[SHMEM_SYNC_SIZE];
static __int128 p_work[BUFFER_BYTES / MAX_ELEMENT];

#define ON_TEAM(TYPE) c->team, (TYPE *)c->dest, (const TYPE *)c->source
#define ON_SET c->start, c->log_stride, c->size

#define TYPED_MOVES(NAME, TYPE) \
    static int move_##NAME(const struct collective *c) { \
        switch (c->kind) { \
        case BROADCAST: return PLAIN_CALL(NAME, broadcast, ON_TEAM(TYPE), c->count, c->root); \
        case COLLECT: return PLAIN_CALL(NAME, collect, ON_TEAM(TYPE), c->count); \
        case FCOLLECT: return PLAIN_CALL(NAME, fcollect, ON_TEAM(TYPE), c->count); \
        case ALLTOALL: return PLAIN_CALL(NAME, alltoall, ON_TEAM(TYPE), c->count); \
        default: return PLAIN_CALL(NAME, alltoalls, ON_TEAM(TYPE), c->dst, c->sst, c->count); \
        } \
    }
STANDARD(TYPED_MOVES)

static int move_mem(const struct collective *c) {
    switch (c->kind) {
    case BROADCAST: return shmem_broadcastmem(ON_TEAM(void), c->count, c->root);
    case COLLECT: return shmem_collectmem(ON_TEAM(void), c->count);
    case FCOLLECT: return shmem_fcollectmem(ON_TEAM(void), c->count);
    case ALLTOALL: return shmem_alltoallmem(ON_TEAM(void), c->count);
    default: return shmem_alltoallsmem(ON_TEAM(void), c->dst, c->sst, c->count);
    }
}

#define SIZED_MOVES(SIZE) \
    static int move_##SIZE(const struct collective *c) { \
        switch (c->kind) { \
        case BROADCAST: shmem_broadcast##SIZE(c->dest, c->source, c->count, c->root, ON_SET, p_sync); break; \
        case COLLECT: shmem_collect##SIZE(c->dest, c->source, c->count, ON_SET, p_sync); break; \
        case FCOLLECT: shmem_fcollect##SIZE(c->dest, c->source, c->count, ON_SET, p_sync); break; \
        case ALLTOALL: shmem_alltoall##SIZE(c->dest, c->source, c->count, ON_SET, p_sync); break; \
        default: shmem_alltoalls##SIZE(c->dest, c->source, c->dst, c->sst, c->count, ON_SET, p_sync); \
        } \
        return 0; \
    }
SIZED_MOVES(32)
SIZED_MOVES(64)

/* The model's arithmetic, by what each type can do. */
#define BIT_RULES a = kind == AND ? a & b : kind == OR ? a | b : kind == XOR ? a ^ b : a;
#define ORDER_RULES a = (kind == MAX && b > a) || (kind == MIN && b < a) ? b : a;
#define FOLD(NAME, TYPE, rules) \
    static void fold_##NAME(int kind, void *totals, size_t index, const void *operand) { \
        TYPE a = ((TYPE *)totals)[index], b = *(const TYPE *)operand; \
        rules \
        ((TYPE *)totals)[index] = kind == PROD ? a * b : kind >= SUM ? a + b : a; \
    }
#define INTEGER_FOLD(NAME, TYPE) FOLD(NAME, TYPE, BIT_RULES ORDER_RULES)
#define REAL_FOLD(NAME, TYPE) FOLD(NAME, TYPE, ORDER_RULES)
#define COMPLEX_FOLD(NAME, TYPE) FOLD(NAME, TYPE, )
WORDS(INTEGER_FOLD) SMALL_BITWISE(INTEGER_FOLD)
INTEGER_FOLD(char, char) INTEGER_FOLD(schar, signed char) INTEGER_FOLD(short, short)
REALS(REAL_FOLD) REAL_FOLD(longdouble, long double) COMPLEXES(COMPLEX_FOLD)

#define TEAM_CASE(NAME, TYPE, kind, routine) case kind: return PLAIN_CALL(NAME, routine, ON_TEAM(TYPE), c->count);
#define SET_CASE(NAME, TYPE, kind, routine) \
    case kind: \
        shmem_##NAME##_##routine((TYPE *)c->dest, (const TYPE *)c->source, c->count, ON_SET, (TYPE *)p_work, p_sync); \
        return 0;
#define ISSUER(function, cases) \
    static int function(const struct collective *c) { \
        switch (c->kind) { cases } \
        return -1; \
    }
#define TEAM_BITS(N, T) ISSUER(team_bits_##N, \
    TEAM_CASE(N, T, AND, and_reduce) TEAM_CASE(N, T, OR, or_reduce) TEAM_CASE(N, T, XOR, xor_reduce))
#define TEAM_ORDER(N, T) ISSUER(team_order_##N, TEAM_CASE(N, T, MAX, max_reduce) TEAM_CASE(N, T, MIN, min_reduce))
#define TEAM_SUMS(N, T) ISSUER(team_sums_##N, TEAM_CASE(N, T, SUM, sum_reduce) TEAM_CASE(N, T, PROD, prod_reduce) \
    TEAM_CASE(N, T, INSCAN, sum_inscan) TEAM_CASE(N, T, EXSCAN, sum_exscan))
#define SET_BITS(N, T) ISSUER(set_bits_##N, \
    SET_CASE(N, T, AND, and_to_all) SET_CASE(N, T, OR, or_to_all) SET_CASE(N, T, XOR, xor_to_all))
#define SET_ORDER(N, T) ISSUER(set_order_##N, SET_CASE(N, T, MAX, max_to_all) SET_CASE(N, T, MIN, min_to_all))
#define SET_SUMS(N, T) ISSUER(set_sums_##N, SET_CASE(N, T, SUM, sum_to_all) SET_CASE(N, T, PROD, prod_to_all))

#define TEAM_BIT_TYPES(X) BITWISE_WORDS(X) SMALL_BITWISE(X) X(size, size_t)
#define SET_BIT_TYPES(X) OLD_INTEGERS(X) X(short, short)
#define SET_ORDER_TYPES(X) SET_BIT_TYPES(X) REALS(X) X(longdouble, long double)
TEAM_BIT_TYPES(TEAM_BITS) STANDARD(TEAM_ORDER) STANDARD(TEAM_SUMS) COMPLEXES(TEAM_SUMS)
SET_BIT_TYPES(SET_BITS) SET_ORDER_TYPES(SET_ORDER) SET_ORDER_TYPES(SET_SUMS) COMPLEXES(SET_SUMS)

static struct group random_active_set(struct collective *c) {
    c->log_stride = draw() % 3 / 2;
    c->start = draw() % ((n_pes + 2) / 3);
    c->size = ((n_pes - 1 - c->start) >> c->log_stride) + 1;
    c->size -= draw() % ((c->size + 2) / 3);
    return subgroup(&pool[0], c->start, 1 << c->log_stride, c->size);
}

/* Sums and products use small numbers, which every type holds exactly whatever the order. */
static int64_t operand(int kind, uint64_t salt, int pe, size_t index) {
    return kind >= SUM ? datum(salt, pe, index) % 4 : datum(salt, pe, index);
}

static size_t contribution(const struct collective *c, size_t count, uint64_t salt, int pe) {
    return c->kind == COLLECT ? mix(salt + pe) % (count + 1) : count;
}

static void expect(const struct element *type, fold_t *fold, const struct collective *c, const struct group *group,
                   size_t count, uint64_t salt) {
    size_t collected = 0;
    int kind = c->kind, members = kind == INSCAN ? group->rank + 1 : kind == EXSCAN ? group->rank : group->size;
    for (size_t i = 0; members == 0 && i < count; i++) type->store(expected, i, 0);
    for (int k = 0; k < members; k++) {
        for (size_t i = 0; i < contribution(c, count, salt, group->pes[k]); i++) {
            int is_exchange = kind == ALLTOALL || kind == ALLTOALLS;
            int64_t value = operand(kind, salt, group->pes[k], is_exchange ? c->sst * (group->rank * count + i) : i);
            __int128 element;
            if (kind == BROADCAST) {
                int is_spared = group->team == SHMEM_TEAM_INVALID && group->rank == c->root;
                if (k == c->root && !is_spared) type->store(expected, i, value);
            } else if (!fold) {
                type->store(expected, c->dst * collected++, value);
            } else if (k == 0) {
                type->store(expected, i, value);
            } else {
                type->store(&element, 0, value);
                fold(kind, expected, i, &element);
            }
        }
    }
}

static void check_collective(const struct element *type, issue_t *issue, fold_t *fold, int kind, int on_set) {
    struct collective c;
    struct group group = on_set ? random_active_set(&c) : pool[draw() % (draw() % 2 ? 3 : POOL)];
    uint64_t salt = draw(), guard = draw(), root = draw();
    c.kind = kind, c.team = group.team, c.source = some_buffer(0), c.dest = some_buffer(1);
    c.dst = kind == ALLTOALLS ? 1 + draw() % 3 : 1;
    c.sst = kind == ALLTOALLS ? 1 + draw() % 3 : 1;
    if ((fold || kind == BROADCAST) && draw() % 3 == 0) c.dest = c.source;
    size_t spread = fold || kind == BROADCAST ? 1 : (size_t)n_pes * (c.dst > c.sst ? c.dst : c.sst);
    size_t most = (BUFFER_BYTES / 2 >> draw() % 19) / spread / type->size, count = draw() % (most + 3);
    size_t span = count * spread + 2;
    c.count = contribution(&c, count, salt, me);
    DESCRIBE("(%s, kind %d, form %d, count %zu, %d PEs)", type->name, kind, form, count, group.size);

    fill(type, c.dest, span, guard, 0);
    for (size_t i = 0; i < span; i++) type->store(c.source, i, operand(kind, salt, me, i));
    memcpy(expected, c.dest, span * type->size);
    shmem_sync_all();
    if (group.size > 0) {
        c.root = root % group.size;
        expect(type, fold, &c, &group, count, salt);
        CHECK(issue(&c) == 0);
        /* Nobody may still be reading the source. */
        if (c.dest != c.source) fill(type, c.source, span, guard, me);
    }
    check_same(type, c.dest, expected, span);
    for (size_t i = 0; on_set && i < COUNT(p_sync); i++) CHECK(p_sync[i] == SHMEM_SYNC_VALUE);
}

static void check_kinds(const struct element *type, issue_t *issue, fold_t *fold, int first, int last, int on_set) {
    for (form = 0; form < FORMS; form += GENERIC)
        for (int kind = first; kind <= last; kind++) check_collective(type, issue, fold, kind, on_set);
}

static void team_collectives(void) {
#define RUN_MOVES(N, T) check_kinds(&element_##N, move_##N, NULL, BROADCAST, ALLTOALLS, 0);
#define RUN_TEAM_BITS(N, T) check_kinds(&element_##N, team_bits_##N, fold_##N, AND, XOR, 0);
#define RUN_TEAM_ORDER(N, T) check_kinds(&element_##N, team_order_##N, fold_##N, MAX, MIN, 0);
#define RUN_TEAM_SUMS(N, T) check_kinds(&element_##N, team_sums_##N, fold_##N, SUM, EXSCAN, 0);
    STANDARD(RUN_MOVES)
    check_kinds(&element_uchar, move_mem, NULL, BROADCAST, ALLTOALLS, 0);
    TEAM_BIT_TYPES(RUN_TEAM_BITS) STANDARD(RUN_TEAM_ORDER) STANDARD(RUN_TEAM_SUMS) COMPLEXES(RUN_TEAM_SUMS)
    CHECK(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, NULL, NULL, 0) == 0);
    CHECK(shmem_broadcastmem(SHMEM_TEAM_WORLD, NULL, NULL, 0, 0) == 0);
}

static void active_set_collectives(void) {
#define RUN_SET_BITS(N, T) check_kinds(&element_##N, set_bits_##N, fold_##N, AND, XOR, 1);
#define RUN_SET_ORDER(N, T) check_kinds(&element_##N, set_order_##N, fold_##N, MAX, MIN, 1);
#define RUN_SET_SUMS(N, T) check_kinds(&element_##N, set_sums_##N, fold_##N, SUM, PROD, 1);
    check_kinds(&element_int32, move_32, NULL, BROADCAST, ALLTOALLS, 1);
    check_kinds(&element_int64, move_64, NULL, BROADCAST, ALLTOALLS, 1);
    SET_BIT_TYPES(RUN_SET_BITS) SET_ORDER_TYPES(RUN_SET_ORDER) SET_ORDER_TYPES(RUN_SET_SUMS) COMPLEXES(RUN_SET_SUMS)

    static int inbox;
    for (int round = 0; round < 8; round++) {
        struct collective c;
        struct group group = random_active_set(&c);
        shmem_sync_all();
        for (int again = 0; group.size > 0 && again < 5; again++) {
            shmem_int_p(&inbox, round * 10 + again, group.pes[(group.rank + 1) % group.size]);
            shmem_barrier(c.start, c.log_stride, c.size, p_sync);
            CHECK(inbox == round * 10 + again);
            shmem_sync(c.start, c.log_stride, c.size, p_sync);
        }
    }
}

/* A NaN on any one PE hides no number of the others. */
static void reductions_with_nans(void) {
#define CHECK_NANS(N, T) \
    for (int pe = 0; n_pes > 1 && pe < n_pes; pe++) { \
        static T own, least, most; \
        own = me == pe ? (T)NAN : me; \
        shmem_##N##_min_reduce(SHMEM_TEAM_WORLD, &least, &own, 1); \
        shmem_##N##_max_reduce(SHMEM_TEAM_WORLD, &most, &own, 1); \
        CHECK(least == (pe == 0) && most == n_pes - 1 - (pe == n_pes - 1)); \
        shmem_barrier_all(); \
    }
    REALS(CHECK_NANS) CHECK_NANS(longdouble, long double)
}
