/* Puts, gets and atomics of one word to a PE on this node, and the quiet after them, compiled into an optimised
 * program, because a call costs as much as they do or more. Everything else, and every mistake, goes to the library's
 * function. So does every call of a routine that a profiling tool has replaced. Include <shmem.h>, not this file. */

#pragma GCC system_header

#define TALLY_HAS_INLINE

/* Compiled programs hold these layouts. A release that changes them must keep the symbol, with empty segments.
 * Programs of release 0.1 read the first part of each through tally_mapping_v2. */

/* Operations whose fast path the library opens and closes together. */
enum { TALLY_WIDE_ATOMIC = 1, TALLY_PUT, TALLY_GET, TALLY_NARROW_ATOMIC, TALLY_CLASSES };

struct tally_segment {
    uintptr_t start, bytes, word_end; /* 8 bytes fit at any address from start to below word_end */
};
struct tally_route {
    char *heap, *globals; /* where a PE's segments are mapped, or null */
};
struct tally_counts {
    uint64_t value, threshold; /* the library must be told when the value is at the threshold or above it */
};
struct tally_context {
    const struct tally_route *routes; /* by PE */
    uint32_t reserved[2];
    unsigned char is_tracked; /* a quiet needs the library */
    uint32_t n_pes;
    uint32_t limits[TALLY_CLASSES];               /* n_pes if the class needs only a mapped address, or 0 */
    struct tally_counts *counters[TALLY_CLASSES]; /* the counter to raise if the class needs that too, or null */
};
#define TALLY_TABLE_PES 65536
struct tally_own {
    struct tally_segment segments[2]; /* the heap, then the globals */
    char reserved[80];
    /* The default context's limits and routes again, by class, by segment and by PE: one more than the distance from
     * this PE's segment to that PE's, or zero. */
    uintptr_t distances[TALLY_CLASSES][2][TALLY_TABLE_PES];
};
extern const struct tally_mapping {
    const struct tally_own *own;
    const struct tally_context *default_context;
    void (*count_reached)(struct tally_counts *);
} tally_mapping_v2;

/* Such a definition only serves for inlining: the name and its address remain the library's, or a tool's. */
#define TALLY_INLINE extern __inline__ __attribute__((__gnu_inline__))
#define TALLY_HELPER TALLY_INLINE __attribute__((__always_inline__))
#define TALLY_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TALLY_CELL(TYPE, name) typedef volatile TYPE __attribute__((__aligned__(1), __may_alias__)) name
/* Hides a pointer's origin from the compiler. */
#define TALLY_HIDE(pointer) __asm__("" : "+r"(pointer))
/* Keeps the program's loads and stores on their side, as a call would. */
#define TALLY_BARRIER() __asm__ __volatile__("" ::: "memory")
/* Keeps the processor from doing a get's load after later accesses, which x86-64 never does. */
#ifdef __aarch64__
#define TALLY_COMPLETE_GET() __asm__ __volatile__("dmb ishld" ::: "memory")
#else
#define TALLY_COMPLETE_GET() TALLY_BARRIER()
#endif

TALLY_HELPER const struct tally_context *tally_context_of(shmem_ctx_t ctx_) {
    return ctx_ == SHMEM_CTX_DEFAULT ? tally_mapping_v2.default_context : ctx_;
}

/* Finds where a member's copy of an address in the heap, or in the globals, is mapped. */
TALLY_HELPER int tally_translate(char **found_, const struct tally_context *context_, int is_global_, uintptr_t address_,
                                 uint32_t pe_) {
    char *base_ = is_global_ ? context_->routes[pe_].globals : context_->routes[pe_].heap;
    if (!TALLY_LIKELY(base_)) return 0;
    *found_ = base_ + (address_ - tally_mapping_v2.own->segments[is_global_].start);
    return 1;
}

/* The same, if an operation of this class needs nothing more. The PE is below TALLY_TABLE_PES. */
TALLY_HELPER int tally_find_in(char **found_, shmem_ctx_t ctx_, int is_global_, uintptr_t address_, uint32_t pe_,
                               int class_) {
    const struct tally_context *context_ = tally_context_of(ctx_);
    uintptr_t distance_;
    if (__builtin_constant_p(ctx_ == SHMEM_CTX_DEFAULT) && ctx_ == SHMEM_CTX_DEFAULT) {
        distance_ = tally_mapping_v2.own->distances[class_][is_global_][pe_];
        if (!TALLY_LIKELY(distance_)) return 0;
        *found_ = (char *)(address_ + distance_ - 1);
        return 1;
    }
    if (ctx_ == SHMEM_CTX_INVALID || !TALLY_LIKELY(pe_ < context_->limits[class_])) return 0;
    return tally_translate(found_, context_, is_global_, address_, pe_);
}

