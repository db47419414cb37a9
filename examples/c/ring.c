/* A token goes once round the ring of PEs, and each adds one to it. */
#include <shmem.h>
#include <stdio.h>

int main(void) {
    shmem_init();
    int me = shmem_my_pe(), n_pes = shmem_n_pes();
    long *token = (long *)shmem_calloc(1, sizeof *token);

    if (me != 0) shmem_long_wait_until(token, SHMEM_CMP_NE, 0);
    shmem_long_atomic_set(token, *token + 1, (me + 1) % n_pes);

    if (me == 0) {
        shmem_long_wait_until(token, SHMEM_CMP_NE, 0);
        printf("The token passed %ld PEs\n", *token);
        if (*token != n_pes) shmem_global_exit(1);
    }
    shmem_free(token);
    shmem_finalize();
    return 0;
}
