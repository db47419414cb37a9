/* Puts and gets of elements of any size. */
#ifndef TALLY_FORTRAN_TRANSFERS_H
#define TALLY_FORTRAN_TRANSFERS_H

#include "arguments.h"

enum transfer { PUT, GET, PUT_NBI, GET_NBI };

/* The mem routines ask for no alignment, which suits COMPLEX and CHARACTER data. */
INLINE void transfer(const char *routine, enum transfer kind, size_t element_bytes, void *dest, const void *source,
                     size_t nelems, int pe) {
    size_t bytes = in_bytes(routine, nelems, element_bytes);
    switch (kind) {
    case PUT: shmem_putmem(dest, source, bytes, pe); break;
    case GET: shmem_getmem(dest, source, bytes, pe); break;
    case PUT_NBI: shmem_putmem_nbi(dest, source, bytes, pe); break;
    case GET_NBI: shmem_getmem_nbi(dest, source, bytes, pe); break;
    }
}

/* The strides are in bytes. C has no strided non-blocking routines, so this always blocks. */
void shmem_fortran_transfer_strided(enum transfer kind, size_t element_bytes, void *dest, const void *source,
                                    ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t nelems, int pe);

/* The strides are in elements. */
INLINE void transfer_strided(const char *routine, enum transfer kind, size_t element_bytes, void *dest,
                             const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe) {
    shmem_fortran_transfer_strided(kind, element_bytes, dest, source, in_bytes(routine, dst, element_bytes),
                                   in_bytes(routine, sst, element_bytes), nelems, pe);
}

#endif
