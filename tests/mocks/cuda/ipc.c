/* Opening one process's allocations in another. */
#include "stand_in.h"

union handle {
    CUipcMemHandle opaque;
    struct {
        pid_t process;
        int descriptor;
        uint64_t inode, bytes;
    };
};

EXPORT CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *bytes, CUdeviceptr address) {
    ENTER(CONTEXT);
    struct range *range = range_at(address);
    CHECK(range && range->chunk, NOT_FOUND);
    *base = range->start, *bytes = range->bytes;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr base) {
    ENTER(CONTEXT);
    struct range *range = range_from(base, ALLOCATED);
    CHECK(range, INVALID_VALUE);
    *handle = (union handle){.process = getpid(), .descriptor = range->chunk->descriptor, .inode = range->chunk->inode,
                             .bytes = range->bytes}.opaque;
    return CUDA_SUCCESS;
}

static struct range *opened_before(uint64_t inode) {
    struct range *range;
    LIST_FOREACH (range, &ranges, link)
        if (range->kind == OPENED && range->chunk->inode == inode)
            break;
    return range;
}

EXPORT CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *base, CUipcMemHandle opaque, unsigned flags) {
    ENTER_AND_WAIT();
    union handle handle = {opaque};
    CHECK(flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, INVALID_VALUE);
    CHECK(handle.process != getpid(), INVALID_CONTEXT);
    struct range *range = opened_before(handle.inode);
    if (!range) {
        struct chunk_header header;
        int file = lock_chunk(handle.process, handle.descriptor, handle.inode, &header), device = current_context()->device;
        CHECK(file >= 0, INVALID_HANDLE);
        flock(file, LOCK_UN);
        struct chunk *chunk = reaches(device, header.device) ? import_chunk(file) : NULL;
        close(file);
        CHECK(chunk, INVALID_DEVICE);
        ++*importers(chunk);
        range = add_range((struct range){.kind = OPENED, .start = reserve_addresses(handle.bytes + PAGE, PAGE),
                                         .bytes = handle.bytes, .chunk = chunk, .readers = 1 << device, .writers = 1 << device});
    }
    range->opens++;
    *base = range->start;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuIpcCloseMemHandle(CUdeviceptr base) {
    ENTER_AND_WAIT();
    struct range *range = range_from(base, OPENED);
    CHECK(range, INVALID_VALUE);
    if (--range->opens == 0) {
        --*importers(range->chunk);
        free_allocation(range);
    }
    return CUDA_SUCCESS;
}
