/* The OpenSHMEM committee's draft for GPUs: a symmetric heap in device memory, which the host's routines accept, and
 * routines that kernels call. tally/extensions.h declares shmemg_malloc, shmemg_calloc, shmemg_align and shmemg_free, and
 * the calls on streams. */
#ifndef TALLY_SHMEMG_H
#define TALLY_SHMEMG_H

#include "shmemx.h"

#define SHMEM_DEVICE_TEAM_WORLD SHMEM_TEAM_WORLD
#define SHMEM_DEVICE_CTX_DEFAULT SHMEM_CTX_DEFAULT

#if defined(__CUDACC__) || defined(__CUDA__)

/* clang has no __device__ unless it is given CUDA's headers. */
#ifdef __CUDACC__
#define TALLY_CUDA(space) __##space##__
#else
#define TALLY_CUDA(space) __attribute__((space))
#endif
#define SHMEMG_DEVICE TALLY_CUDA(device)

extern "C++" {
#include "tally/kernel_transport.h"

#include "tally/kernel_operations.h"
#include "tally/kernel_routines.h"
}

#else
#define SHMEMG_DEVICE
#endif

#endif
