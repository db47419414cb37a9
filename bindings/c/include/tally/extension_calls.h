/* Generated from api.table; do not edit. Include <shmem.h> or <shmemx.h>, not this file. */
#ifdef __cplusplus
extern "C++" {
#define TALLY_FAMILY(NAME, TYPE) \
    extern "C" TALLY_API int tally_call_shmemx_##NAME##_sum_reduce_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce, shmemx_cntr_t cntr) __asm__("shmemx_" #NAME "_sum_reduce_nb"); template <class = void> int tally_call_shmemx_##NAME##_sum_reduce_nb(shmem_team_t team, tally_complex_pointer<TYPE> dest, tally_complex_pointer<const TYPE> source, size_t nreduce, shmemx_cntr_t cntr) { return (shmemx_##NAME##_sum_reduce_nb)(team, dest, source, nreduce, cntr); } \
    extern "C" TALLY_API int tally_call_shmemx_##NAME##_prod_reduce_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce, shmemx_cntr_t cntr) __asm__("shmemx_" #NAME "_prod_reduce_nb"); template <class = void> int tally_call_shmemx_##NAME##_prod_reduce_nb(shmem_team_t team, tally_complex_pointer<TYPE> dest, tally_complex_pointer<const TYPE> source, size_t nreduce, shmemx_cntr_t cntr) { return (shmemx_##NAME##_prod_reduce_nb)(team, dest, source, nreduce, cntr); }
TALLY_EACH_COMPLEX(TALLY_FAMILY)
#undef TALLY_FAMILY
}
#define shmemx_complexd_sum_reduce_nb(...) TALLY_CALL(shmemx_complexd_sum_reduce_nb, __VA_ARGS__)
#define shmemx_complexf_sum_reduce_nb(...) TALLY_CALL(shmemx_complexf_sum_reduce_nb, __VA_ARGS__)
#define shmemx_complexd_prod_reduce_nb(...) TALLY_CALL(shmemx_complexd_prod_reduce_nb, __VA_ARGS__)
#define shmemx_complexf_prod_reduce_nb(...) TALLY_CALL(shmemx_complexf_prod_reduce_nb, __VA_ARGS__)
#elif __STDC_VERSION__ < 201112L
#endif
