/* The buffers of the generic routines. They arrive as descriptors, so the compiler need not copy an array section. */
#ifndef TALLY_FORTRAN_SECTIONS_H
#define TALLY_FORTRAN_SECTIONS_H

#include <ISO_Fortran_binding.h>

#include "transfers.h"

/* The size of an element, which must be of the same type in both buffers. */
size_t shmem_fortran_element_bytes(const char *routine, const CFI_cdesc_t *dest, const CFI_cdesc_t *source);

/* The address of a buffer that must be contiguous, and have room for nelems elements. */
void *shmem_fortran_contiguous(const char *routine, const char *name, const CFI_cdesc_t *buffer, int64_t nelems);

/* Transfers the first nelems elements, in array element order, between sections of any shapes. */
void shmem_fortran_transfer_sections(const char *routine, enum transfer kind, const CFI_cdesc_t *dest,
                                     const CFI_cdesc_t *source, size_t nelems, int pe);

#endif
