/* A tool that overrides some routines, and a program with its own my_pe and num_pes. */
#include <pshmem.h>
#include <stdarg.h>

#include "../check.h"

static int calls, last_control;
static long word;
static long double wide;
int my_pe = -1;

int num_pes(const char *unrelated) { return (int)strlen(unrelated); }

void shmem_init(void) { calls += 1, pshmem_init(); }
void *shmalloc(size_t size) { return calls += 10, pshmalloc(size); }
void shmem_long_p(long *dest, long value, int pe) { calls += 100, pshmem_long_p(dest, value + 1, pe); }
long double shmem_longdouble_g(const long double *source, int pe) { return calls += 1000, pshmem_longdouble_g(source, pe); }

void shmem_pcontrol(int level, ...) {
    va_list rest;
    va_start(rest, level);
    last_control = va_arg(rest, int);
    va_end(rest);
    pshmem_pcontrol(level);
}

int main(void) {
    shmem_init();
    my_pe = shmem_my_pe();
    shmem_p(&word, 41, 1 - my_pe);
    shmem_longdouble_p(&wide, 1.0L / 3, 1 - my_pe);
    CHECK(shmalloc(8) && shmem_malloc(8));
    shmem_pcontrol(1, 7);
    CHECK(word == 42 && shmem_longdouble_g(&wide, my_pe) == 1.0L / 3);
    CHECK(calls == 1111 && last_control == 7 && num_pes("abc") == 3);
    shmem_finalize();
    return 0;
}
