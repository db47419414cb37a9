/* Checks the stand-ins for the drivers themselves, without Tally. */
#define _GNU_SOURCE
#include "../../mocks/cuda/api.h"
#include "../../mocks/device/adapter.h"
#include "../check.h"

enum { CHUNK = 2 << 20 };

/* Calls what driver.h does not declare. */
#define CALL(library, name, ...) ((unsigned (*)())dlsym(library, #name))(__VA_ARGS__)
#define DRIVER(name, ...) CU(CALL(RTLD_DEFAULT, name, __VA_ARGS__))

static CUdeviceptr allocate(void) {
    CUdeviceptr address;
    CU(cuMemAlloc(&address, 8));
    return address;
}

/* Two chunks side by side, each mapped through an exported descriptor if `imports`. */
static CUdeviceptr map_chunks(bool imports) {
    CUmemAllocationProp wish = {1, 1, {1, 0}, .allocFlags.gpuDirectRDMACapable = 1};
    CUdeviceptr start;
    DRIVER(cuMemAddressReserve, &start, 2ul * CHUNK, 0ul, 0ul, 0ul);
    for (size_t offset = 0; offset < 2 * CHUNK; offset += CHUNK) {
        CUmemGenericAllocationHandle handle;
        int descriptor;
        DRIVER(cuMemCreate, &handle, 1ul * CHUNK, &wish, 0ul);
        DRIVER(cuMemExportToShareableHandle, &descriptor, handle, 1, 0ul);
        if (imports)
            DRIVER(cuMemImportFromShareableHandle, &handle, (intptr_t)descriptor, 1);
        DRIVER(cuMemMap, start + offset, 1ul * CHUNK, 0ul, handle, 0ul);
        DRIVER(cuMemRelease, handle);
    }
    return start;
}

static void late_streams(void) {
    CUstream stream;
    volatile char *pinned;
    CUdeviceptr other = allocate();
    CU(cuMemHostAlloc((void **)&pinned, 1, 0));
    CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    *pinned = 0;
    CU(cuMemsetD8Async((uintptr_t)pinned, 7, 1, stream));
    CHECK(cuStreamQuery(stream) == CUDA_ERROR_NOT_READY && *pinned == 0);
    CU(cuMemFree(other));
    CHECK(cuStreamQuery(stream) == CUDA_SUCCESS && *pinned == 7);
}

static void hidden_writes(void) {
    CUdeviceptr start = map_chunks(false);
    uint64_t written = 0x1122334455667788, seen, across = CHUNK - 4;
    struct device_window by_address, by_descriptor;
    int descriptor;
    DRIVER(cuMemSetAccess, start, 2ul * CHUNK, &(CUmemAccessDesc){{1, 0}, 3}, 1ul);
    DRIVER(cuMemGetHandleForAddressRange, &descriptor, start, 2ul * CHUNK, 1, 0ul);
    CHECK(window_of_dma_buf(descriptor, &by_descriptor) && window_bytes(&by_descriptor) == 2 * CHUNK);
    CHECK(window_at((void *)(start + across), 8, &by_address) == CUDA_MEMORY);
    CHECK(window_at(&seen, 8, &(struct device_window){0}) == HOST_MEMORY);
    CU(cuMemsetD8(start + across, 0, 8));
    CU(cuCtxSynchronize());

    CHECK(window_write(&by_address, 0, &written, 8) && !window_write(&by_address, 8, &written, 1));
    CHECK(window_read(&by_descriptor, across, &seen, 8) && seen == written);
    CU(cuMemcpyDtoH(&seen, start + across, 8));
    CHECK(seen == 0);
    DRIVER(cuFlushGPUDirectRDMAWrites, 0, 200);
    CU(cuMemcpyDtoH(&seen, start + across, 8));
    CHECK(seen == written);
    DRIVER(cuMemUnmap, start, 2ul * CHUNK);
    CHECK(!window_read(&by_address, 0, &seen, 8));
}

static void neuron(void) {
    void *runtime = dlopen("libnrt.so.1", RTLD_NOW), *tensor;
    uint64_t written = 42, seen, offset;
    struct device_window window;
    int descriptor;
    CHECK(CALL(runtime, nrt_tensor_allocate, 0, 0, 8192ul, "", &tensor) == 13);
    CHECK(!CALL(runtime, nrt_init, 1, "", "") && !CALL(runtime, nrt_tensor_allocate, 0, 0, 8192ul, "", &tensor));
    char *address = ((char *(*)(void *))dlsym(runtime, "nrt_tensor_get_va"))(tensor);
    CHECK(window_at(address, 8, &window) == NEURON_MEMORY);
    CHECK(!CALL(runtime, nrt_get_dmabuf_fd_v2, address + 4104, 8ul, &descriptor, &offset));
    CHECK(window_of_dma_buf(descriptor, &window) && window_write(&window, offset, &written, 8));
    CHECK(!CALL(runtime, nrt_tensor_read, tensor, &seen, 4104ul, 8ul) && seen == written);
    CHECK(CALL(runtime, nrt_tensor_write, tensor, &written, 8188ul, 8ul));
}

static void touch(void) {
    *(volatile char *)allocate() = 1;
}

static void use_after_free(void) {
    CUdeviceptr address = allocate();
    CU(cuMemFree(address));
    CU(cuMemsetD8(address, 0, 8));
}

static void no_access(void) {
    CU(cuMemsetD8(map_chunks(true), 0, 8));
}

int main(int count, char **arguments) {
    const struct scenario scenarios[] = {SCENARIO(late_streams), SCENARIO(hidden_writes),  SCENARIO(neuron),
                                         SCENARIO(touch),        SCENARIO(use_after_free), SCENARIO(no_access)};
    use_device(0);
    run_scenario(scenarios, COUNT(scenarios), arguments[count - 1]);
}
