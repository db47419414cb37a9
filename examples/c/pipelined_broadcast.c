/* A broadcast down a chain of PEs, in pieces, made of triggered puts.
 *
 * Each PE arranges for every piece to be passed on when it arrives. The pieces then flow with no
 * further call from the PEs in the middle, which are free to compute.
 */
#include <shmemx.h>
#include <stdio.h>

enum { PIECES = 16, PIECE_WORDS = 8192, WORDS = PIECES * PIECE_WORDS };

int main(void) {
    shmem_init();
    int me = shmem_my_pe(), n_pes = shmem_n_pes();
    long *data = shmem_calloc(WORDS, sizeof *data);
    /* Pieces may overtake each other, so each has its own signal. */
    uint64_t *signals = shmem_calloc(PIECES, sizeof *signals);
    shmemx_cntr_t arrived[PIECES];

    for (int piece = 0; piece < PIECES; piece++) {
        long *words = data + piece * PIECE_WORDS;
        shmemx_cntr_from_signal(&signals[piece], &arrived[piece]);
        if (me + 1 < n_pes)
            shmemx_putmem_signal_triggered(SHMEM_CTX_DEFAULT, words, words, PIECE_WORDS * sizeof *words,
                                           &signals[piece], 1, SHMEM_SIGNAL_ADD, me + 1, arrived[piece], 1);
    }

    /* PE 0 releases each piece as soon as it has computed it. */
    for (int piece = 0; me == 0 && piece < PIECES; piece++) {
        for (long i = piece * PIECE_WORDS; i < (piece + 1) * PIECE_WORDS; i++) data[i] = i * i;
        shmem_signal_add(&signals[piece], 1, me);
    }

    for (int piece = 0; piece < PIECES; piece++) shmemx_cntr_wait(arrived[piece], 1, -1);
    for (long i = 0; i < WORDS; i++)
        if (data[i] != i * i) shmem_global_exit(1);

    /* Destroying a counter would cancel a put that has not left yet. */
    shmem_barrier_all();
    for (int piece = 0; piece < PIECES; piece++) shmemx_cntr_destroy(arrived[piece]);
    if (me == 0) printf("%d PEs hold all %d pieces\n", n_pes, PIECES);
    shmem_finalize();
    return 0;
}
