/* Loads the library that the argument names, as an interpreter would, and unloads it again. */
#include <dlfcn.h>
#include <shmem.h>

#include "../check.h"

#define LOADED(name) ((__typeof__(name) *)dlsym(library, #name))

static int global;

int main(int argc, char **argv) {
    CHECK(argc == 2 && !dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD));
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    CHECK(library);
    LOADED(shmem_init)();
    int me = LOADED(shmem_my_pe)(), *heap = LOADED(shmem_malloc)(sizeof(int));
    LOADED(shmem_int_p)(heap, 10 + me, 1 - me);
    LOADED(shmem_int_p)(&global, 20 + me, 1 - me);
    LOADED(shmem_barrier_all)();
    CHECK(*heap == 11 - me && global == 21 - me);
    LOADED(shmem_finalize)();
    CHECK(dlclose(library) == 0);
    return 0;
}
