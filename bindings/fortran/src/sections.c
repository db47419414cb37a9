/* Splits array sections into runs of evenly spaced elements. */
#include "sections.h"

#define UNBOUNDED PTRDIFF_MAX

/* A buffer's dimensions, with those merged that continue each other. There is at least one. */
struct section {
    char *base;
    int rank;
    struct {
        ptrdiff_t extent, stride; /* the stride is in bytes */
    } dims[CFI_MAX_RANK];
};

/* Old programs pass a buffer by its first element, or declare it as A(1) or A(*). Those have no bound here. */
INLINE void describe(struct section *section, const char *routine, const char *name, const CFI_cdesc_t *buffer,
                     int64_t nelems) {
    ptrdiff_t size = 1;
    int rank = 0;
    for (int i = 0; i < buffer->rank; i++) {
        ptrdiff_t extent = buffer->dim[i].extent, stride = buffer->dim[i].sm;
        if (extent == -1 && i == buffer->rank - 1) {
            size = UNBOUNDED;
            break;
        }
        size *= extent < 0 ? 0 : extent;
        if (extent <= 1) continue;
        if (rank > 0 && stride == section->dims[rank - 1].extent * section->dims[rank - 1].stride) {
            section->dims[rank - 1].extent *= extent;
        } else {
            section->dims[rank].extent = extent;
            section->dims[rank++].stride = stride;
        }
    }
    if (size != 1 && nelems > size)
        shmem_fortran_fail(routine, "%s has %td elements, but the count is %ld; give a larger array or a smaller count",
                           name, size, (long)nelems);
    if (size <= 1 || size == UNBOUNDED) {
        rank = 1;
        section->dims[0].extent = UNBOUNDED;
        section->dims[0].stride = buffer->elem_len;
    }
    section->base = buffer->base_addr;
    section->rank = rank;
}

INLINE bool is_contiguous(const struct section *section, size_t element_bytes) {
    return section->rank == 1 && section->dims[0].stride == (ptrdiff_t)element_bytes;
}

/* The address of the element with this index. Shortens *run to the elements that follow it in its first dimension. */
INLINE char *locate(const struct section *section, size_t index, size_t *run) {
    size_t left = section->dims[0].extent - index % section->dims[0].extent;
    /* The strided routines cannot go backwards. */
    if (section->dims[0].stride < 0) left = 1;
    if (left < *run) *run = left;
    char *address = section->base;
    for (int i = 0; i < section->rank; i++) {
        address += (ptrdiff_t)(index % section->dims[i].extent) * section->dims[i].stride;
        index /= section->dims[i].extent;
    }
    return address;
}

size_t shmem_fortran_element_bytes(const char *routine, const CFI_cdesc_t *dest, const CFI_cdesc_t *source) {
    bool are_types_known = dest->type != CFI_type_other && source->type != CFI_type_other;
    if (dest->elem_len != source->elem_len || (are_types_known && dest->type != source->type))
        shmem_fortran_fail(routine, "dest and source differ in type, kind or length; "
                                    "declare them alike, or use shmem_putmem or shmem_getmem");
    return dest->elem_len;
}

void *shmem_fortran_contiguous(const char *routine, const char *name, const CFI_cdesc_t *buffer, int64_t nelems) {
    struct section section;
    describe(&section, routine, name, buffer, nelems);
    if (!is_contiguous(&section, buffer->elem_len))
        shmem_fortran_fail(routine, "%s is not contiguous; copy the section to an array of its own", name);
    return section.base;
}

void shmem_fortran_transfer_sections(const char *routine, enum transfer kind, const CFI_cdesc_t *dest,
                                     const CFI_cdesc_t *source, size_t nelems, int pe) {
    size_t bytes = shmem_fortran_element_bytes(routine, dest, source);
    struct section to, from;
    describe(&to, routine, "dest", dest, nelems);
    describe(&from, routine, "source", source, nelems);
    if (is_contiguous(&to, bytes) && is_contiguous(&from, bytes)) {
        transfer(routine, kind, bytes, to.base, from.base, nelems, pe);
        return;
    }
    ptrdiff_t to_stride = to.dims[0].stride, from_stride = from.dims[0].stride;
    for (size_t done = 0, run; done < nelems; done += run) {
        run = nelems - done;
        char *to_address = locate(&to, done, &run), *from_address = locate(&from, done, &run);
        if (run == 1 || (to_stride == (ptrdiff_t)bytes && from_stride == (ptrdiff_t)bytes))
            transfer(routine, kind, bytes, to_address, from_address, run, pe);
        else
            shmem_fortran_transfer_strided(kind, bytes, to_address, from_address, to_stride, from_stride, run, pe);
    }
}
