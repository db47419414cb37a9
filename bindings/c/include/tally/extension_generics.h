/* Generated from api.table; do not edit. Include <shmem.h> or <shmemx.h>, not this file. */
#define TALLY_PICK_FLOAT(pointer, a, z) _Generic(*(pointer), float: a##float##z, double: a##double##z)
#define shmemx_atomic_fetch_min(...) TALLY_IF_CTX(TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_ctx_, _atomic_fetch_min), \
    TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_, _atomic_fetch_min), __VA_ARGS__)(__VA_ARGS__)
#define shmemx_atomic_fetch_max(...) TALLY_IF_CTX(TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_ctx_, _atomic_fetch_max), \
    TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_, _atomic_fetch_max), __VA_ARGS__)(__VA_ARGS__)
#define shmemx_atomic_min(...) TALLY_IF_CTX(TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_ctx_, _atomic_min), \
    TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_, _atomic_min), __VA_ARGS__)(__VA_ARGS__)
#define shmemx_atomic_max(...) TALLY_IF_CTX(TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_ctx_, _atomic_max), \
    TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_, _atomic_max), __VA_ARGS__)(__VA_ARGS__)
#define shmemx_atomic_fetch_min_nbi(...) TALLY_IF_CTX(TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_ctx_, _atomic_fetch_min_nbi), \
    TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_, _atomic_fetch_min_nbi), __VA_ARGS__)(__VA_ARGS__)
#define shmemx_atomic_fetch_max_nbi(...) TALLY_IF_CTX(TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_ctx_, _atomic_fetch_max_nbi), \
    TALLY_PICK_EXT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_, _atomic_fetch_max_nbi), __VA_ARGS__)(__VA_ARGS__)
#define shmemx_atomic_fetch_add(...) TALLY_IF_CTX(TALLY_PICK_FLOAT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_ctx_, _atomic_fetch_add), \
    TALLY_PICK_FLOAT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_, _atomic_fetch_add), __VA_ARGS__)(__VA_ARGS__)
#define shmemx_atomic_add(...) TALLY_IF_CTX(TALLY_PICK_FLOAT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_ctx_, _atomic_add), \
    TALLY_PICK_FLOAT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_, _atomic_add), __VA_ARGS__)(__VA_ARGS__)
#define shmemx_atomic_fetch_add_nbi(...) TALLY_IF_CTX(TALLY_PICK_FLOAT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_ctx_, _atomic_fetch_add_nbi), \
    TALLY_PICK_FLOAT(TALLY_AFTER_CTX(__VA_ARGS__), shmemx_, _atomic_fetch_add_nbi), __VA_ARGS__)(__VA_ARGS__)
