/* PE 0 puts 192 MiB to PE 1, which meanwhile needs an answer from it. */
#include <shmem.h>

#include "../check.h"

enum { BYTES = 192 << 20 };

int main(void) {
    shmem_init();
    char *block = shmem_calloc(BYTES, 1);
    CHECK(block);
    if (shmem_my_pe() == 0) {
        block[BYTES - 1] = 1;
        shmem_putmem(block, block, BYTES, 1);
    } else {
        usleep(200000);
        CHECK(shmem_char_g(block, 0) == 0);
    }
    shmem_barrier_all();
    CHECK(block[BYTES - 1] == 1);
    shmem_finalize();
    return 0;
}