/* The same for up to 8 symmetric bytes anywhere, if no tool has replaced the routine. Of the orders of these tests
 * that were timed, this is the steadiest; others cost a stream of puts up to 60% on a Zen 3. */
#define TALLY_HOLDS(segment)                                                           \
    (TALLY_LIKELY(address_ >= segment->start) && TALLY_LIKELY(pe_ < TALLY_TABLE_PES) && \
     TALLY_LIKELY(address_ < segment->word_end) && TALLY_LIKELY(is_own_))
TALLY_HELPER int tally_find(char **found_, int is_own_, shmem_ctx_t ctx_, const void *pointer_, uint32_t pe_,
                            int class_) {
    const struct tally_segment *heap_ = tally_mapping_v2.own->segments, *globals_ = heap_ + 1;
    uintptr_t address_ = (uintptr_t)pointer_;
    if (TALLY_HOLDS(heap_)) return tally_find_in(found_, ctx_, 0, address_, pe_, class_);
    if (TALLY_HOLDS(globals_)) return tally_find_in(found_, ctx_, 1, address_, pe_, class_);
    return 0;
}

/* The same for an operation that must also raise a bound counter. Returns that counter, or null. */
TALLY_HELPER struct tally_counts *tally_find_counted(char **found_, int is_own_, shmem_ctx_t ctx_, const void *pointer_,
                                                     uint32_t pe_, int class_) {
    const struct tally_segment *heap_ = tally_mapping_v2.own->segments, *globals_ = heap_ + 1;
    const struct tally_context *context_ = tally_context_of(ctx_);
    uintptr_t address_ = (uintptr_t)pointer_;
    struct tally_counts *counts_;
    if (ctx_ == SHMEM_CTX_INVALID) return 0;
    counts_ = __atomic_load_n(&context_->counters[class_], __ATOMIC_ACQUIRE);
    if (!counts_ || !TALLY_LIKELY(pe_ < context_->n_pes)) return 0;
    if (TALLY_HOLDS(heap_)) return tally_translate(found_, context_, 0, address_, pe_) ? counts_ : 0;
    if (TALLY_HOLDS(globals_)) return tally_translate(found_, context_, 1, address_, pe_) ? counts_ : 0;
    return 0;
}

TALLY_HELPER void tally_count(struct tally_counts *counts_) {
    uint64_t value_ = __atomic_add_fetch(&counts_->value, 1, __ATOMIC_ACQ_REL);
    if (!TALLY_LIKELY(value_ < __atomic_load_n(&counts_->threshold, __ATOMIC_ACQUIRE)))
        tally_mapping_v2.count_reached(counts_);
}

/* Copies 1, 2, 4 or 8 bytes with one load and one store. */
TALLY_HELPER void tally_move(void *dest_, const void *source_, size_t bytes_) {
    TALLY_CELL(uint8_t, cell1_);
    TALLY_CELL(uint16_t, cell2_);
    TALLY_CELL(uint32_t, cell4_);
    TALLY_CELL(uint64_t, cell8_);
    TALLY_HIDE(dest_);
    TALLY_HIDE(source_);
    TALLY_BARRIER();
    if (bytes_ == 1) *(cell1_ *)dest_ = *(const cell1_ *)source_;
    if (bytes_ == 2) *(cell2_ *)dest_ = *(const cell2_ *)source_;
    if (bytes_ == 4) *(cell4_ *)dest_ = *(const cell4_ *)source_;
    if (bytes_ == 8) *(cell8_ *)dest_ = *(const cell8_ *)source_;
    TALLY_BARRIER();
}

/* Opens the body of FUNCTION. `call_` is what its name is bound to, and `own_` the library's. */
#define TALLY_BEGIN(FUNCTION)                                   \
    extern __typeof__(FUNCTION) p##FUNCTION;                    \
    __typeof__(FUNCTION) *call_ = FUNCTION, *own_ = p##FUNCTION; \
    char *at_ __attribute__((__unused__));                      \
    TALLY_HIDE(call_);                                          \
    TALLY_HIDE(own_)
/* If CONDITION holds and the address is mapped, runs the statements of OPERATION on `at_`, and counts them if a counter
 * is bound. Otherwise runs CALL. */
#define TALLY_DISPATCH(ctx, address, CLASS, CONDITION, OPERATION, CALL)                                        \
    do {                                                                                                       \
        struct tally_counts *counts_;                                                                          \
        if (TALLY_LIKELY(CONDITION) && TALLY_LIKELY(tally_find(&at_, call_ == own_, ctx, address, pe_, CLASS))) { \
            OPERATION;                                                                                         \
        } else if ((CONDITION) && (counts_ = tally_find_counted(&at_, call_ == own_, ctx, address, pe_, CLASS))) { \
            OPERATION;                                                                                         \
            tally_count(counts_);                                                                              \
        } else {                                                                                               \
            CALL;                                                                                              \
        }                                                                                                      \
    } while (0)
