/* An all-to-all-v whose receivers do not know the sizes, with Tally (-DEXTENDED) or with MPI (-DWITH_MPI). An item is a
 * call. The arguments are rows, such as alltoallv_64 or alltoallv_4k, which give the size of every block. */
#include "app.h"

static size_t block_bytes;
static char *source, *dest;

#ifdef WITH_MPI
static int *sent, *received, *source_offsets, *dest_offsets;

static void prepare(size_t bytes) {
    dest = filled(aligned_alloc(PAGE, bytes), 0, bytes);
    sent = private_array(4 * n_pes, sizeof *sent);
    received = sent + n_pes, source_offsets = sent + 2 * n_pes, dest_offsets = sent + 3 * n_pes;
}

static void exchange(void) {
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, MPI_COMM_WORLD);
    for (int pe = 1; pe < n_pes; pe++) {
        source_offsets[pe] = source_offsets[pe - 1] + sent[pe - 1];
        dest_offsets[pe] = dest_offsets[pe - 1] + received[pe - 1];
    }
    MPI_Alltoallv(source, sent, source_offsets, MPI_BYTE, dest, received, dest_offsets, MPI_BYTE, MPI_COMM_WORLD);
}
#else
static size_t *sent, *received, dest_bytes;

static void prepare(size_t bytes) {
    dest = symmetric_array(dest_bytes = bytes, 1);
    sent = private_array(2 * n_pes, sizeof *sent), received = sent + n_pes;
}

static void exchange(void) {
    verify(shmemx_alltoallvmem(SHMEM_TEAM_WORLD, dest, dest_bytes, received, source, sent) == 0, "the blocks fit");
}
#endif

static uint64_t *word_of(char *blocks, int pe, size_t index) { return (uint64_t *)(blocks + pe * block_bytes) + index; }

/* Every call checks the sizes, and a stamp in the first word of each block. The other words are checked at the end. */
static long trial(long calls) {
    static uint64_t stamp;
    size_t words = block_bytes / sizeof stamp;
    for (int pe = 0; pe < n_pes; pe++) {
        sent[pe] = block_bytes;
        for (size_t i = 0; i < words; i++) *word_of(source, pe, i) = random_bits(me * n_pes + pe, i), *word_of(dest, pe, i) = 0;
    }
    start_clock();
    for (long call = 0; call < calls; call++) {
        stamp++;
        for (int pe = 0; pe < n_pes; pe++) *word_of(source, pe, 0) = stamp;
        exchange();
        for (int pe = 0; pe < n_pes; pe++)
            verify((size_t)received[pe] == block_bytes && *word_of(dest, pe, 0) == stamp, "each block is this call's");
    }
    stop_clock();
    for (int pe = 0; pe < n_pes; pe++)
        for (size_t i = 1; i < words; i++) verify(*word_of(dest, pe, i) == random_bits(pe * n_pes + me, i), "each block is whole");
    return calls;
}

int main(int argc, char **argv) {
    begin(argc, argv, MIB, 3);
    source = filled(aligned_alloc(PAGE, n_pes * MIB), 0, n_pes * MIB);
    prepare(n_pes * MIB);
    for (char **row = argv + optind; *row; row++) {
        char unit = 0;
        verify(sscanf(*row, "alltoallv_%zu%c", &block_bytes, &unit) > 0, "each row is called alltoallv_SIZE");
        block_bytes <<= unit == 'k' ? 10 : unit == 'm' ? 20 : 0;
        verify(block_bytes > 0 && block_bytes % 8 == 0 && block_bytes <= MIB, "a block is whole words, up to 1 MiB");
        measure(*row, trial, 1 << 30);
    }
    leave_job();
}
