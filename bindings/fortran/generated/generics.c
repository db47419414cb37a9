/* Generated from api.table; do not edit. */
#include "../src/arguments.h"
#include "../src/sections.h"

EXPORT void shmem_generic_put_count4(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems, const void *pe) {
    shmem_fortran_transfer_sections("shmem_put", PUT, dest, source, as_count("shmem_put", "nelems", *nelems), as_int("shmem_put", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_put_count8(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems, const void *pe) {
    shmem_fortran_transfer_sections("shmem_put", PUT, dest, source, as_count("shmem_put", "nelems", *nelems), as_int("shmem_put", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_get_count4(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems, const void *pe) {
    shmem_fortran_transfer_sections("shmem_get", GET, dest, source, as_count("shmem_get", "nelems", *nelems), as_int("shmem_get", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_get_count8(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems, const void *pe) {
    shmem_fortran_transfer_sections("shmem_get", GET, dest, source, as_count("shmem_get", "nelems", *nelems), as_int("shmem_get", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_put_nbi_count4(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems, const void *pe) {
    shmem_fortran_transfer_sections("shmem_put_nbi", PUT_NBI, dest, source, as_count("shmem_put_nbi", "nelems", *nelems), as_int("shmem_put_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_put_nbi_count8(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems, const void *pe) {
    shmem_fortran_transfer_sections("shmem_put_nbi", PUT_NBI, dest, source, as_count("shmem_put_nbi", "nelems", *nelems), as_int("shmem_put_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_get_nbi_count4(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems, const void *pe) {
    shmem_fortran_transfer_sections("shmem_get_nbi", GET_NBI, dest, source, as_count("shmem_get_nbi", "nelems", *nelems), as_int("shmem_get_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_get_nbi_count8(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems, const void *pe) {
    shmem_fortran_transfer_sections("shmem_get_nbi", GET_NBI, dest, source, as_count("shmem_get_nbi", "nelems", *nelems), as_int("shmem_get_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_put_signal_count4_value4(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems, uint64_t *sig_addr, const int32_t *signal, const void *sig_op, const void *pe) {
    shmem_putmem_signal(shmem_fortran_contiguous("shmem_put_signal", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_put_signal", "source", source, *nelems), in_bytes("shmem_put_signal", as_count("shmem_put_signal", "nelems", *nelems), shmem_fortran_element_bytes("shmem_put_signal", dest, source)), sig_addr, *signal, as_int("shmem_put_signal", "sig_op", load_integer(sig_op)), as_int("shmem_put_signal", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_put_signal_count4_value8(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems, uint64_t *sig_addr, const int64_t *signal, const void *sig_op, const void *pe) {
    shmem_putmem_signal(shmem_fortran_contiguous("shmem_put_signal", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_put_signal", "source", source, *nelems), in_bytes("shmem_put_signal", as_count("shmem_put_signal", "nelems", *nelems), shmem_fortran_element_bytes("shmem_put_signal", dest, source)), sig_addr, *signal, as_int("shmem_put_signal", "sig_op", load_integer(sig_op)), as_int("shmem_put_signal", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_put_signal_count8_value4(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems, uint64_t *sig_addr, const int32_t *signal, const void *sig_op, const void *pe) {
    shmem_putmem_signal(shmem_fortran_contiguous("shmem_put_signal", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_put_signal", "source", source, *nelems), in_bytes("shmem_put_signal", as_count("shmem_put_signal", "nelems", *nelems), shmem_fortran_element_bytes("shmem_put_signal", dest, source)), sig_addr, *signal, as_int("shmem_put_signal", "sig_op", load_integer(sig_op)), as_int("shmem_put_signal", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_put_signal_count8_value8(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems, uint64_t *sig_addr, const int64_t *signal, const void *sig_op, const void *pe) {
    shmem_putmem_signal(shmem_fortran_contiguous("shmem_put_signal", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_put_signal", "source", source, *nelems), in_bytes("shmem_put_signal", as_count("shmem_put_signal", "nelems", *nelems), shmem_fortran_element_bytes("shmem_put_signal", dest, source)), sig_addr, *signal, as_int("shmem_put_signal", "sig_op", load_integer(sig_op)), as_int("shmem_put_signal", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_put_signal_nbi_count4_value4(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems, uint64_t *sig_addr, const int32_t *signal, const void *sig_op, const void *pe) {
    shmem_putmem_signal_nbi(shmem_fortran_contiguous("shmem_put_signal_nbi", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_put_signal_nbi", "source", source, *nelems), in_bytes("shmem_put_signal_nbi", as_count("shmem_put_signal_nbi", "nelems", *nelems), shmem_fortran_element_bytes("shmem_put_signal_nbi", dest, source)), sig_addr, *signal, as_int("shmem_put_signal_nbi", "sig_op", load_integer(sig_op)), as_int("shmem_put_signal_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_put_signal_nbi_count4_value8(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems, uint64_t *sig_addr, const int64_t *signal, const void *sig_op, const void *pe) {
    shmem_putmem_signal_nbi(shmem_fortran_contiguous("shmem_put_signal_nbi", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_put_signal_nbi", "source", source, *nelems), in_bytes("shmem_put_signal_nbi", as_count("shmem_put_signal_nbi", "nelems", *nelems), shmem_fortran_element_bytes("shmem_put_signal_nbi", dest, source)), sig_addr, *signal, as_int("shmem_put_signal_nbi", "sig_op", load_integer(sig_op)), as_int("shmem_put_signal_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_put_signal_nbi_count8_value4(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems, uint64_t *sig_addr, const int32_t *signal, const void *sig_op, const void *pe) {
    shmem_putmem_signal_nbi(shmem_fortran_contiguous("shmem_put_signal_nbi", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_put_signal_nbi", "source", source, *nelems), in_bytes("shmem_put_signal_nbi", as_count("shmem_put_signal_nbi", "nelems", *nelems), shmem_fortran_element_bytes("shmem_put_signal_nbi", dest, source)), sig_addr, *signal, as_int("shmem_put_signal_nbi", "sig_op", load_integer(sig_op)), as_int("shmem_put_signal_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_put_signal_nbi_count8_value8(const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems, uint64_t *sig_addr, const int64_t *signal, const void *sig_op, const void *pe) {
    shmem_putmem_signal_nbi(shmem_fortran_contiguous("shmem_put_signal_nbi", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_put_signal_nbi", "source", source, *nelems), in_bytes("shmem_put_signal_nbi", as_count("shmem_put_signal_nbi", "nelems", *nelems), shmem_fortran_element_bytes("shmem_put_signal_nbi", dest, source)), sig_addr, *signal, as_int("shmem_put_signal_nbi", "sig_op", load_integer(sig_op)), as_int("shmem_put_signal_nbi", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_broadcast_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems, const void *PE_root) {
    require_success("shmem_broadcast", shmem_broadcastmem(*team, shmem_fortran_contiguous("shmem_broadcast", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_broadcast", "source", source, *nelems), in_bytes("shmem_broadcast", as_count("shmem_broadcast", "nelems", *nelems), shmem_fortran_element_bytes("shmem_broadcast", dest, source)), as_int("shmem_broadcast", "PE_root", load_integer(PE_root))));
}

EXPORT void shmem_generic_broadcast_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems, const void *PE_root) {
    require_success("shmem_broadcast", shmem_broadcastmem(*team, shmem_fortran_contiguous("shmem_broadcast", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_broadcast", "source", source, *nelems), in_bytes("shmem_broadcast", as_count("shmem_broadcast", "nelems", *nelems), shmem_fortran_element_bytes("shmem_broadcast", dest, source)), as_int("shmem_broadcast", "PE_root", load_integer(PE_root))));
}

EXPORT void shmem_generic_collect_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_collect", shmem_collectmem(*team, shmem_fortran_contiguous("shmem_collect", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_collect", "source", source, *nelems), in_bytes("shmem_collect", as_count("shmem_collect", "nelems", *nelems), shmem_fortran_element_bytes("shmem_collect", dest, source))));
}

EXPORT void shmem_generic_collect_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_collect", shmem_collectmem(*team, shmem_fortran_contiguous("shmem_collect", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_collect", "source", source, *nelems), in_bytes("shmem_collect", as_count("shmem_collect", "nelems", *nelems), shmem_fortran_element_bytes("shmem_collect", dest, source))));
}

EXPORT void shmem_generic_fcollect_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_fcollect", shmem_fcollectmem(*team, shmem_fortran_contiguous("shmem_fcollect", "dest", dest, for_all_members(*team, *nelems)), shmem_fortran_contiguous("shmem_fcollect", "source", source, *nelems), in_bytes("shmem_fcollect", as_count("shmem_fcollect", "nelems", *nelems), shmem_fortran_element_bytes("shmem_fcollect", dest, source))));
}

EXPORT void shmem_generic_fcollect_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_fcollect", shmem_fcollectmem(*team, shmem_fortran_contiguous("shmem_fcollect", "dest", dest, for_all_members(*team, *nelems)), shmem_fortran_contiguous("shmem_fcollect", "source", source, *nelems), in_bytes("shmem_fcollect", as_count("shmem_fcollect", "nelems", *nelems), shmem_fortran_element_bytes("shmem_fcollect", dest, source))));
}

EXPORT void shmem_generic_alltoall_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_alltoall", shmem_alltoallmem(*team, shmem_fortran_contiguous("shmem_alltoall", "dest", dest, for_all_members(*team, *nelems)), shmem_fortran_contiguous("shmem_alltoall", "source", source, for_all_members(*team, *nelems)), in_bytes("shmem_alltoall", as_count("shmem_alltoall", "nelems", *nelems), shmem_fortran_element_bytes("shmem_alltoall", dest, source))));
}

EXPORT void shmem_generic_alltoall_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_alltoall", shmem_alltoallmem(*team, shmem_fortran_contiguous("shmem_alltoall", "dest", dest, for_all_members(*team, *nelems)), shmem_fortran_contiguous("shmem_alltoall", "source", source, for_all_members(*team, *nelems)), in_bytes("shmem_alltoall", as_count("shmem_alltoall", "nelems", *nelems), shmem_fortran_element_bytes("shmem_alltoall", dest, source))));
}

EXPORT void shmem_generic_and_reduce_int1_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_and_reduce", shmem_int8_and_reduce(*team, shmem_fortran_contiguous("shmem_and_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_and_reduce", "source", source, *nreduce), as_count("shmem_and_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_and_reduce_int1_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_and_reduce", shmem_int8_and_reduce(*team, shmem_fortran_contiguous("shmem_and_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_and_reduce", "source", source, *nreduce), as_count("shmem_and_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_and_reduce_int2_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_and_reduce", shmem_int16_and_reduce(*team, shmem_fortran_contiguous("shmem_and_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_and_reduce", "source", source, *nreduce), as_count("shmem_and_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_and_reduce_int2_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_and_reduce", shmem_int16_and_reduce(*team, shmem_fortran_contiguous("shmem_and_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_and_reduce", "source", source, *nreduce), as_count("shmem_and_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_and_reduce_int4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_and_reduce", shmem_int32_and_reduce(*team, shmem_fortran_contiguous("shmem_and_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_and_reduce", "source", source, *nreduce), as_count("shmem_and_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_and_reduce_int4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_and_reduce", shmem_int32_and_reduce(*team, shmem_fortran_contiguous("shmem_and_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_and_reduce", "source", source, *nreduce), as_count("shmem_and_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_and_reduce_int8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_and_reduce", shmem_int64_and_reduce(*team, shmem_fortran_contiguous("shmem_and_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_and_reduce", "source", source, *nreduce), as_count("shmem_and_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_and_reduce_int8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_and_reduce", shmem_int64_and_reduce(*team, shmem_fortran_contiguous("shmem_and_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_and_reduce", "source", source, *nreduce), as_count("shmem_and_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_or_reduce_int1_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_or_reduce", shmem_int8_or_reduce(*team, shmem_fortran_contiguous("shmem_or_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_or_reduce", "source", source, *nreduce), as_count("shmem_or_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_or_reduce_int1_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_or_reduce", shmem_int8_or_reduce(*team, shmem_fortran_contiguous("shmem_or_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_or_reduce", "source", source, *nreduce), as_count("shmem_or_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_or_reduce_int2_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_or_reduce", shmem_int16_or_reduce(*team, shmem_fortran_contiguous("shmem_or_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_or_reduce", "source", source, *nreduce), as_count("shmem_or_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_or_reduce_int2_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_or_reduce", shmem_int16_or_reduce(*team, shmem_fortran_contiguous("shmem_or_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_or_reduce", "source", source, *nreduce), as_count("shmem_or_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_or_reduce_int4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_or_reduce", shmem_int32_or_reduce(*team, shmem_fortran_contiguous("shmem_or_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_or_reduce", "source", source, *nreduce), as_count("shmem_or_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_or_reduce_int4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_or_reduce", shmem_int32_or_reduce(*team, shmem_fortran_contiguous("shmem_or_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_or_reduce", "source", source, *nreduce), as_count("shmem_or_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_or_reduce_int8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_or_reduce", shmem_int64_or_reduce(*team, shmem_fortran_contiguous("shmem_or_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_or_reduce", "source", source, *nreduce), as_count("shmem_or_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_or_reduce_int8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_or_reduce", shmem_int64_or_reduce(*team, shmem_fortran_contiguous("shmem_or_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_or_reduce", "source", source, *nreduce), as_count("shmem_or_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_xor_reduce_int1_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_xor_reduce", shmem_int8_xor_reduce(*team, shmem_fortran_contiguous("shmem_xor_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_xor_reduce", "source", source, *nreduce), as_count("shmem_xor_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_xor_reduce_int1_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_xor_reduce", shmem_int8_xor_reduce(*team, shmem_fortran_contiguous("shmem_xor_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_xor_reduce", "source", source, *nreduce), as_count("shmem_xor_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_xor_reduce_int2_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_xor_reduce", shmem_int16_xor_reduce(*team, shmem_fortran_contiguous("shmem_xor_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_xor_reduce", "source", source, *nreduce), as_count("shmem_xor_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_xor_reduce_int2_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_xor_reduce", shmem_int16_xor_reduce(*team, shmem_fortran_contiguous("shmem_xor_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_xor_reduce", "source", source, *nreduce), as_count("shmem_xor_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_xor_reduce_int4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_xor_reduce", shmem_int32_xor_reduce(*team, shmem_fortran_contiguous("shmem_xor_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_xor_reduce", "source", source, *nreduce), as_count("shmem_xor_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_xor_reduce_int4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_xor_reduce", shmem_int32_xor_reduce(*team, shmem_fortran_contiguous("shmem_xor_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_xor_reduce", "source", source, *nreduce), as_count("shmem_xor_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_xor_reduce_int8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_xor_reduce", shmem_int64_xor_reduce(*team, shmem_fortran_contiguous("shmem_xor_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_xor_reduce", "source", source, *nreduce), as_count("shmem_xor_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_xor_reduce_int8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_xor_reduce", shmem_int64_xor_reduce(*team, shmem_fortran_contiguous("shmem_xor_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_xor_reduce", "source", source, *nreduce), as_count("shmem_xor_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_max_reduce_int1_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_max_reduce", shmem_int8_max_reduce(*team, shmem_fortran_contiguous("shmem_max_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_max_reduce", "source", source, *nreduce), as_count("shmem_max_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_max_reduce_int1_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_max_reduce", shmem_int8_max_reduce(*team, shmem_fortran_contiguous("shmem_max_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_max_reduce", "source", source, *nreduce), as_count("shmem_max_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_max_reduce_int2_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_max_reduce", shmem_int16_max_reduce(*team, shmem_fortran_contiguous("shmem_max_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_max_reduce", "source", source, *nreduce), as_count("shmem_max_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_max_reduce_int2_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_max_reduce", shmem_int16_max_reduce(*team, shmem_fortran_contiguous("shmem_max_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_max_reduce", "source", source, *nreduce), as_count("shmem_max_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_max_reduce_int4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_max_reduce", shmem_int32_max_reduce(*team, shmem_fortran_contiguous("shmem_max_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_max_reduce", "source", source, *nreduce), as_count("shmem_max_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_max_reduce_int4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_max_reduce", shmem_int32_max_reduce(*team, shmem_fortran_contiguous("shmem_max_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_max_reduce", "source", source, *nreduce), as_count("shmem_max_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_max_reduce_int8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_max_reduce", shmem_int64_max_reduce(*team, shmem_fortran_contiguous("shmem_max_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_max_reduce", "source", source, *nreduce), as_count("shmem_max_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_max_reduce_int8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_max_reduce", shmem_int64_max_reduce(*team, shmem_fortran_contiguous("shmem_max_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_max_reduce", "source", source, *nreduce), as_count("shmem_max_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_max_reduce_real4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_max_reduce", shmem_float_max_reduce(*team, shmem_fortran_contiguous("shmem_max_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_max_reduce", "source", source, *nreduce), as_count("shmem_max_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_max_reduce_real4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_max_reduce", shmem_float_max_reduce(*team, shmem_fortran_contiguous("shmem_max_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_max_reduce", "source", source, *nreduce), as_count("shmem_max_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_max_reduce_real8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_max_reduce", shmem_double_max_reduce(*team, shmem_fortran_contiguous("shmem_max_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_max_reduce", "source", source, *nreduce), as_count("shmem_max_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_max_reduce_real8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_max_reduce", shmem_double_max_reduce(*team, shmem_fortran_contiguous("shmem_max_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_max_reduce", "source", source, *nreduce), as_count("shmem_max_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_min_reduce_int1_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_min_reduce", shmem_int8_min_reduce(*team, shmem_fortran_contiguous("shmem_min_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_min_reduce", "source", source, *nreduce), as_count("shmem_min_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_min_reduce_int1_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_min_reduce", shmem_int8_min_reduce(*team, shmem_fortran_contiguous("shmem_min_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_min_reduce", "source", source, *nreduce), as_count("shmem_min_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_min_reduce_int2_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_min_reduce", shmem_int16_min_reduce(*team, shmem_fortran_contiguous("shmem_min_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_min_reduce", "source", source, *nreduce), as_count("shmem_min_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_min_reduce_int2_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_min_reduce", shmem_int16_min_reduce(*team, shmem_fortran_contiguous("shmem_min_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_min_reduce", "source", source, *nreduce), as_count("shmem_min_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_min_reduce_int4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_min_reduce", shmem_int32_min_reduce(*team, shmem_fortran_contiguous("shmem_min_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_min_reduce", "source", source, *nreduce), as_count("shmem_min_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_min_reduce_int4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_min_reduce", shmem_int32_min_reduce(*team, shmem_fortran_contiguous("shmem_min_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_min_reduce", "source", source, *nreduce), as_count("shmem_min_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_min_reduce_int8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_min_reduce", shmem_int64_min_reduce(*team, shmem_fortran_contiguous("shmem_min_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_min_reduce", "source", source, *nreduce), as_count("shmem_min_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_min_reduce_int8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_min_reduce", shmem_int64_min_reduce(*team, shmem_fortran_contiguous("shmem_min_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_min_reduce", "source", source, *nreduce), as_count("shmem_min_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_min_reduce_real4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_min_reduce", shmem_float_min_reduce(*team, shmem_fortran_contiguous("shmem_min_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_min_reduce", "source", source, *nreduce), as_count("shmem_min_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_min_reduce_real4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_min_reduce", shmem_float_min_reduce(*team, shmem_fortran_contiguous("shmem_min_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_min_reduce", "source", source, *nreduce), as_count("shmem_min_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_min_reduce_real8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_min_reduce", shmem_double_min_reduce(*team, shmem_fortran_contiguous("shmem_min_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_min_reduce", "source", source, *nreduce), as_count("shmem_min_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_min_reduce_real8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_min_reduce", shmem_double_min_reduce(*team, shmem_fortran_contiguous("shmem_min_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_min_reduce", "source", source, *nreduce), as_count("shmem_min_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_int1_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_int8_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_int1_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_int8_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_int2_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_int16_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_int2_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_int16_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_int4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_int32_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_int4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_int32_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_int8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_int64_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_int8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_int64_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_real4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_float_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_real4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_float_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_real8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_double_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_real8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_double_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_comp4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_complexf_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_comp4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_complexf_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_comp8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_complexd_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_reduce_comp8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_sum_reduce", shmem_complexd_sum_reduce(*team, shmem_fortran_contiguous("shmem_sum_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_sum_reduce", "source", source, *nreduce), as_count("shmem_sum_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_int1_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_int8_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_int1_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_int8_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_int2_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_int16_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_int2_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_int16_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_int4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_int32_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_int4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_int32_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_int8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_int64_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_int8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_int64_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_real4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_float_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_real4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_float_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_real8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_double_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_real8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_double_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_comp4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_complexf_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_comp4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_complexf_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_comp8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_complexd_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_prod_reduce_comp8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nreduce) {
    require_success("shmem_prod_reduce", shmem_complexd_prod_reduce(*team, shmem_fortran_contiguous("shmem_prod_reduce", "dest", dest, *nreduce), shmem_fortran_contiguous("shmem_prod_reduce", "source", source, *nreduce), as_count("shmem_prod_reduce", "nreduce", *nreduce)));
}

EXPORT void shmem_generic_sum_inscan_int1_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_inscan", shmem_int8_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_int1_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_inscan", shmem_int8_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_int2_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_inscan", shmem_int16_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_int2_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_inscan", shmem_int16_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_int4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_inscan", shmem_int32_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_int4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_inscan", shmem_int32_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_int8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_inscan", shmem_int64_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_int8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_inscan", shmem_int64_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_real4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_inscan", shmem_float_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_real4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_inscan", shmem_float_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_real8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_inscan", shmem_double_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_real8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_inscan", shmem_double_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_comp4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_inscan", shmem_complexf_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_comp4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_inscan", shmem_complexf_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_comp8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_inscan", shmem_complexd_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_inscan_comp8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_inscan", shmem_complexd_sum_inscan(*team, shmem_fortran_contiguous("shmem_sum_inscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_inscan", "source", source, *nelems), as_count("shmem_sum_inscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_int1_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_exscan", shmem_int8_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_int1_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_exscan", shmem_int8_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_int2_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_exscan", shmem_int16_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_int2_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_exscan", shmem_int16_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_int4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_exscan", shmem_int32_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_int4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_exscan", shmem_int32_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_int8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_exscan", shmem_int64_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_int8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_exscan", shmem_int64_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_real4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_exscan", shmem_float_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_real4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_exscan", shmem_float_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_real8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_exscan", shmem_double_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_real8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_exscan", shmem_double_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_comp4_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_exscan", shmem_complexf_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_comp4_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_exscan", shmem_complexf_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_comp8_count4(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int32_t *nelems) {
    require_success("shmem_sum_exscan", shmem_complexd_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_sum_exscan_comp8_count8(const shmem_team_t *team, const CFI_cdesc_t *dest, const CFI_cdesc_t *source, const int64_t *nelems) {
    require_success("shmem_sum_exscan", shmem_complexd_sum_exscan(*team, shmem_fortran_contiguous("shmem_sum_exscan", "dest", dest, *nelems), shmem_fortran_contiguous("shmem_sum_exscan", "source", source, *nelems), as_count("shmem_sum_exscan", "nelems", *nelems)));
}

EXPORT void shmem_generic_p_int1(int8_t *dest, const int8_t *value, const void *pe) {
    shmem_int8_p(dest, *value, as_int("shmem_p", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_p_int2(int16_t *dest, const int16_t *value, const void *pe) {
    shmem_int16_p(dest, *value, as_int("shmem_p", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_p_int4_value4(int32_t *dest, const int32_t *value, const void *pe) {
    shmem_int32_p(dest, as_int("shmem_p", "value", *value), as_int("shmem_p", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_p_int4_value8(int32_t *dest, const int64_t *value, const void *pe) {
    shmem_int32_p(dest, as_int("shmem_p", "value", *value), as_int("shmem_p", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_p_int8_value4(int64_t *dest, const int32_t *value, const void *pe) {
    shmem_int64_p(dest, *value, as_int("shmem_p", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_p_int8_value8(int64_t *dest, const int64_t *value, const void *pe) {
    shmem_int64_p(dest, *value, as_int("shmem_p", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_p_real4(float *dest, const float *value, const void *pe) {
    shmem_float_p(dest, *value, as_int("shmem_p", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_p_real8(double *dest, const double *value, const void *pe) {
    shmem_double_p(dest, *value, as_int("shmem_p", "pe", load_integer(pe)));
}

EXPORT int8_t shmem_generic_g_int1(int8_t *source, const void *pe) {
    return shmem_int8_g(source, as_int("shmem_g", "pe", load_integer(pe)));
}

EXPORT int16_t shmem_generic_g_int2(int16_t *source, const void *pe) {
    return shmem_int16_g(source, as_int("shmem_g", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_g_int4(int32_t *source, const void *pe) {
    return shmem_int32_g(source, as_int("shmem_g", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_g_int8(int64_t *source, const void *pe) {
    return shmem_int64_g(source, as_int("shmem_g", "pe", load_integer(pe)));
}

EXPORT float shmem_generic_g_real4(float *source, const void *pe) {
    return shmem_float_g(source, as_int("shmem_g", "pe", load_integer(pe)));
}

EXPORT double shmem_generic_g_real8(double *source, const void *pe) {
    return shmem_double_g(source, as_int("shmem_g", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_wait_until_int4_value4(int32_t *ivar, const void *cmp, const int32_t *cmp_value) {
    shmem_int32_wait_until(ivar, as_int("shmem_wait_until", "cmp", load_integer(cmp)), as_int("shmem_wait_until", "cmp_value", *cmp_value));
}

EXPORT void shmem_generic_wait_until_int4_value8(int32_t *ivar, const void *cmp, const int64_t *cmp_value) {
    shmem_int32_wait_until(ivar, as_int("shmem_wait_until", "cmp", load_integer(cmp)), as_int("shmem_wait_until", "cmp_value", *cmp_value));
}

EXPORT void shmem_generic_wait_until_int8_value4(int64_t *ivar, const void *cmp, const int32_t *cmp_value) {
    shmem_int64_wait_until(ivar, as_int("shmem_wait_until", "cmp", load_integer(cmp)), *cmp_value);
}

EXPORT void shmem_generic_wait_until_int8_value8(int64_t *ivar, const void *cmp, const int64_t *cmp_value) {
    shmem_int64_wait_until(ivar, as_int("shmem_wait_until", "cmp", load_integer(cmp)), *cmp_value);
}

EXPORT bool shmem_generic_test_int4_value4(int32_t *ivar, const void *cmp, const int32_t *cmp_value) {
    return shmem_int32_test(ivar, as_int("shmem_test", "cmp", load_integer(cmp)), as_int("shmem_test", "cmp_value", *cmp_value));
}

EXPORT bool shmem_generic_test_int4_value8(int32_t *ivar, const void *cmp, const int64_t *cmp_value) {
    return shmem_int32_test(ivar, as_int("shmem_test", "cmp", load_integer(cmp)), as_int("shmem_test", "cmp_value", *cmp_value));
}

EXPORT bool shmem_generic_test_int8_value4(int64_t *ivar, const void *cmp, const int32_t *cmp_value) {
    return shmem_int64_test(ivar, as_int("shmem_test", "cmp", load_integer(cmp)), *cmp_value);
}

EXPORT bool shmem_generic_test_int8_value8(int64_t *ivar, const void *cmp, const int64_t *cmp_value) {
    return shmem_int64_test(ivar, as_int("shmem_test", "cmp", load_integer(cmp)), *cmp_value);
}

EXPORT int32_t shmem_generic_atomic_fetch_int4(int32_t *source, const void *pe) {
    return shmem_int32_atomic_fetch(source, as_int("shmem_atomic_fetch", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_fetch_int8(int64_t *source, const void *pe) {
    return shmem_int64_atomic_fetch(source, as_int("shmem_atomic_fetch", "pe", load_integer(pe)));
}

EXPORT float shmem_generic_atomic_fetch_real4(float *source, const void *pe) {
    return shmem_float_atomic_fetch(source, as_int("shmem_atomic_fetch", "pe", load_integer(pe)));
}

EXPORT double shmem_generic_atomic_fetch_real8(double *source, const void *pe) {
    return shmem_double_atomic_fetch(source, as_int("shmem_atomic_fetch", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_set_int4_value4(int32_t *dest, const int32_t *value, const void *pe) {
    shmem_int32_atomic_set(dest, as_int("shmem_atomic_set", "value", *value), as_int("shmem_atomic_set", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_set_int4_value8(int32_t *dest, const int64_t *value, const void *pe) {
    shmem_int32_atomic_set(dest, as_int("shmem_atomic_set", "value", *value), as_int("shmem_atomic_set", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_set_int8_value4(int64_t *dest, const int32_t *value, const void *pe) {
    shmem_int64_atomic_set(dest, *value, as_int("shmem_atomic_set", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_set_int8_value8(int64_t *dest, const int64_t *value, const void *pe) {
    shmem_int64_atomic_set(dest, *value, as_int("shmem_atomic_set", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_set_real4(float *dest, const float *value, const void *pe) {
    shmem_float_atomic_set(dest, *value, as_int("shmem_atomic_set", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_set_real8(double *dest, const double *value, const void *pe) {
    shmem_double_atomic_set(dest, *value, as_int("shmem_atomic_set", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_atomic_swap_int4_value4(int32_t *dest, const int32_t *value, const void *pe) {
    return shmem_int32_atomic_swap(dest, as_int("shmem_atomic_swap", "value", *value), as_int("shmem_atomic_swap", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_atomic_swap_int4_value8(int32_t *dest, const int64_t *value, const void *pe) {
    return shmem_int32_atomic_swap(dest, as_int("shmem_atomic_swap", "value", *value), as_int("shmem_atomic_swap", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_swap_int8_value4(int64_t *dest, const int32_t *value, const void *pe) {
    return shmem_int64_atomic_swap(dest, *value, as_int("shmem_atomic_swap", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_swap_int8_value8(int64_t *dest, const int64_t *value, const void *pe) {
    return shmem_int64_atomic_swap(dest, *value, as_int("shmem_atomic_swap", "pe", load_integer(pe)));
}

EXPORT float shmem_generic_atomic_swap_real4(float *dest, const float *value, const void *pe) {
    return shmem_float_atomic_swap(dest, *value, as_int("shmem_atomic_swap", "pe", load_integer(pe)));
}

EXPORT double shmem_generic_atomic_swap_real8(double *dest, const double *value, const void *pe) {
    return shmem_double_atomic_swap(dest, *value, as_int("shmem_atomic_swap", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_atomic_compare_swap_int4_value4(int32_t *dest, const int32_t *cond, const int32_t *value, const void *pe) {
    return shmem_int32_atomic_compare_swap(dest, as_int("shmem_atomic_compare_swap", "cond", *cond), as_int("shmem_atomic_compare_swap", "value", *value), as_int("shmem_atomic_compare_swap", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_atomic_compare_swap_int4_value8(int32_t *dest, const int64_t *cond, const int64_t *value, const void *pe) {
    return shmem_int32_atomic_compare_swap(dest, as_int("shmem_atomic_compare_swap", "cond", *cond), as_int("shmem_atomic_compare_swap", "value", *value), as_int("shmem_atomic_compare_swap", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_compare_swap_int8_value4(int64_t *dest, const int32_t *cond, const int32_t *value, const void *pe) {
    return shmem_int64_atomic_compare_swap(dest, *cond, *value, as_int("shmem_atomic_compare_swap", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_compare_swap_int8_value8(int64_t *dest, const int64_t *cond, const int64_t *value, const void *pe) {
    return shmem_int64_atomic_compare_swap(dest, *cond, *value, as_int("shmem_atomic_compare_swap", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_atomic_fetch_inc_int4(int32_t *dest, const void *pe) {
    return shmem_int32_atomic_fetch_inc(dest, as_int("shmem_atomic_fetch_inc", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_fetch_inc_int8(int64_t *dest, const void *pe) {
    return shmem_int64_atomic_fetch_inc(dest, as_int("shmem_atomic_fetch_inc", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_inc_int4(int32_t *dest, const void *pe) {
    shmem_int32_atomic_inc(dest, as_int("shmem_atomic_inc", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_inc_int8(int64_t *dest, const void *pe) {
    shmem_int64_atomic_inc(dest, as_int("shmem_atomic_inc", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_atomic_fetch_add_int4_value4(int32_t *dest, const int32_t *value, const void *pe) {
    return shmem_int32_atomic_fetch_add(dest, as_int("shmem_atomic_fetch_add", "value", *value), as_int("shmem_atomic_fetch_add", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_atomic_fetch_add_int4_value8(int32_t *dest, const int64_t *value, const void *pe) {
    return shmem_int32_atomic_fetch_add(dest, as_int("shmem_atomic_fetch_add", "value", *value), as_int("shmem_atomic_fetch_add", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_fetch_add_int8_value4(int64_t *dest, const int32_t *value, const void *pe) {
    return shmem_int64_atomic_fetch_add(dest, *value, as_int("shmem_atomic_fetch_add", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_fetch_add_int8_value8(int64_t *dest, const int64_t *value, const void *pe) {
    return shmem_int64_atomic_fetch_add(dest, *value, as_int("shmem_atomic_fetch_add", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_add_int4_value4(int32_t *dest, const int32_t *value, const void *pe) {
    shmem_int32_atomic_add(dest, as_int("shmem_atomic_add", "value", *value), as_int("shmem_atomic_add", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_add_int4_value8(int32_t *dest, const int64_t *value, const void *pe) {
    shmem_int32_atomic_add(dest, as_int("shmem_atomic_add", "value", *value), as_int("shmem_atomic_add", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_add_int8_value4(int64_t *dest, const int32_t *value, const void *pe) {
    shmem_int64_atomic_add(dest, *value, as_int("shmem_atomic_add", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_add_int8_value8(int64_t *dest, const int64_t *value, const void *pe) {
    shmem_int64_atomic_add(dest, *value, as_int("shmem_atomic_add", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_atomic_fetch_and_int4_value4(int32_t *dest, const int32_t *value, const void *pe) {
    return shmem_int32_atomic_fetch_and(dest, as_int("shmem_atomic_fetch_and", "value", *value), as_int("shmem_atomic_fetch_and", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_atomic_fetch_and_int4_value8(int32_t *dest, const int64_t *value, const void *pe) {
    return shmem_int32_atomic_fetch_and(dest, as_int("shmem_atomic_fetch_and", "value", *value), as_int("shmem_atomic_fetch_and", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_fetch_and_int8_value4(int64_t *dest, const int32_t *value, const void *pe) {
    return shmem_int64_atomic_fetch_and(dest, *value, as_int("shmem_atomic_fetch_and", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_fetch_and_int8_value8(int64_t *dest, const int64_t *value, const void *pe) {
    return shmem_int64_atomic_fetch_and(dest, *value, as_int("shmem_atomic_fetch_and", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_and_int4_value4(int32_t *dest, const int32_t *value, const void *pe) {
    shmem_int32_atomic_and(dest, as_int("shmem_atomic_and", "value", *value), as_int("shmem_atomic_and", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_and_int4_value8(int32_t *dest, const int64_t *value, const void *pe) {
    shmem_int32_atomic_and(dest, as_int("shmem_atomic_and", "value", *value), as_int("shmem_atomic_and", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_and_int8_value4(int64_t *dest, const int32_t *value, const void *pe) {
    shmem_int64_atomic_and(dest, *value, as_int("shmem_atomic_and", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_and_int8_value8(int64_t *dest, const int64_t *value, const void *pe) {
    shmem_int64_atomic_and(dest, *value, as_int("shmem_atomic_and", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_atomic_fetch_or_int4_value4(int32_t *dest, const int32_t *value, const void *pe) {
    return shmem_int32_atomic_fetch_or(dest, as_int("shmem_atomic_fetch_or", "value", *value), as_int("shmem_atomic_fetch_or", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_atomic_fetch_or_int4_value8(int32_t *dest, const int64_t *value, const void *pe) {
    return shmem_int32_atomic_fetch_or(dest, as_int("shmem_atomic_fetch_or", "value", *value), as_int("shmem_atomic_fetch_or", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_fetch_or_int8_value4(int64_t *dest, const int32_t *value, const void *pe) {
    return shmem_int64_atomic_fetch_or(dest, *value, as_int("shmem_atomic_fetch_or", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_fetch_or_int8_value8(int64_t *dest, const int64_t *value, const void *pe) {
    return shmem_int64_atomic_fetch_or(dest, *value, as_int("shmem_atomic_fetch_or", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_or_int4_value4(int32_t *dest, const int32_t *value, const void *pe) {
    shmem_int32_atomic_or(dest, as_int("shmem_atomic_or", "value", *value), as_int("shmem_atomic_or", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_or_int4_value8(int32_t *dest, const int64_t *value, const void *pe) {
    shmem_int32_atomic_or(dest, as_int("shmem_atomic_or", "value", *value), as_int("shmem_atomic_or", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_or_int8_value4(int64_t *dest, const int32_t *value, const void *pe) {
    shmem_int64_atomic_or(dest, *value, as_int("shmem_atomic_or", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_or_int8_value8(int64_t *dest, const int64_t *value, const void *pe) {
    shmem_int64_atomic_or(dest, *value, as_int("shmem_atomic_or", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_atomic_fetch_xor_int4_value4(int32_t *dest, const int32_t *value, const void *pe) {
    return shmem_int32_atomic_fetch_xor(dest, as_int("shmem_atomic_fetch_xor", "value", *value), as_int("shmem_atomic_fetch_xor", "pe", load_integer(pe)));
}

EXPORT int32_t shmem_generic_atomic_fetch_xor_int4_value8(int32_t *dest, const int64_t *value, const void *pe) {
    return shmem_int32_atomic_fetch_xor(dest, as_int("shmem_atomic_fetch_xor", "value", *value), as_int("shmem_atomic_fetch_xor", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_fetch_xor_int8_value4(int64_t *dest, const int32_t *value, const void *pe) {
    return shmem_int64_atomic_fetch_xor(dest, *value, as_int("shmem_atomic_fetch_xor", "pe", load_integer(pe)));
}

EXPORT int64_t shmem_generic_atomic_fetch_xor_int8_value8(int64_t *dest, const int64_t *value, const void *pe) {
    return shmem_int64_atomic_fetch_xor(dest, *value, as_int("shmem_atomic_fetch_xor", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_xor_int4_value4(int32_t *dest, const int32_t *value, const void *pe) {
    shmem_int32_atomic_xor(dest, as_int("shmem_atomic_xor", "value", *value), as_int("shmem_atomic_xor", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_xor_int4_value8(int32_t *dest, const int64_t *value, const void *pe) {
    shmem_int32_atomic_xor(dest, as_int("shmem_atomic_xor", "value", *value), as_int("shmem_atomic_xor", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_xor_int8_value4(int64_t *dest, const int32_t *value, const void *pe) {
    shmem_int64_atomic_xor(dest, *value, as_int("shmem_atomic_xor", "pe", load_integer(pe)));
}

EXPORT void shmem_generic_atomic_xor_int8_value8(int64_t *dest, const int64_t *value, const void *pe) {
    shmem_int64_atomic_xor(dest, *value, as_int("shmem_atomic_xor", "pe", load_integer(pe)));
}

EXPORT void * shmem_generic_malloc_count4(const int32_t *size) {
    return shmem_malloc(as_count("shmem_malloc", "size", *size));
}

EXPORT void * shmem_generic_malloc_count8(const int64_t *size) {
    return shmem_malloc(as_count("shmem_malloc", "size", *size));
}

EXPORT void * shmem_generic_calloc_count4(const int32_t *count, const int32_t *size) {
    return shmem_calloc(as_count("shmem_calloc", "count", *count), as_count("shmem_calloc", "size", *size));
}

EXPORT void * shmem_generic_calloc_count8(const int64_t *count, const int64_t *size) {
    return shmem_calloc(as_count("shmem_calloc", "count", *count), as_count("shmem_calloc", "size", *size));
}

EXPORT void * shmem_generic_align_count4(const int32_t *alignment, const int32_t *size) {
    return shmem_align(as_count("shmem_align", "alignment", *alignment), as_count("shmem_align", "size", *size));
}

EXPORT void * shmem_generic_align_count8(const int64_t *alignment, const int64_t *size) {
    return shmem_align(as_count("shmem_align", "alignment", *alignment), as_count("shmem_align", "size", *size));
}

EXPORT void * shmem_generic_realloc_count4(void *ptr, const int32_t *size) {
    return shmem_realloc(ptr, as_count("shmem_realloc", "size", *size));
}

EXPORT void * shmem_generic_realloc_count8(void *ptr, const int64_t *size) {
    return shmem_realloc(ptr, as_count("shmem_realloc", "size", *size));
}

EXPORT void shmem_generic_free(void *ptr) {
    shmem_free(ptr);
}

EXPORT uint64_t shmem_generic_signal_fetch(uint64_t *sig_addr) {
    return shmem_signal_fetch(sig_addr);
}

EXPORT uint64_t shmem_generic_signal_wait_until_value4(uint64_t *sig_addr, const void *cmp, const int32_t *cmp_value) {
    return shmem_signal_wait_until(sig_addr, as_int("shmem_signal_wait_until", "cmp", load_integer(cmp)), *cmp_value);
}

EXPORT uint64_t shmem_generic_signal_wait_until_value8(uint64_t *sig_addr, const void *cmp, const int64_t *cmp_value) {
    return shmem_signal_wait_until(sig_addr, as_int("shmem_signal_wait_until", "cmp", load_integer(cmp)), *cmp_value);
}

EXPORT default_result_t shmem_generic_team_my_pe(const shmem_team_t *team) {
    return shmem_team_my_pe(*team);
}

EXPORT default_result_t shmem_generic_team_n_pes(const shmem_team_t *team) {
    return shmem_team_n_pes(*team);
}

EXPORT default_result_t shmem_generic_team_translate_pe(const shmem_team_t *src_team, const void *src_pe, const shmem_team_t *dest_team) {
    return shmem_team_translate_pe(*src_team, as_int("shmem_team_translate_pe", "src_pe", load_integer(src_pe)), *dest_team);
}

EXPORT void shmem_generic_team_split_strided(const shmem_team_t *parent_team, const void *start, const void *stride, const void *size, shmem_team_t *new_team) {
    require_success("shmem_team_split_strided", shmem_team_split_strided(*parent_team, as_int("shmem_team_split_strided", "start", load_integer(start)), as_int("shmem_team_split_strided", "stride", load_integer(stride)), as_int("shmem_team_split_strided", "size", load_integer(size)), 0, 0, new_team));
}

EXPORT void shmem_generic_team_split_2d(const shmem_team_t *parent_team, const void *xrange, shmem_team_t *xaxis_team, shmem_team_t *yaxis_team) {
    require_success("shmem_team_split_2d", shmem_team_split_2d(*parent_team, as_int("shmem_team_split_2d", "xrange", load_integer(xrange)), 0, 0, xaxis_team, 0, 0, yaxis_team));
}

EXPORT void shmem_generic_team_sync(const shmem_team_t *team) {
    require_success("shmem_team_sync", shmem_team_sync(*team));
}

EXPORT void shmem_generic_team_destroy(const shmem_team_t *team) {
    shmem_team_destroy(*team);
}
