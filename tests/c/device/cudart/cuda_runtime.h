/* The little of CUDA's runtime that lets clang build a .cu program with no toolkit. cudart.c implements it with the
 * driver, so such a program runs on the stand-in and on a real GPU. */
#ifndef TEST_CUDA_RUNTIME_H
#define TEST_CUDA_RUNTIME_H

#include <stddef.h>

#define CUDART_VERSION 11000
typedef enum cudaError { cudaSuccess } cudaError_t;
typedef struct CUstream_st *cudaStream_t;
enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault };

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
#endif
} dim3;

#ifdef __cplusplus
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#include <__clang_cuda_builtin_vars.h>
extern "C" {
#endif

cudaError_t cudaGetLastError(void);
cudaError_t cudaDeviceSynchronize(void);
cudaError_t cudaMemcpy(void *dest, const void *source, size_t bytes, enum cudaMemcpyKind kind);
cudaError_t cudaGetSymbolAddress(void **address, const void *variable);
cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream);

#ifdef __cplusplus
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
}

template <class T> cudaError_t cudaGetSymbolAddress(void **address, const T &variable) {
    return cudaGetSymbolAddress(address, (const void *)&variable);
}
#endif

#endif
