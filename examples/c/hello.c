/* Every PE greets, and PE 0 checks that all of them did.
 *
 *     oshcc hello.c -o hello && oshrun -np 4 ./hello
 */
#include <shmem.h>
#include <stdio.h>

/* Global variables are symmetric: every PE has one, and any PE can reach it. */
static int greetings;

int main(void) {
    shmem_init();
    int me = shmem_my_pe(), n_pes = shmem_n_pes();
    printf("Hello from PE %d of %d\n", me, n_pes);

    shmem_int_atomic_inc(&greetings, 0);
    shmem_finalize();
    return me == 0 && greetings != n_pes;
}
