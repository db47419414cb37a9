/* Reads Fortran's arguments, which are passed by reference and whose default sizes depend on the compiler's options.
 *
 * To find the program's line, the runtime skips stack frames whose names start with "shmem". So every function of this
 * library has such a name, is always inlined, or ends in a tail call. */
#ifndef TALLY_FORTRAN_ARGUMENTS_H
#define TALLY_FORTRAN_ARGUMENTS_H

#include <shmem.h>
#include <stdbool.h>

#define EXPORT __attribute__((visibility("default")))
#define INLINE static inline __attribute__((always_inline))

/* oshfort defines these when it links a program whose default types are wider than usual. Only their presence counts. */
EXPORT extern const char tally_fortran_integer8[] __attribute__((weak));
EXPORT extern const char tally_fortran_real8[] __attribute__((weak));
EXPORT extern const char tally_fortran_double16[] __attribute__((weak));

#define INTEGER_BYTES (tally_fortran_integer8 ? 8 : 4)
#define REAL_BYTES (tally_fortran_real8 ? 8 : 4)
#define DOUBLE_BYTES (tally_fortran_double16 ? 16 : 8)

/* A function's default INTEGER or LOGICAL result. A caller that expects 4 bytes reads the low half of the register. */
typedef int64_t default_result_t;

/* Prints an error in the runtime's format, and ends the job. */
__attribute__((noreturn, cold, format(printf, 2, 3))) void shmem_fortran_fail(const char *routine, const char *format, ...);

INLINE int64_t load_integer(const void *integer) {
    return INTEGER_BYTES == 8 ? *(const int64_t *)integer : *(const int32_t *)integer;
}

INLINE void store_integer(void *integer, int value) {
    if (INTEGER_BYTES == 8)
        *(int64_t *)integer = value;
    else
        *(int32_t *)integer = value;
}

INLINE int32_t as_int(const char *routine, const char *name, int64_t value) {
    if (value != (int32_t)value) shmem_fortran_fail(routine, "%s is %ld; it must fit in 32 bits", name, (long)value);
    return (int32_t)value;
}

INLINE size_t as_count(const char *routine, const char *name, int64_t value) {
    if (value < 0) shmem_fortran_fail(routine, "%s is %ld; it cannot be negative", name, (long)value);
    return (size_t)value;
}

INLINE ptrdiff_t in_bytes(const char *routine, ptrdiff_t elements, size_t element_bytes) {
    ptrdiff_t bytes;
    if (__builtin_mul_overflow(elements, element_bytes, &bytes))
        shmem_fortran_fail(routine, "%td elements are more than memory can hold; check the counts and strides", elements);
    return bytes;
}

/* An INTEGER array may start between two longs. The Fortran sizes of pSync leave room to skip to the next. */
INLINE long *as_sync_array(void *pSync) { return (long *)(((uintptr_t)pSync + sizeof(long) - 1) & -sizeof(long)); }

/* The module's collectives are subroutines, so a failure that C would return ends the job. */
INLINE void require_success(const char *routine, int status) {
    if (status != 0) shmem_fortran_fail(routine, "the call failed; give a team that this PE belongs to, and arguments that fit it");
}

#endif
