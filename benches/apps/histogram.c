/* Every PE adds one to random entries of a table that is spread over all PEs. An item is an update. */
#include "app.h"

static long *table;

#ifdef EXTENDED
static shmemx_mailbox_t box;

static void count(const void *items, size_t n, void *unused) {
    const long *indices = items;
    (void)unused;
    for (size_t i = 0; i < n; i++) table[indices[i]]++;
}

static void update(const struct place *places, long n) {
    for (long i = 0; i < n; i++) {
        long index = places[i].index;
        shmemx_mailbox_send(box, &index, places[i].pe);
    }
    shmemx_mailbox_finish(&box, 1);
}
#else
static void update(const struct place *places, long n) {
    for (long i = 0; i < n; i++) shmem_long_atomic_inc(&table[places[i].index], places[i].pe);
}
#endif

static long trial(long updates) {
    struct place *places = private_array(updates, sizeof *places);
    for (long i = 0; i < updates; i++) places[i] = random_place(me, i);
    start_clock();
    update(places, updates);
    stop_clock();
    free(places);

    /* Undoing every PE's updates must leave the table empty, which also prepares the next trial. */
    for (int pe = 0; pe < n_pes; pe++)
        for (long i = 0; i < updates; i++) {
            struct place place = random_place(pe, i);
            table[place.index] -= (int)place.pe == me;
        }
    for (long index = 0; index < size; index++) verify(table[index] == 0, "each entry counts its updates");
    return updates * n_pes;
}

int main(int argc, char **argv) {
    begin(argc, argv, 100000, 3000);
    table = symmetric_array(size, sizeof *table);
#ifdef EXTENDED
    box = new_mailbox(sizeof(long), count);
#endif
    measure("histogram", trial, 1 << 22);
#ifdef EXTENDED
    shmemx_mailbox_destroy(box);
#endif
    leave_job();
}
