/* The routines that kernels call; docs/kernels.md describes them. Include <shmemg.h>, not this file. */

TALLY_DEVICE int shmemg_my_pe(void) { return tally_kernel_state_v1.my_pe; }
TALLY_DEVICE int shmemg_n_pes(void) { return tally_kernel_state_v1.n_pes; }

TALLY_DEVICE void *shmemg_ptr(const void *dest, int pe) {
    return (void *)tally_kernel::mapped(tally_kernel::heap_of(SHMEM_DEVICE_CTX_DEFAULT, pe), dest, 1);
}

TALLY_DEVICE uint64_t shmemg_signal_fetch(const volatile uint64_t *sig_addr) {
    return tally_kernel::acquire((uint64_t)sig_addr, 8);
}

/* Defines shmemg_NAME and shmemg_ctx_NAME. The body finds the context in `ctx`. */
#define TALLY_WITH_CTX(result, NAME, body, ...) \
    TALLY_DEVICE result shmemg_ctx_##NAME(shmem_ctx_t ctx, __VA_ARGS__) { body; } \
    TALLY_DEVICE result shmemg_##NAME(__VA_ARGS__) { \
        shmem_ctx_t ctx = SHMEM_DEVICE_CTX_DEFAULT; \
        body; \
    }

/* The forms for one thread, for a block (a thread group), and for a warp (a hardware thread group). */
#define TALLY_EACH_GROUP(X, ...) \
    X(, tally_kernel::THREAD, __VA_ARGS__) X(_tg, tally_kernel::BLOCK, __VA_ARGS__) X(_htg, tally_kernel::WARP, __VA_ARGS__)

#define TALLY_FAMILY(GROUP, threads, NBI, is_blocking) \
    TALLY_WITH_CTX(void, putmem##NBI##GROUP, \
                   tally_kernel::transfer(threads, tally_kernel::PUT, is_blocking, ctx, dest, source, nelems, pe), \
                   void *dest, const void *source, size_t nelems, int pe) \
    TALLY_WITH_CTX(void, getmem##NBI##GROUP, \
                   tally_kernel::transfer(threads, tally_kernel::GET, is_blocking, ctx, source, dest, nelems, pe), \
                   void *dest, const void *source, size_t nelems, int pe) \
    TALLY_WITH_CTX(void, putmem_signal##NBI##GROUP, \
                   tally_kernel::put_signal(threads, is_blocking, ctx, dest, source, nelems, sig_addr, signal, sig_op, pe), \
                   void *dest, const void *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)
TALLY_EACH_GROUP(TALLY_FAMILY, , true)
TALLY_EACH_GROUP(TALLY_FAMILY, _nbi, false)
#undef TALLY_FAMILY

#define TALLY_FAMILY(GROUP, threads, NAME, kind) \
    TALLY_DEVICE void shmemg_ctx_##NAME##GROUP(shmem_ctx_t ctx) { tally_kernel::order(threads, kind, ctx); } \
    TALLY_DEVICE void shmemg_##NAME##GROUP(void) { tally_kernel::order(threads, kind, SHMEM_DEVICE_CTX_DEFAULT); }
TALLY_EACH_GROUP(TALLY_FAMILY, fence, tally_kernel::FENCE)
TALLY_EACH_GROUP(TALLY_FAMILY, quiet, tally_kernel::QUIET)
#undef TALLY_FAMILY

#define TALLY_FAMILY(GROUP, threads, TYPE) \
    TALLY_DEVICE TYPE shmemg_signal_wait_until##GROUP(volatile TYPE *sig_addr, int cmp, TYPE cmp_value) { \
        return tally_kernel::watch(threads, true, sig_addr, cmp, cmp_value); \
    }
TALLY_EACH_GROUP(TALLY_FAMILY, uint64_t)
#undef TALLY_FAMILY

#define TALLY_WAITS(GROUP, threads, PREFIX, TYPE) \
    TALLY_DEVICE void PREFIX##_wait_until##GROUP(volatile TYPE *ivar, int cmp, TYPE cmp_value) { \
        tally_kernel::watch(threads, true, ivar, cmp, cmp_value); \
    } \
    TALLY_DEVICE int PREFIX##_test##GROUP(volatile TYPE *ivar, int cmp, TYPE cmp_value) { \
        return tally_kernel::holds(tally_kernel::watch(threads, false, ivar, cmp, cmp_value), cmp, cmp_value); \
    }
