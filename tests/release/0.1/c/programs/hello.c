/* Puts a word to the next PE, and prints what a job's flags and settings decide. */
#include <shmemx.h>
#include <stdio.h>

int main(void) {
    static int word;
    shmem_init();
    shmem_int_p(&word, 1, (shmem_my_pe() + 1) % shmem_n_pes());
    shmem_barrier_all();
    printf("PE %d of %d on node %d of %d, heap %zu.\n", shmem_my_pe(), shmem_n_pes(), shmemx_node_of(shmem_my_pe()),
           shmemx_n_nodes(), shmemx_heap_available());
    shmem_finalize();
    return word != 1;
}
