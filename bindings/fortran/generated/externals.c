/* Generated from api.table; do not edit. */
#include "../src/real16.h"
#include "../src/transfers.h"

EXPORT void shmem_init_(void) {
    shmem_init();
}

EXPORT void shmem_finalize_(void) {
    shmem_finalize();
}

EXPORT void shmem_global_exit_(const void *status) {
    shmem_global_exit(as_int("shmem_global_exit", "status", load_integer(status)));
}

EXPORT default_result_t shmem_my_pe_(void) {
    return shmem_my_pe();
}

EXPORT default_result_t shmem_n_pes_(void) {
    return shmem_n_pes();
}

EXPORT default_result_t shmem_pe_accessible_(const void *pe) {
    return shmem_pe_accessible(as_int("shmem_pe_accessible", "pe", load_integer(pe)));
}

EXPORT default_result_t shmem_addr_accessible_(void *addr, const void *pe) {
    return shmem_addr_accessible(addr, as_int("shmem_addr_accessible", "pe", load_integer(pe)));
}

EXPORT intptr_t shmem_ptr_(void *dest, const void *pe) {
    return (intptr_t)shmem_ptr(dest, as_int("shmem_ptr", "pe", load_integer(pe)));
}

EXPORT void shmem_fence_(void) {
    shmem_fence();
}

EXPORT void shmem_quiet_(void) {
    shmem_quiet();
}

EXPORT void shmem_barrier_all_(void) {
    shmem_barrier_all();
}

EXPORT void shmem_sync_all_(void) {
    shmem_sync_all();
}

EXPORT void shmem_barrier_(const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_barrier(as_int("shmem_barrier", "PE_start", load_integer(PE_start)), as_int("shmem_barrier", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_barrier", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_sync_(const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_sync(as_int("shmem_sync", "PE_start", load_integer(PE_start)), as_int("shmem_sync", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_sync", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_clear_cache_inv_(void) {
    shmem_clear_cache_inv();
}

EXPORT void shmem_set_cache_inv_(void) {
    shmem_set_cache_inv();
}

EXPORT void shmem_udcflush_(void) {
    shmem_udcflush();
}

EXPORT void shmem_clear_cache_line_inv_(void *target) {
    shmem_clear_cache_line_inv(target);
}

EXPORT void shmem_set_cache_line_inv_(void *target) {
    shmem_set_cache_line_inv(target);
}

EXPORT void shmem_udcflush_line_(void *target) {
    shmem_udcflush_line(target);
}

EXPORT void start_pes_(const void *npes) {
    start_pes(as_int("start_pes", "npes", load_integer(npes)));
}

EXPORT void shmem_character_put_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_character_put", PUT, 1, dest, source, as_count("shmem_character_put", "nelems", load_integer(nelems)), as_int("shmem_character_put", "pe", load_integer(pe)));
}

EXPORT void shmem_integer_put_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_integer_put", PUT, INTEGER_BYTES, dest, source, as_count("shmem_integer_put", "nelems", load_integer(nelems)), as_int("shmem_integer_put", "pe", load_integer(pe)));
}

EXPORT void shmem_logical_put_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_logical_put", PUT, INTEGER_BYTES, dest, source, as_count("shmem_logical_put", "nelems", load_integer(nelems)), as_int("shmem_logical_put", "pe", load_integer(pe)));
}

EXPORT void shmem_real_put_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_real_put", PUT, REAL_BYTES, dest, source, as_count("shmem_real_put", "nelems", load_integer(nelems)), as_int("shmem_real_put", "pe", load_integer(pe)));
}

EXPORT void shmem_double_put_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_double_put", PUT, DOUBLE_BYTES, dest, source, as_count("shmem_double_put", "nelems", load_integer(nelems)), as_int("shmem_double_put", "pe", load_integer(pe)));
}

EXPORT void shmem_complex_put_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_complex_put", PUT, 2 * REAL_BYTES, dest, source, as_count("shmem_complex_put", "nelems", load_integer(nelems)), as_int("shmem_complex_put", "pe", load_integer(pe)));
}

EXPORT void shmem_putmem_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_putmem", PUT, 1, dest, source, as_count("shmem_putmem", "nelems", load_integer(nelems)), as_int("shmem_putmem", "pe", load_integer(pe)));
}

