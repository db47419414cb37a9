/* Reductions of REAL*16. On x86-64 that is not C's long double, so the C library has no such type. */
#ifndef TALLY_FORTRAN_REAL16_H
#define TALLY_FORTRAN_REAL16_H

#include "arguments.h"

enum operation { MAX, MIN, SUM, PROD };

void shmem_fortran_reduce_real16(const char *routine, enum operation operation, void *dest, const void *source,
                                 int nreduce, int PE_start, int logPE_stride, int PE_size, void *pWrk, long *pSync);

#endif
