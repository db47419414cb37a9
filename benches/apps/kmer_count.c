/* Counts the k-mers in reads of a random genome of `size` bases for each PE, in a hash table that is spread over all PEs.
 * An item is a k-mer of a read. */
#include "app.h"

enum { K = 21, READ_BASES = 100, KMERS_IN_READ = READ_BASES - K + 1, EMPTY = 0 };

/* Each PE's part of the table uses linear probing, and is at most about half full. */
static struct slot {
    long key, count;
} *table;
static long slots, genome_bases;
static unsigned char *genome;

static long read_start(int pe, long read) { return below(random_bits(1 + pe, read), genome_bases - READ_BASES + 1); }

/* Appends a base to a k-mer, whose key has a leading one so that it is never EMPTY. */
static long roll(long key, int base) { return ((key << 2 | base) & ((1L << 2 * K) - 1)) | 1L << 2 * K; }

static struct place home(long key) {
    uint64_t hash = key * 0x9e3779b97f4a7c15;
    return (struct place){below(hash >> 32, n_pes), (hash >> 20) & (slots - 1)};
}

/* The slot of this PE that has the key, or else the one that would get it. */
static struct slot *find(long key) {
    long index = home(key).index;
    while (table[index].key != key && table[index].key != EMPTY) index = (index + 1) & (slots - 1);
    return &table[index];
}

#ifdef EXTENDED
static shmemx_mailbox_t box;

static void insert_all(const void *items, size_t n, void *unused) {
    const long *keys = items;
    (void)unused;
    for (size_t i = 0; i < n; i++) {
        struct slot *slot = find(keys[i]);
        slot->key = keys[i], slot->count++;
    }
}

static void count(long key) { shmemx_mailbox_send(box, &key, home(key).pe); }
#else
static void count(long key) {
    struct place place = home(key);
    for (;; place.index = (place.index + 1) & (slots - 1)) {
        long old = shmem_long_atomic_compare_swap(&table[place.index].key, EMPTY, key, place.pe);
        if (old == EMPTY || old == key) break;
    }
    shmem_long_atomic_inc(&table[place.index].count, place.pe);
}
#endif

/* Takes away each k-mer of the genome as often as the reads of all PEs cover it, which must leave nothing. */
static void check_and_clear(long reads) {
    long *changes = private_array(genome_bases + 1, sizeof *changes), coverage = 0, key = 0;
    for (int pe = 0; pe < n_pes; pe++)
        for (long read = 0; read < reads; read++) {
            long start = read_start(pe, read);
            changes[start + K - 1]++, changes[start + READ_BASES]--;
        }
    for (long end = 0; end < genome_bases; end++) {
        key = roll(key, genome[end]), coverage += changes[end];
        if (coverage > 0 && (int)home(key).pe == me) find(key)->count -= coverage;
    }
    for (long index = 0; index < slots; index++) verify(table[index].count == 0, "each k-mer has its count");
    memset(table, 0, slots * sizeof *table);
    free(changes);
}

static long trial(long reads) {
    start_clock();
    for (long read = 0; read < reads; read++) {
        const unsigned char *bases = genome + read_start(me, read);
        for (long end = 0, key = 0; end < READ_BASES; end++) {
            key = roll(key, bases[end]);
            if (end >= K - 1) count(key);
        }
    }
#ifdef EXTENDED
    shmemx_mailbox_finish(&box, 1);
#endif
    stop_clock();
    check_and_clear(reads);
    return reads * KMERS_IN_READ * n_pes;
}

int main(int argc, char **argv) {
    begin(argc, argv, 1 << 16, 4);
    genome_bases = size * n_pes + READ_BASES;
    genome = private_array(genome_bases, 1);
    for (long base = 0; base < genome_bases; base++) genome[base] = random_bits(0, base) & 3;
    for (slots = 1024; slots < 2 * size;) slots *= 2;
    table = symmetric_array(slots, sizeof *table);
#ifdef EXTENDED
    box = new_mailbox(sizeof(long), insert_all);
#endif
    measure("kmer_count", trial, 1 << 20);
#ifdef EXTENDED
    shmemx_mailbox_destroy(box);
#endif
    leave_job();
}
