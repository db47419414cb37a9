/* Reports the mistakes that only the Fortran binding can see. */
#include <stdarg.h>
#include <stdio.h>

#include "arguments.h"

void shmem_fortran_fail(const char *routine, const char *format, ...) {
    char cause[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    int is_initialized;
    shmem_query_initialized(&is_initialized);
    if (is_initialized)
        fprintf(stderr, "tally: PE %d: %s: %s\n", shmem_my_pe(), routine, cause);
    else
        fprintf(stderr, "tally: %s: %s\n", routine, cause);
    shmem_global_exit(1);
}