#define TALLY_IS_WORD(count, size) \
    (__builtin_constant_p(count) && (count) > 0 && (count) <= 8 / (size) && ((count) & ((count) - 1)) == 0)

/* Each routine has two forms. FORM(item) gives the item and a comma in one, and nothing in the other. */
#define TALLY_PLAIN(item)
#define TALLY_PLAIN_CTX SHMEM_CTX_DEFAULT
#define TALLY_GIVEN(item) item,
#define TALLY_GIVEN_CTX ctx_

#define TALLY_DEFINE_P_AND_G(PREFIX, FORM, TYPE)                                               \
    TALLY_INLINE void PREFIX##_p(FORM(shmem_ctx_t ctx_) TYPE *dest_, TYPE value_, int pe_) {   \
        TALLY_CELL(TYPE, cell_);                                                               \
        TALLY_BEGIN(PREFIX##_p);                                                               \
        TALLY_DISPATCH(FORM##_CTX, dest_, TALLY_PUT, sizeof(TYPE) <= 8,                        \
                       TALLY_BARRIER(); *(cell_ *)(void *)at_ = value_; TALLY_BARRIER(),       \
                       call_(FORM(ctx_) dest_, value_, pe_));                                  \
    }                                                                                          \
    TALLY_INLINE TYPE PREFIX##_g(FORM(shmem_ctx_t ctx_) const TYPE *source_, int pe_) {        \
        TALLY_CELL(TYPE, cell_);                                                               \
        TYPE value_;                                                                           \
        TALLY_BEGIN(PREFIX##_g);                                                               \
        TALLY_DISPATCH(FORM##_CTX, source_, TALLY_GET, sizeof(TYPE) <= 8,                      \
                       TALLY_BARRIER(); value_ = *(cell_ *)(void *)at_; TALLY_COMPLETE_GET(),  \
                       value_ = call_(FORM(ctx_) source_, pe_));                               \
        return value_;                                                                         \
    }

/* REMOTE and LOCAL name the two buffers, and TO and FROM the ends of the move, which FINISH follows. */
#define TALLY_DEFINE_TRANSFER(FUNCTION, FORM, TYPE, SIZE, CLASS, REMOTE, LOCAL, TO, FROM, FINISH)                 \
    TALLY_INLINE void FUNCTION(FORM(shmem_ctx_t ctx_) TYPE *dest_, const TYPE *source_, size_t count_, int pe_) { \
        TALLY_BEGIN(FUNCTION);                                                                                    \
        TALLY_DISPATCH(FORM##_CTX, REMOTE, CLASS, TALLY_IS_WORD(count_, SIZE) && LOCAL,                           \
                       tally_move(TO, FROM, count_ * SIZE); FINISH(),                                             \
                       call_(FORM(ctx_) dest_, source_, count_, pe_));                                            \
    }
