/* The profiling interface: every routine of shmem.h again, with a p before its name. */
#ifndef TALLY_PSHMEM_H
#define TALLY_PSHMEM_H

#include "shmem.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A tool defines these routines, so from here on they have exactly the standard's names and prototypes. */
#if defined(TALLY_CALL_MACROS) && defined(__cplusplus)
#undef TALLY_CALL
#define TALLY_CALL(function, ...) function(__VA_ARGS__)
#elif defined(TALLY_WATCHED_UNIONS)
#undef TALLY_WATCHED
#define TALLY_WATCHED(UNION, TYPE) TYPE *
#define TALLY_NAME(name) (name)
#include "tally/routines.h"
#undef TALLY_NAME
#endif

#define TALLY_NAME(name) p##name
#include "tally/routines.h"
#undef TALLY_NAME

#ifdef __cplusplus
}
#endif

#endif