EXPORT void shmem_put4_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_put4", PUT, 4, dest, source, as_count("shmem_put4", "nelems", load_integer(nelems)), as_int("shmem_put4", "pe", load_integer(pe)));
}

EXPORT void shmem_put8_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_put8", PUT, 8, dest, source, as_count("shmem_put8", "nelems", load_integer(nelems)), as_int("shmem_put8", "pe", load_integer(pe)));
}

EXPORT void shmem_put32_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_put32", PUT, 4, dest, source, as_count("shmem_put32", "nelems", load_integer(nelems)), as_int("shmem_put32", "pe", load_integer(pe)));
}

EXPORT void shmem_put64_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_put64", PUT, 8, dest, source, as_count("shmem_put64", "nelems", load_integer(nelems)), as_int("shmem_put64", "pe", load_integer(pe)));
}

EXPORT void shmem_put128_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_put128", PUT, 16, dest, source, as_count("shmem_put128", "nelems", load_integer(nelems)), as_int("shmem_put128", "pe", load_integer(pe)));
}

EXPORT void shmem_put_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_put", PUT, 8, dest, source, as_count("shmem_put", "nelems", load_integer(nelems)), as_int("shmem_put", "pe", load_integer(pe)));
}

EXPORT void shmem_character_get_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_character_get", GET, 1, dest, source, as_count("shmem_character_get", "nelems", load_integer(nelems)), as_int("shmem_character_get", "pe", load_integer(pe)));
}

EXPORT void shmem_integer_get_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_integer_get", GET, INTEGER_BYTES, dest, source, as_count("shmem_integer_get", "nelems", load_integer(nelems)), as_int("shmem_integer_get", "pe", load_integer(pe)));
}

EXPORT void shmem_logical_get_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_logical_get", GET, INTEGER_BYTES, dest, source, as_count("shmem_logical_get", "nelems", load_integer(nelems)), as_int("shmem_logical_get", "pe", load_integer(pe)));
}

EXPORT void shmem_real_get_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_real_get", GET, REAL_BYTES, dest, source, as_count("shmem_real_get", "nelems", load_integer(nelems)), as_int("shmem_real_get", "pe", load_integer(pe)));
}

EXPORT void shmem_double_get_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_double_get", GET, DOUBLE_BYTES, dest, source, as_count("shmem_double_get", "nelems", load_integer(nelems)), as_int("shmem_double_get", "pe", load_integer(pe)));
}

EXPORT void shmem_complex_get_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_complex_get", GET, 2 * REAL_BYTES, dest, source, as_count("shmem_complex_get", "nelems", load_integer(nelems)), as_int("shmem_complex_get", "pe", load_integer(pe)));
}

EXPORT void shmem_getmem_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_getmem", GET, 1, dest, source, as_count("shmem_getmem", "nelems", load_integer(nelems)), as_int("shmem_getmem", "pe", load_integer(pe)));
}

EXPORT void shmem_get4_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_get4", GET, 4, dest, source, as_count("shmem_get4", "nelems", load_integer(nelems)), as_int("shmem_get4", "pe", load_integer(pe)));
}

EXPORT void shmem_get8_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_get8", GET, 8, dest, source, as_count("shmem_get8", "nelems", load_integer(nelems)), as_int("shmem_get8", "pe", load_integer(pe)));
}

EXPORT void shmem_get32_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_get32", GET, 4, dest, source, as_count("shmem_get32", "nelems", load_integer(nelems)), as_int("shmem_get32", "pe", load_integer(pe)));
}

EXPORT void shmem_get64_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_get64", GET, 8, dest, source, as_count("shmem_get64", "nelems", load_integer(nelems)), as_int("shmem_get64", "pe", load_integer(pe)));
}

EXPORT void shmem_get128_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_get128", GET, 16, dest, source, as_count("shmem_get128", "nelems", load_integer(nelems)), as_int("shmem_get128", "pe", load_integer(pe)));
}

EXPORT void shmem_get_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_get", GET, 8, dest, source, as_count("shmem_get", "nelems", load_integer(nelems)), as_int("shmem_get", "pe", load_integer(pe)));
}

