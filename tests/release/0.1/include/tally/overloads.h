/* Generated from api.table; do not edit. Include <shmem.h> or <shmemx.h>, not this file. */
#define TALLY_DISTINCT_AMO(X) X(int, int) X(long, long) X(longlong, long long) X(uint, unsigned int) \
    X(ulong, unsigned long) X(ulonglong, unsigned long long)
#define TALLY_DISTINCT_BIT(X) X(uint, unsigned int) X(ulong, unsigned long) X(ulonglong, unsigned long long) \
    X(int32, int32_t) X(int64, int64_t)
#define TALLY_DISTINCT_EXT(X) X(float, float) X(double, double) X(int, int) X(long, long) \
    X(longlong, long long) X(uint, unsigned int) X(ulong, unsigned long) X(ulonglong, unsigned long long)
#define TALLY_DISTINCT_ORD(X) X(float, float) X(double, double) X(longdouble, long double) X(char, char) \
    X(schar, signed char) X(short, short) X(int, int) X(long, long) X(longlong, long long) \
    X(uchar, unsigned char) X(ushort, unsigned short) X(uint, unsigned int) X(ulong, unsigned long) \
    X(ulonglong, unsigned long long)
#define TALLY_DISTINCT_P2P(X) X(short, short) X(int, int) X(long, long) X(longlong, long long) \
    X(ushort, unsigned short) X(uint, unsigned int) X(ulong, unsigned long) X(ulonglong, unsigned long long)
#define TALLY_DISTINCT_RMA(X) X(float, float) X(double, double) X(longdouble, long double) X(char, char) \
    X(schar, signed char) X(short, short) X(int, int) X(long, long) X(longlong, long long) \
    X(uchar, unsigned char) X(ushort, unsigned short) X(uint, unsigned int) X(ulong, unsigned long) \
    X(ulonglong, unsigned long long)
#define TALLY_DISTINCT_R_BIT(X) X(uchar, unsigned char) X(ushort, unsigned short) X(uint, unsigned int) \
    X(ulong, unsigned long) X(ulonglong, unsigned long long) X(int8, int8_t) X(int16, int16_t) \
    X(int32, int32_t) X(int64, int64_t)
#define TALLY_DISTINCT_SUM(X) X(float, float) X(double, double) X(longdouble, long double) X(char, char) \
    X(schar, signed char) X(short, short) X(int, int) X(long, long) X(longlong, long long) \
    X(uchar, unsigned char) X(ushort, unsigned short) X(uint, unsigned int) X(ulong, unsigned long) \
    X(ulonglong, unsigned long long) X(complexd, tally_complexd_t) X(complexf, tally_complexf_t)

