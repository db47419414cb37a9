/* Generated from api.table; do not edit. Include <shmem.h> or <shmemx.h>, not this file. */
#ifdef TALLY_WATCHED_UNIONS
#pragma GCC system_header
#endif

/* Setup and queries */
TALLY_API void TALLY_NAME(shmem_init)(void);
TALLY_API int TALLY_NAME(shmem_init_thread)(int requested, int *provided);
TALLY_API void TALLY_NAME(shmem_finalize)(void);
TALLY_API void TALLY_NAME(shmem_query_initialized)(int *initialized);
TALLY_API void TALLY_NAME(shmem_query_thread)(int *provided);
TALLY_API TALLY_NORETURN void TALLY_NAME(shmem_global_exit)(int status);
TALLY_API int TALLY_NAME(shmem_my_pe)(void);
TALLY_API int TALLY_NAME(shmem_n_pes)(void);
TALLY_API int TALLY_NAME(shmem_pe_accessible)(int pe);
TALLY_API int TALLY_NAME(shmem_addr_accessible)(const void *addr, int pe);
TALLY_API void *TALLY_NAME(shmem_ptr)(const void *dest, int pe);
TALLY_API void *TALLY_NAME(shmem_team_ptr)(shmem_team_t team, const void *dest, int pe);
TALLY_API void TALLY_NAME(shmem_info_get_version)(int *major, int *minor);
TALLY_API void TALLY_NAME(shmem_info_get_name)(char *name);
TALLY_API void TALLY_NAME(shmem_pcontrol)(int level, ...);

/* The symmetric heap */
TALLY_API void *TALLY_NAME(shmem_malloc)(size_t size);
TALLY_API void *TALLY_NAME(shmem_calloc)(size_t count, size_t size);
TALLY_API void *TALLY_NAME(shmem_align)(size_t alignment, size_t size);
TALLY_API void *TALLY_NAME(shmem_malloc_with_hints)(size_t size, long hints);
TALLY_API void *TALLY_NAME(shmem_realloc)(void *ptr, size_t size);
TALLY_API void TALLY_NAME(shmem_free)(void *ptr);

/* Teams */
TALLY_API int TALLY_NAME(shmem_team_my_pe)(shmem_team_t team);
TALLY_API int TALLY_NAME(shmem_team_n_pes)(shmem_team_t team);
TALLY_API int TALLY_NAME(shmem_team_get_config)(shmem_team_t team, long config_mask, shmem_team_config_t *config);
TALLY_API int TALLY_NAME(shmem_team_translate_pe)(shmem_team_t src_team, int src_pe, shmem_team_t dest_team);
TALLY_API int TALLY_NAME(shmem_team_split_strided)(shmem_team_t parent_team, int start, int stride, int size, const shmem_team_config_t *config, long config_mask, shmem_team_t *new_team);
TALLY_API int TALLY_NAME(shmem_team_split_2d)(shmem_team_t parent_team, int xrange, const shmem_team_config_t *xaxis_config, long xaxis_mask, shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config, long yaxis_mask, shmem_team_t *yaxis_team);
TALLY_API void TALLY_NAME(shmem_team_destroy)(shmem_team_t team);

/* Contexts, sessions and ordering */
TALLY_API int TALLY_NAME(shmem_ctx_create)(long options, shmem_ctx_t *ctx);
TALLY_API int TALLY_NAME(shmem_team_create_ctx)(shmem_team_t team, long options, shmem_ctx_t *ctx);
TALLY_API void TALLY_NAME(shmem_ctx_destroy)(shmem_ctx_t ctx);
TALLY_API int TALLY_NAME(shmem_ctx_get_team)(shmem_ctx_t ctx, shmem_team_t *team);
TALLY_API void TALLY_NAME(shmem_ctx_session_start)(shmem_ctx_t ctx, long options, const shmem_ctx_session_config_t *config, long config_mask);
TALLY_API void TALLY_NAME(shmem_ctx_session_stop)(shmem_ctx_t ctx);
TALLY_API void TALLY_NAME(shmem_fence)(void);
TALLY_API void TALLY_NAME(shmem_ctx_fence)(shmem_ctx_t ctx);
TALLY_API void TALLY_NAME(shmem_quiet)(void);
TALLY_API void TALLY_NAME(shmem_ctx_quiet)(shmem_ctx_t ctx);
TALLY_API void TALLY_NAME(shmem_pe_quiet)(const int *target_pes, size_t npes);
TALLY_API void TALLY_NAME(shmem_ctx_pe_quiet)(shmem_ctx_t ctx, const int *target_pes, size_t npes);

