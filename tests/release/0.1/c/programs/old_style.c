/* A program from before the standard, which never finalizes. With an argument, PE 1 fails instead. */
#define TALLY_DECLARE_MY_PE
#include <mpp/shmem.h>

#include "../check.h"

static long word;

int main(int argc, char **argv) {
    (void)argv;
    start_pes(0);
    start_pes(0);
    CHECK(my_pe() == _my_pe() && num_pes() == 2);
    shmem_set_cache_inv(), shmem_clear_cache_inv(), shmem_udcflush();
    shmem_set_cache_line_inv(&word), shmem_clear_cache_line_inv(&word), shmem_udcflush_line(&word);
    if (argc > 1) {
        if (my_pe() == 1) return 3;
        shmem_wait(&word, 0);
    }
    /* PE 1 is at its exit by now, and must still serve this. */
    if (my_pe() == 0) {
        usleep(100000);
        shmem_long_p(&word, 5, 1);
        shmem_quiet();
        printf("%ld\n", shmem_long_g(&word, 1));
    }
    return 0;
}
