/* Generated from api.table; do not edit. Include <shmem.h> or <shmemx.h>, not this file. */
#define TALLY_PICK_AMO(pointer, a, z) _Generic(*(pointer), int: a##int##z, long: a##long##z, \
    long long: a##longlong##z, unsigned int: a##uint##z, unsigned long: a##ulong##z, \
    unsigned long long: a##ulonglong##z)
#define TALLY_PICK_BIT(pointer, a, z) _Generic(*(pointer), unsigned int: a##uint##z, \
    unsigned long: a##ulong##z, unsigned long long: a##ulonglong##z, int32_t: a##int32##z, \
    int64_t: a##int64##z)
#define TALLY_PICK_EXT(pointer, a, z) _Generic(*(pointer), float: a##float##z, double: a##double##z, \
    int: a##int##z, long: a##long##z, long long: a##longlong##z, unsigned int: a##uint##z, \
    unsigned long: a##ulong##z, unsigned long long: a##ulonglong##z)
#define TALLY_PICK_ORD(pointer, a, z) _Generic(*(pointer), float: a##float##z, double: a##double##z, \
    long double: a##longdouble##z, char: a##char##z, signed char: a##schar##z, short: a##short##z, \
    int: a##int##z, long: a##long##z, long long: a##longlong##z, unsigned char: a##uchar##z, \
    unsigned short: a##ushort##z, unsigned int: a##uint##z, unsigned long: a##ulong##z, \
    unsigned long long: a##ulonglong##z)
#define TALLY_PICK_P2P(pointer, a, z) _Generic(*(pointer), short: a##short##z, int: a##int##z, \
    long: a##long##z, long long: a##longlong##z, unsigned short: a##ushort##z, unsigned int: a##uint##z, \
    unsigned long: a##ulong##z, unsigned long long: a##ulonglong##z)
#define TALLY_PICK_RMA(pointer, a, z) _Generic(*(pointer), float: a##float##z, double: a##double##z, \
    long double: a##longdouble##z, char: a##char##z, signed char: a##schar##z, short: a##short##z, \
    int: a##int##z, long: a##long##z, long long: a##longlong##z, unsigned char: a##uchar##z, \
    unsigned short: a##ushort##z, unsigned int: a##uint##z, unsigned long: a##ulong##z, \
    unsigned long long: a##ulonglong##z)
#define TALLY_PICK_R_BIT(pointer, a, z) _Generic(*(pointer), unsigned char: a##uchar##z, \
    unsigned short: a##ushort##z, unsigned int: a##uint##z, unsigned long: a##ulong##z, \
    unsigned long long: a##ulonglong##z, int8_t: a##int8##z, int16_t: a##int16##z, int32_t: a##int32##z, \
    int64_t: a##int64##z)
#define TALLY_PICK_SUM(pointer, a, z) _Generic(*(pointer), float: a##float##z, double: a##double##z, \
    long double: a##longdouble##z, char: a##char##z, signed char: a##schar##z, short: a##short##z, \
    int: a##int##z, long: a##long##z, long long: a##longlong##z, unsigned char: a##uchar##z, \
    unsigned short: a##ushort##z, unsigned int: a##uint##z, unsigned long: a##ulong##z, \
    unsigned long long: a##ulonglong##z, tally_complexd_t: a##complexd##z, tally_complexf_t: a##complexf##z)
#define shmem_put(...) TALLY_IF_CTX(TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _put), \
    TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _put), __VA_ARGS__)(__VA_ARGS__)
#define shmem_get(...) TALLY_IF_CTX(TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _get), \
    TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _get), __VA_ARGS__)(__VA_ARGS__)
#define shmem_put_nbi(...) TALLY_IF_CTX(TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _put_nbi), \
    TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _put_nbi), __VA_ARGS__)(__VA_ARGS__)
#define shmem_get_nbi(...) TALLY_IF_CTX(TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _get_nbi), \
    TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _get_nbi), __VA_ARGS__)(__VA_ARGS__)
