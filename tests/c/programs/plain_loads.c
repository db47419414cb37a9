/* Two PEs take turns to send a flag, and wait for the other's with plain loads or with tests that succeed. Before that wait,
 * each makes one of several calls. A PE that were served only by the routine poll of its progress thread would need minutes
 * for all rounds. Then both send at once. */
#include <sched.h>
#include <shmem.h>

#include "../check.h"

enum { ROUNDS = 100, BLOCK = 32 << 10 };
static uint64_t flag, turn;
static long word;
static char *inbox, outbox[BLOCK];
static int other;

static void send_flag(void) { shmem_uint64_p(&flag, turn, other); }
static void lone_put(void) { usleep(1000), send_flag(); }
static void put_and_quiet(void) { send_flag(), shmem_quiet(); }
static void put_and_get(void) { send_flag(), shmem_long_g(&word, other); }
static void put_and_test(void) { send_flag(), shmem_long_test(&word, SHMEM_CMP_LT, 0); }
static void fetching_atomic(void) { shmem_uint64_atomic_swap(&flag, turn, other); }
static void data_and_quiet(void) { shmem_putmem(inbox, outbox, BLOCK, other), shmem_quiet(), send_flag(); }
static void data_and_fence(void) { shmem_putmem_nbi(inbox, outbox, BLOCK, other), shmem_fence(), send_flag(); }
static void signal_alone(void) { shmem_putmem_signal_nbi(inbox, outbox, BLOCK, &flag, turn, SHMEM_SIGNAL_SET, other); }

static void burst(void) {
    for (int index = 0; index < 10; index++) shmem_long_p(&word, index, other);
    send_flag();
}

static void await_flag(void) {
    /* Tests that succeed keep the progress thread away, so they must do its work. */
    while (turn % 4 == 0 && shmem_uint64_test(&flag, SHMEM_CMP_LT, turn)) sched_yield();
    while (__atomic_load_n(&flag, __ATOMIC_ACQUIRE) < turn) usleep(20);
}

/* Both PEs send at once through a ring of two slots, as aggregation libraries do, so packets arrive during their sends. */
static void crossing_streams(void) {
    enum { BUFFERS = 1500, SLOTS = 2, WORDS = 500 };
    static uint64_t ring[SLOTS][WORDS], filled, emptied;
    uint64_t buffer[WORDS];
    for (uint64_t sent = 0, taken = 0; sent < BUFFERS || taken < BUFFERS;) {
        if (sent < BUFFERS && sent < __atomic_load_n(&emptied, __ATOMIC_ACQUIRE) + SLOTS) {
            for (int index = 0; index < WORDS; index++) buffer[index] = sent * WORDS + index;
            shmem_uint64_put(ring[sent % SLOTS], buffer, WORDS, other);
            shmem_fence();
            shmem_uint64_p(&filled, ++sent, other);
        } else if (taken < __atomic_load_n(&filled, __ATOMIC_ACQUIRE)) {
            for (int index = 0; index < WORDS; index++) CHECK(ring[taken % SLOTS][index] == taken * WORDS + index);
            shmem_uint64_p(&emptied, ++taken, other);
        } else {
            usleep(20);
        }
    }
}

int main(void) {
    void (*const ways[])(void) = {lone_put,       put_and_quiet,  put_and_get,  put_and_test, fetching_atomic,
                                  data_and_quiet, data_and_fence, signal_alone, burst};
    shmem_init();
    CHECK(shmem_n_pes() == 2);
    other = 1 - shmem_my_pe();
    inbox = shmem_malloc(BLOCK);
    for (size_t way = 0; way < COUNT(ways); way++) {
        for (int round = 0; round < ROUNDS; round++) {
            turn++;
            if (other == 0) await_flag();
            ways[way]();
            if (other == 1) await_flag();
        }
        shmem_barrier_all();
        CHECK(flag == turn);
        shmem_barrier_all();
    }
    crossing_streams();
    shmem_finalize();
}
