/* Chooses the C routine for a strided transfer. */
#include "transfers.h"

void shmem_fortran_transfer_strided(enum transfer kind, size_t element_bytes, void *dest, const void *source,
                                    ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t nelems, int pe) {
    bool puts = kind == PUT || kind == PUT_NBI;
    __typeof__(shmem_iput32) *sized = NULL;
    switch (element_bytes) {
    case 4: sized = puts ? shmem_iput32 : shmem_iget32; break;
    case 8: sized = puts ? shmem_iput64 : shmem_iget64; break;
    case 16: sized = puts ? shmem_iput128 : shmem_iget128; break;
    }
    ptrdiff_t size = element_bytes;
    if (sized && (((uintptr_t)dest | (uintptr_t)source | dest_stride | source_stride) & (size - 1)) == 0)
        sized(dest, source, dest_stride / size, source_stride / size, nelems, pe);
    else
        (puts ? shmem_ibput8 : shmem_ibget8)(dest, source, dest_stride, source_stride, element_bytes, nelems, pe);
}
