/* Tally's extensions: counters and what they drive. tally/extensions.h describes each routine. */
#ifndef TALLY_SHMEMX_H
#define TALLY_SHMEMX_H

#include "shmem.h"

typedef struct tally_counter *shmemx_cntr_t;

#define SHMEMX_CNTR_INVALID ((shmemx_cntr_t)0)

#ifdef __cplusplus
extern "C" {
#endif

#include "tally/extensions.h"

#ifdef TALLY_HAS_INLINE
#include "tally/inline_counters.h"
#endif

#ifdef __cplusplus
}
#endif

#ifdef TALLY_CALL_MACROS
#include "tally/extension_calls.h"
#endif

#endif
