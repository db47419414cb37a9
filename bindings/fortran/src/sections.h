/* The buffers of the generic routines. They arrive as descriptors, so the compiler need not copy an array section. */
#ifndef TALLY_FORTRAN_SECTIONS_H
#define TALLY_FORTRAN_SECTIONS_H

#include <ISO_Fortran_binding.h>

#include "transfers.h"

/* The size of an element, which must be of the same type in both buffers. */
size_t shmem_fortran_element_bytes(const char *routine, const CFI_cdesc_t *dest, const CFI_cdesc_t *source);

/* The address of a buffer that must be contiguous, and have room for nelems elements. */
void *shmem_fortran_contiguous(const char *routine, const char *name, const CFI_cdesc_t *buffer, int64_t nelems);

/* The elements of a buffer that has nelems for each member. The collective itself refuses a bad team or count. */
static inline int64_t for_all_members(shmem_team_t team, int64_t nelems) {
    int64_t all, members = shmem_team_n_pes(team);
    return members > 0 && nelems > 0 && !__builtin_mul_overflow(nelems, members, &all) ? all : nelems;
}

/* Transfers the first nelems elements, in array element order, between sections of any shapes. */
void shmem_fortran_transfer_sections(const char *routine, enum transfer kind, const CFI_cdesc_t *dest,
                                     const CFI_cdesc_t *source, size_t nelems, int pe);

#endif
