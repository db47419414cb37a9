/* SHPALLOC, SHPCLMOVE and SHPDEALLC. They return codes for addresses that would make C's routines end the job, so they
 * keep their own list of blocks. Heap calls are collective, so only one thread is here at a time. */
#include <search.h>
#include <stdlib.h>

#include "arguments.h"

enum status { MOVED = 1, DONE = 0, BAD_LENGTH = -1, NO_MEMORY = -2, OUTSIDE_HEAP = -3, ALREADY_FREE = -4, INSIDE_BLOCK = -5 };

static const char *const CAUSES[] = {
    [-BAD_LENGTH] = "the length is not greater than 0; ask for at least one word",
    [-NO_MEMORY] = "the symmetric heap has no room; ask for less, or raise SHMEM_SYMMETRIC_SIZE if it is set",
    [-OUTSIDE_HEAP] = "the address is outside the symmetric heap; give one that shpalloc returned",
    [-ALREADY_FREE] = "the block is already free; give one that is still allocated",
    [-INSIDE_BLOCK] = "the address is not at the beginning of a block; give the one that shpalloc returned",
};

struct range {
    uintptr_t start, end;
};

/* A search tree of the live blocks' ranges. */
static void *blocks;
/* Spans every block that has ever been allocated. */
static struct range heap = {UINTPTR_MAX, 0};

/* Ranges that overlap compare as equal. */
static int compare(const void *left, const void *right) {
    const struct range *a = left, *b = right;
    return (a->start >= b->end) - (b->start >= a->end);
}

static struct range *overlapping(struct range range) {
    struct range **node = tfind(&range, &blocks, compare);
    return node ? *node : NULL;
}

static void forget(struct range range) {
    for (struct range *block; (block = overlapping(range));) {
        tdelete(block, &blocks, compare);
        free(block);
    }
}

static void remember(const char *routine, void *start, size_t bytes) {
    struct range range = {(uintptr_t)start, (uintptr_t)start + bytes}, *block = malloc(sizeof *block);
    /* A block that shmem_free or shmem_finalize has freed is still on the list. */
    forget(range);
    if (block) *block = range;
    if (!block || !tsearch(block, &blocks, compare))
        shmem_fortran_fail(routine, "the process is out of memory; raise its limit, or run fewer PEs on a node");
    if (range.start < heap.start) heap.start = range.start;
    if (range.end > heap.end) heap.end = range.end;
}

static struct range byte_at(void *address) { return (struct range){(uintptr_t)address, (uintptr_t)address + 1}; }

static enum status check_address(void *address) {
    struct range byte = byte_at(address);
    if (byte.start < heap.start || byte.start >= heap.end) return OUTSIDE_HEAP;
    struct range *block = overlapping(byte);
    return !block ? ALREADY_FREE : block->start == byte.start ? DONE : INSIDE_BLOCK;
}

/* Allocates a block if `old` is null. A word is a default integer, so it has at least the standard's 32 bits. */
INLINE enum status resize(const char *routine, void **addr, void *old, int64_t words) {
    if (words <= 0) return BAD_LENGTH;
    size_t bytes;
    if (__builtin_mul_overflow(words, INTEGER_BYTES, &bytes)) return NO_MEMORY;
    void *block = old ? shmem_realloc(old, bytes) : shmem_malloc(bytes);
    if (!block) return NO_MEMORY;
    if (old) forget(byte_at(old));
    remember(routine, block, bytes);
    *addr = block;
    return old && block != old ? MOVED : DONE;
}

INLINE void conclude(const char *routine, enum status status, void *code, const void *aborts) {
    if (status < 0 && load_integer(aborts) != 0) shmem_fortran_fail(routine, "error %d: %s", status, CAUSES[-status]);
    store_integer(code, status);
}

__attribute__((noinline)) static void shmem_fortran_allocate(void **addr, const void *length, void *errcode,
                                                             const void *aborts) {
    conclude("shpalloc", resize("shpalloc", addr, NULL, load_integer(length)), errcode, aborts);
}

__attribute__((noinline)) static void shmem_fortran_move(void **addr, const void *length, void *code, const void *aborts) {
    enum status status = check_address(*addr);
    if (status == DONE) status = resize("shpclmove", addr, *addr, load_integer(length));
    conclude("shpclmove", status, code, aborts);
}

__attribute__((noinline)) static void shmem_fortran_deallocate(void **addr, void *errcode, const void *aborts) {
    enum status status = check_address(*addr);
    if (status == DONE) {
        forget(byte_at(*addr));
        shmem_free(*addr);
    }
    conclude("shpdeallc", status, errcode, aborts);
}

EXPORT void shpalloc_(void **addr, const void *length, void *errcode, const void *aborts) {
    shmem_fortran_allocate(addr, length, errcode, aborts);
}

EXPORT void shpclmove_(void **addr, const void *length, void *status, const void *aborts) {
    shmem_fortran_move(addr, length, status, aborts);
}

EXPORT void shpdeallc_(void **addr, void *errcode, const void *aborts) { shmem_fortran_deallocate(addr, errcode, aborts); }