/* Remote memory access */
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API void TALLY_NAME(shmem_##NAME##_put)(TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_put)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_get)(TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_get)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_put_nbi)(TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_put_nbi)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_get_nbi)(TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_get_nbi)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_p)(TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_p)(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_g)(const TYPE *source, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_ctx_##NAME##_g)(shmem_ctx_t ctx, const TYPE *source, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_iput)(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_iput)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_iget)(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_iget)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_ibput)(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_ibput)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_ibget)(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_ibget)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe);
TALLY_EACH_RMA(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API void TALLY_NAME(shmem_put##NAME)(TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_put##NAME)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_get##NAME)(TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_get##NAME)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_put##NAME##_nbi)(TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_put##NAME##_nbi)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_get##NAME##_nbi)(TYPE *dest, const TYPE *source, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_get##NAME##_nbi)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, int pe);
TALLY_EACH_UNTYPED(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API void TALLY_NAME(shmem_iput##NAME)(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_iput##NAME)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_iget##NAME)(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_iget##NAME)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe); \
    TALLY_API void TALLY_NAME(shmem_ibput##NAME)(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_ibput##NAME)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe); \
    TALLY_API void TALLY_NAME(shmem_ibget##NAME)(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_ibget##NAME)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe);
TALLY_EACH_SIZED(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Atomics */
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_atomic_fetch)(const TYPE *source, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_ctx_##NAME##_atomic_fetch)(shmem_ctx_t ctx, const TYPE *source, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_set)(TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_set)(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_atomic_swap)(TYPE *dest, TYPE value, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_ctx_##NAME##_atomic_swap)(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_fetch_nbi)(TYPE *fetch, const TYPE *source, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_fetch_nbi)(shmem_ctx_t ctx, TYPE *fetch, const TYPE *source, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_swap_nbi)(TYPE *fetch, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_swap_nbi)(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe);
TALLY_EACH_EXT(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_atomic_compare_swap)(TYPE *dest, TYPE cond, TYPE value, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_ctx_##NAME##_atomic_compare_swap)(shmem_ctx_t ctx, TYPE *dest, TYPE cond, TYPE value, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_atomic_fetch_inc)(TYPE *dest, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_ctx_##NAME##_atomic_fetch_inc)(shmem_ctx_t ctx, TYPE *dest, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_inc)(TYPE *dest, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_inc)(shmem_ctx_t ctx, TYPE *dest, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_atomic_fetch_add)(TYPE *dest, TYPE value, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_ctx_##NAME##_atomic_fetch_add)(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_add)(TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_add)(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_compare_swap_nbi)(TYPE *fetch, TYPE *dest, TYPE cond, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_compare_swap_nbi)(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE cond, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_fetch_inc_nbi)(TYPE *fetch, TYPE *dest, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_fetch_inc_nbi)(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_fetch_add_nbi)(TYPE *fetch, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_fetch_add_nbi)(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe);
TALLY_EACH_AMO(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_atomic_fetch_and)(TYPE *dest, TYPE value, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_ctx_##NAME##_atomic_fetch_and)(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_atomic_fetch_or)(TYPE *dest, TYPE value, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_ctx_##NAME##_atomic_fetch_or)(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_atomic_fetch_xor)(TYPE *dest, TYPE value, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_ctx_##NAME##_atomic_fetch_xor)(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_and)(TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_and)(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_or)(TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_or)(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_xor)(TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_xor)(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_fetch_and_nbi)(TYPE *fetch, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_fetch_and_nbi)(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_fetch_or_nbi)(TYPE *fetch, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_fetch_or_nbi)(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_atomic_fetch_xor_nbi)(TYPE *fetch, TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_atomic_fetch_xor_nbi)(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe);
TALLY_EACH_BIT(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Signals */
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API void TALLY_NAME(shmem_##NAME##_put_signal)(TYPE *dest, const TYPE *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_put_signal)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_put_signal_nbi)(TYPE *dest, const TYPE *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_##NAME##_put_signal_nbi)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe);
TALLY_EACH_RMA(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API void TALLY_NAME(shmem_put##NAME##_signal)(TYPE *dest, const TYPE *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_put##NAME##_signal)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe); \
    TALLY_API void TALLY_NAME(shmem_put##NAME##_signal_nbi)(TYPE *dest, const TYPE *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe); \
    TALLY_API void TALLY_NAME(shmem_ctx_put##NAME##_signal_nbi)(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe);
TALLY_EACH_UNTYPED(TALLY_FAMILY)
#undef TALLY_FAMILY
TALLY_API void TALLY_NAME(shmem_signal_add)(uint64_t *sig_addr, uint64_t signal, int pe);
TALLY_API void TALLY_NAME(shmem_ctx_signal_add)(shmem_ctx_t ctx, uint64_t *sig_addr, uint64_t signal, int pe);
TALLY_API void TALLY_NAME(shmem_signal_set)(uint64_t *sig_addr, uint64_t signal, int pe);
TALLY_API void TALLY_NAME(shmem_ctx_signal_set)(shmem_ctx_t ctx, uint64_t *sig_addr, uint64_t signal, int pe);
TALLY_API uint64_t TALLY_NAME(shmem_signal_fetch)(TALLY_WATCHED(tally_watched_uint64_t, const uint64_t) sig_addr);
TALLY_API uint64_t TALLY_NAME(shmem_signal_wait_until)(TALLY_WATCHED(tally_watched_uint64_t, uint64_t) sig_addr, int cmp, uint64_t cmp_value);

/* Locks */
TALLY_API void TALLY_NAME(shmem_set_lock)(TALLY_WATCHED(tally_watched_long_t, long) lock);
TALLY_API void TALLY_NAME(shmem_clear_lock)(TALLY_WATCHED(tally_watched_long_t, long) lock);
TALLY_API int TALLY_NAME(shmem_test_lock)(TALLY_WATCHED(tally_watched_long_t, long) lock);

/* Wait and test. The array forms take short and unsigned short too, which is more than the standard asks. */
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API void TALLY_NAME(shmem_##NAME##_wait_until)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivar, int cmp, TYPE cmp_value); \
    TALLY_API int TALLY_NAME(shmem_##NAME##_test)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivar, int cmp, TYPE cmp_value); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_wait_until_all)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value); \
    TALLY_API int TALLY_NAME(shmem_##NAME##_test_all)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value); \
    TALLY_API size_t TALLY_NAME(shmem_##NAME##_wait_until_any)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value); \
    TALLY_API size_t TALLY_NAME(shmem_##NAME##_test_any)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value); \
    TALLY_API size_t TALLY_NAME(shmem_##NAME##_wait_until_some)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivars, size_t nelems, size_t *indices, const int *status, int cmp, TYPE cmp_value); \
    TALLY_API size_t TALLY_NAME(shmem_##NAME##_test_some)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivars, size_t nelems, size_t *indices, const int *status, int cmp, TYPE cmp_value); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_wait_until_all_vector)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values); \
    TALLY_API int TALLY_NAME(shmem_##NAME##_test_all_vector)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values); \
    TALLY_API size_t TALLY_NAME(shmem_##NAME##_wait_until_any_vector)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values); \
    TALLY_API size_t TALLY_NAME(shmem_##NAME##_test_any_vector)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values); \
    TALLY_API size_t TALLY_NAME(shmem_##NAME##_wait_until_some_vector)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivars, size_t nelems, size_t *indices, const int *status, int cmp, const TYPE *cmp_values); \
    TALLY_API size_t TALLY_NAME(shmem_##NAME##_test_some_vector)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivars, size_t nelems, size_t *indices, const int *status, int cmp, const TYPE *cmp_values);
TALLY_EACH_P2P(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Collectives */
TALLY_API void TALLY_NAME(shmem_barrier_all)(void);
TALLY_API void TALLY_NAME(shmem_sync_all)(void);
TALLY_API int TALLY_NAME(shmem_team_sync)(shmem_team_t team);
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API int TALLY_NAME(shmem_##NAME##_broadcast)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems, int PE_root); \
    TALLY_API int TALLY_NAME(shmem_##NAME##_collect)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems); \
    TALLY_API int TALLY_NAME(shmem_##NAME##_fcollect)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems); \
    TALLY_API int TALLY_NAME(shmem_##NAME##_alltoall)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems); \
    TALLY_API int TALLY_NAME(shmem_##NAME##_alltoalls)(shmem_team_t team, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems);
TALLY_EACH_RMA(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API int TALLY_NAME(shmem_broadcast##NAME)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems, int PE_root); \
    TALLY_API int TALLY_NAME(shmem_collect##NAME)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems); \
    TALLY_API int TALLY_NAME(shmem_fcollect##NAME)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems); \
    TALLY_API int TALLY_NAME(shmem_alltoall##NAME)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems); \
    TALLY_API int TALLY_NAME(shmem_alltoalls##NAME)(shmem_team_t team, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems);
TALLY_EACH_MEM(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API int TALLY_NAME(shmem_##NAME##_and_reduce)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce); \
    TALLY_API int TALLY_NAME(shmem_##NAME##_or_reduce)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce); \
    TALLY_API int TALLY_NAME(shmem_##NAME##_xor_reduce)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce);
TALLY_EACH_R_BIT(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API int TALLY_NAME(shmem_##NAME##_max_reduce)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce); \
    TALLY_API int TALLY_NAME(shmem_##NAME##_min_reduce)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce);
TALLY_EACH_ORD(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API int TALLY_NAME(shmem_##NAME##_sum_reduce)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce); \
    TALLY_API int TALLY_NAME(shmem_##NAME##_prod_reduce)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce); \
    TALLY_API int TALLY_NAME(shmem_##NAME##_sum_inscan)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems); \
    TALLY_API int TALLY_NAME(shmem_##NAME##_sum_exscan)(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems);
TALLY_EACH_SUM(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Deprecated: collectives on active sets */
TALLY_API void TALLY_NAME(shmem_barrier)(int PE_start, int logPE_stride, int PE_size, long *pSync);
TALLY_API void TALLY_NAME(shmem_sync)(int PE_start, int logPE_stride, int PE_size, long *pSync);
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API void TALLY_NAME(shmem_broadcast##NAME)(TYPE *dest, const TYPE *source, size_t nelems, int PE_root, int PE_start, int logPE_stride, int PE_size, long *pSync); \
    TALLY_API void TALLY_NAME(shmem_collect##NAME)(TYPE *dest, const TYPE *source, size_t nelems, int PE_start, int logPE_stride, int PE_size, long *pSync); \
    TALLY_API void TALLY_NAME(shmem_fcollect##NAME)(TYPE *dest, const TYPE *source, size_t nelems, int PE_start, int logPE_stride, int PE_size, long *pSync); \
    TALLY_API void TALLY_NAME(shmem_alltoall##NAME)(TYPE *dest, const TYPE *source, size_t nelems, int PE_start, int logPE_stride, int PE_size, long *pSync); \
    TALLY_API void TALLY_NAME(shmem_alltoalls##NAME)(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int PE_start, int logPE_stride, int PE_size, long *pSync);
TALLY_EACH_A_SIZED(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API void TALLY_NAME(shmem_##NAME##_and_to_all)(TYPE *dest, const TYPE *source, int nreduce, int PE_start, int logPE_stride, int PE_size, TYPE *pWrk, long *pSync); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_or_to_all)(TYPE *dest, const TYPE *source, int nreduce, int PE_start, int logPE_stride, int PE_size, TYPE *pWrk, long *pSync); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_xor_to_all)(TYPE *dest, const TYPE *source, int nreduce, int PE_start, int logPE_stride, int PE_size, TYPE *pWrk, long *pSync);
TALLY_EACH_A_BIT(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API void TALLY_NAME(shmem_##NAME##_max_to_all)(TYPE *dest, const TYPE *source, int nreduce, int PE_start, int logPE_stride, int PE_size, TYPE *pWrk, long *pSync); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_min_to_all)(TYPE *dest, const TYPE *source, int nreduce, int PE_start, int logPE_stride, int PE_size, TYPE *pWrk, long *pSync);
TALLY_EACH_A_ORD(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API void TALLY_NAME(shmem_##NAME##_sum_to_all)(TYPE *dest, const TYPE *source, int nreduce, int PE_start, int logPE_stride, int PE_size, TYPE *pWrk, long *pSync); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_prod_to_all)(TYPE *dest, const TYPE *source, int nreduce, int PE_start, int logPE_stride, int PE_size, TYPE *pWrk, long *pSync);
TALLY_EACH_A_SUM(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Deprecated: older names. The atomics take every type of their successors, which is more than the standard asks. */
TALLY_API void TALLY_NAME(start_pes)(int npes);
TALLY_API int TALLY_NAME(_my_pe)(void);
TALLY_API int TALLY_NAME(_num_pes)(void);
TALLY_API void *TALLY_NAME(shmalloc)(size_t size);
TALLY_API void *TALLY_NAME(shmemalign)(size_t alignment, size_t size);
TALLY_API void *TALLY_NAME(shrealloc)(void *ptr, size_t size);
TALLY_API void TALLY_NAME(shfree)(void *ptr);
TALLY_API void TALLY_NAME(shmem_wait)(TALLY_WATCHED(tally_watched_long_t, long) ivar, long cmp_value);
TALLY_API void TALLY_NAME(shmem_wait_until)(TALLY_WATCHED(tally_watched_long_t, long) ivar, int cmp, long cmp_value);
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API void TALLY_NAME(shmem_##NAME##_wait)(TALLY_WATCHED(tally_watched_##NAME##_t, TYPE) ivar, TYPE cmp_value);
TALLY_EACH_A_BIT(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_fetch)(const TYPE *source, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_swap)(TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_set)(TYPE *dest, TYPE value, int pe);
TALLY_EACH_EXT(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_cswap)(TYPE *dest, TYPE cond, TYPE value, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_finc)(TYPE *dest, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_inc)(TYPE *dest, int pe); \
    TALLY_API TYPE TALLY_NAME(shmem_##NAME##_fadd)(TYPE *dest, TYPE value, int pe); \
    TALLY_API void TALLY_NAME(shmem_##NAME##_add)(TYPE *dest, TYPE value, int pe);
TALLY_EACH_AMO(TALLY_FAMILY)
#undef TALLY_FAMILY

/* No longer standard. Caches are coherent, so these do nothing. */
TALLY_API void TALLY_NAME(shmem_clear_cache_inv)(void);
TALLY_API void TALLY_NAME(shmem_set_cache_inv)(void);
TALLY_API void TALLY_NAME(shmem_udcflush)(void);
TALLY_API void TALLY_NAME(shmem_clear_cache_line_inv)(void *target);
TALLY_API void TALLY_NAME(shmem_set_cache_line_inv)(void *target);
TALLY_API void TALLY_NAME(shmem_udcflush_line)(void *target);
