/* Locks in 32 bits. A Fortran lock is a default INTEGER, so C's lock of 64 bits would overwrite its neighbour.
 *
 * This is a Mellor-Crummey and Scott queue, in which each waiter watches its own word. A PE appears in the fields below
 * as its number plus one, since zero means no PE. */
#include "arguments.h"

enum {
    HOME = 0,
    /* This PE holds the lock. */
    HELD = 1,
    /* The PE that waits behind this one. */
    NEXT_SHIFT = 1,
    NEXT = 0x7fff << NEXT_SHIFT,
    /* The last PE of the queue. Only the word on the home PE has this field. */
    TAIL_SHIFT = 16,
    MOST_PES = NEXT >> NEXT_SHIFT,
};

/* Returns this PE's own word. */
INLINE uint32_t check(const char *routine, uint32_t *lock, int me) {
    if (shmem_n_pes() > MOST_PES)
        shmem_fortran_fail(routine, "a Fortran lock serves at most %d PEs; call C's lock routines instead", MOST_PES);
    if (!shmem_addr_accessible(lock, me))
        shmem_fortran_fail(routine, "the lock is not symmetric; give it the SAVE attribute, or put it in a COMMON block");
    return shmem_uint32_atomic_fetch(lock, me);
}

#define ANY_TAIL UINT32_MAX

/* Replaces the tail if it is `expected`, and returns the old one. It leaves the home PE's other fields alone. */
INLINE uint32_t replace_tail(uint32_t *lock, uint32_t expected, uint32_t tail) {
    for (uint32_t word = expected == ANY_TAIL ? 0 : expected << TAIL_SHIFT;;) {
        uint32_t seen = shmem_uint32_atomic_compare_swap(lock, word, (word & (HELD | NEXT)) | tail << TAIL_SHIFT, HOME);
        if (seen == word || (expected != ANY_TAIL && seen >> TAIL_SHIFT != expected)) return seen >> TAIL_SHIFT;
        word = seen;
    }
}

/* Returns this PE's word once it has one of these bits. */
INLINE uint32_t await_bits(uint32_t *lock, uint32_t bits, int me) {
    uint32_t word;
    while (!((word = shmem_uint32_atomic_fetch(lock, me)) & bits)) shmem_uint32_wait_until(lock, SHMEM_CMP_NE, word);
    return word;
}

EXPORT void shmem_set_lock_(uint32_t *lock) {
    int me = shmem_my_pe();
    if (check("shmem_set_lock", lock, me) & (HELD | NEXT))
        shmem_fortran_fail("shmem_set_lock", "this PE already holds the lock, or the lock did not start as 0; "
                                             "clear it or initialize it first");
    uint32_t previous = replace_tail(lock, ANY_TAIL, me + 1);
    if (previous == 0) {
        shmem_uint32_atomic_fetch_or(lock, HELD, me);
    } else {
        shmem_uint32_atomic_fetch_or(lock, (me + 1) << NEXT_SHIFT, previous - 1);
        await_bits(lock, HELD, me);
    }
}

EXPORT default_result_t shmem_test_lock_(uint32_t *lock) {
    int me = shmem_my_pe();
    check("shmem_test_lock", lock, me);
    if (replace_tail(lock, 0, me + 1) != 0) return 1;
    shmem_uint32_atomic_fetch_or(lock, HELD, me);
    return 0;
}

EXPORT void shmem_clear_lock_(uint32_t *lock) {
    int me = shmem_my_pe();
    uint32_t word = check("shmem_clear_lock", lock, me), self = me + 1;
    if (!(word & HELD)) shmem_fortran_fail("shmem_clear_lock", "this PE does not hold the lock; set it first");
    shmem_quiet();
    if (!(word & NEXT) && replace_tail(lock, self, 0) != self) word = await_bits(lock, NEXT, me);
    shmem_uint32_atomic_fetch_and(lock, ~(uint32_t)(HELD | NEXT), me);
    if (word & NEXT) shmem_uint32_atomic_fetch_or(lock, HELD, ((word & NEXT) >> NEXT_SHIFT) - 1);
}