#define TALLY_DEFINE_TRANSFERS(PUT, GET, FORM, TYPE, SIZE)                                                     \
    TALLY_DEFINE_TRANSFER(PUT, FORM, TYPE, SIZE, TALLY_PUT, dest_, source_, at_, source_, TALLY_BARRIER)       \
    TALLY_DEFINE_TRANSFER(PUT##_nbi, FORM, TYPE, SIZE, TALLY_PUT, dest_, source_, at_, source_, TALLY_BARRIER) \
    TALLY_DEFINE_TRANSFER(GET, FORM, TYPE, SIZE, TALLY_GET, source_, dest_, dest_, at_, TALLY_COMPLETE_GET)    \
    TALLY_DEFINE_TRANSFER(GET##_nbi, FORM, TYPE, SIZE, TALLY_GET, source_, dest_, dest_, at_, TALLY_BARRIER)

#define TALLY_FAMILY(NAME, TYPE)                                                                       \
    TALLY_DEFINE_P_AND_G(shmem_##NAME, TALLY_PLAIN, TYPE)                                              \
    TALLY_DEFINE_P_AND_G(shmem_ctx_##NAME, TALLY_GIVEN, TYPE)                                          \
    TALLY_DEFINE_TRANSFERS(shmem_##NAME##_put, shmem_##NAME##_get, TALLY_PLAIN, TYPE, sizeof(TYPE))    \
    TALLY_DEFINE_TRANSFERS(shmem_ctx_##NAME##_put, shmem_ctx_##NAME##_get, TALLY_GIVEN, TYPE, sizeof(TYPE))
TALLY_EACH_RMA(TALLY_FAMILY)
#undef TALLY_FAMILY

#define TALLY_FAMILY(NAME, SIZE)                                                      \
    TALLY_DEFINE_TRANSFERS(shmem_put##NAME, shmem_get##NAME, TALLY_PLAIN, void, SIZE) \
    TALLY_DEFINE_TRANSFERS(shmem_ctx_put##NAME, shmem_ctx_get##NAME, TALLY_GIVEN, void, SIZE)
TALLY_FAMILY(mem, 1)
TALLY_FAMILY(32, 4)
TALLY_FAMILY(64, 8)
#undef TALLY_FAMILY

/* PARAMETERS and ARGUMENTS, in brackets, come between the address and the PE. OPERATION works on TALLY_WORD. KEEP comes
 * before the result, and RETURN ends the routine. */
#define TALLY_OPEN(...) __VA_ARGS__
#define TALLY_WORD(TYPE) ((TYPE *)(void *)at_)
#define TALLY_DEFINE_ATOMIC(FUNCTION, FORM, TYPE, RESULT, KEEP, RETURN, PARAMETERS, ARGUMENTS, OPERATION) \
    TALLY_INLINE RESULT FUNCTION(FORM(shmem_ctx_t ctx_) TYPE *dest_, TALLY_OPEN PARAMETERS int pe_) {     \
        TYPE old_ __attribute__((__unused__));                                                            \
        TALLY_BEGIN(FUNCTION);                                                                            \
        TALLY_DISPATCH(FORM##_CTX, dest_, sizeof(TYPE) == 8 ? TALLY_WIDE_ATOMIC : TALLY_NARROW_ATOMIC,    \
                       (uintptr_t)dest_ % sizeof(TYPE) == 0, KEEP OPERATION,                              \
                       KEEP call_(FORM(ctx_) dest_, TALLY_OPEN ARGUMENTS pe_));                           \
        RETURN;                                                                                           \
    }
#define TALLY_DEFINE_SUMS(FETCHING, SILENT, FORM, TYPE, PARAMETERS, ARGUMENTS, TERM)            \
    TALLY_DEFINE_ATOMIC(FETCHING, FORM, TYPE, TYPE, old_ =, return old_, PARAMETERS, ARGUMENTS, \
                        __atomic_fetch_add(TALLY_WORD(TYPE), TERM, __ATOMIC_ACQ_REL))           \
    TALLY_DEFINE_ATOMIC(SILENT, FORM, TYPE, void, (void), return, PARAMETERS, ARGUMENTS,        \
                        __atomic_fetch_add(TALLY_WORD(TYPE), TERM, __ATOMIC_ACQ_REL))
#define TALLY_DEFINE_ATOMICS(PREFIX, FORM, TYPE)                                                         \
    TALLY_DEFINE_SUMS(PREFIX##_fetch_add, PREFIX##_add, FORM, TYPE, (TYPE value_, ), (value_, ), value_) \
    TALLY_DEFINE_SUMS(PREFIX##_fetch_inc, PREFIX##_inc, FORM, TYPE, (), (), 1)                           \
    TALLY_DEFINE_ATOMIC(PREFIX##_compare_swap, FORM, TYPE, TYPE, old_ =, return old_,                    \
                        (TYPE cond_, TYPE value_, ), (cond_, value_, ),                                  \
                        __sync_val_compare_and_swap(TALLY_WORD(TYPE), cond_, value_))

#define TALLY_FAMILY(NAME, TYPE)                                   \
    TALLY_DEFINE_ATOMICS(shmem_##NAME##_atomic, TALLY_PLAIN, TYPE) \
    TALLY_DEFINE_ATOMICS(shmem_ctx_##NAME##_atomic, TALLY_GIVEN, TYPE)
TALLY_EACH_AMO(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Does a quiet, if that takes no more than a fence. */
TALLY_HELPER int tally_fence(shmem_ctx_t ctx_) {
    if (ctx_ == SHMEM_CTX_INVALID || !TALLY_LIKELY(!tally_context_of(ctx_)->is_tracked)) return 0;
#ifdef __x86_64__
    /* Some compilers' fence is `mfence`, which is slower. Nothing waits for a word below the stack pointer. */
    __asm__ __volatile__("{lock orl $0, -64(%%rsp)|lock or dword ptr [rsp - 64], 0}" ::: "memory", "cc");
#else
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
    return 1;
}

TALLY_INLINE void shmem_quiet(void) {
    TALLY_BEGIN(shmem_quiet);
    if (!TALLY_LIKELY(call_ == own_ && tally_fence(SHMEM_CTX_DEFAULT))) call_();
}

TALLY_INLINE void shmem_ctx_quiet(shmem_ctx_t ctx_) {
    TALLY_BEGIN(shmem_ctx_quiet);
    if (!TALLY_LIKELY(call_ == own_ && tally_fence(ctx_))) call_(ctx_);
}
