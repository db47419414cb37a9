/* The atomic and the waits whose variable is a default INTEGER, of either size. */
#include "arguments.h"

EXPORT default_result_t shmem_swap_(void *dest, const void *value, const void *pe) {
    int target = as_int("shmem_swap", "pe", load_integer(pe));
    if (INTEGER_BYTES == 8) return shmem_int64_atomic_swap(dest, load_integer(value), target);
    return shmem_int32_atomic_swap(dest, load_integer(value), target);
}

INLINE void wait_until(void *ivar, int cmp, int64_t cmp_value) {
    if (INTEGER_BYTES == 8)
        shmem_int64_wait_until((int64_t *)ivar, cmp, cmp_value);
    else
        shmem_int32_wait_until((int32_t *)ivar, cmp, cmp_value);
}

EXPORT void shmem_wait_(void *ivar, const void *cmp_value) { wait_until(ivar, SHMEM_CMP_NE, load_integer(cmp_value)); }

EXPORT void shmem_wait_until_(void *ivar, const void *cmp, const void *cmp_value) {
    wait_until(ivar, as_int("shmem_wait_until", "cmp", load_integer(cmp)), load_integer(cmp_value));
}
