/* The queries whose Fortran forms do not follow from their C prototypes. */
#include <string.h>

#include "arguments.h"

EXPORT void shmem_info_get_version_(void *major, void *minor) {
    int numbers[2];
    shmem_info_get_version(&numbers[0], &numbers[1]);
    store_integer(major, numbers[0]);
    store_integer(minor, numbers[1]);
}

/* The compiler passes a string's length after the other arguments. A string is padded with blanks. */
EXPORT void shmem_info_get_name_(char *name, size_t length) {
    char text[SHMEM_MAX_NAME_LEN];
    shmem_info_get_name(text);
    memset(name, ' ', length);
    memcpy(name, text, strnlen(text, length < sizeof text ? length : sizeof text));
}

/* Two names from before the standard. They are weak, so that a program's own win in a static link too. */
EXPORT __attribute__((weak)) default_result_t my_pe_(void) { return shmem_my_pe(); }
EXPORT __attribute__((weak)) default_result_t num_pes_(void) { return shmem_n_pes(); }
