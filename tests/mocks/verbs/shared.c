/* The file that holds the objects of all processes. Its space is never reused, so a stale key names a dead object. */
#include "stand_in.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { BYTES = 1 << 30, UNIT = 64 };

static struct {
    pthread_mutex_t lock;
    size_t used;
    struct pair *pairs;
} *const shared = (void *)0x3000000000;

void broken_rule(const char *rule) {
    fprintf(stderr, "verbs stand-in: %s\n", rule);
    abort();
}

__attribute__((constructor)) static void map(void) {
    char path[256];
    snprintf(path, sizeof path, "%s/objects", getenv("SYSFS_PATH"));
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (flock(file, LOCK_EX) != 0 || ftruncate(file, BYTES) != 0 ||
        mmap(shared, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE, file, 0) != shared)
        broken_rule("cannot map $SYSFS_PATH/objects");
    if (shared->used == 0) {
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
        pthread_mutex_init(&shared->lock, &attributes);
        shared->used = 4 * UNIT;
    }
    flock(file, LOCK_UN);
    close(file);
    /* Other processes copy to and from this one, as an adapter would. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
}

void lock(void) {
    if (pthread_mutex_lock(&shared->lock) == EOWNERDEAD) pthread_mutex_consistent(&shared->lock);
}

void unlock(void) { pthread_mutex_unlock(&shared->lock); }

struct pair **all_pairs(void) { return &shared->pairs; }

void *allocate(size_t bytes) {
    size_t offset = __atomic_fetch_add(&shared->used, (bytes + UNIT - 1) / UNIT * UNIT, __ATOMIC_RELAXED);
    if (offset + bytes > BYTES) broken_rule("too many objects");
    return (char *)shared + offset;
}

uint32_t number_of(const void *object) { return ((const char *)object - (char *)shared) / UNIT; }

void *numbered(uint32_t number) { return (char *)shared + (size_t)number * UNIT % BYTES; }
