/* Allocating device memory, mapping it, and pinning host memory. */
#include "stand_in.h"

struct handle {
    LIST_ENTRY(handle) link;
    CUmemGenericAllocationHandle number;
    struct chunk *chunk;
};
static LIST_HEAD(, handle) handles;

static struct chunk *create(CUcontext context, size_t bytes, bool allows_rdma) {
    int ordering = attribute(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING);
    return create_chunk((struct chunk_header){.device = context->device, .bytes = bytes, .allows_rdma = allows_rdma,
                                              .orders_writes = ordering >= CU_GPU_DIRECT_RDMA_WRITES_ORDERING_OWNER});
}

struct range *allocate(CUcontext context, size_t bytes) {
    struct chunk *chunk = create(context, ROUND_UP(bytes, PAGE), attribute(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED));
    if (!chunk)
        return NULL;
    uintptr_t start = reserve_addresses(bytes + PAGE, PAGE);
    unsigned own = 1 << context->device;
    return add_range((struct range){.kind = ALLOCATED, .start = start, .bytes = bytes, .chunk = chunk,
                                    .readers = own, .writers = own});
}

/* The addresses stay known, so that a later use can be named. */
void free_allocation(struct range *range) {
    struct range freed = {.kind = FREED, .start = range->start, .bytes = range->bytes};
    remove_range(range);
    add_range(freed);
}

