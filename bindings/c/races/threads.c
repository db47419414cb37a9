/* How POSIX, C11 and C++ threads synchronise. These definitions hide the C library's, so they also see C++'s std::thread. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <threads.h>

#include "hooks.h"

#define KEY(object) ((uintptr_t)(object))

struct start {
    void *(*posix)(void *);
    thrd_start_t c11;
    void *argument;
};

/* A join follows the thread's destructors. Those of keys run in rounds, so this one releases in the second. */
enum round { FIRST = 1, SECOND };
static pthread_key_t ending;

static void end_thread(void *round) {
    if (round == (void *)FIRST) pthread_setspecific(ending, (void *)SECOND);
    else release(KEY(pthread_self()));
}

__attribute__((constructor)) static void make_key(void) { pthread_key_create(&ending, end_thread); }

/* The C library gives a new thread the stack and the thread-local variables of one that has ended. */
static void forget_stack(void) {
    pthread_attr_t attributes;
    void *start;
    size_t bytes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    if (pthread_attr_getstack(&attributes, &start, &bytes) == 0) forget(start, bytes, 0);
    pthread_attr_destroy(&attributes);
}

static void *run_thread(void *block) {
    struct start start = *(struct start *)block;
    acquire(KEY(block));
    free(block);
    forget_stack();
    pthread_setspecific(ending, (void *)FIRST);
    return start.posix ? start.posix(start.argument) : (void *)(intptr_t)start.c11(start.argument);
}

static int create(pthread_t *thread, const pthread_attr_t *attributes, struct start start) {
    struct start *block = malloc(sizeof *block);
    if (!block) return EAGAIN;
    *block = start;
    hooks.note_thread(false);
    release(KEY(block));
    int error = REAL(pthread_create)(thread, attributes, run_thread, block);
    if (error) free(block);
    return error;
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *), void *argument) {
    return create(thread, attributes, (struct start){.posix = work, .argument = argument});
}

EXPORTED int thrd_create(thrd_t *thread, thrd_start_t work, void *argument) {
    return create(thread, NULL, (struct start){.c11 = work, .argument = argument}) ? thrd_error : thrd_success;
}

/* Each of these returns 0 if it has succeeded. */
#define ACQUIRES(name, object, parameters, arguments) \
    EXPORTED int name parameters { \
        int outcome = REAL(name) arguments; \
        if (outcome == 0 || outcome == EOWNERDEAD) acquire(KEY(object)); \
        return outcome; \
    }
#define RELEASES(name, type) \
    EXPORTED int name(type *object) { \
        release(KEY(object)); \
        return REAL(name)(object); \
    }
#define TAKES(name, type) ACQUIRES(name, object, (type * object), (object))
#define TAKES_BY(name, type) ACQUIRES(name, object, (type * object, const struct timespec *time), (object, time))
#define TAKES_ON_CLOCK(name, type) \
    ACQUIRES(name, object, (type * object, clockid_t clock, const struct timespec *time), (object, clock, time))
#define RELEASES_AND_ACQUIRES(name, object, parameters, arguments) \
    EXPORTED int name parameters { \
        release(KEY(object)); \
        int outcome = REAL(name) arguments; \
        acquire(KEY(object)); \
        return outcome; \
    }

ACQUIRES(pthread_join, thread, (pthread_t thread, void **result), (thread, result))
ACQUIRES(pthread_tryjoin_np, thread, (pthread_t thread, void **result), (thread, result))
ACQUIRES(pthread_timedjoin_np, thread, (pthread_t thread, void **result, const struct timespec *time), (thread, result, time))
ACQUIRES(thrd_join, thread, (thrd_t thread, int *result), (thread, result))

TAKES(pthread_mutex_lock, pthread_mutex_t)
TAKES(pthread_mutex_trylock, pthread_mutex_t)
TAKES_BY(pthread_mutex_timedlock, pthread_mutex_t)
TAKES_ON_CLOCK(pthread_mutex_clocklock, pthread_mutex_t)
RELEASES(pthread_mutex_unlock, pthread_mutex_t)

TAKES(mtx_lock, mtx_t)
TAKES(mtx_trylock, mtx_t)
TAKES_BY(mtx_timedlock, mtx_t)
RELEASES(mtx_unlock, mtx_t)

