/* OpenSHMEM 1.6, as Tally implements it. The prototypes are in tally/routines.h. */
#ifndef TALLY_SHMEM_H
#define TALLY_SHMEM_H

#include <stddef.h>
#include <stdint.h>

#include "tally/constants.h"

/* The source that cffi generates defines this, and shmem4py is built from such source. */
#ifdef _CFFI_
#include "tally/shmem4py.h"
#endif

typedef struct tally_team *shmem_team_t;
typedef struct tally_context *shmem_ctx_t;
typedef struct {
    int num_contexts;
} shmem_team_config_t;
typedef struct {
    size_t total_ops;
} shmem_ctx_session_config_t;
__extension__ typedef double _Complex tally_complexd_t;
__extension__ typedef float _Complex tally_complexf_t;

#define SHMEM_TEAM_INVALID ((shmem_team_t)0)
#define SHMEM_TEAM_WORLD ((shmem_team_t)1)
#define SHMEM_TEAM_SHARED ((shmem_team_t)2)
#define SHMEM_CTX_INVALID ((shmem_ctx_t)0)
#define SHMEM_CTX_DEFAULT ((shmem_ctx_t)1)

/* Deprecated spellings. */
#define _SHMEM_SYNC_VALUE SHMEM_SYNC_VALUE
#define _SHMEM_BARRIER_SYNC_SIZE SHMEM_BARRIER_SYNC_SIZE
#define _SHMEM_BCAST_SYNC_SIZE SHMEM_BCAST_SYNC_SIZE
#define _SHMEM_COLLECT_SYNC_SIZE SHMEM_COLLECT_SYNC_SIZE
#define _SHMEM_REDUCE_SYNC_SIZE SHMEM_REDUCE_SYNC_SIZE
#define _SHMEM_REDUCE_MIN_WRKDATA_SIZE SHMEM_REDUCE_MIN_WRKDATA_SIZE
#define _SHMEM_MAJOR_VERSION SHMEM_MAJOR_VERSION
#define _SHMEM_MINOR_VERSION SHMEM_MINOR_VERSION
#define _SHMEM_MAX_NAME_LEN SHMEM_MAX_NAME_LEN
#define _SHMEM_VENDOR_STRING SHMEM_VENDOR_STRING
#define _SHMEM_CMP_EQ SHMEM_CMP_EQ
#define _SHMEM_CMP_NE SHMEM_CMP_NE
#define _SHMEM_CMP_GT SHMEM_CMP_GT
#define _SHMEM_CMP_GE SHMEM_CMP_GE
#define _SHMEM_CMP_LT SHMEM_CMP_LT
#define _SHMEM_CMP_LE SHMEM_CMP_LE

#define TALLY_NORETURN __attribute__((__noreturn__))
/* Saves each call the jump through the procedure linkage table. */
#if defined(__has_attribute)
#if __has_attribute(__noplt__)
#define TALLY_API __attribute__((__noplt__))
#endif
#endif
#ifndef TALLY_API
#define TALLY_API
#endif

#include "tally/arguments.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TALLY_NAME(name) name
#include "tally/routines.h"
#undef TALLY_NAME

/* The library always has these two, but many programs use the names for something else. */
#ifdef TALLY_DECLARE_MY_PE
TALLY_API int my_pe(void);
TALLY_API int num_pes(void);
#endif

/* Only where a tool may still define these routines itself, which clang does not allow in C++. */
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__) && !defined(__NO_INLINE__) && !defined(TALLY_NO_INLINE)
#if defined(__clang__) ? !defined(__cplusplus) : __GNUC__ >= 5 && !defined(__EDG__)
#include "tally/inline.h"
#endif
#endif

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L

extern "C++" {
#include "tally/overloads.h"
inline int shmem_sync(shmem_team_t team) { return shmem_team_sync(team); }
}

#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

#define TALLY_FIRST(first, ...) (first)
#define TALLY_SECOND(first, second, ...) (second)
#define TALLY_IF_CTX(with, without, ...) _Generic(TALLY_FIRST(__VA_ARGS__, ~), shmem_ctx_t: with, default: without)
#define TALLY_AFTER_CTX(...) TALLY_IF_CTX(TALLY_SECOND(__VA_ARGS__, ~), TALLY_FIRST(__VA_ARGS__, ~), __VA_ARGS__)
#include "tally/generics.h"
#define shmem_sync(...) \
    _Generic(TALLY_FIRST(__VA_ARGS__, ~), shmem_team_t: shmem_team_sync, default: shmem_sync)(__VA_ARGS__)

#endif

#ifdef TALLY_CALL_MACROS
#include "tally/calls.h"
#endif

#endif
