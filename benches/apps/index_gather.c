/* Every PE reads random entries of a table that is spread over all PEs. An item is a read. */
#include "app.h"

static long *table, *results;

static long entry(struct place place) { return 1 + place.pe * size + place.index; }

#ifdef EXTENDED
enum { REQUESTS, REPLIES };
static shmemx_mailbox_t boxes[2];

struct request {
    long slot;
    uint32_t index, origin;
};

struct reply {
    long slot, value;
};

static void answer(const void *items, size_t n, void *unused) {
    const struct request *requests = items;
    (void)unused;
    for (size_t i = 0; i < n; i++) {
        struct reply reply = {requests[i].slot, table[requests[i].index]};
        shmemx_mailbox_send(boxes[REPLIES], &reply, requests[i].origin);
    }
}

static void store(const void *items, size_t n, void *unused) {
    const struct reply *replies = items;
    (void)unused;
    for (size_t i = 0; i < n; i++) results[replies[i].slot] = replies[i].value;
}

static void gather(const struct place *places, long n) {
    for (long i = 0; i < n; i++) {
        struct request request = {i, places[i].index, me};
        shmemx_mailbox_send(boxes[REQUESTS], &request, places[i].pe);
    }
    shmemx_mailbox_finish(boxes, 2);
}
#else
static void gather(const struct place *places, long n) {
    for (long i = 0; i < n; i++) shmem_long_get_nbi(&results[i], &table[places[i].index], 1, places[i].pe);
    shmem_quiet();
}
#endif

static long trial(long reads) {
    struct place *places = private_array(reads, sizeof *places);
    results = private_array(reads, sizeof *results);
    /* These stores also keep page faults out of the timing. */
    for (long i = 0; i < reads; i++) places[i] = random_place(me, i), results[i] = -1;
    start_clock();
    gather(places, reads);
    stop_clock();
    for (long i = 0; i < reads; i++) verify(results[i] == entry(places[i]), "each result is its entry");
    free(places), free(results);
    return reads * n_pes;
}

int main(int argc, char **argv) {
    begin(argc, argv, 100000, 3000);
    table = symmetric_array(size, sizeof *table);
    for (long index = 0; index < size; index++) table[index] = entry((struct place){me, index});
#ifdef EXTENDED
    boxes[REQUESTS] = new_mailbox(sizeof(struct request), answer);
    boxes[REPLIES] = new_mailbox(sizeof(struct reply), store);
#endif
    measure("index_gather", trial, 1 << 21);
#ifdef EXTENDED
    shmemx_mailbox_destroy(boxes[REQUESTS]);
    shmemx_mailbox_destroy(boxes[REPLIES]);
#endif
    leave_job();
}
