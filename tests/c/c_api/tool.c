/* A tool built apart from its program, as a preloaded library or, with -DWRAP, for the linker's --wrap. */
#include <pshmem.h>
#include <stdio.h>

#ifdef WRAP
#define shmem_long_p __wrap_shmem_long_p
#endif

void shmem_long_p(long *dest, long value, int pe) {
    if (value == 99) puts("the tool saw a put");
    pshmem_long_p(dest, value, pe);
}
