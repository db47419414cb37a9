/* Each PE's kernel fills a buffer, puts it to the next PE with a signal, and sums what the previous PE has sent.
 *
 *   nvcc -arch=sm_70 kernel_put.cu $(pkg-config --cflags --libs-only-L tally) -ltally -o kernel_put */
#include <shmemg.h>
#include <stdio.h>

enum { COUNT = 1000 };

__global__ void exchange(int *incoming, int *outgoing, uint64_t *arrived, long *sum) {
    int me = shmemg_my_pe(), next = (me + 1) % shmemg_n_pes();
    for (int index = threadIdx.x; index < COUNT; index += blockDim.x) outgoing[index] = me + 1;

    /* The whole block makes the calls that end in _tg. */
    shmemg_putmem_signal_tg(incoming, outgoing, COUNT * sizeof(int), arrived, 1, SHMEM_SIGNAL_SET, next);
    shmemg_signal_wait_until_tg(arrived, SHMEM_CMP_EQ, 1);

    long part = 0;
    for (int index = threadIdx.x; index < COUNT; index += blockDim.x) part += incoming[index];
    shmemg_long_atomic_add(sum, part, me);
    shmemg_quiet_tg();
}

int main(void) {
    int provided;
    shmem_init_thread(SHMEM_THREAD_SINGLE | SHMEM_DEVICE_KERNEL_INIT, &provided);
    if (!(provided & SHMEM_DEVICE_KERNEL_INIT)) shmem_global_exit(1);

    int *incoming = (int *)shmemg_malloc(COUNT * sizeof(int)), *outgoing = (int *)shmemg_malloc(COUNT * sizeof(int));
    uint64_t *arrived = (uint64_t *)shmemg_calloc(1, sizeof(uint64_t));
    long *sum = (long *)shmemg_calloc(1, sizeof(long)), result = 0;

    exchange<<<1, 128>>>(incoming, outgoing, arrived, sum);
    cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);

    int me = shmem_my_pe(), previous = (me + shmem_n_pes() - 1) % shmem_n_pes();
    printf("PE %d received a sum of %ld from PE %d\n", me, result, previous);
    if (result != COUNT * (previous + 1L)) shmem_global_exit(1);
    shmem_finalize();
    return 0;
}
