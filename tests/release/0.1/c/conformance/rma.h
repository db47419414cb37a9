/* Every put and get: each PE writes to its right neighbour, or reads from its left one. */

enum transfer_kind {
    PUT, PUT_NBI, PUT_SIGNAL, PUT_SIGNAL_NBI, GET, GET_NBI, IPUT, IGET, IBPUT, IBGET, P, G, TRANSFER_KINDS
};

struct transfer {
    int kind, pe, signal_op;
    void *dest;
    const void *source;
    size_t count, block;
    ptrdiff_t dst, sst;
};

static uint64_t transfer_signal;
enum { SIGNAL_BEFORE = 100, SIGNAL_SENT = 23 };

#define CONTIGUOUS(t) dest, source, t->count, t->pe
#define SIGNALLED(t) dest, source, t->count, &transfer_signal, SIGNAL_SENT, t->signal_op, t->pe
#define STRIDED(t) dest, source, t->dst, t->sst, t->count, t->pe
#define BLOCKS(t) dest, source, t->dst, t->sst, t->block, t->count, t->pe

#define TYPED_TRANSFER(NAME, TYPE) \
    static void transfer_##NAME(const struct transfer *t) { \
        TYPE *dest = (TYPE *)t->dest; \
        const TYPE *source = (const TYPE *)t->source; \
        switch (t->kind) { \
        case PUT: CALL(NAME, put, CONTIGUOUS(t)); break; \
        case PUT_NBI: CALL(NAME, put_nbi, CONTIGUOUS(t)); break; \
        case PUT_SIGNAL: CALL(NAME, put_signal, SIGNALLED(t)); break; \
        case PUT_SIGNAL_NBI: CALL(NAME, put_signal_nbi, SIGNALLED(t)); break; \
        case GET: CALL(NAME, get, CONTIGUOUS(t)); break; \
        case GET_NBI: CALL(NAME, get_nbi, CONTIGUOUS(t)); break; \
        case IPUT: CALL(NAME, iput, STRIDED(t)); break; \
        case IGET: CALL(NAME, iget, STRIDED(t)); break; \
        case IBPUT: CALL(NAME, ibput, BLOCKS(t)); break; \
        case IBGET: CALL(NAME, ibget, BLOCKS(t)); break; \
        case P: CALL(NAME, p, dest, *source, t->pe); break; \
        case G: *dest = CALL(NAME, g, source, t->pe); break; \
        } \
    }
STANDARD(TYPED_TRANSFER)