#define shmem_p(...) TALLY_IF_CTX(TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _p), \
    TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _p), __VA_ARGS__)(__VA_ARGS__)
#define shmem_g(...) TALLY_IF_CTX(TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _g), \
    TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _g), __VA_ARGS__)(__VA_ARGS__)
#define shmem_iput(...) TALLY_IF_CTX(TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _iput), \
    TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _iput), __VA_ARGS__)(__VA_ARGS__)
#define shmem_iget(...) TALLY_IF_CTX(TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _iget), \
    TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _iget), __VA_ARGS__)(__VA_ARGS__)
#define shmem_ibput(...) TALLY_IF_CTX(TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _ibput), \
    TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _ibput), __VA_ARGS__)(__VA_ARGS__)
#define shmem_ibget(...) TALLY_IF_CTX(TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _ibget), \
    TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _ibget), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_fetch(...) TALLY_IF_CTX(TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_fetch), \
    TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_fetch), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_set(...) TALLY_IF_CTX(TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_set), \
    TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_set), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_swap(...) TALLY_IF_CTX(TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_swap), \
    TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_swap), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) TALLY_IF_CTX(TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_fetch_nbi), \
    TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_fetch_nbi), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_swap_nbi(...) TALLY_IF_CTX(TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_swap_nbi), \
    TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_swap_nbi), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_compare_swap(...) TALLY_IF_CTX(TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_compare_swap), \
    TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_compare_swap), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_fetch_inc(...) TALLY_IF_CTX(TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_fetch_inc), \
    TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_fetch_inc), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_inc(...) TALLY_IF_CTX(TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_inc), \
    TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_inc), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_fetch_add(...) TALLY_IF_CTX(TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_fetch_add), \
    TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_fetch_add), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_add(...) TALLY_IF_CTX(TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_add), \
    TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_add), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) TALLY_IF_CTX(TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_compare_swap_nbi), \
    TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_compare_swap_nbi), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) TALLY_IF_CTX(TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_fetch_inc_nbi), \
    TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_fetch_inc_nbi), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) TALLY_IF_CTX(TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_fetch_add_nbi), \
    TALLY_PICK_AMO(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_fetch_add_nbi), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_fetch_and(...) TALLY_IF_CTX(TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_fetch_and), \
    TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_fetch_and), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_fetch_or(...) TALLY_IF_CTX(TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_fetch_or), \
    TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_fetch_or), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_fetch_xor(...) TALLY_IF_CTX(TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_fetch_xor), \
    TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_fetch_xor), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_and(...) TALLY_IF_CTX(TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_and), \
    TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_and), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_or(...) TALLY_IF_CTX(TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_or), \
    TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_or), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_xor(...) TALLY_IF_CTX(TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_xor), \
    TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_xor), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) TALLY_IF_CTX(TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_fetch_and_nbi), \
    TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_fetch_and_nbi), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) TALLY_IF_CTX(TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_fetch_or_nbi), \
    TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_fetch_or_nbi), __VA_ARGS__)(__VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) TALLY_IF_CTX(TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _atomic_fetch_xor_nbi), \
    TALLY_PICK_BIT(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _atomic_fetch_xor_nbi), __VA_ARGS__)(__VA_ARGS__)
#define shmem_put_signal(...) TALLY_IF_CTX(TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _put_signal), \
    TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _put_signal), __VA_ARGS__)(__VA_ARGS__)
#define shmem_put_signal_nbi(...) TALLY_IF_CTX(TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_ctx_, _put_signal_nbi), \
    TALLY_PICK_RMA(TALLY_AFTER_CTX(__VA_ARGS__), shmem_, _put_signal_nbi), __VA_ARGS__)(__VA_ARGS__)
