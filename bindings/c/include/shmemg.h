/* The OpenSHMEM committee's draft for GPUs: a symmetric heap in device memory, which the host's routines accept.
 * tally/extensions.h declares shmemg_malloc, shmemg_calloc, shmemg_align and shmemg_free, and the calls on streams. */
#ifndef TALLY_SHMEMG_H
#define TALLY_SHMEMG_H

#include "shmemx.h"

#endif