#define STRIDED_CASES(SIZE) \
    case IPUT: UNTYPED_CALL(iput##SIZE, STRIDED(t)); break; \
    case IGET: UNTYPED_CALL(iget##SIZE, STRIDED(t)); break; \
    case IBPUT: UNTYPED_CALL(ibput##SIZE, BLOCKS(t)); break; \
    case IBGET: UNTYPED_CALL(ibget##SIZE, BLOCKS(t)); break;
#define UNTYPED_TRANSFER(SIZE, more_cases) \
    static void transfer_##SIZE(const struct transfer *t) { \
        void *dest = t->dest; \
        const void *source = t->source; \
        switch (t->kind) { \
        case PUT: UNTYPED_CALL(put##SIZE, CONTIGUOUS(t)); break; \
        case PUT_NBI: UNTYPED_CALL(put##SIZE##_nbi, CONTIGUOUS(t)); break; \
        case PUT_SIGNAL: UNTYPED_CALL(put##SIZE##_signal, SIGNALLED(t)); break; \
        case PUT_SIGNAL_NBI: UNTYPED_CALL(put##SIZE##_signal_nbi, SIGNALLED(t)); break; \
        case GET: UNTYPED_CALL(get##SIZE, CONTIGUOUS(t)); break; \
        case GET_NBI: UNTYPED_CALL(get##SIZE##_nbi, CONTIGUOUS(t)); break; \
        more_cases \
        } \
    }
#define SIZES(X) X(8, int8) X(16, int16) X(32, int32) X(64, int64) X(128, int128)
#define SIZED_TRANSFER(SIZE, NAME) UNTYPED_TRANSFER(SIZE, STRIDED_CASES(SIZE))
SIZES(SIZED_TRANSFER)
UNTYPED_TRANSFER(mem, )

static void check_transfer(const struct element *type, void (*issue)(const struct transfer *), int kind) {
    enum { SPAN = 256 };
    int reads = kind == GET || kind == GET_NBI || kind == IGET || kind == IBGET || kind == G;
    int signals = kind == PUT_SIGNAL || kind == PUT_SIGNAL_NBI, is_strided = kind >= IPUT && kind <= IBGET;
    uint64_t salt = draw(), guard = draw();
    void *source = some_buffer(0);
    struct transfer t;
    t.kind = kind, t.pe = number(reads ? left : right), t.dest = some_buffer(1), t.source = source;
    t.signal_op = draw() % 2 ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET;
    t.count = kind >= P ? 1 : draw() % 30;
    t.block = kind == IBPUT || kind == IBGET ? 1 + draw() % 4 : 1;
    t.dst = t.block + (is_strided ? draw() % 4 : 0);
    t.sst = t.block + (is_strided ? draw() % 4 : 0);
    DESCRIBE("(%s, kind %d, form %d, count %zu)", type->name, kind, form, t.count);

    fill(type, source, SPAN, salt, me);
    fill(type, t.dest, SPAN, guard, 0);
    fill(type, expected, SPAN, guard, 0);
    for (size_t b = 0; b < t.count; b++)
        for (size_t j = 0; j < t.block; j++) type->store(expected, b * t.dst + j, datum(salt, left, b * t.sst + j));
    transfer_signal = SIGNAL_BEFORE;
    shmem_sync_all();

    issue(&t);
    if (kind == GET_NBI || kind == PUT_NBI || kind == PUT_SIGNAL_NBI) quiet();
    /* The source of a put is free again, and data that is read or signalled needs no barrier. */
    if (!reads) fill(type, source, SPAN, guard, me);
    if (signals) {
        uint64_t seen = shmem_signal_wait_until(&transfer_signal, SHMEM_CMP_NE, SIGNAL_BEFORE);
        CHECK(seen == (uint64_t)SIGNAL_SENT + (t.signal_op == SHMEM_SIGNAL_ADD ? SIGNAL_BEFORE : 0));
    }
    if (reads || signals) check_same(type, t.dest, expected, SPAN);
    quiet();
    shmem_sync_all();
    check_same(type, t.dest, expected, SPAN);
}

static void check_transfers(const struct element *type, void (*issue)(const struct transfer *), int kinds, int forms) {
    for (form = 0; form < forms; form++)
        for (int kind = 0; kind < kinds; kind++) check_transfer(type, issue, kind);
}

static void rma(void) {
#define TYPED(NAME, TYPE) check_transfers(&element_##NAME, transfer_##NAME, TRANSFER_KINDS, FORMS);
#define SIZED(SIZE, NAME) check_transfers(&element_##NAME, transfer_##SIZE, P, GENERIC);
    STANDARD(TYPED)
    SIZES(SIZED)
    check_transfers(&element_uchar, transfer_mem, IPUT, GENERIC);

    shmem_putmem(NULL, NULL, 0, right);
    shmem_getmem_nbi(NULL, NULL, 0, right);
    shmem_long_iput(NULL, NULL, 1, 1, 0, right);
    shmem_long_ibget(NULL, NULL, 4, 4, 2, 0, right);
}

static void signals_and_ordering(void) {
    static uint64_t flag, total;
    static long word;
    for (form = 0; form < FORMS; form++) {
        DESCRIBE("(form %d)", form);
        int target = number(right);
        CALL(long, p, &word, -1L, target);
        fence();
        CALL(long, p, &word, 1000L * form + me, target);
        fence();
        form & GENERIC ? GENERIC_CALL(signal_set, &flag, form + 1, target)
                       : UNTYPED_CALL(signal_set, &flag, form + 1, target);
        CHECK(shmem_signal_wait_until(&flag, SHMEM_CMP_GT, form) == (uint64_t)form + 1);
        CHECK(word == 1000L * form + left);

        target = number(0);
        form & GENERIC ? GENERIC_CALL(signal_add, &total, me + 1, target)
                       : UNTYPED_CALL(signal_add, &total, me + 1, target);
        UNTYPED_CALL(pe_quiet, NULL, 0);
        UNTYPED_CALL(pe_quiet, &target, 1);
        shmem_sync_all();
        CHECK(shmem_signal_fetch(&total) == (uint64_t)(me == 0 ? (form + 1) * n_pes * (n_pes + 1) / 2 : 0));
        shmem_sync_all();
    }
}
