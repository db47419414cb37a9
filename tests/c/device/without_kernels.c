/* A job that does not serve kernels refuses what needs that. With an argument, it asks for them in vain. */
#include <shmemg.h>

#include "../check.h"

int main(int count, __attribute__((unused)) char **arguments) {
    int provided;
    shmem_ctx_t ctx;
    CHECK(shmem_init_thread(SHMEM_DEVICE_HOST_INIT | (count > 1 ? SHMEM_DEVICE_KERNEL_INIT : 0), &provided) == 0);
    CHECK(provided & SHMEM_DEVICE_HOST_INIT && !(provided & SHMEM_DEVICE_KERNEL_INIT));
    CHECK(shmem_ctx_create(SHMEM_DEVICE_CTX, &ctx) != 0 && ctx == SHMEM_CTX_INVALID);
    CHECK(shmemx_cumodule_init(NULL) != 0);
    CHECK(shmemg_malloc(8) != NULL);
    shmem_finalize();
}