EXPORT void shmem_character_put_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_character_put_nbi", PUT_NBI, 1, dest, source, as_count("shmem_character_put_nbi", "nelems", load_integer(nelems)), as_int("shmem_character_put_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_integer_put_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_integer_put_nbi", PUT_NBI, INTEGER_BYTES, dest, source, as_count("shmem_integer_put_nbi", "nelems", load_integer(nelems)), as_int("shmem_integer_put_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_logical_put_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_logical_put_nbi", PUT_NBI, INTEGER_BYTES, dest, source, as_count("shmem_logical_put_nbi", "nelems", load_integer(nelems)), as_int("shmem_logical_put_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_real_put_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_real_put_nbi", PUT_NBI, REAL_BYTES, dest, source, as_count("shmem_real_put_nbi", "nelems", load_integer(nelems)), as_int("shmem_real_put_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_double_put_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_double_put_nbi", PUT_NBI, DOUBLE_BYTES, dest, source, as_count("shmem_double_put_nbi", "nelems", load_integer(nelems)), as_int("shmem_double_put_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_complex_put_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_complex_put_nbi", PUT_NBI, 2 * REAL_BYTES, dest, source, as_count("shmem_complex_put_nbi", "nelems", load_integer(nelems)), as_int("shmem_complex_put_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_putmem_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_putmem_nbi", PUT_NBI, 1, dest, source, as_count("shmem_putmem_nbi", "nelems", load_integer(nelems)), as_int("shmem_putmem_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_put4_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_put4_nbi", PUT_NBI, 4, dest, source, as_count("shmem_put4_nbi", "nelems", load_integer(nelems)), as_int("shmem_put4_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_put8_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_put8_nbi", PUT_NBI, 8, dest, source, as_count("shmem_put8_nbi", "nelems", load_integer(nelems)), as_int("shmem_put8_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_put32_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_put32_nbi", PUT_NBI, 4, dest, source, as_count("shmem_put32_nbi", "nelems", load_integer(nelems)), as_int("shmem_put32_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_put64_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_put64_nbi", PUT_NBI, 8, dest, source, as_count("shmem_put64_nbi", "nelems", load_integer(nelems)), as_int("shmem_put64_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_put128_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_put128_nbi", PUT_NBI, 16, dest, source, as_count("shmem_put128_nbi", "nelems", load_integer(nelems)), as_int("shmem_put128_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_character_get_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_character_get_nbi", GET_NBI, 1, dest, source, as_count("shmem_character_get_nbi", "nelems", load_integer(nelems)), as_int("shmem_character_get_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_integer_get_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_integer_get_nbi", GET_NBI, INTEGER_BYTES, dest, source, as_count("shmem_integer_get_nbi", "nelems", load_integer(nelems)), as_int("shmem_integer_get_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_logical_get_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_logical_get_nbi", GET_NBI, INTEGER_BYTES, dest, source, as_count("shmem_logical_get_nbi", "nelems", load_integer(nelems)), as_int("shmem_logical_get_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_real_get_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_real_get_nbi", GET_NBI, REAL_BYTES, dest, source, as_count("shmem_real_get_nbi", "nelems", load_integer(nelems)), as_int("shmem_real_get_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_double_get_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_double_get_nbi", GET_NBI, DOUBLE_BYTES, dest, source, as_count("shmem_double_get_nbi", "nelems", load_integer(nelems)), as_int("shmem_double_get_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_complex_get_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_complex_get_nbi", GET_NBI, 2 * REAL_BYTES, dest, source, as_count("shmem_complex_get_nbi", "nelems", load_integer(nelems)), as_int("shmem_complex_get_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_getmem_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_getmem_nbi", GET_NBI, 1, dest, source, as_count("shmem_getmem_nbi", "nelems", load_integer(nelems)), as_int("shmem_getmem_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_get4_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_get4_nbi", GET_NBI, 4, dest, source, as_count("shmem_get4_nbi", "nelems", load_integer(nelems)), as_int("shmem_get4_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_get8_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_get8_nbi", GET_NBI, 8, dest, source, as_count("shmem_get8_nbi", "nelems", load_integer(nelems)), as_int("shmem_get8_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_get32_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_get32_nbi", GET_NBI, 4, dest, source, as_count("shmem_get32_nbi", "nelems", load_integer(nelems)), as_int("shmem_get32_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_get64_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_get64_nbi", GET_NBI, 8, dest, source, as_count("shmem_get64_nbi", "nelems", load_integer(nelems)), as_int("shmem_get64_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_get128_nbi_(void *dest, void *source, const void *nelems, const void *pe) {
    transfer("shmem_get128_nbi", GET_NBI, 16, dest, source, as_count("shmem_get128_nbi", "nelems", load_integer(nelems)), as_int("shmem_get128_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_integer_iput_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_integer_iput", PUT, INTEGER_BYTES, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_integer_iput", "nelems", load_integer(nelems)), as_int("shmem_integer_iput", "pe", load_integer(pe)));
}

EXPORT void shmem_logical_iput_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_logical_iput", PUT, INTEGER_BYTES, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_logical_iput", "nelems", load_integer(nelems)), as_int("shmem_logical_iput", "pe", load_integer(pe)));
}

