/* Sorts `size` random keys from each PE. Each PE owns a range of keys, gets all that fall in it, and sorts those by
 * counting. An item is a key. */
#include "app.h"

enum { RANGE = 1 << 12 };

static uint32_t *keys, *bucketed, *inbox, *sorted;
/* For each PE, the bytes of its bucket, and where the next key of that goes. */
static size_t *bucket_bytes, *next;
static long inbox_room;

#ifdef EXTENDED
static size_t *received_bytes;

/* Takes every bucket to its owner, and returns how many keys have come here. */
static long exchange(void) {
    size_t room = inbox_room * sizeof *inbox, total = 0;
    int status = shmemx_alltoallvmem(SHMEM_TEAM_WORLD, inbox, room, received_bytes, bucketed, bucket_bytes);
    verify(status == 0, "the keys fit in the inbox");
    for (int pe = 0; pe < n_pes; pe++) total += received_bytes[pe];
    return total / sizeof *inbox;
}
#else
static long *inbox_used;

/* A bucket reserves its place in the owner's inbox with an atomic. The barrier after a sort protects the inbox. */
static long exchange(void) {
    for (int distance = 1; distance <= n_pes; distance++) {
        int pe = (me + distance) % n_pes;
        long count = bucket_bytes[pe] / sizeof *inbox, start = shmem_long_atomic_fetch_add(inbox_used, count, pe);
        verify(start + count <= inbox_room, "the keys fit in the inbox");
        shmem_putmem_nbi(inbox + start, bucketed + next[pe] - count, bucket_bytes[pe], pe);
    }
    shmem_barrier_all();
    long count = *inbox_used;
    *inbox_used = 0;
    return count;
}
#endif

/* Returns how many keys this PE has in `sorted`. */
static long sort(void) {
    memset(bucket_bytes, 0, n_pes * sizeof *bucket_bytes);
    for (long i = 0; i < size; i++) bucket_bytes[keys[i] / RANGE] += sizeof *keys;
    for (long pe = 0, start = 0; pe < n_pes; start += bucket_bytes[pe++] / sizeof *keys) next[pe] = start;
    for (long i = 0; i < size; i++) bucketed[next[keys[i] / RANGE]++] = keys[i];

    long count = exchange();
    uint32_t starts[RANGE + 1] = {0};
    for (long i = 0; i < count; i++) starts[inbox[i] % RANGE + 1]++;
    for (int key = 0; key < RANGE; key++) starts[key + 1] += starts[key];
    for (long i = 0; i < count; i++) sorted[starts[inbox[i] % RANGE]++] = inbox[i];
    return count;
}

static long trial(long sorts) {
    static long stream;
    for (long done = 0; done < sorts; done++) {
        /* The sum of the keys' hashes is the same before and after only if no key was lost or made up. */
        long checksum = 0;
        stream++;
        for (long i = 0; i < size; i++) {
            keys[i] = below(random_bits(stream, me * size + i), n_pes * RANGE);
            checksum += random_bits(0, keys[i]) >> 36;
        }
        start_clock();
        long count = sort();
        stop_clock();
        for (long i = 0; i < count; i++) {
            verify((int)sorted[i] / RANGE == me && (i == 0 || sorted[i - 1] <= sorted[i]), "the keys are in order");
            checksum -= random_bits(0, sorted[i]) >> 36;
        }
        verify(sum_over_pes(checksum) == 0 && sum_over_pes(count) == size * n_pes, "the keys are the same");
    }
    return sorts * size * n_pes;
}

int main(int argc, char **argv) {
    begin(argc, argv, 1 << 16, 3);
    inbox_room = 2 * size + 100;
    keys = private_array(size, sizeof *keys), bucketed = private_array(size, sizeof *bucketed);
    inbox = symmetric_array(inbox_room, sizeof *inbox), sorted = private_array(inbox_room, sizeof *sorted);
    bucket_bytes = private_array(n_pes, sizeof *bucket_bytes), next = private_array(n_pes, sizeof *next);
#ifdef EXTENDED
    received_bytes = private_array(n_pes, sizeof *received_bytes);
#else
    inbox_used = symmetric_array(1, sizeof *inbox_used);
#endif
    measure("bucket_sort", trial, 1 << 16);
    leave_job();
}