struct range *range_from(uintptr_t start, enum range_kind kind) {
    struct range *range = range_at(start);
    return range && range->start == start && range->kind == kind ? range : NULL;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    ENTER_AND_WAIT();
    CHECK(bytes > 0, INVALID_VALUE);
    struct range *range = bytes <= device_memory() ? allocate(current_context(), bytes) : NULL;
    *address = range ? range->start : 0;
    return range ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree(CUdeviceptr address) {
    ENTER_AND_WAIT();
    CHECK(!address || range_from(address, ALLOCATED), INVALID_VALUE);
    REQUIRE(!address || !*importers(range_at(address)->chunk), "memory is freed while another process has it open");
    if (address)
        free_allocation(range_at(address));
    return CUDA_SUCCESS;
}

/* With unified addressing, every device reaches this memory, whatever the flags say. */
CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
    ENTER_AND_WAIT();
    CHECK(bytes > 0 && flags < 8, INVALID_VALUE);
    *address = (void *)reserve_addresses(bytes + PAGE, PAGE);
    if (!*address || mprotect(*address, bytes, PROT_READ | PROT_WRITE))
        return CUDA_ERROR_OUT_OF_MEMORY;
    memset(*address, 0xa5, MIN(bytes, 256 << 10));
    add_range((struct range){.kind = PINNED, .start = (uintptr_t)*address, .bytes = bytes, .readers = ~0, .writers = ~0});
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *address) {
    ENTER_AND_WAIT();
    struct range *range = range_from((uintptr_t)address, PINNED);
    CHECK(range, INVALID_VALUE);
    mmap(address, range->bytes, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    free_allocation(range);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemHostRegister_v2(void *address, size_t bytes, unsigned flags) {
    ENTER_AND_WAIT();
    uintptr_t start = (uintptr_t)address;
    CHECK(!overlaps(start, bytes, REGISTERED), HOST_MEMORY_ALREADY_REGISTERED);
    CHECK(bytes > 0 && flags < 16 && !range_at(start), INVALID_VALUE);
    CHECK(msync(address - start % PAGE, bytes + start % PAGE, MS_ASYNC) == 0, INVALID_VALUE);
    unsigned devices = flags & CU_MEMHOSTREGISTER_DEVICEMAP ? ~0 : 0;
    add_range((struct range){.kind = REGISTERED, .start = start, .bytes = bytes, .readers = devices, .writers = devices});
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemHostUnregister(void *address) {
    ENTER_AND_WAIT();
    CHECK(range_from((uintptr_t)address, REGISTERED), HOST_MEMORY_NOT_REGISTERED);
    remove_range(range_at((uintptr_t)address));
    return CUDA_SUCCESS;
}

#define ENTER_VIRTUAL_MEMORY() \
    ENTER(INIT); \
    CHECK(attribute(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED), NOT_SUPPORTED)

static CUresult check_properties(const CUmemAllocationProp *wish) {
    CHECK(wish->type == CU_MEM_ALLOCATION_TYPE_PINNED && wish->location.type == CU_MEM_LOCATION_TYPE_DEVICE, INVALID_VALUE);
    CHECK(context_of_ordinal(wish->location.id), INVALID_DEVICE);
    CHECK(!wish->win32HandleMetaData && !wish->allocFlags.compressionType && !wish->allocFlags.usage, INVALID_VALUE);
    CHECK(wish->requestedHandleTypes <= !!attribute(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED),
          NOT_SUPPORTED);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemGetAllocationGranularity(size_t *bytes, const CUmemAllocationProp *wish, unsigned which) {
    ENTER_VIRTUAL_MEMORY();
    TRY(check_properties(wish));
    CHECK(which <= 1, INVALID_VALUE);
    *bytes = GRANULARITY;
    return CUDA_SUCCESS;
}

/* The address that is asked for is only a hint, and is never granted. Nor is more alignment than was asked for. */
EXPORT CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr hint,
                                    unsigned long long flags) {
    ENTER_VIRTUAL_MEMORY();
    CHECK(bytes > 0 && bytes % GRANULARITY == 0 && hint % GRANULARITY == 0, INVALID_VALUE);
    CHECK((alignment & (alignment - 1)) == 0 && flags == 0, INVALID_VALUE);
    alignment = alignment > GRANULARITY ? alignment : GRANULARITY;
    uintptr_t start = bytes < 1ull << 47 ? reserve_addresses(bytes + alignment + PAGE, 2 * alignment) : 0;
    if (!start)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = add_range((struct range){.kind = RESERVED, .start = start + alignment, .bytes = bytes})->start;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
    ENTER_VIRTUAL_MEMORY();
    CHECK(!overlaps(address, bytes, MAPPED), INVALID_VALUE);
    struct range *range = range_from(address, RESERVED);
    CHECK(range && range->bytes == bytes, INVALID_VALUE);
    free_allocation(range);
    return CUDA_SUCCESS;
}

static CUmemGenericAllocationHandle add_handle(struct chunk *chunk) {
    static CUmemGenericAllocationHandle last = 0x5000;
    struct handle *handle = malloc(sizeof *handle);
    *handle = (struct handle){.number = ++last, .chunk = chunk};
    LIST_INSERT_HEAD(&handles, handle, link);
    return last;
}

static struct handle *find_handle(CUmemGenericAllocationHandle number) {
    struct handle *handle;
    LIST_FOREACH (handle, &handles, link)
        if (handle->number == number)
            break;
    REQUIRE(handle, "an allocation's handle has been released, or never was one");
    return handle;
}

EXPORT CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes, const CUmemAllocationProp *wish,
                            unsigned long long flags) {
    ENTER_VIRTUAL_MEMORY();
    TRY(check_properties(wish));
    bool wants_rdma = wish->allocFlags.gpuDirectRDMACapable;
    CHECK(bytes > 0 && bytes % GRANULARITY == 0 && flags == 0, INVALID_VALUE);
    CHECK(!wants_rdma || attribute(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED), INVALID_DEVICE);
    struct chunk *chunk = create(context_of_ordinal(wish->location.id), bytes, wants_rdma);
    if (!chunk)
        return CUDA_ERROR_OUT_OF_MEMORY;
    chunk->is_shareable = wish->requestedHandleTypes;
    *handle = add_handle(chunk);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemRelease(CUmemGenericAllocationHandle number) {
    ENTER_VIRTUAL_MEMORY();
    struct handle *handle = find_handle(number);
    release_chunk(handle->chunk);
    LIST_REMOVE(handle, link);
    free(handle);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
                         unsigned long long flags) {
    ENTER_VIRTUAL_MEMORY();
    struct chunk *chunk = find_handle(handle)->chunk;
    struct range *reservation = range_at(address);
    CHECK(address % GRANULARITY == 0 && flags == 0, INVALID_VALUE);
    CHECK(offset == 0 && bytes == chunk->header->bytes, NOT_SUPPORTED);
    CHECK(reservation && reservation->kind == RESERVED && !overlaps(address, bytes, MAPPED), INVALID_VALUE);
    CHECK(address + bytes <= reservation->start + reservation->bytes, INVALID_VALUE);
    chunk->references++;
    add_range((struct range){.kind = MAPPED, .start = address, .bytes = bytes, .chunk = chunk});
    return CUDA_SUCCESS;
}

static bool is_whole_mappings(uintptr_t start, size_t bytes) {
    uintptr_t address = start;
    for (struct range *range; address < start + bytes && (range = range_from(address, MAPPED));)
        address += range->bytes;
    return bytes && address == start + bytes;
}

/* It waits for nothing, so work that still uses the memory is a violation. */
EXPORT CUresult cuMemUnmap(CUdeviceptr start, size_t bytes) {
    ENTER_VIRTUAL_MEMORY();
    CHECK(is_whole_mappings(start, bytes), INVALID_VALUE);
    for (uintptr_t address = start; address < start + bytes;) {
        struct range *range = range_at(address);
        address += range->bytes;
        remove_range(range);
    }
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemSetAccess(CUdeviceptr start, size_t bytes, const CUmemAccessDesc *wishes, size_t count) {
    ENTER_VIRTUAL_MEMORY();
    CHECK(count > 0 && is_whole_mappings(start, bytes), INVALID_VALUE);
    for (const CUmemAccessDesc *wish = wishes; wish < wishes + count; wish++) {
        CUcontext context = context_of_ordinal(wish->location.id);
        CHECK(wish->location.type == CU_MEM_LOCATION_TYPE_DEVICE && wish->flags <= 3 && wish->flags != 2, INVALID_VALUE);
        CHECK(context, INVALID_DEVICE);
        unsigned bit = 1 << context->device;
        for (struct range *range = range_at(start); range && range->kind == MAPPED && range->start < start + bytes;
             range = range_at(range->start + range->bytes)) {
            CHECK(reaches(context->device, range->chunk->header->device), INVALID_DEVICE);
            range->readers = wish->flags & CU_MEM_ACCESS_FLAGS_PROT_READ ? range->readers | bit : range->readers & ~bit;
            range->writers = wish->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? range->writers | bit : range->writers & ~bit;
        }
    }
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemExportToShareableHandle(void *descriptor, CUmemGenericAllocationHandle handle, unsigned type,
                                             unsigned long long flags) {
    ENTER_VIRTUAL_MEMORY();
    struct chunk *chunk = find_handle(handle)->chunk;
    CHECK(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && flags == 0 && chunk->is_shareable, INVALID_VALUE);
    *(int *)descriptor = fcntl(chunk->descriptor, F_DUPFD_CLOEXEC, 0);
    return *(int *)descriptor < 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

/* The descriptor is the pointer's value. Memory of a device that this process cannot see is refused. */
EXPORT CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *descriptor, unsigned type) {
    ENTER_VIRTUAL_MEMORY();
    CHECK(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && (uintptr_t)descriptor <= INT32_MAX, INVALID_VALUE);
    struct chunk *chunk = import_chunk((intptr_t)descriptor);
    CHECK(chunk, INVALID_VALUE);
    if (!context_of_device(chunk->header->device))
        return release_chunk(chunk), CUDA_ERROR_INVALID_DEVICE;
    *handle = add_handle(chunk);
    return CUDA_SUCCESS;
}