EXPORT void shmem_real_iput_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_real_iput", PUT, REAL_BYTES, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_real_iput", "nelems", load_integer(nelems)), as_int("shmem_real_iput", "pe", load_integer(pe)));
}

EXPORT void shmem_double_iput_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_double_iput", PUT, DOUBLE_BYTES, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_double_iput", "nelems", load_integer(nelems)), as_int("shmem_double_iput", "pe", load_integer(pe)));
}

EXPORT void shmem_complex_iput_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_complex_iput", PUT, 2 * REAL_BYTES, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_complex_iput", "nelems", load_integer(nelems)), as_int("shmem_complex_iput", "pe", load_integer(pe)));
}

EXPORT void shmem_iput4_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_iput4", PUT, 4, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_iput4", "nelems", load_integer(nelems)), as_int("shmem_iput4", "pe", load_integer(pe)));
}

EXPORT void shmem_iput8_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_iput8", PUT, 8, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_iput8", "nelems", load_integer(nelems)), as_int("shmem_iput8", "pe", load_integer(pe)));
}

EXPORT void shmem_iput32_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_iput32", PUT, 4, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_iput32", "nelems", load_integer(nelems)), as_int("shmem_iput32", "pe", load_integer(pe)));
}

EXPORT void shmem_iput64_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_iput64", PUT, 8, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_iput64", "nelems", load_integer(nelems)), as_int("shmem_iput64", "pe", load_integer(pe)));
}

EXPORT void shmem_iput128_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_iput128", PUT, 16, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_iput128", "nelems", load_integer(nelems)), as_int("shmem_iput128", "pe", load_integer(pe)));
}

EXPORT void shmem_integer_iget_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_integer_iget", GET, INTEGER_BYTES, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_integer_iget", "nelems", load_integer(nelems)), as_int("shmem_integer_iget", "pe", load_integer(pe)));
}

EXPORT void shmem_logical_iget_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_logical_iget", GET, INTEGER_BYTES, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_logical_iget", "nelems", load_integer(nelems)), as_int("shmem_logical_iget", "pe", load_integer(pe)));
}

EXPORT void shmem_real_iget_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_real_iget", GET, REAL_BYTES, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_real_iget", "nelems", load_integer(nelems)), as_int("shmem_real_iget", "pe", load_integer(pe)));
}

EXPORT void shmem_double_iget_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_double_iget", GET, DOUBLE_BYTES, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_double_iget", "nelems", load_integer(nelems)), as_int("shmem_double_iget", "pe", load_integer(pe)));
}

EXPORT void shmem_complex_iget_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_complex_iget", GET, 2 * REAL_BYTES, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_complex_iget", "nelems", load_integer(nelems)), as_int("shmem_complex_iget", "pe", load_integer(pe)));
}

EXPORT void shmem_iget4_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_iget4", GET, 4, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_iget4", "nelems", load_integer(nelems)), as_int("shmem_iget4", "pe", load_integer(pe)));
}

EXPORT void shmem_iget8_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_iget8", GET, 8, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_iget8", "nelems", load_integer(nelems)), as_int("shmem_iget8", "pe", load_integer(pe)));
}

EXPORT void shmem_iget32_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_iget32", GET, 4, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_iget32", "nelems", load_integer(nelems)), as_int("shmem_iget32", "pe", load_integer(pe)));
}

EXPORT void shmem_iget64_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_iget64", GET, 8, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_iget64", "nelems", load_integer(nelems)), as_int("shmem_iget64", "pe", load_integer(pe)));
}

