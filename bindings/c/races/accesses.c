/* The calls that the compiler puts before each load and store. Accesses that one instruction makes to adjacent addresses
 * are merged into a run, which is reported when it breaks off or the thread next synchronises. An access that the same
 * instruction has made before is left out, until the thread is told to forget. */
#include "accesses.h"

#include <errno.h>
#include <string.h>

#include "hooks.h"

enum { RUNS = 1024, GROUP_BITS = 20 };
/* 2 to the 64 over the golden ratio, whose multiples are evenly spread. */
#define SPREAD UINT64_C(0x9e3779b97f4a7c15)

struct run {
    uintptr_t caller, start, end;
    /* The bytes from `start` to here have been reported. */
    uintptr_t reported;
    bool is_write;
};

/* A table by caller, and the indexes of its entries that are in use. */
PER_THREAD struct run runs[RUNS];
PER_THREAD uint16_t used[RUNS];
PER_THREAD unsigned n_used;
/* Some run has bytes that have not been reported. */
PER_THREAD bool has_unreported;
/* The thread is changing the table or is in libtally, and a signal handler must leave both alone. */
PER_THREAD volatile bool is_busy;

/* Scattered accesses make no runs, so each also sets a bit in the group of 64 elements that it falls in. A key names the
 * elements, the instruction, the thread and its salt. Threads share the table with no lock, because a wrong bit can only
 * hide an access. Only the pages that are used take memory. */
static volatile struct group {
    uint64_t key, bits;
} groups[1 << GROUP_BITS];
/* A new salt makes the thread's earlier keys void. It is zero until the thread needs one. */
PER_THREAD uint64_t salt;

static inline bool is_repeat(uintptr_t start, unsigned size_bits, uintptr_t caller) {
    static uint64_t salts;
    uintptr_t element = start >> size_bits;
    if (element << size_bits != start) return false;
    if (!salt) salt = __atomic_add_fetch(&salts, SPREAD, __ATOMIC_RELAXED);
    uint64_t position = element / 64 + ((caller + (uintptr_t)&salt) * SPREAD >> 32);
    uint64_t key = position + salt, bit = UINT64_C(1) << element % 64;
    volatile struct group *group = &groups[position % (1 << GROUP_BITS)];
    uint64_t bits = group->key == key ? group->bits : 0;
    if (bits & bit) return true;
    group->key = key, group->bits = bits | bit;
    return false;
}

static inline bool holds(const struct window *window, uintptr_t address) { return address - window->start < window->bytes; }

static void report(struct run *run) {
    if (run->reported < run->end) hooks.access(run->reported, run->end - run->reported, run->is_write, run->caller);
    run->reported = run->end;
}

void flush_runs(bool forgets) {
    if (is_busy || !(forgets || has_unreported)) return;
    is_busy = true;
    has_unreported = false;
    for (unsigned index = 0; index < n_used; index++) {
        report(&runs[used[index]]);
        if (forgets) runs[used[index]].caller = 0;
    }
    if (forgets) n_used = salt = 0;
    is_busy = false;
}

__attribute__((noinline)) static void begin_run(uintptr_t start, size_t bytes, bool is_write, uintptr_t caller) {
    struct run *run = &runs[caller % RUNS];
    if (run->caller == caller && start + bytes == run->start && run->reported == run->start) {
        run->reported = run->start = start;
        has_unreported = true;
        return;
    }
    if (is_busy) return;
    int error = errno;
    is_busy = true;
    if (run->caller) report(run);
    else used[n_used++] = run - runs;
    *run = (struct run){caller, start, start + bytes, start, is_write};
    has_unreported = true;
    is_busy = false;
    errno = error;
}

/* A store to another PE may end a wait there, so it cannot be held back, and nor can what came before it. */
__attribute__((noinline)) static void store_to_neighbour(uintptr_t start, size_t bytes, uintptr_t caller) {
    if (is_busy) return;
    int error = errno;
    flush_runs(true);
    is_busy = true;
    hooks.access(start, bytes, true, caller);
    is_busy = false;
    errno = error;
}

/* This is out of line, so that the commoner paths need save no registers. An element has a size that is a power of two. */
__attribute__((noinline)) static void touch_element(uintptr_t start, unsigned size_bits, bool is_write, uintptr_t caller) {
    if (!is_repeat(start, size_bits, caller)) begin_run(start, 1 << size_bits, is_write, caller);
}

