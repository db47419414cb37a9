/* How OpenMP threads synchronise under LLVM's runtime, which tells a tool through OMPT. The numbers and signatures are
 * those of chapter 4 of OpenMP 5.0. */
#include <sched.h>

#include "regions.h"

typedef union {
    uint64_t value;
    void *pointer;
} data_t;

typedef void (*function_t)(void);

enum callback { PARALLEL_BEGIN = 3, TASK_CREATE = 5, TASK_SCHEDULE, IMPLICIT_TASK, MUTEX_RELEASED = 17, DEPENDENCES, SYNC_REGION = 23,
                MUTEX_ACQUIRED = 27 };
enum { SCOPE_BEGIN = 1 };
enum { TASKWAIT = 5, TASKGROUP, REDUCTION };
enum { TASK_YIELD = 2, TASK_SWITCH = 7 };
enum { SOURCE = 5, SINK };

struct dependence {
    data_t variable;
    int type;
};

/* A task's data is its region, plus these in the low bits. */
enum { IN_ODD_BARRIER = 1, HAS_DEPENDENCES = 2, IS_NEW = 4 };

static uintptr_t region_of(const data_t *data) { return data && data->value ? data->value / KEYS * KEYS : NO_REGION; }

static void begin_parallel(data_t *task, const void *frame, data_t *parallel) {
    (void)task, (void)frame;
    parallel->value = new_region();
}

static void implicit_task(int endpoint, data_t *parallel, data_t *task) {
    if (endpoint != SCOPE_BEGIN) return;
    task->value = region_of(parallel);
    acquire(task->value + FORK);
}

static void sync_region(int kind, int endpoint, data_t *parallel, data_t *task) {
    (void)parallel;
    if (kind == TASKWAIT || kind == TASKGROUP) {
        if (endpoint != SCOPE_BEGIN) acquire(region_of(task) + TASK_DONE);
    } else if (kind != REDUCTION && task) {
        unsigned turn = task->value & IN_ODD_BARRIER;
        if (endpoint == SCOPE_BEGIN) return enter_barrier(region_of(task), turn);
        leave_barrier(region_of(task), turn);
        task->value = region_of(task) | !turn;
    }
}

static void create_task(data_t *creator, const void *frame, data_t *task, int flags, int has_dependences) {
    (void)frame, (void)flags;
    task->value = region_of(creator) | IS_NEW | (has_dependences ? HAS_DEPENDENCES : 0);
    release(region_of(task) + TASK_CREATED);
}

static void schedule_task(data_t *prior, int status, data_t *next) {
    if (status != TASK_YIELD && status != TASK_SWITCH) release(region_of(prior) + TASK_DONE);
    if (!next || !(next->value & IS_NEW)) return;
    begin_task(region_of(next), next->value & HAS_DEPENDENCES);
    next->value = region_of(next);
}

/* An ordered loop reports a source before it posts, and a sink when it has waited. */
static void note_dependences(data_t *task, const struct dependence *dependences, int count) {
    if (count > 0 && dependences->type == SOURCE) release(region_of(task) + ORDERED);
    if (count > 0 && dependences->type == SINK) acquire(region_of(task) + ORDERED);
}

/* The runtime says that a mutex has been released only afterwards, when the next thread may have it already. So a holder
 * lists the mutex here until it has logged its release, and the next one waits for that. */
static uint64_t *listing_of(uint64_t mutex) {
    static uint64_t held[4093];
    return &held[mutex % (sizeof held / sizeof *held)];
}

static void acquired_mutex(int kind, uint64_t mutex) {
    uint64_t none = 0;
    (void)kind;
    while (__atomic_load_n(listing_of(mutex), __ATOMIC_ACQUIRE) == mutex) sched_yield();
    __atomic_compare_exchange_n(listing_of(mutex), &none, mutex, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    acquire(mutex);
}

static void released_mutex(int kind, uint64_t mutex) {
    (void)kind;
    release(mutex);
    __atomic_compare_exchange_n(listing_of(mutex), &mutex, 0, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

static int initialize(function_t (*look_up)(const char *), int device, data_t *tool) {
    int (*set)(int, function_t) = (int (*)(int, function_t))look_up("ompt_set_callback");
    (void)device, (void)tool;
    /* The callbacks leave out the last parameters, which they do not need. */
    set(PARALLEL_BEGIN, (function_t)begin_parallel);
    set(IMPLICIT_TASK, (function_t)implicit_task);
    set(SYNC_REGION, (function_t)sync_region);
    set(TASK_CREATE, (function_t)create_task);
    set(TASK_SCHEDULE, (function_t)schedule_task);
    set(DEPENDENCES, (function_t)note_dependences);
    set(MUTEX_ACQUIRED, (function_t)acquired_mutex);
    set(MUTEX_RELEASED, (function_t)released_mutex);
    return true;
}

static void finalize(data_t *tool) { (void)tool; }

EXPORTED void *ompt_start_tool(unsigned version, const char *runtime) {
    static struct {
        __typeof__(&initialize) initialize;
        __typeof__(&finalize) finalize;
        data_t data;
    } tool = {initialize, finalize, {0}};
    (void)version, (void)runtime;
    return &tool;
}
