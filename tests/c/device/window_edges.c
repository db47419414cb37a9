/* Bulk transfers that cross from one registered window of the device heap into the next, on either side. The piece on
 * one side of the edge is so short that a fabric would copy it with the CPU, if it were in host memory. */
#include "buffers.h"

enum { WINDOW = 32 << 20, BYTES = 70000 };

static void cross(shmem_ctx_t ctx, char *remote, char *local, int round) {
    fill(local, me + round, BYTES);
    shmem_barrier_all();
    shmem_ctx_putmem(ctx, remote, local, BYTES, right);
    shmem_ctx_quiet(ctx);
    shmem_barrier_all();
    CHECK(holds(remote, left + round, BYTES));
    shmem_barrier_all();
    fill(remote, me + round + 100, BYTES);
    shmem_barrier_all();
    shmem_ctx_getmem(ctx, local, remote, BYTES, right);
    CHECK(holds(local, right + round + 100, BYTES));
    shmem_barrier_all();
}

int main(void) {
    start(SHMEM_DEVICE_HOST_INIT);
    /* The first block starts the heap. */
    char *heap = shmemg_malloc(WINDOW + BYTES);
    shmem_ctx_t contexts[2] = {SHMEM_CTX_DEFAULT};
    CHECK(heap && shmem_ctx_create(SHMEM_CTX_PRIVATE, &contexts[1]) == 0);
    const int before_edge[] = {8, 200, 5000, BYTES - 8};
    for (int round = 0; round < 8; round++) {
        char *edge = heap + WINDOW - before_edge[round / 2];
        cross(contexts[round % 2], edge, heap, round);
        cross(contexts[round % 2], heap, edge, round + 10);
    }
    shmem_ctx_destroy(contexts[1]);
    shmem_finalize();
}
