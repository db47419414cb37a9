/* Tally's extensions: counters and what they drive. tally/extensions.h describes each routine. */
#ifndef TALLY_SHMEMX_H
#define TALLY_SHMEMX_H

#include "shmem.h"

typedef struct tally_counter *shmemx_cntr_t;

#define SHMEMX_CNTR_INVALID ((shmemx_cntr_t)0)

/* The bits of an IEEE 754 binary16 and of a bfloat16, for which compilers share no type. Cast a pointer to _Float16,
 * __bf16, or CUDA's __half or __nv_bfloat16. */
typedef struct __attribute__((__may_alias__)) shmemx_half {
    uint16_t bits;
} shmemx_half_t;
typedef struct __attribute__((__may_alias__)) shmemx_bfloat16 {
    uint16_t bits;
} shmemx_bfloat16_t;

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tally_mailbox *shmemx_mailbox_t;
typedef void (*shmemx_handler_t)(const void *items, size_t count, void *arg);

#define SHMEMX_MAILBOX_INVALID ((shmemx_mailbox_t)0)

/* Names a job that starts without a launcher, and holds its secret. */
typedef struct shmemx_uniqueid {
    unsigned char bytes[128];
} shmemx_uniqueid_t;
/* Gives every process the `bytes` at `own` of all, in the order of their PEs. Returns 0 on success. */
typedef int (*shmemx_allgather_t)(const void *own, void *all, size_t bytes, void *arg);

typedef void *(*shmemx_kernels_locator_t)(void);

#include "tally/extensions.h"

#ifdef TALLY_HAS_INLINE
#include "tally/inline_counters.h"
#include "tally/inline_mailboxes.h"
#endif

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {
#include "tally/extension_overloads.h"
}
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#include "tally/extension_generics.h"
#endif

#ifdef TALLY_CALL_MACROS
#include "tally/extension_calls.h"
#endif

#endif