#define shmem_signal_add(...) TALLY_IF_CTX(shmem_ctx_signal_add, shmem_signal_add, __VA_ARGS__)(__VA_ARGS__)
#define shmem_signal_set(...) TALLY_IF_CTX(shmem_ctx_signal_set, shmem_signal_set, __VA_ARGS__)(__VA_ARGS__)
#define shmem_wait_until(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _wait_until), __VA_ARGS__)
#define shmem_test(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _test), __VA_ARGS__)
#define shmem_wait_until_all(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _wait_until_all), __VA_ARGS__)
#define shmem_test_all(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _test_all), __VA_ARGS__)
#define shmem_wait_until_any(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _wait_until_any), __VA_ARGS__)
#define shmem_test_any(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _test_any), __VA_ARGS__)
#define shmem_wait_until_some(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _wait_until_some), __VA_ARGS__)
#define shmem_test_some(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _test_some), __VA_ARGS__)
#define shmem_wait_until_all_vector(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _wait_until_all_vector), __VA_ARGS__)
#define shmem_test_all_vector(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _test_all_vector), __VA_ARGS__)
#define shmem_wait_until_any_vector(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _wait_until_any_vector), __VA_ARGS__)
#define shmem_test_any_vector(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _test_any_vector), __VA_ARGS__)
#define shmem_wait_until_some_vector(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _wait_until_some_vector), __VA_ARGS__)
#define shmem_test_some_vector(...) TALLY_CALL(TALLY_PICK_P2P(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _test_some_vector), __VA_ARGS__)
#define shmem_broadcast(...) TALLY_PICK_RMA(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _broadcast)(__VA_ARGS__)
#define shmem_collect(...) TALLY_PICK_RMA(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _collect)(__VA_ARGS__)
#define shmem_fcollect(...) TALLY_PICK_RMA(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _fcollect)(__VA_ARGS__)
#define shmem_alltoall(...) TALLY_PICK_RMA(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _alltoall)(__VA_ARGS__)
#define shmem_alltoalls(...) TALLY_PICK_RMA(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _alltoalls)(__VA_ARGS__)
#define shmem_and_reduce(...) TALLY_PICK_R_BIT(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _and_reduce)(__VA_ARGS__)
#define shmem_or_reduce(...) TALLY_PICK_R_BIT(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _or_reduce)(__VA_ARGS__)
#define shmem_xor_reduce(...) TALLY_PICK_R_BIT(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _xor_reduce)(__VA_ARGS__)
#define shmem_max_reduce(...) TALLY_PICK_ORD(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _max_reduce)(__VA_ARGS__)
#define shmem_min_reduce(...) TALLY_PICK_ORD(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _min_reduce)(__VA_ARGS__)
#define shmem_sum_reduce(...) TALLY_PICK_SUM(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _sum_reduce)(__VA_ARGS__)
#define shmem_prod_reduce(...) TALLY_PICK_SUM(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _prod_reduce)(__VA_ARGS__)
#define shmem_sum_inscan(...) TALLY_PICK_SUM(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _sum_inscan)(__VA_ARGS__)
#define shmem_sum_exscan(...) TALLY_PICK_SUM(TALLY_SECOND(__VA_ARGS__, ~), shmem_, _sum_exscan)(__VA_ARGS__)
#define shmem_fetch(...) TALLY_PICK_EXT(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _fetch)(__VA_ARGS__)
#define shmem_swap(...) TALLY_PICK_EXT(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _swap)(__VA_ARGS__)
#define shmem_set(...) TALLY_PICK_EXT(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _set)(__VA_ARGS__)
#define shmem_cswap(...) TALLY_PICK_AMO(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _cswap)(__VA_ARGS__)
#define shmem_finc(...) TALLY_PICK_AMO(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _finc)(__VA_ARGS__)
#define shmem_inc(...) TALLY_PICK_AMO(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _inc)(__VA_ARGS__)
#define shmem_fadd(...) TALLY_PICK_AMO(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _fadd)(__VA_ARGS__)
#define shmem_add(...) TALLY_PICK_AMO(TALLY_FIRST(__VA_ARGS__, ~), shmem_, _add)(__VA_ARGS__)