#define TALLY_FAMILY(NAME, TYPE) TALLY_EACH_GROUP(TALLY_WAITS, shmemg_##NAME, TYPE)
TALLY_EACH_P2P(TALLY_FAMILY)
#undef TALLY_FAMILY

/* The standard's types for transfers, but for long double, which a GPU lacks. */
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_WITH_CTX(void, NAME##_p, tally_kernel::put_value(ctx, dest, value, pe), TYPE *dest, TYPE value, int pe) \
    TALLY_WITH_CTX(TYPE, NAME##_g, return tally_kernel::get_value(ctx, source, pe), const TYPE *source, int pe)
TALLY_EACH_P2P(TALLY_FAMILY)
TALLY_FAMILY(float, float) TALLY_FAMILY(double, double)
TALLY_FAMILY(char, char) TALLY_FAMILY(schar, signed char) TALLY_FAMILY(uchar, unsigned char)
TALLY_FAMILY(int8, int8_t) TALLY_FAMILY(int16, int16_t) TALLY_FAMILY(uint8, uint8_t) TALLY_FAMILY(uint16, uint16_t)
#undef TALLY_FAMILY

/* The non-blocking form of a fetching atomic waits for its result too. */
#define TALLY_ATOMIC(TYPE, op, fetches, value, cond) tally_kernel::atomic<TYPE>(op, fetches, ctx, dest, value, cond, pe)
#define TALLY_FETCHING(NAME, TYPE, op, value, cond, ...) \
    TALLY_WITH_CTX(TYPE, NAME, return TALLY_ATOMIC(TYPE, op, true, value, cond), __VA_ARGS__) \
    TALLY_WITH_CTX(void, NAME##_nbi, *fetch = TALLY_ATOMIC(TYPE, op, true, value, cond), TYPE *fetch, __VA_ARGS__)
#define TALLY_UPDATE(POSTING, FETCHING, TYPE, op) \
    TALLY_WITH_CTX(void, POSTING, TALLY_ATOMIC(TYPE, op, false, value, 0), TYPE *dest, TYPE value, int pe) \
    TALLY_FETCHING(FETCHING, TYPE, op, value, 0, TYPE *dest, TYPE value, int pe)

#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_FETCHING(NAME##_atomic_fetch, TYPE, tally_kernel::FETCH, 0, 0, const TYPE *dest, int pe) \
    TALLY_UPDATE(NAME##_atomic_set, NAME##_atomic_swap, TYPE, tally_kernel::SWAP)
TALLY_EACH_EXT(TALLY_FAMILY)
#undef TALLY_FAMILY

#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_FETCHING(NAME##_atomic_compare_swap, TYPE, tally_kernel::COMPARE_SWAP, value, cond, \
                   TYPE *dest, TYPE cond, TYPE value, int pe) \
    TALLY_WITH_CTX(void, NAME##_atomic_inc, TALLY_ATOMIC(TYPE, tally_kernel::ADD, false, 1, 0), TYPE *dest, int pe) \
    TALLY_FETCHING(NAME##_atomic_fetch_inc, TYPE, tally_kernel::ADD, 1, 0, TYPE *dest, int pe) \
    TALLY_UPDATE(NAME##_atomic_add, NAME##_atomic_fetch_add, TYPE, tally_kernel::ADD) \
    TALLY_UPDATE(NAME##_atomic_and, NAME##_atomic_fetch_and, TYPE, tally_kernel::AND) \
    TALLY_UPDATE(NAME##_atomic_or, NAME##_atomic_fetch_or, TYPE, tally_kernel::OR) \
    TALLY_UPDATE(NAME##_atomic_xor, NAME##_atomic_fetch_xor, TYPE, tally_kernel::XOR)
TALLY_EACH_AMO(TALLY_FAMILY)
#undef TALLY_FAMILY

#undef TALLY_UPDATE
#undef TALLY_FETCHING
#undef TALLY_ATOMIC
#undef TALLY_WAITS
#undef TALLY_EACH_GROUP
#undef TALLY_WITH_CTX
