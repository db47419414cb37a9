/* How the threads of an OpenMP parallel region synchronise, whichever runtime starts them. */
#ifndef REGIONS_H
#define REGIONS_H

#include "hooks.h"

/* A region is a number, and each of its keys is that number plus one of these. Barriers take turns with two keys, so
 * that a slow thread does not acquire what a fast one has released for the next barrier. */
enum key { FORK, JOIN, EVEN_BARRIER, ODD_BARRIER, TASK_CREATED, TASK_DONE, ORDERED, KEYS = 8 };

/* Numbers are used again after this many regions, which bounds the detector's memory. */
enum { REGIONS = 1024 };

/* The region of a thread that is in none. */
#define NO_REGION ((uintptr_t)1 << 62)

static inline uintptr_t new_region(void) {
    static unsigned count;
    uintptr_t region = NO_REGION + KEYS * (1 + __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) % REGIONS);
    release(region + FORK);
    return region;
}

/* `turn` is the number of the thread's earlier barriers in the region. */
static inline void enter_barrier(uintptr_t region, unsigned turn) { release(region + EVEN_BARRIER + turn % 2); }

static inline void leave_barrier(uintptr_t region, unsigned turn) {
    acquire(region + EVEN_BARRIER + turn % 2);
    acquire(region + TASK_DONE);
}

static inline void begin_task(uintptr_t region, bool has_dependences) {
    acquire(region + TASK_CREATED);
    if (has_dependences) acquire(region + TASK_DONE);
}

#endif
