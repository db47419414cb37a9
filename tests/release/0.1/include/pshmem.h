/* The profiling interface: every routine of shmem.h again, with a p before its name. */
#ifndef TALLY_PSHMEM_H
#define TALLY_PSHMEM_H

#include "shmem.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TALLY_NAME(name) p##name
#include "tally/routines.h"
#undef TALLY_NAME

#ifdef __cplusplus
}
#endif

#endif