EXPORT void shmem_iget128_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *pe) {
    transfer_strided("shmem_iget128", GET, 16, dest, source, load_integer(dst), load_integer(sst), as_count("shmem_iget128", "nelems", load_integer(nelems)), as_int("shmem_iget128", "pe", load_integer(pe)));
}

EXPORT int shmem_int4_fetch_(void *source, const void *pe) {
    return shmem_int_fetch(source, as_int("shmem_int4_fetch", "pe", load_integer(pe)));
}

EXPORT long shmem_int8_fetch_(void *source, const void *pe) {
    return shmem_long_fetch(source, as_int("shmem_int8_fetch", "pe", load_integer(pe)));
}

EXPORT float shmem_real4_fetch_(void *source, const void *pe) {
    return shmem_float_fetch(source, as_int("shmem_real4_fetch", "pe", load_integer(pe)));
}

EXPORT double shmem_real8_fetch_(void *source, const void *pe) {
    return shmem_double_fetch(source, as_int("shmem_real8_fetch", "pe", load_integer(pe)));
}

EXPORT void shmem_int4_set_(void *dest, const int *value, const void *pe) {
    shmem_int_set(dest, *value, as_int("shmem_int4_set", "pe", load_integer(pe)));
}

EXPORT void shmem_int8_set_(void *dest, const long *value, const void *pe) {
    shmem_long_set(dest, *value, as_int("shmem_int8_set", "pe", load_integer(pe)));
}

EXPORT void shmem_real4_set_(void *dest, const float *value, const void *pe) {
    shmem_float_set(dest, *value, as_int("shmem_real4_set", "pe", load_integer(pe)));
}

EXPORT void shmem_real8_set_(void *dest, const double *value, const void *pe) {
    shmem_double_set(dest, *value, as_int("shmem_real8_set", "pe", load_integer(pe)));
}

EXPORT int shmem_int4_swap_(void *dest, const int *value, const void *pe) {
    return shmem_int_swap(dest, *value, as_int("shmem_int4_swap", "pe", load_integer(pe)));
}

EXPORT long shmem_int8_swap_(void *dest, const long *value, const void *pe) {
    return shmem_long_swap(dest, *value, as_int("shmem_int8_swap", "pe", load_integer(pe)));
}

EXPORT float shmem_real4_swap_(void *dest, const float *value, const void *pe) {
    return shmem_float_swap(dest, *value, as_int("shmem_real4_swap", "pe", load_integer(pe)));
}

EXPORT double shmem_real8_swap_(void *dest, const double *value, const void *pe) {
    return shmem_double_swap(dest, *value, as_int("shmem_real8_swap", "pe", load_integer(pe)));
}

EXPORT int shmem_int4_cswap_(void *dest, const int *cond, const int *value, const void *pe) {
    return shmem_int_cswap(dest, *cond, *value, as_int("shmem_int4_cswap", "pe", load_integer(pe)));
}

EXPORT long shmem_int8_cswap_(void *dest, const long *cond, const long *value, const void *pe) {
    return shmem_long_cswap(dest, *cond, *value, as_int("shmem_int8_cswap", "pe", load_integer(pe)));
}

EXPORT int shmem_int4_finc_(void *dest, const void *pe) {
    return shmem_int_finc(dest, as_int("shmem_int4_finc", "pe", load_integer(pe)));
}

EXPORT long shmem_int8_finc_(void *dest, const void *pe) {
    return shmem_long_finc(dest, as_int("shmem_int8_finc", "pe", load_integer(pe)));
}

EXPORT void shmem_int4_inc_(void *dest, const void *pe) {
    shmem_int_inc(dest, as_int("shmem_int4_inc", "pe", load_integer(pe)));
}

EXPORT void shmem_int8_inc_(void *dest, const void *pe) {
    shmem_long_inc(dest, as_int("shmem_int8_inc", "pe", load_integer(pe)));
}

EXPORT int shmem_int4_fadd_(void *dest, const int *value, const void *pe) {
    return shmem_int_fadd(dest, *value, as_int("shmem_int4_fadd", "pe", load_integer(pe)));
}

EXPORT long shmem_int8_fadd_(void *dest, const long *value, const void *pe) {
    return shmem_long_fadd(dest, *value, as_int("shmem_int8_fadd", "pe", load_integer(pe)));
}

