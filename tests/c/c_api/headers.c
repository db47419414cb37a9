/* Compiled, never run: every header, twice over, in each dialect. */
#include <mpp/pshmem.h>
#include <mpp/shmem.h>
#include <mpp/shmemx.h>
#include <pshmem.h>
#include <shmem.h>
#include <shmemx.h>

shmem_team_t teams[] = {SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED, SHMEM_TEAM_INVALID};
shmem_ctx_t contexts[] = {SHMEM_CTX_DEFAULT, SHMEM_CTX_INVALID};
long p_sync[_SHMEM_REDUCE_SYNC_SIZE] = {_SHMEM_SYNC_VALUE};
char vendor[_SHMEM_MAX_NAME_LEN] = _SHMEM_VENDOR_STRING;
int my_pe, num_pes;

#if SHMEM_MAJOR_VERSION != 1 || SHMEM_MINOR_VERSION != 6 || SHMEM_THREAD_SINGLE >= SHMEM_THREAD_MULTIPLE
#error the constants must work in the preprocessor
#endif

int calls(const double *constant) {
    shmem_wait_until(p_sync, SHMEM_CMP_EQ, 0);
    shmem_sync(0, 0, 1, p_sync);
#if __cplusplus >= 201103L || __STDC_VERSION__ >= 201112L
    shmem_sync(teams[0]);
    shmem_p(&my_pe, (int)shmem_g(contexts[0], constant, shmem_g(&num_pes, 0)), 0);
    shmem_wait_until(&my_pe, SHMEM_CMP_EQ, 0);
#endif
#if __STDC_VERSION__ >= 201112L
    shmem_put(p_sync, ((long[]){1, 2, 3}), 3, 0);
#endif
    shmem_global_exit((int)*constant);
}
