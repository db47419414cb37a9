/* Fills the MiB of globals in its first argument, then allocates and fills a block for each of the others. */
#include <shmem.h>

#include "../check.h"

char globals[64 << 20];

int main(int argc, char **argv) {
    shmem_init();
    memset(globals, 1, (size_t)atoi(argv[1]) << 20);
    for (int index = 2; index < argc; index++) {
        size_t bytes = (size_t)atoi(argv[index]) << 20;
        shmem_barrier_all();
        char *block = shmem_malloc(bytes);
        if (block) memset(block, 1, bytes);
        if (shmem_my_pe() == 0) puts(block ? "granted" : "refused");
    }
    shmem_finalize();
    return 0;
}
