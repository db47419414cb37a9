/* What one thread's operations would have done if each had finished as soon as it was issued.
 *
 * Each thread has slots of its own on every PE. Two writes to one slot have a fence between them, so the standard and
 * the rules for triggered operations allow only one result. */
#include <pthread.h>
#include <shmemg.h>

#include "../check.h"

/* With ON_DEVICE, the windows are in device memory, and so is the data of every other transfer. With REGISTERED, they are
 * the program's own buffers, and stay registered until their job ends. */
#if defined ON_DEVICE && defined REGISTERED
#include "../device/driver.h"
static void *allocate_windows(size_t count, size_t size) {
    use_device(shmem_my_pe());
    void *buffer = device_zeros(count * size);
    CHECK(shmemx_buffer_register(buffer, count * size) == 0);
    return buffer;
}
#elif defined REGISTERED
static void *allocate_windows(size_t count, size_t size) {
    void *buffer = calloc(count, size);
    CHECK(shmemx_buffer_register(buffer, count * size) == 0);
    return buffer;
}
#elif defined ON_DEVICE
#define allocate_windows shmemg_calloc
#else
#define allocate_windows shmem_calloc
#endif

#ifdef ON_DEVICE
enum { SLOT_BYTES = 200000 };
#elif defined LONG_SLOTS
enum { SLOT_BYTES = 1200000 };
#else
enum { SLOT_BYTES = 70000 };
#endif

enum { MOST_PES = 8, THREADS = 2, SLOTS = 3, MOST_ARMED = 64, MOST_STARTED = 4 };

/* What raises a counter. */
enum source { BY_PROGRAM, BY_SIGNAL, BY_PUTS, BY_COLLECTIVES, SOURCES };

/* Atomics on these commute, since every term of the total is a small multiple of a quarter. */
struct extremes {
    int least;
    float greatest;
    double total;
};

/* One thread's memory on one PE. */
struct window {
    unsigned char slots[SLOTS][SLOT_BYTES];
    uint64_t sum, claimed_sum;
    struct extremes extremes;
};

/* What a thread keeps in symmetric memory for itself. */
struct own {
    uint64_t signal_word, echoed, letters_due[MOST_PES];
    long sources[MOST_STARTED][MOST_PES], results[MOST_STARTED][MOST_PES];
    size_t received_bytes[MOST_STARTED][MOST_PES];
    unsigned char blocks[2 * SLOT_BYTES];
};

/* A put of `bytes` into a slot, unless that is 0, and an addition to the sum, unless `term` is 0. */
struct operation {
    int pe, slot, is_counted;
    size_t bytes;
    /* The bytes, and the copy of them that the operation is given. */
    const unsigned char *data, *source;
    uint64_t term, threshold;
    /* The term goes, in quarters, to the floating-point total instead. */
    int is_float;
};

struct slot {
    unsigned char expected[SLOT_BYTES];
    int needs_fence;
    /* The operations that are armed for this slot all wait for one counter, the last of them for this threshold. */
    int armed;
    enum source source;
    uint64_t threshold;
};

struct counter {
    shmemx_cntr_t handle;
    /* The count that it is sure to reach, and the highest that the thread has seen. */
    uint64_t promised, seen;
    /* By threshold, and then in the order of arming. */
    struct operation armed[MOST_ARMED];
    int n_armed;
};

struct mail {
    shmemx_mailbox_t box;
    shmem_ctx_t ctx;
    shmemx_cntr_t handled;
    uint64_t sent[MOST_PES], received[MOST_PES], echoes_due, echoes, *echoed;
};

struct model {
    struct mail mail;
    int thread, is_bound;
    shmem_ctx_t ctx;
    shmem_team_t team;
    struct window *window;
    struct own *own;
    /* One stream of random numbers is this PE's own, and one is the same on all PEs. */
    uint64_t random, shared_random;
    struct slot slots[MOST_PES][SLOTS];
    uint64_t sums[MOST_PES];
    struct extremes extremes[MOST_PES];
    struct counter counters[SOURCES];
    /* What the non-blocking collectives that are under way must leave in the first word of their results. */
    long expected_results[MOST_STARTED];
    int n_started;
};

static int me, n_pes;
/* Random bytes that never change, so that a put may read them at any time. */
static unsigned char pool[2 * SLOT_BYTES], *symmetric_pool;

/* SplitMix64, by Steele, Lea and Flood. */
static uint64_t below(uint64_t *state, uint64_t limit) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits ^ bits >> 31) % limit;
}

static void note_issued(struct model *model, const struct operation *operation) {
    struct slot *slot = &model->slots[operation->pe][operation->slot];
    memcpy(slot->expected, operation->data, operation->bytes);
    slot->needs_fence |= operation->bytes > 0;
    if (operation->is_float) model->extremes[operation->pe].total += operation->term / 4.0;
    else model->sums[operation->pe] += operation->term;
    model->counters[BY_PUTS].promised += operation->is_counted;
}

static void note_fence(struct model *model) {
    for (int pe = 0; pe < n_pes; pe++)
        for (int slot = 0; slot < SLOTS; slot++) model->slots[pe][slot].needs_fence = 0;
}

static void note_armed(struct model *model, enum source source, struct operation operation) {
    struct counter *counter = &model->counters[source];
    struct slot *slot = &model->slots[operation.pe][operation.slot];
    int place = counter->n_armed++;
    for (; place > 0 && counter->armed[place - 1].threshold > operation.threshold; place--)
        counter->armed[place] = counter->armed[place - 1];
    counter->armed[place] = operation;
    if (operation.bytes == 0) return;
    slot->armed++, slot->source = source, slot->threshold = operation.threshold, slot->needs_fence = 1;
}

static struct operation disarm(struct model *model, struct counter *counter, int index) {
    struct operation operation = counter->armed[index];
    memmove(counter->armed + index, counter->armed + index + 1, (--counter->n_armed - index) * sizeof operation);
    model->slots[operation.pe][operation.slot].armed -= operation.bytes > 0;
    return operation;
}

/* The thread has seen the counter at `count`, so the operations up to that are issued. */
static void note_seen(struct model *model, enum source source, uint64_t count) {
    struct counter *counter = &model->counters[source];
    counter->seen = count;
    while (counter->n_armed > 0 && counter->armed[0].threshold <= count) {
        struct operation operation = disarm(model, counter, 0);
        note_issued(model, &operation);
    }
}

/* Returns how many operations wait for `threshold` or more. */
static size_t note_cancelled(struct model *model, enum source source, uint64_t threshold) {
    struct counter *counter = &model->counters[source];
    size_t cancelled = 0;
    for (; counter->n_armed > 0 && counter->armed[counter->n_armed - 1].threshold >= threshold; cancelled++)
        disarm(model, counter, counter->n_armed - 1);
    return cancelled;
}