/* Remote memory access */
#define TALLY_FAMILY(NAME, TYPE) \
    inline void shmem_put(TYPE *dest, const TYPE *source, size_t nelems, int pe) { return shmem_##NAME##_put(dest, source, nelems, pe); } \
    inline void shmem_put(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, int pe) { return shmem_ctx_##NAME##_put(ctx, dest, source, nelems, pe); } \
    inline void shmem_get(TYPE *dest, const TYPE *source, size_t nelems, int pe) { return shmem_##NAME##_get(dest, source, nelems, pe); } \
    inline void shmem_get(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, int pe) { return shmem_ctx_##NAME##_get(ctx, dest, source, nelems, pe); } \
    inline void shmem_put_nbi(TYPE *dest, const TYPE *source, size_t nelems, int pe) { return shmem_##NAME##_put_nbi(dest, source, nelems, pe); } \
    inline void shmem_put_nbi(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, int pe) { return shmem_ctx_##NAME##_put_nbi(ctx, dest, source, nelems, pe); } \
    inline void shmem_get_nbi(TYPE *dest, const TYPE *source, size_t nelems, int pe) { return shmem_##NAME##_get_nbi(dest, source, nelems, pe); } \
    inline void shmem_get_nbi(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, int pe) { return shmem_ctx_##NAME##_get_nbi(ctx, dest, source, nelems, pe); } \
    inline void shmem_p(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_p(dest, value, pe); } \
    inline void shmem_p(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_p(ctx, dest, value, pe); } \
    inline TYPE shmem_g(const TYPE *source, int pe) { return shmem_##NAME##_g(source, pe); } \
    inline TYPE shmem_g(shmem_ctx_t ctx, const TYPE *source, int pe) { return shmem_ctx_##NAME##_g(ctx, source, pe); } \
    inline void shmem_iput(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe) { return shmem_##NAME##_iput(dest, source, dst, sst, nelems, pe); } \
    inline void shmem_iput(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe) { return shmem_ctx_##NAME##_iput(ctx, dest, source, dst, sst, nelems, pe); } \
    inline void shmem_iget(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe) { return shmem_##NAME##_iget(dest, source, dst, sst, nelems, pe); } \
    inline void shmem_iget(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe) { return shmem_ctx_##NAME##_iget(ctx, dest, source, dst, sst, nelems, pe); } \
    inline void shmem_ibput(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe) { return shmem_##NAME##_ibput(dest, source, dst, sst, bsize, nblocks, pe); } \
    inline void shmem_ibput(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe) { return shmem_ctx_##NAME##_ibput(ctx, dest, source, dst, sst, bsize, nblocks, pe); } \
    inline void shmem_ibget(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe) { return shmem_##NAME##_ibget(dest, source, dst, sst, bsize, nblocks, pe); } \
    inline void shmem_ibget(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe) { return shmem_ctx_##NAME##_ibget(ctx, dest, source, dst, sst, bsize, nblocks, pe); }
TALLY_DISTINCT_RMA(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Atomics */
#define TALLY_FAMILY(NAME, TYPE) \
    inline TYPE shmem_atomic_fetch(const TYPE *source, int pe) { return shmem_##NAME##_atomic_fetch(source, pe); } \
    inline TYPE shmem_atomic_fetch(shmem_ctx_t ctx, const TYPE *source, int pe) { return shmem_ctx_##NAME##_atomic_fetch(ctx, source, pe); } \
    inline void shmem_atomic_set(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_set(dest, value, pe); } \
    inline void shmem_atomic_set(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_set(ctx, dest, value, pe); } \
    inline TYPE shmem_atomic_swap(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_swap(dest, value, pe); } \
    inline TYPE shmem_atomic_swap(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_swap(ctx, dest, value, pe); } \
    inline void shmem_atomic_fetch_nbi(TYPE *fetch, const TYPE *source, int pe) { return shmem_##NAME##_atomic_fetch_nbi(fetch, source, pe); } \
    inline void shmem_atomic_fetch_nbi(shmem_ctx_t ctx, TYPE *fetch, const TYPE *source, int pe) { return shmem_ctx_##NAME##_atomic_fetch_nbi(ctx, fetch, source, pe); } \
    inline void shmem_atomic_swap_nbi(TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_swap_nbi(fetch, dest, value, pe); } \
    inline void shmem_atomic_swap_nbi(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_swap_nbi(ctx, fetch, dest, value, pe); }
TALLY_DISTINCT_EXT(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    inline TYPE shmem_atomic_compare_swap(TYPE *dest, TYPE cond, TYPE value, int pe) { return shmem_##NAME##_atomic_compare_swap(dest, cond, value, pe); } \
    inline TYPE shmem_atomic_compare_swap(shmem_ctx_t ctx, TYPE *dest, TYPE cond, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_compare_swap(ctx, dest, cond, value, pe); } \
    inline TYPE shmem_atomic_fetch_inc(TYPE *dest, int pe) { return shmem_##NAME##_atomic_fetch_inc(dest, pe); } \
    inline TYPE shmem_atomic_fetch_inc(shmem_ctx_t ctx, TYPE *dest, int pe) { return shmem_ctx_##NAME##_atomic_fetch_inc(ctx, dest, pe); } \
    inline void shmem_atomic_inc(TYPE *dest, int pe) { return shmem_##NAME##_atomic_inc(dest, pe); } \
    inline void shmem_atomic_inc(shmem_ctx_t ctx, TYPE *dest, int pe) { return shmem_ctx_##NAME##_atomic_inc(ctx, dest, pe); } \
    inline TYPE shmem_atomic_fetch_add(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_fetch_add(dest, value, pe); } \
    inline TYPE shmem_atomic_fetch_add(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_fetch_add(ctx, dest, value, pe); } \
    inline void shmem_atomic_add(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_add(dest, value, pe); } \
    inline void shmem_atomic_add(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_add(ctx, dest, value, pe); } \
    inline void shmem_atomic_compare_swap_nbi(TYPE *fetch, TYPE *dest, TYPE cond, TYPE value, int pe) { return shmem_##NAME##_atomic_compare_swap_nbi(fetch, dest, cond, value, pe); } \
    inline void shmem_atomic_compare_swap_nbi(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE cond, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_compare_swap_nbi(ctx, fetch, dest, cond, value, pe); } \
    inline void shmem_atomic_fetch_inc_nbi(TYPE *fetch, TYPE *dest, int pe) { return shmem_##NAME##_atomic_fetch_inc_nbi(fetch, dest, pe); } \
    inline void shmem_atomic_fetch_inc_nbi(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, int pe) { return shmem_ctx_##NAME##_atomic_fetch_inc_nbi(ctx, fetch, dest, pe); } \
    inline void shmem_atomic_fetch_add_nbi(TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_fetch_add_nbi(fetch, dest, value, pe); } \
    inline void shmem_atomic_fetch_add_nbi(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_fetch_add_nbi(ctx, fetch, dest, value, pe); }
TALLY_DISTINCT_AMO(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    inline TYPE shmem_atomic_fetch_and(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_fetch_and(dest, value, pe); } \
    inline TYPE shmem_atomic_fetch_and(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_fetch_and(ctx, dest, value, pe); } \
    inline TYPE shmem_atomic_fetch_or(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_fetch_or(dest, value, pe); } \
    inline TYPE shmem_atomic_fetch_or(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_fetch_or(ctx, dest, value, pe); } \
    inline TYPE shmem_atomic_fetch_xor(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_fetch_xor(dest, value, pe); } \
    inline TYPE shmem_atomic_fetch_xor(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_fetch_xor(ctx, dest, value, pe); } \
    inline void shmem_atomic_and(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_and(dest, value, pe); } \
    inline void shmem_atomic_and(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_and(ctx, dest, value, pe); } \
    inline void shmem_atomic_or(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_or(dest, value, pe); } \
    inline void shmem_atomic_or(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_or(ctx, dest, value, pe); } \
    inline void shmem_atomic_xor(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_xor(dest, value, pe); } \
    inline void shmem_atomic_xor(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_xor(ctx, dest, value, pe); } \
    inline void shmem_atomic_fetch_and_nbi(TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_fetch_and_nbi(fetch, dest, value, pe); } \
    inline void shmem_atomic_fetch_and_nbi(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_fetch_and_nbi(ctx, fetch, dest, value, pe); } \
    inline void shmem_atomic_fetch_or_nbi(TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_fetch_or_nbi(fetch, dest, value, pe); } \
    inline void shmem_atomic_fetch_or_nbi(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_fetch_or_nbi(ctx, fetch, dest, value, pe); } \
    inline void shmem_atomic_fetch_xor_nbi(TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_atomic_fetch_xor_nbi(fetch, dest, value, pe); } \
    inline void shmem_atomic_fetch_xor_nbi(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmem_ctx_##NAME##_atomic_fetch_xor_nbi(ctx, fetch, dest, value, pe); }
TALLY_DISTINCT_BIT(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Signals */
#define TALLY_FAMILY(NAME, TYPE) \
    inline void shmem_put_signal(TYPE *dest, const TYPE *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe) { return shmem_##NAME##_put_signal(dest, source, nelems, sig_addr, signal, sig_op, pe); } \
    inline void shmem_put_signal(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe) { return shmem_ctx_##NAME##_put_signal(ctx, dest, source, nelems, sig_addr, signal, sig_op, pe); } \
    inline void shmem_put_signal_nbi(TYPE *dest, const TYPE *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe) { return shmem_##NAME##_put_signal_nbi(dest, source, nelems, sig_addr, signal, sig_op, pe); } \
    inline void shmem_put_signal_nbi(shmem_ctx_t ctx, TYPE *dest, const TYPE *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe) { return shmem_ctx_##NAME##_put_signal_nbi(ctx, dest, source, nelems, sig_addr, signal, sig_op, pe); }
TALLY_DISTINCT_RMA(TALLY_FAMILY)
#undef TALLY_FAMILY
template <class = void> void shmem_signal_add(uint64_t *sig_addr, uint64_t signal, int pe) { return shmem_signal_add(sig_addr, signal, pe); }
template <class = void> void shmem_signal_add(shmem_ctx_t ctx, uint64_t *sig_addr, uint64_t signal, int pe) { return shmem_ctx_signal_add(ctx, sig_addr, signal, pe); }
template <class = void> void shmem_signal_set(uint64_t *sig_addr, uint64_t signal, int pe) { return shmem_signal_set(sig_addr, signal, pe); }
template <class = void> void shmem_signal_set(shmem_ctx_t ctx, uint64_t *sig_addr, uint64_t signal, int pe) { return shmem_ctx_signal_set(ctx, sig_addr, signal, pe); }

/* Wait and test. The array forms take short and unsigned short too, which is more than the standard asks. */
#define TALLY_FAMILY(NAME, TYPE) \
    template <class = void> void shmem_wait_until(TYPE *ivar, int cmp, TYPE cmp_value) { return shmem_##NAME##_wait_until(ivar, cmp, cmp_value); } \
    inline int shmem_test(TYPE *ivar, int cmp, TYPE cmp_value) { return shmem_##NAME##_test(ivar, cmp, cmp_value); } \
    inline void shmem_wait_until_all(TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) { return shmem_##NAME##_wait_until_all(ivars, nelems, status, cmp, cmp_value); } \
    inline int shmem_test_all(TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) { return shmem_##NAME##_test_all(ivars, nelems, status, cmp, cmp_value); } \
    inline size_t shmem_wait_until_any(TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) { return shmem_##NAME##_wait_until_any(ivars, nelems, status, cmp, cmp_value); } \
    inline size_t shmem_test_any(TYPE *ivars, size_t nelems, const int *status, int cmp, TYPE cmp_value) { return shmem_##NAME##_test_any(ivars, nelems, status, cmp, cmp_value); } \
    inline size_t shmem_wait_until_some(TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, TYPE cmp_value) { return shmem_##NAME##_wait_until_some(ivars, nelems, indices, status, cmp, cmp_value); } \
    inline size_t shmem_test_some(TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, TYPE cmp_value) { return shmem_##NAME##_test_some(ivars, nelems, indices, status, cmp, cmp_value); } \
    inline void shmem_wait_until_all_vector(TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) { return shmem_##NAME##_wait_until_all_vector(ivars, nelems, status, cmp, cmp_values); } \
    inline int shmem_test_all_vector(TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) { return shmem_##NAME##_test_all_vector(ivars, nelems, status, cmp, cmp_values); } \
    inline size_t shmem_wait_until_any_vector(TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) { return shmem_##NAME##_wait_until_any_vector(ivars, nelems, status, cmp, cmp_values); } \
    inline size_t shmem_test_any_vector(TYPE *ivars, size_t nelems, const int *status, int cmp, const TYPE *cmp_values) { return shmem_##NAME##_test_any_vector(ivars, nelems, status, cmp, cmp_values); } \
    inline size_t shmem_wait_until_some_vector(TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, const TYPE *cmp_values) { return shmem_##NAME##_wait_until_some_vector(ivars, nelems, indices, status, cmp, cmp_values); } \
    inline size_t shmem_test_some_vector(TYPE *ivars, size_t nelems, size_t *indices, const int *status, int cmp, const TYPE *cmp_values) { return shmem_##NAME##_test_some_vector(ivars, nelems, indices, status, cmp, cmp_values); }
TALLY_DISTINCT_P2P(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    inline int shmem_broadcast(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems, int PE_root) { return shmem_##NAME##_broadcast(team, dest, source, nelems, PE_root); } \
    inline int shmem_collect(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems) { return shmem_##NAME##_collect(team, dest, source, nelems); } \
    inline int shmem_fcollect(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems) { return shmem_##NAME##_fcollect(team, dest, source, nelems); } \
    inline int shmem_alltoall(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems) { return shmem_##NAME##_alltoall(team, dest, source, nelems); } \
    inline int shmem_alltoalls(shmem_team_t team, TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems) { return shmem_##NAME##_alltoalls(team, dest, source, dst, sst, nelems); }
TALLY_DISTINCT_RMA(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    inline int shmem_and_reduce(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce) { return shmem_##NAME##_and_reduce(team, dest, source, nreduce); } \
    inline int shmem_or_reduce(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce) { return shmem_##NAME##_or_reduce(team, dest, source, nreduce); } \
    inline int shmem_xor_reduce(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce) { return shmem_##NAME##_xor_reduce(team, dest, source, nreduce); }
TALLY_DISTINCT_R_BIT(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    inline int shmem_max_reduce(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce) { return shmem_##NAME##_max_reduce(team, dest, source, nreduce); } \
    inline int shmem_min_reduce(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce) { return shmem_##NAME##_min_reduce(team, dest, source, nreduce); }
TALLY_DISTINCT_ORD(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    inline int shmem_sum_reduce(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce) { return shmem_##NAME##_sum_reduce(team, dest, source, nreduce); } \
    inline int shmem_prod_reduce(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce) { return shmem_##NAME##_prod_reduce(team, dest, source, nreduce); } \
    inline int shmem_sum_inscan(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems) { return shmem_##NAME##_sum_inscan(team, dest, source, nelems); } \
    inline int shmem_sum_exscan(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems) { return shmem_##NAME##_sum_exscan(team, dest, source, nelems); }
TALLY_DISTINCT_SUM(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    inline TYPE shmem_fetch(const TYPE *source, int pe) { return shmem_##NAME##_fetch(source, pe); } \
    inline TYPE shmem_swap(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_swap(dest, value, pe); } \
    inline void shmem_set(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_set(dest, value, pe); }
TALLY_DISTINCT_EXT(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    inline TYPE shmem_cswap(TYPE *dest, TYPE cond, TYPE value, int pe) { return shmem_##NAME##_cswap(dest, cond, value, pe); } \
    inline TYPE shmem_finc(TYPE *dest, int pe) { return shmem_##NAME##_finc(dest, pe); } \
    inline void shmem_inc(TYPE *dest, int pe) { return shmem_##NAME##_inc(dest, pe); } \
    inline TYPE shmem_fadd(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_fadd(dest, value, pe); } \
    inline void shmem_add(TYPE *dest, TYPE value, int pe) { return shmem_##NAME##_add(dest, value, pe); }
TALLY_DISTINCT_AMO(TALLY_FAMILY)
#undef TALLY_FAMILY
