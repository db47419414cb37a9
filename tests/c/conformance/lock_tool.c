/* A tool that replaces a routine whose calls take volatile data. It is also valid C++. */
#include <shmem.h>
#include <stdio.h>
#ifdef WITH_PSHMEM
#include <pshmem.h>
#endif

void shmem_set_lock(long *lock) { *lock = 7; }

int main(void) {
    long lock = 0, other = 0;
    void (*volatile pointer)(long *) = shmem_set_lock;
    shmem_set_lock(&lock);
    pointer(&other);
    puts(lock == 7 && other == 7 ? "passed" : "failed");
    return 0;
}
