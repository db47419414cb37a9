/* Generated from api.table; do not edit. Include <shmem.h> or <shmemx.h>, not this file. */
#ifdef __cplusplus
extern "C++" {
#define TALLY_FAMILY(NAME, TYPE) \
    template <class = void> void shmem_wait_until(volatile TYPE *ivar, int cmp, TYPE cmp_value) { return (shmem_##NAME##_wait_until)(const_cast<TYPE *>(ivar), cmp, cmp_value); } \
    template <class = void> int shmem_test(volatile TYPE *ivar, int cmp, TYPE cmp_value) { return (shmem_##NAME##_test)(const_cast<TYPE *>(ivar), cmp, cmp_value); } \
    template <class = void> void shmem_wait_until_all(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) { return (shmem_##NAME##_wait_until_all)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_value); } \
    template <class = void> int shmem_test_all(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) { return (shmem_##NAME##_test_all)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_value); } \
    template <class = void> size_t shmem_wait_until_any(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) { return (shmem_##NAME##_wait_until_any)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_value); } \
    template <class = void> size_t shmem_test_any(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) { return (shmem_##NAME##_test_any)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_value); } \
    template <class = void> size_t shmem_wait_until_some(volatile TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, TYPE cmp_value) { return (shmem_##NAME##_wait_until_some)(const_cast<TYPE *>(ivars), nelems, indices, status, cmp, cmp_value); } \
    template <class = void> size_t shmem_test_some(volatile TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, TYPE cmp_value) { return (shmem_##NAME##_test_some)(const_cast<TYPE *>(ivars), nelems, indices, status, cmp, cmp_value); } \
    template <class = void> void shmem_wait_until_all_vector(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) { return (shmem_##NAME##_wait_until_all_vector)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_values); } \
    template <class = void> int shmem_test_all_vector(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) { return (shmem_##NAME##_test_all_vector)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_values); } \
    template <class = void> size_t shmem_wait_until_any_vector(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) { return (shmem_##NAME##_wait_until_any_vector)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_values); } \
    template <class = void> size_t shmem_test_any_vector(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) { return (shmem_##NAME##_test_any_vector)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_values); } \
    template <class = void> size_t shmem_wait_until_some_vector(volatile TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, const TYPE *cmp_values) { return (shmem_##NAME##_wait_until_some_vector)(const_cast<TYPE *>(ivars), nelems, indices, status, cmp, cmp_values); } \
    template <class = void> size_t shmem_test_some_vector(volatile TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, const TYPE *cmp_values) { return (shmem_##NAME##_test_some_vector)(const_cast<TYPE *>(ivars), nelems, indices, status, cmp, cmp_values); }
TALLY_DISTINCT_P2P(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    template <class = void> int shmem_sum_reduce(shmem_team_t team, tally_complex_pointer<TYPE> dest, tally_complex_pointer<const TYPE> source, size_t nreduce) { return (shmem_##NAME##_sum_reduce)(team, dest, source, nreduce); } \
    template <class = void> int shmem_prod_reduce(shmem_team_t team, tally_complex_pointer<TYPE> dest, tally_complex_pointer<const TYPE> source, size_t nreduce) { return (shmem_##NAME##_prod_reduce)(team, dest, source, nreduce); } \
    template <class = void> int shmem_sum_inscan(shmem_team_t team, tally_complex_pointer<TYPE> dest, tally_complex_pointer<const TYPE> source, size_t nelems) { return (shmem_##NAME##_sum_inscan)(team, dest, source, nelems); } \
    template <class = void> int shmem_sum_exscan(shmem_team_t team, tally_complex_pointer<TYPE> dest, tally_complex_pointer<const TYPE> source, size_t nelems) { return (shmem_##NAME##_sum_exscan)(team, dest, source, nelems); }
TALLY_DISTINCT_COMPLEX(TALLY_FAMILY)
#undef TALLY_FAMILY
extern "C" TALLY_API uint64_t tally_call_shmem_signal_fetch(const uint64_t *sig_addr) __asm__("shmem_signal_fetch"); template <class = void> uint64_t tally_call_shmem_signal_fetch(volatile const uint64_t *sig_addr) { return (shmem_signal_fetch)(const_cast<const uint64_t *>(sig_addr)); }
extern "C" TALLY_API uint64_t tally_call_shmem_signal_wait_until(uint64_t *sig_addr, int cmp, uint64_t cmp_value) __asm__("shmem_signal_wait_until"); template <class = void> uint64_t tally_call_shmem_signal_wait_until(volatile uint64_t *sig_addr, int cmp, uint64_t cmp_value) { return (shmem_signal_wait_until)(const_cast<uint64_t *>(sig_addr), cmp, cmp_value); }
extern "C" TALLY_API void tally_call_shmem_set_lock(long *lock) __asm__("shmem_set_lock"); template <class = void> void tally_call_shmem_set_lock(volatile long *lock) { return (shmem_set_lock)(const_cast<long *>(lock)); }
extern "C" TALLY_API void tally_call_shmem_clear_lock(long *lock) __asm__("shmem_clear_lock"); template <class = void> void tally_call_shmem_clear_lock(volatile long *lock) { return (shmem_clear_lock)(const_cast<long *>(lock)); }
extern "C" TALLY_API int tally_call_shmem_test_lock(long *lock) __asm__("shmem_test_lock"); template <class = void> int tally_call_shmem_test_lock(volatile long *lock) { return (shmem_test_lock)(const_cast<long *>(lock)); }
#define TALLY_FAMILY(NAME, TYPE) \
    extern "C" TALLY_API void tally_call_shmem_##NAME##_wait_until(TYPE *ivar, int cmp, TYPE cmp_value) __asm__("shmem_" #NAME "_wait_until"); template <class = void> void tally_call_shmem_##NAME##_wait_until(volatile TYPE *ivar, int cmp, TYPE cmp_value) { return (shmem_##NAME##_wait_until)(const_cast<TYPE *>(ivar), cmp, cmp_value); } \
    extern "C" TALLY_API int tally_call_shmem_##NAME##_test(TYPE *ivar, int cmp, TYPE cmp_value) __asm__("shmem_" #NAME "_test"); template <class = void> int tally_call_shmem_##NAME##_test(volatile TYPE *ivar, int cmp, TYPE cmp_value) { return (shmem_##NAME##_test)(const_cast<TYPE *>(ivar), cmp, cmp_value); } \
    extern "C" TALLY_API void tally_call_shmem_##NAME##_wait_until_all(TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) __asm__("shmem_" #NAME "_wait_until_all"); template <class = void> void tally_call_shmem_##NAME##_wait_until_all(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) { return (shmem_##NAME##_wait_until_all)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_value); } \
    extern "C" TALLY_API int tally_call_shmem_##NAME##_test_all(TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) __asm__("shmem_" #NAME "_test_all"); template <class = void> int tally_call_shmem_##NAME##_test_all(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) { return (shmem_##NAME##_test_all)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_value); } \
    extern "C" TALLY_API size_t tally_call_shmem_##NAME##_wait_until_any(TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) __asm__("shmem_" #NAME "_wait_until_any"); template <class = void> size_t tally_call_shmem_##NAME##_wait_until_any(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) { return (shmem_##NAME##_wait_until_any)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_value); } \
    extern "C" TALLY_API size_t tally_call_shmem_##NAME##_test_any(TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) __asm__("shmem_" #NAME "_test_any"); template <class = void> size_t tally_call_shmem_##NAME##_test_any(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) { return (shmem_##NAME##_test_any)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_value); } \
    extern "C" TALLY_API size_t tally_call_shmem_##NAME##_wait_until_some(TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, TYPE cmp_value) __asm__("shmem_" #NAME "_wait_until_some"); template <class = void> size_t tally_call_shmem_##NAME##_wait_until_some(volatile TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, TYPE cmp_value) { return (shmem_##NAME##_wait_until_some)(const_cast<TYPE *>(ivars), nelems, indices, status, cmp, cmp_value); } \
    extern "C" TALLY_API size_t tally_call_shmem_##NAME##_test_some(TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, TYPE cmp_value) __asm__("shmem_" #NAME "_test_some"); template <class = void> size_t tally_call_shmem_##NAME##_test_some(volatile TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, TYPE cmp_value) { return (shmem_##NAME##_test_some)(const_cast<TYPE *>(ivars), nelems, indices, status, cmp, cmp_value); } \
    extern "C" TALLY_API void tally_call_shmem_##NAME##_wait_until_all_vector(TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) __asm__("shmem_" #NAME "_wait_until_all_vector"); template <class = void> void tally_call_shmem_##NAME##_wait_until_all_vector(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) { return (shmem_##NAME##_wait_until_all_vector)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_values); } \
    extern "C" TALLY_API int tally_call_shmem_##NAME##_test_all_vector(TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) __asm__("shmem_" #NAME "_test_all_vector"); template <class = void> int tally_call_shmem_##NAME##_test_all_vector(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) { return (shmem_##NAME##_test_all_vector)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_values); } \
    extern "C" TALLY_API size_t tally_call_shmem_##NAME##_wait_until_any_vector(TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) __asm__("shmem_" #NAME "_wait_until_any_vector"); template <class = void> size_t tally_call_shmem_##NAME##_wait_until_any_vector(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) { return (shmem_##NAME##_wait_until_any_vector)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_values); } \
    extern "C" TALLY_API size_t tally_call_shmem_##NAME##_test_any_vector(TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) __asm__("shmem_" #NAME "_test_any_vector"); template <class = void> size_t tally_call_shmem_##NAME##_test_any_vector(volatile TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) { return (shmem_##NAME##_test_any_vector)(const_cast<TYPE *>(ivars), nelems, status, cmp, cmp_values); } \
    extern "C" TALLY_API size_t tally_call_shmem_##NAME##_wait_until_some_vector(TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, const TYPE *cmp_values) __asm__("shmem_" #NAME "_wait_until_some_vector"); template <class = void> size_t tally_call_shmem_##NAME##_wait_until_some_vector(volatile TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, const TYPE *cmp_values) { return (shmem_##NAME##_wait_until_some_vector)(const_cast<TYPE *>(ivars), nelems, indices, status, cmp, cmp_values); } \
    extern "C" TALLY_API size_t tally_call_shmem_##NAME##_test_some_vector(TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, const TYPE *cmp_values) __asm__("shmem_" #NAME "_test_some_vector"); template <class = void> size_t tally_call_shmem_##NAME##_test_some_vector(volatile TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, const TYPE *cmp_values) { return (shmem_##NAME##_test_some_vector)(const_cast<TYPE *>(ivars), nelems, indices, status, cmp, cmp_values); }
TALLY_EACH_P2P(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    extern "C" TALLY_API int tally_call_shmem_##NAME##_sum_reduce(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce) __asm__("shmem_" #NAME "_sum_reduce"); template <class = void> int tally_call_shmem_##NAME##_sum_reduce(shmem_team_t team, tally_complex_pointer<TYPE> dest, tally_complex_pointer<const TYPE> source, size_t nreduce) { return (shmem_##NAME##_sum_reduce)(team, dest, source, nreduce); } \
    extern "C" TALLY_API int tally_call_shmem_##NAME##_prod_reduce(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce) __asm__("shmem_" #NAME "_prod_reduce"); template <class = void> int tally_call_shmem_##NAME##_prod_reduce(shmem_team_t team, tally_complex_pointer<TYPE> dest, tally_complex_pointer<const TYPE> source, size_t nreduce) { return (shmem_##NAME##_prod_reduce)(team, dest, source, nreduce); } \
    extern "C" TALLY_API int tally_call_shmem_##NAME##_sum_inscan(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems) __asm__("shmem_" #NAME "_sum_inscan"); template <class = void> int tally_call_shmem_##NAME##_sum_inscan(shmem_team_t team, tally_complex_pointer<TYPE> dest, tally_complex_pointer<const TYPE> source, size_t nelems) { return (shmem_##NAME##_sum_inscan)(team, dest, source, nelems); } \
    extern "C" TALLY_API int tally_call_shmem_##NAME##_sum_exscan(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems) __asm__("shmem_" #NAME "_sum_exscan"); template <class = void> int tally_call_shmem_##NAME##_sum_exscan(shmem_team_t team, tally_complex_pointer<TYPE> dest, tally_complex_pointer<const TYPE> source, size_t nelems) { return (shmem_##NAME##_sum_exscan)(team, dest, source, nelems); } \
    extern "C" TALLY_API void tally_call_shmem_##NAME##_sum_to_all(TYPE *dest, const TYPE *source, int nreduce, int PE_start, int logPE_stride, int PE_size, TYPE *pWrk, long *pSync) __asm__("shmem_" #NAME "_sum_to_all"); template <class = void> void tally_call_shmem_##NAME##_sum_to_all(tally_complex_pointer<TYPE> dest, tally_complex_pointer<const TYPE> source, int nreduce, int PE_start, int logPE_stride, int PE_size, tally_complex_pointer<TYPE> pWrk, long *pSync) { return (shmem_##NAME##_sum_to_all)(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync); } \
    extern "C" TALLY_API void tally_call_shmem_##NAME##_prod_to_all(TYPE *dest, const TYPE *source, int nreduce, int PE_start, int logPE_stride, int PE_size, TYPE *pWrk, long *pSync) __asm__("shmem_" #NAME "_prod_to_all"); template <class = void> void tally_call_shmem_##NAME##_prod_to_all(tally_complex_pointer<TYPE> dest, tally_complex_pointer<const TYPE> source, int nreduce, int PE_start, int logPE_stride, int PE_size, tally_complex_pointer<TYPE> pWrk, long *pSync) { return (shmem_##NAME##_prod_to_all)(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync); }
TALLY_EACH_COMPLEX(TALLY_FAMILY)
#undef TALLY_FAMILY
extern "C" TALLY_API void tally_call_shmem_wait(long *ivar, long cmp_value) __asm__("shmem_wait"); template <class = void> void tally_call_shmem_wait(volatile long *ivar, long cmp_value) { return (shmem_wait)(const_cast<long *>(ivar), cmp_value); }
#define TALLY_FAMILY(NAME, TYPE) \
    extern "C" TALLY_API void tally_call_shmem_##NAME##_wait(TYPE *ivar, TYPE cmp_value) __asm__("shmem_" #NAME "_wait"); template <class = void> void tally_call_shmem_##NAME##_wait(volatile TYPE *ivar, TYPE cmp_value) { return (shmem_##NAME##_wait)(const_cast<TYPE *>(ivar), cmp_value); }
TALLY_EACH_A_BIT(TALLY_FAMILY)
#undef TALLY_FAMILY
}
#define shmem_complexd_sum_reduce(...) TALLY_CALL(shmem_complexd_sum_reduce, __VA_ARGS__)
#define shmem_complexf_sum_reduce(...) TALLY_CALL(shmem_complexf_sum_reduce, __VA_ARGS__)
#define shmem_complexd_prod_reduce(...) TALLY_CALL(shmem_complexd_prod_reduce, __VA_ARGS__)
#define shmem_complexf_prod_reduce(...) TALLY_CALL(shmem_complexf_prod_reduce, __VA_ARGS__)
#define shmem_complexd_sum_inscan(...) TALLY_CALL(shmem_complexd_sum_inscan, __VA_ARGS__)
#define shmem_complexf_sum_inscan(...) TALLY_CALL(shmem_complexf_sum_inscan, __VA_ARGS__)
#define shmem_complexd_sum_exscan(...) TALLY_CALL(shmem_complexd_sum_exscan, __VA_ARGS__)
#define shmem_complexf_sum_exscan(...) TALLY_CALL(shmem_complexf_sum_exscan, __VA_ARGS__)
#define shmem_complexd_sum_to_all(...) TALLY_CALL(shmem_complexd_sum_to_all, __VA_ARGS__)
#define shmem_complexf_sum_to_all(...) TALLY_CALL(shmem_complexf_sum_to_all, __VA_ARGS__)
#define shmem_complexd_prod_to_all(...) TALLY_CALL(shmem_complexd_prod_to_all, __VA_ARGS__)
#define shmem_complexf_prod_to_all(...) TALLY_CALL(shmem_complexf_prod_to_all, __VA_ARGS__)
#elif __STDC_VERSION__ < 201112L
#define shmem_wait_until(...) TALLY_CALL(shmem_wait_until, __VA_ARGS__)
#endif
#define shmem_signal_fetch(...) TALLY_CALL(shmem_signal_fetch, __VA_ARGS__)
#define shmem_signal_wait_until(...) TALLY_CALL(shmem_signal_wait_until, __VA_ARGS__)
#define shmem_set_lock(...) TALLY_CALL(shmem_set_lock, __VA_ARGS__)
#define shmem_clear_lock(...) TALLY_CALL(shmem_clear_lock, __VA_ARGS__)
#define shmem_test_lock(...) TALLY_CALL(shmem_test_lock, __VA_ARGS__)
#define shmem_short_wait_until(...) TALLY_CALL(shmem_short_wait_until, __VA_ARGS__)
#define shmem_int_wait_until(...) TALLY_CALL(shmem_int_wait_until, __VA_ARGS__)
#define shmem_long_wait_until(...) TALLY_CALL(shmem_long_wait_until, __VA_ARGS__)
#define shmem_longlong_wait_until(...) TALLY_CALL(shmem_longlong_wait_until, __VA_ARGS__)
#define shmem_ushort_wait_until(...) TALLY_CALL(shmem_ushort_wait_until, __VA_ARGS__)
#define shmem_uint_wait_until(...) TALLY_CALL(shmem_uint_wait_until, __VA_ARGS__)
#define shmem_ulong_wait_until(...) TALLY_CALL(shmem_ulong_wait_until, __VA_ARGS__)
#define shmem_ulonglong_wait_until(...) TALLY_CALL(shmem_ulonglong_wait_until, __VA_ARGS__)
#define shmem_int32_wait_until(...) TALLY_CALL(shmem_int32_wait_until, __VA_ARGS__)
#define shmem_int64_wait_until(...) TALLY_CALL(shmem_int64_wait_until, __VA_ARGS__)
#define shmem_uint32_wait_until(...) TALLY_CALL(shmem_uint32_wait_until, __VA_ARGS__)
#define shmem_uint64_wait_until(...) TALLY_CALL(shmem_uint64_wait_until, __VA_ARGS__)
#define shmem_size_wait_until(...) TALLY_CALL(shmem_size_wait_until, __VA_ARGS__)
#define shmem_ptrdiff_wait_until(...) TALLY_CALL(shmem_ptrdiff_wait_until, __VA_ARGS__)
#define shmem_short_test(...) TALLY_CALL(shmem_short_test, __VA_ARGS__)
#define shmem_int_test(...) TALLY_CALL(shmem_int_test, __VA_ARGS__)
#define shmem_long_test(...) TALLY_CALL(shmem_long_test, __VA_ARGS__)
#define shmem_longlong_test(...) TALLY_CALL(shmem_longlong_test, __VA_ARGS__)
#define shmem_ushort_test(...) TALLY_CALL(shmem_ushort_test, __VA_ARGS__)
#define shmem_uint_test(...) TALLY_CALL(shmem_uint_test, __VA_ARGS__)
#define shmem_ulong_test(...) TALLY_CALL(shmem_ulong_test, __VA_ARGS__)
#define shmem_ulonglong_test(...) TALLY_CALL(shmem_ulonglong_test, __VA_ARGS__)
#define shmem_int32_test(...) TALLY_CALL(shmem_int32_test, __VA_ARGS__)
#define shmem_int64_test(...) TALLY_CALL(shmem_int64_test, __VA_ARGS__)
#define shmem_uint32_test(...) TALLY_CALL(shmem_uint32_test, __VA_ARGS__)
#define shmem_uint64_test(...) TALLY_CALL(shmem_uint64_test, __VA_ARGS__)
#define shmem_size_test(...) TALLY_CALL(shmem_size_test, __VA_ARGS__)
#define shmem_ptrdiff_test(...) TALLY_CALL(shmem_ptrdiff_test, __VA_ARGS__)
#define shmem_short_wait_until_all(...) TALLY_CALL(shmem_short_wait_until_all, __VA_ARGS__)
#define shmem_int_wait_until_all(...) TALLY_CALL(shmem_int_wait_until_all, __VA_ARGS__)
#define shmem_long_wait_until_all(...) TALLY_CALL(shmem_long_wait_until_all, __VA_ARGS__)
#define shmem_longlong_wait_until_all(...) TALLY_CALL(shmem_longlong_wait_until_all, __VA_ARGS__)
#define shmem_ushort_wait_until_all(...) TALLY_CALL(shmem_ushort_wait_until_all, __VA_ARGS__)
#define shmem_uint_wait_until_all(...) TALLY_CALL(shmem_uint_wait_until_all, __VA_ARGS__)
#define shmem_ulong_wait_until_all(...) TALLY_CALL(shmem_ulong_wait_until_all, __VA_ARGS__)
#define shmem_ulonglong_wait_until_all(...) TALLY_CALL(shmem_ulonglong_wait_until_all, __VA_ARGS__)
#define shmem_int32_wait_until_all(...) TALLY_CALL(shmem_int32_wait_until_all, __VA_ARGS__)
#define shmem_int64_wait_until_all(...) TALLY_CALL(shmem_int64_wait_until_all, __VA_ARGS__)
#define shmem_uint32_wait_until_all(...) TALLY_CALL(shmem_uint32_wait_until_all, __VA_ARGS__)
#define shmem_uint64_wait_until_all(...) TALLY_CALL(shmem_uint64_wait_until_all, __VA_ARGS__)
#define shmem_size_wait_until_all(...) TALLY_CALL(shmem_size_wait_until_all, __VA_ARGS__)
#define shmem_ptrdiff_wait_until_all(...) TALLY_CALL(shmem_ptrdiff_wait_until_all, __VA_ARGS__)
#define shmem_short_test_all(...) TALLY_CALL(shmem_short_test_all, __VA_ARGS__)
#define shmem_int_test_all(...) TALLY_CALL(shmem_int_test_all, __VA_ARGS__)
#define shmem_long_test_all(...) TALLY_CALL(shmem_long_test_all, __VA_ARGS__)
#define shmem_longlong_test_all(...) TALLY_CALL(shmem_longlong_test_all, __VA_ARGS__)
#define shmem_ushort_test_all(...) TALLY_CALL(shmem_ushort_test_all, __VA_ARGS__)
#define shmem_uint_test_all(...) TALLY_CALL(shmem_uint_test_all, __VA_ARGS__)
#define shmem_ulong_test_all(...) TALLY_CALL(shmem_ulong_test_all, __VA_ARGS__)
#define shmem_ulonglong_test_all(...) TALLY_CALL(shmem_ulonglong_test_all, __VA_ARGS__)
#define shmem_int32_test_all(...) TALLY_CALL(shmem_int32_test_all, __VA_ARGS__)
#define shmem_int64_test_all(...) TALLY_CALL(shmem_int64_test_all, __VA_ARGS__)
#define shmem_uint32_test_all(...) TALLY_CALL(shmem_uint32_test_all, __VA_ARGS__)
#define shmem_uint64_test_all(...) TALLY_CALL(shmem_uint64_test_all, __VA_ARGS__)
#define shmem_size_test_all(...) TALLY_CALL(shmem_size_test_all, __VA_ARGS__)
#define shmem_ptrdiff_test_all(...) TALLY_CALL(shmem_ptrdiff_test_all, __VA_ARGS__)
#define shmem_short_wait_until_any(...) TALLY_CALL(shmem_short_wait_until_any, __VA_ARGS__)
#define shmem_int_wait_until_any(...) TALLY_CALL(shmem_int_wait_until_any, __VA_ARGS__)
#define shmem_long_wait_until_any(...) TALLY_CALL(shmem_long_wait_until_any, __VA_ARGS__)
#define shmem_longlong_wait_until_any(...) TALLY_CALL(shmem_longlong_wait_until_any, __VA_ARGS__)
#define shmem_ushort_wait_until_any(...) TALLY_CALL(shmem_ushort_wait_until_any, __VA_ARGS__)
#define shmem_uint_wait_until_any(...) TALLY_CALL(shmem_uint_wait_until_any, __VA_ARGS__)
#define shmem_ulong_wait_until_any(...) TALLY_CALL(shmem_ulong_wait_until_any, __VA_ARGS__)
#define shmem_ulonglong_wait_until_any(...) TALLY_CALL(shmem_ulonglong_wait_until_any, __VA_ARGS__)
#define shmem_int32_wait_until_any(...) TALLY_CALL(shmem_int32_wait_until_any, __VA_ARGS__)
#define shmem_int64_wait_until_any(...) TALLY_CALL(shmem_int64_wait_until_any, __VA_ARGS__)
#define shmem_uint32_wait_until_any(...) TALLY_CALL(shmem_uint32_wait_until_any, __VA_ARGS__)
#define shmem_uint64_wait_until_any(...) TALLY_CALL(shmem_uint64_wait_until_any, __VA_ARGS__)
#define shmem_size_wait_until_any(...) TALLY_CALL(shmem_size_wait_until_any, __VA_ARGS__)
#define shmem_ptrdiff_wait_until_any(...) TALLY_CALL(shmem_ptrdiff_wait_until_any, __VA_ARGS__)
#define shmem_short_test_any(...) TALLY_CALL(shmem_short_test_any, __VA_ARGS__)
#define shmem_int_test_any(...) TALLY_CALL(shmem_int_test_any, __VA_ARGS__)
#define shmem_long_test_any(...) TALLY_CALL(shmem_long_test_any, __VA_ARGS__)
#define shmem_longlong_test_any(...) TALLY_CALL(shmem_longlong_test_any, __VA_ARGS__)
#define shmem_ushort_test_any(...) TALLY_CALL(shmem_ushort_test_any, __VA_ARGS__)
#define shmem_uint_test_any(...) TALLY_CALL(shmem_uint_test_any, __VA_ARGS__)
#define shmem_ulong_test_any(...) TALLY_CALL(shmem_ulong_test_any, __VA_ARGS__)
#define shmem_ulonglong_test_any(...) TALLY_CALL(shmem_ulonglong_test_any, __VA_ARGS__)
#define shmem_int32_test_any(...) TALLY_CALL(shmem_int32_test_any, __VA_ARGS__)
#define shmem_int64_test_any(...) TALLY_CALL(shmem_int64_test_any, __VA_ARGS__)
#define shmem_uint32_test_any(...) TALLY_CALL(shmem_uint32_test_any, __VA_ARGS__)
#define shmem_uint64_test_any(...) TALLY_CALL(shmem_uint64_test_any, __VA_ARGS__)
#define shmem_size_test_any(...) TALLY_CALL(shmem_size_test_any, __VA_ARGS__)
#define shmem_ptrdiff_test_any(...) TALLY_CALL(shmem_ptrdiff_test_any, __VA_ARGS__)
#define shmem_short_wait_until_some(...) TALLY_CALL(shmem_short_wait_until_some, __VA_ARGS__)
#define shmem_int_wait_until_some(...) TALLY_CALL(shmem_int_wait_until_some, __VA_ARGS__)
#define shmem_long_wait_until_some(...) TALLY_CALL(shmem_long_wait_until_some, __VA_ARGS__)
#define shmem_longlong_wait_until_some(...) TALLY_CALL(shmem_longlong_wait_until_some, __VA_ARGS__)
#define shmem_ushort_wait_until_some(...) TALLY_CALL(shmem_ushort_wait_until_some, __VA_ARGS__)
#define shmem_uint_wait_until_some(...) TALLY_CALL(shmem_uint_wait_until_some, __VA_ARGS__)
#define shmem_ulong_wait_until_some(...) TALLY_CALL(shmem_ulong_wait_until_some, __VA_ARGS__)
#define shmem_ulonglong_wait_until_some(...) TALLY_CALL(shmem_ulonglong_wait_until_some, __VA_ARGS__)
#define shmem_int32_wait_until_some(...) TALLY_CALL(shmem_int32_wait_until_some, __VA_ARGS__)
#define shmem_int64_wait_until_some(...) TALLY_CALL(shmem_int64_wait_until_some, __VA_ARGS__)
#define shmem_uint32_wait_until_some(...) TALLY_CALL(shmem_uint32_wait_until_some, __VA_ARGS__)
#define shmem_uint64_wait_until_some(...) TALLY_CALL(shmem_uint64_wait_until_some, __VA_ARGS__)
#define shmem_size_wait_until_some(...) TALLY_CALL(shmem_size_wait_until_some, __VA_ARGS__)
#define shmem_ptrdiff_wait_until_some(...) TALLY_CALL(shmem_ptrdiff_wait_until_some, __VA_ARGS__)
#define shmem_short_test_some(...) TALLY_CALL(shmem_short_test_some, __VA_ARGS__)
#define shmem_int_test_some(...) TALLY_CALL(shmem_int_test_some, __VA_ARGS__)
#define shmem_long_test_some(...) TALLY_CALL(shmem_long_test_some, __VA_ARGS__)
#define shmem_longlong_test_some(...) TALLY_CALL(shmem_longlong_test_some, __VA_ARGS__)
#define shmem_ushort_test_some(...) TALLY_CALL(shmem_ushort_test_some, __VA_ARGS__)
#define shmem_uint_test_some(...) TALLY_CALL(shmem_uint_test_some, __VA_ARGS__)
#define shmem_ulong_test_some(...) TALLY_CALL(shmem_ulong_test_some, __VA_ARGS__)
#define shmem_ulonglong_test_some(...) TALLY_CALL(shmem_ulonglong_test_some, __VA_ARGS__)
#define shmem_int32_test_some(...) TALLY_CALL(shmem_int32_test_some, __VA_ARGS__)
#define shmem_int64_test_some(...) TALLY_CALL(shmem_int64_test_some, __VA_ARGS__)
#define shmem_uint32_test_some(...) TALLY_CALL(shmem_uint32_test_some, __VA_ARGS__)
#define shmem_uint64_test_some(...) TALLY_CALL(shmem_uint64_test_some, __VA_ARGS__)
#define shmem_size_test_some(...) TALLY_CALL(shmem_size_test_some, __VA_ARGS__)
#define shmem_ptrdiff_test_some(...) TALLY_CALL(shmem_ptrdiff_test_some, __VA_ARGS__)
#define shmem_short_wait_until_all_vector(...) TALLY_CALL(shmem_short_wait_until_all_vector, __VA_ARGS__)
#define shmem_int_wait_until_all_vector(...) TALLY_CALL(shmem_int_wait_until_all_vector, __VA_ARGS__)
#define shmem_long_wait_until_all_vector(...) TALLY_CALL(shmem_long_wait_until_all_vector, __VA_ARGS__)
#define shmem_longlong_wait_until_all_vector(...) TALLY_CALL(shmem_longlong_wait_until_all_vector, __VA_ARGS__)
#define shmem_ushort_wait_until_all_vector(...) TALLY_CALL(shmem_ushort_wait_until_all_vector, __VA_ARGS__)
#define shmem_uint_wait_until_all_vector(...) TALLY_CALL(shmem_uint_wait_until_all_vector, __VA_ARGS__)
#define shmem_ulong_wait_until_all_vector(...) TALLY_CALL(shmem_ulong_wait_until_all_vector, __VA_ARGS__)
#define shmem_ulonglong_wait_until_all_vector(...) TALLY_CALL(shmem_ulonglong_wait_until_all_vector, __VA_ARGS__)
#define shmem_int32_wait_until_all_vector(...) TALLY_CALL(shmem_int32_wait_until_all_vector, __VA_ARGS__)
#define shmem_int64_wait_until_all_vector(...) TALLY_CALL(shmem_int64_wait_until_all_vector, __VA_ARGS__)
#define shmem_uint32_wait_until_all_vector(...) TALLY_CALL(shmem_uint32_wait_until_all_vector, __VA_ARGS__)
#define shmem_uint64_wait_until_all_vector(...) TALLY_CALL(shmem_uint64_wait_until_all_vector, __VA_ARGS__)
#define shmem_size_wait_until_all_vector(...) TALLY_CALL(shmem_size_wait_until_all_vector, __VA_ARGS__)
#define shmem_ptrdiff_wait_until_all_vector(...) TALLY_CALL(shmem_ptrdiff_wait_until_all_vector, __VA_ARGS__)
#define shmem_short_test_all_vector(...) TALLY_CALL(shmem_short_test_all_vector, __VA_ARGS__)
#define shmem_int_test_all_vector(...) TALLY_CALL(shmem_int_test_all_vector, __VA_ARGS__)
#define shmem_long_test_all_vector(...) TALLY_CALL(shmem_long_test_all_vector, __VA_ARGS__)
#define shmem_longlong_test_all_vector(...) TALLY_CALL(shmem_longlong_test_all_vector, __VA_ARGS__)
#define shmem_ushort_test_all_vector(...) TALLY_CALL(shmem_ushort_test_all_vector, __VA_ARGS__)
#define shmem_uint_test_all_vector(...) TALLY_CALL(shmem_uint_test_all_vector, __VA_ARGS__)
#define shmem_ulong_test_all_vector(...) TALLY_CALL(shmem_ulong_test_all_vector, __VA_ARGS__)
#define shmem_ulonglong_test_all_vector(...) TALLY_CALL(shmem_ulonglong_test_all_vector, __VA_ARGS__)
#define shmem_int32_test_all_vector(...) TALLY_CALL(shmem_int32_test_all_vector, __VA_ARGS__)
#define shmem_int64_test_all_vector(...) TALLY_CALL(shmem_int64_test_all_vector, __VA_ARGS__)
#define shmem_uint32_test_all_vector(...) TALLY_CALL(shmem_uint32_test_all_vector, __VA_ARGS__)
#define shmem_uint64_test_all_vector(...) TALLY_CALL(shmem_uint64_test_all_vector, __VA_ARGS__)
#define shmem_size_test_all_vector(...) TALLY_CALL(shmem_size_test_all_vector, __VA_ARGS__)
#define shmem_ptrdiff_test_all_vector(...) TALLY_CALL(shmem_ptrdiff_test_all_vector, __VA_ARGS__)
#define shmem_short_wait_until_any_vector(...) TALLY_CALL(shmem_short_wait_until_any_vector, __VA_ARGS__)
#define shmem_int_wait_until_any_vector(...) TALLY_CALL(shmem_int_wait_until_any_vector, __VA_ARGS__)
#define shmem_long_wait_until_any_vector(...) TALLY_CALL(shmem_long_wait_until_any_vector, __VA_ARGS__)
#define shmem_longlong_wait_until_any_vector(...) TALLY_CALL(shmem_longlong_wait_until_any_vector, __VA_ARGS__)
#define shmem_ushort_wait_until_any_vector(...) TALLY_CALL(shmem_ushort_wait_until_any_vector, __VA_ARGS__)
#define shmem_uint_wait_until_any_vector(...) TALLY_CALL(shmem_uint_wait_until_any_vector, __VA_ARGS__)
#define shmem_ulong_wait_until_any_vector(...) TALLY_CALL(shmem_ulong_wait_until_any_vector, __VA_ARGS__)
#define shmem_ulonglong_wait_until_any_vector(...) TALLY_CALL(shmem_ulonglong_wait_until_any_vector, __VA_ARGS__)
#define shmem_int32_wait_until_any_vector(...) TALLY_CALL(shmem_int32_wait_until_any_vector, __VA_ARGS__)
#define shmem_int64_wait_until_any_vector(...) TALLY_CALL(shmem_int64_wait_until_any_vector, __VA_ARGS__)
#define shmem_uint32_wait_until_any_vector(...) TALLY_CALL(shmem_uint32_wait_until_any_vector, __VA_ARGS__)
#define shmem_uint64_wait_until_any_vector(...) TALLY_CALL(shmem_uint64_wait_until_any_vector, __VA_ARGS__)
#define shmem_size_wait_until_any_vector(...) TALLY_CALL(shmem_size_wait_until_any_vector, __VA_ARGS__)
#define shmem_ptrdiff_wait_until_any_vector(...) TALLY_CALL(shmem_ptrdiff_wait_until_any_vector, __VA_ARGS__)
#define shmem_short_test_any_vector(...) TALLY_CALL(shmem_short_test_any_vector, __VA_ARGS__)
#define shmem_int_test_any_vector(...) TALLY_CALL(shmem_int_test_any_vector, __VA_ARGS__)
#define shmem_long_test_any_vector(...) TALLY_CALL(shmem_long_test_any_vector, __VA_ARGS__)
#define shmem_longlong_test_any_vector(...) TALLY_CALL(shmem_longlong_test_any_vector, __VA_ARGS__)
#define shmem_ushort_test_any_vector(...) TALLY_CALL(shmem_ushort_test_any_vector, __VA_ARGS__)
#define shmem_uint_test_any_vector(...) TALLY_CALL(shmem_uint_test_any_vector, __VA_ARGS__)
#define shmem_ulong_test_any_vector(...) TALLY_CALL(shmem_ulong_test_any_vector, __VA_ARGS__)
#define shmem_ulonglong_test_any_vector(...) TALLY_CALL(shmem_ulonglong_test_any_vector, __VA_ARGS__)
#define shmem_int32_test_any_vector(...) TALLY_CALL(shmem_int32_test_any_vector, __VA_ARGS__)
#define shmem_int64_test_any_vector(...) TALLY_CALL(shmem_int64_test_any_vector, __VA_ARGS__)
#define shmem_uint32_test_any_vector(...) TALLY_CALL(shmem_uint32_test_any_vector, __VA_ARGS__)
#define shmem_uint64_test_any_vector(...) TALLY_CALL(shmem_uint64_test_any_vector, __VA_ARGS__)
#define shmem_size_test_any_vector(...) TALLY_CALL(shmem_size_test_any_vector, __VA_ARGS__)
#define shmem_ptrdiff_test_any_vector(...) TALLY_CALL(shmem_ptrdiff_test_any_vector, __VA_ARGS__)
#define shmem_short_wait_until_some_vector(...) TALLY_CALL(shmem_short_wait_until_some_vector, __VA_ARGS__)
#define shmem_int_wait_until_some_vector(...) TALLY_CALL(shmem_int_wait_until_some_vector, __VA_ARGS__)
#define shmem_long_wait_until_some_vector(...) TALLY_CALL(shmem_long_wait_until_some_vector, __VA_ARGS__)
#define shmem_longlong_wait_until_some_vector(...) TALLY_CALL(shmem_longlong_wait_until_some_vector, __VA_ARGS__)
#define shmem_ushort_wait_until_some_vector(...) TALLY_CALL(shmem_ushort_wait_until_some_vector, __VA_ARGS__)
#define shmem_uint_wait_until_some_vector(...) TALLY_CALL(shmem_uint_wait_until_some_vector, __VA_ARGS__)
#define shmem_ulong_wait_until_some_vector(...) TALLY_CALL(shmem_ulong_wait_until_some_vector, __VA_ARGS__)
#define shmem_ulonglong_wait_until_some_vector(...) TALLY_CALL(shmem_ulonglong_wait_until_some_vector, __VA_ARGS__)
#define shmem_int32_wait_until_some_vector(...) TALLY_CALL(shmem_int32_wait_until_some_vector, __VA_ARGS__)
#define shmem_int64_wait_until_some_vector(...) TALLY_CALL(shmem_int64_wait_until_some_vector, __VA_ARGS__)
#define shmem_uint32_wait_until_some_vector(...) TALLY_CALL(shmem_uint32_wait_until_some_vector, __VA_ARGS__)
#define shmem_uint64_wait_until_some_vector(...) TALLY_CALL(shmem_uint64_wait_until_some_vector, __VA_ARGS__)
#define shmem_size_wait_until_some_vector(...) TALLY_CALL(shmem_size_wait_until_some_vector, __VA_ARGS__)
#define shmem_ptrdiff_wait_until_some_vector(...) TALLY_CALL(shmem_ptrdiff_wait_until_some_vector, __VA_ARGS__)
#define shmem_short_test_some_vector(...) TALLY_CALL(shmem_short_test_some_vector, __VA_ARGS__)
#define shmem_int_test_some_vector(...) TALLY_CALL(shmem_int_test_some_vector, __VA_ARGS__)
#define shmem_long_test_some_vector(...) TALLY_CALL(shmem_long_test_some_vector, __VA_ARGS__)
#define shmem_longlong_test_some_vector(...) TALLY_CALL(shmem_longlong_test_some_vector, __VA_ARGS__)
#define shmem_ushort_test_some_vector(...) TALLY_CALL(shmem_ushort_test_some_vector, __VA_ARGS__)
#define shmem_uint_test_some_vector(...) TALLY_CALL(shmem_uint_test_some_vector, __VA_ARGS__)
#define shmem_ulong_test_some_vector(...) TALLY_CALL(shmem_ulong_test_some_vector, __VA_ARGS__)
#define shmem_ulonglong_test_some_vector(...) TALLY_CALL(shmem_ulonglong_test_some_vector, __VA_ARGS__)
#define shmem_int32_test_some_vector(...) TALLY_CALL(shmem_int32_test_some_vector, __VA_ARGS__)
#define shmem_int64_test_some_vector(...) TALLY_CALL(shmem_int64_test_some_vector, __VA_ARGS__)
#define shmem_uint32_test_some_vector(...) TALLY_CALL(shmem_uint32_test_some_vector, __VA_ARGS__)
#define shmem_uint64_test_some_vector(...) TALLY_CALL(shmem_uint64_test_some_vector, __VA_ARGS__)
#define shmem_size_test_some_vector(...) TALLY_CALL(shmem_size_test_some_vector, __VA_ARGS__)
#define shmem_ptrdiff_test_some_vector(...) TALLY_CALL(shmem_ptrdiff_test_some_vector, __VA_ARGS__)
#define shmem_wait(...) TALLY_CALL(shmem_wait, __VA_ARGS__)
#define shmem_short_wait(...) TALLY_CALL(shmem_short_wait, __VA_ARGS__)
#define shmem_int_wait(...) TALLY_CALL(shmem_int_wait, __VA_ARGS__)
#define shmem_long_wait(...) TALLY_CALL(shmem_long_wait, __VA_ARGS__)
#define shmem_longlong_wait(...) TALLY_CALL(shmem_longlong_wait, __VA_ARGS__)
