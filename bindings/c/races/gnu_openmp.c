/* How OpenMP threads synchronise in programs that gcc has compiled. These definitions hide those of its runtime. */
#include <string.h>

#include "regions.h"

/* The keys of unnamed critical sections, and of atomics that take a lock. */
enum { CRITICAL = 1, ATOMIC };
/* Flags of GOMP_task. */
enum { HAS_DEPENDENCES = 1 << 3, IS_DETACHED = 1 << 13 };

int omp_get_thread_num(void) __attribute__((weak));
int omp_get_num_threads(void) __attribute__((weak));

/* Where a thread is in its innermost region. */
PER_THREAD struct position {
    uintptr_t region;
    unsigned barriers;
    /* Of the sections that are being shared out: their number, and the next for this thread. They count from 1. */
    unsigned sections, next_section;
} here = {.region = NO_REGION};

struct team {
    /* GOMP_parallel_reductions reads the first word of the body's data. */
    void *first_word;
    void (*body)(void *);
    void *data;
    uintptr_t region;
    unsigned sections;
};

static void run_body(void *argument) {
    const struct team *team = argument;
    struct position outer = here;
    here = (struct position){team->region, 0, team->sections, omp_get_thread_num() + 1};
    acquire(here.region + FORK);
    team->body(team->data);
    release(here.region + JOIN);
    here = outer;
}

static void join(const struct team *team) {
    acquire(team->region + JOIN);
    acquire(team->region + TASK_DONE);
}

#define UNPACK(...) __VA_ARGS__
#define PARALLEL(name, parameters, arguments) \
    EXPORTED void name(void (*body)(void *), void *data, unsigned threads, UNPACK parameters) { \
        struct team team = {.body = body, .data = data, .region = new_region()}; \
        REAL(name)(run_body, &team, threads, UNPACK arguments); \
        join(&team); \
    }
#define CHUNKED_LOOP(schedule) \
    PARALLEL(GOMP_parallel_loop_##schedule, (long start, long end, long step, long chunk, unsigned flags), \
             (start, end, step, chunk, flags))