TAKES(pthread_rwlock_rdlock, pthread_rwlock_t)
TAKES(pthread_rwlock_tryrdlock, pthread_rwlock_t)
TAKES_BY(pthread_rwlock_timedrdlock, pthread_rwlock_t)
TAKES_ON_CLOCK(pthread_rwlock_clockrdlock, pthread_rwlock_t)
TAKES(pthread_rwlock_wrlock, pthread_rwlock_t)
TAKES(pthread_rwlock_trywrlock, pthread_rwlock_t)
TAKES_BY(pthread_rwlock_timedwrlock, pthread_rwlock_t)
TAKES_ON_CLOCK(pthread_rwlock_clockwrlock, pthread_rwlock_t)
RELEASES(pthread_rwlock_unlock, pthread_rwlock_t)

TAKES(pthread_spin_lock, pthread_spinlock_t)
TAKES(pthread_spin_trylock, pthread_spinlock_t)
RELEASES(pthread_spin_unlock, pthread_spinlock_t)

TAKES(sem_wait, sem_t)
TAKES(sem_trywait, sem_t)
TAKES_BY(sem_timedwait, sem_t)
TAKES_ON_CLOCK(sem_clockwait, sem_t)
RELEASES(sem_post, sem_t)

RELEASES_AND_ACQUIRES(pthread_barrier_wait, barrier, (pthread_barrier_t * barrier), (barrier))
RELEASES_AND_ACQUIRES(pthread_cond_wait, mutex, (pthread_cond_t * condition, pthread_mutex_t *mutex), (condition, mutex))
RELEASES_AND_ACQUIRES(pthread_cond_timedwait, mutex, (pthread_cond_t * condition, pthread_mutex_t *mutex, const struct timespec *time),
                      (condition, mutex, time))
RELEASES_AND_ACQUIRES(pthread_cond_clockwait, mutex,
                      (pthread_cond_t * condition, pthread_mutex_t *mutex, clockid_t clock, const struct timespec *time),
                      (condition, mutex, clock, time))
RELEASES_AND_ACQUIRES(cnd_wait, mutex, (cnd_t * condition, mtx_t *mutex), (condition, mutex))
RELEASES_AND_ACQUIRES(cnd_timedwait, mutex, (cnd_t * condition, mtx_t *mutex, const struct timespec *time), (condition, mutex, time))

/* The call that this thread is making. The routine may itself make others, which is why `run_once` copies it. */
PER_THREAD struct once {
    void (*routine)(void);
    uintptr_t key;
} once;

static void run_once(void) {
    struct once own = once;
    own.routine();
    release(own.key);
}

EXPORTED int pthread_once(pthread_once_t *control, void (*routine)(void)) {
    once = (struct once){routine, KEY(control)};
    int outcome = REAL(pthread_once)(control, run_once);
    acquire(KEY(control));
    return outcome;
}

EXPORTED void call_once(once_flag *flag, void (*routine)(void)) {
    once = (struct once){routine, KEY(flag)};
    REAL(call_once)(flag, run_once);
    acquire(KEY(flag));
}

/* C++ guards a function's static variable with these. They replace those of its library, which a C program may load only
 * privately, where REAL does not look. The compiler tests the first byte itself. */
struct guard {
    bool is_done, is_held;
};

EXPORTED void __cxa_guard_abort(struct guard *guard) {
    release(KEY(guard));
    __atomic_clear(&guard->is_held, __ATOMIC_RELEASE);
}

EXPORTED void __cxa_guard_release(struct guard *guard) {
    release(KEY(guard));
    __atomic_store_n(&guard->is_done, true, __ATOMIC_RELEASE);
    __atomic_clear(&guard->is_held, __ATOMIC_RELEASE);
}

EXPORTED int __cxa_guard_acquire(struct guard *guard) {
    while (__atomic_test_and_set(&guard->is_held, __ATOMIC_ACQUIRE)) sched_yield();
    acquire(KEY(guard));
    if (!guard->is_done) return true;
    __atomic_clear(&guard->is_held, __ATOMIC_RELEASE);
    return false;
}
