/* Generated from api.table; do not edit. Include <shmem.h> or <shmemx.h>, not this file. */
#define TALLY_DISTINCT_FLOAT(X) X(float, float) X(double, double)

/* Atomic minimum and maximum. On floats, -0.0 is less than 0.0, any number replaces a NaN, and a NaN replaces nothing. */
#define TALLY_FAMILY(NAME, TYPE) \
    inline TYPE shmemx_atomic_fetch_min(TYPE *dest, TYPE value, int pe) { return shmemx_##NAME##_atomic_fetch_min(dest, value, pe); } \
    inline TYPE shmemx_atomic_fetch_min(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmemx_ctx_##NAME##_atomic_fetch_min(ctx, dest, value, pe); } \
    inline TYPE shmemx_atomic_fetch_max(TYPE *dest, TYPE value, int pe) { return shmemx_##NAME##_atomic_fetch_max(dest, value, pe); } \
    inline TYPE shmemx_atomic_fetch_max(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmemx_ctx_##NAME##_atomic_fetch_max(ctx, dest, value, pe); } \
    inline void shmemx_atomic_min(TYPE *dest, TYPE value, int pe) { return shmemx_##NAME##_atomic_min(dest, value, pe); } \
    inline void shmemx_atomic_min(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmemx_ctx_##NAME##_atomic_min(ctx, dest, value, pe); } \
    inline void shmemx_atomic_max(TYPE *dest, TYPE value, int pe) { return shmemx_##NAME##_atomic_max(dest, value, pe); } \
    inline void shmemx_atomic_max(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmemx_ctx_##NAME##_atomic_max(ctx, dest, value, pe); } \
    inline void shmemx_atomic_fetch_min_nbi(TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmemx_##NAME##_atomic_fetch_min_nbi(fetch, dest, value, pe); } \
    inline void shmemx_atomic_fetch_min_nbi(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmemx_ctx_##NAME##_atomic_fetch_min_nbi(ctx, fetch, dest, value, pe); } \
    inline void shmemx_atomic_fetch_max_nbi(TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmemx_##NAME##_atomic_fetch_max_nbi(fetch, dest, value, pe); } \
    inline void shmemx_atomic_fetch_max_nbi(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmemx_ctx_##NAME##_atomic_fetch_max_nbi(ctx, fetch, dest, value, pe); }
TALLY_DISTINCT_EXT(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Atomic addition of floats. Each sum is rounded, so a total may depend on the order in which its terms arrive. */
#define TALLY_FAMILY(NAME, TYPE) \
    inline TYPE shmemx_atomic_fetch_add(TYPE *dest, TYPE value, int pe) { return shmemx_##NAME##_atomic_fetch_add(dest, value, pe); } \
    inline TYPE shmemx_atomic_fetch_add(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmemx_ctx_##NAME##_atomic_fetch_add(ctx, dest, value, pe); } \
    inline void shmemx_atomic_add(TYPE *dest, TYPE value, int pe) { return shmemx_##NAME##_atomic_add(dest, value, pe); } \
    inline void shmemx_atomic_add(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe) { return shmemx_ctx_##NAME##_atomic_add(ctx, dest, value, pe); } \
    inline void shmemx_atomic_fetch_add_nbi(TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmemx_##NAME##_atomic_fetch_add_nbi(fetch, dest, value, pe); } \
    inline void shmemx_atomic_fetch_add_nbi(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe) { return shmemx_ctx_##NAME##_atomic_fetch_add_nbi(ctx, fetch, dest, value, pe); }
TALLY_DISTINCT_FLOAT(TALLY_FAMILY)
#undef TALLY_FAMILY