#define LOOP(schedule) \
    PARALLEL(GOMP_parallel_loop_##schedule, (long start, long end, long step, unsigned flags), (start, end, step, flags))

PARALLEL(GOMP_parallel, (unsigned flags), (flags))
CHUNKED_LOOP(static) CHUNKED_LOOP(dynamic) CHUNKED_LOOP(guided) CHUNKED_LOOP(nonmonotonic_dynamic) CHUNKED_LOOP(nonmonotonic_guided)
LOOP(runtime) LOOP(nonmonotonic_runtime) LOOP(maybe_nonmonotonic_runtime)

EXPORTED unsigned GOMP_parallel_reductions(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
    struct team team = {*(void **)data, body, data, new_region(), 0};
    threads = REAL(GOMP_parallel_reductions)(run_body, &team, threads, flags);
    join(&team);
    return threads;
}

/* The runtime gives a section to whichever thread asks first, and one thread may get them all, which would hide their
 * races. So it is told that there are none, and they are dealt out in turn. */
EXPORTED void GOMP_parallel_sections(void (*body)(void *), void *data, unsigned threads, unsigned count, unsigned flags) {
    struct team team = {.body = body, .data = data, .region = new_region(), .sections = count};
    REAL(GOMP_parallel_sections)(run_body, &team, threads, 0, flags);
    join(&team);
}

EXPORTED unsigned GOMP_sections_next(void) {
    unsigned section = here.next_section;
    if (here.sections == 0) return REAL(GOMP_sections_next)();
    here.next_section += omp_get_num_threads();
    return section <= here.sections ? section : (here.sections = 0);
}

EXPORTED unsigned GOMP_sections_start(unsigned count) {
    REAL(GOMP_sections_start)(0);
    here.sections = count, here.next_section = omp_get_thread_num() + 1;
    return count > 0 ? GOMP_sections_next() : 0;
}

#define BARRIER(name) \
    EXPORTED void name(void) { \
        enter_barrier(here.region, here.barriers); \
        REAL(name)(); \
        leave_barrier(here.region, here.barriers++); \
    } \
    EXPORTED bool name##_cancel(void) { \
        enter_barrier(here.region, here.barriers); \
        bool is_cancelled = REAL(name##_cancel)(); \
        leave_barrier(here.region, here.barriers++); \
        return is_cancelled; \
    }

BARRIER(GOMP_barrier) BARRIER(GOMP_loop_end) BARRIER(GOMP_sections_end)

/* The thread that gets NULL runs the block. The others wait until it has called GOMP_single_copy_end. */
EXPORTED void *GOMP_single_copy_start(void) {
    void *data = REAL(GOMP_single_copy_start)();
    if (data) acquire(here.region + ORDERED);
    return data;
}

#define ACQUIRES(name, key, parameters, arguments) \
    EXPORTED void name parameters { \
        REAL(name) arguments; \
        acquire((uintptr_t)(key)); \
    }
#define RELEASES(name, key, parameters, arguments) \
    EXPORTED void name parameters { \
        release((uintptr_t)(key)); \
        REAL(name) arguments; \
    }
#define LOCK(kind) \
    ACQUIRES(omp_set_##kind, lock, (void *lock), (lock)) \
    RELEASES(omp_unset_##kind, lock, (void *lock), (lock)) \
    EXPORTED int omp_test_##kind(void *lock) { \
        int is_taken = REAL(omp_test_##kind)(lock); \
        if (is_taken) acquire((uintptr_t)lock); \
        return is_taken; \
    }

RELEASES(GOMP_single_copy_end, here.region + ORDERED, (void *data), (data))
ACQUIRES(GOMP_critical_start, CRITICAL, (void), ()) RELEASES(GOMP_critical_end, CRITICAL, (void), ())
ACQUIRES(GOMP_critical_name_start, name, (void **name), (name)) RELEASES(GOMP_critical_name_end, name, (void **name), (name))
ACQUIRES(GOMP_atomic_start, ATOMIC, (void), ()) RELEASES(GOMP_atomic_end, ATOMIC, (void), ())
ACQUIRES(GOMP_ordered_start, here.region + ORDERED, (void), ()) RELEASES(GOMP_ordered_end, here.region + ORDERED, (void), ())
ACQUIRES(GOMP_taskwait, here.region + TASK_DONE, (void), ())
ACQUIRES(GOMP_taskwait_depend, here.region + TASK_DONE, (void **dependences), (dependences))
ACQUIRES(GOMP_taskgroup_end, here.region + TASK_DONE, (void), ())
LOCK(lock) LOCK(nest_lock)

/* A wait has an argument for each ordered loop. The runtime reads only as many as it needs, so this passes on enough. */
#define DOACROSS(name, type) \
    RELEASES(name##_post, here.region + ORDERED, (type *counts), (counts)) \
    ACQUIRES(name##_wait, here.region + ORDERED, (type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k, type l), \
             (a, b, c, d, e, f, g, h, i, j, k, l))

DOACROSS(GOMP_doacross, long) DOACROSS(GOMP_doacross_ull, unsigned long long)

/* The runtime copies a task's data, and this goes before the copy. */
struct task {
    /* The runtime uses the first words of a task's data: for a loop's bounds, its reductions, or an event. */
    long first_words[3];
    void (*body)(void *), (*copy)(void *, void *);
    void *data;
    size_t bytes, offset, loop_bytes;
    unsigned flags;
    uintptr_t region;
};

static struct task describe_task(void (*body)(void *), void *data, void (*copy)(void *, void *), size_t bytes, size_t alignment) {
    struct task task = {.body = body, .copy = copy, .data = data, .bytes = bytes, .region = here.region};
    task.offset = (sizeof task + alignment - 1) / alignment * alignment;
    if (data) memcpy(task.first_words, data, bytes < sizeof task.first_words ? bytes : sizeof task.first_words);
    return task;
}

static void copy_task(void *dest, void *source) {
    struct task *task = memcpy(dest, source, sizeof *task);
    if (task->flags & IS_DETACHED && task->data) *(long *)task->data = task->first_words[0];
    if (task->copy) task->copy((char *)dest + task->offset, task->data);
    else if (task->bytes > 0) memcpy((char *)dest + task->offset, task->data, task->bytes);
    release(task->region + TASK_CREATED);
}

static void run_task(void *block) {
    struct task *task = block;
    char *data = (char *)block + task->offset;
    /* A thread also runs tasks in the barrier that ends a region, when it has left `run_body`. */
    struct position outer = here;
    here.region = task->region;
    memcpy(data, task->first_words, task->loop_bytes);
    begin_task(task->region, task->flags & HAS_DEPENDENCES);
    task->body(data);
    forget(data, task->bytes, 0);
    release(task->region + TASK_DONE);
    here = outer;
}

static long task_alignment(long alignment) { return alignment > (long)sizeof(long) ? alignment : (long)sizeof(long); }

EXPORTED void GOMP_task(void (*body)(void *), void *data, void (*copy)(void *, void *), long bytes, long alignment,
                        bool is_deferred, unsigned flags, void **dependences, int priority, void *event) {
    struct task task = describe_task(body, data, copy, bytes, alignment);
    task.flags = flags;
    REAL(GOMP_task)(run_task, &task, copy_task, task.offset + bytes, task_alignment(alignment), is_deferred, flags, dependences,
                    priority, event);
}

/* Unless it has `nogroup`, a task loop waits for its tasks. */
#define TASK_LOOP(name, type) \
    EXPORTED void name(void (*body)(void *), void *data, void (*copy)(void *, void *), long bytes, long alignment, unsigned flags, \
                       unsigned long tasks, int priority, type start, type end, type step) { \
        struct task task = describe_task(body, data, copy, bytes, alignment); \
        task.loop_bytes = 2 * sizeof start; \
        REAL(name)(run_task, &task, copy_task, task.offset + bytes, task_alignment(alignment), flags, tasks, priority, start, end, \
                   step); \
        acquire(here.region + TASK_DONE); \
    }

TASK_LOOP(GOMP_taskloop, long) TASK_LOOP(GOMP_taskloop_ull, unsigned long long)