EXPORT void shmem_int4_add_(void *dest, const int *value, const void *pe) {
    shmem_int_add(dest, *value, as_int("shmem_int4_add", "pe", load_integer(pe)));
}

EXPORT void shmem_int8_add_(void *dest, const long *value, const void *pe) {
    shmem_long_add(dest, *value, as_int("shmem_int8_add", "pe", load_integer(pe)));
}

EXPORT void shmem_int2_wait_(void *ivar, const short *cmp_value) {
    shmem_short_wait(ivar, *cmp_value);
}

EXPORT void shmem_int4_wait_(void *ivar, const int *cmp_value) {
    shmem_int_wait(ivar, *cmp_value);
}

EXPORT void shmem_int8_wait_(void *ivar, const long *cmp_value) {
    shmem_long_wait(ivar, *cmp_value);
}

EXPORT void shmem_int2_wait_until_(void *ivar, const void *cmp, const short *cmp_value) {
    shmem_short_wait_until(ivar, as_int("shmem_int2_wait_until", "cmp", load_integer(cmp)), *cmp_value);
}

EXPORT void shmem_int4_wait_until_(void *ivar, const void *cmp, const int *cmp_value) {
    shmem_int_wait_until(ivar, as_int("shmem_int4_wait_until", "cmp", load_integer(cmp)), *cmp_value);
}

EXPORT void shmem_int8_wait_until_(void *ivar, const void *cmp, const long *cmp_value) {
    shmem_long_wait_until(ivar, as_int("shmem_int8_wait_until", "cmp", load_integer(cmp)), *cmp_value);
}

