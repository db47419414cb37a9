/* Puts, atomics and waits on .data and .bss, however the program was linked. Prints where they are.
   With -DHUGE_BYTES=N there is also a .bss array of that size, which must stay almost untouched. */
#include <shmem.h>
#include <sys/mman.h>

#include "../check.h"

long initialised = 7;
static long zeroed;

#ifdef HUGE_BYTES
static _Alignas(65536) char huge[HUGE_BYTES];

static void use_huge_array(int me, int left, int right) {
    static unsigned char resident[HUGE_BYTES / 4096];
    size_t page = sysconf(_SC_PAGESIZE), resident_bytes = 0;
    shmem_char_p(&huge[HUGE_BYTES - 1], me + 1, right);
    shmem_barrier_all();
    CHECK(huge[HUGE_BYTES - 1] == left + 1 && shmem_char_g(&huge[HUGE_BYTES / 2], right) == 9);
    CHECK(mincore(huge, HUGE_BYTES, resident) == 0);
    for (size_t i = 0; i < HUGE_BYTES / page; i++) resident_bytes += (resident[i] & 1) * page;
    CHECK(resident_bytes < HUGE_BYTES / 64);
}
#endif

int main(void) {
    static int local_static = 3;
#ifdef HUGE_BYTES
    huge[HUGE_BYTES / 2] = 9;
#endif
    shmem_init();
    int me = shmem_my_pe(), n_pes = shmem_n_pes(), left = (me + n_pes - 1) % n_pes, right = (me + 1) % n_pes;
    CHECK(shmem_long_atomic_fetch_add(&initialised, 1, right) == 7);
    shmem_int_p(&local_static, me, right);
    shmem_fence();
    shmem_long_p(&zeroed, 1, right);
    shmem_long_wait_until(&zeroed, SHMEM_CMP_EQ, 1);
    CHECK(initialised == 8 && local_static == left);
#ifdef HUGE_BYTES
    use_huge_array(me, left, right);
#endif
    printf("%p\n", (void *)&initialised);
    shmem_finalize();
    CHECK(initialised == 8 && zeroed == 1);
    return 0;
}
