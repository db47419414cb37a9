/* What the code that clang generates calls, for a program with one thread, one module and a current context. In place of
 * a fat binary, the program holds the module's PTX. */
#include "../driver.h"
#include "cuda_runtime.h"

static const char *ptx;
static struct symbol {
    const void *on_host;
    const char *name;
    CUfunction function;
    CUdeviceptr address;
} symbols[256];
static int symbol_count, kernel_count;
static struct {
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;
} pushed;

void **__cudaRegisterFatBinary(const char **wrapper) { return (void **)(ptx = wrapper[1]); }
void __cudaRegisterFatBinaryEnd(void) {}
void __cudaUnregisterFatBinary(void) {}

/* The further arguments of these two are not needed. Kernels come before variables. */
void __cudaRegisterVar(__attribute__((unused)) void **module, const void *on_host, const char *name) {
    symbols[symbol_count++] = (struct symbol){.on_host = on_host, .name = name};
}

void __cudaRegisterFunction(void **module, const void *on_host, const char *name) {
    __cudaRegisterVar(module, on_host, name);
    kernel_count++;
}

/* The first use loads every kernel, as CUDA_MODULE_LOADING=EAGER does. */
static struct symbol *find(const void *on_host) {
    static CUmodule module;
    if (!module) {
        CU(cuModuleLoadData(&module, ptx));
        for (struct symbol *each = symbols; each < symbols + symbol_count; each++)
            CU(each < symbols + kernel_count ? cuModuleGetFunction(&each->function, module, each->name)
                                             : cuModuleGetGlobal(&each->address, NULL, module, each->name));
    }
    for (struct symbol *each = symbols; each < symbols + symbol_count; each++)
        if (each->on_host == on_host) return each;
    abort();
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
    pushed = (__typeof__(pushed)){grid, block, shared, stream};
    return 0;
}

unsigned __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, cudaStream_t *stream) {
    *grid = pushed.grid, *block = pushed.block, *shared = pushed.shared, *stream = pushed.stream;
    return 0;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream) {
    CU(cuLaunchKernel(find(kernel)->function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, arguments, NULL));
    return cudaSuccess;
}

cudaError_t cudaGetSymbolAddress(void **address, const void *variable) {
    *address = (void *)find(variable)->address;
    return cudaSuccess;
}

cudaError_t cudaGetLastError(void) { return cudaSuccess; }
cudaError_t cudaDeviceSynchronize(void) { return (cudaError_t)cuCtxSynchronize(); }

cudaError_t cudaMemcpy(void *dest, const void *source, size_t bytes, __attribute__((unused)) enum cudaMemcpyKind kind) {
    return (cudaError_t)(cuMemcpyAsync((uintptr_t)dest, (uintptr_t)source, bytes, NULL) ?: cuStreamSynchronize(NULL));
}
