/* What each address is, and who may touch it. */
#include "stand_in.h"

/* The newest comes first, so a mapping comes before its reservation. */
struct ranges ranges;

struct range *add_range(struct range range) {
    struct range *added = malloc(sizeof *added);
    *added = range;
    LIST_INSERT_HEAD(&ranges, added, link);
    return added;
}

void remove_range(struct range *range) {
    REQUIRE(!range->users, "memory at %#lx goes away while a copy or a kernel uses it", range->start);
    if (range->chunk)
        release_chunk(range->chunk);
    LIST_REMOVE(range, link);
    free(range);
}

struct range *range_at(uintptr_t address) {
    struct range *range;
    LIST_FOREACH (range, &ranges, link)
        if (address - range->start < range->bytes)
            break;
    return range;
}

bool overlaps(uintptr_t start, size_t bytes, enum range_kind kind) {
    struct range *range;
    LIST_FOREACH (range, &ranges, link)
        if (range->kind == kind && start < range->start + range->bytes && range->start < start + bytes)
            break;
    return range;
}

const char *access_fault(const struct range *range, uintptr_t address, size_t bytes, int device, bool writes) {
    if (!range)
        return "is neither device memory nor pinned";
    if (range->kind >= RESERVED)
        return range->kind == FREED ? "has been freed" : "is reserved, but not mapped";
    if (bytes > range->start + range->bytes - address)
        return "runs past the end of its allocation";
    return (writes ? range->writers : range->readers) >> device & 1 ? NULL : "is not accessible to this device";
}

/* An address that the driver does not know is no error, and gets null values. */
EXPORT CUresult cuPointerGetAttributes(unsigned count, unsigned *numbers, void **values, CUdeviceptr address) {
    ENTER(INIT);
    struct range *range = range_at(address);
    range = range && range->kind < RESERVED ? range : NULL;
    for (unsigned index = 0; index < count; index++) {
        void *value = values[index];
        switch (numbers[index]) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
            *(unsigned *)value = !range ? 0 : range->chunk ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
            break;
        case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: *(CUdeviceptr *)value = range ? address : 0; break;
        case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)value = 0; break;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
            *(int *)value = !range ? -2 : range->chunk ? context_of_device(range->chunk->header->device)->ordinal : 0;
            break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *(CUdeviceptr *)value = range ? range->start : 0; break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)value = range ? range->bytes : 0; break;
        default: REQUIRE(false, "the stand-in lacks pointer attribute %u", numbers[index]);
        }
    }
    return CUDA_SUCCESS;
}

static enum memory_kind find_window(uintptr_t address, size_t bytes, struct device_window *window) {
    struct range *range = range_at(address);
    if (!range || range->kind == PINNED || range->kind == REGISTERED)
        return HOST_MEMORY;
    *window = (struct device_window){0};
    for (size_t part; bytes; address += part, bytes -= part, range = range_at(address)) {
        if (!range || !range->chunk)
            return UNUSABLE_DEVICE_MEMORY;
        part = MIN(bytes, range->start + range->chunk->header->bytes - address);
        if (!extend_window(window, range->chunk, address - range->start, part))
            return UNUSABLE_DEVICE_MEMORY;
    }
    return CUDA_MEMORY;
}

EXPORT enum memory_kind stand_in_window_at(const void *address, size_t bytes, struct device_window *window) {
    pthread_mutex_lock(&driver_lock);
    enum memory_kind kind = find_window((uintptr_t)address, bytes, window);
    pthread_mutex_unlock(&driver_lock);
    return kind;
}

EXPORT CUresult cuMemGetHandleForAddressRange(void *handle, CUdeviceptr address, size_t bytes, unsigned type,
                                              unsigned long long flags) {
    ENTER(CONTEXT);
    struct device_window window;
    CHECK(attribute(CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED), NOT_SUPPORTED);
    CHECK(type == CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD && flags == 0, INVALID_VALUE);
    CHECK(bytes && address % PAGE == 0 && bytes % PAGE == 0, INVALID_VALUE);
    CHECK(find_window(address, bytes, &window) == CUDA_MEMORY, INVALID_VALUE);
    *(int *)handle = make_dma_buf(&window);
    return CUDA_SUCCESS;
}

void flush_adapter_writes(int device) {
    struct range *range;
    LIST_FOREACH (range, &ranges, link) {
        struct chunk *chunk = range->chunk;
        if (!chunk || (int)chunk->header->device != device || !chunk->header->hidden_writes)
            continue;
        struct chunk_header header;
        int file = lock_chunk(getpid(), chunk->descriptor, chunk->inode, &header);
        REQUIRE(file >= 0, "the driver's descriptor of a chunk has been closed");
        reveal_hidden_writes(file, &header);
        close(file);
    }
}

EXPORT CUresult cuFlushGPUDirectRDMAWrites(unsigned target, unsigned scope) {
    ENTER(CONTEXT);
    CHECK(attribute(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS) & CU_FLUSH_GPU_DIRECT_RDMA_WRITES_OPTION_HOST,
          NOT_SUPPORTED);
    CHECK(target == 0, INVALID_VALUE);
    CHECK(scope == CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_OWNER || scope == CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_ALL_DEVICES,
          INVALID_VALUE);
    flush_adapter_writes(current_context()->device);
    return CUDA_SUCCESS;
}
