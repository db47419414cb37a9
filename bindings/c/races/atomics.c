/* The atomics of C and C++, which the compiler turns into calls. Whatever order one asks for, a write counts as a release
 * and a read as an acquire, so programs that use fences raise no false alarm. */
#include <errno.h>

#include "hooks.h"

typedef unsigned __int128 uint128_t;

static void note(const volatile void *address, size_t width, bool is_release, uintptr_t caller) {
    int error = errno;
    hooks.atomic((uintptr_t)address, width, is_release, caller);
    errno = error;
}

/* Every write is made of compare-and-swap, since that alone needs no further library for 128 bits. */
#define SWAP_IF __sync_val_compare_and_swap
#define LOAD(word) __atomic_load_n(word, __ATOMIC_SEQ_CST)
#define WIDE_LOAD(word) SWAP_IF(word, 0, 0)

/* A store reads nothing, so it acquires nothing. */
#define WRITE(type, name, result, acquires) \
    EXPORTED type __tsan_##name(volatile type *word, type value, int order) { \
        type old = *word, seen; \
        (void)order; \
        note(word, sizeof old, true, CALLER); \
        while ((seen = SWAP_IF(word, old, (type)(result))) != old) old = seen; \
        if (acquires) note(word, sizeof old, false, CALLER); \
        return old; \
    }

#define COMPARE(type, name, swap_if) \
    EXPORTED int __tsan_##name(volatile type *word, type *expected, type value, int order, int failure_order) { \
        type wanted = *expected; \
        (void)order, (void)failure_order; \
        return (*expected = swap_if(word, wanted, value, CALLER)) == wanted; \
    }

#define OF_TYPE(type, prefix, load) \
    static type prefix##_swap_if(volatile type *word, type expected, type value, uintptr_t caller) { \
        note(word, sizeof value, true, caller); \
        value = SWAP_IF(word, expected, value); \
        note(word, sizeof value, false, caller); \
        return value; \
    } \
    EXPORTED type __tsan_##prefix##_compare_exchange_val(volatile type *word, type expected, type value, int order, \
                                                         int failure_order) { \
        (void)order, (void)failure_order; \
        return prefix##_swap_if(word, expected, value, CALLER); \
    } \
    EXPORTED type __tsan_##prefix##_load(volatile type *word, int order) { \
        type value = load(word); \
        (void)order; \
        note(word, sizeof value, false, CALLER); \
        return value; \
    } \
    COMPARE(type, prefix##_compare_exchange_strong, prefix##_swap_if) \
    COMPARE(type, prefix##_compare_exchange_weak, prefix##_swap_if) \
    WRITE(type, prefix##_store, value, false) \
    WRITE(type, prefix##_exchange, value, true) \
    WRITE(type, prefix##_fetch_add, old + value, true) \
    WRITE(type, prefix##_fetch_sub, old - value, true) \
    WRITE(type, prefix##_fetch_and, old & value, true) \
    WRITE(type, prefix##_fetch_or, old | value, true) \
    WRITE(type, prefix##_fetch_xor, old ^ value, true) \
    WRITE(type, prefix##_fetch_nand, ~(old & value), true)
#define OF_WIDTH(bits, load) OF_TYPE(uint##bits##_t, atomic##bits, load)

OF_WIDTH(8, LOAD) OF_WIDTH(16, LOAD) OF_WIDTH(32, LOAD) OF_WIDTH(64, LOAD) OF_WIDTH(128, WIDE_LOAD)

EXPORTED void __tsan_atomic_thread_fence(int order) { (void)order, __atomic_thread_fence(__ATOMIC_SEQ_CST); }
EXPORTED void __tsan_atomic_signal_fence(int order) { (void)order; }
