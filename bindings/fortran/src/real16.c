/* Combines the members' dest arrays up a binomial tree, and then has every member read the root's. */
#include "real16.h"

#include <float.h>
#include <string.h>

#if LDBL_MANT_DIG == 113
typedef long double real16_t __attribute__((aligned(4)));
#else
typedef __float128 real16_t __attribute__((aligned(4)));
#endif

enum { CHUNK = 1024 };

INLINE void combine_with(enum operation operation, real16_t *dest, size_t count, int pe) {
    real16_t theirs[CHUNK];
    for (size_t done = 0; done < count; done += CHUNK) {
        size_t length = count - done < CHUNK ? count - done : CHUNK;
        shmem_getmem(theirs, dest + done, length * sizeof *dest, pe);
        for (size_t i = 0; i < length; i++) {
            real16_t a = dest[done + i], b = theirs[i];
            switch (operation) {
            case MAX: dest[done + i] = a < b || a != a ? b : a; break;
            case MIN: dest[done + i] = b < a || a != a ? b : a; break;
            case SUM: dest[done + i] = a + b; break;
            case PROD: dest[done + i] = a * b; break;
            }
        }
    }
}

void shmem_fortran_reduce_real16(const char *routine, enum operation operation, void *dest, const void *source,
                                 int nreduce, int PE_start, int logPE_stride, int PE_size, void *pWrk, long *pSync) {
    (void)pWrk;
    size_t count = as_count(routine, "nreduce", nreduce), bytes = count * sizeof(real16_t);
    memmove(dest, source, bytes);
    /* This also checks the active set. */
    shmem_sync(PE_start, logPE_stride, PE_size, pSync);
    if (PE_size == 1) return;
    int me = shmem_my_pe(), index = (me - PE_start) >> logPE_stride;
    for (long step = 1; step < PE_size; step *= 2) {
        if (index % (2 * step) == 0 && index + step < PE_size)
            combine_with(operation, dest, count, me + (step << logPE_stride));
        shmem_sync(PE_start, logPE_stride, PE_size, pSync);
    }
    if (index != 0) shmem_getmem(dest, dest, bytes, PE_start);
    shmem_sync(PE_start, logPE_stride, PE_size, pSync);
}
