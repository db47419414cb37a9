/* What the parts of libtally_races share. `oshcc --races` links it in place of ThreadSanitizer's library, and it passes
 * what it sees on to the race detector in libtally. */
#ifndef HOOKS_H
#define HOOKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))
#define PER_THREAD static __thread __attribute__((tls_model("initial-exec")))
#define CALLER ((uintptr_t)__builtin_return_address(0))

/* These three have their twins in runtime/src/races. */
struct window {
    uintptr_t start;
    size_t bytes;
};

struct filter {
    struct window heap, globals, neighbours, watched;
};

struct hooks {
    const struct filter *filter;
    void (*access)(uintptr_t start, size_t bytes, bool is_write, uintptr_t caller);
    void (*free)(uintptr_t start, size_t bytes, uintptr_t caller);
    void (*synchronize)(uintptr_t key, bool is_release);
    void (*atomic)(uintptr_t address, size_t width, bool is_release, uintptr_t caller);
    void (*note_thread)(bool is_running);
};

/* Until the library has attached, and in a forked child, these do nothing. */
extern struct hooks hooks;

/* Threads that acquire a key are ordered after those that have released it. A key is an address, or a number below 4096,
 * or one above all addresses. */
void release(uintptr_t key);
void acquire(uintptr_t key);

/* The memory's history ends, because it is given back. With a caller, no transfer may still be using it. */
void forget(const void *start, size_t bytes, uintptr_t caller);

/* The definition of a function that this library's hides. */
void *hidden_definition(const char *name, void **cache);

#define REAL(name) \
    ({ \
        static void *cache; \
        (__typeof__(&name))hidden_definition(#name, &cache); \
    })

#endif