__attribute__((always_inline)) static inline void touch(const void *address, size_t bytes, bool is_element, bool is_write,
                                                        uintptr_t caller) {
    uintptr_t start = (uintptr_t)address;
    struct run *run = &runs[caller % RUNS];
    if (__builtin_expect(run->caller == caller && start >= run->start && start <= run->end, 1)) {
        if (start + bytes > run->end) run->end = start + bytes, has_unreported = true;
        return;
    }
    const struct filter *filter = hooks.filter;
    if (!holds(&filter->heap, start) && !holds(&filter->globals, start)) {
        if (holds(&filter->neighbours, start)) {
            if (is_write) return store_to_neighbour(start, bytes, caller);
        } else if (!filter->watched.bytes || start + bytes - 1 - filter->watched.start >= filter->watched.bytes + bytes - 1) {
            return;
        }
    }
    is_element ? touch_element(start, __builtin_ctzl(bytes), is_write, caller) : begin_run(start, bytes, is_write, caller);
}

#define ACCESS(name, bytes, is_write) \
    EXPORTED __attribute__((aligned(64))) void __tsan_##name(void *address) { touch(address, bytes, true, is_write, CALLER); }
/* The coverage hooks only make clang call the others for arrays on the stack too. */
#define OF_SIZE(bytes) \
    EXPORTED void __sanitizer_cov_load##bytes(void *address) { (void)address; } \
    EXPORTED void __sanitizer_cov_store##bytes(void *address) { (void)address; } \
    ACCESS(read##bytes, bytes, false) \
    ACCESS(write##bytes, bytes, true) \
    ACCESS(unaligned_read##bytes, bytes, false) \
    ACCESS(unaligned_write##bytes, bytes, true)

OF_SIZE(1) OF_SIZE(2) OF_SIZE(4) OF_SIZE(8) OF_SIZE(16)
ACCESS(vptr_read, sizeof(void *), false)

EXPORTED void __tsan_vptr_update(void **address, void *value) {
    if (*address != value) touch(address, sizeof value, true, true, CALLER);
}

static void touch_range(const void *start, size_t bytes, bool is_write, uintptr_t caller) {
    if (bytes > 0) touch(start, bytes, false, is_write, caller);
}

EXPORTED void __tsan_read_range(void *start, size_t bytes) { touch_range(start, bytes, false, CALLER); }
EXPORTED void __tsan_write_range(void *start, size_t bytes) { touch_range(start, bytes, true, CALLER); }
EXPORTED void __tsan_init(void) {}
EXPORTED void __tsan_func_exit(void) {}
EXPORTED void __tsan_ignore_thread_begin(void) {}
EXPORTED void __tsan_ignore_thread_end(void) {}

EXPORTED void __tsan_func_entry(void *caller) {
    PER_THREAD bool is_known;
    static bool has_first;
    (void)caller;
    if (__builtin_expect(is_known, 1)) return;
    is_known = true;
    if (__atomic_exchange_n(&has_first, true, __ATOMIC_RELAXED)) hooks.note_thread(true);
}

/* The linker sends the program's own calls of these functions here, and newer compilers call the __tsan_ names. A call's
 * second buffer takes the place in the table of an address that lies within the same call instruction. */
#define SECOND(caller) ((caller) - 1)
#define ALSO_FROM_COMPILER(name) EXPORTED __typeof__(__wrap_##name) __tsan_##name __attribute__((alias("__wrap_" #name)));

EXPORTED void *__wrap_memmove(void *dest, const void *source, size_t bytes) {
    touch_range(source, bytes, false, SECOND(CALLER));
    touch_range(dest, bytes, true, CALLER);
    return memmove(dest, source, bytes);
}

EXPORTED __typeof__(__wrap_memmove) __wrap_memcpy __attribute__((alias("__wrap_memmove")));

EXPORTED void *__wrap_memset(void *dest, int value, size_t bytes) {
    touch_range(dest, bytes, true, CALLER);
    return memset(dest, value, bytes);
}

ALSO_FROM_COMPILER(memmove) ALSO_FROM_COMPILER(memcpy) ALSO_FROM_COMPILER(memset)

EXPORTED int __wrap_memcmp(const void *first, const void *second, size_t bytes) {
    touch_range(first, bytes, false, SECOND(CALLER));
    touch_range(second, bytes, false, CALLER);
    return memcmp(first, second, bytes);
}

EXPORTED char *__wrap_strcpy(char *dest, const char *source) {
    size_t bytes = strlen(source) + 1;
    touch_range(source, bytes, false, SECOND(CALLER));
    touch_range(dest, bytes, true, CALLER);
    return memcpy(dest, source, bytes);
}
