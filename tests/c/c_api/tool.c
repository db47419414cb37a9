/* A tool built apart from its program, as a preloaded library or, with -DWRAP, for the linker's --wrap. */
#include <pshmem.h>
#include <stdio.h>

#ifdef WRAP
#define shmem_long_p __wrap_shmem_long_p
#define shmem_quiet __wrap_shmem_quiet
#define shmem_long_atomic_inc __wrap_shmem_long_atomic_inc
#endif

void shmem_long_p(long *dest, long value, int pe) {
    if (value == 99) puts("the tool saw a put");
    pshmem_long_p(dest, value, pe);
}

void shmem_quiet(void) {
    puts("the tool saw a quiet");
    pshmem_quiet();
}

void shmem_long_atomic_inc(long *dest, int pe) {
    static int calls;
    if (++calls == 400) puts("the tool saw every increment");
    pshmem_long_atomic_inc(dest, pe);
}