EXPORT void shmem_int2_and_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_short_and_to_all(dest, source, as_int("shmem_int2_and_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int2_and_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int2_and_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int2_and_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int4_and_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_int_and_to_all(dest, source, as_int("shmem_int4_and_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int4_and_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int4_and_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int4_and_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int8_and_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_long_and_to_all(dest, source, as_int("shmem_int8_and_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int8_and_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int8_and_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int8_and_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int2_or_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_short_or_to_all(dest, source, as_int("shmem_int2_or_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int2_or_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int2_or_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int2_or_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int4_or_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_int_or_to_all(dest, source, as_int("shmem_int4_or_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int4_or_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int4_or_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int4_or_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int8_or_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_long_or_to_all(dest, source, as_int("shmem_int8_or_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int8_or_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int8_or_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int8_or_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int2_xor_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_short_xor_to_all(dest, source, as_int("shmem_int2_xor_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int2_xor_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int2_xor_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int2_xor_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int4_xor_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_int_xor_to_all(dest, source, as_int("shmem_int4_xor_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int4_xor_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int4_xor_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int4_xor_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int8_xor_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_long_xor_to_all(dest, source, as_int("shmem_int8_xor_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int8_xor_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int8_xor_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int8_xor_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int2_max_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_short_max_to_all(dest, source, as_int("shmem_int2_max_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int2_max_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int2_max_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int2_max_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int4_max_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_int_max_to_all(dest, source, as_int("shmem_int4_max_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int4_max_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int4_max_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int4_max_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int8_max_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_long_max_to_all(dest, source, as_int("shmem_int8_max_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int8_max_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int8_max_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int8_max_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_real4_max_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_float_max_to_all(dest, source, as_int("shmem_real4_max_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_real4_max_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_real4_max_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_real4_max_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_real8_max_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_double_max_to_all(dest, source, as_int("shmem_real8_max_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_real8_max_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_real8_max_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_real8_max_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int2_min_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_short_min_to_all(dest, source, as_int("shmem_int2_min_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int2_min_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int2_min_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int2_min_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int4_min_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_int_min_to_all(dest, source, as_int("shmem_int4_min_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int4_min_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int4_min_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int4_min_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int8_min_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_long_min_to_all(dest, source, as_int("shmem_int8_min_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int8_min_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int8_min_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int8_min_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_real4_min_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_float_min_to_all(dest, source, as_int("shmem_real4_min_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_real4_min_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_real4_min_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_real4_min_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_real8_min_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_double_min_to_all(dest, source, as_int("shmem_real8_min_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_real8_min_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_real8_min_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_real8_min_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int2_sum_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_short_sum_to_all(dest, source, as_int("shmem_int2_sum_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int2_sum_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int2_sum_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int2_sum_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int4_sum_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_int_sum_to_all(dest, source, as_int("shmem_int4_sum_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int4_sum_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int4_sum_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int4_sum_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int8_sum_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_long_sum_to_all(dest, source, as_int("shmem_int8_sum_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int8_sum_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int8_sum_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int8_sum_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_real4_sum_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_float_sum_to_all(dest, source, as_int("shmem_real4_sum_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_real4_sum_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_real4_sum_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_real4_sum_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_real8_sum_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_double_sum_to_all(dest, source, as_int("shmem_real8_sum_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_real8_sum_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_real8_sum_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_real8_sum_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_comp4_sum_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_complexf_sum_to_all(dest, source, as_int("shmem_comp4_sum_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_comp4_sum_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_comp4_sum_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_comp4_sum_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_comp8_sum_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_complexd_sum_to_all(dest, source, as_int("shmem_comp8_sum_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_comp8_sum_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_comp8_sum_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_comp8_sum_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int2_prod_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_short_prod_to_all(dest, source, as_int("shmem_int2_prod_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int2_prod_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int2_prod_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int2_prod_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int4_prod_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_int_prod_to_all(dest, source, as_int("shmem_int4_prod_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int4_prod_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int4_prod_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int4_prod_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_int8_prod_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_long_prod_to_all(dest, source, as_int("shmem_int8_prod_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_int8_prod_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_int8_prod_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_int8_prod_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_real4_prod_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_float_prod_to_all(dest, source, as_int("shmem_real4_prod_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_real4_prod_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_real4_prod_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_real4_prod_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_real8_prod_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_double_prod_to_all(dest, source, as_int("shmem_real8_prod_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_real8_prod_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_real8_prod_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_real8_prod_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_comp4_prod_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_complexf_prod_to_all(dest, source, as_int("shmem_comp4_prod_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_comp4_prod_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_comp4_prod_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_comp4_prod_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_comp8_prod_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_complexd_prod_to_all(dest, source, as_int("shmem_comp8_prod_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_comp8_prod_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_comp8_prod_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_comp8_prod_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_real16_max_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_fortran_reduce_real16("shmem_real16_max_to_all", MAX, dest, source, as_int("shmem_real16_max_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_real16_max_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_real16_max_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_real16_max_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_real16_min_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_fortran_reduce_real16("shmem_real16_min_to_all", MIN, dest, source, as_int("shmem_real16_min_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_real16_min_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_real16_min_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_real16_min_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_real16_sum_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_fortran_reduce_real16("shmem_real16_sum_to_all", SUM, dest, source, as_int("shmem_real16_sum_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_real16_sum_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_real16_sum_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_real16_sum_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_real16_prod_to_all_(void *dest, void *source, const void *nreduce, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pWrk, void *pSync) {
    shmem_fortran_reduce_real16("shmem_real16_prod_to_all", PROD, dest, source, as_int("shmem_real16_prod_to_all", "nreduce", load_integer(nreduce)), as_int("shmem_real16_prod_to_all", "PE_start", load_integer(PE_start)), as_int("shmem_real16_prod_to_all", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_real16_prod_to_all", "PE_size", load_integer(PE_size)), pWrk, as_sync_array(pSync));
}

EXPORT void shmem_broadcast32_(void *dest, void *source, const void *nelems, const void *PE_root, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_broadcast32(dest, source, as_count("shmem_broadcast32", "nelems", load_integer(nelems)), as_int("shmem_broadcast32", "PE_root", load_integer(PE_root)), as_int("shmem_broadcast32", "PE_start", load_integer(PE_start)), as_int("shmem_broadcast32", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_broadcast32", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_broadcast64_(void *dest, void *source, const void *nelems, const void *PE_root, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_broadcast64(dest, source, as_count("shmem_broadcast64", "nelems", load_integer(nelems)), as_int("shmem_broadcast64", "PE_root", load_integer(PE_root)), as_int("shmem_broadcast64", "PE_start", load_integer(PE_start)), as_int("shmem_broadcast64", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_broadcast64", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_broadcast4_(void *dest, void *source, const void *nelems, const void *PE_root, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_broadcast32(dest, source, as_count("shmem_broadcast4", "nelems", load_integer(nelems)), as_int("shmem_broadcast4", "PE_root", load_integer(PE_root)), as_int("shmem_broadcast4", "PE_start", load_integer(PE_start)), as_int("shmem_broadcast4", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_broadcast4", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_broadcast8_(void *dest, void *source, const void *nelems, const void *PE_root, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_broadcast64(dest, source, as_count("shmem_broadcast8", "nelems", load_integer(nelems)), as_int("shmem_broadcast8", "PE_root", load_integer(PE_root)), as_int("shmem_broadcast8", "PE_start", load_integer(PE_start)), as_int("shmem_broadcast8", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_broadcast8", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_collect32_(void *dest, void *source, const void *nelems, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_collect32(dest, source, as_count("shmem_collect32", "nelems", load_integer(nelems)), as_int("shmem_collect32", "PE_start", load_integer(PE_start)), as_int("shmem_collect32", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_collect32", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_collect64_(void *dest, void *source, const void *nelems, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_collect64(dest, source, as_count("shmem_collect64", "nelems", load_integer(nelems)), as_int("shmem_collect64", "PE_start", load_integer(PE_start)), as_int("shmem_collect64", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_collect64", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_collect4_(void *dest, void *source, const void *nelems, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_collect32(dest, source, as_count("shmem_collect4", "nelems", load_integer(nelems)), as_int("shmem_collect4", "PE_start", load_integer(PE_start)), as_int("shmem_collect4", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_collect4", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_collect8_(void *dest, void *source, const void *nelems, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_collect64(dest, source, as_count("shmem_collect8", "nelems", load_integer(nelems)), as_int("shmem_collect8", "PE_start", load_integer(PE_start)), as_int("shmem_collect8", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_collect8", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_fcollect32_(void *dest, void *source, const void *nelems, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_fcollect32(dest, source, as_count("shmem_fcollect32", "nelems", load_integer(nelems)), as_int("shmem_fcollect32", "PE_start", load_integer(PE_start)), as_int("shmem_fcollect32", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_fcollect32", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_fcollect64_(void *dest, void *source, const void *nelems, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_fcollect64(dest, source, as_count("shmem_fcollect64", "nelems", load_integer(nelems)), as_int("shmem_fcollect64", "PE_start", load_integer(PE_start)), as_int("shmem_fcollect64", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_fcollect64", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_fcollect4_(void *dest, void *source, const void *nelems, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_fcollect32(dest, source, as_count("shmem_fcollect4", "nelems", load_integer(nelems)), as_int("shmem_fcollect4", "PE_start", load_integer(PE_start)), as_int("shmem_fcollect4", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_fcollect4", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_fcollect8_(void *dest, void *source, const void *nelems, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_fcollect64(dest, source, as_count("shmem_fcollect8", "nelems", load_integer(nelems)), as_int("shmem_fcollect8", "PE_start", load_integer(PE_start)), as_int("shmem_fcollect8", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_fcollect8", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_alltoall32_(void *dest, void *source, const void *nelems, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_alltoall32(dest, source, as_count("shmem_alltoall32", "nelems", load_integer(nelems)), as_int("shmem_alltoall32", "PE_start", load_integer(PE_start)), as_int("shmem_alltoall32", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_alltoall32", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_alltoall64_(void *dest, void *source, const void *nelems, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_alltoall64(dest, source, as_count("shmem_alltoall64", "nelems", load_integer(nelems)), as_int("shmem_alltoall64", "PE_start", load_integer(PE_start)), as_int("shmem_alltoall64", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_alltoall64", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_alltoalls32_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_alltoalls32(dest, source, load_integer(dst), load_integer(sst), as_count("shmem_alltoalls32", "nelems", load_integer(nelems)), as_int("shmem_alltoalls32", "PE_start", load_integer(PE_start)), as_int("shmem_alltoalls32", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_alltoalls32", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}

EXPORT void shmem_alltoalls64_(void *dest, void *source, const void *dst, const void *sst, const void *nelems, const void *PE_start, const void *logPE_stride, const void *PE_size, void *pSync) {
    shmem_alltoalls64(dest, source, load_integer(dst), load_integer(sst), as_count("shmem_alltoalls64", "nelems", load_integer(nelems)), as_int("shmem_alltoalls64", "PE_start", load_integer(PE_start)), as_int("shmem_alltoalls64", "logPE_stride", load_integer(logPE_stride)), as_int("shmem_alltoalls64", "PE_size", load_integer(PE_size)), as_sync_array(pSync));
}
