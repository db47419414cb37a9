/* Two waves travel in opposite directions round a ring of GPUs. In each step a PE sends its edge cells to its neighbours'
 * halos, and moves both waves on by one cell. A stream does all of that, and the host waits only at the end.
 *
 *   oshcc -I/usr/local/cuda/include halo_exchange.c -lcuda -o halo_exchange */
#include <cuda.h>
#include <shmemg.h>
#include <shmemx.h>
#include <stdio.h>

enum { CELLS = 1000, STEPS = 20 };

/* The first and last cell of each wave are halos. */
struct state {
    int rightward[CELLS + 2], leftward[CELLS + 2];
    uint64_t from_left, from_right;
};

static void check(CUresult result) {
    if (result == CUDA_SUCCESS) return;
    fprintf(stderr, "CUDA error %d\n", (int)result);
    shmem_global_exit(1);
}

int main(void) {
    int provided;
    shmem_init_thread(SHMEM_THREAD_SINGLE | SHMEM_DEVICE_HOST_INIT, &provided);
    if (!(provided & SHMEM_DEVICE_HOST_INIT)) shmem_global_exit(1);
    int me = shmem_my_pe(), n_pes = shmem_n_pes(), left = (me + n_pes - 1) % n_pes, right = (me + 1) % n_pes;

    /* Steps alternate between two states, so a neighbour that is a step ahead cannot overwrite a halo in use. */
    struct state *states = (struct state *)shmemg_calloc(2, sizeof *states);
    if (!states) shmem_global_exit(1);
    static struct state host;
    for (int cell = 0; cell < CELLS; cell++) host.rightward[cell + 1] = host.leftward[cell + 1] = me * CELLS + cell;
    shmem_putmem(states, &host, sizeof host, me);
    shmem_barrier_all();

    CUstream stream;
    check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    for (int step = 1; step <= STEPS; step++) {
        struct state *now = &states[(step - 1) % 2], *next = &states[step % 2];
        shmemx_putmem_signal_on_stream(&now->rightward[0], &now->rightward[CELLS], sizeof(int), &now->from_left, step,
                                       SHMEM_SIGNAL_SET, right, stream);
        shmemx_putmem_signal_on_stream(&now->leftward[CELLS + 1], &now->leftward[1], sizeof(int), &now->from_right, step,
                                       SHMEM_SIGNAL_SET, left, stream);
        shmemx_signal_wait_until_on_stream(&now->from_left, SHMEM_CMP_EQ, step, stream);
        shmemx_signal_wait_until_on_stream(&now->from_right, SHMEM_CMP_EQ, step, stream);
        /* A stencil's kernel would be launched here. This one only shifts, so copies will do. */
        size_t bytes = CELLS * sizeof(int);
        check(cuMemcpyAsync((CUdeviceptr)&next->rightward[1], (CUdeviceptr)&now->rightward[0], bytes, stream));
        check(cuMemcpyAsync((CUdeviceptr)&next->leftward[1], (CUdeviceptr)&now->leftward[2], bytes, stream));
    }
    check(cuStreamSynchronize(stream));

    shmem_getmem(&host, &states[STEPS % 2], sizeof host, me);
    for (int cell = 0, all = n_pes * CELLS; cell < CELLS; cell++) {
        int here = me * CELLS + cell;
        if (host.rightward[cell + 1] != (here + all - STEPS) % all || host.leftward[cell + 1] != (here + STEPS) % all) {
            fprintf(stderr, "PE %d: cell %d is wrong\n", me, cell);
            shmem_global_exit(1);
        }
    }
    check(cuStreamDestroy(stream));
    shmemg_free(states);
    if (me == 0) printf("Both waves arrived intact after %d steps\n", STEPS);
    shmem_finalize();
    return 0;
}
