/* The atomics of C and C++, which the compiler turns into calls. Whatever order one asks for, a write counts as a release
 * and a read as an acquire, so programs that use fences raise no false alarm. */
#include <errno.h>

#include "hooks.h"

static void note(const volatile void *address, size_t width, bool is_release) {
    int error = errno;
    hooks.atomic((uintptr_t)address, width, is_release);
    errno = error;
}

#define ORDER __ATOMIC_SEQ_CST

#define UPDATE(bits, name, builtin) \
    EXPORTED uint##bits##_t __tsan_atomic##bits##_##name(volatile uint##bits##_t *word, uint##bits##_t value, int order) { \
        (void)order; \
        note(word, bits / 8, true); \
        value = builtin(word, value, ORDER); \
        note(word, bits / 8, false); \
        return value; \
    }

#define COMPARE(bits, name) \
    EXPORTED int __tsan_atomic##bits##_##name(volatile uint##bits##_t *word, uint##bits##_t *expected, uint##bits##_t value, \
                                              int order, int failure_order) { \
        uint##bits##_t wanted = *expected; \
        *expected = __tsan_atomic##bits##_compare_exchange_val(word, wanted, value, order, failure_order); \
        return *expected == wanted; \
    }

#define OF_WIDTH(bits) \
    EXPORTED uint##bits##_t __tsan_atomic##bits##_load(const volatile uint##bits##_t *word, int order) { \
        uint##bits##_t value = __atomic_load_n(word, ORDER); \
        (void)order; \
        note(word, bits / 8, false); \
        return value; \
    } \
    EXPORTED void __tsan_atomic##bits##_store(volatile uint##bits##_t *word, uint##bits##_t value, int order) { \
        (void)order; \
        note(word, bits / 8, true); \
        __atomic_store_n(word, value, ORDER); \
    } \
    EXPORTED uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(volatile uint##bits##_t *word, uint##bits##_t expected, \
                                                                      uint##bits##_t value, int order, int failure_order) { \
        (void)order, (void)failure_order; \
        note(word, bits / 8, true); \
        __atomic_compare_exchange_n(word, &expected, value, false, ORDER, ORDER); \
        note(word, bits / 8, false); \
        return expected; \
    } \
    COMPARE(bits, compare_exchange_strong) \
    COMPARE(bits, compare_exchange_weak) \
    UPDATE(bits, exchange, __atomic_exchange_n) \
    UPDATE(bits, fetch_add, __atomic_fetch_add) \
    UPDATE(bits, fetch_sub, __atomic_fetch_sub) \
    UPDATE(bits, fetch_and, __atomic_fetch_and) \
    UPDATE(bits, fetch_or, __atomic_fetch_or) \
    UPDATE(bits, fetch_xor, __atomic_fetch_xor) \
    UPDATE(bits, fetch_nand, __atomic_fetch_nand)

OF_WIDTH(8) OF_WIDTH(16) OF_WIDTH(32) OF_WIDTH(64)

EXPORTED void __tsan_atomic_thread_fence(int order) { (void)order, __atomic_thread_fence(ORDER); }
EXPORTED void __tsan_atomic_signal_fence(int order) { (void)order; }
