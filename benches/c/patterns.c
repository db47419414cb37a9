/* Times patterns of real programs that cost little on one node and much on a network, in nanoseconds a round.
 * It runs on two PEs, and checks the data that each row moves. */
#include <stdint.h>

#include "timing.h"

#define LEAST_NS 50000000
#define BULK (16 * MIB)
enum { BLOCK = 128 << 10, BLOCKS = 16, BUFFER = 10000, BUFFERS = 4, KNOWN_VALUE = 42 };

static int me, other;
static long turn, *flag, *word, *known;
static uint64_t *signals;
/* All outboxes of both PEs hold the same bytes, so a PE checks its inbox against its own outbox. */
static char *inbox, *outbox, *symmetric_outbox;

static void check(bool holds, const char *fault) {
    if (holds) return;
    fprintf(stderr, "PE %d: %s\n", me, fault);
    shmem_global_exit(EXIT_FAILURE);
}

/* A message of `bytes` ends with the number of its round, which shows whether its flag overtook it. */
static long *last_word(char *box, size_t bytes) { return (long *)(box + bytes) - 1; }

static void wait_in_library(void) { shmem_long_wait_until(flag, SHMEM_CMP_GE, turn); }

static void wait_by_loads(void) {
    while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) < turn) {}
}

/* In each round, PE 0 sends `bytes` and a flag, and PE 1 answers in the same way. */
static void take_turns(long n, size_t bytes, void (*send)(void), void (*wait)(void)) {
    for (long i = 0; i < n; i++) {
        turn++;
        for (int sender = 0; sender < 2; sender++) {
            if (me == sender) {
                if (bytes > 0) *last_word(outbox, bytes) = turn;
                send();
                shmem_long_p(flag, turn, other);
            } else {
                wait();
                check(bytes == 0 || *last_word(inbox, bytes) == turn, "a flag arrived before its data");
            }
        }
    }
}

static void send_nothing(void) {}

static void send_block_and_fence(void) {
    shmem_putmem_nbi(inbox, outbox, BLOCK, other);
    shmem_fence();
}

/* As aggregation libraries do: a few buffers, a call that waits, and a few small puts. */
static void send_burst(void) {
    for (int i = 0; i < BUFFERS; i++) shmem_putmem(inbox + i * BUFFER, outbox + i * BUFFER, BUFFER, other);
    shmem_quiet();
    for (int i = 0; i < BUFFERS; i++) shmem_long_p(word, turn, other);
}

static void fence_round_trip(long n) { take_turns(n, BLOCK, send_block_and_fence, wait_in_library); }
static void load_round_trip(long n) { take_turns(n, 0, send_nothing, wait_by_loads); }
static void burst_round_trip(long n) { take_turns(n, BUFFERS * BUFFER, send_burst, wait_by_loads); }

static void get8(long n) {
    for (long i = 0; me == 0 && i < n; i++) check(shmem_long_g(known, other) == KNOWN_VALUE, "a get was wrong");
}

/* OpenSHMEM 1.4 has no put with a signal, so there it is spelled out. */
static void put_block_with_signal(size_t offset) {
#if SHMEM_MAJOR_VERSION * 100 + SHMEM_MINOR_VERSION >= 105
    shmem_putmem_signal_nbi(inbox + offset, outbox + offset, BLOCK, signals, 1, SHMEM_SIGNAL_ADD, other);
#else
    shmem_putmem_nbi(inbox + offset, outbox + offset, BLOCK, other);
    shmem_fence();
    shmem_ulong_atomic_add(signals, 1, other);
#endif
}

static void signal_stream(long n) {
    static uint64_t expected;
    for (long i = 0; me == 0 && i < n; i++) {
        for (int block = 0; block < BLOCKS; block++) put_block_with_signal(block * BLOCK);
        shmem_quiet();
    }
    if (me == 0) return;
    shmem_uint64_wait_until(signals, SHMEM_CMP_GE, expected += n * BLOCKS);
    check(*signals == expected, "a signal arrived twice");
    check(*last_word(inbox, BLOCKS * BLOCK) != 0, "a signal arrived before its data");
}

static void put_bulk(long n, const char *source) {
    for (long i = 0; me == 0 && i < n; i++) {
        shmem_putmem(inbox, source, BULK, other);
        shmem_quiet();
    }
}

static void put_16m(long n) { put_bulk(n, outbox); }
static void put_16m_symmetric(long n) { put_bulk(n, symmetric_outbox); }

#define ROW(name, bytes) {#name, name, bytes}
static const struct row {
    const char *name;
    void (*run)(long);
    /* How much of PE 1's inbox the row fills. */
    size_t bytes;
} rows[] = {
    ROW(get8, 0),
    ROW(fence_round_trip, BLOCK),
    ROW(signal_stream, BLOCKS * BLOCK),
    ROW(load_round_trip, 0),
    ROW(burst_round_trip, BUFFERS * BUFFER),
    ROW(put_16m_symmetric, BULK),
    ROW(put_16m, BULK),
};

/* Empties the inbox, and gives every word of the outboxes a value of its own that is not zero. */
static void prepare_boxes(size_t bytes) {
    memset(inbox, 0, bytes);
    for (size_t i = 0; i < bytes / sizeof(long); i++) ((long *)outbox)[i] = ~i;
    memcpy(symmetric_outbox, outbox, bytes);
}

int main(int argc, char **argv) {
    (void)argc;
    shmem_init();
    me = shmem_my_pe();
    other = 1 - me;
    check(shmem_n_pes() == 2, "this program needs two PEs");
    long *agreed_ns = symmetric(64);
    flag = symmetric(64);
    word = symmetric(64);
    known = symmetric(64);
    signals = symmetric(64);
    inbox = symmetric(BULK);
    symmetric_outbox = symmetric(BULK);
    outbox = filled(aligned_alloc(PAGE, BULK), 0, BULK);
    *known = me == 1 ? KNOWN_VALUE : 0;

    for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        if (!is_selected(row->name, argv)) continue;
        prepare_boxes(row->bytes);
        double ns = median_ns_per_call(row->run, LEAST_NS, agreed_ns);
        check(me == 0 || memcmp(inbox, outbox, row->bytes) == 0, "the data that arrived differs from what was sent");
        shmem_barrier_all();
        if (me == 0) print_row(row->name, ns);
    }
    shmem_finalize();
    return 0;
}
