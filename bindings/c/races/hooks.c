/* The connection to libtally, and the functions that give memory back. */
#include "hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "accesses.h"

const struct hooks *tally_races_attach(void (*flush)(bool forgets));

static void ignore_access(uintptr_t start, size_t bytes, bool is_write, uintptr_t caller) {
    (void)start, (void)bytes, (void)is_write, (void)caller;
}
static void ignore_free(uintptr_t start, size_t bytes, uintptr_t caller) { (void)start, (void)bytes, (void)caller; }
static void ignore_key(uintptr_t key, bool is_release) { (void)key, (void)is_release; }
static void ignore_thread(bool is_running) { (void)is_running; }

static const struct filter nothing;
#define DETACHED {&nothing, ignore_access, ignore_free, ignore_key, ignore_access, ignore_thread}

struct hooks hooks = DETACHED;

/* A child shares the parent's log, and must not write to it. */
static void detach(void) { hooks = (struct hooks)DETACHED; }

__attribute__((constructor)) static void attach(void) {
    hooks = *tally_races_attach(flush_runs);
    pthread_atfork(NULL, NULL, detach);
}

static void synchronize(uintptr_t key, bool is_release) {
    int error = errno;
    hooks.synchronize(key, is_release);
    errno = error;
}

void release(uintptr_t key) { synchronize(key, true); }
void acquire(uintptr_t key) { synchronize(key, false); }

void forget(const void *start, size_t bytes, uintptr_t caller) {
    int error = errno;
    hooks.free((uintptr_t)start, bytes, caller);
    errno = error;
}

void *hidden_definition(const char *name, void **cache) {
    void *definition = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (definition) return definition;
    /* On x86-64, glibc before 2.36 would give the condition variables of LinuxThreads. */
    if (strncmp(name, "pthread_cond_", 13) == 0) definition = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    if (!definition) definition = dlsym(RTLD_NEXT, name);
    if (!definition) {
        fprintf(stderr, "tally: no library that is linked after libtally_races has %s; link with oshcc --races\n", name);
        abort();
    }
    __atomic_store_n(cache, definition, __ATOMIC_RELAXED);
    return definition;
}

static void forget_block(void *block, uintptr_t caller) {
    if (block && hooks.filter->watched.bytes > 0) forget(block, malloc_usable_size(block), caller);
}

EXPORTED void free(void *block) {
    /* Looking for the real function frees memory too, which is then leaked. */
    PER_THREAD volatile bool is_looking;
    if (is_looking) return;
    is_looking = true;
    void (*real)(void *) = REAL(free);
    is_looking = false;
    forget_block(block, CALLER);
    real(block);
}

EXPORTED void *realloc(void *block, size_t bytes) {
    forget_block(block, CALLER);
    return REAL(realloc)(block, bytes);
}

EXPORTED int munmap(void *start, size_t bytes) {
    forget(start, bytes, CALLER);
    return REAL(munmap)(start, bytes);
}
