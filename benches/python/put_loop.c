/* The C side of put_latency.py, which loads it into a process where shmem4py has started the library. */
#include <shmem.h>

void put_loop(void *dest, const void *source, size_t bytes, int pe, long repeats) {
    for (long i = 0; i < repeats; i++) {
        shmem_putmem(dest, source, bytes, pe);
        shmem_quiet();
    }
}
